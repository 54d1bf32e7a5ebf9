//! Which registers are live where each block starts.

use crate::flow::BlockId;
use crate::listing::liveness::{Event, at_entries};
use crate::risc::listing::Listing;
use crate::risc::registers::Reg;
use cranelift_codegen::entity::SecondaryMap;

/// Each list is sorted.
pub type LiveIn = SecondaryMap<BlockId, Vec<Reg>>;

pub fn find(listing: &Listing) -> LiveIn {
    let mut events = Vec::new();
    let mut last_seen_in = vec![None; listing.reg_count];
    for &block in &listing.order {
        for inst in &listing.blocks[block].insts {
            for place in inst.reads() {
                if last_seen_in[place.index()].replace(block) != Some(block) {
                    events.push(Event { place, is_write: false, block });
                }
            }
            for place in inst.writes() {
                last_seen_in[place.index()] = Some(block);
                events.push(Event { place, is_write: true, block });
            }
        }
    }
    at_entries(listing, events)
}

/// It may repeat a register.
pub fn live_out<'a>(listing: &'a Listing, live_in: &'a LiveIn, block: BlockId) -> impl Iterator<Item = Reg> + 'a {
    listing.blocks[block].successors.iter().flat_map(|&successor| live_in[successor].iter().copied())
}

/// Disjoint sets of numbers, each known by its least member.
#[derive(Default)]
pub struct Partition(Vec<u32>);

impl Partition {
    pub fn new(count: usize) -> Partition {
        Partition((0..count as u32).collect())
    }

    pub fn add(&mut self) -> usize {
        self.0.push(self.0.len() as u32);
        self.0.len() - 1
    }

    pub fn find(&mut self, mut member: usize) -> usize {
        while self.0[member] as usize != member {
            self.0[member] = self.0[self.0[member] as usize];
            member = self.0[member] as usize;
        }
        member
    }

    pub fn join(&mut self, one: usize, other: usize) {
        let (one, other) = (self.find(one), self.find(other));
        self.0[one.max(other)] = one.min(other) as u32;
    }
}
