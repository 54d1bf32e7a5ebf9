//! Which iterations of a nest can run: inequalities from its loops' bounds and from the branches that guard them.
//!
//! A 64-bit counter or address is taken not to wrap on its way, since no loop runs 2^63 times and no object is that large.

use super::counters::offset_from;
use super::evolution::{Evolutions, Reading};
use super::inequalities::{Row, System};
use super::{Comparison, Nest, only};
use gantry_plugin_abi::*;
use rustc_hash::FxHashMap;

/// How many blocks ahead of a loop are searched for its guards.
const GUARD_DISTANCE: usize = 12;

/// What is known in each iteration of one loop.
#[derive(Clone, Default)]
struct Bounds {
    /// Each is at least 0.
    facts: Vec<Sum>,
    /// The iteration number, times `step`, is at most this.
    room: Option<Sum>,
    step: i64,
}

pub struct Domain<'a> {
    nest: Nest<'a>,
    pub evolutions: Evolutions<'a>,
    bounds: FxHashMap<Loop, Bounds>,
}

/// Which of two executions a sum speaks of. Each has its own iteration numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    First,
    Second,
}

/// Numbers the unknowns of a system. The first are the distances in the loops that are around both executions.
pub struct Unknowns<'a> {
    common: &'a [Loop],
    others: Vec<(Term, Side)>,
}

