//! Cuts up a piece for which no one register is free.

use super::Allocatable;
use super::assign::{Assigner, Piece, PieceId};
use super::ranges::{Segment, Segments, Use, ValueId, covers, extend};
use crate::flow::BlockId;
use smallvec::{SmallVec, smallvec};

/// A region that saves this share of a piece's cost is taken without trying for more.
const GOOD_ENOUGH: f32 = 0.8;

impl<L: Allocatable> Assigner<'_, L> {
    pub fn split(&mut self, id: PieceId) {
        let piece = self.result.pieces[id].take();
        let hull = piece.hull();
        if self.points.block(hull.start) == self.points.block(hull.end - 1) {
            return self.split_within_block(&piece);
        }
        let region = self.best_region(&piece);
        let is_good = region.as_ref().is_some_and(|region| region.cost <= (1.0 - GOOD_ENOUGH) * region.cost_without);
        if !is_good && self.split_at_loops(&piece) {
            return;
        }
        let mut rest = piece.uses.clone();
        if let Some(region) = region {
            rest = self.settle(&piece, region.reg, region.segments);
        }
        self.split_by_block(&piece, &rest);
    }

    /// Gives the register to a part of the piece, and returns the uses outside that.
    fn settle(&mut self, piece: &Piece<L::Reg>, reg: L::Reg, segments: Segments) -> SmallVec<[Use; 3]> {
        let (inside, outside) = partition(&piece.uses, &segments);
        let id = self.add(piece.value, segments, inside);
        self.give(id, reg);
        outside
    }

    /// Makes a piece for each largest loop that uses the value and is not the whole piece. Within its loop the piece
    /// is busier, and may evict another.
    fn split_at_loops(&mut self, piece: &Piece<L::Reg>) -> bool {
        let parts = || piece.segments.iter().flat_map(|&segment| self.points.by_block(segment));
        if self.budget == 0
            || piece.uses.iter().all(|used| self.flow.nodes[self.points.block(used.at)].header.is_none())
        {
            return false;
        }
        let mut common: Vec<BlockId> = self.flow.loops(self.points.block(piece.hull().start)).collect();
        for (block, _) in parts() {
            common.retain(|&header| self.flow.loops(block).any(|other| other == header));
        }
        let outermost = |block| self.flow.loops(block).take_while(|header| !common.contains(header)).last();
        let mut headers: Vec<BlockId> =
            piece.uses.iter().filter_map(|used| outermost(self.points.block(used.at))).collect();
        headers.sort_unstable();
        headers.dedup();
        if headers.is_empty() {
            return false;
        }
        // The last is for what is in none of those loops.
        let mut groups = vec![(Segments::new(), SmallVec::new()); headers.len() + 1];
        let group_of = |block| {
            let of_loop = outermost(block).and_then(|header| headers.binary_search(&header).ok());
            of_loop.unwrap_or(headers.len())
        };
        for (block, part) in parts() {
            extend(&mut groups[group_of(block)].0, part);
        }
        if groups.iter().filter(|(segments, _)| !segments.is_empty()).count() < 2 {
            return false;
        }
        for &used in &piece.uses {
            groups[group_of(self.points.block(used.extent().start))].1.push(used);
        }
        for (segments, uses) in groups {
            if !uses.is_empty() {
                self.enqueue_new(piece.value, segments, uses);
            }
        }
        true
    }

    /// Makes a piece for each run of uses within one block, with no call among them.
    pub fn split_by_block(&mut self, piece: &Piece<L::Reg>, uses: &[Use]) {
        let mut rest = uses;
        while let Some(first) = rest.first() {
            let calls = &self.occupancy.calls;
            let next_call = calls.get(calls.partition_point(|&call| call < first.at)).copied().unwrap_or(u32::MAX);
            let segment = piece.segments[piece.segments.partition_point(|segment| segment.end <= first.extent().start)];
            let end = self.points.extents[self.points.block(first.at)].end.min(segment.end).min(next_call);
            let mut length = 1 + rest[1..].iter().take_while(|used| used.extent().end <= end).count();
            // A use that another piece has must not fall inside this one.
            let own = &piece.uses[piece.uses.partition_point(|used| used.at < first.at)..];
            length = rest[..length].iter().zip(own).take_while(|(used, own)| used.at == own.at).count();
            let run;
            (run, rest) = rest.split_at(length);
            match run {
                [only] => self.isolate(piece.value, *only),
                _ => self.enqueue_new(piece.value, smallvec![span(run)], SmallVec::from_slice(run)),
            }
        }
    }

    /// Gives each run of uses the register that stays free for most of them.
    fn split_within_block(&mut self, piece: &Piece<L::Reg>) {
        let hints = self.hints(piece);
        let mut rest = &piece.uses[..];
        while let Some(&first) = rest.first() {
            let (mut length, mut free) = (0, self.candidates(piece) - self.unsaved);
            let segment = piece.segments[piece.segments.partition_point(|segment| segment.end <= first.extent().start)];
            let mut start = first.extent().start;
            for used in rest.iter().take_while(|used| segment.contains(used.extent())) {
                let step = Segment { start: std::mem::replace(&mut start, used.extent().end), end: used.extent().end };
                let still_free = self.occupancy.free(free, &[step]);
                if still_free.is_empty() {
                    break;
                }
                (length, free) = (length + 1, still_free);
            }
            let run;
            (run, rest) = rest.split_at(length.max(1));
            match self.best_hinted(free, &hints).filter(|_| length > 1) {
                Some(reg) => {
                    let id = self.add(piece.value, smallvec![span(run)], SmallVec::from_slice(run));
                    self.give(id, reg);
                }
                None => self.isolate(piece.value, first),
            }
        }
    }

    /// Leaves a use in memory if its instruction can work there, and otherwise gets it a register for that alone.
    fn isolate(&mut self, value: ValueId, used: Use) {
        let described = &self.values[value];
        let inst = self.points.inst(self.listing, used.at);
        if described.is_constant && used.role.writes() {
            return;
        }
        let has_memory_operand = &mut self.has_memory_operand[used.at as usize / 2];
        let can_stay = L::works_in_memory(inst, described, described.recipe(self.listing, self.points));
        if !can_stay || std::mem::replace(has_memory_operand, true) {
            self.enqueue_new(value, smallvec![used.extent()], smallvec![used]);
        }
    }
}

fn span(uses: &[Use]) -> Segment {
    Segment { start: uses[0].extent().start, end: uses[uses.len() - 1].extent().end }
}

/// The uses within the segments, and the others.
fn partition(uses: &[Use], segments: &[Segment]) -> (SmallVec<[Use; 3]>, SmallVec<[Use; 3]>) {
    uses.iter().copied().partition(|used| covers(segments, used.extent().start))
}
