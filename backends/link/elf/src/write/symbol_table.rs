//! `.symtab`, and the form that a symbol has in either table.

use super::FileSection;
use crate::bytes::{Append, StringTable};
use crate::model::{ALLOCATED, Definition, Link, NO_SYMBOL, OutputId, SectionId, Symbol, SymbolId, THREAD_LOCAL};
use crate::options::KeptLocals;
use anyhow::{Context, Result};
use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use gantry_link_core::whole_program::SHARED_PREFIX;
use object::elf;
use rustc_hash::FxHashSet;

const SHN_X86_64_LARGE_COMMON: u16 = 0xff02;

#[derive(Clone, Copy)]
pub(crate) struct SymbolEntry {
    pub kind: u8,
    pub binding: u8,
    pub other: u8,
    pub home: Home,
    pub value: u64,
    pub size: u64,
}

#[derive(Clone, Copy)]
pub(crate) enum Home {
    /// One of the reserved indices, such as `SHN_ABS`.
    Special(u16),
    Section(OutputId, u32),
}

#[derive(Default)]
pub(super) struct SymbolTable {
    /// The index of its section header.
    pub index: u32,
    pub indices: SecondaryMap<SymbolId, u32>,
    pub section_symbols: SecondaryMap<OutputId, u32>,
    entries: Vec<u8>,
    strings: StringTable,
    /// Each symbol's section index, if any is too large for its entry.
    large_indices: Option<Vec<u8>>,
    first_global: u32,
}

impl SymbolEntry {
    pub const SIZE: u64 = 24;

    pub fn write(&self, name: u32, bytes: &mut Vec<u8>) {
        bytes.add_u32(name);
        bytes.extend([self.binding << 4 | self.kind, self.other]);
        bytes.add_u16(match self.home {
            Home::Special(index) => index,
            Home::Section(_, index) if index < elf::SHN_LORESERVE.into() => index as u16,
            Home::Section(..) => elf::SHN_XINDEX,
        });
        bytes.add_u64(self.value);
        bytes.add_u64(self.size);
    }
}

impl SymbolTable {
    /// Zero if the output is stripped.
    pub fn header_index(&self) -> u32 {
        if self.entries.is_empty() { 0 } else { self.index }
    }

    fn len(&self) -> u32 {
        (self.entries.len() as u64 / SymbolEntry::SIZE) as u32
    }

    fn add(&mut self, name: &[&[u8]], entry: SymbolEntry) -> u32 {
        entry.write(self.strings.add(name), &mut self.entries);
        if let Some(indices) = &mut self.large_indices {
            indices.add_u32(match entry.home {
                Home::Section(_, index) if index >= elf::SHN_LORESERVE.into() => index,
                _ => 0,
            });
        }
        self.len() - 1
    }

    pub fn into_sections(self) -> Vec<FileSection> {
        if self.entries.is_empty() {
            return Vec::new();
        }
        let symbols = FileSection::table(b".symtab", elf::SHT_SYMTAB, SymbolEntry::SIZE, self.entries);
        let symbols = FileSection { link: self.index + 1, info: self.first_global, ..symbols };
        let strings = FileSection::table(b".strtab", elf::SHT_STRTAB, 0, self.strings.bytes);
        let large_indices =
            self.large_indices.map(|bytes| FileSection::table(b".symtab_shndx", elf::SHT_SYMTAB_SHNDX, 4, bytes));
        [symbols, strings]
            .into_iter()
            .chain(large_indices.map(|table| FileSection { link: self.index, ..table }))
            .collect()
    }
}

