//! Edited copies of ELF, COFF and PE files and of archives, as `strip` and `objcopy` make them.
//!
//! A reader lists a file's sections and symbols in a form that knows no format. The edits change and mark that list,
//! and the writer renumbers what is left. Nothing that a program loads ever changes its address.

mod binary;
mod coff;
mod edits;
mod elf;
mod model;
mod sections;
mod symbols;

pub use edits::{Compression, Discard, Edits, Flags, Format, Names, Rename, SectionEdits, Strip, SymbolEdits};

use anyhow::{Context, Result, bail, ensure};
use gantry_archive::Archive;
use model::{Contents, DAMAGED, Original, text};
use object::FileKind;
use object::coff::ImportFile;
use std::borrow::Cow;
use std::path::Path;

#[derive(Default)]
pub struct Edited {
    pub bytes: Vec<u8>,
    /// The contents of each section in [`SectionEdits::dumped`].
    pub dumped: Vec<Vec<u8>>,
    pub warnings: Vec<String>,
}

/// Edits `data`, the contents of the file at `path`.
pub fn edit(path: &Path, data: &[u8], edits: &Edits) -> Result<Edited> {
    let edited = if edits.input_format == Some(Format::Binary) {
        binary::wrap(path, data, edits.output_format).and_then(|object| edit_file(&object, edits))
    } else if data.starts_with(b"!<") {
        edit_archive(Archive::parse(path, data)?, edits)
    } else {
        edit_file(data, edits)
    };
    edited.with_context(|| format!("cannot edit '{}'", path.display()))
}

fn edit_archive(mut archive: Archive, edits: &Edits) -> Result<Edited> {
    ensure!(!archive.thin, "it is a thin archive; edit the files that it names");
    ensure!(edits.output_format != Some(Format::Binary), "an archive cannot become a raw binary");
    ensure!(edits.sections.dumped.is_empty(), "a section cannot be dumped from an archive");
    let mut warnings = Vec::new();
    for member in &mut archive.members {
        let name = &member.name;
        if let Ok(import) = ImportFile::parse(&*member.data) {
            let is_renamed = edits.symbols.new_name(import.symbol()).is_some();
            ensure!(!is_renamed, "the import '{}' cannot be renamed", text(import.symbol()));
        } else if is_object(&member.data) {
            let edited = edit_file(&member.data, edits).with_context(|| format!("in the member '{name}'"))?;
            warnings.extend(edited.warnings);
            member.data = Cow::Owned(edited.bytes);
        } else {
            warnings.push(format!("the member '{name}' is not an ELF or COFF file, and is copied as it is"));
        }
    }
    Ok(Edited { bytes: archive.write()?, dumped: Vec::new(), warnings })
}

fn edit_file(data: &[u8], edits: &Edits) -> Result<Edited> {
    let (original, mut contents) = read(data)?;
    let output_format = edits.output_format.or(edits.input_format);
    for asked in [edits.input_format, output_format].into_iter().flatten() {
        let is_possible = asked == Format::Binary || Some(asked) == original.format();
        ensure!(is_possible, "it is not in the format {asked}, and only raw binaries can be converted");
    }
    let dumped = edits.sections.dumped.iter().map(|name| contents.dump(name)).collect::<Result<_>>()?;
    contents.edit_sections(edits)?;
    let mut warnings = Vec::new();
    let bytes = if output_format == Some(Format::Binary) {
        binary::flatten(&contents, edits)?
    } else {
        contents.edit_symbols(edits)?;
        let appendix = original.appendix();
        if appendix.iter().any(|byte| *byte != 0) {
            warnings.push(format!("the last {} bytes are in no section, and the copy lacks them", appendix.len()));
        }
        original.write(contents, edits, &mut warnings)?
    };
    Ok(Edited { bytes, dumped, warnings })
}

fn is_object(data: &[u8]) -> bool {
    FileKind::parse(data).is_ok() || data.starts_with(b"\x7fELF")
}

fn read<'a>(data: &'a [u8]) -> Result<(Box<dyn Original + 'a>, Contents<'a>)> {
    fn boxed<'a>((file, contents): (impl Original + 'a, Contents<'a>)) -> (Box<dyn Original + 'a>, Contents<'a>) {
        (Box::new(file), contents)
    }
    let read = match FileKind::parse(data) {
        Ok(FileKind::Elf64) if data[5] == object::elf::ELFDATA2LSB => elf::read(data).map(boxed),
        Ok(FileKind::Coff) => coff::read_object::<object::pe::ImageFileHeader>(data).map(boxed),
        Ok(FileKind::CoffBig) => coff::read_object::<object::pe::AnonObjectHeaderBigobj>(data).map(boxed),
        Ok(FileKind::Pe64) => coff::read_image(data).map(boxed),
        Ok(_) => bail!("only 64-bit little-endian objects, programs and libraries can be edited"),
        Err(_) if data.starts_with(b"\x7fELF") || data.starts_with(b"MZ") => bail!(DAMAGED),
        Err(_) => bail!("it is not an ELF, COFF or PE file, or an archive"),
    };
    read.map_err(|error| if error.is::<object::Error>() { error.context(DAMAGED) } else { error })
}
