//! The conversions that happen by themselves, and small questions about expressions.

use crate::constant::{self, Evaluator, Exactness};
use crate::parser::Parser;
use crate::state::SizeMark;
use crate::tree::*;
use crate::types::{BitField, Type, TypeKind};
use gantry_preprocess::Edition;
use gantry_source::Location;

/// A value that is needed more than once.
#[derive(Clone, Copy)]
pub(crate) struct Reusable {
    /// Computes it.
    pub first: ExprId,
    /// Gives it again, once `first` has been evaluated.
    pub again: ExprId,
}

impl Parser<'_, '_> {
    /// An integer is cut to its type.
    #[inline]
    pub(crate) fn constant(&mut self, bits: u128, ty: Type, location: Location) -> ExprId {
        let bits = self.types().integer(ty).map_or(bits, |integer| integer.wrap(bits));
        let kind = match self.types().size(ty) {
            ..=8 => ExprKind::Constant(bits as u64),
            _ => ExprKind::WideConstant(self.unit.wide_constants.push(bits)),
        };
        self.node(kind, ty, location)
    }

    pub(crate) fn truth_constant(&mut self, truth: bool, location: Location) -> ExprId {
        self.node(ExprKind::Constant(truth.into()), Type::INT, location)
    }

    /// Whether a result may be computed now, rather than when the program runs.
    pub(super) fn may_fold(&self, exactness: Exactness) -> bool {
        match exactness {
            Exactness::Exact => true,
            _ if self.watches_float_environment() => false,
            Exactness::Overflowed => true,
            Exactness::Rounded => !self.rounds_at_run_time(),
            Exactness::Raises => false,
        }
    }

    /// Whether the program may look at the exceptions that an operation here raises (C17 F.8.4).
    pub(super) fn watches_float_environment(&self) -> bool {
        self.pragmas.accesses_float_environment
            && self.function.id.is_some()
            && !self.surroundings.is_static_initializer()
    }

    /// Reads a place, or lets an array or function decay (C17 6.3.2.1).
    #[inline]
    pub(crate) fn value(&mut self, expr: ExprId) -> ExprId {
        if self.unit[expr].kind.is_place() { self.read(expr) } else { expr }
    }

    fn read(&mut self, place: ExprId) -> ExprId {
        let Expr { kind, ty, location } = self.unit[place];
        match self.types().kind(ty) {
            TypeKind::Array { element, .. } => {
                if self.register_variable(place).is_some() {
                    self.extension(location, "taking the address of a 'register' array");
                }
                return self.address_as(place, element, location);
            }
            TypeKind::Function(_) => return self.address_as(place, ty, location),
            TypeKind::Void => {
                let effects =
                    if let ExprKind::Deref(pointer) = kind { pointer } else { self.truth_constant(false, location) };
                return self.node(ExprKind::Convert(effects), Type::VOID, location);
            }
            TypeKind::Record(_) | TypeKind::Enum(_) if !self.types().is_complete(ty) => {
                return invalid!(self, location, "invalid use of the incomplete type {}", self.show(ty));
            }
            _ => {}
        }
        let load = self.node(ExprKind::Load(place), ty.unqualified(), location);
        if ty.is_const() && self.edition() >= Edition::C23 && self.is_constexpr(place) {
            return self.folded(load, false).unwrap_or(load);
        }
        load
    }

    /// The `register` object that a place is, or is a part of.
    pub(super) fn register_variable(&self, place: ExprId) -> Option<LocalId> {
        match self.unit[self.unit.outermost_object(place)].kind {
            ExprKind::Local(id) | ExprKind::CompoundLiteral(id) => {
                self.unit[id].flags.contains(DeclFlags::REGISTER).then_some(id)
            }
            _ => None,
        }
    }

    fn is_constexpr(&self, place: ExprId) -> bool {
        let flags = match self.unit[self.unit.outermost_object(place)].kind {
            ExprKind::Local(id) => self.unit[id].flags,
            ExprKind::Global(id) => self.unit[id].flags,
            _ => return false,
        };
        flags.contains(DeclFlags::CONSTEXPR)
    }

    /// The constant that a scalar evaluates to, if it does.
    pub(crate) fn folded(&mut self, expr: ExprId, reads_objects: bool) -> Option<ExprId> {
        let bits = Evaluator::new(&self.unit, reads_objects).bits(expr)?;
        Some(self.constant(bits, self.type_of(expr), self.location_of(expr)))
    }

    /// Reports an expression that is not an integer constant, as `what`.
    pub(crate) fn require_integer_constant(&mut self, expr: ExprId, what: &str) -> Option<(u128, Type)> {
        let expr = self.value(expr);
        let ty = self.type_of(expr);
        // GCC knows the values of `const` objects when it optimizes, and programs come to rely on that.
        let value =
            Evaluator::new(&self.unit, self.options.optimize).bits(expr).filter(|_| self.types().is_integer(ty));
        if value.is_none() && !self.is_invalid(expr) {
            error!(self, self.location_of(expr), "{what} is not an integer constant");
        }
        Some((value?, ty))
    }

    /// Converts a value, which the caller has checked to be possible.
    #[inline]
    pub(crate) fn convert(&mut self, expr: ExprId, to: Type) -> ExprId {
        if self.types().plain(self.type_of(expr)) == self.types().plain(to) {
            return expr;
        }
        self.retype(expr, to.unqualified())
    }

