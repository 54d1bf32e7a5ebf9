//! Systems of linear inequalities over the integers, decided by Fourier-Motzkin elimination.
//!
//! Each derived inequality is rounded to the integers, but a system may still pass for solvable when only fractions
//! solve it. Whatever grows too large is dropped, which errs in the same direction.

use gantry_plugin_abi::Distance;
use smallvec::SmallVec;

const MOST_ROWS: usize = 128;

/// `sum(factors[n] * x[n]) + constant`, with no zeros at the end of `factors`.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Row {
    factors: SmallVec<[i64; 10]>,
    constant: i64,
}

impl Row {
    pub fn variable(index: usize) -> Row {
        let mut factors = SmallVec::from_elem(0, index);
        factors.push(1);
        Row { factors, constant: 0 }
    }

    pub fn constant(constant: i64) -> Row {
        Row { constant, ..Row::default() }
    }

    fn factor(&self, variable: usize) -> i64 {
        self.factors.get(variable).copied().unwrap_or(0)
    }

    /// `own * self + theirs * other`; `None` on overflow.
    pub fn combined(&self, own: i64, other: &Row, theirs: i64) -> Option<Row> {
        let mix =
            |a: i64, b: i64| a.checked_mul(own)?.checked_add(b.checked_mul(theirs)?).filter(|&mixed| mixed != i64::MIN);
        let mut factors = SmallVec::new();
        for variable in 0..self.factors.len().max(other.factors.len()) {
            factors.push(mix(self.factor(variable), other.factor(variable))?);
        }
        while factors.last() == Some(&0) {
            factors.pop();
        }
        Some(Row { factors, constant: mix(self.constant, other.constant)? })
    }

    fn tightened(mut self) -> Row {
        let divisor = self.factors.iter().fold(0, |divisor, factor| greatest_divisor(divisor, factor.abs()));
        if divisor > 1 {
            self.factors.iter_mut().for_each(|factor| *factor /= divisor);
            self.constant = self.constant.div_euclid(divisor);
        }
        self
    }
}

fn greatest_divisor(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { greatest_divisor(b, a % b) }
}

/// Rows that are all at least 0.
#[derive(Clone, Default)]
pub struct System {
    rows: Vec<Row>,
}

impl System {
    pub fn at_least(&mut self, row: &Row, least: i64) {
        self.rows.extend(row.combined(1, &Row::constant(least), -1).map(Row::tightened));
    }

    pub fn at_most(&mut self, row: &Row, most: i64) {
        self.rows.extend(row.combined(-1, &Row::constant(most), 1).map(Row::tightened));
    }

    pub fn within(&mut self, row: &Row, bounds: Distance) {
        if bounds.least != i64::MIN {
            self.at_least(row, bounds.least);
        }
        if bounds.most != i64::MAX {
            self.at_most(row, bounds.most);
        }
    }

    /// Whether every solution makes a row at least 0.
    pub fn implies(&self, row: &Row) -> bool {
        let mut opposite = self.clone();
        opposite.at_most(row, -1);
        !opposite.is_solvable()
    }

    pub fn is_solvable(&self) -> bool {
        self.projected(None).is_some()
    }

    /// The bounds of one variable; `None` if there is no solution.
    pub fn bounds(&self, variable: usize) -> Option<Distance> {
        let mut bounds = Distance::ANY;
        for row in self.projected(Some(variable))? {
            if row.factor(variable) > 0 {
                bounds.least = bounds.least.max(-row.constant);
            } else {
                bounds.most = bounds.most.min(row.constant);
            }
        }
        (bounds.least <= bounds.most).then_some(bounds)
    }

    /// What the rows say of one variable, or of none; `None` if they contradict each other.
    fn projected(&self, kept: Option<usize>) -> Option<Vec<Row>> {
        let mut rows = self.rows.clone();
        loop {
            if rows.iter().any(|row| row.factors.is_empty() && row.constant < 0) {
                return None;
            }
            rows.retain(|row| !row.factors.is_empty());
            // Of parallel rows the strictest sorts first.
            rows.sort_unstable();
            rows.dedup_by(|row, stricter| row.factors == stricter.factors);
            rows.truncate(MOST_ROWS);
            let Some(variable) = cheapest_variable(&rows, kept) else { return Some(rows) };
            let (bounding, others): (Vec<Row>, _) = rows.into_iter().partition(|row| row.factor(variable) != 0);
            rows = others;
            for lower in bounding.iter().filter(|row| row.factor(variable) > 0) {
                let uppers = bounding.iter().filter(|row| row.factor(variable) < 0);
                let sums =
                    uppers.filter_map(|upper| lower.combined(-upper.factor(variable), upper, lower.factor(variable)));
                rows.extend(sums.map(Row::tightened));
            }
        }
    }
}

/// The variable to eliminate next. That is exact if its factors are all 1 or -1, so those go first.
fn cheapest_variable(rows: &[Row], kept: Option<usize>) -> Option<usize> {
    let count = rows.iter().map(|row| row.factors.len()).max()?;
    let cost = |variable: usize| {
        let factors = || rows.iter().map(|row| row.factor(variable));
        let (lower, upper) = (factors().filter(|&by| by > 0).count(), factors().filter(|&by| by < 0).count());
        let is_inexact = lower * upper > 0 && factors().any(|by| by.abs() > 1);
        (lower + upper > 0).then_some((is_inexact, lower * upper, variable))
    };
    let (.., variable) = (0..count).filter(|&variable| Some(variable) != kept).filter_map(cost).min()?;
    Some(variable)
}
