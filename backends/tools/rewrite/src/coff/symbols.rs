//! COFF's table of symbols.

use super::{File, Strings};
use crate::model::{Binding, Contents, DAMAGED, Kind, Place, Symbol};
use anyhow::{Context, Result, ensure};
use object::coff::{CoffHeader, ImageSymbol, SymbolTable};
use object::{LittleEndian as LE, pe, pod};
use std::borrow::Cow;

#[derive(Clone)]
pub(super) struct Record<'a> {
    name: Cow<'a, [u8]>,
    value: u32,
    section: i32,
    typ: u16,
    class: u8,
    auxiliary: Auxiliary<'a>,
}

/// Auxiliary entries of other kinds describe line numbers and types as no tool still does, and are left out.
#[derive(Clone, Copy)]
enum Auxiliary<'a> {
    None,
    File(&'a [u8]),
    Section(pe::ImageAuxSymbolSection),
    Weak { fallback: u32, search: u32 },
}

pub(super) struct Table {
    pub entries: Vec<u8>,
    pub count: u32,
    /// The new index of each symbol.
    pub numbers: Vec<u32>,
}

pub(super) fn read_records<'a, Header: CoffHeader>(
    table: &SymbolTable<'a, &'a [u8], Header>,
) -> Result<Vec<Option<Record<'a>>>> {
    let mut records = vec![None; table.len()];
    for (index, symbol) in table.iter() {
        let auxiliary = if symbol.has_aux_file_name() {
            Auxiliary::File(gantry_archive::source_file_name(table, index)?)
        } else if symbol.has_aux_section() {
            Auxiliary::Section(*table.aux_section(index)?)
        } else if symbol.has_aux_weak_external() {
            let weak = table.aux_weak_external(index)?;
            Auxiliary::Weak { fallback: weak.weak_default_sym_index.get(LE), search: weak.weak_search_type.get(LE) }
        } else {
            Auxiliary::None
        };
        let name = if *symbol.raw_name() == [0; 8] { &[] } else { symbol.name(table.strings())? };
        let (value, section, typ, class) =
            (symbol.value(), symbol.section_number(), symbol.typ(), symbol.storage_class());
        records[index.0] = Some(Record { name: name.into(), value, section, typ, class, auxiliary });
    }
    Ok(records)
}

impl<'a> File<'a> {
    pub(super) fn list_symbols(&self, contents: &mut Contents<'a>) -> Result<()> {
        // A COMDAT section is known by its first two symbols.
        let mut counts = vec![0; self.sections.len()];
        for (index, record) in self.symbols.iter().enumerate() {
            let Some(record) = record else {
                contents.symbols.push(Symbol::default());
                continue;
            };
            let symbol = self.describe(record)?;
            if let Some(section) = self.section_of(record).filter(|section| self.is_comdat(*section)) {
                counts[section] += 1;
                let references = &mut contents.sections[section].references;
                references.extend((counts[section] <= 2).then_some(index));
                if let Some(parent) = self.associated_section(record) {
                    contents.sections[section].parent = Some(parent.checked_sub(1).context(DAMAGED)?);
                }
            }
            contents.symbols.push(symbol);
        }
        Ok(())
    }

