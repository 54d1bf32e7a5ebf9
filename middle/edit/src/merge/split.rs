//! Takes a merged module apart by the homes of its symbols.
//!
//! A local symbol stays local. Where another part has come to use it, its own part gives it a hidden alias.

use super::Merged;
use cranelift_codegen::entity::{EntityRef, SecondaryMap};
use gantry_ir::debug::DebugInfo;
use gantry_ir::renumber::{Redescribing, Renumbering};
use gantry_ir::{Body, File, Linkage, Module, Symbol, SymbolFlags, SymbolId, SymbolKind, Visibility};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

impl Merged {
    /// `part_of` gives the part for each input, in order. The names of the aliases start with `prefix`.
    pub fn split(mut self, part_of: &[usize], prefix: &str) -> Vec<Merged> {
        let count = part_of.iter().max().map_or(0, |last| last + 1);
        let owners = self.choose_owners(part_of);
        let mut members: Vec<Members> = (0..count).map(|_| Members::default()).collect();
        for id in self.module.symbols.ids() {
            if let Some(part) = owners[id] {
                members[part].definitions.push((id, self.module.bodies.take(id)));
            }
        }
        let homes = &self.debug_homes;
        let part = |home: &u32| part_of[*home as usize - 1];
        homes.types.iter().zip(0..).for_each(|(home, index)| members[part(home)].types.push(index));
        homes.functions.iter().zip(0..).for_each(|(home, index)| members[part(home)].functions.push(index));
        homes.variables.iter().zip(0..).for_each(|(home, index)| members[part(home)].variables.push(index));
        let functions = self.module.debug.iter().flat_map(|debug| &debug.functions);
        let descriptions = functions.map(|function| &*function.symbol).zip(0..).collect();
        let whole = Whole { merged: &self, owners, descriptions, prefix };

        let mut parts: Vec<Part> = members.into_par_iter().map(|members| Part::new(&whole, members)).collect();
        let mut borrowed: Vec<SymbolId> = parts.iter().flat_map(|part| &part.borrowed).copied().collect();
        borrowed.sort_unstable();
        borrowed.dedup();
        for id in borrowed {
            parts[whole.owners[id].expect("only definitions are borrowed")].lend(id);
        }
        parts.into_iter().map(|part| part.merged).collect()
    }

    /// Gives renamed symbols the names that they had in their own files, where those are free.
    pub fn into_own_names(self) -> Module {
        let Merged { mut module, own_names, .. } = self;
        let mut restored = FxHashMap::default();
        for id in module.symbols.ids() {
            let Some((name, own)) = own_names.get_key_value(module.symbols[id].name()) else { continue };
            if !module.is_defined(id) {
                continue;
            }
            let is_gone = |&other: &SymbolId| module.symbols[other].linkage.is_local() && !module.is_defined(other);
            if let Some(gone) = module.symbols.find(own).filter(is_gone) {
                module.symbols.rename(gone, own.clone());
                restored.insert(&**own, module.symbols[gone].name().to_owned());
            }
            if module.symbols.find(own).is_none() {
                module.symbols.rename(id, own.clone());
                restored.insert(&**name, own.clone());
            }
        }
        if let Some(debug) = module.debug.as_mut().filter(|_| !restored.is_empty()) {
            debug.functions.iter_mut().for_each(|function| function.renumber(&mut NewNames(&restored)));
            debug.variables.iter_mut().for_each(|variable| variable.renumber(&mut NewNames(&restored)));
        }
        module
    }

    /// The part that holds each definition. What a pass has made goes with something that uses it.
    fn choose_owners(&mut self, part_of: &[usize]) -> SecondaryMap<SymbolId, Option<usize>> {
        let module = &mut self.module;
        let is_placed =
            |module: &Module, id| module.is_defined(id) || matches!(module.symbols[id].kind, SymbolKind::Label { .. });
        let (mut settled, homeless): (Vec<_>, Vec<_>) =
            module.symbols.ids().filter(|&id| is_placed(module, id)).partition(|&id| module.symbols[id].home.file != 0);
        let mut homeless: FxHashSet<SymbolId> = homeless.into_iter().collect();
        while let Some(user) = settled.pop().filter(|_| !homeless.is_empty()) {
            let first_new = settled.len();
            module.for_each_reference(user, |used| settled.extend(homeless.take(&used)));
            settled[first_new..].iter().for_each(|&used| module.symbols[used].home = module.symbols[user].home);
        }
        let mut owners = SecondaryMap::new();
        for (id, symbol) in module.symbols.iter().filter(|&(id, _)| is_placed(module, id)) {
            // An alias can be defined only beside its target.
            let home = match symbol.kind {
                SymbolKind::Alias(_) => module.symbols[module.resolve_alias(id)].home,
                SymbolKind::IndirectFunction(resolver) => module.symbols[resolver].home,
                _ => symbol.home,
            };
            owners[id] = Some(home.file.checked_sub(1).map_or(0, |input| part_of[input as usize]));
        }
        owners
    }
}

/// What one part starts from.
#[derive(Default)]
struct Members {
    definitions: Vec<(SymbolId, Option<Box<Body>>)>,
    types: Vec<u32>,
    functions: Vec<usize>,
    variables: Vec<usize>,
}

struct Whole<'a> {
    /// Without its bodies.
    merged: &'a Merged,
    owners: SecondaryMap<SymbolId, Option<usize>>,
    /// Each function's place in the debug information.
    descriptions: FxHashMap<&'a str, usize>,
    prefix: &'a str,
}

impl Whole<'_> {
    fn alias_name(&self, id: SymbolId) -> String {
        format!("{}{}.{}", self.prefix, id.as_u32(), self.merged.module.symbols[id].name())
    }
}

/// A part, with its numbers for what it has taken from the whole.
struct Part<'a> {
    whole: &'a Whole<'a>,
    merged: Merged,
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
    borrowed: Vec<SymbolId>,
}

impl<'a> Part<'a> {
    fn new(whole: &'a Whole<'a>, mut members: Members) -> Part<'a> {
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

    fn lend(&mut self, id: SymbolId) {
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

/// Changes nothing but some names.
struct NewNames<'a>(&'a FxHashMap<&'a str, String>);

impl Renumbering for NewNames<'_> {
    fn symbol(&mut self, symbol: SymbolId) -> SymbolId {
        symbol
    }

    fn definition(&mut self, symbol: SymbolId) -> SymbolId {
        symbol
    }

    fn mention(&self, symbol: SymbolId) -> Option<SymbolId> {
        Some(symbol)
    }

    fn file(&mut self, file: File) -> File {
        file
    }
}

impl Redescribing for NewNames<'_> {
    fn ty(&mut self, ty: u32) -> u32 {
        ty
    }

    fn name(&mut self, symbol: &str) -> String {
        self.0.get(symbol).map_or(symbol, String::as_str).to_owned()
    }
}
