//! A linker for x86-64 PE programs and DLLs, which takes the options of MinGW's GNU ld.
//!
//! Every input section becomes a chunk, and so does each table that the linker makes, so that one piece of code
//! places, collects and relocates them all. An archive serves the references made before it. What is still missing at
//! the end comes from the first archive or DLL that has it.

mod definition_file;
mod delay;
mod directives;
mod entry;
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
mod scripts;
mod synthetic;
mod undefined;
mod whole_program;

use anyhow::Result;
use gantry_link_core::Linked;
use gantry_link_core::store::Store;
use gantry_link_core::whole_program::Optimizer;
use model::Linker;
use options::Options;
use std::ffi::OsString;
use std::path::Path;

/// Links as MinGW's GNU ld would with these arguments. `output` is the name that the result will have.
pub fn link(arguments: &[OsString], output: &Path, optimizer: Option<Optimizer>) -> Result<Linked> {
    let options = Options::parse(arguments, output)?;
    let store = Store::default();
    let mut linker = Linker::new(options, &store);
    linker.load_inputs()?;
    if linker.options.is_partial {
        linker.search_archives()?;
        linker.optimize_whole_program(optimizer)?;
        return Ok(Linked { contents: Some(linker.partial_object()?), is_object: true, ..linker.report });
    }
    linker.resolve(optimizer)?;
    linker.choose_exports();
    linker.add_export_table()?;
    linker.add_resources()?;
    linker.mark_live_chunks();
    linker.check_references()?;
    linker.add_pseudo_relocations()?;
    let contents = Some(linker.image()?);
    let companions =
        linker.companion_files()?.into_iter().map(|(path, contents)| (path.to_owned(), contents)).collect();
    Ok(Linked { contents, companions, ..linker.report })
}
