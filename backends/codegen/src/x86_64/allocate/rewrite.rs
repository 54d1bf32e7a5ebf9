//! Puts the real registers into the code, and adds the loads, stores and moves that join the pieces of each value.
//!
//! A value that is ever in memory is stored either after each definition, or wherever it gives up a register that may
//! hold something newer than the slot: whichever runs less often.

use super::assign::{Assignment, PieceId};
use super::ranges::{Point, Points, Segment, Value, ValueId, Values, covers};
use crate::x86_64::flow::Flow;
use crate::x86_64::inst::{Address, Area, Inst, Op, Operand};
use crate::x86_64::listing::{BlockId, Exit, Listing};
use crate::x86_64::registers::Reg;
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
struct Transfer {
    site: Site,
    value: ValueId,
    from: Option<Reg>,
    to: Option<Reg>,
}

/// A value's time in one register within one block.
#[derive(Clone, Copy)]
struct Stay {
    extent: Segment,
    reg: Reg,
}

/// A step from one stay to another, by their indices, or from or to memory.
struct Step {
    site: Site,
    frequency: f32,
    from: Option<usize>,
    to: Option<usize>,
}

#[derive(Clone, Default)]
enum Whereabouts {
    #[default]
    Nowhere,
    Always(Reg),
    Split(Box<Split>),
}

#[derive(Clone)]
struct Split {
    stays: Vec<Stay>,
    slot: Address,
    /// Takes the place of a load.
    recipe: Option<Inst>,
}

struct Rewriter<'a> {
    flow: &'a Flow,
    points: &'a Points,
    values: &'a Values,
    whereabouts: PrimaryMap<ValueId, Whereabouts>,
    transfers: Vec<Transfer>,
}

pub fn rewrite(
    listing: &mut Listing,
    flow: &Flow,
    points: &Points,
    values: &Values,
    assignment: &Assignment,
) -> Places {
    let mut rewriter =
        Rewriter { flow, points, values, whereabouts: PrimaryMap::with_capacity(values.len()), transfers: Vec::new() };
    for (index, value) in values.iter() {
        let mut placed = assignment.by_value[index].iter().filter_map(|&id| Some((id, assignment.pieces[id].reg?)));
        let whereabouts = match assignment.by_value[index].len() {
            0 => Whereabouts::Nowhere,
            1 if let Some((_, reg)) = placed.next() => Whereabouts::Always(reg),
            _ => {
                let stays_of = |(piece, reg): (PieceId, Reg)| {
                    let parts = assignment.pieces[piece].segments.iter().flat_map(|&segment| points.by_block(segment));
                    parts.map(move |(_, extent)| Stay { extent, reg })
                };
                let mut stays: Vec<Stay> = placed.flat_map(stays_of).collect();
                stays.sort_unstable_by_key(|stay| stay.extent.start);
                let definition = value.uses.iter().find(|used| value.is_constant && used.access.writes());
                let recipe = definition.map(|used| Inst {
                    origin: None.into(),
                    tag: None.into(),
                    ..*points.inst(listing, used.at)
                });
                rewriter.connect(index, &stays);
                Whereabouts::Split(Box::new(Split { stays, slot: Address::NONE, recipe }))
            }
        };
        rewriter.whereabouts.push(whereabouts);
    }
    listing.needs.spills.1 = rewriter.choose_slots();
    rewriter.transfers.sort_by_key(|transfer| transfer.site);
    let (within, on_edges) =
        rewriter.transfers.split_at(rewriter.transfers.partition_point(|it| matches!(it.site, Site::Before(_))));
    rewriter.rewrite_blocks(listing, within);
    for transfers in on_edges.chunk_by(|left, right| left.site == right.site) {
        rewriter.rewrite_edge(listing, transfers);
    }
    Places(rewriter.whereabouts)
}

/// Where the values have ended up.
pub struct Places(PrimaryMap<ValueId, Whereabouts>);

impl Places {
    /// The register or the slot of a value that is live at the point.
    pub fn at(&self, value: ValueId, point: Point) -> Option<Result<Reg, Address>> {
        match &self.0[value] {
            Whereabouts::Nowhere => None,
            Whereabouts::Always(reg) => Some(Ok(*reg)),
            Whereabouts::Split(split) => match stay_at(&split.stays, point) {
                Some(stay) => Some(Ok(split.stays[stay].reg)),
                None => split.recipe.is_none().then_some(Err(split.slot)),
            },
        }
    }
}

fn stay_at(stays: &[Stay], point: Point) -> Option<usize> {
    let index = stays.partition_point(|stay| stay.extent.end <= point);
    stays.get(index).is_some_and(|stay| stay.extent.start <= point).then_some(index)
}

