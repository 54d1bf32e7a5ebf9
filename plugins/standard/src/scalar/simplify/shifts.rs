//! Shifts and rotations.

use super::Site;
use crate::support::values::*;
use gantry_plugin::bits::{ignoring_others, is_non_negative, possible_bits};
use gantry_plugin::*;

pub fn shift(site: &mut Site, a: Value, b: Value) -> Option<Value> {
    let (opcode, width) = (site.op.opcode, site.ty.bits());
    if site.f.int_constant(a).is_some_and(|bits| bits == 0 || (bits == -1 && opcode == Opcode::Sshr)) {
        return Some(a);
    }
    if opcode == Opcode::Sshr && is_non_negative(site.f, a) {
        let logical = site.binary(Opcode::Ushr, a, b);
        return Some(site.flagged(logical, site.flags()));
    }
    let Some(amount) = site.f.int_constant(b) else {
        // An amount may have any integer type, and only its low bits count.
        let is_multiple = |whole: Value| site.f.int_constant(whole).is_some_and(|whole| whole % i64::from(width) == 0);
        if let Some((_, part)) = binary(site.f, b, Opcode::Isub).filter(|&(whole, _)| is_multiple(whole)) {
            let negated = site.build().ineg(part);
            return Some(site.keeping_flags([a, negated]));
        }
        let resized = unary(site.f, b, Opcode::Uextend).or_else(|| unary(site.f, b, Opcode::Sextend));
        let simpler =
            ignoring_others(site.f, b, u64::from(width - 1)).or(resized.filter(|&x| site.f.ty(x) == Type::I32))?;
        return Some(site.keeping_flags([a, simpler]));
    };
    match (opcode, amount as u32 & (width - 1)) {
        (_, 0) => Some(a),
        (Opcode::Ishl, amount) => left(site, a, amount),
        (Opcode::Ushr, amount) => logical_right(site, a, amount),
        (Opcode::Sshr, amount) => arithmetic_right(site, a, amount),
        _ => None,
    }
}

fn twice(site: &mut Site, x: Value, total: u32) -> Value {
    if total < site.ty.bits() { site.with(site.op.opcode, x, total.into()) } else { site.constant(0) }
}

/// Drops whatever changes only bits that are shifted out.
fn keeping(site: &mut Site, a: Value, amount: u32, wanted: u64) -> Option<Value> {
    if possible_bits(site.f, a) & wanted == 0 {
        return Some(site.constant(0));
    }
    let simpler = ignoring_others(site.f, a, wanted)?;
    Some(site.with(site.op.opcode, simpler, amount.into()))
}

fn left(site: &mut Site, a: Value, amount: u32) -> Option<Value> {
    if let Some((x, first)) = shifted(site.f, a, Opcode::Ishl) {
        let (flags, fits) = (site.flags() & value_flags(site.f, a), first + amount < site.ty.bits());
        let both = twice(site, x, first + amount);
        return Some(site.flagged(both, if fits { flags } else { InstFlags::EMPTY }));
    }
    match shifted(site.f, a, Opcode::Ushr).or_else(|| shifted(site.f, a, Opcode::Sshr)) {
        Some((x, first)) if first == amount && value_flags(site.f, a).contains(InstFlags::EXACT) => Some(x),
        Some((x, first)) if first == amount && amount < 32 && site.is_used_once(a) => {
            Some(site.with(Opcode::Band, x, -1 << amount))
        }
        _ => {
            keeping(site, a, amount, mask(site.ty) >> amount).or_else(|| super::arithmetic::scale(site, a, 1 << amount))
        }
    }
}

fn logical_right(site: &mut Site, a: Value, amount: u32) -> Option<Value> {
    if let Some((x, first)) = shifted(site.f, a, Opcode::Ushr) {
        return Some(twice(site, x, first + amount));
    }
    if let Some((x, _)) = shifted(site.f, a, Opcode::Ishl).filter(|&(_, first)| first == amount) {
        let kept = mask(site.ty) >> amount;
        if kept >> 31 == 0 || possible_bits(site.f, x) & !kept == 0 {
            return Some(site.with(Opcode::Band, x, kept as i64));
        }
    }
    keeping(site, a, amount, mask(site.ty) >> amount << amount)
}

fn arithmetic_right(site: &mut Site, a: Value, amount: u32) -> Option<Value> {
    let width = site.ty.bits();
    if let Some((x, first)) = shifted(site.f, a, Opcode::Sshr) {
        return Some(site.with(Opcode::Sshr, x, (first + amount).min(width - 1).into()));
    }
    if let Some((x, _)) = shifted(site.f, a, Opcode::Ishl).filter(|&(_, first)| first == amount) {
        // Much code shifts into the sign bit on purpose, so a shift's promise not to wrap is trusted only if it
        // came from scaling an index.
        if site.flags().contains(InstFlags::EXACT) && value_flags(site.f, a).contains(InstFlags::NO_SIGNED_WRAP) {
            return Some(x);
        }
        if let Some(narrow) = Type::int((width - amount) / 8).filter(|_| amount.is_multiple_of(8)) {
            let low = site.build().ireduce(narrow, x);
            return Some(site.resized(low, Opcode::Sextend));
        }
    }
    keeping(site, a, amount, mask(site.ty) >> amount << amount)
}
