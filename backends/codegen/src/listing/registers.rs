//! Registers, real and virtual, and sets of the real ones.

use std::fmt::Debug;
use std::marker::PhantomData;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

/// No processor has more real registers.
pub const MOST_REAL: usize = 64;

pub trait Register: Copy + Eq + Debug {
    /// The real registers have the indices below this.
    const REAL_COUNT: usize;

    fn real(index: usize) -> Self;

    fn index(self) -> usize;

    /// The real registers of its class.
    fn peers(self) -> RegSet<Self>;

    #[inline]
    fn is_real(self) -> bool {
        self.index() < Self::REAL_COUNT
    }
}

/// It is packed to keep an instruction small.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(Rust, packed(4))]
pub struct RegSet<R>(u64, PhantomData<R>);

impl<R: Register> RegSet<R> {
    pub const EMPTY: Self = Self::from_bits(0);
    pub const ALL: Self = Self::from_bits(u64::MAX >> (MOST_REAL - R::REAL_COUNT));

    /// From a bit for each index.
    pub const fn from_bits(bits: u64) -> Self {
        RegSet(bits, PhantomData)
    }

    pub fn contains(self, reg: R) -> bool {
        reg.is_real() && self.0 >> reg.index() & 1 != 0
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn len(self) -> u32 {
        self.0.count_ones()
    }

    /// In the order of their indices.
    pub fn iter(self) -> impl Iterator<Item = R> {
        let mut bits = self.0;
        std::iter::from_fn(move || {
            let index = (bits != 0).then(|| bits.trailing_zeros())?;
            bits &= bits - 1;
            Some(R::real(index as usize))
        })
    }
}

impl<R: Register> Default for RegSet<R> {
    fn default() -> Self {
        Self::EMPTY
    }
}

/// Empty for a virtual register.
impl<R: Register> From<R> for RegSet<R> {
    fn from(reg: R) -> Self {
        Self::from_bits(if reg.is_real() { 1 << reg.index() } else { 0 })
    }
}

impl<R: Register> FromIterator<R> for RegSet<R> {
    fn from_iter<T: IntoIterator<Item = R>>(regs: T) -> Self {
        regs.into_iter().fold(Self::EMPTY, |set, reg| set | reg)
    }
}

impl<R: Register, T: Into<Self>> BitOr<T> for RegSet<R> {
    type Output = Self;

    fn bitor(self, other: T) -> Self {
        Self::from_bits(self.0 | other.into().0)
    }
}

impl<R: Register, T: Into<Self>> BitOrAssign<T> for RegSet<R> {
    fn bitor_assign(&mut self, other: T) {
        self.0 |= other.into().0;
    }
}

impl<R: Register> BitAnd for RegSet<R> {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self::from_bits(self.0 & other.0)
    }
}

impl<R: Register, T: Into<Self>> Sub<T> for RegSet<R> {
    type Output = Self;

    fn sub(self, other: T) -> Self {
        Self::from_bits(self.0 & !other.into().0)
    }
}