impl Link<'_> {
    pub fn symbol_entry(&self, symbol: &Symbol) -> SymbolEntry {
        let mut value = self.definition_address(symbol);
        let home = match symbol.definition {
            Definition::Undefined | Definition::Imported => Home::Special(elf::SHN_UNDEF),
            Definition::Absolute | Definition::Computed { is_address: false, .. } => Home::Special(elf::SHN_ABS),
            Definition::Common { is_large } => {
                value = symbol.value;
                Home::Special(if is_large { SHN_X86_64_LARGE_COMMON } else { elf::SHN_COMMON })
            }
            Definition::In(section) => self.home_of_section(section),
            Definition::Computed { output, .. } => self.home(output, value),
        };
        if symbol.kind == elf::STT_TLS && symbol.is_defined() && !self.options.is_partial() {
            value = value.wrapping_sub(self.tables.thread_block.start);
        }
        let Symbol { mut kind, binding, other, mut size, .. } = *symbol;
        if !symbol.is_defined() {
            (kind, size) = (if symbol.is_function() { elf::STT_FUNC } else { kind }, 0);
        }
        SymbolEntry { kind, binding, other, home, value, size }
    }

    pub fn home_of_section(&self, id: SectionId) -> Home {
        self.home(self.sections[id].output, self.sections[id].address)
    }

    /// An address whose output section is empty, or that has none, belongs to the nearest one.
    fn home(&self, output: Option<OutputId>, address: u64) -> Home {
        let nearest = || {
            let in_memory = self
                .outputs
                .iter()
                .filter(|(_, output)| output.is_kept && output.has(ALLOCATED) && !output.has(THREAD_LOCAL));
            let distance =
                in_memory.map(|(id, output)| (output.address > address, output.address.abs_diff(address), id));
            distance.min().map(|(.., id)| id).filter(|_| !self.options.is_partial())
        };
        let found = output.filter(|id| self.outputs[*id].is_kept).or_else(nearest);
        found.map_or(Home::Special(elf::SHN_ABS), |id| Home::Section(id, self.outputs[id].index))
    }

    /// `index` is that of the table's own header.
    pub(super) fn symbol_table(&self, outputs: &[OutputId], index: u32) -> Result<SymbolTable> {
        let mut table = SymbolTable { index, ..SymbolTable::default() };
        let contents = &self.options.contents;
        if contents.strips_symbols && !self.options.keeps_relocations() {
            return Ok(table);
        }
        table.large_indices = (index >= elf::SHN_LORESERVE.into()).then(Vec::new);
        let blank = SymbolEntry {
            kind: 0,
            binding: elf::STB_LOCAL,
            other: 0,
            home: Home::Special(elf::SHN_UNDEF),
            value: 0,
            size: 0,
        };
        table.add(&[], blank);
        for &id in outputs.iter().filter(|_| self.options.keeps_relocations()) {
            let (home, value) = (Home::Section(id, self.outputs[id].index), self.outputs[id].address);
            table.section_symbols[id] = table.add(&[], SymbolEntry { kind: elf::STT_SECTION, home, value, ..blank });
        }
        let list = contents
            .retained_symbols
            .as_ref()
            .map(|path| std::fs::read(path).with_context(|| format!("cannot read '{}'", path.display())));
        let list = list.transpose()?;
        let retained: Option<FxHashSet<&[u8]>> =
            list.as_ref().map(|list| list.split(u8::is_ascii_whitespace).collect());
        let referenced = self.symbols_in_kept_relocations();
        let is_kept = |(id, symbol): &(SymbolId, &Symbol)| {
            let is_wanted =
                retained.as_ref().is_none_or(|names| names.contains(symbol.name)) && self.is_worth_listing(*id, symbol);
            let is_nameless = *id == NO_SYMBOL || symbol.kind == elf::STT_SECTION || self.is_dropped(symbol);
            !is_nameless && (is_wanted || referenced.contains(*id))
        };
        let kept = self.symbols.iter().filter(is_kept);
        let (locals, others): (Vec<_>, Vec<_>) = kept.partition(|(_, symbol)| !symbol.is_global());
        let (localized, globals): (Vec<_>, Vec<_>) =
            others.into_iter().partition(|(_, symbol)| self.becomes_local(symbol));

        for (id, symbol) in locals {
            table.indices[id] = table.add(&[symbol.name], self.symbol_entry(symbol));
        }
        // Or debuggers would take what follows for the last file's own.
        if !localized.is_empty() && table.len() > 1 {
            table.add(&[], SymbolEntry { kind: elf::STT_FILE, home: Home::Special(elf::SHN_ABS), ..blank });
        }
        for (id, symbol) in localized {
            let entry = SymbolEntry { binding: elf::STB_LOCAL, other: symbol.other & !3, ..self.symbol_entry(symbol) };
            table.indices[id] = table.add(&self.name_with_version(symbol), entry);
        }
        table.first_global = table.len();
        for (id, symbol) in globals {
            table.indices[id] = table.add(&self.name_with_version(symbol), self.symbol_entry(symbol));
        }
        Ok(table)
    }

    fn becomes_local(&self, symbol: &Symbol) -> bool {
        !self.options.is_partial() && symbol.is_defined() && (symbol.is_hidden() || symbol.is_localized)
    }

    fn is_worth_listing(&self, id: SymbolId, symbol: &Symbol) -> bool {
        let contents = &self.options.contents;
        if symbol.is_global() {
            let is_used =
                self.tables.used_imports.contains(id) || symbol.is_referenced && !self.options.layout.gc_sections;
            let is_second_name = symbol.name.starts_with(SHARED_PREFIX.as_bytes());
            return !contents.strips_symbols && !is_second_name && (symbol.is_defined() || is_used);
        }
        let is_stated = symbol.is_defined() && self.objects[symbol.object].locals.contains(&id.index());
        match contents.kept_locals {
            _ if contents.strips_symbols || !is_stated => false,
            KeptLocals::All => true,
            KeptLocals::Named => !symbol.name.is_empty() && !symbol.name.starts_with(b".L"),
            KeptLocals::None => false,
        }
    }

    fn symbols_in_kept_relocations(&self) -> EntitySet<SymbolId> {
        let mut referenced = EntitySet::new();
        if self.options.keeps_relocations() {
            let live = self.sections.values().filter(|section| section.is_live());
            referenced.extend(live.flat_map(|section| &section.relocations).map(|relocation| relocation.symbol));
            referenced.extend(self.kept_groups().into_iter().map(|group| self.groups[group].signature));
        }
        referenced
    }

    fn name_with_version<'s>(&'s self, symbol: &'s Symbol) -> [&'s [u8]; 3] {
        let imported = symbol.import.and_then(|import| self.libraries[import.library].version_of(import.index));
        match symbol.version.or(imported) {
            Some(version) => [symbol.name, if symbol.is_default_version { b"@@" } else { b"@" }, version],
            None => [symbol.name, b"", b""],
        }
    }
}
