//! Who sets and who reads the flags, and the comparisons that need not be made. The flags never outlive an instruction
//! that may change them.

use super::constants::logical_value;
use super::forms::*;
use super::operands::{RD, RM, RN, part};
use crate::risc::inst::{Inst, Op, Role, Seat};
use crate::risc::listing::Block;
use crate::risc::registers::Reg;

/// Each condition's opposite differs in the lowest bit.
pub const EQUAL: u32 = 0;
pub const NOT_EQUAL: u32 = 1;
const NOT_LESS: u32 = 10;
const LESS: u32 = 11;
pub const BRANCH_IF: u32 = 0x5400_0000;

pub fn odds(branch: &Inst) -> f32 {
    match (branch.bits >> 24, branch.bits & 15) {
        (0x54, EQUAL) => 0.6,
        (0x54, NOT_EQUAL) => 1.0 / 0.6,
        (0xb4, _) => 0.45,
        (0xb5, _) => 1.0 / 0.45,
        _ => 1.0,
    }
}

pub fn leaves_flags(inst: &Inst) -> bool {
    let accesses_memory = inst.op == Op::Effect && inst.bits & 0x0a00_0000 == 0x0800_0000;
    inst.is_pure() || accesses_memory || matches!(inst.op, Op::Deleted | Op::Load(_) | Op::Store(_))
}

/// Where in the word its condition is.
pub fn condition_position(inst: &Inst) -> Option<u32> {
    let word = inst.bits;
    // The selections and the conditional comparisons.
    let is_integer = matches!(word & 0x1fe0_0000, SELECT | 0x1a40_0000);
    let is_float = word & 0x5f20_0400 == 0x1e20_0400;
    match inst.op {
        Op::Pure | Op::Effect if is_integer || is_float => Some(12),
        Op::Branch if word >> 24 == BRANCH_IF >> 24 => Some(0),
        _ => None,
    }
}

pub fn condition(inst: &Inst) -> Option<u32> {
    Some(part(inst.bits, condition_position(inst)?, 4))
}

/// The places of the instructions that read the flags as they are before the one at `start`.
pub fn readers(insts: &[Inst], start: usize) -> impl Iterator<Item = usize> {
    let unchanged = insts[start..].iter().take_while(|inst| leaves_flags(inst)).count();
    let adds_carry = |inst: &Inst| form(inst).is_some() && inst.bits & 0x1fe0_0000 == 0x1a00_0000;
    (start..=start + unchanged).filter(move |&index| condition(&insts[index]).is_some() || adds_carry(&insts[index]))
}

/// `cmp`, `cmn` or `tst`, whose flags depend on its operands alone.
pub fn only_compares(inst: &Inst) -> bool {
    let is_plain = part(inst.bits, 26, 3) == 0b100 || part(inst.bits, 25, 4) == 0b0101;
    inst.op == Op::Effect && is_plain && is_special(inst, RD)
}

/// The register of `cmp r, #0` or `tst r, r`. The two differ only in the carry.
pub fn tested_for_zero(inst: &Inst) -> Option<Reg> {
    const COMPARE_WITH_ZERO: u32 = 0x7100_001f;
    let reg = inst.field(RN).filter(|_| inst.op == Op::Effect)?;
    let word = inst.bits & !WIDE;
    (word == COMPARE_WITH_ZERO || (word == TEST && inst.field(RM) == Some(reg))).then_some(reg)
}

pub fn branch_on_bit(reg: Reg, bit: u32, if_set: bool) -> Inst {
    let bits = 0x3600_0000 | bit >> 5 << 31 | u32::from(if_set) << 24 | (bit & 31) << 19;
    Inst::word(Op::Branch, bits).with(reg, Role::Use, Seat::Field(RD))
}

pub fn drop_repeats(block: &mut Block) {
    let mut standing: Option<Inst> = None;
    for inst in &mut block.insts {
        if standing.as_ref().is_some_and(|earlier| earlier.essence() == inst.essence()) {
            inst.delete();
        } else if only_compares(inst) {
            standing = Some(inst.clone());
        } else {
            let is_intact = |earlier: &Inst| inst.writes().all(|written| earlier.reads().all(|read| read != written));
            standing = standing.filter(|earlier| leaves_flags(inst) && is_intact(earlier));
        }
    }
}

/// A branch can test for zero, or test one bit, by itself. No other block may read this one's flags.
pub fn test_in_branch(insts: &mut [Inst]) -> Option<()> {
    let last = insts.len() - 1;
    let condition = condition(&insts[last])?;
    let setter = insts[..last].iter().rposition(|inst| !leaves_flags(inst))?;
    let (test, word) = (&insts[setter], insts[setter].bits);
    let reg = test.field(RN).filter(|_| only_compares(test))?;
    let is_changed = insts[setter + 1..].iter().flat_map(Inst::writes).any(|written| written == reg);
    if is_changed || reg.is_real() || readers(insts, setter + 1).ne([last]) {
        return None;
    }
    let mask = (form(test) == Some(Form::LogicWithImmediate)).then(|| logical_value(word));
    let branch = match (condition, mask) {
        (EQUAL | NOT_EQUAL, Some(mask)) if mask.is_power_of_two() => {
            branch_on_bit(reg, mask.ilog2(), condition == NOT_EQUAL)
        }
        _ if tested_for_zero(test).is_none() => return None,
        (EQUAL | NOT_EQUAL, _) => {
            Inst::word(Op::Branch, word & WIDE | 0x3400_0000 | condition << 24).with(reg, Role::Use, Seat::Field(RD))
        }
        (LESS | NOT_LESS, _) => branch_on_bit(reg, size_of(word) - 1, condition == LESS),
        _ => return None,
    };
    insts[last].become_like(branch);
    insts[setter].delete();
    Some(())
}
