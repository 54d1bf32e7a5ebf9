//! Puts the real registers into the code, and adds the loads, stores and moves that join the pieces of each value.
//!
//! A value that is ever in memory is stored either after each definition, or wherever it gives up a register that may
//! hold something newer than the slot: whichever runs less often.

use super::Allocatable;
use super::assign::{Assignment, PieceId};
use super::ranges::{Point, Points, Segment, Value, ValueId, Values, covers};
use crate::flow::{BlockId, Flow, Turn};
use crate::listing::{Instruction, Role};
use cranelift_codegen::entity::PrimaryMap;

/// Where a value changes place.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Site {
    /// Before the instruction that reads at this point.
    Before(Point),
    Edge(BlockId, BlockId),
}

/// `None` stands for the value's slot.
#[derive(Clone, Copy)]
struct Transfer<R> {
    site: Site,
    value: ValueId,
    from: Option<R>,
    to: Option<R>,
}

/// A value's time in one register within one block.
#[derive(Clone, Copy)]
struct Stay<R> {
    extent: Segment,
    reg: R,
}

/// A step from one stay to another, by their indices, or from or to memory.
struct Step {
    site: Site,
    frequency: f32,
    from: Option<usize>,
    to: Option<usize>,
}

enum Whereabouts<L: Allocatable> {
    Nowhere,
    Always(L::Reg),
    Split(Box<Split<L>>),
}

struct Split<L: Allocatable> {
    stays: Vec<Stay<L::Reg>>,
    slot: u32,
    /// Takes the place of a load.
    recipe: Option<L::Inst>,
}

/// Where the values have ended up.
pub struct Places<'a, L: Allocatable> {
    pub values: &'a Values<L::Reg>,
    whereabouts: PrimaryMap<ValueId, Whereabouts<L>>,
    /// The size of all the slots.
    pub spill_bytes: u32,
    /// The allocator gave up on some of its work, to keep its time in proportion.
    pub exceeds_budget: bool,
}

#[derive(Clone, Copy)]
pub enum Location<R> {
    Register(R),
    Slot(u32),
}

struct Rewriter<'a, 'v, L: Allocatable> {
    flow: &'a Flow,
    points: &'a Points,
    places: Places<'v, L>,
    transfers: Vec<Transfer<L::Reg>>,
}

pub fn rewrite<'v, L: Allocatable>(
    listing: &mut L,
    flow: &Flow,
    points: &Points,
    values: &'v Values<L::Reg>,
    assignment: &Assignment<L::Reg>,
) -> Places<'v, L> {
    let exceeds_budget = assignment.exceeds_budget || values.values().any(|value| value.is_untraced);
    let places =
        Places { values, whereabouts: PrimaryMap::with_capacity(values.len()), spill_bytes: 0, exceeds_budget };
    let mut rewriter = Rewriter::<L> { flow, points, places, transfers: Vec::new() };
    for (index, value) in values.iter() {
        let mut placed = assignment.by_value[index].iter().filter_map(|&id| Some((id, assignment.pieces[id].reg?)));
        let whereabouts = match assignment.by_value[index].len() {
            0 => Whereabouts::Nowhere,
            1 if let Some((_, reg)) = placed.next() => Whereabouts::Always(reg),
            _ => {
                let stays_of = |(piece, reg): (PieceId, L::Reg)| {
                    let parts = assignment.pieces[piece].segments.iter().flat_map(|&segment| points.by_block(segment));
                    parts.map(move |(_, extent)| Stay { extent, reg })
                };
                let mut stays: Vec<Stay<L::Reg>> = placed.flat_map(stays_of).collect();
                stays.sort_unstable_by_key(|stay| stay.extent.start);
                rewriter.connect(index, &stays);
                Whereabouts::Split(Box::new(Split { stays, slot: 0, recipe: value.recipe(&*listing, points).cloned() }))
            }
        };
        rewriter.places.whereabouts.push(whereabouts);
    }
    rewriter.places.choose_slots(listing.supply().shares_slots);
    rewriter.transfers.sort_by_key(|transfer| transfer.site);
    let (within, on_edges) =
        rewriter.transfers.split_at(rewriter.transfers.partition_point(|it| matches!(it.site, Site::Before(_))));
    rewriter.rewrite_blocks(listing, within);
    for transfers in on_edges.chunk_by(|left, right| left.site == right.site) {
        rewriter.rewrite_edge(listing, transfers);
    }
    rewriter.places
}

