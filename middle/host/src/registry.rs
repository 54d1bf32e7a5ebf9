//! The plugins that are loaded, and what each offers.

use crate::boundary::{self, Callbacks};
use crate::overrides::{Hook, Replacement};
use crate::pipeline::{BUILT_IN_STEPS, LEVELS, LINK_PIPELINE, OptionValue, is_name};
use crate::requests::Requests;
use gantry_edit::{Checked, Error, require};
use gantry_plugin_abi::{OptionType, PassFlags};
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Default)]
pub struct Registry {
    pub(crate) plugins: Vec<Arc<Plugin>>,
    pub(crate) passes: Vec<Arc<Pass>>,
    /// A level may be here several times; the last is the one in force.
    pub(crate) pipelines: Vec<NamedPipeline>,
    pub(crate) joins: Vec<Join>,
    pub(crate) replacements: Vec<Replacement>,
    pub(crate) hooks: Vec<Arc<Pass>>,
    /// What follows each `-fplugin-arg-`, for the plugins that are yet to be loaded.
    pub arguments: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Part of Gantry.
    Standard,
    /// Named by the user. Its passes are verified, and said to be missing if they never run.
    User,
}

pub struct Plugin {
    pub name: String,
    /// The file as the user knows it: for a plugin compiled on the spot, its source.
    pub path: PathBuf,
    pub origin: Origin,
    /// That of the interface which it was built for.
    pub minor_version: u16,
    /// Those of the whole plugin.
    pub options: Vec<(PassOption, OptionValue)>,
    pub requests: Requests,
}

/// What a plugin says while it is loaded.
#[derive(Default)]
pub struct Registration {
    pub name: String,
    pub path: PathBuf,
    pub minor_version: u16,
    pub passes: Vec<PassRegistration>,
    /// The name, description and steps.
    pub pipelines: Vec<[String; 3]>,
    /// The extension point and the steps.
    pub joins: Vec<[String; 2]>,
    /// The name and the steps.
    pub replacements: Vec<[String; 2]>,
    pub hooks: Vec<Hook>,
    pub requests: Requests,
    pub options: Vec<PassOption>,
    /// What follows each `-fplugin-arg-`.
    pub arguments: Vec<String>,
}

pub struct PassRegistration {
    pub name: String,
    pub description: String,
    pub flags: PassFlags,
    pub options: Vec<PassOption>,
    pub callbacks: Callbacks,
}

pub struct PassOption {
    pub name: String,
    pub ty: OptionType,
    pub default: String,
    pub description: String,
}

pub struct Pass {
    pub plugin: Arc<Plugin>,
    pub hook: Option<Hook>,
    pub(crate) registered: PassRegistration,
}

pub struct NamedPipeline {
    pub plugin: Arc<Plugin>,
    pub name: String,
    pub description: String,
    pub steps: String,
}

pub struct Join {
    pub plugin: Arc<Plugin>,
    pub point: String,
    pub steps: String,
}

impl std::ops::Deref for Pass {
    type Target = PassRegistration;

    fn deref(&self) -> &PassRegistration {
        &self.registered
    }
}

impl Pass {
    pub fn is_standard(&self) -> bool {
        self.plugin.origin == Origin::Standard
    }

    /// The start of a message that blames this pass.
    pub fn culprit(&self, deed: &str, function: Option<&str>) -> impl Display {
        fmt::from_fn(move |out| {
            match self.hooked_pass() {
                Some(pass) => write!(out, "the hook on '{pass}' of the plugin {} {deed}", self.plugin),
                None => write!(out, "the pass '{}' of the plugin {} {deed}", self.name, self.plugin),
            }?;
            function.map_or(Ok(()), |function| write!(out, " in the function '{function}'"))
        })
    }
}

impl Display for Plugin {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "'{}' ({})", self.name, self.path.display())
    }
}

impl Registry {
    /// Loads `library`, which messages call `shown`.
    pub fn load(&mut self, library: &Path, shown: &Path, origin: Origin) -> Result<(), Error> {
        let loaded =
            boundary::open(library, shown, &self.arguments).and_then(|registration| self.add(registration, origin));
        Ok(loaded.map_err(|reason| format!("cannot load the plugin '{}': {reason}", shown.display()))?)
    }