    /// Gives a node of exactly this type.
    pub(super) fn retype(&mut self, expr: ExprId, to: Type) -> ExprId {
        let Expr { ty: from, location, .. } = self.unit[expr];
        let types = self.types();
        if types.is_invalid(from) || types.is_invalid(to) {
            return self.invalid(location);
        }
        if (types.plain(from) == Type::BRAIN) != (types.plain(to) == Type::BRAIN) && !types.is_void(to) {
            return invalid!(self, location, "only intrinsics can convert a '__bf16' or compute with it");
        }
        if let Some(bits) = self.unit.constant(expr).filter(|_| types.is_scalar(to) && !types.is_complex(to)) {
            let (bits, exactness) = constant::convert(types, from, to, bits);
            if self.may_fold(exactness) && !self.is_checked_conversion(from, to) {
                return self.constant(bits, to, location);
            }
        }
        self.node(ExprKind::Convert(expr), to, location)
    }

    /// The integer promotions.
    #[inline]
    pub(crate) fn promote(&mut self, expr: ExprId) -> ExprId {
        let ty = self.promoted_type(expr);
        self.convert(expr, ty)
    }

    #[inline]
    pub(super) fn promoted_type(&mut self, expr: ExprId) -> Type {
        match self.unit.bit_field_of_value(expr) {
            Some(field) => self.promoted_bit_field(self.type_of(expr), field),
            None => self.types().promoted(self.type_of(expr)),
        }
    }

    /// GCC goes by the width, whatever type the bit-field was declared with.
    pub(super) fn promoted_bit_field(&mut self, ty: Type, field: BitField) -> Type {
        let types = &mut self.unit.types;
        let is_signed = types.is_signed(ty);
        match field.width {
            _ if matches!(types.kind(ty), TypeKind::BitInt { .. }) => ty.unqualified(),
            ..32 => Type::INT,
            width if u64::from(width) == types.size(ty) * 8 => types.promoted(ty),
            width @ (32 | 64) => types.integer_of_size((width / 8).into(), is_signed).unwrap_or(ty),
            bits => types.intern(TypeKind::BitInt { bits, is_signed, is_field: true }),
        }
    }

    /// The default argument promotions.
    pub(crate) fn promote_argument(&mut self, expr: ExprId) -> ExprId {
        let promoted = self.promote(expr);
        let types = self.types();
        let ty = self.type_of(promoted);
        let passed = match types.kind(ty) {
            TypeKind::BitInt { is_field: true, is_signed, .. } => {
                types.integer_of_size(types.size(ty), is_signed).unwrap_or(ty)
            }
            _ => types.promoted_argument(ty),
        };
        self.convert(promoted, passed)
    }

    /// Makes a scalar value a condition.
    #[inline]
    pub(crate) fn condition(&mut self, expr: ExprId) -> ExprId {
        let Expr { ty, location, .. } = self.unit[expr];
        let types = self.types();
        if types.is_integer(ty) || types.is_invalid(ty) {
            return expr;
        }
        if types.is_pointer(ty) {
            if self.has_optional_warnings() {
                self.lint().check_null_test(expr);
            }
            return expr;
        }
        if !types.is_scalar(ty) {
            return invalid!(self, location, "a value of type {} is used where a scalar is required", self.show(ty));
        }
        self.convert(expr, Type::BOOL)
    }

    pub(crate) fn reusable(&mut self, expr: ExprId) -> Reusable {
        let Expr { ty, location, .. } = self.unit[expr];
        if self.is_invalid(expr) || Evaluator::new(&self.unit, self.makes_static_literals()).value(expr).is_some() {
            return Reusable { first: expr, again: expr };
        }
        let (first, place) = self.store_in_temporary(expr);
        Reusable { first, again: self.node(ExprKind::Load(place), ty, location) }
    }

    /// Gives the assignment and the temporary's place.
    pub(crate) fn store_in_temporary(&mut self, value: ExprId) -> (ExprId, ExprId) {
        let Expr { ty, location, .. } = self.unit[value];
        let local = self.temporary(ty, location);
        let place = self.node(ExprKind::Local(local), ty, location);
        (self.node(ExprKind::Assign { place, value }, ty, location), place)
    }

    /// Evaluates `first` and then gives the value `result`, unless there is nothing to evaluate.
    pub(crate) fn sequence(&mut self, first: ExprId, result: ExprId) -> ExprId {
        if !self.unit.has_side_effects(first) {
            return result;
        }
        self.node(ExprKind::Comma(first, result), self.type_of(result), self.location_of(result))
    }

    /// Evaluates the array lengths that have been read since `first` before `result`.
    #[inline]
    pub(crate) fn after_sizes(&mut self, first: SizeMark, result: ExprId) -> ExprId {
        if !self.sizes.has_any_since(first) {
            return result;
        }
        let Expr { ty, location, .. } = self.unit[result];
        let is_place = self.unit[result].kind.is_place();
        let value = if is_place { self.address_as(result, ty, location) } else { result };
        let sizes = self.sizes.take_since(first);
        let value = sizes.into_iter().rfold(value, |rest, size| self.sequence(size, rest));
        if is_place { self.node(ExprKind::Deref(value), ty, location) } else { value }
    }
}
