//! The shapes that a type can have.

use crate::tree::{EnumId, FieldId, LocalId, RecordId, SignatureId};
use gantry_source::{Location, Name};
use gantry_targets::Abi;

/// An index into [`super::Types`], with qualifiers in its low bits.
///
/// A typedef name gives a new index, so compare [`super::Types::kind`] or [`super::Types::canonical`], not this.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type(u32);

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Qualifiers: u8 {
        const CONST = 1;
        const VOLATILE = 2;
        const RESTRICT = 4;
        const ATOMIC = 8;
    }
}

impl Type {
    /// Of an expression or declaration that was diagnosed.
    pub const INVALID: Type = Type::at(0);
    pub const VOID: Type = Type::at(1);
    pub const NULLPTR: Type = Type::at(2);
    pub const BOOL: Type = Type::of_int(IntKind::Bool);
    pub const CHAR: Type = Type::of_int(IntKind::Char);
    pub const SIGNED_CHAR: Type = Type::of_int(IntKind::SignedChar);
    pub const UNSIGNED_CHAR: Type = Type::of_int(IntKind::UnsignedChar);
    pub const SHORT: Type = Type::of_int(IntKind::Short);
    pub const UNSIGNED_SHORT: Type = Type::of_int(IntKind::UnsignedShort);
    pub const INT: Type = Type::of_int(IntKind::Int);
    pub const UNSIGNED: Type = Type::of_int(IntKind::Unsigned);
    pub const LONG: Type = Type::of_int(IntKind::Long);
    pub const UNSIGNED_LONG: Type = Type::of_int(IntKind::UnsignedLong);
    pub const LONG_LONG: Type = Type::of_int(IntKind::LongLong);
    pub const UNSIGNED_LONG_LONG: Type = Type::of_int(IntKind::UnsignedLongLong);
    pub const INT128: Type = Type::of_int(IntKind::Int128);
    pub const UNSIGNED_INT128: Type = Type::of_int(IntKind::UnsignedInt128);
    pub const BRAIN: Type = Type::of_float(FloatKind::Brain);
    pub const ARM_HALF: Type = Type::of_float(FloatKind::ArmHalf);
    pub const FLOAT: Type = Type::of_float(FloatKind::Float);
    pub const DOUBLE: Type = Type::of_float(FloatKind::Double);
    pub const LONG_DOUBLE: Type = Type::of_float(FloatKind::LongDouble);

    pub(super) const fn at(index: usize) -> Type {
        Type((index as u32) << 4)
    }

    #[inline]
    pub(super) fn index(self) -> usize {
        (self.0 >> 4) as usize
    }

    pub const fn of_int(kind: IntKind) -> Type {
        Type::at(3 + kind as usize)
    }

    pub const fn of_float(kind: FloatKind) -> Type {
        Type::at(3 + IntKind::ALL.len() + kind as usize)
    }

    /// An array has the qualifiers of its elements.
    #[inline]
    pub fn qualifiers(self) -> Qualifiers {
        Qualifiers::from_bits_retain(self.0 as u8 & 15)
    }

    #[inline]
    pub fn unqualified(self) -> Type {
        Type(self.0 & !15)
    }

    /// Adds qualifiers to this type alone; [`super::Types::qualified`] also gives them to an array's elements.
    #[inline]
    pub fn with(self, qualifiers: Qualifiers) -> Type {
        Type(self.0 | u32::from(qualifiers.bits()))
    }

    #[inline]
    pub fn is_const(self) -> bool {
        self.qualifiers().contains(Qualifiers::CONST)
    }

    #[inline]
    pub fn is_volatile(self) -> bool {
        self.qualifiers().contains(Qualifiers::VOLATILE)
    }

    #[inline]
    pub fn is_restrict(self) -> bool {
        self.qualifiers().contains(Qualifiers::RESTRICT)
    }

