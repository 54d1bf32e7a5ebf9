//! Builds one part of a merged module.
//!
//! A local symbol stays local. Where another part has come to use it, its own part gives it a hidden alias.

use super::Merged;
use cranelift_codegen::entity::{EntityRef, SecondaryMap};
use gantry_ir::debug::DebugInfo;
use gantry_ir::renumber::{Redescribing, Renumbering};
use gantry_ir::{Body, File, Linkage, Module, Symbol, SymbolFlags, SymbolId, SymbolKind, Visibility};
use rustc_hash::FxHashMap;

/// What one part starts from.
#[derive(Default)]
pub(super) struct Members {
    pub definitions: Vec<(SymbolId, Option<Box<Body>>)>,
    pub types: Vec<u32>,
    pub functions: Vec<usize>,
    pub variables: Vec<usize>,
}

pub(super) struct Whole<'a> {
    /// Without its bodies.
    pub merged: &'a Merged,
    pub owners: SecondaryMap<SymbolId, Option<usize>>,
    /// Each function's place in the debug information.
    pub descriptions: FxHashMap<&'a str, usize>,
    pub prefix: &'a str,
}

impl Whole<'_> {
    fn alias_name(&self, id: SymbolId) -> String {
        format!("{}{}.{}", self.prefix, id.as_u32(), self.merged.module.symbols[id].name())
    }
}

/// A part, with its numbers for what it has taken from the whole.
pub(super) struct Part<'a> {
    whole: &'a Whole<'a>,
    pub merged: Merged,
    symbols: FxHashMap<SymbolId, SymbolId>,
    /// So many of the first symbols are defined here.
    definitions: usize,
    files: FxHashMap<File, File>,
    types: FxHashMap<u32, u32>,
    /// The whole's numbers of the types, in this part's order.
    type_order: Vec<u32>,
    /// The functions that are inlined here, by the whole's numbers.
    inlined: Vec<SymbolId>,
    /// The local symbols of other parts that are used here, by the whole's numbers.
    pub borrowed: Vec<SymbolId>,
}

