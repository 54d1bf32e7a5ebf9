//! Which registers are live where each block starts.

use crate::flow::BlockId;
use crate::risc::listing::Listing;
use crate::risc::registers::Reg;
use cranelift_codegen::entity::SecondaryMap;

/// Each list is sorted.
pub type LiveIn = SecondaryMap<BlockId, Vec<Reg>>;

/// Follows each register back from its uses, so the work is in proportion to the answer.
pub fn find(listing: &Listing) -> LiveIn {
    let (mut exposed, mut defined) = (Vec::new(), Vec::new());
    let mut last_seen_in = vec![None; listing.reg_count];
    for &block in &listing.order {
        for inst in &listing.blocks[block].insts {
            for reg in inst.reads() {
                if last_seen_in[reg.index()].replace(block) != Some(block) {
                    exposed.push((reg, block));
                }
            }
            for reg in inst.writes() {
                last_seen_in[reg.index()] = Some(block);
                defined.push((reg, block));
            }
        }
    }
    exposed.sort_unstable();
    defined.sort_unstable();

    let (predecessors, mut live_in) = (listing.predecessors(), LiveIn::new());
    let mut defines: SecondaryMap<BlockId, Option<Reg>> = SecondaryMap::new();
    let mut pending = Vec::new();
    for uses in exposed.chunk_by(|one, other| one.0 == other.0) {
        let reg = uses[0].0;
        let definitions = &defined[defined.partition_point(|definition| definition.0 < reg)..];
        for &(_, block) in definitions.iter().take_while(|definition| definition.0 == reg) {
            defines[block] = Some(reg);
        }
        pending.extend(uses.iter().map(|&(_, block)| block));
        while let Some(block) = pending.pop() {
            if live_in[block].last() != Some(&reg) {
                live_in[block].push(reg);
                pending.extend(predecessors[block].iter().filter(|&&before| defines[before] != Some(reg)));
            }
        }
    }
    live_in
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
