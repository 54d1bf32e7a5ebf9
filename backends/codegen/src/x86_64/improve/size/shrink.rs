//! Chooses forms that are shorter, though they may be a little slower.

use crate::x86_64::inst::{Address, Alu, Inst, Op, Operand};
use crate::x86_64::listing::{Block, Exit, Listing};
use crate::x86_64::liveness::{Live, Liveness};
use crate::x86_64::registers::{Class, Reg, RegSet};
use iced_x86::ConditionCode;

const GENERAL_COUNT: usize = 16;

pub fn shrink(listing: &mut Listing) {
    let (liveness, needs) = (Liveness::new(listing), &listing.needs);
    let scratch = RegSet::clobbered_by(needs.convention) & needs.registers & RegSet::of_class(Class::General);
    for position in 0..listing.order.len() {
        let id = listing.order[position];
        let at_exit = liveness.at_exit(listing, id);
        let flags_go_on = listing.successors(id).iter().any(|&next| liveness.at_entry[next].flags);
        step_by_one(&mut listing.blocks[id], flags_go_on);
        reuse_numbers(&mut listing.blocks[id].insts, at_exit, scratch);
    }
}

/// `inc` and `dec` leave the carry flag as it was.
fn step_by_one(block: &mut Block, flags_go_on: bool) {
    use ConditionCode::{a, ae, b, be};
    let mut needs_carry = flags_go_on || matches!(block.exit, Exit::Branch { condition: a | ae | b | be, .. });
    for inst in block.insts.iter_mut().rev() {
        let op = match (inst.op, inst.immediate) {
            (Op::Alu(Alu::Add), 1) | (Op::Alu(Alu::Sub), -1) => Some(Op::Inc),
            (Op::Alu(Alu::Add), -1) | (Op::Alu(Alu::Sub), 1) => Some(Op::Dec),
            _ => None,
        };
        if let Some(op) = op.filter(|_| !needs_carry && inst.operands[1] == Operand::Immediate) {
            (inst.op, inst.operands[1], inst.immediate) = (op, Operand::None, 0);
        }
        needs_carry = inst.reads_flags() || (needs_carry && !inst.writes_flags());
    }
}

/// The numbers that the general registers are known to hold.
#[derive(Default)]
struct Numbers([Option<i64>; GENERAL_COUNT]);

impl Numbers {
    /// A register whose number is so near to the wanted one that a byte holds the distance.
    fn near(&self, wanted: i64) -> Option<(Reg, i8)> {
        let distance = |index: usize| i8::try_from(wanted.checked_sub(self.0[index]?)?).ok();
        let known = (0..GENERAL_COUNT).filter_map(|index| Some((Reg::real(index), distance(index)?)));
        known.min_by_key(|&(_, distance)| distance != 0)
    }

    fn holder(&self, wanted: i64) -> Option<Reg> {
        self.0.iter().position(|&number| number == Some(wanted)).map(Reg::real)
    }

    fn follow(&mut self, inst: &Inst) {
        let changes = inst.real_registers().1 & RegSet::of_class(Class::General);
        changes.iter().for_each(|reg| self.0[reg.index()] = None);
        if let Some((reg, number)) = made_number(inst) {
            self.0[reg.index()] = Some(number);
        }
    }
}

fn made_number(inst: &Inst) -> Option<(Reg, i64)> {
    let reg = inst.operands[0].reg().filter(|reg| reg.class == Class::General)?;
    match (inst.op, inst.operands[1]) {
        (Op::Zero, _) => Some((reg, 0)),
        (Op::Mov, Operand::Immediate) if inst.size == 8 => Some((reg, inst.immediate)),
        _ => None,
    }
}

/// An immediate takes four bytes, and a register that holds the same or nearly so takes fewer.
fn reuse_numbers(insts: &mut Vec<Inst>, mut live: Live, scratch: RegSet) {
    let mut live_before = vec![live; insts.len()];
    for (index, inst) in insts.iter().enumerate().rev() {
        live.step_back(inst);
        live_before[index] = live;
    }
    let mut numbers = Numbers::default();
    for (inst, live) in std::mem::take(insts).into_iter().zip(live_before) {
        let stores_number = inst.op == Op::Mov && inst.operands[..2] == [Operand::Memory, Operand::Immediate];
        let stores_zero = stores_number && inst.immediate == 0 && inst.size >= 4;
        if stores_zero
            && !live.flags
            && numbers.holder(0).is_none()
            && let Some(spare) = (scratch - live.regs).iter().next()
        {
            let zero = Inst::new(Op::Zero, 4, spare, Operand::None).like(&inst);
            numbers.follow(&zero);
            insts.push(zero);
        }
        let shorter = match (made_number(&inst), numbers.holder(inst.immediate)) {
            (Some((to, number)), _) if inst.op == Op::Mov => remake(to, number, &numbers, live.flags),
            (_, Some(holder)) if stores_number && inst.size > 1 => {
                Some(Inst::new(Op::Mov, inst.size, Operand::Memory, holder).at(inst.address))
            }
            _ => None,
        };
        numbers.follow(&inst);
        insts.push(shorter.map_or(inst, |shorter| Inst { is_pinned: inst.is_pinned, ..shorter.like(&inst) }));
    }
}

fn remake(to: Reg, number: i64, numbers: &Numbers, flags_are_live: bool) -> Option<Inst> {
    let size = if u32::try_from(number).is_ok() { 4 } else { 8 };
    match numbers.near(number) {
        Some((from, 0)) => Some(Inst::new(Op::Mov, size, to, from)),
        Some((from, distance)) => Some(Inst { size, ..Inst::lea(to, Address::based(from, distance.into())) }),
        None if !flags_are_live && matches!(number, -1 | 0xffff_ffff) => {
            Some(Inst::new(Op::Ones, size, to, Operand::None))
        }
        None => None,
    }
}
