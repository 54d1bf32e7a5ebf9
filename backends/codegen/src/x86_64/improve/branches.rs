//! Peepholes on the test that ends a block.

use super::usage::Usage;
use crate::x86_64::inst::{Address, Inst, Op, Place};
use crate::x86_64::listing::{BlockId, Exit, Listing, negate};
use iced_x86::ConditionCode;

/// How many instructions are searched from the end of a block, and from its test.
const WINDOW: usize = 6;

pub fn improve(listing: &mut Listing, usage: &mut Usage) {
    for position in 0..listing.order.len() {
        let block = listing.order[position];
        let insts = &listing.blocks[block].insts;
        let test = before(insts, insts.len()).find(|(_, inst)| uses_flags(inst)).map(|(index, _)| index);
        if let (Exit::Branch { .. }, Some(test)) = (&listing.blocks[block].exit, test) {
            reuse_flags(listing, usage, block, test);
            address_by_new_counter(listing, usage, block, test);
        }
    }
}

fn before(insts: &[Inst], end: usize) -> impl Iterator<Item = (usize, &Inst)> {
    insts[..end].iter().enumerate().rev().filter(|(_, inst)| inst.op != Op::Deleted).take(WINDOW)
}

fn uses_flags(inst: &Inst) -> bool {
    inst.reads_flags() || inst.writes_flags()
}

/// Cranelift keeps an overflow, or what an operation found, in a register and tests that, though the flags still show it.
fn reuse_flags(listing: &mut Listing, usage: &mut Usage, block: BlockId, index: usize) -> Option<()> {
    let insts = &listing.blocks[block].insts;
    let Inst { op: Op::Test, size, operands: [tested, other, ..], .. } = insts[index] else { return None };
    let extension = usage.definition(listing, tested.reg()?).filter(|definition| definition.op == Op::Movzx(1));
    let byte = extension.map(|extension| extension.operands[1]).or((size == 1).then_some(tested))?;
    let (_, source) = before(insts, index).find(|(_, inst)| inst.writes_flags() || inst.operands[0] == byte)?;
    let Op::Set(saved) = source.op else { return None };
    let flags_go_on = listing.successors(block).iter().any(|&next| usage.liveness.at_entry[next].flags);
    if tested != other || !usage.is_stable(byte.reg()?) || flags_go_on {
        return None;
    }
    let Exit::Branch { condition, .. } = &mut listing.blocks[block].exit else { return None };
    *condition = match *condition {
        ConditionCode::ne => saved,
        ConditionCode::e => negate(saved),
        _ => return None,
    };
    usage.replace(listing, block, index, Inst::deleted());
    Some(())
}

/// In `while (*++p)` the test comes after the update but reads the old `p`, and so keeps the two from sharing a register.
fn address_by_new_counter(listing: &mut Listing, usage: &mut Usage, block: BlockId, index: usize) -> Option<()> {
    let insts = &listing.blocks[block].insts;
    let test = Some(insts[index]).filter(|test| matches!(test.op, Op::Cmp | Op::Test))?;
    test.memory_operand()?;
    let is_update = |inst: &Inst| (inst.op, inst.size) == (Op::Lea, 8) && inst.address.index.is_none();
    let mut address = test.address;
    // Nothing but such updates is passed, and the counters are block parameters, which only copies set.
    for (_, update) in before(insts, index).take_while(|(_, inst)| is_update(inst)) {
        let (Address { place: Place::Zero, base: Some(old), offset: step, .. }, Some(new)) =
            (update.address, update.result())
        else {
            break;
        };
        if !usage.is_stable(new) {
            break;
        }
        if old.is_real() || usage.is_stable(old) {
            continue;
        }
        if address.base == Some(old) {
            address = Address { base: Some(new), ..address }.plus(-i64::from(step))?;
        } else if address.index == Some(old) {
            address = Address { index: Some(new), ..address }.plus(-i64::from(step) * i64::from(address.scale))?;
        }
    }
    (address != test.address).then(|| usage.replace(listing, block, index, test.at(address)))
}
