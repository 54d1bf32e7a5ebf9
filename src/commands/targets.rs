//! `gantry targets`.

use crate::driver::output;
use anyhow::Result;
use gantry_targets::Target;
use gantry_toolchain::{CLibrary, Origin, sysroots};
use std::process::ExitCode;

/// List the targets, and the C library found for each
#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_: Arguments) -> Result<ExitCode> {
    let added = sysroots::list().into_iter().filter_map(|(name, _)| Target::find(&name).ok());
    let mut table = format!("{:<32}{}\n", "TARGET", "C LIBRARY");
    for target in Target::all().chain(added.filter(|target| target.libc_version.is_some())) {
        let name = sysroots::name_of(&target);
        let library = match CLibrary::find(&target, None) {
            Ok(library) if library.origin == Origin::Missing => library.advice(&target).unwrap_or_default(),
            Ok(library) => library.to_string(),
            Err(error) => error.to_string(),
        };
        table += &format!("{name:<32}{library}\n");
    }
    output::write("-".as_ref(), table.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}
