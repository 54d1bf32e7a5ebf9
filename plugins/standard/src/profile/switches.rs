//! Tests first for the values that a switch mostly has.
//!
//! A switch arrives as a tree of comparisons and tables on one value, and so does a chain of `if`s. A value that a profile
//! shows to be common, and that takes long to reach its case, gets a comparison of its own ahead of the tree.

use crate::support::branches::{edge_args, edge_taken, keep_only, sibling};
use crate::support::values::*;
use gantry_plugin::fold::evaluate;
use gantry_plugin::*;

/// In comparisons, with the load and the indirect jump, which is harder to predict.
const TABLE_COST: f64 = 2.0;
/// In comparisons for each run of the switch.
const LEAST_GAIN: f64 = 0.3;
const MOST_TESTS: usize = 3;
const DEEPEST: usize = 64;
const LONGEST_TEST: usize = 8;
const LONGEST_FORMULA: u32 = 5;

pub fn pass() -> Pass {
    Pass::function("order-switches", "Tests first for the values that a switch mostly has", run).parallel()
}

fn run(f: &mut Function, _: &Module) {
    if f.counts().is_none() {
        return;
    }
    f.remove_unreachable_blocks();
    let frequencies = f.frequencies();
    let is_root = |&block: &Block| {
        let above = f.predecessors(block).next().and_then(|from| subject(f, from));
        frequencies.is_hot(block) && above.is_none_or(|value| !continues_tree(f, block, value))
    };
    let roots: Vec<_> = f.blocks().filter(is_root).filter_map(|block| Some((block, subject(f, block)?))).collect();
    for (mut root, value) in roots {
        for _ in 0..MOST_TESTS {
            if !f.has_block(root) || subject(f, root) != Some(value) {
                break;
            }
            let Some(case) = best_case(f, root, value) else { break };
            let Some(path) = path_of(f, root, value, case.constant) else { break };
            let percent = 100.0 * case.share;
            f.remark(
                f.terminator(root),
                format_args!("{} is tested first, for {percent:.0}% of the runs", case.constant),
            );
            root = test_first(f, value, case, &path);
            count(c"tests", 1);
        }
    }
}

/// Follows conversions and constant differences back. Gives the value that they start from, and how much less this is.
fn origin(f: &Function, mut value: Value) -> (Value, i64) {
    let mut less = 0i64;
    for _ in 0..LONGEST_FORMULA {
        let (op, args) = f.definition(value);
        match (op.opcode, args.get(1).and_then(|&amount| f.int_constant(amount))) {
            (Opcode::Uextend | Opcode::Sextend | Opcode::Ireduce, _) if is_word(f.ty(args[0])) => {}
            (Opcode::Isub, Some(amount)) => less = less.wrapping_add(amount),
            (Opcode::Iadd, Some(amount)) => less = less.wrapping_sub(amount),
            _ => break,
        }
        value = args[0];
    }
    (value, less)
}

/// What a branch looks up in a table, or compares with a constant.
fn tested(f: &Function, branch: Inst) -> Option<Value> {
    let &[value] = f.args(branch) else { return None };
    let tested = match (f.opcode(branch), f.definition(value)) {
        // A computed `goto` jumps straight to its address.
        (Opcode::BrTable, (op, _)) if op.intrinsic() != Some(Intrinsic::LabelIndex) => value,
        (Opcode::Brif, (Op { opcode: Opcode::Icmp, .. }, &[left, right])) => f.int_constant(right).map(|_| left)?,
        (Opcode::Brif, _) => value,
        _ => return None,
    };
    Some(tested).filter(|&tested| is_word(f.ty(tested)))
}

fn subject(f: &Function, block: Block) -> Option<Value> {
    tested(f, f.terminator(block)).map(|value| origin(f, value).0)
}

fn continues_tree(f: &Function, block: Block, value: Value) -> bool {
    let is_part_of_test = |(index, inst): (usize, Inst)| {
        index < LONGEST_TEST && (inst == f.terminator(block) || f.effects(inst) == Effects::EMPTY && cost(f, inst) <= 1)
    };
    f.incoming_count(block) == 1
        && f.params(block).is_empty()
        && subject(f, block) == Some(value)
        && f.insts(block).enumerate().all(is_part_of_test)
}

/// The value of the subject for which a branch takes an edge, if there is just one.
fn only_constant(f: &Function, edge: Edge, ty: Type) -> Option<i64> {
    let (branch, index) = (f.edge_branch(edge), f.edge_index(edge));
    let (op, args) = f.definition(f.args(branch)[0]);
    let compared = match (f.opcode(branch), op.opcode) {
        (Opcode::BrTable, _) => index.checked_sub(1)? as i64,
        (_, Opcode::Icmp) if op.int_cc() == [IntCC::Eq, IntCC::Ne][index] => f.int_constant(args[1])?,
        (_, Opcode::Icmp) => return None,
        _ => (index == 1).then_some(0)?,
    };
    Some(ty.sign_extend(compared.wrapping_add(origin(f, tested(f, branch)?).1)))
}

