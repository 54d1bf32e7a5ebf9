//! Finds the part of a piece that is worth keeping in a register which is free only in places.
//!
//! Giving a register up costs nothing, and getting the value back costs a load. So the question for each block is
//! whether the value should enter it in the register. The answer starts as yes wherever that could help, and becomes
//! no wherever the loads on the way in cost more than those that they save.

use super::assign::{Assigner, Piece, in_order_of_preference};
use super::ranges::{Segment, Segments, Use, extend};
use crate::x86_64::listing::BlockId;
use crate::x86_64::registers::Reg;
use cranelift_codegen::entity::SecondaryMap;
use std::ops::Range;

/// How many of the least disturbed registers are tried in full.
const TRIALS: usize = 3;
const MOST_SWEEPS: usize = 4;

pub struct Region {
    pub reg: Reg,
    pub segments: Segments,
    /// Of the piece's reads, with the region and with none.
    pub cost: f32,
    pub cost_without: f32,
}

/// A piece's stretch within one block.
struct Span {
    block: BlockId,
    extent: Segment,
    uses: Range<usize>,
    /// Whether the register is free from the start through the first use, from the last use to the end, and throughout.
    has_head: bool,
    has_tail: bool,
    is_clear: bool,
    enters_in_register: bool,
}

#[derive(Default)]
pub struct Scratch {
    spans: Vec<Span>,
    /// For each block, the spans that touch its start and its end.
    touching: SecondaryMap<BlockId, [Option<u32>; 2]>,
}

impl Span {
    fn can_leave_in_register(&self) -> bool {
        self.has_tail || (self.is_clear && self.enters_in_register)
    }
}

