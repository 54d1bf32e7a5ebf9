//! Sums, products and quotients.

use super::Site;
use crate::support::values::*;
use gantry_plugin::bits::is_non_negative;
use gantry_plugin::*;

pub fn add(site: &mut Site, a: Value, b: Value) -> Option<Value> {
    if let Some(constant) = site.f.int_constant(b) {
        return add_constant(site, a, constant);
    }
    for (x, y) in [(a, b), (b, a)] {
        if let Some(negated) = unary(site.f, y, Opcode::Ineg) {
            return Some(site.moving(Opcode::Isub, x, negated));
        }
        if let Some((minuend, _)) = binary(site.f, x, Opcode::Isub).filter(|&(_, subtrahend)| subtrahend == y) {
            return Some(minuend);
        }
        if let Some(choice) = super::select::sum_with_choice(site, x, y) {
            return Some(choice);
        }
        if let Some((inner, constant)) = outer_constant(site, x) {
            let sum = if x == a { site.moving(Opcode::Iadd, inner, y) } else { site.moving(Opcode::Iadd, y, inner) };
            return Some(site.with(Opcode::Iadd, sum, constant));
        }
    }
    super::logic::rotation(site, a, b)
}

/// The parts of an operand `x + constant` whose constant should move outward, where an access can take it as its offset.
pub fn outer_constant(site: &Site, operand: Value) -> Option<(Value, i64)> {
    site.sole_with_constant(operand, Opcode::Iadd)
        .filter(|&(_, constant)| site.ty == Type::I64 && constant.unsigned_abs() < 1 << 24)
}

fn add_constant(site: &mut Site, a: Value, constant: i64) -> Option<Value> {
    if constant == 0 {
        return Some(a);
    }
    if let Some((x, first)) = with_constant(site.f, a, Opcode::Iadd) {
        let fits = first.checked_add(constant).is_some_and(|sum| site.ty.sign_extend(sum) == sum);
        let kept = if fits { InstFlags::NO_SIGNED_WRAP } else { InstFlags::EMPTY } | InstFlags::NO_UNSIGNED_WRAP;
        let flags = site.flags() & value_flags(site.f, a) & kept;
        let sum = site.with(Opcode::Iadd, x, first.wrapping_add(constant));
        return Some(site.flagged(sum, flags));
    }
    if let Some((first, x)) = constant_minus(site.f, a) {
        let sum = site.constant(first.wrapping_add(constant));
        return Some(site.binary(Opcode::Isub, sum, x));
    }
    if let Some(x) = unary(site.f, a, Opcode::Bnot).filter(|_| constant == 1) {
        return Some(site.build().ineg(x));
    }
    let address = literal(site.f, a)?;
    let size = match address.opcode {
        Opcode::StackAddr => site.f.slot(address.slot()?).size.into(),
        _ => site.f.symbols().info(address.symbol()?).size.min(1 << 24),
    };
    let imm = address.imm.checked_add(constant).filter(|offset| (0..size as i64).contains(offset))?;
    Some(site.build().value(Op { imm, ..address }, &[]))
}

fn constant_minus(f: &Function, value: Value) -> Option<(i64, Value)> {
    let (a, b) = binary(f, value, Opcode::Isub)?;
    Some((f.int_constant(a)?, b))
}

/// The distance between two addresses in one slot or symbol.
pub fn distance(f: &Function, a: Value, b: Value) -> Option<i64> {
    let (a, b) = (literal(f, a)?, literal(f, b)?);
    (!a.opcode.is_constant() && Op { imm: b.imm, ..a } == b).then(|| a.imm.wrapping_sub(b.imm))
}

