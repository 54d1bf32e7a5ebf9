//! One attempt to compute some values of a block in vectors, which is undone unless it saves work.
//!
//! The vector code stands where the last value is needed. Its loads stand where the last of their scalar loads does.

use super::emit::{Code, Emitter, Location, Step, Store, Stream};
use super::graph::{ALWAYS, Graph, Kind, Node, Nodes, Packer};
use super::narrow::Narrower;
use super::{CHUNK, Outcome, UNSUPPORTED, is_element, totals};
use crate::support::memory::*;
use crate::support::values::*;
use gantry_plugin::*;
use rustc_hash::FxHashMap;

const DEPTH: u32 = 24;
const NO_FASTER: &str = "that would be no faster";

pub struct Attempt<'a> {
    memory: &'a Memory,
    /// Those of the block up to `at`, and after the last one that nothing may pass.
    events: &'a [Event],
    barrier: Option<Inst>,
    at: Inst,
    /// The stores that wait until `at`.
    delayed: &'a [Inst],
    graph: Graph,
    nodes: FxHashMap<Value, Node>,
    scalars: FxHashMap<Node, Node>,
    /// For each location, the index of the event that loads it.
    loads: Vec<usize>,
}

/// Where the vectors are loaded from.
#[derive(Default)]
struct Sources {
    locations: Vec<Location>,
    streams: Vec<Stream>,
    places: FxHashMap<Value, Inst>,
}

