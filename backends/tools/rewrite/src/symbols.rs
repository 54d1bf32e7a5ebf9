//! The edits of symbols, in the order of GNU's tools: a symbol is renamed, then kept or not, then bound anew.

use crate::model::{Binding, Contents, Kind, Place, Symbol, text};
use crate::{Discard, Edits, Strip, SymbolEdits};
use anyhow::{Result, ensure};

impl Contents<'_> {
    pub fn edit_symbols(&mut self, edits: &Edits) -> Result<()> {
        let mut is_referenced = vec![false; self.symbols.len()];
        for section in self.sections.iter().filter(|section| section.is_written()) {
            section.references.iter().for_each(|symbol| is_referenced[*symbol] = true);
        }
        for (symbol, is_referenced) in self.symbols.iter_mut().zip(is_referenced) {
            if matches!(symbol.kind, Kind::Ordinary | Kind::Fallback | Kind::File)
                && let Some(name) = edits.symbols.new_name(&symbol.name)
            {
                symbol.name = name.into();
            }
            if let Place::Section(index) = symbol.place
                && !self.sections[index].is_written()
            {
                let section = text(&self.sections[index].name);
                ensure!(!is_referenced, "the section '{section}' cannot be removed, since a relocation refers to it");
                continue;
            }
            let is_stripped = edits.symbols.stripped.has(&symbol.name) && symbol.kind == Kind::Ordinary;
            let is_refused = is_referenced && is_stripped && !edits.symbols.kept.has(&symbol.name);
            ensure!(!is_refused, "'{}' cannot be stripped, since a relocation names it", text(&symbol.name));
            symbol.is_kept = is_referenced || is_wanted(symbol, edits, self.is_linked);
            if symbol.kind == Kind::Ordinary {
                symbol.binding = new_binding(symbol, &edits.symbols);
            }
        }
        self.keep_fallbacks();
        Ok(())
    }

    fn keep_fallbacks(&mut self) {
        let weak = self.symbols.iter().filter(|symbol| symbol.is_kept && symbol.binding == Binding::Weak);
        let mut pending: Vec<usize> = weak.filter_map(|symbol| symbol.fallback).collect();
        while let Some(index) = pending.pop() {
            let symbol = &mut self.symbols[index];
            if !std::mem::replace(&mut symbol.is_kept, true) {
                pending.extend(symbol.fallback);
            }
        }
    }
}

fn is_wanted(symbol: &Symbol, edits: &Edits, is_linked: bool) -> bool {
    let (name, lists) = (&*symbol.name, &edits.symbols);
    let keeps_locals = edits.strip < Strip::Unneeded && lists.discard != Discard::All;
    let by_default = match symbol.kind {
        Kind::Unused => return false,
        Kind::File if lists.keep_files => return true,
        _ if edits.strip == Strip::All => false,
        Kind::File => edits.strip == Strip::Nothing,
        Kind::Fallback => is_linked && keeps_locals,
        Kind::Marker => !is_linked || keeps_locals,
        Kind::Section => keeps_locals,
        Kind::Ordinary if symbol.binding == Binding::Local => {
            keeps_locals && !(lists.discard == Discard::Temporary && name.starts_with(b".L"))
        }
        Kind::Ordinary => (!is_linked && is_offered(symbol)) || edits.strip < Strip::Unneeded,
    };
    let is_stripped = lists.stripped.has(name) || lists.stripped_if_unneeded.has(name);
    (by_default && !is_stripped) || lists.kept.has(name)
}

/// Whether a global symbol means something to a link though nothing in its own object uses it.
fn is_offered(symbol: &Symbol) -> bool {
    symbol.place != Place::Undefined || symbol.binding == Binding::Weak
}

fn new_binding(symbol: &Symbol, edits: &SymbolEdits) -> Binding {
    let name = &*symbol.name;
    let is_defined = matches!(symbol.place, Place::Absolute | Place::Section(_));
    let is_localized = edits.localized.has(name)
        || (!edits.kept_global.is_empty() && !edits.kept_global.has(name))
        || (edits.localize_hidden && symbol.is_hidden);
    let is_weakened = edits.weaken_all || edits.weakened.has(name);
    match symbol.binding {
        Binding::Local if is_defined && edits.globalized.has(name) => Binding::Global,
        Binding::Global | Binding::Weak if is_defined && is_localized => Binding::Local,
        Binding::Global if is_weakened && symbol.place != Place::Common => Binding::Weak,
        unchanged => unchanged,
    }
}
