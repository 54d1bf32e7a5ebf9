//! Undoes Cranelift's allocation: each web of definitions and uses of a register or a slot becomes a virtual register.

use super::liveness::{self, Partition};
use crate::error::Fault;
use crate::flow::BlockId;
use crate::risc::inst::{Inst, Role, Seat, Spot};
use crate::risc::listing::Listing;
use crate::risc::registers::{Reg, RegSet};
use cranelift_codegen::entity::SecondaryMap;

/// `arguments` are the registers that hold something at the entry. That nothing else is read before it is written, or
/// after a call has destroyed it, is a check of all that the lifter believes about operands.
pub fn rename(listing: &mut Listing, arguments: RegSet) -> Result<(), Fault> {
    let (live_in, entry) = (liveness::find(listing), listing.order[0]);
    if let Some(reg) = live_in[entry].iter().find(|&&reg| !arguments.contains(reg)) {
        return Err(Fault::internal(format!("Cranelift's code seems to read {reg} before it sets it")));
    }
    // Each definition is a node, and so is each register at the start of a block. Operands first take their nodes' numbers.
    let mut webs = Partition::default();
    let mut first_nodes: SecondaryMap<BlockId, usize> = SecondaryMap::new();
    let mut node_count = 0;
    for &block in &listing.order {
        first_nodes[block] = node_count;
        node_count += live_in[block].len();
        live_in[block].iter().for_each(|_| _ = webs.add());
    }
    let destroyed: Vec<Reg> = (RegSet::ALL - listing.processor.preserved).iter().collect();
    let mut current: Vec<Option<(BlockId, usize)>> = vec![None; listing.reg_count];
    for &block in &listing.order {
        for (node, reg) in (first_nodes[block]..).zip(&live_in[block]) {
            current[reg.index()] = Some((block, node));
        }
        let node_of = |current: &[Option<(BlockId, usize)>], reg: Reg| {
            current.get(reg.index()).copied().flatten().filter(|held| held.0 == block).map(|held| held.1)
        };
        let lost = |reg: Reg| Fault::internal(format!("Cranelift's code seems to keep {reg} across a call"));
        for inst in &mut listing.blocks[block].insts {
            inst.sightings.retain_mut(|(value, spot)| {
                let Spot::Register(reg) = spot else { return true };
                let Some(node) = node_of(&current, *reg) else { return false };
                if node < live_in[entry].len() {
                    listing.parameters.push((*value, Spot::Register(*reg)));
                }
                *reg = Reg::new(node as u32, reg.is_float());
                true
            });
            for operand in inst.operands.iter_mut().filter(|operand| operand.role.reads()) {
                let node = node_of(&current, operand.reg).ok_or_else(|| lost(operand.reg))?;
                operand.reg = Reg::new(node as u32, operand.reg.is_float());
            }
            if inst.calls() {
                destroyed.iter().for_each(|reg| current[reg.index()] = None);
            }
            for operand in inst.operands.iter_mut().filter(|operand| !operand.role.reads()) {
                let node = webs.add();
                current[operand.reg.index()] = Some((block, node));
                operand.reg = Reg::new(node as u32, operand.reg.is_float());
            }
        }
        for &successor in &listing.blocks[block].successors {
            for (node, &reg) in (first_nodes[successor]..).zip(&live_in[successor]) {
                webs.join(node, node_of(&current, reg).ok_or_else(|| lost(reg))?);
            }
        }
    }

    let mut numbers = rustc_hash::FxHashMap::default();
    let mut counts = [Reg::REAL_COUNT as u32 / 2; 2];
    let mut name = |node: usize, is_float: bool| {
        *numbers.entry(webs.find(node)).or_insert_with(|| {
            counts[usize::from(is_float)] += 1;
            Reg::new(counts[usize::from(is_float)] - 1, is_float)
        })
    };
    let received = live_in[entry].iter().enumerate().map(|(node, &reg)| Inst::copy(name(node, reg.is_float()), reg));
    let received: Vec<Inst> = received.collect();
    for operand in listing.insts_mut().flat_map(|inst| &mut inst.operands) {
        operand.reg = name(operand.reg.number() as usize, operand.reg.is_float());
    }
    for (_, spot) in listing.insts_mut().flat_map(|inst| &mut inst.sightings) {
        if let Spot::Register(reg) = spot {
            *reg = name(reg.number() as usize, reg.is_float());
        }
    }
    listing.reg_count = 2 * counts[0].max(counts[1]) as usize;
    let scratch = listing.processor.scratch;
    copy_fixed_operands(listing, |real| real != scratch);
    listing.blocks[entry].insts.splice(0..0, received);
    Ok(())
}

/// Afterwards a real register is live only from a copy to the instruction that demands it, or the other way.
pub fn copy_fixed_operands(listing: &mut Listing, is_chosen: impl Fn(Reg) -> bool) {
    for block in listing.blocks.values_mut() {
        for mut inst in std::mem::take(&mut block.insts) {
            let (mut before, mut after) = (Vec::new(), Vec::new());
            for operand in &mut inst.operands {
                let Seat::Fixed(real) = operand.seat else { continue };
                if !is_chosen(real) {
                    continue;
                }
                let value = std::mem::replace(&mut operand.reg, real);
                if operand.role.reads() {
                    before.push(Inst::copy(real, value).coming_from(inst.origin));
                }
                if operand.role != Role::Use {
                    after.push(Inst::copy(value, real).coming_from(inst.origin));
                }
            }
            if let Some(first) = before.first_mut() {
                first.sightings = std::mem::take(&mut inst.sightings);
            }
            block.insts.extend(before.into_iter().chain([inst]).chain(after));
        }
    }
}
