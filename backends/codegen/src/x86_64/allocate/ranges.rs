//! Numbers the points of a function, and finds at which of them each virtual register is live.

use crate::x86_64::flow::Flow;
use crate::x86_64::inst::{Access, Inst};
use crate::x86_64::listing::{BlockId, Listing};
use crate::x86_64::registers::Reg;
use cranelift_codegen::entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use cranelift_codegen::packed_option::PackedOption;
use smallvec::{SmallVec, smallvec};

/// Instruction `n` reads at point `2n` and writes at `2n + 1`. Each block's exit counts as an instruction.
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
    pub access: Access,
}

/// A value has the number of its register.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct ValueId(u32);
entity_impl!(ValueId, "v");

impl From<Reg> for ValueId {
    fn from(reg: Reg) -> ValueId {
        ValueId::new(reg.index())
    }
}

pub type Values = PrimaryMap<ValueId, Value>;

#[derive(Clone, Default)]
pub struct Value {
    /// `None` for one that nothing uses.
    pub reg: Option<Reg>,
    pub segments: Segments,
    /// In order.
    pub uses: SmallVec<[Use; 3]>,
    /// The bytes of it that anything reads: a power of two from 4 to 64.
    pub width: u8,
    /// Some instruction that names it cannot reach the upper sixteen vector registers.
    pub needs_basic_register: bool,
    /// Its only definition can be repeated anywhere.
    pub is_constant: bool,
    /// That is a load of a vector of this size from among the constants.
    pub pooled_size: Option<u8>,
    /// The function was too large to find where it is live. It is taken to be so everywhere, and stays in memory
    /// between blocks.
    pub is_untraced: bool,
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
        Segment { start: self.at + u32::from(!self.access.reads()), end: self.at + 1 + u32::from(self.access.writes()) }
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
    pub fn new(listing: &Listing, flow: &Flow) -> Points {
        let mut points =
            Points { extents: SecondaryMap::new(), frame_start: 0, blocks: Vec::new(), frequencies: Vec::new() };
        for &block in &listing.order {
            let (start, count) = (points.end(), points.blocks.len() + listing.blocks[block].insts.len() + 1);
            points.blocks.resize(count, block);
            points.frequencies.resize(count, flow.nodes[block].frequency);
            points.extents[block] = Segment { start, end: points.end() };
            if listing.blocks[block].is_early {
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

    pub fn inst<'a>(&self, listing: &'a Listing, point: Point) -> &'a Inst {
        let (block, index) = self.locate(point);
        &listing.blocks[block].insts[index]
    }

    pub fn insts<'a>(
        &self,
        listing: &'a Listing,
        block: BlockId,
    ) -> impl DoubleEndedIterator<Item = (Point, &'a Inst)> + use<'a> {
        let start = self.extents[block].start;
        listing.blocks[block].insts.iter().enumerate().map(move |(index, inst)| (start + 2 * index as u32, inst))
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

pub fn find(listing: &Listing, flow: &Flow, points: &Points) -> Values {
    let mut values = Values::from(vec![Value::default(); listing.reg_count]);
    find_uses(listing, points, &mut values);
    let mut tracer = Tracer {
        flow,
        points,
        budget: 1_000_000 + 40 * points.end() as usize,
        marks: SecondaryMap::new(),
        pending: Vec::new(),
        found: Vec::new(),
    };
    tracer.marks.resize(listing.blocks.len());
    for (id, value) in values.iter_mut().filter(|(_, value)| value.reg.is_some()) {
        let segments = tracer.trace(id, &value.uses);
        value.is_untraced = segments.is_none();
        value.segments = segments.unwrap_or_else(|| smallvec![Segment { start: 0, end: points.end() }]);
    }
    values
}

pub fn find_uses(listing: &Listing, points: &Points, values: &mut Values) {
    for &block in &listing.order {
        for (at, inst) in points.insts(listing, block) {
            inst.visit(|reg, access| {
                if reg.is_real() {
                    return;
                }
                let value = &mut values[reg.into()];
                value.reg = Some(reg);
                match value.uses.last_mut() {
                    Some(last) if last.at == at => {
                        last.access = if last.access == access { access } else { Access::Modify }
                    }
                    _ => value.uses.push(Use { at, access }),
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
            if !used.access.reads() {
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
