//! Moves the blocks that never ran to the end of the order, from where they go to another section.

use super::inst::Special;
use super::listing::{BlockId, Exit, Listing};
use cranelift_codegen::entity::EntitySet;

/// Fewer instructions would save less than their entry in the unwind table and the longer jumps take.
const LEAST_SIZE: usize = 10;

pub fn partition(listing: &mut Listing) {
    let ran = blocks_that_ran(listing);
    // The distance between two labels, of C or of assembly, is a constant only within one section.
    let mut labelled = EntitySet::new();
    let tables = listing.tables.values().filter(|table| !table.labels.is_empty());
    tables.flat_map(|table| &table.entries).for_each(|&entry| _ = labelled.insert(entry));
    let stays = |&block: &BlockId| {
        let has_label = listing.blocks[block].insts.iter().any(|inst| inst.is(Special::Label));
        ran.contains(block) || has_label || labelled.contains(block)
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

/// Those that can be reached without an edge whose weight is zero.
fn blocks_that_ran(listing: &Listing) -> EntitySet<BlockId> {
    let (mut ran, mut seen_tables) = (EntitySet::new(), EntitySet::new());
    let mut waiting = vec![listing.entry()];
    while let Some(block) = waiting.pop() {
        if !ran.insert(block) {
            continue;
        }
        let is_taken: Vec<bool> = match listing.blocks[block].exit {
            Exit::Branch { chance, .. } => {
                chance.measured_shares().into_iter().flatten().map(|share| share > 0.0).collect()
            }
            Exit::Table(table) if !seen_tables.insert(table) => continue,
            Exit::Table(table) => listing.tables[table].weights.iter().map(|&weight| weight > 0).collect(),
            Exit::End | Exit::Jump(_) => Vec::new(),
        };
        let is_measured = is_taken.contains(&true);
        let successors = listing.successors(block).iter().enumerate();
        waiting.extend(successors.filter(|&(index, _)| !is_measured || is_taken[index]).map(|(_, &next)| next));
    }
    ran
}
