//! Changes of width and of type.

use super::Site;
use crate::support::values::*;
use gantry_plugin::bits::{ignoring_others, is_non_negative, possible_bits};
use gantry_plugin::*;

pub fn extend(site: &mut Site, a: Value) -> Option<Value> {
    let (opcode, narrow) = (site.op.opcode, site.f.ty(a));
    if let Some(x) = unary(site.f, a, opcode) {
        return Some(site.again([x]));
    }
    if opcode == Opcode::Sextend && is_non_negative(site.f, a) {
        return Some(site.resized(a, Opcode::Uextend));
    }
    if let Some(whole) = unary(site.f, a, Opcode::Ireduce).filter(|&whole| is_word(site.f.ty(whole))) {
        let loses_nothing = match opcode {
            Opcode::Uextend => possible_bits(site.f, whole) & !mask(narrow) == 0,
            _ => shifted(site.f, whole, Opcode::Sshr)
                .is_some_and(|(_, by)| site.f.ty(whole).bits() - by <= narrow.bits()),
        };
        return loses_nothing.then(|| site.resized(whole, opcode));
    }
    // In `p[i + 1]` the constant can become the offset of the access.
    let (x, constant) = site.sole_with_constant(a, Opcode::Iadd)?;
    let is_scaled = |user: Inst| matches!(site.f.opcode(user), Opcode::Iadd | Opcode::Ishl | Opcode::Imul);
    let is_index = site.ty == Type::I64 && site.f.users(site.f.result(site.inst)).all(is_scaled);
    if opcode != Opcode::Sextend || !is_index || !value_flags(site.f, a).contains(InstFlags::NO_SIGNED_WRAP) {
        return None;
    }
    let wide = site.again([x]);
    Some(site.with(Opcode::Iadd, wide, constant))
}

pub fn reduce(site: &mut Site, a: Value) -> Option<Value> {
    let (op, args) = site.f.definition(a);
    match (op.opcode, args) {
        (Opcode::Ireduce | Opcode::Uextend | Opcode::Sextend, &[x]) => return Some(site.resized(x, op.opcode)),
        (Opcode::Iconcat, &[low, _]) if site.f.ty(low).bits() >= site.ty.bits() => {
            return Some(site.resized(low, op.opcode));
        }
        _ if site.f.ty(a) == Type::I128 => return None,
        _ => {}
    }
    if let Some(simpler) = ignoring_others(site.f, a, mask(site.ty)) {
        return Some(site.again([simpler]));
    }
    if possible_bits(site.f, a) & mask(site.ty) == 0 {
        return Some(site.constant(0));
    }
    narrow_operation(site, a)
}

/// Does in the narrow type what C did in `int`, where both operands started out narrow.
fn narrow_operation(site: &mut Site, a: Value) -> Option<Value> {
    let (op, &[x, y]) = site.f.definition(a) else { return None };
    let is_modular = matches!(op.opcode, Opcode::Iadd | Opcode::Isub | Opcode::Band | Opcode::Bor | Opcode::Bxor);
    let was_narrow = |value: Value| match site.f.definition(value) {
        (op, &[narrow]) if matches!(op.opcode, Opcode::Uextend | Opcode::Sextend) => {
            site.f.ty(narrow) == site.ty && (site.is_used_once(value) || site.ty == Type::I32)
        }
        (op, _) => op.opcode == Opcode::Iconst,
    };
    if !is_modular || !site.is_used_once(a) || !was_narrow(x) || !was_narrow(y) {
        return None;
    }
    let (x, y) = (site.again([x]), site.again([y]));
    Some(site.binary(op.opcode, x, y))
}

pub fn bitcast(site: &mut Site, a: Value) -> Option<Value> {
    let is_little = |op: Op| !op.mem_flags().contains(MemFlags::BIG);
    if site.f.ty(a) == site.ty {
        return Some(a);
    }
    if let Some(bytes) =
        site.f.vector_bytes(a).filter(|_| is_little(site.op) && site.ty.is_vector() && site.ty.bytes() >= 16)
    {
        let ty = site.ty;
        return Some(site.build().vector_constant(ty, &bytes));
    }
    let x = unary(site.f, a, Opcode::Bitcast).filter(|_| is_little(site.op) && is_little(site.f.definition(a).0))?;
    can_extract(site.f.ty(x), site.ty).then(|| reinterpret(site.f, site.inst, x, site.ty))
}
