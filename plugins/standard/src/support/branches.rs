//! Edits of branches and block parameters.

use super::values::*;
use gantry_plugin::*;

pub use gantry_plugin::copies::redirect;

pub fn edge_args(f: &Function, edge: Edge) -> Values {
    Values::from_slice(f.edge_args(edge))
}

pub fn incoming(f: &Function, block: Block) -> Vec<Edge> {
    f.incoming(block).collect()
}

/// The edge that a `brif` or `br_table` takes for a constant.
pub fn edge_taken(f: &Function, branch: Inst, constant: i64) -> Edge {
    let index = match f.opcode(branch) {
        Opcode::Brif => usize::from(constant == 0),
        _ if (0..f.edges(branch).len() as i64 - 1).contains(&constant) => constant as usize + 1,
        _ => 0,
    };
    f.edge(branch, index)
}

/// Turns a branch into a jump along one of its edges.
pub fn keep_only(f: &mut Function, edge: Edge) {
    let (branch, to, args) = (f.edge_branch(edge), f.edge_to(edge), edge_args(f, edge));
    let tested = Values::from_slice(f.args(branch));
    f.rewrite(branch).jump(to, &args);
    remove_unused(f, tested);
}

/// Exchanges the edges of a `brif`.
pub fn swap_edges(f: &mut Function, branch: Inst) {
    let (first, second) = (f.edge(branch, 0), f.edge(branch, 1));
    let (to, args) = (f.edge_to(first), edge_args(f, first));
    f.set_edge(first, f.edge_to(second), &edge_args(f, second));
    f.set_edge(second, to, &args);
    let facts = f.facts(branch);
    if facts.probability != 0 {
        f.set_facts(branch, Facts { probability: 100 - facts.probability, ..facts });
    }
}

/// The other edge of a `brif`.
pub fn sibling(f: &Function, edge: Edge) -> Edge {
    f.edge(f.edge_branch(edge), 1 - f.edge_index(edge))
}

/// The instruction before which code runs only when an edge is taken. The edge is split if it has to be, and the
/// second result is the edge that then leads to its destination.
pub fn place_on_edge(f: &mut Function, edge: Edge) -> (Inst, Edge) {
    let mut jump = f.edge_branch(edge);
    if f.opcode(jump) != Opcode::Jump {
        let block = f.split_edge(edge);
        jump = f.terminator(block);
    }
    (jump, f.edge(jump, 0))
}

/// Whether the source or a heuristic says that an edge is rarely taken.
pub fn is_unlikely(f: &Function, edge: Edge) -> bool {
    let probability = f.facts(f.edge_branch(edge)).probability;
    let chance = if f.edge_index(edge) == 0 { probability } else { 100 - probability };
    f.is_cold(f.edge_to(edge)) || (probability != 0 && chance <= 10)
}

pub fn is_unreachable_trap(f: &Function, inst: Inst) -> bool {
    f.op(inst) == Op::trap(Trap::Unreachable)
}

/// Replaces a block's instructions from `first` on with a trap that says that control never gets there. The blocks
/// that used their results can then not be reached, and the caller removes those.
pub fn cut_off(f: &mut Function, first: Inst) {
    let trap = f.before(first).trap(Trap::Unreachable);
    while let Some(next) = f.next_inst(trap) {
        f.remove_inst(next);
    }
}

/// Removes each parameter that always gets one value, if `may_use` accepts that value, and says how many went.
pub fn remove_trivial_params(f: &mut Function, block: Block, may_use: impl Fn(&Function, Value) -> bool) -> usize {
    if f.params(block).is_empty() || f.incoming_count(block) == 0 {
        return 0;
    }
    let mut trivial = Values::new();
    for index in 0..f.params(block).len() {
        let param = f.params(block)[index];
        let mut args = f.incoming(block).map(|edge| f.edge_args(edge)[index]).filter(|&arg| arg != param);
        let only = args.next().filter(|&first| args.all(|arg| same_value(f, arg, first)));
        drop(args);
        let value = match only.map(|only| (only, literal(f, only))) {
            Some((_, Some(op))) => f.at_start(block).value(op, &[]),
            Some((only, None)) if may_use(f, only) => only,
            _ => continue,
        };
        f.replace_uses(param, value);
        trivial.push(param);
    }
    if !trivial.is_empty() {
        f.remove_params(&trivial);
    }
    trivial.len()
}
