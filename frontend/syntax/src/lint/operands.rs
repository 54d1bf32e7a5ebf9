//! Operands that decide a test by their types alone, or that are of a type which is unlikely to be meant.

use super::Linter;
use crate::tree::*;
use crate::types::{Integer, Type, TypeKind};
use gantry_source::Location;

impl Linter<'_> {
    /// The operands are values, not yet converted.
    pub(crate) fn check_comparison(&mut self, op: CompareOp, left: ExprId, right: ExprId, at: Location) {
        if !self.is_evaluated || at.is_in_macro() {
            return;
        }
        if let (Some(a), Some(b)) = (self.enumeration_of(left), self.enumeration_of(right))
            && a != b
        {
            warning!(self, ENUM_COMPARE, at, "comparison between {} and {}", self.show(a), self.show(b));
        }
        for (operand, other, is_left) in [(left, right, true), (right, left, false)] {
            if self.location_of(operand).is_in_macro() {
                continue;
            }
            if !self.unit.is_null_pointer_constant(other) && self.is_string_literal(operand) {
                warning!(self, ADDRESS, at, "comparison with a string literal compares addresses");
            } else if op.is_equality() && self.unit.is_null_pointer_constant(other) {
                self.check_null_test(operand);
            }
            self.check_range(op, operand, other, is_left, at);
        }
    }

    fn is_string_literal(&self, pointer: ExprId) -> bool {
        matches!(self.unit[pointer].kind, ExprKind::AddressOf(place)
            if matches!(self.unit[place].kind, ExprKind::String(_)) && !self.type_of(place).is_const())
    }

    /// A pointer that is tested for being null, by an operator that ends before the current token.
    pub(crate) fn check_null_test(&mut self, pointer: ExprId) {
        let Expr { kind: ExprKind::AddressOf(place), location, .. } = self.unit[pointer] else { return };
        let is_weak =
            matches!(self.unit[place].kind, ExprKind::Global(id) if self.unit[id].flags.contains(DeclFlags::WEAK));
        let has_macro = location.is_in_macro() || self.next.location.is_in_macro();
        if let Some(name) = self.unit.name_of_place(place).filter(|_| !is_weak && !has_macro && self.is_evaluated)
            && !self.pragmas.weak.iter().any(|(weak, ..)| *weak == name)
        {
            warning!(self, ADDRESS, location, "the address of {} is never null", self.quote(name));
        }
    }

    fn check_range(&mut self, op: CompareOp, operand: ExprId, other: ExprId, is_left: bool, at: Location) {
        let (types, ty) = (self.types(), self.type_of(operand));
        let (Some(constant), TypeKind::Int(_)) = (self.unit.constant(other), types.kind(ty)) else { return };
        let (Some(own), Some(limit)) = (types.integer(ty), types.integer(self.type_of(other))) else { return };
        if self.unit.constant(operand).is_some()
            || self.unit.bit_field_of_value(operand).is_some()
            || self.enumeration_of(other).is_some()
            || self.location_of(other).is_in_macro()
            || own.bits.max(limit.bits) > 64
        {
            return;
        }
        let is_boolean = types.is_bool(ty)
            || matches!(
                self.unit[operand].kind,
                ExprKind::Compare { .. } | ExprKind::Not(_) | ExprKind::And(..) | ExprKind::Or(..)
            );
        let promoted = [ty, self.type_of(other)].map(|ty| self.types().promoted(ty));
        let common = self.unit.types.common_real(promoted[0], promoted[1]);
        let Some(common) = self.types().integer(common) else { return };
        let constant = common.wrap(constant) as i128;
        let (low, high) = match own {
            _ if is_boolean => (0, 1),
            Integer { is_signed: true, bits } if common.is_signed && bits < common.bits => {
                (-1 << (bits - 1), (1 << (bits - 1)) - 1)
            }
            Integer { is_signed: false, bits } if bits < common.bits => (0, (1 << bits) - 1),
            Integer { is_signed: false, .. } => (0, i128::MAX),
            Integer { is_signed: true, .. } => return,
        };
        let holds = |value: i128| op.holds_for(if is_left { value.cmp(&constant) } else { constant.cmp(&value) });
        let truth = holds(low);
        if truth != holds(high) || truth != holds(constant.clamp(low, high)) {
            return;
        }
        if is_boolean {
            warning!(self, BOOL_COMPARE, at, "the comparison of a truth value with {constant} is always {truth}");
        } else {
            warning!(self, TYPE_LIMITS, at, "the comparison is always {truth}, by the range of {}", self.show(ty));
        }
    }

    fn enumeration_of(&self, value: ExprId) -> Option<Type> {
        let Expr { kind, ty, location } = self.unit[value];
        match kind {
            ExprKind::Constant(_) => {
                self.notes.enumerations.get(&(value, location)).copied().filter(|&ty| self.types().is_complete(ty))
            }
            _ if self.unit.bit_field_of_value(value).is_some() => None,
            _ => matches!(self.types().kind(ty), TypeKind::Enum(_)).then(|| self.types().plain(ty)),
        }
    }

    /// A conversion as if by assignment, to an enumeration.
    pub(crate) fn check_enum_conversion(&mut self, value: ExprId, to: Type) {
        if let Some(from) = self.enumeration_of(value).filter(|&from| from != self.types().plain(to)) {
            let at = self.location_of(value);
            warning!(self, ENUM_CONVERSION, at, "implicit conversion from {} to {}", self.show(from), self.show(to));
        }
    }

    fn points_to_pointer(&self, argument: ExprId) -> bool {
        let pointee = self.types().pointee(self.type_of(self.unit.without_conversions(argument)));
        pointee.is_some_and(|pointee| self.types().is_pointer(pointee))
    }

    /// `memset(p, 0, sizeof p)` and its kin, which are given a pointer's size for that of its object.
    pub(crate) fn check_library_call(&mut self, function: GlobalId, arguments: &[ExprId]) {
        let (Some((size, measured)), &[first, second, length]) = (self.notes.last_sizeof, arguments) else {
            return;
        };
        let is_measured = |pointer| matches!(self.unit[self.unit.without_conversions(pointer)].kind, ExprKind::Load(place) if self.unit[place].kind == self.unit[measured].kind);
        if size == length
            && let (Some(function), Some(name)) = (self.unit[function].name, self.unit.name_of_place(measured))
            && self.types().is_pointer(self.type_of(measured))
            && matches!(
                self.context.names.text(function),
                "memset" | "memcpy" | "memmove" | "memcmp" | "strncpy" | "strncmp" | "strncat"
            )
            && (is_measured(first) || is_measured(second))
            && !self.points_to_pointer(first)
            && !self.points_to_pointer(second)
        {
            let (name, at) = (self.quote(name), self.location_of(length));
            warning!(
                self,
                SIZEOF_POINTER_MEMACCESS,
                at,
                "this is the size of the pointer {name}, not of what it points to"
            );
        }
    }
}
