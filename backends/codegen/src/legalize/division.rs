//! Division by a constant, as a multiplication by its reciprocal (Granlund and Montgomery, 1994).

use super::Editor;
use crate::Goal;
use cranelift_codegen::ir::{InstBuilder, Opcode, Value, types};
use gantry_ir::InstFlags;

pub(super) fn expand(editor: &mut Editor) -> bool {
    let (opcode, ty) = (editor.opcode(), editor.result_type());
    let is_signed = matches!(opcode, Opcode::Sdiv | Opcode::Srem);
    let (dividend, divisor) = (editor.argument(0), editor.argument(1));
    if ty.bits() < 32 {
        let widened = [dividend, divisor].map(|value| editor.resize(types::I32, value, is_signed));
        let result = editor.repeat(&widened, types::I32);
        let result = editor.ins().ireduce(ty, result);
        return editor.replace(&[result]);
    }
    let Some(constant) = editor.constant(divisor) else { return false };
    let magnitude = if is_signed { constant.unsigned_abs() } else { constant as u64 & (u64::MAX >> (64 - ty.bits())) };
    let is_exact = opcode == Opcode::Sdiv && editor.body.facts.insts[editor.inst].flags.contains(InstFlags::EXACT);
    let is_short = is_exact || magnitude.is_power_of_two();
    if magnitude == 0 || magnitude >> 63 != 0 || (!is_short && editor.unit.options.machine_passes == Some(Goal::Size)) {
        return false;
    }
    if opcode == Opcode::Urem && is_short {
        let remainder = editor.ins().band_imm_u(dividend, magnitude as i64 - 1);
        return editor.replace(&[remainder]);
    }
    let quotient = match is_signed {
        _ if magnitude == 1 => dividend,
        true if is_exact => exact_quotient(editor, dividend, magnitude),
        true => signed_quotient(editor, dividend, magnitude),
        false => unsigned_quotient(editor, dividend, magnitude),
    };
    let result = match opcode {
        Opcode::Srem | Opcode::Urem => {
            let product = match is_short {
                true => editor.ins().ishl_imm_u(quotient, i64::from(magnitude.ilog2())),
                false => editor.ins().imul_imm_u(quotient, magnitude as i64),
            };
            editor.ins().isub(dividend, product)
        }
        Opcode::Sdiv if constant < 0 => editor.ins().ineg(quotient),
        _ => quotient,
    };
    editor.replace(&[result])
}

/// The smallest `shift` from 1 up, and its multiplier, for which `x * multiplier >> (bits + shift)` is `x / divisor`
/// for every `x` up to `2^bits`. The multiplier has at most `bits + 1` bits.
fn reciprocal(divisor: u64, bits: u32) -> (u128, u32) {
    let divisor = u128::from(divisor);
    let candidates = (1..).map(|shift| ((1u128 << (bits + shift)) / divisor + 1, shift));
    let mut accurate =
        candidates.filter(|&(multiplier, shift)| multiplier * divisor - (1 << (bits + shift)) <= 1 << shift);
    accurate.next().expect("the divisor's width is a large enough shift")
}

fn unsigned_quotient(editor: &mut Editor, dividend: Value, divisor: u64) -> Value {
    if divisor.is_power_of_two() {
        return editor.ins().ushr_imm_u(dividend, i64::from(divisor.ilog2()));
    }
    let bits = editor.type_of(dividend).bits();
    let (multiplier, shift) = reciprocal(divisor, bits);
    let fits = multiplier >> bits == 0;
    if bits == 32 {
        let wide = editor.ins().uextend(types::I64, dividend);
        let quotient = if fits {
            let product = editor.ins().imul_imm_u(wide, multiplier as i64);
            editor.ins().ushr_imm_u(product, i64::from(32 + shift))
        } else {
            let multiplier = editor.ins().iconst(types::I64, (u64::MAX / divisor + 1) as i64);
            editor.ins().umulhi(wide, multiplier)
        };
        return editor.ins().ireduce(types::I32, quotient);
    }
    let multiplier = editor.ins().iconst(types::I64, multiplier as i64);
    let high = editor.ins().umulhi(dividend, multiplier);
    if fits {
        return editor.ins().ushr_imm_u(high, i64::from(shift));
    }
    // The multiplier's 65th bit adds the dividend, halved first so that the sum fits.
    let difference = editor.ins().isub(dividend, high);
    let half = editor.ins().ushr_imm_u(difference, 1);
    let sum = editor.ins().iadd(half, high);
    editor.ins().ushr_imm_u(sum, i64::from(shift - 1))
}

fn signed_quotient(editor: &mut Editor, dividend: Value, divisor: u64) -> Value {
    let bits = editor.type_of(dividend).bits();
    let sign = editor.ins().sshr_imm_u(dividend, i64::from(bits - 1));
    if divisor.is_power_of_two() {
        let bias =
            editor.ins().ushr_imm_u(if divisor == 2 { dividend } else { sign }, i64::from(bits - divisor.ilog2()));
        let biased = editor.ins().iadd(dividend, bias);
        return editor.ins().sshr_imm_u(biased, i64::from(divisor.ilog2()));
    }
    let (multiplier, shift) = reciprocal(divisor, bits - 1);
    let floor = if bits == 32 {
        let wide = editor.ins().sextend(types::I64, dividend);
        let product = editor.ins().imul_imm_u(wide, multiplier as i64);
        let floor = editor.ins().sshr_imm_u(product, i64::from(31 + shift));
        editor.ins().ireduce(types::I32, floor)
    } else {
        let factor = editor.ins().iconst(types::I64, multiplier as i64);
        let high = editor.ins().smulhi(dividend, factor);
        let high = if multiplier >> 63 == 0 { high } else { editor.ins().iadd(high, dividend) };
        editor.ins().sshr_imm_u(high, i64::from(shift - 1))
    };
    editor.ins().isub(floor, sign)
}

/// With no remainder, dividing by an odd number is multiplying by its inverse modulo `2^64`.
fn exact_quotient(editor: &mut Editor, dividend: Value, divisor: u64) -> Value {
    let shifted = editor.ins().sshr_imm_u(dividend, i64::from(divisor.trailing_zeros()));
    let odd = divisor >> divisor.trailing_zeros();
    // Each of Newton's steps doubles the number of right bits, from three.
    let inverse = (0..5).fold(odd, |guess, _| guess.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(guess))));
    let inverse = inverse & (u64::MAX >> (64 - editor.type_of(dividend).bits()));
    if odd == 1 { shifted } else { editor.ins().imul_imm_u(shifted, inverse as i64) }
}
