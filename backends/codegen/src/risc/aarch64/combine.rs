//! The instructions that can take in the work of an earlier one.

use super::constants::logical_value;
use super::decode::size_log;
use super::encode::{is_pair, with_offset};
use super::flags::branch_on_bit;
use super::forms::*;
use super::operands::{RD, RM, RN, part};
use super::widths::width;
use crate::risc::improve::{Definitions, Width};
use crate::risc::inst::{Base, Inst, Op, Role, Seat};
use crate::risc::registers::Reg;

pub fn combine(inst: &Inst, definitions: &Definitions) -> Option<Inst> {
    match (inst.op, inst.immediate) {
        (Op::Load(Base::Register) | Op::Store(Base::Register), _) => {
            with_displacement(inst, definitions).or_else(|| with_index(inst, definitions))
        }
        (Op::Extend { bits, is_signed }, 0) => extended_bit_field(inst, definitions, bits.into(), is_signed),
        (Op::Branch, _) => test_of_bit(inst, definitions),
        _ => computation(inst, form(inst)?, definitions),
    }
}

fn computation(inst: &Inst, form: Form, definitions: &Definitions) -> Option<Inst> {
    let word = inst.bits;
    let is_unshifted = word & 0x00c0_fc00 == 0;
    let better = match form {
        Form::SumWithImmediate => {
            as_step(inst).and_then(|(from, offset)| definitions.displaced(inst.field(RD)?, from, offset))
        }
        Form::SumWithShift if is_unshifted => {
            with_shift(inst, definitions).or_else(|| with_extension(inst, definitions))
        }
        Form::SumWithShift => with_extension(inst, definitions),
        Form::LogicWithImmediate if word & 0x7f80_0000 == AND_IMMEDIATE => as_bit_field(inst, definitions),
        Form::LogicWithShift if word == 0xaa00_0000 && inst.field(RN) == inst.field(RM) => {
            Some(Inst::copy(inst.first(), inst.last()))
        }
        Form::LogicWithShift if is_unshifted => with_shift(inst, definitions),
        Form::BitField => shifted_bit_field(inst, definitions),
        Form::Product if word & WIDE != 0 => {
            [true, false].into_iter().find_map(|it| long_product(inst, definitions, it))
        }
        _ => None,
    };
    // A narrow operation reads only the low halves.
    better.or_else(|| definitions.without_extensions(inst, &[RN, RM], 32).filter(|_| word & WIDE == 0))
}

/// The shift that gives the register, as an instruction of the size of `word` would do it.
fn shift_of(reg: Reg, word: u32, definitions: &Definitions) -> Option<(Reg, u32, u32)> {
    let shift = definitions.private(reg)?;
    let (source, kind, count) = as_shift(shift)?;
    let is_narrow = |it: &Inst| width(it, &|_| Width::FULL).fits(32, false);
    let suits_both_sizes = || kind == 1 && definitions.of(source).is_some_and(is_narrow) && count < 32;
    ((shift.bits ^ word) & WIDE == 0 || suits_both_sizes()).then_some((source, kind, count))
}

/// A logical operation, a sum or a difference can shift its second operand.
fn with_shift(inst: &Inst, definitions: &Definitions) -> Option<Inst> {
    let (word, is_sum) = (inst.bits, part(inst.bits, 24, 1) == 1);
    let shift = |reg: Reg| shift_of(reg, word, definitions).filter(|&(_, kind, _)| kind != 3 || !is_sum);
    let second = inst.field(RM)?;
    if let Some((source, kind, count)) = shift(second) {
        return Some(with_sources(inst, word | kind << 22 | count << 10, &[(RM, source)]));
    }
    let commutes = part(word, if is_sum { 30 } else { 21 }, 1) == 0;
    let (source, kind, count) = shift(inst.field(RN).filter(|_| commutes)?)?;
    Some(with_sources(inst, word | kind << 22 | count << 10, &[(RN, second), (RM, source)]))
}

/// A sum or a difference can extend its second operand, and then shift it to the left by up to four.
fn with_extension(inst: &Inst, definitions: &Definitions) -> Option<Inst> {
    let (word, own_count) = (inst.bits, shift_count(inst.bits));
    let fold = |first: Reg, second: Reg| {
        let extension = definitions.private(second)?;
        let Op::Extend { bits, is_signed } = extension.op else { return None };
        let (option, count) = (bits.ilog2() - 3 + 4 * u32::from(is_signed), own_count + extension.immediate as u32);
        let extended = word & 0xff00_0000 | 1 << 21 | option << 13 | count << 10;
        let fits = count <= 4 && u32::from(bits) < size_of(word);
        fits.then(|| rebuild(inst, extended, &[(RN, first), (RM, extension.last())]))
    };
    let shifts_left = part(word, 22, 2) == 0;
    let (first, second) = inst.field(RN).zip(inst.field(RM)).filter(|_| shifts_left && has_plain_result(inst))?;
    fold(first, second).or_else(|| fold(second, first).filter(|_| own_count == 0 && word & SUBTRACTS == 0))
}

