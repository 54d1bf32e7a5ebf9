//! Floating point, in software so that every host agrees.
//!
//! In the old run a result has unknown bits wherever a pass may change it: the sign and payload of a NaN, all of a product
//! that contraction would not round, and under `-ffast-math` all of any result that another order might round.

use super::{Evaluator, UNKNOWN_OPERATION};
use crate::word::{Word, ones, sign_extend};
use crate::{Step, Stop, mix};
use gantry_plugin_abi::{FloatCC, FunctionFlags, Intrinsic, Op, Opcode, Type};
use rustc_apfloat::ieee::{Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Round, Status, StatusAnd};
use std::cmp::Ordering;

const X87_BITS: u32 = 80;
/// Numbers with no more binary digits than these on each side of the point have the same sum in any order.
const TAME_FRACTION: i32 = 4;
const TAME_WHOLE: i32 = 12;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Half,
    Single,
    Double,
    X87,
    Quad,
}

/// Evaluates the expression with `$float` as the format's type.
macro_rules! in_format {
    ($format:expr, $float:ident => $expression:expr) => {
        in_format!($format, $float => $expression; Half Half, Single Single, Double Double, X87 X87DoubleExtended, Quad Quad)
    };
    ($format:expr, $float:ident => $expression:expr; $($name:ident $type:ident),*) => {
        match $format {
            $(Format::$name => {
                type $float = $type;
                $expression
            })*
        }
    };
}

impl Format {
    pub fn of(ty: Type) -> Format {
        match ty {
            Type::F16 => Format::Half,
            Type::F32 => Format::Single,
            Type::F64 => Format::Double,
            _ => Format::Quad,
        }
    }

    fn width(self) -> u32 {
        in_format!(self, F => F::BITS as u32)
    }

    fn sign(self) -> u128 {
        1 << (self.width() - 1)
    }

    /// The bits that differ between quiet NaNs.
    fn payload(self) -> u128 {
        self.sign() | ones(in_format!(self, F => F::PRECISION as u32) - 2)
    }

    /// Binary128 holds every number of the others exactly.
    fn widen(self, bits: u128) -> Quad {
        in_format!(self, F => F::from_bits(bits).convert(&mut false).value)
    }

    fn narrow(self, number: Quad) -> u128 {
        in_format!(self, F => FloatConvert::<F>::convert(number, &mut false).value.to_bits())
    }

    pub fn encode(self, number: f64) -> u128 {
        self.narrow(Format::Double.widen(number.to_bits().into()))
    }

    pub fn decode(self, bits: u128) -> f64 {
        f64::from_bits(Format::Double.narrow(self.widen(bits)) as u64)
    }

    fn is_tame(self, bits: u128) -> bool {
        let number = self.widen(bits);
        let is_small = number.is_zero() || (number.is_finite() && number.ilogb() < TAME_WHOLE);
        self != Format::Half && is_small && number.scalbn(TAME_FRACTION).is_integer()
    }
}

impl Evaluator {
    pub(super) fn float(&mut self, op: Op, from: Type, args: &[Word]) -> Step<Word> {
        use Opcode as O;
        let (source, result) = (Format::of(from), Format::of(op.ty));
        match op.opcode {
            O::Fcmp => Ok(self.compare(source, args, |order| holds(op.float_cc(), order).into())),
            O::Fpromote | O::Fdemote => Ok(self.convert(source, result, args[0])),
            O::FcvtFromSint | O::FcvtFromUint => {
                Ok(self.of_integer(result, from, op.opcode == O::FcvtFromSint, args[0]))
            }
            O::FcvtToSint | O::FcvtToUint => self.must_fit(source, op.ty, op.opcode == O::FcvtToSint, args[0]),
            O::FcvtToSintSat | O::FcvtToUintSat => {
                Ok(self.truncate(source, op.ty, op.opcode == O::FcvtToSintSat, args[0]).0)
            }
            opcode => self.arithmetic(opcode, source, args),
        }
    }

