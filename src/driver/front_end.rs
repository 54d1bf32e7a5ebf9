//! Runs the preprocessor, the parser and lowering on one input.

use super::job::{Job, Log, Reported};
use super::{names, output, requests, variants};
use crate::commands::plugin;
use crate::options::{HeaderListing, Language, Options, Stage};
use anyhow::{Context as _, Result, anyhow, ensure};
use gantry_ir::Module;
use gantry_ir::debug::MacroEvent;
use gantry_ir::source::SourceFlags;
use gantry_lower::{Lowered, UnwantedCalls};
use gantry_preprocess::{
    self as preprocess, Dependency, Folder, Input, PRECOMPILED_MARK, Preprocessor, PrintOptions, make_rule,
    quote_for_make,
};
use gantry_report::Record;
use gantry_source::Context;
use gantry_toolchain::cache;
use std::fs;
use std::path::PathBuf;

/// `-E` and `-M`.
pub fn preprocess_only(job: &Job, log: Log) -> Result<()> {
    let options = &job.session.options;
    if job.source.language == Language::Clif {
        return Ok(());
    }
    let mut front_end = FrontEnd::new(job)?;
    let mut text = front_end.run(|preprocessor| preprocessor.print(options.print));
    front_end.finish(log)?;
    if options.dependencies.replaces_output {
        return Ok(());
    }
    if job.source.language == Language::C {
        text.extend(plugin_fingerprints(options)?.into_bytes());
    }
    job.write(&job.output, &text)
}

/// Compiler caches key on the preprocessed text and on the files that its markers name, so plugins show in both.
fn plugin_fingerprints(options: &Options) -> Result<String> {
    let mut text = String::new();
    for file in plugin::source_files(&options.plugins)? {
        let contents = fs::read(&file).with_context(|| format!("cannot read '{}'", file.display()))?;
        if !options.print.no_line_markers {
            let name = file.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
            text += &format!("# 1 \"{name}\"\n");
        }
        text += &format!("/* plugin {} */\n", cache::key(contents));
    }
    Ok(text)
}

pub fn preprocess_assembly(job: &Job, log: Log) -> Result<Vec<u8>> {
    let mut front_end = FrontEnd::new(job)?;
    let text = front_end.run(|preprocessor| preprocessor.print(PrintOptions::default()));
    front_end.finish(log)?;
    job.save("s", &text)?;
    Ok(text)
}

pub struct Translated {
    pub module: Module,
    /// The calls that are reported if they are still there after the passes, with the sources that show them.
    pub unwanted_calls: Option<(UnwantedCalls, Context)>,
}

/// `None` if the source is only checked.
pub fn translate(job: &Job, record: &Record, log: Log) -> Result<Option<Translated>> {
    let (options, target) = (&job.session.options, &job.session.target);
    let mut front_end = FrontEnd::new(job)?;
    if options.save_temps.is_some() && job.source.language == Language::C {
        job.save("i", &front_end.run(|preprocessor| preprocessor.print(PrintOptions::default())))?;
        front_end.context = Context::new(&options.diagnostics);
    }
    let parse = |preprocessor: &mut Preprocessor| {
        (gantry_syntax::parse(preprocessor, target, &options.language), preprocessor.take_macro_history())
    };
    let (unit, macros) = record.phase("parse", || front_end.run(parse));
    let context = &mut front_end.context;
    let variants = variants::resolve(&unit, options, context)?;
    let mut lowered = None;
    if job.needs_pipeline() && !context.diagnostics.has_errors() {
        let lowering = gantry_lower::Options {
            source_name: job.source.name(),
            source_facts: front_end.source_facts,
            ..options.lowering.clone()
        };
        lowered = record.phase("lower", || gantry_lower::lower(&unit, context, target, lowering, variants));
    }
    let context = front_end.finish(log)?;
    Ok(lowered.map(|Lowered { mut module, unwanted_calls }| {
        if let Some(debug) = &mut module.debug {
            debug.macros = macros.into_iter().map(describe_macro).collect();
        }
        // Passes that run on the stored module may still remove them.
        let may_go_later = options.last_stage == Stage::Clif && options.lowering.optimize;
        let is_checked = !unwanted_calls.is_empty() && !may_go_later;
        Translated { module, unwanted_calls: is_checked.then_some((unwanted_calls, context)) }
    }))
}

fn describe_macro(event: preprocess::MacroEvent) -> MacroEvent {
    match event {
        preprocess::MacroEvent::Enter { line, path } => MacroEvent::Enter { line, path },
        preprocess::MacroEvent::Leave => MacroEvent::Leave,
        preprocess::MacroEvent::Define { line, text } => MacroEvent::Define { line, text },
        preprocess::MacroEvent::Undefine { line, name } => MacroEvent::Undefine { line, name },
    }
}

/// Checks a header, and writes in the place of GCC's precompiled form a file that includes it.
pub fn precompile(job: &Job, record: &Record, log: Log) -> Result<()> {
    ensure!(!job.source.is_standard_input(), "a header from standard input cannot be precompiled; -x c takes it as C");
    translate(job, record, log)?;
    let header = std::path::absolute(&job.source.path)?;
    job.write(&job.output, format!("{PRECOMPILED_MARK}#include \"{}\"\n", header.display()).as_bytes())
}

