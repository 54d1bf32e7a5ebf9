//! Finds wrong passes without a test, and makes their examples small.
//!
//! docs/meaning.md says what the IR means, and `machine` interprets it by those rules. [`validate`] runs a function as
//! it was before a pass and as it is after it, on the same inputs, and compares what can be seen from outside.
//!
//! The two runs are not alike. The *old* one chooses the inputs as it needs them, records what it does, and stops at
//! anything doubtful. The *new* one replays that record, and stops only at what is certainly wrong.

mod extract;
mod inputs;
mod machine;
mod memory;
mod operations;
mod program;
pub mod reduce;
pub mod validate;
mod word;

pub use extract::extract;

/// Why a run goes no further.
#[derive(Debug)]
enum Stop {
    /// It has returned or trapped, or has done all that the old run recorded.
    Finished,
    /// The code does what has no meaning. The text follows "it", as in "it divides by zero".
    Undefined(&'static str),
    /// The same, where it breaks a promise in a way that gives no poison.
    FalsePromise(&'static str),
    /// A branch, an address, a divisor or a size depends on unknown bits.
    Unsettled,
    /// The interpreter cannot tell what happens. The text follows "it" too.
    Doubtful(&'static str),
    OutOfFuel,
    /// The new run does not do what the old one did.
    Differs {
        text: Box<str>,
        is_poison: bool,
    },
}

impl Stop {
    fn is_undefined(&self) -> bool {
        matches!(self, Stop::Undefined(_) | Stop::FalsePromise(_) | Stop::Unsettled)
    }

    /// What follows "it".
    fn deed(&self) -> Option<&'static str> {
        match *self {
            Stop::Undefined(deed) | Stop::FalsePromise(deed) | Stop::Doubtful(deed) => Some(deed),
            Stop::Unsettled => Some("depends on an undefined value"),
            Stop::OutOfFuel => Some("runs for too long"),
            Stop::Finished | Stop::Differs { .. } => None,
        }
    }
}

type Step<T = ()> = Result<T, Stop>;

/// A hash that is the same on every host.
fn mix(a: u64, b: u64) -> u64 {
    let seed = a.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29) ^ b;
    fastrand::Rng::with_seed(seed).u64(..)
}
