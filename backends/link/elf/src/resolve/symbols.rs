//! What each reference and each definition does to a global symbol.

use super::Resolver;
use crate::model::{Definition, Import, LINKER, LibraryId, Symbol, SymbolId};
use gantry_link_core::messages::{duplicate, text};
use gantry_link_core::resolution::{Outcome, Strength, contest};
use object::elf;

impl<'a> Resolver<'a> {
    /// A strong reference from an option or a script.
    pub(super) fn require(&mut self, name: &'a [u8]) -> SymbolId {
        self.refer(&Symbol { binding: elf::STB_GLOBAL, ..Symbol::local(name, Definition::Undefined, 0, LINKER) })
    }

    /// The name that an object's undefined symbol stands for, after `--wrap`.
    pub(super) fn wrapped(&self, name: &'a [u8]) -> &'a [u8] {
        let is_wrapped = |name: &[u8]| self.options.symbols.wrapped.iter().any(|wrapped| wrapped.as_bytes() == name);
        match name.strip_prefix(b"__real_") {
            Some(real) if is_wrapped(real) => real,
            _ if is_wrapped(name) => self.store.join(&[b"__wrap_", name]),
            _ => name,
        }
    }

    /// `stated` is the symbol as its object has it, with any version still in its name.
    pub(super) fn refer(&mut self, stated: &Symbol<'a>) -> SymbolId {
        let key = split_default_version(stated.name)
            .map_or(stated.name, |(name, version)| self.store.join(&[name, b"@", version]));
        let id = self.link.global(key);
        self.trace(stated, "reference to");
        let symbol = &mut self.link.symbols[id];
        let is_first = !std::mem::replace(&mut symbol.is_referenced, true);
        symbol.restrict(stated.visibility());
        if symbol.is_defined() {
            return id;
        }
        if symbol.object == LINKER {
            symbol.object = stated.object;
        }
        if !stated.is_weak() {
            symbol.binding = elf::STB_GLOBAL;
        }
        if symbol.definition == Definition::Imported && symbol.visibility() != elf::STV_DEFAULT {
            (symbol.definition, symbol.import, symbol.is_wanted) = (Definition::Undefined, None, false);
        }
        if symbol.definition == Definition::Undefined {
            symbol.kind = symbol.kind.max(stated.kind);
            symbol.other |= stated.other & !3;
        }
        if !symbol.is_weak() {
            self.want(id);
        } else if is_first {
            self.look_in_libraries(id);
        }
        id
    }

    /// Has archives searched for the symbol.
    pub(super) fn want(&mut self, id: SymbolId) {
        if !std::mem::replace(&mut self.link.symbols[id].is_wanted, true) {
            self.wanted.push(id);
            self.look_in_libraries(id);
        }
    }

    fn look_in_libraries(&mut self, id: SymbolId) {
        if !(0..self.link.needed.len()).any(|index| self.bind(id, self.link.needed[index])) {
            self.unbound.push(id);
        }
    }

    /// Gives the symbol the library's definition, if it has none or is only common. Returns whether the symbol has
    /// nothing more to ask of other libraries.
    pub(super) fn bind(&mut self, id: SymbolId, library_id: LibraryId) -> bool {
        let (symbol, library) = (&mut self.link.symbols[id], &self.link.libraries[library_id]);
        let is_common = matches!(symbol.definition, Definition::Common { .. });
        if symbol.definition != Definition::Undefined && !is_common {
            return true;
        }
        let Some(index) = library.definition_for(symbol) else { return false };
        let found = library.symbol(index);
        let size = found.st_size.get(object::LittleEndian);
        if is_common && library.is_zeroed(index) {
            symbol.size = symbol.size.max(size);
            return true;
        }
        (symbol.definition, symbol.import) = (Definition::Imported, Some(Import { library: library_id, index }));
        (symbol.kind, symbol.size, symbol.value) = (library.kind_of(index), size, 0);
        symbol.other |= found.st_other & !3;
        true
    }

    pub(super) fn define(&mut self, mut stated: Symbol<'a>) -> SymbolId {
        self.trace(&stated, "definition of");
        let default_version = split_default_version(stated.name);
        let id = self.link.global(default_version.map_or(stated.name, |(name, _)| name));
        let old = &self.link.symbols[id];
        stated.name = old.name;
        stated.version =
            default_version.map(|(_, version)| version).or(old.version.filter(|_| !old.is_default_version));
        stated.is_default_version = default_version.is_some();

        // One place under two names, or an absolute symbol that two files agree on.
        let is_same = (old.definition, old.value) == (stated.definition, stated.value)
            && !matches!(old.definition, Definition::Common { .. });
        let outcome = match contest(strength(old), strength(&stated)) {
            _ if is_same && stated.is_default_version && old.version.is_none() => Outcome::TakeNew,
            _ if is_same => Outcome::KeepOld,
            outcome => outcome,
        };
        self.check_definition(id, &stated, outcome);
        let symbol = &mut self.link.symbols[id];
        symbol.restrict(stated.visibility());
        match outcome {
            Outcome::KeepOld | Outcome::Duplicate => symbol.is_referenced = true,
            Outcome::MergeCommons => {
                (symbol.size, symbol.value) = (symbol.size.max(stated.size), symbol.value.max(stated.value))
            }
            Outcome::TakeNew => {
                let Symbol { is_referenced, is_needed_by_library, is_wanted, is_assigned_by_script, .. } = *symbol;
                stated.restrict(symbol.visibility());
                *symbol = Symbol { is_referenced, is_needed_by_library, is_wanted, is_assigned_by_script, ..stated };
                if let Definition::Common { .. } = symbol.definition {
                    (symbol.is_referenced, symbol.is_wanted) = (true, false);
                    self.want(id);
                }
            }
        }
        id
    }

    fn check_definition(&mut self, id: SymbolId, new: &Symbol<'a>, outcome: Outcome) {
        let old = &self.link.symbols[id];
        if !old.is_defined() {
            return;
        }
        let (first, second) = (self.link.objects[old.object].origin, self.link.objects[new.object].origin);
        let name = || self.link.name_of(old);
        let is_common = |symbol: &Symbol| matches!(symbol.definition, Definition::Common { .. });
        if outcome == Outcome::Duplicate && !self.options.symbols.allows_duplicates {
            self.errors.push(duplicate(&name(), first, second));
        } else if (old.kind == elf::STT_TLS) != (new.kind == elf::STT_TLS) {
            self.errors.push(format!("'{}' is thread-local in only one of {first} and {second}", name()));
        } else if let Some((common, real)) = outgrown(old, new).or(outgrown(new, old)) {
            let (wanted, found) = (common.size, real.size);
            let origin = |symbol: &Symbol| self.link.objects[symbol.object].origin;
            self.link.warn(format!(
                "'{}' has {wanted} bytes in {}, but only {found} in {}",
                name(),
                origin(common),
                origin(real)
            ));
        } else if self.options.reports.commons && (is_common(old) || is_common(new)) {
            self.link
                .warn(format!("multiple common or tentative definitions of '{}', in {first} and in {second}", name()));
        }
    }

    /// `-y`.
    fn trace(&mut self, stated: &Symbol, what: &str) {
        if self.options.reports.traced_symbols.iter().any(|traced| traced.as_bytes() == stated.name) {
            let origin = self.link.objects[stated.object].origin;
            self.link.journal.printed += &format!("{origin}: {what} {}\n", text(stated.name));
        }
    }
}

/// The two symbols, if the first is common and the second is a smaller variable that takes its place.
fn outgrown<'s, 'a>(common: &'s Symbol<'a>, real: &'s Symbol<'a>) -> Option<(&'s Symbol<'a>, &'s Symbol<'a>)> {
    let gives_way = strength(common) == Strength::Common && strength(real) == Strength::Strong;
    (gives_way && (1..common.size).contains(&real.size)).then_some((common, real))
}

fn strength(symbol: &Symbol) -> Strength {
    match symbol.definition {
        Definition::Undefined => Strength::Undefined,
        Definition::Imported => Strength::Imported,
        Definition::Common { .. } => Strength::Common,
        _ if symbol.is_weak() => Strength::Weak,
        Definition::In(_) | Definition::Absolute | Definition::Computed { .. } => Strength::Strong,
    }
}

/// The two parts of `name@@version`.
fn split_default_version(name: &[u8]) -> Option<(&[u8], &[u8])> {
    let at = name.iter().position(|byte| *byte == b'@')?;
    Some((&name[..at], name[at..].strip_prefix(b"@@")?))
}