pub fn subtract(site: &mut Site, a: Value, b: Value) -> Option<Value> {
    let f = &*site.f;
    if a == b {
        return Some(site.constant(0));
    }
    if let Some(difference) = distance(f, a, b) {
        return Some(site.constant(difference));
    }
    if let Some(constant) = f.int_constant(b) {
        let negated = site.ty.sign_extend(constant.wrapping_neg());
        let flags = if negated == constant { InstFlags::EMPTY } else { site.flags() & InstFlags::NO_SIGNED_WRAP };
        let sum = site.with(Opcode::Iadd, a, negated);
        return Some(site.flagged(sum, flags));
    }
    if f.int_constant(a) == Some(0) {
        return Some(site.build().ineg(b));
    }
    if let Some(negated) = unary(f, b, Opcode::Ineg) {
        return Some(site.moving(Opcode::Iadd, a, negated));
    }
    if let Some((_, y)) = binary(f, b, Opcode::Isub).filter(|&(x, _)| x == a) {
        return Some(y);
    }
    if let Some((_, y)) = binary(f, a, Opcode::Isub).filter(|&(x, _)| x == b) {
        return Some(site.build().ineg(y));
    }
    if let Some(difference) = cancel_common_term(site, a, b) {
        return Some(difference);
    }
    if let (Some(minuend), Some((x, constant))) = (site.f.int_constant(a), with_constant(site.f, b, Opcode::Iadd)) {
        let minuend = site.constant(minuend.wrapping_sub(constant));
        return Some(site.binary(Opcode::Isub, minuend, x));
    }
    if let Some((minuend, x)) = constant_minus(site.f, a).filter(|_| site.is_used_once(a)) {
        let (minuend, both) = (site.constant(minuend), site.binary(Opcode::Iadd, x, b));
        return Some(site.binary(Opcode::Isub, minuend, both));
    }
    let (a, b, constant) = match (outer_constant(site, a), outer_constant(site, b)) {
        (Some((x, constant)), _) => (x, b, constant),
        (_, Some((y, constant))) => (a, y, -constant),
        _ => return None,
    };
    let difference = site.moving(Opcode::Isub, a, b);
    Some(site.with(Opcode::Iadd, difference, constant))
}

/// `(x + y) - x`, `x - (x + y)` and `(x + y) - (x + z)`.
fn cancel_common_term(site: &mut Site, a: Value, b: Value) -> Option<Value> {
    let f = &*site.f;
    let splits = |sum: Value| binary(f, sum, Opcode::Iadd).into_iter().flat_map(|(x, y)| [(x, y), (y, x)]);
    let rest = |sum: Value, term: Value| splits(sum).find(|&(x, _)| same_value(f, x, term)).map(|(_, rest)| rest);
    if let Some(y) = rest(a, b) {
        return Some(y);
    }
    if let Some(y) = rest(b, a) {
        return Some(site.build().ineg(y));
    }
    let (y, z) = splits(a).find_map(|(x, y)| Some((y, rest(b, x)?)))?;
    Some(site.binary(Opcode::Isub, y, z))
}

pub fn negate(site: &mut Site, a: Value) -> Option<Value> {
    if let Some((x, y)) = binary(site.f, a, Opcode::Isub).filter(|_| site.is_used_once(a)) {
        return Some(site.binary(Opcode::Isub, y, x));
    }
    unary(site.f, a, Opcode::Ineg)
}

pub fn multiply(site: &mut Site, a: Value, b: Value) -> Option<Value> {
    let factor = site.f.int_constant(b)?;
    match factor {
        0 => return Some(b),
        1 => return Some(a),
        -1 => return Some(site.build().ineg(a)),
        _ => {}
    }
    let bits = site.ty.zero_extend(factor);
    if bits.is_power_of_two() {
        let flags = if factor > 0 { site.flags() } else { InstFlags::EMPTY };
        let product = site.with(Opcode::Ishl, a, bits.trailing_zeros().into());
        return Some(site.flagged(product, flags));
    }
    scale(site, a, factor)
}

