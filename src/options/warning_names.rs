//! What GCC makes of the name in a `-W` option. Builds choose their flags by its answer, and may pass them to `g++` too.

use super::Options;
use crate::messages;
use anyhow::{Result, bail, ensure};

/// GCC 12's warnings for C. Gantry accepts those that it lacks, as they cannot change a program.
const FOR_C: &str = include_str!("table/warning_names.txt");
const FOR_OTHER_LANGUAGES: &str = include_str!("table/other_languages_warning_names.txt");
/// The first version of GCC to have them.
const LATER: &[(u32, &str)] = &[
    (13, "enum-int-mismatch strict-flex-arrays xor-used-as-pow"),
    (
        14,
        "alloc-size c11-c23-compat c23-extensions calloc-transposed-args declaration-missing-parameter-type \
         flex-array-member-not-at-end hardened missing-variable-declarations return-mismatch",
    ),
    (15, "unterminated-string-initialization"),
];

/// Narrower forms of `-Wshadow`, which Gantry lacks. They are not levels of it.
const KINDS_OF_SHADOWING: [&str; 2] = ["shadow=local", "shadow=compatible-local"];

fn is_among(names: &str, name: &str) -> bool {
    names.split_ascii_whitespace().any(|known| known == name)
}

fn version_with(name: &str) -> Option<u32> {
    LATER.iter().find(|(_, names)| is_among(names, name)).map(|&(version, _)| version)
}

/// The warning's own name, without `error=` or a level.
fn name_in(flag: &str) -> &str {
    let name = flag.strip_prefix("error=").unwrap_or(flag).split('=').next().unwrap_or_default();
    name.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix('-').unwrap_or(name)
}

impl Options {
    /// As in GCC, any name may be turned off, and only a known one turned on.
    pub(super) fn add_warning(&mut self, flag: &str) -> Result<()> {
        let flag = if flag.is_empty() { "extra" } else { flag };
        let name = name_in(flag);
        if is_among(FOR_OTHER_LANGUAGES, name) {
            self.note_other_language(format!("-W{flag}"));
            return Ok(());
        }
        let is_known = is_among(FOR_C, name) || name.starts_with("analyzer-") || version_with(name).is_some();
        if !is_known && !name.starts_with("no-") {
            let distance = |known: &&str| strsim::damerau_levenshtein(known, name);
            match FOR_C.split_ascii_whitespace().min_by_key(distance).filter(|it| distance(it) <= name.len() / 4) {
                Some(similar) => bail!("there is no such warning; did you mean '-W{similar}'?"),
                None => bail!("there is no such warning"),
            }
        }
        if !KINDS_OF_SHADOWING.iter().any(|kind| flag.ends_with(kind)) {
            self.diagnostics.warning_flags.push(flag.to_owned());
        }
        Ok(())
    }

    /// As in GCC, only a `-Werror` before the option makes it an error.
    pub(super) fn note_other_language(&mut self, option: String) {
        let flags = &self.diagnostics.warning_flags;
        let last_choice = flags.iter().rfind(|flag| matches!(flag.as_str(), "error" | "no-error"));
        self.for_other_languages.push((option, last_choice.is_some_and(|choice| choice == "error")));
    }

    /// Reports the options that are for a later GCC than the one claimed, or for another language.
    pub fn check_applicability(&self, claimed_gcc: u32) -> Result<()> {
        let flags = &self.diagnostics.warning_flags;
        for flag in flags {
            // A compiler that claims no GCC has no version to keep to.
            if let Some(version) = version_with(name_in(flag)).filter(|&it| (1..it).contains(&claimed_gcc)) {
                bail!("unrecognized command-line option '-W{flag}'; it needs -fgnuc-version={version} or later");
            }
        }
        let is_quiet = self.diagnostics.suppress_warnings || flags.iter().any(|flag| flag == "no-complain-wrong-lang");
        if is_quiet || self.sources().next().is_none() {
            return Ok(());
        }
        for (option, is_error) in &self.for_other_languages {
            // CMake and Meson look for these words.
            let message = format!("command-line option '{option}' is valid for C++ or another language but not for C");
            ensure!(!is_error, "{message} [-Werror]");
            messages::warn(message);
        }
        Ok(())
    }
}
