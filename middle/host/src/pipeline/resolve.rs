//! From a pipeline's text to its steps: names looked up, options checked, and pipelines and extension points expanded.

use super::idle::{idle_overrides, idle_passes, idle_printing};
use super::parse::{Item, parse};
use super::phases::divide;
use super::{
    AT_LINK, BUILT_IN_STEPS, EGRAPH, LINK_PIPELINE, OptionValue, PassStep, Pipeline, Step, for_each_pass, stages,
};
use crate::overrides::split_argument;
use crate::registry::{Pass, Registry};
use crate::{CodegenSettings, Options, suggestion};
use gantry_edit::{Checked, Error, require};
use regex_lite::Regex;
use std::str::FromStr;
use std::sync::Arc;
use strum::VariantNames;

const MAX_STEPS: usize = 100_000;

impl Pipeline {
    pub fn new(registry: &Registry, options: &Options) -> Result<Pipeline, Error> {
        let patterns =
            [("", &options.remarks), ("-missed", &options.missed_remarks), ("-analysis", &options.analysis_remarks)];
        let compile = |(kind, pattern): (&str, &Option<String>)| {
            pattern
                .as_deref()
                .map(Regex::new)
                .transpose()
                .map_err(|error| format!("bad regular expression in '-Rpass{kind}=': {error}"))
        };
        let mut resolver = Resolver {
            registry,
            joins: &options.joins,
            remarks: patterns.into_iter().map(compile).collect::<Checked<_>>()?,
            arguments: Vec::new(),
            open: Vec::new(),
            replaced: Vec::new(),
            codegen: CodegenSettings::default(),
            link: if options.has_link_phase { LinkStep::Awaited } else { LinkStep::Unwanted },
            passes: 0,
            expanded: 0,
        };
        options.plugin_arguments.iter().try_for_each(|argument| resolver.plugin_argument(argument))?;
        let explain = |reason| format!("bad pipeline: {reason}");
        let mut steps = resolver.text(&options.pipeline).map_err(explain)?;
        resolver.add_missing_link_step(&mut steps).map_err(explain)?;

        let last = steps.iter().rposition(|step| !matches!(step, Step::Note(_)));
        let final_egraph = last.filter(|&last| matches!(steps[last], Step::Egraph));
        let [before, at, after] =
            divide(&steps[..final_egraph.unwrap_or(steps.len())]).map(|steps| stages(steps).map_err(explain));
        let mut used = Vec::new();
        for_each_pass(&steps, &mut |step| used.push(&*step.pass.name));
        Ok(Pipeline {
            codegen: resolver.codegen,
            warnings: [
                idle_passes(registry, &used),
                idle_overrides(registry, &used, &resolver.replaced),
                idle_printing(registry, options, &used)?,
            ]
            .concat(),
            options: options.clone(),
            stages: [before?, at?, after?],
            ends_with_egraph: final_egraph.is_some(),
            optimizes: steps.iter().any(|step| matches!(step, Step::Egraph))
                || registry.passes.iter().any(|pass| is_optimizer(pass) && used.contains(&&*pass.name)),
            avoids_wide_vectors: (registry.passes.iter())
                .any(|pass| !pass.plugin.knows_wide_vectors() && used.contains(&&*pass.name)),
            step_count: resolver.passes,
            missed_remarks: resolver.remarks[usize::from(gantry_plugin_abi::RemarkKind::Missed.0)].clone(),
            steps,
        })
    }
}

/// The passes that add counters and read their counts leave every variable where it is.
fn is_optimizer(pass: &Pass) -> bool {
    pass.is_standard() && !pass.name.starts_with("profile-") && !pass.name.starts_with("sanitize-")
}

#[derive(PartialEq)]
pub enum Expansion<'a> {
    Pipeline(usize),
    Point(&'a str),
    /// With the options that the step had which it replaces.
    Replacement(usize, Vec<Item<'a>>),
}

/// What becomes of an `at-link`.
#[derive(Clone, Copy, PartialEq)]
enum LinkStep {
    Awaited,
    /// It is within another, so its steps are just steps.
    Open,
    /// There is no `-flto`, or there has been one already.
    Unwanted,
}

pub struct Resolver<'a> {
    pub registry: &'a Registry,
    joins: &'a [(&'static str, String)],
    remarks: Vec<Option<Regex>>,
    /// From the command line: a pass, which of its options, and the value.
    arguments: Vec<(&'a str, usize, OptionValue)>,
    pub open: Vec<Expansion<'a>>,
    /// The replacements that have been made.
    pub replaced: Vec<usize>,
    codegen: CodegenSettings,
    link: LinkStep,
    passes: usize,
    expanded: usize,
}

