//! `gantry ld`: the built-in linkers by themselves.

use crate::driver::output;
use crate::messages;
use crate::options::response_files;
use anyhow::Result;
use gantry_targets::Target;
use std::ffi::OsString;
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
    let named = line.iter().rposition(|argument| argument == "-o").filter(|index| index + 1 < line.len());
    let destination =
        named.map_or_else(|| target.default_output.clone().into(), |index| PathBuf::from(line.remove(index + 1)));
    named.map(|index| line.remove(index));
    let report = match gantry_toolchain::answer_question(&target, &line) {
        Some(answer) => answer,
        None => {
            output::protect_inputs(&destination, line.iter().map(Path::new))?;
            let pending = output::Pending::executable(&destination)?;
            line.extend(["-o".into(), pending.path().into()]);
            let report = gantry_toolchain::run_linker(&target, &line, &destination)?;
            pending.finish().map(|()| report)?
        }
    };
    report.warnings.iter().for_each(messages::warn);
    output::write("-".as_ref(), report.printed.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

/// The target of a leading `--target=`, else the one with the emulation that `-m` names, else the host.
fn take_target(line: &mut Vec<OsString>) -> Result<Target> {
    if let Some(triple) = line.first().and_then(|first| first.to_str()?.strip_prefix("--target=")) {
        let target = Target::find(triple)?;
        line.remove(0);
        return Ok(target);
    }
    let is_named =
        |target: &Target| line.windows(2).any(|pair| pair[0] == "-m" && pair[1] == *target.linking.emulation);
    Ok(Target::all().find(is_named).map_or_else(Target::host, Ok)?)
}
