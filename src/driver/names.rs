//! The names that GCC gives to outputs.

use super::session::Session;
use crate::options::{Language, SaveTemps, Source, Stage};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub fn linked_output(session: &Session) -> PathBuf {
    let Some(output) = &session.options.output else { return session.target.default_output.clone().into() };
    let is_device = output.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir());
    if output.extension().is_some() || is_device || output == Path::new("-") {
        return output.clone();
    }
    let mut name = output.clone().into_os_string();
    name.push(&session.target.executable_suffix);
    name.into()
}

/// Where the last stage before linking writes.
pub fn stage_output(session: &Session, source: &Source) -> PathBuf {
    session.options.output.clone().unwrap_or_else(|| match session.options.last_stage {
        Stage::Preprocess | Stage::Check => "-".into(),
        _ if source.language == Language::Header => source.path.with_added_extension("gch"),
        Stage::Clif | Stage::Assembly if source.is_standard_input() => "-".into(),
        Stage::Clif => in_working_folder(source, "clif"),
        Stage::Assembly => in_working_folder(source, "s"),
        Stage::Object | Stage::Link => in_working_folder(source, "o"),
    })
}

pub fn in_working_folder(source: &Source, extension: &str) -> PathBuf {
    Path::new(source.path.file_name().unwrap_or_default()).with_extension(extension)
}

/// A file that goes with the output, such as a saved stage. Linking `b.c` into `dir/a` gives `dir/a-b.i`.
pub fn auxiliary(session: &Session, source: &Source, extension: &str) -> PathBuf {
    let options = &session.options;
    let own = in_working_folder(source, extension);
    let output = match options.last_stage {
        Stage::Link => Some(linked_output(session)),
        _ => options.output.clone(),
    };
    let is_file = |output: &PathBuf| output != Path::new("-") && (output.is_file() || !output.exists());
    let Some(output) = output.filter(is_file) else { return own };
    let path = if options.last_stage == Stage::Link && output.file_stem() != own.file_stem() {
        let parts = [output.file_stem().unwrap_or_default(), "-".as_ref(), own.as_os_str()];
        output.with_file_name(parts.into_iter().collect::<OsString>())
    } else {
        output.with_extension(extension)
    };
    if options.save_temps == Some(SaveTemps::WorkingFolder) {
        path.file_name().unwrap_or_default().into()
    } else {
        path
    }
}

/// What the names of such files start with, for the passes.
pub fn stem(session: &Session, source: &Source) -> String {
    auxiliary(session, source, "any").with_extension("").display().to_string()
}
