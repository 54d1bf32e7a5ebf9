//! Where each register is live, and which value it holds there.
//!
//! An instruction has two positions: it reads at the first, and writes at the second, or early at the first.

use super::liveness::{self, LiveIn};
use super::values::{self, Entering, Number};
use crate::flow::{BlockId, Flow};
use crate::risc::inst::{Inst, Role, Spot};
use crate::risc::listing::Listing;
use crate::risc::registers::Reg;
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug)]
pub struct Segment {
    pub start: u32,
    /// Not included.
    pub end: u32,
    pub value: Number,
}

/// For each register, its segments in order.
pub struct Lives(pub Vec<SmallVec<[Segment; 1]>>);

impl Lives {
    pub fn new(listing: &Listing, flow: &Flow, live_in: &LiveIn, entering: &Entering) -> Lives {
        let mut lives = Lives(vec![SmallVec::new(); listing.reg_count]);
        let mut position = 0;
        for &block in &flow.order {
            for (reg, &value) in live_in[block].iter().zip(&entering[block]) {
                lives.0[reg.index()].push(Segment { start: position, end: position, value });
            }
            for (index, inst) in listing.blocks[block].insts.iter().enumerate() {
                lives.add(inst, (block, index), position);
                position += 2;
            }
            liveness::live_out(listing, live_in, block).for_each(|reg| lives.last(reg).end = position);
        }
        lives.0.iter_mut().for_each(|segments| segments.retain(|segment| segment.start < segment.end));
        lives
    }

    fn add(&mut self, inst: &Inst, at: (BlockId, usize), position: u32) {
        inst.reads().for_each(|reg| self.last(reg).end = position + 1);
        for (index, operand) in inst.operands.iter().enumerate().filter(|(_, operand)| operand.role.writes()) {
            let held = |reg: Reg| self.0[reg.index()].last().expect("it has just been read").value;
            let value = values::number_result(inst, at, index, held);
            let start = position + u32::from(operand.role == Role::Def);
            let segments = &mut self.0[operand.reg.index()];
            if let Some(previous) = segments.last_mut() {
                previous.end = previous.end.min(start);
            }
            segments.push(Segment { start, end: position + 2, value });
        }
    }

    fn last(&mut self, reg: Reg) -> &mut Segment {
        self.0[reg.index()].last_mut().expect("a register is live where it is read")
    }

    fn covers(&self, reg: Reg, position: u32) -> bool {
        let segments = &self.0[reg.index()];
        let index = segments.partition_point(|segment| segment.end <= position);
        segments.get(index).is_some_and(|segment| segment.start <= position)
    }

    /// A register that is not live may come to hold anything.
    pub fn drop_dead_sightings(&self, listing: &mut Listing, flow: &Flow) {
        let mut positions = (0..).step_by(2);
        for &block in &flow.order {
            for (inst, position) in listing.blocks[block].insts.iter_mut().zip(&mut positions) {
                let is_written_early =
                    |reg: Reg| inst.operands.iter().any(|it| it.reg == reg && it.role == Role::Early);
                inst.sightings.retain(|&(_, spot)| match spot {
                    Spot::Register(reg) => self.covers(reg, position) && !is_written_early(reg),
                    Spot::Spill(_) => true,
                });
            }
        }
    }
}
