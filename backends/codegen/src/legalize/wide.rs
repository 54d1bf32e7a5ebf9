//! The operations on 128-bit integers that Cranelift lacks.

use super::Editor;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Opcode, Value, types};

pub(super) fn divide(editor: &mut Editor) -> bool {
    let name = match editor.opcode() {
        Opcode::Sdiv => "__divti3",
        Opcode::Udiv => "__udivti3",
        Opcode::Srem => "__modti3",
        _ => "__umodti3",
    };
    let result = editor.call_helper(name, &editor.arguments(), types::I128);
    editor.replace(&[result])
}

/// A minimum or a maximum.
pub(super) fn choose(editor: &mut Editor) -> bool {
    let prefers_left = match editor.opcode() {
        Opcode::Smin => IntCC::SignedLessThan,
        Opcode::Smax => IntCC::SignedGreaterThan,
        Opcode::Umin => IntCC::UnsignedLessThan,
        _ => IntCC::UnsignedGreaterThan,
    };
    let (left, right) = (editor.argument(0), editor.argument(1));
    let condition = editor.ins().icmp(prefers_left, left, right);
    let result = editor.ins().select(condition, left, right);
    editor.replace(&[result])
}

pub(super) fn multiply_with_overflow(editor: &mut Editor) -> bool {
    let (left, right) = (editor.argument(0), editor.argument(1));
    let product = editor.ins().imul(left, right);
    let overflow = match editor.opcode() {
        Opcode::UmulOverflow => unsigned_overflow(editor, left, right),
        _ => signed_overflow(editor, left, right),
    };
    editor.replace(&[product, overflow])
}

fn unsigned_overflow(editor: &mut Editor, left: Value, right: Value) -> Value {
    let (left_low, left_high) = editor.ins().isplit(left);
    let (right_low, right_high) = editor.ins().isplit(right);
    let smaller_high = editor.ins().umin(left_high, right_high);
    let both_high = editor.ins().icmp_imm_u(IntCC::NotEqual, smaller_high, 0);
    let (left_cross, left_overflow) = editor.ins().umul_overflow(left_high, right_low);
    let (right_cross, right_overflow) = editor.ins().umul_overflow(left_low, right_high);
    // Unless both high halves are set, one of the cross products is zero.
    let cross = editor.ins().bor(left_cross, right_cross);
    let carried = editor.ins().umulhi(left_low, right_low);
    let (_, carry) = editor.ins().uadd_overflow(cross, carried);
    [left_overflow, right_overflow, carry].into_iter().fold(both_high, |any, next| editor.ins().bor(any, next))
}

fn signed_overflow(editor: &mut Editor, left: Value, right: Value) -> Value {
    let [left_size, right_size] = [left, right].map(|value| editor.ins().iabs(value));
    let size = editor.ins().imul(left_size, right_size);
    let too_wide = unsigned_overflow(editor, left_size, right_size);
    let signs = editor.ins().bxor(left, right);
    let is_negative = editor.ins().ushr_imm_u(signs, 127);
    let [low, high] = [-1, i64::MAX].map(|half| editor.ins().iconst(types::I64, half));
    let largest = editor.ins().iconcat(low, high);
    let limit = editor.ins().iadd(largest, is_negative);
    let too_large = editor.ins().icmp(IntCC::UnsignedGreaterThan, size, limit);
    editor.ins().bor(too_wide, too_large)
}
