//! Vector operations that the processor lacks, in terms of others, of narrower ones, or of single lanes.

mod build;
mod convert;
mod expand;
mod lanes;
mod narrow_types;
mod rewrite;
mod split;

pub(crate) use build::{Bytes, is_wide};
pub(crate) use convert::{convert_in_steps, drop_unused_half};
pub(crate) use expand::{expand_operation, multiply_high};
pub(crate) use lanes::{scalarize, shuffle_by_lanes, shuffle_lanes, swizzle_through_memory};
pub(crate) use narrow_types::{narrow_types, widest_vector};
pub(crate) use rewrite::rewrite;
pub(crate) use split::split;
