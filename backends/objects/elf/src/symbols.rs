//! The symbol table.

use crate::Writer;
use gantry_machine::{Binding, Definition, Place, SectionFlags, SymbolId, SymbolKind, Visibility};
use object::write::{self, SymbolSection};
use object::{SymbolFlags, SymbolScope, elf};

impl Writer {
    pub(crate) fn add_symbol(&mut self, id: SymbolId) {
        let symbol = &self.image.object.symbols[id];
        let definition = self.image.definitions[id];
        let size = self.image.sizes[id];
        let (section, value, size) = match (definition, symbol.common) {
            (Definition::At(place), _) => (SymbolSection::Section(self.section(place.section)), place.offset, size),
            (Definition::Absolute(value), _) => (SymbolSection::Absolute, value as u64, size),
            (_, Some(common)) => (SymbolSection::Common, common.alignment.into(), common.size),
            (_, None) => self.group_named_by(id).map_or((SymbolSection::Undefined, 0, 0), |section| (section, 0, 0)),
        };
        let is_here = matches!(section, SymbolSection::Section(_) | SymbolSection::Absolute);
        let (scope, bind) = match symbol.binding {
            Binding::Private | Binding::Local if is_here => (SymbolScope::Compilation, elf::STB_LOCAL),
            Binding::Weak => (SymbolScope::Dynamic, elf::STB_WEAK),
            _ => (SymbolScope::Dynamic, elf::STB_GLOBAL),
        };
        let st_type = match (symbol.kind, definition) {
            (_, Definition::At(place)) if self.is_thread_local(place) => elf::STT_TLS,
            (SymbolKind::ThreadLocal, _) => elf::STT_TLS,
            _ if symbol.common.is_some() => elf::STT_OBJECT,
            (SymbolKind::Unknown, _) | (_, Definition::Undefined) => elf::STT_NOTYPE,
            (SymbolKind::Function, _) => elf::STT_FUNC,
            (SymbolKind::Data, _) => elf::STT_OBJECT,
            (SymbolKind::IndirectFunction, _) => elf::STT_GNU_IFUNC,
        };
        let st_other = match symbol.visibility {
            Visibility::Default => elf::STV_DEFAULT,
            Visibility::Protected => elf::STV_PROTECTED,
            Visibility::Hidden => elf::STV_HIDDEN,
            Visibility::Internal => elf::STV_INTERNAL,
        };
        let flags = SymbolFlags::Elf { st_info: bind << 4 | st_type, st_other };
        let name = symbol.name.replace('\0', "").into_bytes();
        let (kind, weak) = (object::SymbolKind::Label, bind == elf::STB_WEAK);
        let added = write::Symbol { name, value, size, kind, scope, weak, section, flags };
        self.symbols[id] = Some(self.file.add_symbol(added));
    }

    /// A definition gains its versioned name, and a reference changes to it.
    pub(crate) fn add_versions(&mut self) {
        for (id, version) in &self.image.object.versions {
            let Some(added) = self.symbols[*id] else { continue };
            let symbol = self.file.symbol_mut(added);
            if symbol.is_undefined() {
                symbol.name = version.replace("@@@", "@").into();
            } else {
                let versioned = write::Symbol { name: version.replace("@@@", "@@").into(), ..*symbol };
                self.file.add_symbol(versioned);
            }
        }
    }

    /// A name that serves only to identify a group is defined in it, so that no linker looks for it.
    fn group_named_by(&self, id: SymbolId) -> Option<SymbolSection> {
        if !self.image.object.symbols[id].names_group {
            return None;
        }
        let mut sections = self.image.object.sections.iter();
        let (section, _) = sections.find(|(_, section)| section.comdat.is_some_and(|comdat| comdat.key == Some(id)))?;
        self.sections[section].map(SymbolSection::Section)
    }

    /// A local symbol for a place that has none.
    pub(crate) fn anchor(&mut self, place: Place) -> write::SymbolId {
        let st_type = if self.is_thread_local(place) { elf::STT_TLS } else { elf::STT_NOTYPE };
        let section = SymbolSection::Section(self.section(place.section));
        let number = self.anchors.len();
        *self.anchors.entry(place).or_insert_with(|| {
            self.file.add_symbol(write::Symbol {
                name: format!(".L{number}").into_bytes(),
                value: place.offset,
                size: 0,
                kind: object::SymbolKind::Label,
                scope: SymbolScope::Compilation,
                weak: false,
                section,
                flags: SymbolFlags::Elf { st_info: elf::STB_LOCAL << 4 | st_type, st_other: elf::STV_DEFAULT },
            })
        })
    }

    fn is_thread_local(&self, place: Place) -> bool {
        self.image.object.sections[place.section].flags.contains(SectionFlags::THREAD_LOCAL)
    }
}
