//! A pipeline, resolved to the passes that it runs and the groups that they run in.

mod idle;
mod parse;
mod phases;
mod print;
mod replace;
mod resolve;

pub use parse::is_name;
pub use phases::Phase;

use crate::registry::{Pass, PassOption};
use crate::{CodegenSettings, Options};
use gantry_edit::Checked;
use gantry_plugin_abi::{OptionType, PassFlags, RemarkKind};
use std::sync::Arc;

pub const LEVELS: [&str; 6] = ["O0", "O1", "O2", "O3", "Os", "Og"];
pub const LINK_PIPELINE: &str = "lto";
pub const AT_LINK: &str = "at-link";
pub const EGRAPH: &str = "egraph";

/// The name, arguments and description of each.
pub const BUILT_IN_STEPS: [(&str, &str, &str); 9] = [
    ("none", "", "Does nothing"),
    ("repeat", "(N, STEPS)", "Runs the steps N times"),
    ("until-stable", "(N, STEPS)", "Runs the steps on each function until they change nothing, at most N times"),
    ("if-changed", "(STEPS)", "Runs the steps on the functions that the step before changed"),
    ("bottom-up", "(STEPS)", "Runs all the steps on callees before their callers"),
    (AT_LINK, "(STEPS)", "With -flto, runs the steps on the whole program; an object holds its module as it is here"),
    (EGRAPH, "", "Cranelift's own optimizer"),
    ("regalloc", "(kind=KIND)", "Chooses the register allocator: single-pass, backtracking or greedy"),
    ("machine", "(goal=GOAL)", "Improves the machine code, for speed, size or debugging"),
];

pub struct Pipeline {
    pub codegen: CodegenSettings,
    /// What the user should hear before anything runs.
    pub warnings: Vec<String>,
    pub(crate) options: Options,
    /// Those of each phase.
    pub(crate) stages: [Vec<Stage>; 3],
    /// Whether the last step is the e-graph, which then runs on the functions as they leave the tables.
    pub(crate) ends_with_egraph: bool,
    /// Whether any standard pass or the e-graph runs.
    pub(crate) optimizes: bool,
    /// Whether some pass would not know wide vectors, so that no other should make them.
    pub(crate) avoids_wide_vectors: bool,
    pub(crate) step_count: usize,
    pub(crate) missed_remarks: Option<regex_lite::Regex>,
    steps: Vec<Step>,
}

#[derive(Clone)]
pub enum Step {
    Pass(Arc<PassStep>),
    Egraph,
    UntilStable(u32, Vec<Step>),
    IfChanged(Vec<Step>),
    BottomUp(Vec<Step>),
    /// Only at the top, and only once.
    AtLink(Vec<Step>),
    /// Does nothing, but is printed: an extension point, or a choice for code generation.
    Note(String),
}

/// A pass at one place in the pipeline.
pub struct PassStep {
    pub index: usize,
    pub pass: Arc<Pass>,
    /// In the order of the pass's options.
    pub options: Vec<OptionValue>,
    /// The hooks that answer its decisions, in the order of loading.
    pub hooks: Vec<PassStep>,
    /// Indexed by the kind of remark.
    shown_remarks: [bool; 3],
}

#[derive(Clone, PartialEq)]
pub struct OptionValue {
    pub text: String,
    /// `None` for a text option.
    pub number: Option<i64>,
}

pub enum Stage {
    Module(Arc<PassStep>),
    Functions(Group),
}

/// Steps that each function goes through without a break.
pub struct Group {
    pub steps: Vec<Step>,
    pub is_bottom_up: bool,
    pub is_parallel: bool,
    /// Whether a hook must be asked in a fixed order. The functions then see of each other what they do in parallel.
    pub is_ordered: bool,
}

impl PassStep {
    pub fn shows(&self, kind: RemarkKind) -> bool {
        self.shown_remarks.get(usize::from(kind.0)).copied().unwrap_or(true)
    }
}

impl OptionValue {
    pub fn parse(option: &PassOption, text: Option<&str>) -> Checked<OptionValue> {
        let name = &option.name;
        let text = text.or((option.ty == OptionType::Bool).then_some("true"));
        let text =
            text.ok_or_else(|| format!("the option '{name}' needs a value, as in '{name}={}'", option.default))?;
        let refuse = |wanted: &str| format!("the option '{name}' takes {wanted}, not '{text}'");
        let number = match option.ty {
            OptionType::Bool => Some(text.parse::<bool>().map_err(|_| refuse("'true' or 'false'"))?.into()),
            OptionType::Int => Some(text.parse().map_err(|_| refuse("a whole number"))?),
            _ => None,
        };
        Ok(OptionValue { text: text.to_owned(), number })
    }
}

pub fn for_each_pass<'a>(steps: &'a [Step], visit: &mut impl FnMut(&'a Arc<PassStep>)) {
    for step in steps {
        match step {
            Step::Pass(step) => visit(step),
            Step::UntilStable(_, steps) | Step::IfChanged(steps) | Step::BottomUp(steps) | Step::AtLink(steps) => {
                for_each_pass(steps, visit)
            }
            Step::Egraph | Step::Note(_) => {}
        }
    }
}

impl Group {
    fn new(step: &Step) -> Group {
        let mut group = Group { steps: Vec::new(), is_bottom_up: false, is_parallel: true, is_ordered: false };
        group.add(step);
        group
    }

    fn add(&mut self, step: &Step) {
        self.is_bottom_up |= matches!(step, Step::BottomUp(_));
        for_each_pass(std::slice::from_ref(step), &mut |step| {
            self.is_bottom_up |= step.pass.flags.contains(PassFlags::BOTTOM_UP);
            self.is_parallel &= step.pass.flags.contains(PassFlags::PARALLEL);
            self.is_ordered |= step.hooks.iter().any(|hook| !hook.pass.flags.contains(PassFlags::PARALLEL));
        });
        self.steps.push(step.clone());
    }

    fn is_plain(&self) -> bool {
        self.is_parallel && !self.is_bottom_up
    }
}

/// Puts consecutive parallel passes together, so that a function stays in one core's cache through all of them.
fn stages(steps: &[Step]) -> Checked<Vec<Stage>> {
    let mut stages = Vec::new();
    for step in steps {
        match (step, stages.last_mut()) {
            (Step::Note(_), _) => {}
            (Step::Pass(step), _) if step.pass.callbacks.is_module_pass() => stages.push(Stage::Module(step.clone())),
            (Step::IfChanged(_), Some(Stage::Functions(group))) => group.add(step),
            (Step::IfChanged(_), _) => {
                return Err("'if-changed' must follow a step that runs on each function".to_owned());
            }
            (_, Some(Stage::Functions(group))) if group.is_plain() && Group::new(step).is_plain() => group.add(step),
            _ => stages.push(Stage::Functions(Group::new(step))),
        }
    }
    Ok(stages)
}
