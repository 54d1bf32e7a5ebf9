//! Joins two neighbouring accesses into one, and an access with the step of its base.

use super::decode::size_log;
use super::encode::{SINGLE_AFTER, SINGLE_BEFORE, is_pair, pair_of, pair_offset, short_offset};
use super::forms::as_step;
use super::operands::{RA, RD, RN, SPECIAL};
use crate::risc::inst::{Base, Inst, Op, Operand, Role, Seat, Spot};
use crate::risc::listing::Block;
use crate::risc::registers::Reg;

/// How far apart the two may be.
const WINDOW: usize = 8;

pub fn join(block: &mut Block) {
    for joins in [pair, step] {
        for first in 0..block.insts.len() {
            let inst = &block.insts[first];
            if !matches!(inst.op, Op::Load(_) | Op::Store(_)) && as_step(inst).is_none() {
                continue;
            }
            let end = block.insts.len().min(first + WINDOW);
            _ = (first + 2..=end).any(|end| joins(&mut block.insts[first..end]).is_some());
        }
    }
    block.sweep();
}

/// Whether the two can change places, as far as their registers say.
fn are_independent(one: &Inst, other: &Inst) -> bool {
    let disturbs = |writer: &Inst, user: &Inst| writer.writes().any(|reg| user.operands.iter().any(|it| it.reg == reg));
    let is_plain =
        |inst: &Inst| inst.is_pure() || matches!(inst.op, Op::Deleted | Op::Effect | Op::Load(_) | Op::Store(_));
    is_plain(one) && is_plain(other) && !disturbs(one, other) && !disturbs(other, one)
}

/// Puts `joined` in the place of the first instruction or of the last, and deletes the other.
fn settle(insts: &mut [Inst], joined: Inst, goes_first: bool) {
    let last = insts.len() - 1;
    // Its results come earlier or later than they did.
    for inst in &mut insts[1..] {
        inst.sightings.retain(|&(_, spot)| {
            !matches!(spot, Spot::Spill(_)) && joined.writes().all(|it| spot != Spot::Register(it))
        });
    }
    insts[if goes_first { last } else { 0 }].delete();
    insts[if goes_first { 0 } else { last }].become_like(joined);
}

fn base_of(inst: &Inst) -> Option<Reg> {
    matches!(inst.op, Op::Load(Base::Register) | Op::Store(Base::Register)).then(|| inst.last())
}

fn pair(insts: &mut [Inst]) -> Option<()> {
    let [first, between @ .., second] = &*insts else { return None };
    let is_load = matches!(first.op, Op::Load(_));
    let are_alike = first.op == second.op && first.bits & !31 == second.bits & !31 && base_of(first) == base_of(second);
    let has_base = matches!(first.op, Op::Load(base) | Op::Store(base) if !matches!(base, Base::Symbol(_)));
    if !has_base || is_pair(first.bits) || !are_alike || first.is_volatile || second.is_volatile {
        return None;
    }
    let (low, high) = if first.immediate < second.immediate { (first, second) } else { (second, first) };
    let bits = pair_of(first.bits).filter(|_| high.immediate - low.immediate == 1 << size_log(first.bits))?;
    pair_offset(bits, low.immediate)?;
    // A load moves up, and a store down.
    let moved = if is_load { second } else { first };
    let can_pass = |inst: &Inst| {
        let leaves_memory = inst.is_pure() || inst.op == Op::Deleted || (is_load && matches!(inst.op, Op::Load(_)));
        leaves_memory && are_independent(moved, inst)
    };
    let reloads = first.writes().any(|reg| second.operands.iter().any(|operand| operand.reg == reg));
    if reloads || !between.iter().all(can_pass) {
        return None;
    }
    let mut joined = Inst { immediate: low.immediate, ..Inst::word(first.op, bits) };
    for (access, position) in [(low, RD), (high, RA)] {
        match access.field(RD) {
            Some(reg) => joined = joined.with(reg, if is_load { Role::Def } else { Role::Use }, Seat::Field(position)),
            None if access.bits & 31 == SPECIAL => joined.bits |= SPECIAL << position,
            None => return None,
        }
    }
    joined.operands.extend(base_of(first).map(|reg| Operand { reg, role: Role::Use, seat: Seat::Listed }));
    settle(insts, joined, is_load);
    Some(())
}

/// The access stays where it is.
fn step(insts: &mut [Inst]) -> Option<()> {
    let [first, between @ .., second] = &*insts else { return None };
    let accesses_first = base_of(first).is_some();
    let (access, adding) = if accesses_first { (first, second) } else { (second, first) };
    let (base, size) = as_step(adding).filter(|&(reg, _)| adding.field(RD) == Some(reg))?;
    if base_of(access) != Some(base) || is_pair(access.bits) {
        return None;
    }
    let offset = if accesses_first { access.immediate } else { access.immediate + size };
    let form = match offset {
        0 => SINGLE_AFTER,
        _ if offset == size => SINGLE_BEFORE,
        _ => return None,
    };
    if access.field(RD) == Some(base) || !between.iter().all(|inst| are_independent(adding, inst)) {
        return None;
    }
    let mut joined =
        Inst { op: Op::Effect, bits: access.bits ^ form | short_offset(size)?, immediate: 0, ..access.clone() };
    *joined.operands.last_mut()? = Operand { reg: base, role: Role::Both, seat: Seat::Field(RN) };
    settle(insts, joined, accesses_first);
    Some(())
}
