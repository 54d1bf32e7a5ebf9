//! Passes over the blocks that only jump, and joins those that only follow one another.

use crate::flow::{BlockId, Graph};
use crate::risc::inst::Op;
use crate::risc::listing::Listing;

/// Also ends the search in a loop that does nothing.
const LONGEST_RELAY: usize = 16;

fn destination(listing: &Listing, mut id: BlockId) -> BlockId {
    for _ in 0..LONGEST_RELAY {
        let block = &listing.blocks[id];
        if block.insts.len() > 1 || block.exit().op != Op::Jump || block.opens_frame || !block.labels.is_empty() {
            break;
        }
        id = block.successors[0];
    }
    id
}

pub fn tidy(listing: &mut Listing) {
    for id in listing.order.clone() {
        let successors = listing.blocks[id].successors.iter().map(|&it| destination(listing, it)).collect();
        let block = &mut listing.blocks[id];
        block.successors = successors;
        if block.exit().op == Op::Branch && block.successors[0] == block.successors[1] {
            block.jump_to(block.successors[0]);
        }
    }
    listing.drop_unreachable();

    let predecessors = listing.predecessors();
    for id in listing.order.clone() {
        while listing.blocks[id].insts.last().is_some_and(|exit| exit.op == Op::Jump) {
            let next = listing.blocks[id].successors[0];
            let stands_apart = listing.blocks[next].opens_frame || !listing.blocks[next].labels.is_empty();
            if next == id || predecessors[next].len() > 1 || stands_apart {
                break;
            }
            let (next, block) = (std::mem::take(&mut listing.blocks[next]), &mut listing.blocks[id]);
            block.exit_mut().delete();
            block.insts.extend(next.insts);
            (block.successors, block.chance, block.weights) = (next.successors, next.chance, next.weights);
            block.is_cold |= next.is_cold;
        }
    }
    listing.sweep();
    listing.drop_unreachable();
}
