//! The mathematical functions, correctly rounded, so that they fold alike on every host.

use super::float::{self, in_format};
use super::transcendental;
use crate::types::FloatFormat;
use rustc_apfloat::ieee::{Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, Round};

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
        ("pow", &[x, y]) if x.is_zero() => power_of_zero(x, y)?,
        _ => transcendental::evaluate(name, arguments)?,
    })
}

fn power_of_zero<F: Float>(zero: F, exponent: F) -> Option<F> {
    if exponent.is_zero() {
        return Some(F::from_u128(1).value);
    }
    let result = if transcendental::is_odd(exponent) { zero } else { F::ZERO };
    (!exponent.is_negative()).then_some(result)
}
