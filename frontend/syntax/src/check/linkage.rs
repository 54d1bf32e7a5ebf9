//! Functions and objects with linkage, whose declarations all merge into one global.

use crate::parse::{AttributeSet, Declarator, Restricted, Storage, Subject};
use crate::parser::Parser;
use crate::scope::Entity;
use crate::state::Alias;
use crate::state::Holder;
use crate::tree::*;
use crate::types::Type;
use gantry_preprocess::Edition;
use gantry_source::{Location, Name};

const COPIED_FLAGS: DeclFlags = DeclFlags::NO_RETURN
    .union(DeclFlags::RETURNS_TWICE)
    .union(DeclFlags::PURE)
    .union(DeclFlags::CONST)
    .union(DeclFlags::MALLOC)
    .union(DeclFlags::COLD)
    .union(DeclFlags::HOT)
    .union(DeclFlags::USED)
    .union(DeclFlags::RETAIN)
    .union(DeclFlags::MAYBE_UNUSED)
    .union(DeclFlags::WARN_UNUSED_RESULT)
    .union(DeclFlags::FLATTEN)
    .union(DeclFlags::NAKED)
    .union(DeclFlags::NO_IPA)
    .union(DeclFlags::STACK_PROTECT)
    .union(DeclFlags::NO_STACK_PROTECTOR)
    .union(DeclFlags::NO_PROFILE)
    .union(DeclFlags::COMMON)
    .union(DeclFlags::NO_COMMON);

impl Parser<'_, '_> {
    pub(super) fn declare_function(
        &mut self,
        storage: Storage,
        declarator: &Declarator,
        is_definition: bool,
    ) -> Option<GlobalId> {
        let Declarator { location, ty, ref attributes, .. } = *declarator;
        let name = declarator.name?;
        self.check_alignas(declarator, Some("a function"));
        self.check_placement(attributes.restricted, Subject::Function, location);
        if !is_definition && self.types().is_variably_modified(ty) {
            error!(self, location, "{} has linkage, and so cannot be variably modified", self.quote(name));
        }
        let is_at_file_scope = self.scopes.depth() == 0;
        if matches!(storage, Storage::Auto | Storage::Register)
            || (storage == Storage::Static && !is_at_file_scope)
            || attributes.flags.intersects(DeclFlags::THREAD_LOCAL | DeclFlags::CONSTEXPR)
        {
            error!(self, location, "invalid storage class for function {}", self.quote(name));
        }
        if !is_definition && self.is_reserved_builtin(name) {
            return None;
        }
        let is_weak_reference = attributes.rare.as_ref().is_some_and(|rare| rare.is_weak_reference);
        let is_internal = storage == Storage::Static && !is_weak_reference;
        let id = self.link(name, ty, is_internal.then_some(Linkage::Internal), is_definition, location);
        let is_inline = attributes.flags.contains(DeclFlags::INLINE);
        if (is_inline || attributes.restricted.contains(Restricted::_NORETURN)) && self.is_main(id) {
            warning!(self, REQUIRED, location, "'main' cannot be inline or '_Noreturn'");
        }
        let flags = &mut self.unit[id].flags;
        if is_at_file_scope && (!is_inline || storage == Storage::Extern) {
            *flags |= DeclFlags::C99_EXTERNAL;
        }
        if if is_inline { storage != Storage::Extern } else { is_definition } {
            *flags |= DeclFlags::GNU_EXTERNAL;
        }
        self.merge_attributes(id, attributes, location);
        self.choose_function_options(id, attributes.rare.as_ref().map_or(&[], |rare| &rare.kept.optimize));
        if is_definition {
            self.place_by_pragma(id, true);
        }
        if !self.pragmas.target.is_empty() && is_definition {
            let own = &mut self.unit.globals[id].attributes.get_or_insert_default().target;
            own.splice(..0, self.pragmas.target.iter().cloned());
        }
        Some(id)
    }

