//! Before allocation: reads a condition from the flags, where Cranelift puts it in a register and goes on from there.

use super::flags::*;
use super::forms::*;
use super::operands::{RD, RM, RN, SPECIAL, part};
use crate::risc::inst::{Inst, Op, Role, Seat};
use crate::risc::listing::Listing;
use crate::risc::registers::Reg;

/// How far before its test a mask may be.
const WINDOW: usize = 4;
/// `cset`, which has the opposite of its condition.
const SET: u32 = SELECT | INCREMENTS | SPECIAL << RN | SPECIAL << RM;

pub fn use_flags(listing: &mut Listing) {
    // Only within Cranelift's code for one instruction might a block read another's flags.
    if listing.order.iter().any(|&block| readers(&listing.blocks[block].insts, 0).next().is_some()) {
        return;
    }
    let use_counts = listing.use_counts();
    for block in listing.blocks.values_mut().filter(|block| !block.insts.is_empty()) {
        let (insts, use_counts) = (&mut block.insts[..], &use_counts[..]);
        Walk { insts, use_counts, current: Vec::new(), previous: Vec::new(), setter: 0 }.run();
    }
    crate::risc::improve::remove_dead(listing);
    for block in listing.blocks.values_mut().filter(|block| !block.insts.is_empty()) {
        test_in_branch(&mut block.insts);
        block.sweep();
    }
}

/// A register that has 1 if the condition holds, and otherwise 0.
#[derive(Clone, Copy)]
struct Held {
    reg: Reg,
    condition: u32,
    /// The place of its `cset`.
    index: usize,
}

struct Walk<'a> {
    insts: &'a mut [Inst],
    use_counts: &'a [u32],
    /// What was taken from the flags as they are, and as they were before the instruction at `setter`.
    current: Vec<Held>,
    previous: Vec<Held>,
    setter: usize,
}

fn find(held: &[Held], reg: Reg) -> Option<Held> {
    held.iter().copied().find(|it| it.reg == reg)
}

fn set_if(inst: &Inst, condition: u32) -> Inst {
    rebuild(inst, SET | (condition ^ 1) << 12, &[])
}

/// Whether the condition holds of the flags N, Z, C and V, in that order from the highest bit.
fn holds(condition: u32, flags: u32) -> bool {
    let [negative, zero, carry, overflow] = [8, 4, 2, 1].map(|bit| flags & bit != 0);
    let is_not_less = negative == overflow;
    let even = [zero, carry, negative, overflow, carry && !zero, is_not_less, is_not_less && !zero, true];
    even[condition as usize / 2] != (condition & 1 == 1)
}

/// The comparison as `ccmp` or `ccmn`, with zero for its condition and its flags. Only `read` is asked of it.
fn as_conditional(compare: &Inst, read: u32) -> Option<Inst> {
    const CONDITIONAL: u32 = 0x3a40_0000;
    const WITH_IMMEDIATE: u32 = CONDITIONAL | 1 << 11;
    let (word, first) = (compare.bits, compare.field(RN).filter(|_| only_compares(compare))?);
    let start =
        |bits: u32| Inst::word(Op::Effect, word & (WIDE | SUBTRACTS) | bits).with(first, Role::Use, Seat::Field(RN));
    match form(compare)? {
        Form::SumWithImmediate if part(word, 10, 13) < 32 => Some(start(WITH_IMMEDIATE | part(word, 10, 5) << 16)),
        Form::SumWithShift if shift_count(word) == 0 => {
            Some(start(CONDITIONAL).with(compare.field(RM)?, Role::Use, Seat::Field(RM)))
        }
        _ if read <= NOT_EQUAL => tested_for_zero(compare).map(|_| start(WITH_IMMEDIATE)),
        _ => None,
    }
}

