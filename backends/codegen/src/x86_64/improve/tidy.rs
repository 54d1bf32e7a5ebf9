//! Peepholes on real registers: shorter forms, and comparisons whose answer is already in the flags.

use crate::x86_64::allocate::as_addition;
use crate::x86_64::decode::instruction;
use crate::x86_64::inst::{Address, Alu, Area, Inst, Op, Operand, Place, Shift, Special};
use crate::x86_64::listing::{Block, BlockId, Exit, Listing};
use crate::x86_64::liveness::{Liveness, flags_before};
use crate::x86_64::registers::RegSet;
use cranelift_codegen::entity::SecondaryMap;
use iced_x86::{Code, ConditionCode};
use smallvec::SmallVec;

pub fn tidy(listing: &mut Listing) {
    let liveness = Liveness::of_flags(listing);
    let mut entries: SecondaryMap<BlockId, u32> = SecondaryMap::new();
    listing.order.iter().flat_map(|&block| listing.successors(block)).for_each(|&next| entries[next] += 1);
    for position in 0..listing.order.len() {
        let id = listing.order[position];
        let flags_are_live = liveness.at_exit(listing, id).flags;
        let flags_go_on = listing.successors(id).iter().any(|&next| liveness.at_entry[next].flags);
        if listing.needs.spills.1 > 0 {
            forward_spills(&mut listing.blocks[id].insts);
        }
        shorten(&mut listing.blocks[id].insts, flags_are_live);
        listing.blocks[id].sweep();
        if !flags_go_on {
            shorten_test(&mut listing.blocks[id]);
            drop_test_of_result(&mut listing.blocks[id]);
        }
    }
    let mut known: SecondaryMap<BlockId, Option<Inst>> = SecondaryMap::new();
    for position in 0..listing.order.len() {
        let id = listing.order[position];
        let last = drop_repeated_comparisons(&mut listing.blocks[id], known[id]);
        listing.successors(id).iter().filter(|&&next| entries[next] == 1).for_each(|&next| known[next] = last);
    }
}

/// A reload of what was just stored is a copy, or nothing.
fn forward_spills(insts: &mut [Inst]) {
    // The stores whose register and slot are both unchanged.
    let mut stores: SmallVec<[Inst; 4]> = SmallVec::new();
    for inst in insts {
        let is_spill = inst.address.place == Place::Frame(Area::Spills);
        if let (true, Op::Mov, Some(to)) = (is_spill, inst.op, inst.result())
            && let Some(store) = stores.iter().find(|store| store.address == inst.address && store.size == inst.size)
        {
            let is_same = store.operands[1] == to.into() && inst.size >= 8;
            *inst =
                if is_same { Inst::deleted() } else { Inst::new(Op::Mov, inst.size, to, store.operands[1]).like(inst) };
        }
        if !stores.is_empty() {
            let changes = inst.real_registers().1;
            let overwrites = |store: &Inst| inst.address == store.address && inst.may_write_memory();
            // A call keeps at most 16 bytes of a vector register, even of one that it is not said to change.
            let cuts = |store: &Inst| store.size > 16 && (inst.is(Special::Call) || inst.is(Special::ClearUpperHalves));
            stores
                .retain(|store| (store.real_registers().0 & changes).is_empty() && !overwrites(store) && !cuts(store));
        }
        if is_spill && inst.op == Op::Mov && inst.operands[0] == Operand::Memory && inst.operands[1].reg().is_some() {
            stores.push(*inst);
        }
    }
}

fn shorten(insts: &mut [Inst], mut flags_are_live: bool) {
    for index in (0..insts.len()).rev() {
        let inst = insts[index];
        if !flags_are_live && let Some(lea) = index.checked_sub(1).and_then(|previous| as_lea(&insts[previous], &inst))
        {
            (insts[index - 1], insts[index]) = (Inst::deleted(), lea.like(&inst));
        } else if let Some(shorter) = shorter_form(&inst, flags_are_live) {
            insts[index] = shorter.like(&inst);
        }
        flags_are_live = flags_before(&insts[index], flags_are_live);
    }
}

fn shorter_form(inst: &Inst, flags_are_live: bool) -> Option<Inst> {
    let [first, second, ..] = inst.operands;
    let immediate = (second == Operand::Immediate).then_some(inst.immediate);
    match (inst.op, first, immediate) {
        (Op::Other(form), ..) if let Some(code) = first_lane_move(form.code).filter(|_| inst.immediate == 0) => {
            Some(instruction(code, &[first, second]).at(inst.address))
        }
        (Op::Test, _, Some(0..0x80)) => Some(Inst { size: 1, ..*inst }),
        (Op::Alu(Alu::And) | Op::Test, Operand::Reg(_), Some(0..)) if inst.size == 8 => Some(Inst { size: 4, ..*inst }),
        (Op::Cmp, Operand::Reg(_), Some(0)) => Some(Inst::new(Op::Test, inst.size, first, first)),
        _ if flags_are_live => None,
        (Op::Mov, Operand::Reg(_), Some(0)) => Some(Inst::new(Op::Zero, 4, first, Operand::None)),
        (Op::Alu(Alu::Add), _, Some(0x80)) => Some(Inst { op: Op::Alu(Alu::Sub), immediate: -0x80, ..*inst }),
        _ => as_addition(inst),
    }
}

