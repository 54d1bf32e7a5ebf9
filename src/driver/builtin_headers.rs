//! The headers that Gantry carries, and their copies on disk for the tools that look for them there.

use anyhow::Result;
use gantry_builtin::{LIBC_HEADERS, compiler_headers, headers_before_platform};
use gantry_preprocess::Folder;
use gantry_targets::Target;
use gantry_toolchain::{CLibrary, cache};
use std::path::PathBuf;

pub fn of_compiler(target: &Target, with_copies: bool) -> impl Iterator<Item = Folder> {
    let copy = with_copies.then(|| compiler_folder(target).ok()).flatten();
    compiler_headers(target).iter().map(move |folder| embedded(folder, copy.clone()))
}

pub fn of_library(library: &CLibrary, with_copies: bool) -> Folder {
    let headers = if library.has_platform() { headers_before_platform() } else { LIBC_HEADERS };
    embedded(&headers, with_copies.then(|| cache::folder("headers", headers.files).ok()).flatten())
}

/// One folder with all of the compiler's own.
pub fn compiler_folder(target: &Target) -> Result<PathBuf> {
    let files: Vec<_> = compiler_headers(target).iter().flat_map(|folder| folder.files).copied().collect();
    cache::folder("headers", &files)
}

fn embedded(folder: &gantry_builtin::Folder, copy: Option<PathBuf>) -> Folder {
    Folder::Embedded { name: folder.name, copy, files: folder.files }
}
