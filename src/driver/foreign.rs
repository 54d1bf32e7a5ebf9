//! Sources in other languages, which builds give to `gcc` since that compiles them too.

use crate::options::Source;
use anyhow::{Context, Result, bail};
use std::ffi::OsString;
use std::process::{Command, ExitCode};

const COMPILER: &str = "GANTRY_CXX";

/// Gives the whole command to the compiler that the user has named.
pub fn hand_over(source: &Source, arguments: &[OsString]) -> Result<ExitCode> {
    let Some(compiler) = std::env::var_os(COMPILER).filter(|name| !name.is_empty()) else {
        bail!(
            "'{}' is not C, the only language that Gantry compiles; set {COMPILER} to a compiler that should get such commands",
            source.name()
        );
    };
    // If that compiler is Gantry under another name, it stops with the message above.
    let status = Command::new(&compiler).args(arguments).env_remove(COMPILER).status();
    let status = status.with_context(|| format!("cannot run '{}', which {COMPILER} names", compiler.display()))?;
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
