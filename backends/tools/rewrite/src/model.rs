//! Sections and symbols apart from their format. Both keep the indices that they have in the file.

use crate::{Edits, Flags, Format};
use anyhow::{Result, ensure};
use std::borrow::Cow;

pub(crate) const DAMAGED: &str = "it is truncated or damaged";

/// What a reader remembers in order to write the file again.
pub(crate) trait Original {
    fn format(&self) -> Option<Format>;
    /// What follows all that the headers describe, such as an installer's payload or a kernel module's signature.
    fn appendix(&self) -> &[u8];
    fn write(&self, contents: Contents, edits: &Edits, warnings: &mut Vec<String>) -> Result<Vec<u8>>;
}

pub(crate) struct Contents<'a> {
    /// Added sections come after the file's own.
    pub sections: Vec<Section<'a>>,
    pub symbols: Vec<Symbol<'a>>,
    pub is_linked: bool,
}

#[derive(Default)]
pub(crate) struct Section<'a> {
    pub name: Cow<'a, [u8]>,
    pub role: Role,
    pub data: Cow<'a, [u8]>,
    /// With the zeros that follow the data in memory.
    pub size: u64,
    pub alignment: u64,
    pub load_address: u64,
    pub flags: Flags,
    pub has_new_flags: bool,
    /// For a section that has its place in a program's memory, the most that it can hold.
    pub room: Option<u64>,
    /// The section without which this one has no meaning.
    pub parent: Option<usize>,
    /// The symbols that it names by index.
    pub references: Vec<usize>,
    pub is_removed: bool,
}

#[derive(Default, PartialEq)]
pub(crate) enum Role {
    #[default]
    Ordinary,
    /// It identifies the program, so a file of debug information has it too.
    Note,
    /// The relocations of its parent.
    Relocations,
    Group {
        members: Vec<usize>,
    },
    /// The writer makes it anew or leaves it out.
    Table,
}

#[derive(Clone, Default)]
pub(crate) struct Symbol<'a> {
    pub name: Cow<'a, [u8]>,
    pub kind: Kind,
    pub binding: Binding,
    pub place: Place,
    pub is_hidden: bool,
    /// The symbol that a weak one of COFF stands for when nothing else defines it.
    pub fallback: Option<usize>,
    pub is_kept: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Kind {
    /// An index that is no symbol.
    #[default]
    Unused,
    Ordinary,
    File,
    Section,
    /// It tells the linker something about the object.
    Marker,
    /// It is there only as the fallback of a weak symbol.
    Fallback,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Binding {
    #[default]
    Local,
    Global,
    Weak,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Place {
    #[default]
    Undefined,
    Common,
    Absolute,
    Section(usize),
}

impl Section<'_> {
    pub fn is_written(&self) -> bool {
        !self.is_removed && self.role != Role::Table
    }

    pub fn has_contents(&self) -> bool {
        self.flags.contains(Flags::CONTENTS)
    }
}

impl Contents<'_> {
    /// The number of each section in the output, from 1. It is 0 for one that is left out.
    pub fn section_numbers(&self) -> Vec<u32> {
        let mut count = 0;
        let number = |section: &Section| {
            count += u32::from(section.is_written());
            if section.is_written() { count } else { 0 }
        };
        self.sections.iter().map(number).collect()
    }

    /// Refuses an index that leads nowhere, so that the later steps can trust them all.
    pub fn check_indices(&self) -> Result<()> {
        let is_section = |index: &usize| *index < self.sections.len();
        let is_symbol = |index: &usize| self.symbols.get(*index).is_some_and(|symbol| symbol.kind != Kind::Unused);
        for section in &self.sections {
            ensure!(section.parent.iter().all(is_section) && section.references.iter().all(is_symbol), DAMAGED);
            if let Role::Group { members } = &section.role {
                ensure!(members.iter().all(is_section), DAMAGED);
            }
        }
        for symbol in &self.symbols {
            ensure!(symbol.fallback.iter().all(is_symbol), DAMAGED);
            if let Place::Section(index) = &symbol.place {
                ensure!(is_section(index), DAMAGED);
            }
        }
        Ok(())
    }
}

pub(crate) fn is_debug_name(name: &[u8]) -> bool {
    let prefixes = [".debug", ".zdebug", ".gnu.debuglto_", ".gnu.linkonce.wi.", ".stab", ".gdb_index"];
    name == b".line" || prefixes.iter().any(|prefix| name.starts_with(prefix.as_bytes()))
}

/// A length that comes from a file's headers and not from its bytes.
pub(crate) fn filled(byte: u8, length: u64) -> Result<Vec<u8>> {
    ensure!(length <= u32::MAX.into(), "the output would have {length} bytes");
    Ok(vec![byte; length as usize])
}

/// The bytes that follow all of these ranges, each of which is a start and a size.
pub(crate) fn after(data: &[u8], ranges: impl Iterator<Item = (u64, u64)>) -> &[u8] {
    let end = ranges.map(|(start, size)| start.saturating_add(size)).max().unwrap_or(0);
    data.get(end as usize..).unwrap_or_default()
}

pub(crate) fn pad(bytes: &mut Vec<u8>, alignment: usize) {
    bytes.resize(bytes.len().next_multiple_of(alignment), 0);
}

pub(crate) fn text(name: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(name)
}
