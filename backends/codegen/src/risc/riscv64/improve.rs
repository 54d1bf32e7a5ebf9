//! What the passes must know of RISC-V's instructions.

use super::decode::{KIND, RD, RS1, RS2, immediate};
use super::encode::fits;
use super::{ADD, ADDI, SLLI, SRLI};
use crate::risc::improve::{Definitions, Width, Widths};
use crate::risc::inst::{Base, Inst, Op, Operand, Role, Seat};
use crate::risc::registers::Reg;

const ANDI: u32 = 0x7013;
const ARITHMETIC: u32 = 1 << 30;
const SEXT_W: Op = Op::Extend { bits: 32, is_signed: true };

pub fn odds(branch: &Inst) -> f32 {
    match branch.bits >> 12 & 7 {
        0 => 0.6,
        1 => 1.0 / 0.6,
        _ => 1.0,
    }
}

pub fn width(inst: &Inst, of: Widths) -> Width {
    // A field that is no operand has the zero register, or else a pointer.
    let source = |position: u8| match inst.field(position) {
        Some(reg) => of(reg),
        None if inst.bits >> position & 31 == 0 => Width::of(0),
        None => Width::FULL,
    };
    let (function, count) = (inst.bits >> 12 & 7, (inst.bits >> 20 & 63) as u8);
    let is_plain = inst.bits >> 25 == 0;
    let second = if inst.bits & 0x20 == 0 { Width::of(immediate(inst.bits)) } else { source(RS2) };
    match (inst.bits & 0x7f, function) {
        _ if inst.op == Op::Effect => Width::FULL,
        (0x03, 0..=2) => Width::signed(8 << function),
        (0x03, 4..=6) => Width::unsigned(8 << (function - 4)),
        (0x1b, 5) if is_plain && count > 0 => Width::unsigned(32 - count),
        (0x1b | 0x3b, _) => Width::signed(32),
        (0x33, _) if !is_plain => Width::FULL,
        (0x13 | 0x33, 2 | 3) => Width::unsigned(1),
        (0x13 | 0x33, 4 | 6) => source(RS1).widest(second),
        (0x13 | 0x33, 7) => source(RS1).masked(second),
        (0x13, 1) => Width::unsigned((source(RS1).unsigned + count).min(64)),
        (0x13, 5) if inst.bits & ARITHMETIC == 0 => Width::unsigned(source(RS1).unsigned.saturating_sub(count)),
        (0x13, 5) => Width::signed(source(RS1).signed.saturating_sub(count).max(1)),
        // A comparison of floating-point numbers.
        (0x53, _) if inst.bits >> 27 == 20 => Width::unsigned(1),
        _ => Width::FULL,
    }
}

pub fn use_widths(inst: &Inst, of: Widths) -> Option<Inst> {
    if let Some((to, from)) = operands_of(inst, ANDI) {
        let kept = immediate(inst.bits).trailing_ones() as u8;
        return of(from).fits(kept, false).then(|| Inst::copy(to, from));
    } else if let Op::Extend { bits, is_signed } = inst.op {
        let shift = Inst::word(Op::Pure, SLLI | (inst.immediate as u32) << 20);
        let shift = shift.with(inst.first(), Role::Def, Seat::Field(RD)).with(inst.last(), Role::Use, Seat::Field(RS1));
        return of(inst.last()).fits(bits, is_signed).then_some(shift);
    }
    let is_word = matches!(inst.op, Op::Pure | Op::Branch | Op::Store(_));
    let is_zero =
        |it: &Operand| it.role == Role::Use && matches!(it.seat, Seat::Field(_)) && of(it.reg).constant == Some(0);
    let index = inst.operands.iter().position(is_zero).filter(|_| is_word)?;
    let mut simpler = inst.clone();
    simpler.operands.remove(index);
    Some(simpler)
}

/// The result and the source of an operation with an immediate.
fn operands_of(inst: &Inst, kind: u32) -> Option<(Reg, Reg)> {
    inst.field(RD).zip(inst.field(RS1)).filter(|_| inst.op == Op::Pure && inst.bits & KIND == kind)
}

pub fn combine(inst: &Inst, definitions: &Definitions) -> Option<Inst> {
    if let Some((to, from)) = operands_of(inst, SRLI) {
        let (left, count) = (definitions.of(from)?, immediate(inst.bits) & 63);
        let (_, source) =
            operands_of(left, SLLI).filter(|_| immediate(left.bits) == count && matches!(count, 32 | 48 | 56))?;
        return Some(Inst::unary(
            Op::Extend { bits: 64 - count as u8, is_signed: inst.bits & ARITHMETIC != 0 },
            to,
            source,
        ));
    } else if let Some((to, from)) = operands_of(inst, ADDI) {
        return definitions.displaced(to, from, immediate(inst.bits));
    } else if let Some((to, from)) = operands_of(inst, SLLI) {
        // An extension that takes one word gains nothing.
        let takes_two = !matches!(definitions.of(from)?.op, SEXT_W | Op::Extend { bits: 8, is_signed: false });
        return definitions.shifted(to, from, immediate(inst.bits)).filter(|_| takes_two);
    } else if let (Op::Load(Base::Register) | Op::Store(Base::Register), Some(sum)) = (inst.op, inst.operands.last()) {
        let sum = definitions.private(sum.reg)?;
        let mut direct = Inst { immediate: inst.immediate + immediate(sum.bits), ..inst.clone() };
        direct.operands.last_mut()?.reg = operands_of(sum, ADDI)?.1;
        return fits(direct.immediate).then_some(direct);
    }
    without_extension(inst, definitions).or_else(|| as_word_operation(inst, definitions))
}

/// Reads the source of an extension whose bits the instruction ignores.
fn without_extension(inst: &Inst, definitions: &Definitions) -> Option<Inst> {
    let needed = match inst.op {
        Op::Pure if matches!(inst.bits & 0x7f, 0x1b | 0x3b) => 32,
        Op::Pure if inst.bits & KIND == ANDI => Width::of(immediate(inst.bits)).unsigned,
        _ => return None,
    };
    definitions.without_extensions(inst, &[RS1, RS2], needed)
}

/// `sext.w` of a sum is `addw`.
fn as_word_operation(inst: &Inst, definitions: &Definitions) -> Option<Inst> {
    let sum = definitions.private(inst.operands.last().filter(|_| inst.op == SEXT_W && inst.immediate == 0)?.reg)?;
    let is_sum = sum.op == Op::Pure && (sum.bits & KIND == ADDI || sum.bits & !ARITHMETIC == ADD);
    let mut narrow = Inst { bits: sum.bits | 8, ..sum.clone() };
    narrow
        .operands
        .iter_mut()
        .filter(|operand| operand.role == Role::Def)
        .for_each(|operand| operand.reg = inst.first());
    is_sum.then_some(narrow)
}
