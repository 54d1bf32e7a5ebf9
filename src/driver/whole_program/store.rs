//! Compiling one file with `-flto`.

use super::assembly;
use super::recipe::Recipe;
use crate::driver::front_end::Translated;
use crate::driver::job::{Job, Log};
use crate::driver::session;
use crate::options::Stage;
use anyhow::{Result, anyhow};
use gantry_host::Phase;
use gantry_ir::{Module, SymbolId};
use gantry_link_core::whole_program::pack;
use gantry_report::Record;
use gantry_toolchain::Linker;
use std::collections::BTreeSet;

/// What an object holds beside its symbols.
pub struct Section {
    pub contents: Vec<u8>,
    pub is_slim: bool,
}

/// Runs the passes, and gives the section that holds the module as it was where the link takes over. The module of a
/// slim object goes no further.
pub fn compile(job: &Job, translated: &mut Translated, record: &Record, log: Log) -> Result<Option<Section>> {
    let (options, module) = (&job.session.options, &mut translated.module);
    job.optimize(module, &[Phase::BeforeLink], record, log)?;
    let texts = assembly::texts(module);
    let (has_assembly, reads_files) = (!texts.is_empty(), texts.into_iter().any(assembly::reads_files));
    let links_at_once = options.last_stage == Stage::Link;
    // Only the machine code shows which symbols assembly defines and which a plugin's later passes use, and whether a
    // call that is an error stays.
    let needs_code = has_assembly || !options.plugins.is_empty() || translated.unwanted_calls.is_some();
    let is_slim =
        !options.lto.is_fat.unwrap_or(!links_at_once) && !needs_code && options.link.linker == Linker::BuiltIn;

    if reads_files {
        return job.optimize(module, &[Phase::AfterLink], record, log).map(|()| None);
    }

    let packed = record.phase("write module", || packed(job, module))?;
    let watches_uses = !options.plugins.is_empty();
    let earlier_uses = if watches_uses { uses_of_globals(module) } else { BTreeSet::new() };
    if !is_slim {
        job.optimize(module, &[Phase::AfterLink], record, log)?;
    }
    let later_uses = if watches_uses { uses_of_globals(module) } else { BTreeSet::new() };
    let mut kept: Vec<&str> =
        later_uses.difference(&earlier_uses).map(|&(used, _)| module.symbols[used].name()).collect();
    kept.dedup();
    let line = Recipe::of(job.session, module)?.to_line(&kept);
    let contents = record.phase("compress module", || pack([line.as_bytes(), &packed], is_slim));
    Ok(Some(Section { contents, is_slim }))
}

/// Each global symbol, with each of its users. A pass that adds a use will look for the symbol again at the link.
fn uses_of_globals(module: &Module) -> BTreeSet<(SymbolId, SymbolId)> {
    let mut uses = BTreeSet::new();
    for user in module.symbols.ids() {
        module.for_each_reference(user, |used| _ = uses.insert((used, user)));
    }
    uses.retain(|&(used, _)| !module.symbols[used].linkage.is_local());
    uses
}

/// With the paths that the debug information is to have, so that the object depends on no others.
fn packed(job: &Job, module: &mut Module) -> Result<Vec<u8>> {
    let paths = (module.files.clone(), module.source_name.clone());
    session::remap_paths(module, &job.session.options.debug_prefix_maps);
    let packed = gantry_ir::text::write_packed(module);
    (module.files, module.source_name) = paths;
    packed.map_err(|reason| anyhow!("cannot store the module for -flto: {reason}"))
}
