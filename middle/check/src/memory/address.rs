//! Where objects lie. Each has a region of its own, so far from the others that no index leads from one to another.

use gantry_plugin_abi::Symbol;

const OFFSET_BITS: u32 = 40;
const INDEX_BITS: u32 = 20;
const INDEX_MASK: u32 = (1 << INDEX_BITS) - 1;
/// An object starts in the middle of its region, since a pointer that comes from outside may have memory before it.
const START: u64 = 1 << (OFFSET_BITS - 1);
/// An odd factor and its inverse, modulo 2 to the power of `INDEX_BITS`.
const FACTOR: u32 = 0x9_e377;
const INVERSE: u32 = 0x3_e647;
const _: () = assert!(FACTOR.wrapping_mul(INVERSE) & INDEX_MASK == 1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// A function or a variable of the module.
    Symbol = 1,
    /// What a pointer from outside leads to.
    Outside = 2,
    /// What a `restrict` parameter leads to.
    Restricted = 3,
    /// What a function like `malloc` gave, or the copy of a struct that is an argument.
    Fresh = 4,
    /// A stack slot, or what `alloca` gave. The two runs may number these differently.
    Local = 5,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Region {
    pub kind: Kind,
    pub index: u32,
}

impl Region {
    pub const MOST: u32 = INDEX_MASK;

    pub fn of_symbol(symbol: Symbol) -> Region {
        Region { kind: Kind::Symbol, index: symbol.0 }
    }

    pub fn symbol(self) -> Option<Symbol> {
        (self.kind == Kind::Symbol).then_some(Symbol(self.index))
    }

    /// The indices are scattered, so that a sum of several addresses is unlikely to be that of an object.
    pub fn address(self, offset: i64) -> u64 {
        let scattered = fold(self.index.wrapping_mul(FACTOR) & INDEX_MASK);
        let number = (self.kind as u64) << INDEX_BITS | u64::from(scattered);
        (number << OFFSET_BITS | START).wrapping_add_signed(offset)
    }

    /// The region that an address lies in, which may hold no object, and the offset there.
    pub fn at(address: u64) -> Option<(Region, i64)> {
        let kinds = [Kind::Symbol, Kind::Outside, Kind::Restricted, Kind::Fresh, Kind::Local];
        let kind = *kinds.get(((address >> (OFFSET_BITS + INDEX_BITS)) as usize).checked_sub(1)?)?;
        let index = fold((address >> OFFSET_BITS) as u32 & INDEX_MASK).wrapping_mul(INVERSE) & INDEX_MASK;
        Some((Region { kind, index }, (address % (2 * START)) as i64 - START as i64))
    }
}

/// Its own inverse.
fn fold(index: u32) -> u32 {
    index ^ index >> (INDEX_BITS / 2)
}
