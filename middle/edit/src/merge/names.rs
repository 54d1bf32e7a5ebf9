//! The merged table of symbols: which of the symbols of one name prevails, and what it learns from the others.

use super::Merged;
use crate::Checked;
use gantry_ir::{FunctionFlags, Linkage, Module, Position, Symbol, SymbolFlags, SymbolId, SymbolKind, Visibility};
use rustc_hash::FxHashMap;
use std::cmp::max_by_key;
use std::collections::hash_map::Entry;

/// What becomes of one input's symbol.
#[derive(Clone, Copy)]
pub(super) struct Place {
    /// What a use of it refers to.
    pub meaning: SymbolId,
    /// The copy of the symbol itself. For a definition that gives way to another, that is a local symbol, which its
    /// aliases still mean.
    pub own: Option<SymbolId>,
    pub keeps_definition: bool,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Strength {
    WeakDeclaration,
    Declaration,
    InlineOnly,
    Replaceable,
    Common,
    Definition,
}

#[derive(Clone, Copy)]
struct Winner {
    module: usize,
    id: SymbolId,
    strength: Strength,
    size: u64,
}

/// Fills the table in the order of the inputs, so that each file's definitions keep their order. The copies still hold
/// their own modules' numbers.
pub(super) fn place_symbols(
    merged: &mut Merged,
    modules: &[Module],
    may_prevail: impl Fn(usize, &str) -> bool,
) -> Checked<Vec<Vec<Place>>> {
    let winners = choose_winners(modules, may_prevail)?;
    let mut meanings: FxHashMap<&str, SymbolId> = FxHashMap::default();
    let mut copies = Vec::new();
    for (index, module) in modules.iter().enumerate() {
        let mut own_copies = Vec::with_capacity(module.symbols.len());
        for (id, symbol) in module.symbols.iter() {
            let winner = winners.get(symbol.name()).filter(|winner| (winner.module, winner.id) == (index, id));
            let has_own_definition = module.is_defined(id) || symbol.linkage == Linkage::InlineOnly;
            let prevails = winner.is_some_and(|winner| winner.strength >= Strength::InlineOnly);
            if winner.is_some() {
                let mut whole = if prevails { symbol.clone() } else { module.declaration_of(id) };
                if has_own_definition && !prevails {
                    whole.position = Position::default();
                }
                meanings.insert(symbol.name(), merged.module.symbols.add_unique(whole));
            }
            own_copies.push(match symbol.linkage.is_local() || has_own_definition && !prevails {
                true => Some(merged.add_local(symbol, |name| winners.contains_key(name))),
                false => winner.map(|_| meanings[symbol.name()]),
            });
        }
        copies.push(own_copies);
    }

    let mut places = Vec::new();
    for (index, (module, own_copies)) in modules.iter().zip(copies).enumerate() {
        let place = |((id, symbol), own): ((SymbolId, &Symbol), Option<SymbolId>)| {
            if let Some(own) = own.filter(|_| symbol.linkage.is_local()) {
                return Place { meaning: own, own: Some(own), keeps_definition: true };
            }
            let (meaning, winner) = (meanings[symbol.name()], winners[symbol.name()]);
            if (winner.module, winner.id) != (index, id) {
                reconcile(&mut merged.module.symbols[meaning], symbol, winner.strength);
            }
            Place { meaning, own, keeps_definition: own == Some(meaning) || is_emitted_if_beaten(symbol) }
        };
        places.push(module.symbols.iter().zip(own_copies).map(place).collect());
    }
    Ok(places)
}

fn choose_winners(modules: &[Module], may_prevail: impl Fn(usize, &str) -> bool) -> Checked<FxHashMap<&str, Winner>> {
    let mut winners: FxHashMap<&str, Winner> = FxHashMap::default();
    for (index, module) in modules.iter().enumerate() {
        for (id, symbol) in module.symbols.iter().filter(|(_, symbol)| !symbol.linkage.is_local()) {
            let mut strength = strength(module, id);
            if strength > Strength::InlineOnly && !may_prevail(index, symbol.name()) {
                strength = Strength::Declaration;
            }
            let new = Winner { module: index, id, strength, size: symbol.data().map_or(0, |data| data.size) };
            let mut old = match winners.entry(symbol.name()) {
                Entry::Occupied(old) => old,
                Entry::Vacant(entry) => entry.insert_entry(new),
            };
            let Winner { module: first, strength: old_strength, size, .. } = *old.get();
            require!(
                first == index || old_strength != Strength::Definition || strength != Strength::Definition,
                "cannot merge '{}': '{}' is defined twice",
                module.source_name,
                symbol.name()
            );
            let is_larger_common = strength == Strength::Common && old_strength == strength && new.size > size;
            if strength > old_strength || is_larger_common {
                old.insert(new);
            }
        }
    }
    Ok(winners)
}

fn strength(module: &Module, id: SymbolId) -> Strength {
    match (module.symbols[id].linkage, module.is_defined(id)) {
        (Linkage::Weak, false) => Strength::WeakDeclaration,
        (_, false) => Strength::Declaration,
        (Linkage::InlineOnly, _) => Strength::InlineOnly,
        (Linkage::Weak | Linkage::OneOf, _) => Strength::Replaceable,
        (Linkage::Common, _) => Strength::Common,
        _ => Strength::Definition,
    }
}

/// A linker keeps the code or the bytes of a weak symbol that gives way.
fn is_emitted_if_beaten(symbol: &Symbol) -> bool {
    !matches!(symbol.linkage, Linkage::InlineOnly | Linkage::OneOf | Linkage::Common)
}

impl Merged {
    fn add_local(&mut self, symbol: &Symbol, is_global_name: impl Fn(&str) -> bool) -> SymbolId {
        let mut copy = symbol.clone();
        if !symbol.linkage.is_local() {
            (copy.linkage, copy.visibility) = (Linkage::Internal, Visibility::Default);
            copy.flags -= SymbolFlags::INTERPOSABLE | SymbolFlags::DLL_EXPORT | SymbolFlags::DLL_IMPORT;
            if let Some(data) = copy.data_mut().filter(|_| !is_emitted_if_beaten(symbol)) {
                data.initializer = None;
            }
        }
        let table = &mut self.module.symbols;
        let is_taken = |name: &str| is_global_name(name) || table.find(name).is_some();
        if is_taken(symbol.name()) {
            let mut numbered = (table.len()..).map(|number| format!("{}.{number}", symbol.name()));
            let name = numbered.find(|name| !is_taken(name)).expect("there is no end of numbers");
            if symbol.linkage == Linkage::Internal {
                self.own_names.insert(name.clone(), symbol.name().to_owned());
            }
            copy = copy.named(name);
        }
        table.add_unique(copy)
    }
}

/// Leaves in `kept` only what holds for the uses through `other` too.
fn reconcile(kept: &mut Symbol, other: &Symbol, strength: Strength) {
    let is_defined = strength > Strength::InlineOnly;
    kept.notes.unite(&other.notes);
    kept.declaration = kept.declaration.or(other.declaration);
    kept.visibility = max_by_key(kept.visibility, other.visibility, |visibility| *visibility as u8);
    kept.flags |=
        other.flags & (SymbolFlags::USED | SymbolFlags::RETAIN | SymbolFlags::DLL_EXPORT | SymbolFlags::NO_PLT);
    if !is_defined {
        kept.flags |= other.flags & (SymbolFlags::DLL_IMPORT | SymbolFlags::INTERPOSABLE);
        kept.alignment = kept.alignment.min(other.alignment);
    } else if kept.section.is_none() {
        kept.alignment = kept.alignment.max(other.alignment);
    }
    match (&mut kept.kind, &other.kind) {
        (SymbolKind::Function(kept), SymbolKind::Function(other)) if is_defined => {
            kept.flags |= other.flags & FunctionFlags::RETURNS_TWICE;
            kept.flags -= FunctionFlags::LIBRARY - other.flags;
        }
        (SymbolKind::Function(kept), SymbolKind::Function(other)) => kept.reconcile(other),
        (SymbolKind::Data(data), SymbolKind::Data(other_data)) => {
            // The program cannot be loaded unless the narrowest model works.
            data.thread_local =
                max_by_key(data.thread_local, other_data.thread_local, |model| model.map(|model| model as u8));
            if !is_defined {
                data.flags &= other_data.flags;
                data.size = if data.size == other_data.size { data.size } else { 0 };
            } else if kept.linkage == Linkage::Common && other.linkage == Linkage::Common {
                data.size = data.size.max(other_data.size);
            }
        }
        _ => {}
    }
}
