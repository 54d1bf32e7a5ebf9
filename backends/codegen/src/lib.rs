//! Turns a module into the description of an object file, through Cranelift.
//!
//! Each function goes its own way, on any thread:
//!
//! 1. `legalize`: operations that no processor has become simpler ones, or calls to the runtime library.
//! 2. The architecture's module disguises the CLIF for Cranelift, lifts what Cranelift emits into a symbolic form,
//!    improves that, and gives it a frame.
//!
//! Nothing outside `x86_64` and `risc` knows a register or an instruction.

mod allocate;
mod asm_text;
mod data;
mod debugging;
mod egraph;
mod error;
mod flow;
mod handlers;
mod labels;
mod legalize;
mod listing;
mod options;
mod outline;
mod proof;
mod protection;
mod risc;
mod sections;
mod unit;
mod watch;
mod x86_64;

pub use egraph::run_egraph;
pub use error::{Error, Location};
pub use legalize::is_helper;
pub use options::{Allocator, Goal, Options, Protection};
pub use outline::outline;
pub use watch::{MACHINE_STEPS, Printing, Watcher};

use error::Fault;
use gantry_assembler::Assembler;
use gantry_ir::{Body, Linkage, Module, Position, SymbolId};
use gantry_machine::{Fragment, Object, Part, Role, Syntax};
use gantry_targets::{Architecture, CpuFeatures, Target};
use labels::Labels;
use rayon::prelude::*;
use std::cmp::Reverse;
use unit::Unit;

/// Below this many instructions, waking other threads costs more than it saves.
const PARALLEL_THRESHOLD: usize = 1000;

/// A function's code, as its architecture hands it back.
struct Compiled {
    part: Part,
    statements: Vec<Statement>,
    /// The symbols whose addresses it loads from a pointer that this object must supply.
    pointers: Vec<SymbolId>,
    /// What a debugger needs, if the module is for one.
    description: Option<gantry_dwarf::Compiled>,
    exceeds_budget: bool,
}

pub struct Generated {
    pub object: Object,
    /// The functions that were too large for the register allocator to do its best.
    pub over_budget: Vec<(String, Option<Location>)>,
}

/// Inline assembly. It may define symbols, sections and macros for later statements, so no thread can assemble it.
struct Statement {
    /// How many of the fragment's items come before it.
    offset: usize,
    text: String,
    position: Position,
}

/// Builds the tables that every compilation needs while the front end is still at work.
pub fn prepare_on_idle_thread(target: &Target) {
    if target.architecture == Architecture::X86_64 && rayon::current_num_threads() > 1 {
        rayon::spawn(x86_64::build_tables);
    }
}

pub fn compile(
    mut module: Module,
    target: &Target,
    options: &Options,
    watcher: Option<&dyn Watcher>,
) -> Result<Generated, Error> {
    options.check(target)?;
    let labels = Labels::plan(&mut module)?;
    let chains = handlers::plan(&mut module, target.backend)?;
    legalize::declare_helpers(&mut module.symbols);
    let mut object = unit::declare_symbols(&module, target, options);
    let features = unit::add_features(CpuFeatures::baseline(target.architecture), &module.features)?;
    object.features = unit::add_features(features, &unit::features_of_functions(&module))?;
    let syntax = if options.intel_syntax { Syntax::Intel } else { Syntax::Att };
    let assembler_options = gantry_assembler::Options {
        syntax,
        include_dirs: options.assembler_folders.clone(),
        is_position_independent: module.flags.contains(gantry_ir::ModuleFlags::POSITION_INDEPENDENT),
        features: Some(features),
        debug_directory: None,
    };
    let mut assembler = Assembler::new(&assembler_options);
    if !module.assembly.is_empty() {
        let text = object.standard_section(Role::Text);
        let fragment = assembler.fragment(&mut object, text, &module.assembly.join("\n"));
        object.push(fragment.map_err(|errors| assembly_fault(Position::default(), &errors))?);
    }

    let mut placements = unit::place_symbols(&module, &mut object, options);
    protection::find_branch_targets(&module, options, &mut placements);
    let mut bodies = std::mem::take(&mut module.bodies);
    let emitted = module.symbols.ids().filter(|&id| module.symbols[id].linkage != Linkage::InlineOnly);
    let jobs = emitted.filter_map(|id| Some((id, bodies.take(id)?))).collect();
    let unit = Unit {
        module: &module,
        target,
        options,
        features,
        object: &object,
        placements: &placements,
        labels: &labels,
        chains: &chains,
        watcher,
    };
    let (mut pointers, mut descriptions, mut over_budget) = (Vec::new(), Vec::new(), Vec::new());
    for (id, compiled) in compile_functions(&unit, jobs) {
        let name_fault = |fault: Fault| fault.within(&module, id);
        let mut compiled = compiled.map_err(name_fault)?;
        if let Part::Symbolic(fragment) = &mut compiled.part {
            splice_statements(fragment, compiled.statements, &mut assembler, &mut object).map_err(name_fault)?;
        }
        object.parts.push(compiled.part);
        pointers.append(&mut compiled.pointers);
        descriptions.extend(compiled.description);
        if compiled.exceeds_budget {
            let symbol = &module.symbols[id];
            over_budget.push((symbol.name().to_owned(), Location::of(&module, symbol.position)));
        }
    }
    data::define_all(&module, &mut object, &placements, pointers, &labels.homeless);
    protection::add_note(&mut object, options);
    let settings = gantry_dwarf::Settings {
        version: options.dwarf_version,
        directory: &options.directory,
        lists: placements.location_lists,
    };
    gantry_dwarf::describe(&module, &mut object, &descriptions, settings)
        .map_err(|error| Fault::internal(error.to_string()))?;
    if !options.symbolic && !descriptions.is_empty() {
        encode_parts(&mut object);
    }
    Ok(Generated { object, over_budget })
}

