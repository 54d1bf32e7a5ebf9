//! What the command line asked to be told about an input's passes.

use super::job::{Job, Log};
use super::names;
use super::session::Session;
use crate::messages;
use crate::options::{Language, Source, Stage};
use anyhow::Result;
use gantry_report::{Assembly, Record};
use std::path::{Path, PathBuf};

pub fn write(job: &Job, record: &Record, assembly: &Assembly, log: Log) -> Result<()> {
    let options = &job.session.options;
    let reports = &options.reports;
    if reports.time {
        log(&record.time_report());
    }
    if options.passes.keeps.trace {
        let named = reports.trace_file.as_deref().map(|file| own_file(job, file));
        let file = named.unwrap_or_else(|| names::auxiliary(job.session, job.source, "json"));
        job.write(&file, record.time_trace().as_bytes())?;
    }
    if let Some(file) = &reports.statistics_file {
        job.write(&own_file(job, file), record.statistics_json().as_bytes())?;
    }
    if let Some(file) = &reports.html_file {
        job.write(&own_file(job, file), record.html(assembly).as_bytes())?;
    }
    Ok(())
}

/// For the work that `-flto` leaves to the link.
pub fn write_for_link(session: &Session, record: &Record, assembly: &Assembly) -> Result<()> {
    let source = Source { path: "lto".into(), language: Language::Foreign };
    write(&Job::new(session, &source, None), record, assembly, &messages::say)
}

/// With several inputs, `stats.json` becomes `stats-a.json` for `a.c`. A link that optimizes takes the name itself.
fn own_file(job: &Job, file: &Path) -> PathBuf {
    let options = &job.session.options;
    let is_link = options.sources().all(|source| !std::ptr::eq(source, job.source));
    let is_alone = options.sources().count() == 1 && !(options.lto.is_on && options.last_stage == Stage::Link);
    if is_link || is_alone || file == Path::new("-") {
        return file.to_owned();
    }
    let mut name = file.file_stem().unwrap_or_default().to_owned();
    name.extend(["-".as_ref(), job.source.path.file_stem().unwrap_or_default()]);
    file.with_file_name(name).with_added_extension(file.extension().unwrap_or_default())
}
