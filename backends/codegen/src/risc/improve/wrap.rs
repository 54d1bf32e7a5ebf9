//! Lets the paths that return early do so before the prologue.

use crate::error::Fault;
use crate::flow::{BlockId, Flow};
use crate::risc::allocate::liveness;
use crate::risc::frame::registers_to_save;
use crate::risc::inst::{Inst, Op, Spot};
use crate::risc::listing::{Block, Listing};
use crate::risc::registers::{Reg, RegSet};
use rustc_hash::FxHashMap;

/// The share of the calls that must gain.
const LEAST_SHARE: f32 = 0.1;
const LONGEST_COPIED_RETURN: usize = 6;
/// A larger frame's prologue needs another register.
const LARGEST_FRAME: i64 = 4096;

fn needs_frame(listing: &Listing, block: &Block) -> bool {
    let saves = |inst: &Inst| registers_to_save(listing.processor, inst) != RegSet::EMPTY;
    block.insts.iter().any(|inst| inst.area().is_some() || matches!(inst.op, Op::Assembly(_)) || saves(inst))
}

/// Before allocation: gives the early blocks virtual registers of their own, which cross no call. The others copy them
/// after the prologue, which must have one place.
pub fn split(listing: &mut Listing) {
    let needy: Vec<BlockId> =
        listing.order.iter().copied().filter(|&it| needs_frame(listing, &listing.blocks[it])).collect();
    let framed = listing.reached_from(needy.clone());
    let needs = listing.needs;
    if needy.is_empty()
        || framed.contains(listing.order[0])
        || needs.frame_pointer
        || needs.saves_arguments
        || needs.returns_twice
    {
        return;
    }
    let returns = |block: &Block| matches!(block.exit().op, Op::Return | Op::TailCall(_));
    let can_copy = |id: BlockId| {
        let block = &listing.blocks[id];
        let is_named = !block.labels.is_empty() || block.insts.iter().any(|inst| matches!(inst.op, Op::Mark(_)));
        returns(block) && block.insts.len() <= LONGEST_COPIED_RETURN && !needs_frame(listing, block) && !is_named
    };
    let flow = Flow::new(listing);
    let mut early: Vec<BlockId> = listing.order.iter().copied().filter(|&block| !framed.contains(block)).collect();
    let (mut doors, mut exits, mut share) = (Vec::new(), Vec::new(), 1.0);
    for edge in early.iter().flat_map(|&block| &flow.nodes[block].successors).filter(|it| framed.contains(it.block)) {
        if can_copy(edge.block) {
            exits.push(edge.block);
        } else {
            doors.push(edge.block);
            share -= edge.frequency;
        }
    }
    for blocks in [&mut doors, &mut exits] {
        blocks.sort_unstable();
        blocks.dedup();
    }
    let jumps_to_addresses = early.iter().any(|&block| listing.blocks[block].exit().op == Op::JumpTo);
    let ([door], true) = (&doors[..], share >= LEAST_SHARE && !jumps_to_addresses) else { return };

    let crossing = std::mem::take(&mut liveness::find(listing)[*door]);
    let mut own: FxHashMap<Reg, Reg> = crossing.iter().map(|&reg| (reg, listing.new_reg(reg.is_float()))).collect();
    let copies = crossing.iter().map(|reg| Inst::copy(*reg, own[reg])).chain([Inst::new(Op::Jump)]);
    let opener = listing.add_block(copies.collect(), &[*door]);
    listing.blocks[opener].opens_frame = true;
    let mut stand_ins = FxHashMap::from_iter([(*door, opener)]);
    for exit in exits {
        let copy = listing.add_block(listing.blocks[exit].insts.clone(), &[]);
        stand_ins.insert(exit, copy);
        early.push(copy);
    }
    for id in early {
        let mut block = std::mem::take(&mut listing.blocks[id]);
        let mut rename = |reg: &mut Reg| {
            if !reg.is_real() {
                *reg = *own.entry(*reg).or_insert_with(|| listing.new_reg(reg.is_float()));
            }
        };
        block.insts.iter_mut().flat_map(|inst| &mut inst.operands).for_each(|operand| rename(&mut operand.reg));
        for (_, spot) in block.insts.iter_mut().flat_map(|inst| &mut inst.sightings) {
            if let Spot::Register(reg) = spot {
                rename(reg);
            }
        }
        block.successors.iter_mut().for_each(|it| *it = stand_ins.get(it).copied().unwrap_or(*it));
        listing.blocks[id] = Block { is_frameless: true, ..block };
    }
    listing.drop_unreachable();
}

/// After allocation: the prologue goes at the entry, unless the early blocks have done without a frame.
pub fn place_prologues(listing: &mut Listing) -> Result<(), Fault> {
    let (entry, needs) = (listing.order[0], listing.needs);
    let has_failed = listing.blocks.values().any(|block| block.is_frameless && needs_frame(listing, block));
    if has_failed || !listing.blocks[entry].is_frameless || needs.outgoing + needs.spills + needs.locals > LARGEST_FRAME
    {
        listing.blocks.values_mut().for_each(|block| (block.is_frameless, block.opens_frame) = (false, false));
        listing.blocks[entry].opens_frame = true;
    }
    Ok(())
}
