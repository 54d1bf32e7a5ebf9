//! A linker for x86-64, AArch64 and RISC-V ELF files, with the options and the meaning of GNU ld.
//!
//! Every section, symbol and relocation of the link lives in one table of its kind, in one form, whether it came from
//! an object or from the linker. Each step edits those tables: merging strings moves symbols, relaxing rewrites
//! instructions and their relocations, and a thunk is more code at the end of a section. So the steps that follow
//! need know nothing of the ones before. The default layout is a linker script like any other.

mod bytes;
mod compression;
mod copies;
mod diagnose;
mod dynamic;
mod exports;
mod frames;
mod layout;
mod liveness;
mod machine;
mod made;
mod merge;
mod model;
mod moves;
mod notes;
mod options;
mod provided;
mod relocate;
mod reports;
mod requirements;
mod resolve;
mod scan;
mod stub;
mod tables;
mod write;

pub use compression::{compress, decompress};
pub use stub::{StubSymbol, write_stub};

use anyhow::{Result, ensure};
use gantry_link_core::Linked;
use gantry_link_core::store::Store;
use gantry_link_core::whole_program::Optimizer;
use gantry_targets::Architecture;
use layout::Plan;
use options::Options;
use std::ffi::OsString;
use std::path::Path;

/// Links as GNU ld would with these arguments. `output` is the name that the result will have.
pub fn link(
    architecture: Architecture,
    arguments: &[OsString],
    output: &Path,
    optimizer: Option<Optimizer>,
) -> Result<Linked> {
    let options = Options::parse(architecture, arguments, output)?;
    if options.inputs.list.is_empty() {
        ensure!(options.reports.default_script, "no input files");
        return Ok(Linked { printed: layout::default_script(&options), ..Linked::default() });
    }
    let store = Store::default();
    let (mut link, script) = resolve::resolve(&options, &store, optimizer)?;
    let is_final = !options.is_partial();

    link.allocate_commons(&script);
    link.define_provided_symbols(&script);
    link.choose_exports(&script.versions)?;

    let mut plan = Plan::new(&mut link, &script)?;
    let frames = link.read_frames()?;
    link.collect_garbage(&plan, &frames)?;
    plan.gather_sections(&mut link);
    link.merge_frames(frames);
    if is_final {
        link.merge_constants(&plan);
        options.machine.prepare_sections(&mut link)?;
    }
    link.add_notes()?;
    if is_final {
        link.scan_relocations()?;
        link.size_tables()?;
    } else {
        link.check_kept_references()?;
    }

    plan.place_orphans(&mut link)?;
    plan.lay_out(&mut link)?;
    let contents = link.write(&plan)?;
    link.report(&plan, contents)
}

/// What GNU's tools call the files that are linked for this processor.
pub fn format_name(architecture: Architecture) -> &'static str {
    machine::Machine(architecture).format_name()
}