impl Rewriter<'_> {
    /// Every way in which the value enters or leaves a stay, other than by being defined or dying.
    fn steps(&self, value: &Value, stays: &[Stay]) -> Vec<Step> {
        let mut steps = Vec::new();
        let mut add = |site, frequency, from, to| steps.push(Step { site, frequency, from, to });
        let is_in_memory = |point| covers(&value.segments, point) && stay_at(stays, point).is_none();
        for (index, stay) in stays.iter().enumerate() {
            let (Segment { start, end }, block) = (stay.extent, self.points.block(stay.extent.start));
            let (node, whole) = (&self.flow.nodes[block], self.points.extents[block]);
            if start == whole.start {
                for edge in &node.predecessors {
                    let from = stay_at(stays, self.points.extents[edge.block].end - 1);
                    add(Site::Edge(edge.block, block), edge.frequency, from, Some(index));
                }
            } else if start.is_multiple_of(2) {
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
    fn connect(&mut self, index: ValueId, stays: &[Stay]) {
        let (value, points) = (&self.values[index], self.points);
        let mut steps = self.steps(value, stays);
        let definitions = value.uses.iter().filter(|used| used.access.writes() && !value.is_constant);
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

    /// Returns the size of all the slots.
    fn choose_slots(&mut self) -> u32 {
        let is_spilled = |place: &Whereabouts| matches!(place, Whereabouts::Split(split) if split.recipe.is_none());
        let spilled = self.whereabouts.iter().filter(|(_, place)| is_spilled(place)).map(|(value, _)| value).collect();
        super::slots::choose(spilled, self.values, |value, offset| {
            if let Whereabouts::Split(split) = &mut self.whereabouts[value] {
                split.slot = Address::frame(Area::Spills, offset as i32);
            }
        })
    }

    fn split(&self, value: ValueId) -> &Split {
        let Whereabouts::Split(split) = &self.whereabouts[value] else {
            unreachable!("only a split value leaves its register")
        };
        split
    }

    fn rewrite_blocks(&self, listing: &mut Listing, transfers: &[Transfer]) {
        let mut groups = transfers.chunk_by(|left, right| left.site == right.site).peekable();
        let mut out = Vec::new();
        for &block in &listing.order {
            let insts = &mut listing.blocks[block].insts;
            for (index, at) in (self.points.extents[block].start..).step_by(2).take(insts.len() + 1).enumerate() {
                if let Some(group) = groups.next_if(|group| group[0].site == Site::Before(at)) {
                    self.sequence(group, &mut out);
                }
                out.extend(insts.get(index).and_then(|inst| self.rewrite_inst(*inst, at)));
            }
            insts.clear();
            insts.append(&mut out);
        }
    }

    fn rewrite_inst(&self, mut inst: Inst, at: Point) -> Option<Inst> {
        let (original, mut spilled) = (inst, None);
        inst.visit_mut(|reg, access| match &self.whereabouts[ValueId::from(*reg)] {
            Whereabouts::Nowhere => {}
            Whereabouts::Always(real) => *reg = *real,
            Whereabouts::Split(split) => match stay_at(&split.stays, at + u32::from(!access.reads())) {
                Some(stay) => *reg = split.stays[stay].reg,
                None => spilled = Some(*reg),
            },
        });
        if inst.op == Op::Deleted || inst.as_copy().is_some_and(|(to, from)| to == from) {
            return None;
        }
        match original.as_copy() {
            Some((to, _)) if !to.is_real() => inst.size = self.values[to.into()].width,
            Some((_, from)) if !from.is_real() && self.values[from.into()].width == 4 => inst.size = 4,
            _ => {}
        }
        let Some(reg) = spilled else { return Some(inst) };
        let split = self.split(reg.into());
        if inst.op == Op::Mov && inst.operands[0] == reg.into() {
            inst.size = inst.size.min(self.values[reg.into()].width);
        }
        if inst.op == Op::Test && inst.operands[0] == inst.operands[1] {
            inst = Inst::with_immediate(Op::Cmp, inst.size, reg, 0).like(&inst);
        }
        inst.operands
            .iter_mut()
            .filter(|operand| **operand == reg.into())
            .for_each(|operand| *operand = Operand::Memory);
        match split.recipe {
            None => Some(inst.at(split.slot)),
            Some(recipe) => (original.result() != Some(reg)).then_some(inst.at(recipe.address)),
        }
    }

    fn rewrite_edge(&self, listing: &mut Listing, transfers: &[Transfer]) {
        let Site::Edge(from, to) = transfers[0].site else { return };
        let mut insts = Vec::new();
        self.sequence(transfers, &mut insts);
        if matches!(listing.blocks[from].exit, Exit::Jump(_)) {
            listing.blocks[from].insts.append(&mut insts);
        } else if self.flow.nodes[to].predecessors.len() == 1 {
            listing.blocks[to].insts.splice(0..0, insts);
        } else {
            listing.split_edge(from, to, insts);
        }
    }

    /// Orders transfers that happen at once: stores, then moves, then loads.
    fn sequence(&self, transfers: &[Transfer], out: &mut Vec<Inst>) {
        let sized = |inst: Inst, value: ValueId| Inst { size: self.values[value].width, ..inst };
        let store = |value: ValueId, from: Reg| sized(Inst::store(self.split(value).slot, from), value);
        let (mut moves, mut loads) = (Vec::new(), Vec::new());
        for &Transfer { value, from, to, .. } in transfers {
            match (from, to) {
                (Some(from), Some(to)) if !self.values[value].is_constant => moves.push((value, from, to)),
                (_, Some(to)) => loads.push((value, to)),
                (Some(from), None) => out.push(store(value, from)),
                (None, None) => {}
            }
        }
        while !moves.is_empty() {
            let ready = moves.iter().position(|&(_, _, to)| moves.iter().all(|&(_, from, _)| from != to));
            let (value, from, to) = moves.swap_remove(ready.unwrap_or(0));
            if ready.is_some() {
                out.push(sized(Inst::copy(to, from), value));
            } else {
                // One value of a cycle goes by way of its slot.
                out.push(store(value, from));
                loads.push((value, to));
            }
        }
        for (value, to) in loads {
            let split = self.split(value);
            let mut load = split.recipe.unwrap_or(sized(Inst::load(to, split.slot), value));
            load.operands[0] = to.into();
            out.push(load);
        }
    }
}
