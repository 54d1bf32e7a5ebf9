//! Casts, and the conditional operator's choice of a type.

use crate::parser::Parser;
use crate::tree::{ExprId, ExprKind};
use crate::types::{Qualifiers, Type, TypeKind};
use gantry_source::Location;

impl Parser<'_, '_> {
    pub(crate) fn cast(&mut self, operand: ExprId, to: Type, location: Location) -> ExprId {
        let value = self.value(operand);
        let (from, to) = (self.type_of(value), to.unqualified());
        let types = self.types();
        let is_allowed = match (types.kind(from), types.kind(to)) {
            (TypeKind::Invalid, _) | (_, TypeKind::Invalid | TypeKind::Void) => true,
            (TypeKind::Vector { .. }, _) | (_, TypeKind::Vector { .. }) => {
                return self.vector_cast(value, to, location);
            }
            (_, TypeKind::Record(_)) => return self.record_cast(value, to, location),
            (TypeKind::Pointer(source), TypeKind::Pointer(target)) => {
                if types.is_function(source) != types.is_function(target) && self.unit.constant(value) != Some(0) {
                    self.extension(location, "casts between function pointers and object pointers");
                }
                true
            }
            (_, TypeKind::NullPointer) => {
                types.plain(from) == Type::NULLPTR || self.unit.is_null_pointer_constant(value)
            }
            (TypeKind::NullPointer, _) => types.is_pointer(to) || types.is_bool(to),
            (TypeKind::Pointer(_), _) | (_, TypeKind::Pointer(_)) => {
                let is_allowed = types.is_integer(from) || types.is_integer(to);
                if is_allowed && types.size(from) != types.size(to) {
                    self.check_pointer_cast_size(value, to, location);
                }
                is_allowed
            }
            _ => types.is_arithmetic(from) && types.is_arithmetic(to) && types.is_complete(to),
        };
        if !is_allowed {
            return self.invalid_cast(from, to, location);
        }
        if self.has_optional_warnings() {
            self.lint_notes.note_cast(value, self.location_of(value));
        }
        // The result of a cast is no longer a bit-field, and so promotes as its type does.
        if from == to && self.unit.bit_field_of_value(value).is_none() { value } else { self.retype(value, to) }
    }

    fn invalid_cast(&mut self, from: Type, to: Type, location: Location) -> ExprId {
        invalid!(self, location, "cannot cast {} to {}", self.show(from), self.show(to))
    }

    fn check_pointer_cast_size(&mut self, value: ExprId, to: Type, location: Location) {
        let is_plain_integer = |ty| matches!(self.types().kind(ty), TypeKind::Int(_)) && !self.types().is_bool(ty);
        if self.types().is_pointer(to) {
            if self.unit.constant(value).is_none() && is_plain_integer(self.type_of(value)) {
                warning!(self, INT_TO_POINTER_CAST, location, "cast to a pointer from an integer of different size");
            }
        } else if is_plain_integer(to) {
            warning!(self, POINTER_TO_INT_CAST, location, "cast from a pointer to an integer of different size");
        }
    }

    fn vector_cast(&mut self, value: ExprId, to: Type, location: Location) -> ExprId {
        let (types, from) = (self.types(), self.type_of(value));
        let is_bits = |ty| types.is_vector(ty) || (types.is_integer(ty) && !types.is_bool(ty));
        if !is_bits(from) || !is_bits(to) || types.size(from) != types.size(to) {
            return self.invalid_cast(from, to, location);
        }
        self.reinterpret(value, to)
    }

    pub(crate) fn reinterpret(&mut self, value: ExprId, to: Type) -> ExprId {
        if self.types().plain(self.type_of(value)) == self.types().plain(to) {
            return value;
        }
        self.node(ExprKind::Reinterpret(value), to.unqualified(), self.location_of(value))
    }

