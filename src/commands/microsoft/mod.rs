//! `gantry cl`, `gantry link` and `gantry lib`: Microsoft's spellings, turned into the driver's.

pub mod cl;
pub mod lib;
pub mod link;

use crate::driver;
use anyhow::{Context, Result};
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

const TARGET: &str = "--target=x86_64-pc-windows-msvc";

enum Word<'a> {
    /// Without its `/` or `-`.
    Option(&'a str),
    File(&'a str),
}

impl Word<'_> {
    /// On Unix a path starts with a slash too, so a file that exists wins.
    fn of(word: &str) -> Word<'_> {
        match word.strip_prefix(['/', '-']) {
            Some(option) if !Path::new(word).is_file() => Word::Option(option),
            _ => Word::File(word),
        }
    }
}

/// Replaces each `@file` with its words. A backslash in them is part of a path, unless a quote follows it.
fn expand_response_files(words: &[String]) -> Result<Vec<String>> {
    let mut expanded = Vec::new();
    for word in words {
        let Some(path) = word.strip_prefix('@') else {
            expanded.push(word.clone());
            continue;
        };
        let text = crate::options::response_files::read_text(path.as_ref())
            .with_context(|| format!("cannot read the response file '{path}'"))?;
        let words = regex_lite::Regex::new(r#"(?:\\"|"(?:\\"|[^"])*"|[^\s"])+"#)?;
        let unquote = |word: &str| word.split("\\\"").map(|part| part.replace('"', "")).collect::<Vec<_>>().join("\"");
        expanded.extend(words.find_iter(&text).map(|word| unquote(word.as_str())));
    }
    Ok(expanded)
}

/// Whether the driver succeeded. It has said why not.
fn drive(arguments: impl IntoIterator<Item = String>) -> Result<bool> {
    let arguments: Vec<OsString> = [TARGET.to_owned()].into_iter().chain(arguments).map(OsString::from).collect();
    Ok(driver::run(&arguments)? == ExitCode::SUCCESS)
}

fn exit_code(succeeded: bool) -> ExitCode {
    if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// The output for `input`, given what follows an option such as `/Fo`: nothing, a folder, or a file.
fn output_path(named: &str, input: &str, extension: &str) -> String {
    let path = Path::new(named);
    let path = if named.is_empty() || named.ends_with(['/', '\\']) || path.is_dir() {
        let folder = Path::new(named.strip_suffix('\\').unwrap_or(named));
        folder.join(Path::new(input).file_name().unwrap_or_default()).with_extension(extension)
    } else if path.extension().is_none() {
        path.with_extension(extension)
    } else {
        path.to_owned()
    };
    path.display().to_string()
}
