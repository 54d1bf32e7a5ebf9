//! Replaces a loop that runs a small, constant number of times with that many copies of its body.

use super::induction::Test;
use super::simple_loop::{SimpleLoop, for_each_loop};
use super::vectorize;
use crate::support::branches::{keep_only, redirect};
use crate::support::heat::Heat;
use crate::support::immediates::lacks_constant;
use crate::support::memory::Memory;
use crate::support::values::*;
use gantry_plugin::copies::can_copy;
use gantry_plugin::*;

const MOST_ITERATIONS: usize = 16;
/// A loop that would grow by more is better left to the vectorizer.
const SMALL_GROWTH: usize = 48;

pub fn pass() -> Pass {
    Pass::with_state("unroll", "Unrolls loops with a small, constant number of iterations", |options| {
        let limit = options.int_option("size").max(0) as usize;
        move |f: &mut Function, _: &Module| {
            // Preparing the loops is a change, after which a level simplifies the whole function again.
            if !has_short_loop(f) {
                return;
            }
            let (heat, mut memory) = (Heat::of(f), None);
            let limit = |this_loop: &SimpleLoop| if heat.is_idle(this_loop.header) { 0 } else { limit };
            count(c"unrolled", for_each_loop(f, |f, this_loop| unroll(f, &this_loop, limit(&this_loop), &mut memory)));
        }
    })
    .int_option("size", 48, "the most instructions that unrolling may add")
    .parallel()
    .asks_hooks()
}

fn has_short_loop(f: &Function) -> bool {
    let loops = f.loops();
    let iterations = |id: Loop| {
        let this_loop = SimpleLoop::of(f, &loops, id)?;
        Test::of(f, &this_loop)?.constant_count(MOST_ITERATIONS)
    };
    loops.all().any(|id| loops.is_innermost(id) && iterations(id).is_some())
}

fn unroll(f: &mut Function, this_loop: &SimpleLoop, limit: usize, memory: &mut Option<Memory>) -> Option<()> {
    let (back, exit) = this_loop.latch(f).filter(|_| this_loop.is_innermost())?;
    let iterations = Test::of(f, this_loop)?.constant_count(MOST_ITERATIONS)?;
    let growth = (iterations * remaining_cost(f, this_loop)).saturating_sub(this_loop.cost(f));
    let has_calls = this_loop.insts(f).any(|inst| is_real_call(f, inst));
    let limit = if has_calls { 0 } else { limit };
    // An intrinsic's immediate may follow from the counter.
    let is_needed = this_loop.insts(f).any(|inst| lacks_constant(f, inst));
    let limit = if is_needed { usize::MAX } else { limit };
    let is_possible = this_loop.blocks().iter().all(|&block| can_copy(f, block));
    let fits = is_possible && growth <= limit;
    let is_for_vectors = fits && growth > SMALL_GROWTH && !is_needed && vectorize::is_candidate(f, this_loop, memory);
    let mut unrolls = fits && !is_for_vectors;
    if is_possible && !is_needed && has_hooks() {
        let features = [
            (c"iterations", iterations as i64),
            (c"cost", this_loop.cost(f) as i64),
            (c"growth", growth as i64),
            (c"limit", limit as i64),
            (c"depth", this_loop.loops.depth(this_loop.id).into()),
            (c"has_calls", has_calls.into()),
            (c"is_cold", f.is_cold(this_loop.header).into()),
            (c"suits_vectors", vectorize::is_candidate(f, this_loop, memory).into()),
        ];
        unrolls = f.decide(this_loop.place(f), &features, unrolls.into(), 1) == 1;
    }
    if !unrolls {
        match (fits, is_for_vectors) {
            (false, _) => f.missed(this_loop.place(f), format_args!("unrolling would add {growth} instructions")),
            (true, true) => f.missed(this_loop.place(f), "the loop is left to be vectorized"),
            (true, false) => f.missed(this_loop.place(f), "a hook decided against unrolling"),
        }
        return None;
    }
    f.remark(this_loop.place(f), format_args!("unrolled all {iterations} iterations of a loop"));
    let latch = this_loop.blocks().iter().position(|&block| block == f.edge_from(back))?;
    let mut copies = Copies::of(f, this_loop.blocks());
    let (mut way_in, back_index) = (this_loop.entry, f.edge_index(back));
    let mut onward = vec![exit];
    for _ in 1..iterations {
        let blocks = copies.add(f);
        redirect(f, way_in, blocks[0]);
        way_in = f.edge(f.terminator(blocks[latch]), back_index);
        onward.push(way_in);
    }
    redirect(f, way_in, this_loop.header);
    copies.mend(f);
    onward.into_iter().for_each(|edge| keep_only(f, edge));
    Some(())
}

/// What an iteration costs once its counters are constants, and whatever follows from them has been folded.
fn remaining_cost(f: &Function, this_loop: &SimpleLoop) -> usize {
    let counts_from_constant = |&param: &Value| {
        this_loop.counter(f, param).is_some_and(|counter| literal(f, this_loop.start(f, counter)).is_some())
    };
    let mut folded: Vec<Value> = f.params(this_loop.header).iter().copied().filter(counts_from_constant).collect();
    let mut total = 0;
    for inst in this_loop.insts(f).filter(|&inst| !is_literal(f.opcode(inst))) {
        let (opcode, args) = (f.opcode(inst), f.args(inst));
        let is_folded =
            |arg: &Value| literal(f, *arg).is_some() || folded.iter().rev().take(32).any(|known| known == arg);
        if args.iter().all(is_folded) && !opcode.is_call() && opcode.address_index().is_none() {
            folded.extend(f.results(inst));
        } else if !(opcode == Opcode::Iadd && f.op(inst).ty == Type::I64 && args.iter().any(is_folded)) {
            total += cost(f, inst);
        }
    }
    total
}
