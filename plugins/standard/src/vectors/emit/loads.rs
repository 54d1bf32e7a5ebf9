//! Loading lanes from wherever they lie.
//!
//! A load may cover bytes that the program does not read, but only between two that it does, less than a page apart.

use super::{Emitter, Lane, Layout, Spot, Step, carrier, run_length};
use crate::support::values::Values;
use crate::vectors::graph::{Kind, Node};
use crate::vectors::{CHUNK, Outcome, size, vector_of};
use gantry_plugin::*;

/// Locations further apart do not share loads.
const NEAR: u64 = 256;

/// What a load costs that must wait until stores have reached the cache.
const STALL: u32 = 100;

/// The offsets of the first byte that may be read, and of the end.
type Extent = (i64, i64);

impl Emitter<'_> {
    /// Whether a node is a load, or a pack of loads through one pointer.
    pub(super) fn is_one_load(&self, node: Node) -> bool {
        if !self.graph.is_load(node) {
            return false;
        }
        let locations = self.graph.locations(node);
        let stream = |location: usize| self.locations[location].stream;
        self.factor == 1 || locations.iter().all(|&location| stream(location) == stream(locations[0]))
    }

    /// Makes a load now, since a store is about to change what it would read.
    pub fn seal(&mut self, load: Node) -> Outcome<()> {
        self.parts(load, self.graph.locations(load).len())?;
        self.sealed.insert(load);
        Ok(())
    }

    pub(super) fn load(&mut self, node: Node, layout: Layout, index: usize) -> Outcome<Value> {
        let locations = self.graph.locations(node);
        let spots = self.spots(&locations, index * layout.lanes..(index + 1) * layout.lanes);
        let (ty, run) = (layout.ty, run_length(&spots, layout.ty.lane()));
        if spots.iter().any(|&spot| self.last_store(spot, ty.lane()).is_some()) {
            if let Some(lanes) = self.forwarded(&spots, ty).filter(|_| !self.is_masked(node)) {
                return Ok(self.code.pick(ty, &lanes));
            }
            self.hidden_cost += STALL;
        }
        if let (Kind::Load(_), &[mask]) = (self.graph.kind(node), &self.graph.args(node)[..]) {
            let has_form = self.code.f.vector_cost(super::code::calling(Intrinsic::MaskedLoad, ty), ty).is_some();
            if !has_form || run < ty.lanes() as usize {
                return Err("a load that it may skip could fault");
            }
            let mask = self.part(mask, 1, index)?;
            return Ok(self.code.masked_load(ty, spots[0], mask));
        }
        let is_one_spot = spots.iter().all(|&spot| spot == spots[0]);
        if run < spots.len() && !is_one_spot {
            let extent = self.extent(&locations, index * layout.lanes, &spots);
            if let Some(lanes) = extent.and_then(|extent| self.load_around(ty, &spots, extent, run)) {
                return Ok(self.code.pick(ty, &lanes));
            }
        }
        Ok(self.load_runs(ty, &spots, run))
    }

    fn is_masked(&self, node: Node) -> bool {
        matches!(self.graph.kind(node), Kind::Load(_)) && !self.graph.args(node).is_empty()
    }

    /// If the round has stored to an element, the lane that it now holds, if that is known.
    fn last_store(&self, spot: Spot, ty: Type) -> Option<Option<Lane>> {
        let overlaps = |(other, bytes, _): &&(Spot, usize, Option<Lane>)| {
            other.0 == spot.0 && (1 - size(ty) as i64..*bytes as i64).contains(&spot.1.wrapping_sub(other.1))
        };
        let &(other, _, lane) = self.stored.iter().rev().find(overlaps)?;
        Some(lane.filter(|lane| self.forwards_stores && other == spot && self.code.ty(lane.0).lane() == ty))
    }

    /// Takes lanes from the vectors that were stored. A load that covered parts of two stores would wait for both.
    fn forwarded(&mut self, spots: &[Spot], ty: Type) -> Option<Vec<Lane>> {
        let known: Vec<_> = spots.iter().map(|&spot| self.last_store(spot, ty.lane())).collect();
        let others = spots.iter().zip(&known).filter(|(_, known)| known.is_none());
        let others: Values = others.map(|(&spot, _)| self.code.load(ty.lane(), spot)).collect();
        if others.len() > 2 || known.contains(&Some(None)) {
            return None;
        }
        let mut loaded = others.into_iter().map(|scalar| self.code.splat(ty, scalar));
        // Every lane of a splat will do, and the last one of a chunk makes the permutation a shift.
        let last = CHUNK / size(ty.lane()) - 1;
        known.into_iter().map(|known| known.flatten().or_else(|| Some((loaded.next()?, last)))).collect()
    }

    /// Loads just these lanes.
    fn load_runs(&mut self, ty: Type, spots: &[Spot], run: usize) -> Value {
        let (lane, bytes) = (ty.lane(), run * size(ty.lane()));
        let piece = if bytes < CHUNK { carrier(lane, bytes) } else { vector_of(lane, bytes) };
        let pieces: Values = spots.iter().step_by(run).map(|&spot| self.code.load(piece, spot)).collect();
        if piece.is_vector() {
            let lanes: Vec<Lane> = (0..spots.len()).map(|index| (pieces[index / run], index % run)).collect();
            return self.code.pick(ty, &lanes);
        }
        let gathered = self.code.gather(vector_of(piece, size(ty)), &pieces);
        self.code.bitcast(ty, gathered)
    }

    /// The memory around some spots that the round is sure to be able to read.
    fn extent(&self, locations: &[usize], first_lane: usize, spots: &[Spot]) -> Option<Extent> {
        let own = self.locations[locations[first_lane % locations.len()]];
        let Step::Constant(step) = self.streams[own.stream].step else { return None };
        if step.unsigned_abs() > NEAR || own.offset.unsigned_abs() > 1 << 40 {
            return None;
        }
        let near = self.locations.iter().filter(|other| {
            other.stream == own.stream && other.is_certain && other.offset.abs_diff(own.offset) <= NEAR
        });
        let (start, end) = near.fold((own.offset, own.offset), |(start, end), other| {
            (start.min(other.offset), end.max(other.offset + size(other.ty) as i64))
        });
        let travel = step * (self.factor as i64 - 1);
        let (start, end) = (start + travel.min(0), end + travel.max(0));
        spots.iter().all(|spot| spot.0 == spots[0].0 && (start..end).contains(&spot.1)).then_some((start, end))
    }

    /// Loads whole vectors that hold these lanes, unless that takes more than loading them by runs.
    fn load_around(&mut self, ty: Type, spots: &[Spot], (start, end): Extent, run: usize) -> Option<Vec<Lane>> {
        let lane = size(ty.lane()) as i64;
        let lowest = |spots: &[Spot]| spots.iter().map(|spot| spot.1).min().unwrap_or(start);
        let reach = |spots: &[Spot]| spots.iter().map(|spot| spot.1).max().unwrap_or(start) + lane - lowest(spots);
        let is_one_vector = lane >= 4 && reach(spots) <= size(ty) as i64 && end - start >= size(ty) as i64;
        let window = if is_one_vector { size(ty) } else { CHUNK };
        let (bytes, mut starts, mut count) = (window as i64, Vec::new(), 0);
        for group in spots.chunks(window / lane as usize) {
            // Windows at fixed places are shared with the neighbouring locations.
            let fixed = |spot: &Spot| (spot.1 - (spot.1 - start) % bytes).min(end - bytes);
            let mut own: Vec<i64> = group.iter().map(fixed).collect();
            if reach(group) <= bytes && own.iter().any(|&other| other != own[0]) {
                own.fill(lowest(group).min(end - bytes));
            }
            starts.extend_from_slice(&own);
            own.sort_unstable();
            own.dedup();
            count += own.len();
        }
        let is_whole = |(spot, &from): (&Spot, &i64)| (spot.1 - from) % lane == 0 && spot.1 - from < bytes;
        let pieces = spots.len() / run;
        let is_cheaper = count < pieces
            || (count == pieces && lane == 4 && run == 1 && count <= 4 * size(ty) / CHUNK && self.factor > 1);
        if end - start < bytes || !is_cheaper || !spots.iter().zip(&starts).all(is_whole) {
            return None;
        }
        let window = vector_of(ty.lane(), window);
        let load =
            |(spot, from): (&Spot, i64)| (self.code.load(window, (spot.0, from)), ((spot.1 - from) / lane) as usize);
        Some(spots.iter().zip(starts).map(load).collect())
    }

    /// Loads lanes straight into wider ones, where they are neighbours or already have room between them.
    pub(super) fn load_widened(&mut self, node: Node, to: Layout, index: usize, is_signed: bool) -> Option<Value> {
        let (lane, wide) = (self.graph.ty(node), to.ty.lane());
        if !self.is_one_load(node) || self.is_masked(node) || self.sealed.contains(&node) || size(lane) == size(wide) {
            return None;
        }
        let (locations, first) = (self.graph.locations(node), index * to.lanes);
        let spots = self.spots(&locations, first..first + to.lanes);
        if spots.iter().any(|&spot| self.last_store(spot, lane).is_some()) {
            return None;
        }
        if run_length(&spots, lane) == to.lanes && to.ty.is_wide() {
            let narrow = self.load_runs(vector_of(lane, CHUNK.max(to.lanes * size(lane))), &spots, to.lanes);
            return Some(self.code.widen((narrow, 0), to.lanes, to.ty, is_signed));
        }
        if !lane.is_int() || !wide.is_int() || run_length(&spots, wide) < to.ty.lanes() as usize {
            return None;
        }
        let (start, end) = self.extent(&locations, first, &spots)?;
        let (pointer, offset) = spots[0];
        let from = (offset - (offset - start) % size(wide) as i64).min(end - size(to.ty) as i64);
        let (below, above) = (8 * (offset - from), i64::from(wide.bits() - lane.bits()) - 8 * (offset - from));
        if from < start || above < 0 {
            return None;
        }
        let loaded = self.code.load(to.ty, (pointer, from));
        if below == 0 && !is_signed {
            return Some(self.code.with_number(Opcode::Band, loaded, lane.zero_extend(-1) as i64));
        }
        let raised = if above == 0 { loaded } else { self.code.with_number(Opcode::Ishl, loaded, above) };
        Some(self.code.with_number(if is_signed { Opcode::Sshr } else { Opcode::Ushr }, raised, above + below))
    }
}
