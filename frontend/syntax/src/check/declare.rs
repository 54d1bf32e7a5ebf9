//! Declaring typedef names, parameters and the objects of a block.

use super::Barrier;
use crate::parse::{Declarator, Storage, Subject, TypeFlags};
use crate::parser::Parser;
use crate::scope::Entity;
use crate::state::Holder;
use crate::tree::*;
use crate::types::{Qualifiers, Type, TypeKind, Typedef};
use crate::warnings::SHADOW;
use gantry_preprocess::Edition;
use gantry_source::{Diagnostic, Location, Name};

impl Parser<'_, '_> {
    /// Binds a name that no other declaration in its scope may have.
    #[inline]
    pub(crate) fn declare(&mut self, name: Name, entity: Entity, location: Location) {
        if self.scopes.ordinary(name).is_some() {
            self.check_redeclaration(name, entity, location);
        }
        self.scopes.bind(name, entity, location);
    }

    fn check_redeclaration(&mut self, name: Name, entity: Entity, location: Location) {
        if let Some(earlier) = self.scopes.ordinary_here(name) {
            let is_same_kind = std::mem::discriminant(&earlier.entity) == std::mem::discriminant(&entity);
            let message = match is_same_kind {
                true => format!("redefinition of {}", self.quote(name)),
                false => format!("{} is redeclared as a different kind of symbol", self.quote(name)),
            };
            return self.report_clash(location, message, earlier.location);
        }
        if let Some(&outer) = self.scopes.ordinary(name)
            && !self.surroundings.is_prototype()
            && !matches!(outer.entity, Entity::Global(id) if self.types().is_function(self.unit[id].ty))
            && self.is_enabled(&SHADOW, location)
        {
            let warning = Diagnostic::warning(
                &SHADOW,
                location,
                format!("the declaration of {} shadows another", self.quote(name)),
            );
            self.pp.context.report(warning.with_note(outer.location, "the shadowed one is here"));
        }
    }

    /// Gives the entity if it is an object, which may then be initialized.
    pub(crate) fn declare_name(
        &mut self,
        storage: Storage,
        declarator: &Declarator,
        has_initializer: bool,
    ) -> Option<Entity> {
        let Declarator { location, ty, ref attributes, .. } = *declarator;
        let name = declarator.name?;
        let is_function = self.types().is_function(ty);
        if attributes.flags.contains(DeclFlags::INLINE) && (!is_function || storage == Storage::Typedef) {
            warning!(self, REQUIRED, location, "{} is not a function, and cannot be 'inline'", self.quote(name));
        }
        if storage == Storage::Typedef || !is_function {
            self.check_placement(attributes.restricted, Subject::Name, location);
        }
        if storage == Storage::Typedef || is_function {
            if has_initializer {
                error!(self, location, "{} is initialized, but is not an object", self.quote(name));
            }
            if storage == Storage::Typedef {
                self.declare_typedef(name, declarator);
            } else {
                self.declare_function(storage, declarator, false);
            }
            return None;
        }
        self.check_object(storage, declarator, has_initializer);
        let is_imported = attributes.flags.contains(DeclFlags::DLL_IMPORT) && storage == Storage::None;
        Some(match storage {
            _ if is_imported => {
                Entity::Global(self.declare_linked_object(Storage::Extern, declarator, has_initializer))
            }
            Storage::Register if self.scopes.depth() == 0 => {
                Entity::Global(self.declare_global_register(declarator, has_initializer))
            }
            _ if storage == Storage::Extern || self.scopes.depth() == 0 => {
                Entity::Global(self.declare_linked_object(storage, declarator, has_initializer))
            }
            Storage::Static => Entity::Global(self.declare_static_local(name, declarator, has_initializer)),
            _ => Entity::Local(self.declare_automatic(name, storage, declarator, has_initializer)),
        })
    }

