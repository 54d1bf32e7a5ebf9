//! What stands inside `SECTIONS`.

use super::commands::Parser;
use super::scanner::{Scanner, Word};
use super::{FilePattern, Fill, InputRule, Item, OutputKind, OutputSection, Pattern, SectionPattern, Sort, Statement};
use anyhow::Result;
use object::elf;

const KINDS: &[(&str, OutputKind)] = &[
    ("NOLOAD", OutputKind::NoLoad),
    ("READONLY", OutputKind::ReadOnly),
    ("INFO", OutputKind::NotAllocated),
    ("COPY", OutputKind::NotAllocated),
    ("DSECT", OutputKind::NotAllocated),
    ("OVERLAY", OutputKind::NotAllocated),
];

const SORTS: &[(&str, Sort)] = &[
    ("SORT", Sort::Name),
    ("SORT_BY_NAME", Sort::Name),
    ("SORT_BY_ALIGNMENT", Sort::Alignment),
    ("SORT_BY_INIT_PRIORITY", Sort::InitPriority),
    ("SORT_NONE", Sort::Never),
];

const DATA_SIZES: &[(&str, usize)] = &[("BYTE", 1), ("SHORT", 2), ("LONG", 4), ("QUAD", 8), ("SQUAD", 8)];

const FLAGS: &[(&str, u32)] = &[
    ("SHF_WRITE", elf::SHF_WRITE),
    ("SHF_ALLOC", elf::SHF_ALLOC),
    ("SHF_EXECINSTR", elf::SHF_EXECINSTR),
    ("SHF_MERGE", elf::SHF_MERGE),
    ("SHF_STRINGS", elf::SHF_STRINGS),
    ("SHF_LINK_ORDER", elf::SHF_LINK_ORDER),
    ("SHF_GROUP", elf::SHF_GROUP),
    ("SHF_TLS", elf::SHF_TLS),
];

impl<'a> Parser<'_, 'a> {
    pub fn sections_statement(&mut self) -> Result<()> {
        if self.scanner.eat_call("ENTRY") {
            self.script.entry = Some(self.scanner.last_word(Word::Path)?);
            return Ok(());
        }
        let statement = match self.scanner.action()? {
            Some(action) => Statement::Action(action),
            None => Statement::Output(Box::new(self.output_section()?)),
        };
        self.script.statements.push(statement);
        Ok(())
    }

    fn output_section(&mut self) -> Result<OutputSection<'a>> {
        let scanner = &mut self.scanner;
        let mut section = OutputSection { location: scanner.location(), ..OutputSection::default() };
        section.name = scanner.word(Word::Name)?;
        let mut kind = scanner.output_kind()?;
        if kind.is_none() && !scanner.is_at(":") {
            section.address = Some(scanner.expression()?);
            kind = scanner.output_kind()?;
        }
        section.kind = kind.unwrap_or_default();
        scanner.expect(":")?;
        while self.scanner.attribute(&mut section)? {}
        self.refuse_unsupported()?;
        self.block(&mut |parser| {
            section.items.extend(parser.scanner.item()?);
            Ok(())
        })?;
        self.scanner.placement(&mut section)?;
        Ok(section)
    }
}

impl<'a> Scanner<'a> {
    fn output_kind(&mut self) -> Result<Option<OutputKind>> {
        let mut ahead = *self;
        if !ahead.eat("(") {
            return Ok(None);
        }
        let named = KINDS.iter().find(|(name, _)| ahead.eat_keyword(name)).map(|&(_, kind)| kind);
        if named.is_none() && !ahead.is_at(")") {
            return Ok(None);
        }
        ahead.expect(")")?;
        *self = ahead;
        Ok(Some(named.unwrap_or_default()))
    }

