//! The passes that run only where the goal is small code.

pub mod heads;
mod lengths;
pub mod order;
pub mod relays;
pub mod shrink;

pub use lengths::Lengths;
