//! Registers, real and virtual, and sets of the real ones.

use crate::listing::Register;
use std::fmt;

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

impl Register for Reg {
    const REAL_COUNT: usize = Reg::REAL_COUNT;

    fn real(index: usize) -> Reg {
        Reg::from_index(index)
    }

    fn index(self) -> usize {
        Reg::index(self)
    }

    fn peers(self) -> RegSet {
        if self.is_float() { RegSet::FLOATS } else { RegSet::ALL - RegSet::FLOATS }
    }
}

impl fmt::Display for Reg {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let letters = if self.is_real() { ["x", "f"] } else { ["v", "w"] };
        write!(out, "{}{}", letters[usize::from(self.is_float())], self.number())
    }
}

pub type RegSet = crate::listing::RegSet<Reg>;

impl RegSet {
    pub const FLOATS: RegSet = RegSet::of(0, u32::MAX);

    /// From a bit for each register of the two classes.
    pub const fn of(general: u32, floats: u32) -> RegSet {
        let (mut bits, mut number) = (0, 0);
        while number < 32 {
            bits |= ((general >> number & 1 | (floats >> number & 1) << 1) as u64) << (2 * number);
            number += 1;
        }
        RegSet::from_bits(bits)
    }
}
