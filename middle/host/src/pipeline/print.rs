//! `--print-pipeline`, in a form that `--passes=` takes back.

use super::parse::is_bare_value;
use super::{EGRAPH, PassStep, Pipeline, Step};
use std::fmt::{self, Display};

impl Display for Pipeline {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write_steps(out, &self.steps, 0)?;
        if self.steps.is_empty() { writeln!(out, "none") } else { Ok(()) }
    }
}

pub(super) struct Steps<'a>(pub &'a [Step]);

impl Display for Steps<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write_steps(out, self.0, 0)
    }
}

fn write_steps(out: &mut fmt::Formatter, steps: &[Step], indent: usize) -> fmt::Result {
    for step in steps {
        write!(out, "{:indent$}", "")?;
        let mut nest = |head: &str, steps| {
            writeln!(out, "{head}")?;
            write_steps(out, steps, indent + 2)?;
            writeln!(out, "{:indent$}),", "")
        };
        match step {
            Step::UntilStable(limit, steps) => nest(&format!("until-stable({limit},"), steps),
            Step::IfChanged(steps) => nest("if-changed(", steps),
            Step::BottomUp(steps) => nest("bottom-up(", steps),
            Step::AtLink(steps) => nest("at-link(", steps),
            Step::Pass(step) => writeln!(out, "{step},"),
            Step::Egraph => writeln!(out, "{EGRAPH},"),
            Step::Note(text) => writeln!(out, "{text}"),
        }?;
    }
    Ok(())
}

impl Display for PassStep {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let changed =
            self.pass.options.iter().zip(&self.options).filter(|(option, value)| option.default != value.text);
        let options: Vec<_> = changed
            .map(|(option, value)| {
                let quote = if value.text.chars().all(is_bare_value) { "" } else { "\"" };
                format!("{}={quote}{}{quote}", option.name, value.text)
            })
            .collect();
        if options.is_empty() {
            write!(out, "{}", self.pass.name)
        } else {
            write!(out, "{}({})", self.pass.name, options.join(", "))
        }
    }
}
