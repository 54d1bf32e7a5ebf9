//! All that these back ends assume of Cranelift beyond the meaning of its IR. Each assumption is checked in every
//! compilation, where a mismatch is an internal error, and has a test in `tests`.
//!
//! | assumption | checked by |
//! |---|---|
//! | Each call, store, return and table has code that bears its number. | [`account`] |
//! | Each word that control reaches is of a known kind. An address, a call and a table are fixed sequences. | `Processor::decode`, `decode_relocated` |
//! | Only the prologue and the epilogues move the stack pointer, and the frame has its parts in a known order. | `Lifter::interpret`, `lift::frame::Map` |
//! | Arguments and results are in the registers that their signature implies, and a word uses those in its fields. | `allocate::rename`, which finds nothing read before it is set |
//! | An operation that rounds and a comparison each have one word to patch. | `Words::find_in_each` |
//! | RISC-V code may write `fs1` without saving it. | `Frame::new`, which ignores Cranelift's saves |

#[cfg(test)]
pub(super) mod tests;

use super::words::Words;
use crate::error::Fault;
use cranelift_codegen::entity::EntitySet;
use cranelift_codegen::ir::{Inst, Opcode};

/// The lifter finds operations and signatures by their origin, and would pass over an instruction that seems to have none. Cranelift has
/// already removed the unreachable blocks.
pub(super) fn account(words: &Words) -> Result<(), Fault> {
    let mut has_code = EntitySet::<Inst>::new();
    for (_, inst) in words.origins() {
        has_code.insert(inst);
    }
    for inst in words.body.insts() {
        let opcode = words.opcode(inst);
        let is_effect = opcode.is_call() || opcode.can_store();
        let needs_code = is_effect || matches!(opcode, Opcode::Return | Opcode::BrTable);
        if needs_code && !has_code.contains(inst) {
            return Err(Fault::internal(format!("Cranelift wrote no code for '{opcode}'")));
        }
    }
    Ok(())
}
