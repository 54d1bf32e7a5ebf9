//! What `gantry strip` and `gantry objcopy` share.

pub mod objcopy;
pub mod strip;

use super::archive::read;
use crate::driver::output;
use crate::messages;
use anyhow::{Context, Result};
use gantry_rewrite::{Discard, Edited, Edits, Format, Names, Strip};
use gantry_toolchain::Temporary;
use std::fs::{self, FileTimes, Metadata};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;
use std::str::FromStr;
use strum::VariantNames;

/// The last of these on a command line counts.
const LEVELS: [&str; 4] = ["strip_all", "strip_debug", "strip_unneeded", "only_keep_debug"];

#[derive(clap::Args)]
struct Shared {
    /// Remove the debug sections, and every symbol that no relocation of an object names
    #[arg(long, overrides_with_all = LEVELS)]
    strip_all: bool,
    /// Remove the debug sections
    #[arg(short = 'g', long, overrides_with_all = LEVELS)]
    strip_debug: bool,
    /// Remove the debug sections, and the symbols that no link needs
    #[arg(long, overrides_with_all = LEVELS)]
    strip_unneeded: bool,
    /// Leave what a debugger needs beside the stripped file
    #[arg(long, overrides_with_all = LEVELS)]
    only_keep_debug: bool,
    #[arg(short = 'R', long, value_name = "PATTERN")]
    remove_section: Vec<String>,
    #[arg(long, value_name = "PATTERN")]
    keep_section: Vec<String>,
    #[arg(short = 'K', long, value_name = "NAME")]
    keep_symbol: Vec<String>,
    #[arg(short = 'N', long, value_name = "NAME")]
    strip_symbol: Vec<String>,
    /// Keep the names of the source files
    #[arg(long)]
    keep_file_symbols: bool,
    /// Remove the local symbols and the debug sections
    #[arg(short = 'x', long)]
    discard_all: bool,
    /// Remove the compiler's labels
    #[arg(short = 'X', long)]
    discard_locals: bool,
    /// Take the names of symbols as patterns
    #[arg(short, long)]
    wildcard: bool,
    #[arg(short = 'I', long, value_name = "FORMAT", value_parser = named::<Format>)]
    input_target: Option<Format>,
    #[arg(short = 'O', long, value_name = "FORMAT", value_parser = named::<Format>)]
    output_target: Option<Format>,
    /// The format of both the input and the output
    #[arg(short = 'F', long, value_name = "FORMAT", value_parser = named::<Format>)]
    target: Option<Format>,
    /// Give the output the times of the input
    #[arg(short, long)]
    preserve_dates: bool,
    /// Name each file
    #[arg(short, long)]
    verbose: bool,
    /// Accepted: an archive has no times or owners, and notes are never merged
    #[arg(short = 'D', long = "enable-deterministic-archives", alias = "no-merge-notes")]
    _deterministic: bool,
}

impl Shared {
    fn edits(&self) -> Edits {
        let levels =
            [(self.strip_all, Strip::All), (self.strip_debug, Strip::Debug), (self.strip_unneeded, Strip::Unneeded)];
        let discards = [(self.discard_all, Discard::All), (self.discard_locals, Discard::Temporary)];
        let mut edits = Edits {
            input_format: self.input_target.or(self.target),
            output_format: self.output_target.or(self.target),
            strip: first_chosen(levels),
            only_keep_debug: self.only_keep_debug,
            ..Edits::default()
        };
        edits.sections.removed = Names::matching(self.remove_section.clone());
        edits.sections.kept = Names::matching(self.keep_section.clone());
        edits.symbols.discard = first_chosen(discards);
        edits.symbols.keep_files = self.keep_file_symbols;
        edits.symbols.kept = self.symbol_names(self.keep_symbol.clone());
        edits.symbols.stripped = self.symbol_names(self.strip_symbol.clone());
        edits
    }

    fn symbol_names(&self, names: Vec<String>) -> Names {
        if self.wildcard { Names::matching(names) } else { Names::exactly(names) }
    }

    fn edit(&self, input: &Path, edits: &Edits) -> Result<Edited> {
        if self.verbose {
            output::write("-".as_ref(), format!("copy from '{}'\n", input.display()).as_bytes())?;
        }
        let edited = gantry_rewrite::edit(input, &read(input)?, edits)?;
        edited.warnings.iter().for_each(|warning| messages::warn(format!("{}: {warning}", input.display())));
        Ok(edited)
    }

