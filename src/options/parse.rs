//! Reads a command line through the option table.

use super::spec::{Effect, Match, Spec, name_of};
use super::{Options, response_files, table, whole_program};
use anyhow::{Context, Result, anyhow};
use clap_lex::OsStrExt;
use std::ffi::{OsStr, OsString};

/// How alike two spellings must be, from 0 to 1, for one to be suggested for the other.
const LIKENESS: f64 = 0.7;

impl Options {
    pub fn parse(arguments: &[OsString]) -> Result<Options> {
        let mut options = Options::default();
        let arguments = response_files::expand(arguments, &mut options.response_files)?;
        options.add(&arguments)?;
        options.apply_spec_files(&arguments)?;
        let words = std::mem::take(&mut options.preprocessor_words);
        options.add(&table::preprocessor_arguments(words.iter().map(String::as_str)))?;
        options.settle_headers();
        Ok(options)
    }

    pub(super) fn add(&mut self, arguments: &[impl AsRef<OsStr>]) -> Result<()> {
        let mut arguments = arguments.iter().map(AsRef::as_ref);
        while let Some(argument) = arguments.next() {
            if argument == "-" || !argument.starts_with("-") {
                self.add_input(argument.into());
                continue;
            }
            let shown = argument.display();
            let (spec, found) = find(argument).ok_or_else(|| unknown(argument))?;
            let (on, value) = match found {
                Match::Whole(on) => (on, OsStr::new("")),
                Match::Joined(value) => (true, value),
                Match::Separate => (true, arguments.next().with_context(|| format!("missing argument to '{shown}'"))?),
            };
            if matches!(spec.effect, Effect::NotForC) {
                self.note_other_language(shown.to_string());
            }
            self.machine_specific.extend(spec.takers.map(|takers| (shown.to_string(), takers)));
            if whole_program::is_recorded(spec) {
                let words = [Some(argument), matches!(found, Match::Separate).then_some(value)];
                self.lto.recorded.extend(words.into_iter().flatten().map(|word| word.to_string_lossy().into_owned()));
            }
            spec.apply(self, on, value).with_context(|| format!("option '{shown}'"))?;
        }
        Ok(())
    }
}

pub(super) fn find(argument: &OsStr) -> Option<(&'static Spec, Match<'_>)> {
    let matches = table::specs().filter_map(|spec| Some((spec, spec.matches(argument)?)));
    let longest = matches.max_by_key(|(_, (length, found))| (*length, !matches!(found, Match::Joined(_))));
    longest.map(|(spec, (_, found))| (spec, found))
}

fn unknown(argument: &OsStr) -> anyhow::Error {
    let argument = argument.to_string_lossy();
    let typed = argument.split_inclusive('=').next().unwrap_or_default();
    let names = table::specs().filter(|spec| !matches!(spec.effect, Effect::Refused)).flat_map(Spec::spellings);
    let names = names.flat_map(|pattern| ["", "no-"].map(|negation| name_of(pattern).replace("[no-]", negation)));
    let scored = names.map(|name| (strsim::normalized_damerau_levenshtein(typed, &name), name));
    let advice = match scored.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|(score, _)| *score >= LIKENESS) {
        Some((_, name)) => format!("did you mean '{name}'?"),
        None => "'gantry --help' lists the options".to_owned(),
    };
    anyhow!("unrecognized command-line option '{argument}'; {advice}")
}
