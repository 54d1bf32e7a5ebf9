//! `@file` arguments.

use anyhow::{Context, Result, ensure};
use clap_lex::OsStrExt;
use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};

/// GCC's limit. It also ends a file that names itself.
const MOST_FILES: usize = 2000;

/// Replaces each `@file` with the file's words, and lists the files in `read`. As in GCC, it stays as it is if
/// there is no such file, since a source's own name may start with `@`.
pub fn expand(arguments: &[OsString], read: &mut Vec<PathBuf>) -> Result<Vec<OsString>> {
    let mut expanded = Vec::new();
    let mut pending: Vec<OsString> = arguments.iter().rev().cloned().collect();
    while let Some(argument) = pending.pop() {
        let is_linker_value = expanded.last().is_some_and(|last| last == "-Xlinker");
        let named = argument.strip_prefix("@").map(Path::new);
        let Some(path) = named.filter(|path| !is_linker_value && path.exists()) else {
            expanded.push(argument);
            continue;
        };
        ensure!(
            read.len() < MOST_FILES,
            "more than {MOST_FILES} response files; does '{}' name itself?",
            path.display()
        );
        let text = read_text(path).with_context(|| format!("cannot read the response file '{}'", path.display()))?;
        pending.extend(split(&text).into_iter().rev().map(OsString::from));
        read.push(path.to_owned());
    }
    Ok(expanded)
}

pub fn read_text(path: &Path) -> Result<String> {
    Ok(String::from_utf8(gantry_source::read_source(File::open(path)?, 0)?)?)
}

/// Unlike a shell, GCC lets a backslash escape anything, even within single quotes, and knows no comments.
fn split(text: &str) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        if quote.is_none() && character.is_ascii_whitespace() {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match (character, quote) {
            ('\\', _) => word.extend(characters.next()),
            ('"' | '\'', None) => quote = Some(character),
            _ if quote == Some(character) => quote = None,
            _ => word.push(character),
        }
    }
    words.extend(word);
    words
}

#[cfg(test)]
mod tests {
    #[test]
    fn words_are_quoted_as_gcc_quotes_them() {
        let words = super::split("a\r\n 'b \"c' \"d\\\" \"e f\\ g '' #h '\\''");
        assert_eq!(words, ["a", "b \"c", "d\" e", "f g", "", "#h", "'"]);
    }
}
