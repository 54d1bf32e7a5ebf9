//! The bytes that a link borrows: its input files, and the names that it makes.

use anyhow::{Context, Result};
use object::{ReadCache, elf};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use typed_arena::Arena;

/// A link may have more libraries than a process may have open files.
const MOST_OPEN_FILES: usize = 48;

#[derive(Default)]
pub struct Store {
    files: Arena<ReadCache<Handle>>,
    contents: Arena<Vec<u8>>,
    bytes: Arena<u8>,
}

/// A file whose parts are read when they are needed.
pub type Parts<'a> = &'a ReadCache<Handle>;

/// A link uses little of an archive or a shared library, so those are not read whole.
#[derive(Clone, Copy)]
pub enum Contents<'a> {
    Archive(Parts<'a>),
    SharedLibrary(Parts<'a>),
    Whole(&'a [u8]),
}

impl Store {
    pub fn open(&self, path: &Path) -> Result<Contents<'_>> {
        self.try_open(path).with_context(|| cannot_read(path))
    }

    fn try_open(&self, path: &Path) -> io::Result<Contents<'_>> {
        const TYPE_OFFSET: usize = 16;
        let mut file = File::open(path)?;
        let mut bytes = Vec::with_capacity(TYPE_OFFSET + 2);
        file.by_ref().take(TYPE_OFFSET as u64 + 2).read_to_end(&mut bytes)?;
        if bytes.starts_with(b"!<") {
            return Ok(Contents::Archive(self.keep_file(path, file)));
        }
        if bytes.starts_with(&elf::ELFMAG) && bytes.get(TYPE_OFFSET..) == Some(&elf::ET_DYN.to_le_bytes()) {
            return Ok(Contents::SharedLibrary(self.keep_file(path, file)));
        }
        file.read_to_end(&mut bytes)?;
        Ok(Contents::Whole(self.keep(bytes)))
    }

    fn keep_file(&self, path: &Path, file: File) -> Parts<'_> {
        let file = (self.files.len() < MOST_OPEN_FILES).then_some(file);
        self.files.alloc(ReadCache::new(Handle { path: path.to_owned(), file, position: 0 }))
    }

    pub fn read(&self, path: &Path) -> Result<&[u8]> {
        Ok(self.keep(std::fs::read(path).with_context(|| cannot_read(path))?))
    }

    pub fn keep(&self, bytes: Vec<u8>) -> &[u8] {
        self.contents.alloc(bytes)
    }

    pub fn keep_text(&self, text: &str) -> &str {
        self.bytes.alloc_str(text)
    }

    pub fn join(&self, parts: &[&[u8]]) -> &[u8] {
        self.bytes.alloc_extend(parts.concat())
    }
}

fn cannot_read(path: &Path) -> String {
    format!("cannot read '{}'", path.display())
}

/// A file that is either kept open, or opened for each use.
pub struct Handle {
    path: PathBuf,
    file: Option<File>,
    position: u64,
}

impl Handle {
    fn with_file<T>(&self, action: impl FnOnce(&File) -> io::Result<T>) -> io::Result<T> {
        match &self.file {
            Some(file) => action(file),
            None => action(&File::open(&self.path)?),
        }
    }
}

impl Read for Handle {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.with_file(|mut file| {
            file.seek(SeekFrom::Start(self.position))?;
            file.read(buffer)
        })?;
        self.position += length as u64;
        Ok(length)
    }
}

impl Seek for Handle {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = match to {
            SeekFrom::Start(position) => position,
            SeekFrom::Current(distance) => self.position.saturating_add_signed(distance),
            SeekFrom::End(_) => self.with_file(|mut file| file.seek(to))?,
        };
        Ok(self.position)
    }
}