impl<'a> Resolver<'a> {
    fn plugin_argument(&mut self, argument: &str) -> Checked {
        self.apply_argument(argument).map_err(|reason| format!("bad option '-fplugin-arg-{argument}': {reason}"))
    }

    /// `NAME-KEY=VALUE` sets the option in each of the plugin's passes that has it; `NAME-PASS.KEY=VALUE` in one.
    fn apply_argument(&mut self, argument: &str) -> Checked {
        let (head, value) = split_argument(argument);
        let plugins = &self.registry.plugins;
        let named =
            plugins.iter().filter_map(|plugin| Some((plugin, head.strip_prefix(&plugin.name)?.strip_prefix('-')?)));
        let (plugin, key) = named.min_by_key(|(_, key)| key.len()).ok_or_else(|| {
            let names = quoted(plugins.iter().map(|plugin| &*plugin.name));
            format!("it must start with the name of a plugin that is loaded ({names}); load one with -fplugin=FILE")
        })?;
        let (only_pass, key) = key.split_once('.').map_or((None, key), |(pass, key)| (Some(pass), key));
        let passes = self.registry.passes.iter().filter(|pass| Arc::ptr_eq(&pass.plugin, plugin));
        let passes = passes.filter(|pass| only_pass.is_none_or(|name| pass.name == name));
        let before = self.arguments.len();
        for pass in passes.clone() {
            if let Some(index) = pass.options.iter().position(|option| option.name == key) {
                let value = OptionValue::parse(&pass.options[index], value)
                    .map_err(|reason| format!("in the plugin {plugin}, {reason}"))?;
                self.arguments.push((&pass.name, index, value));
            }
        }
        let shared = plugin.options.iter().map(|(option, _)| option).filter(|_| only_pass.is_none());
        let own = shared.clone().find(|option| option.name == key);
        if let Some(option) = own {
            OptionValue::parse(option, value).map_err(|reason| format!("in the plugin {plugin}, {reason}"))?;
        }
        let known = passes.flat_map(|pass| &pass.options).chain(shared).map(|option| &*option.name);
        require!(
            self.arguments.len() > before || own.is_some(),
            "the plugin {plugin} has no option '{key}'{}",
            alternatives(key, known)
        );
        Ok(())
    }

    pub fn text(&mut self, text: &'a str) -> Checked<Vec<Step>> {
        self.items(&parse(text)?)
    }

