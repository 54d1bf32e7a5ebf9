//! One iteration of a loop as a graph: branches become conditions, and each location is read and written once.

use crate::loops::simple_loop::SimpleLoop;
use crate::support::address::{Address, Root, Terms};
use crate::support::memory::{accessed_type, is_always_readable, is_plain_access};
use crate::support::values::*;
use crate::vectors::emit::Location;
use crate::vectors::graph::{ALWAYS, Graph, Kind, NEVER, Node, Nodes};
use crate::vectors::{Outcome, is_element};
use gantry_plugin::bits::is_boolean;
use gantry_plugin::*;
use rustc_hash::FxHashMap;

/// What lies between two elements that are so close can be read if they can.
const NEAR: i64 = 256;

pub struct Body {
    pub graph: Graph,
    /// The addresses that the locations are constant distances from.
    pub streams: Vec<Sum>,
    pub locations: Vec<Location>,
    /// For each location, what it holds after the iteration, and the condition under which that was written.
    pub writes: Vec<Option<(Node, Node)>>,
    /// One for each load and store.
    pub accesses: Vec<Access>,
    /// What each parameter of the header is in the next iteration.
    pub nexts: Vec<Node>,
    /// The condition under which the iteration leaves the loop, other than by the test of its counter.
    pub leaves: Node,
}

#[derive(Clone, Copy)]
pub struct Access {
    pub location: usize,
    /// Whether a load may see what the location held at first.
    pub loads: bool,
    /// Whether it is a store, or a load that may see one of this iteration.
    pub stores: bool,
}

struct Reader<'a> {
    f: &'a Function,
    this_loop: &'a SimpleLoop<'a>,
    body: Body,
    nodes: FxHashMap<Value, Node>,
    /// The condition under which each edge is taken, once its block runs.
    taken: FxHashMap<Edge, Node>,
    /// For each location, the condition under which it is touched, and its last load.
    touched: Vec<(Node, Option<Node>)>,
}

impl Body {
    /// `steps` says which parameters are counters, and `trips` which branch the caller sees to.
    pub fn of(
        f: &Function,
        this_loop: &SimpleLoop,
        accesses: &[MemoryAccess],
        steps: &[Option<Sum>],
        trips: Option<&Trips>,
    ) -> Outcome<Body> {
        let (graph, streams, locations, writes, nexts) = Default::default();
        let body = Body { graph, streams, locations, writes, accesses: Vec::new(), nexts, leaves: NEVER };
        let (nodes, taken, touched) = Default::default();
        let mut reader = Reader { f, this_loop, body, nodes, taken, touched };
        for (index, step) in steps.iter().enumerate() {
            reader.parameter(index, step.as_ref(), trips);
        }
        let mut conditions = FxHashMap::default();
        for &block in this_loop.blocks() {
            let condition = if block == this_loop.header { ALWAYS } else { reader.enter(block, &conditions)? };
            conditions.insert(block, condition);
            for inst in f.insts(block).filter(|&inst| !is_literal(f.opcode(inst))) {
                match accesses.get(reader.body.accesses.len()).filter(|access| access.inst == inst) {
                    Some(access) => reader.access(access, condition)?,
                    None if trips.is_some_and(|trips| f.edge_branch(trips.back) == inst) => {}
                    None if f.opcode(inst).is_branch() => reader.branch(inst, condition)?,
                    None => reader.compute(inst, condition)?,
                }
            }
        }
        let [back] = this_loop.loops.back_edges(f, this_loop.id)[..] else { return Err("it has several back edges") };
        reader.body.nexts = f.edge_args(back).iter().map(|&next| reader.node(next)).collect();
        let Reader { mut body, touched, .. } = reader;
        for (location, (condition, _)) in body.locations.iter_mut().zip(touched) {
            let address = body.streams[location.stream].moved(location.offset);
            let is_within = |trips: &Trips| stays_in_object(f, &address, this_loop.id, trips.constant, location.ty);
            location.is_certain = condition == ALWAYS || trips.is_some_and(is_within);
        }
        let certain: Vec<Location> = body.locations.iter().copied().filter(|location| location.is_certain).collect();
        for location in &mut body.locations {
            let neighbours = certain.iter().filter(|other| (other.stream, other.ty) == (location.stream, location.ty));
            let lies = |within: std::ops::Range<i64>| {
                neighbours.clone().any(|other| within.contains(&other.offset.wrapping_sub(location.offset)))
            };
            location.is_certain |= lies(-NEAR..0) && lies(1..NEAR);
        }
        if body.graph.is_exhausted || body.accesses.len() < accesses.len() {
            return Err("its conditions exceed the budget");
        }
        Ok(body)
    }
}

