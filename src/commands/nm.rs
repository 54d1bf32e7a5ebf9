//! `gantry nm`, which Libtool runs to learn what a library exports.

use crate::driver::output;
use anyhow::{Context, Result};
use gantry_dump::Name;
use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;

/// List the symbols of objects, archives and programs, as nm does
#[derive(clap::Args)]
pub struct Arguments {
    /// Only global symbols
    #[arg(short = 'g', long)]
    extern_only: bool,
    /// Only undefined symbols
    #[arg(short, long)]
    undefined_only: bool,
    /// Only defined symbols
    #[arg(long)]
    defined_only: bool,
    /// The dynamic symbols of an ELF file
    #[arg(short = 'D', long)]
    dynamic: bool,
    /// BSD's format, which is the only one
    #[arg(short = 'B')]
    _bsd: bool,
    #[arg(required = true)]
    files: Vec<PathBuf>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    for path in &arguments.files {
        let data = std::fs::read(path).with_context(|| format!("cannot read '{}'", path.display()))?;
        let mut listing = String::new();
        for (member, names) in gantry_dump::names(path, &data, arguments.dynamic)? {
            if let Some(title) = member.or_else(|| (arguments.files.len() > 1).then(|| path.display().to_string())) {
                writeln!(listing, "\n{title}:")?;
            }
            for Name { name, address, letter } in names {
                let is_undefined = matches!(letter, 'U' | 'w');
                let is_local = letter.is_ascii_lowercase() && !is_undefined;
                let is_hidden = if is_undefined { arguments.defined_only } else { arguments.undefined_only };
                if !(is_hidden || is_local && arguments.extern_only) {
                    let address = if is_undefined { String::new() } else { format!("{address:016x}") };
                    writeln!(listing, "{address:16} {letter} {name}")?;
                }
            }
        }
        output::write("-".as_ref(), listing.as_bytes())?;
    }
    Ok(ExitCode::SUCCESS)
}
