//! Whether several iterations of a loop can go through its blocks together: each block runs for one iteration after
//! another, and only then does control move on. Unroll-and-jam and interchange both make that order.
//!
//! All those iterations must take the same branches, and only the last block may need a value from the iteration before.

use super::{Context, MOST_COST, Outcome};
use crate::loops::induction::Test;
use crate::loops::simple_loop::SimpleLoop;
use crate::support::values::*;
use gantry_plugin::*;
use rustc_hash::FxHashSet;

const MOST_CHECKS: usize = 6;

pub struct Lockstep<'l> {
    pub nest: SimpleLoop<'l>,
    pub test: Test,
    /// The header's parameters: its counters, and the others, each with what the back edge passes to it.
    pub counters: Vec<Counter>,
    pub carried: Vec<(Value, Value)>,
    /// Each comes after those that dominate it.
    pub blocks: Vec<Block>,
    pub graph: Dependences,
    /// The values that may differ between iterations which are at the same place.
    varying: FxHashSet<Value>,
}

impl<'l> Lockstep<'l> {
    pub fn of(f: &Function, context: &'l Context, id: Loop) -> Outcome<Lockstep<'l>> {
        let nest = SimpleLoop::of(f, &context.loops, id).ok_or("it has several entries")?;
        if nest.cost(f) > MOST_COST {
            return Err("it is too large");
        }
        let test = Test::of(f, &nest).filter(|test| test.0.is_countable && test.0.is_only_exit);
        let test = test.ok_or("the outer loop's iterations cannot be counted")?;
        let (mut counters, mut carried) = (Vec::new(), Vec::new());
        for (&param, &next) in f.params(nest.header).iter().zip(f.edge_args(test.0.back)) {
            match nest.counter(f, param) {
                Some(counter) => counters.push(counter),
                None if f.users(param).all(|user| f.block_of(user) == f.edge_from(test.0.back)) => {
                    carried.push((param, next))
                }
                None => return Err("an inner loop needs a value from the outer iteration before"),
            }
        }
        if nest.insts(f).any(|inst| f.opcode(inst).is_call() || f.opcode(inst) == Opcode::BrTable) {
            return Err("it has a call or a switch");
        }
        let graph = f.dependences(&context.loops, id, &context.aliasing).map_err(|obstacle| obstacle.reason)?;
        let mut blocks = nest.blocks().to_vec();
        blocks.sort_by_key(|&block| context.dominators.rank(block));
        let varying = varying_values(f, &nest, &graph);
        let lockstep = Lockstep { nest, test, counters, carried, blocks, graph, varying };
        let diverges = |&block: &Block| f.args(f.terminator(block)).iter().any(|&tested| lockstep.varies(tested));
        if lockstep.blocks.iter().filter(|&&block| block != lockstep.latch(f)).any(diverges) {
            return Err("a branch or an inner loop's bound depends on the outer iteration");
        }
        Ok(lockstep)
    }

    pub fn latch(&self, f: &Function) -> Block {
        f.edge_from(self.test.0.back)
    }

    pub fn varies(&self, value: Value) -> bool {
        self.varying.contains(&value)
    }

    /// A block's instructions but the last: those that run once for all iterations, and those that run for each.
    pub fn split(&self, f: &Function, block: Block) -> (Vec<Inst>, Vec<Inst>) {
        let is_shared = |&inst: &Inst| f.result(inst).some().is_some_and(|result| !self.varies(result));
        f.insts(block).filter(|&inst| inst != f.terminator(block)).partition(is_shared)
    }

    /// What has to hold for `factor` iterations to run together.
    pub fn checks(&self, f: &Function, factor: u32) -> Outcome<Vec<Check>> {
        let mut checks = Vec::new();
        for dependence in self.graph.dependences.iter().filter(|dependence| self.is_reversed(f, dependence, factor)) {
            match dependence.cause {
                Cause::LongRow => dependence.checks.iter().for_each(|check| check.clone().add_to(&mut checks)),
                Cause::OtherPointer => return Err("its arrays may overlap"),
                _ => return Err("an access would pass one that it depends on"),
            }
        }
        if checks.len() > MOST_CHECKS { Err("it would take too many tests of its rows' lengths") } else { Ok(checks) }
    }

    fn is_reversed(&self, f: &Function, dependence: &Dependence, factor: u32) -> bool {
        let block = |index: usize| f.block_of(self.graph.accesses[index].inst);
        let is_never_earlier = dependence.distances[1..].iter().all(|distance| distance.least >= 0);
        // Within a block, one iteration is done before the next starts.
        dependence.forbids_jamming(factor) && !(is_never_earlier && block(dependence.source) == block(dependence.sink))
    }
}

fn varying_values(f: &Function, nest: &SimpleLoop, graph: &Dependences) -> FxHashSet<Value> {
    let dependent = graph.dependences.iter().flat_map(|dependence| [dependence.source, dependence.sink]);
    let mut waiting: Vec<Value> = dependent.flat_map(|index| f.results(graph.accesses[index].inst)).collect();
    waiting.extend(f.params(nest.header));
    let mut varying = FxHashSet::default();
    while let Some(value) = waiting.pop() {
        if !varying.insert(value) {
            continue;
        }
        for at in f.uses(value).filter(|&at| nest.contains(f.block_of(f.user(at)))) {
            match f.use_edge(at).map(|edge| f.edge_to(edge)) {
                Some(to) if nest.contains(to) => waiting.push(f.params(to)[f.use_index(at)]),
                Some(_) => {}
                None => waiting.extend(f.results(f.user(at))),
            }
        }
    }
    varying
}

/// Rewrites a placeholder as a copy of a `jump` or a `brif`, with these destinations.
pub fn copy_branch(f: &mut Function, at: Inst, original: Inst, tested: Option<Value>, edges: &[(Block, Values)]) {
    let facts = f.facts(original);
    match (tested, edges) {
        (Some(tested), [then, otherwise]) => {
            f.rewrite(at).with_facts(facts).brif(tested, (then.0, &then.1), (otherwise.0, &otherwise.1))
        }
        _ => f.rewrite(at).with_facts(facts).jump(edges[0].0, &edges[0].1),
    };
}
