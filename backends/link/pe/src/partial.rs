//! `-r`: one object that holds the sections of all the inputs, with the references between them resolved.

use crate::model::{Chunk, Definition, Linker, Retention, SymbolId, text};
use anyhow::{Context, Result, bail, ensure};
use object::write::{self, Comdat, Object, SectionId, SymbolSection};
use object::{
    Architecture, BinaryFormat, ComdatKind, Endianness, RelocationFlags, SectionFlags, SectionKind, SymbolFlags,
    SymbolKind, SymbolScope, pe,
};

/// The writer works these out again.
const DERIVED_FLAGS: u32 = pe::IMAGE_SCN_ALIGN_MASK | pe::IMAGE_SCN_LNK_COMDAT | pe::IMAGE_SCN_LNK_NRELOC_OVFL;

impl Linker<'_> {
    pub fn partial_object(&self) -> Result<Vec<u8>> {
        let has_imports = self.chunks.iter().any(|chunk| chunk.name.starts_with(b".idata"));
        ensure!(
            !has_imports && self.resources.is_empty(),
            "-r takes objects and static libraries, not imports or .res files"
        );
        let mut object = Object::new(BinaryFormat::Coff, Architecture::X86_64, Endianness::Little);
        let is_kept = |chunk: &Chunk| chunk.retention != Retention::Discarded && chunk.name != b".drectve";
        let mut kept: Vec<_> = self.chunk_ids().filter(|id| is_kept(&self[*id])).collect();
        kept.sort_by_key(|id| self.place_of(*id));
        let mut sections = vec![None; self.chunks.len()];
        for id in kept {
            sections[id.0 as usize] = Some(add_section(&mut object, &self[id]));
        }
        self.add_directives(&mut object);
        let symbols: Vec<_> = self.symbol_ids().map(|id| self.add_symbol(&mut object, id, &sections)).collect();
        for (chunk, section) in
            self.chunks.iter().zip(&sections).filter_map(|(chunk, section)| Some((chunk, (*section)?)))
        {
            for relocation in &chunk.relocations {
                let Some(symbol) = symbols[relocation.target.0 as usize] else {
                    ensure!(chunk.is_debug(), "{} refers to a discarded section", self[chunk.object].origin);
                    continue;
                };
                // The data holds the addend already, and the writer would add the distance to the field's end.
                let addend = match relocation.kind {
                    kind @ pe::IMAGE_REL_AMD64_REL32..=pe::IMAGE_REL_AMD64_REL32_5 => -i64::from(kind),
                    _ => 0,
                };
                let (offset, flags) = (relocation.offset.into(), RelocationFlags::Coff { typ: relocation.kind });
                object.add_relocation(section, write::Relocation { offset, symbol, addend, flags })?;
            }
            if let Some(leader) = chunk.leader {
                let symbol =
                    symbols[self.globals[leader].0 as usize].with_context(|| format!("'{}' is lost", text(leader)))?;
                let companions = chunk.companions.iter().filter_map(|id| sections[id.0 as usize]);
                object.add_comdat(Comdat {
                    kind: ComdatKind::Any,
                    symbol,
                    sections: [section].into_iter().chain(companions).collect(),
                });
            }
        }
        if sections.iter().flatten().count() >= usize::from(pe::IMAGE_SYM_SECTION_MAX) {
            bail!("the inputs have more sections than one object can hold");
        }
        Ok(object.write()?)
    }

    /// Linkers read only one section of directives.
    fn add_directives(&self, object: &mut Object) {
        let notes = self.chunks.iter().filter(|chunk| chunk.name == b".drectve");
        let joined: Vec<u8> =
            notes.flat_map(|chunk| b" ".iter().chain(chunk.data.iter())).copied().filter(|byte| *byte != 0).collect();
        if !joined.is_empty() {
            let section = object.add_section(Vec::new(), b".drectve".to_vec(), SectionKind::Linker);
            object.set_section_data(section, joined, 1);
        }
    }

    fn add_symbol(&self, object: &mut Object, id: SymbolId, sections: &[Option<SectionId>]) -> Option<write::SymbolId> {
        let symbol = &self[id];
        let (definition, weak) = match symbol.definition {
            Definition::Weak(_) if self.lacks_definition(id) => (Definition::Undefined, !symbol.is_wanted),
            Definition::Weak(fallback) => (self[fallback].definition, true),
            definition => (definition, false),
        };
        let (section, value, size, kind) = match definition {
            Definition::At { chunk, offset } => {
                let section = sections[chunk.0 as usize]?;
                if !symbol.is_global && offset == 0 && symbol.name == self[chunk].name {
                    return Some(object.section_symbol(section));
                }
                let kind = if self[chunk].is_code() { SymbolKind::Text } else { SymbolKind::Data };
                (SymbolSection::Section(section), offset.into(), 0, kind)
            }
            Definition::Absolute(value) => (SymbolSection::Absolute, value, 0, SymbolKind::Data),
            Definition::Common { size } => (SymbolSection::Common, 0, size.into(), SymbolKind::Data),
            _ if symbol.is_global => (SymbolSection::Undefined, 0, 0, SymbolKind::Data),
            _ => return None,
        };
        let scope = if symbol.is_global { SymbolScope::Linkage } else { SymbolScope::Compilation };
        let (name, flags) = (symbol.name.to_vec(), SymbolFlags::None);
        Some(object.add_symbol(write::Symbol { name, value, size, kind, scope, weak, section, flags }))
    }
}

fn add_section<'a>(object: &mut Object<'a>, chunk: &'a Chunk) -> SectionId {
    let is_zeroed = chunk.data.is_empty() && chunk.size > 0;
    let kind = if is_zeroed { SectionKind::UninitializedData } else { SectionKind::Data };
    let id = object.add_section(Vec::new(), chunk.name.to_vec(), kind);
    object.section_symbol(id);
    let section = object.section_mut(id);
    section.flags = SectionFlags::Coff { characteristics: chunk.characteristics & !DERIVED_FLAGS };
    if is_zeroed {
        section.append_bss(chunk.size.into(), chunk.alignment.into());
    } else {
        section.set_data(&*chunk.data, chunk.alignment.into());
    }
    id
}
