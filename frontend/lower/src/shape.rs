//! What lowering needs to know of a C type, and how a value of it is held.

use crate::builder::{Address, POINTER};
use cranelift_codegen::ir::{self, Value, types};
use gantry_syntax::types::{FloatFormat, Type, TypeKind, Types};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Void,
    Scalar(Scalar),
    Complex(Scalar),
    Vector(Vector),
    /// A record or an array.
    Aggregate(Type),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scalar {
    Bool,
    /// A pointer too. Where `bits` do not fill the CLIF type, the rest of a value is their extension.
    Integer {
        bits: u8,
        is_signed: bool,
        /// Whether it is a `_BitInt`, which may travel otherwise than `__int128`.
        is_bit_precise: bool,
    },
    Float(FloatFormat),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Vector {
    pub lane: Scalar,
    pub lanes: u32,
}

/// The result of an expression.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Rvalue {
    Void,
    /// A scalar, or a vector that CLIF has a type for.
    Single(Value),
    Complex(Value, Value),
    /// An aggregate or another vector. It may be the object that was read, so it must be copied before any
    /// code that is sequenced after the read can change it.
    Memory(Address),
}

impl Rvalue {
    pub fn single(self) -> Value {
        let Rvalue::Single(value) = self else { unreachable!("checking makes this a scalar") };
        value
    }
}

impl Shape {
    pub const POINTER: Shape = Shape::Scalar(Scalar::POINTER);

    pub fn of(types: &Types, ty: Type) -> Shape {
        match types.kind(ty) {
            TypeKind::Void | TypeKind::Invalid | TypeKind::Function(_) => Shape::Void,
            TypeKind::Complex(part) => Shape::Complex(Scalar::of(types, part)),
            TypeKind::Vector { element, lanes } => Shape::Vector(Vector { lane: Scalar::of(types, element), lanes }),
            TypeKind::Array { .. } | TypeKind::Record(_) => Shape::Aggregate(ty),
            _ => Shape::Scalar(Scalar::of(types, ty)),
        }
    }

    /// The type of the one CLIF value that holds this shape, if there is one.
    pub fn single_type(self) -> Option<ir::Type> {
        match self {
            Shape::Scalar(scalar) => Some(scalar.ir()),
            Shape::Vector(vector) if vector.size() <= WIDEST_VECTOR => vector.chunk_type(),
            _ => None,
        }
    }

    pub fn size(self, types: &Types) -> u64 {
        match self {
            Shape::Void => 0,
            Shape::Scalar(scalar) => scalar.size(),
            Shape::Complex(part) => part.size() * 2,
            Shape::Vector(vector) => vector.size(),
            Shape::Aggregate(ty) => types.size(ty),
        }
    }

    /// Without what a typedef asks for, which calling conventions ignore too.
    pub fn alignment(self, types: &Types) -> u64 {
        match self {
            Shape::Void => 1,
            Shape::Scalar(scalar @ Scalar::Integer { is_bit_precise: true, .. }) => {
                scalar.size().min(types.max_bit_int_alignment.into())
            }
            Shape::Scalar(scalar) | Shape::Complex(scalar) => scalar.size(),
            Shape::Vector(vector) => vector.size(),
            Shape::Aggregate(ty) => types.alignment(types.plain(ty)).into(),
        }
    }
}

impl Scalar {
    pub const POINTER: Scalar = Scalar::integer(POINTER_BITS, false);
    pub const INT: Scalar = Scalar::integer(32, true);
    pub const SINGLE: Scalar = Scalar::Float(FloatFormat::Single);
    pub const X87: Scalar = Scalar::Float(FloatFormat::X87);

    pub const fn integer(bits: u8, is_signed: bool) -> Scalar {
        Scalar::Integer { bits, is_signed, is_bit_precise: false }
    }

    pub fn of(types: &Types, ty: Type) -> Scalar {
        match types.integer(ty) {
            Some(integer) if integer.bits == 1 && types.is_bool(ty) => Scalar::Bool,
            Some(integer) => {
                let is_bit_precise = matches!(types.kind(ty), TypeKind::BitInt { is_field: false, .. });
                Scalar::Integer { bits: integer.bits, is_signed: integer.is_signed, is_bit_precise }
            }
            None => types.float_format(ty).map_or(Scalar::POINTER, Scalar::Float),
        }
    }

    pub fn ir(self) -> ir::Type {
        match self {
            Scalar::Bool | Scalar::Integer { bits: ..=8, .. } => types::I8,
            Scalar::Integer { bits: ..=16, .. } => types::I16,
            Scalar::Integer { bits: ..=32, .. } => types::I32,
            Scalar::Integer { bits: ..=64, .. } => types::I64,
            Scalar::Integer { .. } => types::I128,
            Scalar::Float(FloatFormat::Half) => types::F16,
            Scalar::Float(FloatFormat::Single) => types::F32,
            Scalar::Float(FloatFormat::Double) => types::F64,
            Scalar::Float(FloatFormat::X87 | FloatFormat::Quad) => types::F128,
        }
    }

    pub fn size(self) -> u64 {
        self.ir().bytes().into()
    }

    /// How many bits make up the value.
    pub fn bits(self) -> u32 {
        match self {
            Scalar::Bool => 1,
            Scalar::Integer { bits, .. } => bits.into(),
            Scalar::Float(FloatFormat::X87) => 80,
            Scalar::Float(_) => self.ir().bits(),
        }
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Scalar::Integer { is_signed: true, .. })
    }

    pub fn is_float(self) -> bool {
        matches!(self, Scalar::Float(_))
    }
}

/// In bytes, of a CLIF value.
pub(crate) const WIDEST_VECTOR: u64 = 64;

const POINTER_BITS: u8 = 64;
const _: () = assert!(matches!(POINTER, types::I64));

impl Vector {
    pub fn size(self) -> u64 {
        self.lane.size() * u64::from(self.lanes)
    }

    /// The CLIF type of which the vector is one or several, if there is one.
    pub fn chunk_type(self) -> Option<ir::Type> {
        self.type_of_size(self.size().min(WIDEST_VECTOR)).filter(|_| self.size() >= 16)
    }

    /// The least CLIF vector that has room for it, if it can be put there at once.
    pub fn holding_type(self) -> Option<ir::Type> {
        self.type_of_size(self.size().max(16)).filter(|_| (4..=WIDEST_VECTOR).contains(&self.size()))
    }

    fn type_of_size(self, size: u64) -> Option<ir::Type> {
        let lane = Some(self.lane.ir()).filter(|&lane| lane.bytes() <= 8 && lane != types::F16)?;
        lane.by(size as u32 / lane.bytes())
    }
}

/// The integer type of `bytes` bytes, or the next larger one.
pub(crate) fn integer_holding(bytes: u64) -> ir::Type {
    Scalar::integer((bytes.min(16) * 8) as u8, false).ir()
}
