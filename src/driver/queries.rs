//! Answers to `--help`, `--version` and the questions that build systems ask.

use super::session::Session;
use super::{builtin_headers, link};
use crate::commands;
use crate::options::{Options, Query, assembler_help, option_names, options_help};
use anyhow::Result;
use std::env;
use std::path::PathBuf;

const CLAIMED_GCC: [u32; 3] = [12, 2, 0];
const CLAIMED_BINUTILS: &str = "2.40";

pub fn claimed_gcc(options: &Options) -> [u32; 3] {
    options.preprocess.predefined.gnuc_version.unwrap_or(CLAIMED_GCC)
}

pub fn gcc_version(options: &Options) -> String {
    claimed_gcc(options).map(|number| number.to_string()).join(".")
}

/// The answers that a host which is not itself a target can give without `--target`.
pub fn answer_without_target(options: &Options) -> Option<String> {
    let gcc = gcc_version(options);
    Some(match options.query.as_ref()? {
        Query::Help if options.verbose => format!("Gantry accepts these options:\n{}", option_names()),
        Query::Help => format!(
            "Gantry, a C cross compiler.\n\nUsage: gantry [OPTIONS] FILES...\n       gantry COMMAND [--help]\n\n{}{}",
            commands::help(),
            options_help()
        ),
        // Meson takes a compiler for GCC-compatible by the foundation's name.
        Query::Version => format!(
            "gantry {}, compatible with gcc {gcc}\n\
             Gantry takes GCC's options, but is not GCC and is not from the Free Software Foundation.\n",
            env!("CARGO_PKG_VERSION")
        ),
        Query::AssemblerHelp => assembler_help(),
        Query::GccMajor => format!("{}\n", gcc.split('.').next()?),
        Query::GccVersion => gcc + "\n",
        _ => return None,
    })
}

pub fn answer(session: &Session, query: &Query) -> Result<String> {
    let show = |path: PathBuf| path.display().to_string();
    let answer = match query {
        Query::Machine => session.target.gnu_triple.clone(),
        Query::Sysroot => show(session.library.root.clone()),
        Query::File(name) if name == "include" => show(builtin_headers::compiler_folder(&session.target)?),
        Query::File(name) if name == "libgcc.a" => show(gantry_toolchain::libgcc(&session.target, &link::compile)?),
        Query::File(name) => {
            let library = &session.library;
            let found = library.find_file(name).or_else(|| library.find_file_of_gcc(&session.target, name));
            found.map_or_else(|| name.clone(), show)
        }
        Query::Program(name) => companion(session, name).map_or_else(|| name.clone(), show),
        Query::SearchFolders => {
            let home = show(env::current_exe()?.with_file_name(""));
            // For Windows, Libtool leaves the "=" on the first folder and so never finds it.
            let folders = &session.library.library_folders;
            let repeated = folders.first().filter(|_| session.target.backend.traits().has_dlls);
            let libraries = env::join_paths(repeated.into_iter().chain(folders))?;
            format!("install: {home}\nprograms: ={home}\nlibraries: ={}", libraries.display())
        }
        Query::Pipeline => session.load_pipeline()?.to_string().trim_end().to_owned(),
        Query::PluginHeaderFolder => show(commands::plugin::include_dir()?),
        Query::AssemblerVersion => assembler_version(),
        Query::LibraryVariant => ".".to_owned(),
        Query::LibraryVariants => ".;".to_owned(),
        Query::Help | Query::AssemblerHelp | Query::Version | Query::GccMajor | Query::GccVersion => {
            unreachable!("answered without a target")
        }
    };
    Ok(answer + "\n")
}

/// Generators of assembly read this to learn which instructions and directives they may use.
pub fn assembler_version() -> String {
    format!("GNU assembler version {CLAIMED_BINUTILS} compatible: gantry {}", env!("CARGO_PKG_VERSION"))
}

/// A link such as `x86_64-w64-mingw32-ld`, beside the name that Gantry was run by.
fn companion(session: &Session, tool: &str) -> Option<PathBuf> {
    let program = which::which(env::args_os().next()?).ok()?;
    let prefixes = [session.options.target.as_ref()?, &session.target.gnu_triple];
    let named = |prefix| program.with_file_name(format!("{prefix}-{tool}{}", env::consts::EXE_SUFFIX));
    prefixes.into_iter().map(named).find(|path| path.is_file())
}
