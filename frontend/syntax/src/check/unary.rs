//! Unary operators, subscripts and member access.

use crate::constant;
use crate::parser::Parser;
use crate::tree::{BinaryOp, DeclFlags, Expr, ExprId, ExprKind, FieldId};
use crate::types::{ArrayLength, Qualifiers, Type, TypeKind};
use gantry_source::{Location, Name};

impl Parser<'_, '_> {
    pub(crate) fn address_operator(&mut self, place: ExprId, location: Location) -> ExprId {
        let ty = self.type_of(place);
        if self.is_invalid(place) {
            return place;
        }
        if !self.unit.is_lvalue(place) && !self.types().is_function(ty) {
            return invalid!(self, location, "cannot take the address of a value of type {}", self.show(ty));
        }
        if self.unit.bit_field_of_place(place).is_some() {
            return invalid!(self, location, "cannot take the address of a bit-field");
        }
        if self.types().canonical(ty) == Type::VOID && !matches!(self.unit[place].kind, ExprKind::Deref(_)) {
            warning!(self, REQUIRED, location, "taking the address of an expression of type 'void'");
        }
        if let Some(id) = self.register_variable(place) {
            error!(
                self,
                location,
                "cannot take the address of the register variable {}",
                self.quote(self.unit[id].name)
            );
        }
        if let ExprKind::Global(id) = self.unit[place].kind
            && self.unit[id].register().is_some()
        {
            error!(
                self,
                location,
                "cannot take the address of the register variable {}",
                self.quote(self.unit[id].name)
            );
        }
        self.note_address_operator(place, location);
        self.address_as(place, ty, location)
    }

    /// The address of a place, as a pointer to `pointee`.
    pub(crate) fn address_as(&mut self, place: ExprId, pointee: Type, location: Location) -> ExprId {
        let ty = self.unit.types.pointer_to(pointee);
        if let ExprKind::Deref(pointer) = self.unit[place].kind {
            return if self.type_of(pointer) == ty { pointer } else { self.retype(pointer, ty) };
        }
        self.mark_address_taken(place);
        self.node(ExprKind::AddressOf(place), ty, location)
    }

    pub(crate) fn mark_address_taken(&mut self, place: ExprId) {
        match self.unit[self.unit.outermost_object(place)].kind {
            ExprKind::Local(id) | ExprKind::CompoundLiteral(id) => self.unit[id].flags |= DeclFlags::ADDRESS_TAKEN,
            ExprKind::Global(id) => self.unit[id].flags |= DeclFlags::ADDRESS_TAKEN,
            _ => {}
        }
    }

    pub(crate) fn dereference(&mut self, operand: ExprId, location: Location) -> ExprId {
        let pointer = self.value(operand);
        match self.types().pointee(self.type_of(pointer)) {
            Some(ty) => self.node(ExprKind::Deref(pointer), ty, location),
            None => self.invalid_operand("*", pointer, location),
        }
    }

    #[cold]
    fn invalid_operand(&mut self, symbol: &str, operand: ExprId, location: Location) -> ExprId {
        if self.is_invalid(operand) {
            return operand;
        }
        invalid!(self, location, "invalid operand to unary '{symbol}' ({})", self.show(self.type_of(operand)))
    }

    pub(crate) fn not(&mut self, operand: ExprId, location: Location) -> ExprId {
        let value = self.value(operand);
        if !self.types().is_scalar(self.type_of(value)) {
            return self.invalid_operand("!", value, location);
        }
        let condition = self.condition(value);
        match self.unit.constant(condition) {
            Some(bits) => self.truth_constant(bits == 0, location),
            None => self.node(ExprKind::Not(condition), Type::INT, location),
        }
    }

    /// The promoted operand of `+`, `-` or `~`, if it is a number or a vector.
    fn numeric_operand(&mut self, symbol: &str, operand: ExprId, location: Location) -> Result<ExprId, ExprId> {
        let value = self.value(operand);
        let ty = self.type_of(value);
        if self.types().is_arithmetic(ty) || (self.types().is_vector(ty) && !self.types().holds_brain_floats(ty)) {
            return Ok(self.promote(value));
        }
        Err(self.invalid_operand(symbol, value, location))
    }

    pub(crate) fn plus(&mut self, operand: ExprId, location: Location) -> ExprId {
        let (Ok(value) | Err(value)) = self.numeric_operand("+", operand, location);
        if self.unit.bit_field_of_value(value).is_some() { self.retype(value, self.type_of(value)) } else { value }
    }