    /// One of the things between the colon and the brace, if one comes next.
    fn attribute(&mut self, section: &mut OutputSection<'a>) -> Result<bool> {
        if self.eat_call("AT") {
            section.load_address = Some(self.last_expression()?);
        } else if self.eat_call("ALIGN") {
            section.alignment = Some(self.last_expression()?);
        } else if self.eat_call("SUBALIGN") {
            section.input_alignment = Some(self.last_expression()?);
        } else if self.eat_keyword("ONLY_IF_RO") {
            section.only_if_writable = Some(false);
        } else if self.eat_keyword("ONLY_IF_RW") {
            section.only_if_writable = Some(true);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// What follows the closing brace.
    fn placement(&mut self, section: &mut OutputSection<'a>) -> Result<()> {
        if self.eat(">") {
            section.region = Some(self.word(Word::Name)?);
        }
        if self.eat_keyword("AT") {
            self.expect(">")?;
            section.load_region = Some(self.word(Word::Name)?);
        }
        while self.eat(":") {
            section.segments.push(self.word(Word::Name)?);
        }
        if self.eat("=") {
            section.fill = Some(self.fill()?);
        }
        Ok(())
    }

    fn fill(&mut self) -> Result<Fill<'a>> {
        let word = self.peek(Word::Symbol);
        let mut after_word = *self;
        after_word.advance(word.len());
        let value = self.expression().or_else(|error| {
            // A pattern may be too long for a number.
            *self = after_word;
            hexadecimal_bytes(word).map(|_| super::Expression::Number(0)).ok_or(error)
        })?;
        let is_plain = self.rest.len() == after_word.rest.len();
        Ok(hexadecimal_bytes(word).filter(|_| is_plain).map_or(Fill::Value(value), Fill::Bytes))
    }

    /// `None` for the words that mean nothing in ELF.
    fn item(&mut self) -> Result<Option<Item<'a>>> {
        if let Some(action) = self.action()? {
            return Ok(Some(Item::Action(action)));
        }
        if let Some(&(_, size)) = DATA_SIZES.iter().find(|(name, _)| self.eat_call(name)) {
            return Ok(Some(Item::Data { size, value: self.last_expression()? }));
        }
        if self.eat_call("FILL") {
            let fill = self.fill()?;
            self.expect(")")?;
            return Ok(Some(Item::Fill(fill)));
        }
        let is_kept = self.eat_call("KEEP");
        let rule = InputRule { is_kept, ..self.input_rule()? };
        if is_kept {
            self.expect(")")?;
        }
        Ok((rule.file.file.text != "CONSTRUCTORS").then_some(Item::Inputs(rule)))
    }

    fn input_rule(&mut self) -> Result<InputRule<'a>> {
        let mut rule = InputRule::default();
        if self.eat_call("INPUT_SECTION_FLAGS") {
            self.section_flags(&mut rule)?;
        }
        let sort = self.sort();
        rule.sorts_files = sort == Some(Sort::Name);
        rule.excluded_files = self.excluded_files()?;
        rule.file = file_pattern(self.word(Word::Path)?);
        if sort.is_some() {
            self.expect(")")?;
        }
        if !self.eat("(") {
            rule.sections.push(SectionPattern::default());
            return Ok(rule);
        }
        while !self.eat(")") {
            rule.sections.push(self.section_pattern()?);
            self.eat(",");
        }
        Ok(rule)
    }

    fn section_flags(&mut self, rule: &mut InputRule) -> Result<()> {
        loop {
            let flags = if self.eat("!") { &mut rule.forbidden_flags } else { &mut rule.required_flags };
            let known = FLAGS.iter().find(|(name, _)| self.eat_keyword(name));
            *flags |= u64::from(known.ok_or_else(|| self.unexpected("a section's flag"))?.1);
            if !self.eat("&") {
                return self.expect(")");
            }
        }
    }

    fn section_pattern(&mut self) -> Result<SectionPattern<'a>> {
        let mut excluded_files = self.excluded_files()?;
        let sorts: Vec<Sort> = std::iter::from_fn(|| self.sort()).collect();
        excluded_files.extend(self.excluded_files()?);
        let name = Pattern::new(self.word(Word::Path)?);
        sorts.iter().try_for_each(|_| self.expect(")"))?;
        Ok(SectionPattern { name, excluded_files, sorts })
    }

    fn sort(&mut self) -> Option<Sort> {
        SORTS.iter().find(|(name, _)| self.eat_call(name)).map(|&(_, sort)| sort)
    }

    fn excluded_files(&mut self) -> Result<Vec<FilePattern<'a>>> {
        let words = if self.eat_call("EXCLUDE_FILE") { self.words(Word::Path)? } else { Vec::new() };
        Ok(words.into_iter().map(file_pattern).collect())
    }
}

fn file_pattern(word: &str) -> FilePattern<'_> {
    match word.split_once(':') {
        Some((archive, "")) => FilePattern { archive: Some(Pattern::new(archive)), file: Pattern::default() },
        Some((archive, file)) => FilePattern { archive: Some(Pattern::new(archive)), file: Pattern::new(file) },
        None => FilePattern { archive: None, file: Pattern::new(word) },
    }
}

fn hexadecimal_bytes(word: &str) -> Option<Vec<u8>> {
    let digits = word.strip_prefix("0x").filter(|digits| !digits.is_empty())?;
    let pairs = digits.as_bytes().rchunks(2).rev();
    pairs.map(|pair| u8::from_str_radix(std::str::from_utf8(pair).ok()?, 16).ok()).collect()
}
