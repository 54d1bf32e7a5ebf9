//! `gantry strip`.

use super::Shared;
use crate::commands::for_each_file;
use anyhow::{Result, ensure};
use gantry_rewrite::{Discard, Strip};
use std::path::PathBuf;
use std::process::ExitCode;

/// Remove symbols and debug information from objects, archives and programs
#[derive(clap::Args)]
// Libtool strips libraries only if it finds these words.
#[command(version = concat!(env!("CARGO_PKG_VERSION"), ", compatible with GNU strip"))]
#[command(args_override_self = true, infer_long_args = true)]
#[command(mut_arg("strip_all", |option| option.short('s')))]
#[command(mut_arg("strip_debug", |option| option.visible_short_aliases(['S', 'd'])))]
pub struct Arguments {
    #[command(flatten)]
    shared: Shared,
    /// Write this file and leave the input as it is
    #[arg(short, long = "output-file", value_name = "FILE")]
    output: Option<PathBuf>,
    #[arg(required = true)]
    files: Vec<PathBuf>,
}

pub fn run(Arguments { shared, output, files }: Arguments) -> Result<ExitCode> {
    ensure!(output.is_none() || files.len() == 1, "strip takes one input with -o");
    let mut edits = shared.edits();
    let names_symbols = edits.symbols.discard != Discard::Nothing || !edits.symbols.stripped.is_empty();
    if edits.strip == Strip::Nothing && !edits.only_keep_debug && !names_symbols {
        edits.strip = Strip::All;
    }
    Ok(for_each_file(&files, |input| shared.save(input, output.as_deref(), &shared.edit(input, &edits)?.bytes)))
}
