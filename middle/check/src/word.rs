//! Values as the interpreter holds them.

use gantry_plugin_abi::Type;
use smallvec::SmallVec;

/// Up to 128 bits. Those beyond the value's type are zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Word {
    pub bits: u128,
    /// The bits that could be anything. In the old run they are indeterminate, and in the new one they are poison.
    pub unknown: u128,
}

/// A value of any type, 16 bytes at a time.
pub type Parts = SmallVec<[Word; 1]>;
pub type Lanes = SmallVec<[Word; 8]>;

/// Ones in the lowest bits, of which there are from 1 to 128.
pub fn ones(bits: u32) -> u128 {
    u128::MAX >> (128 - bits)
}

pub fn sign_extend(number: u128, bits: u32) -> i128 {
    ((number << (128 - bits)) as i128) >> (128 - bits)
}

/// The size in bytes of each part of a value.
pub fn part_sizes(ty: Type) -> impl Iterator<Item = u32> {
    std::iter::repeat_n(ty.bytes().min(16), ty.bytes().div_ceil(16) as usize)
}

impl Word {
    pub fn known(bits: impl Into<u128>) -> Word {
        Word { bits: bits.into(), unknown: 0 }
    }

    pub fn anything(bits: u32) -> Word {
        Word { bits: 0, unknown: ones(bits) }
    }

    pub fn is_known(self) -> bool {
        self.unknown == 0
    }

    /// Moves the bits about, and with them what is known of each.
    pub fn map(self, change: impl Fn(u128) -> u128) -> Word {
        Word { bits: change(self.bits), unknown: change(self.unknown) }
    }

    pub fn field(self, start: u32, bits: u32) -> Word {
        self.map(|number| number >> start & ones(bits))
    }

    /// Takes the bits of `mask` from another word.
    pub fn blend(self, other: Word, mask: u128) -> Word {
        Word { bits: self.bits & !mask | other.bits & mask, unknown: self.unknown & !mask | other.unknown & mask }
    }

    /// What two words have in common.
    pub fn either(self, other: Word) -> Word {
        Word { bits: self.bits, unknown: self.unknown | other.unknown | (self.bits ^ other.bits) }
    }

    /// Whether it is other than zero, if the known bits tell.
    pub fn truth(self) -> Option<bool> {
        if self.bits & !self.unknown != 0 { Some(true) } else { self.is_known().then_some(false) }
    }

    /// Whether it may take the place of a value of the old run.
    pub fn refines(self, old: Word) -> bool {
        ((self.bits ^ old.bits) | self.unknown) & !old.unknown == 0
    }
}

pub fn split(parts: &[Word], ty: Type) -> Lanes {
    let width = ty.lane().bits();
    let lane = |index: u32| parts[(index * width / 128) as usize].field(index * width % 128, width);
    (0..ty.lanes()).map(lane).collect()
}

/// Lanes that are missing are zero, and any beyond the type's are dropped.
pub fn join(lanes: impl IntoIterator<Item = Word>, ty: Type) -> Parts {
    let width = ty.lane().bits();
    let mut parts: Parts = part_sizes(ty).map(|_| Word::default()).collect();
    for (index, lane) in (0..ty.lanes()).zip(lanes) {
        let (part, start) = (&mut parts[(index * width / 128) as usize], index * width % 128);
        *part = part.blend(lane.map(|number| number << start), ones(width) << start);
    }
    parts
}
