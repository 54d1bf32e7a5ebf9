//! Orders the blocks so that jumps are short: each comes as soon as all the ways into it are placed, and of a branch's
//! two sides the smaller comes first.

use super::Lengths;
use crate::x86_64::flow::Flow;
use crate::x86_64::listing::{BlockId, Exit, Listing};
use cranelift_codegen::entity::SecondaryMap;

pub fn lay_out(listing: &mut Listing, flow: &Flow, lengths: &Lengths) {
    let onward = |block: BlockId| {
        let successors = flow.nodes[block].successors.iter().map(|edge| edge.block);
        successors.filter(move |&next| flow.nodes[next].rank > flow.nodes[block].rank)
    };
    let mut waiting: SecondaryMap<BlockId, u32> = SecondaryMap::new();
    flow.order.iter().flat_map(|&block| onward(block)).for_each(|next| waiting[next] += 1);

    // The bytes that follow from each block. Those after a join are shared among the ways into it.
    let mut extents: SecondaryMap<BlockId, u32> = SecondaryMap::new();
    for &block in flow.order.iter().rev() {
        extents[block] = lengths.0[block] + onward(block).map(|next| extents[next] / waiting[next]).sum::<u32>();
    }

    let (mut order, mut ready) = (Vec::with_capacity(flow.order.len()), vec![flow.order[0]]);
    while let Some(block) = ready.pop() {
        order.push(block);
        let older = ready.len();
        for next in onward(block) {
            waiting[next] -= 1;
            ready.extend((waiting[next] == 0).then_some(next));
        }
        ready[older..].sort_by_key(|&next| std::cmp::Reverse(extents[next]));
    }
    listing.order = join_runs(listing, &order);
}

/// A run is blocks that fall into one another. One that ends with a jump to the start of another goes just before that.
fn join_runs(listing: &Listing, order: &[BlockId]) -> Vec<BlockId> {
    let falls = |&block: &BlockId, next: &BlockId| {
        !matches!(listing.blocks[block].exit, Exit::Table(_)) && listing.successors(block).contains(next)
    };
    let runs: Vec<&[BlockId]> = order.chunk_by(falls).collect();
    let mut started_by: SecondaryMap<BlockId, Option<usize>> = SecondaryMap::new();
    runs.iter().enumerate().skip(1).for_each(|(index, run)| started_by[run[0]] = Some(index));

    // Only a later run is joined, which rules out cycles.
    let mut before: Vec<Option<usize>> = vec![None; runs.len()];
    let mut is_moved = vec![false; runs.len()];
    for (index, run) in runs.iter().enumerate().skip(1).rev() {
        let last = run[run.len() - 1];
        if matches!(listing.blocks[last].exit, Exit::Table(_)) {
            continue;
        }
        let targets = listing.successors(last).iter().filter_map(|&next| started_by[next]);
        if let Some(target) = targets.filter(|&target| target > index && before[target].is_none()).min() {
            (before[target], is_moved[index]) = (Some(index), true);
        }
    }
    let mut joined = Vec::with_capacity(order.len());
    for last in (0..runs.len()).filter(|&index| !is_moved[index]) {
        let chain: Vec<usize> = std::iter::successors(Some(last), |&index| before[index]).collect();
        joined.extend(chain.into_iter().rev().flat_map(|index| runs[index]));
    }
    joined
}
