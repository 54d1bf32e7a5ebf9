//! Reading 64-bit little-endian ELF files.

mod compression;
mod segments;
mod symbols;
mod write;

use crate::Flags;
use crate::model::{Contents, DAMAGED, Role, Section, is_debug_name};
use anyhow::{Context, Result, ensure};
use object::read::elf::{FileHeader as _, SectionHeader as _, SymbolTable};
use object::{LittleEndian as LE, SectionIndex, elf};

type FileHeader = elf::FileHeader64<LE>;
type SectionHeader = elf::SectionHeader64<LE>;
type Segment = elf::ProgramHeader64<LE>;

/// Clang's list of the symbols whose addresses matter, by index. Without it a linker assumes that all do.
const SHT_LLVM_ADDRSIG: u32 = 0x6fff_4c03;
/// The flags that mean the same in ELF's terms.
const SHARED_FLAGS: [(Flags, u32); 5] = [
    (Flags::ALLOC, elf::SHF_ALLOC),
    (Flags::CODE, elf::SHF_EXECINSTR),
    (Flags::EXCLUDE, elf::SHF_EXCLUDE),
    (Flags::MERGE, elf::SHF_MERGE),
    (Flags::STRINGS, elf::SHF_STRINGS),
];

pub(crate) struct File<'a> {
    data: &'a [u8],
    header: &'a FileHeader,
    segments: &'a [Segment],
    sections: &'a [SectionHeader],
    symbols: SymbolTable<'a, FileHeader>,
}

pub(crate) fn read(data: &[u8]) -> Result<(File<'_>, Contents<'_>)> {
    let header = FileHeader::parse(data)?;
    let table = header.sections(LE, data)?;
    ensure!(!table.is_empty(), "it has no sections");
    let (segments, symbols) = (header.program_headers(LE, data)?, table.symbols(LE, data, elf::SHT_SYMTAB)?);
    let file = File { data, header, segments, sections: table.iter().as_slice(), symbols };
    file.check_ranges()?;
    let mut sections = Vec::new();
    for (index, section) in table.enumerate() {
        sections.push(file.read_section(index, section, table.section_name(LE, section)?)?);
    }
    let contents = Contents { sections, symbols: file.read_symbols()?, is_linked: header.e_type(LE) != elf::ET_REL };
    contents.check_indices()?;
    Ok((file, contents))
}

impl<'a> File<'a> {
    fn read_section(&self, index: SectionIndex, header: &'a SectionHeader, name: &'a [u8]) -> Result<Section<'a>> {
        let load_address = self.load_address(header);
        let mut section = Section {
            name: name.into(),
            data: header.data(LE, self.data)?.into(),
            size: header.sh_size(LE),
            alignment: header.sh_addralign(LE),
            load_address: load_address.unwrap_or(header.sh_addr(LE)),
            flags: flags(header),
            room: load_address.map(|_| header.sh_size(LE)),
            parent: has_flag(header, elf::SHF_LINK_ORDER).then_some(header.sh_link(LE) as usize),
            ..Section::default()
        };
        section.flags.set(Flags::DEBUG, is_debug_name(name) && !has_flag(header, elf::SHF_ALLOC));
        let names_symbols = header.link(LE) == self.symbols.section() && !self.symbols.is_empty();
        let holds_names =
            index == self.symbols.string_section() || index.0 == self.header.shstrndx(LE, self.data)? as usize;
        section.role = match header.sh_type(LE) {
            elf::SHT_NOTE => Role::Note,
            _ if index.0 == 0 => Role::Table,
            elf::SHT_SYMTAB | elf::SHT_SYMTAB_SHNDX | SHT_LLVM_ADDRSIG => Role::Table,
            _ if section.room.is_some() => Role::Ordinary,
            elf::SHT_STRTAB if holds_names => Role::Table,
            elf::SHT_REL | elf::SHT_RELA if names_symbols => {
                let entries = section.data.chunks_exact(relocation_size(header));
                section.references = entries.map(relocation_symbol).filter(|symbol| *symbol != 0).collect();
                section.parent = Some(header.sh_info(LE) as usize);
                Role::Relocations
            }
            elf::SHT_GROUP => {
                let (_, members) = header.group(LE, self.data)?.context(DAMAGED)?;
                section.references.push(header.sh_info(LE) as usize);
                Role::Group { members: members.iter().map(|member| member.get(LE) as usize).collect() }
            }
            kind => {
                ensure!(kind != elf::SHT_CREL, "compact relocations are not supported");
                Role::Ordinary
            }
        };
        Ok(section)
    }
}

fn has_flag(header: &SectionHeader, flag: u32) -> bool {
    header.sh_flags(LE) & u64::from(flag) != 0
}

fn flags(header: &SectionHeader) -> Flags {
    let mut flags: Flags =
        SHARED_FLAGS.iter().filter(|(_, bit)| has_flag(header, *bit)).map(|(flag, _)| *flag).collect();
    flags.set(Flags::READONLY, !has_flag(header, elf::SHF_WRITE));
    flags.set(Flags::CONTENTS, header.sh_type(LE) != elf::SHT_NOBITS);
    flags
}

fn relocation_size(header: &SectionHeader) -> usize {
    if header.sh_type(LE) == elf::SHT_RELA { size_of::<elf::Rela64<LE>>() } else { size_of::<elf::Rel64<LE>>() }
}

/// Both forms of relocation have the symbol's index here.
const RELOCATION_SYMBOL: std::ops::Range<usize> = 12..16;

fn relocation_symbol(entry: &[u8]) -> usize {
    u32::from_le_bytes(entry[RELOCATION_SYMBOL].try_into().expect("the range has four bytes")) as usize
}
