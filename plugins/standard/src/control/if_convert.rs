//! If-conversion: a branch around a few cheap instructions becomes a `select`, and two tests that bound one value
//! become one.

use crate::support::branches::{edge_args, is_unlikely, sibling};
use crate::support::heat::is_predictable;
use crate::support::values::*;
use gantry_plugin::condition::{Condition, Operand, interval};
use gantry_plugin::*;

pub fn pass() -> Pass {
    Pass::with_state("if-convert", "Replaces short branches with selects", |options| {
        let limit = options.int_option("size").max(0) as usize;
        move |f: &mut Function, _: &Module| run(f, limit)
    })
    .int_option("size", 4, "the most instructions, selects included, that may take a branch's place")
    .parallel()
}

fn run(f: &mut Function, limit: usize) {
    f.remove_unreachable_blocks();
    let ends = f.dominators().order().iter().rev().map(|&block| f.terminator(block)).collect::<Vec<_>>();
    let is_choice = |f: &Function, branch: Inst| f.opcode(branch) == Opcode::Brif;
    // Bounds go first, before the inner of two tests can become a select.
    let joins = |&&branch: &&Inst| {
        is_choice(f, branch) && f.edges(branch).any(|edge| join_bounds(f, edge, limit > 0).is_some())
    };
    count(c"joined", ends.iter().filter(joins).count());
    count(
        c"converted",
        ends.iter().filter(|&&branch| is_choice(f, branch) && convert(f, branch, limit).is_some()).count(),
    );
}

/// One side of a branch: the block that only it runs, if any, and the edge on which it meets the other side.
struct Arm {
    block: Option<Block>,
    exit: Edge,
    cost: usize,
}

fn arm(f: &Function, edge: Edge, limit: usize) -> Arm {
    let block = f.edge_to(edge);
    let jump = f.terminator(block);
    let is_movable = f.incoming_count(block) == 1
        && f.params(block).is_empty()
        && f.opcode(jump) == Opcode::Jump
        && costs_at_most(f, block, limit)
        && f.insts(block).all(|inst| inst == jump || (is_speculatable(f, inst) && !is_slow(f, inst)));
    if is_movable {
        Arm { block: Some(block), exit: f.edge(jump, 0), cost: block_cost(f, block) }
    } else {
        Arm { block: None, exit: edge, cost: 0 }
    }
}

fn is_slow(f: &Function, inst: Inst) -> bool {
    let op = f.op(inst);
    op.opcode.is_division() || op.opcode == Opcode::TlsValue || (!is_literal(op.opcode) && !is_word(op.ty))
}

fn convert(f: &mut Function, branch: Inst, limit: usize) -> Option<()> {
    let limit = if is_predictable(f, branch) { 0 } else { limit };
    let (tested, arms) = (f.args(branch)[0], [0, 1].map(|index| arm(f, f.edge(branch, index), limit)));
    let join = f.edge_to(arms[0].exit);
    if join != f.edge_to(arms[1].exit) || f.edges(branch).any(|edge| is_unlikely(f, edge)) {
        return None;
    }
    let (mut args, others) = (edge_args(f, arms[0].exit), edge_args(f, arms[1].exit));
    let mut total = arms[0].cost + arms[1].cost;
    for ((&a, &b), &param) in args.iter().zip(&others).zip(f.params(join)).filter(|&((&a, &b), _)| !same_value(f, a, b))
    {
        // The branch on a state would be as hard to predict as this one, and would have to wait for the select.
        if (f.int_constant(a).is_some() || f.int_constant(b).is_some()) && is_state(f, param, 3) {
            return None;
        }
        if finds_next_operand(f, param, tested) {
            f.missed(
                branch,
                "the branch stays: with a select, the next iteration's load would wait for this comparison",
            );
            return None;
        }
        // Any other choice between floating-point numbers is compiled to a branch again.
        let is_extreme =
            || binary(f, tested, Opcode::Fcmp).is_some_and(|compared| compared == (a, b) || compared == (b, a));
        let has_select = is_word(f.ty(a)) || (matches!(f.ty(a), Type::F32 | Type::F64) && is_extreme());
        if !has_select {
            return None;
        }
        total += 1;
    }
    if total > limit {
        return None;
    }
    arms.iter().flat_map(|arm| arm.block).for_each(|block| speculate(f, block, branch));
    for (arg, other) in args.iter_mut().zip(others) {
        if !same_value(f, *arg, other) {
            *arg = f.before(branch).select(tested, *arg, other);
        }
    }
    f.remark(branch, "replaced a branch with selects");
    f.rewrite(branch).jump(join, &args);
    arms.iter().flat_map(|arm| arm.block).for_each(|block| f.remove_block(block));
    // A short result may be the arm of an outer branch.
    if f.incoming_count(join) == 1 && join != f.block_of(branch) && costs_at_most(f, join, limit) {
        f.merge_block(join);
    }
    Some(())
}

