//! Removes the instructions whose results nothing needs.

use crate::risc::inst::{Area, Inst, Op};
use crate::risc::listing::Listing;

/// It goes by whole virtual registers, so a cycle that feeds only itself goes too.
pub fn remove(listing: &mut Listing) {
    let result = |inst: &Inst| inst.writes().next().filter(|reg| inst.is_pure() && !reg.is_real());
    let (mut feeds, mut pending) = (Vec::new(), Vec::new());
    for inst in listing.insts() {
        match result(inst) {
            Some(result) => feeds.extend(inst.reads().map(|source| (result, source))),
            None => pending.extend(inst.reads()),
        }
    }
    feeds.sort_unstable();
    let mut is_needed = vec![false; listing.reg_count];
    while let Some(reg) = pending.pop() {
        if !std::mem::replace(&mut is_needed[reg.index()], true) {
            let sources = &feeds[feeds.partition_point(|feed| feed.0 < reg)..];
            pending.extend(sources.iter().take_while(|feed| feed.0 == reg).map(|feed| feed.1));
        }
    }
    listing.insts_mut().filter(|inst| result(inst).is_some_and(|reg| !is_needed[reg.index()])).for_each(Inst::delete);
    listing.sweep();
}

/// The epilogue puts the stack pointer back, so nothing need do that just before it.
pub fn remove_last_stack_moves(listing: &mut Listing) {
    let ignores_stack_pointer = |inst: &Inst| {
        let is_plain = inst.is_pure() || matches!(inst.op, Op::Load(_) | Op::Store(_) | Op::Return);
        is_plain && !matches!(inst.area(), Some(Area::Outgoing | Area::Dynamic))
    };
    for block in listing.blocks.values_mut() {
        for inst in block.insts.iter_mut().rev() {
            if inst.op == (Op::MoveStack { probes: false }) {
                inst.delete();
            } else if !ignores_stack_pointer(inst) {
                break;
            }
        }
    }
}
