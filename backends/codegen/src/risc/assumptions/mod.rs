//! All that these back ends assume of Cranelift beyond the meaning of its IR. Each assumption is checked in every
//! compilation, where a mismatch is an internal error, and has a test in `tests`.
//!
//! | assumption | checked by |
//! |---|---|
//! | Each call, store, return, table and breakpoint has code that bears its number. | [`account`] |
//! | An address, a thread-local address and a call are the words that their `Step`s list. | `Words::rewrite` |
//! | An operation that rounds, a comparison and a return each have one word to patch. | `Words::find_in_each` |
//! | A breakpoint is one word, and a jump through a table is a fixed sequence. | `jumps::place_labels` |
//! | RISC-V code may write `fs1` without saving it. | `riscv64::writes_fs1`, on every word |

#[cfg(test)]
pub(super) mod tests;

use super::words::Words;
use crate::error::Fault;
use cranelift_codegen::entity::EntitySet;
use cranelift_codegen::ir::{Inst, Opcode};

/// A patch finds its words by their origin, and would pass over an instruction that seems to have none. Cranelift has
/// already removed the unreachable blocks.
pub(super) fn account(words: &Words) -> Result<(), Fault> {
    let mut has_code = EntitySet::<Inst>::new();
    for (_, inst) in words.origins() {
        has_code.insert(inst);
    }
    for inst in words.body.insts() {
        let opcode = words.opcode(inst);
        let is_effect = opcode.is_call() || opcode.can_store();
        let needs_code = is_effect || matches!(opcode, Opcode::Return | Opcode::BrTable | Opcode::Debugtrap);
        if needs_code && !has_code.contains(inst) {
            return Err(Fault::internal(format!("Cranelift wrote no code for '{opcode}'")));
        }
    }
    Ok(())
}