/// Whether a parameter is passed on to a later block, which branches on it or on its comparison with a constant.
fn is_state(f: &Function, param: Value, depth: u32) -> bool {
    let is_branch = |user: Inst| f.opcode(user).is_branch();
    let steers = |at: Use| match (f.opcode(f.user(at)), f.args(f.user(at))) {
        (Opcode::Icmp, &[_, bound]) => f.int_constant(bound).is_some() && f.users(f.result(f.user(at))).any(is_branch),
        _ => is_branch(f.user(at)) && f.use_edge(at).is_none(),
    };
    let mut later = f.uses(param).take(8).filter_map(|at| Some(f.params(f.edge_to(f.use_edge(at)?))[f.use_index(at)]));
    depth > 0 && later.any(|next| f.uses(next).take(8).any(steers) || is_state(f, next, depth - 1))
}

/// Whether a choice leads, round a loop, to the address of a floating-point number that decides it, as in a heap. Such a
/// comparison is slow, and past a branch the processor can start the next load on a guess.
fn finds_next_operand(f: &Function, param: Value, tested: Value) -> bool {
    let Some((a, b)) = binary(f, tested, Opcode::Fcmp).filter(|_| is_word(f.ty(param))) else { return false };
    let (mut reached, mut done) = (vec![param], 0);
    while let Some(&value) = reached.get(done).filter(|_| done < 32) {
        for at in f.uses(value).take(8) {
            let next = f.use_edge(at).map_or(f.result(f.user(at)), |edge| f.params(f.edge_to(edge))[f.use_index(at)]);
            if (next == a || next == b) && f.opcode(f.user(at)) == Opcode::Load {
                return true;
            }
            if next != Value::NONE && is_word(f.ty(next)) && !reached.contains(&next) {
                reached.push(next);
            }
        }
        done += 1;
    }
    false
}

/// Moves all but a block's terminator to before `at`.
fn speculate(f: &mut Function, block: Block, at: Inst) {
    while let Some(inst) = f.first_inst(block).filter(|&inst| inst != f.terminator(block)) {
        move_speculatively(f, inst, at);
    }
}

/// Where `edge` leads to nothing but a test of the other bound, tests both bounds at once.
fn join_bounds(f: &mut Function, edge: Edge, takes_equalities: bool) -> Option<()> {
    let (first, inner, outside) = (f.edge_branch(edge), f.edge_to(edge), sibling(f, edge));
    let second = f.terminator(inner);
    if f.incoming_count(inner) != 1
        || !f.params(inner).is_empty()
        || f.opcode(second) != Opcode::Brif
        || !costs_at_most(f, inner, 2)
    {
        return None;
    }
    let is_like_outside = |other: &Edge| {
        f.edge_to(*other) == f.edge_to(outside)
            && f.edge_args(*other).iter().zip(f.edge_args(outside)).all(|(&a, &b)| same_value(f, a, b))
    };
    let inside = sibling(f, f.edges(second).find(is_like_outside)?);
    let condition = |edge: Edge| {
        let tested = Some(f.args(f.edge_branch(edge))[0]).filter(|&tested| is_word(f.ty(tested)))?;
        Some(if f.edge_index(edge) == 0 { Condition::of(f, tested) } else { Condition::of(f, tested).inverse() })
    };
    let conditions = (condition(edge)?, condition(inside)?);
    let neighbours = || all_but_neighbours(conditions).filter(|_| takes_equalities);
    let (value, low, high) = interval(f, conditions.0, conditions.1).or_else(neighbours)?;
    if !f.insts(inner).all(|inst| inst == second || is_speculatable(f, inst)) {
        return None;
    }
    speculate(f, inner, first);
    let distance = f.before(first).binary_imm(Opcode::Iadd, value, low.wrapping_neg());
    let is_inside = f.before(first).icmp_imm(IntCC::Ule, distance, high.wrapping_sub(low));
    let [(then, then_args), (otherwise, other_args)] =
        [inside, outside].map(|edge| (f.edge_to(edge), edge_args(f, edge)));
    f.remark(first, "joined the tests of two bounds");
    let chance = f.measured_chance(edge).map(|first| first * f.measured_chance(inside).unwrap_or(0.0));
    let total = f.weights(first).iter().sum::<u64>() as f64;
    f.rewrite(first).brif(is_inside, (then, &then_args), (otherwise, &other_args));
    if let Some(chance) = chance {
        f.set_weights(first, &[chance, 1.0 - chance].map(|share| (share * total).ceil() as u64));
    }
    f.remove_block(inner);
    Some(())
}

/// If the conditions say that a value is neither of two neighbouring numbers, the interval that wraps round those.
fn all_but_neighbours((first, second): (Condition, Condition)) -> Option<(Value, i64, i64)> {
    let (Operand::Constant(a), Operand::Constant(b)) = (first.right, second.right) else { return None };
    let are_alike = first.left == second.left && [first.code, second.code] == [IntCC::Ne; 2];
    (are_alike && a.abs_diff(b) == 1).then_some((first.left, a.max(b).wrapping_add(1), a.min(b).wrapping_sub(1)))
}
