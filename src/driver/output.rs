//! Output files, which appear whole or not at all.

use anyhow::{Context, Result, ensure};
use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::Path;
use tempfile::{Builder, NamedTempFile, TempPath};

/// `-` is standard output.
pub fn write(path: &Path, contents: &[u8]) -> Result<()> {
    let written = if is_replaceable(path) { replace(path, contents) } else { write_in_place(path, contents) };
    written.with_context(|| cannot_write(path))
}

/// A file for another tool to fill, which becomes the output when it is whole.
pub struct Pending<'a> {
    temporary: TempPath,
    destination: &'a Path,
}

impl<'a> Pending<'a> {
    pub fn executable(destination: &'a Path) -> Result<Pending<'a>> {
        let file = if is_replaceable(destination) { create_beside(destination, 0o777) } else { NamedTempFile::new() };
        Ok(Pending { temporary: file.with_context(|| cannot_write(destination))?.into_temp_path(), destination })
    }

    pub fn path(&self) -> &Path {
        &self.temporary
    }

    pub fn finish(self) -> Result<()> {
        let finished = if is_replaceable(self.destination) {
            self.temporary.persist(self.destination).map_err(|failure| failure.error)
        } else {
            fs::read(&self.temporary).and_then(|contents| write_in_place(self.destination, &contents))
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

fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    let mut file = create_beside(path, 0o666)?;
    file.as_file_mut().write_all(contents)?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}

fn write_in_place(path: &Path, contents: &[u8]) -> io::Result<()> {
    if path == Path::new("-") {
        return io::stdout().write_all(contents).and_then(|()| io::stdout().flush());
    }
    OpenOptions::new().append(true).open(path)?.write_all(contents)
}

#[cfg_attr(not(unix), allow(unused_variables, reason = "only Unix has modes"))]
fn create_beside(path: &Path, mode: u32) -> io::Result<NamedTempFile> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, mode);
    // Opened here, because tempfile's own errors show the temporary name.
    let create = |name: &Path| options.write(true).create_new(true).open(name);
    Builder::new().prefix(".gantry").make_in(path.parent().unwrap_or(path), create)
}