/// Rules for `a` times a constant, be that written as a product or as a shift.
pub fn scale(site: &mut Site, a: Value, factor: i64) -> Option<Value> {
    let as_shift = || shifted(site.f, a, Opcode::Ishl).map(|(x, amount)| (x, 1 << amount));
    if let Some((x, first)) = with_constant(site.f, a, Opcode::Imul).or_else(as_shift).filter(|_| site.is_used_once(a))
    {
        let fits = first > 0 && first.checked_mul(factor).is_some_and(|both| site.ty.sign_extend(both) == both);
        let flags = if fits && factor > 0 { site.flags() & value_flags(site.f, a) } else { InstFlags::EMPTY };
        let product = site.with(Opcode::Imul, x, first.wrapping_mul(factor));
        return Some(site.flagged(product, flags));
    }
    let is_exact = value_flags(site.f, a).contains(InstFlags::EXACT);
    if let Some((x, _)) = with_constant(site.f, a, Opcode::Sdiv).filter(|&(_, by)| is_exact && by == factor) {
        return Some(x);
    }
    let (x, constant) = outer_constant(site, a).filter(|_| factor.unsigned_abs() < 1 << 12)?;
    let product = site.with(Opcode::Imul, x, factor);
    Some(site.with(Opcode::Iadd, product, constant * factor))
}

pub fn divide(site: &mut Site, a: Value, b: Value) -> Option<Value> {
    let opcode = site.op.opcode;
    let (is_signed, is_quotient) =
        (matches!(opcode, Opcode::Sdiv | Opcode::Srem), matches!(opcode, Opcode::Sdiv | Opcode::Udiv));
    if is_signed && is_non_negative(site.f, a) && is_non_negative(site.f, b) {
        return Some(site.binary(if is_quotient { Opcode::Udiv } else { Opcode::Urem }, a, b));
    }
    let Some(divisor) = site.f.int_constant(b) else {
        let (_, amount) =
            binary(site.f, b, Opcode::Ishl).filter(|&(one, _)| !is_signed && site.f.int_constant(one) == Some(1))?;
        return Some(by_power_of_two(site, a, b, amount, is_quotient));
    };
    if divisor == 1 {
        return Some(if is_quotient { a } else { site.constant(0) });
    }
    let bits = site.ty.zero_extend(divisor);
    if !is_signed && bits.is_power_of_two() {
        let amount = site.constant(bits.trailing_zeros().into());
        return Some(by_power_of_two(site, a, b, amount, is_quotient));
    }
    if opcode == Opcode::Srem && bits.is_power_of_two() && is_only_tested(site.f, site.f.result(site.inst)) {
        return Some(site.with(Opcode::Band, a, divisor.wrapping_sub(1)));
    }
    let product = with_constant(site.f, a, Opcode::Imul).filter(|&(_, factor)| factor == divisor && divisor != 0);
    let no_wrap = if is_signed { InstFlags::NO_SIGNED_WRAP } else { InstFlags::NO_UNSIGNED_WRAP };
    if let Some((x, _)) = product.filter(|_| value_flags(site.f, a).contains(no_wrap)) {
        return Some(if is_quotient { x } else { site.constant(0) });
    }
    (opcode == Opcode::Sdiv && divisor > 0 && site.flags().contains(InstFlags::EXACT))
        .then(|| exact_quotient(site, a, divisor))
}

fn by_power_of_two(site: &mut Site, a: Value, power: Value, amount: Value, is_quotient: bool) -> Value {
    if is_quotient {
        return site.binary(Opcode::Ushr, a, amount);
    }
    let low_bits = site.with(Opcode::Iadd, power, -1);
    site.binary(Opcode::Band, a, low_bits)
}

/// With no remainder, dividing by an odd number is multiplying by its inverse modulo the width.
fn exact_quotient(site: &mut Site, a: Value, divisor: i64) -> Value {
    let (twos, odd) = (divisor.trailing_zeros(), divisor >> divisor.trailing_zeros());
    let inverse = (0..5).fold(odd, |guess, _| guess.wrapping_mul(2i64.wrapping_sub(odd.wrapping_mul(guess))));
    let shifted = site.with(Opcode::Sshr, a, twos.into());
    site.flagged(shifted, InstFlags::EXACT);
    site.with(Opcode::Imul, shifted, inverse)
}
