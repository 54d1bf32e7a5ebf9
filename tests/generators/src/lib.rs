//! Generators of self-checking C programs, and the means to try Gantry on them.
//!
//! A family and a seed give a program of many small, independent tests. `harness/harness.c` runs each on edge values
//! and hashes its results. One build by GCC or Clang supplies the expected hashes, which are the same on every target.

mod bench;
mod configuration;
mod families;
mod program;
mod reference;
mod split;
mod trial;
mod writer;

pub use families::Family;
pub use trial::{Report, Subject, Trials};
