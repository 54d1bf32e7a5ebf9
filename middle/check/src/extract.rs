//! Makes a module of some of another's definitions.

use gantry_ir::renumber::Renumbering;
use gantry_ir::{Bodies, File, Linkage, Module, Symbol, SymbolFlags, SymbolId, SymbolKind, SymbolTable};
use std::collections::{BTreeMap, BTreeSet};

/// The functions, which become visible to the linker, with the data that they use and declarations of the rest.
pub fn extract(module: &Module, functions: &[SymbolId]) -> Module {
    let mut kept: BTreeSet<SymbolId> = functions.iter().copied().collect();
    let mut waiting = functions.to_vec();
    while let Some(user) = waiting.pop() {
        module.for_each_reference(user, |used| {
            if module.symbols[used].data().is_some() && kept.insert(used) {
                waiting.push(used);
            }
        });
    }
    let mut extracted = Module { debug: None, assembly: Vec::new(), ..select(module, &kept) };
    for &function in functions {
        if let Some(id) = extracted.symbols.find(module.symbols[function].name()) {
            let linkage = &mut extracted.symbols[id].linkage;
            if linkage.is_local() || *linkage == Linkage::InlineOnly {
                *linkage = Linkage::External;
            }
        }
    }
    extracted
}

/// These definitions in their order, and a declaration of each other symbol that they name.
pub(crate) fn select(module: &Module, kept: &BTreeSet<SymbolId>) -> Module {
    let mut numbers = Numbers::default();
    for &id in kept {
        numbers.symbol(id);
        module.symbols[id].clone().renumber(&mut numbers);
        module.bodies.get(id).into_iter().for_each(|body| body.clone().renumber(&mut numbers));
    }
    // The labels of a function stay together.
    let first_label =
        |id: SymbolId| if let SymbolKind::Label { first, .. } = module.symbols[id].kind { Some(first) } else { None };
    let firsts: BTreeSet<SymbolId> = numbers.0.keys().filter_map(|&id| first_label(id)).collect();
    let labels = module.symbols.ids().filter(|&id| first_label(id).is_some_and(|first| firsts.contains(&first)));
    labels.for_each(|label| _ = numbers.symbol(label));
    numbers.0.values_mut().zip(0..).for_each(|(new, index)| *new = SymbolId::from_u32(index));

    let (mut symbols, mut bodies) = (SymbolTable::default(), Bodies::default());
    for id in numbers.0.keys().copied().collect::<Vec<_>>() {
        let target = module.resolve_alias(id);
        let is_defined = (kept.contains(&id) && kept.contains(&target)) || first_label(id).is_some();
        let mut symbol = module.symbols[id].clone();
        if !is_defined && module.is_defined(id) {
            declare(&mut symbol, &module.symbols[target]);
        }
        symbol.renumber(&mut numbers);
        let new = symbols.add_unique(symbol);
        if let Some(mut body) = module.bodies.get(id).filter(|_| is_defined).cloned() {
            body.renumber(&mut numbers);
            bodies.insert(new, Box::new(body));
        }
    }
    Module {
        triple: module.triple.clone(),
        source_name: module.source_name.clone(),
        flags: module.flags,
        features: module.features.clone(),
        files: module.files.clone(),
        assembly: module.assembly.clone(),
        libraries: module.libraries.clone(),
        reserved_registers: module.reserved_registers.clone(),
        debug: module.debug.clone(),
        source: module.source.clone(),
        symbols,
        bodies,
        ..Module::default()
    }
}

/// Turns a definition into a declaration. `target` is what it is an alias of, or itself.
fn declare(symbol: &mut Symbol, target: &Symbol) {
    symbol.kind = match &target.kind {
        SymbolKind::Data(data) => SymbolKind::Data(gantry_ir::Data { initializer: None, ..data.clone() }),
        _ => SymbolKind::Function(target.function().cloned().unwrap_or_default()),
    };
    if let Some(function) = symbol.function_mut() {
        (function.constructor, function.destructor) = (None, None);
        function.flags -= gantry_ir::FunctionFlags::ALWAYS_INLINE;
    }
    symbol.linkage = Linkage::External;
    symbol.flags -= SymbolFlags::USED | SymbolFlags::RETAIN | SymbolFlags::DLL_EXPORT;
}

/// The new number of each symbol that is met. One that is met for the first time keeps its own.
#[derive(Default)]
struct Numbers(BTreeMap<SymbolId, SymbolId>);

impl Renumbering for Numbers {
    fn symbol(&mut self, symbol: SymbolId) -> SymbolId {
        *self.0.entry(symbol).or_insert(symbol)
    }

    fn definition(&mut self, symbol: SymbolId) -> SymbolId {
        self.symbol(symbol)
    }

    fn mention(&self, symbol: SymbolId) -> Option<SymbolId> {
        self.0.get(&symbol).copied()
    }

    fn file(&mut self, file: File) -> File {
        file
    }
}
