//! Puts the module together: which definitions are emitted, in which order, and under which symbols.

mod clones;
mod data;
mod sanitize;
mod symbol;

pub(crate) use data::object_alignment;

use crate::function::{self, Entity, Files, LoweredFunction, Origins, UnwantedCall};
use crate::{Lowered, Options, Unit, UnwantedCalls};
use gantry_ir::{Module, ModuleFlags, SymbolId, SymbolKind};
use gantry_source::Diagnostic;
use gantry_syntax::EntityRef;
use gantry_syntax::tree::{DeclFlags, Definition, Global, GlobalId};
use gantry_targets::Relocation;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// Starting threads for fewer statements than this costs more than it saves.
const FEWEST_STATEMENTS_FOR_THREADS: usize = 500;

struct Assembly<'a> {
    unit: &'a Unit<'a>,
    module: Module,
    symbols: FxHashMap<Entity<'a>, SymbolId>,
    files: Files,
    diagnostics: Vec<Diagnostic>,
    unwanted_calls: UnwantedCalls,
    /// Those of each function, if plugins are to see its source.
    origins: Option<FxHashMap<GlobalId, Origins>>,
    /// The symbols that this module defines for good.
    defined: FxHashSet<SymbolId>,
    /// Those that only unreachable code has named so far.
    placeholders: FxHashSet<SymbolId>,
    /// Those that only a `weakref` has named so far.
    weak_references: FxHashSet<SymbolId>,
    /// The names of files and types that sanitizers report.
    check_constants: FxHashMap<Vec<u8>, SymbolId>,
}

type Functions<'a> = FxHashMap<GlobalId, LoweredFunction<'a>>;

pub(crate) fn lower<'a>(unit: &'a Unit<'a>) -> (Lowered, Vec<Diagnostic>) {
    let mut functions = lower_functions(unit);
    let mut definitions = live_definitions(unit, &functions);
    // Objects in the order of their declarations, and then functions in the order of their bodies.
    definitions.sort_unstable_by_key(|&id| (unit.tree[id].body().map(|body| body.block), id));
    let mut assembly = Assembly {
        unit,
        module: empty_module(unit, &definitions),
        symbols: FxHashMap::default(),
        files: Files::default(),
        diagnostics: Vec::new(),
        unwanted_calls: UnwantedCalls::default(),
        origins: (!unit.options.source_facts.is_empty() || !unit.tree.annotations.is_empty()).then(FxHashMap::default),
        defined: FxHashSet::default(),
        placeholders: FxHashSet::default(),
        weak_references: FxHashSet::default(),
        check_constants: FxHashMap::default(),
    };
    let defined: Vec<_> = definitions.into_iter().map(|id| (id, assembly.add_definition(id))).collect();
    for &(id, symbol) in &defined {
        assembly.define(id, symbol, functions.remove(&id));
    }
    let mut emitted = Vec::with_capacity(defined.len());
    for (id, symbol) in defined {
        emitted.extend(assembly.make_clones(id, symbol).into_iter().map(|version| (id, version)));
    }
    assembly.ask_for_address_checks(&emitted);
    if unit.options.debug {
        let description = crate::debug::describe(unit, &mut assembly.files, &assembly.module.symbols, &emitted);
        assembly.module.debug = Some(Box::new(description));
    }
    if let Assembly { files, module, symbols, origins: Some(origins), .. } = &mut assembly {
        crate::debug::record_source(unit, files, module, symbols, &emitted, origins);
    }
    assembly.module.files =
        assembly.files.paths.iter().map(|&path| unit.context.sources.path(path).to_owned()).collect();
    (Lowered { module: assembly.module, unwanted_calls: assembly.unwanted_calls }, assembly.diagnostics)
}

/// Whether direct calls of the function go to an [`Entity::InlineBody`].
pub(crate) fn has_private_inline_body(global: &Global) -> bool {
    global.flags.contains(DeclFlags::INLINE_ONLY | DeclFlags::ALWAYS_INLINE) && global.body().is_some()
}

/// Whether the body is only an offer to the inliner, which the program works without.
fn is_optional(global: &Global) -> bool {
    global.flags.contains(DeclFlags::INLINE_ONLY) && !global.flags.contains(DeclFlags::ALWAYS_INLINE)
}

fn lower_functions<'a>(unit: &'a Unit<'a>) -> Functions<'a> {
    let needed = unit.tree.globals.iter().filter(|(_, global)| {
        global.flags.contains(DeclFlags::NEEDED) && (unit.options.optimize || !is_optional(global))
    });
    let bodies: Vec<_> = needed.filter_map(|(id, global)| Some((id, global, global.body()?))).collect();
    let lower = |&(id, global, body)| (id, function::lower(unit, global, body));
    let lowered: Vec<_> = if unit.tree.stmts.len() < FEWEST_STATEMENTS_FOR_THREADS {
        bodies.iter().map(lower).collect()
    } else {
        bodies.par_iter().map(lower).collect()
    };
    let is_kept = |(id, function): &(GlobalId, LoweredFunction<'a>)| {
        let global = &unit.tree[*id];
        !is_optional(global) || (function.diagnostics.is_empty() && !names_itself(unit, global, function))
    };
    lowered.into_iter().filter(is_kept).collect()
}

/// An inline definition that calls its own symbol means the external definition, but would be inlined forever.
fn names_itself<'a>(unit: &Unit<'a>, global: &'a Global, function: &LoweredFunction) -> bool {
    let name = unit.symbol_name(global);
    function.references.used().any(|to| matches!(to, Entity::Global(id) if unit.symbol_name(&unit.tree[id]) == name))
}