    /// GNU C casts a record to its own type, and a value to a union that has a member of its type.
    fn record_cast(&mut self, value: ExprId, to: Type, location: Location) -> ExprId {
        self.extension(location, "casts to a struct or union");
        let (types, from) = (self.types(), self.type_of(value));
        if types.are_compatible_unqualified(from, to) {
            return value;
        }
        let members =
            types.record(to).filter(|record| record.is_union).into_iter().flat_map(|record| record.field_ids());
        match members.into_iter().find(|&field| types.are_compatible_unqualified(self.unit[field].ty, from)) {
            Some(field) => self.union_of(to, field, value),
            None => self.invalid_cast(from, to, location),
        }
    }

    pub(crate) fn conditional(&mut self, condition: ExprId, then: ExprId, otherwise: ExprId, at: Location) -> ExprId {
        let (then, otherwise) = (self.value(then), self.value(otherwise));
        if [condition, then, otherwise].into_iter().any(|expr| self.is_invalid(expr)) {
            return self.invalid(at);
        }
        let Some(ty) = self.conditional_type(then, otherwise, at) else {
            let (a, b) = (self.show(self.type_of(then)), self.show(self.type_of(otherwise)));
            return invalid!(self, at, "type mismatch in a conditional expression ({a} and {b})");
        };
        let [then, otherwise] = [then, otherwise].map(|arm| match self.types().kind(ty) {
            TypeKind::Vector { .. } => self.reinterpret(arm, ty),
            TypeKind::Record(_) => arm,
            _ if self.unit.bit_field_of_value(arm).is_some() => self.retype(arm, ty),
            _ => self.convert(arm, ty),
        });
        match self.unit.constant(condition) {
            Some(0) => otherwise,
            Some(_) => then,
            None => self.node(ExprKind::Conditional { condition, then, otherwise }, ty, at),
        }
    }

    /// C17 6.5.15p3 to p6.
    fn conditional_type(&mut self, then: ExprId, otherwise: ExprId, location: Location) -> Option<Type> {
        let (a, b) = (self.type_of(then), self.type_of(otherwise));
        let types = self.types();
        if types.plain(a) == Type::BRAIN {
            return Some(a);
        }
        if types.is_arithmetic(a) && types.is_arithmetic(b) {
            return Some(self.common_type(then, otherwise));
        }
        let is_null =
            |expr| self.unit.is_null_pointer_constant(expr) || types.plain(self.type_of(expr)) == Type::NULLPTR;
        match (types.kind(a), types.kind(b)) {
            (TypeKind::Void, TypeKind::Void) => Some(Type::VOID),
            (TypeKind::Void, _) | (_, TypeKind::Void) => {
                self.extension(location, "a conditional expression with one 'void' arm");
                Some(Type::VOID)
            }
            (TypeKind::Pointer(_), _) if is_null(otherwise) => Some(a),
            (_, TypeKind::Pointer(_)) if is_null(then) => Some(b),
            (TypeKind::Pointer(first), TypeKind::Pointer(second)) => Some(self.common_pointer(first, second, location)),
            (TypeKind::Pointer(_), _) | (_, TypeKind::Pointer(_)) if types.is_integer(a) || types.is_integer(b) => {
                let pointer = if types.is_pointer(a) { a } else { b };
                warning!(self, INT_CONVERSION, location, "pointer/integer type mismatch in a conditional expression");
                Some(pointer)
            }
            (TypeKind::Vector { .. }, TypeKind::Vector { .. }) => self.have_like_lanes(a, b).then_some(a),
            _ => types.are_compatible_unqualified(a, b).then_some(a),
        }
    }

    fn common_pointer(&mut self, a: Type, b: Type, location: Location) -> Type {
        let qualifiers = (a.qualifiers() | b.qualifiers()) & Qualifiers::ACCESS;
        let to = if self.types().is_void(a) || self.types().is_void(b) {
            if self.types().is_function(a) || self.types().is_function(b) {
                self.extension(location, "a conditional expression of a function pointer and 'void *'");
            }
            Type::VOID
        } else if self.types().are_compatible_pointees(a, b) {
            self.unit.types.composite(a, b)
        } else {
            warning!(self, INCOMPATIBLE_POINTER_TYPES, location, "pointer type mismatch in a conditional expression");
            Type::VOID
        };
        let to = self.unit.types.qualified(to, qualifiers);
        self.unit.types.pointer_to(to)
    }
}
