//! Finds the shared library that defines the optimization levels.

use crate::commands::plugin::library;
use anyhow::{Context, Result};
use std::env;
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::PathBuf;

/// Empty in a build with `GANTRY_EMBED_PLUGINS=0`.
const EMBEDDED: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/standard-plugins"));

pub fn path() -> Result<PathBuf> {
    let name = format!("{DLL_PREFIX}gantry_standard{DLL_SUFFIX}");
    if EMBEDDED.is_empty() {
        return installed(&name);
    }
    library::cached(&format!("plugins/{}/{name}", env!("GANTRY_PLUGINS_KEY")), || Ok(EMBEDDED))
}

fn installed(name: &str) -> Result<PathBuf> {
    let folder = env::current_exe().context("cannot find Gantry's own executable")?.with_file_name("");
    let places = [folder.join(name), folder.join("../lib/gantry").join(name)];
    places.iter().find(|path| path.is_file()).cloned().with_context(|| {
        let [beside, library] = places.each_ref().map(|path| path.display());
        format!("this Gantry does not carry its standard plugins: put them at '{beside}' or '{library}'")
    })
}
