//! How a file is loaded, what it needs from other files, and what it gives them.

use crate::text;
use anyhow::Result;
use object::read::elf::{Dyn, ElfFile64, ProgramHeader, Sym};
use object::read::pe::{ExportTarget, ImageOptionalHeader, Import, PeFile64};
use object::{File, LittleEndian as LE, Object, ObjectKind, elf, pe};
use std::fmt::Write;

pub(crate) struct DllImport {
    pub dll: String,
    pub name: String,
    /// The address that the loader fills in.
    pub slot: u64,
}

pub(crate) fn write(out: &mut String, file: &File) -> Result<()> {
    if file.kind() == ObjectKind::Relocatable {
        return Ok(writeln!(out, "\nAn object has no imports or exports until it is linked.")?);
    }
    writeln!(out, "\nEntry point  {:#x}", file.entry())?;
    match file {
        File::Elf64(file) => write_elf(out, file),
        File::Pe64(file) => write_pe(out, file),
        _ => anyhow::bail!("only the imports and exports of 64-bit files can be listed"),
    }
}

fn write_elf(out: &mut String, file: &ElfFile64) -> Result<()> {
    let (endian, data, sections) = (file.endian(), file.data(), file.elf_section_table());
    for segment in file.elf_program_headers() {
        if let Some(interpreter) = segment.interpreter(endian, data)? {
            writeln!(out, "Interpreter  {}", text(interpreter))?;
        }
    }
    if let Some((entries, strings)) = sections.dynamic(endian, data)? {
        let strings = sections.strings(endian, data, strings)?;
        let labels = [
            (elf::DT_NEEDED, "NEEDED"),
            (elf::DT_SONAME, "SONAME"),
            (elf::DT_RPATH, "RPATH"),
            (elf::DT_RUNPATH, "RUNPATH"),
        ];
        for entry in entries {
            if let Some((_, label)) = labels.iter().find(|(tag, _)| entry.d_tag(endian) == *tag) {
                writeln!(out, "{label:<12} {}", text(entry.string(endian, strings)?))?;
            }
        }
    }
    let (symbols, versions) = (file.elf_dynamic_symbol_table(), sections.versions(endian, data)?.unwrap_or_default());
    for (title, undefined) in [("Imports", true), ("Exports", false)] {
        writeln!(out, "\n{title}:")?;
        let chosen =
            symbols.enumerate().filter(|(_, symbol)| !symbol.is_local() && symbol.is_undefined(endian) == undefined);
        for (index, symbol) in chosen {
            let version = versions.version(versions.version_index(endian, index))?;
            let version = version.map_or_else(String::new, |version| format!("@{}", text(version.name())));
            writeln!(out, "  {}{version}", text(symbols.symbol_name(endian, symbol)?))?;
        }
    }
    Ok(())
}

fn write_pe(out: &mut String, file: &PeFile64) -> Result<()> {
    let header = &file.nt_headers().optional_header;
    let subsystem = match header.subsystem() {
        pe::IMAGE_SUBSYSTEM_WINDOWS_CUI => "console".to_owned(),
        pe::IMAGE_SUBSYSTEM_WINDOWS_GUI => "windows".to_owned(),
        other => other.to_string(),
    };
    let protections = [
        (pe::IMAGE_DLLCHARACTERISTICS_DYNAMIC_BASE, " DYNAMIC_BASE"),
        (pe::IMAGE_DLLCHARACTERISTICS_HIGH_ENTROPY_VA, " HIGH_ENTROPY_VA"),
        (pe::IMAGE_DLLCHARACTERISTICS_NX_COMPAT, " NX_COMPAT"),
    ];
    let protections = protections.iter().filter(|(bit, _)| header.dll_characteristics() & bit != 0);
    writeln!(out, "Image base   {:#x}\nSubsystem    {subsystem}", header.image_base())?;
    writeln!(out, "Stack        {:#x}", header.size_of_stack_reserve())?;
    writeln!(out, "Timestamp    {}", file.nt_headers().file_header.time_date_stamp.get(LE))?;
    writeln!(out, "Protections {}", protections.map(|(_, name)| *name).collect::<String>())?;
    writeln!(out, "\nImports:")?;
    for imports in dll_imports(file)?.chunk_by(|a, b| a.dll == b.dll) {
        writeln!(out, "  DLL Name: {}", imports[0].dll)?;
        imports.iter().try_for_each(|import| writeln!(out, "    {}", import.name))?;
    }
    writeln!(out, "\nExports:")?;
    for export in file.export_table()?.map(|table| table.exports()).transpose()?.unwrap_or_default() {
        let target = match export.target {
            ExportTarget::Address(0) => continue,
            ExportTarget::Address(address) => format!("{address:#x}"),
            ExportTarget::ForwardByName(dll, name) => format!("{}.{}", text(dll), text(name)),
            ExportTarget::ForwardByOrdinal(dll, ordinal) => format!("{}.#{ordinal}", text(dll)),
        };
        writeln!(out, "  @{:<5} {} = {target}", export.ordinal, text(export.name.unwrap_or(b"(no name)")))?;
    }
    Ok(())
}

pub(crate) fn dll_imports(file: &PeFile64) -> Result<Vec<DllImport>> {
    let mut imports = Vec::new();
    let Some(table) = file.import_table()? else { return Ok(imports) };
    for descriptor in table.descriptors()? {
        let descriptor = descriptor?;
        let dll = text(table.name(descriptor.name.get(LE))?);
        let (lookups, slots) = (descriptor.original_first_thunk.get(LE), descriptor.first_thunk.get(LE));
        let mut thunks = table.thunks(if lookups == 0 { slots } else { lookups })?;
        let mut slot = file.relative_address_base().wrapping_add(slots.into());
        while let Some(thunk) = thunks.next::<pe::ImageNtHeaders64>()? {
            let name = match table.import::<pe::ImageNtHeaders64>(thunk)? {
                Import::Name(_, name) => text(name).into_owned(),
                Import::Ordinal(ordinal) => format!("#{ordinal}"),
            };
            imports.push(DllImport { dll: dll.to_string(), name, slot });
            slot = slot.wrapping_add(8);
        }
    }
    Ok(imports)
}
