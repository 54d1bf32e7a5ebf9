//! Expressions, with every conversion explicit and constant operands already folded.
//!
//! An expression is a *place* or a *value*. Places keep their qualifiers and are read only through
//! [`ExprKind::Load`]. A *condition* is a value of any integer or pointer type, true when it is not zero.
//!
//! The left operands of `Binary`, `Compare`, `PointerAdd`, `And`, `Or` and `Comma` may chain to any depth, as in a
//! sum of 100,000 terms, so walk those with a loop. [`crate::MAX_NESTING`] bounds all other depth.

use super::{Builtin, ExprId, FieldId, GlobalId, LabelId, List, LocalId, StmtId, StringId, WideId};
use crate::types::Type;
use gantry_source::Location;

#[derive(Clone, Copy, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    pub location: Location,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ExprKind {
    /// The bits of an integer, real or pointer of up to 8 bytes. An integer is extended as its sign says.
    Constant(u64),
    /// The same for 16 bytes; see [`super::TranslationUnit::constant`].
    WideConstant(WideId),

    /// A place.
    Local(LocalId),
    /// A place, or a function designator.
    Global(GlobalId),
    /// A place of array type.
    String(StringId),
    /// A place: runs the local's initializer and then names it. Those at file scope are `Global`s.
    CompoundLiteral(LocalId),
    /// A place, or a function designator. `a[i]` is `Deref(PointerAdd)`, and `p->m` is `Member` of `Deref`.
    Deref(ExprId),
    /// A place, perhaps a bit-field. A `base` that is a value, as in `f().m`, needs a temporary.
    Member {
        base: ExprId,
        field: FieldId,
    },
    /// A place: a lane of a vector, with an index of `ptrdiff_t`. A `base` that is a value needs a temporary.
    Lane {
        base: ExprId,
        index: ExprId,
    },
    /// A place: half of a complex number. A `base` that is a value needs a temporary.
    ComplexPart {
        base: ExprId,
        imaginary: bool,
    },

    /// Reads a place, as a volatile or atomic access if the place's type says so.
    Load(ExprId),
    /// The address of a place or function. Arrays and functions decay through this too.
    AddressOf(ExprId),
    /// `&&label`
    LabelAddress(LabelId),

    /// Converts between any two of integer, `bool`, real, complex and pointer, or anything to `void`.
    /// Between two pointer types, or two spellings of one type, it changes nothing.
    Convert(ExprId),
    /// The same bits as another type of the same size, where one of the two is a vector.
    Reinterpret(ExprId),
    /// A vector with this value, of the lane type, in every lane.
    Splat(ExprId),
    /// A complex number from two values of its part type.
    MakeComplex {
        real: ExprId,
        imaginary: ExprId,
    },

    /// Of an integer, real, complex or vector.
    Negate(ExprId),
    /// `~` of an integer or vector, or the conjugate of a complex number.
    Complement(ExprId),
    /// `!` of a condition: an `int`.
    Not(ExprId),
    /// Both operands have the result's type, except that a scalar shift's count is any integer, and that one
    /// operand of a complex `+ - *`, or the right one of `/`, may be a real of the part type.
    Binary {
        op: BinaryOp,
        left: ExprId,
        right: ExprId,
    },
    /// The operands have one type, or are both pointers. An `int` 0 or 1; for vectors, lanes of 0 or -1.
    Compare {
        op: CompareOp,
        left: ExprId,
        right: ExprId,
    },
    /// `pointer + index * scale` in bytes, with an index of `ptrdiff_t`. Subtraction has a negative scale.
    PointerAdd {
        pointer: ExprId,
        index: ExprId,
        scale: i32,
    },
    /// `(left - right) / scale`, which is exact.
    PointerDifference {
        left: ExprId,
        right: ExprId,
        scale: u32,
    },
    /// `&&` of two conditions: an `int`.
    And(ExprId, ExprId),
    /// `||` of two conditions: an `int`.
    Or(ExprId, ExprId),
    /// Both arms are values of the result's type.
    Conditional {
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
    },
    /// Both are values; the first is discarded.
    Comma(ExprId, ExprId),

    /// Stores a value of the place's type, and gives what the place then holds, which a bit-field truncates.
    Assign {
        place: ExprId,
        value: ExprId,
    },
    /// `++`, `--` and compound assignment. Evaluates `operand` and `place`, reads the place, and stores `value`,
    /// which has no side effects and no `Update` within it, so that an atomic place can retry it. Gives what
    /// `Assign` would, or for a postfix operator what was read.
    Update {
        place: ExprId,
        operand: Option<ExprId>,
        value: ExprId,
        is_postfix: bool,
    },
    /// Within an `Update`'s value: what was read from its place.
    Current,
    /// Within an `Update`'s value: its operand.
    Operand,

    /// `callee` is a pointer to a function. The arguments are converted to the parameter types, or promoted.
    /// One for a transparent union has been made into that union.
    Call {
        callee: ExprId,
        arguments: List<ExprId>,
    },
    Builtin {
        builtin: Builtin,
        arguments: List<ExprId>,
    },
    /// `({ ...; value; })`. The value is evaluated last inside the block, before its cleanups.
    Statements {
        block: StmtId,
        value: Option<ExprId>,
    },

    /// Stands for an expression that was diagnosed. A unit without errors has none.
    Invalid,
}

impl ExprKind {
    #[inline]
    pub fn is_place(self) -> bool {
        use ExprKind::*;
        matches!(
            self,
            Local(_)
                | Global(_)
                | String(_)
                | CompoundLiteral(_)
                | Deref(_)
                | Member { .. }
                | Lane { .. }
                | ComplexPart { .. }
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompareOp {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Clone, Debug)]
pub struct StringLiteral {
    /// In the target's byte order, with the terminator.
    pub bytes: Box<[u8]>,
    /// The size and alignment of one element: 1, 2 or 4.
    pub element_size: u8,
}

impl BinaryOp {
    pub fn symbol(self) -> &'static str {
        ["+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^"][self as usize]
    }

    pub fn is_shift(self) -> bool {
        matches!(self, BinaryOp::ShiftLeft | BinaryOp::ShiftRight)
    }

    pub fn needs_integers(self) -> bool {
        !matches!(self, BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply | BinaryOp::Divide)
    }
}

impl CompareOp {
    pub fn symbol(self) -> &'static str {
        ["==", "!=", "<", "<=", ">", ">="][self as usize]
    }

    /// Whether it is true of operands that are ordered so.
    pub fn holds_for(self, ordering: std::cmp::Ordering) -> bool {
        match self {
            CompareOp::Equal => ordering.is_eq(),
            CompareOp::NotEqual => ordering.is_ne(),
            CompareOp::Less => ordering.is_lt(),
            CompareOp::LessOrEqual => ordering.is_le(),
            CompareOp::Greater => ordering.is_gt(),
            CompareOp::GreaterOrEqual => ordering.is_ge(),
        }
    }

    pub fn is_equality(self) -> bool {
        matches!(self, CompareOp::Equal | CompareOp::NotEqual)
    }
}
