//! Arithmetic on lists of terms, for the host and for Rust plugins.

use crate::{Factor, FactorKind, Loop, Term};

/// A polynomial that is affine in the iteration numbers of loops, modulo 2^64. Equal polynomials compare equal.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Sum(Vec<Term>);

impl Term {
    /// A number.
    pub fn constant(times: i64) -> Term {
        Term { times, ..Term::default() }
    }

    /// Its factors other than 1.
    pub fn factors(&self) -> impl Iterator<Item = Factor> + use<> {
        [self.first, self.second, self.third].into_iter().filter(|factor| factor.kind != FactorKind::One)
    }

    /// The same with other factors; `None` if there are more than three.
    pub fn with_factors(self, factors: impl IntoIterator<Item = Factor>) -> Option<Term> {
        let (mut factors, mut kept) = (factors.into_iter(), [Factor::default(); 3]);
        kept.iter_mut().zip(&mut factors).for_each(|(place, factor)| *place = factor);
        kept.sort_unstable();
        let [third, second, first] = kept;
        factors.next().is_none().then_some(Term { first, second, third, ..self })
    }

    /// What terms that can be added into one have in common.
    pub fn unit(self) -> Term {
        Term { times: 1, ..self }
    }

    /// Whether it is a number.
    pub fn is_constant(&self) -> bool {
        self.unit() == Term::constant(1)
    }

    fn product(self, other: Term) -> Option<Term> {
        let iteration = match (self.iteration.some(), other.iteration.some()) {
            (Some(_), Some(_)) => return None,
            (one, another) => one.or(another).unwrap_or_default(),
        };
        let times = self.times.wrapping_mul(other.times);
        Term { iteration, times, ..self }.with_factors(self.factors().chain(other.factors()))
    }
}

impl FromIterator<Term> for Sum {
    fn from_iter<I: IntoIterator<Item = Term>>(terms: I) -> Sum {
        let mut terms: Vec<Term> = terms.into_iter().collect();
        terms.sort_unstable();
        terms.dedup_by(|term, kept| {
            let is_alike = term.unit() == kept.unit();
            if is_alike {
                kept.times = kept.times.wrapping_add(term.times);
            }
            is_alike
        });
        terms.retain(|term| term.times != 0);
        Sum(terms)
    }
}

impl From<Term> for Sum {
    fn from(term: Term) -> Sum {
        [term].into_iter().collect()
    }
}

impl From<i64> for Sum {
    fn from(number: i64) -> Sum {
        Term::constant(number).into()
    }
}

impl Sum {
    /// The number of a loop's current iteration.
    pub fn iteration(iteration: Loop) -> Sum {
        Term { iteration, ..Term::constant(1) }.into()
    }

    /// Its terms, in order, none of them zero.
    pub fn terms(&self) -> &[Term] {
        &self.0
    }

    /// The sum of some of its terms.
    pub fn filtered(&self, keeps: impl Fn(&Term) -> bool) -> Sum {
        Sum(self.0.iter().copied().filter(keeps).collect())
    }

    /// Its value, if it is a number.
    pub fn constant(&self) -> Option<i64> {
        self.0.iter().all(Term::is_constant).then(|| self.offset())
    }

    /// Its constant term.
    pub fn offset(&self) -> i64 {
        self.0.iter().find(|term| term.is_constant()).map_or(0, |term| term.times)
    }

    /// Whether it has no iteration number.
    pub fn is_invariant(&self) -> bool {
        self.0.iter().all(|term| term.iteration == Loop::NONE)
    }

    /// How much it grows from one iteration of a loop to the next.
    pub fn stride(&self, of: Loop) -> Sum {
        let moving = self.0.iter().filter(|term| term.iteration == of);
        Sum(moving.map(|&term| Term { iteration: Loop::NONE, ..term }).collect())
    }

    /// Its value in the first iteration of every loop.
    pub fn start(&self) -> Sum {
        self.filtered(|term| term.iteration == Loop::NONE)
    }

    /// Its value in the first iteration of one loop.
    pub fn without(&self, of: Loop) -> Sum {
        self.filtered(|term| term.iteration != of)
    }

    /// `self + other`
    pub fn plus(&self, other: &Sum) -> Sum {
        self.0.iter().chain(&other.0).copied().collect()
    }

    /// `self - other`
    pub fn minus(&self, other: &Sum) -> Sum {
        let negated = other.0.iter().map(|&term| Term { times: term.times.wrapping_neg(), ..term });
        self.0.iter().copied().chain(negated).collect()
    }

    /// `self + number`
    pub fn moved(&self, number: i64) -> Sum {
        self.0.iter().copied().chain([Term::constant(number)]).collect()
    }

    /// `self * number`
    pub fn scaled(&self, number: i64) -> Sum {
        self.0.iter().map(|&term| Term { times: term.times.wrapping_mul(number), ..term }).collect()
    }

    /// `self * other`; `None` if a term would have two iteration numbers, or more than three factors.
    pub fn product(&self, other: &Sum) -> Option<Sum> {
        self.0.iter().flat_map(|term| other.0.iter().map(|&factor| term.product(factor))).collect()
    }

    /// `self - other`, if that is a number.
    pub fn distance_from(&self, other: &Sum) -> Option<i64> {
        let is_variable = |term: &&Term| !term.is_constant();
        let is_alike = self.0.iter().filter(is_variable).eq(other.0.iter().filter(is_variable));
        is_alike.then(|| self.offset().wrapping_sub(other.offset()))
    }
}
