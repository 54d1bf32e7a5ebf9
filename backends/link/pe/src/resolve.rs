//! Giving every global symbol its one definition.

use crate::model::{Chunk, Definition, LINKER, Linker, ObjectId, READ_ONLY, Relocation, SymbolId, ZEROED, text};
use anyhow::Result;
use gantry_link_core::command_line::number;
use gantry_link_core::messages::{duplicate, fail_on};
use gantry_link_core::resolution::{Outcome, Strength, contest};
use gantry_link_core::whole_program::Optimizer;
use object::pe;

pub(crate) const IMPORT_PREFIX: &[u8] = b"__imp_";

impl<'a> Linker<'a> {
    pub fn global(&mut self, name: &'a [u8]) -> SymbolId {
        if let Some(symbol) = self.globals.get(name) {
            return *symbol;
        }
        let symbol = self.add_local(name, Definition::Undefined, LINKER);
        self[symbol].is_global = true;
        self.globals.insert(name, symbol);
        symbol
    }

    /// The symbol, for which archives will be searched.
    pub fn want(&mut self, name: &'a [u8]) -> SymbolId {
        let symbol = self.global(name);
        if !std::mem::replace(&mut self[symbol].is_wanted, true) {
            self.wanted.push(symbol);
        }
        symbol
    }

    /// What an object's undefined symbol means, after `--wrap`.
    pub fn reference(&mut self, name: &'a [u8]) -> SymbolId {
        let is_wrapped = |name: &[u8]| self.options.wrapped.iter().any(|wrapped| wrapped.as_bytes() == name);
        let (prefix, plain) = name.strip_prefix(IMPORT_PREFIX).map_or((&b""[..], name), |plain| (IMPORT_PREFIX, plain));
        let name = match plain.strip_prefix(b"__real_") {
            Some(real) if is_wrapped(real) => self.store.join(&[prefix, real]),
            _ if is_wrapped(plain) => self.store.join(&[prefix, b"__wrap_", plain]),
            _ => name,
        };
        self.want(name)
    }

    /// A symbol that must be defined, and is kept.
    pub fn require(&mut self, name: &str, reason: &'static str) -> SymbolId {
        let symbol = self.want(self.store.join(&[name.as_bytes()]));
        self.roots.push((symbol, reason));
        symbol
    }

    pub fn add_alias(&mut self, name: &str, target: &str, object: ObjectId) {
        let definition = match number(target) {
            Ok(value) => Definition::Absolute(value),
            Err(_) => Definition::Weak(self.want(self.store.join(&[target.as_bytes()]))),
        };
        let symbol = self.global(self.store.join(&[name.as_bytes()]));
        self.define(symbol, definition, object);
    }

    pub fn define(&mut self, symbol: SymbolId, new: Definition, object: ObjectId) {
        let old = self[symbol].definition;
        let replaces = match contest(strength(old), strength(new)) {
            Outcome::TakeNew => true,
            Outcome::KeepOld => matches!(new, Definition::Weak(_)) && self.lacks_definition(symbol),
            Outcome::MergeCommons => common_size(new) > common_size(old),
            Outcome::Duplicate => {
                if old != new && !self.options.allow_duplicates {
                    let (first, second) = (self[self[symbol].object].origin, self[object].origin);
                    self.errors.push(duplicate(&text(self[symbol].name), first, second));
                }
                false
            }
        };
        if replaces {
            (self[symbol].definition, self[symbol].object) = (new, object);
        }
    }

    /// A weak reference falls back to address zero, and does not stand in the way of an archive's definition.
    pub fn lacks_definition(&self, symbol: SymbolId) -> bool {
        match self[symbol].definition {
            Definition::Weak(fallback) => self[fallback].definition == Definition::Absolute(0),
            definition => definition == Definition::Undefined,
        }
    }

    pub fn resolve(&mut self, optimizer: Option<Optimizer>) -> Result<()> {
        self.add_command_line_symbols();
        self.define_linker_symbols();
        self.take_load_configuration()?;
        self.search_archives()?;
        while self.apply_alternate_names() {
            self.search_archives()?;
        }
        self.optimize_whole_program(optimizer)?;
        self.delay_imports()?;
        self.end_delay_descriptors();
        self.insert_sections()?;
        self.allocate_commons();
        self.settle_weak_symbols();
        self.bridge_imports();
        Ok(())
    }

    fn add_command_line_symbols(&mut self) {
        self.require_entry();
        for name in std::mem::take(&mut self.options.required) {
            self.require(&name, "--require-defined");
        }
        for (name, target) in std::mem::take(&mut self.options.aliases) {
            self.add_alias(&name, &target, LINKER);
        }
    }

