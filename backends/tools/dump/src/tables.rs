//! Sections, symbols and relocations.

use crate::relocations::relocation_name;
use crate::text;
use anyhow::Result;
use object::{
    File, Object, ObjectSection, ObjectSymbol, ObjectSymbolTable, Relocation, RelocationFlags, RelocationTarget,
    Section, SectionFlags, SectionKind, Symbol, SymbolKind, SymbolSection, elf, pe,
};
use std::fmt::Write;

pub(crate) fn write_sections(out: &mut String, file: &File) -> Result<()> {
    writeln!(out, "\nSections:\nIdx {:<24} {:<8}  {:<16}  {:<8}  Align  Flags", "Name", "Size", "Address", "File off")?;
    for section in file.sections() {
        let (index, name, offset) =
            (section.index().0, text(section.name_bytes()?), section.file_range().unwrap_or_default().0);
        let (size, address, alignment, flags) =
            (section.size(), section.address(), section.align(), permissions(&section));
        writeln!(out, "{index:3} {name:<24} {size:08x}  {address:016x}  {offset:08x}  {alignment:<5}  {flags}")?;
    }
    Ok(())
}

pub(crate) fn permissions(section: &Section) -> String {
    let (flags, masks) = match section.flags() {
        SectionFlags::Elf { sh_flags } => (sh_flags as u32, [elf::SHF_ALLOC, elf::SHF_WRITE, elf::SHF_EXECINSTR]),
        SectionFlags::Coff { characteristics } => {
            (characteristics, [pe::IMAGE_SCN_MEM_READ, pe::IMAGE_SCN_MEM_WRITE, pe::IMAGE_SCN_MEM_EXECUTE])
        }
        _ => (0, [0; 3]),
    };
    masks.iter().zip("rwx".chars()).map(|(mask, letter)| if flags & mask != 0 { letter } else { '-' }).collect()
}

pub(crate) fn write_symbols(out: &mut String, file: &File) -> Result<()> {
    for (title, symbols) in [("Symbols", file.symbols()), ("Dynamic symbols", file.dynamic_symbols())] {
        for (index, symbol) in symbols.enumerate() {
            if index == 0 {
                writeln!(
                    out,
                    "\n{title}:\n{:<16} {:<8} {:<6} {:<8} {:<16} Name",
                    "Address", "Size", "Scope", "Kind", "Section"
                )?;
            }
            let scope = if symbol.is_weak() {
                "weak"
            } else if symbol.is_local() {
                "local"
            } else {
                "global"
            };
            let kind = match symbol.kind() {
                _ if symbol.is_undefined() => "",
                SymbolKind::Text => "function",
                SymbolKind::Data => "data",
                SymbolKind::Tls => "tls",
                SymbolKind::Section => "section",
                SymbolKind::File => "file",
                _ => "",
            };
            let section = match symbol.section() {
                SymbolSection::Section(index) => text(file.section_by_index(index)?.name_bytes()?),
                SymbolSection::Undefined => "*UND*".into(),
                SymbolSection::Common => "*COM*".into(),
                _ => "*ABS*".into(),
            };
            let (address, size, name) = (symbol.address(), symbol.size(), symbol_name(file, &symbol));
            writeln!(out, "{address:016x} {size:08x} {scope:<6} {kind:<8} {section:<16} {name}")?;
        }
    }
    Ok(())
}

/// ELF's section symbols go by their sections' names.
pub(crate) fn symbol_name(file: &File, symbol: &Symbol) -> String {
    let section = || file.section_by_index(symbol.section_index()?).ok()?.name_bytes().ok();
    text(symbol.name_bytes().ok().filter(|name| !name.is_empty()).or_else(section).unwrap_or_default()).into_owned()
}

pub(crate) fn write_relocations(out: &mut String, file: &File, with_code: bool) -> Result<()> {
    for section in file.sections().filter(|section| with_code || section.kind() != SectionKind::Text) {
        let title = format!("Relocations of {}", text(section.name_bytes()?));
        write_list(out, &title, section.relocations().map(|(offset, entry)| (offset, describe(file, &entry, false))))?;
    }
    let dynamic = file.dynamic_relocations().into_iter().flatten();
    write_list(out, "Dynamic relocations", dynamic.map(|(offset, entry)| (offset, describe(file, &entry, true))))?;
    if let File::Pe64(image) = file {
        let mut entries = Vec::new();
        for block in
            image.data_directories().relocation_blocks(image.data(), &image.section_table())?.into_iter().flatten()
        {
            entries.extend(block?.map(|entry| {
                let kind =
                    if entry.typ == pe::IMAGE_REL_BASED_DIR64 { "DIR64".to_owned() } else { entry.typ.to_string() };
                (file.relative_address_base().wrapping_add(entry.virtual_address.into()), kind)
            }));
        }
        write_list(out, "Base relocations", entries.into_iter())?;
    }
    Ok(())
}

fn write_list(out: &mut String, title: &str, entries: impl Iterator<Item = (u64, String)>) -> Result<()> {
    for (index, (offset, entry)) in entries.enumerate() {
        if index == 0 {
            writeln!(out, "\n{title}:")?;
        }
        writeln!(out, "{offset:016x} {entry}")?;
    }
    Ok(())
}

pub(crate) fn target_symbol<'data, 'file>(
    file: &'file File<'data>,
    relocation: &Relocation,
    is_dynamic: bool,
) -> Option<Symbol<'data, 'file>> {
    let RelocationTarget::Symbol(index) = relocation.target() else { return None };
    if is_dynamic { file.dynamic_symbol_table()?.symbol_by_index(index) } else { file.symbol_by_index(index) }.ok()
}

/// The relocation's type and target.
pub(crate) fn describe(file: &File, relocation: &Relocation, is_dynamic: bool) -> String {
    let kind = relocation_name(file.architecture(), relocation.flags());
    let addend = if matches!(relocation.flags(), RelocationFlags::Elf { .. }) { relocation.addend() } else { 0 };
    let target = target_symbol(file, relocation, is_dynamic)
        .map_or_else(|| "*ABS*".to_owned(), |symbol| symbol_name(file, &symbol));
    format!("{kind:<24} {}", with_offset(&target, addend))
}

pub(crate) fn with_offset(name: &str, offset: i64) -> String {
    match offset {
        0 => name.to_owned(),
        1.. => format!("{name}+{offset:#x}"),
        _ => format!("{name}-{:#x}", offset.unsigned_abs()),
    }
}
