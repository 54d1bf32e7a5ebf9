//! Shrink-wrapping: a path that returns early need not set the frame up.
//!
//! `plan` picks the blocks that should do without, and the allocator keeps them to registers that need no saving.
//! `find_border` then sees which really do.

use super::Code;
use crate::flow::{BlockId, Flow};
use cranelift_codegen::entity::SecondaryMap;

/// More code than this is likely to want the saved registers itself.
const MOST_EARLY_INSTS: usize = 80;
/// The share of calls that must return early.
const LEAST_SHARE: f32 = 0.15;
/// A shared return is copied for the early paths if it is this short.
const SHORT_RETURN: usize = 6;
/// A larger frame is probed, which takes a register.
pub const LARGEST_FRAME: u32 = 3000;

pub trait Wrappable: Code {
    const MOST_PROLOGUES: usize;

    fn can_delay_prologue(&self) -> bool;

    fn needs_frame(&self, inst: &Self::Inst) -> bool;

    fn mark_early(&mut self, block: BlockId);

    /// The copy is last in the order.
    fn copy_block(&mut self, block: BlockId) -> BlockId;
}

/// Where the frame begins.
pub struct Border {
    pub frameless: Vec<BlockId>,
    /// Each from one of those to a block with the frame, as its target and its source, in order.
    edges: Vec<(BlockId, BlockId)>,
}

type Framed = SecondaryMap<BlockId, bool>;

fn is_needy(listing: &impl Wrappable, block: BlockId) -> bool {
    listing.insts_of(block).iter().any(|inst| listing.needs_frame(inst))
}

/// The blocks that need the frame or come after one that does. `None` if that is all of them, or none.
fn framed_blocks(listing: &impl Wrappable) -> Option<Framed> {
    if !listing.can_delay_prologue() || is_needy(listing, listing.entry()) {
        return None;
    }
    let mut is_framed = Framed::new();
    let mut pending = vec![(listing.entry(), false)];
    let mut is_seen: SecondaryMap<BlockId, bool> = SecondaryMap::new();
    while let Some((block, comes_framed)) = pending.pop() {
        let is_new = !std::mem::replace(&mut is_seen[block], true);
        if is_new || (comes_framed && !is_framed[block]) {
            is_framed[block] = comes_framed || is_needy(listing, block);
            pending.extend(listing.targets(block).iter().map(|&next| (next, is_framed[block])));
        }
    }
    is_framed.values().any(|&is_framed| is_framed).then_some(is_framed)
}

/// Marks the early blocks, and puts them first.
pub fn plan<L: Wrappable>(listing: &mut L, flow: &mut Flow) {
    let Some(is_framed) = framed_blocks(&*listing) else { return };
    let early: Vec<BlockId> = listing.order().iter().copied().filter(|&block| !is_framed[block]).collect();
    let is_plain = |block: BlockId| listing.insts_of(block).len() <= SHORT_RETURN && !is_needy(&*listing, block);
    let (mut share, mut shared_returns, mut entries) = (0.0, Vec::new(), Vec::new());
    for &block in &early {
        share += if listing.returns(block) { flow.nodes[block].frequency } else { 0.0 };
        for edge in flow.nodes[block].successors.iter().filter(|edge| is_framed[edge.block]) {
            if listing.returns(edge.block) && is_plain(edge.block) {
                share += edge.frequency;
                shared_returns.push((edge.block, block));
            } else {
                entries.push((edge.block, block));
            }
        }
    }
    // With one prologue, all the paths that need the frame must meet before it.
    let must_meet = L::MOST_PROLOGUES == 1 && entries.len() > 1;
    if must_meet && entries.iter().any(|entry| entry.0 != entries[0].0) {
        return;
    }
    let size: usize = early.iter().map(|&block| listing.insts_of(block).len()).sum();
    if share < LEAST_SHARE || size > MOST_EARLY_INSTS {
        return;
    }
    early.into_iter().for_each(|block| listing.mark_early(block));
    if must_meet {
        let meeting = listing.add_relay(Vec::new(), entries[0].0);
        listing.mark_early(meeting);
        entries.into_iter().for_each(|(door, source)| listing.redirect(source, door, meeting));
    }
    shared_returns.sort_unstable();
    for group in shared_returns.chunk_by(|left, right| left.0 == right.0) {
        let copy = listing.copy_block(group[0].0);
        listing.mark_early(copy);
        group.iter().for_each(|&(shared, source)| listing.redirect(source, shared, copy));
    }
    *flow = Flow::new(listing);
    let mut order = std::mem::take(listing.order_mut());
    order.sort_by_key(|&block| (!listing.is_early(block), flow.nodes[block].rank));
    *listing.order_mut() = order;
}

/// Once the registers are real. `None` if the prologue had better be at the entry.
pub fn find_border<L: Wrappable>(listing: &L) -> Option<Border> {
    let mut is_framed = framed_blocks(listing)?;
    let mut border = Border::new(listing, &is_framed);
    if border.doors().count() > L::MOST_PROLOGUES && border.frameless.len() <= MOST_EARLY_INSTS {
        // A block that leads only to framed ones gains nothing by being early, and several such may share a prologue.
        let is_idle = |is_framed: &Framed, block: BlockId| {
            !is_framed[block] && !listing.returns(block) && listing.targets(block).iter().all(|&next| is_framed[next])
        };
        while let Some(&block) = border.frameless.iter().find(|&&block| is_idle(&is_framed, block)) {
            is_framed[block] = true;
        }
        border = Border::new(listing, &is_framed);
    }
    let has_return = border.frameless.iter().any(|&block| listing.returns(block));
    (has_return && border.doors().count() <= L::MOST_PROLOGUES).then_some(border)
}

impl Border {
    fn new(listing: &impl Code, is_framed: &Framed) -> Border {
        let frameless: Vec<BlockId> = listing.order().iter().copied().filter(|&block| !is_framed[block]).collect();
        let edges = frameless.iter().flat_map(|&block| listing.targets(block).iter().map(move |&next| (next, block)));
        let mut edges: Vec<(BlockId, BlockId)> = edges.filter(|&(next, _)| is_framed[next]).collect();
        edges.sort_unstable();
        Border { frameless, edges }
    }

    fn edges_by_door(&self) -> impl Iterator<Item = &[(BlockId, BlockId)]> {
        self.edges.chunk_by(|left, right| left.0 == right.0)
    }

    /// The blocks that need a prologue before them.
    pub fn doors(&self) -> impl Iterator<Item = BlockId> {
        self.edges_by_door().map(|edges| edges[0].0)
    }

    /// Puts a block of these instructions before each door, and gives those blocks.
    pub fn add_prologues<L: Code>(&self, listing: &mut L, insts: &[L::Inst]) -> Vec<BlockId> {
        let add = |edges: &[(BlockId, BlockId)]| {
            let prologue = listing.add_relay(insts.to_vec(), edges[0].0);
            edges.iter().for_each(|&(door, source)| listing.redirect(source, door, prologue));
            prologue
        };
        self.edges_by_door().map(add).collect()
    }
}
