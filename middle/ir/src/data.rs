//! Objects with static or thread storage.

use crate::{DataFlags, SymbolId, TlsModel};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Data {
    /// In bytes; 0 for a declaration of incomplete type.
    pub size: u64,
    pub flags: DataFlags,
    pub thread_local: Option<TlsModel>,
    /// `None` for a declaration.
    pub initializer: Option<Initializer>,
}

/// An object's first contents. It is sparse, so a huge array of zeros costs nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Initializer {
    /// Sorted by offset, with no overlap. Bytes outside every chunk are zero.
    pub chunks: Vec<Chunk>,
    /// Sorted by offset. The bytes under a relocation are zero.
    pub relocations: Vec<DataRelocation>,
    /// Sorted by offset. The bytes under a distance are zero.
    pub distances: Vec<LabelDistance>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Chunk {
    pub offset: u64,
    pub bytes: Vec<u8>,
}

/// A pointer within an initializer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DataRelocation {
    pub offset: u64,
    pub symbol: SymbolId,
    pub addend: i64,
}

/// `&&to - &&from + addend` within an initializer, as an integer of `size` bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LabelDistance {
    pub offset: u64,
    pub size: u8,
    pub to: SymbolId,
    pub from: SymbolId,
    pub addend: i64,
}

impl Initializer {
    pub fn from_bytes(bytes: Vec<u8>) -> Initializer {
        Initializer { chunks: vec![Chunk { offset: 0, bytes }], ..Initializer::default() }
    }

    pub fn is_zero(&self) -> bool {
        self.has_only_bytes() && self.chunks.iter().all(|chunk| chunk.bytes.iter().all(|&byte| byte == 0))
    }

    pub fn has_only_bytes(&self) -> bool {
        self.relocations.is_empty() && self.distances.is_empty()
    }

    /// Fills `into` with the bytes from `offset` on, taking no notice of relocations.
    pub fn read(&self, offset: u64, into: &mut [u8]) {
        into.fill(0);
        let end = offset + into.len() as u64;
        let first = self.chunks.partition_point(|chunk| chunk.end() <= offset);
        for chunk in self.chunks[first..].iter().take_while(|chunk| chunk.offset < end) {
            let (from, to) = (chunk.offset.max(offset), chunk.end().min(end));
            into[(from - offset) as usize..(to - offset) as usize]
                .copy_from_slice(&chunk.bytes[(from - chunk.offset) as usize..(to - chunk.offset) as usize]);
        }
    }
}

impl Chunk {
    pub fn end(&self) -> u64 {
        self.offset + self.bytes.len() as u64
    }
}
