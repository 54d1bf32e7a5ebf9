//! Numbers the points of a function, and finds at which of them each virtual register is live.

use crate::flow::{BlockId, Flow};
use crate::listing::{Code, Instruction, RegSet, Register, Role};
use cranelift_codegen::entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use cranelift_codegen::packed_option::PackedOption;
use smallvec::{SmallVec, smallvec};

/// Instruction `n` reads at point `2n` and writes at `2n + 1`, or early at both. Each block's end counts as an instruction.
pub type Point = u32;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Segment {
    pub start: Point,
    pub end: Point,
}

/// In order, and not overlapping.
pub type Segments = SmallVec<[Segment; 2]>;

pub struct Points {
    pub extents: SecondaryMap<BlockId, Segment>,
    /// The blocks before this point should do without the frame.
    pub frame_start: Point,
    /// Of each instruction.
    blocks: Vec<BlockId>,
    frequencies: Vec<f32>,
}

/// One instruction's use of a value.
#[derive(Clone, Copy, Debug)]
pub struct Use {
    /// Where the instruction reads.
    pub at: Point,
    pub role: Role,
}

/// A value has the number of its register.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct ValueId(u32);
entity_impl!(ValueId, "v");

impl<R: Register> From<R> for ValueId {
    fn from(reg: R) -> ValueId {
        ValueId::new(reg.index())
    }
}

pub type Values<R> = PrimaryMap<ValueId, Value<R>>;

#[derive(Clone)]
pub struct Value<R: Copy> {
    /// `None` for one that nothing uses.
    pub reg: Option<R>,
    pub segments: Segments,
    /// In order.
    pub uses: SmallVec<[Use; 3]>,
    /// The bytes of it that anything reads: a power of two from 4 to 64.
    pub width: u8,
    /// The registers that some instruction which names it cannot take.
    pub unsuitable: RegSet<R>,
    /// Its only definition can be repeated anywhere.
    pub is_constant: bool,
    /// The function was too large to find where it is live. It is taken to be so everywhere, and stays in memory
    /// between blocks.
    pub is_untraced: bool,
}

impl<R: Register> Default for Value<R> {
    fn default() -> Self {
        Value {
            reg: None,
            segments: Segments::new(),
            uses: SmallVec::new(),
            width: 0,
            unsuitable: RegSet::EMPTY,
            is_constant: false,
            is_untraced: false,
        }
    }
}

impl<R: Register> Value<R> {
    /// Sets `is_constant`.
    pub fn note_constant(&mut self, listing: &impl Code, points: &Points) {
        let mut definitions = self.uses.iter().filter(|used| used.role.writes());
        let only = definitions.next().filter(|_| definitions.next().is_none());
        self.is_constant = only.is_some_and(|used| points.inst(listing, used.at).is_constant());
    }

    /// The definition of a constant.
    pub fn recipe<'a, L: Code>(&self, listing: &'a L, points: &Points) -> Option<&'a L::Inst> {
        if !self.is_constant {
            return None;
        }
        self.uses.iter().find(|used| used.role.writes()).map(|used| points.inst(listing, used.at))
    }

    pub fn is_written_early_at(&self, point: Point) -> bool {
        let position = self.uses.binary_search_by_key(&point, |used| used.at);
        position.is_ok_and(|position| self.uses[position].role == Role::Early)
    }
}

impl Segment {
    pub fn len(self) -> u32 {
        self.end - self.start
    }

    pub fn contains(self, other: Segment) -> bool {
        self.start <= other.start && other.end <= self.end
    }
}

impl Use {
    /// The points at which it needs a register.
    pub fn extent(self) -> Segment {
        Segment { start: self.at + u32::from(self.role == Role::Def), end: self.at + 1 + u32::from(self.role.writes()) }
    }
}

/// Adds a segment that starts no earlier than the last.
pub fn extend(segments: &mut Segments, next: Segment) {
    match segments.last_mut() {
        Some(last) if last.end >= next.start => last.end = last.end.max(next.end),
        _ => segments.push(next),
    }
}

pub fn covers(segments: &[Segment], point: Point) -> bool {
    segments.get(segments.partition_point(|segment| segment.end <= point)).is_some_and(|segment| segment.start <= point)
}

impl Points {
    pub fn new(listing: &impl Code, flow: &Flow) -> Points {
        let mut points =
            Points { extents: SecondaryMap::new(), frame_start: 0, blocks: Vec::new(), frequencies: Vec::new() };
        for &block in listing.order() {
            let (start, count) = (points.end(), points.blocks.len() + listing.insts_of(block).len() + 1);
            points.blocks.resize(count, block);
            points.frequencies.resize(count, flow.nodes[block].frequency);
            points.extents[block] = Segment { start, end: points.end() };
            if listing.is_early(block) {
                points.frame_start = points.end();
            }
        }
        points
    }

    pub fn end(&self) -> Point {
        2 * self.blocks.len() as u32
    }

    pub fn block(&self, point: Point) -> BlockId {
        self.blocks[point as usize / 2]
    }

    pub fn frequency(&self, point: Point) -> f32 {
        self.frequencies[point as usize / 2]
    }

