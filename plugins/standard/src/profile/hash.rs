//! A hash that is the same on every host and in every version, since profiles store it: FNV-1a.

use rustc_hash::FxHashSet;

#[derive(Clone, Copy)]
pub struct Hash(pub u64);

impl Hash {
    pub const EMPTY: Hash = Hash(0xcbf2_9ce4_8422_2325);

    pub fn with(self, bytes: impl AsRef<[u8]>) -> Hash {
        Hash(bytes.as_ref().iter().fold(self.0, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)))
    }

    pub fn with_number(self, number: usize) -> Hash {
        self.with((number as u32).to_le_bytes())
    }

    pub fn short(self) -> u32 {
        (self.0 >> 32 ^ self.0) as u32
    }
}

/// Gives each function of a file the number that its records have.
#[derive(Default)]
pub struct Idents(FxHashSet<u32>);

impl Idents {
    pub fn next(&mut self, name: &str) -> u32 {
        let mut ident = Hash::EMPTY.with(name).short();
        while !self.0.insert(ident) {
            ident = ident.wrapping_add(1);
        }
        ident
    }
}
