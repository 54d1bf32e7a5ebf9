//! Resolution: reading the inputs in order, and giving every global symbol its one definition.
//!
//! It follows GNU ld, in which an archive or an `--as-needed` library serves only the references made before it. Where
//! that leaves the link bound to fail, each of them is asked again.

mod dependencies;
mod files;
mod library;
mod object;
mod scripts;
mod settle;
mod suppliers;
mod symbols;
mod whole_program;

pub(crate) use library::{Library, Reference, Role};

use crate::model::{GroupId, Link, SymbolId};
use crate::options::Options;
use anyhow::Result;
use cranelift_entity::PrimaryMap;
use gantry_link_core::archive::{Archive, ArchiveId};
use gantry_link_core::messages::{fail_on, first_few};
use gantry_link_core::script::Script;
use gantry_link_core::store::Store;
use gantry_link_core::whole_program::Optimizer;
use rustc_hash::FxHashMap;
use std::path::PathBuf;
use suppliers::Supplier;
use whole_program::Loaded;

struct Resolver<'a> {
    link: Link<'a>,
    options: &'a Options,
    store: &'a Store,
    script: Script<'a>,
    /// Whether a `-T` script takes the place of the default one.
    has_main_script: bool,
    script_depth: usize,
    /// `-L`, and then `SEARCH_DIR`.
    folders: Vec<PathBuf>,
    archives: PrimaryMap<ArchiveId, Archive<'a>>,
    suppliers: Vec<Supplier>,
    /// Where in `suppliers` each open group starts.
    open_groups: Vec<usize>,
    /// Symbols that a strong reference has asked for, in that order.
    wanted: Vec<SymbolId>,
    /// Symbols that a later library may define. Some may have a definition by now.
    unbound: Vec<SymbolId>,
    /// The kept copy of each COMDAT group. An old `.gnu.linkonce` section is a group with nothing to list.
    signatures: FxHashMap<&'a [u8], Option<GroupId>>,
    /// While suppliers are being asked again, the position on the line of the one in hand.
    late_position: Option<usize>,
    /// The name and the text of each object's `.gnu.warning.NAME`.
    warnings: Vec<(&'a [u8], &'a [u8])>,
    loaded: Vec<Loaded<'a>>,
    /// The symbols from this one on were first named by the code of `-flto`, which has had no turn on the line.
    first_optimized_symbol: Option<SymbolId>,
    errors: Vec<String>,
}

/// The link with its inputs, and the script that lays it out.
pub(crate) fn resolve<'a>(
    options: &'a Options,
    store: &'a Store,
    optimizer: Option<Optimizer>,
) -> Result<(Link<'a>, Script<'a>)> {
    let mut resolver = Resolver {
        link: Link::new(options),
        options,
        store,
        script: Script::default(),
        has_main_script: false,
        script_depth: 0,
        folders: options.inputs.folders.clone(),
        archives: PrimaryMap::new(),
        suppliers: Vec::new(),
        open_groups: Vec::new(),
        wanted: Vec::new(),
        unbound: Vec::new(),
        signatures: FxHashMap::default(),
        late_position: None,
        warnings: Vec::new(),
        loaded: Vec::new(),
        first_optimized_symbol: None,
        errors: Vec::new(),
    };
    resolver.read_command_line_symbols();
    resolver.read_assignments(0)?;
    for (input, position) in options.inputs.list.iter().zip(1..) {
        resolver.load_input(input, None)?;
        resolver.read_assignments(position)?;
    }
    while !resolver.open_groups.is_empty() {
        resolver.close_group()?;
    }
    resolver.finish_scripts()?;
    resolver.offer_dependencies()?;
    resolver.load_dependencies()?;
    resolver.ask_suppliers_again()?;
    resolver.load_dependencies()?;
    resolver.fail_on_errors()?;
    resolver.optimize_whole_program(optimizer)?;
    resolver.fail_on_errors()?;
    resolver.settle()?;
    Ok((resolver.link, resolver.script))
}

impl Resolver<'_> {
    fn fail_on_errors(&self) -> Result<()> {
        fail_on(&first_few(&self.errors, "errors", String::clone))
    }
}
