//! Interned identifiers.

use hashbrown::HashTable;
use rustc_hash::FxHasher;
use std::hash::Hasher;

/// An identifier. Names are numbered densely from zero, so a `Vec` indexed by [`Name::index`] serves as a map.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(u32);

impl Name {
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    #[inline]
    pub const fn from_index(index: usize) -> Name {
        Name(index as u32)
    }
}

pub struct Names {
    table: HashTable<Entry>,
    /// Where each name starts in `text`, and where the last one ends.
    bounds: Vec<u32>,
    text: String,
}

/// The hash is kept so that growing the table does not read the text again.
struct Entry {
    hash: u32,
    name: Name,
}

impl Default for Names {
    fn default() -> Names {
        Names { table: HashTable::with_capacity(3000), bounds: vec![0], text: String::new() }
    }
}

impl Names {
    pub fn intern(&mut self, text: &str) -> Name {
        self.intern_bytes(text.as_bytes())
    }

    /// Interns UTF-8 bytes, which are only validated the first time that they are seen.
    #[inline]
    pub fn intern_bytes(&mut self, text: &[u8]) -> Name {
        let hash = hash(text);
        self.find(hash, text).unwrap_or_else(|| self.insert(hash, text))
    }

    /// The name with this text, if one was interned.
    pub fn get(&self, text: &str) -> Option<Name> {
        self.find(hash(text.as_bytes()), text.as_bytes())
    }

    #[inline]
    pub fn text(&self, name: Name) -> &str {
        &self.text[self.range(name)]
    }

    /// One more than the greatest index of a name.
    pub fn count(&self) -> usize {
        self.bounds.len() - 1
    }

    #[inline]
    fn range(&self, name: Name) -> std::ops::Range<usize> {
        self.bounds[name.index()] as usize..self.bounds[name.index() + 1] as usize
    }

    #[inline]
    fn find(&self, hash: u32, text: &[u8]) -> Option<Name> {
        let matches = |entry: &Entry| entry.hash == hash && self.text.as_bytes()[self.range(entry.name)] == *text;
        self.table.find(widen(hash), matches).map(|entry| entry.name)
    }

    #[inline(never)]
    fn insert(&mut self, hash: u32, text: &[u8]) -> Name {
        let name = Name::from_index(self.count());
        self.text.push_str(std::str::from_utf8(text).expect("the lexer validates identifiers"));
        self.bounds.push(self.text.len() as u32);
        self.table.insert_unique(widen(hash), Entry { hash, name }, |entry| widen(entry.hash));
        name
    }
}

#[inline]
fn hash(text: &[u8]) -> u32 {
    let mut hasher = FxHasher::default();
    hasher.write(text);
    hasher.finish() as u32
}

/// The table reads both the lowest and the highest bits of a hash.
#[inline]
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
