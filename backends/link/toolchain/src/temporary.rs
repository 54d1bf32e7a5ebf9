//! Temporary files and folders. All are on one list, so that a process that ends early can still remove them.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use tempfile::Builder;

const PREFIX: &str = ".gantry";
/// Another process may be adding to a folder while it is removed.
const REMOVAL_ATTEMPTS: usize = 4;

static EXISTING: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Removed when it is dropped.
pub struct Temporary(PathBuf);

impl Temporary {
    /// An empty folder in the system's place for them, which only this user can enter.
    pub fn folder() -> io::Result<Temporary> {
        Temporary::folder_in(&std::env::temp_dir(), "gantry")
    }

    pub fn folder_in(parent: &Path, prefix: &str) -> io::Result<Temporary> {
        let mut builder = Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let mut existing = existing();
        let path = builder.prefix(prefix).tempdir_in(parent)?.keep();
        existing.push(path.clone());
        Ok(Temporary(path))
    }

    /// An empty file in the system's place for them.
    pub fn file(suffix: &str) -> io::Result<Temporary> {
        Temporary::create(&std::env::temp_dir(), suffix, 0o600).map(|(_, temporary)| temporary)
    }

    /// An empty file that can be renamed to `path`.
    pub fn beside(path: &Path, mode: u32) -> io::Result<(File, Temporary)> {
        Temporary::create(path.parent().unwrap_or(path), "", mode)
    }

    #[cfg_attr(not(unix), allow(unused_variables, reason = "only Unix has modes"))]
    fn create(folder: &Path, suffix: &str, mode: u32) -> io::Result<(File, Temporary)> {
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, mode);
        // Opened here, because tempfile's own errors show the temporary name.
        let open = |name: &Path| options.write(true).create_new(true).open(name);
        let mut existing = existing();
        let (file, path) = Builder::new().prefix(PREFIX).suffix(suffix).make_in(folder, open)?.keep()?;
        existing.push(path.clone());
        Ok((file, Temporary(path)))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Gives it a lasting name, in the place of any file of that name.
    pub fn persist(self, path: &Path) -> io::Result<()> {
        let mut existing = existing();
        let renamed = fs::rename(&self.0, path);
        if renamed.is_ok() {
            existing.retain(|listed| *listed != self.0);
        }
        drop(existing);
        renamed
    }

    /// Writes a file that appears whole or not at all.
    pub fn replace(path: &Path, contents: &[u8], mode: u32) -> io::Result<()> {
        let (mut file, temporary) = Temporary::beside(path, mode)?;
        file.write_all(contents)?;
        drop(file);
        temporary.persist(path)
    }

    /// Does work that an interrupt must not cut in two. It may not make or drop a `Temporary`.
    pub fn without_interrupt<T>(work: impl FnOnce() -> T) -> T {
        let _held = existing();
        work()
    }

    /// For a process that is about to end. Any thread that wants another afterwards waits for ever.
    pub fn remove_all() {
        let existing = existing();
        existing.iter().for_each(|path| remove(path));
        std::mem::forget(existing);
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        let mut existing = existing();
        if let Some(index) = existing.iter().position(|listed| *listed == self.0) {
            remove(&existing.swap_remove(index));
        }
    }
}

fn existing() -> MutexGuard<'static, Vec<PathBuf>> {
    EXISTING.lock().unwrap_or_else(PoisonError::into_inner)
}

fn remove(path: &Path) {
    for _ in 0..REMOVAL_ATTEMPTS {
        let removed = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
        if removed.is_ok() {
            return;
        }
    }
}
