//! References to globals, and calls.

use super::Purpose;
use crate::parser::Parser;
use crate::scope::Entity;
use crate::tree::*;
use crate::types::{Signature, Type, TypeKind};
use gantry_preprocess::Edition;
use gantry_source::{Location, Name};
use gantry_targets::Architecture;

impl Parser<'_, '_> {
    #[inline]
    pub(crate) fn global_reference(&mut self, id: GlobalId, location: Location) -> ExprId {
        let flags = self.unit[id].flags;
        if !flags.contains(DeclFlags::REFERENCED) {
            self.unit[id].flags |= DeclFlags::REFERENCED;
            self.recognize_library_function(id);
            self.recognize_intrinsic(id);
        }
        if flags.intersects(DeclFlags::DEPRECATED | DeclFlags::UNAVAILABLE)
            && let Some(name) = self.unit[id].name
        {
            let reason = self.unit[id].attributes.as_ref().and_then(|attributes| attributes.deprecation.clone());
            self.report_discouraged(name, flags, reason, location);
        }
        self.references.add(id);
        self.node(ExprKind::Global(id), self.unit[id].ty, location)
    }

    #[cold]
    pub(crate) fn report_discouraged(&mut self, name: Name, flags: DeclFlags, reason: Option<String>, at: Location) {
        let reason = reason.map_or(String::new(), |reason| format!(": {reason}"));
        if flags.contains(DeclFlags::UNAVAILABLE) {
            error!(self, at, "{} is unavailable{reason}", self.quote(name));
        } else {
            warning!(self, DEPRECATED, at, "{} is deprecated{reason}", self.quote(name));
        }
    }

    /// Declares a function that is called without a declaration in scope.
    pub(crate) fn implicit_function(&mut self, name: Name, location: Location) -> ExprId {
        let library = self.undeclared_library_type(name);
        let earlier = self.scopes.linked(name).filter(|&id| self.types().is_function(self.unit[id].ty));
        if earlier.is_none_or(|id| !self.unit[id].flags.contains(DeclFlags::IMPLICIT)) {
            self.report_implicit_function(name, library.is_some() && self.is_checked_library_function(name), location);
        }
        let id = earlier.unwrap_or_else(|| {
            let (result, parameters, abi) = (Type::INT, Box::default(), self.target.abi);
            let unknown =
                Signature { result, parameters, is_variadic: false, has_prototype: false, abi, is_untracked: false };
            let ty = library.unwrap_or_else(|| self.unit.types.function(unknown));
            let id = self.new_global(Some(name), ty, Linkage::External, location);
            self.unit[id].flags = DeclFlags::IMPLICIT;
            self.scopes.link(name, id);
            id
        });
        self.scopes.bind(name, Entity::Global(id), location);
        self.global_reference(id, location)
    }

    /// GCC's headers would have declared it, so a probe must not take it for a function of some library.
    fn is_missing_intrinsic(&self, name: Name) -> bool {
        self.target.architecture == Architecture::X86_64
            && self.has_intrinsics()
            && ["_mm_", "_mm256_", "_mm512_", "_m_"].iter().any(|prefix| self.text(name).starts_with(prefix))
    }

    fn report_implicit_function(&mut self, name: Name, is_library: bool, location: Location) {
        let advice = |parser: &Self| {
            let is_function =
                |entity| matches!(entity, Entity::Global(id) if parser.types().is_function(parser.unit[id].ty));
            format!("{}{}", parser.quote(name), parser.advice_for_undeclared(name, is_function))
        };
        if self.text(name).starts_with("__builtin_") {
            error!(self, location, "the builtin {} is not supported", self.quote(name));
        } else if self.is_missing_intrinsic(name) && gantry_intrinsics::find(self.text(name)).is_some() {
            error!(self, location, "the intrinsic {} needs <immintrin.h>", self.quote(name));
        } else if self.is_missing_intrinsic(name) {
            error!(self, location, "the intrinsic {} is not supported", self.quote(name));
        } else if is_library {
            warning!(
                self,
                IMPLICIT_FUNCTION,
                location,
                "implicit declaration of the library function {}",
                advice(self)
            );
        } else if self.edition() >= Edition::C99 {
            warning!(self, IMPLICIT_FUNCTION, location, "implicit declaration of function {}", advice(self));
        } else {
            warning!(self, IMPLICIT_FUNCTION_C89, location, "implicit declaration of function {}", advice(self));
        }
    }

