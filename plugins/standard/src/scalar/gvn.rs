//! Global value numbering: an operation that a dominating instruction has already done is not done again.

use crate::support::values::*;
use gantry_plugin::*;
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;

pub fn pass() -> Pass {
    Pass::function("gvn", "Reuses the results of earlier, equal operations", run).parallel()
}

type Key = (Op, [Value; 3]);

fn run(f: &mut Function, _: &Module) {
    let dominators = f.dominators();
    let mut latest = FxHashMap::<Key, Inst>::with_capacity_and_hasher(f.size() / 2, Default::default());
    // Equal literals share a number, but each block keeps its own.
    let mut numbers = Map::new(f.value_count(), Value::NONE);
    let mut merged = 0;
    for block in dominators.preorder() {
        merged += merge_equal_params(f, block) + merge_equal_arms(f, block, &dominators);
        let mut cursor = f.first_inst(block);
        while let Some(inst) = cursor {
            cursor = f.next_inst(inst);
            let Some(key) = key(f, inst, &numbers) else { continue };
            let mut entry = match latest.entry(key) {
                Entry::Occupied(entry) => entry,
                Entry::Vacant(entry) => {
                    entry.insert(inst);
                    continue;
                }
            };
            let (earlier, is_literal) = (*entry.get(), is_literal(key.0.opcode));
            if f.block_of(earlier) == block || (!is_literal && dominators.dominates(f.block_of(earlier), block)) {
                if !is_literal {
                    f.remark(inst, "reused an earlier result");
                    merged += 1;
                }
                reuse(f, earlier, inst);
                continue;
            }
            // In preorder, nothing that comes later is dominated by the earlier one either.
            entry.insert(inst);
            if is_literal {
                numbers[f.result(inst)] = number(&numbers, f.result(earlier));
            }
        }
    }
    count(c"merged", merged);
}

fn number(numbers: &Map<Value, Value>, value: Value) -> Value {
    numbers[value].some().unwrap_or(value)
}

fn key(f: &Function, inst: Inst, numbers: &Map<Value, Value>) -> Option<Key> {
    let (op, args) = (f.op(inst), f.args(inst));
    if op.ty == Type::Void || args.len() > 3 || op.opcode.address_index().is_some() {
        return None;
    }
    if !is_literal(op.opcode) && f.effects(inst) - Effects::MAY_FAULT != Effects::EMPTY {
        return None;
    }
    let mut key = (op, [Value::NONE; 3]);
    key.1.iter_mut().zip(args).for_each(|(place, &arg)| *place = number(numbers, arg));
    if key.1[0] > key.1[1] && (op.opcode.is_commutative() || op.opcode == Opcode::Icmp) {
        key.1.swap(0, 1);
        if op.opcode == Opcode::Icmp {
            key.0.code = op.int_cc().swapped().0;
        }
    }
    Some(key)
}

fn reuse(f: &mut Function, earlier: Inst, inst: Inst) {
    // The earlier instruction now stands for both, and may promise only what both did.
    let shared = f.inst_flags(earlier) & f.inst_flags(inst);
    if shared != f.inst_flags(earlier) {
        f.set_inst_flags(earlier, shared);
    }
    for (old, new) in f.results(inst).zip(f.results(earlier)) {
        f.replace_uses(old, new);
    }
    f.remove_inst(inst);
}

/// Merges the parameters that every edge gives the same arguments.
fn merge_equal_params(f: &mut Function, block: Block) -> usize {
    if block == f.entry() || !(2..=32).contains(&f.params(block).len()) {
        return 0;
    }
    let (params, mut merged) = (Values::from_slice(f.params(block)), Values::new());
    for (later, &param) in params.iter().enumerate() {
        let is_equal = |&earlier: &usize| {
            f.incoming(block).map(|edge| f.edge_args(edge)).all(|args| same_value(f, args[earlier], args[later]))
        };
        if let Some(earlier) = (0..later).find(is_equal) {
            f.replace_uses(param, params[earlier]);
            merged.push(param);
        }
    }
    if !merged.is_empty() {
        f.remove_params(&merged);
    }
    merged.len()
}

/// Computes in a block each parameter that all the ways into it compute alike, as `k++` in both arms of a branch does.
fn merge_equal_arms(f: &mut Function, block: Block, dominators: &Dominators) -> usize {
    if f.params(block).is_empty() || !(2..=8).contains(&f.incoming_count(block)) {
        return 0;
    }
    let mut merged = Values::new();
    for (index, param) in Values::from_slice(f.params(block)).into_iter().enumerate() {
        let passed: Values = f.incoming(block).map(|edge| f.edge_args(edge)[index]).collect();
        let Some(first) = f.def(passed[0]).filter(|&def| !is_literal(f.opcode(def)) && f.results(def).len() == 1)
        else {
            continue;
        };
        let (op, args) = (f.op(first), Values::from_slice(f.args(first)));
        let is_alike = |&value: &Value| {
            let (other, other_args) = f.definition(value);
            f.use_count(value) == 1 && other == op && args.iter().zip(other_args).all(|(&a, &b)| same_value(f, a, b))
        };
        let is_available = |&arg: &Value| {
            literal(f, arg).is_some()
                || (f.value_block(arg) != block && dominators.dominates(f.value_block(arg), block))
        };
        if !passed.iter().all(is_alike) || !args.iter().all(is_available) || !is_speculatable(f, first) {
            continue;
        }
        let flags = passed.iter().fold(f.inst_flags(first), |flags, &value| flags & value_flags(f, value));
        let (facts, at) = (Facts { flags, ..f.facts(first) }, f.first_inst(block).unwrap_or_default());
        let args: Values =
            args.into_iter().map(|arg| literal(f, arg).map_or(arg, |op| f.before(at).value(op, &[]))).collect();
        let value = f.before(at).with_facts(facts).value(op, &args);
        f.remark(first, "computed once what every way into a block did");
        f.replace_uses(param, value);
        merged.push(param);
    }
    if !merged.is_empty() {
        f.remove_params(&merged);
    }
    merged.len()
}
