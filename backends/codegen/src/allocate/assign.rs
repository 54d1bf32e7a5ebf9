//! Gives registers to pieces of values. Wherever no piece of a value has one, the value is in memory.

use super::occupancy::Occupancy;
use super::ranges::{Point, Points, Segment, Segments, Use, Value, ValueId, Values, covers};
use super::region::Scratch;
use super::{Allocatable, Shortage, Supply};
use crate::Goal;
use crate::flow::Flow;
use crate::listing::{Code, KEPT_BYTES, MOST_REAL, RegSet, Register};
use cranelift_codegen::entity::{PrimaryMap, SecondaryMap, entity_impl};
use smallvec::SmallVec;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Cutting up a piece no longer than this would free a register for next to no time.
const SHORT: u32 = 5;
const SHORT_WEIGHT: f32 = 1e20;
/// Added to a piece's length when it is weighed, so that among short ones the number of uses counts most.
const LENGTH_BIAS: u32 = 50;
const MOST_EVICTIONS: u8 = 3;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct PieceId(u32);
entity_impl!(PieceId, "piece");

pub type Pieces<R> = PrimaryMap<PieceId, Piece<R>>;

/// For each real register, the copies that choosing it would save.
pub type Hints = [f32; MOST_REAL];

pub struct Piece<R> {
    pub value: ValueId,
    pub segments: Segments,
    pub uses: SmallVec<[Use; 3]>,
    /// How much it gains from a register for each point that it holds one.
    pub weight: f32,
    pub reg: Option<R>,
    /// It found no register at its first try, and has waited for the others to settle.
    pub has_waited: bool,
    evictions: u8,
}

pub struct Assignment<R> {
    pub pieces: Pieces<R>,
    /// For each value, its pieces.
    pub by_value: SecondaryMap<ValueId, SmallVec<[PieceId; 2]>>,
    pub exceeds_budget: bool,
}

pub struct Assigner<'a, L: Allocatable> {
    pub listing: &'a L,
    pub flow: &'a Flow,
    pub points: &'a Points,
    pub values: &'a Values<L::Reg>,
    pub supply: Supply<L::Reg>,
    pub occupancy: Occupancy<L::Reg>,
    pub result: Assignment<L::Reg>,
    /// By priority, and then the oldest first.
    queue: BinaryHeap<(u32, Reverse<PieceId>)>,
    /// The registers that the function would have to start saving.
    pub unsaved: RegSet<L::Reg>,
    /// The instructions that already have a spilled value as their operand in memory.
    pub has_memory_operand: Vec<bool>,
    /// How many more blocks the search for regions may visit.
    pub budget: usize,
    pub scratch: Scratch<L::Reg>,
}

pub fn assign<L: Allocatable>(
    listing: &L,
    flow: &Flow,
    points: &Points,
    values: &Values<L::Reg>,
    goal: Option<Goal>,
) -> Result<Assignment<L::Reg>, Shortage> {
    let mut supply = listing.supply();
    if goal != Some(Goal::Size) {
        supply.saving_cost *= prologue_frequency(listing, flow);
    }
    let mut assigner = Assigner {
        listing,
        flow,
        points,
        values,
        supply,
        occupancy: Occupancy::new(listing, points, supply.usable),
        result: Assignment {
            pieces: Pieces::new(),
            by_value: SecondaryMap::with_capacity(values.len()),
            exceeds_budget: false,
        },
        queue: BinaryHeap::new(),
        unsaved: supply.preserved,
        has_memory_operand: vec![false; points.end() as usize / 2],
        budget: 100_000 + 100 * points.end() as usize,
        scratch: Scratch::default(),
    };
    for (id, value) in values.iter().filter(|(_, value)| !value.uses.is_empty()) {
        assigner.enqueue_value(id, value);
    }
    while let Some((_, Reverse(piece))) = assigner.queue.pop() {
        assigner.place(piece)?;
    }
    Ok(Assignment { exceeds_budget: assigner.budget == 0, ..assigner.result })
}

