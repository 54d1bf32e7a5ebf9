//! The options that an object records, so that the link compiles its code as its own command line asked.

use super::inputs::Input;
use crate::commands::plugin;
use crate::driver::session::Session;
use crate::messages;
use crate::options::{Level, Options, Stage};
use anyhow::{Context, Result, ensure};
use gantry_host::{Phase, Pipeline};
use gantry_ir::Module;
use gantry_toolchain::cache;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

#[derive(Clone, Default, PartialEq)]
pub struct Recipe {
    /// The options that bear on the passes and on code generation, as they were written.
    options: Vec<String>,
    /// Absolute paths.
    pub plugins: Vec<String>,
    /// That of the compilation, as the debug information names it. Empty without `-g`.
    pub directory: String,
}

impl Recipe {
    pub fn of(session: &Session, module: &Module) -> Result<Recipe> {
        let options = &session.options;
        let mut plugins = Vec::new();
        for name in &options.plugins {
            let path = absolute_path(name)?;
            cache::file(&trust_mark(&path), || Ok(""))?;
            plugins.push(path);
        }
        let directory = if module.debug.is_some() { options.codegen.directory.clone() } else { String::new() };
        Ok(Recipe { options: options.lto.recorded.clone(), plugins, directory })
    }

    /// `kept` names the symbols that the link must leave as they are.
    pub fn to_line(&self, kept: &[&str]) -> String {
        let Recipe { options, plugins, directory } = self;
        format!("{}\n", json!({ "options": options, "plugins": plugins, "directory": directory, "kept": kept }))
    }

    pub fn from_line(line: &str) -> Result<(Recipe, Vec<String>)> {
        let mut fields: Value = serde_json::from_str(line)?;
        let mut field = |name| fields.get_mut(name).map(Value::take).unwrap_or_default();
        let recipe = Recipe {
            options: serde_json::from_value(field("options"))?,
            plugins: serde_json::from_value(field("plugins"))?,
            directory: serde_json::from_value(field("directory"))?,
        };
        Ok((recipe, serde_json::from_value(field("kept"))?))
    }
}

fn absolute_path(plugin: &Path) -> Result<String> {
    let file = plugin::find(plugin)?;
    let path = file.canonicalize().with_context(|| format!("cannot read '{}'", file.display()))?;
    Ok(path.to_string_lossy().into_owned())
}

/// A plugin is a program, so an object from elsewhere must not be able to have it run. The link loads only those that
/// this user has compiled with, each of which has left this file in the cache.
fn trust_mark(plugin: &str) -> String {
    format!("used-plugins/{}", cache::key(plugin))
}

/// The item's place in the list, to which it is added if it is new.
pub fn number_in<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

/// A session for each of the recipes in a link.
pub struct Sessions<'a> {
    link: &'a Session,
    /// Absolute paths of the plugins on the link's own command line.
    plugins: Vec<String>,
    /// `None` where a plugin is out of reach. The number is the same for equal pipelines.
    sessions: Vec<Option<(Session, usize)>>,
    /// For each of the program's files.
    numbers: Vec<usize>,
}

