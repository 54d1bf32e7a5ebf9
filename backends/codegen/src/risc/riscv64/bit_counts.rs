//! Counting bits without Zbb. Cranelift would loop over them one by one.

use crate::legalize::Editor;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Opcode, Value, types};

/// True if it replaced the editor's instruction.
pub fn count_bits(editor: &mut Editor) -> bool {
    let (opcode, ty) = (editor.opcode(), editor.result_type());
    if !ty.is_int() || ty.bits() > 64 || editor.unit.features.has("zbb") {
        return false;
    }
    let value = editor.argument(0);
    let count = match opcode {
        Opcode::Clz => {
            let (length, all) = (bit_length(editor, value), editor.ins().iconst(types::I64, i64::from(ty.bits())));
            editor.ins().isub(all, length)
        }
        Opcode::Ctz => {
            let lowered = editor.ins().iadd_imm_s(value, -1);
            let inverted = editor.ins().bnot(value);
            let below_lowest = editor.ins().band(lowered, inverted);
            bit_length(editor, below_lowest)
        }
        _ => count_ones(editor, value),
    };
    let count = editor.resize(ty, count, false);
    editor.replace(&[count])
}

/// The place after its highest one.
fn bit_length(editor: &mut Editor, value: Value) -> Value {
    if editor.type_of(value) != types::I64 {
        let wide = editor.resize(types::I64, value, false);
        return short_bit_length(editor, wide);
    }
    let high = editor.ins().ushr_imm_u(value, 32);
    let is_long = editor.ins().icmp_imm_u(IntCC::NotEqual, high, 0);
    let is_long = editor.ins().uextend(types::I64, is_long);
    let skipped = editor.ins().ishl_imm_u(is_long, 5);
    let rest = editor.ins().ushr(value, skipped);
    let length = short_bit_length(editor, rest);
    editor.ins().iadd(length, skipped)
}

/// For a number below 2^32 that is the exponent of `2 * value + 1`, which converts exactly and so raises no exception.
fn short_bit_length(editor: &mut Editor, value: Value) -> Value {
    const BIAS: i64 = 1023;
    let doubled = editor.ins().ishl_imm_u(value, 1);
    let odd = editor.ins().iadd_imm_u(doubled, 1);
    let real = editor.ins().fcvt_from_sint(types::F64, odd);
    let bits = editor.cast(types::I64, real);
    let exponent = editor.ins().ushr_imm_u(bits, 52);
    editor.ins().iadd_imm_s(exponent, -BIAS)
}

/// Adds the bits in pairs, then in fours, then in bytes, and lets a product add the bytes.
fn count_ones(editor: &mut Editor, value: Value) -> Value {
    let ty = if editor.type_of(value) == types::I64 { types::I64 } else { types::I32 };
    let in_each_byte = |byte: u64| ((u64::MAX / 0xff * byte) >> (64 - ty.bits())) as i64;
    let mut sums = editor.resize(ty, value, false);
    for (shift, byte) in [(1, 0x55), (2, 0x33), (4, 0x0f)] {
        let mask = editor.ins().iconst(ty, in_each_byte(byte));
        let shifted = editor.ins().ushr_imm_u(sums, shift);
        let [low, high] = [sums, shifted].map(|part| editor.ins().band(part, mask));
        sums = editor.ins().iadd(low, high);
    }
    let total = editor.ins().imul_imm_u(sums, in_each_byte(1));
    editor.ins().ushr_imm_u(total, i64::from(ty.bits() - 8))
}
