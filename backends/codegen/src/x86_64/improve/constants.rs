//! Moves constants and addresses out of loops. If registers run short, the allocator computes them where they are used.

use super::usage::Usage;
use crate::x86_64::flow::Flow;
use crate::x86_64::inst::{Inst, Special};
use crate::x86_64::listing::{BlockId, Listing};
use crate::x86_64::registers::Reg;
use cranelift_codegen::entity::SecondaryMap;

/// More than this many could not all stay in registers.
const MOST_PER_LOOP: usize = 12;

pub fn hoist(listing: &mut Listing, flow: &Flow, usage: &Usage) {
    let mut calls = SecondaryMap::with_default(0.0f32);
    for &block in &listing.order {
        if let Some(header) = flow.nodes[block].header {
            let count = listing.blocks[block].insts.iter().filter(|inst| inst.is(Special::Call)).count();
            calls[header] += count as f32 * flow.nodes[block].frequency;
        }
    }
    let mut hoisted: SecondaryMap<BlockId, Vec<Inst>> = SecondaryMap::new();
    let mut renamed: Vec<Option<Reg>> = Vec::new();
    for &block in &listing.order {
        let Some(header) = flow.nodes[block].header else { continue };
        let Some(preheader) = flow.nodes[header].preheader else { continue };
        // A call would take the register away again.
        if flow.nodes[block].frequency < 2.0 * (flow.nodes[preheader].frequency + calls[header]) {
            continue;
        }
        for inst in &mut listing.blocks[block].insts {
            let is_single = |reg: &Reg| usage.is_stable(*reg) && usage[*reg].modifications == 0;
            let Some(reg) = inst.result().filter(|reg| inst.is_constant() && is_single(reg)) else { continue };
            let key = |it: &Inst| (it.names_mask(), it.op, it.size, it.operands[1], it.address, it.immediate);
            match hoisted[preheader].iter().find(|other| key(other) == key(inst)) {
                Some(other) => {
                    renamed.resize(listing.reg_count, None);
                    renamed[reg.index()] = other.result();
                }
                None if hoisted[preheader].len() < MOST_PER_LOOP => {
                    hoisted[preheader].push(Inst { origin: None.into(), ..*inst })
                }
                None => continue,
            }
            *inst = Inst::deleted();
        }
    }
    for (block, insts) in hoisted.iter() {
        insts.iter().for_each(|&inst| listing.blocks[block].append(inst));
    }
    if !renamed.is_empty() {
        let insts = listing.blocks.values_mut().flat_map(|block| &mut block.insts);
        insts.for_each(|inst| inst.visit_mut(|reg, _| *reg = renamed[reg.index()].unwrap_or(*reg)));
    }
}