    pub(crate) fn define_function(&mut self, storage: Storage, declarator: &Declarator) -> GlobalId {
        let Declarator { name, location, ty, .. } = *declarator;
        if storage == Storage::Typedef {
            error!(self, location, "a function definition cannot be a 'typedef'");
        }
        let earlier = name.and_then(|name| self.scopes.linked(name));
        let has_prototype =
            earlier.and_then(|id| self.types().signature(self.unit[id].ty)).is_some_and(|it| it.has_prototype);
        if let Some(id) = earlier.filter(|&id| self.unit[id].is_defined()) {
            self.give_up_definition(id, declarator);
        }
        let id = self.declare_function(storage, declarator, true);
        let id = id.unwrap_or_else(|| self.new_global(name, ty, Linkage::None, location));
        self.unit[id].location = location;
        let flags = self.unit[id].flags;
        if !has_prototype
            && self.unit[id].linkage == Linkage::External
            && !flags.contains(DeclFlags::INLINE)
            && !self.is_main(id)
        {
            warning!(self, MISSING_PROTOTYPES, location, "no previous prototype for {}", self.quote(name));
        }
        self.check_result_type(declarator);
        id
    }

    pub(super) fn check_result_type(&mut self, &Declarator { name, location, ty, .. }: &Declarator) {
        let result = self.types().signature(ty).map_or(Type::INVALID, |signature| signature.result);
        if !self.types().is_complete(result) && !self.types().is_void(result) {
            error!(self, location, "the result of {} has the incomplete type {}", self.quote(name), self.show(result));
        }
    }

    /// Only a gnu89 `extern inline` definition may be followed by another, which replaces it.
    fn give_up_definition(&mut self, id: GlobalId, again: &Declarator) {
        let is_replaceable = self.has_gnu_inline_rules(id) && self.is_inline_only(id);
        if !is_replaceable || again.attributes.flags.contains(DeclFlags::INLINE | DeclFlags::GNU_INLINE) {
            self.report_clash(
                again.location,
                format!("redefinition of {}", self.quote(again.name)),
                self.unit[id].location,
            );
        }
        self.unit[id].definition = Definition::None;
        self.unit[id].flags -= DeclFlags::ALWAYS_INLINE;
    }

    pub(super) fn has_gnu_inline_rules(&self, id: GlobalId) -> bool {
        self.unit[id].flags.contains(DeclFlags::GNU_INLINE)
            || self.options.gnu89_inline.unwrap_or(self.edition() < Edition::C99)
    }

    /// Whether the declarations so far make a function's definition an inline one (C17 6.7.4p7).
    pub(super) fn is_inline_only(&self, id: GlobalId) -> bool {
        let Global { flags, linkage, .. } = self.unit[id];
        let external = if self.has_gnu_inline_rules(id) { DeclFlags::GNU_EXTERNAL } else { DeclFlags::C99_EXTERNAL };
        linkage == Linkage::External
            && flags.contains(DeclFlags::INLINE)
            && !flags.intersects(external | DeclFlags::DLL_EXPORT)
    }

    pub(super) fn declare_linked_object(
        &mut self,
        storage: Storage,
        declarator: &Declarator,
        has_initializer: bool,
    ) -> GlobalId {
        let Declarator { name, location, ty, ref attributes, .. } = *declarator;
        let Some(name) = name else { return self.new_global(None, ty, Linkage::None, location) };
        let is_weak_reference = attributes.rare.as_ref().is_some_and(|rare| rare.is_weak_reference);
        let linkage = match storage {
            _ if is_weak_reference => None,
            _ if attributes.flags.contains(DeclFlags::CONSTEXPR) => Some(Linkage::Internal),
            Storage::Static => Some(Linkage::Internal),
            Storage::Extern => None,
            _ => Some(Linkage::External),
        };
        let count = self.unit.globals.len();
        let id = self.link(name, ty, linkage, false, location);
        let is_thread_local = |flags: DeclFlags| flags.contains(DeclFlags::THREAD_LOCAL);
        let differs = is_thread_local(self.unit[id].flags) != is_thread_local(attributes.flags);
        if self.unit.globals.len() == count && differs && !self.openmp.thread_private.contains(&id) {
            let message = format!("{} is declared both with and without thread storage", self.quote(name));
            self.report_clash(location, message, self.unit[id].location);
        }
        if has_initializer {
            if matches!(self.unit[id].definition, Definition::Data(_)) {
                self.report_clash(location, format!("redefinition of {}", self.quote(name)), self.unit[id].location);
            }
            self.unit[id].ty = self.defined_type(Some(name), self.unit[id].ty, true, location);
            self.unit[id].location = location;
        } else if linkage.is_some() && !self.unit[id].is_defined() {
            let ty = self.unit[id].ty;
            if storage == Storage::Static && self.types().is_array(ty) && !self.types().is_complete(ty) {
                self.extension(location, "a static array of unknown length without an initializer");
            }
            (self.unit[id].definition, self.unit[id].location) = (Definition::Tentative, location);
        }
        self.merge_attributes(id, attributes, location);
        if has_initializer || linkage.is_some() {
            self.place_by_pragma(id, has_initializer);
        }
        id
    }

