//! Deciding whether a loop has a form that can be vectorized, whatever the vectors.

use super::body::Body;
use super::roles::{self, Role, Selection};
use crate::loops::simple_loop::SimpleLoop;
use crate::support::memory::Memory;
use crate::support::values::*;
use crate::vectors::graph::{ALWAYS, Kind, NEVER, Node};
use crate::vectors::totals::Total;
use crate::vectors::{CHUNK, Outcome, size};
use gantry_plugin::*;

const MOST_BLOCKS: usize = 24;
const MOST_PARAMETERS: usize = 24;

/// How far the pass may go.
#[derive(Clone, Copy)]
pub struct Limits {
    /// The most tests for overlap.
    pub checks: usize,
    /// The most instructions in the scalar loop.
    pub size: usize,
    /// Whether it may add much code for a loop.
    pub is_thorough: bool,
    /// The most iterations in a round, if a hook has demanded vectors whatever they cost.
    pub demand: Option<usize>,
}

pub struct Plan {
    pub id: Loop,
    /// `None` if only its data end the loop.
    pub trips: Option<Trips>,
    pub body: Body,
    /// One for each parameter of the header.
    pub roles: Vec<Role>,
    pub selection: Option<Selection>,
    pub dependences: Dependences,
    /// The written locations, in groups of neighbours.
    pub groups: Vec<Vec<usize>>,
}

impl Plan {
    pub fn of(f: &Function, this_loop: &SimpleLoop, memory: &mut Option<Memory>, limits: Limits) -> Outcome<Plan> {
        let (loops, id, params) = (this_loop.loops, this_loop.id, f.params(this_loop.header));
        if f.vector_width(Type::I32) == 0 {
            return Err("the target has no vectors");
        }
        let blocks = this_loop.blocks();
        let is_small = blocks.len() <= MOST_BLOCKS && blocks.iter().all(|&block| costs_at_most(f, block, limits.size));
        let is_rare = f.is_cold(this_loop.header) && limits.demand.is_none();
        if is_rare || !is_small || params.len() > MOST_PARAMETERS || this_loop.cost(f) > limits.size {
            return Err("it is large or rarely runs");
        }
        if this_loop.insts(f).any(|inst| f.opcode(inst).is_call() && cost(f, inst) > 0) {
            return Err("it has calls or special accesses");
        }
        let trips = Trips::of(f, this_loop.loops, this_loop.id);
        if !limits.is_thorough && !trips.as_ref().is_some_and(|trips| trips.is_only_exit) {
            return Err("its iterations cannot be counted");
        }
        let aliasing = memory.get_or_insert_with(|| Memory::new(f)).aliasing();
        let dependences = f.dependences(loops, id, aliasing).map_err(|obstacle| obstacle.reason)?;
        let step =
            |&param: &Value| is_word(f.ty(param)).then(|| f.evolution(loops, id, param))?.map(|sum| sum.stride(id));
        let steps: Vec<Option<Sum>> = params.iter().map(step).collect();
        let mut body = Body::of(f, this_loop, &dependences.accesses, &steps, trips.as_ref())?;
        let (roles, selection) = roles::find(f, &mut body, steps)?;
        let mut plan = Plan { id, trips, body, roles, selection, dependences, groups: Vec::new() };
        plan.groups = plan.group_writes()?;
        if (0..plan.body.locations.len()).all(|location| plan.stride(location) == Some(0)) {
            return Err("it walks no array");
        }
        if !limits.is_thorough && plan.takes_much_code() {
            return Err(super::TOO_LONG);
        }
        Ok(plan)
    }

    /// How far a location moves in each iteration, if that is constant.
    pub fn stride(&self, location: usize) -> Option<i64> {
        self.body.streams[self.body.locations[location].stream].stride(self.id).constant()
    }

    /// Whether a location steps through memory one element at a time.
    pub fn is_dense(&self, location: usize) -> bool {
        self.stride(location)
            .is_some_and(|stride| stride.unsigned_abs() == size(self.body.locations[location].ty) as u64)
    }

    /// The number of iterations, if it is constant.
    pub fn count(&self) -> Option<usize> {
        self.trips.as_ref().and_then(|trips| usize::try_from(trips.constant).ok()).filter(|&count| count > 0)
    }

    pub fn is_search(&self) -> bool {
        self.body.leaves != NEVER || !self.trips.as_ref().is_some_and(|trips| trips.is_only_exit)
    }

    /// The indices of the parameters that are not counters.
    pub fn carried(&self) -> impl Iterator<Item = usize> {
        (0..self.roles.len()).filter(|&index| !matches!(self.roles[index], Role::Counter(_)))
    }

    pub fn has_ordered_total(&self) -> bool {
        self.roles.iter().any(|role| matches!(role, Role::Total(total) if total.is_ordered))
    }

