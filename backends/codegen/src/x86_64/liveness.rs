//! Which real registers, and whether the flags, hold something that is still to be read.

use super::inst::Inst;
use super::listing::{BlockId, Exit, Listing};
use super::registers::RegSet;
use cranelift_codegen::entity::SecondaryMap;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Live {
    pub regs: RegSet,
    pub flags: bool,
}

impl Live {
    /// From what is live after the instruction to what is live before it.
    pub fn step_back(&mut self, inst: &Inst) {
        let (reads, changes) = inst.real_registers();
        self.regs = (self.regs - changes) | reads;
        self.flags = flags_before(inst, self.flags);
    }
}

pub fn flags_before(inst: &Inst, live_after: bool) -> bool {
    inst.reads_flags() || (live_after && !inst.writes_flags())
}

pub struct Liveness {
    pub at_entry: SecondaryMap<BlockId, Live>,
}

impl Liveness {
    pub fn new(listing: &Listing) -> Liveness {
        Liveness::solve(listing, Live::step_back)
    }

    /// Quicker, and says that no register is live.
    pub fn of_flags(listing: &Listing) -> Liveness {
        Liveness::solve(listing, |live, inst| live.flags = flags_before(inst, live.flags))
    }

    fn solve(listing: &Listing, step_back: impl Fn(&mut Live, &Inst)) -> Liveness {
        let mut liveness = Liveness { at_entry: SecondaryMap::with_capacity(listing.blocks.len()) };
        // What was live at each block's exit when the block was last walked.
        let mut assumed: SecondaryMap<BlockId, Option<Live>> = SecondaryMap::with_capacity(listing.blocks.len());
        let mut is_changing = true;
        while std::mem::take(&mut is_changing) {
            for &block in listing.order.iter().rev() {
                let mut live = liveness.at_exit(listing, block);
                if assumed[block].replace(live) != Some(live) {
                    listing.blocks[block].insts.iter().rev().for_each(|inst| step_back(&mut live, inst));
                    is_changing |= std::mem::replace(&mut liveness.at_entry[block], live) != live;
                }
            }
        }
        liveness
    }

    /// Just before the block's branch.
    pub fn at_exit(&self, listing: &Listing, block: BlockId) -> Live {
        let own = Live { regs: RegSet::EMPTY, flags: matches!(listing.blocks[block].exit, Exit::Branch { .. }) };
        let later = listing.successors(block).iter().map(|&next| self.at_entry[next]);
        later.fold(own, |live, next| Live { regs: live.regs | next.regs, flags: live.flags | next.flags })
    }
}
