//! Lets hooks choose how many iterations a round does, among the choices that are correct.

use super::plan::{Limits, Plan};
use super::{Attempt, best_attempt, can_double, lengthen};
use crate::loops::simple_loop::SimpleLoop;
use crate::support::memory::Memory;
use crate::vectors::Outcome;
use gantry_plugin::*;

/// The least limits within which a hook may demand vectors.
const CHECKS: usize = 12;
const SIZE: usize = 400;

/// The limits under which the vectorizer does what the hooks want. Rounds are built to be measured, and removed again.
pub fn ask(f: &mut Function, this_loop: &SimpleLoop, memory: &mut Option<Memory>, limits: Limits) -> Outcome<Limits> {
    let (checks, size) = (limits.checks.max(CHECKS), limits.size.max(SIZE));
    let open = Limits { checks, size, is_thorough: true, demand: Some(usize::MAX) };
    let Ok(plan) = Plan::of(f, this_loop, memory, open) else { return Ok(limits) };
    let Ok(Attempt { schedule, stage, .. }) = best_attempt(f, this_loop, &plan, open) else { return Ok(limits) };
    let most = if can_double(&plan, &stage) { 2 * stage.factor } else { stage.factor };
    let features = [
        (c"iterations", plan.count().map_or(0, |count| i64::try_from(count).unwrap_or(i64::MAX))),
        (c"cost", this_loop.cost(f) as i64),
        (c"scalar_time", plan.scalar_cost().into()),
        (c"factor", stage.factor as i64),
        (c"round_time", stage.cost.into()),
        (c"overhead", stage.overhead.into()),
        (c"overlap_tests", schedule.tests.count() as i64),
        (c"depth", this_loop.loops.depth(this_loop.id).into()),
        (c"takes_much_code", plan.takes_much_code().into()),
        (c"is_thorough", limits.is_thorough.into()),
        (c"is_cold", f.is_cold(this_loop.header).into()),
    ];
    stage.remove(f);
    let own = own_factor(f, this_loop, memory, limits).unwrap_or(0);
    match f.decide(this_loop.place(f), &features, own as i64, most.max(own) as i64) as usize {
        answer if answer == own => Ok(limits),
        0 => Err("a hook decided so"),
        answer => Ok(Limits { demand: Some(answer), ..open }),
    }
}

fn own_factor(f: &mut Function, this_loop: &SimpleLoop, memory: &mut Option<Memory>, limits: Limits) -> Outcome<usize> {
    let plan = Plan::of(f, this_loop, memory, limits)?;
    let best = best_attempt(f, this_loop, &plan, limits)?;
    let stage = lengthen(f, this_loop, &plan, limits, best).stage;
    let factor = stage.factor;
    stage.remove(f);
    Ok(factor)
}
