//! The symbol table.

use crate::Writer;
use gantry_machine::{Binding, Definition, Error, SymbolId, SymbolKind};
use object::write::{self, SymbolSection};
use object::{SymbolFlags, SymbolScope};

impl Writer {
    pub(crate) fn add_symbols(&mut self) -> Result<(), Error> {
        let mut listed = self.image.listed_symbols();
        // A linker takes the first symbol in a COMDAT section for its key.
        listed.sort_by_key(|&id| !self.is_key(id));
        listed.into_iter().try_for_each(|id| self.add_symbol(id))
    }

    fn is_key(&self, id: SymbolId) -> bool {
        let Definition::At(place) = self.image.definitions[id] else { return false };
        self.image.object.sections[place.section].comdat.is_some_and(|comdat| comdat.key == Some(id))
    }

    fn add_symbol(&mut self, id: SymbolId) -> Result<(), Error> {
        let symbol = &self.image.object.symbols[id];
        let (section, value, size) = match (self.image.definitions[id], symbol.common) {
            (Definition::At(place), _) => (SymbolSection::Section(self.section(place.section)), place.offset, 0),
            (Definition::Absolute(value), _) => (SymbolSection::Absolute, value as u64, 0),
            // A size of zero would make it a reference, and Microsoft's linker aligns it by its size alone.
            (_, Some(common)) => (SymbolSection::Common, 0, common.size.max(common.alignment.into())),
            (_, None) => (SymbolSection::Undefined, 0, 0),
        };
        let kind = match symbol.kind {
            SymbolKind::Function => object::SymbolKind::Text,
            SymbolKind::IndirectFunction => {
                return Err(Error::new(format!("'{}' is an ifunc, which COFF does not have", symbol.name)));
            }
            _ => object::SymbolKind::Data,
        };
        if u32::try_from(size).is_err() {
            return Err(Error::new(format!("'{}' is larger than the 4 GiB that COFF allows", symbol.name)));
        }
        let scope = if symbol.binding.is_local() { SymbolScope::Compilation } else { SymbolScope::Linkage };
        // One of several equal definitions is already allowed to repeat.
        let weak = symbol.binding == Binding::Weak && !self.is_key(id);
        let name = symbol.name.replace('\0', "").into_bytes();
        let added = write::Symbol { name, value, size, kind, scope, weak, section, flags: SymbolFlags::None };
        self.symbols[id] = Some(self.file.add_symbol(added));
        Ok(())
    }
}
