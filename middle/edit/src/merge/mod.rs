//! Links modules into one, for work on a whole program, and takes that apart again for code generation.

mod features;
mod names;
mod part;
mod split;

use crate::Error;
use cranelift_codegen::entity::EntityRef;
use gantry_ir::debug::DebugInfo;
use gantry_ir::renumber::{Redescribing, Renumbering};
use gantry_ir::{File, Module, ModuleFlags, SymbolId, SymbolTable};
use names::Place;
use rustc_hash::FxHashMap;

/// Each symbol's `home` says which input it came from, counting from 1.
#[derive(Default)]
pub struct Merged {
    pub module: Module,
    /// The names that symbols had in their own files, by the names that they have here, where the two differ.
    own_names: FxHashMap<String, String>,
    debug_homes: DebugHomes,
}

/// The input of each entry in the lists of [`DebugInfo`].
#[derive(Default)]
struct DebugHomes {
    types: Vec<u32>,
    functions: Vec<u32>,
    variables: Vec<u32>,
}

/// Resolves names as a linker would. Local symbols whose names clash are renamed.
pub fn merge(modules: Vec<Module>) -> Result<Merged, Error> {
    merge_as_resolved(modules, |_, _| true)
}

/// `may_prevail` says whether a module's definition of a name is one that the linker has left in the running.
pub fn merge_as_resolved(mut modules: Vec<Module>, may_prevail: impl Fn(usize, &str) -> bool) -> Result<Merged, Error> {
    let first = modules.first().ok_or("there is no module to merge".to_owned())?;
    let mut merged = Merged::default();
    merged.module.triple.clone_from(&first.triple);
    merged.module.source_name.clone_from(&first.source_name);
    merged.module.flags = first.flags;
    if let Some(Module { source_name, triple, .. }) = modules.iter().find(|module| module.triple != first.triple) {
        let message =
            format!("cannot merge '{source_name}': it is for {triple}, and the others are for {}", first.triple);
        return Err(message.into());
    }
    merged.module.features = features::hand_to_functions(&mut modules);
    modules.iter_mut().for_each(crate::unit::hand_flags_to_functions);

    let (mut known_files, mut files) = (FxHashMap::default(), Vec::new());
    for module in &mut modules {
        let own: Vec<File> = module.files.iter().map(|path| merged.add_file(path, &mut known_files)).collect();
        gantry_ir::source::merge(&mut merged.module.source, module, &own);
        files.push(own);
    }
    let places = names::place_symbols(&mut merged, &modules, may_prevail)?;
    for (((module, places), files), home) in modules.into_iter().zip(places).zip(files).zip(1..) {
        merged.add(module, &places, files, home);
    }
    // The functions that need it have it, and the others must not get it.
    merged.module.flags -= ModuleFlags::ROUNDING_MATH;
    Ok(merged)
}

impl Merged {
    fn add_file(&mut self, path: &str, known: &mut FxHashMap<String, File>) -> File {
        *known.entry(path.to_owned()).or_insert_with(|| {
            self.module.files.push(path.to_owned());
            File(self.module.files.len() as u32 - 1)
        })
    }

    fn add(&mut self, mut module: Module, places: &[Place], files: Vec<File>, home: u32) {
        let whole = &mut self.module;
        whole.flags = gantry_ir::allowed_by_both(whole.flags, module.flags);
        whole.assembly.append(&mut module.assembly);
        whole.reserved_registers.append(&mut module.reserved_registers);
        module.libraries.retain(|library| !whole.libraries.contains(library));
        whole.libraries.append(&mut module.libraries);

        let mut numbers = Numbers { places, files };
        for (id, place) in module.symbols.ids().zip(places) {
            let Some(own) = place.own else { continue };
            let symbol = &mut whole.symbols[own];
            symbol.renumber(&mut numbers);
            symbol.home.file = home;
            if let Some(mut body) = module.bodies.take(id).filter(|_| place.keeps_definition) {
                body.renumber(&mut numbers);
                whole.bodies.insert(own, body);
            }
        }
        if let Some(debug) = module.debug {
            self.add_descriptions(*debug, numbers, &module.symbols, home);
        }
    }

    fn add_descriptions(&mut self, mut own: DebugInfo, numbers: Numbers, old: &SymbolTable, home: u32) {
        let blank = || Box::new(DebugInfo { slots_are_current: true, ..DebugInfo::default() });
        let all = self.module.debug.get_or_insert_with(blank);
        let mut new = Descriptions { numbers, old, new: &self.module.symbols, first_type: all.types.len() as u32 };
        own.types.iter_mut().for_each(|ty| ty.renumber(&mut new));
        own.functions.iter_mut().for_each(|function| function.renumber(&mut new));
        own.variables.iter_mut().for_each(|variable| variable.renumber(&mut new));
        all.types.append(&mut own.types);
        all.functions.append(&mut own.functions);
        all.variables.append(&mut own.variables);
        all.slots_are_current &= own.slots_are_current;
        self.debug_homes.types.resize(all.types.len(), home);
        self.debug_homes.functions.resize(all.functions.len(), home);
        self.debug_homes.variables.resize(all.variables.len(), home);
    }
}

/// From one input's numbers to those of the whole.
struct Numbers<'a> {
    places: &'a [Place],
    files: Vec<File>,
}

impl Renumbering for Numbers<'_> {
    fn symbol(&mut self, symbol: SymbolId) -> SymbolId {
        self.places[symbol.index()].meaning
    }

    fn definition(&mut self, symbol: SymbolId) -> SymbolId {
        let place = self.places[symbol.index()];
        place.own.unwrap_or(place.meaning)
    }

    fn mention(&self, symbol: SymbolId) -> Option<SymbolId> {
        Some(self.places[symbol.index()].meaning)
    }

    fn file(&mut self, file: File) -> File {
        self.files.get(file.index()).copied().unwrap_or(File::NONE)
    }
}

struct Descriptions<'a> {
    numbers: Numbers<'a>,
    old: &'a SymbolTable,
    new: &'a SymbolTable,
    first_type: u32,
}

impl Renumbering for Descriptions<'_> {
    fn symbol(&mut self, symbol: SymbolId) -> SymbolId {
        self.numbers.symbol(symbol)
    }

    fn definition(&mut self, symbol: SymbolId) -> SymbolId {
        self.numbers.definition(symbol)
    }

    fn mention(&self, symbol: SymbolId) -> Option<SymbolId> {
        self.numbers.mention(symbol)
    }

    fn file(&mut self, file: File) -> File {
        self.numbers.file(file)
    }
}

impl Redescribing for Descriptions<'_> {
    fn ty(&mut self, ty: u32) -> u32 {
        self.first_type + ty
    }

    fn name(&mut self, symbol: &str) -> String {
        let id = self.old.find(symbol).map(|id| self.definition(id));
        id.map(|id| self.new[id].name().to_owned()).unwrap_or_default()
    }
}
