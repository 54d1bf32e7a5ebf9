//! Passes over loops.

pub mod delete;
pub mod detour;
pub mod idioms;
pub mod induction;
pub mod licm;
pub mod nests;
pub mod partial;
pub mod rotate;
pub mod simple_loop;
pub mod sink_stores;
pub mod strength;
pub mod unroll;
pub mod unswitch;
pub mod vectorize;
pub mod widen;
