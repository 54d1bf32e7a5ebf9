//! `-flto`: what the link needs of the objects that hold modules, and putting the optimized objects in their places.

use super::Resolver;
use crate::exports::ExportRules;
use crate::model::{Definition, Object, ObjectId, State, Symbol, SymbolId};
use anyhow::Result;
use cranelift_entity::EntitySet;
use gantry_link_core::whole_program::{
    self, File, Optimizer, Program, Resolution, Revived, find_carriers, used_by_script,
};
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) type Loaded<'a> = whole_program::Loaded<'a, ObjectId, SymbolId>;
type Carrier<'a> = whole_program::Carrier<'a, ObjectId, SymbolId>;

impl<'a> Resolver<'a> {
    pub(super) fn optimize_whole_program(&mut self, optimizer: Option<Optimizer>) -> Result<()> {
        if self.loaded.iter().all(|loaded| loaded.module.is_none()) {
            return Ok(());
        }
        let mut needed = self.named_by_options();
        let carriers = self.take_carriers(optimizer.is_some(), &mut needed)?;
        let Some(optimizer) = optimizer.filter(|_| !carriers.is_empty()) else { return Ok(()) };
        let objects = optimizer(&self.describe_program(&carriers, &needed))?;

        let replacements = whole_program::replacements(carriers, objects, self.store, &mut needed);
        self.first_optimized_symbol = Some(self.link.symbols.next_key());
        let lost = self.replace_objects(&replacements, needed)?;
        self.ask_suppliers_again()?;
        self.load_dependencies()?;

        let mut revived: Vec<&[u8]> = lost.into_iter().filter(|name| self.link.find(name).is_some()).collect();
        // A member that only the new code needs has missed the optimizer.
        for late in self.take_carriers(true, &mut EntitySet::new())?.iter().filter(|late| late.stored.is_slim) {
            let symbols = late.globals.iter().map(|id| &self.link.symbols[*id]);
            revived.extend(symbols.filter(|symbol| symbol.object == late.object).map(|symbol| symbol.name));
        }
        Revived::check(revived)
    }

    fn named_by_options(&self) -> EntitySet<SymbolId> {
        let mut named = self.link.named_roots();
        named.extend(used_by_script(&self.script).into_iter().filter_map(|name| self.link.find(name)));
        for name in &self.options.symbols.wrapped {
            named.extend([name.clone(), format!("__wrap_{name}")].iter().filter_map(|name| self.link.find(name)));
        }
        let mut set = EntitySet::new();
        set.extend(named);
        set
    }

    /// Adds to `needed` what the other objects name.
    fn take_carriers(&mut self, optimizes: bool, needed: &mut EntitySet<SymbolId>) -> Result<Vec<Carrier<'a>>> {
        let loaded = std::mem::take(&mut self.loaded);
        find_carriers(loaded, optimizes, |id| self.link.symbols[*id].is_global(), needed)
    }

    fn describe_program(&self, carriers: &[Carrier<'a>], needed: &EntitySet<SymbolId>) -> Program<'a> {
        let (link, options) = (&self.link, self.options);
        let rules = ExportRules::new(link, &self.script.versions);
        let numbers: FxHashMap<ObjectId, usize> = carriers.iter().map(|carrier| carrier.object).zip(0..).collect();
        // A script may find anything by its section.
        let keeps_all = options.is_partial() || self.has_main_script || options.layout.gc_keeps_exported;
        let is_wrapped = |name: &[u8]| options.symbols.wrapped.iter().any(|wrapped| wrapped.as_bytes() == name);
        let resolve = |id: SymbolId| {
            let symbol = &link.symbols[id];
            let export = if symbol.is_defined() { rules.of(link, symbol) } else { Default::default() };
            let is_wrapped = is_wrapped(symbol.name.strip_prefix(b"__real_").unwrap_or(symbol.name));
            Resolution {
                definer: numbers.get(&symbol.object).copied().filter(|_| symbol.is_defined()),
                is_needed: keeps_all || needed.contains(id) || export.is_exported || symbol.version.is_some(),
                may_be_replaced: options.is_partial() || export.is_preemptible,
                is_redirected: is_wrapped || symbol.is_assigned_by_script || symbol.version.is_some(),
            }
        };
        let mut program =
            Program { files: Vec::new(), symbols: FxHashMap::default(), is_executable: options.is_program() };
        for Carrier { object, stored, globals } in carriers {
            let mut names = Vec::new();
            for &id in globals.iter().filter(|id| link.find(link.symbols[**id].name) == Some(**id)) {
                let name = link.symbols[id].name;
                program.symbols.entry(name).or_insert_with(|| resolve(id));
                names.push(name);
            }
            program.files.push(File { name: link.objects[*object].origin.to_string(), stored: *stored, names });
        }
        program
    }

    /// Gives the names that have lost their definitions.
    fn replace_objects(
        &mut self,
        replacements: &[(Carrier<'a>, &'a [u8])],
        mut needed: EntitySet<SymbolId>,
    ) -> Result<Vec<&'a [u8]>> {
        let replaced: FxHashSet<ObjectId> = replacements.iter().map(|(carrier, _)| carrier.object).collect();
        self.discard_sections(&replaced);
        let named: Vec<SymbolId> = replacements.iter().flat_map(|(carrier, _)| &carrier.globals).copied().collect();
        let mut withdrawn = Vec::new();
        for &id in &named {
            let symbol = &mut self.link.symbols[id];
            // It may have its size from another object.
            let stays_common = matches!(symbol.definition, Definition::Common { .. }) && needed.contains(id);
            if symbol.is_defined() && replaced.contains(&symbol.object) && !stays_common {
                (symbol.definition, symbol.is_wanted) = (Definition::Undefined, true);
                withdrawn.push(id);
            }
        }
        for (carrier, data) in replacements {
            let Object { origin, position, .. } = self.link.objects[carrier.object];
            self.link.objects[carrier.object] = Object::new(origin, position);
            self.read_object(carrier.object, data).map_err(|error| origin.explain(error))?;
        }
        needed.extend(std::mem::take(&mut self.loaded).into_iter().flat_map(|loaded| loaded.symbols));

        let lost = withdrawn.into_iter().map(|id| &self.link.symbols[id]).filter(|symbol| !symbol.is_defined());
        let lost = lost.map(|symbol| symbol.name).collect();
        named.into_iter().filter(|id| !needed.contains(*id)).for_each(|id| self.retire(id));
        Ok(lost)
    }

    fn discard_sections(&mut self, objects: &FxHashSet<ObjectId>) {
        let link = &mut self.link;
        for section in link.sections.values_mut().filter(|section| objects.contains(&section.object)) {
            (section.state, section.relocations) = (State::Discarded, Vec::new());
        }
        let is_kept = |group| link.groups[group].members.iter().all(|id| !objects.contains(&link.sections[*id].object));
        self.signatures.retain(|_, group| group.is_none_or(is_kept));
    }

    /// Takes a symbol that nothing names any more out of the link.
    fn retire(&mut self, id: SymbolId) {
        let symbol = &mut self.link.symbols[id];
        let is_unused = !symbol.is_defined() && !symbol.is_needed_by_library && !symbol.is_assigned_by_script;
        if is_unused && symbol.version.is_none() {
            self.link.globals.remove(symbol.name);
            *symbol = Symbol::local(symbol.name, Definition::Absolute, 0, symbol.object);
        }
    }
}
