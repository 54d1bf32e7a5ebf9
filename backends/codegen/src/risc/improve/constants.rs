//! Takes constants and addresses out of loops, and shares those of a block. The allocator computes them afresh where
//! it has no register to spare.

use crate::flow::{BlockId, Flow};
use crate::risc::inst::{Inst, Op, Spot};
use crate::risc::listing::Listing;
use crate::risc::registers::Reg;
use cranelift_codegen::entity::SecondaryMap;
use rustc_hash::FxHashMap;

/// How much less often its new place must run.
const LEAST_GAIN: f32 = 1.5;

pub fn hoist(listing: &mut Listing) {
    let flow = Flow::new(listing);
    let mut definitions = vec![0u32; listing.reg_count];
    listing.insts().flat_map(Inst::writes).for_each(|reg| definitions[reg.index()] += 1);
    // How often each loop calls, for each time that it is entered.
    let mut calls: SecondaryMap<BlockId, f32> = SecondaryMap::new();
    for &block in flow.order.iter().filter(|&&block| listing.blocks[block].insts.iter().any(Inst::calls)) {
        flow.loops(block).for_each(|header| calls[header] += flow.nodes[block].frequency);
    }
    // What is only copied costs a word wherever it is made.
    let mut is_computed_with = vec![false; listing.reg_count];
    listing
        .insts()
        .filter(|inst| inst.op != Op::Copy)
        .flat_map(Inst::reads)
        .for_each(|reg| is_computed_with[reg.index()] = true);

    let mut shared: FxHashMap<(BlockId, Op, i64), Reg> = FxHashMap::default();
    let (mut renamed, mut hoisted) = (FxHashMap::default(), Vec::new());
    for &block in &flow.order {
        let frequency = flow.nodes[block].frequency;
        let loops = flow.loops(block).take_while(|&header| calls[header] * LEAST_GAIN < frequency);
        let preheaders = loops.filter_map(|header| flow.nodes[header].preheader);
        let home = preheaders.filter(|&it| flow.nodes[it].frequency * LEAST_GAIN < frequency).last();
        // An interpreter's handlers form no one loop, and each reads the same table.
        let dispatches = listing.blocks[block].exit().op == Op::JumpTo && block != flow.order[0];
        let mut local: FxHashMap<(Op, i64), Reg> = FxHashMap::default();
        for inst in &mut listing.blocks[block].insts {
            if inst.calls() {
                local.clear();
            }
            let is_movable =
                |reg: Reg| !reg.is_real() && definitions[reg.index()] == 1 && is_computed_with[reg.index()];
            if !inst.is_invariant() || !is_movable(inst.first()) {
                continue;
            }
            let reg = inst.first();
            let home = if dispatches && matches!(inst.op, Op::Address(..)) { Some(flow.order[0]) } else { home };
            let first = match home {
                Some(home) => *shared.entry((home, inst.op, inst.immediate)).or_insert(reg),
                None => *local.entry((inst.op, inst.immediate)).or_insert(reg),
            };
            if first != reg {
                renamed.insert(reg, first);
            } else if let Some(home) = home {
                hoisted.push((home, Inst::define(inst.op, reg, inst.immediate)));
            } else {
                continue;
            }
            inst.delete();
        }
    }
    for (home, inst) in hoisted {
        let insts = &mut listing.blocks[home].insts;
        insts.insert(insts.len() - 1, inst);
    }
    let rename = |reg: &mut Reg| *reg = renamed.get(reg).copied().unwrap_or(*reg);
    for inst in listing.insts_mut() {
        inst.operands.iter_mut().for_each(|operand| rename(&mut operand.reg));
        for (_, spot) in &mut inst.sightings {
            if let Spot::Register(reg) = spot {
                rename(reg);
            }
        }
    }
    listing.sweep();
}
