//! What a profile says of where more code may buy time.

use gantry_plugin::*;

/// A function's counts, as they were when this was made. It costs nothing for one that has no profile.
pub struct Heat(Option<(Frequencies, FunctionCounts)>);

impl Heat {
    pub fn of(f: &Function) -> Heat {
        Heat(f.counts().map(|counts| (f.frequencies(), counts)))
    }

    pub fn frequencies(&self) -> Option<&Frequencies> {
        self.0.as_ref().map(|(frequencies, _)| frequencies)
    }

    pub fn is_hot(&self, block: Block) -> bool {
        self.frequencies().is_some_and(|frequencies| frequencies.is_hot(block))
    }

    /// Whether a profile shows that the program spends next to no time in a block, which had better be small.
    pub fn is_idle(&self, block: Block) -> bool {
        self.frequencies().is_some_and(|frequencies| !frequencies.is_hot(block))
    }

    /// How often the least hot count must be doubled to reach a block's; `None` unless the block is hot.
    pub fn degree(&self, block: Block) -> Option<u32> {
        let (frequencies, counts) = self.0.as_ref()?;
        (frequencies.count(block)? / counts.hot).checked_ilog2()
    }
}

/// Whether a profile shows that a branch nearly always goes one way, so that it costs next to nothing.
pub fn is_predictable(f: &Function, branch: Inst) -> bool {
    const NEARLY_ALWAYS: f64 = 0.98;
    f.edges(branch).any(|edge| f.measured_chance(edge).is_some_and(|chance| chance >= NEARLY_ALWAYS))
}
