//! What is known of where branches go, and how often a function runs.

use gantry_ir::counts::Counts;
use std::fmt;

/// That of a branch's first target.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Chance {
    #[default]
    Unknown,
    /// A hint, which coldness overrides.
    Percent(u8),
    /// The bits of the first target's weight over the second's. Unlike a share, that is precise at both ends.
    Odds(u32),
}

impl Chance {
    pub fn of_weights(first: u64, second: u64) -> Option<Chance> {
        (first > 0 || second > 0).then(|| Chance::Odds((first as f32 / second as f32).to_bits()))
    }

    /// Those of both targets, if weights gave them.
    pub fn measured_shares(self) -> Option<[f32; 2]> {
        let Chance::Odds(bits) = self else { return None };
        let odds = f32::from_bits(bits);
        Some([1.0 / (1.0 + 1.0 / odds), 1.0 / (1.0 + odds)])
    }
}

/// Nothing if it is unknown.
impl fmt::Display for Chance {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match (self, self.measured_shares()) {
            (Chance::Percent(percent), _) => write!(out, " ({percent}%)"),
            (_, Some([first, _])) => write!(out, " ({:.2}%)", 100.0 * first),
            _ => Ok(()),
        }
    }
}

/// Of a function that ran when its profile was taken.
#[derive(Clone, Copy, Debug)]
pub struct Profile {
    /// The least frequency, for each call of the function, that is hot in the whole program.
    pub hot: f32,
    pub endless_rounds: f64,
}

impl Profile {
    pub fn of(counts: &Counts<cranelift_codegen::ir::Inst>) -> Option<Profile> {
        let function = counts.function.filter(|function| function.entry > 0)?;
        Some(Profile { hot: function.hot as f32 / function.entry as f32, endless_rounds: counts.endless_rounds() })
    }
}