/// Whether a definition is emitted even if nothing in the unit refers to it.
fn is_root(global: &Global) -> bool {
    // Assembly may name what has an asm label.
    let is_kept =
        global.flags.intersects(DeclFlags::ROOT | DeclFlags::USED | DeclFlags::RETAIN) || global.asm_label().is_some();
    is_kept && !global.flags.contains(DeclFlags::INLINE_ONLY)
}

/// The needed definitions, less those that only unreachable code refers to.
fn live_definitions<'a>(unit: &'a Unit<'a>, functions: &Functions<'a>) -> Vec<GlobalId> {
    let tree = unit.tree;
    let roots = tree.globals.iter().filter(|(_, global)| global.flags.contains(DeclFlags::NEEDED) && is_root(global));
    let mut pending: Vec<Entity> = roots.map(|(id, _)| Entity::Global(id)).collect();
    let (mut is_live, mut live) = (vec![false; tree.globals.len()], Vec::new());
    while let Some(entity) = pending.pop() {
        let id = match entity {
            Entity::Global(id) if !has_private_inline_body(&tree[id]) => id,
            Entity::InlineBody(id) => id,
            _ => continue,
        };
        if std::mem::replace(&mut is_live[id.index()], true) {
            continue;
        }
        match &tree[id].definition {
            Definition::None => continue,
            Definition::Tentative => {}
            Definition::Data(data) => pending.extend(data::references(tree, data)),
            Definition::Alias(target) | Definition::IndirectFunction(target) => pending.push(Entity::Global(*target)),
            Definition::Function(_) => match functions.get(&id) {
                Some(function) => pending.extend(function.references.used()),
                None => continue,
            },
        }
        live.push(id);
    }
    live
}

fn module_flags(unit: &Unit, options: &Options) -> ModuleFlags {
    let mut flags = ModuleFlags::empty();
    flags.set(ModuleFlags::POSITION_INDEPENDENT, unit.relocation() != Relocation::Static);
    flags.set(ModuleFlags::SHARED, unit.relocation() == Relocation::Pic);
    flags.set(ModuleFlags::NO_BUILTIN, options.no_builtin);
    flags.set(ModuleFlags::FAST_MATH, options.fast_math);
    flags.set(ModuleFlags::ROUNDING_MATH, options.rounding_math);
    flags.set(ModuleFlags::NO_MATH_ERRNO, !options.math_errno);
    flags.set(ModuleFlags::PREFERS_128_BITS, options.preferred_vector_bits == 128);
    flags.set(ModuleFlags::PREFERS_512_BITS, options.preferred_vector_bits == 512);
    flags.set(ModuleFlags::NULL_IS_VALID, !options.delete_null_pointer_checks);
    flags
}

fn empty_module(unit: &Unit, definitions: &[GlobalId]) -> Module {
    let options = unit.options;
    // Functions are inlined into one another, so passes may assume only what all of them allow.
    let functions = definitions.iter().map(|&id| &unit.tree[id]).filter(|global| global.body().is_some());
    let of_functions = functions.map(|function| module_flags(unit, unit.within(function).options));
    let flags = of_functions.reduce(gantry_ir::allowed_by_both).unwrap_or_else(|| module_flags(unit, options));
    let registers = unit.tree.globals.values().filter_map(|global| Some(global.register()?.to_owned()));
    let is_reservable = |name: &String| unit.target.processor.reservable_registers.contains(name);
    Module {
        triple: unit.target.triple.clone(),
        source_name: options.source_name.clone(),
        flags,
        features: options.features.switches(),
        assembly: unit.tree.file_scope_asm.iter().map(|(text, _)| text.clone()).collect(),
        libraries: unit.tree.libraries.clone(),
        reserved_registers: registers.filter(is_reservable).chain(options.fixed_registers.iter().cloned()).collect(),
        ..Module::default()
    }
}

impl<'a> Assembly<'a> {
    /// Gives a symbol its contents, now that every definition has one.
    fn define(&mut self, id: GlobalId, symbol: SymbolId, function: Option<LoweredFunction<'a>>) {
        let global = &self.unit.tree[id];
        match (&global.definition, function) {
            (_, Some(LoweredFunction { mut body, flags, references, diagnostics, unwanted_calls, origins })) => {
                if let Some(all) = &mut self.origins {
                    all.insert(id, origins);
                }
                references.renumber_symbols(&mut body, |entity, is_used| match entity {
                    Entity::CheckData(index) => self.add_check_data(&references.check_data[index]),
                    _ => self.symbol_for(entity, is_used),
                });
                references.renumber_files(&mut body, &mut self.files);
                if let Some(info) = self.module.symbols[symbol].function_mut() {
                    info.flags |= flags;
                }
                self.unit.within(global).options.mark(&mut self.module.symbols[symbol]);
                self.module.bodies.insert(symbol, body);
                for UnwantedCall { callee, position, diagnostic } in unwanted_calls {
                    let callee = self.symbol_for(callee, false);
                    self.unwanted_calls.add(callee, position, diagnostic);
                }
                self.diagnostics.extend(diagnostics);
            }
            (&Definition::Alias(target), _) => {
                self.module.symbols[symbol].kind = SymbolKind::Alias(self.symbol(Entity::Global(target)));
            }
            (&Definition::IndirectFunction(resolver), _) => {
                self.module.symbols[symbol].kind = SymbolKind::IndirectFunction(self.symbol(Entity::Global(resolver)));
            }
            _ => self.define_data(global, symbol),
        }
    }
}
