//! The per-user cache of files that Gantry can make again. An entry's contents follow from its name, and it appears
//! whole or not at all, so processes share the cache without locks.
//!
//! Entries are loaded as code and linked into programs. So one is used only if no other user could have written it,
//! and only if it still has the checksum that was noted when it was made.

mod trust;

use crate::Temporary;
use anyhow::{Context, Result, bail};
use std::fs::{self, DirBuilder, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

/// The folder that has each entry's checksum under the entry's name.
const CHECKSUMS: &str = "checksums";
const ADVICE: &str = "set GANTRY_CACHE_DIR to a folder of your own";
const READING_BYTES: usize = 32 << 10;
const PROBE_BYTES: usize = 4096;
const FILE_MODE: u32 = 0o600;

/// The path of the entry `name`, which `make` supplies if no earlier run has. The name is a relative path, and must
/// change whenever the contents would: see [`key`].
pub fn file<T: AsRef<[u8]>>(name: &str, make: impl FnOnce() -> Result<T>) -> Result<PathBuf> {
    // Making an entry may take long, so it waits until some place lacks it and has room for it.
    let (root, found) = in_first_usable_root(|root| match root.find(name) {
        Some(path) => Ok((root, Some(path))),
        None => root.check_room_for(name).map(|()| (root, None)),
    })?;
    match found {
        Some(path) => Ok(path),
        None => root
            .store(name, make()?.as_ref())
            .with_context(|| format!("cannot write to '{}'; {ADVICE}", root.path.display())),
    }
}

/// A folder that holds these files, by their relative paths.
pub fn folder(kind: &str, files: &[(&str, impl AsRef<[u8]> + Hash)]) -> Result<PathBuf> {
    let folder = format!("{kind}/{}", key(files));
    in_first_usable_root(|root| {
        for (relative, contents) in files {
            let name = format!("{folder}/{relative}");
            if root.find(&name).is_none() {
                root.store(&name, contents.as_ref())?;
            }
        }
        Ok(root.path.join(&folder))
    })
}

/// The path of the entry `name`, if it has been made and is sound.
pub fn existing(name: &str) -> Option<PathBuf> {
    places().find_map(|place| Root::open(&place).ok()?.find(name))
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

pub(crate) fn create_private(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// Where a cache may be.
struct Place {
    folder: PathBuf,
    /// In the system's temporary folder, which Gantry has to trust anyway, but where anyone can make a link.
    is_temporary: bool,
}

/// The folder that the user chose, or else the home's cache; and then a temporary one, for when that cannot be used.
fn places() -> impl Iterator<Item = Place> {
    let usual = chosen_folder().or_else(|| dirs::cache_dir().map(|folder| folder.join("gantry")));
    let usual = usual.map(|folder| Place { folder, is_temporary: false });
    let temporary = std::iter::once_with(|| Place {
        folder: std::env::temp_dir().join(trust::temporary_name()),
        is_temporary: true,
    });
    usual.into_iter().chain(temporary)
}

fn in_first_usable_root<T>(work: impl Fn(Root) -> io::Result<T>) -> Result<T> {
    let mut failures = Vec::new();
    for place in places() {
        let root = create_private(&place.folder).and_then(|()| Root::open(&place));
        match root.and_then(&work) {
            Ok(done) => return Ok(done),
            Err(error) => failures.push(format!("'{}': {error}", place.folder.display())),
        }
    }
    bail!("cannot write to a cache folder ({}); {ADVICE}", failures.join("; "))
}

/// A cache folder that no other user can replace.
struct Root {
    path: PathBuf,
}

impl Root {
    fn open(place: &Place) -> io::Result<Root> {
        if place.is_temporary {
            trust::check(&place.folder, &std::env::temp_dir())?;
            return Ok(Root { path: std::path::absolute(&place.folder)? });
        }
        let path = trust::without_links(&place.folder)?;
        trust::check(&path, Path::new(""))?;
        Ok(Root { path })
    }

    fn checksum_path(&self, name: &str) -> PathBuf {
        self.path.join(CHECKSUMS).join(name)
    }

    fn find(&self, name: &str) -> Option<PathBuf> {
        let (path, checksum_path) = (self.path.join(name), self.checksum_path(name));
        trust::check(&path, &self.path).ok()?;
        trust::check(&checksum_path, &self.path).ok()?;
        let noted = fs::read_to_string(checksum_path).ok()?;
        let contents = BufReader::with_capacity(READING_BYTES, File::open(&path).ok()?);
        (checksum(contents).ok()? == noted).then_some(path)
    }

    fn store(&self, name: &str, contents: &[u8]) -> io::Result<PathBuf> {
        let path = self.path.join(name);
        self.write(&self.checksum_path(name), checksum(contents)?.as_bytes())?;
        match self.write(&path, contents) {
            Ok(()) => Ok(path),
            // Another process may have won, and Windows does not let a file that is in use be replaced.
            Err(error) => self.find(name).ok_or(error),
        }
    }

    fn check_room_for(&self, name: &str) -> io::Result<()> {
        for path in [self.path.join(name), self.checksum_path(name)] {
            self.make_folder_of(&path)?;
            // A full disk may still take an empty file.
            Temporary::beside(&path, FILE_MODE)?.0.write_all(&[0; PROBE_BYTES])?;
        }
        Ok(())
    }

    fn write(&self, path: &Path, contents: &[u8]) -> io::Result<()> {
        self.make_folder_of(path)?;
        Temporary::replace(path, contents, FILE_MODE)
    }

    fn make_folder_of(&self, path: &Path) -> io::Result<()> {
        let folder = path.parent().expect("an entry is inside the cache folder");
        create_private(folder)?;
        trust::check(folder, &self.path)
    }
}

fn checksum(mut contents: impl BufRead) -> io::Result<String> {
    let (mut hasher, mut length) = (crc32fast::Hasher::new(), 0);
    loop {
        let piece = contents.fill_buf()?;
        let size = piece.len();
        if size == 0 {
            return Ok(format!("{length} {:08x}\n", hasher.finalize()));
        }
        hasher.update(piece);
        length += size;
        contents.consume(size);
    }
}
