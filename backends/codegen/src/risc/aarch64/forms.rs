//! The forms of the integer instructions, for the passes that rewrite them. A field that is no operand has 31, which is
//! the zero register in some forms and the stack pointer in others, or else the frame pointer.

use super::operands::{RD, RM, RN, SPECIAL, part};
use crate::risc::inst::{Inst, Op, Role, Seat};
use crate::risc::registers::Reg;

pub const WIDE: u32 = 1 << 31;
pub const SUBTRACTS: u32 = 1 << 30;
pub const UBFM: u32 = 0x5300_0000;
pub const SBFM: u32 = 0x1300_0000;
pub const AND_IMMEDIATE: u32 = 0x1200_0000;
pub const SELECT: u32 = 0x1a80_0000;
/// What makes `csel` add one to its second source, and what makes it invert that.
pub const INCREMENTS: u32 = 1 << 10;
pub const INVERTS: u32 = 1 << 30;
/// `tst w0, w0`
pub const TEST: u32 = 0x6a00_001f;

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// Like the next two, also a difference or a comparison.
    SumWithImmediate,
    SumWithShift,
    SumWithExtension,
    LogicWithImmediate,
    LogicWithShift,
    BitField,
    /// `csel`, and the three that change their second source.
    Select,
    /// `madd` and `msub`
    Product,
    Other,
}

/// `None` unless it computes with general registers alone.
pub fn form(inst: &Inst) -> Option<Form> {
    let word = inst.bits;
    let is_integer = matches!(part(word, 25, 4), 0b1000 | 0b1001 | 0b0101 | 0b1101);
    Some(match word {
        _ if !is_integer || !matches!(inst.op, Op::Pure | Op::Effect) => return None,
        _ if word & 0x1f80_0000 == 0x1100_0000 => Form::SumWithImmediate,
        _ if word & 0x1f20_0000 == 0x0b00_0000 => Form::SumWithShift,
        _ if word & 0x1fe0_0000 == 0x0b20_0000 => Form::SumWithExtension,
        _ if word & 0x1f80_0000 == AND_IMMEDIATE => Form::LogicWithImmediate,
        _ if word & 0x1f00_0000 == 0x0a00_0000 => Form::LogicWithShift,
        _ if word & 0x1f80_0000 == SBFM => Form::BitField,
        _ if word & 0x3fe0_0800 == SELECT => Form::Select,
        _ if word & 0x7fe0_0000 == 0x1b00_0000 => Form::Product,
        _ => Form::Other,
    })
}

pub fn size_of(word: u32) -> u32 {
    if word & WIDE == 0 { 32 } else { 64 }
}

/// So many ones, up to 64.
pub fn low_bits(count: u32) -> u64 {
    u64::MAX.checked_shr(64 - count).unwrap_or(0)
}

/// The count of a form with a shift.
pub fn shift_count(word: u32) -> u32 {
    part(word, 10, 6)
}

/// Whether a logical form is `and` or `ands`.
pub fn masks(word: u32) -> bool {
    matches!(part(word, 29, 2), 0 | 3)
}

/// Whether the field has 31, and so no operand.
pub fn is_special(inst: &Inst, position: u8) -> bool {
    inst.bits >> position & 31 == SPECIAL
}

/// Whether the result may go through a form in which 31 would name the stack pointer, unless it sets the flags.
pub fn has_plain_result(inst: &Inst) -> bool {
    inst.field(RD).is_some() || inst.op == Op::Effect
}

/// Another word with the same result and just these sources. Its own fields for them are zero.
pub fn rebuild(inst: &Inst, bits: u32, sources: &[(u8, Reg)]) -> Inst {
    let empty = Inst::word(inst.op, bits | inst.bits & 31);
    let with_result = inst.field(RD).into_iter().fold(empty, |new, reg| new.with(reg, Role::Def, Seat::Field(RD)));
    sources.iter().fold(with_result, |new, &(position, reg)| new.with(reg, Role::Use, Seat::Field(position)))
}

/// Another word with the same operands, but for these.
pub fn with_sources(inst: &Inst, bits: u32, sources: &[(u8, Reg)]) -> Inst {
    let mut changed = Inst { bits, ..inst.clone() };
    for &(position, reg) in sources {
        changed.operands.iter_mut().filter(|it| it.seat == Seat::Field(position)).for_each(|it| it.reg = reg);
    }
    changed
}

/// The source, the kind and the count of a shift by a constant.
pub fn as_shift(inst: &Inst) -> Option<(Reg, u32, u32)> {
    let (size, rotation, top) = (size_of(inst.bits), part(inst.bits, 16, 6), part(inst.bits, 10, 6));
    let source = inst.field(RN).filter(|_| inst.op == Op::Pure)?;
    match inst.bits & 0x7f80_0000 {
        UBFM if top == size - 1 => Some((source, 1, rotation)),
        UBFM if top + 1 == rotation => Some((source, 0, size - rotation)),
        SBFM if top == size - 1 => Some((source, 2, rotation)),
        // `ror`
        0x1380_0000 if inst.field(RM) == Some(source) => Some((source, 3, top)),
        _ => None,
    }
}

/// The source of a 64-bit sum with a constant, and the constant.
pub fn as_step(inst: &Inst) -> Option<(Reg, i64)> {
    let source = inst.field(RN).filter(|_| inst.op == Op::Pure)?;
    let size = i64::from(part(inst.bits, 10, 12));
    match inst.bits & 0xffc0_0000 {
        0x9100_0000 => Some((source, size)),
        0xd100_0000 => Some((source, -size)),
        _ => None,
    }
}
