//! What a section is for, as GNU's tools see it.

use crate::text;
use object::read::elf::{FileHeader, SectionHeader};
use object::{File, Object, ObjectSection, Section, SectionFlags, SectionIndex, elf, pe};

pub(crate) struct Usage {
    pub name: String,
    pub address: u64,
    pub size: u64,
    pub is_loaded: bool,
    pub is_code: bool,
    pub is_writable: bool,
    pub has_contents: bool,
    pub is_debug: bool,
    /// A table of symbols, names or relocations that the format itself needs.
    pub is_table: bool,
}

impl Usage {
    pub fn of(file: &File, section: &Section) -> Usage {
        let name = text(section.name_bytes().unwrap_or_default()).into_owned();
        let is_debug = [".debug", ".zdebug", ".stab", ".gnu.debuglto_"].iter().any(|start| name.starts_with(start));
        let (address, size, stored) = (section.address(), section.size(), section.file_range());
        let is_elf = matches!(section.flags(), SectionFlags::Elf { .. });
        let flags = match section.flags() {
            SectionFlags::Elf { sh_flags } => sh_flags as u32,
            SectionFlags::Coff { characteristics } => characteristics,
            _ => 0,
        };
        let has = |elf_bits: u32, coff_bits: u32| flags & if is_elf { elf_bits } else { coff_bits } != 0;
        let any_contents =
            pe::IMAGE_SCN_CNT_CODE | pe::IMAGE_SCN_CNT_INITIALIZED_DATA | pe::IMAGE_SCN_CNT_UNINITIALIZED_DATA;
        let is_loaded = has(elf::SHF_ALLOC, any_contents) && !is_debug && name != ".gnu_debuglink";
        let kind = match file {
            File::Elf32(file) => elf_type(file, section.index()),
            File::Elf64(file) => elf_type(file, section.index()),
            _ => elf::SHT_PROGBITS,
        };
        let tables = [elf::SHT_SYMTAB, elf::SHT_SYMTAB_SHNDX, elf::SHT_STRTAB, elf::SHT_REL, elf::SHT_RELA];
        // A PE section that ends in zeros counts only what the file holds.
        let stored_size = stored.map_or(0, |(_, size)| size);
        Usage {
            name,
            address,
            size: if stored_size > 0 && file.relative_address_base() != 0 { stored_size } else { size },
            is_loaded,
            is_code: has(elf::SHF_EXECINSTR, pe::IMAGE_SCN_CNT_CODE | pe::IMAGE_SCN_MEM_EXECUTE),
            is_writable: has(elf::SHF_WRITE, pe::IMAGE_SCN_MEM_WRITE),
            has_contents: kind != elf::SHT_NOBITS && !has(0, pe::IMAGE_SCN_CNT_UNINITIALIZED_DATA),
            is_debug,
            is_table: !is_loaded && tables.contains(&kind),
        }
    }

    /// The letter that `nm` gives a local symbol of the section.
    pub fn letter(&self) -> char {
        let special = [(".drectve", 'i'), (".idata", 'i'), (".edata", 'e'), (".pdata", 'p')];
        let has_stem = |stem: &str| {
            let rest = self.name.strip_prefix(stem);
            rest.is_some_and(|rest| rest.chars().next().is_none_or(|next| ".$0123456789".contains(next)))
        };
        match special.into_iter().find(|(stem, _)| has_stem(stem)) {
            Some((_, letter)) => letter,
            None if self.is_code => 't',
            None if !self.has_contents => 'b',
            None if self.is_loaded && self.is_writable => 'd',
            None if self.is_loaded => 'r',
            None if self.is_debug => 'N',
            None => 'n',
        }
    }
}

fn elf_type<Header: FileHeader>(file: &object::read::elf::ElfFile<Header>, index: SectionIndex) -> u32 {
    file.elf_section_table().section(index).map_or(elf::SHT_NULL, |header| header.sh_type(file.endian()))
}
