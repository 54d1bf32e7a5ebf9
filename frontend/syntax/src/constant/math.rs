//! The mathematical functions whose results IEEE 754 fixes, so that they fold alike on every host.

use super::float::{self, in_format};
use crate::types::FloatFormat;
use rustc_apfloat::ieee::{Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, Round, Status, StatusAnd};

/// `name` is that of the `double` function, and all the arguments have the result's format. `None` if the function
/// is not one of those, or if a value is not finite, since the call may then have to set `errno`.
pub fn evaluate(name: &str, format: FloatFormat, arguments: &[u128]) -> Option<u128> {
    in_format!(format, F => {
        let arguments: Vec<F> = arguments.iter().map(|&bits| F::from_bits(bits)).collect();
        let result = arguments.iter().all(|argument| argument.is_finite()).then(|| apply(name, &arguments))??;
        result.is_finite().then(|| result.to_bits())
    })
}

/// `value` times two to the power of `exponent`.
pub fn scale(format: FloatFormat, value: u128, exponent: i32) -> Option<u128> {
    let scaled = in_format!(format, F => F::from_bits(value).scalbn(exponent).to_bits());
    (scaled & !float::sign_mask(format) < float::infinity(format)).then_some(scaled)
}

fn apply<F: Float>(name: &str, arguments: &[F]) -> Option<F> {
    Some(match (name, arguments) {
        ("floor", &[x]) => x.round_to_integral(Round::TowardNegative).value,
        ("ceil", &[x]) => x.round_to_integral(Round::TowardPositive).value,
        ("trunc", &[x]) => x.round_to_integral(Round::TowardZero).value,
        ("round", &[x]) => x.round_to_integral(Round::NearestTiesToAway).value,
        ("fmin", &[x, y]) => x.minimum(y),
        ("fmax", &[x, y]) => x.maximum(y),
        ("fmod", &[x, y]) => (x % y).value,
        ("fma", &[x, y, z]) => x.mul_add(y, z).value,
        ("sqrt", &[x]) => square_root(x)?,
        ("pow", &[x, y]) => exact_power(x, y)?,
        ("exp2", &[y]) => exact_power(F::from_u128(2).value, y)?,
        _ => return None,
    })
}

fn exact<T>(result: StatusAnd<T>) -> Option<T> {
    (result.status == Status::OK).then_some(result.value)
}

/// Only for a whole exponent, and where no product rounds.
fn exact_power<F: Float>(mut base: F, exponent: F) -> Option<F> {
    let exponent = exact(exponent.to_i128(32))?;
    let one = F::from_u128(1).value;
    let (mut power, mut rest) = (one, exponent.unsigned_abs());
    while rest > 0 {
        if rest & 1 == 1 {
            power = exact(power * base)?;
        }
        rest >>= 1;
        if rest > 0 {
            base = exact(base * base)?;
        }
    }
    Some(if exponent < 0 { (one / power).value } else { power })
}

/// Finds the root digit by digit, to two bits more than the format has and one that says whether any more follow.
fn square_root<F: Float>(x: F) -> Option<F> {
    if x.is_zero() || x.is_negative() {
        return x.is_zero().then_some(x);
    }
    // `x` is `radicand` times 4 to the power of `exponent`.
    let exponent = (x.ilogb() - F::PRECISION as i32 + 1).div_euclid(2);
    let radicand = exact(x.scalbn(-2 * exponent).to_u128(128))?;
    let (pairs, digits) = ((128 - radicand.leading_zeros()).div_ceil(2), F::PRECISION as u32 + 2);
    let (mut root, mut rest) = (0u128, 0u128);
    for index in 1..=digits {
        rest = rest << 2 | pairs.checked_sub(index).map_or(0, |pair| radicand >> (2 * pair) & 3);
        let trial = root << 2 | 1;
        root = root << 1 | u128::from(rest >= trial);
        rest = rest.checked_sub(trial).unwrap_or(rest);
    }
    let rounded = F::from_u128(root << 1 | u128::from(rest != 0)).value;
    Some(rounded.scalbn(exponent + pairs as i32 - digits as i32 - 1))
}
