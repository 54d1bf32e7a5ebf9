//! What comes into a run from outside. The old run chooses each input when it first needs it, and the new one gets the same.

mod chooser;
mod hints;

pub use chooser::{Chooser, Tape};
pub use hints::{Hint, Hints, Role, Wish};

use crate::memory::{Region, bits_of};
use crate::mix;
use gantry_plugin_abi::Type;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    Argument {
        index: u32,
        part: u32,
    },
    /// Memory as it is after so many calls.
    Memory {
        region: Region,
        offset: i64,
        calls: u32,
    },
    /// `key` stands for the call, the result and its part.
    Result {
        callee: u64,
        key: u64,
    },
}

pub struct Input {
    pub place: Place,
    pub ty: Type,
    pub bits: u128,
    /// How many events came before the run needed it.
    pub time: usize,
}

#[derive(Default)]
pub struct Inputs {
    /// For memory, whole lines, and a bit for each byte of one that has been chosen.
    values: FxHashMap<Place, (u128, u16)>,
    /// In the order in which they were chosen.
    pub list: Vec<Input>,
}

impl Inputs {
    pub fn clear(&mut self) {
        self.values.clear();
        self.list.clear();
    }

    pub fn has(&self, place: Place) -> bool {
        self.values.contains_key(&place)
    }

    /// Bytes that have been chosen already stay.
    pub fn set(&mut self, place: Place, bits: u128, bytes: u16) {
        let (known, chosen) = self.values.entry(place).or_default();
        *known |= bits & bits_of(bytes & !*chosen);
        *chosen |= bytes;
    }

    /// What the old run never needed is noise.
    pub fn get(&self, place: Place) -> u128 {
        let (known, chosen) = self.values.get(&place).copied().unwrap_or_default();
        let seed = match place {
            Place::Argument { index, .. } => index.into(),
            Place::Memory { region, offset, calls } => mix(region.address(offset), calls.into()),
            Place::Result { key, .. } => key,
        };
        known | noise(seed) & !bits_of(chosen)
    }
}

pub fn noise(seed: u64) -> u128 {
    u128::from(mix(seed, 1)) << 64 | u128::from(mix(seed, 2))
}
