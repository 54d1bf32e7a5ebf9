//! How `-flto` divides a pipeline between the compilation and the link.

use super::{Pipeline, Step, for_each_pass};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Up to `at-link`. Without `-flto` it has every step.
    BeforeLink,
    AtLink,
    AfterLink,
}

impl Phase {
    /// Those that a file goes through by itself.
    pub const OF_FILE: &[Phase] = &[Phase::BeforeLink, Phase::AfterLink];
}

/// The steps of each phase.
pub(super) fn divide(steps: &[Step]) -> [&[Step]; 3] {
    let found = steps.iter().enumerate().find_map(|(index, step)| match step {
        Step::AtLink(inner) => Some([&steps[..index], inner, &steps[index + 1..]]),
        _ => None,
    });
    found.unwrap_or([steps, &[], &[]])
}

impl Pipeline {
    pub fn optimizes(&self) -> bool {
        self.optimizes
    }

    /// A text that is the same for two pipelines only if the phase does the same in both.
    pub fn describe(&self, phase: Phase) -> String {
        let steps = divide(&self.steps)[phase as usize];
        let mut text = super::print::Steps(steps).to_string();
        for_each_pass(steps, &mut |step| {
            let plugins = [&**step].into_iter().chain(&step.hooks).map(|step| &step.pass.plugin);
            for plugin in plugins.filter(|plugin| plugin.origin == crate::Origin::User) {
                text += &plugin.path.to_string_lossy();
                plugin.options.iter().for_each(|(_, value)| text.extend([" ", &value.text]));
            }
        });
        text
    }
}
