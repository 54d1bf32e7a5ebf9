//! From a module or from assembly to an object file.

use super::front_end;
use super::job::{Job, Log, Reported};
use super::session::{Session, remap_paths};
use super::whole_program::Section;
use crate::internal_error::PLEASE_REPORT;
use crate::options::{AssemblerWarnings, Language, Stage};
use anyhow::Result;
use gantry_codegen::{Allocator, Generated, Goal, Options, Printing, Watcher};
use gantry_host::Pipeline;
use gantry_ir::Module;
use gantry_link_core::whole_program;
use gantry_machine::{Fragment, Object, SectionFlags, SectionKind};
use gantry_report::Record;
use gantry_targets::Backend;

/// The name by which `-Rpass-missed=` chooses the register allocator.
const ALLOCATOR: &str = "register-allocator";

/// Lets the pipeline's options reach the steps over machine code.
struct MachineWatcher<'a> {
    pipeline: &'a Pipeline,
    log: Log<'a>,
}

impl Watcher for MachineWatcher<'_> {
    fn begin(&self, step: &str, function: &str, is_optional: bool) -> Option<Printing> {
        let run = self.pipeline.begin_machine_step(step, function, is_optional);
        self.log(&run.announcement);
        run.runs.then_some(Printing { before: run.prints_before, after: run.prints_after })
    }

    fn log(&self, text: &str) {
        (self.log)(text);
    }
}

/// The assembly or the object.
pub fn generate(job: &Job, mut module: Module, stored: Option<Section>, record: &Record, log: Log) -> Result<Vec<u8>> {
    let options = &job.session.options;
    if stored.as_ref().is_some_and(|stored| stored.is_slim) {
        remap_paths(&mut module, &options.debug_prefix_maps);
        return object_file(job, gantry_codegen::outline(&module, &job.session.target, &options.codegen), stored);
    }
    let symbolic = options.last_stage == Stage::Assembly || options.save_temps.is_some();
    let settings = Options { symbolic, ..settings(job.session)? };
    let pipeline = job.session.load_pipeline()?;
    let watcher = MachineWatcher { pipeline, log };
    let watcher = pipeline.watches_machine_code().then_some(&watcher as &dyn Watcher);
    let Generated { object, over_budget } =
        record.phase("generate code", || compile(job.session, module, &settings, watcher))?;
    for (name, location) in over_budget {
        let place = location.map_or_else(|| job.source.name(), |at| at.to_string());
        let message = format!("'{name}' is past the allocator's budget, so more of its values stay in memory");
        pipeline.missed_remark(ALLOCATOR, &place, &message).inspect(|line| log(line));
    }
    show_warnings(job, &object, log)?;
    if options.last_stage == Stage::Assembly {
        return Ok(gantry_machine::print(&object, options.syntax)?.into_bytes());
    }
    // Where there is no assembly text, the other stages are still worth saving.
    if let Some(Ok(assembly)) = symbolic.then(|| gantry_machine::print(&object, options.syntax)) {
        job.save("s", assembly.as_bytes())?;
    }
    record.phase("write object", || object_file(job, object, stored))
}

/// The assembly with its source lines, for a report. It is made apart, so that the output does not change.
pub fn marked_assembly(session: &Session, module: &Module) -> Result<gantry_report::Assembly> {
    let settings = Options { symbolic: true, line_marks: true, ..settings(session)? };
    let object = compile(session, module.clone(), &settings, None)?.object;
    let text = gantry_machine::print(&object, session.options.syntax).unwrap_or_default();
    Ok(gantry_report::Assembly { text, files: object.files.into_iter().map(|file| file.name).collect() })
}

pub fn assemble(job: &Job, log: Log) -> Result<()> {
    let Session { options, target, .. } = job.session;
    let has_macros = job.source.language == Language::AssemblyWithMacros;
    if options.last_stage < Stage::Object && options.last_stage != Stage::Check {
        return if has_macros { front_end::preprocess_only(job, log) } else { Ok(()) };
    }
    let text = if has_macros { front_end::preprocess_assembly(job, log)? } else { job.read_source()? };
    let object = gantry_assembler::assemble(&job.source.name(), &text, target, &options.assembler);
    let object = object.map_err(|errors| Reported(format!("{}\n", errors.to_string().trim_end())))?;
    show_warnings(job, &object, log)?;
    if options.last_stage == Stage::Check { Ok(()) } else { job.write(&job.output, &object_file(job, object, None)?) }
}

/// The command line's options, with what the pipeline chose.
fn settings(session: &Session) -> Result<Options> {
    let chosen = session.load_pipeline()?.codegen;
    Ok(Options {
        allocator: match chosen.allocator {
            gantry_host::Allocator::SinglePass => Allocator::SinglePass,
            gantry_host::Allocator::Backtracking => Allocator::Backtracking,
            gantry_host::Allocator::Greedy => Allocator::Greedy,
        },
        machine_passes: chosen.machine_passes.map(|goal| match goal {
            gantry_host::Goal::Speed => Goal::Speed,
            gantry_host::Goal::Size => Goal::Size,
            gantry_host::Goal::Debugging => Goal::Debugging,
        }),
        ..session.options.codegen.clone()
    })
}

fn compile(
    session: &Session,
    mut module: Module,
    settings: &Options,
    watcher: Option<&dyn Watcher>,
) -> Result<Generated, Reported> {
    super::sanitizers::require_checks(&module, &session.options).map_err(|error| Reported::at(None, error))?;
    remap_paths(&mut module, &session.options.debug_prefix_maps);
    gantry_codegen::compile(module, &session.target, settings, watcher).map_err(|mut error| {
        let location = error.location.take().map(|at| at.to_string());
        match error.is_internal {
            true => Reported::at(location, format!("internal error {error}\n{PLEASE_REPORT}")),
            false => Reported::at(location, error),
        }
    })
}

fn show_warnings(job: &Job, object: &Object, log: Log) -> Result<()> {
    let options = &job.session.options;
    let text = |severity| {
        object.warnings.iter().map(|warning| format!("{}\n", warning.with_severity(severity))).collect::<String>()
    };
    match options.assembler_warnings {
        _ if options.diagnostics.suppress_warnings || object.warnings.is_empty() => {}
        AssemblerWarnings::Hidden => {}
        AssemblerWarnings::Shown => log(&text("warning")),
        AssemblerWarnings::Fatal => return Err(Reported(text("error")).into()),
    }
    Ok(())
}

fn object_file(job: &Job, mut object: Object, stored: Option<Section>) -> Result<Vec<u8>> {
    if let Some(stored) = &stored {
        let section = gantry_machine::Section::new(whole_program::SECTION, SectionKind::Bytes, SectionFlags::EXCLUDE);
        let mut fragment = Fragment::new(object.section(section));
        fragment.bytes(&stored.contents);
        object.push(fragment);
    }
    let bytes = match job.session.target.backend {
        Backend::Elf => gantry_elf::write(object),
        Backend::Coff => gantry_coff::write(object),
    };
    let mut bytes = bytes.map_err(|error| Reported(format!("{}\n", error.with_severity("error"))))?;
    if let (Some(compression), Backend::Elf) = (job.session.options.debug_compression, job.session.target.backend) {
        let edits = gantry_rewrite::Edits { compression: Some(compression), ..Default::default() };
        bytes = gantry_rewrite::edit(&job.output, &bytes, &edits)?.bytes;
    }
    if let Some(stored) = stored {
        whole_program::seal(&mut bytes, stored.is_slim)?;
    }
    if job.session.options.last_stage == Stage::Link {
        job.save("o", &bytes)?;
    }
    Ok(bytes)
}
