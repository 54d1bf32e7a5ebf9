//! Evaluating scalar operations on constants.
//!
//! A constant is an `i64`: an integer sign-extended from its type, or the bits of an `f32` or `f64`. Whatever is
//! undefined, raises an exception or gives a NaN whose bits would be the host's choice, is left for run time.

use super::values::{is_word, may_raise};
use crate::*;

/// Whether constants of this type are folded.
#[inline]
pub fn is_foldable(ty: Type) -> bool {
    is_word(ty) || matches!(ty, Type::F32 | Type::F64)
}

/// The constant that a value is, if it is an `iconst`, an `f32const` or an `f64const`.
#[inline]
pub fn constant(f: &Function, value: Value) -> Option<i64> {
    let op = f.op(f.def(value)?);
    matches!(op.opcode, Opcode::Iconst | Opcode::F32const | Opcode::F64const).then_some(op.imm)
}

/// The number that a floating-point constant stands for.
pub fn float_constant(f: &Function, value: Value) -> Option<f64> {
    Some(to_float(f.ty(value), constant(f, value)?))
}

/// The result of an instruction, given a way to find the constants that its arguments are.
pub fn evaluate(f: &Function, inst: Inst, constant: impl Fn(Value) -> Option<i64>) -> Option<i64> {
    match *f.args(inst) {
        [a] => evaluate_with(f, inst, &[constant(a)?]),
        [a, b] => evaluate_with(f, inst, &[constant(a)?, constant(b)?]),
        _ => None,
    }
}

/// The result of an instruction, given a constant in place of each argument.
pub fn evaluate_with(f: &Function, inst: Inst, constants: &[i64]) -> Option<i64> {
    let (a, b) = match *constants {
        [a] => (a, 0),
        [a, b] => (a, b),
        _ => return None,
    };
    let (op, from) = (f.op(inst), f.ty(*f.args(inst).first()?));
    if !is_foldable(op.ty) || !is_foldable(from) || reads_rounding_mode(f, inst) {
        return None;
    }
    let result = match op.opcode {
        Opcode::Bitcast => op.ty.zero_extend(a) as i64,
        _ if from.is_int() => integer(op, from, a, b)?,
        _ => float(op, from, a, b)?,
    };
    if from.is_float() && is_exceptional([a, b].map(|bits| to_float(from, bits)), op.ty, result) && may_raise(f, inst) {
        return None;
    }
    Some(if op.ty.is_int() { op.ty.sign_extend(result) } else { result })
}

/// Whether an operation that has this result meets a NaN, overflows or divides by zero.
fn is_exceptional(operands: [f64; 2], ty: Type, result: i64) -> bool {
    let becomes_infinite =
        ty.is_float() && to_float(ty, result).is_infinite() && operands.iter().all(|x| x.is_finite());
    becomes_infinite || operands.iter().any(|x| x.is_nan())
}

/// Under `-frounding-math`, an operation that rounds counts as reading memory.
pub fn reads_rounding_mode(f: &Function, inst: Inst) -> bool {
    f.op(inst).ty.is_float() && f.effects(inst).contains(Effects::READS)
}

fn integer(op: Op, ty: Type, a: i64, b: i64) -> Option<i64> {
    let unsigned = ty.zero_extend(a);
    Some(match op.opcode {
        Opcode::FcvtFromSint if op.ty == Type::F32 => (a as f32).to_bits().into(),
        Opcode::FcvtFromUint if op.ty == Type::F32 => (unsigned as f32).to_bits().into(),
        Opcode::FcvtFromSint => (a as f64).to_bits() as i64,
        Opcode::FcvtFromUint => (unsigned as f64).to_bits() as i64,
        _ => op.fold(ty, a.into(), b.into())? as i64,
    })
}

/// A `double` has more than twice a `float`'s precision, so rounding twice gives the `float` operation's result.
fn float(op: Op, ty: Type, a_bits: i64, b_bits: i64) -> Option<i64> {
    let (a, b, sign) = (to_float(ty, a_bits), to_float(ty, b_bits), 1 << (ty.bits() - 1));
    let number = match op.opcode {
        Opcode::Fneg => return Some(a_bits ^ sign),
        Opcode::Fabs => return Some(a_bits & !sign),
        Opcode::Fcopysign => return Some(a_bits & !sign | b_bits & sign),
        Opcode::Fcmp => return Some(compare(op.float_cc(), a, b).into()),
        Opcode::FcvtToSint | Opcode::FcvtToSintSat => {
            let limit = 1i128 << (op.ty.bits() - 1);
            return (!a.is_nan()).then(|| (a as i128).clamp(-limit, limit - 1) as i64);
        }
        Opcode::FcvtToUint | Opcode::FcvtToUintSat => {
            return (a > -1.0 && (a as u128) >> op.ty.bits() == 0).then_some(a as u64 as i64);
        }
        Opcode::Fadd => a + b,
        Opcode::Fsub => a - b,
        Opcode::Fmul => a * b,
        Opcode::Fdiv => a / b,
        Opcode::Sqrt => a.sqrt(),
        Opcode::Ceil => a.ceil(),
        Opcode::Floor => a.floor(),
        Opcode::Trunc => a.trunc(),
        Opcode::Fpromote | Opcode::Fdemote => a,
        _ => return None,
    };
    (!number.is_nan()).then(|| from_float(op.ty, number))
}

fn compare(condition: FloatCC, a: f64, b: f64) -> bool {
    match condition {
        FloatCC::Ord => !a.is_nan() && !b.is_nan(),
        FloatCC::Eq => a == b,
        FloatCC::One => a.partial_cmp(&b).is_some_and(|order| order.is_ne()),
        FloatCC::Lt => a < b,
        FloatCC::Le => a <= b,
        FloatCC::Gt => a > b,
        FloatCC::Ge => a >= b,
        _ => !compare(condition.inverse(), a, b),
    }
}

fn to_float(ty: Type, bits: i64) -> f64 {
    if ty == Type::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits as u64) }
}

/// The bits of a number rounded to a floating-point type.
pub fn from_float(ty: Type, number: f64) -> i64 {
    if ty == Type::F32 { (number as f32).to_bits().into() } else { number.to_bits() as i64 }
}

/// Builds a constant before `at`.
pub fn build(f: &mut Function, at: Inst, ty: Type, constant: i64) -> Value {
    f.before(at).constant_bits(ty, ty.zero_extend(constant).into())
}
