//! Integer comparisons.

use super::Site;
use super::arithmetic::distance;
use crate::support::values::*;
use gantry_plugin::bits::{is_boolean, possible_bits};
use gantry_plugin::*;

pub fn compare(site: &mut Site, a: Value, b: Value) -> Option<Value> {
    let code = site.op.int_cc();
    if let Some(holds) = known_outcome(site.f, code, a, b) {
        return Some(site.constant(holds.into()));
    }
    if site.f.int_constant(a).is_some() {
        return Some(site.build().icmp(code.swapped(), b, a));
    }
    if let Some(constant) = site.f.int_constant(b) {
        return with_a_constant(site, code, a, constant);
    }
    let ((left, &[x]), (right, &[y])) = (site.f.definition(a), site.f.definition(b)) else { return None };
    let is_worthwhile = site.f.ty(x) == Type::I32 || (site.is_used_once(a) && site.is_used_once(b));
    match left.opcode {
        _ if left.opcode != right.opcode || site.f.ty(x) != site.f.ty(y) || !is_worthwhile => None,
        Opcode::Sextend => Some(site.build().icmp(code, x, y)),
        Opcode::Uextend => Some(site.build().icmp(unsigned(code), x, y)),
        _ => None,
    }
}

fn is_equality(code: IntCC) -> bool {
    matches!(code, IntCC::Eq | IntCC::Ne)
}

fn unsigned(code: IntCC) -> IntCC {
    match code {
        IntCC::Slt => IntCC::Ult,
        IntCC::Sle => IntCC::Ule,
        IntCC::Sgt => IntCC::Ugt,
        IntCC::Sge => IntCC::Uge,
        _ => code,
    }
}

fn known_outcome(f: &Function, code: IntCC, a: Value, b: Value) -> Option<bool> {
    if let Some(difference) = distance(f, a, b).filter(|difference| difference.unsigned_abs() < 1 << 32) {
        return Some(code.holds((1 << 32) + difference, 1 << 32));
    }
    // Two sums of one value compare as their constants do, if wrapping cannot matter.
    let as_sum = |value: Value| {
        let is_exact =
            || is_equality(code) || (code.is_signed() && value_flags(f, value).contains(InstFlags::NO_SIGNED_WRAP));
        with_constant(f, value, Opcode::Iadd).filter(|_| is_exact()).unwrap_or((value, 0))
    };
    let ((x, first), (y, second)) = (as_sum(a), as_sum(b));
    if x == y {
        return Some(code.holds(first, second));
    }
    if is_equality(code) && are_distinct_objects(f, a, b) {
        return Some(code == IntCC::Ne);
    }
    let constant = f.int_constant(b)?;
    let ty = f.ty(a);
    if is_equality(code) && ty.zero_extend(constant) & !possible_bits(f, a) != 0 {
        return Some(code == IntCC::Ne);
    }
    Range::of_value(f, a, 3).compare(code, Range::constant(ty, constant))
}

/// Whether two values are the addresses of different functions or objects that nothing can make one.
fn are_distinct_objects(f: &Function, a: Value, b: Value) -> bool {
    let object = |value: Value| {
        let op = literal(f, value)?;
        let info = f.symbols().info(op.symbol()?);
        let is_inside = match info.kind {
            SymbolKind::Function => op.imm == 0,
            SymbolKind::Data => {
                (0..info.size as i64).contains(&op.imm) && !info.data_flags.contains(DataFlags::MERGEABLE)
            }
            _ => false,
        };
        (is_inside && info.is_final()).then_some(op.entity)
    };
    object(a).zip(object(b)).is_some_and(|(a, b)| a != b)
}

