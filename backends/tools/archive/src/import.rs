//! Import libraries, in the short form that every Windows linker reads.

use crate::Archive;
use anyhow::Result;
use ar_archive_writer::{COFFShortExport, MachineTypes};
use object::coff::{CoffFile, ImportFile};
use object::{Object, ObjectSection};
use std::io::Cursor;

#[derive(Clone, Debug, Default)]
pub struct Import {
    /// The symbol that programs use.
    pub name: String,
    /// The DLL's name for it, where that differs.
    pub exported_as: Option<String>,
    /// Set when the DLL exports it by number alone.
    pub ordinal: Option<u16>,
    pub is_data: bool,
}

pub fn write_import_library(dll: &str, imports: &[Import]) -> Result<Vec<u8>> {
    let exports = imports.iter().map(|import| COFFShortExport {
        name: import.name.clone(),
        ext_name: None,
        symbol_name: None,
        import_name: None,
        export_as: import.exported_as.clone(),
        ordinal: import.ordinal.unwrap_or(0),
        noname: import.ordinal.is_some(),
        data: import.is_data,
        private: false,
        constant: false,
    });
    let mut out = Cursor::new(Vec::new());
    let exports: Vec<_> = exports.collect();
    let stand_in = crate::stand_in(dll);
    ar_archive_writer::write_import_library(&mut out, &stand_in, &exports, MachineTypes::AMD64, true, false, &[])?;
    let mut bytes = out.into_inner();
    if stand_in != dll {
        for start in 0..bytes.len() {
            if bytes[start..].starts_with(stand_in.as_bytes()) {
                bytes[start..][..dll.len()].copy_from_slice(dll.as_bytes());
            }
        }
    }
    Ok(bytes)
}

/// The DLLs that an import library of the short or the long form stands for.
pub fn imported_dlls(library: &Archive) -> Vec<String> {
    let mut dlls = Vec::new();
    for name in library.members.iter().filter_map(|member| named_dll(&member.data)) {
        let name = String::from_utf8_lossy(name).into_owned();
        if !name.is_empty() && !dlls.contains(&name) {
            dlls.push(name);
        }
    }
    dlls
}

fn named_dll(member: &[u8]) -> Option<&[u8]> {
    if let Ok(import) = ImportFile::parse(member) {
        return Some(import.dll());
    }
    let object: CoffFile = CoffFile::parse(member).ok()?;
    // In every other member, this section is a reference to the library's head.
    let section = object.section_by_name(".idata$7").filter(|section| section.relocations().next().is_none())?;
    section.data().ok()?.split(|byte| *byte == 0).next()
}
