//! What can only be settled at the end of the translation unit.

use crate::parser::Parser;
use crate::state::Alias;
use crate::tree::*;
use crate::types::{ArrayLength, TypeKind};
use gantry_source::Location;
use rustc_hash::FxHashMap;

const SYMBOL_DIRECTIVES: [&str; 9] =
    [".symver", ".globl", ".global", ".weak", ".hidden", ".protected", ".set", ".equ", ".type"];

impl Parser<'_, '_> {
    pub(crate) fn finish_unit(&mut self) {
        self.apply_symbol_pragmas();
        for id in self.unit.globals.keys() {
            self.settle(id);
        }
        let by_symbol = self.definitions_by_symbol();
        self.resolve_aliases(&by_symbol);
        self.mark_needed(&by_symbol);
        self.add_symbol_versions();
        self.report_postponed_warnings();
        if !self.has_errors() {
            self.lint().report_unused_globals();
        }
    }

    fn apply_symbol_pragmas(&mut self) {
        for (name, symbol) in std::mem::take(&mut self.pragmas.renames) {
            if let Some(id) = self.scopes.linked(name) {
                self.unit[id].attributes.get_or_insert_default().asm_label.get_or_insert(symbol);
            }
        }
        for (name, target, location) in std::mem::take(&mut self.pragmas.weak) {
            let original = target.as_ref().and_then(|target| self.scopes.linked(self.pp.context.names.get(target)?));
            let made = |parser: &mut Self| {
                Some(parser.new_global(Some(name), parser.unit[original?].ty, Linkage::External, location))
            };
            let Some(global) = self.scopes.linked(name).or_else(|| made(self)) else { continue };
            self.unit[global].flags |= DeclFlags::WEAK;
            if let Some(target) = target {
                self.references.add_alias(Alias { global, target, is_indirect: false });
            }
        }
    }

    /// Definitions keep their order, but all assembly comes before them. That is no matter if it only names symbols.
    pub(crate) fn check_order_of_asm(&mut self, text: &str, location: Location) {
        let mut statements = text.split(['\n', ';']).filter_map(|statement| statement.split_whitespace().next());
        if statements.all(|directive| SYMBOL_DIRECTIVES.contains(&directive)) {
            return;
        }
        let is_ordered = |global: &Global| self.options.no_reorder || global.flags.contains(DeclFlags::NO_REORDER);
        let is_emitted = |global: &Global| global.is_defined() && !global.flags.contains(DeclFlags::INLINE);
        if self.unit.globals.values().any(|global| is_emitted(global) && is_ordered(global)) {
            error!(self, location, "keeping a file-scope 'asm' after the definitions before it is not supported");
        }
    }

    fn settle(&mut self, id: GlobalId) {
        self.settle_function_options(id);
        match self.unit[id].definition {
            Definition::Tentative => self.settle_tentative(id),
            Definition::Function(_) if self.unit[id].flags.contains(DeclFlags::NESTED) => {
                self.settle_nested_function(id)
            }
            Definition::Function(_) if self.is_inline_only(id) => self.settle_inline_definition(id),
            Definition::Function(_) => self.unit[id].flags -= DeclFlags::LIBRARY,
            Definition::None if self.unit[id].flags.contains(DeclFlags::LIBRARY) => self.follow_declared_label(id),
            Definition::None if self.lacks_inline_definition(id) => {
                let Global { name, location, .. } = self.unit[id];
                warning!(self, REQUIRED, location, "the inline function {} is never defined", self.quote(name));
            }
            _ => {}
        }
        let natural = self.types().alignment(self.unit[id].ty);
        let global = &mut self.unit[id];
        global.alignment = global.alignment.max(natural);
        if global.is_defined() && !global.flags.contains(DeclFlags::INLINE_ONLY) {
            global.flags -= DeclFlags::DLL_IMPORT;
        }
        if !matches!(global.definition, Definition::Tentative) {
            global.flags -= DeclFlags::COMMON;
        }
        let Global { name, flags, linkage, location, .. } = *global;
        if flags.contains(DeclFlags::WEAK) && linkage != Linkage::External {
            error!(self, location, "{} is weak, and so must have external linkage", self.quote(name));
        }
    }

    /// C17 6.7.4p7.
    fn lacks_inline_definition(&self, id: GlobalId) -> bool {
        let Global { flags, linkage, ty, .. } = self.unit[id];
        flags.contains(DeclFlags::INLINE)
            && linkage == Linkage::External
            && self.types().is_function(ty)
            && !self.has_gnu_inline_rules(id)
            && !self.has_errors()
            && !self.references.is_alias(id)
    }

