//! Floating point that no processor has: `f16`, `f128`, and conversions to and from unusual integers.

use super::{Editor, scalarize};
use cranelift_codegen::ir::condcodes::{CondCode, FloatCC, IntCC};
use cranelift_codegen::ir::{InstBuilder, Opcode, Type, Value, types};

pub(super) fn expand_arithmetic(editor: &mut Editor) -> bool {
    let ty = editor.type_of(editor.argument(0));
    let result = match (ty, editor.opcode()) {
        (types::F16 | types::F128, Opcode::Fneg | Opcode::Fabs | Opcode::Fcopysign) => change_sign(editor, ty),
        (types::F16, opcode) => {
            let mut arguments = editor.arguments();
            arguments.iter_mut().for_each(|value| *value = editor.ins().fpromote(types::F32, *value));
            let result = editor.repeat(&arguments, types::F32);
            if opcode == Opcode::Fcmp { result } else { editor.ins().fdemote(ty, result) }
        }
        (types::F128, Opcode::Fcmp) => compare(editor, editor.data().fp_cond_code().expect("fcmp has a condition")),
        (types::F128, Opcode::Fadd) => editor.call_helper("__addtf3", &editor.arguments(), ty),
        (types::F128, Opcode::Fsub) => editor.call_helper("__subtf3", &editor.arguments(), ty),
        (types::F128, Opcode::Fmul) => editor.call_helper("__multf3", &editor.arguments(), ty),
        (types::F128, Opcode::Fdiv) => editor.call_helper("__divtf3", &editor.arguments(), ty),
        (types::F128, _) => return call_math_library(editor),
        _ => return false,
    };
    editor.replace(&[result])
}

/// Replaces an operation by the `<math.h>` function that does the same.
pub(crate) fn call_math_library(editor: &mut Editor) -> bool {
    let ty = editor.result_type();
    let suffix = match ty {
        types::F32 => "f",
        types::F64 => "",
        types::F128 => "f128",
        _ => return scalarize(editor),
    };
    let name = match editor.opcode() {
        Opcode::Nearest => format!("nearbyint{suffix}"),
        opcode => format!("{opcode}{suffix}"),
    };
    let result = editor.call_helper(&name, &editor.arguments(), ty);
    editor.replace(&[result])
}

fn change_sign(editor: &mut Editor, ty: Type) -> Value {
    let one = editor.ins().iconst(types::I16, 1);
    let one = editor.resize(ty.as_int(), one, false);
    let sign = editor.ins().ishl_imm_u(one, i64::from(ty.bits() - 1));
    let bits = editor.cast(ty.as_int(), editor.argument(0));
    let changed = match editor.opcode() {
        Opcode::Fneg => editor.ins().bxor(bits, sign),
        Opcode::Fabs => editor.ins().band_not(bits, sign),
        _ => {
            let model = editor.cast(ty.as_int(), editor.argument(1));
            editor.ins().bitselect(sign, model, bits)
        }
    };
    editor.cast(ty, changed)
}

fn compare(editor: &mut Editor, condition: FloatCC) -> Value {
    let (name, test) = match condition {
        FloatCC::Equal => ("__eqtf2", IntCC::Equal),
        FloatCC::LessThan => ("__lttf2", IntCC::SignedLessThan),
        FloatCC::LessThanOrEqual => ("__letf2", IntCC::SignedLessThanOrEqual),
        FloatCC::GreaterThan => ("__gttf2", IntCC::SignedGreaterThan),
        FloatCC::GreaterThanOrEqual => ("__getf2", IntCC::SignedGreaterThanOrEqual),
        FloatCC::Unordered => ("__unordtf2", IntCC::NotEqual),
        FloatCC::UnorderedOrEqual => {
            let [unordered, equal] = [FloatCC::Unordered, FloatCC::Equal].map(|part| compare(editor, part));
            return editor.ins().bor(unordered, equal);
        }
        _ => {
            let opposite = compare(editor, condition.complement());
            return editor.ins().bxor_imm_u(opposite, 1);
        }
    };
    let order = editor.call_helper(name, &editor.arguments(), types::I32);
    editor.ins().icmp_imm_s(test, order, 0)
}

pub(super) fn expand_conversion(editor: &mut Editor) -> bool {
    use types::{F16, F32, F64, F128, I8, I16, I32, I64, I128};
    let (opcode, value) = (editor.opcode(), editor.argument(0));
    let (from, to) = (editor.type_of(value), editor.result_type());
    let is_signed = matches!(opcode, Opcode::FcvtToSint | Opcode::FcvtFromSint);
    let result = match (from, to) {
        (F16, F32) | (F32 | F64 | F128, F16) | (F32 | F64, F128) | (F128, F32 | F64) => {
            let verb = if opcode == Opcode::Fpromote { "extend" } else { "trunc" };
            editor.call_helper(&format!("__{verb}{}{}2", mode(from), mode(to)), &[value], to)
        }
        (F16, _) => {
            let single = editor.ins().fpromote(F32, value);
            editor.repeat(&[single], to)
        }
        // Every integer that a `double` rounds is far beyond the largest `f16`.
        (_, F16) => {
            let double = editor.repeat(&[value], F64);
            editor.ins().fdemote(F16, double)
        }
        (F128, I8 | I16 | I32) | (F32 | F64, I8 | I16) => {
            let wide = editor.ins().fcvt_to_sint(if from == F128 { I64 } else { I32 }, value);
            editor.ins().ireduce(to, wide)
        }
        (I8 | I16 | I32, F128) => {
            let wide = editor.resize(I64, value, is_signed);
            editor.ins().fcvt_from_sint(to, wide)
        }
        (F128, _) | (_, I128) => {
            let name = format!("__fix{}{}{}", if is_signed { "" } else { "uns" }, mode(from), mode(to));
            editor.call_helper(&name, &[value], to)
        }
        (I128, _) | (_, F128) => {
            let name = format!("__float{}{}{}", if is_signed { "" } else { "un" }, mode(from), mode(to));
            editor.call_helper(&name, &[value], to)
        }
        _ => return false,
    };
    editor.replace(&[result])
}

/// A type as libgcc's names spell it.
fn mode(ty: Type) -> &'static str {
    match ty {
        types::F16 => "hf",
        types::F32 => "sf",
        types::F64 => "df",
        types::F128 => "tf",
        types::I64 => "di",
        _ => "ti",
    }
}