impl Assigner<'_> {
    pub fn best_region(&mut self, piece: &Piece) -> Option<Region> {
        self.cut_into_spans(piece);
        let work = self.scratch.spans.len() * (TRIALS + 1);
        let best = self.budget.checked_sub(work).and_then(|budget| {
            self.budget = budget;
            let hints = self.hints(piece);
            let mut ranked: Vec<(f32, Reg)> = in_order_of_preference(self.candidates(piece))
                .map(|reg| (self.disturbance(piece, reg) + self.surcharge(reg) - hints[reg.index()], reg))
                .collect();
            ranked.sort_by(|left, right| left.0.total_cmp(&right.0));
            let regions: Vec<Region> = ranked.iter().take(TRIALS).map(|&(_, reg)| self.region(piece, reg)).collect();
            let score = |region: &Region| region.cost - hints[region.reg.index()];
            let useful =
                regions.into_iter().filter(|region| region.cost < region.cost_without && !region.segments.is_empty());
            useful.min_by(|left, right| score(left).total_cmp(&score(right)))
        });
        for span in self.scratch.spans.drain(..) {
            self.scratch.touching[span.block] = [None; 2];
        }
        best
    }

    fn surcharge(&self, reg: Reg) -> f32 {
        if self.unsaved.contains(reg) { self.saving_cost } else { 0.0 }
    }

    fn cut_into_spans(&mut self, piece: &Piece) {
        let mut next_use = 0;
        for (block, extent) in piece.segments.iter().flat_map(|&segment| self.points.by_block(segment)) {
            let count = piece.uses[next_use..].iter().take_while(|used| used.extent().start < extent.end).count();
            let (whole, index) = (self.points.extents[block], self.scratch.spans.len() as u32);
            for (side, touches) in [extent.start == whole.start, extent.end == whole.end].into_iter().enumerate() {
                if touches {
                    self.scratch.touching[block][side] = Some(index);
                }
            }
            let uses = next_use..next_use + count;
            next_use = uses.end;
            let span = Span {
                block,
                extent,
                uses,
                has_head: false,
                has_tail: false,
                is_clear: false,
                enters_in_register: false,
            };
            self.scratch.spans.push(span);
        }
    }

    /// A quick measure of how much the register's other holders are in the way.
    fn disturbance(&self, piece: &Piece, reg: Reg) -> f32 {
        let disturbed = self.scratch.spans.iter().filter(|span| self.occupancy.first_taken(reg, span.extent).is_some());
        let weigh = |span: &Span| {
            let blocked = piece.uses[span.uses.clone()]
                .iter()
                .filter(|used| self.occupancy.first_taken(reg, used.extent()).is_some());
            self.flow.nodes[span.block].frequency
                * (if span.uses.is_empty() { 0.5 } else { 1.0 } + 2.0 * blocked.count() as f32)
        };
        disturbed.map(weigh).sum()
    }

    fn region(&mut self, piece: &Piece, reg: Reg) -> Region {
        let mut spans = std::mem::take(&mut self.scratch.spans);
        for (index, span) in spans.iter_mut().enumerate() {
            let (uses, Segment { start, end }) = (&piece.uses[span.uses.clone()], span.extent);
            span.is_clear = self.occupancy.is_free(reg, start, end);
            let is_free = |start, end| span.is_clear || self.occupancy.is_free(reg, start, end);
            let [enters, leaves] = self.scratch.touching[span.block].map(|touching| touching == Some(index as u32));
            span.has_head = enters && uses.first().is_some_and(|used| is_free(start, used.extent().end));
            span.has_tail = leaves && uses.last().is_some_and(|used| is_free(used.extent().start, end));
            span.enters_in_register = span.has_head || (enters && leaves && span.is_clear);
        }
        self.scratch.spans = spans;
        self.drop_useless_entries();
        for _ in 0..MOST_SWEEPS {
            let count = self.scratch.spans.len();
            if (0..count).chain((0..count).rev()).fold(true, |is_settled, index| !self.reconsider(index) && is_settled)
            {
                break;
            }
        }
        self.collect(piece, reg)
    }

    /// Keeps the register only where a use can be reached in it.
    fn drop_useless_entries(&mut self) {
        let spans = &mut self.scratch.spans;
        let mut is_useful: Vec<bool> = spans.iter().map(|span| span.has_head).collect();
        let mut pending: Vec<usize> = (0..spans.len()).filter(|&index| is_useful[index]).collect();
        while let Some(index) = pending.pop() {
            let sources = self.flow.nodes[spans[index].block].predecessors.iter();
            for source in sources.filter_map(|edge| self.scratch.touching[edge.block][1]).map(|source| source as usize)
            {
                if spans[source].enters_in_register && !std::mem::replace(&mut is_useful[source], true) {
                    pending.push(source);
                }
            }
        }
        spans.iter_mut().zip(is_useful).for_each(|(span, is_useful)| span.enters_in_register = is_useful);
    }

    fn touching(&self, block: BlockId, side: usize) -> Option<&Span> {
        Some(&self.scratch.spans[self.scratch.touching[block][side]? as usize])
    }

    /// The frequency of the edges into the block on which the value would have to be loaded.
    fn loads_into(&self, block: BlockId) -> f32 {
        let edges = self.flow.nodes[block].predecessors.iter();
        edges
            .filter(|edge| !self.touching(edge.block, 1).is_some_and(Span::can_leave_in_register))
            .map(|edge| edge.frequency)
            .sum()
    }

    /// The frequency of the edges out of the block on which the value is wanted in the register.
    fn wanted_after(&self, block: BlockId) -> f32 {
        let edges = self.flow.nodes[block].successors.iter();
        edges
            .filter(|edge| self.touching(edge.block, 0).is_some_and(|span| span.enters_in_register))
            .map(|edge| edge.frequency)
            .sum()
    }

    /// True if the answer for the span changes.
    fn reconsider(&mut self, index: usize) -> bool {
        /// A load on an edge may need a block and a jump of its own. This also absorbs rounding.
        const EDGE_PENALTY: f32 = 1.3;
        let span = &self.scratch.spans[index];
        if !span.enters_in_register {
            return false;
        }
        let saved = if span.has_head { self.flow.nodes[span.block].frequency } else { self.wanted_after(span.block) };
        let gives_up = self.loads_into(span.block) * EDGE_PENALTY >= saved;
        self.scratch.spans[index].enters_in_register = !gives_up;
        gives_up
    }

    fn collect(&self, piece: &Piece, reg: Reg) -> Region {
        let mut region = Region { reg, segments: Segments::new(), cost: self.surcharge(reg), cost_without: 0.0 };
        for span in &self.scratch.spans {
            let frequency = self.flow.nodes[span.block].frequency;
            let read = |used: &Use| if used.access.reads() { frequency } else { 0.0 };
            let uses = &piece.uses[span.uses.clone()];
            region.cost_without += uses.iter().map(read).sum::<f32>();
            // The run that is open, and whether it is more than one use.
            let mut run =
                span.enters_in_register.then_some((Segment { start: span.extent.start, end: span.extent.start }, true));
            region.cost += if span.enters_in_register { self.loads_into(span.block) } else { 0.0 };
            for used in uses {
                let extent = used.extent();
                match &mut run {
                    Some((open, is_long)) if self.occupancy.is_free(reg, open.end, extent.end) => {
                        (open.end, *is_long) = (extent.end, true)
                    }
                    _ => {
                        close(&mut region.segments, run);
                        run = self.occupancy.is_free(reg, extent.start, extent.end).then_some((extent, false));
                        region.cost += read(used);
                    }
                }
            }
            if span.can_leave_in_register() && self.wanted_after(span.block) > 0.0 {
                run = run.map(|(open, _)| (Segment { end: span.extent.end, ..open }, true));
            }
            close(&mut region.segments, run);
        }
        region
    }
}

/// A lone use gains nothing from this register in particular.
fn close(segments: &mut Segments, run: Option<(Segment, bool)>) {
    if let Some((segment, true)) = run.filter(|(segment, _)| segment.len() > 0) {
        extend(segments, segment);
    }
}
