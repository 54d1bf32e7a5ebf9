//! The words in which both linkers name things and report faults.

use anyhow::{Result, anyhow, bail};
use std::borrow::Cow;
use std::fmt::{self, Display};

const MOST_REPORTED: usize = 20;

/// Where an object came from.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub file: &'a str,
    /// The name in the archive, if the file is one.
    pub member: Option<&'a [u8]>,
}

impl<'a> Origin<'a> {
    pub const LINKER: Origin<'static> = Origin::file("the linker");

    pub const fn file(file: &'a str) -> Origin<'a> {
        Origin { file, member: None }
    }

    /// The file's name without its folder.
    pub fn file_name(&self) -> &'a str {
        self.file.rsplit(['/', '\\']).next().unwrap_or_default()
    }

    /// Adds the object's name to an error in reading it.
    pub fn explain(&self, error: anyhow::Error) -> anyhow::Error {
        if error.is::<object::Error>() || error.is::<Damage>() {
            anyhow!("{} ({error})", damaged(self))
        } else {
            error.context(format!("cannot link '{self}'"))
        }
    }
}

impl Display for Origin<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.member {
            Some(member) => write!(out, "{}({})", self.file, text(member)),
            None => out.write_str(self.file),
        }
    }
}

/// Something that no sound file has.
#[derive(Debug)]
pub struct Damage(pub &'static str);

impl Display for Damage {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.0)
    }
}

impl std::error::Error for Damage {}

pub fn damaged(name: impl Display) -> anyhow::Error {
    anyhow!("'{name}' is truncated or damaged")
}

pub fn text(name: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(name)
}

/// The source's spelling of a C++ or Rust symbol.
pub fn demangle(name: &[u8]) -> Option<String> {
    match name {
        [b'_', b'Z', ..] => cpp_demangle::Symbol::new(name).ok()?.demangle(&Default::default()).ok(),
        [b'_', b'R', ..] => Some(format!("{:#}", rustc_demangle::try_demangle(&text(name)).ok()?)),
        _ => None,
    }
}

pub fn duplicate(name: &str, first: Origin, second: Origin) -> String {
    format!("duplicate symbol '{name}', defined in {first} and in {second}")
}

pub fn undefined(name: &str, place: &str) -> String {
    format!("undefined reference to '{name}' in {place}")
}

/// A place in an object, by the function or variable around it if that is known.
pub fn place(origin: Origin, is_code: bool, symbol: Option<&str>) -> String {
    let kind = if is_code { "function" } else { "variable" };
    symbol.map_or_else(|| origin.to_string(), |name| format!("{kind} '{name}' of {origin}"))
}

/// A line for each of the first faults, and one that counts the rest, which `what` names.
pub fn first_few<T>(faults: &[T], what: &str, describe: impl FnMut(&T) -> String) -> Vec<String> {
    let mut lines: Vec<String> = faults.iter().take(MOST_REPORTED).map(describe).collect();
    if faults.len() > MOST_REPORTED {
        lines.push(format!("and {} more {what}", faults.len() - MOST_REPORTED));
    }
    lines
}

pub fn fail_on(errors: &[String]) -> Result<()> {
    if !errors.is_empty() {
        bail!(errors.join("\n"));
    }
    Ok(())
}
