//! Assignment, and the conversions that are made as if by assignment.

use super::Operator;
use crate::parser::Parser;
use crate::tree::{BinaryOp, Expr, ExprId, ExprKind};
use crate::types::{BitField, Integer, Qualifiers, Type, TypeKind};
use crate::warnings::*;
use gantry_preprocess::Edition;
use gantry_source::{Location, Name, Warning};

#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Assignment,
    Initialization,
    Return,
    /// `index` counts from 0.
    Argument {
        index: usize,
        callee: Option<Name>,
    },
}

impl Parser<'_, '_> {
    pub(crate) fn assignment(&mut self, place: ExprId, value: ExprId, location: Location) -> ExprId {
        let value = self.value(value);
        if !self.require_modifiable(place, "assignment", location) {
            return self.invalid(location);
        }
        let ty = self.type_of(place).unqualified();
        let value = self.convert_for_store(Purpose::Assignment, value, ty, self.unit.bit_field_of_place(place));
        self.lint_notes.note_change();
        self.node(ExprKind::Assign { place, value }, ty, location)
    }

    pub(crate) fn compound_assignment(&mut self, op: BinaryOp, place: ExprId, right: ExprId, at: Location) -> ExprId {
        let right = self.value(right);
        if !self.require_modifiable(place, "assignment", at) {
            return self.invalid(at);
        }
        self.update(op, place, right, false, at)
    }

    pub(crate) fn increment(&mut self, op: BinaryOp, place: ExprId, is_postfix: bool, at: Location) -> ExprId {
        let action = if op == BinaryOp::Add { "increment" } else { "decrement" };
        if !self.require_modifiable(place, action, at) {
            return self.invalid(at);
        }
        let ty = self.type_of(place);
        if !self.types().is_scalar(ty) && !self.types().is_vector(ty) {
            return invalid!(self, at, "cannot {action} a value of type {}", self.show(ty));
        }
        if self.types().is_complex(ty) {
            self.extension(at, "'++' or '--' on a complex number");
        }
        let one = self.node(ExprKind::Constant(1), Type::INT, at);
        self.update(op, place, one, is_postfix, at)
    }

    fn update(&mut self, op: BinaryOp, place: ExprId, mut right: ExprId, is_postfix: bool, at: Location) -> ExprId {
        let ty = self.type_of(place).unqualified();
        let mut operand = None;
        if self.unit.constant(right).is_none() {
            let promoted = self.promote(right);
            operand = Some(promoted);
            right = self.node(ExprKind::Operand, self.type_of(promoted), self.location_of(promoted));
        }
        let mut current = self.node(ExprKind::Current, ty, at);
        if let Some(field) = self.unit.bit_field_of_place(place) {
            let promoted = self.promoted_bit_field(ty, field);
            current = self.convert(current, promoted);
        }
        let result = self.binary(Operator::Arithmetic(op), current, right, at);
        let value = self.convert_for(Purpose::Assignment, result, ty);
        self.lint_notes.note_change();
        self.node(ExprKind::Update { place, operand, value, is_postfix }, ty, at)
    }

    /// C17 6.3.2.1p1.
    pub(crate) fn require_modifiable(&mut self, place: ExprId, action: &str, location: Location) -> bool {
        let (types, ty) = (self.types(), self.type_of(place));
        let problem = match types.kind(ty) {
            TypeKind::Invalid => return false,
            _ if !self.unit.is_lvalue(place) => "something that is not an lvalue".to_owned(),
            TypeKind::Array { .. } => format!("an expression of the array type {}", self.show(ty)),
            _ if !types.is_complete(ty) => format!("an expression of the incomplete type {}", self.show(ty)),
            _ if ty.is_const() => self.describe_read_only(place),
            TypeKind::Record(id) if types.records[id].has_const_member => {
                format!("{}, which has a read-only member", self.show(ty))
            }
            _ => return true,
        };
        error!(self, location, "{action} of {problem}");
        false
    }

