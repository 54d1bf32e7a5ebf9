//! What the command line asks of the passes, and what a pipeline asks of code generation.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use strum::{EnumString, VariantNames};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The pipeline's text: the value of `--passes=`, or else the level's name, such as `O2`. Empty means `none`.
    pub pipeline: String,
    /// `--emit=clif`: more passes may follow, so `__builtin_constant_p` and its kin are left open.
    pub emits_ir: bool,
    /// `-flto`: the steps within `at-link` count.
    pub has_link_phase: bool,
    /// What follows each `-fplugin-arg-`: `NAME-KEY=VALUE`.
    pub plugin_arguments: Vec<String>,
    /// The extension points that options add steps to, with the steps.
    pub joins: Vec<(&'static str, String)>,
    /// `--print-before=`: names of passes, or `all`.
    pub print_before: Vec<String>,
    /// `--print-after=`: names of passes, or `all`.
    pub print_after: Vec<String>,
    /// The names of code generation's steps, which those two options may give too.
    pub machine_steps: &'static [&'static str],
    /// `--print-changed`
    pub print_changed: bool,
    /// `--filter-functions=`: the only functions that are printed or reported. Empty means all.
    pub filter_functions: Vec<String>,
    /// `--verify-each`. Users' passes are verified anyway.
    pub verify_each: bool,
    /// `-Rpass=`: a regular expression for the names of passes.
    pub remarks: Option<String>,
    /// `-Rpass-missed=`
    pub missed_remarks: Option<String>,
    /// `-Rpass-analysis=`
    pub analysis_remarks: Option<String>,
    /// `--opt-bisect-limit=`: runs of passes with a higher number are skipped. A negative limit skips none.
    pub bisect_limit: Option<i64>,
    /// `--opt-bisect-print=`: prints the IR before and after the run with this number.
    pub bisect_print: Option<u64>,
    /// `--opt-bisect-user-passes`: the standard passes get no numbers, and always run.
    pub bisects_users_passes: bool,
    /// `--validate-passes`, and how hard it tries.
    pub validation_effort: Option<std::num::NonZeroU32>,
    /// `--no-validate=`: names of passes.
    pub unvalidated: Vec<String>,
    /// How many runs of passes bisection has numbered, in all the pipelines made from copies of these options.
    pub runs: Arc<AtomicU64>,
    pub keeps: gantry_report::Keeps,
}

impl Options {
    /// Whether the runs of passes must come in a fixed order.
    pub fn numbers_runs(&self) -> bool {
        self.bisect_limit.is_some() || self.bisect_print.is_some()
    }

    pub(crate) fn names_machine_step(&self, name: &str) -> bool {
        name == crate::machine::MACHINE || self.machine_steps.contains(&name)
    }
}

/// What a pipeline chooses for code generation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CodegenSettings {
    pub allocator: Allocator,
    /// What the passes over machine code aim for, if they run.
    pub machine_passes: Option<Goal>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum Allocator {
    #[default]
    SinglePass,
    Backtracking,
    Greedy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum Goal {
    Speed,
    Size,
    /// Speed, as far as each statement keeps code of its own.
    Debugging,
}
