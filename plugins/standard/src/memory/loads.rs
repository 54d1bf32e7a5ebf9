//! Replaces a load with the value that an earlier load, store or fill shows to be in memory.
//!
//! Each load searches backward, within a budget, until every path ends at such an access or one path ends at something
//! that may write the memory. The address is followed through block parameters, so a value stored in one iteration is
//! found by the next. If just one edge into the load's block lacks the value, the load moves to that edge.

use crate::support::address::{Address, Root};
use crate::support::branches::{incoming, place_on_edge};
use crate::support::memory::*;
use crate::support::values::*;
use gantry_plugin::*;

/// What a load may spend: one for each event that it passes, and more for each block.
const BUDGET: usize = 400;
const BLOCK_PRICE: usize = 6;
/// What the searches of a whole function may spend beyond their own blocks. Each that succeeds earns ten more searches.
const FUNCTION_BUDGET: usize = 500 * BUDGET;
const REWARD: usize = 10 * BUDGET;
const MOST_EDGES: usize = 16;
/// Through how many blocks' parameters an address is followed on one path.
const MOST_TRANSLATIONS: u32 = 3;

pub fn pass() -> Pass {
    Pass::with_state("loads", "Removes loads of values that are already known", |options| {
        let (partial, carried) = (options.bool_option("partial"), options.bool_option("carried"));
        move |f: &mut Function, _: &Module| run(f, partial, carried)
    })
    .bool_option("partial", true, "move a load to the one path on which its value is not known")
    .bool_option(
        "carried",
        false,
        "also reuse what an earlier iteration had at another address, which keeps a loop from being vectorized",
    )
    .parallel()
}

/// What stands for a load's value, once built before the load or the end of a block.
#[derive(Clone, Copy)]
enum Known {
    /// The bytes from this offset on of a value that was loaded or stored by this instruction.
    Part(Inst, u32),
    Filled(i64),
}

enum Scan {
    Found(Known),
    Clobbered,
    Transparent,
}

struct Search<'d> {
    /// Given if addresses must not be followed round loops.
    dominators: Option<&'d Dominators>,
    memory: Memory,
    events: Map<Block, Vec<Event>>,
    /// How many accesses use each base.
    popularity: Map<Base, u32>,
    /// The value that replaced a load.
    replaced: Map<Inst, Value>,
    /// The search that last reached the end of a block, and the address that it had there.
    visited: Map<Block, (u32, Base, i64)>,
    searches: u32,
    budget: usize,
    function_budget: usize,
}

fn run(f: &mut Function, partial: bool, carried: bool) {
    f.remove_unreachable_blocks();
    let dominators = f.dominators();
    let mut search = Search::new(f, (!carried).then_some(&dominators));
    let mut removed = 0;
    for &block in dominators.order() {
        let mut always_reached = true;
        for index in 0..search.events[block].len() {
            let event = search.refreshed(f, block, index);
            always_reached &= !event.is_ordered;
            let (Touch::Region(region), true) = (event.reads, is_plain_access(f, event.inst)) else { continue };
            let load = Load { inst: event.inst, block, ty: f.op(event.inst).ty, region };
            let may_move =
                |f: &Function, edge: Edge| partial && always_reached && !dominators.dominates(block, f.edge_from(edge));
            if let Some(value) = search.value_of(f, &load, index, may_move) {
                f.remark(load.inst, "removed a redundant load");
                search.replace(f, load.inst, value);
                search.function_budget += REWARD;
                removed += 1;
            } else if search.budget < BLOCK_PRICE {
                f.missed(load.inst, "the search for the load's value ran out of budget");
            }
        }
    }
    count(c"removed", removed);
}

struct Load {
    inst: Inst,
    block: Block,
    ty: Type,
    region: Region,
}