    fn describe_read_only(&self, place: ExprId) -> String {
        match self.unit[place].kind {
            ExprKind::Local(id) => format!("the read-only variable {}", self.quote(self.unit[id].name)),
            ExprKind::Global(id) => format!("the read-only variable {}", self.quote(self.unit[id].name)),
            ExprKind::Member { field, .. } => format!("the read-only member {}", self.quote(self.unit[field].name)),
            _ => "a read-only location".to_owned(),
        }
    }

    /// Converts a value as assignment does (C17 6.5.16.1).
    #[inline]
    pub(crate) fn convert_for(&mut self, purpose: Purpose, value: ExprId, to: Type) -> ExprId {
        if self.types().plain(self.type_of(value)) == self.types().plain(to) {
            return value;
        }
        self.convert_other_type(purpose, value, to.unqualified())
    }

    /// To GCC a bit-field is a plain integer, which takes a value of any enumeration without a warning.
    #[inline]
    pub(super) fn convert_for_store(
        &mut self,
        purpose: Purpose,
        value: ExprId,
        to: Type,
        field: Option<BitField>,
    ) -> ExprId {
        let types = self.types();
        if field.is_some() && matches!(types.kind(to), TypeKind::Enum(_)) && types.is_integer(self.type_of(value)) {
            return self.convert(value, to);
        }
        self.convert_for(purpose, value, to)
    }

    fn convert_other_type(&mut self, purpose: Purpose, value: ExprId, to: Type) -> ExprId {
        let Expr { ty: from, location, .. } = self.unit[value];
        if self.has_optional_warnings() && matches!(self.types().kind(to), TypeKind::Enum(_)) {
            self.lint().check_enum_conversion(value, to);
        }
        let types = self.types();
        match (types.kind(from), types.kind(to)) {
            _ if types.is_arithmetic(from) && types.is_arithmetic(to) => self.check_constant_fits(value, to),
            (TypeKind::Pointer(source), TypeKind::Pointer(target)) => {
                if let Some((warning, problem)) = self.pointer_mismatch(source, target) {
                    self.report_conversion(warning, purpose, value, to, &problem);
                } else if types.is_function(source) != types.is_function(target)
                    && !self.unit.is_null_pointer_constant(value)
                {
                    self.extension(location, "converting between a function pointer and 'void *'");
                } else if types.is_array(source) && types.is_array(target) && source.qualifiers() != target.qualifiers()
                {
                    self.since(Edition::C23, location, "adding qualifiers to an array through a pointer");
                }
            }
            (_, TypeKind::Pointer(_) | TypeKind::NullPointer) if self.unit.is_null_pointer_constant(value) => {
                if self.operands.is_irregular_cast(value, location) {
                    self.extension(location, "a null pointer made from a zero that is no integer constant expression");
                }
            }
            (TypeKind::NullPointer, TypeKind::Pointer(_)) | (TypeKind::Invalid, _) | (_, TypeKind::Invalid) => {}
            (TypeKind::Pointer(_) | TypeKind::NullPointer, _) if types.is_bool(to) => {}
            (_, TypeKind::Pointer(_)) if types.is_integer(from) => {
                self.report_conversion(
                    &INT_CONVERSION,
                    purpose,
                    value,
                    to,
                    "makes a pointer from an integer without a cast",
                );
            }
            (TypeKind::Pointer(_), _) if types.is_integer(to) => {
                self.report_conversion(
                    &INT_CONVERSION,
                    purpose,
                    value,
                    to,
                    "makes an integer from a pointer without a cast",
                );
            }
            (TypeKind::Record(_), TypeKind::Record(_)) if types.are_compatible_unqualified(from, to) => return value,
            (TypeKind::Vector { .. }, TypeKind::Vector { .. })
                if types.size(from) == types.size(to)
                    && (self.have_like_lanes(from, to)
                        || self.options.lax_vector_conversions
                        || self.is_mask(value)) =>
            {
                return self.reinterpret(value, to);
            }
            (TypeKind::Void, _) => return invalid!(self, location, "a 'void' value is not ignored as it ought to be"),
            _ => return invalid!(self, location, "incompatible types when {}", self.describe(purpose, from, to)),
        }
        self.retype(value, to)
    }

