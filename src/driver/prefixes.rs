//! `-B`: where GCC looks first for its own programs and files.

use crate::messages;
use crate::options::{Options, Stage};
use gantry_toolchain::{CLibrary, Linker};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

pub fn apply(options: &mut Options, library: &mut CLibrary) {
    let folders = options.prefixes.iter().filter(|prefix| prefix.is_dir());
    library.library_folders.splice(..0, folders.clone().cloned());
    let include_folders = folders.map(|folder| folder.join("include")).filter(|folder| folder.is_dir());
    options.headers.first.splice(..0, include_folders);

    let mut linker = OsString::from("ld");
    if let Linker::External(name) = &options.link.linker {
        linker.extend([OsStr::new("."), name]);
    }
    if let Some(path) = find_program(&options.prefixes, &linker) {
        options.link.linker = Linker::External(path.into());
    }

    let assembles = options.last_stage >= Stage::Object && options.sources().next().is_some();
    let assembler = find_program(&options.prefixes, OsStr::new("as"));
    if let Some(path) = assembler.filter(|_| assembles && !options.diagnostics.suppress_warnings) {
        messages::warn(format!("Gantry assembles by itself, and does not run '{}'", path.display()));
    }
}

/// A prefix that is no folder is the start of a file's name.
fn find_program(prefixes: &[PathBuf], name: &OsStr) -> Option<PathBuf> {
    let mut paths = prefixes.iter().map(|prefix| {
        let mut path = Path::new(".").join(prefix).into_os_string();
        if prefix.is_dir() {
            path = Path::new(&path).join("").into();
        }
        path.extend([name, OsStr::new(std::env::consts::EXE_SUFFIX)]);
        PathBuf::from(path)
    });
    paths.find(|path| path.is_file())
}
