//! Running a link.

use crate::gcc_libraries::comes_with_gcc;
use crate::line::Job;
use crate::linkers::{answer_question, run_linker};
use crate::runtime::Runtime;
use crate::{
    CLibrary, Compile, Input, LinkRequest, Linked, Linker, OutputKind, Temporary, embedded, external, inspect,
};
use anyhow::{Result, anyhow};
use gantry_link_core::whole_program::Optimizer;
use gantry_targets::{Backend, Target};
use std::ffi::OsString;
use std::path::PathBuf;

pub fn link(
    target: &Target,
    library: &CLibrary,
    request: &LinkRequest,
    compile: Compile,
    optimizer: Option<Optimizer>,
) -> Result<Linked> {
    if let Some(question) = request.inputs.iter().find_map(as_question) {
        return match &request.linker {
            Linker::BuiltIn => Ok(answer_question(target, std::slice::from_ref(question)).unwrap_or_default()),
            Linker::External(name) => external::ask(target, name, question),
        };
    }
    let (request, _scratch) = &compile_resources(target, &with_defaults(target, request), compile)?;
    let job = Job { target, library, request };
    let mut report =
        link_job(&job, compile, optimizer).map_err(|error| anyhow!(explain(&job, format!("{error:#}"))))?;
    report.warnings = report.warnings.into_iter().map(|warning| name_sources(request, warning)).collect();
    Ok(report)
}

/// The linker and its arguments, as `-v` shows them.
pub fn link_command(
    target: &Target,
    library: &CLibrary,
    request: &LinkRequest,
    compile: Compile,
) -> Result<Vec<OsString>> {
    let job = Job { target, library, request: &with_defaults(target, request) };
    let runtime = Runtime::new(target, compile)?;
    let archives: Result<Vec<_>> = runtime_folders(&job).iter().map(|folder| runtime.archive(folder)).collect();
    let mut command = match &request.linker {
        // CMake learns the library folders and OpenMP's libraries from a line whose first word looks like a linker.
        Linker::BuiltIn if target.backend == Backend::Elf => vec!["gantry-ld".into()],
        Linker::BuiltIn => vec!["gantry".into(), "ld".into()],
        Linker::External(name) => vec![external::find(target, name)?.into()],
    };
    command.extend(job.line(&embedded::files(&job, &runtime)?, &archives?)?);
    Ok(command)
}

fn with_defaults(target: &Target, request: &LinkRequest) -> LinkRequest {
    let asks_for_dynamic = request.inputs.iter().any(|input| match input {
        Input::File(path) => {
            path.file_name().is_some_and(|name| name.to_string_lossy().split('.').skip(1).any(|part| part == "so"))
        }
        Input::Argument(argument) => argument == "-Bdynamic",
        _ => false,
    });
    let asks_for_dynamic = asks_for_dynamic || request.interpreter.is_some();
    let by_default = target.linking.static_by_default && request.kind == OutputKind::Executable && !asks_for_dynamic;
    LinkRequest { is_static: request.is_static || by_default, ..request.clone() }
}

/// The request with an object in place of each resource script, and the files that hold those objects.
fn compile_resources(
    target: &Target,
    request: &LinkRequest,
    compile: Compile,
) -> Result<(LinkRequest, Vec<Temporary>)> {
    let (mut request, mut objects) = (request.clone(), Vec::new());
    for input in &mut request.inputs {
        let Input::File(source) = input else { continue };
        if target.backend.traits().has_resources
            && source.extension().is_some_and(|found| found.eq_ignore_ascii_case("rc"))
        {
            let object = Temporary::file(".o")?;
            compile(&["windres".into(), "-i".into(), source.as_os_str().into(), "-o".into(), object.path().into()])?;
            *input = Input::Compiled { object: object.path().to_owned(), source: source.clone() };
            objects.push(object);
        }
    }
    Ok((request, objects))
}

