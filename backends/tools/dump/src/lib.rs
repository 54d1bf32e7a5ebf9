//! Listings of ELF, COFF and PE files, and of archives of them, laid out much as GNU's tools lay them out.

mod disassembly;
mod interface;
mod names;
mod relocations;
mod sizes;
mod stubs;
mod symbols;
mod tables;
mod usage;
mod words;

pub use sizes::{SizeFormat, SizeTable};
pub use symbols::{SymbolFormat, SymbolListing, SymbolOptions, SymbolOrder, list_symbols};

use anyhow::{Context, Result, ensure};
use gantry_archive::Archive;
use object::coff::ImportFile;
use object::{Architecture, File, FileKind, Object, ObjectKind, ObjectSection};
use std::fmt::Write;
use std::path::Path;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub sections: bool,
    pub symbols: bool,
    pub relocations: bool,
    /// The headers' main fields, the imports and the exports.
    pub interface: bool,
    pub disassembly: bool,
    pub intel_syntax: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Radix {
    Octal,
    Decimal,
    Hexadecimal,
}

impl Radix {
    fn digits(self, value: u128) -> String {
        match self {
            Radix::Octal => format!("{value:o}"),
            Radix::Decimal => value.to_string(),
            Radix::Hexadecimal => format!("{value:x}"),
        }
    }
}

pub fn dump(path: &Path, data: &[u8], options: Options) -> Result<String> {
    let mut out = String::new();
    for_each_file(path, data, |name, data| {
        let name = name.map_or_else(|| path.display().to_string(), |member| format!("{}({member})", path.display()));
        if let Ok(import) = ImportFile::parse(data) {
            let (symbol, dll) = (text(import.symbol()), text(import.dll()));
            return Ok(writeln!(out, "\n{name}: import of {symbol} from {dll}")?);
        }
        let file = parse(data)?;
        writeln!(out, "\n{name}:     file format {}", format_name(&file))?;
        dump_file(&mut out, &file, options)
    })?;
    Ok(out)
}

fn for_each_file(path: &Path, data: &[u8], mut visit: impl FnMut(Option<&str>, &[u8]) -> Result<()>) -> Result<()> {
    if !data.starts_with(b"!<") {
        return visit(None, data).with_context(|| format!("cannot read '{}'", path.display()));
    }
    Archive::parse(path, data)?.members.iter().try_for_each(|member| {
        visit(Some(&member.name), &member.data)
            .with_context(|| format!("cannot read '{}({})'", path.display(), member.name))
    })
}

fn parse(data: &[u8]) -> Result<File<'_>> {
    let is_known = FileKind::parse(data).is_ok() || data.starts_with(b"\x7fELF") || data.starts_with(b"MZ");
    ensure!(is_known, "it is not an ELF, COFF or PE file, or an archive");
    let file = File::parse(data).context("it is truncated or damaged")?;
    file.sections().try_for_each(|section| section.data().map(drop)).context("it is truncated or damaged")?;
    Ok(file)
}

fn dump_file(out: &mut String, file: &File, options: Options) -> Result<()> {
    if options.interface {
        interface::write(out, file)?;
    }
    if options.sections {
        tables::write_sections(out, file)?;
    }
    if options.symbols {
        tables::write_symbols(out, file)?;
    }
    // Beside a disassembly, the relocations of code are shown in place.
    if options.relocations {
        tables::write_relocations(out, file, !options.disassembly)?;
    }
    if options.disassembly {
        disassembly::write(out, file, options)?;
    }
    Ok(())
}

/// The names that GNU's tools use, which Libtool looks for.
fn format_name(file: &File) -> String {
    let container = match file {
        File::Elf32(_) => "elf32",
        File::Elf64(_) => "elf64",
        _ if file.kind() == ObjectKind::Relocatable => "pe",
        _ => "pei",
    };
    let processor = match (file, file.architecture()) {
        (File::Elf64(_), Architecture::Aarch64) if file.is_little_endian() => "littleaarch64".to_owned(),
        (File::Elf64(_), Architecture::Riscv64) if file.is_little_endian() => "littleriscv".to_owned(),
        (_, other) => format!("{other:?}").to_lowercase().replace('_', "-"),
    };
    format!("{container}-{processor}")
}

fn text(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    String::from_utf8_lossy(bytes)
}
