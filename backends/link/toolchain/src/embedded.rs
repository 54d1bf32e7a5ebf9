//! The link's side of the built-in C library. Its folder of the runtime sources holds wrappers, entry points in `start`, and a
//! list of symbols for each of the system's libraries: `NAME.symbols` stands for the library `NAME`.
//!
//! A list has a symbol on each word. A line may start with `VERSION:`. `name=other` imports `other` under another name,
//! and `name[8]` is a variable of that size. `#` starts a comment line.

use crate::line::Job;
use crate::runtime::{Runtime, files_in};
use crate::{Linker, OutputKind};
use anyhow::Result;
use gantry_archive::Import;
use gantry_link_elf::StubSymbol;
use gantry_targets::{Architecture, Backend};
use std::ffi::OsString;

/// The `-l` names of libraries that the built-in one stands for.
pub(crate) const LIBRARY_NAMES: &[&str] = &[
    "c",
    "m",
    "pthread",
    "dl",
    "rt",
    "ucrt",
    "kernel32",
    "msvcrt",
    "libcmt",
    "vcruntime",
    "oldnames",
    "delayimp",
    "msvcrtd",
    "libcmtd",
    "ucrtd",
    "libucrt",
    "libvcruntime",
    "legacy_stdio_definitions",
];

/// Holds ELF's unwinder, and the list of the shared library that a dynamic program uses in its place.
pub(crate) const UNWINDER_FOLDER: &str = "unwind";
pub(crate) const SHARED_UNWINDER: &str = "libgcc_s.so.1";

#[derive(Default)]
pub(crate) struct Files {
    pub start: Vec<OsString>,
    pub libraries: Vec<OsString>,
    /// libgcc_s, with any C library; a stub if there is no copy, which other libraries on the line would need whole.
    pub unwinder: Option<OsString>,
}

pub(crate) fn files(job: &Job, runtime: &Runtime) -> Result<Files> {
    let mut files = Files::default();
    if job.shares_unwinder() && (job.uses_default_libraries() || job.names_library("gcc_s")) {
        let path = job.shared_unwinder().map_or_else(|| runtime.file(SHARED_UNWINDER, || unwinder_stub(job)), Ok)?;
        files.unwinder = Some(path.into());
    }
    let Some(folder) = job.target.sysroot.builtin.as_deref().filter(|_| job.library.is_builtin()) else {
        return Ok(files);
    };
    if job.uses_start_files() && job.request.kind == OutputKind::Executable {
        let entry = match (job.target.backend, job.request.unicode, job.request.gui) {
            (Backend::Elf, ..) => "_start",
            (Backend::Coff, false, false) => "mainCRTStartup",
            (Backend::Coff, true, false) => "wmainCRTStartup",
            (Backend::Coff, false, true) => "WinMainCRTStartup",
            (Backend::Coff, true, true) => "wWinMainCRTStartup",
        };
        let infers_entry = job.target.backend.traits().has_dlls && job.request.linker == Linker::BuiltIn;
        if infers_entry && !job.request.unicode {
            files.libraries.push("--infer-entry".into());
        } else {
            files.start.extend(["-u", entry, "-e", entry].map(OsString::from));
        }
        files.libraries.push(runtime.archive(&format!("{folder}/start"))?.into());
    }
    if !job.uses_default_libraries() {
        return Ok(files);
    }
    files.libraries.push(runtime.archive(folder)?.into());
    match job.target.backend {
        Backend::Elf => files.libraries.push("--as-needed".into()),
        Backend::Coff => {}
    }
    for (name, list) in files_in(folder) {
        let Some(library) = name.strip_suffix(".symbols") else { continue };
        let list = std::str::from_utf8(list)?;
        let path = match job.target.backend {
            Backend::Elf => runtime.file(library, || stub(job, library, list))?,
            Backend::Coff => runtime.file(&format!("{library}.a"), || import_library(library, list))?,
        };
        files.libraries.push(path.into());
    }
    Ok(files)
}

fn unwinder_stub(job: &Job) -> Result<Vec<u8>> {
    let (_, list) = files_in(UNWINDER_FOLDER).find(|(name, _)| name.ends_with(".symbols")).expect("it is built in");
    let version = match job.target.architecture {
        Architecture::X86_64 => "GCC_3.0",
        Architecture::Aarch64 | Architecture::Riscv64 => "GLIBC_2.0",
    };
    let list = format!("{}{version}: __register_frame __deregister_frame", std::str::from_utf8(list)?);
    stub(job, SHARED_UNWINDER, &list)
}

/// Each symbol of a list, with its version.
fn symbols(list: &str) -> impl Iterator<Item = (&str, &str)> {
    list.lines().filter(|line| !line.starts_with('#')).flat_map(|line| {
        let (version, names) = line.split_once(':').unwrap_or(("", line));
        names.split_whitespace().map(move |name| (version, name))
    })
}

fn split_size(word: &str) -> (&str, Option<u64>) {
    word.split_once('[').map_or((word, None), |(name, size)| (name, size.trim_end_matches(']').parse().ok()))
}

fn stub(job: &Job, library: &str, list: &str) -> Result<Vec<u8>> {
    let symbols = symbols(list).map(|(version, word)| {
        let (name, data_size) = split_size(word);
        StubSymbol { name, version, data_size }
    });
    gantry_link_elf::write_stub(job.target.architecture, library, &symbols.collect::<Vec<_>>())
}

fn import_library(library: &str, list: &str) -> Result<Vec<u8>> {
    let imports = symbols(list).map(|(_, word)| {
        let (word, data_size) = split_size(word);
        let (name, exported_as) =
            word.split_once('=').map_or((word, None), |(name, other)| (name, Some(other.to_owned())));
        Import { name: name.to_owned(), exported_as, ordinal: None, is_data: data_size.is_some() }
    });
    gantry_archive::write_import_library(library, &imports.collect::<Vec<_>>())
}
