//! The loop vectorizer: does several iterations of an innermost loop at once.
//!
//! A [`Plan`] says what the loop does, a [`Recipe`] how vectors would do it, and a [`Schedule`] in which order they
//! touch memory. Each way is then built as a [`Stage`], and the one that costs least stays if it beats the scalar loop.

mod body;
mod followers;
mod hooks;
pub mod indices;
mod join;
mod plan;
mod recipe;
mod roles;
mod schedule;
mod search;
mod selection;
mod stage;
pub mod strides;

use super::simple_loop::{SimpleLoop, for_each_busy_loop};
use crate::support::memory::Memory;
use crate::support::target::{Processor, processor};
use crate::vectors::{CHUNK, Outcome, UNSUPPORTED, size};
use gantry_plugin::*;
use plan::{Limits, Plan};
use recipe::Recipe;
use roles::Role;
use schedule::Schedule;
use stage::{Design, Stage};

const TOO_LONG: &str = "it would take too much code at this level";
const NO_FASTER: &str = "it would be no faster";
/// A round that costs no more is doubled, so that counting the rounds takes less of its time.
const SHORT_ROUND: u32 = 8;
/// The most that a round may cost unless the pass is thorough: without tests for overlap, and with them.
const LONG_ROUND: u32 = 100;
const LONG_TESTED_ROUND: u32 = 30;

/// By a profile, on average.
const LEAST_TRIPS: f64 = 4.0;

pub fn pass() -> Pass {
    Pass::with_state("vectorize", "Runs several iterations of a loop at once in vectors", |options| {
        let [checks, size] = ["checks", "size"].map(|name| options.int_option(name).max(0) as usize);
        let limits = Limits { checks, size, is_thorough: options.bool_option("thorough"), demand: None };
        move |f: &mut Function, _: &Module| run(f, limits)
    })
    .int_option("checks", 2, "the most pairs of arrays to test for overlap at run time")
    .int_option("size", 80, "the most instructions in a loop")
    .bool_option("thorough", false, "also take the loops that need much code, and do remainders in smaller vectors")
    .parallel()
    .asks_hooks()
}

fn run(f: &mut Function, limits: Limits) {
    let mut memory = None;
    let vectorized = for_each_busy_loop(f, LEAST_TRIPS, |f, this_loop| {
        let place = this_loop.is_innermost().then(|| this_loop.place(f))?;
        followers::follow_counters(f, &this_loop);
        let limits = if has_hooks() { hooks::ask(f, &this_loop, &mut memory, limits) } else { Ok(limits) };
        let outcome = limits.and_then(|limits| {
            Plan::of(f, &this_loop, &mut memory, limits).and_then(|plan| vectorize(f, &this_loop, &plan, limits))
        });
        match &outcome {
            Ok(report) => f.remark(place, report),
            Err(why) => f.missed(place, format_args!("the loop is not vectorized: {why}")),
        }
        outcome.ok().map(drop)
    });
    count(c"vectorized", vectorized);
}

/// Whether a short loop is better vectorized than unrolled, given any number of tests for overlap.
pub fn is_candidate(f: &Function, this_loop: &SimpleLoop, memory: &mut Option<Memory>) -> bool {
    let limits = Limits { checks: usize::MAX, size: 200, is_thorough: false, demand: None };
    let Ok(plan) = Plan::of(f, this_loop, memory, limits) else { return false };
    let (count, locations) = (plan.count().unwrap_or(usize::MAX), &plan.body.locations);
    let walks = |location: usize| plan.is_dense(location) && count >= CHUNK / 2 / size(locations[location].ty).min(2);
    let is_dense = (0..locations.len()).all(|location| walks(location) || plan.stride(location) == Some(0));
    // Unrolled, its terms are packed all the same, and a loop around it folds their lanes only once.
    let is_inner_total = plan.groups.is_empty() && this_loop.loops.parent(this_loop.id).is_some();
    is_dense
        && !is_inner_total
        && Recipe::of(f, &plan, false).and_then(|recipe| Schedule::of(&plan, &recipe, 4)).is_ok()
}