    /// `None` unless the intrinsic is one of x87's.
    pub fn x87(&mut self, intrinsic: Intrinsic, result: Type, args: &[Word]) -> Option<Step<Word>> {
        use {Format::X87, Intrinsic as I};
        let mut used = [Word::default(); 2];
        used.iter_mut().zip(args).for_each(|(used, arg)| *used = arg.field(0, X87_BITS));
        let (args, a) = (&used[..args.len().min(2)], used[0]);
        let outcome = match intrinsic {
            I::X87Add => self.arithmetic(Opcode::Fadd, X87, args),
            I::X87Sub => self.arithmetic(Opcode::Fsub, X87, args),
            I::X87Mul => self.arithmetic(Opcode::Fmul, X87, args),
            I::X87Div => self.arithmetic(Opcode::Fdiv, X87, args),
            I::X87Neg => self.arithmetic(Opcode::Fneg, X87, args),
            I::X87Abs => self.arithmetic(Opcode::Fabs, X87, args),
            I::X87Sqrt => self.arithmetic(Opcode::Sqrt, X87, args),
            I::X87Compare | I::X87CompareSignaling => Ok(self.compare(X87, args, |order| match order {
                Some(Ordering::Equal) => 0,
                Some(Ordering::Less) => 1,
                Some(Ordering::Greater) => 2,
                None => 3,
            })),
            I::X87FromF32 => Ok(self.convert(Format::Single, X87, a)),
            I::X87FromF64 => Ok(self.convert(Format::Double, X87, a)),
            I::X87FromI64 | I::X87FromU64 => Ok(self.of_integer(X87, Type::I64, intrinsic == I::X87FromI64, a)),
            I::X87ToF32 | I::X87ToF64 => Ok(self.convert(X87, Format::of(result), a)),
            I::X87ToI32 | I::X87ToI64 | I::X87ToU64 => Ok(self.may_fit(X87, result, intrinsic != I::X87ToU64, a)),
            _ => return None,
        };
        let padding = if result == Type::F128 && self.is_old { !ones(X87_BITS) } else { 0 };
        Some(outcome.map(|word| Word { unknown: word.unknown | padding, ..word }))
    }

    fn is_fast(&self) -> bool {
        self.is_old && self.rules.contains(FunctionFlags::FAST_MATH)
    }

    /// Whether the unknown bits of an operand, if any, make no difference to what is known of a result.
    fn is_settled(&self, format: Format, operand: Word) -> bool {
        let is_any_nan = || operand.unknown & !format.payload() == 0 && format.widen(operand.bits).is_nan();
        let is_any_zero = || self.is_fast() && (operand.bits | operand.unknown) == format.sign();
        operand.is_known() || (self.is_old && (is_any_nan() || is_any_zero()))
    }

    /// Whether `x * 1` and its kin may be left out, so that the operand stays a signaling NaN.
    fn may_stay_signaling(&self, format: Format, operand: Word) -> bool {
        self.is_old && in_format!(format, F => F::from_bits(operand.bits).is_signaling())
    }

    /// Marks the bits of a result that passes are free to change.
    fn loosen(&self, format: Format, bits: u128) -> Word {
        let unknown = if self.is_fast() && !format.is_tame(bits) {
            ones(format.width())
        } else if self.is_fast() && bits & !format.sign() == 0 {
            format.sign()
        } else if self.is_old && in_format!(format, F => F::from_bits(bits).is_nan()) {
            format.payload()
        } else {
            0
        };
        Word { bits, unknown }
    }

    fn arithmetic(&self, opcode: Opcode, format: Format, args: &[Word]) -> Step<Word> {
        let (a, sign) = (args[0], format.sign());
        match opcode {
            Opcode::Fneg if self.is_fast() && a.bits & !sign == 0 => {
                return Ok(Word { unknown: a.unknown | sign, ..a });
            }
            Opcode::Fneg => return Ok(Word { bits: a.bits ^ sign, ..a }),
            Opcode::Fabs => return Ok(a.blend(Word::default(), sign)),
            Opcode::Fcopysign => return Ok(a.blend(args[1], sign)),
            _ => {}
        }
        let (bits, status) = in_format!(format, F => operate::<F>(opcode, format, args)).ok_or(UNKNOWN_OPERATION)?;
        let is_usable = |&arg: &Word| self.is_settled(format, arg) && !self.may_stay_signaling(format, arg);
        let may_fuse = self.is_old && opcode == Opcode::Fmul && self.rules.contains(FunctionFlags::FUSED_MATH);
        let is_rounded = status.contains(Status::INEXACT);
        let may_reorder = || {
            let has_inexact_inverse =
                opcode == Opcode::Fdiv && format.widen(args[1].bits).get_exact_inverse().is_none();
            is_rounded || has_inexact_inverse || !args.iter().all(|arg| format.is_tame(arg.bits))
        };
        if !args.iter().all(is_usable) || (may_fuse && is_rounded) || (self.is_fast() && may_reorder()) {
            return Ok(Word { bits, unknown: ones(format.width()) });
        }
        Ok(self.loosen(format, bits))
    }

    fn compare(&self, format: Format, args: &[Word], answer: impl Fn(Option<Ordering>) -> u128) -> Word {
        let order = in_format!(format, F => F::from_bits(args[0].bits).partial_cmp(&F::from_bits(args[1].bits)));
        let is_settled = args.iter().all(|&arg| self.is_settled(format, arg)) && !(self.is_fast() && order.is_none());
        let orders = [None, Some(Ordering::Less), Some(Ordering::Equal), Some(Ordering::Greater)];
        let unknown = if is_settled { 0 } else { orders.into_iter().fold(0, |all, order| all | answer(order)) };
        Word { bits: answer(order), unknown }
    }

