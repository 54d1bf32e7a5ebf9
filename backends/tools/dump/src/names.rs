//! Names for addresses: from the symbol tables, the exports, and the slots and stubs through which imports are reached.

use crate::interface::dll_imports;
use crate::stubs::stubs;
use crate::tables::{symbol_name, target_symbol, with_offset};
use crate::text;
use object::{File, Object, ObjectKind, ObjectSection, ObjectSymbol, SectionIndex, SymbolKind};
use std::collections::BTreeMap;

/// In an object every section starts at zero, so an address needs its section too. Elsewhere that is left as zero.
type Place = (usize, u64);

pub(crate) struct Names {
    is_object: bool,
    names: BTreeMap<Place, String>,
}

impl Names {
    pub fn new(file: &File) -> Names {
        let mut names = Names { is_object: file.kind() == ObjectKind::Relocatable, names: BTreeMap::new() };
        // Each source of names overrides those before it.
        for section in
            file.sections().filter(|section| section.size() > 0 && (section.address() > 0 || names.is_object))
        {
            names
                .names
                .insert(names.place(section.index(), section.address()), section.name().unwrap_or_default().to_owned());
        }
        if !names.is_object {
            names.add_imports(file);
            let exports = file.exports().unwrap_or_default();
            names.names.extend(exports.iter().map(|export| ((0, export.address()), text(export.name()).into_owned())));
        }
        let named = file.symbols().filter(|symbol| !matches!(symbol.kind(), SymbolKind::Section | SymbolKind::Tls));
        let mut symbols: Vec<_> = named
            .filter(|symbol| !symbol.name().unwrap_or(".").starts_with(['.', '$']) || symbol.is_global())
            .collect();
        symbols.sort_by_key(|symbol| (symbol.size() > 0, symbol.kind() == SymbolKind::Text, symbol.is_global()));
        for symbol in symbols {
            if let Some(section) = symbol.section_index() {
                names.names.insert(names.place(section, symbol.address()), symbol_name(file, &symbol));
            }
        }
        names
    }

    fn add_imports(&mut self, file: &File) {
        let mut slots = BTreeMap::new();
        let (slot_prefix, slot_suffix, stub_suffix) = if let File::Pe64(image) = file {
            slots.extend(dll_imports(image).unwrap_or_default().into_iter().map(|import| (import.slot, import.name)));
            ("__imp_", "", "")
        } else {
            let relocations = file.dynamic_relocations().into_iter().flatten();
            slots.extend(
                relocations
                    .filter_map(|(slot, entry)| Some((slot, symbol_name(file, &target_symbol(file, &entry, true)?)))),
            );
            ("", "@got", "@plt")
        };
        for (address, slot) in stubs(file) {
            self.names.extend(slots.get(&slot).map(|name| ((0, address), format!("{name}{stub_suffix}"))));
        }
        self.names.extend(slots.iter().map(|(slot, name)| ((0, *slot), format!("{slot_prefix}{name}{slot_suffix}"))));
    }

    fn place(&self, section: SectionIndex, address: u64) -> Place {
        (if self.is_object { section.0 } else { 0 }, address)
    }

    /// The addresses in a range that have names.
    pub fn within(&self, section: SectionIndex, start: u64, size: u64) -> impl Iterator<Item = (u64, &str)> {
        let range = self.place(section, start)..self.place(section, start.saturating_add(size));
        self.names.range(range).map(|((_, address), name)| (*address, name.as_str()))
    }

    /// The nearest name at or before the address, with the distance from it.
    pub fn describe(&self, section: SectionIndex, address: u64) -> Option<String> {
        let ((_, start), name) = self.names.range(self.place(section, 0)..=self.place(section, address)).next_back()?;
        Some(with_offset(name, (address - start) as i64))
    }
}
