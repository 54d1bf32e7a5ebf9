//! What the estimate and the layout ask of a listing, whatever its processor.

use super::chance::{Chance, Profile};
use cranelift_codegen::entity::{SecondaryMap, entity_impl};
use smallvec::SmallVec;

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

    fn entry(&self) -> BlockId {
        self.order()[0]
    }

    fn returns(&self, block: BlockId) -> bool {
        matches!(self.turn(block), Turn::Return)
    }

    /// Each is listed once.
    fn predecessors(&self) -> SecondaryMap<BlockId, SmallVec<[BlockId; 2]>> {
        let mut predecessors: SecondaryMap<BlockId, SmallVec<[BlockId; 2]>> = SecondaryMap::new();
        for &block in self.order() {
            for &successor in self.targets(block) {
                if predecessors[successor].last() != Some(&block) {
                    predecessors[successor].push(block);
                }
            }
        }
        predecessors
    }
}
