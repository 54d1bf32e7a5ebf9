//! Output files, which appear whole or not at all.

use anyhow::{Context, Result, ensure};
use gantry_toolchain::Temporary;
use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

/// `-` is standard output.
pub fn write(path: &Path, contents: &[u8]) -> Result<()> {
    let written =
        if is_replaceable(path) { Temporary::replace(path, contents, 0o666) } else { write_in_place(path, contents) };
    written.with_context(|| cannot_write(path))
}

/// A file for another tool to fill, which becomes the output when it is whole.
pub struct Pending<'a> {
    temporary: Temporary,
    destination: &'a Path,
}

impl<'a> Pending<'a> {
    pub fn executable(destination: &'a Path) -> Result<Pending<'a>> {
        let temporary = match is_replaceable(destination) {
            true => Temporary::beside(destination, 0o777).map(|(_, temporary)| temporary),
            false => Temporary::file(""),
        };
        Ok(Pending { temporary: temporary.with_context(|| cannot_write(destination))?, destination })
    }

    pub fn path(&self) -> &Path {
        self.temporary.path()
    }

    pub fn finish(self) -> Result<()> {
        let finished = if is_replaceable(self.destination) {
            self.temporary.persist(self.destination)
        } else {
            fs::read(self.path()).and_then(|contents| write_in_place(self.destination, &contents))
        };
        finished.with_context(|| cannot_write(self.destination))
    }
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
fn is_replaceable(path: &Path) -> bool {
    let names_open_file = ["/dev", "/proc"].iter().any(|folder| path.starts_with(folder)) && path.is_symlink();
    path != Path::new("-") && !names_open_file && fs::metadata(path).ok().is_none_or(|found| found.is_file())
}

fn write_in_place(path: &Path, contents: &[u8]) -> io::Result<()> {
    if path == Path::new("-") {
        return io::stdout().write_all(contents).and_then(|()| io::stdout().flush());
    }
    OpenOptions::new().append(true).open(path)?.write_all(contents)
}