/// One way to vectorize a loop.
struct Attempt {
    recipe: Recipe,
    schedule: Schedule,
    stage: Stage,
}

impl Attempt {
    fn is_faster_than(&self, other: &Attempt) -> bool {
        (self.stage.cost as usize) * other.stage.factor < (other.stage.cost as usize) * self.stage.factor
    }
}

fn best_attempt(f: &mut Function, this_loop: &SimpleLoop, plan: &Plan, limits: Limits) -> Outcome<Attempt> {
    let mut best = attempt(f, this_loop, plan, limits, false);
    let has_terms = plan.roles.iter().any(|role| matches!(role, Role::Total(total) if total.terms.len() > 1));
    if has_terms || plan.joint_totals().is_some() || plan.groups.iter().any(|group| group.len() > 1) {
        best = match (best, attempt(f, this_loop, plan, limits, true)) {
            (Ok(plain), Ok(packed)) => {
                let (better, worse) = if plain.is_faster_than(&packed) { (plain, packed) } else { (packed, plain) };
                worse.stage.remove(f);
                Ok(better)
            }
            (plain, packed) => packed.or(plain),
        };
    }
    best
}

fn vectorize(f: &mut Function, this_loop: &SimpleLoop, plan: &Plan, limits: Limits) -> Outcome<Report> {
    let best = best_attempt(f, this_loop, plan, limits)?;
    let Attempt { recipe, schedule, stage } = lengthen(f, this_loop, plan, limits, best);
    let design = Design { this_loop, plan, recipe: &recipe, schedule: &schedule };
    let mut stages = vec![stage];
    match plan.trips.as_ref().filter(|_| !plan.is_search()) {
        Some(trips) => {
            if limits.is_thorough && plan.selection.is_none() {
                add_remainders(f, design, &mut stages);
            }
            let least = if plan.selection.is_some() { 4 * stages[0].factor } else { stages[stages.len() - 1].factor };
            join::join(f, design, trips, &stages, least);
        }
        None => search::join(f, design, &stages[0]),
    }
    Ok(Report { factors: stages.iter().map(|stage| stage.factor).collect(), tests: schedule.tests.count() })
}

fn repeats(plan: &Plan, factor: usize) -> bool {
    !plan.is_search() && plan.count().is_none_or(|count| count >= 2 * factor)
}

/// Builds the longest rounds that are possible, and that pay.
fn attempt(f: &mut Function, this_loop: &SimpleLoop, plan: &Plan, limits: Limits, packs: bool) -> Outcome<Attempt> {
    let recipe = Recipe::of(f, plan, packs)?;
    if plan.is_search() {
        search::check(f, plan, &recipe)?;
    }
    let most = plan.count().unwrap_or(usize::MAX).min(plan.selection.map_or(usize::MAX, |_| selection::MOST_LANES));
    let most = if recipe.joint.is_some() { 1 } else { most.min(limits.demand.unwrap_or(most)) };
    let mut factor = recipe.natural_factor().min(1 << most.ilog2());
    let mut first_reason = None;
    while factor >= if packs { 1 } else { 2 } {
        match build(f, this_loop, plan, &recipe, limits, factor) {
            Ok((schedule, stage)) => return Ok(Attempt { recipe, schedule, stage }),
            // Shorter rounds seldom mend these, and building them takes time.
            Err(why @ (NO_FASTER | TOO_LONG | UNSUPPORTED)) if !limits.is_thorough => return Err(why),
            Err(why) => first_reason = first_reason.or(Some(why)),
        }
        factor /= 2;
    }
    Err(first_reason.unwrap_or("it has too few iterations"))
}