fn as_question(input: &Input) -> Option<&OsString> {
    match input {
        Input::Argument(argument) if argument == "--version" || argument == "--help" => Some(argument),
        _ => None,
    }
}

/// Most programs need few helpers or none, so the runtime's archives are built only when a link fails without them.
/// They come last and only fill gaps, so the output is the same whichever of them the cache already holds. They would
/// have come before an archive that was asked again at the end, so such a link needs them too.
fn link_job(job: &Job, compile: Compile, optimizer: Option<Optimizer>) -> Result<Linked> {
    inspect::check_inputs(job)?;
    let runtime = Runtime::new(job.target, compile)?;
    let embedded = embedded::files(job, &runtime)?;
    let folders = runtime_folders(job);
    let mut archives: Vec<PathBuf> = if undefined_symbols_fail(job) {
        folders.iter().map_while(|folder| runtime.cached_archive(folder)).collect()
    } else {
        folders.iter().map(|folder| runtime.archive(folder)).collect::<Result<_>>()?
    };
    loop {
        let line = job.line(&embedded, &archives)?;
        let result = match &job.request.linker {
            Linker::BuiltIn => run_linker(job.target, &line, &job.request.output, optimizer),
            Linker::External(name) => external::link(job, name, line),
        };
        match (result, folders.get(archives.len())) {
            (Err(error), Some(folder)) => {
                archives.push(runtime.archive(folder).map_err(|failure| anyhow!("{error:#}\n{failure:#}"))?);
            }
            (Ok(linked), Some(folder)) if linked.has_looked_back => archives.push(runtime.archive(folder)?),
            (result, _) => return result,
        }
    }
}

fn undefined_symbols_fail(job: &Job) -> bool {
    let may_relax = job.request.inputs.iter().any(|input| matches!(input, Input::Argument(_)));
    match job.target.backend {
        Backend::Coff => true,
        Backend::Elf => job.request.kind == OutputKind::Executable && !may_relax,
    }
}

pub(crate) fn runtime_folders<'a>(job: &Job<'a>) -> Vec<&'a str> {
    let profiles = job.names_library("gcov") || (job.request.profiles && job.uses_default_libraries());
    let profiler = profiles.then_some("profile").into_iter();
    if !job.uses_default_libraries() && !job.names_library("gcc") {
        return profiler.collect();
    }
    let needs_unwinder = job.target.backend == Backend::Elf && !job.shares_unwinder();
    let common = job.target.linking.runtime.iter().map(String::as_str);
    let common = common.chain(job.request.sanitizers.undefined.then_some(crate::sanitizers::UNDEFINED_FOLDER));
    profiler.chain(common).chain(needs_unwinder.then_some(embedded::UNWINDER_FOLDER)).collect()
}

fn explain(job: &Job, message: String) -> String {
    let message = match inspect::check_libraries(job) {
        Ok(()) => message,
        Err(fault) => format!("{fault:#}\n{message}"),
    };
    let lacks_something = message.contains("undefined reference") || message.contains("cannot find -l");
    let lacks_main = message.contains("'main'") && message.lines().count() == 1 && !message.contains("function 'main'");
    let message = name_sources(job.request, message);
    let mut missing = message.lines().filter_map(|line| line.split_once("cannot find -l")?.1.split([':', ' ']).next());
    if let Some(name) = missing.find(|name| comes_with_gcc(name)) {
        let triple = &job.target.gnu_triple;
        return format!("{message}\nnote: lib{name} comes with GCC for {triple}; install that, or give -L FOLDER");
    }
    match job.library.advice(job.target) {
        Some(advice) if lacks_something && !lacks_main => format!("{message}\nnote: {advice}"),
        _ => message,
    }
}

fn name_sources(request: &LinkRequest, message: String) -> String {
    let renamed = request.inputs.iter().filter_map(|input| match input {
        Input::Compiled { object, source } => Some((object, source)),
        _ => None,
    });
    renamed.fold(message, |message, (from, to)| message.replace(&*from.to_string_lossy(), &to.to_string_lossy()))
}