    pub(crate) fn negate(&mut self, operand: ExprId, location: Location) -> ExprId {
        let value = match self.numeric_operand("-", operand, location) {
            Ok(value) => value,
            Err(invalid) => return invalid,
        };
        let ty = self.type_of(value);
        match self.unit.constant(value) {
            Some(bits) => {
                let negated = constant::negate(self.types(), ty, bits);
                if negated == bits && bits != 0 && self.types().is_signed(ty) && self.surroundings.is_evaluated() {
                    self.report_overflow(ty, location);
                }
                self.constant(negated, ty, location)
            }
            None => self.node(ExprKind::Negate(value), ty, location),
        }
    }

    pub(crate) fn complement(&mut self, operand: ExprId, location: Location) -> ExprId {
        let value = match self.numeric_operand("~", operand, location) {
            Ok(value) => value,
            Err(invalid) => return invalid,
        };
        let (types, ty) = (self.types(), self.type_of(value));
        if !types.is_complex(ty) && types.is_float(types.element(ty).unwrap_or(ty)) {
            return self.invalid_operand("~", value, location);
        }
        if types.is_complex(ty) {
            self.extension(location, "'~' for complex conjugation");
        }
        match self.unit.constant(value) {
            Some(bits) => self.constant(!bits, ty, location),
            None => self.node(ExprKind::Complement(value), ty, location),
        }
    }

    /// `__real__` and `__imag__`.
    pub(crate) fn complex_part(&mut self, base: ExprId, imaginary: bool, location: Location) -> ExprId {
        let ty = self.type_of(base);
        match self.types().kind(ty) {
            TypeKind::Complex(part) => {
                let ty = part.with(ty.qualifiers() & Qualifiers::ACCESS);
                self.node(ExprKind::ComplexPart { base, imaginary }, ty, location)
            }
            _ if !self.types().is_real(ty) => {
                self.invalid_operand(if imaginary { "__imag__" } else { "__real__" }, base, location)
            }
            _ if imaginary => {
                let (value, zero) = (self.value(base), self.constant(0, ty.unqualified(), location));
                self.sequence(value, zero)
            }
            _ => base,
        }
    }

    pub(crate) fn subscript(&mut self, base: ExprId, index: ExprId, location: Location) -> ExprId {
        let operands = [base, index];
        let (vector, index) = (self.type_of(base), self.value(index));
        if let TypeKind::Vector { element, .. } = self.types().kind(vector)
            && self.types().is_integer(self.type_of(index))
        {
            let index = self.convert(index, self.types().ptrdiff_type);
            let ty = element.with(vector.qualifiers() & Qualifiers::ACCESS);
            return self.node(ExprKind::Lane { base, index }, ty, location);
        }
        let base = self.value(base);
        let (pointer, index) = if self.types().is_pointer(self.type_of(index)) { (index, base) } else { (base, index) };
        let (types, pointer_type, index_type) = (self.types(), self.type_of(pointer), self.type_of(index));
        match types.pointee(pointer_type) {
            _ if types.is_invalid(pointer_type) || types.is_invalid(index_type) => return self.invalid(location),
            Some(element) if !types.is_function(element) => {}
            _ => return invalid!(self, location, "a value of type {} cannot be subscripted", self.show(pointer_type)),
        }
        if !types.is_integer(index_type) {
            return invalid!(self, location, "the array subscript is {}, not an integer", self.show(index_type));
        }
        if types.plain(index_type) == Type::CHAR && self.unit.constant(index).is_none() {
            warning!(self, CHAR_SUBSCRIPTS, location, "the array subscript has type 'char'");
        }
        let address = self.pointer_add(pointer, index, false, location);
        self.note_subscript(address, operands, index);
        self.dereference(address, location)
    }

    pub(crate) fn member_access(&mut self, mut base: ExprId, is_arrow: bool, name: Name, location: Location) -> ExprId {
        if is_arrow {
            let pointer = self.value(base);
            let ty = self.type_of(pointer);
            base = match self.types().kind(ty) {
                TypeKind::Pointer(record) => self.node(ExprKind::Deref(pointer), record, location),
                TypeKind::Invalid => return pointer,
                kind => {
                    let advice = if matches!(kind, TypeKind::Record(_)) { "; did you mean '.'?" } else { "" };
                    return invalid!(
                        self,
                        location,
                        "'->' is applied to {}, which is not a pointer{advice}",
                        self.show(ty)
                    );
                }
            };
        }
        loop {
            let record = self.type_of(base);
            let Some(field) = self.find_member(record, name, location) else { return self.invalid(location) };
            let ty =
                self.unit.types.qualified(self.unit.types.fields[field].ty, record.qualifiers() - Qualifiers::ATOMIC);
            if let Some(distance) = self.unit[field].base {
                base = self.moved_record(base, distance, location);
            }
            base = self.node(ExprKind::Member { base, field }, ty, location);
            if self.unit[field].name.is_some() {
                return base;
            }
        }
    }

