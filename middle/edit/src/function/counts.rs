//! Keeps the weights of branches through edits by passes that know nothing of them.

use super::Func;
use gantry_plugin_abi::*;

/// The last edits of branches that had weights, which the next edit may complete.
#[derive(Clone, Default)]
pub struct RecentEdits {
    /// The block whose branch was rewritten or removed, and that branch's destinations and weights.
    dropped: Option<(Block, Vec<(Block, u64)>)>,
    /// An edge, and where it led before.
    redirected: Option<(Edge, Block)>,
}

impl Func {
    /// There is one for each edge, or none.
    pub fn set_weights(&mut self, branch: Inst, weights: &[u64]) {
        if weights.len() < 2 {
            self.counts.weights.remove(&branch);
        } else {
            self.counts.weights.insert(branch, weights.into());
        }
        self.touch();
    }

    /// Comes before an instruction loses its operands.
    #[inline]
    pub(super) fn drop_counts(&mut self, inst: Inst) {
        if self.counts.is_empty() {
            return;
        }
        self.counts.targets.remove(&inst);
        if let Some(weights) = self.counts.weights.remove(&inst) {
            let destinations = self.inst_edges(inst).map(|edge| self.edges[edge].to);
            self.recent_edits.dropped = Some((self.insts[inst].block, destinations.zip(weights).collect()));
        }
    }

    /// Gives a new branch the weights of the one that it replaces, if it goes to the same places.
    #[inline]
    pub(super) fn inherit_weights(&mut self, branch: Inst) {
        if self.insts[branch].edges.count == 0 {
            return;
        }
        let own_block = self.insts[branch].block;
        let Some((_, mut old)) = self.recent_edits.dropped.take_if(|(block, _)| *block == own_block) else { return };
        let mut new: Vec<Block> = self.inst_edges(branch).map(|edge| self.edges[edge].to).collect();
        let kept = old.iter().zip(&new).filter(|(old, new)| old.0 == **new).count();
        if old.len() == new.len() && kept + 1 >= new.len() {
            let weights: Vec<u64> = old.iter().map(|&(_, weight)| weight).collect();
            return self.set_weights(branch, &weights);
        }
        old.sort_unstable();
        new.sort_unstable();
        let share = |edge: Edge| {
            let to = self.edges[edge].to;
            let ways = &old[old.partition_point(|way| way.0 < to)..old.partition_point(|way| way.0 <= to)];
            let sharers = new.partition_point(|&other| other <= to) - new.partition_point(|&other| other < to);
            let total = ways.iter().map(|&(_, weight)| weight).reduce(u64::saturating_add)?;
            Some(total.div_ceil(sharers as u64))
        };
        let weights: Option<Vec<u64>> = self.inst_edges(branch).map(share).collect();
        self.set_weights(branch, &weights.unwrap_or_default());
    }

    /// Comes before an edge is redirected. Two edges that exchange their destinations exchange their weights too.
    #[inline]
    pub(super) fn follow_redirection(&mut self, edge: Edge, to: Block) {
        let EdgeData { branch, to: from, .. } = self.edges[edge];
        let Some(weights) = self.counts.weights.get_mut(&branch) else { return };
        let first = self.insts[branch].edges.start;
        if let Some((other, left)) = self.recent_edits.redirected.replace((edge, from))
            && left == to
            && (self.edges[other].branch, self.edges[other].to) == (branch, from)
        {
            weights.swap((edge.0 - first) as usize, (other.0 - first) as usize);
            self.recent_edits.redirected = None;
        }
    }
}