impl Translated {
    /// Gives the module once it has been through the passes.
    pub fn finish(self, job: &Job, log: Log) -> Result<Module> {
        if let Some((calls, mut context)) = self.unwanted_calls {
            calls.remaining(&self.module).into_iter().for_each(|diagnostic| context.report(diagnostic));
            show_diagnostics(&mut context, job, log)?;
        }
        Ok(self.module)
    }
}

fn show_diagnostics(context: &mut Context, job: &Job, log: Log) -> Result<()> {
    log(&context.render_diagnostics(job.session.color));
    if context.diagnostics.has_errors() { Err(Reported::default().into()) } else { Ok(()) }
}

struct FrontEnd<'a> {
    job: &'a Job<'a>,
    options: preprocess::Options,
    standard_input: Option<Vec<u8>>,
    /// What the plugins ask to see.
    source_facts: SourceFlags,
    context: Context,
    dependencies: Vec<Dependency>,
}

impl<'a> FrontEnd<'a> {
    fn new(job: &'a Job) -> Result<FrontEnd<'a>> {
        let options = &job.session.options;
        let language = match job.source.language {
            Language::AssemblyWithMacros => preprocess::Language::Assembly,
            Language::Preprocessed => preprocess::Language::Preprocessed,
            _ if options.preprocessed => preprocess::Language::Preprocessed,
            _ => preprocess::Language::C,
        };
        let mut preprocess = preprocess::Options { language, ..options.preprocess.clone() };
        // The cache's place must not reach an object, through `__FILE__` or debug information.
        for folder in preprocess.system_folders.iter_mut().filter(|_| options.last_stage != Stage::Preprocess) {
            if let Folder::Embedded { copy, .. } = folder {
                *copy = None;
            }
        }
        let mut source_facts = options.lowering.source_facts;
        if !options.plugins.is_empty() && language != preprocess::Language::Assembly {
            let (asked, registered) = requests::gather(job.session.load_plugins()?, &job.session.target)?;
            (source_facts, preprocess.registered) = (source_facts | asked, registered);
        }
        Ok(FrontEnd {
            source_facts,
            job,
            options: preprocess,
            standard_input: job.source.is_standard_input().then(|| job.read_source()).transpose()?,
            context: Context::new(&options.diagnostics),
            dependencies: Vec::new(),
        })
    }

    fn run<T>(&mut self, consume: impl FnOnce(&mut Preprocessor) -> T) -> T {
        let (source, target) = (self.job.source, &self.job.session.target);
        let name = source.name();
        let input = self
            .standard_input
            .as_ref()
            .map_or(Input::File(&source.path), |bytes| Input::Memory { name: &name, bytes });
        let mut preprocessor =
            Preprocessor::new(&mut self.context, target, &self.options, gantry_syntax::answer_query, input);
        let result = consume(&mut preprocessor);
        self.dependencies = preprocessor.dependencies().to_vec();
        self.job.headers.get_or_init(|| self.dependencies.iter().map(|file| file.path.clone()).collect());
        result
    }

    /// Shows the diagnostics, and writes the make rule if there was no error.
    fn finish(mut self, log: Log) -> Result<Context> {
        self.list_headers(log)?;
        show_diagnostics(&mut self.context, self.job, log)?;
        if self.job.session.options.dependencies.wanted {
            self.write_rule()?;
        }
        Ok(self.context)
    }

    fn list_headers(&self, log: Log) -> Result<()> {
        let Some(listing) = self.job.session.options.dependencies.listing else { return Ok(()) };
        let line = |Dependency { path, depth, .. }: &Dependency| match listing {
            HeaderListing::Gcc => format!("{} {}\n", ".".repeat(*depth), path.display()),
            HeaderListing::Microsoft => format!("Note: including file:{:depth$}{}\n", "", path.display()),
        };
        let text: String = self.dependencies.iter().filter(|file| file.depth > 0).map(line).collect();
        match listing {
            HeaderListing::Gcc => log(&text),
            HeaderListing::Microsoft => output::write("-".as_ref(), text.as_bytes())?,
        }
        Ok(())
    }

    fn write_rule(&self) -> Result<()> {
        let Job { session, source, output, .. } = self.job;
        let (options, wanted) = (&session.options, &session.options.dependencies);
        let mut rule = wanted.rule.clone();
        if rule.targets.is_empty() {
            let named = options.output.clone().filter(|_| options.last_stage != Stage::Preprocess);
            let target = named.unwrap_or_else(|| names::in_working_folder(source, "o"));
            rule.targets.push(quote_for_make(&target.to_string_lossy()));
        }
        let file: PathBuf = match (&wanted.file, &options.output) {
            (Some(file), _) => file.clone(),
            _ if wanted.replaces_output => output.clone(),
            (None, Some(output)) if output.is_file() || !output.exists() => output.with_extension("d"),
            _ => names::auxiliary(session, source, "d"),
        };
        self.job.write(&file, &make_rule(&self.dependencies, &rule).map_err(|message| anyhow!(message))?)
    }
}
