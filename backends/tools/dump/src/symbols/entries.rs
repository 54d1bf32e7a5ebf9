//! A file's symbols, each with the letter that `nm` gives it.

use crate::usage::Usage;
use crate::{parse, text};
use anyhow::Result;
use object::coff::{CoffHeader, ImageSymbol, ImportFile, ImportType, SymbolTable};
use object::read::elf::{ElfFile, FileHeader, Sym};
use object::{BinaryFormat, File, Object, ObjectSection, SectionIndex, elf, pe};
use std::collections::HashMap;

#[derive(Default)]
pub(super) struct Entry {
    pub name: String,
    /// With its `@` or `@@`.
    pub version: String,
    pub address: u64,
    pub size: u64,
    pub letter: char,
    pub is_global: bool,
    /// It stands for a file or a section.
    pub is_for_debugger: bool,
    pub type_name: &'static str,
    pub section: String,
}

pub(super) struct Entries {
    pub list: Vec<Entry>,
    /// The digits of an address.
    pub width: usize,
    pub has_sizes: bool,
}

type Sections = HashMap<SectionIndex, Usage>;

impl Entry {
    pub fn is_undefined(&self) -> bool {
        matches!(self.letter, 'U' | 'w' | 'v')
    }

    pub fn is_weak(&self) -> bool {
        matches!(self.letter, 'W' | 'V' | 'w' | 'v')
    }
}

pub(super) fn read(data: &[u8], dynamic: bool) -> Result<Entries> {
    if let Ok(import) = ImportFile::parse(data) {
        let name = text(import.symbol());
        let entry =
            |prefix, letter| Entry { name: format!("{prefix}{name}"), letter, is_global: true, ..Entry::default() };
        let thunk = (import.import_type() == ImportType::Code).then(|| entry("", 'T'));
        return Ok(Entries {
            list: [entry("__imp_", 'I')].into_iter().chain(thunk).collect(),
            width: 16,
            has_sizes: false,
        });
    }
    let file = parse(data)?;
    let sections: Sections = file.sections().map(|section| (section.index(), Usage::of(&file, &section))).collect();
    let list = match &file {
        File::Elf32(file) => elf_entries(file, &sections, dynamic)?,
        File::Elf64(file) => elf_entries(file, &sections, dynamic)?,
        _ if dynamic => Vec::new(),
        File::Coff(file) => coff_entries(file.coff_symbol_table(), &sections)?,
        File::CoffBig(file) => coff_entries(file.coff_symbol_table(), &sections)?,
        File::Pe32(file) => coff_entries(&file.nt_headers().file_header.symbols(data)?, &sections)?,
        File::Pe64(file) => coff_entries(&file.nt_headers().file_header.symbols(data)?, &sections)?,
        _ => Vec::new(),
    };
    let is_narrow = file.architecture().address_size().is_some_and(|size| size.bytes() < 8);
    Ok(Entries { list, width: if is_narrow { 8 } else { 16 }, has_sizes: file.format() == BinaryFormat::Elf })
}

fn elf_entries<Header: FileHeader>(file: &ElfFile<Header>, sections: &Sections, dynamic: bool) -> Result<Vec<Entry>> {
    let endian = file.endian();
    let table = if dynamic { file.elf_dynamic_symbol_table() } else { file.elf_symbol_table() };
    let versions = if dynamic { file.elf_section_table().versions(endian, file.data())? } else { None };
    let versions = versions.unwrap_or_default();
    let mut entries = Vec::new();
    for (index, symbol) in table.enumerate().skip(1) {
        let section = table.symbol_section(endian, symbol, index)?.and_then(|index| sections.get(&index));
        let (kind, size) = (symbol.st_type(), symbol.st_size(endian).into());
        let name = match section {
            Some(section) if kind == elf::STT_SECTION => section.name.clone(),
            _ => text(table.symbol_name(endian, symbol)?).into_owned(),
        };
        if is_assembler_mark(file.elf_header().e_machine(endian), &name) {
            continue;
        }
        let version_index = versions.version_index(endian, index);
        let version = versions.version(version_index)?.filter(|version| version.name() != name.as_bytes());
        let version = version.map(|version| {
            let is_default = !version_index.is_hidden() && version.file().is_none();
            format!("{}{}", if is_default { "@@" } else { "@" }, text(version.name()))
        });
        let letter = elf_letter(symbol, endian, section);
        entries.push(Entry {
            name,
            version: version.unwrap_or_default(),
            address: if symbol.is_common(endian) { size } else { symbol.st_value(endian).into() },
            size,
            letter,
            is_global: !symbol.is_local(),
            is_for_debugger: matches!(kind, elf::STT_FILE | elf::STT_SECTION),
            type_name: type_name(kind),
            section: section_name(section, letter),
        });
    }
    Ok(entries)
}

