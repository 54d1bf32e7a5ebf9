//! Finding and reading a script's file.

use super::Source;
use crate::store::Store;
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};

impl<'a> Source<'a> {
    pub fn of_file(store: &'a Store, path: &Path, data: &[u8]) -> Source<'a> {
        Source { name: store.keep_text(&path.to_string_lossy()), text: store.keep_text(&String::from_utf8_lossy(data)) }
    }
}

pub fn find_script(name: &Path, folders: &[PathBuf]) -> Result<PathBuf> {
    let mut places = std::iter::once(name.to_owned()).chain(folders.iter().map(|folder| folder.join(name)));
    places.find(|path| path.exists()).with_context(|| format!("cannot find the script '{}'", name.display()))
}
