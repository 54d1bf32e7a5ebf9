//! Orders the blocks so that the busiest edges fall through (Pettis and Hansen, 1990), and aligns loops.

use crate::x86_64::flow::Flow;
use crate::x86_64::listing::{BlockId, Exit, Listing};
use cranelift_codegen::entity::SecondaryMap;

/// Falling through saves a jump outright, but a branch only from being taken.
const JUMP_BONUS: f32 = 2.0;
/// A loop is aligned if its jumps back run this much more often than its function, and than the padding would.
const HOT_LOOP: f32 = 3.0;

#[derive(Clone, Copy, Default)]
struct Link {
    next: Option<BlockId>,
    has_previous: bool,
    /// For the first or the last block of a chain, the other.
    far_end: Option<BlockId>,
}

pub fn lay_out(listing: &mut Listing, flow: &Flow) {
    let mut edges: Vec<(f32, BlockId, BlockId)> = Vec::new();
    for &block in &flow.order {
        for edge in &flow.nodes[block].successors {
            let is_backward = flow.nodes[edge.block].rank <= flow.nodes[block].rank;
            let crosses = flow.nodes[block].is_cold != flow.nodes[edge.block].is_cold;
            match listing.blocks[block].exit {
                Exit::Jump(_) if !crosses => edges.push((edge.frequency * JUMP_BONUS, block, edge.block)),
                // With true counts a loop may start in its middle, if that lets more of its rounds fall through.
                Exit::Branch { .. } if !is_backward || (listing.profile.is_some() && block != edge.block) => {
                    edges.push((edge.frequency, block, edge.block))
                }
                _ => {}
            }
        }
    }
    edges.sort_by(|left, right| right.0.total_cmp(&left.0));

    let mut links: SecondaryMap<BlockId, Link> = SecondaryMap::with_capacity(listing.blocks.len());
    for (_, from, to) in edges {
        let (first, last) = (links[from].far_end.unwrap_or(from), links[to].far_end.unwrap_or(to));
        if links[from].next.is_none() && !links[to].has_previous && first != to {
            (links[from].next, links[to].has_previous) = (Some(to), true);
            (links[first].far_end, links[last].far_end) = (Some(last), Some(first));
        }
    }
    let chain = |first: BlockId| std::iter::successors(Some(first), |&block| links[block].next);
    let mut firsts: Vec<BlockId> = flow.order.iter().copied().filter(|&block| !links[block].has_previous).collect();
    firsts.sort_by_cached_key(|&first| {
        let is_cold = first != flow.order[0] && chain(first).all(|block| flow.nodes[block].is_cold);
        let is_lukewarm = first != flow.order[0] && chain(first).all(|block| !is_hot(listing, flow, block));
        (is_cold, is_lukewarm, chain(first).map(|block| flow.nodes[block].rank).min())
    });
    listing.order = firsts.into_iter().flat_map(chain).collect();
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

/// Without a profile, any block may be.
fn is_hot(listing: &Listing, flow: &Flow, block: BlockId) -> bool {
    listing.profile.is_none_or(|profile| flow.nodes[block].frequency >= profile.hot)
}
