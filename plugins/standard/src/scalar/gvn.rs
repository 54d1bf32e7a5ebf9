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
        merged += merge_equal_params(f, block);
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
