//! Removes blocks, branches and block parameters that do nothing.

use crate::support::branches::*;
use crate::support::values::*;
use gantry_plugin::condition::only_entry;
use gantry_plugin::*;

const MOST_SWEEPS: usize = 8;

pub fn pass() -> Pass {
    Pass::function("simplify-cfg", "Merges blocks and removes needless branches", run).parallel()
}

fn run(f: &mut Function, _: &Module) {
    let (before, first) = (f.blocks().count(), f.terminator(f.entry()));
    let has_settled = (0..MOST_SWEEPS).any(|_| {
        f.remove_unreachable_blocks();
        !sweep(f)
    });
    if !has_settled {
        f.missed(first, "needless blocks may remain: the sweeps exceed the budget");
    }
    let removed = before.saturating_sub(f.blocks().count());
    if removed > 0 {
        f.remark(first, format_args!("removed blocks: {removed}"));
    }
    count(c"blocks", removed);
}

/// Says whether another sweep may find more.
fn sweep(f: &mut Function) -> bool {
    let dominators = f.dominators();
    let mut is_header = Map::new(f.block_count(), false);
    for &block in dominators.order() {
        is_header[block] = f.predecessors(block).any(|from| dominators.rank(from) >= dominators.rank(block));
    }
    // Parameters and jumps go while every block can still be reached, which makes a parameter's only value dominate it.
    let mut again = false;
    for &block in dominators.order() {
        again |= remove_trivial_params(f, block, |_, _| true) > 0 && is_header[block];
    }
    for &block in dominators.order().iter().rev() {
        let joins_loops = |to: Block| is_header[block] || (is_header[to] && f.incoming_count(block) > 1);
        if block != f.entry() && forwarding_edge(f, block).is_some_and(|edge| !joins_loops(f.edge_to(edge))) {
            bypass(f, block);
        }
    }
    for &block in dominators.order() {
        if f.has_block(block) && only_entry(f, block).is_some_and(|edge| f.opcode(f.edge_branch(edge)) == Opcode::Jump)
        {
            let (from, is_cold) = (f.edge_from(incoming(f, block)[0]), f.is_cold(block));
            f.merge_block(block);
            if is_cold && from != f.entry() {
                f.set_cold(from, true);
            }
        }
    }
    let edits = f.edits();
    for &block in dominators.order() {
        if f.has_block(block) {
            simplify_branch(f, f.terminator(block));
        }
    }
    if f.edits() != edits {
        f.remove_unreachable_blocks();
    }
    again || f.edits() != edits
}

/// The edge of a block that does nothing but pass its parameters and constants on.
fn forwarding_edge(f: &Function, block: Block) -> Option<Edge> {
    let jump = f.terminator(block);
    let is_passed_only = |value: Value| f.users(value).all(|user| user == jump);
    let is_idle = f.opcode(jump) == Opcode::Jump
        && f.insts(block).all(|inst| inst == jump || (is_literal(f.opcode(inst)) && is_passed_only(f.result(inst))))
        && f.params(block).iter().all(|&param| is_passed_only(param));
    is_idle.then(|| f.edge(jump, 0))
}

fn bypass(f: &mut Function, block: Block) {
    let onward = f.edge(f.terminator(block), 0);
    let (to, passed) = (f.edge_to(onward), edge_args(f, onward));
    for edge in incoming(f, block) {
        // An edge of a table that passes values gets a block of its own in the end, so those had better share this
        // one.
        let branch = f.edge_branch(edge);
        let is_kept = match f.opcode(branch) {
            Opcode::BrTable => !passed.is_empty(),
            Opcode::Brif => f.is_cold(block) && !f.is_cold(to),
            _ => false,
        };
        if is_kept {
            continue;
        }
        let mut args = passed.clone();
        for arg in &mut args {
            if f.value_block(*arg) == block {
                *arg = match literal(f, *arg) {
                    Some(op) => f.before(branch).value(op, &[]),
                    None => f.edge_args(edge)[f.value_index(*arg)],
                };
            }
        }
        f.set_edge(edge, to, &args);
    }
    if f.incoming_count(block) == 0 {
        f.remove_block(block);
    }
}

fn simplify_branch(f: &mut Function, branch: Inst) {
    if !matches!(f.opcode(branch), Opcode::Brif | Opcode::BrTable) {
        return;
    }
    if let Some(constant) = f.int_constant(f.args(branch)[0]) {
        return keep_only(f, edge_taken(f, branch, constant));
    }
    let is_impossible = |edge: Edge| f.first_inst(f.edge_to(edge)).is_some_and(|first| is_unreachable_trap(f, first));
    let is_in_range = f.inst_flags(branch).contains(InstFlags::INDEX_IN_RANGE);
    let mut possible = f.edges(branch).skip(is_in_range.into()).filter(|&edge| !is_impossible(edge));
    let first = possible.next().unwrap_or(f.edge(branch, 0));
    let is_like_first = |edge: Edge| {
        f.edge_to(edge) == f.edge_to(first)
            && f.edge_args(edge).iter().zip(f.edge_args(first)).all(|(&a, &b)| same_value(f, a, b))
    };
    if possible.all(is_like_first) {
        keep_only(f, first);
    } else if f.opcode(branch) == Opcode::BrTable && !is_in_range && is_impossible(f.edge(branch, 0)) {
        f.set_inst_flags(branch, InstFlags::INDEX_IN_RANGE);
    }
}
