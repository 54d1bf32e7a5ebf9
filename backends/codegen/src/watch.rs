//! How the driver follows the steps over machine code: it numbers them for bisection, and prints the code around them.

/// The name of each step, in the order in which they run.
pub const MACHINE_STEPS: [&str; 20] = [
    "machine-lift",
    "machine-rename",
    "machine-dead-code",
    "machine-extensions",
    "machine-combine",
    "machine-branches",
    "machine-hoist-constants",
    "machine-early-returns",
    "machine-allocate",
    "machine-prologue",
    "machine-tidy",
    "machine-merge-tails",
    "machine-rank-registers",
    "machine-merge-heads",
    "machine-shrink",
    "machine-layout",
    "machine-relay-jumps",
    "machine-duplicate-tails",
    "machine-partition",
    "machine-upper-halves",
];

/// While there is one, functions are compiled one at a time, in the order of their symbols.
pub trait Watcher: Sync {
    /// `None` skips the step, which must be optional.
    fn begin(&self, step: &str, function: &str, is_optional: bool) -> Option<Printing>;

    fn log(&self, text: &str);
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Printing {
    pub before: bool,
    pub after: bool,
}
