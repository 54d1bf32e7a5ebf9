//! Warnings about what is loaded or asked for, and has no effect in this pipeline.

use super::{EGRAPH, LINK_PIPELINE};
use crate::overrides::Replacement;
use crate::registry::{Origin, Pass, Registry};
use crate::{Options, suggestion};
use gantry_edit::required::REQUIRED_STEPS;
use gantry_edit::{Checked, require};
use std::sync::Arc;

/// A warning for each of the user's passes that the pipeline leaves out, with the reason and the cure.
pub fn idle_passes(registry: &Registry, used: &[&str]) -> Vec<String> {
    let is_idle = |pass: &&Arc<Pass>| pass.plugin.origin == Origin::User && !used.contains(&&*pass.name);
    let explain = |pass: &Arc<Pass>| {
        let name = &pass.name;
        let mentions = |steps: &str| {
            steps.split(|character: char| !super::is_name(character.encode_utf8(&mut [0; 4]))).any(|word| word == name)
        };
        let cause = match registry.joins.iter().find(|join| mentions(&join.steps)) {
            Some(join) if join.point == LINK_PIPELINE => "it joins '@lto', which needs -flto".to_owned(),
            Some(join) => format!(
                "it joins '@{}', which this pipeline does not have (--print-pipeline shows what it has)",
                join.point
            ),
            None if registry.replacements.iter().any(|replacement| mentions(&replacement.steps)) => {
                "this pipeline does not have what it replaces".to_owned()
            }
            None => "it joins no extension point".to_owned(),
        };
        format!(
            "the pass '{name}' of the plugin {} never runs: {cause}; '--passes=' can name it, as in '--passes=O2,{name}'",
            pass.plugin
        )
    };
    registry.passes.iter().filter(is_idle).map(explain).collect()
}

/// A warning for each hook and each replacement that has no effect.
pub fn idle_overrides(registry: &Registry, used: &[&str], replaced: &[usize]) -> Vec<String> {
    let mut warnings = Vec::new();
    for hook in &registry.hooks {
        if let Some(pass) = hook.hooked_pass().filter(|pass| !used.contains(pass)) {
            warnings
                .push(format!("the hook of the plugin {} is never asked: this pipeline has no '{pass}'", hook.plugin));
        }
    }
    for (index, Replacement { plugin, name, .. }) in registry.replacements.iter().enumerate() {
        if !replaced.contains(&index) {
            warnings.push(format!("the plugin {plugin} replaces '{name}', which no level or named pipeline runs here"));
        }
    }
    warnings
}

pub fn idle_printing(registry: &Registry, options: &Options, used: &[&str]) -> Checked<Vec<String>> {
    let mut warnings = Vec::new();
    for name in options.print_before.iter().chain(&options.print_after).filter(|name| !options.names_machine_step(name))
    {
        if !["all", EGRAPH].iter().chain(&REQUIRED_STEPS).chain(used).any(|known| known == name) {
            let passes = registry.passes.iter().map(|pass| &*pass.name);
            let hint = suggestion(name, passes.chain(options.machine_steps.iter().copied()));
            require!(registry.pass(name).is_some(), "there is no pass '{name}' to print the IR at{hint}");
            warnings.push(format!("the pass '{name}' is not in the pipeline, so no IR is printed at it"));
        }
    }
    Ok(warnings)
}
