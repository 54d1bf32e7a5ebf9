//! CLIF's vector operations that few processors have, in terms of others of the same width.

use crate::legalize::Editor;
use cranelift_codegen::ir::{InstBuilder, Opcode, Value, types};

/// `None` if the instruction has no such form.
pub(crate) fn rewrite(editor: &mut Editor) -> Option<Value> {
    let opcode = editor.opcode();
    if !matches!(opcode, Opcode::Rotl | Opcode::Rotr | Opcode::Fcopysign) {
        return None;
    }
    let (ty, value, other) = (editor.result_type(), editor.argument(0), editor.argument(1));
    if opcode == Opcode::Fcopysign {
        let signs = editor.sign_bits(ty);
        return Some(editor.ins().bitselect(signs, other, value));
    }
    // A shift takes its count modulo the size of a lane.
    let rest = match editor.constant(other) {
        Some(count) => editor.ins().iconst(types::I32, count.wrapping_neg() & i64::from(ty.lane_bits() - 1)),
        None => editor.ins().ineg(other),
    };
    let (left, right) = if opcode == Opcode::Rotl { (other, rest) } else { (rest, other) };
    let (high, low) = (editor.ins().ishl(value, left), editor.ins().ushr(value, right));
    Some(editor.ins().bor(high, low))
}
