//! What `-v` and `-###` show.

use super::job::Job;
use super::queries;
use super::session::Session;
use crate::options::{Language, Stage};
use gantry_preprocess::Folder;
use std::ffi::OsStr;

/// Build systems read these lines, so they are worded as GCC's are.
pub fn describe_session(session: &Session) -> String {
    let (preprocess, gcc) = (&session.options.preprocess, queries::gcc_version(&session.options));
    let mut lines = vec![
        format!("Target: {}", session.target.gnu_triple),
        "Thread model: posix".to_owned(),
        format!("gcc version {gcc} compatible: gantry {}", env!("CARGO_PKG_VERSION")),
        format!("C library: {}", session.library),
    ];
    lines.extend(preprocess.system_folders.iter().filter_map(|folder| match folder {
        Folder::Part { folder, .. } => Some(format!("Kernel headers: {}", folder.display())),
        Folder::Disk(_) | Folder::Embedded { .. } => None,
    }));
    if session.options.sources().next().is_some() {
        lines.push("#include \"...\" search starts here:".to_owned());
        lines.extend(preprocess.quote_folders.iter().map(|folder| format!(" {}", folder.display())));
        lines.push("#include <...> search starts here:".to_owned());
        lines.extend(preprocess.include_folders.iter().map(|folder| format!(" {}", folder.display())));
        lines.extend(preprocess.system_folders.iter().filter_map(|folder| match folder {
            Folder::Disk(path) => Some(format!(" {}", path.display())),
            // Build systems would look for any header there.
            Folder::Part { .. } => None,
            Folder::Embedded { copy, .. } => Some(format!(" {}", copy.as_ref()?.display())),
        }));
        lines.dedup();
        lines.push("End of search list.".to_owned());
    }
    lines.join("\n") + "\n"
}

/// All of a job's stages run inside this process, so they are named where GCC would show commands.
pub fn describe_job(job: &Job) -> String {
    let options = &job.session.options;
    let passes = format!("run the pipeline {}", options.passes.pipeline);
    let (preprocess, assemble) = ((Stage::Preprocess, "preprocess"), (Stage::Object, "assemble"));
    let back_end =
        [(Stage::Clif, passes.as_str()), (Stage::Assembly, "generate code"), (Stage::Object, "write the object")];
    let stages = match job.source.language {
        Language::Assembly => vec![assemble],
        Language::AssemblyWithMacros => vec![preprocess, assemble],
        Language::Clif => [&[(Stage::Check, "read the module")], &back_end[..]].concat(),
        _ => [&[preprocess, (Stage::Check, "parse"), (Stage::Clif, "lower")], &back_end[..]].concat(),
    };
    let taken: Vec<&str> =
        stages.into_iter().filter(|(stage, _)| *stage <= options.last_stage).map(|(_, name)| name).collect();
    format!("{} -> {}: {}\n", job.source.name(), job.output.display(), taken.join(", "))
}

/// A line that a shell would run as these words.
pub fn command_line(words: Vec<impl AsRef<OsStr>>) -> String {
    let is_plain =
        |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./=,+:".contains(c));
    let quoted = words.iter().map(|word| match word.as_ref().to_string_lossy() {
        word if is_plain(&word) => format!(" {word}"),
        word => format!(" {}", shlex::try_quote(&word).unwrap_or_default()),
    });
    quoted.collect::<String>() + "\n"
}
