//! Runs several iterations of a very short loop between its tests, where counting and branching are much of its work.

use super::detour::{Detour, advance};
use super::induction::{Test, counted};
use super::simple_loop::{SimpleLoop, for_each_busy_loop};
use crate::support::copies::Renaming;
use crate::support::values::*;
use gantry_plugin::copies::can_copy;
use gantry_plugin::*;

const MOST_COPIES: usize = 4;
/// The most that a hook may ask for.
const MOST_DEMANDED: i64 = 64;
/// A loop that runs fewer times would spend the gain on choosing between its two forms.
const FEWEST_ITERATIONS: u64 = 16;

pub fn pass() -> Pass {
    Pass::with_state("unroll-partly", "Repeats the body of a very short loop", |options| {
        let limit = options.int_option("size").max(0) as usize;
        move |f: &mut Function, _: &Module| {
            count(
                c"unrolled",
                for_each_busy_loop(f, FEWEST_ITERATIONS as f64, |f, this_loop| unroll(f, &this_loop, limit)),
            );
        }
    })
    .int_option("size", 16, "the most instructions that the repeated body may have")
    .parallel()
    .asks_hooks()
}

fn unroll(f: &mut Function, this_loop: &SimpleLoop, limit: usize) -> Option<()> {
    let &[block] = this_loop.blocks() else { return None };
    let test = counted(f, this_loop).filter(|_| can_copy(f, block))?;
    let factor =
        copies(f, this_loop, &test, limit).checked_ilog2().map(|power| 1 << power).filter(|&factor| factor > 1)?;
    f.remark(this_loop.place(f), format_args!("unrolled a loop {factor} times"));
    let mut detour = Detour::new(f, this_loop, &test);
    let latch = detour.open_block(f);
    let (header, params) = (f.block_of(latch), Values::from_slice(f.params(block)));
    let firsts: Values = params.iter().map(|&param| f.add_param(header, f.ty(param))).collect();
    let body: Vec<Inst> = f.insts(block).filter(|&inst| inst != f.terminator(block)).collect();
    let mut last = Renaming::default();
    for done in 0..factor {
        let mut copy = Renaming::default();
        for (index, (&param, &first)) in params.iter().zip(&firsts).enumerate() {
            let value = match this_loop.counter(f, param) {
                Some(counter) => advance(f, latch, &counter, first, done),
                None if done == 0 => first,
                None => last.get(f.edge_args(test.0.back)[index]),
            };
            copy.0.insert(param, value);
        }
        body.iter().for_each(|&inst| _ = copy.copy(f, inst, latch));
        last = copy;
    }
    detour.close_unrolled(f, (header, latch), &last, factor, &[]);
    Some(())
}

/// How many iterations are to run between two tests; 0 to leave the loop alone.
fn copies(f: &Function, this_loop: &SimpleLoop, test: &Test, limit: usize) -> usize {
    let (work, is_cold) = (work(f, this_loop), f.is_cold(this_loop.header));
    let fitting = work.map_or(0, |work| (limit / work.max(1)).min(MOST_COPIES));
    let own = if fitting < 2 || is_cold || is_brief(f, test) { 0 } else { 1 << fitting.ilog2() };
    if !has_hooks() {
        return own;
    }
    let features = [
        (c"iterations", i64::try_from(test.0.constant).unwrap_or(i64::MAX)),
        (c"cost", this_loop.cost(f) as i64),
        (c"work", work.map_or(-1, |work| work as i64)),
        (c"limit", limit as i64),
        (c"depth", this_loop.loops.depth(this_loop.id).into()),
        (c"is_brief", is_brief(f, test).into()),
        (c"is_cold", is_cold.into()),
    ];
    // The copies must not step all the way round the counter's type, or the new loop's test could not tell them apart.
    let counter = test.0.counter;
    let period = (mask(f.ty(counter.param)) >> counter.step.trailing_zeros()).min(MOST_DEMANDED as u64);
    f.decide(this_loop.place(f), &features, own as i64, (period as i64).max(own as i64)) as usize
}

/// What an iteration costs apart from counting and addressing; `None` if it waits for something slower than those.
fn work(f: &Function, this_loop: &SimpleLoop) -> Option<usize> {
    let is_slow =
        |inst: Inst| f.opcode(inst).is_call() || f.opcode(inst).is_division() || f.opcode(inst) == Opcode::Fdiv;
    let carries_float = f.params(this_loop.header).iter().any(|&param| f.ty(param).lane().is_float());
    if carries_float || this_loop.insts(f).any(is_slow) {
        return None;
    }
    let is_addressing =
        |inst: Inst| matches!(f.opcode(inst), Opcode::Iadd | Opcode::Ishl) && f.op(inst).ty == Type::I64;
    let total: usize = this_loop.insts(f).filter(|&inst| !is_addressing(inst)).map(|inst| cost(f, inst)).sum();
    Some(total.saturating_sub(2))
}

/// Whether a loop is known to be short, or takes up where another has stopped.
fn is_brief(f: &Function, Test(trips): &Test) -> bool {
    if trips.constant != 0 {
        return trips.constant < FEWEST_ITERATIONS;
    }
    let is_small = |value: Value| Range::of_value(f, value, 3).unsigned.1 < FEWEST_ITERATIONS;
    let resumes = f.param_of(trips.counter.start).is_some_and(|(block, _)| block != f.entry());
    resumes || (trips.bound.some().is_none_or(is_small) && is_small(trips.counter.start))
}