impl<L: Allocatable> Places<'_, L> {
    /// Where a value is that is live at the point.
    pub fn at(&self, value: ValueId, point: Point) -> Option<Location<L::Reg>> {
        match &self.whereabouts[value] {
            Whereabouts::Nowhere => None,
            Whereabouts::Always(reg) => Some(Location::Register(*reg)),
            Whereabouts::Split(split) => match stay_at(&split.stays, point) {
                Some(stay) => Some(Location::Register(split.stays[stay].reg)),
                None => split.recipe.is_none().then_some(Location::Slot(split.slot)),
            },
        }
    }

    /// Gives the instruction its real registers. Returns the virtual one that is left, because it has none there.
    #[inline]
    pub fn substitute(&self, inst: &mut L::Inst, at: Point) -> Option<L::Reg> {
        let mut spilled = None;
        inst.visit_mut(|reg, role| match &self.whereabouts[ValueId::from(*reg)] {
            Whereabouts::Nowhere => {}
            Whereabouts::Always(real) => *reg = *real,
            Whereabouts::Split(split) => match stay_at(&split.stays, at + u32::from(role == Role::Def)) {
                Some(stay) => *reg = split.stays[stay].reg,
                None => spilled = Some(*reg),
            },
        });
        spilled
    }

    /// Of a value that is not always in one register.
    pub fn slot(&self, value: ValueId) -> u32 {
        self.split(value).slot
    }

    /// The definition of such a value, if it is made again and has no slot.
    pub fn recipe(&self, value: ValueId) -> Option<&L::Inst> {
        self.split(value).recipe.as_ref()
    }

    fn split(&self, value: ValueId) -> &Split<L> {
        let Whereabouts::Split(split) = &self.whereabouts[value] else {
            unreachable!("only a split value leaves its register")
        };
        split
    }

    fn choose_slots(&mut self, may_share: bool) {
        let is_spilled = |place: &Whereabouts<L>| matches!(place, Whereabouts::Split(split) if split.recipe.is_none());
        let spilled = self.whereabouts.iter().filter(|(_, place)| is_spilled(place)).map(|(value, _)| value).collect();
        self.spill_bytes = super::slots::choose(spilled, self.values, may_share, |value, offset| {
            if let Whereabouts::Split(split) = &mut self.whereabouts[value] {
                split.slot = offset;
            }
        });
    }
}

fn stay_at<R>(stays: &[Stay<R>], point: Point) -> Option<usize> {
    let index = stays.partition_point(|stay| stay.extent.end <= point);
    stays.get(index).is_some_and(|stay| stay.extent.start <= point).then_some(index)
}

impl<L: Allocatable> Rewriter<'_, '_, L> {
    /// Every way in which the value enters or leaves a stay, other than by being defined or dying.
    fn steps(&self, value: &Value<L::Reg>, stays: &[Stay<L::Reg>]) -> Vec<Step> {
        let mut steps = Vec::new();
        let mut add = |site, frequency, from, to| steps.push(Step { site, frequency, from, to });
        let is_in_memory = |point| covers(&value.segments, point) && stay_at(stays, point).is_none();
        for (index, stay) in stays.iter().enumerate() {
            let (Segment { start, end }, block) = (stay.extent, self.points.block(stay.extent.start));
            let (node, whole) = (&self.flow.nodes[block], self.points.extents[block]);
            let is_defined = !start.is_multiple_of(2) || value.is_written_early_at(start);
            if !is_defined && start == whole.start {
                for edge in &node.predecessors {
                    let from = stay_at(stays, self.points.extents[edge.block].end - 1);
                    add(Site::Edge(edge.block, block), edge.frequency, from, Some(index));
                }
            } else if !is_defined {
                add(Site::Before(start), node.frequency, stay_at(stays, start - 1), Some(index));
            }
            if end == whole.end {
                for edge in node.successors.iter().filter(|edge| is_in_memory(self.points.extents[edge.block].start)) {
                    add(Site::Edge(block, edge.block), edge.frequency, Some(index), None);
                }
            } else if is_in_memory(end) {
                // Stores come before the moves at their site, so a stay that is entered there has nothing to store yet.
                let site = end & !1;
                let from = if site == start && start != whole.start { stay_at(stays, start - 1) } else { Some(index) };
                add(Site::Before(site), node.frequency, from, None);
            }
        }
        steps
    }

