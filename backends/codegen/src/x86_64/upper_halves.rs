//! Places `vzeroupper`. Code without AVX is slow while the upper half of any vector register is in use, so a function
//! clears them before it calls or returns, unless that passes a wide vector.

use super::inst::{Fixed, Inst, Op, Special};
use super::listing::{BlockId, Listing};
use cranelift_codegen::entity::SecondaryMap;

pub fn clear(listing: &mut Listing) {
    let mut starts_in_use: SecondaryMap<BlockId, bool> = SecondaryMap::new();
    let mut pending = listing.order.clone();
    while let Some(block) = pending.pop() {
        if listing.blocks[block].insts.iter().fold(starts_in_use[block], are_in_use_after) {
            let unmarked = |&&next: &&BlockId| !std::mem::replace(&mut starts_in_use[next], true);
            pending.extend(listing.successors(block).iter().filter(unmarked));
        }
    }
    for &block in &listing.order {
        let mut are_in_use = starts_in_use[block];
        for inst in std::mem::take(&mut listing.blocks[block].insts) {
            if are_in_use && leaves(&inst) && inst.size <= 16 {
                listing.blocks[block]
                    .insts
                    .push(Inst::special(Special::ClearUpperHalves, Fixed::default()).like(&inst));
            }
            are_in_use = are_in_use_after(are_in_use, &inst);
            listing.blocks[block].insts.push(inst);
        }
    }
}

fn leaves(inst: &Inst) -> bool {
    matches!(inst.op, Op::Special(Special::Call | Special::TailCall | Special::Return | Special::LongJump, _))
}

fn are_in_use_after(are_in_use: bool, inst: &Inst) -> bool {
    let is_wide = match inst.op {
        Op::Other(form) => form.sizes.iter().any(|&size| size > 16),
        _ => inst.size > 16,
    };
    is_wide || are_in_use && !leaves(inst) && !inst.is(Special::ClearUpperHalves)
}
