//! Constant evaluation, in the target's formats.
//!
//! A scalar is its bits in a `u128`. Operators fold as their nodes are built, so most constant expressions are a
//! single node already; `evaluate` handles the rest: addresses, complex numbers, vectors and `const` objects.

mod evaluate;
pub mod float;
mod image;
pub mod math;
mod scalar;
mod transcendental;

pub use evaluate::{Evaluator, Value};
pub use image::Image;
pub use scalar::{Exactness, binary, compare, convert, is_true, negate};
