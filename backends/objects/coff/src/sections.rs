//! Section headers, COMDATs and the linker's directives.

use crate::Writer;
use gantry_machine::{Binding, Definition, Error, Image, Section, SectionFlags, SectionKind, Selection, SymbolId};
use object::write::Comdat;
use object::{ComdatKind, pe};
use std::collections::BTreeMap;

const MAX_SECTIONS: usize = pe::IMAGE_SYM_SECTION_MAX as usize;
const MAX_ALIGNMENT: u32 = 8192;

/// Gives each COMDAT that has no key the first global symbol that it defines.
pub fn name_comdats(image: &mut Image) {
    for (id, definition) in image.definitions.iter() {
        if let Definition::At(place) = definition
            && image.object.symbols[id].binding == Binding::Global
            && let Some(comdat) = &mut image.object.sections[place.section].comdat
        {
            comdat.key.get_or_insert(id);
        }
    }
}

pub fn add_directives(image: &mut Image) {
    let mut directives = image.object.linker_directives().concat();
    for symbol in image.object.symbols.values() {
        if let Some(common) = symbol.common.filter(|common| common.alignment > 1) {
            directives += &format!(" -aligncomm:\"{}\",{}", symbol.name, common.alignment.ilog2());
        }
    }
    if !directives.is_empty() {
        let section = image.object.section(Section::implied(image.object.format, ".drectve"));
        image.append(section, 1, directives.into_bytes(), Vec::new());
    }
}

impl Writer {
    pub(crate) fn add_sections(&mut self) -> Result<(), Error> {
        if self.image.contents.values().flatten().count() > MAX_SECTIONS {
            return Err(Error::new(format!("a COFF object can have at most {MAX_SECTIONS} sections")));
        }
        for (id, contents) in self.image.contents.iter_mut() {
            let Some(contents) = contents else { continue };
            let section = &self.image.object.sections[id];
            if contents.alignment > MAX_ALIGNMENT || u32::try_from(contents.size).is_err() {
                let limits = format!("COFF allows 4 GiB, and an alignment of {MAX_ALIGNMENT} bytes");
                return Err(Error::new(format!("section '{}' is too large or too aligned: {limits}", section.name)));
            }
            let is_zeros = section.kind == SectionKind::Zeros;
            let kind = if is_zeros { object::SectionKind::UninitializedData } else { object::SectionKind::Data };
            let added = self.file.add_section(Vec::new(), section.name.clone().into(), kind);
            self.sections[id] = Some(added);
            // A COMDAT's key must follow the symbol of its section.
            self.file.section_symbol(added);
            let alignment = contents.alignment.max(1).into();
            let added = self.file.section_mut(added);
            added.flags = object::SectionFlags::Coff { characteristics: characteristics(section) };
            if is_zeros {
                added.append_bss(contents.size, alignment);
            } else {
                added.set_data(std::mem::take(&mut contents.bytes), alignment);
            }
        }
        Ok(())
    }

    /// The section that defines a key leads its group, and the others are associated with it.
    pub(crate) fn add_comdats(&mut self) {
        let mut groups = BTreeMap::<SymbolId, Comdat>::new();
        for (id, section) in &self.image.object.sections {
            let Some((comdat, added)) = section.comdat.zip(self.sections[id]) else { continue };
            let kind = match comdat.selection {
                Selection::Any => ComdatKind::Any,
                Selection::NoDuplicates => ComdatKind::NoDuplicates,
                Selection::SameSize => ComdatKind::SameSize,
                Selection::SameContents => ComdatKind::ExactMatch,
                Selection::Largest => ComdatKind::Largest,
            };
            match comdat.key.and_then(|key| Some((key, self.symbols[key]?))) {
                Some((key, symbol)) => {
                    groups.entry(key).or_insert(Comdat { kind, symbol, sections: Vec::new() }).sections.push(added);
                }
                None => {
                    let symbol = self.file.section_symbol(added);
                    self.file.add_comdat(Comdat { kind, symbol, sections: vec![added] });
                }
            }
        }
        for comdat in groups.into_values() {
            self.file.add_comdat(comdat);
        }
    }
}

fn characteristics(section: &Section) -> u32 {
    if section.name == ".drectve" {
        return pe::IMAGE_SCN_LNK_INFO | pe::IMAGE_SCN_LNK_REMOVE;
    }
    let when = |flag, bits| if section.flags.contains(flag) { bits } else { 0 };
    let contents = match section.kind {
        SectionKind::Zeros => pe::IMAGE_SCN_CNT_UNINITIALIZED_DATA,
        _ if section.flags.contains(SectionFlags::EXECUTE) => pe::IMAGE_SCN_CNT_CODE | pe::IMAGE_SCN_MEM_EXECUTE,
        _ => pe::IMAGE_SCN_CNT_INITIALIZED_DATA,
    };
    let discardable = if section.flags.contains(SectionFlags::ALLOCATE) { 0 } else { pe::IMAGE_SCN_MEM_DISCARDABLE };
    contents
        | discardable
        | pe::IMAGE_SCN_MEM_READ
        | when(SectionFlags::WRITE, pe::IMAGE_SCN_MEM_WRITE)
        | when(SectionFlags::SHARED, pe::IMAGE_SCN_MEM_SHARED)
        | when(SectionFlags::EXCLUDE, pe::IMAGE_SCN_LNK_REMOVE)
}