    /// The file of each plugin, as messages call it.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.plugins.iter().map(|plugin| &*plugin.path)
    }

    /// What each plugin asks of the front end.
    pub fn requests(&self) -> impl Iterator<Item = (impl Display, &Requests)> {
        self.plugins.iter().map(|plugin| (plugin, &plugin.requests))
    }

    /// Whether a plugin and its pass could both have this name.
    pub fn check_new_name(&self, name: &str) -> Result<(), Error> {
        Ok(self.check_plugin_name(name).and_then(|()| self.check_step_name("pass", name))?)
    }

    fn check_plugin_name(&self, name: &str) -> Checked {
        check_name("plugin", name)?;
        match self.plugins.iter().find(|other| other.name == name) {
            Some(other) => Err(format!("the plugin {other} has the same name; rename one of them, or load only one")),
            None => Ok(()),
        }
    }

    fn add(&mut self, mut registration: Registration, origin: Origin) -> Checked {
        registration.options.iter().try_for_each(|option| check_name("option", &option.name))?;
        let options = registration.take_options()?;
        let Registration { name, path, minor_version, passes, pipelines, joins, replacements, hooks, requests, .. } =
            registration;
        self.check_plugin_name(&name)?;
        let plugin = Arc::new(Plugin { name, options, requests, path, origin, minor_version });
        for registered in passes {
            self.check_step_name("pass", &registered.name)?;
            for option in &registered.options {
                check_name("option", &option.name)?;
                OptionValue::parse(option, Some(&option.default))
                    .map_err(|reason| format!("the pass '{}' has a bad default: {reason}", registered.name))?;
            }
            self.passes.push(Arc::new(Pass { plugin: plugin.clone(), hook: None, registered }));
        }
        for [name, description, steps] in pipelines {
            if !LEVELS.contains(&&*name) && name != LINK_PIPELINE {
                self.check_step_name("pipeline", &name)?;
            }
            self.pipelines.push(NamedPipeline { plugin: plugin.clone(), name, description, steps });
        }
        self.joins.extend(joins.into_iter().map(|[point, steps]| Join { plugin: plugin.clone(), point, steps }));
        for [name, steps] in replacements {
            self.add_replacement(Replacement { plugin: plugin.clone(), name, steps })?;
        }
        hooks.into_iter().try_for_each(|hook| self.add_hook(&plugin, hook))?;
        self.plugins.push(plugin);
        Ok(())
    }

    fn check_step_name(&self, kind: &str, name: &str) -> Checked {
        check_name(kind, name)?;
        let is_reserved = LEVELS.contains(&name) || BUILT_IN_STEPS.iter().any(|(step, ..)| *step == name);
        require!(!is_reserved, "the name '{name}' is Gantry's own; rename the {kind}");
        let pipeline = || self.pipelines.iter().find(|other| other.name == name).map(|other| &other.plugin);
        match self.pass(name).map(|other| &other.plugin).or_else(pipeline) {
            Some(owner) => Err(format!("the name '{name}' is already taken by the plugin {owner}; rename the {kind}")),
            None => Ok(()),
        }
    }

    pub(crate) fn pass(&self, name: &str) -> Option<&Arc<Pass>> {
        self.passes.iter().find(|pass| pass.name == name)
    }

    fn list_plugin(&self, plugin: &Arc<Plugin>, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "plugin {} from {}", plugin.name, plugin.path.display())?;
        plugin.options.iter().try_for_each(|(option, _)| list_option(out, option))?;
        for pass in self.passes.iter().filter(|pass| Arc::ptr_eq(&pass.plugin, plugin)) {
            let kind = if pass.callbacks.is_module_pass() { "module pass" } else { "pass" };
            row(out, &format!("  {kind} {}", pass.name), &pass.description)?;
            pass.options.iter().try_for_each(|option| list_option(out, option))?;
        }
        for pipeline in self.pipelines.iter().filter(|pipeline| Arc::ptr_eq(&pipeline.plugin, plugin)) {
            let last = self
                .pipelines
                .iter()
                .rfind(|other| other.name == pipeline.name)
                .filter(|last| !std::ptr::eq(*last, pipeline));
            let replaced =
                last.map(|last| format!(" (replaced by the plugin {})", last.plugin.name)).unwrap_or_default();
            row(out, &format!("  pipeline {}", pipeline.name), &format!("{}{replaced}", pipeline.description))?;
        }
        for replacement in self.replacements.iter().filter(|replacement| Arc::ptr_eq(&replacement.plugin, plugin)) {
            row(out, &format!("  replaces {}", replacement.name), &replacement.steps)?;
        }
        for hook in self.hooks.iter().filter(|hook| Arc::ptr_eq(&hook.plugin, plugin)) {
            row(out, &format!("  hook on {}", hook.hooked_pass().unwrap_or_default()), &hook.description)?;
        }
        for (kind, spellings) in [("attribute", &plugin.requests.attributes), ("pragma", &plugin.requests.pragmas)] {
            spellings.iter().try_for_each(|spelling| writeln!(out, "  {kind} {}", spelling.name))?;
        }
        let mut joins = self.joins.iter().filter(|join| Arc::ptr_eq(&join.plugin, plugin));
        joins.try_for_each(|join| row(out, &format!("  joins @{}", join.point), &join.steps))
    }
}

fn check_name(kind: &str, name: &str) -> Checked {
    require!(is_name(name), "'{name}' cannot be the name of a {kind}; use letters, digits, '-' and '_'");
    Ok(())
}

fn list_option(out: &mut fmt::Formatter, option: &PassOption) -> fmt::Result {
    let ty = format!("{:?}", option.ty).to_lowercase();
    row(out, &format!("      {}={} ({ty})", option.name, option.default), &option.description)
}

fn row(out: &mut fmt::Formatter, head: &str, description: &str) -> fmt::Result {
    writeln!(out, "{}", format!("{head:35} {description}").trim_end())
}

/// What `gantry plugin list` prints.
impl Display for Registry {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "built into Gantry")?;
        for (name, arguments, description) in BUILT_IN_STEPS {
            row(out, &format!("  step {name}{arguments}"), description)?;
        }
        self.plugins.iter().try_for_each(|plugin| writeln!(out).and_then(|()| self.list_plugin(plugin, out)))
    }
}
