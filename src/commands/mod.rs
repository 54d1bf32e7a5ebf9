//! The subcommands.

mod archive;
mod blame;
mod cross;
mod dlltool;
mod dump;
mod ld;
mod microsoft;
mod nm;
mod opt;
pub mod plugin;
mod reduce;
mod rewrite;
pub mod shell;
mod size;
mod sysroot;
mod targets;
mod windres;

use crate::messages;
use crate::options::response_files;
use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

const DUMP_ALIAS: &str = "objdump";
/// The commands in which `@file` stands for the words of the file, as in GNU's.
const WITH_RESPONSE_FILES: [&str; 6] = ["dlltool", "nm", "objcopy", "size", "strip", "windres"];

#[derive(Parser)]
#[command(name = "gantry", version, disable_help_subcommand = true)]
enum Command {
    Targets(targets::Arguments),
    Sysroot(sysroot::Arguments),
    Cross(cross::Arguments),
    /// Make, list and test plugins
    Plugin(plugin::Arguments),
    /// Run passes over modules, and merge several into one
    Opt(opt::Arguments),
    /// Find the pass and the function that break a program
    Blame(blame::Arguments),
    /// Shrink a module while a command succeeds
    Reduce(reduce::Arguments),
    Ar(archive::Arguments),
    Ranlib(archive::RanlibArguments),
    #[command(alias = DUMP_ALIAS)]
    Dump(dump::Arguments),
    Nm(nm::Arguments),
    Size(size::Arguments),
    Strip(rewrite::strip::Arguments),
    Objcopy(Box<rewrite::objcopy::Arguments>),
    Dlltool(dlltool::Arguments),
    Ld(ld::Arguments),
    Windres(windres::Arguments),
    Cl(microsoft::cl::Arguments),
    Link(microsoft::link::Arguments),
    Lib(microsoft::lib::Arguments),
}

pub fn is_command(word: &OsStr) -> bool {
    // clap leaves aliases out of its quick test, and building the whole parser would slow every compile.
    word.to_str().is_some_and(|word| word == DUMP_ALIAS || Command::has_subcommand(word))
}

/// Whether a link named `TRIPLE-command` passes the triple on.
pub fn takes_target(command: &str) -> bool {
    matches!(command, "ld" | "windres")
}

/// The first argument is the command's name.
pub fn run(arguments: &[OsString]) -> Result<ExitCode> {
    let has_response_files = WITH_RESPONSE_FILES.iter().any(|name| arguments[0] == *name);
    let arguments =
        if has_response_files { response_files::expand(arguments, &mut Vec::new())? } else { arguments.to_vec() };
    match Command::parse_from([OsString::from("gantry")].into_iter().chain(arguments)) {
        Command::Targets(arguments) => targets::run(arguments),
        Command::Sysroot(arguments) => sysroot::run(arguments),
        Command::Cross(arguments) => cross::run(arguments),
        Command::Plugin(arguments) => plugin::run(arguments).map(|()| ExitCode::SUCCESS),
        Command::Opt(arguments) => opt::run(arguments),
        Command::Blame(arguments) => blame::run(arguments).map(|()| ExitCode::SUCCESS),
        Command::Reduce(arguments) => reduce::run(arguments).map(|()| ExitCode::SUCCESS),
        Command::Ar(arguments) => archive::run(arguments),
        Command::Ranlib(arguments) => archive::run_ranlib(arguments),
        Command::Dump(arguments) => dump::run(arguments),
        Command::Nm(arguments) => nm::run(arguments),
        Command::Size(arguments) => size::run(arguments),
        Command::Strip(arguments) => rewrite::strip::run(arguments),
        Command::Objcopy(arguments) => rewrite::objcopy::run(*arguments),
        Command::Dlltool(arguments) => dlltool::run(arguments),
        Command::Ld(arguments) => ld::run(arguments),
        Command::Cl(arguments) => microsoft::cl::run(arguments),
        Command::Link(arguments) => microsoft::link::run(arguments),
        Command::Lib(arguments) => microsoft::lib::run(arguments),
        Command::Windres(arguments) => windres::run(arguments),
    }
}

/// A file that fails is reported, and the others still have their turn.
fn for_each_file(files: &[PathBuf], mut work: impl FnMut(&Path) -> Result<()>) -> ExitCode {
    let mut status = ExitCode::SUCCESS;
    for error in files.iter().filter_map(|file| work(file).err()) {
        messages::error(&error);
        status = ExitCode::FAILURE;
    }
    status
}

pub fn help() -> String {
    Command::command().help_template("Commands:\n{subcommands}").render_help().to_string()
}
