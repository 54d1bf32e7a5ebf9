//! Interned identifiers.

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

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

/// Most names are short enough to be told apart by their entries alone.
struct Entry {
    key: Key,
    name: Name,
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(Rust, packed(4))]
struct Key {
    /// All the bytes of a short name, or a hash of a longer one.
    digest: u64,
    length: u32,
}

const LONGEST_SHORT_NAME: usize = 8;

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
    #[inline(always)]
    pub fn intern_bytes(&mut self, text: &[u8]) -> Name {
        let key = Key::of(text);
        self.find(key, text).unwrap_or_else(|| self.insert(key, text))
    }

    /// The name with this text, if one was interned.
    pub fn get(&self, text: &str) -> Option<Name> {
        self.find(Key::of(text.as_bytes()), text.as_bytes())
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

    #[inline(always)]
    fn find(&self, key: Key, text: &[u8]) -> Option<Name> {
        let has_text = |name| text.len() <= LONGEST_SHORT_NAME || self.text.as_bytes()[self.range(name)] == *text;
        self.table.find(key.hash(), |entry| entry.key == key && has_text(entry.name)).map(|entry| entry.name)
    }

    #[inline(never)]
    fn insert(&mut self, key: Key, text: &[u8]) -> Name {
        let name = Name::from_index(self.count());
        self.text.push_str(std::str::from_utf8(text).expect("the lexer validates identifiers"));
        self.bounds.push(self.text.len() as u32);
        self.table.insert_unique(key.hash(), Entry { key, name }, |entry| entry.key.hash());
        name
    }
}

impl Key {
    #[inline(always)]
    fn of(text: &[u8]) -> Key {
        let digest = match (text.first_chunk(), text.last_chunk()) {
            _ if text.len() > LONGEST_SHORT_NAME => FxBuildHasher.hash_one(text),
            (Some(&first), Some(&last)) => {
                u64::from(u32::from_le_bytes(first)) << 32 | u64::from(u32::from_le_bytes(last))
            }
            _ if text.is_empty() => 0,
            _ => u32::from_le_bytes([text[0], text[text.len() / 2], text[text.len() - 1], 0]).into(),
        };
        Key { digest, length: text.len() as u32 }
    }

    /// Both halves of a full product, since the table reads a hash's lowest and highest bits.
    #[inline(always)]
    fn hash(self) -> u64 {
        let product = u128::from(self.digest) * 0x9e37_79b9_7f4a_7c15;
        (product >> 64) as u64 ^ product as u64
    }
}
