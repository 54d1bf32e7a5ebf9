//! How often code runs.

use crate::boundary::items;
use crate::*;

/// Counts. The host keeps them through every edit, so a pass sets only those of branches that it invents.
impl Function {
    /// How often each block and edge runs, as things are now. Without a profile it is an estimate.
    pub fn frequencies(&self) -> Frequencies {
        let table = host!(frequencies(self.raw()));
        Frequencies {
            blocks: items(&table.blocks).to_vec(),
            edges: items(&table.edges).to_vec(),
            chances: items(&table.chances).to_vec(),
            counts: self.counts(),
        }
    }

    /// What a profile says of the whole function, if it has one.
    pub fn counts(&self) -> Option<FunctionCounts> {
        Some(host!(function_counts(self.raw()))).filter(|counts| counts.hot != 0)
    }

    /// Changes what a profile says of the whole function.
    pub fn set_counts(&mut self, counts: Option<FunctionCounts>) {
        host!(set_function_counts(self.raw_mut(), &counts.unwrap_or_default()));
    }

    /// The odds of each of a branch's edges; empty if they are unknown.
    pub fn weights(&self, branch: Inst) -> &[u64] {
        let list = host!(branch_weights(self.raw(), branch));
        // SAFETY: the list lasts until the next edit, which needs `&mut self`.
        unsafe { std::slice::from_raw_parts(list.data, list.count) }
    }

    /// Gives a branch one weight for each edge, or none. The function need not have a profile.
    pub fn set_weights(&mut self, branch: Inst, weights: &[u64]) {
        host!(set_branch_weights(self.raw_mut(), branch, weights.as_ptr(), weights.len()));
    }

    /// The chance that an edge's branch takes it, if the branch has weights and they are not all zero.
    pub fn measured_chance(&self, edge: Edge) -> Option<f64> {
        let weights = self.weights(self.edge_branch(edge));
        let total: f64 = weights.iter().map(|&weight| weight as f64).sum();
        (total > 0.0).then(|| weights[self.edge_index(edge)] as f64 / total)
    }

    /// Says that a share of all the runs of an edge's branch, which took this edge, go round the branch instead.
    pub fn divert(&mut self, edge: Edge, share: f64) {
        let branch = self.edge_branch(edge);
        let mut weights = self.weights(branch).to_vec();
        let total: f64 = weights.iter().map(|&weight| weight as f64).sum();
        if let Some(weight) = weights.get_mut(self.edge_index(edge)) {
            // The share is an average, which cannot show that an edge is never taken.
            let least = weight.div_ceil(64);
            *weight = weight.saturating_sub((total * share) as u64).max(least);
            self.set_weights(branch, &weights);
        }
    }

    /// Where an indirect call went, the most frequent first; empty if that is unknown.
    pub fn call_targets(&self, call: Inst) -> &[CallTarget] {
        let list = host!(call_targets(self.raw(), call));
        // SAFETY: the list lasts until the next edit, which needs `&mut self`.
        unsafe { std::slice::from_raw_parts(list.data, list.count) }
    }

    /// Changes where an indirect call is known to go.
    pub fn set_call_targets(&mut self, call: Inst, targets: &[CallTarget]) {
        host!(set_call_targets(self.raw_mut(), call, targets.as_ptr(), targets.len()));
    }
}

/// How often each block and edge runs. One that was added since reads as never running.
#[derive(Clone, Debug)]
pub struct Frequencies {
    blocks: Vec<f64>,
    edges: Vec<f64>,
    chances: Vec<f64>,
    counts: Option<FunctionCounts>,
}

impl Frequencies {
    /// How often a block runs for each call of the function.
    #[inline]
    pub fn block(&self, block: Block) -> f64 {
        self.blocks.get(block.index()).copied().unwrap_or(0.0)
    }

    /// How often an edge is taken for each call of the function.
    #[inline]
    pub fn edge(&self, edge: Edge) -> f64 {
        self.edges.get(edge.index()).copied().unwrap_or(0.0)
    }

    /// The chance, from 0 to 1, that an edge's branch takes it.
    pub fn chance(&self, function: &Function, edge: Edge) -> f64 {
        let known = self.chances.get(edge.index()).copied().or_else(|| function.measured_chance(edge));
        known.unwrap_or_else(|| 1.0 / function.edges(function.edge_branch(edge)).len() as f64)
    }

    /// Whether the function has a profile.
    pub fn is_measured(&self) -> bool {
        self.counts.is_some()
    }

    /// How often a block ran in all, if the function has a profile.
    pub fn count(&self, block: Block) -> Option<u64> {
        self.counts.map(|counts| (counts.entry as f64 * self.block(block)).round() as u64)
    }

    /// Whether a profile puts a block among those where the program does nearly all its work.
    pub fn is_hot(&self, block: Block) -> bool {
        self.counts.is_some_and(|counts| self.count(block) >= Some(counts.hot))
    }

    /// Whether a profile says that a block never ran.
    pub fn never_ran(&self, block: Block) -> bool {
        self.counts.is_some_and(|counts| counts.entry == 0 || self.block(block) == 0.0)
    }

    /// How often a loop's header runs each time that the loop is entered; 0 if it never is.
    pub fn trips(&self, function: &Function, loops: &Loops, of: Loop) -> f64 {
        let entered: f64 = loops.entries(function, of).into_iter().map(|edge| self.edge(edge)).sum();
        if entered > 0.0 { self.block(loops.header(of)) / entered } else { 0.0 }
    }
}
