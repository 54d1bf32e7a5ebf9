//! What the estimate and the layout ask of a listing, whatever its processor.

use super::chance::{Chance, Profile};
use cranelift_codegen::entity::entity_impl;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockId(u32);
entity_impl!(BlockId, "block");

/// How a block ends.
#[derive(Clone, Copy)]
pub enum Turn<'a> {
    Jump,
    Branch([BlockId; 2], Chance),
    /// With a weight for each target, or none.
    Table(&'a [u64]),
    Return,
    /// Control never gets past it.
    Stop,
}

pub trait Graph {
    /// The blocks that are in use. The first is the entry.
    fn order(&self) -> &[BlockId];

    fn block_count(&self) -> usize;

    fn profile(&self) -> Option<Profile>;

    /// A table's may repeat.
    fn targets(&self, block: BlockId) -> &[BlockId];

    fn turn(&self, block: BlockId) -> Turn<'_>;

    /// Known to run rarely.
    fn is_cold(&self, block: BlockId) -> bool;

    fn calls(&self, block: BlockId) -> bool;

    /// A guess, from the test alone, at those of a branch's first target.
    fn odds(&self, block: BlockId) -> f32;
}
