//! The instructions at which the allocator vouches for a value's place.

use super::{Search, names};
use crate::allocate::Location;
use crate::allocate::ranges::{Point, Points, Segments, covers};
use crate::listing::held::Cell;
use crate::x86_64::allocate::Values;
use crate::x86_64::inst::{Inst, Role, Special, Tag};
use crate::x86_64::listing::{BlockId, Listing};
use crate::x86_64::registers::{REAL_COUNT, Reg};
use cranelift_codegen::entity::{PrimaryMap, SecondaryMap};
use cranelift_codegen::ir::Value;
use smallvec::SmallVec;
use std::ops::Range;

#[derive(Default)]
pub struct Sightings {
    pub(super) tags: PrimaryMap<Tag, Tagged>,
    /// With no cell, the value is in whatever the instruction writes.
    pub(super) all: Vec<(Option<Cell>, Value)>,
    /// Of the blocks, as they were when the tags were given.
    pub(super) successors: SecondaryMap<BlockId, SmallVec<[BlockId; 2]>>,
}

/// An instruction as the allocator left it.
pub(super) struct Tagged {
    pub block: BlockId,
    destination: Option<Reg>,
    pub sightings: Range<u32>,
}

/// The wanted values on their way through the allocator.
pub struct Watch<'a> {
    search: &'a mut Search,
    named: Vec<(Reg, Value)>,
    lives: Vec<Life>,
}

/// A virtual register's, before others are joined to it.
struct Life {
    segments: Segments,
    /// The instruction that completes it, if only one sets it, and whether that computes its first operand.
    definition: Option<(Point, bool)>,
}

/// Where a virtual register is at a point, and how many of its bytes are.
pub type Whereabouts = (Location<Reg>, u8);

impl<'a> Watch<'a> {
    /// Just after renaming.
    pub fn new(search: &'a mut Search, listing: &Listing) -> Watch<'a> {
        let named = search.func.take().map(|func| names::name(&func, listing, search));
        Watch { search, named: named.unwrap_or_default(), lives: Vec::new() }
    }

    /// Tags each instruction with its point.
    pub fn note_lives(&mut self, listing: &mut Listing, points: &Points, values: &Values) {
        for &block in &listing.order {
            let first = points.extents[block].start;
            for (at, inst) in (first..).step_by(2).zip(&mut listing.blocks[block].insts) {
                inst.tag = Tag::from_u32(at).into();
            }
        }
        self.named.retain(|&(reg, _)| values[reg.into()].reg.is_some() && !values[reg.into()].is_untraced);
        for &(reg, _) in &self.named {
            let value = &values[reg.into()];
            let is_single = value.uses.iter().filter(|used| used.role == Role::Def).count() == 1;
            let last = value.uses.iter().rfind(|used| used.role.writes()).filter(|_| is_single);
            let computes = |inst: &Inst| inst.operands[0] == reg.into() && inst.as_copy().is_none();
            let definition = last.map(|last| (last.at, computes(points.inst(listing, last.at))));
            self.lives.push(Life { segments: value.segments.clone(), definition });
        }
    }

    /// Once the code has its real registers.
    pub fn finish(self, listing: &mut Listing, points: &Points, locate: impl Fn(Reg, Point) -> Option<Whereabouts>) {
        let (mut kept, mut checkpoints) = (Vec::new(), Vec::new());
        for &block in &listing.order {
            let tagged = listing.blocks[block].insts.iter().filter_map(|inst| Some((point_of(inst)?, inst)));
            for (index, (at, inst)) in tagged.enumerate() {
                kept.push(at);
                checkpoints.extend((index == 0 || inst.is(Special::Call)).then_some(at));
            }
        }
        let mut found: Vec<(Point, Option<Cell>, Value)> = Vec::new();
        for (&(reg, value), life) in self.named.iter().zip(&self.lives) {
            let is_whole = |&(_, width): &Whereabouts| width >= self.search.plan.size(value);
            let sight = |at: Point| Some((at, Some(cell_at(locate(reg, at).filter(is_whole)?.0)), value));
            if let Some((defined, computes)) = life.definition {
                let mut later = kept[kept.partition_point(|&at| at < defined)..].iter().copied().peekable();
                if later.next_if_eq(&defined).is_some() && computes {
                    found.push((defined, None, value));
                    continue;
                }
                let is_near = |&at: &Point| points.block(at) == points.block(defined) && covers(&life.segments, at);
                if let Some(sighting) = later.next().filter(is_near).and_then(sight) {
                    found.push(sighting);
                    continue;
                }
            }
            for segment in &life.segments {
                let within = &checkpoints[checkpoints.partition_point(|&at| at < segment.start)..];
                // After the copy at the end of a block, a parameter already has the value of the next round.
                let is_current = |&&at: &&Point| points.extents[points.block(at)].start >= segment.start;
                found.extend(
                    within.iter().take_while(|&&at| at < segment.end).filter(is_current).copied().filter_map(sight),
                );
            }
        }
        found.sort_unstable();
        self.search.sightings = Sightings::new(listing, found);
    }
}

fn cell_at(location: Location<Reg>) -> Cell {
    match location {
        Location::Register(reg) => Cell::of(reg),
        Location::Slot(offset) => Cell::Spill(offset as i32),
    }
}

fn point_of(inst: &Inst) -> Option<Point> {
    inst.tag.expand().map(Tag::as_u32)
}

fn destination(inst: &Inst) -> Option<Reg> {
    inst.operands[0].reg().filter(|_| inst.role(0).writes())
}

impl Sightings {
    /// Gives every instruction a new tag. What has been `found` is in order, by the points that are the old tags.
    pub(super) fn new(listing: &mut Listing, found: Vec<(Point, Option<Cell>, Value)>) -> Sightings {
        let (mut sightings, mut next) = (Sightings::default(), 0);
        for position in 0..listing.order.len() {
            let block = listing.order[position];
            sightings.successors[block] = listing.successors(block).into();
            for inst in &mut listing.blocks[block].insts {
                let start = next;
                next += found[next..].iter().take_while(|&&(at, ..)| Some(at) == point_of(inst)).count();
                let tagged = Tagged { block, destination: destination(inst), sightings: start as u32..next as u32 };
                inst.tag = sightings.tags.push(tagged).into();
            }
        }
        sightings.all = found.into_iter().map(|(_, cell, value)| (cell, value)).collect();
        sightings
    }

    /// A later pass may have given registers one another's work, which shows in what the instructions now write.
    pub(super) fn follow_renaming(&mut self, listing: &Listing) {
        let mut renamed = [None; REAL_COUNT];
        let mut is_unclear = [false; REAL_COUNT];
        for inst in listing.insts() {
            let old = inst.tag.expand().and_then(|tag| self.tags[tag].destination);
            if let Some((old, new)) = old.zip(destination(inst)) {
                is_unclear[old.index()] |= *renamed[old.index()].get_or_insert(new) != new;
            }
        }
        for (cell, _) in &mut self.all {
            if let Some(Cell::Register(index)) = *cell {
                let (index, own) = (usize::from(index), Reg::real(index.into()));
                let new = renamed[index].or((!renamed.contains(&Some(own))).then_some(own));
                *cell = Some(new.filter(|_| !is_unclear[index]).map_or(Cell::Nowhere, Cell::of));
            }
        }
    }

    pub(super) fn at(&self, inst: &Inst) -> &[(Option<Cell>, Value)] {
        let range =
            inst.tag.expand().and_then(|tag| self.tags.get(tag)).map_or(0..0, |tagged| tagged.sightings.clone());
        &self.all[range.start as usize..range.end as usize]
    }
}