    /// Loads members until nothing that is wanted is on offer. A symbol's counterpart is a last resort.
    pub fn search_archives(&mut self) -> Result<()> {
        loop {
            let before = (self.objects.len(), self.chunks.len(), self.searched.len());
            self.load_default_libraries()?;
            let mut next = 0;
            while let Some(&symbol) = self.wanted.get(next) {
                next += 1;
                if self.lacks_definition(symbol) {
                    self.report.has_looked_back |= self.first_archive_with(self[symbol].name).is_some();
                    self.take_offer(self[symbol].name)?;
                }
            }
            for symbol in self.undefined_symbols() {
                let other = self.counterpart(symbol);
                if self.placed(other).is_none() && self.default_libraries.is_empty() {
                    self.take_offer(other)?;
                }
            }
            if before == (self.objects.len(), self.chunks.len(), self.searched.len())
                && self.default_libraries.is_empty()
            {
                return fail_on(&self.errors);
            }
        }
    }

    /// Gives the fallbacks to the symbols that no object or library defines. Says whether there were any.
    fn apply_alternate_names(&mut self) -> bool {
        let mut names = std::mem::take(&mut self.alternate_names);
        let is_lacking = |name: &String| {
            self.globals.get(name.as_bytes()).is_some_and(|symbol| self[*symbol].definition == Definition::Undefined)
        };
        let due: Vec<_> = names.extract_if(.., |(name, ..)| is_lacking(name)).collect();
        self.alternate_names = names;
        due.iter().for_each(|(name, fallback, object)| self.add_alias(name, fallback, *object));
        !due.is_empty()
    }

    fn undefined_symbols(&self) -> Vec<SymbolId> {
        self.wanted.iter().copied().filter(|symbol| self[*symbol].definition == Definition::Undefined).collect()
    }

    /// `__imp_name` for `name`, and the other way round.
    fn counterpart(&self, symbol: SymbolId) -> &'a [u8] {
        let name = self[symbol].name;
        name.strip_prefix(IMPORT_PREFIX).unwrap_or_else(|| self.store.join(&[IMPORT_PREFIX, name]))
    }

    fn allocate_commons(&mut self) {
        for symbol in self.symbol_ids() {
            let Definition::Common { size } = self[symbol].definition else { continue };
            let stated = self.common_alignments.get(self[symbol].name).copied().unwrap_or(1);
            let alignment = size.min(32).next_power_of_two().max(stated);
            let object = self[symbol].object;
            let chunk = self.add_chunk(Chunk { size, object, ..Chunk::new(b".bss", ZEROED, alignment, Vec::new()) });
            self[symbol].definition = Definition::At { chunk, offset: 0 };
        }
    }

    fn settle_weak_symbols(&mut self) {
        const LONGEST_CHAIN: usize = 64;
        for symbol in self.symbol_ids() {
            let chain = std::iter::successors(Some(self[symbol].definition), |definition| match definition {
                Definition::Weak(fallback) => Some(self[*fallback].definition),
                _ => None,
            });
            self[symbol].definition = match chain.take(LONGEST_CHAIN).last() {
                Some(Definition::Weak(_)) | None => Definition::Undefined,
                Some(definition) => definition,
            };
        }
    }

    /// Serves a `dllimport` reference with a local definition, and a plain reference with a DLL's variable.
    fn bridge_imports(&mut self) {
        for symbol in self.undefined_symbols() {
            let Some(target) = self.placed(self.counterpart(symbol)) else { continue };
            if self[symbol].name.starts_with(IMPORT_PREFIX) {
                let mut pointer = Chunk::new(b".rdata", READ_ONLY, 8, &[0; 8]);
                pointer.relocations.push(Relocation { offset: 0, kind: pe::IMAGE_REL_AMD64_ADDR64, target });
                self[symbol].definition = Definition::At { chunk: self.add_chunk(pointer), offset: 0 };
            } else if !self.options.no_auto_import {
                (self[symbol].definition, self[symbol].is_auto_imported) = (self[target].definition, true);
                // Compilers reach an outside variable through a pointer of this name, which the import already is.
                if let Some(pointer) = self.placed(&[b".refptr.", self[symbol].name].concat()) {
                    self[pointer].definition = self[target].definition;
                }
            }
        }
    }
}

fn strength(definition: Definition) -> Strength {
    match definition {
        Definition::Undefined => Strength::Undefined,
        Definition::Weak(_) => Strength::Weak,
        Definition::Common { .. } => Strength::Common,
        Definition::At { .. } | Definition::Absolute(_) | Definition::ImageBase => Strength::Strong,
    }
}

fn common_size(definition: Definition) -> u32 {
    if let Definition::Common { size } = definition { size } else { 0 }
}
