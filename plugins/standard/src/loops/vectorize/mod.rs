//! The loop vectorizer: does several iterations of a counted loop at once, in 128-bit vectors.
//!
//! The loop must be one block whose accesses step through memory one element at a time. It stays, to run the
//! iterations that are left over, and all of them when there are few or when its arrays turn out to overlap:
//!
//! ```text
//! ahead: enough iterations and no overlap? -> setup -> body* -> finish: any left? -> exit
//!                                       \-> the loop* <------------------/
//! ```

mod dependence;
mod lanes;
mod plan;

use super::induction::first_address;
use super::simple_loop::{SimpleLoop, for_each_loop};
use crate::support::branches::edge_args;
use crate::support::copies::Copies;
use crate::support::memory::Memory;
use crate::support::values::*;
use gantry_plugin::*;
use lanes::Lanes;
use plan::{Plan, Role};

pub fn pass() -> Pass {
    Pass::with_state("vectorize", "Runs several iterations of a loop at once in vectors", |options| {
        let most_checks = options.int_option("checks").max(0) as usize;
        move |f: &mut Function, _: &Module| run(f, most_checks)
    })
    .int_option("checks", 2, "the most pairs of arrays to test for overlap at run time")
    .parallel()
}

fn run(f: &mut Function, most_checks: usize) {
    let mut memory = None;
    let vectorized = for_each_loop(f, |f, this_loop| {
        let place = this_loop.is_innermost().then(|| this_loop.place(f))?;
        let outcome = Plan::of(f, &this_loop, &mut memory, most_checks)
            .and_then(|plan| vectorize(f, &this_loop, &plan).map(|()| plan.factor));
        match outcome {
            Ok(factor) => f.remark(place, format_args!("vectorized a loop, {factor} iterations at a time")),
            Err(why) => f.missed(place, format_args!("the loop is not vectorized: {why}")),
        }
        outcome.ok().map(drop)
    });
    count(c"vectorized", vectorized);
}

/// Whether a loop has a form that this pass takes, given any number of tests for overlap.
pub fn is_candidate(f: &Function, this_loop: &SimpleLoop, memory: &mut Option<Memory>) -> bool {
    Plan::of(f, this_loop, memory, usize::MAX).is_ok()
}

type Outcome<T> = Result<T, &'static str>;

fn lazily<'m>(memory: &'m mut Option<Memory>, f: &Function) -> &'m mut Memory {
    memory.get_or_insert_with(|| Memory::new(f))
}

/// Adds a block that ends in a placeholder, and gives that.
fn open_block(f: &mut Function, after: Block, position: Position) -> Inst {
    let block = f.add_block_after(after);
    f.at_end(block).with_facts(Facts { position, ..Facts::default() }).trap(Trap::Unreachable)
}

fn vectorize(f: &mut Function, this_loop: &SimpleLoop, plan: &Plan) -> Outcome<()> {
    let position = f.facts(this_loop.place(f)).position;
    let setup = open_block(f, f.edge_from(this_loop.entry), position);
    let body = open_block(f, f.block_of(setup), position);
    let done = f.add_param(f.block_of(body), Type::I64);
    let mut lanes = Lanes::new(*this_loop, plan, setup, body, done);
    let sums = lanes.iteration(f).and_then(|sums| {
        // The vector loop's own counting and its setup have to be paid for too.
        let is_gain = 4 * (block_cost(f, f.block_of(body)) + 2) < 3 * this_loop.cost(f) * plan.factor as usize;
        if is_gain { Ok(sums) } else { Err("it would be no faster") }
    });
    let sums = sums.inspect_err(|_| [body, setup].into_iter().for_each(|end| f.remove_block(f.block_of(end))))?;

    let exit = f.split_edge(plan.exit);
    let mut copies = Copies::of(f, &[this_loop.header]);
    let escaping: Vec<_> = copies.escaping().filter(|&value| literal(f, value).is_none()).collect();
    // Other values are known only if the loop itself runs the last iteration.
    let leaves_one = !escaping.iter().all(|&value| plan.last_value(f, this_loop, value).is_some());
    let (iterations, together, may_start) = entry_test(f, this_loop, plan, leaves_one);

    let finish = open_block(f, f.block_of(body), position);
    let (starts, mut first, mut next) =
        (edge_args(f, this_loop.entry), vec![f.before(setup).iconst(Type::I64, 0)], Vec::new());
    next.push(f.before(body).binary_imm(Opcode::Iadd, done, plan.factor.into()));
    first.extend(sums.iter().flat_map(|sum| &sum.first));
    next.extend(sums.iter().flat_map(|sum| &sum.next));
    let (goes_on, body_block, finish_block) =
        (f.before(body).icmp(IntCC::Ne, next[0], together), f.block_of(body), f.block_of(finish));
    f.rewrite(setup).jump(body_block, &first);
    f.rewrite(body).brif(goes_on, (body_block, &next), (finish_block, &[]));

    let mut sums = sums.iter();
    let mut resume = |(role, &start): (&Role, &Value)| match role {
        Role::Counter(counter) => counter.after(f, finish, start, together),
        Role::Reduction(opcode) => {
            lanes::fold_lanes(f, finish, *opcode, start, sums.next().map_or(&[], |sum| &sum.next))
        }
    };
    let resumed: Values = plan.roles.iter().zip(&starts).map(&mut resume).collect();
    if leaves_one {
        f.rewrite(finish).jump(this_loop.header, &resumed);
    } else {
        for (value, (index, distance)) in escaping
            .into_iter()
            .filter_map(|value| Some((value, plan.last_value(f, this_loop, value)?)))
            .collect::<Vec<_>>()
        {
            let last = if distance == 0 {
                resumed[index]
            } else {
                f.before(finish).binary_imm(Opcode::Iadd, resumed[index], distance)
            };
            copies.provide(value, finish_block, last);
        }
        let has_more = f.before(finish).icmp(IntCC::Ne, together, iterations);
        f.rewrite(finish).brif(has_more, (this_loop.header, &resumed), (exit, &[]));
    }
    let setup_block = f.block_of(setup);
    f.rewrite(this_loop.before(f)).brif(may_start, (setup_block, &[]), (this_loop.header, &starts));
    copies.mend(f);
    Ok(())
}

/// Builds, ahead of the loop, the number of iterations, how many of them the vector loop does, and whether it may run.
fn entry_test(f: &mut Function, this_loop: &SimpleLoop, plan: &Plan, leaves_one: bool) -> (Value, Value, Value) {
    let (at, repeats) = (this_loop.before(f), plan.test.build_repeats(f, this_loop));
    let iterations = f.before(at).binary_imm(Opcode::Iadd, repeats, 1);
    let together =
        f.before(at).binary_imm(Opcode::Band, if leaves_one { repeats } else { iterations }, -i64::from(plan.factor));
    let mut may_start = f.before(at).icmp_imm(IntCC::Ne, together, 0);
    for check in &plan.checks {
        let [earlier, later] =
            [&check.earlier, &check.later].map(|span| first_address(f, this_loop, at, &span.address));
        let is_apart = check.build(f, at, (earlier, later), plan.factor, together);
        may_start = f.before(at).band(may_start, is_apart);
    }
    (iterations, together, may_start)
}
