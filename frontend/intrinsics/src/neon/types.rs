//! The types of the intrinsics' parameters and results.

use std::fmt::{Display, Formatter, Result};
use std::ops::RangeInclusive;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Signed,
    Unsigned,
    Polynomial,
    Float,
    /// The upper half of a `float`.
    Brain,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lane {
    pub kind: Kind,
    pub bits: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Void,
    Scalar(Lane),
    Vector {
        lane: Lane,
        bits: u32,
    },
    /// Vectors that an instruction takes in consecutive registers. More than one make a struct.
    List {
        lane: Lane,
        bits: u32,
        count: u32,
    },
    Pointer {
        to: Lane,
        is_const: bool,
    },
    /// An `int` that must be a constant by the time that code is generated.
    Immediate(RangeInclusive<u32>),
}

impl Kind {
    fn named(letter: char) -> Kind {
        match letter {
            's' => Kind::Signed,
            'u' => Kind::Unsigned,
            'p' => Kind::Polynomial,
            'f' => Kind::Float,
            'b' => Kind::Brain,
            _ => unreachable!("'{letter}' is not a kind of lane"),
        }
    }

    /// How the names of intrinsics spell it, and how those of types do.
    fn spellings(self) -> (&'static str, &'static str) {
        match self {
            Kind::Signed => ("s", "int"),
            Kind::Unsigned => ("u", "uint"),
            Kind::Polynomial => ("p", "poly"),
            Kind::Float => ("f", "float"),
            Kind::Brain => ("bf", "bfloat"),
        }
    }
}

impl Lane {
    /// Those that exist of a set such as `su8-32`.
    pub(super) fn set(word: &str) -> impl Iterator<Item = Lane> {
        let (kinds, sizes) = word.split_at(word.find(|letter: char| letter.is_ascii_digit()).expect("lanes have bits"));
        let (least, most) = sizes.split_once('-').unwrap_or((sizes, sizes));
        let [least, most] = [least, most].map(|bits| bits.parse::<u32>().expect("lanes have bits").ilog2());
        let of_kind = move |kind| (least..=most).map(move |log| Lane { kind, bits: 1 << log });
        kinds.chars().map(Kind::named).flat_map(of_kind).filter(|lane| lane.exists())
    }

    fn exists(self) -> bool {
        match self.kind {
            Kind::Signed | Kind::Unsigned => self.bits <= 64,
            Kind::Polynomial => self.bits != 32,
            Kind::Float => (16..=64).contains(&self.bits),
            Kind::Brain => self.bits == 16,
        }
    }

    /// After `w` or `n`, which double or halve its bits, or the letter of another kind.
    pub(super) fn changed(self, letter: char) -> Lane {
        match letter {
            'w' => Lane { bits: self.bits * 2, ..self },
            'n' => Lane { bits: self.bits / 2, ..self },
            _ => Lane { kind: Kind::named(letter), ..self },
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self.kind, Kind::Float | Kind::Brain)
    }

    /// As in the name of an intrinsic.
    pub fn suffix(self) -> String {
        format!("{}{}", self.kind.spellings().0, self.bits)
    }

    /// As in the name of a register.
    pub(super) fn letter(self) -> &'static str {
        ["b", "h", "s", "d", "q"][(self.bits / 8).ilog2() as usize]
    }
}

impl Type {
    pub fn lane(&self) -> Option<Lane> {
        match *self {
            Type::Scalar(lane) | Type::Vector { lane, .. } | Type::List { lane, .. } => Some(lane),
            Type::Pointer { to, .. } => Some(to),
            Type::Void | Type::Immediate(_) => None,
        }
    }

    /// Those of each of its vectors.
    pub fn lane_count(&self) -> u32 {
        match *self {
            Type::Vector { lane, bits } | Type::List { lane, bits, .. } => bits / lane.bits,
            _ => 1,
        }
    }

    /// How many registers it takes.
    pub fn count(&self) -> usize {
        match *self {
            Type::Void => 0,
            Type::List { count, .. } => count as usize,
            _ => 1,
        }
    }
}

/// As C spells it.
impl Display for Type {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        let stem = |lane: &Lane| format!("{}{}", lane.kind.spellings().1, lane.bits);
        match self {
            Type::Void => out.write_str("void"),
            Type::Immediate(_) => out.write_str("int"),
            Type::Scalar(lane) => write!(out, "{}_t", stem(lane)),
            Type::Vector { lane, .. } | Type::List { lane, count: 1, .. } => {
                write!(out, "{}x{}_t", stem(lane), self.lane_count())
            }
            Type::List { lane, count, .. } => write!(out, "{}x{}x{count}_t", stem(lane), self.lane_count()),
            Type::Pointer { to, is_const } => write!(out, "{}{}_t *", if *is_const { "const " } else { "" }, stem(to)),
        }
    }
}