    /// C17 6.7.4p3. Another unit's definition may be used instead, so this one cannot depend on its own statics.
    fn settle_inline_definition(&mut self, id: GlobalId) {
        self.unit[id].flags |= DeclFlags::INLINE_ONLY;
        let is_private = |&other: &GlobalId| {
            let Global { name, linkage, flags, .. } = self.unit[other];
            let is_variable = name.is_some() && !flags.intersects(DeclFlags::READ_ONLY | DeclFlags::NESTED);
            linkage == Linkage::Internal || (linkage == Linkage::None && is_variable)
        };
        if !self.has_gnu_inline_rules(id)
            && let Some(other) = self.references.of_function(id).iter().copied().find(is_private)
        {
            let (function, other) = (self.quote(self.unit[id].name), self.quote(self.unit[other].name));
            warning!(
                self,
                REQUIRED,
                self.unit[id].location,
                "{other} is static, but the inline function {function} that uses it is not"
            );
        }
    }

    /// C17 6.9.2p2.
    fn settle_tentative(&mut self, id: GlobalId) {
        let Global { name, mut ty, location, linkage, flags, .. } = self.unit[id];
        if let TypeKind::Array { element, length: ArrayLength::Unknown } = self.types().kind(ty) {
            warning!(self, PLAIN, location, "the array {} is assumed to have one element", self.quote(name));
            ty = self.unit.types.array_of(element, ArrayLength::Fixed(1));
        }
        self.unit[id].ty = self.defined_type(name, ty, false, location);
        let uncommon = DeclFlags::NO_COMMON | DeclFlags::THREAD_LOCAL | DeclFlags::WEAK | DeclFlags::SELECT_ANY;
        let has_section = self.unit[id].attributes.as_ref().is_some_and(|attributes| attributes.section.is_some());
        let may_be_common = linkage == Linkage::External && !flags.intersects(uncommon) && !has_section;
        let is_common = may_be_common && (self.options.common || flags.contains(DeclFlags::COMMON));
        self.unit[id].flags.set(DeclFlags::COMMON, is_common);
    }

    /// `__builtin_f` calls whatever symbol the declaration of `f` names.
    fn follow_declared_label(&mut self, id: GlobalId) {
        let declared = self.unit[id].name.and_then(|name| self.scopes.linked(name));
        if let Some(label) = declared.and_then(|declared| self.unit[declared].asm_label()).map(str::to_owned) {
            self.unit[id].attributes.get_or_insert_default().asm_label = Some(label);
        }
    }

    fn symbol(&self, id: GlobalId) -> Option<&str> {
        self.unit[id].asm_label().or(self.unit[id].name.map(|name| self.text(name)))
    }

    /// The definitions that have asm labels; the others are found by their names.
    fn definitions_by_symbol(&self) -> FxHashMap<String, GlobalId> {
        let definitions = self.unit.globals.iter().filter(|(_, global)| global.is_defined());
        definitions.filter_map(|(id, global)| Some((global.asm_label()?.to_owned(), id))).collect()
    }

    fn find_symbol(&self, symbol: &str, by_symbol: &FxHashMap<String, GlobalId>) -> Option<GlobalId> {
        let id = by_symbol.get(symbol).copied().or_else(|| self.scopes.linked(self.pp.context.names.get(symbol)?))?;
        (!self.unit[id].flags.contains(DeclFlags::INLINE_ONLY)).then_some(id)
    }

    fn resolve_aliases(&mut self, by_symbol: &FxHashMap<String, GlobalId>) {
        let aliases = self.references.take_aliases();
        for Alias { global, target, is_indirect } in &aliases {
            if matches!(self.unit[*global].definition, Definition::Data(_) | Definition::Function(_)) {
                error!(
                    self,
                    self.unit[*global].location,
                    "{} is both defined and an alias",
                    self.quote(self.unit[*global].name)
                );
            }
            let found = self.find_symbol(target, by_symbol);
            // Neither name gets a warning that it is unused.
            found.into_iter().chain([*global]).for_each(|id| self.unit[id].flags |= DeclFlags::REFERENCED);
            self.unit[*global].definition = match found {
                Some(id) if *is_indirect => Definition::IndirectFunction(id),
                Some(id) => Definition::Alias(id),
                None => Definition::None,
            };
        }
        for Alias { global, target, .. } in &aliases {
            let next = |&id: &GlobalId| match self.unit[id].definition {
                Definition::Alias(target) | Definition::IndirectFunction(target) => Some(target),
                _ => None,
            };
            let end = std::iter::successors(Some(*global), next).take(aliases.len() + 2).last();
            if !end.is_some_and(|end| self.unit[end].is_defined() && next(&end).is_none()) {
                let Global { name, location, .. } = self.unit[*global];
                error!(
                    self,
                    location,
                    "{} is an alias of '{target}', which this file does not define",
                    self.quote(name)
                );
            }
        }
    }

