//! Copies of libraries' variables. Code that is not position-independent needs a variable at an address that is known
//! now, so the program takes it over, and the loader gives it the library's value.

use crate::dynamic::LoaderRelocation;
use crate::machine::LoaderTask;
use crate::made::Made;
use crate::model::{Definition, Import, LINKER, LibraryId, Link};
use anyhow::{Result, ensure};
use gantry_link_core::messages::text;
use object::{LittleEndian as LE, elf};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

impl Link<'_> {
    pub fn copy_variables(&mut self) -> Result<()> {
        // By library and address, since the library's other names for a variable must follow it.
        let mut places = BTreeMap::new();
        for id in std::mem::take(&mut self.tables.copies) {
            let Some(Import { library: library_id, index }) = self.symbols[id].import else { continue };
            let library = &self.libraries[library_id];
            let (address, size) = (library.symbol(index).st_value.get(LE), self.symbols[id].size);
            ensure!(
                size < 1 << 32,
                "'{}' in {} is too large to copy; recompile with -fPIC",
                text(self.symbols[id].name),
                library.origin
            );
            if size == 0 {
                self.journal.warnings.push(format!(
                    "'{}' has no size in {}, so the program's copy is empty",
                    text(self.symbols[id].name),
                    library.origin
                ));
            }
            let largest = places.entry((library_id, address)).or_insert((id, index));
            if size > self.symbols[largest.0].size {
                *largest = (id, index);
            }
        }
        let mut copies = FxHashMap::default();
        for (&(library_id, address), &(symbol, index)) in &places {
            let library = &self.libraries[library_id];
            let is_constant = library.is_read_only(index) && !self.options.layout.omits_relro;
            let id = if is_constant { Made::CopiedConstants.id() } else { Made::CopiedVariables.id() };
            let section = &mut self.sections[id];
            let offset = section.size.next_multiple_of(library.alignment_of(index));
            section.alignment = section.alignment.max(library.alignment_of(index));
            section.size = offset + self.symbols[symbol].size;
            self.dynamic.relocations.push(LoaderRelocation {
                task: LoaderTask::Copy,
                section: id,
                offset,
                symbol,
                addend: 0,
            });
            copies.insert((library_id, address), (id, offset));
        }
        if copies.is_empty() {
            return Ok(());
        }
        self.import_aliases(|place| copies.contains_key(&place));
        for symbol in self.symbols.values_mut().filter(|symbol| !symbol.is_function() && symbol.kind != elf::STT_TLS) {
            let Some(Import { library, index }) = symbol.import else { continue };
            let original = self.libraries[library].symbol(index);
            if let Some(&(section, offset)) = copies.get(&(library, original.st_value.get(LE))) {
                (symbol.definition, symbol.value, symbol.object) = (Definition::In(section), offset, LINKER);
                (symbol.is_exported, symbol.is_preemptible) = (true, false);
                symbol.binding =
                    if symbol.is_referenced && symbol.is_weak() { elf::STB_WEAK } else { original.st_bind() };
            }
        }
        Ok(())
    }

    /// Brings in the names that libraries have for these places, such as `__environ` for `environ`.
    fn import_aliases(&mut self, is_copied: impl Fn((LibraryId, u64)) -> bool) {
        let mut aliases = Vec::new();
        for (id, library) in self.libraries.iter().filter(|(_, library)| library.is_needed()) {
            let indices = library.indices().filter(|index| library.symbol(*index).st_type() == elf::STT_OBJECT);
            let copied = indices.filter(|index| is_copied((id, library.symbol(*index).st_value.get(LE))));
            let usable = copied.filter(|index| library.is_definition(*index) && library.is_default_version(*index));
            aliases.extend(usable.map(|index| {
                (library.name_of(index), library.symbol(index).st_size.get(LE), Import { library: id, index })
            }));
        }
        for (name, size, import) in aliases {
            let id = self.global(name);
            let symbol = &mut self.symbols[id];
            if symbol.definition == Definition::Undefined && symbol.visibility() == elf::STV_DEFAULT {
                (symbol.definition, symbol.import) = (Definition::Imported, Some(import));
                (symbol.kind, symbol.size) = (elf::STT_OBJECT, size);
            }
        }
    }
}
