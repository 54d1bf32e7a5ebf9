//! What a profile measured, or a pass knows, of how often things happen.
//!
//! Only the odds of each branch are stored, and how often the function is entered. The count of a block follows from
//! them, so no edit can leave the counts at odds with each other.

pub use gantry_plugin_abi::{CallTarget, FunctionCounts};
use rustc_hash::FxHashMap;
use std::hash::Hash;

/// `I` names an instruction.
#[derive(Clone, Debug)]
pub struct Counts<I> {
    pub function: Option<FunctionCounts>,
    /// One for each edge of a branch that has several.
    pub weights: FxHashMap<I, Box<[u64]>>,
    /// Those of indirect calls, the most frequent first.
    pub targets: FxHashMap<I, Box<[CallTarget]>>,
}

impl<I> Default for Counts<I> {
    fn default() -> Counts<I> {
        Counts { function: None, weights: FxHashMap::default(), targets: FxHashMap::default() }
    }
}

impl<I: Copy + Eq + Hash> Counts<I> {
    /// Whether no instruction has any.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.weights.is_empty() && self.targets.is_empty()
    }

    /// Empty if they are unknown.
    pub fn weights(&self, branch: I) -> &[u64] {
        self.weights.get(&branch).map_or(&[], |weights| weights)
    }

    pub fn targets(&self, call: I) -> &[CallTarget] {
        self.targets.get(&call).map_or(&[], |targets| targets)
    }

    /// Gives a copy what its original has in another function.
    #[inline]
    pub fn adopt<J: Copy + Eq + Hash>(&mut self, copy: I, from: &Counts<J>, original: J) {
        if !from.is_empty() {
            self.weights.extend(from.weights.get(&original).map(|weights| (copy, weights.clone())));
            self.targets.extend(from.targets.get(&original).map(|targets| (copy, targets.clone())));
        }
    }

    /// Gives a copy what its original has in the same function.
    #[inline]
    pub fn duplicate(&mut self, copy: I, original: I) {
        if !self.is_empty() {
            self.weights.extend(self.weights.get(&original).map(|weights| (copy, weights.clone())));
            self.targets.extend(self.targets.get(&original).map(|targets| (copy, targets.clone())));
        }
    }

    /// How many rounds to assume of a loop that has no way out, as one that ends in `exit` or `longjmp` seems to.
    pub fn endless_rounds(&self) -> f64 {
        const ESTIMATE: f64 = 100.0;
        let Some(FunctionCounts { entry: entry @ 1.., .. }) = self.function else { return ESTIMATE };
        let busiest = self.weights.values().flatten().max().copied().unwrap_or(0);
        ESTIMATE.max(busiest as f64 / entry as f64)
    }
}

/// Each weight's share of their sum; `None` if that is zero.
pub fn shares(weights: &[u64]) -> Option<impl Iterator<Item = f64>> {
    let total: f64 = weights.iter().map(|&weight| weight as f64).sum();
    (total > 0.0).then(|| weights.iter().map(move |&weight| weight as f64 / total))
}