/// Describing a function adds to its fragment, which therefore could not be encoded on its own thread. One that fails
/// here does so again where the object is written, and is reported there.
fn encode_parts(object: &mut Object) {
    let mut parts = std::mem::take(&mut object.parts);
    let encode = |part: &mut Part| {
        if let Part::Symbolic(fragment) = part
            && let Ok(encoded) = fragment.encode(object)
        {
            *part = Part::Encoded(encoded);
        }
    };
    let count = |part: &Part| if let Part::Symbolic(fragment) = part { fragment.items.len() } else { 0 };
    if parts.iter().map(count).sum::<usize>() >= PARALLEL_THRESHOLD {
        parts.par_iter_mut().for_each(encode);
    }
    object.parts = parts;
}

/// The results are in the order of the symbols, whichever thread finishes first.
fn compile_functions(unit: &Unit, mut jobs: Vec<(SymbolId, Box<Body>)>) -> Vec<(SymbolId, Result<Compiled, Fault>)> {
    let compile = |(id, body): (SymbolId, Box<Body>)| (id, Fault::catch(|| compile_function(unit, id, *body)));
    let size: usize = jobs.iter().map(|(_, body)| body.func.dfg.num_insts()).sum();
    if size < PARALLEL_THRESHOLD || unit.watcher.is_some() {
        return jobs.into_iter().map(compile).collect();
    }
    jobs.sort_by_key(|(_, body)| Reverse(body.func.dfg.num_insts()));
    let mut results: Vec<_> = jobs.into_iter().par_bridge().map(compile).collect();
    results.sort_by_key(|&(id, _)| id);
    results
}

fn compile_function(unit: &Unit, id: SymbolId, body: Body) -> Result<Compiled, Fault> {
    let mut options = unit.options.of_function(unit.module.symbols[id].function_flags());
    if options.machine_passes == Some(Goal::Speed) && sections::never_ran(&body) {
        options.to_mut().machine_passes = Some(Goal::Size);
    }
    let info = unit.module.symbols[id].function();
    if let Some(own) = info.and_then(|function| function.hardening.branch_protection) {
        options.to_mut().branch_protection = own;
        options.check(unit.target)?;
    }
    let features = unit::add_features(unit.features, info.map_or(&[], |function| &function.features))?;
    let unit = &Unit { options: &options, features, ..*unit };
    let mut compiled = match unit.target.architecture {
        Architecture::X86_64 => x86_64::compile(unit, id, body)?,
        Architecture::Aarch64 => risc::compile(unit, &risc::AARCH64, id, body)?,
        Architecture::Riscv64 => risc::compile(unit, &risc::RISCV64, id, body)?,
    };
    let is_final = !unit.options.symbolic && compiled.statements.is_empty() && compiled.description.is_none();
    if let (Part::Symbolic(fragment), true) = (&compiled.part, is_final) {
        compiled.part =
            Part::Encoded(fragment.encode(unit.object).map_err(|error| Fault::internal(error.to_string()))?);
    }
    Ok(compiled)
}

fn splice_statements(
    fragment: &mut Fragment,
    statements: Vec<Statement>,
    assembler: &mut Assembler,
    object: &mut Object,
) -> Result<(), Fault> {
    let mut items = std::mem::take(&mut fragment.items).into_iter();
    let mut copied = 0;
    for Statement { offset, text, position } in statements {
        fragment.items.extend(items.by_ref().take(offset - copied));
        copied = offset;
        let assembled = assembler.fragment(object, fragment.section, &text);
        fragment.splice(&assembled.map_err(|errors| assembly_fault(position, &errors))?, &[]);
    }
    fragment.items.extend(items);
    Ok(())
}

fn assembly_fault(position: Position, errors: &gantry_assembler::Errors) -> Fault {
    let messages: Vec<&str> = errors.0.iter().map(|error| error.message.as_str()).collect();
    Fault::at(position, format!("in inline assembly: {}", messages.join("; ")))
}
