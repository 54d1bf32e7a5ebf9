//! Directives that choose the section.

use crate::cursor::{Cursor, Result, text};
use crate::parser::{Mode, Parser};
use gantry_machine::{Comdat, Format, Item, Role, Section, SectionFlags, SectionId, SectionKind, Selection};
use std::collections::BTreeMap;

/// A section, and a subsection of it.
type Location = (SectionId, u32);

pub struct Sections {
    current: Location,
    previous: Option<Location>,
    stack: Vec<(Location, Option<Location>)>,
    /// The items of each subsection but the current one. Those of number 0 are all kept together, under `None`.
    parked: BTreeMap<Option<Location>, Vec<Item>>,
}

impl Sections {
    pub fn new(section: SectionId) -> Sections {
        Sections { current: (section, 0), previous: None, stack: Vec::new(), parked: BTreeMap::new() }
    }

    pub fn current(&self) -> SectionId {
        self.current.0
    }
}

impl Parser<'_> {
    pub fn require_contents(&self) -> Result {
        match &self.object.sections[self.sections.current()] {
            section if section.kind == SectionKind::Zeros => {
                Err(format!("section '{}' can hold only zeros", section.name))
            }
            _ => Ok(()),
        }
    }

    /// Appends the later subsections, and returns to the first section.
    pub fn finish_sections(&mut self) {
        self.enter((self.fragment.section, 0));
        if !self.sections.parked.is_empty() {
            self.fragment.items.extend(std::mem::take(&mut self.sections.parked).into_values().flatten());
            self.fragment.push(Item::Section(self.fragment.section));
        }
    }

    fn enter(&mut self, location: Location) {
        if location == self.sections.current {
            return;
        }
        let stream = |location: Location| Some(location).filter(|&(_, subsection)| subsection != 0);
        let (from, to) = (stream(self.sections.current), stream(location));
        if from != to {
            let items = self.sections.parked.remove(&to).unwrap_or_default();
            self.sections.parked.insert(from, std::mem::replace(&mut self.fragment.items, items));
        }
        self.sections.current = location;
        self.emit(Item::Section(location.0), None);
    }

    pub fn switch(&mut self, mut section: SectionId, mut subsection: u32) {
        if self.mode == Mode::Inline && subsection != 0 {
            // The rest of the function follows this fragment, so code that must be out of its way goes elsewhere.
            let whole = &self.object.sections[section];
            let separator = self.object.format.traits().section_separator;
            section = self
                .object
                .section(Section { name: format!("{}{separator}{subsection}", whole.name), ..whole.clone() });
            subsection = 0;
        }
        self.sections.previous = Some(self.sections.current);
        self.enter((section, subsection));
    }

    /// Emits into a section, after all that the source puts there, and comes back.
    pub(super) fn within(&mut self, section: Section, emit: impl FnOnce(&mut Self) -> Result) -> Result {
        let (section, back) = (self.object.section(section), self.sections.current);
        self.enter((section, 1));
        let result = emit(self);
        self.enter(back);
        result
    }

    pub(super) fn standard_section(&mut self, cursor: &mut Cursor, role: Role) -> Result {
        let subsection = if cursor.is_at_end() { 0 } else { self.integer(cursor)? };
        let section = self.object.standard_section(role);
        self.switch(section, subsection);
        Ok(())
    }

    pub(super) fn subsection(&mut self, cursor: &mut Cursor) -> Result {
        let subsection = self.integer(cursor)?;
        self.switch(self.sections.current(), subsection);
        Ok(())
    }

    pub(super) fn push_section(&mut self, cursor: &mut Cursor) -> Result {
        self.sections.stack.push((self.sections.current, self.sections.previous));
        self.section(cursor)
    }

    pub(super) fn pop_section(&mut self) -> Result {
        let (current, previous) = self.sections.stack.pop().ok_or("'.popsection' has no '.pushsection'")?;
        self.sections.previous = previous;
        self.enter(current);
        Ok(())
    }

    pub(super) fn previous_section(&mut self) -> Result {
        let previous = self.sections.previous.ok_or("there is no section before this one")?;
        self.sections.previous = Some(self.sections.current);
        self.enter(previous);
        Ok(())
    }

    pub(super) fn section(&mut self, cursor: &mut Cursor) -> Result {
        let name = match cursor.peek() {
            Some(b'"') => cursor.string()?,
            _ => cursor.take_while(|byte| byte != b',' && !byte.is_ascii_whitespace()).to_vec(),
        };
        if name.is_empty() || name.contains(&0) {
            return Err("expected the name of a section".to_owned());
        }
        let mut section = Section::implied(self.object.format, &text(&name));
        let mut has_more = cursor.eat(b',');
        let mut subsection = 0;
        if has_more && cursor.peek() != Some(b'"') {
            subsection = self.integer(cursor)?;
            has_more = cursor.eat(b',');
        }
        match self.object.format {
            Format::Elf if has_more => self.elf_attributes(&mut section, cursor)?,
            Format::Coff if has_more => self.coff_attributes(&mut section, cursor)?,
            _ => {}
        }
        let known = self.object.find_section(&section.name).filter(|_| !has_more);
        let section = known.unwrap_or_else(|| self.object.section(section));
        self.switch(section, subsection);
        Ok(())
    }

    fn elf_attributes(&mut self, section: &mut Section, cursor: &mut Cursor) -> Result {
        let letters = cursor.string()?;
        for &letter in &letters {
            match SectionFlags::ELF_LETTERS.iter().find(|(known, _)| *known == letter) {
                Some(&(_, flag)) => section.flags |= flag,
                None if letter == b'?' => section.comdat = self.object.sections[self.sections.current()].comdat,
                None if letter == b'G' => {}
                None => return Err(format!("the section flag '{}' is not supported", char::from(letter))),
            }
        }
        if cursor.attempt(|cursor| (cursor.eat(b',') && (cursor.eat(b'@') || cursor.eat(b'%'))).then_some(())).is_some()
        {
            section.kind = self.elf_kind(cursor, section.kind)?;
        } else if cursor.attempt(|cursor| (cursor.eat(b',') && cursor.eat(b'"')).then_some(())).is_some() {
            section.kind = self.elf_kind(cursor, section.kind)?;
            cursor.expect(b'"')?;
        }
        if section.flags.contains(SectionFlags::MERGE) {
            cursor.expect(b',')?;
            section.entry_size = self.integer(cursor)?;
        }
        if letters.contains(&b'G') {
            cursor.expect(b',')?;
            section.comdat = Some(self.group(cursor, Selection::Any)?);
            if cursor.attempt(|cursor| (cursor.eat(b',') && cursor.eat_word("comdat")).then_some(())).is_none() {
                return Err("a section group must be 'comdat'".to_owned());
            }
        }
        if cursor.attempt(|cursor| (cursor.eat(b',') && cursor.eat_word("unique")).then_some(())).is_some() {
            cursor.expect(b',')?;
            section.unique = Some(self.integer(cursor)?);
        }
        Ok(())
    }

    fn elf_kind(&mut self, cursor: &mut Cursor, implied: SectionKind) -> Result<SectionKind> {
        const FIRST_FREE_TYPE: u32 = 0x6000_0000;
        const UNWIND: u32 = 0x7000_0001;
        match SectionKind::ELF_NAMES.iter().find(|(name, _)| cursor.eat_word(name)) {
            // Compilers have long written `@progbits` for the arrays of constructors.
            Some((_, SectionKind::Bytes)) if matches!(implied, SectionKind::InitArray | SectionKind::FiniArray) => {
                Ok(implied)
            }
            Some(&(_, kind)) => Ok(kind),
            None if cursor.eat_word("unwind") => Ok(SectionKind::Elf(UNWIND)),
            None => match self.integer(cursor) {
                Ok(number @ FIRST_FREE_TYPE..) => Ok(SectionKind::Elf(number)),
                _ => Err("unknown section type".to_owned()),
            },
        }
    }

    fn group(&mut self, cursor: &mut Cursor, selection: Selection) -> Result<Comdat> {
        let name = cursor.name()?;
        let key = self.object.find_symbol(&name).unwrap_or_else(|| {
            let key = self.symbol(&name);
            self.object.symbols[key].names_group = true;
            key
        });
        Ok(Comdat { key: Some(key), selection })
    }

    fn coff_attributes(&mut self, section: &mut Section, cursor: &mut Cursor) -> Result {
        let mut flags = (section.flags & SectionFlags::ALLOCATE) | SectionFlags::WRITE;
        let letters = cursor.string()?;
        for &letter in &letters {
            match letter {
                b'b' => section.kind = SectionKind::Zeros,
                b'x' if letters.contains(&b'w') => flags |= SectionFlags::EXECUTE,
                b'x' => flags = (flags | SectionFlags::EXECUTE) - SectionFlags::WRITE,
                b'r' | b'y' => flags -= SectionFlags::WRITE,
                b'w' => flags |= SectionFlags::WRITE,
                b's' => flags |= SectionFlags::SHARED,
                b'n' | b'e' => flags |= SectionFlags::EXCLUDE,
                b'D' => flags -= SectionFlags::ALLOCATE,
                b'd' | b'a' | b'i' | b'0'..=b'9' => {}
                _ => return Err(format!("the section flag '{}' is not supported", char::from(letter))),
            }
        }
        section.flags = flags;
        if cursor.eat(b',') {
            let selection = selection(cursor.word())?;
            cursor.expect(b',')?;
            section.comdat = Some(self.group(cursor, selection)?);
        }
        Ok(())
    }

    pub(super) fn link_once(&mut self, cursor: &mut Cursor) -> Result {
        self.require_format(Format::Coff)?;
        let selection = selection(cursor.word())?;
        self.object.sections[self.sections.current()].comdat.get_or_insert(Comdat { key: None, selection });
        Ok(())
    }

    pub(super) fn ident(&mut self, cursor: &mut Cursor) -> Result {
        let comment = match self.object.format {
            Format::Coff => return cursor.string().map(drop),
            Format::Elf => Section::new(".comment", SectionKind::Bytes, SectionFlags::MERGE | SectionFlags::STRINGS),
        };
        self.within(Section { entry_size: 1, ..comment }, |parser| parser.strings(cursor, 1, true))
    }
}

fn selection(word: &[u8]) -> Result<Selection> {
    match word {
        b"" | b"discard" | b"associative" => Ok(Selection::Any),
        b"one_only" => Ok(Selection::NoDuplicates),
        b"same_size" => Ok(Selection::SameSize),
        b"same_contents" => Ok(Selection::SameContents),
        b"largest" => Ok(Selection::Largest),
        _ => Err(format!("unknown COMDAT selection '{}'", text(word))),
    }
}
