//! Where all the blocks that jump to one place end by storing to the same address, the store is made there once. That
//! is smaller, and often leaves arms that `if-convert` can remove.

use crate::support::branches::incoming;
use crate::support::memory::{accessed_type, is_plain_access};
use crate::support::values::*;
use gantry_plugin::*;

const MOST_ARMS: usize = 4;
/// How many computations may follow a store, and how many its address may take in each arm.
const NEAR: usize = 8;
const DEPTH: u32 = 4;

pub fn pass() -> Pass {
    Pass::function("common-stores", "Merges the stores that end the arms of a branch", run).parallel()
}

fn run(f: &mut Function, _: &Module) {
    f.remove_unreachable_blocks();
    let (dominators, mut merged) = (f.dominators(), 0);
    for &join in dominators.order() {
        let is_arm = |edge: Edge| {
            f.opcode(f.edge_branch(edge)) == Opcode::Jump && !dominators.dominates(join, f.edge_from(edge))
        };
        if (2..=MOST_ARMS).contains(&f.incoming_count(join)) && f.incoming(join).all(is_arm) {
            let edges = incoming(f, join);
            merged += std::iter::from_fn(|| merge_last(f, join, &edges)).count();
        }
    }
    count(c"merged", merged);
}

fn last_store(f: &Function, block: Block) -> Option<Inst> {
    let last = f.insts_backward(block).skip(1).take(NEAR).find(|&inst| f.effects(inst) != Effects::EMPTY)?;
    (f.opcode(last) == Opcode::Store && is_plain_access(f, last)).then_some(last)
}

fn merge_last(f: &mut Function, join: Block, edges: &[Edge]) -> Option<()> {
    let stores: Vec<Inst> = edges.iter().map(|&edge| last_store(f, f.edge_from(edge))).collect::<Option<_>>()?;
    let (op, facts, ty, address) =
        (f.op(stores[0]), f.facts(stores[0]), accessed_type(f, stores[0]), f.args(stores[0])[1]);
    let arm = f.block_of(stores[0]);
    let is_alike = |&store: &Inst| {
        (f.op(store), f.facts(store).access, accessed_type(f, store)) == (op, facts.access, ty)
            && f.facts(store).restricted == facts.restricted
            && is_twin(f, arm, address, f.args(store)[1], DEPTH)
    };
    let at = f.first_inst(join).filter(|_| stores[1..].iter().all(is_alike))?;
    f.remark(stores[0], "merged the stores that end the arms of a branch");
    let (value, address) = (f.add_param(join, ty), rebuild(f, arm, address, at));
    f.before(at).with_facts(facts).inst(op, &[value, address]);
    for (&edge, store) in edges.iter().zip(stores) {
        f.add_edge_arg(edge, f.args(store)[0]);
        erase(f, store);
    }
    Some(())
}

/// Whether a value of one arm is computed like that of another, from values that both have.
fn is_twin(f: &Function, arm: Block, value: Value, other: Value, depth: u32) -> bool {
    if f.value_block(value) != arm {
        return same_value(f, value, other);
    }
    let ((op, args), (other_op, other_args)) = (f.definition(value), f.definition(other));
    let is_simple = f.def(value).is_some_and(|def| f.results(def).len() == 1 && is_speculatable(f, def));
    is_simple
        && depth > 0
        && op == other_op
        && args.iter().zip(other_args).all(|(&a, &b)| is_twin(f, arm, a, b, depth - 1))
}

fn rebuild(f: &mut Function, arm: Block, value: Value, at: Inst) -> Value {
    if f.value_block(value) != arm && literal(f, value).is_none() {
        return value;
    }
    let (op, args) = f.definition(value);
    let args: Values = Values::from_slice(args).into_iter().map(|arg| rebuild(f, arm, arg, at)).collect();
    f.before(at).value(op, &args)
}
