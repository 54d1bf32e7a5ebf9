//! What the passes must know of AArch64's instructions.

use super::constants::{logical_fields, logical_value, words_for};
use super::decode::size_log;
use super::operands::{RD, RM, RN, SPECIAL, part};
use crate::risc::improve::{Definitions, Width};
use crate::risc::inst::{Base, Inst, Op, Role, Seat};
use crate::risc::registers::Reg;

const WIDE: u32 = 1 << 31;
const UBFM: u32 = 0x5300_0000;
const SBFM: u32 = 0x1300_0000;
const AND_IMMEDIATE: u32 = 0x1200_0000;

/// GCC's constraints on constants.
pub fn is_immediate(letter: char, value: i64) -> bool {
    let adds = |value: i64| value & !0xfff == 0 || value & !0xff_f000 == 0;
    let is_narrow = i32::try_from(value).is_ok() || u32::try_from(value).is_ok();
    match letter {
        'I' => adds(value),
        'J' => adds(value.wrapping_neg()),
        'K' => is_narrow && logical_fields((value as u32).into(), false).is_some(),
        'L' => logical_fields(value as u64, true).is_some(),
        'M' => is_narrow && words_for(0, (value as u32).into()).len() == 1,
        'N' => words_for(0, value as u64).len() == 1,
        'Z' | 'z' => value == 0,
        _ => false,
    }
}

pub fn odds(branch: &Inst) -> f32 {
    match (branch.bits >> 24, branch.bits & 15) {
        (0x54, 0) => 0.6,
        (0x54, 1) => 1.0 / 0.6,
        (0xb4, _) => 0.45,
        (0xb5, _) => 1.0 / 0.45,
        _ => 1.0,
    }
}

fn is_integer_operation(inst: &Inst) -> bool {
    matches!(inst.op, Op::Pure | Op::Effect) && matches!(part(inst.bits, 25, 4), 0b1000 | 0b1001 | 0b0101 | 0b1101)
}

fn size_of(word: u32) -> u32 {
    if word & WIDE == 0 { 32 } else { 64 }
}

pub fn width(inst: &Inst, of: &dyn Fn(Reg) -> Width) -> Width {
    let word = inst.bits;
    if word & 0x3e00_0000 == 0x3800_0000 && inst.field(RD) == inst.writes().next() {
        return match (part(word, 22, 2), 8 << size_log(word)) {
            (1, bits) => Width::unsigned(bits),
            (2, bits) => Width::signed(bits),
            _ => Width::unsigned(32),
        };
    } else if !is_integer_operation(inst) {
        return Width::FULL;
    }
    let source = |position: u8| match inst.field(position) {
        Some(reg) => of(reg).unsigned,
        None if word >> position & 31 == SPECIAL => 0,
        None => 64,
    };
    let (rotation, top) = (part(word, 16, 6) as u8, part(word, 10, 6) as u8);
    let bits = match word & !WIDE {
        word if word & 0x7f80_0000 == AND_IMMEDIATE => {
            source(RN).min(Width::of(logical_value(inst.bits) as i64).unsigned)
        }
        word if word & 0x7f80_0000 == UBFM && top >= rotation => source(RN).min(top + 1).saturating_sub(rotation),
        word if word & 0x7fe0_fc00 == 0x0a00_0000 => source(RN).min(source(RM)),
        // `orr`, `eor` and `csel`
        word if matches!(word & 0x7fe0_fc00, 0x2a00_0000 | 0x4a00_0000) || word & 0x7fe0_0c00 == 0x1a80_0000 => {
            source(RN).max(source(RM))
        }
        // `cset`
        word if word & 0x7fff_0fe0 == 0x1a9f_07e0 => 1,
        _ => 64,
    };
    Width::unsigned(bits.min(size_of(word) as u8))
}

pub fn use_constant(inst: &Inst, index: usize, value: i64) -> Option<Inst> {
    let Seat::Field(position) = inst.operands[index].seat else { return None };
    let is_stored = position == RD && (matches!(inst.op, Op::Store(_)) || inst.bits & 0x3fe0_0c00 == 0x3820_0800);
    let is_selected = is_integer_operation(inst) && inst.bits & 0x7fe0_0c00 == 0x1a80_0000;
    let bits = match value {
        0 if is_stored || is_selected => inst.bits,
        // `csinc` and `csinv`
        1 if is_selected && position == RM => inst.bits | 1 << 10,
        -1 if is_selected && position == RM => inst.bits | 1 << 30,
        _ => return None,
    };
    let mut simpler = Inst { bits: bits | SPECIAL << position, ..inst.clone() };
    simpler.operands.remove(index);
    Some(simpler)
}

/// The source, the kind and the count of a shift by a constant, of the same size as `word`.
fn as_shift(inst: &Inst, word: u32) -> Option<(Reg, u32, u32)> {
    let (size, rotation, top) = (size_of(word), part(inst.bits, 16, 6), part(inst.bits, 10, 6));
    let source = inst.field(RN).filter(|_| inst.op == Op::Pure && (inst.bits ^ word) & WIDE == 0)?;
    match inst.bits & 0x7f80_0000 {
        UBFM if top == size - 1 => Some((source, 1, rotation)),
        UBFM if top + 1 == rotation => Some((source, 0, size - rotation)),
        SBFM if top == size - 1 => Some((source, 2, rotation)),
        // `ror`
        0x1380_0000 if inst.field(RM) == Some(source) => Some((source, 3, top)),
        _ => None,
    }
}

