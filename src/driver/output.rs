//! Output files, which appear whole or not at all.

use crate::messages;
use anyhow::{Context, Result, ensure};
use gantry_toolchain::{Linked, Temporary};
use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// `-` is standard output.
pub fn write(path: &Path, contents: &[u8]) -> Result<()> {
    write_with_mode(path, contents, 0o666)
}

/// Shows what a link has to say, and writes its files unless one of them is an input of the link or among `sources`.
pub fn deliver(destination: &Path, linked: Linked, sources: &[&Path]) -> Result<()> {
    linked.remarks.iter().for_each(|remark| messages::say(&format!("gantry: {remark}\n")));
    linked.warnings.iter().for_each(messages::warn);
    write("-".as_ref(), linked.printed.as_bytes())?;
    let Some(contents) = &linked.contents else { return Ok(()) };
    for path in linked.companions.iter().map(|(path, _)| path.as_path()).chain([destination]) {
        protect_inputs(path, linked.inputs.iter().map(PathBuf::as_path).chain(sources.iter().copied()))?;
    }
    linked.companions.iter().try_for_each(|(path, contents)| write(path, contents))?;
    write_with_mode(destination, contents, if linked.is_object { 0o666 } else { 0o777 })
}

fn write_with_mode(path: &Path, contents: &[u8], mode: u32) -> Result<()> {
    let written =
        if is_replaceable(path) { Temporary::replace(path, contents, mode) } else { write_in_place(path, contents) };
    written.with_context(|| cannot_write(path))
}

/// Refuses an output that is one of the inputs, under any name.
pub fn protect_inputs<'a>(output: &Path, inputs: impl IntoIterator<Item = &'a Path>) -> Result<()> {
    let length = |path: &Path| fs::metadata(path).ok().filter(|found| found.is_file()).map(|found| found.len());
    let Some(output_length) = length(output).filter(|_| is_replaceable(output)) else { return Ok(()) };
    // The length spares opening each header.
    for input in inputs.into_iter().filter(|input| length(input) == Some(output_length)) {
        let is_same = same_file::is_same_file(input, output).unwrap_or(false);
        ensure!(!is_same, "input file '{}' is the same as output file '{}'", input.display(), output.display());
    }
    Ok(())
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write '{}'", path.display())
}

/// False for a device or a pipe, and for a name such as `/dev/stdout` that leads to a file that is already open.
pub fn is_replaceable(path: &Path) -> bool {
    let names_open_file = ["/dev", "/proc"].iter().any(|folder| path.starts_with(folder)) && path.is_symlink();
    path != Path::new("-") && !names_open_file && fs::metadata(path).ok().is_none_or(|found| found.is_file())
}

fn write_in_place(path: &Path, contents: &[u8]) -> io::Result<()> {
    if path == Path::new("-") {
        return io::stdout().write_all(contents).and_then(|()| io::stdout().flush());
    }
    OpenOptions::new().append(true).open(path)?.write_all(contents)
}
