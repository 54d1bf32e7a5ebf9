//! The frequencies of a listing whose branches have weights.

use super::chance::Profile;
use super::{BlockId, Edge, Flow, Graph, Turn};
use gantry_ir::visits::Walk;

/// What never ran still weighs something, so that the allocator prefers less of it to more.
const LEAST_FREQUENCY: f32 = 1e-7;
const MOST_FREQUENCY: f32 = 1e12;

/// Gives each successor its share by the weights of the block's exit, and says whether that has any.
pub fn share_by_weights(listing: &impl Graph, block: BlockId, successors: &mut [Edge]) -> bool {
    match (listing.turn(block), &mut *successors) {
        (Turn::Branch(_, chance), [first, second]) => {
            let Some(shares) = chance.measured_shares() else { return false };
            [first.frequency, second.frequency] = shares;
        }
        (Turn::Table(weights), _) => {
            let Some(shares) = gantry_ir::counts::shares(weights) else { return false };
            successors.sort_by_key(|edge| edge.block);
            successors.iter_mut().for_each(|edge| edge.frequency = 0.0);
            for (entry, share) in listing.targets(block).iter().zip(shares) {
                let index = successors.partition_point(|edge| edge.block < *entry);
                successors[index].frequency += share as f32;
            }
        }
        _ => return false,
    }
    true
}

impl Flow {
    /// Unlike the estimate, this has no limit on the rounds of a loop, and is right for one with several entries.
    pub(super) fn solve(&mut self, profile: Profile) {
        let mut walk = Walk::new(self.order.len());
        for node in self.order.iter().map(|&block| &self.nodes[block]) {
            if node.successors.is_empty() {
                walk.end_at(node.rank);
            }
            for edge in &node.successors {
                walk.add_edge(node.rank, self.nodes[edge.block].rank, edge.frequency.into());
            }
        }
        for (&block, visits) in self.order.iter().zip(walk.visits(profile.endless_rounds)) {
            let node = &mut self.nodes[block];
            node.frequency = (visits as f32).clamp(LEAST_FREQUENCY, MOST_FREQUENCY);
            node.is_cold = visits == 0.0 || (node.is_cold && node.frequency < profile.hot.min(0.01));
            let least = LEAST_FREQUENCY / node.frequency / node.successors.len() as f32;
            node.successors.iter_mut().for_each(|edge| edge.frequency = edge.frequency.max(least));
        }
    }
}
