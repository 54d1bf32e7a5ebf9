//! Expands what plugins have put in the place of a pass or a pipeline.

use super::parse::Item;
use super::resolve::{Expansion, Resolver};
use super::{Step, for_each_pass};
use gantry_edit::{Checked, require};

impl<'a> Resolver<'a> {
    /// The last replacement that is not already being made. A pass that `--passes=` itself names is the original, so
    /// that a printed pipeline means the same when it is given back.
    pub fn replacement_of(&self, name: &str) -> Option<usize> {
        if self.open.is_empty() && self.registry.pass(name).is_some() {
            return None;
        }
        let replacements = &self.registry.replacements;
        let is_open =
            |index: usize| self.open.iter().any(|open| matches!(open, Expansion::Replacement(own, _) if *own == index));
        (0..replacements.len()).rfind(|&index| replacements[index].name == name && !is_open(index))
    }

    pub fn replace(&mut self, index: usize, item: &Item<'a>) -> Checked<Vec<Step>> {
        let (replacement, is_pass) = (&self.registry.replacements[index], self.registry.pass(item.name).is_some());
        require!(is_pass || item.arguments.is_empty(), "'{}' takes no options", item.name);
        self.replaced.push(index);
        self.open.push(Expansion::Replacement(index, self.options_of(item)));
        let explain =
            |reason| format!("in what the plugin {} replaces '{}' with: {reason}", replacement.plugin, item.name);
        let steps = self.text(&replacement.steps).map_err(explain)?;
        self.open.pop();
        let mut has_module_pass = false;
        for_each_pass(&steps, &mut |step| has_module_pass |= step.pass.callbacks.is_module_pass());
        // An `if-changed` that followed the pass must hear of a change by any of the steps.
        let replaces_function_pass = self.registry.pass(item.name).is_some_and(|pass| !pass.callbacks.is_module_pass());
        if replaces_function_pass && !has_module_pass && steps.len() != 1 {
            return Ok(vec![Step::UntilStable(1, steps)]);
        }
        Ok(steps)
    }

    /// A step's options, after those that it had where it was replaced.
    pub fn options_of(&self, item: &Item<'a>) -> Vec<Item<'a>> {
        let inherited = self.open.iter().rev().find_map(|open| match open {
            Expansion::Replacement(index, options) if self.registry.replacements[*index].name == item.name => {
                Some(options)
            }
            _ => None,
        });
        inherited.into_iter().flatten().chain(&item.arguments).cloned().collect()
    }
}