fn prologue_frequency(listing: &impl Code, flow: &Flow) -> f32 {
    let early = listing.order().iter().filter(|&&block| listing.is_early(block) && listing.returns(block));
    1.0 - early.map(|&block| flow.nodes[block].frequency).sum::<f32>().min(1.0)
}

impl<R> Piece<R> {
    fn new(value: ValueId, segments: Segments, uses: SmallVec<[Use; 3]>) -> Self {
        Piece { value, segments, uses, weight: 0.0, reg: None, has_waited: false, evictions: 0 }
    }

    /// Leaves an empty piece, for others to take its place.
    pub fn take(&mut self) -> Self {
        let empty = Piece::new(self.value, Segments::new(), SmallVec::new());
        std::mem::replace(self, empty)
    }

    pub fn hull(&self) -> Segment {
        Segment { start: self.segments[0].start, end: self.segments[self.segments.len() - 1].end }
    }

    fn length(&self) -> u32 {
        self.segments.iter().map(|segment| segment.len()).sum()
    }

    /// It is just one instruction's operand.
    pub fn is_minimal(&self) -> bool {
        matches!(self.uses[..], [only] if only.extent() == self.hull())
    }
}

impl<R: Register> Assignment<R> {
    pub fn location(&self, value: ValueId, point: Point) -> Option<R> {
        /// A hint is not worth a longer search.
        const MOST_PIECES: usize = 8;
        let mut pieces = self.by_value[value].iter().rev().take(MOST_PIECES).map(|&piece| &self.pieces[piece]);
        pieces.find_map(|piece| piece.reg.filter(|_| covers(&piece.segments, point)))
    }
}