#[derive(Clone, Copy)]
struct Case {
    constant: i64,
    /// Of the runs of the tree's root.
    share: f64,
    gain: f64,
}

fn best_case(f: &Function, root: Block, value: Value) -> Option<Case> {
    let (mut waiting, mut best) = (vec![(root, 1.0, 0.0)], None::<Case>);
    while let Some((block, reached, spent)) = waiting.pop() {
        let branch = f.terminator(block);
        let spent = spent + if f.opcode(branch) == Opcode::BrTable { TABLE_COST } else { 1.0 };
        let total: f64 = f.weights(branch).iter().map(|&weight| weight as f64).sum();
        for (edge, &weight) in f.edges(branch).zip(f.weights(branch)).filter(|&(_, &weight)| weight > 0) {
            let share = reached * weight as f64 / total;
            let gain = share * spent - 1.0;
            if continues_tree(f, f.edge_to(edge), value) && f.edge_to(edge) != root {
                waiting.push((f.edge_to(edge), share, spent));
            } else if gain > best.map_or(LEAST_GAIN, |best| best.gain) {
                best = only_constant(f, edge, f.ty(value)).map(|constant| Case { constant, share, gain }).or(best);
            }
        }
    }
    best
}

/// The edges that the tree takes for a constant. They are found by running its tests, so no guess above can be wrong.
fn path_of(f: &Function, root: Block, value: Value, constant: i64) -> Option<Vec<Edge>> {
    fn result(f: &Function, of: Value, given: (Value, i64), depth: u32) -> Option<i64> {
        if of == given.0 {
            return Some(given.1);
        }
        let def = f.def(of).filter(|&def| f.result(def) == of)?;
        f.int_constant(of).or_else(|| evaluate(f, def, |arg| result(f, arg, given, depth.checked_sub(1)?)))
    }
    let (mut block, mut path) = (root, Vec::new());
    while block == root && path.is_empty() || continues_tree(f, block, value) {
        if path.len() == DEEPEST {
            return None;
        }
        let branch = f.terminator(block);
        let edge = edge_taken(f, branch, result(f, f.args(branch)[0], (value, constant), LONGEST_FORMULA + 1)?);
        path.push(edge);
        block = f.edge_to(edge);
    }
    Some(path)
}

/// Gives the block where the tree then starts.
fn test_first(f: &mut Function, value: Value, case: Case, path: &[Edge]) -> Block {
    let (start, last) = (f.edge_from(path[0]), path[path.len() - 1]);
    let root_branch = f.edge_branch(path[0]);
    let runs: f64 = f.weights(root_branch).iter().map(|&weight| weight as f64).sum();
    let root = f.split_block(root_branch);
    if let Some(comparison) = own_comparison(f, root_branch).filter(|&comparison| f.result(comparison) != value) {
        f.move_inst(comparison, Place::before(root_branch));
    }
    let (test, mut reached) = (f.terminator(start), 1.0);
    for &edge in path {
        // The case may use what was computed on the way to it.
        let (block, branch) = (f.edge_from(edge), f.edge_branch(edge));
        let staying = [Some(branch), own_comparison(f, branch)];
        for inst in f.insts(block).filter(|&inst| !staying.contains(&Some(inst))).collect::<Vec<_>>() {
            move_speculatively(f, inst, test);
        }
        let chance = f.measured_chance(edge).unwrap_or(1.0);
        f.divert(edge, case.share / reached);
        reached *= chance;
    }
    let (to, args) = (f.edge_to(last), edge_args(f, last));
    let matches = f.before(test).icmp_imm(IntCC::Eq, value, case.constant);
    f.rewrite(test).brif(matches, (to, &args), (root, &[]));
    let taken = (runs * case.share) as u64;
    f.set_weights(test, &[taken.max(1), (runs as u64).saturating_sub(taken).max(1)]);
    if is_the_same_test(f, last, value, case.constant) {
        let block = f.edge_from(last);
        keep_only(f, sibling(f, last));
        let next = f.edge_to(f.edge(f.terminator(block), 0));
        // The rest of the tree stays in one piece.
        if continues_tree(f, next, value) {
            f.merge_block(next);
        }
    }
    root
}

/// The comparison that a branch tests, if nothing else uses it.
fn own_comparison(f: &Function, branch: Inst) -> Option<Inst> {
    let condition = f.args(branch)[0];
    f.def(condition).filter(|&def| f.opcode(def) == Opcode::Icmp && f.use_count(condition) == 1)
}

/// Whether no other value of the subject takes an edge.
fn is_the_same_test(f: &Function, edge: Edge, value: Value, constant: i64) -> bool {
    let branch = f.edge_branch(edge);
    f.opcode(branch) == Opcode::Brif
        && tested(f, branch) == Some(value)
        && only_constant(f, edge, f.ty(value)) == Some(constant)
}