impl<'a> Attempt<'a> {
    pub fn new(memory: &'a Memory, events: &'a [Event], at: Inst, delayed: &'a [Inst]) -> Attempt<'a> {
        let barrier = events.iter().rposition(|event| event.is_ordered);
        let (graph, nodes, scalars, loads) = Default::default();
        let (barrier, events) =
            (barrier.map(|index| events[index].inst), &events[barrier.map_or(0, |index| index + 1)..]);
        Attempt { memory, events, barrier, at, delayed, graph, nodes, scalars, loads }
    }

    /// Replaces the delayed stores, which are neighbours in the order of their addresses.
    pub fn stores(mut self, f: &mut Function) -> Outcome<()> {
        let (stores, ty) = (self.delayed, accessed_type(f, self.delayed[0]));
        let members: Nodes = stores.iter().map(|&store| self.node(f, f.args(store)[0], DEPTH)).collect();
        let packed = self.pack(&members)?;
        let value = Narrower::new(f, &mut self.graph, Vec::new()).whole(packed);
        let mut sources = self.sources(f, &[value])?;
        let (pointer, start, _) = f.memory_operand(stores[0]).ok_or(UNSUPPORTED)?;
        let (stream, first) = (sources.streams.len(), sources.locations.len());
        sources.streams.push(Stream { pointer, step: Step::Constant(0) });
        let location = |index: usize| Location {
            stream,
            offset: start + index as i64 * i64::from(ty.bytes()),
            ty,
            is_certain: true,
        };
        sources.locations.extend((0..stores.len()).map(location));
        let store = Store { locations: (first..sources.locations.len()).collect(), value, mask: None };

        let mut emitter = self.emitter(f, &[value], &sources);
        let outcome = emitter.store(&store, &[]);
        let added = emitter.code.finish();
        keep_if_faster(f, outcome, &added, stores)?;
        stores.iter().for_each(|&store| erase(f, store));
        Ok(())
    }

    /// Replaces the sum that `at` computes, and says how many of its terms were packed.
    pub fn sum(mut self, f: &mut Function, terms: &[Value]) -> Outcome<usize> {
        let nodes: Vec<Node> = terms.iter().map(|&term| self.node(f, term, DEPTH)).collect();
        let is_like = |a: Node, b: Node| !self.graph.is_uniform(a) && self.graph.kind(a) == self.graph.kind(b);
        let are_loads = |a: Node, b: Node| self.graph.is_load(a) && self.graph.is_load(b);
        let like = |model: Node| {
            (0..nodes.len()).filter(|&it| is_like(model, nodes[it]) || are_loads(model, nodes[it])).collect::<Vec<_>>()
        };
        let (mut chosen, other) = (like(nodes[nodes.len() / 2]), like(nodes[nodes.len() - 1]));
        if other.len() > chosen.len() {
            chosen = other;
        }
        if chosen.len() < 4 {
            return Err("too few of them are alike");
        }
        chosen.sort_by_key(|&index| self.lowest_load(nodes[index]));
        chosen.truncate(1 << chosen.len().ilog2());
        let packed = self.pack(&chosen.iter().map(|&index| nodes[index]).collect::<Nodes>())?;
        let addend = totals::addend(
            &mut Narrower::new(f, &mut self.graph, Vec::new()),
            Opcode::Iadd,
            (packed, chosen.len()),
            false,
        );
        let roots: Vec<Node> = addend.nodes().collect();
        let (sources, ty) = (self.sources(f, &roots)?, f.op(self.at).ty);

        let mut emitter = self.emitter(f, &roots, &sources);
        let partials = totals::of_round(&mut emitter, &[addend]);
        let mut code = emitter.code;
        let others = (0..terms.len()).filter(|index| !chosen.contains(index)).map(|index| terms[index]);
        let rest = others.reduce(|a, b| code.op(Opcode::Iadd, &[a, b])).unwrap_or_else(|| code.iconst(ty, 0));
        let sum = partials.iter().flatten().fold(rest, |sum, partial| partial.fold(&mut code, sum));
        // This use keeps the new code while the unused part of it goes.
        let holder = code.f.before(self.at).inst(Opcode::Ineg, &[sum]);
        let mut added = code.finish();
        added.push(holder);
        keep_if_faster(f, partials.map(drop), &added, &[self.at])?;
        f.remove_inst(holder);
        replace(f, self.at, sum);
        Ok(chosen.len())
    }

    fn node(&mut self, f: &Function, value: Value, depth: u32) -> Node {
        if let Some(&known) = self.nodes.get(&value) {
            return known;
        }
        let scalar = self.graph.outside(f, value);
        let is_near = |&def: &Inst| {
            f.block_of(def) == f.block_of(self.at) && self.barrier.is_none_or(|barrier| f.precedes(barrier, def))
        };
        let node = match f.def(value).filter(is_near).filter(|_| depth > 0 && is_element(f.ty(value))) {
            Some(def) if is_plain_access(f, def) => {
                self.events.iter().position(|event| event.inst == def).map(|index| {
                    self.loads.push(index);
                    self.graph.node(Kind::Load(self.loads.len() - 1), f.ty(value), &[])
                })
            }
            Some(def)
                if !f.args(def).is_empty() && !f.opcode(def).is_call() && f.opcode(def).address_index().is_none() =>
            {
                let args = f.args(def).iter().map(|&arg| self.node(f, arg, depth - 1)).collect();
                self.graph.import(f, def, args, ALWAYS)
            }
            _ => None,
        };
        let node = node.unwrap_or(scalar);
        self.nodes.insert(value, node);
        self.scalars.entry(node).or_insert(scalar);
        node
    }

    fn pack(&mut self, members: &[Node]) -> Outcome<Node> {
        let packed = Packer::new(&mut self.graph, Some(&self.scalars)).pack(members);
        let is_gathered = |&node: &Node| self.graph.is_uniform(node) && self.graph.kind(node) == Kind::Pack;
        packed.filter(|node| !is_gathered(node) && !self.graph.is_exhausted).ok_or("they are not computed alike")
    }

    fn region(&self, location: usize) -> Region {
        self.events[self.loads[location]].reads.region().expect("a plain load reads a region")
    }

    fn locations_in(&self, roots: &[Node]) -> Vec<usize> {
        let loads = self.graph.cone(roots, |_| None).into_iter().filter(|&node| self.graph.is_load(node));
        loads.flat_map(|load| self.graph.locations(load)).collect()
    }

    fn lowest_load(&self, node: Node) -> Option<(Base, i64)> {
        self.locations_in(&[node])
            .into_iter()
            .map(|location| self.region(location))
            .map(|it| (it.base, it.offset))
            .min()
    }

    /// Gives the loads through each base one pointer and one place, if they can all wait for the last of them.
    fn sources(&self, f: &Function, roots: &[Node]) -> Outcome<Sources> {
        let mut used = self.locations_in(roots);
        used.sort_by_key(|&location| (self.region(location).base, self.loads[location]));
        used.dedup();
        let unused = Location { stream: 0, offset: 0, ty: Type::I8, is_certain: false };
        let mut sources = Sources { locations: vec![unused; self.loads.len()], ..Sources::default() };
        for group in used.chunk_by(|&a, &b| self.region(a).base == self.region(b).base) {
            let (first, last) = (self.events[self.loads[group[0]]].inst, self.loads[group[group.len() - 1]]);
            let (pointer, start, _) = f.memory_operand(first).ok_or(UNSUPPORTED)?;
            for &location in group {
                let (index, region) = (self.loads[location], self.region(location).untyped());
                let overwrites =
                    |event: &Event| !self.delayed.contains(&event.inst) && self.memory.touches(&event.writes, &region);
                let offset = region.offset.wrapping_sub(self.region(group[0]).offset).wrapping_add(start);
                if self.events[index..last].iter().any(overwrites) || offset.unsigned_abs() >= 1 << 29 {
                    return Err("a store between their loads may change what those read");
                }
                let ty = accessed_type(f, self.events[index].inst);
                sources.locations[location] = Location { stream: sources.streams.len(), offset, ty, is_certain: true };
            }
            sources.streams.push(Stream { pointer, step: Step::Constant(0) });
            sources.places.insert(pointer, self.events[last].inst);
        }
        Ok(sources)
    }

    fn emitter<'e>(&'e self, f: &'e mut Function, roots: &[Node], sources: &'e Sources) -> Emitter<'e> {
        let nodes = self.graph.cone(roots, |_| None);
        let width = nodes.iter().map(|&node| f.vector_width(self.graph.ty(node))).min().unwrap_or(0) as usize;
        // A local array was stored lately, perhaps in the smallest vectors, and a load across two stores waits for both.
        let is_local = self.locations_in(roots).into_iter().any(|location| self.region(location).slot().is_some());
        let width = if is_local { CHUNK } else { width };
        let mut code = Code::new(f, self.at, self.at);
        code.load_places = sources.places.clone();
        Emitter::new(code, &self.graph, (1, width), &sources.locations, sources.streams.clone())
    }
}

