//! `-specs=`: the part of GCC's spec files with which distributions add options.

mod expand;
mod musl;

use super::spec::Match;
use super::{Options, Stage, parse, response_files};
use anyhow::{Context, Result, bail, ensure};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

/// Fedora's plugin, which only records in each object how GCC compiled it.
const ANNOBIN: &str = "-fplugin=annobin";

/// Whom GCC gives a spec's words, in the order in which it works them out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Receiver {
    Driver,
    FrontEnd,
    /// Only when nothing follows it.
    Preprocessor,
    Compiler,
    Linker,
}

struct Addition<'a> {
    file: &'a Path,
    receiver: Receiver,
    text: String,
}

impl Options {
    pub(super) fn apply_spec_files(&mut self, arguments: &[OsString]) -> Result<()> {
        if self.spec_files.is_empty() {
            return Ok(());
        }
        let files: Vec<PathBuf> = self.spec_files.clone();
        let in_file = |file: &Path| format!("the spec file '{}'", file.display());
        let mut additions = Vec::new();
        for file in &files {
            let contents = response_files::read_text(file).with_context(|| in_file(file))?;
            match contents.contains(musl::LOADER) {
                true => self.choose_musl(&contents).with_context(|| in_file(file))?,
                false => read(file, &contents, &mut additions).with_context(|| in_file(file))?,
            }
        }
        additions.sort_by_key(|addition| addition.receiver);
        let given = switches(arguments);
        // Only the later stages see what the driver's specs add.
        let mut all = given.clone();
        for Addition { file, receiver, text } in additions {
            if !self.runs(receiver) {
                continue;
            }
            let seen = if receiver == Receiver::Driver { &given } else { &all };
            let words = expand::words(&text, seen).with_context(|| in_file(file))?;
            self.add_for(receiver, &words).with_context(|| in_file(file))?;
            if receiver == Receiver::Driver {
                all.extend(switches(&words));
            }
        }
        Ok(())
    }

    fn runs(&self, receiver: Receiver) -> bool {
        match receiver {
            Receiver::Driver | Receiver::FrontEnd => true,
            Receiver::Preprocessor => self.last_stage == Stage::Preprocess,
            Receiver::Compiler => self.last_stage != Stage::Preprocess,
            Receiver::Linker => self.last_stage == Stage::Link && !self.inputs.is_empty(),
        }
    }

    fn add_for(&mut self, receiver: Receiver, words: &[String]) -> Result<()> {
        if receiver == Receiver::Linker {
            return words.iter().try_for_each(|word| self.add(&["-Xlinker", word]));
        }
        let files = self.spec_files.len();
        self.add(&words.iter().filter(|word| *word != ANNOBIN).collect::<Vec<_>>())?;
        ensure!(self.spec_files.len() == files, "one spec file cannot name another");
        Ok(())
    }
}

/// A spec is a line `*name:` and the text up to the next blank line.
fn read<'a>(file: &'a Path, contents: &str, additions: &mut Vec<Addition<'a>>) -> Result<()> {
    let mut lines = contents.lines().map(str::trim).filter(|line| !line.starts_with('#'));
    while let Some(line) = lines.find(|line| !line.is_empty()) {
        let Some((name, start)) = line.strip_prefix('*').and_then(|line| line.split_once(':')) else {
            bail!("'{line}' is not supported; Gantry reads only specs that start with '*name:'");
        };
        let body: Vec<&str> =
            std::iter::once(start).chain(lines.by_ref().take_while(|line| !line.is_empty())).collect();
        let body = body.join("\n").replace("\\\n", "");
        let receiver = receiver_of(name)?;
        let appended = body.trim_start().strip_prefix('+');
        if appended.is_none() {
            // The driver's own is the only one that starts empty.
            ensure!(receiver == Receiver::Driver, "Gantry can add to '*{name}:', after a '+', but not replace it");
            additions.retain(|earlier| earlier.receiver != receiver);
        }
        additions.push(Addition { file, receiver, text: appended.unwrap_or(&body).to_owned() });
    }
    Ok(())
}

fn receiver_of(name: &str) -> Result<Receiver> {
    Ok(match name {
        "self_spec" => Receiver::Driver,
        "cpp" | "cc1" => Receiver::FrontEnd,
        "cpp_options" => Receiver::Preprocessor,
        "cc1_options" => Receiver::Compiler,
        "link" => Receiver::Linker,
        _ => bail!("'*{name}:' is not supported; Gantry has self_spec, cpp, cpp_options, cc1, cc1_options and link"),
    })
}

/// The options among the arguments, without their dashes, and without the values that follow some.
fn switches(arguments: &[impl AsRef<OsStr>]) -> Vec<String> {
    let mut switches = Vec::new();
    let mut arguments = arguments.iter().map(AsRef::as_ref);
    while let Some(argument) = arguments.next() {
        switches.extend(argument.to_string_lossy().strip_prefix('-').map(str::to_owned));
        if matches!(parse::find(argument), Some((_, Match::Separate))) {
            arguments.next();
        }
    }
    switches
}
