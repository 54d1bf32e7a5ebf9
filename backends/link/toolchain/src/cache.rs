//! The per-user cache of files that Gantry can make again. An entry never changes, and appears whole or not at all,
//! so processes share the cache without locks.

use anyhow::{Context, Result, bail};
use std::fs::{self, DirBuilder};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// The path of the entry `name`, which `make` supplies if no earlier run has. The name is a relative path, and must
/// change whenever the contents would: see [`key`].
pub fn file<T: AsRef<[u8]>>(name: &str, make: impl FnOnce() -> Result<T>) -> Result<PathBuf> {
    if let Some(path) = existing(name) {
        return Ok(path);
    }
    let contents = make()?;
    let mut failures = Vec::new();
    for folder in folders() {
        let path = folder.join(name);
        match store(&path, contents.as_ref()) {
            Ok(()) => return Ok(path),
            Err(error) => failures.push(format!("'{}': {error}", folder.display())),
        }
    }
    bail!("cannot write to a cache folder ({}); set GANTRY_CACHE_DIR to a folder of your own", failures.join("; "))
}

/// A folder that holds these files, by their relative paths.
pub fn folder(kind: &str, files: &[(&str, impl AsRef<[u8]> + Hash)]) -> Result<PathBuf> {
    let (name, mut folder) = (format!("{kind}/{}", key(files)), PathBuf::new());
    for (relative, contents) in files {
        folder = file(&format!("{name}/{relative}"), || Ok(contents))?;
        relative.split('/').for_each(|_| _ = folder.pop());
    }
    Ok(folder)
}

/// The path of the entry `name`, if it has been made.
pub fn existing(name: &str) -> Option<PathBuf> {
    folders().map(|folder| folder.join(name)).find(|path| path.is_file())
}

/// A part of an entry's name that stands for `contents`.
pub fn key(contents: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    contents.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// A key that changes when Gantry itself does, for what it compiles or carries.
pub fn compiler_key() -> Result<String> {
    let program = std::env::current_exe().and_then(fs::metadata).context("cannot find Gantry's own executable")?;
    Ok(key((env!("CARGO_PKG_VERSION"), program.len(), program.modified().ok())))
}

pub(crate) fn chosen_folder() -> Option<PathBuf> {
    std::env::var_os("GANTRY_CACHE_DIR").and_then(|folder| std::path::absolute(folder).ok())
}

/// The folder that the user chose, or else the home's cache and then, for a read-only home, a temporary one.
fn folders() -> impl Iterator<Item = PathBuf> {
    let chosen = chosen_folder();
    let fallback = chosen.is_none().then_some(private_temporary_folder);
    let first = chosen.or_else(|| dirs::cache_dir().map(|folder| folder.join("gantry")));
    first.into_iter().chain(fallback.into_iter().filter_map(|find| find()))
}

/// Code is loaded from the cache, so a folder that another user could have prepared is not used.
#[cfg(unix)]
fn private_temporary_folder() -> Option<PathBuf> {
    use std::os::unix::fs::MetadataExt;
    let user = tempfile::tempfile().and_then(|file| file.metadata()).ok()?.uid();
    let folder = std::env::temp_dir().join(format!("gantry-cache-{user}"));
    create_private(&folder).ok()?;
    let found = fs::symlink_metadata(&folder).ok()?;
    (found.is_dir() && found.uid() == user && found.mode() & 0o077 == 0).then_some(folder)
}

#[cfg(not(unix))]
fn private_temporary_folder() -> Option<PathBuf> {
    Some(std::env::temp_dir().join("gantry-cache"))
}

pub(crate) fn create_private(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

fn store(path: &Path, contents: &[u8]) -> io::Result<()> {
    let folder = path.parent().expect("an entry is inside the cache folder");
    create_private(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(contents)?;
    file.as_file().sync_data()?;
    // Another process may have won, and be using its copy.
    match file.persist_noclobber(path) {
        Err(failure) if !path.is_file() => Err(failure.error),
        _ => Ok(()),
    }
}
