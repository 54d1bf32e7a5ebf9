//! How wide results are, and the simpler instructions that narrow or constant operands allow. Each of those gives the
//! same 64 bits and the same flags.

use super::constants::{logical_fields, logical_value, sum_fields, words_for};
use super::decode::size_log;
use super::encode::with_offset;
use super::forms::*;
use super::operands::{RD, RM, RN, SPECIAL, loads, part};
use crate::risc::improve::{Width, Widths};
use crate::risc::inst::{Base, Inst, Op, Role, Seat};
use crate::risc::registers::Reg;

pub fn width(inst: &Inst, of: Widths) -> Width {
    let word = inst.bits;
    if word & 0x3e00_0000 == 0x3800_0000 && inst.field(RD) == inst.writes().next() {
        // Where a load says how it extends, an atomic update says how it orders.
        let is_atomic = word & 0x0120_0c00 == 0x0020_0000;
        return match (part(word, 22, 2), 8 << size_log(word)) {
            (_, bits) if is_atomic => Width::unsigned(bits),
            (1, bits) => Width::unsigned(bits),
            (2, bits) => Width::signed(bits),
            _ => Width::unsigned(32),
        };
    } else if form(inst).is_none() {
        return Width::FULL;
    }
    let source = |position: u8| match inst.field(position) {
        Some(reg) => of(reg).unsigned,
        None if is_special(inst, position) => 0,
        None => 64,
    };
    let (rotation, top) = (part(word, 16, 6) as u8, part(word, 10, 6) as u8);
    let bits = match word & !WIDE {
        word if word & 0x7f80_0000 == AND_IMMEDIATE => {
            source(RN).min(Width::of(logical_value(inst.bits) as i64).unsigned)
        }
        word if word & 0x7f80_0000 == UBFM && top >= rotation => source(RN).min(top + 1).saturating_sub(rotation),
        // `orr` and `eor`
        word if matches!(word & 0x7f80_0000, 0x3200_0000 | 0x5200_0000) => {
            source(RN).max(Width::of(logical_value(inst.bits) as i64).unsigned)
        }
        word if word & 0x7fe0_fc00 == 0x0a00_0000 => source(RN).min(source(RM)),
        // `orr`, `eor` and `csel`
        word if matches!(word & 0x7fe0_fc00, 0x2a00_0000 | 0x4a00_0000) || word & 0x7fe0_0c00 == SELECT => {
            source(RN).max(source(RM))
        }
        // `csinc`, and so `cset`
        word if word & 0x7fe0_0c00 == SELECT | INCREMENTS => source(RN).max(source(RM) + 1),
        // `clz`
        word if word & 0x7fff_fc00 == 0x5ac0_1000 => 7,
        _ => 64,
    };
    Width::unsigned(bits.min(size_of(word) as u8))
}

pub fn use_widths(inst: &Inst, of: Widths) -> Option<Inst> {
    let is_plain = shift_count(inst.bits) == 0;
    match form(inst) {
        None => store_zero(inst, of).or_else(|| without_index(inst, of)),
        Some(Form::SumWithExtension) => without_extension(inst, of),
        Some(Form::SumWithShift) if is_plain => {
            let (source, value) = constant_source(inst, of, inst.bits & SUBTRACTS == 0)?;
            add_immediate(inst, source, value)
        }
        Some(Form::LogicWithShift) if is_plain => logic_with_immediate(inst, of),
        Some(Form::LogicWithImmediate) if masks(inst.bits) => without_mask(inst, of),
        Some(Form::Select) if inst.bits & (INCREMENTS | INVERTS) == 0 => select_constant(inst, of),
        _ => None,
    }
}

fn constant_at(inst: &Inst, of: Widths, position: u8) -> Option<i64> {
    inst.field(position).map_or(is_special(inst, position).then_some(0), |reg| of(reg).constant)
}

/// The first source and the value of the second, or the other way round if they commute.
fn constant_source(inst: &Inst, of: Widths, commutes: bool) -> Option<(Reg, i64)> {
    let split = |register, constant| inst.field(register).zip(constant_at(inst, of, constant));
    split(RN, RM).or_else(|| split(RM, RN).filter(|_| commutes))
}

fn with_zero_register(inst: &Inst, position: u8) -> Inst {
    let mut simpler = Inst { bits: inst.bits | SPECIAL << position, ..inst.clone() };
    simpler.operands.retain(|operand| operand.seat != Seat::Field(position));
    simpler
}

fn store_zero(inst: &Inst, of: Widths) -> Option<Inst> {
    let stores_with_index = inst.op == Op::Effect && inst.bits & 0x3fe0_0c00 == 0x3820_0800;
    let data = inst.field(RD).filter(|_| matches!(inst.op, Op::Store(_)) || stores_with_index)?;
    (of(data).constant == Some(0)).then(|| with_zero_register(inst, RD))
}

