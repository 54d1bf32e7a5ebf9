//! Where each register is live, and what keeping it in memory would cost.
//!
//! An instruction has two positions: it reads at the first, and writes at the second, or early at the first.

use super::liveness::{self, LiveIn};
use super::values::{self, Entering, Number};
use crate::flow::{BlockId, Flow};
use crate::risc::inst::{Inst, Op, Operand, Role, Spot};
use crate::risc::listing::Listing;
use crate::risc::registers::{Reg, RegSet};
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug)]
pub struct Segment {
    pub start: u32,
    /// Not included.
    pub end: u32,
    pub value: Number,
}

#[derive(Clone, Default)]
pub struct Range {
    /// In order.
    pub segments: SmallVec<[Segment; 1]>,
    /// What is destroyed while it is live, or does not suit one of its instructions.
    pub forbidden: RegSet,
    /// How often it is read, how often written, and how often live across a call.
    pub reads: f32,
    pub writes: f32,
    pub calls: f32,
}

pub struct Ranges {
    pub of: Vec<Range>,
    /// With how often each runs, the busiest first.
    pub copies: Vec<(Reg, Reg, f32)>,
    /// The position of each call, and the sum of the frequencies up to it.
    calls: Vec<(u32, f64)>,
    clobbers: Vec<(u32, RegSet)>,
}

impl Range {
    pub fn length(&self) -> u32 {
        self.segments.iter().map(|segment| segment.end - segment.start).sum()
    }

    fn covers(&self, position: u32) -> bool {
        let index = self.segments.partition_point(|segment| segment.end <= position);
        self.segments.get(index).is_some_and(|segment| segment.start <= position)
    }

    fn last(&mut self) -> &mut Segment {
        self.segments.last_mut().expect("a register is live where it is read")
    }
}

impl Ranges {
    /// It also drops the sightings of registers that are not live, which may come to hold anything.
    pub fn new(listing: &mut Listing, flow: &Flow, live_in: &LiveIn, entering: &Entering) -> Ranges {
        let of = vec![Range::default(); listing.reg_count];
        let mut ranges = Ranges { of, copies: Vec::new(), calls: vec![(0, 0.0)], clobbers: Vec::new() };
        let mut position = 0;
        for &block in &flow.order {
            for (reg, &value) in live_in[block].iter().zip(&entering[block]) {
                ranges.of[reg.index()].segments.push(Segment { start: position, end: position, value });
            }
            for (index, inst) in listing.blocks[block].insts.iter().enumerate() {
                ranges.add(listing, inst, (block, index), position, flow.nodes[block].frequency);
                position += 2;
            }
            liveness::live_out(listing, live_in, block).for_each(|reg| ranges.of[reg.index()].last().end = position);
        }
        ranges.note_crossings(listing.clobbered_by_calls());
        ranges.copies.sort_by(|one, other| other.2.total_cmp(&one.2));

        let mut positions = (0..).step_by(2);
        for &block in &flow.order {
            for (inst, position) in listing.blocks[block].insts.iter_mut().zip(&mut positions) {
                inst.sightings.retain(|(_, spot)| match spot {
                    Spot::Register(reg) => {
                        ranges.of[reg.index()].covers(position) && !is_written_early(&inst.operands, *reg)
                    }
                    Spot::Spill(_) => true,
                });
            }
        }
        ranges
    }

    fn add(&mut self, listing: &Listing, inst: &Inst, at: (BlockId, usize), position: u32, frequency: f32) {
        for reg in inst.reads() {
            let range = &mut self.of[reg.index()];
            range.last().end = position + 1;
            range.reads += frequency;
        }
        for (index, operand) in inst.operands.iter().enumerate().filter(|(_, operand)| operand.role.writes()) {
            let held = |reg: Reg| self.of[reg.index()].segments.last().expect("it has just been read").value;
            let value = values::number_result(inst, at, index, held);
            let start = position + u32::from(operand.role == Role::Def);
            let range = &mut self.of[operand.reg.index()];
            if let Some(previous) = range.segments.last_mut() {
                previous.end = previous.end.min(start);
            }
            range.segments.push(Segment { start, end: position + 2, value });
            range.writes += frequency;
        }
        match inst.op {
            Op::Copy => self.copies.push((inst.first(), inst.last(), frequency)),
            Op::Assembly(number) => {
                for operand in &inst.operands {
                    let unsuitable = listing.statements[number as usize].unsuitable(operand.seat);
                    self.of[operand.reg.index()].forbidden |= inst.clobbers | unsuitable;
                }
            }
            // The epilogue comes between the operand and the jump.
            Op::TailCall(None) => self.of[inst.last().index()].forbidden |= listing.processor.preserved,
            _ => {}
        }
        if inst.calls() {
            let so_far = self.calls[self.calls.len() - 1].1;
            self.calls.push((position + 1, so_far + f64::from(frequency)));
        } else if inst.clobbers != RegSet::EMPTY {
            self.clobbers.push((position + 1, inst.clobbers));
        }
    }

    /// A segment crosses an instruction if it holds both of its positions.
    fn note_crossings(&mut self, clobbered_by_calls: RegSet) {
        for range in &mut self.of {
            range.segments.retain(|segment| segment.start < segment.end);
            for segment in &range.segments {
                let first = self.calls.partition_point(|call| call.0 <= segment.start);
                let end = self.calls.partition_point(|call| call.0 < segment.end);
                if first < end {
                    range.forbidden |= clobbered_by_calls;
                    range.calls += ((self.calls[end - 1].1 - self.calls[first - 1].1) as f32).max(f32::MIN_POSITIVE);
                }
                let later = &self.clobbers[self.clobbers.partition_point(|clobber| clobber.0 <= segment.start)..];
                for clobber in later.iter().take_while(|clobber| clobber.0 < segment.end) {
                    range.forbidden |= clobber.1;
                }
            }
        }
    }
}

/// Whether the register is live at an instruction's first position only because it is written early.
fn is_written_early(operands: &[Operand], reg: Reg) -> bool {
    operands.iter().any(|operand| operand.reg == reg && operand.role == Role::Early)
}