fn build(
    f: &mut Function,
    this_loop: &SimpleLoop,
    plan: &Plan,
    recipe: &Recipe,
    limits: Limits,
    factor: usize,
) -> Outcome<(Schedule, Stage)> {
    let schedule = Schedule::of(plan, recipe, factor)?;
    if schedule.tests.count() > limits.checks {
        return Err("too many of its arrays may overlap");
    }
    // AArch64 moves two words and steps in one instruction, so there these gain too little for the code ahead of them.
    let is_frugal = !limits.is_thorough && limits.demand.is_none() && processor(f) == Processor::Aarch64;
    let needs_preparing = || (schedule.tests.count() > 0 && plan.only_copies_words()) || plan.fills_by_odd_steps();
    if is_frugal && needs_preparing() {
        return Err(NO_FASTER);
    }
    let design = Design { this_loop, plan, recipe, schedule: &schedule };
    let stage = Stage::build(f, design, f.edge_from(this_loop.entry), factor, repeats(plan, factor))?;
    let rounds = plan.count().map_or(8, |count| (count / factor).min(64)) as u32;
    let cost = rounds * stage.cost + stage.overhead + 3 * schedule.tests.count() as u32;
    let scalar_cost = rounds * factor as u32 * plan.scalar_cost();
    let longest = if schedule.tests.count() == 0 { LONG_ROUND } else { LONG_TESTED_ROUND };
    let reason = match limits.is_thorough {
        _ if limits.demand.is_some() => return Ok((schedule, stage)),
        true if 8 * cost >= 7 * scalar_cost => NO_FASTER,
        false if 3 * cost >= 2 * scalar_cost => NO_FASTER,
        false if stage.cost > longest => TOO_LONG,
        _ => return Ok((schedule, stage)),
    };
    stage.remove(f);
    Err(reason)
}

fn can_double(plan: &Plan, stage: &Stage) -> bool {
    !plan.takes_much_code() && plan.count().is_none_or(|count| count >= 2 * stage.factor)
}

/// Doubles a short round.
fn lengthen(f: &mut Function, this_loop: &SimpleLoop, plan: &Plan, limits: Limits, attempt: Attempt) -> Attempt {
    let factor = 2 * attempt.stage.factor;
    let is_wanted =
        limits.demand.map_or(limits.is_thorough && attempt.stage.cost <= SHORT_ROUND, |most| factor <= most);
    if !is_wanted || !can_double(plan, &attempt.stage) {
        return attempt;
    }
    let Ok((schedule, stage)) = build(f, this_loop, plan, &attempt.recipe, limits, factor) else { return attempt };
    attempt.stage.remove(f);
    Attempt { schedule, stage, ..attempt }
}

/// Adds a single round of each smaller size that pays.
fn add_remainders(f: &mut Function, design: Design, stages: &mut Vec<Stage>) {
    let (mut factor, mut after) = (stages[0].factor / 2, f.block_of(stages[0].finish));
    while factor >= 2 && stages.len() < 4 && design.plan.count().is_none_or(|count| count % (2 * factor) >= 2) {
        let Ok(stage) = Stage::build(f, design, after, factor, false) else { return };
        if 3 * (stage.cost + stage.overhead + 2) >= 2 * factor as u32 * design.plan.scalar_cost() {
            return stage.remove(f);
        }
        (factor, after) = (factor / 2, f.block_of(stage.finish));
        stages.push(stage);
    }
}

/// What was done to a loop, as a remark.
struct Report {
    factors: Vec<usize>,
    tests: usize,
}

impl std::fmt::Display for Report {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "vectorized a loop, {} iterations at a time", self.factors[0])?;
        self.factors[1..].iter().try_for_each(|factor| write!(out, ", then {factor}"))?;
        match self.tests {
            0 => Ok(()),
            1 => write!(out, ", after a test for overlap"),
            tests => write!(out, ", after {tests} tests for overlap"),
        }
    }
}