/// A constant index becomes an offset, if that takes fewer words.
fn without_index(inst: &Inst, of: Widths) -> Option<Inst> {
    let word = inst.bits;
    let has_index = inst.op == Op::Effect && word & 0x3b20_0c00 == 0x3820_0800;
    let (base, index) = inst.field(RN).zip(inst.field(RM)).filter(|_| has_index)?;
    let index = of(index).extend(8 << part(word, 13, 2), part(word, 15, 1) == 1).constant?;
    let (offset, bits) = (index << (part(word, 12, 1) * size_log(word)), word & 0xc4c0_001f | 0x3900_0000);
    let takes_two = (0..1 << 24).contains(&offset) && with_offset(bits, offset & 0xfff).is_some();
    if with_offset(bits, offset).is_none() && !(takes_two && words_for(0, index as u64).len() > 1) {
        return None;
    }
    let op = if loads(word) { Op::Load(Base::Register) } else { Op::Store(Base::Register) };
    let mut direct = Inst { op, bits, immediate: offset, ..inst.clone() };
    direct.operands.retain(|operand| operand.seat == Seat::Field(RD));
    Some(direct.with(base, Role::Use, Seat::Listed))
}

/// Subtracting the negation sets the same flags as adding, except for zero, which is never negated here.
fn add_immediate(inst: &Inst, source: Reg, value: i64) -> Option<Inst> {
    let value = if inst.bits & WIDE == 0 { i64::from(value as i32) } else { value };
    let fields = sum_fields(value.unsigned_abs()).filter(|_| has_plain_result(inst))?;
    let kind = inst.bits & 0xe000_0000 ^ if value < 0 { SUBTRACTS } else { 0 };
    Some(rebuild(inst, kind | 0x1100_0000 | fields, &[(RN, source)]))
}

fn without_extension(inst: &Inst, of: Widths) -> Option<Inst> {
    let (first, second) = (inst.field(RN)?, inst.field(RM)?);
    let (bits, is_signed) = (8 << part(inst.bits, 13, 2), part(inst.bits, 15, 1) == 1);
    let (extended, count) = (of(second).extend(bits, is_signed), part(inst.bits, 10, 3));
    let immediate = extended.constant.and_then(|value| add_immediate(inst, first, value << count));
    let shifted = || Inst { bits: inst.bits & !0x0020_fc00 | count << 10, ..inst.clone() };
    immediate.or_else(|| of(second).fits(bits, is_signed).then(shifted))
}

fn logic_with_immediate(inst: &Inst, of: Widths) -> Option<Inst> {
    let (word, inverts) = (inst.bits, part(inst.bits, 21, 1) == 1);
    let (source, value) = constant_source(inst, of, !inverts).filter(|_| has_plain_result(inst))?;
    let value = if inverts { !value } else { value } as u64;
    // A mask may have anything where its source has zeros.
    let free = if masks(word) { !low_bits(of(source).unsigned.into()) } else { 0 };
    let encode = |value: u64| logical_fields(value & low_bits(size_of(word)), word & WIDE != 0);
    let fields = [value, value | free, value & !free].into_iter().find_map(encode)?;
    Some(rebuild(inst, word & 0xe000_0000 | AND_IMMEDIATE | fields, &[(RN, source)]))
}

fn without_mask(inst: &Inst, of: Widths) -> Option<Inst> {
    let keeps_all = |&source: &Reg| low_bits(of(source).unsigned.into()) & !logical_value(inst.bits) == 0;
    let source = inst.field(RN).filter(keeps_all)?;
    match (inst.op, inst.field(RD)) {
        (Op::Pure, Some(result)) => Some(Inst::copy(result, source)),
        (Op::Effect, None) => Some(rebuild(inst, inst.bits & WIDE | TEST, &[(RN, source), (RM, source)])),
        _ => None,
    }
}

/// Zero has a register, and 1 and -1 can be made of that in the second place.
fn select_constant(inst: &Inst, of: Widths) -> Option<Inst> {
    let constant = |position: u8| of(inst.field(position)?).constant;
    let changed = |change: u32| Inst { bits: inst.bits | change, ..inst.clone() };
    match (constant(RN), constant(RM)) {
        (Some(0), _) => Some(with_zero_register(inst, RN)),
        (_, Some(0)) => Some(with_zero_register(inst, RM)),
        (_, Some(1)) => Some(with_zero_register(&changed(INCREMENTS), RM)),
        (_, Some(-1)) => Some(with_zero_register(&changed(INVERTS), RM)),
        (Some(1 | -1), _) => {
            let (first, opposite) = (inst.field(RN)?, inst.bits & !0x001f_03ff ^ 1 << 12);
            match inst.field(RM) {
                Some(second) => Some(rebuild(inst, opposite, &[(RN, second), (RM, first)])),
                None => is_special(inst, RM).then(|| rebuild(inst, opposite | SPECIAL << RN, &[(RM, first)])),
            }
        }
        _ => None,
    }
}
