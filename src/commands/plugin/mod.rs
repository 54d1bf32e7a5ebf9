//! `gantry plugin`, and the loading of plugins for every other command.

pub mod library;
mod loading;
mod scaffold;
mod testing;

pub use loading::{find, include_dir, load, source_files};
pub use testing::read_text;

use crate::messages;
use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use std::path::PathBuf;
use std::process::Command;

#[derive(Args)]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Make a folder with a small working pass and its tests
    New(scaffold::Arguments),
    /// Show every plugin, pass, option and pipeline, and where each came from
    List {
        /// Plugins to show besides the standard one and those in GANTRY_PLUGIN_PATH
        #[arg(value_name = "PLUGIN", allow_hyphen_values = true)]
        plugins: Vec<String>,
    },
    /// Run .clif and .c tests, comparing each result with the .expected file beside it
    Test(testing::Arguments),
}

pub fn run(arguments: Arguments) -> Result<()> {
    match arguments.action {
        Action::New(arguments) => scaffold::run(arguments),
        Action::List { plugins } => list(&plugins),
        Action::Test(arguments) => testing::run(arguments),
    }
}

fn list(plugins: &[String]) -> Result<()> {
    let named: Vec<PathBuf> = plugins.iter().map(|plugin| plugin.trim_start_matches("-fplugin=").into()).collect();
    let mut registry = load(&named, &[])?;
    for found in loading::on_search_path() {
        if let Err(error) = loading::add(&mut registry, &found) {
            messages::warn(format!("{error:#}"));
        }
    }
    crate::driver::output::write("-".as_ref(), registry.to_string().as_bytes())
}

/// This compiler, to be run as another process.
pub fn gantry() -> Result<Command> {
    Ok(Command::new(std::env::current_exe().context("cannot find Gantry's own executable")?))
}