    /// Finds or makes the global of this name and brings it into scope. With no `linkage` it keeps what it has.
    fn link(&mut self, name: Name, ty: Type, linkage: Option<Linkage>, is_definition: bool, at: Location) -> GlobalId {
        let id = match self.scopes.linked(name) {
            Some(id) if self.merge_type(id, ty, is_definition, at) => {
                self.merge_linkage(id, linkage, at);
                self.unit[id].flags -= DeclFlags::IMPLICIT;
                id
            }
            earlier => {
                let id = self.new_global(Some(name), ty, linkage.unwrap_or(Linkage::External), at);
                self.scopes.link(name, id);
                if earlier.is_some() {
                    self.scopes.bind(name, Entity::Global(id), at);
                }
                id
            }
        };
        match self.scopes.ordinary_here(name) {
            Some(binding) if binding.entity == Entity::Global(id) => {}
            Some(_) => self.declare(name, Entity::Global(id), at),
            None => self.scopes.bind(name, Entity::Global(id), at),
        }
        id
    }

    /// Says whether the declaration can be one of this global.
    fn merge_type(&mut self, id: GlobalId, ty: Type, is_definition: bool, location: Location) -> bool {
        let Global { name, ty: earlier, flags, location: first, .. } = self.unit[id];
        let types = self.types();
        let signatures = types
            .signature(earlier)
            .zip(types.signature(ty))
            .filter(|_| types.is_function(ty) && types.is_function(earlier));
        // An old-style definition's parameters are held against the prototype once they have been read.
        let only_result_matters = is_definition && signatures.is_some_and(|(_, later)| !later.has_prototype);
        let results = signatures.map(|(earlier, later)| (earlier.result, later.result));
        let is_compatible = match results {
            Some((a, b)) if only_result_matters => types.are_compatible_unqualified(a, b),
            _ => types.are_compatible(earlier, ty) || types.is_invalid(ty) || types.is_invalid(earlier),
        };
        if is_compatible && self.matches_old_style_definition(id, ty) {
            self.unit[id].ty = self.unit.types.composite(earlier, ty);
            return true;
        }
        let was_library = signatures.is_some_and(|(earlier, _)| earlier.has_prototype);
        let returns_nothing = results.is_some_and(|(_, later)| types.is_void(later));
        if flags.contains(DeclFlags::IMPLICIT) && (was_library || returns_nothing) {
            if !was_library {
                warning!(
                    self,
                    REQUIRED,
                    location,
                    "conflicting types for {}, which a call has declared",
                    self.quote(name)
                );
            }
            self.unit[id].ty = ty;
            return true;
        }
        let message = match types.is_function(earlier) == types.is_function(ty) {
            true => format!("conflicting types for {}: {} and {}", self.quote(name), self.show(ty), self.show(earlier)),
            false => format!("{} is redeclared as a different kind of symbol", self.quote(name)),
        };
        self.report_clash(location, message, first);
        false
    }

    /// The type of such a definition has no parameters, but a later prototype must agree with them (C17 6.7.6.3p15).
    fn matches_old_style_definition(&self, id: GlobalId, later: Type) -> bool {
        let (types, global) = (self.types(), &self.unit[id]);
        let prototype = |ty| types.signature(ty).filter(|signature| signature.has_prototype);
        let (Some(body), None, Some(later)) = (global.body(), prototype(global.ty), prototype(later)) else {
            return true;
        };
        body.passed_types.len() == later.parameters.len()
            && body.passed_types.iter().zip(&later.parameters).all(|(&a, &b)| types.are_compatible_unqualified(a, b))
    }

    fn merge_linkage(&mut self, id: GlobalId, linkage: Option<Linkage>, location: Location) {
        let Some(linkage) = linkage.filter(|&linkage| linkage != self.unit[id].linkage) else { return };
        let flags = self.unit[id].flags;
        let was_guessed = flags.contains(DeclFlags::IMPLICIT | DeclFlags::LIBRARY);
        let was_replaceable = self.has_gnu_inline_rules(id) && self.is_inline_only(id);
        if !was_guessed && !was_replaceable {
            let (later, earlier) =
                if linkage == Linkage::Internal { ("static", "non-static") } else { ("non-static", "static") };
            let message =
                format!("a {later} declaration of {} follows a {earlier} one", self.quote(self.unit[id].name));
            self.report_clash(location, message, self.unit[id].location);
        }
        self.unit[id].linkage = linkage;
    }