    /// The member of this name, or the anonymous one that holds it. Reports it if there is none.
    #[inline]
    pub(crate) fn find_member(&mut self, record: Type, name: Name, location: Location) -> Option<FieldId> {
        if let TypeKind::Record(id) = self.types().kind(record)
            && let Some(field) = self.tags.member(id, name)
        {
            return Some(field);
        }
        self.report_missing_member(record, name, location);
        None
    }

    #[cold]
    fn report_missing_member(&mut self, ty: Type, name: Name, location: Location) {
        let (shown, member) = (self.show(ty), self.quote(name));
        match self.types().kind(ty) {
            TypeKind::Invalid => {}
            TypeKind::Record(_) if !self.types().is_complete(ty) => {
                error!(self, location, "invalid use of the incomplete type {shown}");
            }
            TypeKind::Record(id) => {
                let names = self.member_names(id);
                let advice = self.suggestion(name, names.iter().map(|&(name, _)| self.text(name)));
                error!(self, location, "{shown} has no member named {member}{advice}");
            }
            TypeKind::Pointer(to) if self.types().record(to).is_some() => {
                error!(self, location, "member {member} is requested of the pointer {shown}; did you mean '->'?");
            }
            _ => error!(self, location, "member {member} is requested of {shown}, which is not a struct or union"),
        }
    }

    /// Says whether `sizeof` or `_Alignof` can be applied to a type.
    fn check_measurable(&mut self, operator: &str, ty: Type, location: Location) -> bool {
        let types = self.types();
        if types.is_void(ty) || types.is_function(ty) {
            if !self.surroundings.is_extension() {
                warning!(self, POINTER_ARITHMETIC, location, "'{operator}' applied to {}", self.show(ty));
            }
        } else if !types.is_complete(ty) {
            error!(self, location, "'{operator}' applied to the incomplete type {}", self.show(ty));
            return false;
        }
        !self.types().is_invalid(ty)
    }

    pub(crate) fn size_operator(&mut self, ty: Type, operand: Option<ExprId>, location: Location) -> ExprId {
        if !self.check_measurable("sizeof", ty, location) {
            return self.invalid(location);
        }
        let size = self.size_of(ty, location);
        let Some(operand) = operand else { return size };
        if let ExprKind::Local(id) = self.unit[operand].kind
            && self.unit[id].flags.contains(DeclFlags::ARRAY_PARAMETER)
        {
            let name = self.quote(self.unit[id].name);
            warning!(
                self,
                SIZEOF_ARRAY_ARGUMENT,
                location,
                "'sizeof' of the array parameter {name} is that of a pointer"
            );
        }
        if !self.types().has_variable_size(ty) {
            return size;
        }
        let effects = self.value(operand);
        self.sequence(effects, size)
    }

    /// A `size_t` without side effects.
    pub(crate) fn size_of(&mut self, ty: Type, location: Location) -> ExprId {
        let size_type = self.types().size_type;
        if let Some(size) = self.types().record(ty).and_then(|record| record.variable_size) {
            return self.read_size(size, location);
        }
        let TypeKind::Array { element, length } = self.types().kind(ty) else {
            return self.constant(self.types().size(ty).into(), size_type, location);
        };
        let count = match length {
            ArrayLength::Variable(local) => self.read_size(local, location),
            ArrayLength::Fixed(count) => self.constant(count.into(), size_type, location),
            ArrayLength::Unknown | ArrayLength::Unspecified => self.constant(0, size_type, location),
        };
        let each = self.size_of(element, location);
        self.arithmetic(BinaryOp::Multiply, count, each, location)
    }

    pub(crate) fn alignment_operator(&mut self, ty: Type, operand: Option<ExprId>, location: Location) -> ExprId {
        let natural = self.types().alignment(ty);
        let alignment = match operand.map(|expr| self.unit[expr]) {
            Some(Expr { kind: ExprKind::Local(id), .. }) => self.unit[id].alignment,
            Some(Expr { kind: ExprKind::Global(id), .. }) => self.unit[id].alignment.max(natural),
            Some(Expr { kind: ExprKind::Member { field, .. }, .. }) => self.unit[field].alignment,
            _ if (operand.is_some() && self.types().is_array(ty))
                || self.check_measurable("_Alignof", ty, location) =>
            {
                natural
            }
            _ => return self.invalid(location),
        };
        self.constant(alignment.into(), self.types().size_type, location)
    }
}
