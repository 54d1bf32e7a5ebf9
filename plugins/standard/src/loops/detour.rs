//! New code that runs the first iterations of a counted loop, or all of them. The loop stays, for the rest.
//!
//! ```text
//! ahead: may start? -> the detour -> finish: any left? -> exit
//!                  \-> the loop* <---------/
//! ```

use super::induction::{Test, value_after};
use super::simple_loop::SimpleLoop;
use crate::support::branches::edge_args;
use crate::support::copies::Renaming;
use crate::support::values::*;
use gantry_plugin::*;

pub struct Detour<'l> {
    this_loop: SimpleLoop<'l>,
    trips: TripCount,
    /// How many iterations the loop would run.
    pub iterations: Value,
    /// Whether it would end at all, if that is in doubt.
    ends: Option<Value>,
    /// The end of the first block, which is a placeholder until it is rewritten.
    pub setup: Inst,
    last_block: Block,
    copies: Copies,
}

impl<'l> Detour<'l> {
    pub fn new(f: &mut Function, this_loop: &SimpleLoop<'l>, test: &Test) -> Detour<'l> {
        let repeats = test.build_repeats(f, this_loop);
        let iterations = f.before(this_loop.before(f)).binary_imm(Opcode::Iadd, repeats, 1);
        let ends = trips::build_ends(f, this_loop.before(f), &test.0, repeats);
        f.split_edge(test.0.exit);
        let (copies, last_block) = (Copies::of(f, this_loop.blocks()), f.edge_from(this_loop.entry));
        let mut detour =
            Detour { this_loop: *this_loop, trips: test.0, iterations, ends, setup: Inst::NONE, last_block, copies };
        detour.setup = detour.open_block(f);
        detour
    }

    /// Adds a block that ends in a placeholder, and gives that.
    pub fn open_block(&mut self, f: &mut Function) -> Inst {
        let position = f.facts(f.edge_branch(self.trips.back)).position;
        self.last_block = f.add_block_after(self.last_block);
        f.set_cold(self.last_block, f.is_cold(self.this_loop.header));
        f.at_end(self.last_block).with_facts(Facts { position, ..Facts::default() }).trap(Trap::Unreachable)
    }

    /// Builds, ahead of the loop, whether it runs at least so many times and passes some checks.
    pub fn entry_test(&self, f: &mut Function, least: u32, checks: &[Check]) -> Value {
        let mut build = f.before(self.this_loop.before(f));
        let mut may_start = build.icmp_imm(IntCC::Uge, self.iterations, least.into());
        if let Some(ends) = self.ends {
            may_start = build.band(may_start, ends);
        }
        for check in checks {
            let holds = build.check(check);
            may_start = build.band(may_start, holds);
        }
        may_start
    }

    /// Finishes a detour that is a loop, each iteration of which does `factor` of the original's, a power of two. `header`
    /// has the parameters of the original's, `latch` is a placeholder, and `last` is the last of the iterations.
    pub fn close_unrolled(
        mut self,
        f: &mut Function,
        (header, latch): (Block, Inst),
        last: &Renaming,
        factor: u32,
        checks: &[Check],
    ) {
        let (this_loop, tested) = (self.this_loop, self.trips.counter);
        let together = f.before(self.setup).binary_imm(Opcode::Band, self.iterations, -i64::from(factor));
        let end = value_after(f, self.setup, tested, tested.start, together);
        let starts = edge_args(f, this_loop.entry);
        f.rewrite(self.setup).jump(header, &starts);

        let mut next: Values = f.edge_args(self.trips.back).iter().map(|&arg| last.get(arg)).collect();
        for (index, param) in Values::from_slice(f.params(this_loop.header)).into_iter().enumerate() {
            if let Some(counter) = this_loop.counter(f, param) {
                next[index] = advance(f, latch, &counter, f.params(header)[index], factor);
            }
        }
        let finish = self.open_block(f);
        let (counted, after) = (next[f.value_index(tested.param)], f.block_of(finish));
        let goes_on = f.before(latch).icmp(IntCC::Ne, counted, end);
        f.rewrite(latch).brif(goes_on, (header, &next), (after, &[]));
        let (has_more, exit) =
            (f.before(finish).icmp(IntCC::Ne, together, self.iterations), f.edge_to(self.trips.exit));
        f.rewrite(finish).brif(has_more, (this_loop.header, &next), (exit, &[]));
        let may_start = self.entry_test(f, factor, checks);
        self.attach(f, may_start, after, last);
    }

    /// Leads into the detour, whose block `finish` has a way to the loop's exit.
    pub fn attach(mut self, f: &mut Function, may_start: Value, finish: Block, last: &Renaming) {
        for value in self.copies.escaping().collect::<Vec<_>>() {
            self.copies.provide(value, finish, last.get(value));
        }
        let (setup, starts) = (f.block_of(self.setup), edge_args(f, self.this_loop.entry));
        f.rewrite(self.this_loop.before(f)).brif(may_start, (setup, &[]), (self.this_loop.header, &starts));
        self.copies.mend(f);
    }
}

/// Builds, before `at`, a counter's value some iterations after it was `from`. The loop must run that many.
pub fn advance(f: &mut Function, at: Inst, counter: &Counter, from: Value, iterations: u32) -> Value {
    if iterations == 0 {
        return from;
    }
    let distance = counter.step.wrapping_mul(iterations.into());
    let mut facts = f.def(counter.next).map(|update| f.facts(update)).unwrap_or_default();
    if i128::from(f.ty(from).sign_extend(distance)) != i128::from(counter.step) * i128::from(iterations) {
        facts.flags = InstFlags::EMPTY;
    }
    let ty = f.ty(from);
    let distance = f.before(at).iconst(ty, distance);
    f.before(at).with_facts(facts).iadd(from, distance)
}
