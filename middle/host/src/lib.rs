//! The pass manager and the plugin host.
//!
//! A [`Registry`] loads plugins, a [`Pipeline`] is resolved against it, and [`Pipeline::run`] takes a module through
//! the passes while a [`Record`] keeps what the reports need. The result never depends on the number of threads.

/// Returns a [`Checked`] failure unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*).into());
        }
    };
}

mod analysis;
#[allow(unsafe_code, reason = "this module is the host's side of the C boundary")]
mod boundary;
mod function;
mod manager;
mod merge;
mod options;
mod pipeline;
mod record;
mod registry;
mod required;
mod scope;
mod symbols;
mod unit;

pub use boundary::before_fatal_exit;
pub use manager::{Services, verify};
pub use merge::merge;
pub use options::{Allocator, CodegenSettings, Goal, Options};
pub use pipeline::Pipeline;
pub use record::Record;
pub use registry::{Origin, Registry};

/// The failure is a reason, to which the caller adds where and who.
type Checked<T = ()> = Result<T, String>;

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub message: String,
    /// `file:line:column`
    pub location: Option<String>,
}

impl From<String> for Error {
    fn from(message: String) -> Error {
        Error { message, location: None }
    }
}

/// `; did you mean 'x'?` if one of the names is close to the one that was given.
fn suggestion<'a>(given: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    let scored = names.into_iter().map(|name| (strsim::damerau_levenshtein(given, name), name));
    let best = scored.min().filter(|&(distance, _)| distance <= given.len().div_ceil(3));
    best.map(|(_, name)| format!("; did you mean '{name}'?")).unwrap_or_default()
}
