//! Lists the files of each embedded folder, sorted by path, as Rust source.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let output = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it"));
    for folder in ["aarch64", "include", "intrinsics", "libc", "microsoft", "runtime"] {
        println!("cargo::rerun-if-changed={folder}");
        let mut files = Vec::new();
        list_files(Path::new(folder), "", &mut files)?;
        files.sort();
        let entry = |file| {
            format!("({file:?}, include_bytes!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/{folder}/\", {file:?}))),\n")
        };
        fs::write(output.join(format!("{folder}.rs")), format!("&[{}]", files.iter().map(entry).collect::<String>()))?;
    }
    Ok(())
}

fn list_files(folder: &Path, prefix: &str, files: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = format!("{prefix}{}", entry.file_name().display());
        if entry.path().is_dir() {
            list_files(&entry.path(), &format!("{name}/"), files)?;
        } else {
            files.push(name);
        }
    }
    Ok(())
}
