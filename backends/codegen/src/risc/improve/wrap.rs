//! Which blocks can run before the prologue, and where that goes.

use crate::flow::BlockId;
use crate::listing::wrap::{self, LARGEST_FRAME, Wrappable};
use crate::risc::frame::registers_to_save;
use crate::risc::inst::{Inst, Op};
use crate::risc::listing::{Block, Listing};

impl Wrappable for Listing {
    const MOST_PROLOGUES: usize = 1;

    fn can_delay_prologue(&self) -> bool {
        !(self.needs.frame_pointer || self.needs.saves_arguments || self.needs.returns_twice)
    }

    fn needs_frame(&self, inst: &Inst) -> bool {
        let saves = !registers_to_save(self.processor, inst).is_empty();
        saves || inst.area().is_some() || matches!(inst.op, Op::Assembly(_))
    }

    fn mark_early(&mut self, block: BlockId) {
        self.blocks[block].is_early = true;
    }

    fn copy_block(&mut self, block: BlockId) -> BlockId {
        let copy = self.blocks.push(Block { labels: Vec::new(), ..self.blocks[block].clone() });
        self.order.push(copy);
        copy
    }
}

pub fn place_prologues(listing: &mut Listing) {
    let (entry, needs) = (listing.order[0], listing.needs);
    let is_small = needs.outgoing + needs.spills + needs.locals <= LARGEST_FRAME.into();
    let is_planned = listing.blocks[entry].is_early;
    listing.blocks.values_mut().for_each(|block| block.is_early = false);
    let Some(border) = (is_planned && is_small).then(|| wrap::find_border(&*listing)).flatten() else {
        listing.blocks[entry].opens_frame = true;
        return;
    };
    for prologue in border.add_prologues(listing, &[]) {
        listing.blocks[prologue].opens_frame = true;
    }
    for block in border.frameless {
        listing.blocks[block].is_frameless = true;
    }
}
