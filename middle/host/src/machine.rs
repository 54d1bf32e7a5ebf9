//! Bisection, printing and remarks for the steps over machine code, which code generation runs.

use crate::Pipeline;
use gantry_plugin_abi::RemarkKind;

/// Stands for all the steps in `--print-before=` and `--print-after=`, and starts the name of each.
pub const MACHINE: &str = "machine";

/// What the command line wants of one run of a step.
pub struct MachineRun {
    /// For the log, whether or not the step runs.
    pub announcement: String,
    pub runs: bool,
    pub prints_before: bool,
    pub prints_after: bool,
}

impl Pipeline {
    /// The names given for printing that are about machine code.
    fn printed_machine_steps(&self) -> impl Iterator<Item = &str> {
        let names = self.options.print_before.iter().chain(&self.options.print_after);
        names.map(String::as_str).filter(|name| self.options.names_machine_step(name))
    }

    pub fn watches_machine_code(&self) -> bool {
        self.bisects() || self.printed_machine_steps().next().is_some()
    }

    pub fn begin_machine_step(&self, step: &str, function: &str, is_optional: bool) -> MachineRun {
        let mut announcement = String::new();
        let is_singled_out = match is_optional && self.bisects() && !self.options.bisects_users_passes {
            true => self.number_run(step, &format!("function {function}"), &mut announcement),
            false => Some(false),
        };
        let filter = &self.options.filter_functions;
        let is_chosen = filter.is_empty() || filter.iter().any(|name| name == function);
        let prints = |names: &[String]| {
            is_singled_out == Some(true) || (is_chosen && names.iter().any(|name| name == step || name == MACHINE))
        };
        MachineRun {
            announcement,
            runs: is_singled_out.is_some(),
            prints_before: prints(&self.options.print_before),
            prints_after: prints(&self.options.print_after),
        }
    }

    /// The line for something that code generation could not do, if `-Rpass-missed=` asks for it.
    pub fn missed_remark(&self, step: &str, place: &str, message: &str) -> Option<String> {
        let is_wanted = self.missed_remarks.as_ref().is_some_and(|pattern| pattern.is_match(step));
        is_wanted.then(|| gantry_report::remark_line(step, RemarkKind::Missed, place, message))
    }
}