    pub(crate) fn call(&mut self, callee: ExprId, arguments: &mut [ExprId]) -> ExprId {
        let Expr { kind, ty, location } = self.unit[callee];
        let callee = match kind {
            // Being called is not having one's address taken.
            ExprKind::Global(_) if self.types().is_function(ty) => {
                let pointer = self.unit.types.pointer_to(ty);
                self.node(ExprKind::AddressOf(callee), pointer, location)
            }
            _ => self.value(callee),
        };
        let function = self.types().pointee(self.type_of(callee)).map(|to| self.types().kind(to));
        let Some(TypeKind::Function(signature)) = function else {
            if self.is_invalid(callee) {
                return callee;
            }
            return invalid!(self, location, "a value of type {} is called, but is not a function", self.show(ty));
        };
        let global = self.unit.direct_callee(callee);
        if !self.convert_arguments(signature, global.and_then(|id| self.unit[id].name), arguments, location) {
            return self.invalid(location);
        }
        let result = self.types().signatures[signature].result;
        if !self.types().is_complete(result) && !self.types().is_void(result) {
            return invalid!(self, location, "the function's result has the incomplete type {}", self.show(result));
        }
        if let Some(id) = global
            && let Some(replacement) = self.check_direct_call(id, arguments, result, location)
        {
            return replacement;
        }
        let arguments = self.unit.expr_lists.add(arguments);
        self.node(ExprKind::Call { callee, arguments }, result, location)
    }

    /// Gives what stands for the call, if it is of a nested function or of a library one that needs none.
    fn check_direct_call(&mut self, id: GlobalId, arguments: &[ExprId], result: Type, at: Location) -> Option<ExprId> {
        if self.target.backend == gantry_targets::Backend::Coff
            && let Some(answer) = self.exception_query(id, at)
        {
            return Some(answer);
        }
        let global = &self.unit[id];
        let (flags, format) = (global.flags, global.attributes.as_ref().and_then(|attributes| attributes.format));
        if flags.contains(DeclFlags::RETURNS_TWICE) {
            self.function.flags |= BodyFlags::CALLS_RETURNS_TWICE;
        }
        if let Some(format) = format {
            self.lint().check_format(format, arguments);
        }
        if flags.contains(DeclFlags::NESTED) {
            return self.nested_call(id, arguments, result, at);
        }
        if flags.contains(DeclFlags::LIBRARY) && self.has_optional_warnings() {
            self.lint().check_library_call(id, arguments);
        }
        let replacement = flags.contains(DeclFlags::LIBRARY).then(|| self.fold_library_call(id, arguments, at))??;
        Some(self.convert(replacement, result))
    }

    /// Says whether there are as many as the signature takes.
    pub(crate) fn convert_arguments(
        &mut self,
        id: SignatureId,
        callee: Option<Name>,
        arguments: &mut [ExprId],
        at: Location,
    ) -> bool {
        let signature = &self.types().signatures[id];
        let count = signature.parameters.len();
        if signature.has_prototype && (arguments.len() < count || (arguments.len() > count && !signature.is_variadic)) {
            let amount = if arguments.len() < count { "few" } else { "many" };
            let name = callee.map_or("the function".to_owned(), |name| self.quote(name));
            error!(self, at, "too {amount} arguments to {name}: expected {count}, have {}", arguments.len());
            return false;
        }
        for (index, argument) in arguments.iter_mut().enumerate() {
            let value = self.value(*argument);
            *argument = match self.types().signatures[id].parameters.get(index) {
                Some(&ty) => self.convert_argument(value, ty, Purpose::Argument { index, callee }),
                None if self.types().is_void(self.type_of(value)) => {
                    invalid!(self, self.location_of(value), "an argument cannot have type 'void'")
                }
                None => self.promote_argument(value),
            };
        }
        true
    }

    #[inline]
    fn convert_argument(&mut self, value: ExprId, ty: Type, purpose: Purpose) -> ExprId {
        let (types, given) = (self.types(), self.type_of(value));
        if let Some(record) =
            types.record(ty).filter(|record| record.is_transparent && types.plain(ty) != types.plain(given))
        {
            let suits = |&field: &FieldId| match (types.pointee(given), types.pointee(self.unit[field].ty)) {
                (Some(source), Some(target)) => self.pointer_mismatch(source, target).is_none(),
                (None, Some(_)) => self.unit.is_null_pointer_constant(value),
                _ => types.are_compatible_unqualified(given, self.unit[field].ty),
            };
            if let Some(field) = record.field_ids().find(suits).or(record.field_ids().next()) {
                let member = self.convert_for(purpose, value, self.unit[field].ty);
                return self.union_of(ty, field, member);
            }
        }
        if !types.is_complete(ty) {
            return invalid!(self, self.location_of(value), "the parameter has the incomplete type {}", self.show(ty));
        }
        self.convert_for(purpose, value, ty)
    }
}
