//! All that this back end assumes of Cranelift beyond the meaning of its IR. Each assumption is checked in every
//! compilation, where a mismatch is an internal error, and has a test in `tests`.
//!
//! | assumption | checked by |
//! |---|---|
//! | The first block of the code is the entry, and every edge and effect of the IR is there. | `lift::account` |
//! | A `brif` is a jump to its first target, then one to its second. See [`takes_two_jumps`]. | `lift::account` |
//! | The stack pointer changes only in one prologue, and in epilogues that mirror it. | [`CraneliftFrame`] |
//! | A call in the convention [`PRESERVES_NOTHING`] leaves nothing in a register. | [`CraneliftFrame`] |
//! | A displacement into a stack slot reaches the code unchanged. | [`address_number`] |
//! | Divisions, conversions, bit scans and tables have these guards, and no others. | `sequences` |
//! | A scalar comparison of reals is one `ucomiss` or `ucomisd`, from the instruction that tests it. | `lift` |
//! | A load that a sequence point follows is not folded into another instruction. | `check::check_alignment` |
//!
//! One has only its test, since no code shows it: the single-pass allocator stores each value in a slot of its own as
//! soon as it has it, which a second return from `setjmp` needs.

mod frame;
pub mod sequences;
#[cfg(test)]
mod tests;

pub use frame::CraneliftFrame;

use crate::error::Fault;
use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::isa::CallConv;
use iced_x86::Instruction;

pub const PRESERVES_NOTHING: CallConv = CallConv::Winch;
pub const PRESERVES_EVERYTHING: CallConv = CallConv::PreserveAll;

/// Displacements from here up number addresses. Cranelift's own spills stay below.
pub const FIRST_DISPLACEMENT: i32 = 1 << 29;
/// Cranelift adds this to reach the upper half of an `i128`.
const UPPER_HALF: i32 = 8;
/// Odd, so that any other usual offset which Cranelift might add gives no number.
const DISPLACEMENT_STEP: i32 = 17;

pub fn displacement(address_number: usize) -> i32 {
    FIRST_DISPLACEMENT + address_number as i32 * DISPLACEMENT_STEP
}

/// The number of the address that a displacement stands for, and the distance from there.
pub fn address_number(displacement: i32) -> Option<(usize, i32)> {
    let distance = displacement.checked_sub(FIRST_DISPLACEMENT).filter(|&distance| distance >= 0)?;
    let rest = distance % DISPLACEMENT_STEP;
    (rest == 0 || rest == UPPER_HALF).then_some(((distance / DISPLACEMENT_STEP) as usize, rest))
}

/// A branch on such a comparison is `jp` and `jne` to where unequal operands lead, and then a jump to the other target.
pub fn takes_two_jumps(condition: FloatCC) -> bool {
    matches!(condition, FloatCC::Equal | FloatCC::NotEqual)
}

pub fn mismatch(expected: &str, found: &Instruction) -> Fault {
    let (code, offset) = (found.code(), found.ip());
    Fault::internal(format!("Cranelift's code has {code:?} at offset {offset}, which does not fit {expected}"))
}
