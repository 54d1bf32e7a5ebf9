//! Which accesses of a nest may touch the same byte, how many iterations apart, and what would show that they do not.

use super::Nest;
use super::accesses::{LoopAccess, Obstacle};
use super::domain::Domain;
use super::inequalities::{Row, System};
use super::subscripts::Meeting;
use crate::symbols::Symbols;
use gantry_plugin_abi::*;

/// How many pairs of accesses may need a system of inequalities.
const MOST_SYSTEMS: usize = 400;

const FORWARD: Distance = Distance { least: 1, most: i64::MAX };
const BACKWARD: Distance = Distance { least: i64::MIN, most: -1 };

pub struct Graph {
    pub accesses: Vec<LoopAccess>,
    pub dependences: Vec<Dependence>,
}

pub struct Dependence {
    pub source: usize,
    pub sink: usize,
    pub cause: Cause,
    pub distances: Vec<Distance>,
    pub checks: Vec<Check>,
}

/// One of the two is at least 0.
type Check = (Sum, Sum);

/// All the bytes that an access touches, provided that none of `assumed` is negative.
#[derive(Clone)]
struct Extent {
    lowest: Sum,
    end: Sum,
    assumed: Vec<Sum>,
}

struct Search<'a> {
    domain: Domain<'a>,
    accesses: &'a [LoopAccess],
    /// Found when first needed.
    extents: Vec<Option<Option<Extent>>>,
    systems: usize,
    found: Vec<Dependence>,
}

/// The indices of two accesses, the earlier in the nest first.
type Pair = (usize, usize);

impl Nest<'_> {
    pub fn dependences(&self, symbols: &Symbols, pointers: &[Pointer]) -> Result<Graph, Obstacle> {
        let mut domain = Domain::new(*self);
        let accesses = self.accesses(&mut domain.evolutions, symbols, pointers)?;
        let extents = vec![None; accesses.len()];
        let mut search = Search { domain, accesses: &accesses, extents, systems: 0, found: Vec::new() };
        for (second, later) in accesses.iter().enumerate() {
            for (first, earlier) in accesses[..=second].iter().enumerate() {
                if (earlier.writes || later.writes) && (earlier.may_reach(later) || later.may_reach(earlier)) {
                    search.compare((first, second));
                }
            }
            if search.systems > MOST_SYSTEMS {
                return Err(Obstacle { inst: later.inst, reason: c"its accesses exceed the budget" });
            }
        }
        let dependences = search.found;
        Ok(Graph { accesses, dependences })
    }
}

