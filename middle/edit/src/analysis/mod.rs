//! Analyses. Those of a function are computed when first asked for, and dropped by the edits that could change them.

mod call_graph;
mod dominators;
mod effects;
mod frequencies;
mod loops;
pub mod nests;
mod pointers;
mod vector_costs;

pub use call_graph::CallGraph;
pub use effects::{FloatOperation, effects, is_vector_access};
pub use pointers::{Pointers, overlap};
pub use vector_costs::VectorUnit;

use crate::function::{Func, Summary};
use crate::symbols::Symbols;
pub(crate) use dominators::Dominators;
use frequencies::Frequencies;
use loops::Loops;
use std::sync::OnceLock;

#[derive(Clone, Default)]
pub struct Cache {
    dominators: OnceLock<Dominators>,
    post_dominators: OnceLock<Dominators>,
    loops: OnceLock<Loops>,
    pointers: OnceLock<Pointers>,
    summary: OnceLock<Summary>,
    frequencies: OnceLock<Frequencies>,
    /// Whether every block is known to be reachable.
    pub is_pruned: bool,
}

impl Cache {
    #[inline]
    pub fn code_changed(&mut self) {
        self.pointers.take();
        self.summary.take();
        self.frequencies.take();
    }

    #[inline]
    pub fn flow_changed(&mut self) {
        self.dominators.take();
        self.post_dominators.take();
        self.loops.take();
        self.is_pruned = false;
    }
}

impl Func {
    pub fn dominators(&self) -> &Dominators {
        self.cache.dominators.get_or_init(|| Dominators::new(self))
    }

    pub fn post_dominators(&self) -> &Dominators {
        self.cache.post_dominators.get_or_init(|| Dominators::reversed(self))
    }

    pub fn loops(&self) -> &Loops {
        self.cache.loops.get_or_init(|| Loops::new(self))
    }

    pub fn pointers(&self, symbols: &Symbols) -> &Pointers {
        self.cache.pointers.get_or_init(|| Pointers::new(self, symbols))
    }

    pub fn frequencies(&self) -> &Frequencies {
        self.cache.frequencies.get_or_init(|| Frequencies::new(self))
    }

    pub fn summary(&self) -> &Summary {
        self.cache.summary.get_or_init(|| self.summarize())
    }
}