    fn items(&mut self, items: &[Item<'a>]) -> Checked<Vec<Step>> {
        self.expanded += 1 + items.len();
        require!(self.expanded <= MAX_STEPS, "it has more than {MAX_STEPS} steps");
        let mut steps = Vec::new();
        for item in items {
            require!(
                item.value.is_none(),
                "'{0}=' is not a step; write an option within its pass, as in 'pass({0}=...)'",
                item.name
            );
            steps.extend(self.item(item)?);
        }
        Ok(steps)
    }

    fn item(&mut self, item: &Item<'a>) -> Checked<Vec<Step>> {
        let has_settings = item.arguments.iter().any(|argument| argument.name.contains('.'));
        let step = match item.name {
            "repeat" => {
                let (count, items) = counted(item)?;
                return Ok((0..count).map(|_| self.items(items)).collect::<Checked<Vec<_>>>()?.concat());
            }
            "until-stable" => counted(item)
                .and_then(|(limit, items)| Ok(Step::UntilStable(limit, self.per_function(item, items)?)))?,
            AT_LINK => return self.at_link(&item.arguments),
            "if-changed" => Step::IfChanged(self.per_function(item, &item.arguments)?),
            "bottom-up" => Step::BottomUp(self.per_function(item, &item.arguments)?),
            "regalloc" => choice(item, "kind").map(|(allocator, note)| (self.codegen.allocator = allocator, note).1)?,
            "machine" => choice(item, "goal").map(|(goal, note)| (self.codegen.machine_passes = Some(goal), note).1)?,
            name if self.registry.pass(name).is_none() && has_settings => return self.with_settings(item),
            name if let Some(index) = self.replacement_of(name) => return self.replace(index, item),
            name if let Some(pass) = self.registry.pass(name) => self.pass(pass, &self.options_of(item))?,
            name => {
                let steps = self.bare_name(name)?;
                require!(item.arguments.is_empty(), "'{name}' takes no options");
                return Ok(steps);
            }
        };
        Ok(vec![step])
    }

    fn at_link(&mut self, items: &[Item<'a>]) -> Checked<Vec<Step>> {
        match self.link {
            LinkStep::Unwanted => Ok(Vec::new()),
            LinkStep::Open => self.items(items),
            LinkStep::Awaited => {
                self.link = LinkStep::Open;
                let steps = self.items(items)?;
                self.link = LinkStep::Unwanted;
                Ok(vec![Step::AtLink(steps)])
            }
        }
    }

    /// A pipeline that says nothing of the link ends with it.
    fn add_missing_link_step(&mut self, steps: &mut Vec<Step>) -> Checked {
        let mut optimizes = false;
        for_each_pass(steps, &mut |step| optimizes |= is_optimizer(&step.pass));
        let name = if optimizes { LINK_PIPELINE } else { "@lto" };
        steps.extend(self.at_link(&[Item { name, ..Item::default() }])?);
        Ok(())
    }

    /// `name(pass.key=value)` sets an option wherever the pipeline runs that pass.
    fn with_settings(&mut self, item: &Item<'a>) -> Checked<Vec<Step>> {
        let (registry, name) = (self.registry, item.name);
        for setting in &item.arguments {
            let found = setting.name.split_once('.').and_then(|(pass, key)| {
                let pass = registry.pass(pass)?;
                Some((pass, pass.options.iter().position(|option| option.name == key)?))
            });
            let refuse =
                || format!("'{name}' takes no options but those of its passes, as in '{name}(inline.size=40)'");
            let (pass, index) = found.ok_or_else(refuse)?;
            // The command line comes later, and wins.
            self.arguments.insert(0, (&pass.name, index, OptionValue::parse(&pass.options[index], setting.value)?));
        }
        let steps = self.item(&Item { name, ..Item::default() });
        self.arguments.drain(..item.arguments.len());
        steps
    }

    fn bare_name(&mut self, name: &'a str) -> Checked<Vec<Step>> {
        match (name, name.strip_prefix('@')) {
            ("none", _) => Ok(Vec::new()),
            (EGRAPH, _) => Ok(vec![Step::Egraph]),
            (_, Some(point)) => self.extension_point(point),
            _ => self.named_pipeline(name),
        }
    }

    fn extension_point(&mut self, point: &'a str) -> Checked<Vec<Step>> {
        require!(!self.open.contains(&Expansion::Point(point)), "'@{point}' would be within itself");
        self.open.push(Expansion::Point(point));
        let mut steps = vec![Step::Note(format!("# @{point}"))];
        for join in self.registry.joins.iter().filter(|join| join.point == point) {
            let explain = |reason| format!("in what the plugin {} joins to '@{point}': {reason}", join.plugin);
            steps.extend(self.text(&join.steps).map_err(explain)?);
        }
        for (_, joined) in self.joins.iter().filter(|(own, _)| *own == point) {
            steps.extend(self.text(joined)?);
        }
        self.open.pop();
        Ok(steps)
    }

    /// Within a pipeline that replaces a level, the level's name means the one that it replaces.
    fn named_pipeline(&mut self, name: &str) -> Checked<Vec<Step>> {
        let Registry { passes, pipelines, .. } = self.registry;
        let is_candidate =
            |&index: &usize| pipelines[index].name == name && !self.open.contains(&Expansion::Pipeline(index));
        let Some(index) = (0..pipelines.len()).rfind(is_candidate) else {
            require!(pipelines.iter().all(|pipeline| pipeline.name != name), "'{name}' would be within itself");
            let known = passes.iter().map(|pass| &*pass.name).chain(pipelines.iter().map(|pipeline| &*pipeline.name));
            let hint = suggestion(name, known.chain(BUILT_IN_STEPS.map(|(name, ..)| name)));
            let hint =
                if hint.is_empty() { "; 'gantry plugin list' shows them, and -fplugin=FILE loads more" } else { &hint };
            return Err(format!("there is no pass or pipeline '{name}'{hint}"));
        };
        let pipeline = &pipelines[index];
        self.open.push(Expansion::Pipeline(index));
        let steps = self
            .text(&pipeline.steps)
            .map_err(|reason| format!("in '{name}' of the plugin {}: {reason}", pipeline.plugin));
        self.open.pop();
        steps
    }

    fn per_function(&mut self, outer: &Item, items: &[Item<'a>]) -> Checked<Vec<Step>> {
        let (steps, mut module_pass) = (self.items(items)?, None);
        let has_link_step = steps.iter().any(|step| matches!(step, Step::AtLink(_)));
        require!(!has_link_step, "'{AT_LINK}' cannot be within '{}'", outer.name);
        for_each_pass(&steps, &mut |step| {
            module_pass = module_pass.or(Some(&step.pass).filter(|pass| pass.callbacks.is_module_pass()))
        });
        if let Some(pass) = module_pass {
            return Err(format!(
                "'{}' of the plugin {} is a module pass, and so cannot be within '{}'; put it outside, or join it to '@start' or '@end'",
                pass.name, pass.plugin, outer.name
            ));
        }
        Ok(steps)
    }

    fn pass(&mut self, pass: &Arc<Pass>, arguments: &[Item]) -> Checked<Step> {
        let defaults = pass.options.iter().map(|option| OptionValue::parse(option, Some(&option.default)));
        let mut options = defaults.collect::<Checked<Vec<_>>>()?;
        let subject = || format!("the pass '{}' of the plugin {}", pass.name, pass.plugin);
        for Item { name, value, arguments } in arguments {
            let known = pass.options.iter().map(|option| &*option.name);
            let index = known.clone().position(|known| known == *name && arguments.is_empty());
            let index =
                index.ok_or_else(|| format!("{} has no option '{name}'{}", subject(), alternatives(name, known)))?;
            options[index] = OptionValue::parse(&pass.options[index], *value)
                .map_err(|reason| format!("in {}, {reason}", subject()))?;
        }
        // The command line wins over what a plugin's pipeline says, but not over `--passes=`.
        for (_, index, value) in self.arguments.iter().filter(|(name, ..)| *name == pass.name) {
            if !self.open.is_empty() || arguments.iter().all(|argument| argument.name != pass.options[*index].name) {
                options[*index] = value.clone();
            }
        }
        let hooks = self.registry.hooks_on(&pass.name).map(|hook| self.step(hook, Vec::new(), Vec::new())).collect();
        let step = self.step(pass, options, hooks);
        self.passes += 1;
        Ok(Step::Pass(Arc::new(step)))
    }

    fn step(&self, pass: &Arc<Pass>, options: Vec<OptionValue>, hooks: Vec<PassStep>) -> PassStep {
        let shown_remarks =
            std::array::from_fn(|kind| self.remarks[kind].as_ref().is_some_and(|pattern| pattern.is_match(&pass.name)));
        PassStep { index: self.passes, pass: pass.clone(), options, hooks, shown_remarks }
    }
}

fn counted<'i, 'a>(item: &'i Item<'a>) -> Checked<(u32, &'i [Item<'a>])> {
    let parts = item.arguments.split_first().and_then(|(count, items)| Some((count.name.parse().ok()?, items)));
    parts.ok_or_else(|| format!("'{0}' needs a count first, as in '{0}(3, a, b)'", item.name))
}

fn choice<T: FromStr + VariantNames>(item: &Item, key: &str) -> Checked<(T, Step)> {
    if let [Item { name, value: Some(value), .. }] = item.arguments[..]
        && let Some(chosen) = value.parse().ok().filter(|_| name == key)
    {
        return Ok((chosen, Step::Note(format!("{}({key}={value}),", item.name))));
    }
    Err(format!("write '{}({key}=...)' with one of {}", item.name, quoted(T::VARIANTS.iter().copied())))
}

fn quoted<'a>(names: impl Iterator<Item = &'a str>) -> String {
    names.map(|name| format!("'{name}'")).collect::<Vec<_>>().join(", ")
}

fn alternatives<'a>(given: &str, known: impl Iterator<Item = &'a str> + Clone) -> String {
    match (suggestion(given, known.clone()), quoted(known)) {
        (hint, _) if !hint.is_empty() => hint,
        (_, all) if all.is_empty() => "; it takes none".to_owned(),
        (_, all) => format!("; it has {all}"),
    }
}