impl<'a> Search<'a> {
    fn common_loops(&self, (first, second): Pair) -> &'a [Loop] {
        let (first, second) = (&self.accesses[first].loops, &self.accesses[second].loops);
        &first[..first.iter().zip(second).take_while(|(a, b)| a == b).count()]
    }

    fn compare(&mut self, pair: Pair) {
        let (first, second) = (&self.accesses[pair.0], &self.accesses[pair.1]);
        let (Some(from), Some(to)) = (&first.address, &second.address) else {
            return self.add_unknown(pair, Cause::OtherPointer, &[]);
        };
        let gap = to.start().minus(&from.start());
        if has_two_bases(&gap) {
            let checks = self.apart(pair).unwrap_or_default();
            return self.add_unknown(pair, Cause::OtherPointer, &checks);
        }
        let overlapping = Distance { least: 1 - i64::from(second.size), most: i64::from(first.size) - 1 };
        if let (&[id], &[_], Some(gap)) = (&first.loops[..], &second.loops[..], to.distance_from(from))
            && let Some(stride) = from.stride(id).constant()
        {
            return self.compare_in_step(pair, gap, stride, overlapping);
        }
        self.systems += 1;
        let common = self.common_loops(pair);
        let mut meeting = Meeting::new(&mut self.domain, (&first.loops, &second.loops), common);
        meeting.require(from, to, overlapping);
        let Meeting { system, assumed, .. } = meeting;
        let mut vectors = Vec::new();
        directions(&system, common.len(), &mut Vec::new(), &mut vectors);
        let is_open = gap.constant().is_none() && !vectors.is_empty();
        let checks = if is_open { self.apart(pair).unwrap_or_default() } else { Vec::new() };
        vectors.into_iter().for_each(|distances| self.add(pair, Cause::SameArray, distances, &checks));
        if !assumed.is_empty() {
            let checks: Vec<Check> = assumed.into_iter().map(|sum| (sum.clone(), sum)).collect();
            self.add_unknown(pair, Cause::LongRow, &checks);
        }
    }

    /// The common case needs no system: in a single loop, `gap + stride * distance` must lie within `overlapping`.
    fn compare_in_step(&mut self, pair: Pair, gap: i64, stride: i64, overlapping: Distance) {
        let (least, most) = (overlapping.least - gap, overlapping.most - gap);
        let (least, most) = if stride < 0 { (-most, -least) } else { (least, most) };
        let possible = match stride.abs() {
            0 if least <= 0 && 0 <= most => Distance::ANY,
            0 => return,
            size => Distance { least: -(-least).div_euclid(size), most: most.div_euclid(size) },
        };
        for direction in [FORWARD, Distance::ZERO, BACKWARD] {
            if possible.meets(direction.least, direction.most) {
                let (least, most) = (possible.least.max(direction.least), possible.most.min(direction.most));
                self.add(pair, Cause::SameArray, vec![Distance { least, most }], &[]);
            }
        }
    }

    /// Adds dependences in every direction.
    fn add_unknown(&mut self, pair: Pair, cause: Cause, checks: &[Check]) {
        let depth = self.common_loops(pair).len();
        for level in 0..depth {
            for direction in [FORWARD, BACKWARD] {
                let mut distances = vec![Distance::ZERO; level];
                distances.push(direction);
                distances.resize(depth, Distance::ANY);
                self.add(pair, cause, distances, checks);
            }
        }
        self.add(pair, cause, vec![Distance::ZERO; depth], checks);
    }

    /// The first of the distances that is not zero has one sign, which says which access is the source.
    fn add(&mut self, (first, second): Pair, cause: Cause, mut distances: Vec<Distance>, checks: &[Check]) {
        let carried = distances.iter().find(|&&distance| distance != Distance::ZERO);
        let is_forward = carried.is_some_and(|distance| distance.least > 0);
        if first == second && !is_forward {
            return;
        }
        let (source, sink) = if is_forward || carried.is_none() { (first, second) } else { (second, first) };
        if source != first {
            distances.iter_mut().for_each(|distance| *distance = reversed(*distance));
        }
        if cause == Cause::SameArray || self.accesses[source].may_reach(&self.accesses[sink]) {
            self.found.push(Dependence { source, sink, cause, distances, checks: checks.to_vec() });
        }
    }

    /// The checks that two accesses never touch the same byte.
    fn apart(&mut self, (first, second): Pair) -> Option<Vec<Check>> {
        let (first, second) = (self.extent(first)?, self.extent(second)?);
        let apart = (second.lowest.minus(&first.end), first.lowest.minus(&second.end));
        let assumed = first.assumed.into_iter().chain(second.assumed);
        Some(assumed.map(|sum| (sum.clone(), sum)).chain([apart]).collect())
    }

    fn extent(&mut self, index: usize) -> Option<Extent> {
        let (access, domain) = (&self.accesses[index], &mut self.domain);
        let find = || {
            let (address, mut assumed) = (access.address.as_ref()?, Vec::new());
            let lowest = domain.extreme(address, &access.loops, -1, &mut assumed)?;
            let end = domain.extreme(address, &access.loops, 1, &mut assumed)?.moved(access.size.into());
            assumed.sort_unstable();
            assumed.dedup();
            Some(Extent { lowest, end, assumed })
        };
        self.extents[index].get_or_insert_with(find).clone()
    }
}

/// Whether the distance between two addresses looks like one pointer minus another.
fn has_two_bases(gap: &Sum) -> bool {
    let is_base = |term: &&Term| {
        term.factors().count() == 1 && !matches!(term.first.kind, FactorKind::Signed | FactorKind::Unsigned)
    };
    [1, -1].into_iter().all(|sign| gap.terms().iter().filter(is_base).any(|term| term.times == sign))
}

fn reversed(distance: Distance) -> Distance {
    let negated = |bound: i64| match bound {
        i64::MIN => i64::MAX,
        i64::MAX => i64::MIN,
        _ => -bound,
    };
    Distance { least: negated(distance.most), most: negated(distance.least) }
}

/// Finds each combination of directions that has a solution, with the bounds of its distances.
fn directions(system: &System, depth: usize, chosen: &mut Vec<Distance>, found: &mut Vec<Vec<Distance>>) {
    let level = chosen.len();
    if level == depth {
        let narrowed = |(level, &direction): (usize, &Distance)| {
            let bounds = if direction.exact().is_some() { direction } else { system.bounds(level)? };
            Some(Distance { least: bounds.least.max(direction.least), most: bounds.most.min(direction.most) })
        };
        found.extend(chosen.iter().enumerate().map(narrowed).collect::<Option<Vec<_>>>());
        return;
    }
    let Some(possible) = system.bounds(level) else { return };
    for direction in [FORWARD, Distance::ZERO, BACKWARD] {
        if possible.meets(direction.least, direction.most) {
            let mut narrower = system.clone();
            narrower.within(&Row::variable(level), direction);
            chosen.push(direction);
            directions(&narrower, depth, chosen, found);
            chosen.pop();
        }
    }
}