/// `smaddl` and its kin multiply the low halves.
fn long_product(inst: &Inst, definitions: &Definitions, is_signed: bool) -> Option<Inst> {
    let half = |reg: Reg| match definitions.of(reg)? {
        source if source.op == (Op::Extend { bits: 32, is_signed }) && source.immediate == 0 => Some(source.last()),
        source if source.op == Op::Constant && Width::of(source.immediate).fits(32, is_signed) => Some(reg),
        _ => None,
    };
    let factors = [inst.field(RN)?, inst.field(RM)?];
    let halves = [half(factors[0])?, half(factors[1])?];
    let gains = factors.iter().zip(halves).any(|(&whole, half)| half != whole && definitions.private(whole).is_some());
    let long = inst.bits | 1 << 21 | u32::from(!is_signed) << 23;
    gains.then(|| with_sources(inst, long, &[(RN, halves[0]), (RM, halves[1])]))
}

fn bit_field(word: u32, rotation: u32, top: u32) -> u32 {
    let size = if word & WIDE == 0 { 0 } else { WIDE | 1 << 22 };
    UBFM | size | rotation << 16 | top << 10
}

/// The source and the mask of an `and`.
fn as_mask(inst: &Inst) -> Option<(Reg, u64)> {
    let source = inst.field(RN).filter(|_| inst.op == Op::Pure && inst.bits & 0x7f80_0000 == AND_IMMEDIATE)?;
    Some((source, logical_value(inst.bits)))
}

/// The low bits of a shift to the right are `ubfx`, and those of a shift to the left `ubfiz`.
fn as_bit_field(inst: &Inst, definitions: &Definitions) -> Option<Inst> {
    let (word, size, (shifted, mask)) = (inst.bits, size_of(inst.bits), as_mask(inst)?);
    let (source, kind, count) = shift_of(shifted, word, definitions)?;
    let kept = if kind == 0 { mask >> count } else { mask };
    let length = Some(kept.count_ones()).filter(|&length| length > 0 && kept == low_bits(length))?;
    let bits = match kind {
        0 => bit_field(word, size - count, length - 1),
        1 | 2 if count + length <= size => bit_field(word, count, count + length - 1),
        _ => return None,
    };
    Some(with_sources(inst, bits, &[(RN, source)]))
}

/// A shift to the left of an extension, or of the low bits.
fn shifted_bit_field(inst: &Inst, definitions: &Definitions) -> Option<Inst> {
    let (word, size) = (inst.bits, size_of(inst.bits));
    let (from, 0, count) = as_shift(inst)? else { return None };
    let Some((source, mask)) = as_mask(definitions.private(from)?) else {
        return definitions.shifted(inst.field(RD)?, from, count.into()).filter(|_| size == 64);
    };
    let length = mask.count_ones().min(size - count);
    let inserted = bit_field(word, size - count, length - 1);
    (mask == low_bits(mask.count_ones())).then(|| with_sources(inst, inserted, &[(RN, source)]))
}

/// An extension of a shift to the right is `ubfx` or `sbfx`.
fn extended_bit_field(inst: &Inst, definitions: &Definitions, bits: u32, is_signed: bool) -> Option<Inst> {
    let shift = definitions.private(inst.last())?;
    let (source, kind, count) = as_shift(shift)?;
    let (opcode, top) = (if is_signed { SBFM } else { UBFM }, count + bits - 1);
    let word = Inst::word(Op::Pure, opcode | WIDE | 1 << 22 | count << 16 | top << 10);
    let extracts = matches!(kind, 1 | 2) && top < size_of(shift.bits);
    extracts.then(|| word.with(inst.first(), Role::Def, Seat::Field(RD)).with(source, Role::Use, Seat::Field(RN)))
}

/// `cbz` of one bit is `tbz`.
fn test_of_bit(inst: &Inst, definitions: &Definitions) -> Option<Inst> {
    let tested = inst.field(RD).filter(|_| inst.bits & 0x7e00_0000 == 0x3400_0000)?;
    let (source, mask) = as_mask(definitions.private(tested)?)?;
    let mask = Some(mask & low_bits(size_of(inst.bits))).filter(|mask| mask.is_power_of_two())?;
    Some(branch_on_bit(source, mask.ilog2(), part(inst.bits, 24, 1) == 1))
}

fn with_displacement(inst: &Inst, definitions: &Definitions) -> Option<Inst> {
    let (base, step) = as_step(definitions.private(inst.last())?)?;
    let mut direct = Inst { immediate: inst.immediate + step, ..inst.clone() };
    direct.operands.last_mut()?.reg = base;
    with_offset(inst.bits, direct.immediate).map(|_| direct)
}

/// An access with no offset can add an index, which it may scale by its own size.
fn with_index(inst: &Inst, definitions: &Definitions) -> Option<Inst> {
    let sum = definitions.private(inst.last()).filter(|sum| sum.op == Op::Pure && inst.immediate == 0)?;
    let (option, count) = match sum.bits {
        word if word & 0xffe0_0000 == 0x8b00_0000 => (3, part(word, 10, 6)),
        word if word & 0xffe0_6000 == 0x8b20_4000 => (part(word, 13, 3), part(word, 10, 3)),
        _ => return None,
    };
    if is_pair(inst.bits) || (count != 0 && count != size_log(inst.bits)) {
        return None;
    }
    let bits = inst.bits ^ 1 << 24 | 0x0020_0800 | option << 13 | u32::from(count != 0) << 12;
    let mut indexed = Inst { op: Op::Effect, bits, ..inst.clone() };
    indexed.operands.pop();
    Some(indexed.with(sum.field(RN)?, Role::Use, Seat::Field(RN)).with(sum.field(RM)?, Role::Use, Seat::Field(RM)))
}
