//! Analyses and edits that several passes share.

pub mod address;
pub mod branches;
pub mod copies;
pub mod heat;
pub mod immediates;
pub mod memory;
pub mod target;
pub mod values;
