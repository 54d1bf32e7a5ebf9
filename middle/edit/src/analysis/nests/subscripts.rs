//! Turns "these two addresses overlap" into linear equations, by finding again the subscripts that they were made of.
//!
//! The difference of two addresses is divided by the size of a row. If what remains is always less than a row, both
//! accesses are in the same row, and at the same place in it. The rows' numbers are then divided likewise.

use super::domain::{Domain, Side, Unknowns};
use super::inequalities::{Row, System};
use gantry_plugin_abi::*;

/// A constant stride is taken for the size of a row if it is at least this many times the smallest.
const SHORTEST_ROW: i64 = 4;

/// What the second access has, minus what the first has.
#[derive(Clone)]
struct Difference {
    first: Sum,
    second: Sum,
}

/// The question whether two executions of accesses touch the same byte.
pub struct Meeting<'a, 'n> {
    domain: &'a mut Domain<'n>,
    loops: (&'a [Loop], &'a [Loop]),
    unknowns: Unknowns<'a>,
    pub system: System,
    /// The system describes every meeting only if none of these is negative.
    pub assumed: Vec<Sum>,
}

impl<'a, 'n> Meeting<'a, 'n> {
    pub fn new(domain: &'a mut Domain<'n>, loops: (&'a [Loop], &'a [Loop]), common: &'a [Loop]) -> Meeting<'a, 'n> {
        let (mut system, mut unknowns) = (System::default(), Unknowns::new(common));
        domain.constrain(&mut system, &mut unknowns, loops.0, Side::First);
        domain.constrain(&mut system, &mut unknowns, loops.1, Side::Second);
        Meeting { domain, loops, unknowns, system, assumed: Vec::new() }
    }

    /// Says that the second address minus the first lies within some bounds.
    pub fn require(&mut self, first: &Sum, second: &Sum, mut bounds: Distance) {
        let mut rest = Difference { first: first.minus(&first.start()), second: second.minus(&first.start()) };
        let mut equations = Vec::new();
        while let Some((rows, within_row)) = self.split(&rest, bounds).filter(|_| equations.len() < 4) {
            equations.push((within_row, bounds));
            (rest, bounds) = (rows, Distance::ZERO);
        }
        equations.push((rest, bounds));
        for (difference, bounds) in equations {
            if let Some(row) = self.row(&difference) {
                self.system.within(&row, bounds);
            }
        }
    }

    fn row(&mut self, difference: &Difference) -> Option<Row> {
        let first = self.unknowns.row(&difference.first, Side::First)?;
        self.unknowns.row(&difference.second, Side::Second)?.combined(1, &first, -1)
    }

    fn split(&mut self, difference: &Difference, bounds: Distance) -> Option<(Difference, Difference)> {
        let size = self.row_size(difference)?;
        let (first_rows, first) = divide(&difference.first, &size)?;
        let (second_rows, second) = divide(&difference.second, &size)?;
        // One row further the second access must lie beyond the bounds, and one row back before them.
        let ahead = Difference { first: first.clone(), second: second.plus(&size).moved(-bounds.most - 1) };
        let behind = Difference { first: first.scaled(-1), second: size.minus(&second).moved(bounds.least - 1) };
        let mut assumed = Vec::new();
        for margin in [ahead, behind] {
            if !self.row(&margin).is_some_and(|row| self.system.implies(&row)) {
                let most = self.domain.extreme(&margin.first, self.loops.0, 1, &mut assumed)?;
                let least = self.domain.extreme(&margin.second, self.loops.1, -1, &mut assumed)?.minus(&most);
                match least.constant() {
                    Some(..0) => return None,
                    Some(_) => {}
                    None => assumed.push(least),
                }
            }
        }
        self.assumed.extend(assumed);
        Some((Difference { first: first_rows, second: second_rows }, Difference { first, second }))
    }

    /// The smallest stride that is not that of the elements.
    fn row_size(&self, difference: &Difference) -> Option<Sum> {
        let first = self.loops.0.iter().map(|&id| difference.first.stride(id));
        let second = self.loops.1.iter().map(|&id| difference.second.stride(id));
        let positive = |stride: Sum| Some(stride.scaled(leading(&stride)?.times.signum()));
        let strides: Vec<Sum> = first.chain(second).filter_map(positive).collect();
        let element = strides.iter().filter_map(Sum::constant).min().unwrap_or(0);
        let rows =
            strides.into_iter().filter(|stride| stride.constant().is_none_or(|size| size >= SHORTEST_ROW * element));
        rows.min_by_key(|stride| leading(stride).map(|term| (term.factors().count(), term.times)))
    }
}

fn leading(sum: &Sum) -> Option<Term> {
    sum.terms().iter().copied().max_by_key(|term| term.factors().count())
}

/// A quotient and a remainder.
fn divide(sum: &Sum, divisor: &Sum) -> Option<(Sum, Sum)> {
    let lead = leading(divisor)?;
    let part = |term: &Term| {
        if term.is_constant() && lead.is_constant() {
            return Some(Term::constant((term.times + lead.times / 2).div_euclid(lead.times)));
        }
        let mut factors: Vec<Factor> = term.factors().collect();
        for factor in lead.factors() {
            factors.remove(factors.iter().position(|&own| own == factor)?);
        }
        let times = Some(term.times / lead.times).filter(|times| times * lead.times == term.times)?;
        Term { times, ..*term }.with_factors(factors)
    };
    let (mut quotient, mut remainder) = (Sum::default(), sum.clone());
    // A term has three factors, and each round lowers the degree.
    for _ in 0..3 {
        let further: Sum = remainder.terms().iter().filter_map(part).collect();
        remainder = remainder.minus(&further.product(divisor)?);
        quotient = quotient.plus(&further);
    }
    Some((quotient, remainder)).filter(|(_, remainder)| super::domain::is_moderate(remainder))
}
