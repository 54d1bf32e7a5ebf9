//! The grammar of GNU ld's command line, and the options that say how to find and take the inputs.

use anyhow::{Context, Result, bail};
use clap_lex::OsStrExt;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

/// Gives an option's value.
pub type Value<'a, T> = &'a mut dyn FnMut() -> Result<T>;

/// One linker's options. The methods return whether they know the name.
pub trait Grammar {
    /// The one-letter options whose value may be joined to them.
    const SHORT_OPTIONS: &str;

    fn inputs(&mut self) -> &mut Inputs;

    /// An option without a value, or one whose optional value follows `=` in `name`.
    fn switch(&mut self, name: &str) -> Result<bool>;

    fn with_value(&mut self, name: &str, value: Value<OsString>) -> Result<bool>;
}

#[derive(Default)]
pub struct Inputs {
    pub list: Vec<Input>,
    /// `-L`, which applies to the whole line.
    pub folders: Vec<PathBuf>,
    pub modifiers: Modifiers,
    saved_modifiers: Vec<Modifiers>,
}

#[derive(Clone)]
pub struct Input {
    pub name: InputName,
    pub modifiers: Modifiers,
}

#[derive(Clone)]
pub enum InputName {
    File(PathBuf),
    Library(String),
    GroupStart,
    GroupEnd,
}

#[derive(Clone, Copy, Default)]
pub struct Modifiers {
    pub whole_archive: bool,
    pub static_only: bool,
    pub as_needed: bool,
    /// `--copy-dt-needed-entries`.
    pub copies_needed: bool,
    pub format: InputFormat,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum InputFormat {
    /// Whatever the contents show.
    #[default]
    Detected,
    /// `-b binary`.
    Binary,
    /// `-T`.
    MainScript,
    /// `--just-symbols`.
    SymbolsOnly,
}

pub fn parse(grammar: &mut impl Grammar, arguments: &[OsString]) -> Result<()> {
    let mut arguments = arguments.iter();
    while let Some(argument) = arguments.next() {
        if argument.starts_with("-") {
            option(grammar, argument, &mut || arguments.next().cloned())
                .with_context(|| format!("linker option '{}'", argument.display()))?;
        } else {
            grammar.inputs().add(InputName::File(argument.into()));
        }
    }
    Ok(())
}

/// A long option has one dash or two, and its value after `=` or in the next argument. A short one's may be joined.
fn option<G: Grammar>(grammar: &mut G, argument: &OsStr, next: &mut dyn FnMut() -> Option<OsString>) -> Result<()> {
    let body = argument.strip_prefix("--").or(argument.strip_prefix("-")).unwrap_or(argument);
    if let Some(name) = body.to_str()
        && (grammar.inputs().switch(name)? || grammar.switch(name)?)
    {
        return Ok(());
    }
    let (name, joined) = body.split_once("=").map_or((body, None), |(name, value)| (name, Some(value)));
    let mut value = || joined.map(OsString::from).or_else(&mut *next).context("it needs a value");
    // In `-L=folder`, the sign is part of the value.
    let is_joined_short = name.len() == 1 && joined.is_some();
    if let Some(name) = name.to_str().filter(|_| !is_joined_short)
        && with_value(grammar, name, &mut value)?
    {
        return Ok(());
    }
    for letter in G::SHORT_OPTIONS.split(' ') {
        if let Some(rest) = argument.strip_prefix("-").and_then(|body| body.strip_prefix(letter)) {
            return with_value(grammar, letter, &mut || Ok(rest.into())).map(drop);
        }
    }
    bail!("the built-in linker does not have it; -fuse-ld=bfd or -fuse-ld=lld may")
}

fn with_value(grammar: &mut impl Grammar, name: &str, value: Value<OsString>) -> Result<bool> {
    match name {
        "L" | "library-path" => grammar.inputs().folders.push(value()?.into()),
        "l" | "library" => grammar.inputs().add(InputName::Library(value()?.to_string_lossy().into_owned())),
        _ => return grammar.with_value(name, value),
    }
    Ok(true)
}

impl Inputs {
    pub fn add(&mut self, name: InputName) {
        self.list.push(Input { name, modifiers: self.modifiers });
    }

    pub fn add_file_as(&mut self, path: PathBuf, format: InputFormat) {
        self.list.push(Input { name: InputName::File(path), modifiers: Modifiers { format, ..self.modifiers } });
    }

    fn switch(&mut self, name: &str) -> Result<bool> {
        let modifiers = &mut self.modifiers;
        match name {
            "Bstatic" | "static" | "dn" | "non_shared" => modifiers.static_only = true,
            "Bdynamic" | "dy" | "call_shared" => modifiers.static_only = false,
            "whole-archive" | "no-whole-archive" => modifiers.whole_archive = name == "whole-archive",
            "as-needed" | "no-as-needed" => modifiers.as_needed = name == "as-needed",
            "push-state" => self.saved_modifiers.push(*modifiers),
            "pop-state" => *modifiers = self.saved_modifiers.pop().context("no --push-state comes before it")?,
            "start-group" | "(" => self.add(InputName::GroupStart),
            "end-group" | ")" => self.add(InputName::GroupEnd),
            _ => return Ok(false),
        }
        Ok(true)
    }
}

/// Whether the word is in a list that spaces divide.
pub fn is_among(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}

pub fn number(text: &str) -> Result<u64> {
    let hexadecimal = text.strip_prefix("0x").or(text.strip_prefix("0X"));
    let parsed = hexadecimal.map_or_else(|| text.parse(), |digits| u64::from_str_radix(digits, 16));
    parsed.ok().with_context(|| format!("'{text}' is not a number"))
}