    /// With no destination, the input is replaced.
    fn save(&self, input: &Path, destination: Option<&Path>, bytes: &[u8]) -> Result<()> {
        let original = fs::metadata(input).with_context(|| format!("cannot read '{}'", input.display()))?;
        let destination = destination.unwrap_or(input);
        if !output::is_replaceable(destination) {
            return output::write(destination, bytes);
        }
        let is_in_place = same_file::is_same_file(input, destination).unwrap_or(false);
        let written = self.replace(destination, bytes, &original, is_in_place);
        written.with_context(|| format!("cannot write '{}'", destination.display()))
    }

    fn replace(&self, path: &Path, bytes: &[u8], original: &Metadata, is_in_place: bool) -> io::Result<()> {
        // A library is often named by a link, which must stay one.
        let path = if is_in_place { fs::canonicalize(path)? } else { path.to_owned() };
        if is_in_place && let Some(file) = open_if_shared(&path, original) {
            overwrite(&file, original.len(), bytes)?;
            return self.copy_metadata(&file, original, true);
        }
        let (mut file, temporary) = Temporary::beside(&path, if is_in_place { 0o600 } else { mode_of_copy(original) })?;
        file.write_all(bytes)?;
        self.copy_metadata(&file, original, is_in_place)?;
        drop(file);
        temporary.persist(&path)
    }

    fn copy_metadata(&self, file: &fs::File, original: &Metadata, is_in_place: bool) -> io::Result<()> {
        if is_in_place {
            keep_access(file, original)?;
        }
        if self.preserve_dates {
            file.set_times(FileTimes::new().set_accessed(original.accessed()?).set_modified(original.modified()?))?;
        }
        Ok(())
    }
}

/// Packaging tools strip a file under one of its hard links, and count on the others to stay the same file.
#[cfg(unix)]
fn open_if_shared(path: &Path, original: &Metadata) -> Option<fs::File> {
    let is_shared = std::os::unix::fs::MetadataExt::nlink(original) > 1;
    is_shared.then(|| fs::File::options().write(true).open(path).ok()).flatten()
}

#[cfg(not(unix))]
fn open_if_shared(_: &Path, _: &Metadata) -> Option<fs::File> {
    None
}

/// The file grows first, so that a full disk leaves the old contents.
fn overwrite(mut file: &fs::File, old_size: u64, bytes: &[u8]) -> io::Result<()> {
    let (head, tail) = bytes.split_at(bytes.len().min(old_size as usize));
    file.seek(SeekFrom::End(0))?;
    if let Err(error) = file.write_all(tail) {
        file.set_len(old_size)?;
        return Err(error);
    }
    file.rewind()?;
    file.write_all(head)?;
    file.set_len(bytes.len() as u64)
}

#[cfg(unix)]
fn mode_of_copy(original: &Metadata) -> u32 {
    0o666 | (std::os::unix::fs::MetadataExt::mode(original) & 0o111)
}

#[cfg(not(unix))]
fn mode_of_copy(_: &Metadata) -> u32 {
    0o666
}

#[cfg(unix)]
fn keep_access(file: &fs::File, original: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
    // A program must not come to run with the rights of whoever stripped it.
    let has_its_owner = fchown(file, Some(original.uid()), Some(original.gid())).is_ok();
    let mask = if has_its_owner { 0o7777 } else { 0o777 };
    file.set_permissions(fs::Permissions::from_mode(original.mode() & mask))
}

#[cfg(not(unix))]
fn keep_access(file: &fs::File, original: &Metadata) -> io::Result<()> {
    file.set_permissions(original.permissions())
}

fn first_chosen<T: Default>(choices: impl IntoIterator<Item = (bool, T)>) -> T {
    choices.into_iter().find(|(is_chosen, _)| *is_chosen).map(|(_, value)| value).unwrap_or_default()
}

fn named<T: FromStr + VariantNames>(name: &str) -> Result<T> {
    name.parse().ok().with_context(|| format!("it is not supported; there are {}", T::VARIANTS.join(", ")))
}