    #[inline]
    pub fn is_atomic(self) -> bool {
        self.qualifiers().contains(Qualifiers::ATOMIC)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    Invalid,
    Void,
    /// `nullptr_t`, which is held as a pointer is.
    NullPointer,
    Int(IntKind),
    /// `_BitInt`, in 1, 2, 4, 8 or 16 bytes. Arithmetic wraps at `bits`. With `is_field`, it is the type in which
    /// GCC computes with a bit-field wider than `int`.
    BitInt {
        bits: u8,
        is_signed: bool,
        is_field: bool,
    },
    Enum(EnumId),
    Float(FloatKind),
    /// Of a real type or, in GNU C, an integer type.
    Complex(Type),
    Pointer(Type),
    Array {
        element: Type,
        length: ArrayLength,
    },
    Vector {
        element: Type,
        lanes: u32,
    },
    Record(RecordId),
    Function(SignatureId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ArrayLength {
    Fixed(u64),
    Unknown,
    /// A hidden `size_t` holds it. The tree assigns that local and spells out each size that depends on it.
    Variable(LocalId),
    /// `[*]`, or any variable length in a prototype.
    Unspecified,
}

/// In order of rank, each signed type before its unsigned one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum IntKind {
    Bool,
    Char,
    SignedChar,
    UnsignedChar,
    Short,
    UnsignedShort,
    Int,
    Unsigned,
    Long,
    UnsignedLong,
    LongLong,
    UnsignedLongLong,
    Int128,
    UnsignedInt128,
}

impl IntKind {
    pub const ALL: [IntKind; 14] = {
        use IntKind::*;
        [
            Bool,
            Char,
            SignedChar,
            UnsignedChar,
            Short,
            UnsignedShort,
            Int,
            Unsigned,
            Long,
            UnsignedLong,
            LongLong,
            UnsignedLongLong,
            Int128,
            UnsignedInt128,
        ]
    };
}

/// In the order in which the usual arithmetic conversions prefer types of one format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FloatKind {
    /// AArch64's `__bf16`, which can only be copied. It travels as a half does.
    Brain,
    /// AArch64's `__fp16`, which is promoted to `float`.
    ArmHalf,
    Float16,
    Float,
    Float32,
    Float32x,
    Double,
    Float64x,
    LongDouble,
    Float64,
    Float128,
}

impl FloatKind {
    pub const ALL: [FloatKind; 11] = {
        use FloatKind::*;
        [Brain, ArmHalf, Float16, Float, Float32, Float32x, Double, Float64x, LongDouble, Float64, Float128]
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FloatFormat {
    Half,
    Single,
    Double,
    /// 80 bits, in 16 bytes.
    X87,
    Quad,
}

/// What arithmetic needs to know of any integer type. `bool` has 1 bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Integer {
    pub bits: u8,
    pub is_signed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub result: Type,
    /// Adjusted and unqualified. Empty without a prototype.
    pub parameters: Box<[Type]>,
    pub is_variadic: bool,
    pub has_prototype: bool,
    pub abi: Abi,
    /// `nocf_check`, where branches are tracked.
    pub is_untracked: bool,
}

#[derive(Clone, Debug)]
pub struct Record {
    pub tag: Option<Name>,
    pub location: Location,
    pub is_union: bool,
    pub is_complete: bool,
    /// A union that is passed as its first member is.
    pub is_transparent: bool,
    pub has_const_member: bool,
    pub has_flexible_array: bool,
    /// A union with a member that has a flexible array, or that is such a union.
    pub has_flexible_alternative: bool,
    /// What no packing of an outer record may lower its alignment below, by Visual C's rules.
    pub required_alignment: u32,
    /// The hidden `size_t` that holds its size, if a member's is variable.
    pub variable_size: Option<LocalId>,
    /// The indices of its members in [`super::Types::fields`], unnamed bit-fields included.
    pub fields: std::ops::Range<u32>,
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// `None` for an anonymous record or an unnamed bit-field.
    pub name: Option<Name>,
    pub ty: Type,
    pub location: Location,
    pub record: RecordId,
    /// After a member of variable size, a hidden `size_t` that adds to `offset`. A `Member` expression has added it to
    /// the address of its base already.
    pub base: Option<LocalId>,
    /// In bytes from the start of `record`.
    pub offset: u64,
    /// In bytes; below its type's if it is packed.
    pub alignment: u32,
    pub bit_field: Option<BitField>,
}

/// A bit-field is bits `shift..shift + width` of the `bytes` little-endian bytes at its member's offset.
///
/// Those bytes hold nothing but adjacent bit-fields and padding, so a store may rewrite all of them. Their number
/// is a power of two where that is possible, and otherwise anything up to 17.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BitField {
    pub shift: u8,
    pub width: u8,
    pub bytes: u8,
}

#[derive(Clone, Debug)]
pub struct Enum {
    pub tag: Option<Name>,
    pub location: Location,
    pub underlying: Type,
    pub is_complete: bool,
    pub has_fixed_type: bool,
    /// Each value is extended to 128 bits as its sign says.
    pub enumerators: Vec<(Name, i128)>,
}

#[derive(Clone, Copy, Debug)]
pub struct Typedef {
    pub name: Name,
    pub location: Location,
    pub ty: Type,
}

impl Record {
    pub(crate) fn incomplete(tag: Option<Name>, is_union: bool, location: Location) -> Record {
        let (is_complete, is_transparent, has_const_member, has_flexible_array) = Default::default();
        Record {
            tag,
            location,
            is_union,
            is_complete,
            is_transparent,
            has_const_member,
            has_flexible_array,
            has_flexible_alternative: false,
            required_alignment: 1,
            variable_size: None,
            fields: 0..0,
        }
    }

    pub fn field_ids(&self) -> impl DoubleEndedIterator<Item = FieldId> + use<> {
        self.fields.clone().map(|index| cranelift_entity::EntityRef::new(index as usize))
    }
}

impl Integer {
    /// Cuts a value to this width, and extends it to 128 bits again as the sign says.
    #[inline]
    pub fn wrap(self, value: u128) -> u128 {
        let spare = 128 - u32::from(self.bits);
        if self.is_signed { ((value << spare) as i128 >> spare) as u128 } else { value << spare >> spare }
    }

    /// Whether this type can hold a value of the type `from`.
    pub fn holds(self, value: u128, from: Integer) -> bool {
        self.wrap(value) == value && (self.is_signed == from.is_signed || value as i128 >= 0)
    }

    pub fn is_negative(self, value: u128) -> bool {
        self.is_signed && (value as i128) < 0
    }

    pub fn compare(self, left: u128, right: u128) -> std::cmp::Ordering {
        if self.is_signed { (left as i128).cmp(&(right as i128)) } else { left.cmp(&right) }
    }

    pub fn show(self, value: u128) -> String {
        if self.is_signed { (value as i128).to_string() } else { value.to_string() }
    }
}
