//! A constant permutation, byte by byte. Most instructions work within each *block* of 128 bits.

use crate::legalize::vectors::Bytes;
use crate::legalize::{Editor, shuffle_lanes};
use cranelift_codegen::ir::{Type, Value};

/// The pick that makes `pshufb` give zero.
pub(super) const ZERO: u8 = 0x80;

/// For each byte of the result, the one that it takes from those of the two sources.
pub(super) struct Permutation {
    pub ty: Type,
    /// They are the same if only one is used.
    pub sources: [Value; 2],
    pub picks: Bytes,
}

impl Permutation {
    pub fn new(ty: Type, [a, b]: [Value; 2], picks: impl IntoIterator<Item = u8>) -> Permutation {
        let (mut picks, size): (Bytes, u8) = (picks.into_iter().collect(), ty.bytes() as u8);
        let only = match picks[0] / size {
            _ if a == b => a,
            first if picks.iter().all(|pick| pick / size == first) => [a, b][usize::from(first)],
            _ => return Permutation { ty, sources: [a, b], picks },
        };
        picks.iter_mut().for_each(|pick| *pick %= size);
        Permutation { ty, sources: [only; 2], picks }
    }

    /// Another of the same type, with the pick for each byte.
    pub fn like(&self, sources: [Value; 2], pick: impl Fn(u8) -> u8) -> Permutation {
        Permutation::new(self.ty, sources, (0..self.size()).map(pick))
    }

    pub fn pick(&self, byte: u8) -> u8 {
        self.picks[usize::from(byte)]
    }

    pub fn size(&self) -> u8 {
        self.picks.len() as u8
    }

    pub fn is_float(&self) -> bool {
        self.ty.lane_type().is_float()
    }

    pub fn has_one_source(&self) -> bool {
        self.sources[0] == self.sources[1]
    }

    pub fn swapped(&self) -> Permutation {
        self.like([self.sources[1], self.sources[0]], |byte| self.pick(byte) ^ self.size())
    }

    /// The picks as lanes of this size, if those move whole.
    pub fn lanes(&self, size: u8) -> Option<Vec<u8>> {
        shuffle_lanes(&self.picks, size)
    }

    pub fn keeps_places(&self) -> bool {
        (0..self.size()).all(|byte| self.pick(byte) % self.size() == byte)
    }

    pub fn stays_in_blocks(&self) -> bool {
        (0..self.size()).all(|byte| self.pick(byte) % self.size() / 16 == byte / 16)
    }

    /// The only source that is not zero, and the picks with [`ZERO`] for the other's.
    pub fn with_zeros(&self, editor: &Editor) -> Option<(Value, Bytes)> {
        let is_zero = |index: usize| editor.is_filled_with(self.sources[index], 0);
        let kept = [0, 1].into_iter().find(|&index| self.has_one_source() || is_zero(1 - index))?;
        let keep = |&pick: &u8| if usize::from(pick / self.size()) == kept { pick % self.size() } else { ZERO };
        Some((self.sources[kept], self.picks.iter().map(keep).collect()))
    }
}