impl<'a> Sessions<'a> {
    pub fn new(link: &'a Session, files: &[(Input, Module)]) -> Result<Sessions<'a>> {
        let plugins = link.options.plugins.iter().map(|name| absolute_path(name)).collect::<Result<_>>()?;
        let mut all = Sessions { link, plugins, sessions: Vec::new(), numbers: Vec::new() };
        let (mut recipes, mut pipelines) = (Vec::new(), Vec::new());
        for (input, _) in files {
            let number = number_in(&mut recipes, &input.recipe);
            all.numbers.push(number);
            if number < all.sessions.len() {
                continue;
            }
            let mut entry = None;
            if all.has_plugins_of(input)? {
                let session = all.session(&input.recipe, None).with_context(|| cannot_follow(input))?;
                let pipeline = session.load_pipeline().with_context(|| cannot_follow(input))?;
                let number = number_in(&mut pipelines, pipeline.describe(Phase::AfterLink));
                entry = Some((session, number));
            }
            all.sessions.push(entry);
        }
        Ok(all)
    }

    /// `None` if the file's own machine code must serve.
    pub fn of(&self, input: &Input) -> Option<&Session> {
        self.sessions[self.numbers[input.number]].as_ref().map(|(session, _)| session)
    }

    pub fn pipeline_number(&self, input: &Input) -> Option<usize> {
        self.sessions[self.numbers[input.number]].as_ref().map(|(_, number)| *number)
    }

    /// Whether the file has `-Og`, or a pipeline that does not optimize.
    pub fn is_for_debugging(&self, input: &Input) -> bool {
        let optimizes =
            |own: &Session| own.options.level != Level::Og && own.load_pipeline().is_ok_and(Pipeline::optimizes);
        !self.of(input).is_some_and(optimizes)
    }

    /// For the phase at the link: the options of most of the optimized code, with every file's plugins.
    pub fn for_link(&self, inputs: &[&Input]) -> Result<Session> {
        let mut sizes = vec![0; self.sessions.len()];
        inputs.iter().for_each(|input| sizes[self.pipeline_number(input).unwrap_or_default()] += input.size);
        let weight =
            |input: &&&Input| (!self.is_for_debugging(input), sizes[self.pipeline_number(input).unwrap_or_default()]);
        let leader = inputs.iter().rev().max_by_key(weight).expect("there is a file");
        let mut recipe = leader.recipe.clone();
        for other in inputs.iter().map(|input| &input.recipe) {
            other.plugins.iter().for_each(|plugin| _ = number_in(&mut recipe.plugins, plugin.clone()));
            let arguments = other.options.iter().filter(|option| option.starts_with("-fplugin-arg-"));
            arguments.for_each(|option| _ = number_in(&mut recipe.options, option.clone()));
        }
        // A pipeline that the files had too has been run on them.
        let chosen = self.link.options.lto.recorded.iter().rfind(|option| option.starts_with("--passes="));
        let chosen = chosen.filter(|option| !recipe.options.contains(option));
        self.session(&recipe, chosen.and_then(|option| option.strip_prefix("--passes=")))
    }

    fn has_plugins_of(&self, input: &Input) -> Result<bool> {
        let is_at_hand = |path: &&String| {
            self.stand_in(path).is_some() || Path::new(path).is_file() && cache::existing(&trust_mark(path)).is_some()
        };
        let Some(missing) = input.recipe.plugins.iter().find(|path| !is_at_hand(path)) else { return Ok(true) };
        if !self.link.options.diagnostics.suppress_warnings {
            messages::warn(format!(
                "'{}' was compiled with the plugin '{missing}', which is gone or has not been used here, so such \
                 files are linked without -flto; give the link -fplugin=",
                input.name
            ));
        }
        ensure!(!input.is_slim, "'{}' holds no machine code", input.name);
        Ok(false)
    }

    /// The link's own plugin of the same name.
    fn stand_in(&self, plugin: &str) -> Option<&String> {
        self.plugins.iter().find(|own| Path::new(own).file_name() == Path::new(plugin).file_name())
    }

    /// `at_link` takes the place of the pipeline.
    fn session(&self, recipe: &Recipe, at_link: Option<&str>) -> Result<Session> {
        let link = &self.link.options;
        let mut options = Options::from_record(&recipe.options)?;
        options.target = Some(self.link.target.triple.clone());
        options.sysroot.clone_from(&link.sysroot);
        options.last_stage = Stage::Object;
        options.lto.is_on = true;
        // Each has been given once already.
        options.diagnostics.suppress_warnings = true;
        options.color = link.color;
        options.codegen.verify |= link.codegen.verify;

        let recorded = recipe.plugins.iter().filter(|plugin| self.stand_in(plugin).is_none());
        options.plugins = recorded.map(PathBuf::from).chain(link.plugins.iter().cloned()).collect();
        let own = options.passes;
        options.passes = gantry_host::Options {
            pipeline: at_link.map_or(own.pipeline, |steps| format!("at-link({steps}\n)")),
            plugin_arguments: [own.plugin_arguments, link.passes.plugin_arguments.clone()].concat(),
            joins: own.joins,
            verify_each: own.verify_each || link.passes.verify_each,
            remarks: link.passes.remarks.clone().or(own.remarks),
            missed_remarks: link.passes.missed_remarks.clone().or(own.missed_remarks),
            analysis_remarks: link.passes.analysis_remarks.clone().or(own.analysis_remarks),
            ..link.passes.clone()
        };
        let mut session = Session::new(options)?;
        session.options.codegen.directory.clone_from(&recipe.directory);
        Ok(session)
    }
}

fn cannot_follow(input: &Input) -> String {
    format!("cannot follow the options of '{}'; compile it again, or link with -fno-lto", input.name)
}
