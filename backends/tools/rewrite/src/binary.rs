//! Raw binaries.

use crate::model::{Contents, filled};
use crate::{Edits, Flags, Format};
use anyhow::Result;
use object::write::{Object, Symbol, SymbolSection};
use object::{Architecture, BinaryFormat, Endianness, SectionKind, SymbolFlags, SymbolKind, SymbolScope};
use std::path::Path;

/// An object that has the bytes in `.data`, with `_binary_PATH_start`, `_end` and `_size`.
pub(crate) fn wrap(path: &Path, data: &[u8], format: Option<Format>) -> Result<Vec<u8>> {
    let (format, architecture) = match format.unwrap_or(Format::Binary) {
        Format::Binary | Format::ElfX86_64 => (BinaryFormat::Elf, Architecture::X86_64),
        Format::ElfAarch64 => (BinaryFormat::Elf, Architecture::Aarch64),
        Format::ElfRiscv64 => (BinaryFormat::Elf, Architecture::Riscv64),
        Format::Coff => (BinaryFormat::Coff, Architecture::X86_64),
    };
    let mut object = Object::new(format, architecture, Endianness::Little);
    let section = object.add_section(Vec::new(), b".data".to_vec(), SectionKind::Data);
    object.set_section_data(section, data, 1);
    let spelling = path.as_os_str().as_encoded_bytes().iter();
    let stem: String = spelling.map(|&byte| if byte.is_ascii_alphanumeric() { byte.into() } else { '_' }).collect();
    let (inside, size) = (SymbolSection::Section(section), data.len() as u64);
    for (suffix, section, value) in
        [("start", inside, 0), ("end", inside, size), ("size", SymbolSection::Absolute, size)]
    {
        let name = format!("_binary_{stem}_{suffix}").into_bytes();
        let (kind, scope, flags) = (SymbolKind::Data, SymbolScope::Dynamic, SymbolFlags::None);
        object.add_symbol(Symbol { name, value, size: 0, kind, scope, weak: false, section, flags });
    }
    Ok(object.write()?)
}

/// What is loaded, from the lowest load address to the highest.
pub(crate) fn flatten(contents: &Contents, edits: &Edits) -> Result<Vec<u8>> {
    let loaded = contents.sections.iter().filter(|section| {
        let is_loaded = section.flags & (Flags::ALLOC | Flags::NOLOAD) == Flags::ALLOC;
        section.is_written() && is_loaded && !section.data.is_empty()
    });
    let Some(start) = loaded.clone().map(|section| section.load_address).min() else { return Ok(Vec::new()) };
    let ends = loaded.clone().map(|section| (section.load_address - start).saturating_add(section.data.len() as u64));
    let mut image = filled(edits.gap_fill, ends.fold(edits.pad_to.saturating_sub(start), u64::max))?;
    for section in loaded {
        image[(section.load_address - start) as usize..][..section.data.len()].copy_from_slice(&section.data);
    }
    Ok(image)
}
