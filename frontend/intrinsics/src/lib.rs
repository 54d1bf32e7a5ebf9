//! The intrinsics, from the rows in `table/`: those of x86 here, and AArch64's in [`neon`].
//!
//! No header declares them, which would cost every file tens of milliseconds. The parser looks a name up when it is
//! first used, and lowering turns each call into the operation or the instruction that the row gives.

mod lane;
pub mod neon;
mod row;
mod variant;

pub use lane::{Kind, Lane};

use row::Row;
use std::sync::LazyLock;

const TABLES: [&str; 7] = [
    include_str!("../table/compare.txt"),
    include_str!("../table/convert.txt"),
    include_str!("../table/float.txt"),
    include_str!("../table/integer.txt"),
    include_str!("../table/memory.txt"),
    include_str!("../table/movement.txt"),
    include_str!("../table/special.txt"),
];

static ROWS: LazyLock<Vec<Row>> = LazyLock::new(|| TABLES.into_iter().flat_map(row::read).collect());

/// An intrinsic of either processor.
#[derive(Clone, Debug)]
pub enum Any {
    X86(Intrinsic),
    Neon(neon::Intrinsic),
}

#[derive(Clone, Debug)]
pub struct Intrinsic {
    pub name: String,
    pub result: Type,
    pub parameters: Vec<Type>,
    /// The caller must have all the CPU features of one of these lists.
    pub features: Vec<Vec<&'static str>>,
    /// What the operation sees its vectors as made of.
    pub lane: Lane,
    /// The same, except for the operand of a conversion and the indices of a gather.
    pub source: Lane,
    /// An operation of the IR with the same meaning, which serves where its constants are known at once.
    pub plain: Option<Recipe>,
    /// The machine instruction, by its name in the IR. Where there is a plain operation, it may be missing.
    pub instruction: Option<Recipe>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Void,
    Scalar(Lane),
    /// An `int` that must be a constant by the time that code is generated.
    Immediate,
    /// Such a constant, which says how to round and whether to raise exceptions.
    Rounding,
    /// One of the `__mmask` types, by its bits.
    Mask(u32),
    Vector {
        kind: Kind,
        bits: u32,
        is_aligned: bool,
    },
    Pointer {
        to: Box<Type>,
        is_const: bool,
    },
}

#[derive(Clone, Debug)]
pub struct Recipe {
    pub name: String,
    pub arguments: Vec<Argument>,
}

/// The numbers are those of the intrinsic's parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    Parameter(usize),
    Negated(usize),
    Inverted(usize),
    /// A vector with the parameter in its lowest lane, and zeros above.
    Lowest(usize),
    /// One immediate, with the first parameter in its two lowest bits and the second above them.
    Fields(usize, usize),
    Number(u8),
    /// A vector of the result's type with no bit set.
    Zeros,
    /// The same with every bit set.
    Ones,
    /// A mask that selects every lane.
    AllLanes,
    /// The result of the plain operation.
    Plain,
}

pub fn find(name: &str) -> Option<Intrinsic> {
    let mut variants = ROWS.iter().filter(|row| row.may_define(name)).flat_map(Row::variants);
    variants.find(|variant| variant.name() == name).map(|variant| variant.describe())
}

pub fn all() -> impl Iterator<Item = Intrinsic> {
    ROWS.iter().flat_map(Row::variants).map(|variant| variant.describe())
}

impl std::fmt::Display for Type {
    /// As C spells it.
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Type::Void => out.write_str("void"),
            Type::Scalar(lane) => out.write_str(lane.c_name()),
            Type::Immediate | Type::Rounding => out.write_str("int"),
            Type::Mask(bits) => write!(out, "__mmask{bits}"),
            Type::Vector { kind, bits, is_aligned } => {
                let letter = match kind {
                    Kind::Single => "",
                    Kind::Double => "d",
                    Kind::Signed | Kind::Unsigned => "i",
                };
                write!(out, "__m{bits}{letter}{}", if *is_aligned { "" } else { "_u" })
            }
            Type::Pointer { to, is_const } => write!(out, "{}{to} *", if *is_const { "const " } else { "" }),
        }
    }
}
