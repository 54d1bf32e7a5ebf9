//! What the command line asked to be told about an input's passes.

use super::job::{Job, Log};
use super::names;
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

/// With several inputs, `stats.json` becomes `stats-a.json` for `a.c`.
fn own_file(job: &Job, file: &Path) -> PathBuf {
    if job.session.options.sources().count() == 1 || file == Path::new("-") {
        return file.to_owned();
    }
    let mut name = file.file_stem().unwrap_or_default().to_owned();
    name.extend(["-".as_ref(), job.source.path.file_stem().unwrap_or_default()]);
    file.with_file_name(name).with_added_extension(file.extension().unwrap_or_default())
}
