//! Gives registers to pieces of values. Wherever no piece of a value has one, the value is in memory.

use super::occupancy::Occupancy;
use super::ranges::{Point, Points, Segment, Segments, Use, Value, ValueId, Values, covers};
use crate::Goal;
use crate::error::Fault;
use crate::x86_64::flow::{Flow, returns};
use crate::x86_64::inst::{Inst, Op};
use crate::x86_64::listing::Listing;
use crate::x86_64::registers::{Class, RBP, REAL_COUNT, Reg, RegSet};
use cranelift_codegen::entity::{PrimaryMap, SecondaryMap, entity_impl};
use smallvec::SmallVec;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Those that need no prefix come first, and those that a callee keeps last.
const PREFERENCE: [u8; 15] = [0, 2, 1, 6, 7, 8, 9, 10, 11, 3, 5, 14, 15, 13, 12];
/// Cutting up a piece no longer than this would free a register for next to no time.
const SHORT: u32 = 5;
const SHORT_WEIGHT: f32 = 1e20;
/// Added to a piece's length when it is weighed, so that among short ones the number of uses counts most.
const LENGTH_BIAS: u32 = 50;
const MOST_EVICTIONS: u8 = 3;
/// Of a push and a pop, in loads. They are short, and nothing waits for them.
const SAVING_COST: f32 = 0.6;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct PieceId(u32);
entity_impl!(PieceId, "piece");

pub type Pieces = PrimaryMap<PieceId, Piece>;

pub struct Piece {
    pub value: ValueId,
    pub segments: Segments,
    pub uses: SmallVec<[Use; 3]>,
    /// How much it gains from a register for each point that it holds one.
    pub weight: f32,
    pub reg: Option<Reg>,
    /// It found no register at its first try, and has waited for the others to settle.
    pub has_waited: bool,
    evictions: u8,
}

pub struct Assignment {
    pub pieces: Pieces,
    /// For each value, its pieces.
    pub by_value: SecondaryMap<ValueId, SmallVec<[PieceId; 2]>>,
    pub exceeds_budget: bool,
}

pub struct Assigner<'a> {
    pub listing: &'a Listing,
    pub flow: &'a Flow,
    pub points: &'a Points,
    pub values: &'a Values,
    pub occupancy: Occupancy,
    pub result: Assignment,
    /// By priority, and then the oldest first.
    queue: BinaryHeap<(u32, Reverse<PieceId>)>,
    usable: RegSet,
    /// The registers that the function would have to start saving, and what that costs.
    pub unsaved: RegSet,
    pub saving_cost: f32,
    /// The instructions that already have a spilled value as their operand in memory.
    pub has_memory_operand: Vec<bool>,
    /// How many more blocks the search for regions may visit.
    pub budget: usize,
    pub scratch: super::region::Scratch,
}

pub fn assign(
    listing: &Listing,
    flow: &Flow,
    points: &Points,
    values: &Values,
    goal: Option<Goal>,
) -> Result<Assignment, Fault> {
    let mut assigner = Assigner {
        listing,
        flow,
        points,
        values,
        occupancy: Occupancy::new(listing, points),
        result: Assignment {
            pieces: Pieces::new(),
            by_value: SecondaryMap::with_capacity(values.len()),
            exceeds_budget: false,
        },
        queue: BinaryHeap::new(),
        usable: if listing.needs.frame_pointer { listing.needs.registers - RBP } else { listing.needs.registers },
        unsaved: RegSet::USABLE - RegSet::clobbered_by(listing.needs.convention),
        saving_cost: if goal == Some(Goal::Size) {
            SAVING_COST
        } else {
            SAVING_COST * prologue_frequency(listing, flow)
        },
        has_memory_operand: vec![false; points.end() as usize / 2],
        budget: 100_000 + 100 * points.end() as usize,
        scratch: Default::default(),
    };
    for (id, value) in values.iter().filter(|(_, value)| !value.uses.is_empty()) {
        assigner.enqueue_value(id, value);
    }
    while let Some((_, Reverse(piece))) = assigner.queue.pop() {
        assigner.place(piece)?;
    }
    Ok(Assignment { exceeds_budget: assigner.budget == 0, ..assigner.result })
}

fn prologue_frequency(listing: &Listing, flow: &Flow) -> f32 {
    let early =
        listing.order.iter().filter(|&&block| listing.blocks[block].is_early && returns(&listing.blocks[block]));
    1.0 - early.map(|&block| flow.nodes[block].frequency).sum::<f32>().min(1.0)
}

impl Piece {
    fn new(value: ValueId, segments: Segments, uses: SmallVec<[Use; 3]>) -> Piece {
        Piece { value, segments, uses, weight: 0.0, reg: None, has_waited: false, evictions: 0 }
    }

    /// Leaves an empty piece, for others to take its place.
    pub fn take(&mut self) -> Piece {
        let empty = Piece::new(self.value, Segments::new(), SmallVec::new());
        std::mem::replace(self, empty)
    }

