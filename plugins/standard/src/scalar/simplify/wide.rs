//! 128-bit integers, which live in two registers. Whatever carries nothing from one half to the other at run time is
//! done on the halves, where the other rules apply.

use super::Site;
use crate::support::values::*;
use gantry_plugin::*;

pub fn operation(site: &mut Site, a: Value, b: Value) -> Option<Value> {
    let opcode = site.op.opcode;
    let [low, high] = match opcode {
        Opcode::Iconcat => return concatenate(site, a, b),
        Opcode::Imul => return multiply(site, a, b).or_else(|| multiply(site, b, a)),
        Opcode::Band | Opcode::Bor | Opcode::Bxor if is_in_halves(site.f, a) || is_in_halves(site.f, b) => {
            let (a, b) = (halves(site, a), halves(site, b));
            [0, 1].map(|half| site.binary(opcode, a[half], b[half]))
        }
        Opcode::Ishl | Opcode::Ushr | Opcode::Sshr => match low_constant(site.f, b)? & 127 {
            0 => return Some(a),
            amount => shift(site, a, amount),
        },
        _ => return None,
    };
    Some(site.binary(Opcode::Iconcat, low, high))
}

/// The back end multiplies extended numbers with one instruction.
fn concatenate(site: &mut Site, low: Value, high: Value) -> Option<Value> {
    let is_constant = site.f.int_constant(low).is_some();
    (site.f.int_constant(high) == Some(0) && !is_constant).then(|| site.resized(low, Opcode::Uextend))
}

/// Gives a constant factor the same extension as the other factor, if it fits.
fn multiply(site: &mut Site, extended: Value, factor: Value) -> Option<Value> {
    let f = &*site.f;
    let (op, &[narrow]) = f.definition(extended) else { return None };
    let is_signed = op.opcode == Opcode::Sextend;
    let (low, high) = match f.definition(factor) {
        _ if !is_in_halves(f, extended) || f.ty(narrow) != Type::I64 => return None,
        (own, &[low, high]) if own.opcode == Opcode::Iconcat => (f.int_constant(low)?, f.int_constant(high)?),
        (own, &[small]) if is_in_halves(f, factor) && (own.opcode, f.ty(small)) != (op.opcode, Type::I64) => {
            (f.int_constant(small).filter(|&small| small >= 0 && f.int_constant(narrow).is_none())?, 0)
        }
        _ => return None,
    };
    (high == if is_signed { low >> 63 } else { 0 }).then(|| {
        let low = site.build().iconst(Type::I64, low);
        let factor = site.resized(low, op.opcode);
        site.again([extended, factor])
    })
}

fn shift(site: &mut Site, a: Value, amount: i64) -> [Value; 2] {
    let (opcode, [low, high]) = (site.op.opcode, halves(site, a));
    if amount >= 64 {
        let filler = match opcode {
            Opcode::Sshr => site.with(opcode, high, 63),
            _ => site.build().iconst(Type::I64, 0),
        };
        return match opcode {
            Opcode::Ishl => [filler, site.with(opcode, low, amount - 64)],
            _ => [site.with(opcode, high, amount - 64), filler],
        };
    }
    let up = if opcode == Opcode::Ishl { amount } else { 64 - amount };
    let (from_high, from_low) = (site.with(Opcode::Ishl, high, up), site.with(Opcode::Ushr, low, 64 - up));
    let middle = site.binary(Opcode::Bor, from_high, from_low);
    match opcode {
        Opcode::Ishl => [site.with(opcode, low, amount), middle],
        _ => [middle, site.with(opcode, high, amount)],
    }
}

fn is_in_halves(f: &Function, value: Value) -> bool {
    matches!(f.definition(value).0.opcode, Opcode::Iconcat | Opcode::Uextend | Opcode::Sextend)
}

/// A constant that agrees with an integer of any width in the lowest byte.
fn low_constant(f: &Function, value: Value) -> Option<i64> {
    f.int_constant(if is_in_halves(f, value) { f.definition(value).1[0] } else { value })
}

fn halves(site: &mut Site, value: Value) -> [Value; 2] {
    match site.f.definition(value) {
        (op, &[low, high]) if op.opcode == Opcode::Iconcat => [low, high],
        (op, &[narrow]) if matches!(op.opcode, Opcode::Uextend | Opcode::Sextend) => {
            let low = resize(site.f, site.inst, narrow, Type::I64, op.opcode);
            let is_signed = op.opcode == Opcode::Sextend;
            [low, if is_signed { site.with(Opcode::Sshr, low, 63) } else { site.build().iconst(Type::I64, 0) }]
        }
        _ => {
            let split = site.build().inst(Opcode::Isplit, &[value]);
            [site.f.result(split), site.f.results(split).next_back().unwrap_or_default()]
        }
    }
}