    pub(super) fn read_only_flag(&self, ty: Type) -> DeclFlags {
        if ty.is_const() && !ty.is_volatile() { DeclFlags::READ_ONLY } else { DeclFlags::empty() }
    }

    /// The `copy` attribute, which leaves out those about linkage, inlining and deprecation.
    pub(crate) fn copy_attributes(&mut self, original: ExprId, set: &mut AttributeSet) {
        let place = if let ExprKind::AddressOf(place) = self.unit[original].kind { place } else { original };
        let ExprKind::Global(id) = self.unit[place].kind else {
            if !self.is_invalid(place) {
                error!(self, self.location_of(place), "'copy' is supported only from a function or a static object");
            }
            return;
        };
        let (types, global) = (self.types(), &self.unit[id]);
        set.flags |= global.flags & COPIED_FLAGS;
        set.alignment = set.alignment.max(global.alignment);
        if types.is_function(global.ty) {
            set.abi = set.abi.or(types.signature(global.ty).map(|signature| signature.abi));
        }
        if let Some(attributes) = global.attributes.as_deref() {
            let copied = Attributes { asm_label: None, deprecation: None, versions: Vec::new(), ..attributes.clone() };
            set.rare_mut().kept.merge(&copied);
        }
    }

    pub(super) fn merge_attributes(&mut self, id: GlobalId, set: &AttributeSet, location: Location) {
        self.written_attributes.give(Holder::Global(id), set.names);
        self.annotate(Annotated::Global(id), set);
        let read_only = self.read_only_flag(self.unit[id].ty);
        let global = &mut self.unit.globals[id];
        // As in GCC, a later declaration without `dllimport` withdraws it.
        if self.scopes.depth() == 0 && !(global.flags | set.flags).contains(DeclFlags::INLINE) {
            global.flags -= DeclFlags::DLL_IMPORT;
        }
        global.flags |= set.flags | read_only;
        global.alignment = global.alignment.max(set.alignment);
        if global.visibility.is_none() {
            global.visibility = self.pragmas.visibility.last().copied();
        }
        let Some(rare) = &set.rare else { return };
        global.visibility = rare.visibility.or(global.visibility);
        let kept = global.attributes.get_or_insert_default();
        let is_renamed =
            kept.asm_label.is_some() && rare.kept.asm_label.is_some() && kept.asm_label != rare.kept.asm_label;
        let is_moved = kept.section.is_some() && rare.kept.section.is_some() && kept.section != rare.kept.section;
        kept.merge(&rare.kept);
        if rare.is_weak_reference {
            global.flags |= DeclFlags::WEAK | DeclFlags::WEAK_REFERENCE;
            kept.asm_label = rare.alias.clone().or(kept.asm_label.take());
        } else if let Some(target) = rare.alias.clone() {
            self.references.add_alias(Alias { global: id, target, is_indirect: rare.is_indirect });
        }
        if is_renamed {
            warning!(self, PRAGMAS, location, "the asm label is ignored, since an earlier one differs");
        }
        if is_moved {
            error!(self, location, "the section of {} conflicts with an earlier one", self.quote(self.unit[id].name));
        }
    }
}

impl Attributes {
    /// Adds what a later declaration says. Where both say something, the earlier one holds.
    fn merge(&mut self, later: &Attributes) {
        macro_rules! keep_first {
            ($($field:ident),*) => {$(
                if self.$field.is_none() {
                    self.$field.clone_from(&later.$field);
                }
            )*};
        }
        keep_first!(
            asm_label,
            section,
            tls_model,
            constructor,
            destructor,
            alloc_size,
            call_error,
            call_warning,
            deprecation,
            zeroed_registers,
            format
        );
        self.unsanitized |= later.unsanitized;
        self.nonnull_arguments |= later.nonnull_arguments;
        self.returns_nonnull |= later.returns_nonnull;
        self.versions.extend(later.versions.iter().cloned());
        if !later.target.is_empty() {
            self.target.clone_from(&later.target);
        }
        if !later.clones.is_empty() {
            self.clones.clone_from(&later.clones);
        }
        if !later.optimize.is_empty() {
            self.optimize.clone_from(&later.optimize);
        }
    }
}