    /// Whether a vector comes from a comparison, and so converts to any other of its size.
    fn is_mask(&self, mut vector: ExprId) -> bool {
        loop {
            vector = match self.unit[vector].kind {
                ExprKind::Compare { .. } => return true,
                ExprKind::Binary { left, right, .. } if matches!(self.unit[left].kind, ExprKind::Splat(_)) => right,
                ExprKind::Binary { left: operand, .. } | ExprKind::Negate(operand) | ExprKind::Complement(operand) => {
                    operand
                }
                _ => return false,
            };
        }
    }

    /// What is wrong with converting a pointer to `source` into one to `target`.
    pub(super) fn pointer_mismatch(&self, source: Type, target: Type) -> Option<(&'static Warning, String)> {
        let types = self.types();
        let has_void = types.is_void(source) || types.is_void(target);
        let are_alike = has_void || types.are_compatible_pointees(source, target);
        let unsigned = |ty| types.plain(types.with_sign(ty, false));
        if !are_alike
            && (!types.is_integer(source)
                || source.is_atomic() != target.is_atomic()
                || unsigned(source) != unsigned(target))
        {
            return Some((&INCOMPATIBLE_POINTER_TYPES, "converts between incompatible pointer types".to_owned()));
        }
        let lost = (source.qualifiers() & Qualifiers::ACCESS) - target.qualifiers();
        if !lost.is_empty() {
            return Some((&DISCARDED_QUALIFIERS, format!("discards the '{}' qualifier", lost.prefix().trim_end())));
        }
        (!are_alike).then(|| (&POINTER_SIGN, "converts between pointers to types that differ in signedness".to_owned()))
    }

    #[cold]
    fn report_conversion(
        &mut self,
        warning: &'static Warning,
        purpose: Purpose,
        value: ExprId,
        to: Type,
        problem: &str,
    ) {
        let Expr { ty, location, .. } = self.unit[value];
        if self.is_enabled(warning, location) {
            let message = format!("{} {problem}", self.describe(purpose, ty, to));
            self.pp.context.warn(warning, location, message);
        }
    }

    fn describe(&self, purpose: Purpose, from: Type, to: Type) -> String {
        let (from, to) = (self.show(from), self.show(to));
        match purpose {
            Purpose::Assignment => format!("assigning to {to} from {from}"),
            Purpose::Initialization => format!("initializing {to} from {from}"),
            Purpose::Return => format!("returning {from} from a function whose result is {to}"),
            Purpose::Argument { index, callee } => {
                let callee = callee.map_or(String::new(), |name| format!(" of {}", self.quote(name)));
                format!("passing {from} as argument {}{callee}, which takes {to},", index + 1)
            }
        }
    }

    /// A constant that fits the width in either signedness is taken to be meant.
    fn check_constant_fits(&mut self, value: ExprId, to: Type) {
        let Expr { ty, location, .. } = self.unit[value];
        let types = self.types();
        if let Some(bits) = self.unit.constant(value)
            && let (Some(source), Some(target)) = (types.integer(ty), types.integer(to))
            && target.bits < source.bits
            && !types.is_bool(to)
            && self.surroundings.is_evaluated()
            && ![false, true].into_iter().any(|is_signed| Integer { is_signed, ..target }.holds(bits, source))
        {
            let (before, after) = (source.show(bits), target.show(target.wrap(bits)));
            warning!(
                self,
                OVERFLOW,
                location,
                "conversion to {} changes the value from {before} to {after}",
                self.show(to)
            );
        }
    }
}
