//! Orders the blocks, and aligns loops.

use crate::flow::{Flow, chain_blocks, is_hot};
use crate::x86_64::listing::{BlockId, Listing};
use cranelift_codegen::entity::SecondaryMap;

/// A loop is aligned if its jumps back run this much more often than its function, and than the padding would.
const HOT_LOOP: f32 = 3.0;

pub fn lay_out(listing: &mut Listing, flow: &Flow) {
    listing.order = chain_blocks(listing, flow);
    align_loops(listing, flow);
}

fn align_loops(listing: &mut Listing, flow: &Flow) {
    let mut positions: SecondaryMap<BlockId, usize> = SecondaryMap::new();
    listing.order.iter().enumerate().for_each(|(position, &block)| positions[block] = position);
    for (position, &block) in listing.order.iter().enumerate() {
        let total = |wanted: &dyn Fn(usize) -> bool| -> f32 {
            let edges = flow.nodes[block].predecessors.iter().filter(|edge| wanted(positions[edge.block]));
            edges.map(|edge| edge.frequency).sum()
        };
        let (backward, falling) = (total(&|source| source >= position), total(&|source| source + 1 == position));
        listing.blocks[block].is_aligned = backward > HOT_LOOP * falling.max(1.0) && is_hot(listing, flow, block);
    }
}
