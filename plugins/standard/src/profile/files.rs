//! The names that GCC gives to the files of counts and notes.

use gantry_plugin::*;
use std::path::{Component, Path, PathBuf};

pub fn with_folder_options(pass: Pass) -> Pass {
    pass.text_option("folder", "", "where the counts are, if not beside the output: -fprofile-dir").text_option(
        "strip",
        "",
        "the start of the output's path that their name leaves out: -fprofile-prefix-path",
    )
}

pub fn working_folder() -> PathBuf {
    std::env::current_dir().unwrap_or_else(|error| fail(format_args!("cannot find the working folder: {error}")))
}

pub fn counts_path(module: &Symbols) -> String {
    let (own, folder) = (format!("{}.gcda", module.output_stem()), module.text_option("folder"));
    let whole = working_folder().join(&own);
    if !folder.is_empty() && Path::new(&own).is_absolute() {
        let without_drive = own.split_once(":\\").map_or(&*own, |(_, rest)| rest);
        return format!("{folder}/{without_drive}");
    }
    let Some(whole) = whole.to_str() else { fail("the name of the working folder is not UTF-8") };
    if folder.is_empty() {
        return whole.to_owned();
    }
    let short = Path::new(whole).strip_prefix(module.text_option("strip")).unwrap_or(Path::new(whole));
    format!("{folder}/{}", flattened(short))
}

/// A source's path as the notes are to have it. The last map that matches wins.
pub fn remapped(module: &Symbols, file: File) -> String {
    let path = module.file_name(file);
    let mut maps = module.text_option("prefixes").lines().filter_map(|map| map.rsplit_once('='));
    match maps.rfind(|(old, _)| path.starts_with(old)) {
        Some((old, new)) => path.replacen(old, new, 1),
        None => path.to_owned(),
    }
}

/// A path as one name: `/src/../a.gcda` is `#src#^#a.gcda`.
fn flattened(path: &Path) -> String {
    let part = |component: Component| match component {
        Component::RootDir => String::new(),
        Component::ParentDir => "^".to_owned(),
        other => other.as_os_str().to_string_lossy().replace(':', "~"),
    };
    path.components().map(part).collect::<Vec<_>>().join("#")
}

/// The file appears whole or not at all. A device, a pipe or a link is written in place.
pub fn write(path: &str, contents: &[u8]) {
    let beside = format!("{path}.{}.tmp", std::process::id());
    let written = match std::fs::symlink_metadata(path) {
        Ok(found) if !found.is_file() => std::fs::write(path, contents),
        _ => std::fs::write(&beside, contents).and_then(|()| std::fs::rename(&beside, path)),
    };
    if let Err(error) = written {
        let _ = std::fs::remove_file(&beside);
        fail(format_args!("cannot write '{path}': {error}"));
    }
}
