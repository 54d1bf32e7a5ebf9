//! What `--verify-each` checks on every processor. A [`Witness`] proves that a change of registers left each
//! instruction its inputs.

mod cells;
mod meaning;
mod state;
mod witness;

pub use cells::{Cell, live_at_entries};
pub use meaning::{Computation, Provable, Source, Transfer};
pub use state::WHOLE;
pub use witness::Witness;

use crate::flow::{BlockId, Graph};
use cranelift_codegen::entity::SecondaryMap;

/// What is wrong, and where.
#[derive(Debug)]
pub struct Flaw {
    pub block: BlockId,
    /// The instruction's index. Past the last it is the block's exit.
    pub index: usize,
    pub message: String,
}

impl Flaw {
    pub fn new(block: BlockId, index: usize, message: impl Into<String>) -> Flaw {
        Flaw { block, index, message: message.into() }
    }

    pub fn at_exit(block: BlockId, message: impl Into<String>) -> Flaw {
        Flaw::new(block, usize::MAX, message)
    }
}

/// Each block that an edge leads to is listed once, and is not the entry.
pub fn check_graph(listing: &impl Graph) -> Result<(), Flaw> {
    let mut is_listed: SecondaryMap<BlockId, bool> = SecondaryMap::new();
    for &block in listing.order() {
        if std::mem::replace(&mut is_listed[block], true) {
            return Err(Flaw::at_exit(block, "the block is listed twice"));
        }
    }
    for &block in listing.order() {
        if let Some(next) = listing.targets(block).iter().find(|&&next| !is_listed[next] || next == listing.entry()) {
            return Err(Flaw::at_exit(block, format!("{next} is missing, or is the entry")));
        }
    }
    Ok(())
}

/// Of the cells that `is_checked` picks, none is read before it is written.
pub fn check_definitions<L: Provable>(listing: &L, is_checked: impl Fn(Cell) -> bool) -> Result<(), Flaw> {
    let live = live_at_entries(listing);
    let Some(cell) = live[listing.entry()].iter().find(|&&cell| is_checked(cell)) else { return Ok(()) };
    Err(Flaw::at_exit(listing.entry(), format!("{} may be read before it is written", cell.name::<L>())))
}