fn with_a_constant(site: &mut Site, code: IntCC, a: Value, constant: i64) -> Option<Value> {
    match (code, constant) {
        (IntCC::Ugt, 0) | (IntCC::Uge, 1) => return Some(site.build().icmp_imm(IntCC::Ne, a, 0)),
        (IntCC::Ule, 0) | (IntCC::Ult, 1) => return Some(site.build().icmp_imm(IntCC::Eq, a, 0)),
        (IntCC::Ne, 0) | (IntCC::Eq, 1) | (IntCC::Sgt, 0) if is_boolean(site.f, a) => {
            return Some(site.resized(a, Opcode::Uextend));
        }
        (IntCC::Ne, 1) if is_boolean(site.f, a) => return Some(site.build().icmp_imm(IntCC::Eq, a, 0)),
        (IntCC::Eq, 0) if let Some(opposite) = inverted(site, a) => return Some(opposite),
        _ => {}
    }
    let (op, args) = site.f.definition(a);
    let is_sole = site.is_used_once(a);
    match (op.opcode, args) {
        (Opcode::Uextend | Opcode::Sextend, &[x]) => {
            let (narrow, is_signed) = (site.f.ty(x), op.opcode == Opcode::Sextend);
            let fits =
                constant == if is_signed { narrow.sign_extend(constant) } else { narrow.zero_extend(constant) as i64 };
            let is_worthwhile = is_sole || is_boolean(site.f, x);
            (fits && is_worthwhile)
                .then(|| site.build().icmp_imm(if is_signed { code } else { unsigned(code) }, x, constant))
        }
        (Opcode::Select, &[condition, x, y]) => {
            let (x, y) = (site.f.int_constant(x)?, site.f.int_constant(y)?);
            let (x, y) = (site.constant(code.holds(x, constant).into()), site.constant(code.holds(y, constant).into()));
            Some(site.build().select(condition, x, y))
        }
        (Opcode::Iadd, &[x, y]) if is_sole => {
            let moved = i128::from(constant) - i128::from(site.f.int_constant(y)?);
            let fits = i128::from(op.ty.sign_extend(moved as i64)) == moved;
            let is_exact = code.is_signed() && fits && value_flags(site.f, a).contains(InstFlags::NO_SIGNED_WRAP);
            (is_equality(code) || is_exact).then(|| site.build().icmp_imm(code, x, moved as i64))
        }
        (Opcode::Isub | Opcode::Bxor, &[x, y]) if is_sole && constant == 0 => {
            let is_exact = code.is_signed() && value_flags(site.f, a).contains(InstFlags::NO_SIGNED_WRAP);
            (is_equality(code) || is_exact).then(|| site.build().icmp(code, x, y))
        }
        (Opcode::Srem, &[x, by]) if is_sole && is_equality(code) && constant > 0 => {
            let power = site.f.int_constant(by).filter(|&power| power > 0 && power.count_ones() == 1)?;
            let sign_and_rest = site.with(Opcode::Band, x, Range::full(op.ty).signed.0 | (power - 1));
            Some(site.again([sign_and_rest, site.f.args(site.inst)[1]]))
        }
        (Opcode::Band, &[_, bit]) if is_equality(code) && op.ty.zero_extend(constant).is_power_of_two() => {
            (site.f.int_constant(bit) == Some(constant)).then(|| site.build().icmp_imm(code.inverse(), a, 0))
        }
        _ => None,
    }
}

/// The opposite of a comparison.
pub fn inverted(site: &mut Site, value: Value) -> Option<Value> {
    let (op, &[a, b]) = site.f.definition(value) else { return None };
    match op.opcode {
        Opcode::Icmp => Some(site.build().icmp(op.int_cc().inverse(), a, b)),
        // Not every target has the opposite of an ordered inequality as one instruction.
        Opcode::Fcmp if matches!(op.float_cc(), FloatCC::Eq | FloatCC::Ne) => {
            Some(site.build().fcmp(op.float_cc().inverse(), a, b))
        }
        _ => None,
    }
}

/// A simpler value to test in place of `tested`, and whether it is nonzero in the opposite cases.
pub fn simpler_test(f: &Function, tested: Value) -> Option<(Value, bool)> {
    let is_sole = f.use_count(tested) == 1;
    let (op, args) = f.definition(tested);
    match (op.opcode, args) {
        (Opcode::Uextend | Opcode::Sextend, &[x]) if is_sole || is_boolean(f, x) => Some((x, false)),
        (Opcode::Ineg | Opcode::Bmask, &[x]) => Some((x, false)),
        (Opcode::Ireduce, &[x]) if is_word(f.ty(x)) && possible_bits(f, x) & !mask(op.ty) == 0 => Some((x, false)),
        (Opcode::Icmp, &[x, zero]) if is_equality(op.int_cc()) && f.int_constant(zero) == Some(0) => {
            Some((x, op.int_cc() == IntCC::Eq))
        }
        (Opcode::Bxor, &[x, one]) if f.int_constant(one) == Some(1) && is_boolean(f, x) => Some((x, true)),
        (Opcode::Select, &[condition, x, y]) => {
            let (x, y) = (f.int_constant(x)? != 0, f.int_constant(y)? != 0);
            (x != y).then_some((condition, y))
        }
        _ => None,
    }
}

/// Whether a value is nonzero, if that is plain from how it is computed.
pub fn known_truth(f: &Function, tested: Value) -> Option<bool> {
    is_word(f.ty(tested)).then(|| Range::of_value(f, tested, 1).truth())?
}