/// Whether an address lies within a named object in each of so many iterations.
fn stays_in_object(f: &Function, address: &Sum, id: Loop, count: u64, ty: Type) -> bool {
    let last = || {
        address
            .stride(id)
            .constant()?
            .checked_mul(i64::try_from(count.checked_sub(1)?).ok()?)?
            .checked_add(address.offset())
    };
    let object = address.start().moved(address.offset().wrapping_neg());
    let (&[term], Some(last)) = (object.terms(), last()) else { return false };
    let root = match term.first.kind {
        _ if term.times != 1 || term.factors().count() != 1 => return false,
        FactorKind::Slot => Root::Slot(Slot(term.first.handle)),
        FactorKind::Symbol => Root::Symbol(Symbol(term.first.handle)),
        _ => return false,
    };
    let mut terms = Terms::default();
    terms[0] = (root, 1);
    [address.offset(), last].into_iter().all(|offset| is_always_readable(f, &Address { terms, offset }, ty.bytes()))
}

impl Reader<'_> {
    fn node(&mut self, value: Value) -> Node {
        self.nodes.get(&value).copied().unwrap_or_else(|| self.body.graph.outside(self.f, value))
    }

    fn parameter(&mut self, index: usize, step: Option<&Sum>, trips: Option<&Trips>) {
        let (f, graph) = (self.f, &mut self.body.graph);
        let param = f.params(self.this_loop.header)[index];
        let (ty, start) = (f.ty(param), f.edge_args(self.this_loop.entry)[index]);
        let range = || {
            let count = i128::from(trips?.constant);
            let (first, travel) =
                (i128::from(f.int_constant(start)?), i128::from(step?.constant()?).checked_mul(count - 1)?);
            (count > 0).then(|| Range::wrapping(ty, (first + travel.min(0), first + travel.max(0))))
        };
        let node = match step {
            Some(_) => graph.leaf(Kind::Counter(index), ty, range().unwrap_or(Range::full(ty))),
            None if f.incoming(self.this_loop.header).all(|edge| is_boolean(f, f.edge_args(edge)[index])) => {
                graph.leaf(Kind::Carried(index), ty, Range::wrapping(ty, (0, 1)))
            }
            None => graph.node(Kind::Carried(index), ty, &[]),
        };
        self.nodes.insert(param, node);
    }

    /// Finds the parameters of a block, and gives the condition under which it runs.
    fn enter(&mut self, block: Block, conditions: &FxHashMap<Block, Node>) -> Outcome<Node> {
        let (f, mut condition) = (self.f, NEVER);
        for edge in f.incoming(block) {
            let (&runs, &taken) =
                conditions.get(&f.edge_from(edge)).zip(self.taken.get(&edge)).ok_or("it has a cycle within")?;
            let arrives = self.body.graph.and(runs, taken);
            condition = self.body.graph.or(condition, arrives);
        }
        for (index, &param) in f.params(block).iter().enumerate() {
            let node = match is_element(f.ty(param)) {
                true => self.passed(block, index),
                false => self.body.graph.node(Kind::Unknown(param), f.ty(param), &[]),
            };
            self.nodes.insert(param, node);
        }
        Ok(condition)
    }

    /// A parameter as choices that are nested as the branches are.
    fn passed(&mut self, join: Block, index: usize) -> Node {
        let (f, mut from) = (self.f, FxHashMap::default());
        for &block in self.this_loop.blocks().iter().rev().skip_while(|&&block| block != join).skip(1) {
            let mut choice = None;
            for edge in f.outgoing(block) {
                let Some(&taken) = self.taken.get(&edge) else { continue };
                let node = match f.edge_to(edge) {
                    to if to == join => self.node(f.edge_args(edge)[index]),
                    to if from.contains_key(&to) => from[&to],
                    _ => continue,
                };
                choice = Some(choice.map_or(node, |other| self.body.graph.select(taken, node, other)));
            }
            from.extend(choice.map(|choice| (block, choice)));
        }
        from[&self.this_loop.header]
    }

    fn branch(&mut self, inst: Inst, condition: Node) -> Outcome<()> {
        let f = self.f;
        let tested = f.args(inst).first().map(|&value| self.node(value));
        let graph = &mut self.body.graph;
        let mut conditions = vec![ALWAYS];
        match (f.opcode(inst), tested) {
            (_, Some(tested)) if !is_word(graph.ty(tested)) || f.edges(inst).len() > 9 => {
                return Err("it has a large switch");
            }
            (Opcode::Brif, Some(tested)) => {
                let tested = graph.given(tested, condition);
                let holds = graph.truth(tested);
                conditions = vec![holds, graph.not(holds)];
            }
            (_, Some(tested)) => {
                for case in 0..f.edges(inst).len() - 1 {
                    let case = graph.constant(Type::I32, case as i64);
                    let matches = graph.compare(IntCC::Eq, tested, case);
                    conditions.push(graph.and(conditions[0], matches));
                    conditions[0] = graph.without(conditions[0], matches);
                }
            }
            _ => {}
        }
        let stays = |edge: Edge| self.this_loop.contains(f.edge_to(edge));
        let mut exits = NEVER;
        for (_, &taken) in f.edges(inst).zip(&conditions).filter(|&(edge, _)| !stays(edge)) {
            exits = graph.or(exits, taken);
        }
        let leaves = graph.and(condition, exits);
        self.body.leaves = graph.or(self.body.leaves, leaves);
        // The rest of the graph serves only the iterations that stay, so one way on may take the others too.
        for (edge, taken) in f.edges(inst).zip(conditions).filter(|&(edge, _)| stays(edge)) {
            self.taken.insert(edge, graph.or(taken, std::mem::replace(&mut exits, NEVER)));
        }
        Ok(())
    }

    fn compute(&mut self, inst: Inst, condition: Node) -> Outcome<()> {
        let f = self.f;
        let is_marker = f.opcode(inst) == Opcode::Call && cost(f, inst) == 0;
        if !f.effects(inst).is_removable() && !is_marker {
            return Err("it has calls or special accesses");
        }
        let args: Nodes = f.args(inst).iter().map(|&arg| self.node(arg)).collect();
        let known = self.body.graph.import(f, inst, args.clone(), condition);
        for result in f.results(inst) {
            let node = known.unwrap_or_else(|| self.body.graph.node(Kind::Unknown(result), f.ty(result), &args));
            self.nodes.insert(result, node);
        }
        Ok(())
    }

    fn location(&mut self, address: &Sum, ty: Type) -> usize {
        let body = &mut self.body;
        let (base, offset) = (address.moved(address.offset().wrapping_neg()), address.offset());
        let stream = body.streams.iter().position(|known| *known == base).unwrap_or(body.streams.len());
        if stream == body.streams.len() {
            body.streams.push(base);
        }
        let is_same = |known: &Location| (known.stream, known.offset, known.ty) == (stream, offset, ty);
        body.locations.iter().position(is_same).unwrap_or_else(|| {
            body.locations.push(Location { stream, offset, ty, is_certain: false });
            body.writes.push(None);
            self.touched.push((NEVER, None));
            body.locations.len() - 1
        })
    }

    fn access(&mut self, access: &MemoryAccess, condition: Node) -> Outcome<()> {
        let (f, inst) = (self.f, access.inst);
        if !is_plain_access(f, inst) || !is_element(accessed_type(f, inst)) {
            return Err("it has calls or special accesses");
        }
        let address = access.address.as_ref().ok_or("an address does not move by a fixed step")?;
        let (ty, stored) = (accessed_type(f, inst), self.node(f.args(inst)[0]));
        let location = self.location(address, ty);
        let (graph, (touched, last_load)) = (&mut self.body.graph, &mut self.touched[location]);
        *touched = graph.or(*touched, condition);
        let earlier = self.body.writes[location];
        if access.writes {
            let merged =
                |(value, written): (Node, Node)| (graph.select(condition, stored, value), graph.or(written, condition));
            self.body.writes[location] = Some(earlier.map_or((stored, condition), merged));
            self.body.accesses.push(Access { location, loads: false, stores: true });
            return Ok(());
        }
        let earlier = earlier.filter(|&(_, written)| graph.and(written, condition) != NEVER);
        let is_forwarded = earlier.filter(|&(_, written)| graph.implies(condition, written));
        let node = is_forwarded.map(|(value, _)| value).unwrap_or_else(|| {
            let covers = |&load: &Node| graph.args(load).first().is_none_or(|&read| graph.implies(condition, read));
            let needs: &[Node] = if condition == ALWAYS { &[] } else { &[condition] };
            let load = last_load.filter(covers).unwrap_or_else(|| graph.node(Kind::Load(location), ty, needs));
            *last_load = Some(load);
            earlier.map_or(load, |(value, written)| graph.select(written, value, load))
        });
        self.nodes.insert(f.result(inst), node);
        self.body.accesses.push(Access { location, loads: is_forwarded.is_none(), stores: earlier.is_some() });
        Ok(())
    }
}
