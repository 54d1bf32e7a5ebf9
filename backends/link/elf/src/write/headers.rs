//! The file's header, and its tables of segments and sections.

use super::symbol_table::SymbolTable;
use super::{FileSection, SECTION_HEADER_SIZE};
use crate::bytes::Append;
use crate::layout::{FILE_HEADER_SIZE, Output, PROGRAM_HEADER_SIZE};
use crate::made::Made;
use crate::model::{ALLOCATED, Link, OutputId, SectionId};
use crate::options::Kind;
use gantry_link_core::command_line::number;
use object::elf;

impl Link<'_> {
    pub(super) fn file_section(&self, id: OutputId, symbols: &SymbolTable) -> FileSection {
        let output = &self.outputs[id];
        let Output { name, kind, mut flags, address, size, alignment, entry_size, .. } = *output;
        let table = |made: Made| self.index_of_section(made.id());
        let (link, info) = match kind {
            elf::SHT_DYNSYM => (table(Made::Strings), 1),
            elf::SHT_DYNAMIC => (table(Made::Strings), 0),
            elf::SHT_HASH | elf::SHT_GNU_HASH | elf::SHT_GNU_VERSYM => (table(Made::Symbols), 0),
            elf::SHT_GNU_VERDEF => (table(Made::Strings), 1 + self.dynamic.versions.len() as u32),
            elf::SHT_GNU_VERNEED => (table(Made::Strings), self.dynamic.needed_version_files),
            elf::SHT_RELA if !self.is_dynamic() => (symbols.header_index(), 0),
            elf::SHT_RELA if output.members == [Made::CallRelocations.id()] => {
                (table(Made::Symbols), table(Made::GotPlt))
            }
            elf::SHT_RELA => (table(Made::Symbols), 0),
            _ => {
                let linked = output.members.first().and_then(|first| self.sections[*first].linked);
                (
                    linked
                        .filter(|_| output.has(elf::SHF_LINK_ORDER.into()))
                        .map_or(0, |linked| self.index_of_section(linked)),
                    0,
                )
            }
        };
        if kind == elf::SHT_RELA && info != 0 {
            flags |= u64::from(elf::SHF_INFO_LINK);
        }
        let (name, output, bytes) = (name.to_vec(), Some(id), Vec::new());
        FileSection { name, kind, flags, address, offset: 0, size, link, info, alignment, entry_size, output, bytes }
    }

    /// The header that holds an input section, or zero.
    pub(super) fn index_of_section(&self, id: SectionId) -> u32 {
        let section = &self.sections[id];
        section.output.filter(|_| section.is_live()).map_or(0, |output| self.outputs[output].index)
    }

    pub(super) fn file_and_program_headers(&mut self, sections: &[FileSection], table_offset: u64) -> Vec<u8> {
        let uses_extension = |kind, binding| kind == elf::STT_GNU_IFUNC || binding == elf::STB_GNU_UNIQUE;
        let has_gnu_symbols =
            self.symbols.values().any(|symbol| symbol.is_defined() && uses_extension(symbol.kind, symbol.binding));
        let has_gnu_sections = sections.iter().any(|section| section.flags & u64::from(elf::SHF_GNU_RETAIN) != 0);
        let system = if has_gnu_symbols || has_gnu_sections { elf::ELFOSABI_GNU } else { elf::ELFOSABI_NONE };
        let mut bytes = elf::ELFMAG.to_vec();
        bytes.extend([elf::ELFCLASS64, elf::ELFDATA2LSB, elf::EV_CURRENT, system]);
        bytes.pad_to(16);
        bytes.add_u16(match self.options.kind {
            Kind::Fixed => elf::ET_EXEC,
            // A PIE that was given an address of its own is meant to be loaded there.
            Kind::Pie
                if self
                    .segments
                    .iter()
                    .find(|segment| segment.kind == elf::PT_LOAD)
                    .is_some_and(|first| first.address != 0) =>
            {
                elf::ET_EXEC
            }
            Kind::Pie | Kind::Shared => elf::ET_DYN,
            Kind::Partial => elf::ET_REL,
        });
        bytes.add_u16(self.options.machine.0.elf_machine());
        bytes.add_u32(elf::EV_CURRENT.into());
        let has_segments = u64::from(!self.segments.is_empty());
        [self.entry_point(), FILE_HEADER_SIZE * has_segments, table_offset]
            .into_iter()
            .for_each(|field| bytes.add_u64(field));
        bytes.add_u32(self.properties.flags);
        let (count, names) = if is_extended(sections) {
            (0, elf::SHN_XINDEX.into())
        } else {
            (sections.len() as u64, sections.len() as u64 - 1)
        };
        let sizes = [
            FILE_HEADER_SIZE,
            PROGRAM_HEADER_SIZE * has_segments,
            self.segments.len() as u64,
            SECTION_HEADER_SIZE,
            count,
            names,
        ];
        sizes.into_iter().for_each(|field| bytes.add_u16(field as u16));
        for segment in &self.segments {
            bytes.add_u32(segment.kind);
            bytes.add_u32(segment.flags);
            let fields = [
                segment.offset,
                segment.address,
                segment.load_address,
                segment.file_size,
                segment.memory_size,
                segment.alignment,
            ];
            fields.into_iter().for_each(|field| bytes.add_u64(field));
        }
        bytes
    }

    fn entry_point(&mut self) -> u64 {
        let name = self.entry.unwrap_or("_start");
        let named = self.find_defined(name).map(|id| self.address_of(id)).or(number(name).ok());
        if named.is_some() || self.entry.is_none() || self.options.is_partial() {
            return named.filter(|_| !self.options.is_partial()).unwrap_or(0);
        }
        let code =
            self.outputs.values().find(|output| output.name == b".text" && output.is_kept && output.has(ALLOCATED));
        let start = code.map_or(0, |output| output.address);
        self.warn(format!("cannot find the entry symbol {name}; the program starts at {start:#x}"));
        start
    }
}

/// Whether the number of sections is too large for the file's header, and goes in the first section's.
fn is_extended(sections: &[FileSection]) -> bool {
    sections.len() >= elf::SHN_LORESERVE.into()
}

pub(super) fn section_headers(sections: &[FileSection], names: &[u32]) -> Vec<u8> {
    let count = if is_extended(sections) { sections.len() } else { 0 };
    let first = FileSection { size: count as u64, link: count.saturating_sub(1) as u32, ..FileSection::default() };
    let mut bytes = Vec::new();
    for (section, name) in std::iter::once(&first).chain(&sections[1..]).zip(names) {
        bytes.add_u32(*name);
        bytes.add_u32(section.kind);
        [section.flags, section.address, section.offset, section.size]
            .into_iter()
            .for_each(|field| bytes.add_u64(field));
        bytes.add_u32(section.link);
        bytes.add_u32(section.info);
        bytes.add_u64(section.alignment);
        bytes.add_u64(section.entry_size);
    }
    bytes
}
