//! C's integer types, and the bounds that prove an operation on them defined.

use std::fmt;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Integer {
    pub bits: u32,
    pub is_signed: bool,
    /// A `_BitInt`, which is never promoted.
    pub is_bit_precise: bool,
}

pub const BOOL: Integer = Integer::standard(1, false);
pub const I8: Integer = Integer::standard(8, true);
pub const U8: Integer = Integer::standard(8, false);
pub const I16: Integer = Integer::standard(16, true);
pub const U16: Integer = Integer::standard(16, false);
pub const I32: Integer = Integer::standard(32, true);
pub const U32: Integer = Integer::standard(32, false);
pub const I64: Integer = Integer::standard(64, true);
pub const U64: Integer = Integer::standard(64, false);
pub const I128: Integer = Integer::standard(128, true);
pub const U128: Integer = Integer::standard(128, false);
pub const UP_TO_64_BITS: [Integer; 8] = [I8, U8, I16, U16, I32, U32, I64, U64];

impl Integer {
    pub const fn standard(bits: u32, is_signed: bool) -> Integer {
        Integer { bits, is_signed, is_bit_precise: false }
    }

    pub fn unsigned(self) -> Integer {
        Integer { is_signed: false, ..self }
    }

    pub fn promoted(self) -> Integer {
        if self.bits < 32 && !self.is_bit_precise { I32 } else { self }
    }

    /// The usual arithmetic conversions (C23 6.3.1.8).
    pub fn common(self, other: Integer) -> Integer {
        let mut pair = [self.promoted(), other.promoted()];
        pair.sort_by_key(|ty| (ty.bits, !ty.is_bit_precise));
        let [lower, higher] = pair;
        if lower.bits == higher.bits && !lower.is_signed { higher.unsigned() } else { higher }
    }

    pub fn bounds(self) -> Bounds {
        if !self.is_signed {
            return Bounds::new(0, i128::MAX >> 127_u32.saturating_sub(self.bits));
        }
        Bounds::new(i128::MIN >> (128 - self.bits), i128::MAX >> (128 - self.bits))
    }

    /// The nearest thing to `number` that the type and [`Bounds`] can both hold.
    pub fn wrap(self, number: i128) -> i128 {
        let spare = 128 - self.bits;
        if self.is_signed { number << spare >> spare } else { number & self.bounds().high }
    }
}

impl fmt::Display for Integer {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match (self.is_bit_precise, self.is_signed) {
            (true, true) => write!(out, "_BitInt({})", self.bits),
            (true, false) => write!(out, "unsigned _BitInt({})", self.bits),
            (false, _) if self.bits == 1 => write!(out, "_Bool"),
            (false, true) => write!(out, "i{}", self.bits),
            (false, false) => write!(out, "u{}", self.bits),
        }
    }
}

/// Both ends are included. A `high` of `i128::MAX` stands for anything greater too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Bounds {
    pub low: i128,
    pub high: i128,
}

impl Bounds {
    pub fn new(low: i128, high: i128) -> Bounds {
        Bounds { low, high }
    }

    pub fn is_open(self) -> bool {
        self.high == i128::MAX
    }

    pub fn contains(self, number: i128) -> bool {
        (self.low..=self.high).contains(&number)
    }

    pub fn fits(self, ty: Integer) -> bool {
        !self.is_open() && ty.bounds().contains(self.low) && ty.bounds().contains(self.high)
    }

    pub fn converted(self, ty: Integer) -> Bounds {
        if self.fits(ty) { self } else { ty.bounds() }
    }

    pub fn union(self, other: Bounds) -> Bounds {
        Bounds::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// If nothing is in both, the code that asks never runs, and any answer will do.
    pub fn intersection(self, other: Bounds) -> Bounds {
        let both = Bounds::new(self.low.max(other.low), self.high.min(other.high));
        if both.low <= both.high { both } else { self }
    }

    /// The bounds of an operation that is monotonic in each operand.
    pub fn combine(self, other: Bounds, operation: fn(i128, i128) -> Option<i128>) -> Option<Bounds> {
        if self.is_open() || other.is_open() {
            return None;
        }
        let corners = [
            operation(self.low, other.low)?,
            operation(self.low, other.high)?,
            operation(self.high, other.low)?,
            operation(self.high, other.high)?,
        ];
        Some(Bounds::new(corners.into_iter().min()?, corners.into_iter().max()?))
    }
}
