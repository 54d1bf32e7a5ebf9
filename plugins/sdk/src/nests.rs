//! The host's analyses of one loop and the loops within it.
//!
//! Each takes the pass's own [`Loops`], which may be from before edits that left this loop alone.

use crate::analysis::view_loops;
use crate::boundary::{host_str, items};
use crate::*;
use gantry_plugin_abi::Span;

/// Counters, trip counts and dependences.
impl Function {
    /// A parameter of a loop's header as a counter, given the only edge that enters the loop.
    pub fn counter(&self, entry: Edge, param: Value) -> Option<Counter> {
        Some(host!(counter(self.raw(), entry, param))).filter(|counter| counter.param != Value::NONE)
    }

    /// The test of a loop that has one way in and one back edge, and that ends by comparing a counter with a bound.
    pub fn trip_count(&self, loops: &Loops, of: Loop) -> Option<TripCount> {
        Some(host!(trip_count(self.raw(), &view_loops(loops), of))).filter(|trips| trips.counter.param != Value::NONE)
    }

    /// The same for the test at any exit that each iteration reaches before the back edge. The count is then how often
    /// that test is made, unless another exit is taken first.
    pub fn exit_count(&self, loops: &Loops, of: Loop, exit: Edge) -> Option<TripCount> {
        let trips = host!(exit_count(self.raw(), &view_loops(loops), of, exit));
        (trips.counter.param != Value::NONE).then_some(trips)
    }

    /// Builds how often a countable loop's back edge is taken, as 64 bits.
    pub fn build_repeats(&mut self, before: Inst, trips: &TripCount) -> Value {
        host!(build_repeats(self.raw_mut(), before, trips))
    }

    /// An integer as an affine function of the iteration numbers of a loop and of the loops within it.
    pub fn evolution(&self, loops: &Loops, of: Loop, value: Value) -> Option<Sum> {
        let evolution = host!(evolution(self.raw(), &view_loops(loops), of, value));
        evolution.is_affine.then(|| items(&evolution.terms).iter().copied().collect())
    }

    /// The dependences through memory within one execution of a loop.
    pub fn dependences(&self, loops: &Loops, of: Loop, aliasing: &Aliasing) -> Result<Dependences, Obstacle> {
        let pointers = &aliasing.pointers;
        let graph = host!(dependences(self.raw(), &view_loops(loops), of, pointers.as_ptr(), pointers.len()));
        if let Some(inst) = graph.obstacle.some() {
            return Err(Obstacle { inst, reason: host_str(graph.reason) });
        }
        let sum = |terms: Span| items(&graph.terms)[terms.range()].iter().copied().collect::<Sum>();
        let accesses = items(&graph.accesses).iter().map(|data| MemoryAccess {
            inst: data.inst,
            size: data.size,
            writes: data.writes,
            address: data.is_affine.then(|| sum(data.address)),
        });
        let dependences = items(&graph.dependences).iter().map(|data| {
            let checks = items(&graph.checks)[data.checks.range()].iter();
            Dependence {
                source: data.source as usize,
                sink: data.sink as usize,
                cause: data.cause,
                distances: items(&graph.distances)[data.distances.range()].to_vec(),
                checks: checks.map(|check| Check { first: sum(check.first), second: sum(check.second) }).collect(),
            }
        });
        Ok(Dependences { accesses: accesses.collect(), dependences: dependences.collect() })
    }
}

/// Sums and checks, which are built only before an instruction.
impl Builder<'_> {
    /// Builds a sum that has no iteration numbers, as 64 bits.
    pub fn sum(&mut self, sum: &Sum) -> Value {
        host!(build_sum(self.function.raw_mut(), self.place.before, sum.terms().as_ptr(), sum.terms().len()))
    }

    /// Builds whether a check holds.
    pub fn check(&mut self, check: &Check) -> Value {
        let mut signs = self.sum(&check.first);
        if check.second != check.first {
            let second = self.sum(&check.second);
            signs = self.band(signs, second);
        }
        self.icmp_imm(IntCC::Sge, signs, 0)
    }
}

/// What keeps a loop's dependences from being known.
#[derive(Clone, Copy, Debug)]
pub struct Obstacle {
    /// Such as a call or a volatile access.
    pub inst: Inst,
    /// A clause for a remark, which calls the loop "it".
    pub reason: &'static str,
}

/// The dependences of a loop. Accesses that none joins are independent.
#[derive(Clone, Debug)]
pub struct Dependences {
    /// Every load and store, in the order in which they run.
    pub accesses: Vec<MemoryAccess>,
    /// A pair of accesses has one for each combination of directions.
    pub dependences: Vec<Dependence>,
}

/// A load or a store within a loop.
#[derive(Clone, Debug)]
pub struct MemoryAccess {
    /// The instruction.
    pub inst: Inst,
    /// How many bytes it touches.
    pub size: u32,
    /// Whether it is a store.
    pub writes: bool,
    /// The address of its first byte, if that is affine.
    pub address: Option<Sum>,
}

/// Two accesses, one of them a store, that may touch the same byte.
#[derive(Clone, Debug)]
pub struct Dependence {
    /// The index of the one that runs first.
    pub source: usize,
    /// The index of the one that runs later, which may be the same instruction.
    pub sink: usize,
    /// Why.
    pub cause: Cause,
    /// One for each loop around both, starting with the loop that was asked about.
    pub distances: Vec<Distance>,
    /// If there are some and all hold before the loop, there is no such dependence.
    pub checks: Vec<Check>,
}

impl Dependence {
    /// Whether it would be reversed if `factor` iterations of the loop ran in lockstep, each access for all of them
    /// before the next. Vectorizing a loop does that, and so does unrolling it and jamming its inner loops.
    pub fn forbids_jamming(&self, factor: u32) -> bool {
        let Some((own, inner)) = self.distances.split_first() else { return false };
        if !own.meets(1, i64::from(factor) - 1) {
            return false;
        }
        match inner.iter().find(|&&distance| distance.least != 0) {
            Some(distance) => distance.least < 0,
            None => self.source >= self.sink,
        }
    }
}

/// A test to make before a loop. It holds if either sum, as a signed number, is not negative.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Check {
    /// One sum.
    pub first: Sum,
    /// The other, or the same again.
    pub second: Sum,
}

impl Check {
    /// Adds it to a list of checks that must all hold. It joins one that differs only by small constants.
    pub fn add_to(self, checks: &mut Vec<Check>) {
        // Arrays that are far apart in one object may have a third between them.
        let near = |own: &Sum, other: &Sum| own.distance_from(other).filter(|by| by.unsigned_abs() <= 1 << 16);
        for known in checks.iter_mut() {
            for (first, second) in [(&self.first, &self.second), (&self.second, &self.first)] {
                if let (Some(first), Some(second)) = (near(first, &known.first), near(second, &known.second)) {
                    *known =
                        Check { first: known.first.moved(first.min(0)), second: known.second.moved(second.min(0)) };
                    return;
                }
            }
        }
        checks.push(self);
    }
}