    fn add_symbol_versions(&mut self) {
        for id in self.unit.globals.keys() {
            let Some(attributes) = self.unit[id].attributes.as_mut().filter(|it| !it.versions.is_empty()) else {
                continue;
            };
            let mut versions = std::mem::take(&mut attributes.versions);
            versions.sort();
            versions.dedup();
            let Global { name, linkage, flags, location, .. } = self.unit[id];
            if linkage != Linkage::External
                || !self.unit[id].is_defined()
                || flags.intersects(DeclFlags::INLINE_ONLY | DeclFlags::COMMON)
            {
                error!(self, location, "{} has a 'symver', and so needs an external definition here", self.quote(name));
            } else if let Some(symbol) = self.symbol(id) {
                let directives = versions.iter().map(|version| format!(".symver {symbol}, {version}\n")).collect();
                self.unit.file_scope_asm.push((directives, location));
            }
        }
    }

    /// Whether an option or `no_reorder` asks for a static definition even if nothing uses it.
    fn is_asked_for(&self, global: &Global) -> bool {
        let Global { flags, linkage, ty, .. } = *global;
        let is_kept = match self.types().is_function(ty) {
            true => {
                let is_inline = flags.contains(DeclFlags::INLINE) && !flags.contains(DeclFlags::ALWAYS_INLINE);
                is_inline && self.options.keep_inline_functions
            }
            false => self.options.no_reorder || flags.contains(DeclFlags::NO_REORDER),
        };
        is_kept && linkage == Linkage::Internal
    }

    fn is_root(&self, global: &Global) -> bool {
        let Global { flags, linkage, location, .. } = *global;
        if !global.is_defined() || flags.contains(DeclFlags::INLINE_ONLY) || linkage == Linkage::None {
            return false;
        }
        let runs_by_itself = global.attributes.as_ref().is_some_and(|it| it.constructor.or(it.destructor).is_some());
        // Without optimization, a debugger can reach whatever the user wrote.
        let is_for_debugger = !self.options.optimize
            && !flags.intersects(DeclFlags::INLINE | DeclFlags::ALWAYS_INLINE)
            && !self.pp.context.sources.is_in_system_header(location);
        linkage == Linkage::External || flags.contains(DeclFlags::USED) || runs_by_itself || is_for_debugger
    }

    fn mark_needed(&mut self, by_symbol: &FxHashMap<String, GlobalId>) {
        let mut waiting = Vec::new();
        for id in self.unit.globals.keys() {
            if self.is_asked_for(&self.unit[id]) {
                self.unit[id].flags |= DeclFlags::USED;
            }
            if self.is_root(&self.unit[id]) {
                self.unit[id].flags |= DeclFlags::ROOT;
                waiting.push(id);
            }
        }
        while let Some(id) = waiting.pop() {
            if self.unit[id].flags.contains(DeclFlags::NEEDED) {
                continue;
            }
            self.unit[id].flags |= DeclFlags::NEEDED;
            match &self.unit[id].definition {
                Definition::Function(_) => waiting.extend(self.references.of_function(id)),
                Definition::Data(data) => {
                    waiting.extend(data.addresses.iter().filter_map(|address| match address.base {
                        AddressBase::Global(id) => Some(id),
                        AddressBase::String(_) => None,
                        AddressBase::Label(_) | AddressBase::LabelDifference(..) => self.unit[id].owner,
                    }))
                }
                &(Definition::Alias(target) | Definition::IndirectFunction(target)) => {
                    self.unit[target].flags |= DeclFlags::ADDRESS_TAKEN;
                    waiting.push(target);
                }
                Definition::None if self.unit[id].asm_label().is_some() => {
                    let defined = self.symbol(id).and_then(|symbol| self.find_symbol(symbol, by_symbol));
                    if let Some(defined) = defined.filter(|&defined| self.unit[defined].is_defined()) {
                        self.unit[defined].flags |= DeclFlags::ROOT | DeclFlags::REFERENCED;
                        waiting.push(defined);
                    }
                }
                Definition::None if self.unit[id].linkage == Linkage::Internal => {
                    let Global { name, location, .. } = self.unit[id];
                    warning!(
                        self,
                        REQUIRED,
                        location,
                        "the static function {} is used but never defined",
                        self.quote(name)
                    );
                    self.unit[id].linkage = Linkage::External;
                }
                Definition::None | Definition::Tentative => {}
            }
        }
    }
}