    /// The instruction's block, and its index there.
    pub fn locate(&self, point: Point) -> (BlockId, usize) {
        let block = self.block(point);
        (block, (point - self.extents[block].start) as usize / 2)
    }

    pub fn inst<'a, L: Code>(&self, listing: &'a L, point: Point) -> &'a L::Inst {
        let (block, index) = self.locate(point);
        &listing.insts_of(block)[index]
    }

    pub fn insts<'a, L: Code>(
        &self,
        listing: &'a L,
        block: BlockId,
    ) -> impl DoubleEndedIterator<Item = (Point, &'a L::Inst)> + use<'a, L> {
        let start = self.extents[block].start;
        listing.insts_of(block).iter().enumerate().map(move |(index, inst)| (start + 2 * index as u32, inst))
    }

    /// The parts of a segment, one in each block.
    pub fn by_block(&self, mut rest: Segment) -> impl Iterator<Item = (BlockId, Segment)> {
        std::iter::from_fn(move || {
            let block = (rest.start < rest.end).then(|| self.block(rest.start))?;
            let end = rest.end.min(self.extents[block].end);
            Some((block, Segment { start: std::mem::replace(&mut rest.start, end), end }))
        })
    }
}

/// It leaves each value's width, and what follows that, for the back end to fill in.
pub fn find<L: Code>(listing: &L, flow: &Flow, points: &Points) -> Values<L::Reg> {
    let mut values = Values::from(vec![Value::default(); listing.reg_count()]);
    find_uses(listing, points, &mut values);
    let mut tracer = Tracer {
        flow,
        points,
        budget: 1_000_000 + 40 * points.end() as usize,
        marks: SecondaryMap::new(),
        pending: Vec::new(),
        found: Vec::new(),
    };
    tracer.marks.resize(listing.block_count());
    for (id, value) in values.iter_mut().filter(|(_, value)| value.reg.is_some()) {
        let segments = tracer.trace(id, &value.uses);
        value.is_untraced = segments.is_none();
        value.segments = segments.unwrap_or_else(|| smallvec![Segment { start: 0, end: points.end() }]);
    }
    values
}

pub fn find_uses<L: Code>(listing: &L, points: &Points, values: &mut Values<L::Reg>) {
    for &block in listing.order() {
        for (at, inst) in points.insts(listing, block) {
            inst.visit(|reg, role| {
                if reg.is_real() {
                    return;
                }
                let value = &mut values[ValueId::from(reg)];
                value.reg = Some(reg);
                match value.uses.last_mut() {
                    Some(last) if last.at == at => last.role = if last.role == role { role } else { Role::Both },
                    _ => value.uses.push(Use { at, role }),
                }
            });
        }
    }
}

/// What is known of a block for one value. A mark from another value means nothing.
#[derive(Clone, Copy, Default)]
struct Marks {
    live_out: PackedOption<ValueId>,
    live_in: PackedOption<ValueId>,
    /// With the block's last definition.
    defined: (PackedOption<ValueId>, Point),
}

struct Tracer<'a> {
    flow: &'a Flow,
    points: &'a Points,
    marks: SecondaryMap<BlockId, Marks>,
    /// How many more blocks it may walk through.
    budget: usize,
    pending: Vec<BlockId>,
    found: Vec<Segment>,
}

impl Tracer<'_> {
    /// Walks back from each read to the definitions that reach it.
    fn trace(&mut self, value: ValueId, uses: &[Use]) -> Option<Segments> {
        /// Once the budget is spent, a value may still be live in this many blocks.
        const FEW_BLOCKS: usize = 64;
        let value = PackedOption::from(value);
        for &used in uses {
            let (block, mut extent) = (self.points.block(used.at), used.extent());
            let marks = &mut self.marks[block];
            if !used.role.reads() {
                marks.defined = (value, extent.start);
            } else if marks.defined.0 == value {
                extent.start = marks.defined.1;
            } else {
                extent.start = self.points.extents[block].start;
                if std::mem::replace(&mut marks.live_in, value) != value {
                    self.pending.push(block);
                }
            }
            self.found.push(extent);
        }
        while let Some(block) = self.pending.pop() {
            self.budget = self.budget.saturating_sub(1);
            if self.budget == 0 && self.found.len() > uses.len() + FEW_BLOCKS {
                self.pending.clear();
                self.found.clear();
                return None;
            }
            for edge in &self.flow.nodes[block].predecessors {
                let (marks, mut extent) = (&mut self.marks[edge.block], self.points.extents[edge.block]);
                if std::mem::replace(&mut marks.live_out, value) == value {
                    continue;
                }
                if marks.defined.0 == value {
                    extent.start = marks.defined.1;
                } else if std::mem::replace(&mut marks.live_in, value) != value {
                    self.pending.push(edge.block);
                }
                self.found.push(extent);
            }
        }
        self.found.sort_unstable_by_key(|segment| segment.start);
        let mut segments = Segments::new();
        self.found.drain(..).for_each(|segment| extend(&mut segments, segment));
        Some(segments)
    }
}
