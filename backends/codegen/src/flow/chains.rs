//! Orders the blocks so that the busiest edges fall through (Pettis and Hansen, 1990).

use super::{BlockId, Flow, Graph, Turn};
use cranelift_codegen::entity::SecondaryMap;

/// Falling through saves a jump outright, but a branch only from being taken.
const JUMP_BONUS: f32 = 2.0;

#[derive(Clone, Copy, Default)]
struct Link {
    next: Option<BlockId>,
    has_previous: bool,
    /// For the first or the last block of a chain, the other.
    far_end: Option<BlockId>,
}

pub fn chain_blocks(listing: &impl Graph, flow: &Flow) -> Vec<BlockId> {
    let mut edges: Vec<(f32, BlockId, BlockId)> = Vec::new();
    for &block in &flow.order {
        for edge in &flow.nodes[block].successors {
            let is_backward = flow.nodes[edge.block].rank <= flow.nodes[block].rank;
            let crosses = flow.nodes[block].is_cold != flow.nodes[edge.block].is_cold;
            match listing.turn(block) {
                Turn::Jump if !crosses => edges.push((edge.frequency * JUMP_BONUS, block, edge.block)),
                // With true counts a loop may start in its middle, if that lets more of its rounds fall through.
                Turn::Branch(..) if !is_backward || (listing.profile().is_some() && block != edge.block) => {
                    edges.push((edge.frequency, block, edge.block))
                }
                _ => {}
            }
        }
    }
    edges.sort_by(|left, right| right.0.total_cmp(&left.0));

    let mut links: SecondaryMap<BlockId, Link> = SecondaryMap::with_capacity(listing.block_count());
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
    firsts.into_iter().flat_map(chain).collect()
}

/// Without a profile, any block may be.
pub fn is_hot(listing: &impl Graph, flow: &Flow, block: BlockId) -> bool {
    listing.profile().is_none_or(|profile| flow.nodes[block].frequency >= profile.hot)
}
