//! Bitwise operations.

use super::Site;
use super::compare::inverted;
use crate::support::values::*;
use gantry_plugin::bits::{ignoring_others, possible_bits};
use gantry_plugin::condition::{Condition, interval};
use gantry_plugin::*;

pub fn and(site: &mut Site, a: Value, b: Value) -> Option<Value> {
    let Some(constant) = site.f.int_constant(b) else {
        return if a == b { Some(a) } else { on_narrower(site, a, b).or_else(|| range_check(site, a, b)) };
    };
    let (kept, possible) = (site.ty.zero_extend(constant), possible_bits(site.f, a));
    if possible & kept == 0 {
        return Some(site.constant(0));
    }
    if possible & !kept == 0 {
        return Some(a);
    }
    if let Some(simpler) = ignoring_others(site.f, a, kept) {
        return Some(site.again([simpler, b]));
    }
    // A field that is only tested can be tested where it lies.
    if let Some((x, amount)) = shifted(site.f, a, Opcode::Ushr).or_else(|| shifted(site.f, a, Opcode::Sshr))
        && amount + kept.ilog2() < site.ty.bits().min(31)
        && site.is_used_once(a)
        && is_only_tested(site.f, site.f.result(site.inst))
    {
        return Some(site.with(Opcode::Band, x, constant << amount));
    }
    if with_constant(site.f, a, Opcode::Bor).is_some_and(|(_, set)| constant & !set == 0) {
        return Some(b);
    }
    if let Some(x) =
        unary(site.f, a, Opcode::Sextend).filter(|&x| kept & !mask(site.f.ty(x)) == 0 && site.is_used_once(a))
    {
        let extended = site.resized(x, Opcode::Uextend);
        return Some(site.again([extended, b]));
    }
    join_constants(site, a, constant, |x, y| x & y)
}

pub fn or(site: &mut Site, a: Value, b: Value) -> Option<Value> {
    let Some(constant) = site.f.int_constant(b) else {
        if a == b {
            return Some(a);
        }
        return rotation(site, a, b)
            .or_else(|| join_masks(site, a, b))
            .or_else(|| on_narrower(site, a, b))
            .or_else(|| range_check(site, a, b));
    };
    let set = site.ty.zero_extend(constant);
    if set == 0 {
        return Some(a);
    }
    if possible_bits(site.f, a) & !set == 0 {
        return Some(b);
    }
    if let Some(simpler) = ignoring_others(site.f, a, !set & mask(site.ty)) {
        return Some(site.again([simpler, b]));
    }
    join_constants(site, a, constant, |x, y| x | y)
}

pub fn xor(site: &mut Site, a: Value, b: Value) -> Option<Value> {
    if a == b {
        return Some(site.constant(0));
    }
    for (x, y) in [(a, b), (b, a)] {
        match binary(site.f, x, Opcode::Bxor) {
            Some((p, q)) if p == y => return Some(q),
            Some((p, q)) if q == y => return Some(p),
            _ => {}
        }
    }
    match site.f.int_constant(b) {
        None => rotation(site, a, b).or_else(|| on_narrower(site, a, b)),
        Some(0) => Some(a),
        Some(-1) => Some(site.build().bnot(a)),
        Some(1) if let Some(opposite) = inverted(site, unary(site.f, a, Opcode::Uextend).unwrap_or(a)) => {
            Some(site.resized(opposite, Opcode::Uextend))
        }
        Some(constant) => join_constants(site, a, constant, |x, y| x ^ y),
    }
}

fn join_constants(site: &mut Site, a: Value, constant: i64, join: fn(i64, i64) -> i64) -> Option<Value> {
    let (x, first) = with_constant(site.f, a, site.op.opcode)?;
    Some(site.with(site.op.opcode, x, join(first, constant)))
}

/// `(x & m) | (x & n)`
fn join_masks(site: &mut Site, a: Value, b: Value) -> Option<Value> {
    let ((x, m), (y, n)) = (with_constant(site.f, a, Opcode::Band)?, with_constant(site.f, b, Opcode::Band)?);
    (x == y).then(|| site.with(Opcode::Band, x, m | n))
}

/// Works on two truth values before they are extended.
fn on_narrower(site: &mut Site, a: Value, b: Value) -> Option<Value> {
    let (x, y) = (unary(site.f, a, Opcode::Uextend)?, unary(site.f, b, Opcode::Uextend)?);
    let is_truth = |value: Value| matches!(site.f.definition(value).0.opcode, Opcode::Icmp | Opcode::Fcmp);
    if !is_truth(x) || !is_truth(y) {
        return None;
    }
    let narrow = site.binary(site.op.opcode, x, y);
    Some(site.resized(narrow, Opcode::Uextend))
}

/// `low <= x && x <= high`, or its opposite, as one unsigned comparison.
fn range_check(site: &mut Site, a: Value, b: Value) -> Option<Value> {
    let is_and = site.op.opcode == Opcode::Band;
    let inside = |value: Value| {
        binary(site.f, value, Opcode::Icmp).filter(|&(left, _)| is_word(site.f.ty(left)))?;
        let condition = Condition::of(site.f, value);
        Some(if is_and { condition } else { condition.inverse() })
    };
    let (x, low, high) = interval(site.f, inside(a)?, inside(b)?)?;
    let distance = site.with(Opcode::Iadd, x, low.wrapping_neg());
    Some(site.build().icmp_imm(if is_and { IntCC::Ule } else { IntCC::Ugt }, distance, high.wrapping_sub(low)))
}

/// `x << n` joined with `x >> (width - n)`.
pub fn rotation(site: &mut Site, a: Value, b: Value) -> Option<Value> {
    let parts = |a, b| binary(site.f, a, Opcode::Ishl).zip(binary(site.f, b, Opcode::Ushr));
    let ((x, left), (_, right)) = parts(a, b).or_else(|| parts(b, a)).filter(|((x, _), (y, _))| x == y)?;
    let (f, width) = (&*site.f, i64::from(site.ty.bits()));
    if let (Some(left), Some(right)) = (f.int_constant(left), f.int_constant(right)) {
        return ((1..width).contains(&left) && right == width - left).then(|| site.with(Opcode::Rotl, x, left));
    }
    let is_complement = |of: Value, amount: Value| {
        let from_width = |(whole, part)| part == of && f.int_constant(whole).is_some_and(|whole| whole % width == 0);
        unary(f, amount, Opcode::Ineg) == Some(of) || binary(f, amount, Opcode::Isub).is_some_and(from_width)
    };
    // With an amount of zero both halves are `x`, which only `bor` joins into `x`.
    match site.op.opcode {
        Opcode::Bor if is_complement(left, right) => Some(site.binary(Opcode::Rotl, x, left)),
        Opcode::Bor if is_complement(right, left) => Some(site.binary(Opcode::Rotr, x, right)),
        _ => None,
    }
}
