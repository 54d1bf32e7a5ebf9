//! Gives an object, an archive, a shared library or a script to the archiver and to the linkers.

#![no_main]

use gantry_archive::{Archive, Member};
use gantry_targets::Architecture;
use std::ffi::OsString;
use std::path::Path;

/// A thin archive names its members' files, a `/defaultlib` directive a library, and a script any file.
fn might_read_a_file(input: &[u8]) -> bool {
    let is_script = !input.starts_with(b"\x7fELF") && gantry_fuzz::mentions(input, &["include", "input", "group"]);
    is_script || input.starts_with(b"!<thin>") || gantry_fuzz::mentions(input, &["defaultlib"])
}

fn archive(path: &Path, input: &[u8]) {
    let as_member =
        || Archive { members: vec![Member { name: "input.o".to_owned(), data: input.into() }], thin: false };
    let _ = Archive::parse(path, input).unwrap_or_else(|_| as_member()).write();
}

/// Makes a library, which needs no `main`, and a relocatable object, which may leave symbols undefined.
fn link(path: &Path) {
    let output = Path::new("output");
    for kind in ["--shared", "-r"] {
        let arguments: [OsString; 3] = [kind.into(), "--whole-archive".into(), path.into()];
        let _ = gantry_link_pe::link(&arguments, output, None);
        for architecture in [Architecture::X86_64, Architecture::Aarch64, Architecture::Riscv64] {
            let _ = gantry_link_elf::link(architecture, &arguments, output, None);
        }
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
