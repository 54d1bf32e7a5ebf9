//! What the host's analyses of loop nests give: counters, trip counts, affine forms and dependences.

use crate::{Edge, Inst, IntCC, List, Loop, Span, Value};
use std::ffi::c_char;

codes! {
    /// What a factor of a term stands for, as 64 bits.
    FactorKind: u8, "FACTOR_" {
        /// The number 1.
        One = 0,
        /// A value of 64 bits.
        Value = 1,
        /// A narrower value, extended with its sign.
        Signed = 2,
        /// A narrower value, extended with zeros.
        Unsigned = 3,
        /// The address of a stack slot.
        Slot = 4,
        /// The address of a symbol.
        Symbol = 5,
    }

    /// Why two accesses may depend on each other.
    Cause: u8, "CAUSE_" {
        /// Their subscripts can meet.
        SameArray = 0,
        /// They may lie in one object, and their addresses cannot be compared.
        OtherPointer = 1,
        /// They meet only if the inner subscripts range further than the distance between two rows.
        LongRow = 2,
    }
}

records! {
    /// A parameter of a loop's header to which each iteration adds a constant.
    Counter: Default, PartialEq, Eq {
        /// The parameter; none if there is no counter.
        param: Value,
        /// Its value in the first iteration.
        start: Value,
        /// `param + step`, which the back edges pass.
        next: Value,
        /// Never 0.
        step: i64,
    }

    /// The test at the end of a loop, which goes on while `counter + distance` stands to `bound` as `code` says.
    TripCount: Default, PartialEq, Eq {
        /// Its parameter is none if the loop has no such test.
        counter: Counter,
        /// What is added to the counter's parameter before it is compared.
        distance: i64,
        /// The condition.
        code: IntCC,
        /// A constant, an address or a value from before the loop; none stands for 0.
        bound: Value,
        /// The loop's only back edge.
        back: Edge,
        /// The edge by which the same branch leaves.
        exit: Edge,
        /// Whether the loop has no other exit. If it has, the count is only a limit.
        is_only_exit: bool,
        /// Whether `build_repeats` is right, provided that the loop ends at all.
        is_countable: bool,
        /// The number of iterations if that is a constant, and otherwise 0.
        constant: u64,
    }

    /// Something that does not change while a loop runs.
    Factor: Default, PartialEq, Eq, PartialOrd, Ord, Hash {
        /// What it is.
        kind: FactorKind,
        /// The value, slot or symbol.
        handle: u32,
    }

    /// A product. A list of terms is their sum modulo 2^64.
    Term: Default, PartialEq, Eq, PartialOrd, Ord, Hash {
        /// The loop whose iteration number, from 0, is among the factors; or none.
        iteration: Loop,
        /// The greatest factor.
        first: Factor,
        /// The next.
        second: Factor,
        /// The least.
        third: Factor,
        /// The constant factor.
        times: i64,
    }

    /// A value as an affine function of iteration numbers.
    Evolution: Default {
        /// Whether it is one.
        is_affine: bool,
        /// Their sum is the value, modulo the size of its type.
        terms: List<Term>,
    }

    /// A load or a store within a loop.
    AccessData {
        /// The instruction.
        inst: Inst,
        /// How many bytes it touches.
        size: u32,
        /// Whether it is a store.
        writes: bool,
        /// Whether `address` is known.
        is_affine: bool,
        /// The address of its first byte, in `terms`.
        address: Span,
    }

    /// How many iterations of one loop a sink comes after its source. The limits of the type mean no limit.
    Distance: PartialEq, Eq {
        /// At least this.
        least: i64,
        /// At most this.
        most: i64,
    }

    /// A test to make before a loop. It holds if either sum, as a signed number, is not negative.
    CheckData {
        /// In `terms`.
        first: Span,
        /// In `terms`.
        second: Span,
    }

    /// Two accesses, one of them a store, that may touch the same byte.
    DependenceData {
        /// The one that runs first, in `accesses`.
        source: u32,
        /// The one that runs later, which may be the same instruction.
        sink: u32,
        /// Why.
        cause: Cause,
        /// In `distances`: one for each loop around both, starting with the loop that was asked about.
        distances: Span,
        /// In `checks`. If there are some and all hold, there is no such dependence.
        checks: Span,
    }

    /// The dependences through memory within one execution of a loop. Accesses that none joins are independent.
    DependenceGraph {
        /// None, or an instruction that keeps the loop from being analysed; the lists are then empty.
        obstacle: Inst,
        /// What the obstacle is, as a clause for a remark.
        reason: *const c_char,
        /// Every load and store, in the order in which they run.
        accesses: List<AccessData>,
        /// A pair of accesses has one for each combination of directions.
        dependences: List<DependenceData>,
        /// The dependences' distances.
        distances: List<Distance>,
        /// The dependences' checks.
        checks: List<CheckData>,
        /// The terms of addresses and checks.
        terms: List<Term>,
    }
}

impl Distance {
    /// Nothing is known.
    pub const ANY: Distance = Distance { least: i64::MIN, most: i64::MAX };
    /// The same iteration.
    pub const ZERO: Distance = Distance { least: 0, most: 0 };

    /// The distance, if it can be only one.
    pub fn exact(self) -> Option<i64> {
        (self.least == self.most).then_some(self.least)
    }

    /// Whether it can lie within these bounds.
    pub fn meets(self, least: i64, most: i64) -> bool {
        self.least.max(least) <= self.most.min(most)
    }
}
