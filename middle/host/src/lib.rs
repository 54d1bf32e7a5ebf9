//! The pass manager and the plugin host.
//!
//! A [`Registry`] loads plugins, a [`Pipeline`] is resolved against it, and [`Pipeline::run`] takes a module through
//! the passes while a [`gantry_report::Record`] keeps what the reports need. The result never depends on the number of threads.

#[allow(unsafe_code, reason = "this module is the host's side of the C boundary")]
mod boundary;
mod compatibility;
mod machine;
mod manager;
mod options;
mod overrides;
mod pipeline;
mod registry;
mod requests;
mod scope;
mod validator;
mod watcher;

pub use boundary::before_fatal_exit;
pub use machine::MachineRun;
pub use manager::Services;
pub use options::{Allocator, CodegenSettings, Goal, Options};
pub use pipeline::{Phase, Pipeline};
pub use registry::{Origin, Registry};
pub use requests::{Annotatable, Requests, SourceFlags, Spelling};
pub use validator::FALSE_PROMISE;

/// `; did you mean 'x'?` if one of the names is close to the one that was given.
fn suggestion<'a>(given: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    let scored = names.into_iter().map(|name| (strsim::damerau_levenshtein(given, name), name));
    let best = scored.min().filter(|&(distance, _)| distance <= given.len().div_ceil(3));
    best.map(|(_, name)| format!("; did you mean '{name}'?")).unwrap_or_default()
}
