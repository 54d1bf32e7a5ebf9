//! Cuts to the symbols, and to what a module says beside its code.

use super::Cut;
use crate::extract::select;
use gantry_ir::{Body, Linkage, Module, ModuleFlags, Position, Symbol, SymbolFlags, SymbolId, SymbolKind};
use std::collections::BTreeSet;
use std::ops::Range;

pub const FUNCTIONS: Cut = Cut {
    description: "removing functions",
    count: |module| definitions(module, false).count(),
    apply: |module, places| Some(remove(module, false, places)),
};

pub const DATA: Cut = Cut {
    description: "removing data",
    count: |module| definitions(module, true).count(),
    apply: |module, places| Some(remove(module, true, places)),
};

pub const DETAILS: Cut = Cut {
    description: "removing details",
    count: |_| SIMPLIFICATIONS.len(),
    apply: |module, places| {
        let mut module = module.clone();
        SIMPLIFICATIONS[places].iter().for_each(|simplify| simplify(&mut module));
        Some(without_unused_declarations(&module))
    },
};

const SIMPLIFICATIONS: [fn(&mut Module); 8] = [
    forget_source,
    |module| module.assembly.clear(),
    |module| module.libraries.clear(),
    |module| module.features.clear(),
    |module| module.flags = ModuleFlags::empty(),
    |module| each_body(module, |body| body.facts.counts = Default::default()),
    // A static function goes unless its callers stay.
    |module| {
        let functions: Vec<SymbolId> = module.bodies.iter().map(|(id, _)| id).collect();
        functions.into_iter().for_each(|id| module.symbols[id].linkage = Linkage::External);
    },
    |module| {
        each_symbol(module, |symbol| {
            (symbol.flags, symbol.visibility) = (SymbolFlags::empty(), gantry_ir::Visibility::Default);
            symbol.function_mut().into_iter().for_each(|function| function.flags &= gantry_ir::FunctionFlags::VARIADIC);
        })
    },
];

fn definitions(module: &Module, of_data: bool) -> impl Iterator<Item = SymbolId> {
    let is_data = |id: SymbolId| matches!(module.symbols[id].kind, SymbolKind::Data(_));
    module.symbols.ids().filter(move |&id| module.is_defined(id) && is_data(id) == of_data)
}

fn all_definitions(module: &Module) -> BTreeSet<SymbolId> {
    module.symbols.ids().filter(|&id| module.is_defined(id)).collect()
}

pub fn without_unused_declarations(module: &Module) -> Module {
    select(module, &all_definitions(module))
}

/// A static function that loses a caller becomes visible, since the passes would otherwise drop it, or fit it to the rest.
fn remove(module: &Module, of_data: bool, places: Range<usize>) -> Module {
    let (mut kept, mut orphans) = (all_definitions(module), BTreeSet::new());
    for id in definitions(module, of_data).take(places.end).skip(places.start) {
        kept.remove(&id);
        module.for_each_reference(id, |used| _ = orphans.insert(used));
    }
    let mut smaller = select(module, &kept);
    for orphan in orphans.into_iter().filter(|&id| module.bodies.get(id).is_some()) {
        if let Some(id) =
            smaller.symbols.find(module.symbols[orphan].name()).filter(|&id| smaller.symbols[id].linkage.is_local())
        {
            smaller.symbols[id].linkage = Linkage::External;
        }
    }
    smaller
}

fn each_symbol(module: &mut Module, change: impl Fn(&mut Symbol)) {
    module.symbols.ids().for_each(|id| change(&mut module.symbols[id]));
}

fn each_body(module: &mut Module, change: impl Fn(&mut Body)) {
    module.bodies.iter_mut().for_each(|(_, body)| change(body));
}

/// Positions, and all else that speaks of the C source.
fn forget_source(module: &mut Module) {
    (module.debug, module.source, module.files) = (None, None, Vec::new());
    each_symbol(module, |symbol| {
        symbol.position = Position::default();
        (symbol.notes, symbol.declaration) = Default::default();
    });
    each_body(module, |body| {
        let facts = &mut body.facts;
        facts.insts.values_mut().for_each(|inst| inst.position = Position::default());
        facts.slots.clear();
        facts.inline_sites.clear();
        (facts.notes, facts.bindings) = Default::default();
    });
}