    /// The constraints on an object that hold whatever its storage.
    fn check_object(&mut self, storage: Storage, declarator: &Declarator, has_initializer: bool) {
        let Declarator { name, location, ty, ref attributes, .. } = *declarator;
        self.check_alignas(declarator, (storage == Storage::Register).then_some("a register variable"));
        let is_in_block = self.scopes.depth() > 0;
        let is_automatic = is_in_block && !matches!(storage, Storage::Static | Storage::Extern);
        let is_constexpr = attributes.flags.contains(DeclFlags::CONSTEXPR);
        let is_thread_local = attributes.flags.contains(DeclFlags::THREAD_LOCAL);
        let problem = match storage {
            Storage::Auto if !is_in_block => "cannot be 'auto' at file scope",
            Storage::Extern if is_in_block && has_initializer => "has both 'extern' and an initializer",
            Storage::Extern if self.types().is_variably_modified(ty) => {
                "has linkage, and so cannot be variably modified"
            }
            Storage::Static if self.types().has_variable_size(ty) => "is static, and so must have a constant size",
            _ if is_thread_local && is_automatic => "is thread-local in a block, and so must be 'static' or 'extern'",
            _ if is_constexpr && !has_initializer => "is 'constexpr', and so needs an initializer",
            _ if is_constexpr && (storage == Storage::Extern || is_thread_local) => {
                "is 'constexpr', and so cannot be 'extern' or thread-local"
            }
            _ if is_constexpr && !self.may_be_constexpr(ty) => {
                "is 'constexpr', and so no part of it can be 'volatile', 'restrict', atomic or variably modified"
            }
            _ => return,
        };
        error!(self, location, "{} {problem}", self.quote(name));
    }

    /// C23 6.7.2p5.
    pub(crate) fn may_be_constexpr(&self, ty: Type) -> bool {
        let (types, mut waiting, mut seen) = (self.types(), vec![ty], rustc_hash::FxHashSet::default());
        while let Some(ty) = waiting.pop() {
            match types.kind(ty) {
                _ if !Qualifiers::CONST.contains(ty.qualifiers()) || types.is_variably_modified(ty) => return false,
                TypeKind::Array { element, .. } => waiting.push(element),
                TypeKind::Record(id) if seen.insert(id) => {
                    waiting.extend(types.records[id].field_ids().map(|field| types.fields[field].ty));
                }
                _ => {}
            }
        }
        true
    }

    /// `forbidden` says what the declaration is, if that cannot have `_Alignas`.
    #[inline]
    pub(super) fn check_alignas(&mut self, declarator: &Declarator, forbidden: Option<&str>) {
        let Declarator { name, location, ty, ref attributes, .. } = *declarator;
        if !attributes.type_flags.contains(TypeFlags::ALIGNAS) {
            return;
        }
        if let Some(what) = forbidden {
            error!(self, location, "'_Alignas' cannot be applied to {what}");
        } else if (1..self.types().alignment(ty)).contains(&attributes.alignment) {
            error!(self, location, "'_Alignas' cannot reduce the alignment of {}", self.quote(name));
        }
    }

    fn declare_typedef(&mut self, name: Name, declarator: &Declarator) {
        let Declarator { location, ty, ref attributes, .. } = *declarator;
        self.check_alignas(declarator, Some("a typedef"));
        if attributes.flags.intersects(DeclFlags::THREAD_LOCAL | DeclFlags::CONSTEXPR) {
            error!(self, location, "a declaration can have only one storage class");
        }
        if attributes.type_flags.contains(TypeFlags::TRANSPARENT_UNION) {
            self.make_transparent(ty, location);
        }
        if attributes.type_flags.contains(TypeFlags::PACKED) {
            warning!(self, ATTRIBUTES, location, "'packed' is ignored on a typedef; put it after 'struct' or the '}}'");
        }
        let ty = self.attributed_type(ty, attributes.alignment, attributes.type_flags.contains(TypeFlags::MAY_ALIAS));
        let named = self.unit.types.named(Typedef { name, location, ty });
        self.annotate(Annotated::Typedef(name, location), attributes);
        self.written_attributes.give(Holder::Declared(Some(name), location), attributes.names);
        if attributes.flags.intersects(DeclFlags::DEPRECATED | DeclFlags::UNAVAILABLE) {
            self.reports.discourage(named, attributes);
        }
        if attributes.is_maybe_unused() {
            self.reports.excused_types.insert(named);
        } else if self.function.id.is_some() && self.has_optional_warnings() {
            self.lint_notes.note_typedef(named);
        }
        self.bar_jumps_past(ty);
        let Some((Entity::Typedef(earlier), at)) = self.scopes.ordinary_here(name).map(|it| (it.entity, it.location))
        else {
            return self.declare(name, Entity::Typedef(named), location);
        };
        let types = self.types();
        if !types.are_same(earlier, ty) || types.is_variably_modified(ty) {
            let message =
                format!("conflicting types for {}: {} and {}", self.quote(name), self.show(ty), self.show(earlier));
            self.report_clash(location, message, at);
        }
        if !self.pp.context.sources.is_in_system_header(at) {
            self.since(Edition::C11, location, "redefining a typedef");
        }
        self.scopes.bind(name, Entity::Typedef(named), location);
    }