    fn describe(&self, record: &Record<'a>) -> Result<Symbol<'a>> {
        let kind = match (record.class, record.auxiliary) {
            (pe::IMAGE_SYM_CLASS_FILE, _) => Kind::File,
            (pe::IMAGE_SYM_CLASS_SECTION, _) | (_, Auxiliary::Section(_)) => Kind::Section,
            _ if record.name.starts_with(b".weak.") => Kind::Fallback,
            _ if record.name.starts_with(b"@") && record.section == pe::IMAGE_SYM_ABSOLUTE => Kind::Marker,
            _ => Kind::Ordinary,
        };
        let binding = match record.class {
            pe::IMAGE_SYM_CLASS_EXTERNAL => Binding::Global,
            pe::IMAGE_SYM_CLASS_WEAK_EXTERNAL => Binding::Weak,
            _ => Binding::Local,
        };
        let mut symbol = Symbol { name: record.name.clone(), kind, binding, ..Symbol::default() };
        symbol.place = match (self.section_of(record), record.section) {
            (Some(section), _) => Place::Section(section),
            (None, pe::IMAGE_SYM_UNDEFINED) if record.value != 0 && binding == Binding::Global => Place::Common,
            (None, pe::IMAGE_SYM_UNDEFINED) => Place::Undefined,
            (None, number) => {
                ensure!(number < 0 || self.image.is_some(), DAMAGED);
                Place::Absolute
            }
        };
        if let (Auxiliary::Weak { fallback, .. }, None) = (record.auxiliary, &self.image) {
            let definition = self.symbols.get(fallback as usize).and_then(Option::as_ref).context(DAMAGED)?;
            symbol.fallback = Some(fallback as usize);
            symbol.place = self.section_of(definition).map_or(Place::Undefined, Place::Section);
        }
        Ok(symbol)
    }

    fn section_of(&self, record: &Record) -> Option<usize> {
        usize::try_from(record.section).ok()?.checked_sub(1).filter(|index| *index < self.sections.len())
    }

    fn is_comdat(&self, section: usize) -> bool {
        self.image.is_none() && self.sections[section].characteristics.get(LE) & pe::IMAGE_SCN_LNK_COMDAT != 0
    }

    /// The number of the section whose fate this symbol's section shares.
    fn associated_section(&self, record: &Record) -> Option<usize> {
        let Auxiliary::Section(entry) = record.auxiliary else { return None };
        let high = if self.is_big { usize::from(entry.high_number.get(LE)) } else { 0 };
        (entry.selection == pe::IMAGE_COMDAT_SELECT_ASSOCIATIVE).then(|| high << 16 | usize::from(entry.number.get(LE)))
    }

    pub(super) fn write_symbols(&self, contents: &Contents, strings: &mut Strings) -> Table {
        let section_numbers = contents.section_numbers();
        let entry_size = if self.is_big { pe::IMAGE_SIZEOF_SYMBOL_EX } else { pe::IMAGE_SIZEOF_SYMBOL };
        let mut entries = Vec::new();
        let mut numbers = vec![0; self.symbols.len()];
        // The fields that hold the old index of a fallback, which may come later in the table.
        let mut fallback_fields = Vec::new();
        let mut checksum = None;
        for (index, symbol) in contents.symbols.iter().enumerate().filter(|(_, symbol)| symbol.is_kept) {
            let Some(old) = &self.symbols[index] else { continue };
            let mut record = self.edited_record(old, symbol, contents, &section_numbers);
            let is_comdat = self.section_of(old).is_some_and(|section| self.is_comdat(section));
            if symbol.binding == Binding::Weak && old.class == pe::IMAGE_SYM_CLASS_EXTERNAL && !is_comdat {
                // Some linkers see fallbacks as global, so each object needs its own names.
                let checksum = *checksum.get_or_insert_with(|| crc32fast::hash(self.data));
                let fallback = weaken(&mut record, (entries.len() / entry_size) as u32, checksum);
                fallback.write(&mut entries, entry_size, strings);
            }
            numbers[index] = (entries.len() / entry_size) as u32;
            if let (Binding::Weak, Some(fallback)) = (symbol.binding, symbol.fallback) {
                fallback_fields.push((entries.len() + entry_size, fallback));
            }
            record.write(&mut entries, entry_size, strings);
        }
        for (field, fallback) in fallback_fields {
            entries[field..][..4].copy_from_slice(&numbers[fallback].to_le_bytes());
        }
        Table { count: (entries.len() / entry_size) as u32, entries, numbers }
    }

    fn edited_record<'r>(&self, old: &Record<'r>, symbol: &Symbol, contents: &Contents, numbers: &[u32]) -> Record<'r> {
        let mut record = Record { name: symbol.name.to_vec().into(), ..old.clone() };
        let was_local = !matches!(old.class, pe::IMAGE_SYM_CLASS_EXTERNAL | pe::IMAGE_SYM_CLASS_WEAK_EXTERNAL);
        if was_local != (symbol.binding == Binding::Local) {
            record.class = if was_local { pe::IMAGE_SYM_CLASS_EXTERNAL } else { pe::IMAGE_SYM_CLASS_STATIC };
            record.auxiliary = Auxiliary::None;
            if let Some(fallback) = symbol.fallback.and_then(|fallback| self.symbols[fallback].as_ref()) {
                (record.section, record.value) = (fallback.section, fallback.value);
            }
        }
        let Some(index) = self.section_of(&record) else { return record };
        record.section = numbers[index] as i32;
        if let (Auxiliary::Section(entry), None) = (&mut record.auxiliary, &self.image) {
            let section = &contents.sections[index];
            let parent = section.parent.map_or(0, |parent| numbers[parent]);
            entry.number.set(LE, parent as u16);
            entry.high_number.set(LE, (parent >> 16) as u16);
            if section.size != u64::from(self.sections[index].size_of_raw_data.get(LE)) {
                entry.length.set(LE, section.size as u32);
            }
            record.name = section.name.to_vec().into();
        }
        record
    }
}

/// Makes the symbol a weak one whose fallback has this index, and returns the fallback.
fn weaken<'a>(record: &mut Record<'a>, index: u32, checksum: u32) -> Record<'a> {
    let name = [b".weak.", &*record.name, format!(".{checksum:08x}").as_bytes()].concat();
    let section = if record.section == pe::IMAGE_SYM_UNDEFINED { pe::IMAGE_SYM_ABSOLUTE } else { record.section };
    let fallback = Record { name: name.into(), section, ..record.clone() };
    (record.class, record.section, record.value) = (pe::IMAGE_SYM_CLASS_WEAK_EXTERNAL, pe::IMAGE_SYM_UNDEFINED, 0);
    record.auxiliary = Auxiliary::Weak { fallback: index, search: pe::IMAGE_WEAK_EXTERN_SEARCH_NOLIBRARY };
    fallback
}

impl Record<'_> {
    fn write(&self, out: &mut Vec<u8>, entry_size: usize, strings: &mut Strings) {
        let mut auxiliary = match self.auxiliary {
            Auxiliary::None => Vec::new(),
            Auxiliary::File(name) => name.iter().copied().take(entry_size * usize::from(u8::MAX)).collect(),
            Auxiliary::Section(entry) => pod::bytes_of(&entry).to_vec(),
            Auxiliary::Weak { fallback, search } => [fallback, search].into_iter().flat_map(u32::to_le_bytes).collect(),
        };
        crate::model::pad(&mut auxiliary, entry_size);
        let section_size = if entry_size == pe::IMAGE_SIZEOF_SYMBOL { 2 } else { 4 };
        out.extend(strings.symbol_name(&self.name));
        out.extend(self.value.to_le_bytes());
        out.extend(&self.section.to_le_bytes()[..section_size]);
        out.extend(self.typ.to_le_bytes());
        out.extend([self.class, (auxiliary.len() / entry_size) as u8]);
        out.extend(auxiliary);
    }
}
