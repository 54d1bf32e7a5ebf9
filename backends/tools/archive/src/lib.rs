//! Static archives and import libraries, in GNU's format. What is written holds no times or owners.

mod definitions;
mod delay;
mod import;

pub use definitions::{Export, Statement, read_definitions};
pub use delay::{write_delay_library, write_delay_object};
pub use import::{Import, imported_dlls, write_import_library};

use anyhow::{Context, Result, anyhow};
use ar_archive_writer::{ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember, ObjectReader};
use object::coff::{CoffHeader, ImageSymbol, SymbolTable};
use object::read::archive::ArchiveFile;
use object::{FileKind, Object, ObjectSymbol, SymbolIndex, pe};
use std::borrow::Cow;
use std::io::{self, Cursor};
use std::path::Path;

pub struct Member<'data> {
    /// In a thin archive, the file's path from the archive's folder.
    pub name: String,
    pub data: Cow<'data, [u8]>,
}

#[derive(Default)]
pub struct Archive<'data> {
    pub members: Vec<Member<'data>>,
    /// Whether the archive names its members' files instead of holding them.
    pub thin: bool,
}

impl<'data> Archive<'data> {
    /// Parses `data`, the contents of the file at `path`.
    pub fn parse(path: &Path, data: &'data [u8]) -> Result<Archive<'data>> {
        let damaged = |error| anyhow!("'{}' is truncated, or is not an archive ({error})", path.display());
        let file = ArchiveFile::parse(data).map_err(damaged)?;
        let mut members = Vec::new();
        for member in file.members() {
            let member = member.map_err(damaged)?;
            let name = String::from_utf8_lossy(member.name()).into_owned();
            let data = if member.is_thin() {
                let file = path.with_file_name(&name);
                Cow::Owned(std::fs::read(&file).with_context(|| format!("cannot read '{}'", file.display()))?)
            } else {
                Cow::Borrowed(member.data(data).map_err(damaged)?)
            };
            members.push(Member { name, data });
        }
        Ok(Archive { members, thin: file.is_thin() })
    }

    /// The archive's bytes, with an index of its symbols.
    pub fn write(&self) -> Result<Vec<u8>> {
        const READER: ObjectReader = ObjectReader { get_symbols: index_member, ..DEFAULT_OBJECT_READER };
        let members =
            self.members.iter().map(|member| NewArchiveMember::new(&member.data, &READER, stand_in(&member.name)));
        let members: Vec<_> = members.collect();
        let mut out = Cursor::new(Vec::new());
        ar_archive_writer::write_archive_to_stream(&mut out, &members, ArchiveKind::Gnu, self.thin, Some(false))?;
        let mut bytes = out.into_inner();
        let written = ArchiveFile::parse(&*bytes)?.members();
        let offsets = written.map(|member| Ok(member?.name().as_ptr() as usize - bytes.as_ptr() as usize));
        for (offset, member) in offsets.collect::<Result<Vec<_>>>()?.into_iter().zip(&self.members) {
            bytes[offset..][..member.name.len()].copy_from_slice(member.name.as_bytes());
        }
        Ok(bytes)
    }
}

/// The writer pads names by characters and not by bytes, so it is given ASCII of the same length.
fn stand_in(name: &str) -> String {
    name.bytes().map(|byte| if byte.is_ascii() { char::from(byte) } else { '~' }).collect()
}

fn index_member(data: &[u8], add: &mut dyn FnMut(&[u8]) -> io::Result<()>) -> io::Result<bool> {
    let Ok(names) = defined_symbols(data) else { return Ok(false) };
    names.iter().try_for_each(|name| add(name))?;
    Ok(true)
}

/// The global symbols that an object or an import defines, as an archive's index lists them.
pub fn defined_symbols(data: &[u8]) -> object::Result<Vec<Cow<'_, [u8]>>> {
    match FileKind::parse(data)? {
        FileKind::Coff => coff_symbols::<pe::ImageFileHeader>(data),
        FileKind::CoffBig => coff_symbols::<pe::AnonObjectHeaderBigobj>(data),
        FileKind::CoffImport => {
            let import = object::coff::ImportFile::parse(data)?;
            let mut names = vec![Cow::Owned([b"__imp_", import.symbol()].concat())];
            if import.import_type() != object::coff::ImportType::Data {
                names.push(Cow::Borrowed(import.symbol()));
            }
            Ok(names)
        }
        _ => {
            let file = object::File::parse(data)?;
            let defined = file.symbols().filter(|symbol| symbol.is_global() && !symbol.is_undefined());
            defined.map(|symbol| symbol.name_bytes().map(Cow::Borrowed)).collect()
        }
    }
}

/// COFF writes weak definitions and weak references alike: only the section of the fallback tells them apart.
fn coff_symbols<Header: CoffHeader>(data: &[u8]) -> object::Result<Vec<Cow<'_, [u8]>>> {
    let table = Header::parse(data, &mut 0)?.symbols(data)?;
    let mut names = Vec::new();
    for (index, symbol) in table.iter() {
        let defined = match symbol.storage_class() {
            pe::IMAGE_SYM_CLASS_EXTERNAL => symbol.section_number() != 0 || symbol.value() != 0,
            pe::IMAGE_SYM_CLASS_WEAK_EXTERNAL => {
                table.symbol(table.aux_weak_external(index)?.default_symbol())?.section_number() >= 0
            }
            _ => false,
        };
        if defined {
            names.push(Cow::Borrowed(symbol.name(table.strings())?));
        }
    }
    Ok(names)
}

/// The name in a COFF `.file` symbol. GNU's tools keep a long one in the table of strings, as they do a symbol's.
pub fn source_file_name<'data, Header: CoffHeader>(
    table: &SymbolTable<'data, &'data [u8], Header>,
    index: SymbolIndex,
) -> object::Result<&'data [u8]> {
    let auxiliary = table.symbol(SymbolIndex(index.0 + 1))?;
    if auxiliary.raw_name().starts_with(&[0; 4]) {
        return Ok(auxiliary.name(table.strings()).unwrap_or_default());
    }
    table.aux_file_name(index, table.symbol(index)?.number_of_aux_symbols())
}