    pub(super) fn bar_jumps_past(&mut self, ty: Type) {
        if self.types().is_variably_modified(ty) && self.function.id.is_some() {
            self.raise_barrier(Barrier::VariablyModified);
        }
    }

    pub(crate) fn declare_parameter(&mut self, storage: Storage, declarator: &Declarator) -> LocalId {
        let Declarator { name, location, ty, ref attributes, .. } = *declarator;
        self.check_alignas(declarator, Some("a parameter"));
        self.check_placement(attributes.restricted, Subject::Name, location);
        let specifiers = DeclFlags::THREAD_LOCAL | DeclFlags::CONSTEXPR | DeclFlags::INLINE;
        if !matches!(storage, Storage::None | Storage::Register) || attributes.flags.intersects(specifiers) {
            error!(self, location, "the only storage class that a parameter may have is 'register'");
        }
        let id = self.new_local(name, ty, location);
        self.written_attributes.give(Holder::Declared(name, location), attributes.names);
        self.annotate(Annotated::Local(name, location), attributes);
        let flags = &mut self.unit[id].flags;
        *flags = attributes.flags | DeclFlags::PARAMETER;
        flags.set(DeclFlags::REGISTER, storage == Storage::Register);
        if let Some(name) = name {
            self.declare(name, Entity::Local(id), location);
        }
        id
    }

    /// The constraints that only the parameters of a definition have.
    pub(crate) fn check_parameters(&mut self, function: GlobalId, parameters: &[LocalId]) {
        for &id in parameters {
            let Local { name, ty, location, .. } = self.unit[id];
            if name.is_none() {
                self.since(Edition::C23, location, "omitting a parameter's name in a definition");
            }
            if !self.types().is_complete(ty) {
                error!(self, location, "parameter {} has the incomplete type {}", self.quote(name), self.show(ty));
                self.unit[id].ty = Type::INVALID;
            }
        }
        let location = self.unit[function].location;
        if self.is_main(function) && self.types().plain(self.function.result) != Type::INT {
            warning!(self, MAIN, location, "the result type of 'main' is not 'int'");
        }
    }

    pub(crate) fn is_main(&self, id: GlobalId) -> bool {
        let global = &self.unit[id];
        global.linkage == Linkage::External
            && !self.options.freestanding
            && global.name.is_some_and(|name| self.text(name) == "main")
    }

    /// The type of an object that is defined here, which must be complete unless an initializer completes it.
    pub(super) fn defined_type(&mut self, name: Option<Name>, ty: Type, has_initializer: bool, at: Location) -> Type {
        if self.types().is_complete(ty) || (has_initializer && self.types().is_array(ty)) {
            return ty;
        }
        error!(self, at, "{} has the incomplete type {}", self.quote(name), self.show(ty));
        Type::INVALID
    }

    fn declare_global_register(&mut self, declarator: &Declarator, has_initializer: bool) -> GlobalId {
        let Declarator { name, location, ty, .. } = *declarator;
        let id = self.declare_linked_object(Storage::Extern, declarator, false);
        self.unit[id].flags |= DeclFlags::REGISTER;
        let (types, processor) = (self.types(), &self.target.processor);
        let usable = [&processor.reservable_registers[..], &processor.stack_pointer].concat();
        let problem = match self.unit[id].register() {
            None => "needs the name of its register, as in 'asm(\"...\")'".to_owned(),
            Some(register) if !usable.iter().any(|name| name == register) => {
                format!("cannot be in '{register}'; the choices are {}", usable.join(", "))
            }
            _ if has_initializer => "cannot have an initializer".to_owned(),
            _ if !(types.is_integer(ty) || types.is_pointer(ty)) || types.size(ty) > 8 || ty.is_atomic() => {
                "must be an integer or a pointer that fits its register".to_owned()
            }
            _ => return id,
        };
        error!(self, location, "the global register variable {} {problem}", self.quote(name));
        id
    }

