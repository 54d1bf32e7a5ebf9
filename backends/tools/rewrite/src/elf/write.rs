//! Writing an ELF file: first what its segments load, in place, and then the other sections and the tables.

use super::compression::recompress;
use super::segments::write_at;
use super::symbols::{Strings, Table, narrow_index, renumber_dynamic};
use super::{
    File, RELOCATION_SYMBOL, SHARED_FLAGS, SectionHeader, Segment, has_flag, relocation_size, relocation_symbol,
};
use crate::model::{Contents, Original, Role, Section, after, pad, text};
use crate::{Edits, Flags, Format};
use anyhow::{Result, ensure};
use object::read::elf::{FileHeader, ProgramHeader as _, SectionHeader as _};
use object::{LittleEndian as LE, elf, pod};
use std::collections::HashSet;

/// An offset in the file need not have all the alignment that the address will.
const MOST_PADDING: u64 = 64;

/// The new indices of everything, by the old.
struct Numbers<'a> {
    sections: &'a [u32],
    symbols: &'a [u32],
    /// Zero if there is none.
    symbol_table: u32,
}

struct Output {
    bytes: Vec<u8>,
    headers: Vec<SectionHeader>,
    names: Strings,
}

impl Original for File<'_> {
    fn format(&self) -> Option<Format> {
        match self.header.e_machine(LE) {
            elf::EM_X86_64 => Some(Format::ElfX86_64),
            elf::EM_AARCH64 => Some(Format::ElfAarch64),
            elf::EM_RISCV => Some(Format::ElfRiscv64),
            _ => None,
        }
    }

    fn appendix(&self) -> &[u8] {
        let sections = self.sections.iter().filter_map(|section| section.file_range(LE));
        let segments = self.segments.iter().map(|segment| segment.file_range(LE));
        let tables = [
            (self.header.e_shoff(LE), size_of_val(self.sections) as u64),
            (self.header.e_phoff(LE), size_of_val(self.segments) as u64),
        ];
        after(self.data, sections.chain(segments).chain(tables))
    }

    fn write(&self, mut contents: Contents, edits: &Edits, warnings: &mut Vec<String>) -> Result<Vec<u8>> {
        let section_numbers = contents.section_numbers();
        let table = self.write_symbols(&contents, &section_numbers);
        let mut written = contents.sections.iter().filter(|section| section.is_written());
        let after_sections = written.clone().count() as u32 + 1;
        let has_symbols = contents.symbols.iter().any(|symbol| symbol.is_kept)
            || written.any(|section| section.role == Role::Relocations);
        let symbol_table = if has_symbols { after_sections } else { 0 };
        let numbers = Numbers { sections: &section_numbers, symbols: &table.numbers, symbol_table };

        let mut segments = self.shrunk_segments(&contents);
        let bytes = self.loaded_bytes(&segments, &contents);
        let mut output = Output { bytes, headers: vec![empty_header()], names: Strings::new() };
        let grouped = grouped_sections(&contents);
        let mut offsets = vec![0; contents.sections.len()];
        self.rename_relocations(&mut contents);
        for (index, section) in contents.sections.iter_mut().enumerate().filter(|(_, section)| section.is_written()) {
            let mut header = self.sections.get(index).copied().unwrap_or_else(|| added_header(section));
            self.renumber(section, &mut header, &numbers)?;
            if section.has_new_flags {
                self.set_flags(section, &mut header, warnings)?;
            }
            if !grouped.contains(&index) {
                header.sh_flags.set(LE, header.sh_flags(LE) & !u64::from(elf::SHF_GROUP));
            }
            if let Some(compression) = edits.compression {
                recompress(section, &mut header, compression)?;
            }
            offsets[index] = output.add_section(section, header);
        }
        self.follow_moved_sections(&mut segments, &contents, &offsets);
        if has_symbols {
            output.add_symbols(&table);
        }
        Ok(self.finish(output, &segments))
    }
}

