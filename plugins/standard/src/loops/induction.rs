//! Values that change by a fixed step in each iteration, and how many iterations a loop runs.

use super::simple_loop::SimpleLoop;
use crate::support::values::*;
use gantry_plugin::*;

impl SimpleLoop<'_> {
    /// A parameter of the header to which each iteration adds a constant.
    pub fn counter(&self, f: &Function, param: Value) -> Option<Counter> {
        f.param_of(param).filter(|&(block, _)| block == self.header)?;
        f.counter(self.entry, param)
    }

    /// The counter that a value is a constant distance from, and that distance.
    pub fn counter_behind(&self, f: &Function, value: Value) -> Option<(Counter, i64)> {
        let (param, distance) = with_constant(f, value, Opcode::Iadd).unwrap_or((value, 0));
        Some((self.counter(f, param)?, distance))
    }

    /// What a counter starts with. Unlike its field, this follows the edits that were made since it was found.
    pub fn start(&self, f: &Function, counter: Counter) -> Value {
        f.edge_args(self.entry)[f.value_index(counter.param)]
    }
}

/// Builds, before `at`, a counter's value after a 64-bit number of iterations from `start`.
pub fn value_after(f: &mut Function, at: Inst, counter: Counter, start: Value, iterations: Value) -> Value {
    let iterations = resize(f, at, iterations, f.ty(counter.param), Opcode::Uextend);
    let distance = f.before(at).binary_imm(Opcode::Imul, iterations, counter.step);
    f.before(at).iadd(start, distance)
}

/// The test at the end of a loop.
pub struct Test(pub TripCount);

impl Test {
    pub fn of(f: &Function, this_loop: &SimpleLoop) -> Option<Test> {
        f.trip_count(this_loop.loops, this_loop.id).map(Test)
    }

    /// How many iterations there are, if that is a constant no greater than `most`.
    pub fn constant_count(&self, most: usize) -> Option<usize> {
        usize::try_from(self.0.constant).ok().filter(|count| (1..=most).contains(count))
    }

    /// Builds, ahead of the loop, how often its back edge is taken, as 64 bits.
    pub fn build_repeats(&self, f: &mut Function, this_loop: &SimpleLoop) -> Value {
        f.build_repeats(this_loop.before(f), &self.0)
    }
}

/// The test of a loop that can only be left there, after a number of iterations that is known when it starts, if it is
/// left at all. It is if an access in each iteration has a nonzero stride, since no object is endless.
pub fn counted(f: &Function, this_loop: &SimpleLoop) -> Option<Test> {
    let test = this_loop.is_innermost().then(|| Test::of(f, this_loop))?;
    test.filter(|test| test.0.is_countable && test.0.is_only_exit)
}

/// The headers of the cycles among some blocks that may go round forever.
pub fn endless_cycles(
    f: &Function,
    blocks: &[Block],
    loops: &Loops,
    dominators: &Dominators,
) -> impl Iterator<Item = Block> {
    let ends = |back: Edge| {
        // This spares a header with thousands of back edges a search for each.
        if f.incoming_count(f.edge_to(back)) != 2 {
            return None;
        }
        let this_loop = SimpleLoop::of(f, loops, loops.loop_of(f.edge_to(back))?)?;
        Test::of(f, &this_loop).map(|test| test.0.back == back && trips::surely_ends(f, &test.0))
    };
    let edges = blocks.iter().flat_map(|&block| f.outgoing(block));
    let retreating = edges.filter(|&edge| dominators.rank(f.edge_to(edge)) <= dominators.rank(f.edge_from(edge)));
    retreating.filter(move |&edge| ends(edge) != Some(true)).map(|edge| f.edge_to(edge))
}
