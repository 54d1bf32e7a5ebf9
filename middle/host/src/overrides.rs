//! What a plugin changes in the passes that were loaded before it, and the options that it reads while it is loaded.

use crate::boundary::{Answerer, Callbacks};
use crate::pipeline::OptionValue;
use crate::registry::{Pass, PassOption, PassRegistration, Plugin, Registration, Registry};
use crate::suggestion;
use gantry_edit::{Checked, require};
use gantry_plugin_abi::PassFlags;
use std::sync::Arc;

pub struct Replacement {
    pub plugin: Arc<Plugin>,
    /// That of a pass or a pipeline.
    pub name: String,
    pub steps: String,
}

pub struct Hook {
    /// The pass whose decisions it answers.
    pub target: String,
    pub description: String,
    pub flags: PassFlags,
    pub answerer: Answerer,
}

impl Registration {
    /// The value of an option of the plugin, or of one of the passes that it has added so far.
    pub fn option(&self, name: &str) -> Checked<OptionValue> {
        let own = self.options.iter().map(|option| (option, None));
        let of_passes =
            self.passes.iter().flat_map(|pass| pass.options.iter().map(|option| (option, Some(&*pass.name))));
        let found = own.chain(of_passes).find(|(option, _)| option.name == name);
        let (option, pass) = found.ok_or_else(|| format!("no option '{name}' has been declared yet"))?;
        self.value_of(option, pass)
    }

    /// A bad value on the command line reads as the default here, and is reported when the pipeline is resolved.
    fn value_of(&self, option: &PassOption, pass: Option<&str>) -> Checked<OptionValue> {
        let given = |argument: &String| {
            let (head, value) = split_argument(argument);
            let key = head.strip_prefix(&self.name)?.strip_prefix('-')?;
            let key = pass.and_then(|pass| key.strip_prefix(pass)?.strip_prefix('.')).unwrap_or(key);
            OptionValue::parse(option, value).ok().filter(|_| key == option.name)
        };
        let default =
            OptionValue::parse(option, Some(&option.default)).map_err(|reason| format!("bad default: {reason}"))?;
        Ok(self.arguments.iter().rev().find_map(given).unwrap_or(default))
    }

    pub fn take_options(&mut self) -> Checked<Vec<(PassOption, OptionValue)>> {
        let options = std::mem::take(&mut self.options);
        options.into_iter().map(|option| self.value_of(&option, None).map(|value| (option, value))).collect()
    }
}

/// The `NAME-KEY` and the `VALUE` of `-fplugin-arg-`.
pub fn split_argument(argument: &str) -> (&str, Option<&str>) {
    argument.split_once('=').map_or((argument, None), |(head, value)| (head, Some(value)))
}

impl Registry {
    pub(crate) fn add_replacement(&mut self, replacement: Replacement) -> Checked {
        let passes = self.passes.iter().map(|pass| &*pass.name);
        let known = passes.chain(self.pipelines.iter().map(|pipeline| &*pipeline.name));
        let name = &replacement.name;
        let exists = known.clone().any(|known| known == name);
        require!(exists, "there is no pass or pipeline '{name}' to replace{}", suggestion(name, known));
        self.replacements.push(replacement);
        Ok(())
    }

    /// A hook is kept as a pass with the name of its plugin, so that it has remarks and counters of its own.
    pub(crate) fn add_hook(&mut self, plugin: &Arc<Plugin>, hook: Hook) -> Checked {
        let askers = self.passes.iter().filter(|pass| pass.flags.contains(PassFlags::ASKS_HOOKS));
        let askers: Vec<&str> = askers.map(|pass| &*pass.name).collect();
        let target = &*hook.target;
        require!(
            askers.contains(&target),
            "no pass '{target}' asks hooks; those that do are '{}'",
            askers.join("', '")
        );
        let registered = PassRegistration {
            name: plugin.name.clone(),
            description: hook.description.clone(),
            flags: hook.flags,
            options: Vec::new(),
            callbacks: Callbacks::default(),
        };
        self.hooks.push(Arc::new(Pass { plugin: plugin.clone(), hook: Some(hook), registered }));
        Ok(())
    }

    pub(crate) fn hooks_on(&self, pass: &str) -> impl Iterator<Item = &Arc<Pass>> {
        self.hooks.iter().filter(move |hook| hook.hooked_pass() == Some(pass))
    }
}

impl Pass {
    /// For a hook, the pass whose decisions it answers.
    pub fn hooked_pass(&self) -> Option<&str> {
        self.hook.as_ref().map(|hook| &*hook.target)
    }
}