impl<'d> Search<'d> {
    fn new(f: &Function, dominators: Option<&'d Dominators>) -> Search<'d> {
        let (mut memory, mut events, mut popularity) =
            (Memory::new(f), Map::new(f.block_count(), Vec::new()), Map::default());
        for block in f.blocks() {
            events[block] = memory.events(f, block);
            for touch in events[block].iter().flat_map(|event| [&event.reads, &event.writes]) {
                if let Touch::Region(region) = touch {
                    popularity[region.base] += 1;
                }
            }
        }
        let visited = Map::new(f.block_count(), (0, Base::new(0), 0));
        Search {
            dominators,
            memory,
            events,
            popularity,
            replaced: Map::default(),
            visited,
            searches: 0,
            budget: 0,
            function_budget: FUNCTION_BUDGET,
        }
    }

    /// The load's event stays, since the memory is still known to hold the value there.
    fn replace(&mut self, f: &mut Function, load: Inst, value: Value) {
        self.replaced[load] = value;
        f.replace_inst(load, value);
    }

    /// An event whose address no longer names a load that has been replaced. Such a load belongs to no block, so the
    /// search would take it to be the same in every iteration of a loop.
    fn refreshed(&mut self, f: &Function, block: Block, index: usize) -> Event {
        let event = &mut self.events[block][index];
        let is_gone = |(root, _): (Root, i32)| root.value().is_some_and(|value| !f.has_value(value));
        let inst = event.inst;
        if let Touch::Region(region) = event.subject_mut()
            && self.memory.address(region).roots().any(is_gone)
            && let Some(address) = Address::accessed_by(f, inst)
        {
            *region = self.memory.moved(region, &address);
            self.popularity[region.base] += 1;
        }
        *event
    }

    fn value_of(
        &mut self,
        f: &mut Function,
        load: &Load,
        index: usize,
        may_move: impl Fn(&Function, Edge) -> bool,
    ) -> Option<Value> {
        self.budget = BUDGET;
        match self.scan(f, load, &load.region, load.block, index) {
            Scan::Found(known) => return Some(self.build(f, load.inst, known, load.ty)),
            Scan::Clobbered => return None,
            Scan::Transparent => {}
        }
        let has_parameter = self
            .memory
            .address(&load.region)
            .roots()
            .any(|(root, _)| root.value().is_some_and(|value| f.def(value).is_none()));
        if (self.popularity[load.region.base] < 2 && !has_parameter) || f.incoming_count(load.block) > MOST_EDGES {
            return None;
        }
        self.budget = self.budget.min(self.function_budget);
        let (edges, mut found, mut missing) = (incoming(f, load.block), Vec::new(), None);
        for &edge in &edges {
            let before = self.budget;
            let sources = self.search_from(f, load, edge);
            self.function_budget -= before - self.budget;
            match sources {
                Some(sources) => found.push((edge, sources)),
                None if missing.is_none() && edges.len() > 1 && may_move(f, edge) => missing = Some(edge),
                None => return None,
            }
        }
        // A value that only the load itself provides is of no use, unless the load can move out of its loop.
        if found.is_empty() || missing.is_some_and(|_| !can_translate(f, f.args(load.inst)[0], load.block, 4)) {
            return None;
        }
        let mut passed: Vec<_> =
            found.iter().map(|(edge, sources)| (*edge, self.merge(f, load.ty, *edge, sources))).collect();
        passed.extend(missing.map(|edge| self.load_on_edge(f, load, edge)));
        if let [(_, value)] = passed[..] {
            return Some(value);
        }
        let param = f.add_param(load.block, load.ty);
        passed.into_iter().for_each(|(edge, value)| f.add_edge_arg(edge, value));
        Some(param)
    }

    /// Looks backward through the first `count` events of a block.
    fn scan(&mut self, f: &Function, load: &Load, region: &Region, block: Block, count: usize) -> Scan {
        for event in self.events[block][..count].iter().rev() {
            if self.budget == 0 {
                return Scan::Clobbered;
            }
            self.budget -= 1;
            if !event.is_ordered
                && let Touch::Region(other) = event.subject()
                && let Some(offset) = other.position_of(region)
                && let Some(known) = self.known_from(f, event.inst, offset, load.ty)
            {
                return Scan::Found(known);
            }
            if !region.is_constant() && self.memory.touches(&event.writes, region) {
                return Scan::Clobbered;
            }
        }
        Scan::Transparent
    }

    fn known_from(&self, f: &Function, inst: Inst, offset: u32, ty: Type) -> Option<Known> {
        if f.op(inst).intrinsic() == Some(Intrinsic::Memset) {
            return f.int_constant(f.args(inst)[1]).filter(|_| can_extract(ty, Type::I64)).map(Known::Filled);
        }
        let is_usable = self.replaced[inst] != Value::NONE || is_plain_access(f, inst);
        let whole = is_usable.then(|| f.ty(self.carried_by(f, inst)))?;
        (can_extract(whole, ty) || is_vector_part(whole, offset, ty)).then_some(Known::Part(inst, offset))
    }

    /// The value that a load or store moves.
    fn carried_by(&self, f: &Function, inst: Inst) -> Value {
        let mut value = if f.opcode(inst) == Opcode::Store {
            f.args(inst)[0]
        } else {
            self.replaced[inst].some().unwrap_or(f.result(inst))
        };
        while let Some(further) = f.def(value).and_then(|def| self.replaced[def].some()) {
            value = further;
        }
        value
    }

    fn build(&self, f: &mut Function, at: Inst, known: Known, ty: Type) -> Value {
        match known {
            Known::Part(inst, offset) => extract(f, at, self.carried_by(f, inst), offset, ty),
            Known::Filled(byte) => f.before(at).constant_bits(ty, repeated_byte(ty, byte)),
        }
    }

    /// The blocks that provide the value to all paths that end with an edge.
    fn search_from(&mut self, f: &Function, load: &Load, edge: Edge) -> Option<Vec<(Block, Known)>> {
        self.searches += 1;
        let (mut sources, mut pending) = (Vec::new(), vec![(edge, load.region, 0)]);
        while let Some((edge, mut region, mut translations)) = pending.pop() {
            let (address, block) = (self.memory.address(&region), f.edge_from(edge));
            if address.depends_on(f, f.edge_to(edge)) {
                translations += 1;
                if translations > MOST_TRANSLATIONS
                    || self.dominators.is_some_and(|dominators| closes_cycle(f, dominators, edge))
                {
                    return None;
                }
                region = self.memory.moved(&region, &address.before_edge(f, edge)?);
            }
            let visit = (self.searches, region.base, region.offset);
            if self.visited[block].0 == self.searches {
                if self.visited[block] != visit {
                    return None;
                }
                continue;
            }
            self.visited[block] = visit;
            self.budget = self.budget.checked_sub(BLOCK_PRICE)?;
            match self.scan(f, load, &region, block, self.events[block].len()) {
                Scan::Found(known) => sources.push((block, known)),
                Scan::Transparent if (1..=MOST_EDGES).contains(&f.incoming_count(block)) => {
                    pending.extend(f.incoming(block).map(|edge| (edge, region, translations)));
                }
                _ => return None,
            }
        }
        Some(sources)
    }

    /// The value on an edge, given the blocks that provide it.
    fn merge(&mut self, f: &mut Function, ty: Type, edge: Edge, sources: &[(Block, Known)]) -> Value {
        let writes: Vec<_> =
            sources.iter().map(|&(block, known)| (block, self.build(f, f.terminator(block), known, ty))).collect();
        match writes[..] {
            [(_, value)] => value,
            _ => f.resolve_variable(ty, &writes, &[f.edge_from(edge)])[0],
        }
    }

    fn load_on_edge(&mut self, f: &mut Function, load: &Load, edge: Edge) -> (Edge, Value) {
        let (at, edge) = place_on_edge(f, edge);
        let address = translate(f, f.args(load.inst)[0], edge, at);
        let copy = f.clone_inst(load.inst, Place::before(at));
        f.set_arg(copy, 0, address);
        self.events[f.block_of(at)].extend(self.memory.event(f, copy));
        (edge, f.result(copy))
    }
}

fn closes_cycle(f: &Function, dominators: &Dominators, edge: Edge) -> bool {
    let from = f.edge_from(edge);
    dominators.is_reachable(from) && dominators.rank(f.edge_to(edge)) <= dominators.rank(from)
}

/// Whether a value can be computed before the edges into a block.
fn can_translate(f: &Function, value: Value, block: Block, depth: u32) -> bool {
    f.def(value).filter(|&def| f.block_of(def) == block).is_none_or(|def| {
        depth > 0
            && f.results(def).len() == 1
            && is_speculatable(f, def)
            && f.args(def).iter().all(|&arg| can_translate(f, arg, block, depth - 1))
    })
}

fn translate(f: &mut Function, value: Value, edge: Edge, at: Inst) -> Value {
    match f.def(value) {
        _ if f.value_block(value) != f.edge_to(edge) => value,
        None => f.edge_args(edge)[f.value_index(value)],
        Some(def) => {
            let args: Values =
                Values::from_slice(f.args(def)).into_iter().map(|arg| translate(f, arg, edge, at)).collect();
            let (op, facts) = (f.op(def), f.facts(def));
            f.before(at).with_facts(facts).value(op, &args)
        }
    }
}
