//! Checks of subscripts and the lengths of arrays, and of arithmetic on pointers.

use super::accesses::Use;
use super::report::{Report, handler};
use crate::builder::POINTER;
use crate::function::Lowering;
use crate::function::place::Place;
use crate::shape::{Scalar, Shape};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Opcode, Value};
use gantry_ir::InstFlags;
use gantry_source::Location;
use gantry_syntax::EntityRef;
use gantry_syntax::tree::{ExprId, ExprKind, Sanitizers, Subscript};
use gantry_syntax::types::{ArrayLength, TypeKind};

impl Lowering<'_> {
    pub(super) fn checked_subscript(&mut self, id: ExprId, subscript: Subscript) -> Value {
        let ExprKind::PointerAdd { index, scale, .. } = self.tree[id].kind else { unreachable!("it was noted so") };
        let array = self.place(subscript.array);
        let start = self.address_of(array);
        let start = self.builder.pointer(start);
        let address = self.pointer_add(start, index, scale);
        if let Some(length) = self.checked_length(subscript.array) {
            self.check_index(subscript, length, self.tree[id].location);
        }
        if subscript.may_be_end {
            let (array, location) = (self.whole_of(subscript.array), self.checks.enclosing);
            if let (Some(pointer), Some(location), true) = (self.pointer_to(array.place), location, array.has_member)
                && self.builder.known(pointer).is_none()
            {
                self.check_pointer(pointer, self.tree[array.place].ty, Use::Member, location);
            }
        }
        address
    }

    fn checked_length(&mut self, array: ExprId) -> Option<Value> {
        let TypeKind::Array { length, .. } = self.types.kind(self.tree[array].ty) else { return None };
        if self.may_be_flexible(array) && !self.checks_for(Sanitizers::BOUNDS_STRICT) {
            return None;
        }
        match length {
            ArrayLength::Fixed(count @ 1..) => Some(self.builder.integer(POINTER, count.into())),
            ArrayLength::Variable(local) if self.source.locals.contains(&local.index()) => {
                let location = self.local_location(local);
                Some(self.read(Place::at(location, Shape::POINTER)).single())
            }
            _ => None,
        }
    }

    /// Whether an array ends a record that is reached through a pointer, and so may be longer than it is declared.
    fn may_be_flexible(&self, array: ExprId) -> bool {
        let mut place = array;
        while let ExprKind::Member { base, field } = self.tree[place].kind {
            let record = &self.types.records[self.tree[field].record];
            if !record.is_union && record.field_ids().next_back() != Some(field) {
                return false;
            }
            place = base;
        }
        place != array && matches!(self.tree[self.whole_of(place).place].kind, ExprKind::Deref(_))
    }

    pub(super) fn check_index(&mut self, subscript: Subscript, length: Value, location: Location) {
        let Some(index) = self.seen(subscript.index).filter(|_| self.checks_for(Sanitizers::BOUNDS)) else { return };
        let (index, scalar) = (index.single(), self.scalar_of(subscript.index));
        let wide = self.builder.resize(POINTER, index, scalar.is_signed());
        let beyond = if subscript.may_be_end { IntCC::UnsignedGreaterThan } else { IntCC::UnsignedGreaterThanOrEqual };
        let fails = self.builder.compare(beyond, wide, length);
        let [array_type, index_type] = [subscript.array, subscript.index].map(|expr| self.tree[expr].ty);
        let data =
            vec![self.location_field(location), self.array_type_field(array_type), self.value_type_field(index_type)];
        let (check, handler) = (Sanitizers::BOUNDS, handler!("out_of_bounds"));
        self.report_if(fails, Report { check, handler, data, values: &[(index, scalar)] });
    }

    /// After an assignment, which may be of the length of a variable-length array.
    pub(super) fn check_array_length(&mut self, place: ExprId) {
        let ExprKind::Local(local) = self.tree[place].kind else { return };
        let Some(&length) = self.tree.sanitizer_notes.lengths.get(&local) else { return };
        let (Some(location), Some(value)) = (length.name, self.seen(length.value)) else { return };
        if self.checks_for(Sanitizers::VLA_BOUND) {
            let (value, scalar) = (value.single(), self.scalar_of(length.value));
            let condition = if scalar.is_signed() { IntCC::SignedLessThanOrEqual } else { IntCC::Equal };
            let fails = self.builder.compare_with(condition, value, 0);
            let check = (Sanitizers::VLA_BOUND, handler!("vla_bound_not_positive"));
            self.report_operation(fails, check, (self.tree[length.value].ty, location), &[(value, scalar)]);
        }
    }

    pub(super) fn checked_pointer_add(&mut self, pointer: Value, index: ExprId, scale: i32, at: Location) -> Value {
        if !self.checks_for(Sanitizers::POINTER_OVERFLOW) {
            return self.pointer_add(pointer, index, scale);
        }
        let index = self.single(index);
        let offset = self.builder.binary_with(Opcode::Imul, index, scale.into());
        self.check_offset(pointer, offset, at);
        self.builder.binary_flagged(Opcode::Iadd, pointer, offset, InstFlags::IN_OBJECT)
    }

    pub(super) fn check_offset(&mut self, pointer: Value, offset: Value, location: Location) {
        let is_constant = self.builder.known(pointer).is_some() && self.builder.known(offset).is_some();
        if is_constant || self.builder.known(offset) == Some(0) || !self.checks_for(Sanitizers::POINTER_OVERFLOW) {
            return;
        }
        let sum = self.builder.binary(Opcode::Iadd, pointer, offset);
        let went_down = self.builder.compare(IntCC::UnsignedLessThan, sum, pointer);
        let should_go_down = self.builder.compare_with(IntCC::SignedLessThan, offset, 0);
        let fails = self.builder.binary(Opcode::Bxor, went_down, should_go_down);
        let (check, data) = (Sanitizers::POINTER_OVERFLOW, vec![self.location_field(location)]);
        let values = &[(pointer, Scalar::POINTER), (sum, Scalar::POINTER)];
        self.report_if(fails, Report { check, handler: handler!("pointer_overflow"), data, values });
    }
}
