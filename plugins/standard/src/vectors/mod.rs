//! What the loop vectorizer and the straight-line one share.
//!
//! Scalar code is read into a [`graph`], whose nodes that compute alike are packed side by side. [`narrow`] gives each
//! operation the smallest lanes that do, and [`emit`] builds the vectors.

pub mod align_arrays;
pub mod emit;
pub mod graph;
pub mod narrow;
mod pack_block;
pub mod pack_stores;
pub mod totals;

use crate::support::values::is_word;
use gantry_plugin::Type;

/// A result, or why there is none, in words that complete a remark.
pub type Outcome<T> = Result<T, &'static str>;

pub const UNSUPPORTED: &str = "an operation has no vector form";

/// The bytes of the smallest vector. Larger ones move lanes cheaply only within chunks of this size.
pub const CHUNK: usize = 16;

/// Whether a type can be that of a lane.
pub fn is_element(ty: Type) -> bool {
    is_word(ty) || matches!(ty, Type::F32 | Type::F64)
}

pub fn size(ty: Type) -> usize {
    ty.bytes() as usize
}

/// The vector of so many bytes.
pub fn vector_of(lane: Type, bytes: usize) -> Type {
    lane.by((bytes / size(lane)) as u32).expect("every element has vectors of 16, 32 and 64 bytes")
}
