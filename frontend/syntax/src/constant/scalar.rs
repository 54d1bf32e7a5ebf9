//! Operators on the bits of integers, reals and pointers.

use super::float;
use crate::tree::{BinaryOp, CompareOp};
use crate::types::{Integer, Type, Types};
use rustc_apfloat::{Status, StatusAnd};

/// What it took to get a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exactness {
    Exact,
    /// It depends on the rounding mode.
    Rounded,
    /// A signed integer wrapped, or a real did not fit an integer.
    Overflowed,
    /// At run time it raises a floating-point exception other than "inexact".
    Raises,
}

fn classify(result: StatusAnd<u128>) -> (u128, Exactness) {
    let exactness = match result.status {
        Status::OK => Exactness::Exact,
        status if status.intersects(Status::INVALID_OP | Status::DIV_BY_ZERO | Status::OVERFLOW) => Exactness::Raises,
        _ => Exactness::Rounded,
    };
    (result.value, exactness)
}

/// A pointer counts as an unsigned integer.
fn integer_or_pointer(types: &Types, ty: Type) -> Integer {
    types.integer(ty).unwrap_or(Integer { bits: types.model.pointer_bytes * 8, is_signed: false })
}

/// `None` for an integer division by zero.
pub fn binary(types: &Types, op: BinaryOp, ty: Type, left: u128, right: u128) -> Option<(u128, Exactness)> {
    if let Some(format) = types.float_format(ty) {
        return float::binary(format, op, left, right).map(classify);
    }
    let integer = integer_or_pointer(types, ty);
    let (a, b) = (left as i128, right as i128);
    let is_too_far = right >= integer.bits.into();
    let (value, overflowed) = match op {
        BinaryOp::Add => a.overflowing_add(b),
        BinaryOp::Subtract => a.overflowing_sub(b),
        BinaryOp::Multiply => a.overflowing_mul(b),
        BinaryOp::Divide | BinaryOp::Remainder if b == 0 => return None,
        BinaryOp::Divide if integer.is_signed => a.overflowing_div(b),
        BinaryOp::Divide => ((left / right) as i128, false),
        BinaryOp::Remainder if integer.is_signed => (a.wrapping_rem(b), false),
        BinaryOp::Remainder => ((left % right) as i128, false),
        BinaryOp::ShiftLeft if is_too_far => (0, false),
        BinaryOp::ShiftLeft => (integer.wrap(left << right) as i128, false),
        BinaryOp::ShiftRight if integer.is_signed => (a >> right.min(127), false),
        BinaryOp::ShiftRight => (if is_too_far { 0 } else { (left >> right) as i128 }, false),
        BinaryOp::And => (a & b, false),
        BinaryOp::Or => (a | b, false),
        BinaryOp::Xor => (a ^ b, false),
    };
    let wrapped = integer.wrap(value as u128);
    let overflowed = integer.is_signed && (overflowed || wrapped != value as u128);
    Some((wrapped, if overflowed { Exactness::Overflowed } else { Exactness::Exact }))
}

pub fn negate(types: &Types, ty: Type, value: u128) -> u128 {
    match types.float_format(ty) {
        Some(format) => value ^ float::sign_mask(format),
        None => integer_or_pointer(types, ty).wrap(value.wrapping_neg()),
    }
}

pub fn compare(types: &Types, op: CompareOp, ty: Type, left: u128, right: u128) -> bool {
    let ordering = match types.float_format(ty) {
        Some(format) => float::compare(format, left, right),
        None => Some(integer_or_pointer(types, ty).compare(left, right)),
    };
    ordering.map_or(op == CompareOp::NotEqual, |ordering| op.holds_for(ordering))
}

pub fn is_true(types: &Types, ty: Type, value: u128) -> bool {
    types.float_format(ty).map_or(value, |format| value & !float::sign_mask(format)) != 0
}

pub fn convert(types: &Types, from: Type, to: Type, value: u128) -> (u128, Exactness) {
    if types.is_bool(to) {
        return (is_true(types, from, value).into(), Exactness::Exact);
    }
    match (types.float_format(from), types.float_format(to)) {
        // GCC extends a pointer with its sign.
        (None, None) if !types.is_integer(from) => {
            let signed = Integer { is_signed: true, ..integer_or_pointer(types, from) };
            (integer_or_pointer(types, to).wrap(signed.wrap(value)), Exactness::Exact)
        }
        (None, None) => (integer_or_pointer(types, to).wrap(value), Exactness::Exact),
        (None, Some(format)) => classify(float::from_integer(format, integer_or_pointer(types, from), value)),
        (Some(from), Some(to)) => classify(float::convert(from, to, value)),
        (Some(format), None) => {
            let result = float::to_integer(format, integer_or_pointer(types, to), value);
            let fits = !result.status.contains(Status::INVALID_OP);
            (result.value, if fits { Exactness::Exact } else { Exactness::Overflowed })
        }
    }
}
