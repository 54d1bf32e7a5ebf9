//! A linker for x86-64 PE programs and DLLs, which takes the options of MinGW's GNU ld.
//!
//! Every input section becomes a chunk, and so does each table that the linker makes, so that one piece of code
//! places, collects and relocates them all. As in lld, an archive serves references from anywhere on the line, and the
//! first one that has a symbol supplies it.

mod definition_file;
mod exports;
mod image;
mod imports;
mod inputs;
mod layout;
mod liveness;
mod model;
mod objects;
mod options;
mod partial;
mod relocate;
mod resolve;
mod synthetic;
mod undefined;

use anyhow::{Context, Result};
use model::{Linker, Store};
use options::Options;
use std::ffi::OsString;
use std::io::Write;
use std::path::Path;

/// Links, and returns the warnings. `final_output` names the output, since `-o` may give a temporary path.
pub fn link(arguments: &[OsString], final_output: &Path) -> Result<Vec<String>> {
    let options = Options::parse(arguments, final_output)?;
    let store = Store::default();
    let mut linker = Linker::new(options, &store);
    linker.load_inputs()?;
    if linker.options.is_partial {
        linker.search_archives()?;
        let output = &linker.options.output;
        std::fs::write(output, linker.partial_object()?)
            .with_context(|| format!("cannot write '{}'", output.display()))?;
        return Ok(linker.warnings);
    }
    linker.resolve()?;
    linker.choose_exports();
    linker.add_export_table()?;
    linker.add_resources()?;
    linker.mark_live_chunks();
    linker.check_references()?;
    linker.add_pseudo_relocations()?;
    let image = linker.image()?;
    let output = &linker.options.output;
    write_program(output, &image).with_context(|| format!("cannot write '{}'", output.display()))?;
    for (path, contents) in linker.companion_files()? {
        write_atomically(path, &contents).with_context(|| format!("cannot write '{}'", path.display()))?;
    }
    Ok(linker.warnings)
}

fn write_program(path: &Path, image: &[u8]) -> std::io::Result<()> {
    let mut file = std::fs::File::create(path)?;
    file.write_all(image)?;
    #[cfg(unix)]
    if let Some(metadata) = file.metadata().ok().filter(std::fs::Metadata::is_file) {
        use std::os::unix::fs::PermissionsExt;
        let mode = metadata.permissions().mode();
        file.set_permissions(PermissionsExt::from_mode(mode | (mode & 0o444) >> 2))?;
    }
    Ok(())
}

fn write_atomically(path: &Path, contents: &[u8]) -> std::io::Result<()> {
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return std::fs::write(path, contents);
    }
    let folder = path.parent().unwrap_or(path);
    let mut file = tempfile::Builder::new().make_in(folder, |temporary| std::fs::File::create_new(temporary))?;
    file.write_all(contents)?;
    file.persist(path)?;
    Ok(())
}
