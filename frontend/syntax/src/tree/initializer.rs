//! Initializers, flattened to byte offsets.

use super::{ExprId, GlobalId, LabelId, StringId};
use crate::types::BitField;

/// How an automatic object gets its first value.
#[derive(Clone, Debug)]
pub enum Initializer {
    /// A value of the object's type.
    Value(ExprId),
    /// Zeroes the whole object if `zero_first`, and then applies the parts in order. A later one may overwrite.
    Parts { zero_first: bool, parts: Vec<Part> },
}

#[derive(Clone, Debug)]
pub enum Part {
    /// Stores a value, which may be a whole record or vector. A bit-field is placed as a member's is.
    Value {
        offset: u64,
        bit_field: Option<BitField>,
        value: ExprId,
    },
    /// A string, an `#embed`, or a long run of constants.
    Bytes {
        offset: u64,
        bytes: Vec<u8>,
    },
    Zero {
        offset: u64,
        size: u64,
    },
    /// Copies the `size` bytes at `offset` to the `count` elements that follow them: `[a ... b] = x`.
    Repeat {
        offset: u64,
        size: u64,
        count: u64,
    },
}

/// The contents of an object of static or thread storage. Bytes outside every chunk are zero.
#[derive(Clone, Debug, Default)]
pub struct StaticData {
    /// In bytes. It exceeds the type's size where a flexible array member is initialized.
    pub size: u64,
    /// Offsets and bytes: sorted, with no overlap.
    pub chunks: Vec<(u64, Vec<u8>)>,
    /// Sorted by offset. The bytes under each are zero.
    pub addresses: Vec<AddressConstant>,
}

#[derive(Clone, Copy, Debug)]
pub struct AddressConstant {
    pub offset: u64,
    /// In bytes: that of a pointer, except that a difference of labels may be narrower.
    pub size: u8,
    pub base: AddressBase,
    pub addend: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressBase {
    Global(GlobalId),
    String(StringId),
    Label(LabelId),
    /// `&&first - &&second`
    LabelDifference(LabelId, LabelId),
}