fn with_sources(inst: &Inst, bits: u32, sources: &[(u8, Reg)]) -> Inst {
    let mut changed = Inst { bits, ..inst.clone() };
    for &(position, reg) in sources {
        changed.operands.iter_mut().filter(|it| it.seat == Seat::Field(position)).for_each(|it| it.reg = reg);
    }
    changed
}

pub fn combine(inst: &Inst, definitions: &Definitions) -> Option<Inst> {
    let word = inst.bits;
    if matches!(inst.op, Op::Load(Base::Register) | Op::Store(Base::Register)) {
        return with_index(inst, definitions);
    } else if let (Op::Extend { bits, is_signed }, 0) = (inst.op, inst.immediate) {
        return extended_bit_field(inst, definitions, bits.into(), is_signed);
    } else if !is_integer_operation(inst) {
        return None;
    }
    let unary = inst.field(RD).zip(inst.field(RN));
    let better = match word {
        _ if word & 0xffc0_0000 == 0x9100_0000 => {
            unary.and_then(|(to, from)| definitions.displaced(to, from, part(word, 10, 12).into()))
        }
        _ if let (Some((from, 0, count)), Some((to, _))) = (as_shift(inst, WIDE), unary) => {
            definitions.shifted(to, from, count.into())
        }
        _ if word & 0x7f80_0000 == AND_IMMEDIATE => as_bit_field(inst, definitions),
        _ if word & 0x1ec0_fc00 == 0x0a00_0000 && word & 0x0120_0000 != 0x0120_0000 => with_shift(inst, definitions),
        _ => None,
    };
    // A narrow operation reads only the low halves.
    better.or_else(|| definitions.without_extensions(inst, &[RN, RM], 32).filter(|_| word & WIDE == 0))
}

/// A logical operation, a sum or a difference can shift its second operand.
fn with_shift(inst: &Inst, definitions: &Definitions) -> Option<Inst> {
    let (word, is_sum) = (inst.bits, part(inst.bits, 24, 1) == 1);
    let shift = |reg: Reg| as_shift(definitions.private(reg)?, word).filter(|&(_, kind, _)| kind != 3 || !is_sum);
    let second = inst.field(RM)?;
    if let Some((source, kind, count)) = shift(second) {
        return Some(with_sources(inst, word | kind << 22 | count << 10, &[(RM, source)]));
    }
    let commutes = part(word, if is_sum { 30 } else { 21 }, 1) == 0;
    let (source, kind, count) = shift(inst.field(RN).filter(|_| commutes)?)?;
    Some(with_sources(inst, word | kind << 22 | count << 10, &[(RN, second), (RM, source)]))
}

/// The low bits of a shift to the right are `ubfx`.
fn as_bit_field(inst: &Inst, definitions: &Definitions) -> Option<Inst> {
    let (word, mask) = (inst.bits, logical_value(inst.bits));
    let (source, kind, count) = as_shift(definitions.private(inst.field(RN)?)?, word)?;
    let top = count + mask.count_ones() - 1;
    let size = if word & WIDE == 0 { 0 } else { WIDE | 1 << 22 };
    let extracts = matches!(kind, 1 | 2) && mask & mask.wrapping_add(1) == 0 && top < size_of(word);
    extracts.then(|| with_sources(inst, UBFM | size | count << 16 | top << 10, &[(RN, source)]))
}

/// So is an extension of such a shift, or else `sbfx`.
fn extended_bit_field(inst: &Inst, definitions: &Definitions, bits: u32, is_signed: bool) -> Option<Inst> {
    let shift = definitions.private(inst.last())?;
    let (source, kind, count) = as_shift(shift, shift.bits)?;
    let (opcode, top) = (if is_signed { SBFM } else { UBFM }, count + bits - 1);
    let word = Inst::word(Op::Pure, opcode | WIDE | 1 << 22 | count << 16 | top << 10);
    let extracts = matches!(kind, 1 | 2) && top < size_of(shift.bits);
    extracts.then(|| word.with(inst.first(), Role::Def, Seat::Field(RD)).with(source, Role::Use, Seat::Field(RN)))
}

/// An access with no offset can add an index, which it may scale by its own size.
fn with_index(inst: &Inst, definitions: &Definitions) -> Option<Inst> {
    let sum = definitions.private(inst.last()).filter(|sum| sum.op == Op::Pure && inst.immediate == 0)?;
    let (option, count) = match sum.bits {
        word if word & 0xffe0_0000 == 0x8b00_0000 => (3, part(word, 10, 6)),
        word if word & 0xffe0_6000 == 0x8b20_4000 => (part(word, 13, 3), part(word, 10, 3)),
        _ => return None,
    };
    let is_single = inst.bits & 0x3b00_0000 == 0x3900_0000;
    let scales = Some(u32::from(count != 0)).filter(|_| is_single && (count == 0 || count == size_log(inst.bits)))?;
    let mut indexed =
        Inst { op: Op::Effect, bits: inst.bits ^ 1 << 24 | 0x0020_0800 | option << 13 | scales << 12, ..inst.clone() };
    indexed.operands.pop();
    Some(indexed.with(sum.field(RN)?, Role::Use, Seat::Field(RN)).with(sum.field(RM)?, Role::Use, Seat::Field(RM)))
}
