//! `-flto`: what the link needs of the objects that hold modules, and putting the optimized objects in their places.

use crate::model::{ChunkId, Definition, Linker, ObjectId, Retention, SymbolId};
use crate::resolve::IMPORT_PREFIX;
use anyhow::Result;
use gantry_link_core::whole_program::{
    self, File, Optimizer, Program, Resolution, Revived, find_carriers, used_by_script,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// The linker looks these up without asking for them.
const KNOWN_BY_NAME: [&str; 4] = ["_tls_used", "_tls_start", "_load_config_used", "_pei386_runtime_relocator"];

pub(crate) type Loaded<'a> = whole_program::Loaded<'a, ObjectId, SymbolId>;
type Carrier<'a> = whole_program::Carrier<'a, ObjectId, SymbolId>;

impl<'a> Linker<'a> {
    pub fn optimize_whole_program(&mut self, optimizer: Option<Optimizer>) -> Result<()> {
        if self.loaded.iter().all(|loaded| loaded.module.is_none()) {
            return Ok(());
        }
        let mut needed = self.named_by_options();
        let carriers = self.take_carriers(optimizer.is_some(), &mut needed)?;
        let Some(optimizer) = optimizer.filter(|_| !carriers.is_empty()) else { return Ok(()) };
        let objects = optimizer(&self.describe_program(&carriers, &needed))?;

        let replacements = whole_program::replacements(carriers, objects, self.store, &mut needed);
        let lost = self.replace_objects(&replacements, needed)?;
        self.search_archives()?;

        let mut revived: Vec<&[u8]> = lost.into_iter().filter(|name| self.is_named(name)).collect();
        // A member that only the new code needs has missed the optimizer.
        for late in self.take_carriers(true, &mut FxHashSet::default())?.iter().filter(|late| late.stored.is_slim) {
            let symbols = late.globals.iter().map(|id| &self[*id]);
            revived.extend(symbols.filter(|symbol| symbol.object == late.object).map(|symbol| symbol.name));
        }
        Revived::check(revived)
    }

    fn is_named(&self, name: &[u8]) -> bool {
        self.globals.contains_key(name) || self.globals.contains_key(&*[IMPORT_PREFIX, name].concat())
    }

    fn named_by_options(&self) -> FxHashSet<SymbolId> {
        let mut names: Vec<String> = self.options.undefined.clone();
        names.extend(used_by_script(&self.script).into_iter().chain(KNOWN_BY_NAME).map(str::to_owned));
        names.extend(self.options.wrapped.iter().flat_map(|name| [name.clone(), format!("__wrap_{name}")]));
        names.extend(self.alternate_names.iter().flat_map(|(name, fallback, _)| [name.clone(), fallback.clone()]));
        let imported = self.globals.keys().filter_map(|name| name.strip_prefix(IMPORT_PREFIX));
        let names = names.iter().map(String::as_bytes).chain(imported);

        let mut named: FxHashSet<SymbolId> = names.filter_map(|name| self.globals.get(name).copied()).collect();
        named.extend(self.roots.iter().map(|(symbol, _)| *symbol));
        named.extend(self.symbols.iter().filter_map(|symbol| match symbol.definition {
            Definition::Weak(fallback) => Some(fallback),
            _ => None,
        }));
        named
    }

    /// Adds to `needed` what the other objects name.
    fn take_carriers(&mut self, optimizes: bool, needed: &mut FxHashSet<SymbolId>) -> Result<Vec<Carrier<'a>>> {
        let loaded = std::mem::take(&mut self.loaded);
        find_carriers(loaded, optimizes, |id| self[*id].is_global, needed)
    }

    fn describe_program(&self, carriers: &[Carrier<'a>], needed: &FxHashSet<SymbolId>) -> Program<'a> {
        let options = &self.options;
        let numbers: FxHashMap<ObjectId, usize> = carriers.iter().map(|carrier| carrier.object).zip(0..).collect();
        let keeps_all = options.is_partial || self.exports_all();
        let is_wrapped = |name: &[u8]| options.wrapped.iter().any(|wrapped| wrapped.as_bytes() == name);
        let resolve = |id: SymbolId| {
            let symbol = &self[id];
            Resolution {
                definer: numbers.get(&symbol.object).copied().filter(|_| !self.lacks_definition(id)),
                is_needed: keeps_all || needed.contains(&id),
                may_be_replaced: options.is_partial,
                is_redirected: is_wrapped(symbol.name.strip_prefix(b"__real_").unwrap_or(symbol.name)),
            }
        };
        let is_executable = !options.is_dll && !options.is_partial;
        let mut program = Program { files: Vec::new(), symbols: FxHashMap::default(), is_executable };
        for Carrier { object, stored, globals } in carriers {
            for &id in globals {
                program.symbols.entry(self[id].name).or_insert_with(|| resolve(id));
            }
            let names = globals.iter().map(|id| self[*id].name).collect();
            program.files.push(File { name: self[*object].origin.to_string(), stored: *stored, names });
        }
        program
    }

    /// Gives the names that have lost their definitions.
    fn replace_objects(
        &mut self,
        replacements: &[(Carrier<'a>, &'a [u8])],
        mut needed: FxHashSet<SymbolId>,
    ) -> Result<Vec<&'a [u8]>> {
        let places = self.discard_chunks(&replacements.iter().map(|(carrier, _)| carrier.object).collect());
        let mut withdrawn = Vec::new();
        for &id in replacements.iter().flat_map(|(carrier, _)| &carrier.globals) {
            let stays = match self[id].definition {
                Definition::At { chunk, .. } => self[chunk].retention != Retention::Discarded,
                // It may have its size from another object.
                Definition::Common { .. } => needed.contains(&id),
                _ => self.lacks_definition(id),
            };
            if !stays && places.contains_key(&self[id].object) {
                self[id].definition = Definition::Undefined;
                withdrawn.push(id);
            }
        }
        for (carrier, data) in replacements {
            let first = self.chunks.len() as u32;
            self.read_binary(carrier.object, data)?;
            let place = places[&carrier.object];
            self.stand_ins.extend((first..self.chunks.len() as u32).map(|chunk| (ChunkId(chunk), place)));
        }
        needed.extend(std::mem::take(&mut self.loaded).into_iter().flat_map(|loaded| loaded.symbols));

        withdrawn.retain(|id| self[*id].definition == Definition::Undefined);
        for &id in withdrawn.iter().filter(|id| !needed.contains(id)) {
            let name = self[id].name;
            self.globals.remove(name);
            // Nothing lists or looks for a local symbol in a chunk that is gone.
            let gone = Definition::At { chunk: places[&self[id].object], offset: 0 };
            (self[id].definition, self[id].is_global) = (gone, false);
        }
        Ok(withdrawn.into_iter().map(|id| self[id].name).collect())
    }

    /// Gives one of the discarded chunks of each object.
    fn discard_chunks(&mut self, objects: &FxHashSet<ObjectId>) -> FxHashMap<ObjectId, ChunkId> {
        let mut places = FxHashMap::default();
        for id in self.chunk_ids() {
            let chunk = &mut self[id];
            // Other objects have given up their own copies of these pointers.
            let is_shared = chunk.name.starts_with(b".rdata$.refptr.");
            if objects.contains(&chunk.object) && !is_shared {
                (chunk.name, chunk.retention) = (b"", Retention::Discarded);
                places.entry(chunk.object).or_insert(id);
            }
        }
        places
    }

    /// Sections are laid out by this. An optimized object takes the place of the one that it stands for.
    pub fn place_of(&self, chunk: ChunkId) -> ChunkId {
        self.stand_ins.get(&chunk).copied().unwrap_or(chunk)
    }
}