impl Walk<'_> {
    fn run(mut self) {
        for index in 0..self.insts.len() {
            if let Some(reg) = tested_for_zero(&self.insts[index]) {
                self.drop_test(index, reg);
            } else if let Some(better) = self.improve(index) {
                self.insts[index].become_like(better);
            }
            let inst = &self.insts[index];
            if !leaves_flags(inst) {
                (self.previous, self.setter) = (std::mem::take(&mut self.current), index);
            }
            for held in [&mut self.current, &mut self.previous] {
                held.retain(|it| inst.writes().all(|reg| reg != it.reg));
            }
            if inst.op == Op::Pure && inst.bits & 0x7fff_0fff == SET && self.current.len() < WINDOW {
                self.current.push(Held { reg: inst.first(), condition: part(inst.bits, 12, 4) ^ 1, index });
            }
        }
    }

    fn is_private(&self, reg: Reg) -> bool {
        !reg.is_real() && self.use_counts[reg.index()] == 1
    }

    fn improve(&mut self, index: usize) -> Option<Inst> {
        const AND: u32 = 0x0a00_0000;
        const OR: u32 = 0x2a00_0000;
        const ADD: u32 = 0x0b00_0000;
        /// `eor w0, w0, #1`
        const FLIP: u32 = 0x5200_0000;
        let inst = &self.insts[index];
        let sources = inst.field(RN).zip(inst.field(RM)).map(|(first, second)| [(first, second), (second, first)]);
        match (inst.op, inst.bits & !WIDE) {
            _ if self.current.is_empty() => None,
            // `cbz` and `cbnz`
            (Op::Branch, word) if word & 0x7e00_0000 == 0x3400_0000 => {
                let held = find(&self.current, inst.field(RD)?)?;
                Some(Inst::word(Op::Branch, BRANCH_IF | held.condition ^ part(!word, 24, 1)))
            }
            (Op::Pure, _) if inst.bits == FLIP => {
                Some(set_if(inst, find(&self.current, inst.field(RN)?)?.condition ^ 1))
            }
            (Op::Pure, ADD) => sources?.into_iter().find_map(|(base, step)| {
                let unless = find(&self.current, step)?.condition ^ 1;
                Some(rebuild(inst, inst.bits & WIDE | SELECT | INCREMENTS | unless << 12, &[(RN, base), (RM, base)]))
            }),
            (Op::Pure, word @ (AND | OR)) => {
                let both = |(first, second)| find(&self.previous, first).zip(find(&self.current, second));
                let (first, second) = sources?.into_iter().find_map(both)?;
                self.chain(first, second, word == OR)?;
                Some(set_if(&self.insts[index], second.condition))
            }
            _ => None,
        }
    }

    /// Makes the second comparison only where the first has not decided. Elsewhere its condition comes out as `decided`.
    fn chain(&mut self, first: Held, second: Held, decided: bool) -> Option<()> {
        if !self.is_private(second.reg) || readers(self.insts, self.setter + 1).ne([second.index]) {
            return None;
        }
        let mut conditional = as_conditional(&self.insts[self.setter], second.condition)?;
        let flags = (0..16).find(|&flags| holds(second.condition, flags) == decided)?;
        conditional.bits |= (first.condition ^ u32::from(decided)) << 12 | flags;
        self.insts[self.setter].become_like(conditional);
        self.insts[second.index].delete();
        self.current.clear();
        Some(())
    }

    /// Where a test only asks whether a register is zero, the flags may say so already, or its `and` can set them.
    fn drop_test(&mut self, index: usize, reg: Reg) -> Option<()> {
        let place = |reader: usize| {
            let inst = &self.insts[reader];
            condition_position(inst).filter(|_| condition(inst) <= Some(NOT_EQUAL)).map(|position| (reader, position))
        };
        let places: Vec<(usize, u32)> = readers(self.insts, index + 1).map(place).collect::<Option<_>>()?;
        let Some(held) = find(&self.current, reg) else { return self.test_mask(index, reg) };
        for (reader, position) in places {
            // "Not equal" becomes the condition, and "equal" its opposite.
            self.insts[reader].bits ^= (held.condition ^ NOT_EQUAL) << position;
        }
        self.insts[index].delete();
        Some(())
    }

    fn test_mask(&mut self, index: usize, reg: Reg) -> Option<()> {
        const SETS_FLAGS: u32 = 3 << 29;
        let writes = |inst: &Inst, reg: Reg| inst.writes().any(|written| written == reg);
        let place = (index.saturating_sub(WINDOW)..index).rfind(|&place| writes(&self.insts[place], reg))?;
        let (mask, since) = (&self.insts[place], &self.insts[place..index]);
        let is_logical = matches!(form(mask), Some(Form::LogicWithImmediate | Form::LogicWithShift));
        let is_mask =
            is_logical && mask.bits & SETS_FLAGS == 0 && size_of(mask.bits) <= size_of(self.insts[index].bits);
        let is_intact = |source: Reg| !source.is_real() && !since.iter().any(|inst| writes(inst, source));
        if !is_mask || !self.is_private(reg) || !mask.reads().all(is_intact) {
            return None;
        }
        let mut test = Inst { op: Op::Effect, bits: mask.bits | SETS_FLAGS | SPECIAL, ..mask.clone() };
        test.operands.retain(|operand| operand.role == Role::Use);
        self.insts[index].become_like(test);
        Some(())
    }
}
