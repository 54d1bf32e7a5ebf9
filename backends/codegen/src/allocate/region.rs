//! Finds the part of a piece that is worth keeping in a register which is free only in places.
//!
//! Giving a register up costs nothing, and getting the value back costs a load. So the question for each block is
//! whether the value should enter it in the register. The answer starts as yes wherever that could help, and becomes
//! no wherever the loads on the way in cost more than those that they save.

use super::Allocatable;
use super::assign::{Assigner, Piece};
use super::ranges::{Segment, Segments, extend};
use crate::flow::{BlockId, Edge, Flow};
use crate::listing::{MOST_REAL, RegSet, Register};
use cranelift_codegen::entity::SecondaryMap;
use std::ops::Range;

/// How many of the least disturbed registers are tried in full.
const TRIALS: usize = 2;
/// A load on an edge may need a block and a jump of its own. This also absorbs rounding.
const EDGE_PENALTY: f32 = 1.3;

pub struct Region<R> {
    pub reg: R,
    pub segments: Segments,
    /// Of the piece's reads, with the region and with none.
    pub cost: f32,
    pub cost_without: f32,
}

/// A piece's stretch within one block.
struct Span<R: Copy> {
    extent: Segment,
    frequency: f32,
    uses: Range<usize>,
    /// The registers that are taken somewhere in it, from its start through its first use, and from its last use to
    /// its end. The last two hold every register where the span has no such part at the edge of its block.
    busy: RegSet<R>,
    busy_in_head: RegSet<R>,
    busy_in_tail: RegSet<R>,
    fills_block: bool,
    /// These are for the register that is being tried.
    enters_in_register: bool,
    can_leave_in_register: bool,
    /// The frequency of the edges into the block on which the value would have to be loaded, and of those out of it
    /// on which it is wanted in the register, with their number.
    loads: f32,
    wanted: (f32, u32),
}

pub struct Scratch<R: Copy> {
    spans: Vec<(BlockId, Span<R>)>,
    /// For each block, the spans that touch its start and its end.
    touching: SecondaryMap<BlockId, [Option<u32>; 2]>,
}

impl<R: Copy> Default for Scratch<R> {
    fn default() -> Self {
        Scratch { spans: Vec::new(), touching: SecondaryMap::new() }
    }
}

impl<L: Allocatable> Assigner<'_, L> {
    pub fn best_region(&mut self, piece: &Piece<L::Reg>) -> Option<Region<L::Reg>> {
        if self.budget == 0 {
            return None;
        }
        self.cut_into_spans(piece);
        self.budget = self.budget.saturating_sub(self.scratch.spans.len() * (TRIALS + 1));
        let (hints, disturbances) = (self.hints(piece), self.disturbances(piece));
        let mut ranked: Vec<L::Reg> = self.listing.in_order_of_preference(self.candidates(piece)).collect();
        let estimate = |reg: &L::Reg| disturbances[reg.index()] + self.surcharge(*reg) - hints[reg.index()];
        ranked.sort_by(|left, right| estimate(left).total_cmp(&estimate(right)));
        let regions = ranked.into_iter().take(TRIALS).map(|reg| self.region(piece, reg));
        let useful = regions.filter(|region| region.cost < region.cost_without && !region.segments.is_empty());
        let score = |region: &Region<L::Reg>| region.cost - hints[region.reg.index()];
        let best = useful.min_by(|left, right| score(left).total_cmp(&score(right)));
        for (block, _) in self.scratch.spans.drain(..) {
            self.scratch.touching[block] = [None; 2];
        }
        best
    }

    fn surcharge(&self, reg: L::Reg) -> f32 {
        if self.unsaved.contains(reg) { self.supply.saving_cost } else { 0.0 }
    }

    fn cut_into_spans(&mut self, piece: &Piece<L::Reg>) {
        let mut next_use = 0;
        for (block, extent) in piece.segments.iter().flat_map(|&segment| self.points.by_block(segment)) {
            let count = piece.uses[next_use..].iter().take_while(|used| used.extent().start < extent.end).count();
            let (whole, index) = (self.points.extents[block], self.scratch.spans.len() as u32);
            let [enters, leaves] = [extent.start == whole.start, extent.end == whole.end];
            let touching = &mut self.scratch.touching[block];
            *touching = [enters.then_some(index).or(touching[0]), leaves.then_some(index)];
            let uses = &piece.uses[next_use..next_use + count];
            let head = uses.first().filter(|_| enters).map(|used| Segment { end: used.extent().end, ..extent });
            let tail = uses.last().filter(|_| leaves).map(|used| Segment { start: used.extent().start, ..extent });
            let [busy, busy_in_head, busy_in_tail] =
                [Some(extent), head, tail].map(|part| part.map_or(RegSet::ALL, |part| self.occupancy.busy(part)));
            let (frequency, uses) = (self.flow.nodes[block].frequency, next_use..next_use + count);
            next_use = uses.end;
            let span = Span {
                extent,
                frequency,
                uses,
                busy,
                busy_in_head,
                busy_in_tail,
                fills_block: enters && leaves,
                enters_in_register: false,
                can_leave_in_register: false,
                loads: 0.0,
                wanted: (0.0, 0),
            };
            self.scratch.spans.push((block, span));
        }
    }

    /// For each register, a quick measure of how much its other holders are in the way.
    fn disturbances(&self, piece: &Piece<L::Reg>) -> [f32; MOST_REAL] {
        let (mut totals, candidates) = ([0.0; MOST_REAL], self.candidates(piece));
        let mut add = |regs: RegSet<L::Reg>, amount: f32| {
            (regs & candidates).iter().for_each(|reg| totals[reg.index()] += amount);
        };
        for (_, span) in &self.scratch.spans {
            add(span.busy, span.frequency * if span.uses.is_empty() { 0.5 } else { 1.0 });
            piece.uses[span.uses.clone()]
                .iter()
                .for_each(|used| add(self.occupancy.busy(used.extent()), 2.0 * span.frequency));
        }
        totals
    }

    fn region(&mut self, piece: &Piece<L::Reg>, reg: L::Reg) -> Region<L::Reg> {
        self.scratch.want_everywhere(self.flow, reg);
        self.scratch.give_up_where_dearer(self.flow, reg);
        self.collect(piece, reg)
    }

    fn collect(&self, piece: &Piece<L::Reg>, reg: L::Reg) -> Region<L::Reg> {
        let mut region = Region { reg, segments: Segments::new(), cost: self.surcharge(reg), cost_without: 0.0 };
        for (_, span) in &self.scratch.spans {
            let is_free = |start, end| !span.busy.contains(reg) || self.occupancy.is_free(reg, start, end);
            // The run that is open, and whether it is more than one use.
            let mut run = span.enters_in_register.then_some((Segment { end: span.extent.start, ..span.extent }, true));
            region.cost += if span.enters_in_register { span.loads } else { 0.0 };
            for used in &piece.uses[span.uses.clone()] {
                let (extent, read) = (used.extent(), if used.role.reads() { span.frequency } else { 0.0 });
                region.cost_without += read;
                match &mut run {
                    Some((open, is_long)) if is_free(open.end, extent.end) => (open.end, *is_long) = (extent.end, true),
                    _ => {
                        close(&mut region.segments, run);
                        run = is_free(extent.start, extent.end).then_some((extent, false));
                        region.cost += read;
                    }
                }
            }
            if span.can_leave_in_register && span.wanted.1 > 0 {
                run = run.map(|(open, _)| (Segment { end: span.extent.end, ..open }, true));
            }
            close(&mut region.segments, run);
        }
        region
    }
}