impl File<'_> {
    fn rename_relocations(&self, contents: &mut Contents) {
        for (index, header) in self.sections.iter().enumerate() {
            let section = &contents.sections[index];
            if let (Role::Relocations, Some(parent @ 1..)) = (&section.role, section.parent) {
                let prefix = if header.sh_type(LE) == elf::SHT_RELA { ".rela" } else { ".rel" };
                contents.sections[index].name = [prefix.as_bytes(), &contents.sections[parent].name].concat().into();
            }
        }
    }

    fn renumber(&self, section: &mut Section, header: &mut SectionHeader, numbers: &Numbers) -> Result<()> {
        let number = |index: u32| numbers.sections.get(index as usize).copied().unwrap_or(0);
        let names_symbols = header.sh_link(LE) != 0 && header.link(LE) == self.symbols.section();
        header.sh_link.set(LE, if names_symbols { numbers.symbol_table } else { number(header.sh_link(LE)) });
        if matches!(header.sh_type(LE), elf::SHT_REL | elf::SHT_RELA) || has_flag(header, elf::SHF_INFO_LINK) {
            header.sh_info.set(LE, number(header.sh_info(LE)));
        }
        match &section.role {
            Role::Relocations => {
                for entry in section.data.to_mut().chunks_exact_mut(relocation_size(header)) {
                    let symbol = numbers.symbols[relocation_symbol(entry)];
                    entry[RELOCATION_SYMBOL].copy_from_slice(&symbol.to_le_bytes());
                }
            }
            Role::Group { members } => {
                header.sh_info.set(LE, numbers.symbols[section.references[0]]);
                let members = members.iter().map(|member| numbers.sections[*member]).filter(|number| *number != 0);
                let kind = section.data[..4].iter().copied();
                section.data = kind.chain(members.flat_map(u32::to_le_bytes)).collect();
            }
            _ if header.sh_type(LE) == elf::SHT_DYNSYM => renumber_dynamic(section.data.to_mut(), numbers.sections)?,
            _ => {}
        }
        Ok(())
    }

    fn set_flags(&self, section: &Section, header: &mut SectionHeader, warnings: &mut Vec<String>) -> Result<()> {
        let name = text(&section.name);
        let changed = section.flags ^ super::flags(header);
        let changes_memory = changed.intersects(Flags::ALLOC | Flags::READONLY | Flags::CODE | Flags::CONTENTS);
        ensure!(section.room.is_none() || !changes_memory, "how '{name}' is loaded cannot change in a linked file");
        if section.room.is_none() && section.flags.contains(Flags::ALLOC) && !self.segments.is_empty() {
            warnings.push(format!("the section '{name}' is in no segment, so it will not be loaded"));
        }
        let settings = SHARED_FLAGS.iter().map(|(flag, bit)| (section.flags.contains(*flag), *bit));
        for (is_set, bit) in settings.chain([(!section.flags.contains(Flags::READONLY), elf::SHF_WRITE)]) {
            let others = header.sh_flags(LE) & !u64::from(bit);
            header.sh_flags.set(LE, if is_set { others | u64::from(bit) } else { others });
        }
        if section.has_contents() && header.sh_type(LE) == elf::SHT_NOBITS {
            header.sh_type.set(LE, elf::SHT_PROGBITS);
        }
        Ok(())
    }

    fn finish(&self, mut output: Output, segments: &[Segment]) -> Vec<u8> {
        let names_index = output.headers.len() as u32;
        let name = output.names.add(b".shstrtab");
        let names = output.names.0.clone();
        output.add_table(b"", elf::SHT_STRTAB, &names, 1).sh_name.set(LE, name);
        let Output { mut bytes, mut headers, .. } = output;
        pad(&mut bytes, 8);
        let mut header = *self.header;
        header.e_shoff.set(LE, bytes.len() as u64);
        header.e_shentsize.set(LE, size_of::<SectionHeader>() as u16);
        header.e_shnum.set(LE, narrow_index(names_index + 1).unwrap_or(0));
        header.e_shstrndx.set(LE, narrow_index(names_index).unwrap_or(elf::SHN_XINDEX));
        // What the file's header has no room for is in the first section's.
        if narrow_index(names_index + 1).is_none() {
            headers[0].sh_size.set(LE, u64::from(names_index) + 1);
        }
        if narrow_index(names_index).is_none() {
            headers[0].sh_link.set(LE, names_index);
        }
        bytes.extend(pod::bytes_of_slice(&headers));
        write_at(&mut bytes, header.e_phoff(LE), pod::bytes_of_slice(segments));
        write_at(&mut bytes, 0, pod::bytes_of(&header));
        bytes
    }
}

impl Output {
    /// Returns the section's offset in the file.
    fn add_section(&mut self, section: &Section, mut header: SectionHeader) -> u64 {
        header.sh_name.set(LE, self.names.add(&section.name));
        header.sh_addralign.set(LE, section.alignment);
        if section.has_contents() {
            header.sh_size.set(LE, section.data.len() as u64);
        } else {
            header.sh_type.set(LE, elf::SHT_NOBITS);
        }
        if section.room.is_none() {
            pad(&mut self.bytes, section.alignment.clamp(1, MOST_PADDING) as usize);
            header.sh_offset.set(LE, self.bytes.len() as u64);
        }
        write_at(&mut self.bytes, header.sh_offset(LE), &section.data);
        self.headers.push(header);
        header.sh_offset(LE)
    }

    fn add_symbols(&mut self, table: &Table) {
        let index = self.headers.len() as u32;
        let header = self.add_table(b".symtab", elf::SHT_SYMTAB, &table.entries, 8);
        header.sh_link.set(LE, index + 1);
        header.sh_info.set(LE, table.first_global);
        header.sh_entsize.set(LE, size_of::<elf::Sym64<LE>>() as u64);
        self.add_table(b".strtab", elf::SHT_STRTAB, &table.names.0, 1);
        if let Some(sections) = &table.wide_sections {
            let header = self.add_table(b".symtab_shndx", elf::SHT_SYMTAB_SHNDX, sections, 4);
            header.sh_link.set(LE, index);
            header.sh_entsize.set(LE, 4);
        }
    }

    fn add_table(&mut self, name: &[u8], kind: u32, data: &[u8], alignment: u64) -> &mut SectionHeader {
        let section =
            Section { name: name.into(), data: data.into(), alignment, flags: Flags::CONTENTS, ..Section::default() };
        let mut header = empty_header();
        header.sh_type.set(LE, kind);
        self.add_section(&section, header);
        self.headers.last_mut().expect("it was just added")
    }
}

fn grouped_sections(contents: &Contents) -> HashSet<usize> {
    let mut grouped = HashSet::new();
    for section in contents.sections.iter().filter(|section| section.is_written()) {
        if let Role::Group { members } = &section.role {
            grouped.extend(members);
        }
    }
    grouped
}

fn added_header(section: &Section) -> SectionHeader {
    let is_note = section.name.starts_with(b".note") && *section.name != *b".note.GNU-stack";
    let mut header = empty_header();
    header.sh_type.set(LE, if is_note { elf::SHT_NOTE } else { elf::SHT_PROGBITS });
    header
}

fn empty_header() -> SectionHeader {
    *pod::from_bytes(&[0; size_of::<SectionHeader>()]).expect("any bytes are a header").0
}
