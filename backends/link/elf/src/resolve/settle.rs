//! The last part of resolution: joining the names that mean one symbol, and noting which uses deserve a warning.

use super::Resolver;
use crate::model::{Definition, Symbol, SymbolId};
use anyhow::{Result, ensure};
use object::elf;
use rustc_hash::FxHashMap;

impl<'a> Resolver<'a> {
    pub(super) fn settle(&mut self) -> Result<()> {
        if !self.options.is_partial() {
            self.join_versions()?;
        }
        self.attach_warnings();
        self.trace_imports();
        Ok(())
    }

    /// `name` and `name@version` have separate entries while the inputs are read, but may have one definition.
    fn join_versions(&mut self) -> Result<()> {
        let link = &mut self.link;
        let mut replacements: FxHashMap<SymbolId, SymbolId> = FxHashMap::default();
        for (id, versioned) in
            link.symbols.iter().filter(|(_, symbol)| symbol.version.is_some() && !symbol.is_default_version)
        {
            let Some(plain_id) = link.find(versioned.name) else { continue };
            let plain = &link.symbols[plain_id];
            let is_same_place =
                plain.is_defined() && (plain.definition, plain.value) == (versioned.definition, versioned.value);
            if plain.is_defined() && plain.version == versioned.version {
                let clashes = versioned.is_defined() && !is_same_place && !versioned.is_weak() && !plain.is_weak();
                let origin = |symbol: &Symbol| link.objects[symbol.object].origin;
                ensure!(
                    !clashes,
                    gantry_link_core::messages::duplicate(&link.name_of(versioned), origin(plain), origin(versioned))
                );
                replacements.insert(id, plain_id);
            } else if plain.import.is_some() && plain.import == versioned.import {
                replacements.insert(id, plain_id);
            } else if is_same_place && plain.version.is_none() {
                // `.symver name, name@version` leaves both in the object, and means only the second.
                replacements.entry(plain_id).or_insert(id);
            }
        }
        if replacements.is_empty() {
            return Ok(());
        }
        for (&old, &new) in &replacements {
            let object = link.symbols[old].object;
            let old = std::mem::replace(&mut link.symbols[old], Symbol::local(b"", Definition::Undefined, 0, object));
            let new = &mut link.symbols[new];
            new.is_referenced |= old.is_referenced;
            if !new.is_defined() && !old.is_weak() {
                new.binding = elf::STB_GLOBAL;
            }
        }
        let relocations = link.sections.values_mut().flat_map(|section| &mut section.relocations);
        let uses = relocations
            .map(|relocation| &mut relocation.symbol)
            .chain(link.globals.values_mut())
            .chain(&mut link.roots);
        uses.for_each(|symbol| *symbol = replacements.get(symbol).copied().unwrap_or(*symbol));
        Ok(())
    }

    fn attach_warnings(&mut self) {
        let link = &mut self.link;
        for (name, warning) in &self.warnings {
            link.symbol_warnings.extend(link.globals.get(name).map(|symbol| (*symbol, *warning)));
        }
        for (id, library) in &link.libraries {
            for (name, warning) in &library.warnings {
                let is_imported =
                    |symbol: &&SymbolId| link.symbols[**symbol].import.is_some_and(|import| import.library == id);
                link.symbol_warnings
                    .extend(link.globals.get(name).filter(is_imported).map(|symbol| (*symbol, *warning)));
            }
        }
    }

    fn trace_imports(&mut self) {
        for name in &self.options.reports.traced_symbols {
            for library in self.link.libraries.values() {
                if library.definitions(name.as_bytes()).next().is_some() {
                    self.link.journal.printed += &format!("{}: definition of {name}\n", library.origin);
                }
            }
        }
    }
}
