//! Analyses and edits that are written on the rest of the SDK.
//!
//! The standard passes use them as any Rust plugin does, with no call to the host. The host links them too, and offers
//! them to plugins in C. A *word* is an integer of at most 64 bits.

pub mod bits;
pub mod condition;
pub mod copies;
pub mod costs;
pub mod fold;
pub mod preheaders;
pub mod range;
mod range_walk;
mod ranges;
pub mod ssa;
pub mod trips;
pub mod values;

pub use condition::{Condition, Operand};
pub use copies::Copies;
pub use range::Range;
pub use range_walk::RangeWalk;
pub use ranges::Ranges;
pub use trips::Trips;
