//! Values that change by a fixed step in each iteration, and how many iterations a loop runs.

use super::evolution::{Evolutions, Reading};
use super::{Comparison, Nest, is_literal, is_word, number, only};
use crate::function::Func;
use gantry_plugin_abi::*;
use rustc_hash::FxHashSet;

/// The first value of a header's parameter, and what all its back edges pass. `entry` is the loop's only way in.
pub(super) fn recurrence(func: &Func, entry: Edge, param: Value) -> Option<(Value, Value)> {
    let (header, data) = (func.edges[entry].to, func.values[param]);
    if data.block != header || !is_word(data.ty) {
        return None;
    }
    let passed_by = |edge: Edge| func.edge_args(edge).get(data.index as usize).copied();
    let mut passed = func.incoming(header).filter(|&edge| edge != entry).map(passed_by);
    let next = passed.next().filter(|&next| passed.all(|other| other == next))?;
    passed_by(entry).zip(next)
}

pub fn counter(func: &Func, entry: Edge, param: Value) -> Option<Counter> {
    let (start, next) = recurrence(func, entry, param)?;
    let (from, step) = offset_from(func, next);
    (from == param && step != 0).then_some(Counter { param, start, next, step })
}

pub(super) fn offset_from(func: &Func, value: Value) -> (Value, i64) {
    match func.definition(value) {
        (op, &[from, by]) if op.opcode == Opcode::Iadd => number(func, by).map_or((value, 0), |by| (from, by)),
        _ => (value, 0),
    }
}

impl Nest<'_> {
    pub fn trip_count(&self) -> Option<TripCount> {
        self.exit_test().map(|(trips, _)| trips)
    }

    /// Also gives the value that is compared with the bound.
    pub(super) fn exit_test(&self) -> Option<(TripCount, Value)> {
        let (func, entry) = (self.func, self.entry()?);
        let back = only(func.incoming(self.header()).filter(|&edge| edge != entry))?;
        self.test_at(func.edges[back].branch, entry, back)
    }

    /// The test at an exit that each iteration reaches before the back edge.
    pub fn exit_count(&self, exit: Edge) -> Option<TripCount> {
        let (func, entry) = (self.func, self.entry()?);
        let back = only(func.incoming(self.header()).filter(|&edge| edge != entry))?;
        if !self.contains(func.edge_from(exit)) || self.can_avoid(func.edge_from(exit), func.edge_from(back)) {
            return None;
        }
        self.test_at(func.edges[exit].branch, entry, back).map(|(trips, _)| trips).filter(|trips| trips.exit == exit)
    }

    /// Whether an iteration can get to `latch` without running `block`.
    fn can_avoid(&self, block: Block, latch: Block) -> bool {
        let (mut seen, mut pending) = (FxHashSet::from_iter([block]), vec![latch]);
        while let Some(next) = pending.pop() {
            if !seen.insert(next) {
                continue;
            }
            if next == self.header() {
                return true;
            }
            pending.extend(self.func.predecessors(next));
        }
        false
    }

    fn test_at(&self, branch: Inst, entry: Edge, back: Edge) -> Option<(TripCount, Value)> {
        let func = self.func;
        let stay = func.inst_edges(branch).find(|&edge| edge == back || self.contains(func.edges[edge].to))?;
        let goes_on = Comparison::on_edge(func, stay)?;
        let exit = func.inst_edges(branch).find(|&edge| edge != back && !self.contains(func.edges[edge].to))?;
        goes_on.both_ways().find_map(|Comparison { code, left, right: bound }| {
            let (param, distance) = offset_from(func, left);
            let counter = counter(func, entry, param)?;
            if bound != Value::NONE && self.defines(bound) && !is_literal(func, bound) {
                return None;
            }
            let is_only_exit = only(self.exits()).is_some();
            let mut trips =
                TripCount { counter, distance, code, bound, back, exit, is_only_exit, ..TripCount::default() };
            // Before the end of an iteration, the counter's update may be yet to come.
            let tests_counter =
                if stay == back { distance == counter.step } else { left == counter.next || left == param };
            trips.is_countable = is_countable(func, &trips, tests_counter);
            trips.constant = self.constant_count(&trips).unwrap_or(0);
            Some((trips, left))
        })
    }

    fn constant_count(&self, trips: &TripCount) -> Option<u64> {
        let (ty, code, step) = (self.func.ty(trips.counter.param), trips.code, trips.counter.step);
        let (start, bound) = self.constant_ends(trips)?;
        let first = ty.sign_extend(start.wrapping_add(trips.distance));
        if !code.holds(first, bound) {
            return Some(1);
        }
        let gap = ty.zero_extend(bound.wrapping_sub(first).wrapping_mul(step.signum()));
        let repeats = match code {
            IntCC::Eq => 1,
            IntCC::Ne if gap.is_multiple_of(step.unsigned_abs()) => gap / step.unsigned_abs(),
            _ if code != IntCC::Ne && approaches(code, step) => {
                let repeats = ((gap - u64::from(!code.holds(0, 0))) / step.unsigned_abs()).checked_add(1)?;
                // A counter that wraps as it passes its bound goes on.
                let last = ty.sign_extend(first.wrapping_add(step.wrapping_mul(repeats as i64)));
                Some(repeats).filter(|_| !code.holds(last, bound))?
            }
            _ => return None,
        };
        repeats.checked_add(1)
    }

    /// Two numbers that compare as the counter's start and its bound do.
    fn constant_ends(&self, trips: &TripCount) -> Option<(i64, i64)> {
        let start = trips.counter.start;
        if let Some(bound) = trips.bound.some().map_or(Some(0), |bound| number(self.func, bound)) {
            return Some((number(self.func, start)?, bound));
        }
        if self.func.ty(start) != Type::I64 || number(self.func, start).is_some() {
            return None;
        }
        let mut evolutions = Evolutions::new(*self);
        let start = evolutions.at(start, Reading::Wrapping, self.header())?;
        let length = evolutions.at(trips.bound, Reading::Wrapping, self.header())?.distance_from(&start)?;
        // Only addresses within one object are sure not to wrap between the two.
        let is_object = |term: &Term| {
            matches!(term.first.kind, FactorKind::Slot | FactorKind::Symbol)
                && term.times == 1
                && term.factors().count() == 1
        };
        let is_fixed = only(start.terms().iter().filter(|term| !term.is_constant())).is_some_and(is_object);
        let place = start.offset().wrapping_add(1 << 32);
        (trips.code == IntCC::Ne || is_fixed).then_some((place, place.wrapping_add(length)))
    }
}

fn approaches(code: IntCC, step: i64) -> bool {
    match code {
        IntCC::Eq => false,
        IntCC::Ne => true,
        IntCC::Slt | IntCC::Sle | IntCC::Ult | IntCC::Ule => step > 0,
        _ => step < 0,
    }
}

/// A counter whose step is a power of two, and that once steps over its bound, does so each time round.
fn is_countable(func: &Func, trips: &TripCount, tests_counter: bool) -> bool {
    let Counter { param, next, step, .. } = trips.counter;
    let flags = func.facts[func.values[next].inst].flags;
    let never_wraps = trips.code.is_signed() && flags.contains(InstFlags::NO_SIGNED_WRAP) && tests_counter;
    approaches(trips.code, step)
        && step.unsigned_abs() < 1 << (func.ty(param).bits() - 2)
        && (step.unsigned_abs().is_power_of_two() || never_wraps)
}
