//! The `gantry` command: a compiler driver with GCC's options, and the subcommands.

// These macros panic when their stream cannot be written.
#![warn(clippy::print_stderr, clippy::print_stdout)]

mod commands;
mod driver;
mod internal_error;
mod interrupts;
mod messages;
mod options;
mod standard_plugins;
mod threads;

use anyhow::Result;
use clap_lex::OsStrExt;
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

// It is written in C, which would make Gantry harder to build for other hosts.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The names under which a link to Gantry is the compiler.
const COMPILER_NAMES: [&str; 3] = ["gantry", "gcc", "cc"];

fn main() -> ExitCode {
    let arguments = command_line();
    let result = threads::run(|| internal_error::catch(|| run(&arguments))).flatten();
    result.unwrap_or_else(|error| {
        messages::error(&error);
        ExitCode::FAILURE
    })
}

fn run(arguments: &[OsString]) -> Result<ExitCode> {
    match arguments.first() {
        Some(first) if commands::is_command(first) => commands::run(arguments),
        _ => driver::run(arguments),
    }
}

/// The arguments, after those that the name of a link such as `x86_64-w64-mingw32-gcc` stands for.
fn command_line() -> Vec<OsString> {
    let mut arguments = std::env::args_os();
    let program = arguments.next().unwrap_or_default();
    let name = Path::new(&program).file_name().unwrap_or_default().to_string_lossy();
    let name = name.strip_suffix(std::env::consts::EXE_SUFFIX).unwrap_or(&name);
    let (prefix, tool) = name.rsplit_once('-').unwrap_or(("", name));
    let target = prefix.contains('-').then(|| OsString::from(format!("--target={prefix}")));

    let mut arguments = arguments.peekable();
    let names_command = arguments.peek().is_some_and(|first| !first.starts_with("-") && commands::is_command(first));
    let implied = if commands::is_command(tool.as_ref()) {
        vec![Some(tool.into()), target.filter(|_| commands::takes_target(tool))]
    } else {
        vec![target.filter(|_| COMPILER_NAMES.contains(&tool) && !names_command)]
    };
    implied.into_iter().flatten().chain(arguments).collect()
}
