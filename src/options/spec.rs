//! One row of the option table, and how it matches an argument.

use super::Options;
use anyhow::{Context, Result, bail};
use clap_lex::OsStrExt;
use gantry_targets::Architecture;
use std::ffi::OsStr;
use std::path::PathBuf;

pub struct Spec {
    /// Spellings, set apart by a comma and a space. `-c` is a flag, `-f[no-]common` a switch, `-std=<name>` has a
    /// joined value, `-I <folder>` a joined or separate one, and `-Xlinker {argument}` a separate one.
    pub patterns: &'static str,
    pub help: &'static str,
    pub effect: Effect,
    /// The processors that take it, unless all do.
    pub takers: Option<&'static [Architecture]>,
}

pub enum Effect {
    Flag(fn(&mut Options)),
    Switch(fn(&mut Options, bool)),
    Path(fn(&mut Options, PathBuf)),
    Text(fn(&mut Options, String)),
    Checked(fn(&mut Options, &str) -> Result<()>),
    /// Accepted, because it cannot change what a program means.
    Harmless,
    /// Accepted with a warning, as GCC accepts an option of another language.
    NotForC,
    /// The help says why, or what to use.
    Refused,
}

pub const fn flag(patterns: &'static str, help: &'static str, set: fn(&mut Options)) -> Spec {
    Spec::new(patterns, help, Effect::Flag(set))
}

pub const fn switch(patterns: &'static str, help: &'static str, set: fn(&mut Options, bool)) -> Spec {
    Spec::new(patterns, help, Effect::Switch(set))
}

pub const fn path(patterns: &'static str, help: &'static str, set: fn(&mut Options, PathBuf)) -> Spec {
    Spec::new(patterns, help, Effect::Path(set))
}

pub const fn text(patterns: &'static str, help: &'static str, set: fn(&mut Options, String)) -> Spec {
    Spec::new(patterns, help, Effect::Text(set))
}

pub const fn checked(patterns: &'static str, help: &'static str, set: fn(&mut Options, &str) -> Result<()>) -> Spec {
    Spec::new(patterns, help, Effect::Checked(set))
}

pub const fn harmless(patterns: &'static str, help: &'static str) -> Spec {
    Spec::new(patterns, help, Effect::Harmless)
}

pub const fn not_for_c(patterns: &'static str, help: &'static str) -> Spec {
    Spec::new(patterns, help, Effect::NotForC)
}

pub const fn refused(patterns: &'static str, help: &'static str) -> Spec {
    Spec::new(patterns, help, Effect::Refused)
}

#[derive(Clone, Copy)]
pub enum Match<'a> {
    /// The argument is the whole option; false for a switch's `no-` form.
    Whole(bool),
    Joined(&'a OsStr),
    /// The next argument is the value.
    Separate,
}

pub const NEGATION: &str = "[no-]";

/// The part of a pattern before its value.
pub fn name_of(pattern: &str) -> &str {
    pattern.split([' ', '<']).next().unwrap_or(pattern)
}

impl Spec {
    const fn new(patterns: &'static str, help: &'static str, effect: Effect) -> Spec {
        Spec { patterns, help, effect, takers: None }
    }

    /// For any other processor it is an error, which is how a build's probe finds out.
    pub const fn only_for(self, takers: &'static [Architecture]) -> Spec {
        Spec { takers: Some(takers), ..self }
    }

    pub fn spellings(&self) -> impl Iterator<Item = &'static str> {
        self.patterns.split(", ")
    }

    /// How the argument matches, and the length of the name that it matched: the longest name wins.
    pub fn matches<'a>(&self, argument: &'a OsStr) -> Option<(usize, Match<'a>)> {
        self.spellings().find_map(|pattern| match_pattern(pattern, argument))
    }

    pub fn apply(&self, options: &mut Options, on: bool, value: &OsStr) -> Result<()> {
        let text = || value.to_str().context("its value is not UTF-8");
        match self.effect {
            Effect::Flag(set) => set(options),
            Effect::Switch(set) => set(options, on),
            Effect::Path(set) => set(options, value.into()),
            Effect::Text(set) => set(options, text()?.to_owned()),
            Effect::Checked(set) => set(options, text()?)?,
            Effect::Harmless | Effect::NotForC => {}
            Effect::Refused => bail!("not supported: {}", self.help),
        }
        Ok(())
    }
}

fn match_pattern<'a>(pattern: &str, argument: &'a OsStr) -> Option<(usize, Match<'a>)> {
    // Most patterns differ within two letters, and every compile runs this for each of them.
    if pattern.as_bytes().get(..2) != argument.as_encoded_bytes().get(..2) {
        return None;
    }
    let name = name_of(pattern);
    let (on, rest) = match name.split_once(NEGATION) {
        Some((prefix, stem)) => {
            let after = argument.strip_prefix(prefix)?;
            (!after.starts_with("no-"), after.strip_prefix("no-").unwrap_or(after).strip_prefix(stem)?)
        }
        None => (true, argument.strip_prefix(name)?),
    };
    let found = match &pattern.as_bytes()[name.len()..] {
        [] if rest.is_empty() => Match::Whole(on),
        [b' ', ..] if rest.is_empty() => Match::Separate,
        [b'<', ..] | [b' ', b'<', ..] => Match::Joined(rest),
        _ => return None,
    };
    Some((argument.len() - rest.len(), found))
}
