//! Registers, real and virtual, and sets of the real ones.

use std::ops::{BitOr, BitOrAssign, Sub};

/// The low bit is set for the floating-point and vector class. The rest is its number, and the first 32 are real.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(u32);

impl Reg {
    /// How many indices the real registers take.
    pub const REAL_COUNT: usize = 64;

    pub const fn new(number: u32, is_float: bool) -> Reg {
        Reg(number * 2 + is_float as u32)
    }

    pub const fn general(number: u32) -> Reg {
        Reg::new(number, false)
    }

    pub const fn float(number: u32) -> Reg {
        Reg::new(number, true)
    }

    pub fn from_index(index: usize) -> Reg {
        Reg(index as u32)
    }

    pub const fn number(self) -> u32 {
        self.0 / 2
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn is_float(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn is_real(self) -> bool {
        self.index() < Reg::REAL_COUNT
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RegSet(u64);

impl RegSet {
    pub const EMPTY: RegSet = RegSet(0);
    pub const ALL: RegSet = RegSet(u64::MAX);
    pub const FLOATS: RegSet = RegSet::of(0, u32::MAX);

    /// From a bit for each register of the two classes.
    pub const fn of(general: u32, floats: u32) -> RegSet {
        let (mut bits, mut number) = (0, 0);
        while number < 32 {
            bits |= ((general >> number & 1 | (floats >> number & 1) << 1) as u64) << (2 * number);
            number += 1;
        }
        RegSet(bits)
    }

    pub fn contains(self, reg: Reg) -> bool {
        reg.is_real() && self.0 >> reg.0 & 1 == 1
    }

    pub fn meets(self, other: RegSet) -> bool {
        self.0 & other.0 != 0
    }

    /// The general ones come first.
    pub fn iter(self) -> impl Iterator<Item = Reg> {
        (0..32).map(Reg::general).chain((0..32).map(Reg::float)).filter(move |&reg| self.contains(reg))
    }
}

impl From<Reg> for RegSet {
    fn from(reg: Reg) -> RegSet {
        RegSet(1 << reg.0)
    }
}

impl<T: Into<RegSet>> BitOr<T> for RegSet {
    type Output = RegSet;

    fn bitor(self, other: T) -> RegSet {
        RegSet(self.0 | other.into().0)
    }
}

impl<T: Into<RegSet>> BitOrAssign<T> for RegSet {
    fn bitor_assign(&mut self, other: T) {
        *self = *self | other;
    }
}

impl<T: Into<RegSet>> Sub<T> for RegSet {
    type Output = RegSet;

    fn sub(self, other: T) -> RegSet {
        RegSet(self.0 & !other.into().0)
    }
}