    /// Finds the loads, stores and moves that the value needs.
    fn connect(&mut self, index: ValueId, stays: &[Stay<L::Reg>]) {
        let (value, points) = (&self.places.values[index], self.points);
        let mut steps = self.steps(value, stays);
        let definitions = value.uses.iter().filter(|used| used.role.writes() && !value.is_constant);
        let stores = definitions.filter_map(|used| {
            // A store would need the frame.
            let frequency = if used.at < points.frame_start { f32::MAX } else { points.frequency(used.at) };
            Some(Step {
                site: Site::Before(used.at + 2),
                frequency,
                from: Some(stay_at(stays, used.at + 1)?),
                to: None,
            })
        });
        let after_definitions: Vec<Step> = stores.collect();

        // A stay is dirty if a definition reaches it without passing through memory.
        steps.sort_by_key(|step| step.from);
        let mut is_dirty = vec![false; stays.len()];
        let mut pending: Vec<usize> = after_definitions.iter().filter_map(|store| store.from).collect();
        while let Some(stay) = pending.pop() {
            if !std::mem::replace(&mut is_dirty[stay], true) {
                let onward = steps[steps.partition_point(|step| step.from < Some(stay))..].iter();
                pending.extend(onward.take_while(|step| step.from == Some(stay)).filter_map(|step| step.to));
            }
        }
        steps.retain(|step| step.to.is_some() || step.from.is_some_and(|from| is_dirty[from]));
        let cost =
            |steps: &[Step]| steps.iter().filter(|step| step.to.is_none()).map(|step| step.frequency).sum::<f32>();
        if cost(&after_definitions) <= cost(&steps) {
            steps.retain(|step| step.to.is_some());
            steps.extend(after_definitions);
        }
        for Step { site, from, to, .. } in steps {
            let [from, to] = [from, to].map(|stay| stay.map(|stay| stays[stay].reg));
            if from != to {
                self.transfers.push(Transfer { site, value: index, from, to });
            }
        }
    }

    fn rewrite_blocks(&self, listing: &mut L, transfers: &[Transfer<L::Reg>]) {
        let mut groups = transfers.chunk_by(|left, right| left.site == right.site).peekable();
        let mut out = Vec::new();
        for position in 0..listing.order().len() {
            let block = listing.order()[position];
            let (extent, mut insts) = (self.points.extents[block], std::mem::take(listing.insts_of_mut(block)));
            let mut rest = insts.drain(..);
            for at in (extent.start..extent.end).step_by(2) {
                if let Some(group) = groups.next_if(|group| group[0].site == Site::Before(at)) {
                    self.sequence(listing, group, &mut out);
                }
                out.extend(rest.next().and_then(|inst| listing.settle(inst, at, &self.places)));
            }
            drop(rest);
            insts.append(&mut out);
            *listing.insts_of_mut(block) = insts;
        }
    }

    fn rewrite_edge(&self, listing: &mut L, transfers: &[Transfer<L::Reg>]) {
        let Site::Edge(from, to) = transfers[0].site else { return };
        let mut insts = Vec::new();
        self.sequence(listing, transfers, &mut insts);
        if matches!(listing.turn(from), Turn::Jump) {
            listing.append(from, insts);
        } else if self.flow.nodes[to].predecessors.len() == 1 {
            listing.insts_of_mut(to).splice(0..0, insts);
        } else {
            let relay = listing.add_relay(insts, to);
            listing.redirect(from, to, relay);
        }
    }

    /// Orders transfers that happen at once: stores, then moves, then loads.
    fn sequence(&self, listing: &L, transfers: &[Transfer<L::Reg>], out: &mut Vec<L::Inst>) {
        let (places, values) = (&self.places, self.places.values);
        let store = |value: ValueId, from: L::Reg| listing.store(places.slot(value), from, values[value].width);
        let (mut moves, mut loads) = (Vec::new(), Vec::new());
        for &Transfer { value, from, to, .. } in transfers {
            match (from, to) {
                (Some(from), Some(to)) if !values[value].is_constant => moves.push((value, from, to)),
                (_, Some(to)) => loads.push((value, to)),
                (Some(from), None) => out.push(store(value, from)),
                (None, None) => {}
            }
        }
        while !moves.is_empty() {
            let ready = moves.iter().position(|&(_, _, to)| moves.iter().all(|&(_, from, _)| from != to));
            let (value, from, to) = moves.swap_remove(ready.unwrap_or(0));
            if ready.is_some() {
                out.push(L::copy(to, from, values[value].width));
            } else {
                // One value of a cycle goes by way of its slot.
                out.push(store(value, from));
                loads.push((value, to));
            }
        }
        for (value, to) in loads {
            out.push(match places.recipe(value) {
                Some(recipe) => L::remake(recipe, to),
                None => listing.load(to, places.slot(value), values[value].width),
            });
        }
    }
}