    pub fn hull(&self) -> Segment {
        Segment { start: self.segments[0].start, end: self.segments[self.segments.len() - 1].end }
    }

    /// It is just one instruction's operand.
    pub fn is_minimal(&self) -> bool {
        matches!(self.uses[..], [only] if only.extent() == self.hull())
    }
}

impl Assignment {
    pub fn location(&self, value: ValueId, point: Point) -> Option<Reg> {
        /// A hint is not worth a longer search.
        const MOST_PIECES: usize = 8;
        let mut pieces = self.by_value[value].iter().rev().take(MOST_PIECES).map(|&piece| &self.pieces[piece]);
        pieces.find_map(|piece| piece.reg.filter(|_| covers(&piece.segments, point)))
    }
}

pub fn in_order_of_preference(regs: RegSet) -> impl Iterator<Item = Reg> {
    let general = PREFERENCE.into_iter().map(|index| Reg::real(index.into())).filter(move |&reg| regs.contains(reg));
    general.chain((regs - RegSet::of_class(Class::General)).iter())
}

impl Assigner<'_> {
    pub fn value(&self, piece: &Piece) -> &Value {
        &self.values[piece.value]
    }

    pub fn candidates(&self, piece: &Piece) -> RegSet {
        let is_early = piece.segments[0].start < self.points.frame_start && !piece.is_minimal();
        let (value, volatile) = (self.value(piece), RegSet::clobbered_by(self.listing.needs.convention));
        let mut usable = if is_early { volatile & self.usable } else { self.usable };
        if value.needs_basic_register {
            usable = usable - RegSet::UPPER_VECTORS;
        }
        if value.width > 16 && !self.occupancy.partly_kept.is_empty() && self.crossed_calls(piece).next().is_some() {
            usable = usable - self.occupancy.partly_kept;
        }
        value.reg.map_or(RegSet::EMPTY, |reg| usable & RegSet::of_class(reg.class))
    }

    fn crossed_calls<'s>(&'s self, piece: &'s Piece) -> impl Iterator<Item = &'s Point> {
        let calls = &self.occupancy.calls;
        piece.segments.iter().flat_map(|segment| {
            calls[calls.partition_point(|&call| call <= segment.start)..].iter().take_while(|&&call| call < segment.end)
        })
    }

    /// What its uses would cost if it were in memory.
    pub fn memory_cost(&self, piece: &Piece) -> f32 {
        let is_constant = self.value(piece).is_constant;
        let cost = |used: &Use| match (is_constant, used.access.reads(), used.access.writes()) {
            (true, reads, _) => 0.5 * f32::from(reads),
            (false, reads, writes) => f32::from(reads) + f32::from(writes),
        };
        piece.uses.iter().map(|used| cost(used) * self.points.frequency(used.at)).sum()
    }

    pub fn add(&mut self, value: ValueId, segments: Segments, uses: SmallVec<[Use; 3]>) -> PieceId {
        let mut piece = Piece::new(value, segments, uses);
        let length: u32 = piece.segments.iter().map(|segment| segment.len()).sum();
        piece.weight = match length {
            _ if piece.is_minimal() => f32::INFINITY,
            ..=SHORT => SHORT_WEIGHT,
            _ => self.memory_cost(&piece) / (length + LENGTH_BIAS) as f32,
        };
        let id = self.result.pieces.push(piece);
        self.result.by_value[value].push(id);
        id
    }

    /// One piece, or one on each side of the prologue.
    fn enqueue_value(&mut self, index: ValueId, value: &Value) {
        let boundary = self.points.frame_start;
        if value.is_untraced {
            let id = self.add(index, value.segments.clone(), value.uses.clone());
            let piece = self.result.pieces[id].take();
            return self.split_by_block(&piece, &piece.uses);
        }
        if value.segments[0].start >= boundary {
            return self.enqueue_new(index, value.segments.clone(), value.uses.clone());
        }
        for side in [Segment { start: 0, end: boundary }, Segment { start: boundary, end: self.points.end() }] {
            let clip = |whole: &Segment| Segment { start: whole.start.max(side.start), end: whole.end.min(side.end) };
            let segments: Segments = value.segments.iter().map(clip).filter(|part| part.start < part.end).collect();
            let uses: SmallVec<[Use; 3]> =
                value.uses.iter().copied().filter(|used| side.contains(used.extent())).collect();
            if !uses.is_empty() {
                self.enqueue_new(index, segments, uses);
            }
        }
    }

    pub fn enqueue_new(&mut self, value: ValueId, segments: Segments, uses: SmallVec<[Use; 3]>) {
        let id = self.add(value, segments, uses);
        self.enqueue(id);
    }

    /// Pieces of several blocks go first, longest first; then the others in order; then those that wait, busiest first.
    pub fn enqueue(&mut self, id: PieceId) {
        let piece = &self.result.pieces[id];
        let hull = piece.hull();
        let priority = match piece.has_waited {
            true => piece.weight.to_bits() >> 1,
            false if self.points.block(hull.start) == self.points.block(hull.end - 1) => {
                1 << 30 | (self.points.end() - hull.start)
            }
            false => 2 << 30 | piece.segments.iter().map(|segment| segment.len()).sum::<u32>(),
        };
        self.queue.push((priority, Reverse(id)));
    }

    pub fn give(&mut self, id: PieceId, reg: Reg) {
        let piece = &mut self.result.pieces[id];
        piece.reg = Some(reg);
        self.occupancy.set(reg, &piece.segments, Some(id));
        self.unsaved = self.unsaved - reg;
    }

    fn place(&mut self, id: PieceId) -> Result<(), Fault> {
        let piece = &self.result.pieces[id];
        let free = self.occupancy.free(self.candidates(piece), &piece.segments);
        let cheap = free - self.unsaved;
        let choices = if !cheap.is_empty() || free.is_empty() || !self.is_worth_saving(piece) { cheap } else { free };
        let hints = self.hints(piece);
        if let Some(reg) = best_hinted(choices, &hints) {
            self.give(id, reg);
        } else if let Some(reg) = (free.is_empty() && !piece.has_waited).then(|| self.find_victims(piece)).flatten() {
            self.evict(id, reg);
            self.give(id, reg);
        } else if piece.is_minimal() {
            return Err(Fault::internal("an instruction needs more registers than there are"));
        } else if !std::mem::replace(&mut self.result.pieces[id].has_waited, true) {
            self.enqueue(id);
        } else {
            self.split(id);
        }
        Ok(())
    }

    /// Whether to save one more register for it, where it might rather stay in memory, or go there around its calls.
    fn is_worth_saving(&self, piece: &Piece) -> bool {
        let around_calls: f32 = self.crossed_calls(piece).map(|&call| 2.0 * self.points.frequency(call)).sum();
        let in_memory = self.memory_cost(piece);
        piece.weight >= SHORT_WEIGHT && around_calls == 0.0
            || self.saving_cost < if around_calls == 0.0 { in_memory } else { in_memory.min(around_calls) }
    }

    /// For each register, the copies that choosing it would save.
    pub fn hints(&self, piece: &Piece) -> [f32; REAL_COUNT] {
        /// Bounds the work for a value with very many uses.
        const MOST_USES: usize = 64;
        let mut hints = [0.0; REAL_COUNT];
        for used in piece.uses.iter().take(MOST_USES) {
            let inst = self.points.inst(self.listing, used.at);
            let Some((to, from, strength)) = affinity(inst) else { continue };
            let (other, point) = if ValueId::from(to) == piece.value { (from, used.at) } else { (to, used.at + 1) };
            if let Some(reg) = if other.is_real() { Some(other) } else { self.result.location(other.into(), point) } {
                hints[reg.index()] += strength * self.points.frequency(used.at);
            }
        }
        for &sibling in self.result.by_value[piece.value].iter().rev().take(4) {
            if let Some(reg) = self.result.pieces[sibling].reg {
                hints[reg.index()] += f32::MIN_POSITIVE;
            }
        }
        hints
    }

    /// The register whose busiest holder is idlest, if that is idler than the piece.
    fn find_victims(&self, piece: &Piece) -> Option<Reg> {
        if piece.evictions >= MOST_EVICTIONS && !piece.is_minimal() {
            return None;
        }
        let (mut best, mut limit) = (None, piece.weight);
        for reg in in_order_of_preference(self.candidates(piece)) {
            let mut owners =
                piece.segments.iter().flat_map(|&segment| self.occupancy.owners(reg, segment, &self.result.pieces));
            let busiest = owners.try_fold(0.0, |busiest: f32, owner| {
                let weight = self.result.pieces[owner?].weight;
                (weight < limit).then_some(busiest.max(weight))
            });
            if let Some(busiest) = busiest {
                (best, limit) = (Some(reg), busiest);
            }
        }
        best
    }

    fn evict(&mut self, id: PieceId, reg: Reg) {
        let piece = &mut self.result.pieces[id];
        piece.evictions = piece.evictions.saturating_add(1);
        let piece = &self.result.pieces[id];
        let victims: Vec<PieceId> = piece
            .segments
            .iter()
            .flat_map(|&segment| self.occupancy.owners(reg, segment, &self.result.pieces))
            .flatten()
            .collect();
        for victim in victims {
            let piece = &mut self.result.pieces[victim];
            if piece.reg.take().is_some() {
                piece.has_waited = false;
                self.occupancy.set(reg, &piece.segments, None);
                self.enqueue(victim);
            }
        }
    }
}

pub fn best_hinted(choices: RegSet, hints: &[f32; REAL_COUNT]) -> Option<Reg> {
    in_order_of_preference(choices)
        .reduce(|best, next| if hints[next.index()] > hints[best.index()] { next } else { best })
}

/// Two registers that had better be the same, and how much that saves in copies.
fn affinity(inst: &Inst) -> Option<(Reg, Reg, f32)> {
    match inst.as_copy() {
        Some((to, from)) => Some((to, from, 1.0)),
        None if inst.op == Op::Lea => Some((inst.result()?, inst.address.base?, 0.05)),
        None => None,
    }
}
