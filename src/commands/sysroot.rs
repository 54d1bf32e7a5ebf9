//! `gantry sysroot`.

use crate::driver::output;
use crate::messages;
use anyhow::Result;
use gantry_targets::Target;
use gantry_toolchain::sysroots;
use std::path::PathBuf;
use std::process::ExitCode;

/// Install, list and remove targets' C libraries
#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Install a target's C library from conda-forge, with your micromamba, mamba or conda
    Add {
        /// A triple, which may end in a glibc version, as x86_64-unknown-linux-gnu.2.17 does
        triple: String,
        /// Copy it from this folder or archive instead
        #[arg(long, value_name = "PATH")]
        from: Option<PathBuf>,
    },
    /// List the added C libraries
    List,
    /// Delete an added C library
    Remove { triple: String },
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let progress = |step: &str| messages::say(&format!("gantry: {step}\n"));
    let report = match arguments.action {
        Action::Add { triple, from } => {
            let target = Target::find(&triple)?;
            let folder = sysroots::add(&target, from.as_deref(), &progress)?;
            format!("--target={} uses {}\n", sysroots::name_of(&target), folder.display())
        }
        Action::List => {
            sysroots::list().iter().map(|(name, folder)| format!("{name:<32}{}\n", folder.display())).collect()
        }
        Action::Remove { triple } => sysroots::remove(&Target::find(&triple)?, &progress).map(|()| String::new())?,
    };
    output::write("-".as_ref(), report.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}
