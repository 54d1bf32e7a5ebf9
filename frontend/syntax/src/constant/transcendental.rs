//! Roots, logarithms and the like, worked out to far more bits than any format has and then rounded.

use astro_float_num::{BigFloat, Consts, RoundingMode, Sign};
use rustc_apfloat::{Float, Round};

const WORKING_BITS: usize = 384;
/// Rounding to this many first restores a result that is exact, as that of `cbrt(27)` is.
const TRUSTED_BITS: usize = 320;
const UNROUNDED: RoundingMode = RoundingMode::None;

/// The arguments are finite. `None` for an unknown function, and for a result that is undefined or out of range.
pub fn evaluate<F: Float>(name: &str, arguments: &[F]) -> Option<F> {
    let constants = &mut Consts::new().ok()?;
    let result = match *arguments {
        [x] => of_one(name, &widen(x), constants)?,
        [x, y] => of_two(name, x, y, constants)?,
        _ => return None,
    };
    if !result.is_zero() {
        return narrow(result);
    }
    match name {
        "log" | "log2" | "log10" | "acos" | "acosh" | "hypot" => Some(F::ZERO),
        // The others keep the sign of a zero, and from anything else they have underflowed.
        _ => Some(arguments[0]).filter(|first| first.is_zero()),
    }
}

pub fn is_odd<F: Float>(x: F) -> bool {
    let one = F::from_u128(1).value;
    (x.abs() % one.scalbn(1)).value == one
}

fn of_one(name: &str, x: &BigFloat, constants: &mut Consts) -> Option<BigFloat> {
    let one = BigFloat::from_word(1, WORKING_BITS);
    let bits_beside_one = WORKING_BITS + x.exponent()?.min(0).unsigned_abs() as usize;
    let function = match name {
        "sqrt" => return Some(x.sqrt(WORKING_BITS, UNROUNDED)),
        "cbrt" => return Some(x.cbrt(WORKING_BITS, UNROUNDED)),
        "exp2" => return Some(BigFloat::from_word(2, WORKING_BITS).pow(x, WORKING_BITS, UNROUNDED, constants)),
        "expm1" => return Some(x.exp(bits_beside_one, UNROUNDED, constants).sub(&one, WORKING_BITS, UNROUNDED)),
        "log1p" => return Some(x.add(&one, bits_beside_one, UNROUNDED).ln(WORKING_BITS, UNROUNDED, constants)),
        "exp" => BigFloat::exp,
        "log" => BigFloat::ln,
        "log2" => BigFloat::log2,
        "log10" => BigFloat::log10,
        "sin" => BigFloat::sin,
        "cos" => BigFloat::cos,
        "tan" => BigFloat::tan,
        "asin" => BigFloat::asin,
        "acos" => BigFloat::acos,
        "atan" => BigFloat::atan,
        "sinh" => BigFloat::sinh,
        "cosh" => BigFloat::cosh,
        "tanh" => BigFloat::tanh,
        "asinh" => BigFloat::asinh,
        "acosh" => BigFloat::acosh,
        "atanh" => BigFloat::atanh,
        _ => return None,
    };
    Some(function(x, WORKING_BITS, UNROUNDED, constants))
}

fn of_two<F: Float>(name: &str, first: F, second: F, constants: &mut Consts) -> Option<BigFloat> {
    let signed = |value: BigFloat, is_negative: bool| if is_negative { value.neg() } else { value };
    let square = |x: F| widen(x).mul(&widen(x), WORKING_BITS, UNROUNDED);
    Some(match name {
        "hypot" => square(first).add(&square(second), WORKING_BITS, UNROUNDED).sqrt(WORKING_BITS, UNROUNDED),
        "pow" if !first.is_negative() || second.is_integer() => {
            let magnitude = widen(first.abs()).pow(&widen(second), WORKING_BITS, UNROUNDED, constants);
            signed(magnitude, first.is_negative() && is_odd(second))
        }
        "atan2" => signed(angle(first.abs(), second, constants), first.is_negative()),
        _ => return None,
    })
}

/// From 0 to pi: that of a point on or above the x axis.
fn angle<F: Float>(y: F, x: F, constants: &mut Consts) -> BigFloat {
    let pi = constants.pi(WORKING_BITS, UNROUNDED);
    let acute = if y.is_zero() {
        widen(y)
    } else if x.is_zero() {
        pi.div(&BigFloat::from_word(2, WORKING_BITS), WORKING_BITS, UNROUNDED)
    } else {
        widen(y).div(&widen(x.abs()), WORKING_BITS, UNROUNDED).atan(WORKING_BITS, UNROUNDED, constants)
    };
    if x.is_negative() { pi.sub(&acute, WORKING_BITS, UNROUNDED) } else { acute }
}

fn widen<F: Float>(x: F) -> BigFloat {
    if x.is_zero() {
        return BigFloat::new(WORKING_BITS);
    }
    let (precision, exponent) = (F::PRECISION as i32, x.ilogb() + 1);
    let fraction = x.abs().scalbn(precision - exponent).to_u128(128).value << (128 - precision);
    let sign = if x.is_negative() { Sign::Neg } else { Sign::Pos };
    BigFloat::from_words(&[fraction as u64, (fraction >> 64) as u64], sign, exponent)
}

fn narrow<F: Float>(mut value: BigFloat) -> Option<F> {
    value.set_precision(TRUSTED_BITS, RoundingMode::ToEven).ok()?;
    let (words, _, sign, exponent, _) = value.as_raw_parts()?;
    if !(F::MIN_EXP - F::PRECISION as i32..=F::MAX_EXP + 1).contains(&exponent) {
        return None;
    }
    let digits: String = words.iter().rev().map(|word| format!("{word:016x}")).collect();
    let magnitude = F::from_str_r(&format!("0x0.{digits}p{exponent}"), Round::NearestTiesToEven).ok()?.value;
    (!magnitude.is_zero()).then(|| if sign.is_negative() { -magnitude } else { magnitude })
}
