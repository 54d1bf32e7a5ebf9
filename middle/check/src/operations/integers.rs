//! Integer arithmetic, and which bits of a result depend on unknown ones.

use super::{Evaluator, UNKNOWN_OPERATION};
use crate::word::{Word, ones, sign_extend};
use crate::{Step, Stop};
use gantry_plugin_abi::{InstFlags, IntCC, Op, Opcode, Type};

const PROMISES: InstFlags = InstFlags(InstFlags::NO_SIGNED_WRAP.0 | InstFlags::NO_UNSIGNED_WRAP.0 | InstFlags::EXACT.0);

pub fn bitwise(opcode: Opcode, width: u32, args: &[Word]) -> Word {
    let not = |a: Word| Word { bits: !a.bits & ones(width), ..a };
    let and = |a: Word, b: Word| {
        let may_be_set = (a.bits | a.unknown) & (b.bits | b.unknown);
        Word { bits: a.bits & b.bits, unknown: (a.unknown | b.unknown) & may_be_set }
    };
    let or = |a: Word, b: Word| not(and(not(a), not(b)));
    match opcode {
        Opcode::Band => and(args[0], args[1]),
        Opcode::Bor => or(args[0], args[1]),
        Opcode::Bxor => Word { bits: args[0].bits ^ args[1].bits, unknown: args[0].unknown | args[1].unknown },
        Opcode::Bitselect => or(and(args[0], args[1]), and(not(args[0]), args[2])),
        _ => not(args[0]),
    }
}

impl Evaluator {
    pub(super) fn integer(&mut self, op: Op, from: Type, args: &[Word]) -> Step<Word> {
        let (a, b) = (args[0], args.get(1).copied().unwrap_or_default());
        let width = from.bits();
        if op.opcode.is_division() {
            check_division(op.opcode, width, a, b)?;
        }
        let bits = compute(op, from, a.bits, b.bits).ok_or(UNKNOWN_OPERATION)?;
        let makes_promise = self.promises.intersects(PROMISES);
        if !(a.is_known() && b.is_known()) {
            let unknown = if makes_promise { ones(op.ty.bits()) } else { spread(op, from, a, b) };
            return Ok(Word { bits, unknown });
        }
        if makes_promise && let Some(promise) = broken_promise(self.promises, op.opcode, width, a.bits, b.bits) {
            self.broken = Some(promise);
            return Ok(Word { bits, unknown: ones(op.ty.bits()) });
        }
        Ok(Word::known(bits))
    }

    /// The results of an instruction that has two.
    pub fn pair(&mut self, opcode: Opcode, ty: Type, args: &[Word]) -> Step<[Word; 2]> {
        use Opcode as O;
        let width = ty.bits();
        let (plain, is_signed) = match opcode {
            O::Isplit => return Ok([0, width / 2].map(|start| args[0].field(start, width / 2))),
            O::UaddOverflow | O::SaddOverflow => (O::Iadd, opcode == O::SaddOverflow),
            O::UsubOverflow | O::SsubOverflow => (O::Isub, opcode == O::SsubOverflow),
            O::UmulOverflow | O::SmulOverflow => (O::Imul, opcode == O::SmulOverflow),
            _ => return Err(UNKNOWN_OPERATION),
        };
        let result = self.integer(Op::typed(plain, ty), ty, args)?;
        let overflows = wraps(plain, is_signed, width, args[0].bits, args[1].bits);
        Ok([result, Word { bits: overflows.into(), unknown: (!result.is_known()).into() }])
    }
}

fn check_division(opcode: Opcode, width: u32, a: Word, b: Word) -> Step {
    if b.truth() != Some(true) || !b.is_known() {
        return Err(if b.is_known() { Stop::Undefined("divides by zero") } else { Stop::Unsettled });
    }
    let may_be_least = (a.bits ^ 1 << (width - 1)) & !a.unknown == 0;
    if matches!(opcode, Opcode::Sdiv | Opcode::Srem) && b.bits == ones(width) && may_be_least {
        return Err(Stop::Undefined("divides the least integer by -1"));
    }
    Ok(())
}

