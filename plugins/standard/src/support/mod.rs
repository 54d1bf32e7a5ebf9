//! Analyses and edits that several passes share.

pub mod address;
pub mod bits;
pub mod branches;
pub mod condition;
pub mod copies;
pub mod fold;
pub mod memory;
pub mod range;
pub mod ssa;
pub mod values;