impl<R: Register> Scratch<R> {
    fn neighbour(&self, edge: &Edge, side: usize) -> Option<usize> {
        self.touching[edge.block][side].map(|index| index as usize)
    }

    /// Has the value enter in the register wherever a use can be reached in it.
    fn want_everywhere(&mut self, flow: &Flow, reg: R) {
        let mut pending = Vec::new();
        for (index, (_, span)) in self.spans.iter_mut().enumerate() {
            (span.enters_in_register, span.loads, span.wanted) = (!span.busy_in_head.contains(reg), 0.0, (0.0, 0));
            span.can_leave_in_register =
                !span.busy_in_tail.contains(reg) || (span.fills_block && !span.busy.contains(reg));
            if span.enters_in_register {
                pending.push(index);
            }
        }
        while let Some(index) = pending.pop() {
            for edge in &flow.nodes[self.spans[index].0].predecessors {
                let Some(source) = self.neighbour(edge, 1).filter(|&source| self.spans[source].1.can_leave_in_register)
                else {
                    self.spans[index].1.loads += edge.frequency;
                    continue;
                };
                let span = &mut self.spans[source].1;
                span.wanted = (span.wanted.0 + edge.frequency, span.wanted.1 + 1);
                if span.uses.is_empty() && !std::mem::replace(&mut span.enters_in_register, true) {
                    pending.push(source);
                }
            }
        }
    }

    fn give_up_where_dearer(&mut self, flow: &Flow, reg: R) {
        let is_doubtful = |span: &Span<R>| span.enters_in_register && span.loads > 0.0;
        let mut pending: Vec<usize> =
            (0..self.spans.len()).rev().filter(|&index| is_doubtful(&self.spans[index].1)).collect();
        while let Some(index) = pending.pop() {
            let (block, span) = &mut self.spans[index];
            let (node, is_idle) = (&flow.nodes[*block], span.uses.is_empty());
            let saved = if !is_idle {
                span.frequency
            } else if span.wanted.1 > 0 {
                span.wanted.0
            } else {
                0.0
            };
            if !span.enters_in_register || span.loads * EDGE_PENALTY < saved {
                continue;
            }
            span.enters_in_register = false;
            span.can_leave_in_register = !span.busy_in_tail.contains(reg);
            for edge in &node.predecessors {
                if let Some(source) =
                    self.neighbour(edge, 1).filter(|&source| self.spans[source].1.can_leave_in_register)
                {
                    let wanted = &mut self.spans[source].1.wanted;
                    *wanted = (wanted.0 - edge.frequency, wanted.1 - 1);
                    pending.push(source);
                }
            }
            for edge in node.successors.iter().filter(|_| is_idle) {
                if let Some(target) = self.neighbour(edge, 0) {
                    self.spans[target].1.loads += edge.frequency;
                    pending.push(target);
                }
            }
        }
    }
}

/// A lone use gains nothing from this register in particular.
fn close(segments: &mut Segments, run: Option<(Segment, bool)>) {
    if let Some((segment, true)) = run.filter(|(segment, _)| segment.len() > 0) {
        extend(segments, segment);
    }
}
