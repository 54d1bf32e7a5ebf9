//! Takes each input through its stages, and links the results.

mod back_end;
mod builtin_headers;
mod foreign;
mod front_end;
mod job;
mod link;
mod names;
pub mod output;
mod prefixes;
mod processor;
mod queries;
mod reports;
mod requests;
mod sanitizers;
mod session;
mod steps;
mod variants;
mod whole_program;

pub use link::run_linker;
pub use queries::gcc_version;

use crate::messages;
use crate::options::{Language, Options, Stage};
use anyhow::{Context, Result, ensure};
use gantry_toolchain::Temporary;
use job::Job;
use rayon::prelude::*;
use session::Session;
use std::ffi::OsString;
use std::process::ExitCode;

pub fn run(arguments: &[OsString]) -> Result<ExitCode> {
    let options = Options::parse(arguments)?;
    if let Some(answer) = queries::answer_without_target(&options) {
        return print(&answer);
    }
    if let Some(source) = options.sources().find(|source| source.language == Language::Foreign) {
        return foreign::hand_over(source, arguments);
    }
    options.check_applicability(queries::claimed_gcc(&options)[0])?;
    let session = Session::new(options)?;
    if let Some(query) = &session.options.query {
        return print(&queries::answer(&session, query)?);
    }
    let options = &session.options;
    if options.verbose || options.dry_run {
        messages::say(&steps::describe_session(&session));
        if options.inputs.is_empty() {
            return Ok(ExitCode::SUCCESS);
        }
    }
    if options.names_assembler {
        messages::say(&(queries::assembler_version() + "\n"));
    }
    check_inputs(&session)?;
    Ok(if build(&session)? { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn print(answer: &str) -> Result<ExitCode> {
    output::write("-".as_ref(), answer.as_bytes()).map(|()| ExitCode::SUCCESS)
}

fn check_inputs(session: &Session) -> Result<()> {
    let options = &session.options;
    ensure!(!options.inputs.is_empty(), "no input files; 'gantry --help' lists the options and commands");
    if options.last_stage == Stage::Link {
        return output::protect_inputs(&names::linked_output(session), session.input_files());
    }
    let is_one_file = options.output.is_some() && options.last_stage != Stage::Check;
    ensure!(
        !is_one_file || options.sources().count() <= 1,
        "cannot use -o with -c, -S, -E or --emit and several inputs"
    );
    for file in options.linker_files() {
        file.metadata().with_context(|| format!("cannot read '{}'", file.display()))?;
        if !options.diagnostics.suppress_warnings {
            messages::warn(format!("'{}': linker input file unused because linking not done", file.display()));
        }
    }
    Ok(())
}

/// False if a failure has been reported.
fn build(session: &Session) -> Result<bool> {
    let options = &session.options;
    let objects = (options.last_stage == Stage::Link && options.sources().next().is_some())
        .then(Temporary::folder)
        .transpose()
        .context("cannot make a temporary folder")?;
    let jobs: Vec<Job> = (options.sources().enumerate())
        .map(|(index, source)| Job::new(session, source, objects.as_ref().map(|folder| (folder.path(), index))))
        .collect();
    if options.verbose || options.dry_run {
        jobs.iter().for_each(|job| messages::say(&steps::describe_job(job)));
    }
    if !options.dry_run && !run_jobs(session, &jobs)? {
        return Ok(false);
    }
    if options.last_stage == Stage::Link {
        link::link(session, &jobs)?;
    }
    Ok(true)
}

fn run_jobs(session: &Session, jobs: &[Job]) -> Result<bool> {
    let options = &session.options;
    if jobs.iter().any(Job::needs_pipeline) {
        gantry_codegen::prepare_on_idle_thread(&session.target);
        session.load_pipeline()?;
    }
    // Users' plugins, the numbering of runs, and files that every input writes to all need the inputs in order.
    let numbers_runs = options.passes.numbers_runs();
    let shares_files = options.last_stage == Stage::Preprocess || options.dependencies.file.is_some();
    if jobs.len() == 1 || shares_files || numbers_runs || !options.plugins.is_empty() {
        let failures = jobs.iter().filter(|job| !job.run(&messages::say));
        return Ok(failures.count() == 0);
    }
    let outcomes: Vec<(bool, String)> = jobs.par_iter().map(Job::run_quietly).collect();
    outcomes.iter().for_each(|(_, said)| messages::say(said));
    Ok(outcomes.iter().all(|(succeeded, _)| *succeeded))
}