/// These say where code and data begin, or are labels that only relocations need.
fn is_assembler_mark(machine: u16, name: &str) -> bool {
    let is_mapping = name.starts_with("$x") || name.starts_with("$d");
    match machine {
        elf::EM_AARCH64 => is_mapping,
        elf::EM_RISCV => is_mapping || name.is_empty() || name.starts_with(".L"),
        _ => false,
    }
}

fn elf_letter<S: Sym>(symbol: &S, endian: S::Endian, section: Option<&Usage>) -> char {
    let is_variable = symbol.st_type() == elf::STT_OBJECT;
    match (symbol.is_undefined(endian), symbol.st_bind()) {
        _ if symbol.is_common(endian) => 'C',
        (true, elf::STB_WEAK) if is_variable => 'v',
        (true, elf::STB_WEAK) => 'w',
        (true, _) => 'U',
        _ if symbol.st_type() == elf::STT_GNU_IFUNC => 'i',
        (_, elf::STB_WEAK) if is_variable => 'V',
        (_, elf::STB_WEAK) => 'W',
        (_, elf::STB_GNU_UNIQUE) => 'u',
        _ => section_letter(section, !symbol.is_local()),
    }
}

fn section_letter(section: Option<&Usage>, is_global: bool) -> char {
    let letter = section.map_or('a', Usage::letter);
    if is_global { letter.to_ascii_uppercase() } else { letter }
}

fn section_name(section: Option<&Usage>, letter: char) -> String {
    let name = match (section, letter) {
        (Some(section), _) => section.name.as_str(),
        (None, 'U' | 'w' | 'v') => "*UND*",
        (None, 'C') => "*COM*",
        (None, _) => "*ABS*",
    };
    name.to_owned()
}

fn type_name(kind: u8) -> &'static str {
    match kind {
        elf::STT_GNU_IFUNC => "<OS specific>: 10",
        _ => ["NOTYPE", "OBJECT", "FUNC", "SECTION", "FILE", "COMMON", "TLS"].get(usize::from(kind)).unwrap_or(&"?"),
    }
}

fn coff_entries<'a, Header: CoffHeader>(
    table: &SymbolTable<'a, &'a [u8], Header>,
    sections: &Sections,
) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for (index, symbol) in table.iter() {
        let class = symbol.storage_class();
        let section = symbol.section().and_then(|index| sections.get(&index));
        let is_global = matches!(class, pe::IMAGE_SYM_CLASS_EXTERNAL | pe::IMAGE_SYM_CLASS_WEAK_EXTERNAL);
        let name = if symbol.has_aux_file_name() {
            gantry_archive::source_file_name(table, index)?
        } else {
            symbol.name(table.strings()).unwrap_or_default()
        };
        let letter = match (class, symbol.section_number(), symbol.value()) {
            (pe::IMAGE_SYM_CLASS_WEAK_EXTERNAL, pe::IMAGE_SYM_UNDEFINED, _) => 'w',
            (pe::IMAGE_SYM_CLASS_WEAK_EXTERNAL, ..) => 'W',
            (pe::IMAGE_SYM_CLASS_FILE, ..) => '?',
            (pe::IMAGE_SYM_CLASS_EXTERNAL, pe::IMAGE_SYM_UNDEFINED, 1..) => 'C',
            (_, pe::IMAGE_SYM_UNDEFINED, _) => 'U',
            _ => section_letter(section, is_global),
        };
        let is_placed = matches!(class, pe::IMAGE_SYM_CLASS_STATIC | pe::IMAGE_SYM_CLASS_LABEL);
        entries.push(Entry {
            name: text(name).into_owned(),
            address: section.map_or(0, |section| section.address).wrapping_add(symbol.value().into()),
            letter,
            is_global,
            is_for_debugger: !is_global && !is_placed,
            type_name: if symbol.derived_type() == pe::IMAGE_SYM_DTYPE_FUNCTION { "Function" } else { "None" },
            section: section_name(section, letter),
            ..Entry::default()
        });
    }
    Ok(entries)
}
