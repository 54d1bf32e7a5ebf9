//! Floating-point arithmetic on the bits of any format.

use crate::tree::BinaryOp;
use crate::types::{FloatFormat, Integer};
use rustc_apfloat::ieee::{Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Round, Status, StatusAnd};
use std::cmp::Ordering;

macro_rules! in_format {
    ($format:expr, $float:ident => $body:expr) => {
        in_format!($format, $float => $body; Half Half, Single Single, Double Double, X87 X87DoubleExtended, Quad Quad)
    };
    ($format:expr, $float:ident => $body:expr; $($variant:ident $type:ident),*) => {
        match $format {
            $(FloatFormat::$variant => {
                type $float = $type;
                $body
            })*
        }
    };
}

pub(super) use in_format;

/// Reads a decimal or hexadecimal number without its suffix.
pub fn parse(format: FloatFormat, text: &str) -> Option<u128> {
    // Rust's parser rounds correctly on every host, and is much faster.
    let quick = match format {
        FloatFormat::Double => text.parse::<f64>().ok().map(|value| value.to_bits().into()),
        FloatFormat::Single => text.parse::<f32>().ok().map(|value| value.to_bits().into()),
        _ => None,
    };
    quick.or_else(|| in_format!(format, F => Some(F::from_str_r(text, Round::NearestTiesToEven).ok()?.value.to_bits())))
}

pub fn binary(format: FloatFormat, op: BinaryOp, left: u128, right: u128) -> Option<StatusAnd<u128>> {
    in_format!(format, F => {
        let (left, right) = (F::from_bits(left), F::from_bits(right));
        let result = match op {
            BinaryOp::Add => left + right,
            BinaryOp::Subtract => left - right,
            BinaryOp::Multiply => left * right,
            BinaryOp::Divide => left / right,
            _ => return None,
        };
        Some(result.map(F::to_bits))
    })
}

/// The widest format holds every value of the others exactly.
fn widen(format: FloatFormat, bits: u128) -> Quad {
    in_format!(format, F => F::from_bits(bits).convert(&mut false).value)
}

pub fn compare(format: FloatFormat, left: u128, right: u128) -> Option<Ordering> {
    widen(format, left).partial_cmp(&widen(format, right))
}

pub fn convert(from: FloatFormat, to: FloatFormat, bits: u128) -> StatusAnd<u128> {
    if from == to {
        return Status::OK.and(bits);
    }
    in_format!(to, F => widen(from, bits).convert(&mut false).map(F::to_bits))
}

pub fn from_integer(format: FloatFormat, from: Integer, value: u128) -> StatusAnd<u128> {
    in_format!(format, F => if from.is_signed { F::from_i128(value as i128) } else { F::from_u128(value) }.map(F::to_bits))
}

/// Rounds toward zero, and saturates as GCC does.
pub fn to_integer(format: FloatFormat, to: Integer, bits: u128) -> StatusAnd<u128> {
    let (value, width) = (widen(format, bits), to.bits.into());
    if to.is_signed { value.to_i128(width).map(|value| value as u128) } else { value.to_u128(width) }
}

pub fn sign_mask(format: FloatFormat) -> u128 {
    in_format!(format, F => 1 << (F::BITS - 1))
}

pub fn infinity(format: FloatFormat) -> u128 {
    in_format!(format, F => F::INFINITY.to_bits())
}

pub fn smallest_normal(format: FloatFormat) -> u128 {
    in_format!(format, F => F::smallest_normalized().to_bits())
}

pub fn nan(format: FloatFormat, is_quiet: bool, payload: Option<u128>) -> u128 {
    in_format!(format, F => if is_quiet { F::qnan(payload) } else { F::snan(payload) }.to_bits())
}
