//! The last stage.

use super::job::Job;
use super::session::Session;
use super::whole_program::Optimizer;
use super::{names, output, steps};
use crate::messages;
use crate::options::{Input, Options};
use anyhow::{Context, Result, ensure};
use clap_lex::OsStrExt;
use gantry_link_core::whole_program::Program;
use gantry_targets::{Backend, Target};
use gantry_toolchain::{self as toolchain, LinkRequest, Linked, Linker};
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

pub fn link(session: &Session, jobs: &[Job]) -> Result<()> {
    let Session { options, target, library, .. } = session;
    let destination = names::linked_output(session);
    let request =
        LinkRequest { inputs: linker_inputs(session, jobs), output: destination.clone(), ..options.link.clone() };
    if options.verbose || options.dry_run {
        messages::say(&steps::command_line(toolchain::link_command(target, library, &request, &compile)?));
    }
    if options.dry_run {
        return Ok(());
    }
    let sources: Vec<&Path> = session.input_files().chain(jobs.iter().flat_map(Job::included)).collect();
    // Another linker writes these files itself.
    for side_output in side_outputs(&request.inputs) {
        output::protect_inputs(side_output, sources.iter().copied())?;
    }
    if options.lto.is_on && !options.plugins.is_empty() && request.linker != Linker::BuiltIn {
        messages::warn("another linker takes the objects' machine code, so the passes at '@lto' do not run");
    }
    let optimizer = Optimizer::new(session);
    let optimize = |program: &Program| optimizer.optimize(program);
    let optimize = (!options.lto.is_refused).then_some(&optimize as _);
    output::deliver(&destination, toolchain::link(target, library, &request, &compile, optimize)?, &sources)
}

/// The built-in linker by itself, with GNU ld's arguments.
pub fn run_linker(target: &Target, arguments: &[OsString], output: &Path) -> Result<Linked> {
    let optimize = |program: &Program| {
        let mut options = Options::default();
        (options.target, options.output) = (Some(target.triple.clone()), Some(output.to_owned()));
        Optimizer::new(&Session::new(options)?).optimize(program)
    };
    toolchain::run_linker(target, arguments, output, Some(&optimize))
}

/// The files that linker options such as `-Map` write.
fn side_outputs(inputs: &[toolchain::Input]) -> Vec<&Path> {
    let words: Vec<&OsStr> = (inputs.iter())
        .filter_map(|input| if let toolchain::Input::Argument(word) = input { Some(word) } else { None })
        .flat_map(|word| word.split_once("=").map_or(vec![word.as_os_str()], |(name, value)| vec![name, value]))
        .collect();
    let writes = |option: &OsStr| {
        option.to_str().is_some_and(|name| ["Map", "out-implib", "output-def"].contains(&name.trim_start_matches('-')))
    };
    words.windows(2).filter(|pair| writes(pair[0])).map(|pair| Path::new(pair[1])).collect()
}

fn linker_inputs(session: &Session, jobs: &[Job]) -> Vec<toolchain::Input> {
    let mut compiled = jobs
        .iter()
        .map(|job| toolchain::Input::Compiled { object: job.output.clone(), source: job.source.path.clone() });
    let inputs = session.options.inputs.iter().filter_map(|input| match input {
        Input::Source(_) => compiled.next(),
        Input::Linker(input) => Some(input.clone()),
    });
    let options = &session.options;
    let needs_openmp = options.language.openmp && !options.link.no_default_libraries;
    let is_final = options.link.kind != toolchain::OutputKind::Relocatable;
    let runtimes = ["gomp", "pthread"].into_iter().filter(|_| needs_openmp && is_final);
    let compression = options.debug_compression.filter(|_| session.target.backend == Backend::Elf).map(|method| {
        let method = if method == gantry_rewrite::Compression::Zstd { "zstd" } else { "zlib" };
        toolchain::Input::Argument(format!("--compress-debug-sections={method}").into())
    });
    compression.into_iter().chain(inputs).chain(runtimes.map(|name| toolchain::Input::Library(name.into()))).collect()
}

/// Builds a runtime helper. It is cached for every later link, so the user's environment must not reach it.
pub(super) fn compile(arguments: &[OsString]) -> Result<()> {
    let mut command = Command::new(std::env::current_exe()?);
    for variable in ["CPATH", "C_INCLUDE_PATH", "GANTRY_PLUGIN_PATH"] {
        command.env_remove(variable);
    }
    let ended = command.args(arguments).output().context("cannot run Gantry to build its runtime")?;
    ensure!(ended.status.success(), "cannot build the runtime:\n{}", String::from_utf8_lossy(&ended.stderr));
    Ok(())
}
