//! Deletes a loop that has no effect and is sure to end, and computes the last values of its counters directly.

use super::induction::{Test, counted, value_after};
use super::simple_loop::{SimpleLoop, for_each_loop};
use crate::support::branches::edge_args;
use gantry_plugin::*;

pub fn pass() -> Pass {
    Pass::function("delete-loops", "Deletes loops that only count", run).parallel()
}

fn run(f: &mut Function, _: &Module) {
    let deleted = for_each_loop(f, |f, this_loop| {
        let test = counted(f, &this_loop).filter(|test| trips::surely_ends(f, &test.0))?;
        delete(f, &this_loop, &test)
    });
    if deleted > 0 {
        f.remove_unreachable_blocks();
    }
    count(c"deleted", deleted);
}

/// The loop must be known to end. Its block is left for the caller to remove.
pub fn delete(f: &mut Function, this_loop: &SimpleLoop, test: &Test) -> Option<()> {
    let is_idle = |inst: Inst| f.opcode(inst).is_branch() || f.effects(inst).is_removable();
    // With one block, no cycle can hide within it.
    if this_loop.blocks().len() > 1 || !this_loop.insts(f).all(is_idle) {
        return None;
    }
    let (_, exit) = this_loop.latch(f)?;
    let mut used: Vec<Value> =
        Copies::of(f, this_loop.blocks()).escaping().chain(f.edge_args(exit).iter().copied()).collect();
    used.sort_unstable();
    used.dedup();
    if !used.iter().all(|&value| this_loop.is_invariant(f, value) || this_loop.counter_behind(f, value).is_some()) {
        return None;
    }
    f.remark(this_loop.place(f), "deleted a loop that has no effect");
    let (at, repeats) = (this_loop.before(f), test.build_repeats(f, this_loop));
    let last_values: Vec<_> = (used.iter())
        .map(|&value| match this_loop.counter_behind(f, value) {
            Some((counter, distance)) => {
                let last = value_after(f, at, counter, this_loop.start(f, counter), repeats);
                f.before(at).binary_imm(Opcode::Iadd, last, distance)
            }
            None => this_loop.outside(f, value),
        })
        .collect();
    for (value, last) in used.into_iter().zip(last_values) {
        if this_loop.contains(f.value_block(value)) {
            f.replace_uses(value, last);
        }
    }
    f.set_edge(this_loop.entry, f.edge_to(exit), &edge_args(f, exit));
    Some(())
}
