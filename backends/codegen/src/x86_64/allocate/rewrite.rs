//! Puts the real registers into the code, and adds the loads, stores and moves that join the pieces of each value.
//!
//! A value that is ever in memory is stored either after each definition, or wherever it gives up a register that may
//! hold something newer than the slot: whichever runs less often.

use super::assign::Assignment;
use super::ranges::{Point, Points, Segment, Value, covers};
use crate::x86_64::flow::Flow;
use crate::x86_64::inst::{Address, Area, Inst, Op, Operand};
use crate::x86_64::listing::{BlockId, Exit, Listing};
use crate::x86_64::registers::Reg;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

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
    value: u32,
    from: Option<Reg>,
    to: Option<Reg>,
}

#[derive(Clone, Copy)]
struct Stay {
    extent: Segment,
    reg: Reg,
    piece: u32,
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
    values: &'a [Value],
    whereabouts: Vec<Whereabouts>,
    transfers: Vec<Transfer>,
    /// The pieces whose register may hold something newer than the slot.
    is_dirty: Vec<bool>,
}

pub fn rewrite(listing: &mut Listing, flow: &Flow, points: &Points, values: &[Value], assignment: &Assignment) {
    let is_dirty = vec![false; assignment.pieces.len()];
    let mut rewriter = Rewriter { flow, points, values, whereabouts: Vec::new(), transfers: Vec::new(), is_dirty };
    for (index, value) in values.iter().enumerate() {
        let mut placed =
            assignment.by_value[index].iter().filter_map(|&id| Some((id, assignment.pieces[id as usize].reg?)));
        let whereabouts = match assignment.by_value[index].len() {
            0 => Whereabouts::Nowhere,
            1 if let Some((_, reg)) = placed.next() => Whereabouts::Always(reg),
            _ => {
                let stays_of = |(piece, reg): (u32, Reg)| {
                    assignment.pieces[piece as usize].segments.iter().map(move |&extent| Stay { extent, reg, piece })
                };
                let mut stays: Vec<Stay> = placed.flat_map(stays_of).collect();
                stays.sort_unstable_by_key(|stay| stay.extent.start);
                let definition = value.uses.iter().find(|used| value.is_constant && used.access.writes());
                let recipe = definition.map(|used| Inst { origin: None.into(), ..*points.inst(listing, used.at) });
                rewriter.connect(index as u32, &stays);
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
}

fn stay_at(stays: &[Stay], point: Point) -> Option<&Stay> {
    stays.get(stays.partition_point(|stay| stay.extent.end <= point)).filter(|stay| stay.extent.start <= point)
}

impl Rewriter<'_> {
    /// Finds every site where the value changes place.
    fn connect(&mut self, index: u32, stays: &[Stay]) {
        let (value, points) = (&self.values[index as usize], self.points);
        let mut changes: Vec<(Site, f32, Option<&Stay>, Option<&Stay>)> = Vec::new();
        for stay in stays {
            let Segment { start, end } = stay.extent;
            if start.is_multiple_of(2) && start != points.extents[points.block(start)].start {
                changes.push((Site::Before(start), points.frequency(start), stay_at(stays, start - 1), Some(stay)));
            }
            if end != points.extents[points.block(end - 1)].end
                && covers(&value.segments, end)
                && stay_at(stays, end).is_none()
            {
                changes.push((Site::Before(end & !1), points.frequency(end), Some(stay), None));
            }
            for (block, part) in points.by_block(stay.extent) {
                let (node, whole) = (&self.flow.nodes[block], points.extents[block]);
                for edge in node.predecessors.iter().filter(|_| part.start == whole.start) {
                    let from = stay_at(stays, points.extents[edge.block].end - 1);
                    if from.is_none_or(|from| from.piece != stay.piece) {
                        changes.push((Site::Edge(edge.block, block), edge.frequency, from, Some(stay)));
                    }
                }
                for edge in node.successors.iter().filter(|_| part.end == whole.end) {
                    let start = points.extents[edge.block].start;
                    if covers(&value.segments, start) && stay_at(stays, start).is_none() {
                        changes.push((Site::Edge(block, edge.block), edge.frequency, Some(stay), None));
                    }
                }
            }
        }

        let definitions = value.uses.iter().filter(|used| used.access.writes() && !value.is_constant);
        let definitions: Vec<(Point, &Stay)> =
            definitions.filter_map(|used| Some((used.at + 2, stay_at(stays, used.at + 1)?))).collect();
        definitions.iter().for_each(|(_, stay)| self.is_dirty[stay.piece as usize] = true);
        for (.., from, to) in &changes {
            if let (Some(_), Some(to)) = (from, to) {
                self.is_dirty[to.piece as usize] = !value.is_constant;
            }
        }
        changes.retain(|(.., from, to)| to.is_some() || from.is_some_and(|from| self.is_dirty[from.piece as usize]));
        let at_exits: f32 = changes.iter().filter(|(.., to)| to.is_none()).map(|&(_, frequency, ..)| frequency).sum();
        if definitions.iter().map(|&(after, _)| points.frequency(after)).sum::<f32>() <= at_exits {
            changes.retain(|(.., to)| to.is_some());
            changes.extend(definitions.iter().map(|&(after, stay)| (Site::Before(after), 0.0, Some(stay), None)));
        }
        for (site, _, from, to) in changes {
            let [from, to] = [from, to].map(|stay| stay.map(|stay| stay.reg));
            self.transfers.extend((from != to).then_some(Transfer { site, value: index, from, to }));
        }
    }

    /// Values share a slot if one is wholly before the other. Returns the size of all the slots.
    fn choose_slots(&mut self) -> u32 {
        let mut needy: Vec<(Point, Point, usize)> = Vec::new();
        for (index, (whereabouts, value)) in self.whereabouts.iter().zip(self.values).enumerate() {
            if matches!(whereabouts, Whereabouts::Split(split) if split.recipe.is_none()) {
                needy.push((value.segments[0].start, value.segments[value.segments.len() - 1].end, index));
            }
        }
        needy.sort_unstable();
        let mut size = 0u32;
        let mut taken: [BinaryHeap<Reverse<(Point, u32)>>; 2] = Default::default();
        for (start, end, index) in needy {
            let width = u32::from(self.values[index].width.max(8));
            let taken = &mut taken[width as usize / 16];
            // A value may be stored just before the instruction at which another is last read.
            let reusable = taken.peek().is_some_and(|Reverse((free_from, _))| free_from + 2 < start);
            let offset = reusable
                .then(|| taken.pop())
                .flatten()
                .map_or(size.next_multiple_of(width), |Reverse((_, offset))| offset);
            size = size.max(offset + width);
            taken.push(Reverse((end, offset)));
            if let Whereabouts::Split(split) = &mut self.whereabouts[index] {
                split.slot = Address::frame(Area::Spills, offset as i32);
            }
        }
        size
    }

    fn split(&self, value: usize) -> &Split {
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
        inst.visit_mut(|reg, access| match &self.whereabouts[reg.index()] {
            Whereabouts::Nowhere => {}
            Whereabouts::Always(real) => *reg = *real,
            Whereabouts::Split(split) => match stay_at(&split.stays, at + u32::from(!access.reads())) {
                Some(stay) => *reg = stay.reg,
                None => spilled = Some(*reg),
            },
        });
        if inst.op == Op::Deleted || inst.as_copy().is_some_and(|(to, from)| to == from) {
            return None;
        }
        if let Some((to, _)) = original.as_copy().filter(|(to, _)| !to.is_real()) {
            inst.size = self.values[to.index()].width;
        }
        let Some(reg) = spilled else { return Some(inst) };
        let split = self.split(reg.index());
        if inst.op == Op::Test && inst.operands[0] == inst.operands[1] {
            inst = Inst::with_immediate(Op::Cmp, inst.size, reg, 0).like(&inst);
        }
        inst.operands
            .iter_mut()
            .filter(|operand| **operand == reg.into())
            .for_each(|operand| *operand = Operand::Memory);
        split.recipe.is_none().then_some(inst.at(split.slot))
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
        let sized = |inst: Inst, value: u32| Inst { size: self.values[value as usize].width, ..inst };
        let store = |value: u32, from: Reg| sized(Inst::store(self.split(value as usize).slot, from), value);
        let (mut moves, mut loads) = (Vec::new(), Vec::new());
        for &Transfer { value, from, to, .. } in transfers {
            match (from, to) {
                (Some(from), Some(to)) if !self.values[value as usize].is_constant => moves.push((value, from, to)),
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
            let split = self.split(value as usize);
            let mut load = split.recipe.unwrap_or(sized(Inst::load(to, split.slot), value));
            load.operands[0] = to.into();
            out.push(load);
        }
    }
}
