//! Choices between two values.

use super::Site;
use super::compare::{known_truth, simpler_test};
use crate::support::values::*;
use gantry_plugin::*;

pub fn select(site: &mut Site, condition: Value, a: Value, b: Value) -> Option<Value> {
    if let Some(truth) = known_truth(site.f, condition).or(same_value(site.f, a, b).then_some(true)) {
        return Some(if truth { a } else { b });
    }
    if let Some((simpler, is_opposite)) = simpler_test(site.f, condition) {
        return Some(site.again(if is_opposite { [simpler, b, a] } else { [simpler, a, b] }));
    }
    let arm = |value: Value, index: usize| match site.f.definition(value) {
        (op, args) if op.opcode == Opcode::Select && args[0] == condition => args[index],
        _ => value,
    };
    if (arm(a, 1), arm(b, 2)) != (a, b) {
        return Some(site.again([condition, arm(a, 1), arm(b, 2)]));
    }
    if !is_word(site.ty) {
        return None;
    }
    (of_compared_values(site, condition, a, b))
        .or_else(|| by_arithmetic(site, condition, a, b))
        .or_else(|| of_truths(site, condition, a, b))
}

/// `p ? q : 0` is `p & q` and `p ? 1 : q` is `p | q`, where both are comparisons.
fn of_truths(site: &mut Site, condition: Value, a: Value, b: Value) -> Option<Value> {
    let (opcode, other) = match (site.f.int_constant(a), site.f.int_constant(b)) {
        (None, Some(0)) => (Opcode::Band, a),
        (Some(1), None) => (Opcode::Bor, b),
        _ => return None,
    };
    let other = unary(site.f, other, Opcode::Uextend).unwrap_or(other);
    [condition, other].iter().all(|&value| binary(site.f, value, Opcode::Icmp).is_some()).then(|| {
        let both = site.binary(opcode, condition, other);
        site.resized(both, Opcode::Uextend)
    })
}

/// Minimum, maximum and absolute value.
fn of_compared_values(site: &mut Site, condition: Value, a: Value, b: Value) -> Option<Value> {
    let (f, (x, y)) = (&*site.f, binary(site.f, condition, Opcode::Icmp)?);
    let code = f.definition(condition).0.int_cc();
    if f.int_constant(y) == Some(0) && code.is_signed() {
        let (negative, positive) = if matches!(code, IntCC::Slt | IntCC::Sle) { (a, b) } else { (b, a) };
        if positive == x && unary(f, negative, Opcode::Ineg) == Some(x) {
            return Some(site.build().value(Opcode::Iabs, &[x]));
        }
    }
    let code = if same_value(f, a, x) && same_value(f, b, y) {
        code
    } else if same_value(f, a, y) && same_value(f, b, x) {
        code.swapped()
    } else {
        return None;
    };
    let opcode = match code {
        IntCC::Eq => return Some(b),
        IntCC::Ne => return Some(a),
        IntCC::Slt | IntCC::Sle => Opcode::Smin,
        IntCC::Sgt | IntCC::Sge => Opcode::Smax,
        IntCC::Ult | IntCC::Ule => Opcode::Umin,
        _ => Opcode::Umax,
    };
    Some(site.binary(opcode, a, b))
}

/// A choice between neighbouring numbers adds the condition to the lesser.
fn by_arithmetic(site: &mut Site, condition: Value, a: Value, b: Value) -> Option<Value> {
    let f = &*site.f;
    let is_next = |next: Value, value: Value| match (f.int_constant(next), f.int_constant(value)) {
        (Some(next), Some(value)) => (next, value) == (1, 0),
        _ => with_constant(f, next, Opcode::Iadd) == Some((value, 1)) && f.use_count(next) == 1,
    };
    if !is_word(f.ty(condition)) {
        return None;
    }
    let (code, lesser) = if is_next(a, b) {
        (IntCC::Ne, b)
    } else if is_next(b, a) {
        (IntCC::Eq, a)
    } else {
        return None;
    };
    let truth = site.build().icmp_imm(code, condition, 0);
    let step = site.resized(truth, Opcode::Uextend);
    Some(site.binary(Opcode::Iadd, lesser, step))
}

/// `x + (x ? 0 : y)` is `x ? x : y`.
pub fn sum_with_choice(site: &mut Site, x: Value, choice: Value) -> Option<Value> {
    let (op, &[tested, zero, y]) = site.f.definition(choice) else { return None };
    (op.opcode == Opcode::Select && tested == x && site.f.int_constant(zero) == Some(0))
        .then(|| site.build().select(x, x, y))
}

pub fn extreme(site: &mut Site, a: Value, b: Value) -> Option<Value> {
    let first_wins = match site.op.opcode {
        Opcode::Smin => IntCC::Sle,
        Opcode::Smax => IntCC::Sge,
        Opcode::Umin => IntCC::Ule,
        _ => IntCC::Uge,
    };
    let is_first = a == b || Range::of_value(site.f, a, 3).compare(first_wins, Range::of_value(site.f, b, 3))?;
    Some(if is_first { a } else { b })
}
