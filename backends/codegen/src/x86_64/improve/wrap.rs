//! Shrink-wrapping: a path that returns early need not set the frame up.
//!
//! `plan` picks the blocks that should do without, and the allocator keeps them to registers that need no saving.
//! `place_prologue` then sees which really do.

use crate::x86_64::flow::{Flow, returns};
use crate::x86_64::inst::{Fixed, Inst, Special};
use crate::x86_64::listing::{Block, BlockId, Exit, Listing};
use crate::x86_64::liveness::Liveness;
use crate::x86_64::registers::RegSet;
use cranelift_codegen::entity::SecondaryMap;

/// More code than this is likely to want the saved registers itself.
const MOST_EARLY_INSTS: usize = 80;
/// The share of calls that must return early.
const LEAST_SHARE: f32 = 0.15;
/// A shared return is copied for the early paths if it is this short.
const SHORT_RETURN: usize = 6;
const MOST_PROLOGUES: usize = 4;
/// A larger frame is probed, which takes a register.
const LARGEST_FRAME: u32 = 3000;

/// The blocks that need the frame or come after one that does. `None` if that is all of them, or none.
fn framed_blocks(listing: &Listing) -> Option<SecondaryMap<BlockId, bool>> {
    let volatile = RegSet::clobbered_by(listing.needs.convention);
    let is_needy = |&block: &BlockId| listing.blocks[block].insts.iter().any(|inst| inst.needs_frame(volatile));
    if listing.needs.frame_pointer || is_needy(&listing.entry()) {
        return None;
    }
    let mut is_framed: SecondaryMap<BlockId, bool> = SecondaryMap::new();
    let mut pending = vec![(listing.entry(), false)];
    let mut is_seen: SecondaryMap<BlockId, bool> = SecondaryMap::new();
    while let Some((block, comes_framed)) = pending.pop() {
        let is_new = !std::mem::replace(&mut is_seen[block], true);
        if is_new || (comes_framed && !is_framed[block]) {
            is_framed[block] = comes_framed || is_needy(&block);
            pending.extend(listing.successors(block).iter().map(|&next| (next, is_framed[block])));
        }
    }
    is_framed.values().any(|&is_framed| is_framed).then_some(is_framed)
}

/// Marks the early blocks, and puts them first.
pub fn plan(listing: &mut Listing, flow: &mut Flow) {
    let Some(is_framed) = framed_blocks(listing) else { return };
    let early: Vec<BlockId> = listing.order.iter().copied().filter(|&block| !is_framed[block]).collect();
    let volatile = RegSet::clobbered_by(listing.needs.convention);
    let is_plain =
        |block: &Block| block.insts.len() <= SHORT_RETURN && !block.insts.iter().any(|inst| inst.needs_frame(volatile));
    let (mut share, mut shared_returns) = (0.0, Vec::new());
    for &block in &early {
        share += if returns(&listing.blocks[block]) { flow.nodes[block].frequency } else { 0.0 };
        for edge in flow.nodes[block].successors.iter().filter(|edge| is_framed[edge.block]) {
            if returns(&listing.blocks[edge.block]) && is_plain(&listing.blocks[edge.block]) {
                share += edge.frequency;
                shared_returns.push((edge.block, block));
            }
        }
    }
    if share < LEAST_SHARE
        || early.iter().map(|&block| listing.blocks[block].insts.len()).sum::<usize>() > MOST_EARLY_INSTS
    {
        return;
    }
    early.into_iter().for_each(|block| listing.blocks[block].is_early = true);
    shared_returns.sort_unstable();
    for group in shared_returns.chunk_by(|left, right| left.0 == right.0) {
        let copy = listing.blocks.push(Block { is_early: true, ..listing.blocks[group[0].0].clone() });
        listing.order.push(copy);
        group.iter().for_each(|&(shared, source)| listing.redirect(source, shared, copy));
    }
    *flow = Flow::new(listing);
    listing.order.sort_by_key(|&block| (!listing.blocks[block].is_early, flow.nodes[block].rank));
}

/// The blocks without a frame, and each edge from one of them to a block with it, as its target and source, in order.
fn border(listing: &Listing, is_framed: &SecondaryMap<BlockId, bool>) -> (Vec<BlockId>, Vec<(BlockId, BlockId)>) {
    let early: Vec<BlockId> = listing.order.iter().copied().filter(|&block| !is_framed[block]).collect();
    let edges = early.iter().flat_map(|&block| listing.successors(block).iter().map(move |&next| (next, block)));
    let mut edges: Vec<(BlockId, BlockId)> = edges.filter(|&(next, _)| is_framed[next]).collect();
    edges.sort_unstable();
    (early, edges)
}

pub fn place_prologue(listing: &mut Listing) {
    listing.blocks.values_mut().for_each(|block| block.is_early = false);
    let needs = &listing.needs;
    let size = [needs.locals.0, needs.locals.1, needs.spills.0, needs.spills.1, needs.outgoing]
        .map(u64::from)
        .iter()
        .sum::<u64>();
    if size > LARGEST_FRAME.into() {
        return;
    }
    let Some(mut is_framed) = framed_blocks(listing) else { return };
    let (mut early, mut edges) = border(listing, &is_framed);
    if edges.chunk_by(|left, right| left.0 == right.0).count() > MOST_PROLOGUES && early.len() <= MOST_EARLY_INSTS {
        // A block that leads only to framed ones gains nothing by being early, and several such may share a prologue.
        let is_idle = |is_framed: &SecondaryMap<BlockId, bool>, block: BlockId| {
            !is_framed[block]
                && !returns(&listing.blocks[block])
                && listing.successors(block).iter().all(|&next| is_framed[next])
        };
        while let Some(&block) = early.iter().find(|&&block| is_idle(&is_framed, block)) {
            is_framed[block] = true;
        }
        (early, edges) = border(listing, &is_framed);
    }
    let groups = || edges.chunk_by(|left, right| left.0 == right.0);
    let liveness = Liveness::of_flags(listing);
    if groups().count() > MOST_PROLOGUES
        || edges.iter().any(|&(next, _)| liveness.at_entry[next].flags)
        || !early.iter().any(|&block| returns(&listing.blocks[block]))
    {
        return;
    }
    early.into_iter().for_each(|block| listing.blocks[block].is_frameless = true);
    for group in groups() {
        let (insts, exit) = (vec![Inst::special(Special::Prologue, Fixed::default())], Exit::Jump(group[0].0));
        let prologue = listing.blocks.push(Block { insts, exit, is_frameless: true, ..Block::default() });
        listing.order.push(prologue);
        group.iter().for_each(|&(framed, source)| listing.redirect(source, framed, prologue));
    }
}