fn compute(op: Op, from: Type, a: u128, b: u128) -> Option<u128> {
    let width = from.bits();
    let (signed_a, signed_b) = (sign_extend(a, width), sign_extend(b, width));
    let greatest = (ones(width) >> 1) as i128;
    let saturate = |number: i128| number.clamp(-greatest - 1, greatest) as u128;
    let result = match op.opcode {
        Opcode::Iconcat => a | b << width,
        Opcode::Bitrev => a.reverse_bits() >> (128 - width),
        Opcode::Cls => ((signed_a ^ signed_a >> 127).leading_zeros() - (128 - width) - 1).into(),
        Opcode::AvgRound => (a + b).div_ceil(2),
        Opcode::UaddSat => (a + b).min(ones(width)),
        Opcode::UsubSat => a.saturating_sub(b),
        Opcode::SaddSat => saturate(signed_a + signed_b),
        Opcode::SsubSat => saturate(signed_a - signed_b),
        Opcode::SqmulRoundSat => saturate((signed_a * signed_b + (1 << (width - 2))) >> (width - 1)),
        Opcode::X86Pmulhrsw => ((signed_a * signed_b + (1 << 14)) >> 15) as u128,
        _ => op.fold(from, a as i128, b as i128)? as u128,
    };
    Some(result & ones(op.ty.bits()))
}

/// The unknown bits of a result, given that some of an operand's are.
fn spread(op: Op, from: Type, a: Word, b: Word) -> u128 {
    use Opcode as O;
    let all = ones(op.ty.bits());
    let unknown = a.unknown | b.unknown;
    match op.opcode {
        O::Iadd | O::Isub | O::Imul | O::Ineg => all << unknown.trailing_zeros() & all,
        O::Ishl | O::Ushr | O::Sshr | O::Rotl | O::Rotr if b.is_known() => {
            compute(op, from, a.unknown, b.bits).unwrap_or(all)
        }
        O::Ireduce | O::Uextend | O::Sextend | O::Bswap | O::Bitrev | O::Iconcat => {
            compute(op, from, a.unknown, b.unknown).unwrap_or(all)
        }
        O::Icmp if matches!(op.int_cc(), IntCC::Eq | IntCC::Ne) && (a.bits ^ b.bits) & !unknown != 0 => 0,
        O::Icmp => 1,
        _ => all,
    }
}

fn broken_promise(promises: InstFlags, opcode: Opcode, width: u32, a: u128, b: u128) -> Option<&'static str> {
    if promises.contains(InstFlags::NO_SIGNED_WRAP) && wraps(opcode, true, width, a, b) {
        return Some("no_signed_wrap");
    }
    if promises.contains(InstFlags::NO_UNSIGNED_WRAP) && wraps(opcode, false, width, a, b) {
        return Some("no_unsigned_wrap");
    }
    let is_inexact = || match opcode {
        Opcode::Udiv => !a.is_multiple_of(b),
        Opcode::Sdiv => sign_extend(a, width) % sign_extend(b, width) != 0,
        Opcode::Ushr | Opcode::Sshr => a.trailing_zeros() < b as u32 & (width - 1),
        Opcode::Clz | Opcode::Ctz => a == 0,
        _ => false,
    };
    (promises.contains(InstFlags::EXACT) && is_inexact()).then_some("exact")
}

/// Whether the true result does not fit the type.
fn wraps(opcode: Opcode, is_signed: bool, width: u32, a: u128, b: u128) -> bool {
    let amount = b as u32 & (width - 1);
    if is_signed {
        let (a, b) = (sign_extend(a, width), sign_extend(b, width));
        let result = match opcode {
            Opcode::Iadd => a.checked_add(b),
            Opcode::Isub => a.checked_sub(b),
            Opcode::Imul => a.checked_mul(b),
            Opcode::Ineg => a.checked_neg(),
            Opcode::Ishl => Some(a << amount).filter(|shifted| shifted >> amount == a),
            _ => return false,
        };
        return result.is_none_or(|result| sign_extend(result as u128, width) != result);
    }
    let result = match opcode {
        Opcode::Iadd => a.checked_add(b),
        Opcode::Isub => a.checked_sub(b),
        Opcode::Imul => a.checked_mul(b),
        Opcode::Ineg => a.checked_neg(),
        Opcode::Ishl => Some(a << amount).filter(|shifted| shifted >> amount == a),
        _ => return false,
    };
    result.is_none_or(|result| result > ones(width))
}
