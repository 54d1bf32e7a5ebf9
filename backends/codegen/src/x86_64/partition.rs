//! Moves the blocks that never ran to the end of the order, from where they go to another section.

use super::flow::Flow;
use super::inst::Special;
use super::listing::{BlockId, Listing};
use cranelift_codegen::entity::EntitySet;

/// Fewer instructions would save less than their entry in the unwind table and the longer jumps take.
const LEAST_SIZE: usize = 10;

pub fn partition(listing: &mut Listing) {
    let flow = Flow::new(listing);
    // The distance between two labels, of C or of assembly, is a constant only within one section.
    let mut labelled = EntitySet::new();
    let tables = listing.tables.values().filter(|table| !table.labels.is_empty());
    tables.flat_map(|table| &table.entries).for_each(|&entry| _ = labelled.insert(entry));
    let stays = |&block: &BlockId| {
        let has_label = listing.blocks[block].insts.iter().any(|inst| inst.is(Special::Label));
        !flow.nodes[block].never_ran || has_label || labelled.contains(block)
    };
    let (mut order, cold): (Vec<BlockId>, Vec<BlockId>) = listing.order.iter().copied().partition(stays);
    let has_assembly =
        cold.iter().flat_map(|&block| &listing.blocks[block].insts).any(|inst| inst.is(Special::Assembly));
    if !has_assembly && cold.iter().map(|&block| listing.blocks[block].insts.len()).sum::<usize>() >= LEAST_SIZE {
        listing.first_cold = cold.first().copied();
        order.extend(cold);
        listing.order = order;
    }
}