fn first_lane_move(extraction: Code) -> Option<Code> {
    match extraction {
        Code::Pextrd_rm32_xmm_imm8 => Some(Code::Movd_rm32_xmm),
        Code::Pextrq_rm64_xmm_imm8 => Some(Code::Movq_rm64_xmm),
        Code::VEX_Vpextrd_rm32_xmm_imm8 => Some(Code::VEX_Vmovd_rm32_xmm),
        Code::VEX_Vpextrq_rm64_xmm_imm8 => Some(Code::VEX_Vmovq_rm64_xmm),
        _ => None,
    }
}

/// A copy, and then an addition or a small shift of it.
fn as_lea(copy: &Inst, inst: &Inst) -> Option<Inst> {
    let (Op::Mov, [Operand::Reg(to), Operand::Reg(from), ..]) = (copy.op, copy.operands) else { return None };
    let address = match (inst.op, inst.operands[1], inst.immediate) {
        _ if inst.operands[0] != to.into() || !(4..=copy.size).contains(&inst.size) => return None,
        (Op::Alu(Alu::Add), Operand::Immediate, offset) => Address::based(from, offset as i32),
        (Op::Alu(Alu::Add), Operand::Reg(other), _) if other != to => {
            Address { index: Some(other), ..Address::based(from, 0) }
        }
        (Op::Shift(Shift::Shl), Operand::Immediate, 1) => Address { index: Some(from), ..Address::based(from, 0) },
        (Op::Shift(Shift::Shl), Operand::Immediate, count @ 2..=3) => {
            Address { index: Some(from), scale: 1 << count, ..Address::NONE }
        }
        _ => return None,
    };
    Some(Inst { size: inst.size, ..Inst::lea(to, address) })
}

/// Moves the bound of the comparison that a block branches on to a shorter immediate, or tests just the byte that matters.
fn shorten_test(block: &mut Block) {
    use ConditionCode::{a, ae, b, be, e, g, ge, l, le, ne, ns, s};
    let Exit::Branch { condition, .. } = &mut block.exit else { return };
    let Some(test) = block.insts.iter_mut().rev().find(|inst| inst.reads_flags() || inst.writes_flags()) else {
        return;
    };
    if test.operands[1] != Operand::Immediate || test.is_pinned {
        return;
    }
    if test.op == Op::Test && matches!(*condition, e | ne) && test.immediate != 0 {
        // A spill slot is known by its start.
        let has_parts = test.operands[0] == Operand::Memory && test.address.place != Place::Frame(Area::Spills);
        let skipped = if has_parts { test.immediate.trailing_zeros() / 8 } else { 0 };
        let bits = (test.immediate as u64 & u64::MAX >> (64 - 8 * u32::from(test.size))) >> (8 * skipped);
        if let (Ok(byte), Some(address)) = (u8::try_from(bits), test.address.plus(skipped.into())) {
            *test = Inst { size: 1, immediate: (byte as i8).into(), address, ..*test };
        }
        return;
    }
    if test.op != Op::Cmp {
        return;
    }
    let is_register = test.operands[0].reg().is_some();
    (*condition, test.immediate) = match (*condition, test.immediate) {
        (l, 128) => (le, 127),
        (ge, 128) => (g, 127),
        (b, 128) => (be, 127),
        (ae, 128) => (a, 127),
        (l, 1) => (le, 0),
        (ge, 1) => (g, 0),
        (b, 1) => (e, 0),
        (ae, 1) => (ne, 0),
        (le, -1) => (s, 0),
        (g, -1) => (ns, 0),
        _ => return,
    };
    if is_register && test.immediate == 0 {
        *test = Inst::new(Op::Test, test.size, test.operands[0], test.operands[0]).like(test);
    }
}

/// Arithmetic has already set the zero and sign flags for its result.
fn drop_test_of_result(block: &mut Block) {
    let (Exit::Branch { condition, .. }, [before @ .., test]) = (&mut block.exit, &block.insts[..]) else { return };
    let Some(reg) = test.operands[0].reg().filter(|&reg| test.op == Op::Test && test.operands[1] == reg.into()) else {
        return;
    };
    let source = before.iter().rev().find(|inst| inst.writes_flags() || inst.real_registers().1.contains(reg));
    let Some(source) = source.filter(|source| source.operands[0] == reg.into() && source.size == test.size) else {
        return;
    };
    *condition = match (source.op, *condition) {
        (Op::Alu(Alu::And | Alu::Or | Alu::Xor), same) => same,
        (Op::Alu(Alu::Add | Alu::Sub) | Op::Neg, old) => match old {
            ConditionCode::e | ConditionCode::ne | ConditionCode::s | ConditionCode::ns => old,
            ConditionCode::l => ConditionCode::s,
            ConditionCode::ge => ConditionCode::ns,
            _ => return,
        },
        _ => return,
    };
    block.insts.pop();
}

/// `known` is the comparison whose answer is in the flags at the start. Returns that at the end.
fn drop_repeated_comparisons(block: &mut Block, mut known: Option<Inst>) -> Option<Inst> {
    let key = |inst: &Inst| (inst.op, inst.size, inst.operands, inst.immediate);
    block.insts.retain(|inst| {
        if matches!(inst.op, Op::Cmp | Op::Test) && inst.memory_operand().is_none() {
            return known.replace(*inst).is_none_or(|old| key(&old) != key(inst));
        }
        let is_intact =
            |old: &Inst| !inst.writes_flags() && old.real_registers().0 & inst.real_registers().1 == RegSet::EMPTY;
        known = known.filter(is_intact);
        true
    });
    known
}