/// Removes the added instructions again, unless they cost less than all that goes with the replaced ones.
fn keep_if_faster(f: &mut Function, outcome: Outcome<()>, added: &[Inst], replaced: &[Inst]) -> Outcome<()> {
    let outcome = outcome.and_then(|()| {
        let cost: Option<u32> = added.iter().map(|&inst| costs::time_cost(f, inst)).sum();
        let saved = freed_cost(f, replaced);
        if cost.ok_or(UNSUPPORTED)? + 1 + saved / 8 < saved { Ok(()) } else { Err(NO_FASTER) }
    });
    outcome.inspect_err(|_| added.iter().rev().for_each(|&inst| f.remove_inst(inst)))
}

/// The cost of some instructions, and of those in their block that only they need.
fn freed_cost(f: &Function, roots: &[Inst]) -> u32 {
    let (mut open, mut freed_uses, mut total) = (roots.to_vec(), FxHashMap::<Value, usize>::default(), 0);
    while let Some(inst) = open.pop() {
        let is_extreme =
            matches!(f.opcode(inst), Opcode::Smin | Opcode::Smax | Opcode::Umin | Opcode::Umax | Opcode::Iabs);
        total += costs::time_cost(f, inst).unwrap_or(1) + u32::from(is_extreme);
        let operands = &f.args(inst)[..f.opcode(inst).address_index().unwrap_or(f.args(inst).len())];
        for &arg in operands {
            let uses = freed_uses.entry(arg).or_default();
            *uses += 1;
            let is_freed = |&def: &Inst| {
                *uses == f.use_count(arg) && f.block_of(def) == f.block_of(inst) && f.effects(def).is_removable()
            };
            open.extend(f.def(arg).filter(is_freed));
        }
    }
    total
}