    fn declare_static_local(&mut self, name: Name, declarator: &Declarator, has_initializer: bool) -> GlobalId {
        let location = declarator.location;
        let ty = self.defined_type(Some(name), declarator.ty, has_initializer, location);
        let id = self.new_global(Some(name), ty, Linkage::None, location);
        self.unit[id].definition = Definition::Tentative;
        self.merge_attributes(id, &declarator.attributes, location);
        self.place_by_pragma(id, has_initializer);
        // An inline definition may not have one even if it is unused, which the check of its references finds.
        let is_in_inline = self.function.id.is_some_and(|function| self.is_inline_only(function));
        if self.unit[id].flags.contains(DeclFlags::USED) || is_in_inline {
            self.references.add(id);
        }
        self.bar_jumps_past(ty);
        self.declare(name, Entity::Global(id), location);
        id
    }

    fn declare_automatic(
        &mut self,
        name: Name,
        storage: Storage,
        declarator: &Declarator,
        has_initializer: bool,
    ) -> LocalId {
        let Declarator { location, ref attributes, .. } = *declarator;
        let ty = self.defined_type(Some(name), declarator.ty, has_initializer, location);
        let id = self.temporary(ty, location);
        self.written_attributes.give(Holder::Declared(Some(name), location), attributes.names);
        self.annotate(Annotated::Local(Some(name), location), attributes);
        let local = &mut self.unit[id];
        (local.name, local.flags, local.alignment) =
            (Some(name), attributes.flags, local.alignment.max(attributes.alignment));
        local.flags.set(DeclFlags::REGISTER, storage == Storage::Register);
        if let Some(rare) = &attributes.rare {
            if let Some(register) = rare.kept.asm_label.as_ref().filter(|_| storage == Storage::Register) {
                self.unit[id].register = Some(self.intern(register.trim_start_matches(['%', '#'])));
            }
            if rare.kept.section.is_some() {
                error!(self, location, "an automatic variable cannot have a section");
            }
        }
        self.declare(name, Entity::Local(id), location);
        id
    }

    /// Ends an automatic object's declaration, after its initializer.
    pub(crate) fn finish_local(&mut self, id: LocalId, declarator: &Declarator) {
        let Local { ty, location, .. } = self.unit[id];
        if self.types().has_variable_size(ty) {
            self.unit[id].variable_size = Some(self.size_of(ty, location));
            self.function.flags |= BodyFlags::HAS_VARIABLE_ARRAY;
        }
        if let Some(function) = declarator.attributes.rare.as_ref().and_then(|rare| rare.cleanup) {
            let (callee, place) =
                (self.global_reference(function, location), self.node(ExprKind::Local(id), ty, location));
            if self.options.exceptions {
                self.unit[id].handler = Some(Handler::Cleanup);
                self.function.flags |= BodyFlags::HAS_HANDLERS;
            }
            let address = self.address_operator(place, location);
            self.unit[id].cleanup = Some(self.call(callee, &mut [address]));
            self.unit[id].flags |= DeclFlags::MAYBE_UNUSED;
        }
        if self.unit[id].is_guard() {
            self.unit[id].outer_guard = self.function.jump.guard.replace(id);
        }
        self.bar_jumps_past(ty);
        self.emit(StmtKind::Declare(id), location);
    }

    /// Until C23, the first clause of a `for` declares only automatic objects.
    pub(crate) fn check_loop_declarations(&mut self, location: Location) {
        let is_other = |entity| matches!(entity, Entity::Global(_) | Entity::Typedef(_) | Entity::Enumerator(_));
        if self.edition() < Edition::C23
            && self.scopes.innermost().iter().any(|it| is_other(it.entity) && !self.is_implicit(it.entity))
        {
            error!(self, location, "a 'for' statement may declare only automatic variables");
        } else if self.scopes.innermost().iter().any(|it| matches!(it.entity, Entity::Tag(_))) {
            self.since(Edition::C23, location, "declaring a tag in a 'for' statement");
        }
    }

    fn is_implicit(&self, entity: Entity) -> bool {
        matches!(entity, Entity::Global(id) if self.unit[id].flags.contains(DeclFlags::IMPLICIT))
    }
}
