//! `gantry dump`.

use crate::driver::output;
use anyhow::{Context, Result};
use gantry_dump::Options;
use std::path::PathBuf;
use std::process::ExitCode;

/// Show what is in ELF, COFF and PE files, and in archives
#[derive(clap::Args)]
#[command(version = concat!(env!("CARGO_PKG_VERSION"), ", compatible with GNU objdump"), disable_help_flag = true)]
pub struct Arguments {
    /// Disassemble the code
    #[arg(short, long)]
    disassemble: bool,
    /// List the sections (the default)
    #[arg(short = 'h', long)]
    section_headers: bool,
    /// List the symbols
    #[arg(short = 't', long = "syms")]
    symbols: bool,
    /// List the relocations
    #[arg(short, long = "reloc")]
    relocations: bool,
    /// List the imports and exports
    #[arg(short, long)]
    private_headers: bool,
    /// Name only the file's format
    #[arg(short, long)]
    file_headers: bool,
    /// The syntax of the disassembly
    #[arg(short = 'M', value_parser = ["att", "intel"], default_value = "att")]
    syntax: String,
    /// Print help
    #[arg(long, action = clap::ArgAction::Help)]
    help: Option<bool>,
    #[arg(required = true)]
    files: Vec<PathBuf>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let Arguments { disassemble, symbols, relocations, private_headers, file_headers, .. } = arguments;
    let options = Options {
        sections: arguments.section_headers
            || !(disassemble || symbols || relocations || private_headers || file_headers),
        symbols,
        relocations,
        interface: private_headers,
        disassembly: disassemble,
        intel_syntax: arguments.syntax == "intel",
    };
    for path in &arguments.files {
        let data = std::fs::read(path).with_context(|| format!("cannot read '{}'", path.display()))?;
        output::write("-".as_ref(), gantry_dump::dump(path, &data, options)?.as_bytes())?;
    }
    Ok(ExitCode::SUCCESS)
}