    pub(super) fn convert(&self, from: Format, to: Format, a: Word) -> Word {
        let bits = to.narrow(from.widen(a.bits));
        if !self.is_settled(from, a) || self.may_stay_signaling(from, a) {
            return Word { bits, unknown: ones(to.width()) };
        }
        self.loosen(to, bits)
    }

    pub(super) fn of_integer(&self, to: Format, from: Type, is_signed: bool, a: Word) -> Word {
        let bits = in_format!(to, F => {
            let number = if is_signed { F::from_i128(sign_extend(a.bits, from.bits())) } else { F::from_u128(a.bits) };
            number.value.to_bits()
        });
        Word { bits, unknown: if a.is_known() { 0 } else { ones(to.width()) } }
    }

    /// The nearest integer toward zero that the type has, and whether the number fits it.
    fn truncate(&self, from: Format, to: Type, is_signed: bool, a: Word) -> (Word, bool) {
        let (number, width) = (from.widen(a.bits), to.bits());
        let StatusAnd { status, value } = match is_signed {
            true => number.to_i128(width as usize).map(|integer| integer as u128),
            false => number.to_u128(width as usize),
        };
        let unknown = if self.is_settled(from, a) { 0 } else { ones(width) };
        (Word { bits: value & ones(width), unknown }, !status.contains(Status::INVALID_OP))
    }

    fn must_fit(&self, from: Format, to: Type, is_signed: bool, a: Word) -> Step<Word> {
        match self.truncate(from, to, is_signed, a) {
            (result, true) => Ok(result),
            _ => Err(Stop::Undefined("converts a number to an integer that it does not fit")),
        }
    }

    /// For the conversions that give some number where the true one does not fit.
    pub(super) fn may_fit(&self, from: Format, to: Type, is_signed: bool, a: Word) -> Word {
        let (result, fits) = self.truncate(from, to, is_signed, a);
        if fits || !self.is_old { result } else { Word::anything(to.bits()) }
    }
}

fn operate<F: Float>(opcode: Opcode, format: Format, args: &[Word]) -> Option<(u128, Status)> {
    let arg = |index: usize| F::from_bits(args[index].bits);
    let exact = |result: StatusAnd<F>| Status::OK.and(result.value);
    let StatusAnd { status, value } = match opcode {
        Opcode::Fadd => arg(0) + arg(1),
        Opcode::Fsub => arg(0) - arg(1),
        Opcode::Fmul => arg(0) * arg(1),
        Opcode::Fdiv => arg(0) / arg(1),
        Opcode::Fma => arg(0).mul_add(arg(1), arg(2)),
        Opcode::Fmin => Status::OK.and(arg(0).minimum(arg(1))),
        Opcode::Fmax => Status::OK.and(arg(0).maximum(arg(1))),
        Opcode::Ceil => exact(arg(0).round_to_integral(Round::TowardPositive)),
        Opcode::Floor => exact(arg(0).round_to_integral(Round::TowardNegative)),
        Opcode::Trunc => exact(arg(0).round_to_integral(Round::TowardZero)),
        Opcode::Nearest => exact(arg(0).round_to_integral(Round::NearestTiesToEven)),
        Opcode::Sqrt => return Some((square_root(format, args[0].bits), Status::OK)),
        _ => return None,
    };
    Some((value.to_bits(), status))
}

/// Exact up to `double`, whose root rounds to a narrower format as the true one does. Beyond that the last digits are only
/// repeatable.
fn square_root(format: Format, bits: u128) -> u128 {
    let number = format.decode(bits);
    let root = if number < 0.0 || number.is_nan() { f64::NAN } else { number.sqrt() };
    let is_exact = !matches!(format, Format::X87 | Format::Quad) || !root.is_normal() || root.fract() == 0.0;
    format.encode(root) ^ if is_exact { 0 } else { u128::from(mix(bits as u64, (bits >> 64) as u64) & 0xff) }
}

fn holds(condition: FloatCC, order: Option<Ordering>) -> bool {
    match condition {
        FloatCC::Ord => order.is_some(),
        FloatCC::Eq => order.is_some_and(Ordering::is_eq),
        FloatCC::One => order.is_some_and(Ordering::is_ne),
        FloatCC::Lt => order.is_some_and(Ordering::is_lt),
        FloatCC::Le => order.is_some_and(Ordering::is_le),
        FloatCC::Gt => order.is_some_and(Ordering::is_gt),
        FloatCC::Ge => order.is_some_and(Ordering::is_ge),
        _ => !holds(condition.inverse(), order),
    }
}
