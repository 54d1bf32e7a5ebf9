//! Gives an object or an archive to the archiver and to the PE linker.

#![no_main]

use gantry_archive::{Archive, Member};
use std::ffi::OsString;
use std::path::Path;

/// A thin archive names its members' files, and a `/defaultlib` directive names a library.
fn might_read_a_file(input: &[u8]) -> bool {
    input.starts_with(b"!<thin>") || gantry_fuzz::mentions(input, &["defaultlib"])
}

fn archive(path: &Path, input: &[u8]) {
    let as_member =
        || Archive { members: vec![Member { name: "input.o".to_owned(), data: input.into() }], thin: false };
    let _ = Archive::parse(path, input).unwrap_or_else(|_| as_member()).write();
}

/// Makes a DLL, which needs no `main`, and a relocatable object, which may leave symbols undefined.
fn link(path: &Path) {
    let output = path.with_file_name("output");
    for kind in ["--shared", "-r"] {
        let arguments: [OsString; 5] =
            [kind.into(), "--whole-archive".into(), path.into(), "-o".into(), (&output).into()];
        let _ = gantry_link_pe::link(&arguments, &output);
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if might_read_a_file(input) {
        return;
    }
    let folder = tempfile::tempdir().expect("a temporary folder can be made");
    let path = folder.path().join("input.o");
    std::fs::write(&path, input).expect("the temporary folder can be written");
    archive(&path, input);
    link(&path);
});
