//! A look at the user's input files before any linker sees them, so that a truncated or foreign one is called that.
//! Only headers are read.

use crate::Input;
use crate::line::Job;
use anyhow::{Context, Result, anyhow, ensure};
use gantry_targets::{Backend, Target};
use object::read::archive::ArchiveFile;
use object::read::coff::CoffHeader;
use object::read::elf::{FileHeader, SectionHeader};
use object::{Endianness, FileKind, ReadCache, ReadRef, elf, pe};
use std::ffi::OsStr;
use std::fs::File;
use std::path::Path;

const TRUNCATED: &str = "is truncated or damaged";

pub(crate) fn check_inputs(job: &Job) -> Result<()> {
    let mut is_raw = false;
    let mut last_option = None;
    for input in &job.request.inputs {
        // Only the linker knows whether a word after one of its options is a file.
        let may_be_value = last_option.take().is_some_and(|option: &OsStr| option.as_encoded_bytes().starts_with(b"-"));
        match input {
            Input::Argument(argument) => {
                is_raw |= argument.as_encoded_bytes().ends_with(b"binary");
                last_option = Some(argument);
            }
            Input::File(path) if !may_be_value && !is_raw => check_path(job.target, path)?,
            _ => {}
        }
    }
    Ok(())
}

/// A linker passes over a library for another target, so this only explains a failure.
pub(crate) fn check_libraries(job: &Job) -> Result<()> {
    let mut paths = job.request.inputs.iter().filter_map(|input| match input {
        Input::Library(name) => job.users_library(name),
        _ => None,
    });
    paths.try_for_each(|path| check_path(job.target, &path))
}

pub(crate) fn check_path(target: &Target, path: &Path) -> Result<()> {
    ensure!(!path.is_dir(), "'{}' is a folder", path.display());
    let file = File::open(path).with_context(|| format!("cannot read '{}'", path.display()))?;
    check_file(target, path, &ReadCache::new(file)).map_err(|fault| anyhow!("'{}' {fault}", path.display()))
}

fn check_file(target: &Target, path: &Path, data: &ReadCache<File>) -> Result<(), String> {
    let length = data.len().map_err(|()| "cannot be read")?;
    let start = data.read_bytes_at(0, length.min(512)).map_err(|()| "cannot be read")?;
    let is_named = |extensions: &[&str]| {
        path.extension().is_some_and(|found| extensions.iter().any(|extension| found.eq_ignore_ascii_case(extension)))
    };
    let is_no_object = match target.backend {
        Backend::Coff => is_named(&["def", "res"]),
        Backend::Elf => is_script(start) && !is_named(&["o", "obj"]),
    };
    match start {
        [] if is_named(&["o", "obj", "a", "lib", "so", "dll"]) => Err("is empty".to_owned()),
        _ if start.starts_with(b"!<") => check_archive(target, data),
        _ if is_no_object => Ok(()),
        _ => check_object(target, data),
    }
}

fn is_script(start: &[u8]) -> bool {
    start.iter().all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace())
}

/// Checks the first object, and that the file goes on to the end of the last member that the index lists.
fn check_archive(target: &Target, data: &ReadCache<File>) -> Result<(), String> {
    let archive = ArchiveFile::parse(data).map_err(|_| TRUNCATED)?;
    let Some(index) = archive.symbols().map_err(|_| TRUNCATED)?.filter(|_| !archive.is_thin()) else { return Ok(()) };
    let offsets: Vec<_> =
        index.map(|symbol| Ok(symbol?.offset())).collect::<object::Result<_>>().map_err(|_| TRUNCATED)?;
    for offset in [offsets.iter().max_by_key(|offset| offset.0), offsets.first()].into_iter().flatten() {
        let member = archive.member(*offset).map_err(|_| TRUNCATED)?;
        let (start, size) = member.file_range();
        if data.len().is_ok_and(|length| start + size > length) {
            return Err(TRUNCATED.to_owned());
        }
        let name = String::from_utf8_lossy(member.name());
        check_object(target, data.range(start, size)).map_err(|fault| format!("has a member, {name}, that {fault}"))?;
    }
    Ok(())
}

fn check_object<'a>(target: &Target, data: impl ReadRef<'a>) -> Result<(), String> {
    let foreign = |what: &str| Err(format!("is {what}, which cannot be linked for {}", target.triple));
    let magic = data.read_bytes_at(0, 4).map_err(|()| TRUNCATED)?;
    let whole = match (FileKind::parse(data), target.backend) {
        (Ok(FileKind::Elf64), Backend::Elf) => {
            let header = elf::FileHeader64::<Endianness>::parse(data).map_err(|_| TRUNCATED)?;
            if header.e_machine(Endianness::Little) != target.architecture.elf_machine() {
                return foreign("an ELF file for another processor");
            }
            is_whole_elf(header, data)
        }
        (Ok(FileKind::Coff), Backend::Coff) => {
            let header = pe::ImageFileHeader::parse(data, &mut 0).map_err(|_| TRUNCATED)?;
            if header.machine() != pe::IMAGE_FILE_MACHINE_AMD64 {
                return foreign("a COFF object for another processor");
            }
            true
        }
        (Ok(FileKind::CoffBig | FileKind::CoffImport | FileKind::Pe64), Backend::Coff) => true,
        (Ok(FileKind::Elf32), _) => return foreign("a 32-bit ELF file"),
        (Ok(FileKind::Elf64), _) => return foreign("an ELF file"),
        (Ok(FileKind::Pe32), _) => return foreign("a 32-bit Windows program or DLL"),
        (Ok(FileKind::Pe64), _) => return foreign("a Windows program or DLL"),
        (Ok(FileKind::Coff | FileKind::CoffBig | FileKind::CoffImport), _) => return foreign("a Windows COFF object"),
        _ => match magic {
            b"BC\xc0\xde" => return foreign("LLVM bitcode"),
            [0xce | 0xcf, 0xfa, 0xed, 0xfe] => return foreign("a Mach-O file"),
            b"\x7fELF" | [0x64, 0x86, ..] | [b'M', b'Z', ..] => false,
            _ => return Err("is not an object, an archive or a shared library".to_owned()),
        },
    };
    if whole { Ok(()) } else { Err(TRUNCATED.to_owned()) }
}

fn is_whole_elf<'a>(header: &elf::FileHeader64<Endianness>, data: impl ReadRef<'a>) -> bool {
    let (Ok(sections), Ok(length)) = (header.section_headers(Endianness::Little, data), data.len()) else {
        return false;
    };
    let mut ranges = sections.iter().filter_map(|section| section.file_range(Endianness::Little));
    ranges.all(|(start, size)| start.checked_add(size).is_some_and(|end| end <= length))
}
