//! Describes the unit's functions and variables for a debugger.

mod source;
mod types;

pub(crate) use source::{record_source, settle_source_facts};

use crate::Unit;
use crate::function::Files;
use gantry_ir::debug::{DebugInfo, Function, Point, Signature, Storage, Variable};
use gantry_ir::{SymbolId, SymbolTable};
use gantry_source::{Location, Name};
use gantry_syntax::EntityRef;
use gantry_syntax::tree::{Body, DeclFlags, Definition, Global, GlobalId, Linkage, Local, LocalId, StmtId, StmtKind};
use rustc_hash::FxHashMap;

struct Describer<'a> {
    unit: &'a Unit<'a>,
    files: &'a mut Files,
    types: types::Table,
}

/// `definitions` are those that the module holds.
pub(crate) fn describe<'a>(
    unit: &'a Unit<'a>,
    files: &'a mut Files,
    symbols: &SymbolTable,
    definitions: &[(GlobalId, SymbolId)],
) -> DebugInfo {
    let mut describer = Describer::new(unit, files);
    let mut statics = FxHashMap::<Option<GlobalId>, Vec<Variable>>::default();
    for &(id, symbol) in definitions {
        let global = &unit.tree[id];
        if global.name.is_some() && matches!(global.definition, Definition::Tentative | Definition::Data(_)) {
            statics.entry(global.owner).or_default().push(describer.object(global, symbols[symbol].name()));
        }
    }
    let mut blocks: Vec<StmtId> = unit.tree.globals.values().filter_map(|global| Some(global.body()?.block)).collect();
    blocks.sort_unstable();
    let mut functions = Vec::new();
    for &(id, symbol) in definitions {
        let Some(body) = unit.tree[id].body() else { continue };
        let mut function = describer.function(&unit.tree[id], body, symbols[symbol].name());
        // A body's statements come just before its outermost block, and after that of the body before.
        let earlier = blocks[..blocks.partition_point(|&block| block < body.block)].last();
        function.scopes = describer.scopes(earlier.map_or(0, |block| block.index() + 1)..body.block.index());
        function.variables.extend(statics.remove(&Some(id)).unwrap_or_default());
        functions.push(function);
    }
    DebugInfo {
        types: describer.finish_types(),
        functions,
        variables: statics.remove(&None).unwrap_or_default(),
        slots_are_current: unit.options.variables_in_memory,
        macros: Vec::new(),
    }
}

impl<'a> Describer<'a> {
    fn new(unit: &'a Unit<'a>, files: &'a mut Files) -> Describer<'a> {
        Describer { unit, files, types: types::Table::default() }
    }

    fn point(&mut self, location: Location) -> Point {
        self.files.position(&self.unit.context.sources, location).into()
    }

    fn name(&self, name: Option<Name>) -> Option<String> {
        name.map(|name| self.unit.context.names.text(name).to_owned())
    }

    fn object(&mut self, global: &Global, symbol: &str) -> Variable {
        Variable {
            name: self.name(global.name).unwrap_or_default(),
            at: self.point(global.location),
            ty: self.type_ref(global.ty),
            storage: Storage::Static { symbol: symbol.to_owned(), is_external: global.linkage == Linkage::External },
        }
    }

    fn local(&mut self, local: &Local, storage: Storage) -> Variable {
        let name = self.name(local.name).unwrap_or_default();
        Variable { name, at: self.point(local.location), ty: self.type_ref(local.ty), storage }
    }

    fn function(&mut self, global: &Global, body: &Body, symbol: &str) -> Function {
        let tree = self.unit.tree;
        let mut variables: Vec<_> =
            body.parameters.iter().map(|&id| self.local(&tree[id], Storage::Parameter)).collect();
        for id in body.locals.clone().map(LocalId::new) {
            let local = &tree[id];
            if local.name.is_some() && !local.flags.contains(DeclFlags::PARAMETER) {
                let storage = if local.variable_size.is_some() { Storage::Allocated } else { Storage::Local };
                variables.push(self.local(local, storage));
            }
        }
        let signature = tree.types.signature(global.ty).map(|signature| self.signature(signature)).unwrap_or_default();
        Function {
            name: self.name(global.name).unwrap_or_default(),
            symbol: symbol.to_owned(),
            at: self.point(global.location),
            is_external: global.linkage == Linkage::External,
            signature: Signature { parameters: Vec::new(), ..signature },
            scopes: Vec::new(),
            variables,
        }
    }

    fn scopes(&mut self, statements: std::ops::Range<usize>) -> Vec<(Point, Point)> {
        let tree = self.unit.tree;
        let mut scopes = Vec::new();
        for statement in statements.map(|index| tree[StmtId::new(index)]) {
            if let StmtKind::Block { locals, end, .. } = statement.kind
                && tree[locals].iter().any(|&local| tree[local].name.is_some())
            {
                scopes.push((self.point(statement.location), self.point(end)));
            }
        }
        scopes.retain(|(start, end)| start.0 == end.0 && start <= end);
        scopes.sort_unstable_by_key(|&(start, end)| (start, std::cmp::Reverse(end)));
        scopes.dedup();
        scopes
    }
}
