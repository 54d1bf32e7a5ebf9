//! `gantry ld`: the built-in linkers by themselves.

use crate::driver::{self, output};
use crate::options::response_files;
use anyhow::Result;
use clap_lex::OsStrExt;
use gantry_targets::{Backend, Target};
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// Link with GNU ld's options, adding no start-up code or library
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Arguments {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let mut line = response_files::expand(&arguments.arguments, &mut Vec::new())?;
    let target = take_target(&mut line)?;
    let destination = output_name(&line).map_or_else(|| target.default_output.clone().into(), PathBuf::from);
    let linked = match gantry_toolchain::answer_question(&target, &line) {
        Some(answer) => answer,
        None => driver::run_linker(&target, &line, &destination)?,
    };
    output::deliver(&destination, linked, &[])?;
    Ok(ExitCode::SUCCESS)
}

/// What the last `-o` or `--output` names.
fn output_name(line: &[OsString]) -> Option<&OsStr> {
    const LONG_OPTIONS: [&str; 5] = ["-oformat", "-omagic", "-orphan-handling", "-out-implib", "-output-def"];
    line.iter().enumerate().rev().find_map(|(index, argument)| match argument.to_str() {
        Some("-o" | "--output") => line.get(index + 1).map(OsString::as_os_str),
        Some(long) if LONG_OPTIONS.iter().any(|option| long.starts_with(option)) => None,
        _ => argument.strip_prefix("--output=").or(argument.strip_prefix("-o")),
    })
}

/// The target of a leading `--target=`, else the one with the emulation that `-m` names, else that of the first
/// ELF file, else the host.
fn take_target(line: &mut Vec<OsString>) -> Result<Target> {
    if let Some(triple) = line.first().and_then(|first| first.to_str()?.strip_prefix("--target=")) {
        let target = Target::find(triple)?;
        line.remove(0);
        return Ok(target);
    }
    let values = line.windows(2).filter(|pair| pair[0] == "-m").map(|pair| pair[1].as_os_str());
    let emulations: Vec<_> = values.chain(line.iter().filter_map(|argument| argument.strip_prefix("-m"))).collect();
    let is_named = |target: &Target| emulations.iter().any(|emulation| *emulation == &*target.linking.emulation);
    if let Some(named) = Target::all().find(is_named) {
        return Ok(named);
    }
    let output = output_name(line);
    let inputs = line.iter().filter(|argument| Some(argument.as_os_str()) != output);
    let machine = inputs.filter_map(|argument| elf_machine(argument.as_ref())).next();
    let is_its = |target: &Target| match target.backend {
        Backend::Elf => Some(target.architecture.elf_machine()) == machine,
        Backend::Coff => false,
    };
    Ok(Target::all().find(is_its).map_or_else(Target::host, Ok)?)
}

fn elf_machine(path: &Path) -> Option<u16> {
    let mut start = [0; 20];
    // Reading a pipe would use it up.
    File::open(Some(path).filter(|path| path.is_file())?).ok()?.read_exact(&mut start).ok()?;
    start.starts_with(b"\x7fELF").then(|| u16::from_le_bytes([start[18], start[19]]))
}