    /// The totals, if there are enough of them, alike and each in its order, to be the lanes of a vector.
    pub fn joint_totals(&self) -> Option<Vec<&Total>> {
        let total = |index: usize| if let Role::Total(total) = &self.roles[index] { Some(total) } else { None };
        let totals: Vec<&Total> = self.carried().map(total).collect::<Option<_>>()?;
        let types: Vec<Type> = self.carried().map(|index| self.body.graph.ty(self.body.nexts[index])).collect();
        let signs = |total: &Total| total.terms.iter().map(|term| term.1).collect::<Vec<_>>();
        let is_alike =
            |total: &&Total| total.is_ordered && total.opcode == totals[0].opcode && signs(total) == signs(totals[0]);
        let fills = totals.len().is_power_of_two() && totals.len() * size(types[0]) >= CHUNK;
        (fills && totals.iter().all(is_alike) && types.iter().all(|&ty| ty == types[0])).then_some(totals)
    }

    /// Whether it writes something, and nothing but such values.
    fn only_writes(&self, is_suitable: impl Fn(Node) -> bool) -> bool {
        let mut values = self.body.writes.iter().flatten().map(|&(value, _)| value).peekable();
        values.peek().is_some() && values.all(is_suitable)
    }

    pub fn only_copies_words(&self) -> bool {
        let graph = &self.body.graph;
        self.only_writes(|value| matches!(graph.kind(value), Kind::Load(_)) && size(graph.ty(value)) >= 8)
    }

    /// Whether it stores constants, and counting its iterations may take a division.
    pub fn fills_by_odd_steps(&self) -> bool {
        let is_odd = |role: &Role| match role {
            Role::Counter(step) => step.constant().is_some_and(|step| !step.unsigned_abs().is_power_of_two()),
            _ => false,
        };
        let is_constant = |value| matches!(self.body.graph.kind(value), Kind::Constant(_));
        self.count().is_none() && self.roles.iter().any(is_odd) && self.only_writes(is_constant)
    }

    pub fn takes_much_code(&self) -> bool {
        let skips_stores = self.body.writes.iter().flatten().any(|&(_, condition)| condition != ALWAYS);
        let scatters = (0..self.body.locations.len())
            .any(|location| self.stride(location).is_none_or(|by| by.unsigned_abs() > 64));
        skips_stores || scatters || self.is_search() || self.selection.is_some() || self.has_ordered_total()
    }

    fn group_writes(&self) -> Outcome<Vec<Vec<usize>>> {
        let Body { locations, writes, .. } = &self.body;
        let mut written: Vec<usize> = (0..locations.len()).filter(|&location| writes[location].is_some()).collect();
        if written.iter().any(|&location| self.stride(location) == Some(0)) {
            return Err("every iteration writes to the same place");
        }
        written.sort_by_key(|&location| (locations[location].stream, locations[location].offset));
        let are_neighbours = |&a: &usize, &b: &usize| {
            let (first, second) = (locations[a], locations[b]);
            let follows = second.offset.wrapping_sub(first.offset) == size(first.ty) as i64;
            let condition = |location: usize| writes[location].map(|(_, condition)| condition);
            follows && (first.stream, first.ty, condition(a)) == (second.stream, second.ty, condition(b))
        };
        let mut groups = Vec::new();
        for run in written.chunk_by(are_neighbours) {
            let (stride, element) =
                (self.stride(run[0]).map_or(0, i64::unsigned_abs), size(locations[run[0]].ty) as u64);
            let room = (stride / element).max(1) as usize;
            let members = if run.len() >= room { room } else { 1 << run.len().ilog2() };
            groups.extend(run.chunks(members).map(<[usize]>::to_vec));
        }
        Ok(groups)
    }

    /// About what one scalar iteration costs.
    pub fn scalar_cost(&self) -> u32 {
        let Body { graph, writes, nexts, leaves, .. } = &self.body;
        let written = writes.iter().flatten().flat_map(|&(value, condition)| [value, condition]);
        let roots: Vec<Node> = written.chain(self.carried().map(|index| nexts[index])).chain([*leaves]).collect();
        let cost = |&node: &Node| match graph.kind(node) {
            _ if graph.is_uniform(node) => 0,
            Kind::Counter(_) | Kind::Carried(_) => 0,
            Kind::Convert { .. } if graph.ty(node).is_int() && graph.ty(graph.arg(node, 0)).is_int() => 0,
            // Most of these only keep a skipped operation from raising exceptions.
            Kind::Select if graph.ty(node).is_float() && graph.number(graph.arg(node, 2)).is_some() => 0,
            Kind::Operation(Opcode::Fdiv | Opcode::Sqrt) => 5,
            Kind::Operation(opcode) if opcode.is_division() => 4,
            Kind::Operation(Opcode::Smin | Opcode::Smax | Opcode::Umin | Opcode::Umax | Opcode::Iabs) => 2,
            Kind::Distance { .. } => 3,
            _ => 1,
        };
        let computing: u32 = graph.cone(&roots, |_| None).iter().map(cost).sum();
        computing + writes.iter().flatten().count() as u32 + 2
    }
}
