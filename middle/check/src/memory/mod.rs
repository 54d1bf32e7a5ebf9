//! The objects of one run. Each comes into being when it is first touched, and holds only the lines that have been.

mod address;
mod claims;

pub use address::{Kind, Region};
pub use claims::Claim;

use crate::word::{Word, ones};
use claims::Claims;
use gantry_ir::Initializer;
use rustc_hash::FxHashMap;

pub const LINE: i64 = 16;

#[derive(Clone, Default)]
pub struct Line {
    pub word: Word,
    /// A bit for each byte that `word` holds. The others are still the object's first contents.
    pub present: u16,
    /// A bit for each byte that the run has stored.
    pub written: u16,
    pub claims: Claims,
}

impl Line {
    pub fn has(&self, piece: Piece) -> bool {
        piece.bytes() & !self.present == 0
    }
}

/// What an object holds where the run has not written.
#[derive(Clone, Copy)]
pub enum Contents<'a> {
    Uninitialized,
    Initializer(&'a Initializer),
    /// An input: what the outside left in this region of the old run, after so many calls.
    Given {
        region: Region,
        calls: u32,
    },
}

/// What an unknown function can do with an object.
#[derive(Clone, Copy, PartialEq)]
pub enum Sight {
    /// Read and write it.
    Shared,
    /// Nothing, until its address escapes.
    Private,
    Escaped,
    /// Nothing that matters, since it never changes.
    Constant,
}

pub struct Object<'a> {
    /// `None` if it goes on in both directions.
    pub size: Option<u64>,
    pub contents: Contents<'a>,
    pub sight: Sight,
    pub is_dead: bool,
    /// How many frames there were when it was made; 0 unless it is local.
    pub depth: u32,
    /// By their offsets.
    pub lines: FxHashMap<i64, Line>,
}

impl<'a> Object<'a> {
    pub fn new(size: Option<u64>, contents: Contents<'a>, sight: Sight) -> Object<'a> {
        Object { size, contents, sight, is_dead: false, depth: 0, lines: FxHashMap::default() }
    }

    pub fn holds(&self, offset: i64, bytes: u32) -> bool {
        self.size.is_none_or(|size| u64::try_from(offset).is_ok_and(|start| start + u64::from(bytes) <= size))
    }

    pub fn refill(&mut self, contents: Contents<'a>) {
        self.lines.clear();
        self.contents = contents;
    }
}

/// The part of an access that lies in one line.
#[derive(Clone, Copy)]
pub struct Piece {
    /// The line's offset in its object.
    pub line: i64,
    /// In bytes: where it starts in the line, where it starts in the access, and its length.
    start: u32,
    done: u32,
    length: u32,
}

impl Piece {
    /// An access has at most 16 bytes.
    pub fn all(offset: i64, bytes: u32) -> impl Iterator<Item = Piece> {
        let start = offset.rem_euclid(LINE) as u32;
        let first = Piece { line: offset - i64::from(start), start, done: 0, length: bytes.min(LINE as u32 - start) };
        let second = Piece { line: first.line + LINE, start: 0, done: first.length, length: bytes - first.length };
        [first, second].into_iter().filter(|piece| piece.length > 0)
    }

    pub fn bytes(self) -> u16 {
        (ones(self.length) as u16) << self.start
    }

    /// Its share of the accessed value, in its place in the line.
    pub fn in_line(self, value: Word) -> Word {
        value.field(8 * self.done, 8 * self.length).map(|bits| bits << (8 * self.start))
    }

    /// Puts its share of a line into the accessed value.
    pub fn gather(self, value: Word, line: Word) -> Word {
        let share = line.field(8 * self.start, 8 * self.length).map(|bits| bits << (8 * self.done));
        value.blend(share, ones(8 * self.length) << (8 * self.done))
    }
}

/// Eight ones for each bit.
pub fn bits_of(bytes: u16) -> u128 {
    const OF_HALF: [u64; 256] = {
        let (mut table, mut half) = ([0; 256], 1);
        while half < table.len() {
            table[half] = table[half / 2] << 8 | (half as u64 % 2 * 0xff);
            half += 1;
        }
        table
    };
    let [low, high] = bytes.to_le_bytes().map(|half| u128::from(OF_HALF[usize::from(half)]));
    high << 64 | low
}
