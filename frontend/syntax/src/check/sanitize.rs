//! What checking does for the sanitizers: it keeps notes, and leaves unfolded the constants that they report.

use crate::parser::Parser;
use crate::tree::{BinaryOp, ExprId, ExprKind, LocalId, Sanitizers, Subscript, VariableLength};
use crate::types::{ArrayLength, Type};
use gantry_source::Location;

impl Parser<'_, '_> {
    #[inline]
    fn keeps_sanitizer_notes(&self) -> bool {
        self.options.sanitizers.intersects(Sanitizers::OF_UNDEFINED_BEHAVIOUR)
    }

    #[inline]
    pub(crate) fn note_location(&mut self, expr: ExprId, location: Location) {
        if self.keeps_sanitizer_notes() || self.options.notes_locations {
            self.unit.sanitizer_notes.locations.insert(expr, location);
        }
    }

    /// `operands` are those of the brackets, before any array among them has decayed.
    #[inline]
    pub(crate) fn note_subscript(&mut self, address: ExprId, operands: [ExprId; 2], index: ExprId) {
        if self.keeps_sanitizer_notes()
            && let Some(&array) = operands.iter().find(|&&operand| self.types().is_array(self.type_of(operand)))
        {
            self.unit.sanitizer_notes.subscripts.insert(address, Subscript { array, index, may_be_end: false });
        }
    }

    #[inline]
    pub(crate) fn note_address_operator(&mut self, place: ExprId, location: Location) {
        if self.keeps_sanitizer_notes()
            && let ExprKind::Deref(address) = self.unit[place].kind
        {
            if let Some(subscript) = self.unit.sanitizer_notes.subscripts.get_mut(&address) {
                subscript.may_be_end = true;
            }
            if self.location_of(address) == self.location_of(place) {
                self.note_location(address, location);
            }
        }
    }

    pub(crate) fn note_variable_length(&mut self, local: LocalId, value: ExprId) {
        if self.keeps_sanitizer_notes() {
            self.unit.sanitizer_notes.lengths.insert(local, VariableLength { value, name: None });
        }
    }

    #[inline]
    pub(crate) fn note_declared_length(&mut self, length: ArrayLength, name: Option<Location>) {
        if let ArrayLength::Variable(local) = length
            && let Some(noted) = self.unit.sanitizer_notes.lengths.get_mut(&local)
        {
            noted.name = name;
        }
    }

    fn is_sanitized_code(&self, checks: Sanitizers) -> bool {
        self.options.sanitizers.intersects(checks)
            && self.function.id.is_some()
            && self.surroundings.is_evaluated()
            && !self.surroundings.is_static_initializer()
    }

    /// Whether an operation on two constants is a shift for a sanitizer to report.
    #[inline]
    pub(crate) fn is_reported_shift(&self, op: BinaryOp, ty: Type, value: u128, count: u128) -> bool {
        if !op.is_shift() || !self.is_sanitized_code(Sanitizers::SHIFT) {
            return false;
        }
        let Some(integer) = self.types().integer(ty) else { return false };
        let bits = u128::from(integer.bits);
        let may_overflow = op == BinaryOp::ShiftLeft && integer.is_signed;
        count >= bits || (may_overflow && value >> (bits - 1 - count) != 0)
    }

    /// Whether a sanitizer checks the conversion, even of a constant.
    #[inline]
    pub(crate) fn is_checked_conversion(&self, from: Type, to: Type) -> bool {
        self.is_sanitized_code(Sanitizers::FLOAT_CAST_OVERFLOW)
            && self.types().is_float(from)
            && self.types().is_integer(to)
    }
}
