//! `__builtin_prefetch`, which CLIF lacks.

use super::operands::RN;
use crate::legalize::Editor;
use crate::risc::inst::{Inst, Op, Role, Seat};
use crate::risc::operation::Operations;

/// `prfm pldl1keep, [x0]`
const PRFM: u32 = 0xf980_0000;
const FOR_WRITING: u32 = 0x10;

pub fn prefetch(editor: &mut Editor, operations: &mut Operations) {
    let arguments = editor.arguments();
    let option = |index: usize| editor.constant(*arguments.get(index)?);
    let purpose = if option(1) == Some(1) { FOR_WRITING } else { 0 };
    // As in GCC: streaming, or kept in the third, the second or the first cache.
    let place = match option(2) {
        Some(0) => 1,
        Some(1) => 4,
        Some(2) => 2,
        _ => 0,
    };
    operations.put(editor, 0, arguments[0]);
    let hint =
        Inst::word(Op::Effect, PRFM | purpose | place).with(Operations::cell(0, false), Role::Use, Seat::Field(RN));
    operations.perform(editor, vec![hint], &[]);
    editor.replace(&[]);
}
