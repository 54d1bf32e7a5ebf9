//! Loops with one way in.

use super::induction::endless_cycles;
use crate::support::branches::sibling;
use crate::support::heat::Heat;
use crate::support::values::*;
use gantry_plugin::*;

pub use gantry_plugin::preheaders::prepare;

/// Loops nested more deeply are left alone, which bounds how often a pass looks at one instruction.
const DEEPEST: u32 = 12;

/// A loop that is entered by one edge.
#[derive(Clone, Copy)]
pub struct SimpleLoop<'l> {
    pub loops: &'l Loops,
    pub id: Loop,
    pub header: Block,
    pub entry: Edge,
}

/// Calls `visit` on each loop, inner ones first, and counts the loops for which it gives `Some`.
pub fn for_each_loop(f: &mut Function, mut visit: impl FnMut(&mut Function, SimpleLoop) -> Option<()>) -> usize {
    if calls_setjmp(f) {
        return 0;
    }
    let loops = prepare(f);
    loops.all().rev().filter_map(|id| visit(f, SimpleLoop::of(f, &loops, id)?)).count()
}

/// The same for a pass that adds code. With a profile, it leaves out the loops that are not hot or that on average run
/// fewer than `least_trips` times.
pub fn for_each_busy_loop(
    f: &mut Function,
    least_trips: f64,
    mut visit: impl FnMut(&mut Function, SimpleLoop) -> Option<()>,
) -> usize {
    let mut objections = None;
    for_each_loop(f, |f, this_loop| {
        let objections = objections.get_or_insert_with(|| profile_objections(f, this_loop.loops, least_trips));
        match objections[this_loop.id] {
            Some(why) => f.missed(this_loop.place(f), format_args!("the loop is left alone: {why}")),
            None => return visit(f, this_loop),
        }
        None
    })
}

fn profile_objections(f: &Function, loops: &Loops, least_trips: f64) -> Map<Loop, Option<&'static str>> {
    let (heat, mut objections) = (Heat::of(f), Map::default());
    let Some(frequencies) = heat.frequencies() else { return objections };
    for id in loops.all() {
        if heat.is_idle(loops.header(id)) {
            objections[id] = Some("the profile shows little time in it");
        } else if frequencies.trips(f, loops, id) < least_trips {
            objections[id] = Some("the profile shows too few iterations");
        }
    }
    objections
}

impl<'l> SimpleLoop<'l> {
    pub fn of(f: &Function, loops: &'l Loops, id: Loop) -> Option<SimpleLoop<'l>> {
        let [entry] = loops.entries(f, id)[..] else { return None };
        let this_loop = SimpleLoop { loops, id, header: loops.header(id), entry };
        if loops.depth(id) == DEEPEST + 1 {
            f.missed(this_loop.place(f), format_args!("loops nested more than {DEEPEST} deep exceed the budget"));
        }
        (loops.depth(id) <= DEEPEST).then_some(this_loop)
    }

    pub fn blocks(&self) -> &'l [Block] {
        self.loops.blocks(self.id)
    }

    pub fn insts(&self, f: &Function) -> impl Iterator<Item = Inst> {
        self.blocks().iter().flat_map(|&block| f.insts(block))
    }

    pub fn contains(&self, block: Block) -> bool {
        self.loops.contains(self.id, block)
    }

    pub fn is_innermost(&self) -> bool {
        self.loops.is_innermost(self.id)
    }

    pub fn cost(&self, f: &Function) -> usize {
        self.blocks().iter().map(|&block| block_cost(f, block)).sum()
    }

    /// The instruction before which code runs once ahead of the loop.
    pub fn before(&self, f: &Function) -> Inst {
        f.edge_branch(self.entry)
    }

    /// An instruction at the loop's place in the source, for remarks.
    pub fn place(&self, f: &Function) -> Inst {
        self.loops.back_edges(f, self.id).first().map_or(f.terminator(self.header), |&edge| f.edge_branch(edge))
    }

    pub fn is_invariant(&self, f: &Function, value: Value) -> bool {
        !self.contains(f.value_block(value)) || literal(f, value).is_some()
    }

    /// An invariant value in a form that can be used ahead of the loop.
    pub fn outside(&self, f: &mut Function, value: Value) -> Value {
        literal(f, value).map_or(value, |op| f.before(self.before(f)).value(op, &[]))
    }

    /// The loop's only back edge, and the edge by which the same branch leaves the loop.
    pub fn latch(&self, f: &Function) -> Option<(Edge, Edge)> {
        let [back] = self.loops.back_edges(f, self.id)[..] else { return None };
        let exit = (f.opcode(f.edge_branch(back)) == Opcode::Brif).then(|| sibling(f, back))?;
        (!self.contains(f.edge_to(exit))).then_some((back, exit))
    }

    /// The rank of the first block at which an iteration may go round an inner cycle forever; `u32::MAX` if none.
    pub fn first_endless_rank(&self, f: &Function, dominators: &Dominators) -> u32 {
        let headers = endless_cycles(f, self.blocks(), self.loops, dominators);
        let inner = headers.filter(|&header| header != self.header && self.contains(header));
        inner.map(|header| dominators.rank(header)).min().unwrap_or(u32::MAX)
    }

    /// The latest block that every iteration runs, be it followed by another or not.
    pub fn last_certain_block(&self, f: &Function, dominators: &Dominators) -> Block {
        let ends_iteration =
            |&block: &Block| f.successors(block).any(|next| next == self.header || !self.contains(next));
        self.blocks()
            .iter()
            .copied()
            .filter(ends_iteration)
            .reduce(|a, b| dominators.common(a, b))
            .unwrap_or(self.header)
    }
}
