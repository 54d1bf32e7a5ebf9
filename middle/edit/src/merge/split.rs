//! Takes a merged module apart by the homes of its symbols.

use super::Merged;
use super::part::{Members, Part, Whole};
use cranelift_codegen::entity::SecondaryMap;
use gantry_ir::renumber::{Redescribing, Renumbering};
use gantry_ir::{File, Module, SymbolId, SymbolKind};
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
