//! Floating-point identities that hold exactly.

use super::Site;
use crate::support::values::*;
use gantry_plugin::fold::{float_constant, from_float, reads_rounding_mode};
use gantry_plugin::*;

pub fn unary_operation(site: &mut Site, a: Value) -> Option<Value> {
    let narrow = unary(site.f, a, Opcode::Fpromote).filter(|&x| site.f.ty(x) == Type::F32 && site.is_used_once(a));
    match site.op.opcode {
        // These are exact, so `fabs` of a `float` need not leave that type.
        opcode @ (Opcode::Fabs | Opcode::Floor | Opcode::Ceil | Opcode::Trunc) if let Some(x) = narrow => {
            let (result, ty) = (site.build().value(opcode, &[x]), site.ty);
            Some(site.build().value(Op::typed(Opcode::Fpromote, ty), &[result]))
        }
        Opcode::Fneg => unary(site.f, a, Opcode::Fneg),
        Opcode::Fabs => {
            let x = unary(site.f, a, Opcode::Fneg).or_else(|| unary(site.f, a, Opcode::Fabs))?;
            Some(site.again([x]))
        }
        Opcode::Fdemote if !may_signal(site.f) => {
            unary(site.f, a, Opcode::Fpromote).filter(|&x| site.f.ty(x) == site.ty)
        }
        _ => None,
    }
}

pub fn binary_operation(site: &mut Site, a: Value, b: Value) -> Option<Value> {
    let negated = |value: Value| unary(site.f, value, Opcode::Fneg);
    match (site.op.opcode, negated(a), negated(b)) {
        (Opcode::Fadd, _, Some(y)) => return Some(site.binary(Opcode::Fsub, a, y)),
        (Opcode::Fadd, Some(x), _) => return Some(site.binary(Opcode::Fsub, b, x)),
        (Opcode::Fsub, _, Some(y)) => return Some(site.binary(Opcode::Fadd, a, y)),
        (Opcode::Fmul | Opcode::Fdiv, Some(x), Some(y)) => return Some(site.again([x, y])),
        _ => {}
    }
    let constant = float_constant(site.f, b).filter(|_| !reads_rounding_mode(site.f, site.inst))?;
    match site.op.opcode {
        Opcode::Fmul if constant == 2.0 => Some(site.binary(Opcode::Fadd, a, a)),
        _ if may_signal(site.f) => None,
        Opcode::Fmul | Opcode::Fdiv if constant == 1.0 => Some(a),
        Opcode::Fmul | Opcode::Fdiv if constant == -1.0 => Some(site.build().fneg(a)),
        Opcode::Fadd if constant == 0.0 && constant.is_sign_negative() => Some(a),
        Opcode::Fsub if constant == 0.0 && constant.is_sign_positive() => Some(a),
        Opcode::Fdiv if has_reciprocal(site.f, constant) => {
            let reciprocal = site.constant(from_float(site.ty, 1.0 / constant));
            Some(site.binary(Opcode::Fmul, a, reciprocal))
        }
        _ => None,
    }
}

/// A magnitude is never negative, and promotion changes no order.
pub fn compare(site: &mut Site, a: Value, b: Value) -> Option<Value> {
    let is_against_zero = matches!(site.f.ty(b), Type::F32 | Type::F64) && float_constant(site.f, b) == Some(0.0);
    if is_against_zero && site.op.float_cc() == FloatCC::Lt && is_never_negative(site.f, a, 6) && !may_signal(site.f) {
        return Some(site.constant(0));
    }
    let narrow = |value: Value| {
        unary(site.f, value, Opcode::Fpromote).filter(|&x| (site.f.ty(x), site.f.ty(value)) == (Type::F32, Type::F64))
    };
    let x = narrow(a)?;
    let y = match narrow(b) {
        Some(y) => y,
        None => float_constant(site.f, b)
            .filter(|&number| f64::from(number as f32) == number)
            .map(|number| site.build().f32const(number as f32))?,
    };
    Some(site.again([x, y]))
}

/// Whether a number is zero, positive or NaN, as a sum of squares is. `sqrt` of it needs no call to set `errno`.
fn is_never_negative(f: &Function, value: Value, depth: u32) -> bool {
    let (op, args) = f.definition(value);
    let cannot_wrap = || f.ty(value).is_float() || value_flags(f, value).contains(InstFlags::NO_SIGNED_WRAP);
    let are_all = || depth > 0 && args.iter().all(|&arg| is_never_negative(f, arg, depth - 1));
    match op.opcode {
        Opcode::Fabs | Opcode::FcvtFromUint | Opcode::Uextend => true,
        Opcode::Iconst => op.imm >= 0,
        Opcode::Select => depth > 0 && args[1..].iter().all(|&arm| is_never_negative(f, arm, depth - 1)),
        Opcode::F32const | Opcode::F64const => float_constant(f, value).is_some_and(|number| number >= 0.0),
        Opcode::Fmul | Opcode::Imul => cannot_wrap() && (args[0] == args[1] || are_all()),
        Opcode::Fadd | Opcode::Iadd => cannot_wrap() && are_all(),
        Opcode::Fpromote | Opcode::Fdemote | Opcode::FcvtFromSint | Opcode::Sextend => are_all(),
        _ => false,
    }
}

/// Whether an operation that leaves every number as it is may still have a NaN to make quiet.
fn may_signal(f: &Function) -> bool {
    f.flags().contains(FunctionFlags::SIGNALING_NANS)
}

/// The reciprocal of a modest power of two is exact in either format.
fn has_reciprocal(f: &Function, divisor: f64) -> bool {
    let is_power_of_two = divisor.to_bits() << 12 == 0;
    (1e-30..1e30).contains(&divisor.abs()) && (is_power_of_two || f.flags().contains(FunctionFlags::FAST_MATH))
}