impl<'a> Part<'a> {
    pub fn new(whole: &'a Whole<'a>, mut members: Members) -> Part<'a> {
        let source = &whole.merged.module;
        let module = Module {
            triple: source.triple.clone(),
            source_name: source.source_name.clone(),
            flags: source.flags,
            features: source.features.clone(),
            ..Module::default()
        };
        let mut part = Part {
            whole,
            merged: Merged { module, ..Merged::default() },
            symbols: FxHashMap::default(),
            definitions: members.definitions.len(),
            files: FxHashMap::default(),
            types: FxHashMap::default(),
            type_order: Vec::new(),
            inlined: Vec::new(),
            borrowed: Vec::new(),
        };
        if source.source.is_some() {
            // Its notes and tables keep the numbers of the whole.
            part.merged.module.source.clone_from(&source.source);
            (0..source.files.len() as u32).for_each(|file| _ = part.file(File(file)));
        }
        for &(id, _) in &members.definitions {
            let name = source.symbols[id].name();
            part.merged.own_names.extend(whole.merged.own_names.get(name).map(|own| (name.to_owned(), own.clone())));
            part.symbols.insert(id, part.merged.module.symbols.add_unique(source.symbols[id].clone()));
        }
        for (id, body) in std::mem::take(&mut members.definitions) {
            part.define(id, body);
        }
        if let Some(debug) = &source.debug {
            part.describe(debug, members);
        }
        part
    }

    fn define(&mut self, id: SymbolId, body: Option<Box<Body>>) {
        let own = self.symbols[&id];
        let placeholder = Symbol::new("", Linkage::Private, SymbolKind::Alias(own));
        let mut symbol = std::mem::replace(&mut self.merged.module.symbols[own], placeholder);
        symbol.renumber(self);
        self.merged.module.symbols[own] = symbol;
        if let Some(mut body) = body {
            body.renumber(self);
            self.merged.module.bodies.insert(own, body);
        }
    }

    /// Copies the descriptions of the part's own files, and those of the functions that were inlined from others.
    fn describe(&mut self, all: &DebugInfo, mut members: Members) {
        let (whole, homes) = (self.whole, &self.whole.merged.debug_homes);
        let names = self.inlined.iter().map(|&id| whole.merged.module.symbols[id].name());
        members.functions.extend(names.filter_map(|name| whole.descriptions.get(name)));
        members.functions.sort_unstable();
        members.functions.dedup();
        members.types.iter().for_each(|&ty| _ = self.ty(ty));

        let mut own = DebugInfo { slots_are_current: all.slots_are_current, ..DebugInfo::default() };
        for index in members.functions {
            let Some(id) = whole.merged.module.symbols.find(&all.functions[index].symbol) else { continue };
            // A function that is gone still describes its clones, which have its name at the start of theirs.
            self.number_of(id);
            own.functions.push_mut(all.functions[index].clone()).renumber(self);
            self.merged.debug_homes.functions.push(homes.functions[index]);
        }
        for index in members.variables {
            own.variables.push_mut(all.variables[index].clone()).renumber(self);
            self.merged.debug_homes.variables.push(homes.variables[index]);
        }
        while let Some(&index) = self.type_order.get(own.types.len()) {
            own.types.push_mut(all.types[index as usize].clone()).renumber(self);
            self.merged.debug_homes.types.push(homes.types[index as usize]);
        }
        self.merged.module.debug = Some(Box::new(own));
    }

    fn declare(&mut self, id: SymbolId) -> SymbolId {
        let source = &self.whole.merged.module;
        let mut declaration = source.declaration_of(id);
        match (source.symbols[id].linkage, self.whole.owners[id]) {
            (local, None) if local.is_local() => declaration.linkage = Linkage::Internal,
            (local, Some(_)) if local.is_local() => {
                declaration = as_shared(declaration.named(self.whole.alias_name(id)))
            }
            _ => {}
        }
        declaration.renumber(self);
        self.merged.module.symbols.add_unique(declaration)
    }

    pub fn lend(&mut self, id: SymbolId) {
        let target = self.symbols[&id];
        let mut alias = Symbol::new(self.whole.alias_name(id), Linkage::External, SymbolKind::Alias(target));
        alias.home = self.merged.module.symbols[target].home;
        self.merged.module.symbols.add_unique(as_shared(alias));
    }

    fn number_of(&mut self, id: SymbolId) -> SymbolId {
        if let Some(&known) = self.symbols.get(&id) {
            return known;
        }
        let declared = self.declare(id);
        self.symbols.insert(id, declared);
        declared
    }
}

fn as_shared(mut symbol: Symbol) -> Symbol {
    symbol.visibility = Visibility::Internal;
    symbol.flags -= SymbolFlags::INTERPOSABLE;
    symbol
}

impl Renumbering for Part<'_> {
    fn symbol(&mut self, id: SymbolId) -> SymbolId {
        let own = self.number_of(id);
        let is_local_there = self.whole.owners[id].is_some() && self.whole.merged.module.symbols[id].linkage.is_local();
        if is_local_there && self.merged.module.symbols[own].linkage == Linkage::External {
            self.borrowed.push(id);
        }
        own
    }

    fn definition(&mut self, id: SymbolId) -> SymbolId {
        self.inlined.push(id);
        self.number_of(id)
    }

    fn mention(&self, symbol: SymbolId) -> Option<SymbolId> {
        self.symbols.get(&symbol).copied().filter(|own| own.index() < self.definitions)
    }

    fn file(&mut self, file: File) -> File {
        let Some(path) = self.whole.merged.module.files.get(file.index()) else { return File::NONE };
        *self.files.entry(file).or_insert_with(|| {
            let files = &mut self.merged.module.files;
            files.push(path.clone());
            File(files.len() as u32 - 1)
        })
    }
}

impl Redescribing for Part<'_> {
    fn ty(&mut self, ty: u32) -> u32 {
        *self.types.entry(ty).or_insert_with(|| {
            self.type_order.push(ty);
            self.type_order.len() as u32 - 1
        })
    }

    fn name(&mut self, symbol: &str) -> String {
        let own = self.whole.merged.module.symbols.find(symbol).and_then(|id| self.symbols.get(&id));
        own.map(|&own| self.merged.module.symbols[own].name().to_owned()).unwrap_or_default()
    }
}
