//! Which bits of an integer can be set, and which ones matter.

use super::values::*;
use crate::*;

const DEPTH: u32 = 5;

/// The bits of a word that may be one.
pub fn possible_bits(f: &Function, value: Value) -> u64 {
    search(f, value, DEPTH)
}

/// Whether a value is always 0 or 1.
pub fn is_boolean(f: &Function, value: Value) -> bool {
    is_word(f.ty(value)) && possible_bits(f, value) <= 1
}

/// Whether a word's sign bit is always clear.
pub fn is_non_negative(f: &Function, value: Value) -> bool {
    possible_bits(f, value) >> (f.ty(value).bits() - 1) == 0
}

/// All ones up to the highest bit that is set.
#[inline]
pub fn fill_down(bits: u64) -> u64 {
    u64::MAX.checked_shr(bits.leading_zeros()).unwrap_or(0)
}

fn above(zeros: u32) -> u64 {
    u64::MAX.checked_shl(zeros).unwrap_or(0)
}

fn search(f: &Function, value: Value, depth: u32) -> u64 {
    let (ty, (op, args)) = (f.ty(value), f.definition(value));
    let all = mask(ty);
    match op.opcode {
        Opcode::Iconst => return op.imm as u64 & all,
        Opcode::Icmp | Opcode::Fcmp => return 1,
        _ if depth == 0 || args.is_empty() || !is_word(f.ty(args[0])) => return all,
        _ => {}
    }
    let arg = |index: usize| search(f, args[index], depth - 1);
    let amount = || f.int_constant(args[1]).map(|amount| amount as u32 & (ty.bits() - 1));
    let bounded = |most: Option<u64>| most.map_or(all, fill_down);
    all & match op.opcode {
        Opcode::Band => arg(0) & arg(1),
        Opcode::Bor | Opcode::Bxor => arg(0) | arg(1),
        Opcode::Select => arg(1) | arg(2),
        Opcode::Umax | Opcode::Smax | Opcode::Smin => arg(0) | arg(1),
        Opcode::Umin => fill_down(arg(0).min(arg(1))),
        Opcode::Uextend | Opcode::Ireduce => arg(0),
        Opcode::Sextend => f.ty(args[0]).sign_extend(arg(0) as i64) as u64,
        Opcode::Ishl => amount().map_or(all, |amount| arg(0) << amount),
        Opcode::Ushr => amount().map_or_else(|| fill_down(arg(0)), |amount| arg(0) >> amount),
        Opcode::Sshr => amount().map_or(all, |amount| (ty.sign_extend(arg(0) as i64) >> amount) as u64),
        Opcode::Iadd => {
            let (a, b) = (arg(0), arg(1));
            bounded(a.checked_add(b)) & above((a | b).trailing_zeros())
        }
        Opcode::Imul => {
            let (a, b) = (arg(0), arg(1));
            bounded(a.checked_mul(b)) & above(a.trailing_zeros() + b.trailing_zeros())
        }
        Opcode::Udiv => fill_down(arg(0)),
        Opcode::Urem => fill_down(arg(1)),
        Opcode::Clz | Opcode::Ctz | Opcode::Popcnt => fill_down(ty.bits().into()),
        Opcode::Uload8 => 0xff,
        Opcode::Uload16 => 0xffff,
        Opcode::Uload32 => 0xffff_ffff,
        _ => all,
    }
}

/// An earlier value of the same type that agrees with a word in the `wanted` bits.
pub fn ignoring_others(f: &Function, value: Value, wanted: u64) -> Option<Value> {
    let (op, args) = f.definition(value);
    let without_idle_operand =
        |wanted: u64| (0..2).find(|&idle| possible_bits(f, args[1 - idle]) & wanted == 0).map(|kept| args[kept]);
    match op.opcode {
        Opcode::Bor | Opcode::Bxor => without_idle_operand(wanted),
        Opcode::Iadd if fill_down(wanted) != mask(op.ty) => without_idle_operand(fill_down(wanted)),
        Opcode::Band => (wanted & !(f.int_constant(args[1])? as u64) == 0).then_some(args[0]),
        Opcode::Uextend | Opcode::Sextend if wanted & !mask(f.ty(args[0])) == 0 => {
            unary(f, args[0], Opcode::Ireduce).filter(|&whole| f.ty(whole) == op.ty)
        }
        _ => None,
    }
}
