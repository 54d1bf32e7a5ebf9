//! Checks of a listing. `verify` knows what every listing must satisfy, and a [`Witness`] proves that a change of
//! registers left each instruction its inputs. `--verify-each` runs both; the alignment is always checked.

mod allocation;
mod cells;
mod meaning;
mod state;
mod verify;

pub use allocation::Witness;
pub use verify::{check_alignment, verify};

use super::listing::{BlockId, Listing};
use gantry_machine::Object;

/// What is wrong, and where.
#[derive(Debug)]
pub struct Flaw {
    block: BlockId,
    /// The instruction's index. Past the last it is the block's exit.
    index: usize,
    message: String,
}

impl Flaw {
    fn new(block: BlockId, index: usize, message: impl Into<String>) -> Flaw {
        Flaw { block, index, message: message.into() }
    }

    fn at_exit(block: BlockId, message: impl Into<String>) -> Flaw {
        Flaw::new(block, usize::MAX, message)
    }

    pub fn describe(&self, listing: &Listing, object: &Object) -> String {
        let Flaw { block, index, message } = self;
        match listing.blocks[*block].insts.get(*index) {
            Some(inst) => format!("{message}, at '{}' in {block}", inst.text(object)),
            None => format!("{message}, at the end of {block}"),
        }
    }
}
