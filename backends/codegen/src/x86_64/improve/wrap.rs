//! Which blocks can run before the prologue, and where that goes.

use crate::listing::wrap::{self, LARGEST_FRAME, Wrappable};
use crate::x86_64::inst::{Fixed, Inst, Special};
use crate::x86_64::listing::{BlockId, Listing};
use crate::x86_64::liveness::Liveness;
use crate::x86_64::registers::RegSet;

impl Wrappable for Listing {
    const MOST_PROLOGUES: usize = 4;

    fn can_delay_prologue(&self) -> bool {
        !self.needs.frame_pointer
    }

    fn needs_frame(&self, inst: &Inst) -> bool {
        inst.needs_frame(RegSet::clobbered_by(self.needs.convention))
    }

    fn mark_early(&mut self, block: BlockId) {
        self.blocks[block].is_early = true;
    }

    fn copy_block(&mut self, block: BlockId) -> BlockId {
        let copy = self.blocks.push(self.blocks[block].clone());
        self.order.push(copy);
        copy
    }
}

pub fn place_prologue(listing: &mut Listing) {
    listing.blocks.values_mut().for_each(|block| block.is_early = false);
    let needs = &listing.needs;
    let parts = [needs.locals.0, needs.locals.1, needs.spills.0, needs.spills.1, needs.outgoing];
    if parts.into_iter().map(u64::from).sum::<u64>() > LARGEST_FRAME.into() {
        return;
    }
    let Some(border) = wrap::find_border(&*listing) else { return };
    let liveness = Liveness::of_flags(listing);
    if border.doors().any(|door| liveness.at_entry[door].flags) {
        return;
    }
    let prologues = border.add_prologues(listing, &[Inst::special(Special::Prologue, Fixed::default())]);
    for block in border.frameless.into_iter().chain(prologues) {
        listing.blocks[block].is_frameless = true;
    }
}