impl<L: Allocatable> Assigner<'_, L> {
    pub fn value(&self, piece: &Piece<L::Reg>) -> &Value<L::Reg> {
        &self.values[piece.value]
    }

    pub fn candidates(&self, piece: &Piece<L::Reg>) -> RegSet<L::Reg> {
        let (value, mut usable) = (self.value(piece), self.supply.usable);
        if piece.segments[0].start < self.points.frame_start && !piece.is_minimal() {
            usable = usable - self.supply.preserved;
        }
        if !value.unsuitable.is_empty() {
            let user = piece.is_minimal().then(|| self.points.inst(self.listing, piece.uses[0].at));
            usable = usable - user.map_or(value.unsuitable, |user| self.listing.unsuitable(user, value));
        }
        if value.width > KEPT_BYTES && self.crossed_calls(piece).next().is_some() {
            usable = usable - self.occupancy.partly_kept;
        }
        value.reg.map_or(RegSet::EMPTY, |reg| usable & reg.peers())
    }

    fn crossed_calls<'s>(&'s self, piece: &'s Piece<L::Reg>) -> impl Iterator<Item = &'s Point> {
        let calls = &self.occupancy.calls;
        piece.segments.iter().flat_map(|segment| {
            calls[calls.partition_point(|&call| call <= segment.start)..].iter().take_while(|&&call| call < segment.end)
        })
    }

    /// What its uses would cost if it were in memory.
    pub fn memory_cost(&self, piece: &Piece<L::Reg>) -> f32 {
        let is_constant = self.value(piece).is_constant;
        let cost = |used: &Use| match (is_constant, used.role.reads(), used.role.writes()) {
            (true, reads, _) => self.supply.remaking_cost * f32::from(reads),
            (false, reads, writes) => f32::from(reads) + f32::from(writes),
        };
        piece.uses.iter().map(|used| cost(used) * self.points.frequency(used.at)).sum()
    }

    pub fn add(&mut self, value: ValueId, segments: Segments, uses: SmallVec<[Use; 3]>) -> PieceId {
        let mut piece = Piece::new(value, segments, uses);
        let length = piece.length();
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
    fn enqueue_value(&mut self, index: ValueId, value: &Value<L::Reg>) {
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
    /// Where some registers are short, the first two kinds go by how densely they are named.
    pub fn enqueue(&mut self, id: PieceId) {
        let piece = &self.result.pieces[id];
        let hull = piece.hull();
        let priority = match piece.has_waited {
            true => piece.weight.to_bits() >> 1,
            false if self.supply.has_short_registers => {
                let density = piece.uses.len() as f32 / (piece.length() + LENGTH_BIAS) as f32;
                2 << 30 | density.to_bits() >> 1
            }
            false if self.points.block(hull.start) == self.points.block(hull.end - 1) => {
                1 << 30 | (self.points.end() - hull.start)
            }
            false => 2 << 30 | piece.length(),
        };
        self.queue.push((priority, Reverse(id)));
    }

    pub fn give(&mut self, id: PieceId, reg: L::Reg) {
        let piece = &mut self.result.pieces[id];
        piece.reg = Some(reg);
        self.occupancy.set(reg, &piece.segments, Some(id));
        self.unsaved = self.unsaved - reg;
    }

    fn place(&mut self, id: PieceId) -> Result<(), Shortage> {
        let piece = &self.result.pieces[id];
        let free = self.occupancy.free(self.candidates(piece), &piece.segments);
        let cheap = free - self.unsaved;
        let choices = if !cheap.is_empty() || free.is_empty() || !self.is_worth_saving(piece) { cheap } else { free };
        let hints = self.hints(piece);
        if let Some(reg) = self.best_hinted(choices, &hints) {
            self.give(id, reg);
        } else if let Some(reg) = (free.is_empty() && !piece.has_waited).then(|| self.find_victims(piece)).flatten() {
            self.evict(id, reg);
            self.give(id, reg);
        } else if piece.is_minimal() {
            return Err(Shortage(piece.uses[0].at));
        } else if !std::mem::replace(&mut self.result.pieces[id].has_waited, true) {
            self.enqueue(id);
        } else {
            self.split(id);
        }
        Ok(())
    }

    /// Whether to save one more register for it, where it might rather stay in memory, or go there around its calls.
    fn is_worth_saving(&self, piece: &Piece<L::Reg>) -> bool {
        let around_calls: f32 = self.crossed_calls(piece).map(|&call| 2.0 * self.points.frequency(call)).sum();
        let in_memory = self.memory_cost(piece);
        piece.weight >= SHORT_WEIGHT && around_calls == 0.0
            || self.supply.saving_cost < if around_calls == 0.0 { in_memory } else { in_memory.min(around_calls) }
    }

    pub fn hints(&self, piece: &Piece<L::Reg>) -> Hints {
        /// Bounds the work for a value with very many uses.
        const MOST_USES: usize = 64;
        let mut hints = [0.0; MOST_REAL];
        for used in piece.uses.iter().take(MOST_USES) {
            let inst = self.points.inst(self.listing, used.at);
            let Some((to, from, strength)) = L::affinity(inst) else { continue };
            let (other, point) = if ValueId::from(to) == piece.value { (from, used.at) } else { (to, used.at + 1) };
            if let Some(reg) =
                if other.is_real() { Some(other) } else { self.result.location(ValueId::from(other), point) }
            {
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

    pub fn best_hinted(&self, choices: RegSet<L::Reg>, hints: &Hints) -> Option<L::Reg> {
        let in_order = self.listing.in_order_of_preference(choices);
        in_order.reduce(|best, next| if hints[next.index()] > hints[best.index()] { next } else { best })
    }

    /// The register whose busiest holder is idlest, if that is idler than the piece.
    fn find_victims(&self, piece: &Piece<L::Reg>) -> Option<L::Reg> {
        if piece.evictions >= MOST_EVICTIONS && !piece.is_minimal() {
            return None;
        }
        let (mut best, mut limit) = (None, piece.weight);
        for reg in self.listing.in_order_of_preference(self.candidates(piece)) {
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

    fn evict(&mut self, id: PieceId, reg: L::Reg) {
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
