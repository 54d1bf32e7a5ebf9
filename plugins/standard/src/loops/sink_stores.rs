//! Keeps in a register the memory that a loop reads and writes at one address, and stores it once afterwards.

use super::simple_loop::{SimpleLoop, prepare};
use crate::support::memory::*;
use crate::support::values::*;
use gantry_plugin::*;
use std::cell::OnceCell;

const MOST_EVENTS: usize = 200;
const MOST_EXITS: usize = 6;
/// More would only be spilled.
const MOST_REGISTERS: usize = 6;

pub fn pass() -> Pass {
    Pass::function("sink-stores", "Keeps memory in registers through loops", run).parallel()
}

/// One address, and all that the loop does with it.
struct Variable {
    accesses: Vec<Inst>,
    /// Whether the stores can wait for the exits. If not they stay, and only the loads go.
    delays: bool,
}

fn run(f: &mut Function, _: &Module) {
    if calls_setjmp(f) {
        return;
    }
    let loops = prepare(f);
    let simple_loops: Vec<_> =
        loops.all().filter(|&id| loops.is_innermost(id)).filter_map(|id| SimpleLoop::of(f, &loops, id)).collect();
    if simple_loops.is_empty() {
        return;
    }
    let (dominators, mut memory) = (f.dominators(), Memory::new(f));
    let plans: Vec<_> =
        simple_loops.iter().map(|this_loop| variables(f, this_loop, &dominators, &mut memory)).collect();
    for (this_loop, variables) in simple_loops.iter().zip(plans) {
        let exits: Vec<Block> = if variables.iter().any(|variable| variable.delays) {
            loops.exits(f, this_loop.id).into_iter().map(|exit| f.split_edge(exit)).collect()
        } else {
            Vec::new()
        };
        count(c"promoted", variables.len());
        variables.iter().for_each(|variable| promote(f, this_loop, variable, &exits));
    }
}

fn variables(f: &Function, this_loop: &SimpleLoop, dominators: &Dominators, memory: &mut Memory) -> Vec<Variable> {
    let is_fixed_store = |inst: Inst| {
        f.opcode(inst) == Opcode::Store && is_plain_access(f, inst) && this_loop.is_invariant(f, f.args(inst)[1])
    };
    if !this_loop.insts(f).any(is_fixed_store) {
        return Vec::new();
    }
    memory.enter_loop(f, this_loop.blocks());
    let events: Vec<Event> = this_loop.blocks().iter().flat_map(|&block| memory.events(f, block)).collect();
    if events.len() > MOST_EVENTS {
        f.missed(this_loop.place(f), "the stores stay in the loop, whose accesses exceed the budget");
        return Vec::new();
    }
    let last_certain = this_loop.last_certain_block(f, dominators);
    let may_stop =
        events.iter().any(|event| event.is_ordered) || this_loop.first_endless_rank(f, dominators) != u32::MAX;
    let is_certain = |&inst: &Inst| !may_stop && dominators.dominates(f.block_of(inst), last_certain);
    let has_few_exits = (1..=MOST_EXITS).contains(&this_loop.loops.exits(f, this_loop.id).len());
    let (mut found, graph): (Vec<Variable>, _) = (Vec::new(), OnceCell::new());
    for store in events.iter().filter(|event| is_fixed_store(event.inst)) {
        let (Touch::Region(region), ty) = (store.writes, accessed_type(f, store.inst)) else { continue };
        if found.len() == MOST_REGISTERS
            || found.iter().any(|variable| variable.accesses.contains(&store.inst))
            || (ty.is_vector() && ty.bytes() < 16)
        {
            continue;
        }
        let is_own = |event: &&Event| {
            is_plain_access(f, event.inst)
                && accessed_type(f, event.inst) == ty
                && f.facts(event.inst).access == f.facts(store.inst).access
                && event.reads.region().or(event.writes.region()).is_some_and(|other| other.is_same(&region))
        };
        let (own, others): (Vec<&Event>, Vec<&Event>) = events.iter().partition(is_own);
        let accesses: Vec<Inst> = own.iter().map(|event| event.inst).collect();
        let is_readable =
            accesses.iter().any(is_certain) || is_always_readable(f, &memory.address(&region), ty.bytes());
        // Subscripts and bounds may still keep apart what lies in one array.
        let may_meet = |event: &Event| {
            let graph = graph.get_or_init(|| f.dependences(this_loop.loops, this_loop.id, memory.aliasing()));
            graph.as_ref().map_or(true, |graph| joins(graph, store.inst, event.inst))
        };
        if !is_readable || others.iter().any(|event| memory.touches(&event.writes, &region) && may_meet(event)) {
            f.missed(store.inst, "the store stays in the loop");
            continue;
        }
        // Another thread may own shared memory that this loop would not have written.
        let is_written = accesses.iter().filter(|&&inst| f.opcode(inst) == Opcode::Store).any(is_certain);
        let is_own_slot = region.is_private() && region.slot().is_some();
        let is_in_the_way = |event: &&Event| {
            (memory.touches(&event.reads, &region) || memory.touches(&event.writes, &region.untyped()))
                && may_meet(event)
        };
        let delays = has_few_exits && (is_written || is_own_slot) && !others.iter().any(is_in_the_way);
        if delays || accesses.iter().any(|&inst| f.opcode(inst) == Opcode::Load) {
            found.push(Variable { accesses, delays });
        }
    }
    found
}

/// Whether one of two instructions may depend on the other. Only a load or a store can be known not to.
fn joins(graph: &Dependences, a: Inst, b: Inst) -> bool {
    let [a, b] = [a, b].map(|inst| graph.accesses.iter().position(|access| access.inst == inst));
    let (Some(a), Some(b)) = (a, b) else { return true };
    graph.dependences.iter().any(|dependence| [(a, b), (b, a)].contains(&(dependence.source, dependence.sink)))
}

fn promote(f: &mut Function, this_loop: &SimpleLoop, variable: &Variable, exits: &[Block]) {
    let is_model = |&inst: &Inst| f.opcode(inst) == Opcode::Store && this_loop.is_invariant(f, f.args(inst)[1]);
    let Some(model) = variable.accesses.iter().copied().find(is_model) else { return };
    f.remark(model, "kept memory in a register through a loop");
    let (op, facts, ty, at) = (f.op(model), f.facts(model), accessed_type(f, model), this_loop.before(f));
    let (address, load) = (this_loop.outside(f, f.args(model)[1]), Op { opcode: Opcode::Load, ty, ..op });
    let first = f.before(at).with_facts(facts).value(load, &[address]);
    let mut accesses = vec![f.before(at).inst(op, &[first, address])];
    for &inst in &variable.accesses {
        if !variable.delays && f.opcode(inst) == Opcode::Store {
            f.clone_inst(inst, Place::before(inst));
        }
        accesses.push(inst);
    }
    for &exit in exits.iter().filter(|_| variable.delays) {
        let jump = f.terminator(exit);
        let last = f.before(jump).inst(load, &[address]);
        let value = f.result(last);
        f.before(jump).with_facts(facts).inst(op, &[value, address]);
        accesses.push(last);
    }
    ssa::promote(f, ty, &accesses);
}