impl<'a> Unknowns<'a> {
    pub fn new(common: &'a [Loop]) -> Unknowns<'a> {
        Unknowns { common, others: Vec::new() }
    }

    /// A product counts as an unknown of its own.
    pub fn row(&mut self, sum: &Sum, side: Side) -> Option<Row> {
        let mut row = Row::constant(sum.offset());
        for term in sum.terms().iter().filter(|term| !term.is_constant()) {
            let level = self.common.iter().position(|&id| id == term.iteration && term.factors().count() == 0);
            if let (Some(level), Side::Second) = (level, side) {
                row = row.combined(1, &Row::variable(level), term.times)?;
            }
            let is_shared = level.is_some() || term.iteration == Loop::NONE;
            let unknown = (term.unit(), if is_shared { Side::First } else { side });
            let index = self.others.iter().position(|&other| other == unknown).unwrap_or_else(|| {
                self.others.push(unknown);
                self.others.len() - 1
            });
            row = row.combined(1, &Row::variable(self.common.len() + index), term.times)?;
        }
        Some(row)
    }
}

impl<'a> Domain<'a> {
    pub fn new(nest: Nest<'a>) -> Domain<'a> {
        Domain { nest, evolutions: Evolutions::new(nest), bounds: FxHashMap::default() }
    }

    /// Adds what holds within some loops, the outermost first.
    pub fn constrain(&mut self, system: &mut System, unknowns: &mut Unknowns, loops: &[Loop], side: Side) {
        for &id in loops {
            let rows = self.bounds(id).facts.iter().filter_map(|fact| unknowns.row(fact, side));
            rows.for_each(|row| system.at_least(&row, 0));
        }
    }

    /// A bound on a sum over all iterations of some loops: an upper one if `sign` is 1, and a lower one if it is -1.
    /// It holds if the sums that are added to `assumed` are not negative.
    pub fn extreme(&mut self, sum: &Sum, loops: &[Loop], sign: i64, assumed: &mut Vec<Sum>) -> Option<Sum> {
        let mut extreme = sum.clone();
        for &id in loops.iter().rev() {
            let stride = extreme.stride(id);
            extreme = extreme.without(id);
            let Some(leading) = stride.terms().last() else { continue };
            let direction = leading.times.signum();
            if stride.constant().is_none() {
                assumed.push(stride.scaled(direction));
            }
            if direction == sign {
                extreme = extreme.plus(&self.travel(id, &stride)?);
            }
        }
        Some(extreme)
    }

    /// A stride times a limit on a loop's iteration number.
    fn travel(&mut self, id: Loop, stride: &Sum) -> Option<Sum> {
        let Bounds { room, step, .. } = self.bounds(id);
        let room = room.as_ref()?;
        let divided = |sum: &Sum| {
            let is_whole = sum.terms().iter().all(|term| term.times % step == 0);
            is_whole.then(|| sum.terms().iter().map(|&term| Term { times: term.times / step, ..term }).collect::<Sum>())
        };
        let rounded = room.moved(-room.offset().rem_euclid(*step));
        match (divided(&rounded), divided(stride)) {
            (Some(last), _) => last.product(stride),
            (None, Some(unit)) => room.product(&unit),
            (None, None) => room.product(stride),
        }
    }

    fn bounds(&mut self, id: Loop) -> &Bounds {
        if !self.bounds.contains_key(&id) {
            let bounds = self.find_bounds(self.nest.with(id));
            self.bounds.insert(id, bounds);
        }
        &self.bounds[&id]
    }

    fn find_bounds(&mut self, this_loop: Nest) -> Bounds {
        let guards = guards(this_loop);
        let mut facts: Vec<Sum> = guards.iter().filter_map(|&guard| self.fact(guard, this_loop.header())).collect();
        facts.push(Sum::iteration(this_loop.id));
        let Some((room, step)) = self.room(this_loop, &guards, &facts) else {
            return Bounds { facts, ..Bounds::default() };
        };
        facts.push(room.minus(&Sum::iteration(this_loop.id).scaled(step)));
        Bounds { facts, room: Some(room), step }
    }

    /// A comparison as a sum that is at least 0.
    fn fact(&mut self, Comparison { code, left, right }: Comparison, block: Block) -> Option<Sum> {
        let is_narrow = self.nest.func.ty(left) != Type::I64;
        let reading = if code.is_signed() { Reading::Signed } else { is_narrow.then_some(Reading::Unsigned)? };
        let (left, right) = (self.evolutions.at(left, reading, block)?, self.evolutions.at(right, reading, block)?);
        let code = if code == IntCC::Ne && right.constant() == Some(0) { IntCC::Ugt } else { code };
        slack(code, &left, &right).filter(is_moderate)
    }

    /// How far the counter can move from its start, and the size of its step.
    fn room(&mut self, this_loop: Nest, guards: &[Comparison], facts: &[Sum]) -> Option<(Sum, i64)> {
        let (trips, tested) = this_loop.exit_test().filter(|(trips, _)| trips.is_only_exit)?;
        if let Ok(repeats @ 0..0x1_0000_0000) = i64::try_from(trips.constant).map(|count| count - 1) {
            return Some((repeats.into(), 1));
        }
        let (header, step) = (this_loop.header(), Some(trips.counter.step).filter(|_| trips.is_countable)?);
        let readings: &[Reading] = match trips.code {
            _ if self.nest.func.ty(tested) == Type::I64 => &[Reading::Wrapping],
            IntCC::Ne => &[Reading::Signed, Reading::Unsigned],
            code if code.is_signed() => &[Reading::Signed],
            _ => &[Reading::Unsigned],
        };
        let (reading, tested) =
            readings.iter().find_map(|&reading| Some((reading, self.evolutions.at(tested, reading, header)?)))?;
        let (first, bound) = (tested.without(this_loop.id), self.evolutions.at(trips.bound, reading, header)?);
        if tested.stride(this_loop.id).constant() != Some(step) {
            return None;
        }
        if trips.code == IntCC::Ne {
            return Some((bound.minus(&first).scaled(step.signum()), step.abs())).filter(|(room, _)| is_moderate(room));
        }
        // The first iteration is not tested, so the bound says nothing unless that would have passed too.
        let before = first.moved(-step);
        let room = slack(trips.code, &before, &bound).filter(is_moderate)?;
        let room = if facts.contains(&room) { room } else { self.unwrapped(this_loop, facts, &room) };
        let is_wide = reading == Reading::Wrapping;
        // Facts are about signed numbers, which are in the order of unsigned ones if they are not negative.
        let needed: &[&Sum] = if is_wide && !trips.code.is_signed() { &[&before, &bound, &room] } else { &[&room] };
        let is_guarded = needed.iter().all(|sum| self.proves(this_loop, facts, sum))
            || (is_wide && guards.iter().any(|&guard| self.says(guard, trips.code, (&before, &bound), header)));
        is_guarded.then_some((room, step.abs()))
    }

    /// Looks into each `n - 1` that lost its promise not to wrap when it was moved, where the guards renew that.
    fn unwrapped(&mut self, this_loop: Nest, facts: &[Sum], sum: &Sum) -> Sum {
        let mut opened = |term: &Term| {
            let factor = only(term.factors()).filter(|factor| factor.kind == FactorKind::Signed)?;
            let (from, by) = offset_from(self.nest.func, Value(factor.handle));
            let from = self.evolutions.at(from, Reading::Signed, this_loop.header())?;
            let is_exact = by < 0 && term.iteration == Loop::NONE && self.proves(this_loop, facts, &from);
            is_exact.then(|| from.moved(by).scaled(term.times))
        };
        sum.terms()
            .iter()
            .fold(Sum::default(), |total, term| total.plus(&opened(term).unwrap_or_else(|| (*term).into())))
    }

    /// Whether a guard is this very comparison of 64-bit numbers.
    fn says(&mut self, guard: Comparison, code: IntCC, (left, right): (&Sum, &Sum), block: Block) -> bool {
        let mut sum = |value| self.evolutions.at(value, Reading::Wrapping, block);
        let (Some(own_left), Some(own_right)) = (sum(guard.left), sum(guard.right)) else { return false };
        let own_code = match guard.code {
            IntCC::Ne if own_left.constant() == Some(0) => IntCC::Ult,
            IntCC::Ne if own_right.constant() == Some(0) => IntCC::Ugt,
            code => code,
        };
        let is_same = (own_code, &own_left, &own_right) == (code, left, right)
            || (own_code.swapped(), &own_right, &own_left) == (code, left, right);
        is_same && self.nest.func.ty(guard.left) == Type::I64
    }

    /// Whether a sum is at least 0 whenever a loop starts.
    fn proves(&mut self, this_loop: Nest, facts: &[Sum], sum: &Sum) -> bool {
        if facts.contains(sum) {
            return true;
        }
        let (mut system, mut unknowns) = (System::default(), Unknowns::new(&[]));
        let mut outer = self.nest.loops_around(this_loop.header());
        outer.retain(|&id| id < this_loop.id);
        self.constrain(&mut system, &mut unknowns, &outer, Side::First);
        facts.iter().filter_map(|fact| unknowns.row(fact, Side::First)).for_each(|row| system.at_least(&row, 0));
        unknowns.row(sum, Side::First).is_some_and(|row| system.implies(&row))
    }
}

/// Whether a sum's coefficients are far from wrapping, so that it can be read as an integer.
pub fn is_moderate(sum: &Sum) -> bool {
    sum.terms().iter().all(|term| term.times.unsigned_abs() < 1 << 40)
}

/// What is at least 0 just when `left code right`.
fn slack(code: IntCC, left: &Sum, right: &Sum) -> Option<Sum> {
    match code {
        IntCC::Slt | IntCC::Ult => Some(right.minus(left).moved(-1)),
        IntCC::Sle | IntCC::Ule => Some(right.minus(left)),
        IntCC::Sgt | IntCC::Ugt => Some(left.minus(right).moved(-1)),
        IntCC::Sge | IntCC::Uge => Some(left.minus(right)),
        _ => None,
    }
}

/// The conditions of some edges that every path to a loop takes.
fn guards(this_loop: Nest) -> Vec<Comparison> {
    let func = this_loop.func;
    let earlier = |&edge: &Edge| {
        let block = func.edge_from(edge);
        only(func.incoming(block)).or_else(|| this_loop.loop_of(block)?.entry())
    };
    let path = std::iter::successors(this_loop.entry(), earlier).take(GUARD_DISTANCE);
    path.filter_map(|edge| Comparison::on_edge(func, edge)).collect()
}
