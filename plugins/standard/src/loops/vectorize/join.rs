//! Putting stages ahead of a counted loop. The loop stays, to run the iterations that are left over, and all of them
//! when there are few or when its arrays turn out to overlap:
//!
//! ```text
//! ahead: enough iterations, and no overlap? -> (enough left? -> stage)... -> any left? -> exit
//!                                          \-> the loop* <------------------/
//! ```

use super::plan::Plan;
use super::roles::Role;
use super::stage::{Design, Stage, open_block};
use crate::loops::simple_loop::SimpleLoop;
use crate::support::branches::{edge_args, sibling};
use crate::support::values::*;
use gantry_plugin::*;

/// How a value of the last iteration is known without running that.
enum Last {
    /// It is what this parameter would be in one more.
    Next(usize),
    Affine(Sum),
}

/// Only the first stage repeats. None runs unless there are `least` iterations.
pub fn join(f: &mut Function, design: Design, trips: &Trips, stages: &[Stage], least: usize) {
    let Design { this_loop, plan, .. } = design;
    let (ahead, starts, position) =
        (this_loop.before(f), edge_args(f, this_loop.entry), f.facts(stages[0].finish).position);
    let last = |f: &Function, value: Value| match f.edge_args(trips.back).iter().position(|&next| next == value) {
        Some(index) => Some(Last::Next(index)),
        None => is_word(f.ty(value)).then(|| f.evolution(this_loop.loops, this_loop.id, value))?.map(Last::Affine),
    };
    let exit = f.split_edge(sibling(f, trips.back));
    let mut copies = Copies::of(f, this_loop.blocks());
    let escaping = copies.escaping().filter(|&value| literal(f, value).is_none());
    let lasts: Option<Vec<(Value, Last)>> = escaping.map(|value| Some((value, last(f, value)?))).collect();

    let (repeats, is_exact) = trips.build(f, this_loop.before(f));
    // Other values are known only if the loop itself runs the last iteration.
    let total = if lasts.is_some() { f.before(ahead).binary_imm(Opcode::Iadd, repeats, 1) } else { repeats };
    let is_enough = f.before(ahead).icmp_imm(IntCC::Uge, total, least as i64);
    let mut may_start = f.before(ahead).band(is_enough, is_exact);
    if plan.selection.is_some() {
        let is_numbered = f.before(ahead).icmp_imm(IntCC::Ule, total, i32::MAX.into());
        may_start = f.before(ahead).band(may_start, is_numbered);
    }
    may_start = design.schedule.tests.build(f, ahead, repeats, may_start);

    let mut first = Values::from_slice(&[f.before(ahead).iconst(Type::I64, 0)]);
    first.extend(plan.carried().map(|index| starts[index]));
    let mut entries = Vec::new();
    let afters: Vec<Inst> = [ahead].into_iter().chain(stages.iter().map(|stage| stage.finish)).collect();
    for after in afters {
        let end = open_block(f, f.block_of(after), position);
        for &value in &first {
            f.add_param(f.block_of(end), f.ty(value));
        }
        entries.push(end);
    }
    for (index, stage) in stages.iter().enumerate() {
        let (entry, next, factor) = (entries[index], f.block_of(entries[index + 1]), stage.factor as i64);
        let state = Values::from_slice(f.params(f.block_of(entry)));
        let mut build = f.before(entry);
        let end = if index == 0 {
            build.binary_imm(Opcode::Band, total, -factor)
        } else {
            build.binary_imm(Opcode::Iadd, state[0], factor)
        };
        let runs = match index {
            0 if least >= stage.factor => build.iconst(Type::I8, 1),
            0 => end,
            _ => build.binary_imm(Opcode::Band, total, factor),
        };
        let mut args = state.clone();
        args.insert(1, end);
        f.rewrite(entry).brif(runs, (stage.setup, &args), (next, &state));
        let mut results = stage.results.clone();
        results.insert(0, end);
        f.rewrite(stage.finish).jump(next, &results);
    }

    let finish = entries[stages.len()];
    let state = Values::from_slice(f.params(f.block_of(finish)));
    let mut resumed = counters_after(f, this_loop, plan, finish, state[0]);
    plan.carried().zip(&state[1..]).for_each(|(index, &value)| resumed[index] = value);
    if let Some(lasts) = lasts {
        for (value, last) in lasts {
            let stand_in = match last {
                Last::Next(index) => resumed[index],
                Last::Affine(sum) => {
                    let start = f.before(finish).sum(&sum.start());
                    after(f, finish, start, &sum.stride(plan.id), repeats, f.ty(value))
                }
            };
            copies.provide(value, f.block_of(finish), stand_in);
        }
        let has_more = f.before(finish).icmp(IntCC::Ne, state[0], total);
        f.rewrite(finish).brif(has_more, (this_loop.header, &resumed), (exit, &[]));
    } else {
        f.rewrite(finish).jump(this_loop.header, &resumed);
    }
    let start = f.block_of(entries[0]);
    f.rewrite(ahead).brif(may_start, (start, &first), (this_loop.header, &starts));
    copies.mend(f);
}

/// Builds, before `at`, the arguments of the header with its counters moved on by some iterations.
pub fn counters_after(f: &mut Function, this_loop: &SimpleLoop, plan: &Plan, at: Inst, iterations: Value) -> Values {
    let mut args = edge_args(f, this_loop.entry);
    for (arg, role) in args.iter_mut().zip(&plan.roles) {
        if let Role::Counter(step) = role {
            *arg = after(f, at, *arg, step, iterations, f.ty(*arg));
        }
    }
    args
}

fn after(f: &mut Function, at: Inst, start: Value, step: &Sum, iterations: Value, ty: Type) -> Value {
    let step = f.before(at).sum(step);
    let travel = f.before(at).imul(iterations, step);
    let [start, travel] = [start, travel].map(|value| resize(f, at, value, ty, Opcode::Uextend));
    f.before(at).iadd(start, travel)
}
