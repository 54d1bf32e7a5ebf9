//! Arithmetic, logical and comma operators. Their operands are values.

use crate::constant::{self, Exactness};
use crate::parser::Parser;
use crate::tree::{BinaryOp, CompareOp, ExprId, ExprKind};
use crate::types::{Type, TypeKind};
use gantry_source::Location;

#[derive(Clone, Copy)]
pub(crate) enum Operator {
    Arithmetic(BinaryOp),
    Compare(CompareOp),
    Logical { is_and: bool },
}

impl Parser<'_, '_> {
    #[inline]
    pub(crate) fn binary(&mut self, operator: Operator, left: ExprId, right: ExprId, location: Location) -> ExprId {
        match operator {
            Operator::Arithmetic(op) => self.arithmetic(op, left, right, location),
            Operator::Compare(op) => self.comparison(op, left, right, location),
            Operator::Logical { is_and } => self.logical(is_and, left, right, location),
        }
    }

    pub(crate) fn comma(&mut self, left: ExprId, right: ExprId, location: Location) -> ExprId {
        let (left, right) = (self.discarded(left), self.value(right));
        self.node(ExprKind::Comma(left, right), self.type_of(right), location)
    }

    /// `left` is a condition already.
    pub(crate) fn logical(&mut self, is_and: bool, left: ExprId, right: ExprId, location: Location) -> ExprId {
        let right = self.condition(right);
        if self.is_invalid(left) || self.is_invalid(right) {
            return self.invalid(location);
        }
        let truth = |expr| self.unit.constant(expr).map(|bits| bits != 0);
        match (truth(left), truth(right)) {
            (Some(left), _) if left != is_and => self.truth_constant(left, location),
            (Some(_), Some(right)) => self.truth_constant(right, location),
            _ if is_and => self.node(ExprKind::And(left, right), Type::INT, location),
            _ => self.node(ExprKind::Or(left, right), Type::INT, location),
        }
    }

    pub(crate) fn arithmetic(&mut self, op: BinaryOp, left: ExprId, right: ExprId, location: Location) -> ExprId {
        let (types, a, b) = (self.types(), self.type_of(left), self.type_of(right));
        let are_integers = types.is_integer(a) && types.is_integer(b);
        if are_integers && op.is_shift() {
            let (left, right) = (self.promote(left), self.promote(right));
            return self.shift(op, left, right, location);
        }
        if are_integers || (!op.needs_integers() && types.is_real(a) && types.is_real(b)) {
            let ty = self.common_type(left, right);
            let (left, right) = (self.convert(left, ty), self.convert(right, ty));
            return self.fold_or_build(op, left, right, ty, location);
        }
        match (op, types.kind(a), types.kind(b)) {
            (BinaryOp::Add | BinaryOp::Subtract, TypeKind::Pointer(_), _) if types.is_integer(b) => {
                self.pointer_add(left, right, op == BinaryOp::Subtract, location)
            }
            (BinaryOp::Add, _, TypeKind::Pointer(_)) if types.is_integer(a) => {
                self.pointer_add(right, left, false, location)
            }
            (BinaryOp::Subtract, TypeKind::Pointer(first), TypeKind::Pointer(second))
                if types.are_compatible_pointees(first, second) =>
            {
                self.pointer_difference(left, right, first, location)
            }
            (_, TypeKind::Vector { .. }, _) | (_, _, TypeKind::Vector { .. }) => {
                match self.vector_operands(left, right, op.needs_integers()) {
                    Some((left, right)) => {
                        self.node(ExprKind::Binary { op, left, right }, self.type_of(left), location)
                    }
                    None => self.invalid_operands(op.symbol(), left, right, location),
                }
            }
            _ if !op.needs_integers() && types.is_arithmetic(a) && types.is_arithmetic(b) => {
                self.complex_arithmetic(op, left, right, location)
            }
            _ => self.invalid_operands(op.symbol(), left, right, location),
        }
    }

    #[cold]
    pub(super) fn invalid_operands(&mut self, symbol: &str, left: ExprId, right: ExprId, at: Location) -> ExprId {
        if self.is_invalid(left) || self.is_invalid(right) {
            return self.invalid(at);
        }
        let (a, b) = (self.show(self.type_of(left)), self.show(self.type_of(right)));
        invalid!(self, at, "invalid operands to binary '{symbol}' ({a} and {b})")
    }

    /// The type that the usual arithmetic conversions give two values.
    #[inline]
    pub(crate) fn common_type(&mut self, left: ExprId, right: ExprId) -> Type {
        let (a, b) = (self.promoted_type(left), self.promoted_type(right));
        let types = &mut self.unit.types;
        if types.plain(a) == types.plain(b) {
            return a;
        }
        let real = types.common_real(types.element(a).unwrap_or(a), types.element(b).unwrap_or(b));
        if types.is_complex(a) || types.is_complex(b) {
            types.intern(TypeKind::Complex(types.plain(real)))
        } else {
            real
        }
    }

    fn shift(&mut self, op: BinaryOp, left: ExprId, right: ExprId, location: Location) -> ExprId {
        let (types, ty) = (self.types(), self.type_of(left));
        if let Some(count) = self.unit.constant(right).filter(|_| self.surroundings.is_evaluated()) {
            if types.is_signed(self.type_of(right)) && (count as i128) < 0 {
                self.operands.note_irregular();
                warning!(self, SHIFT_COUNT_NEGATIVE, location, "the shift count is negative");
            } else if types.integer(ty).is_some_and(|integer| count >= integer.bits.into()) {
                self.operands.note_irregular();
                warning!(
                    self,
                    SHIFT_COUNT_OVERFLOW,
                    location,
                    "the shift count is not below the width of {}",
                    self.show(ty)
                );
            }
        }
        self.fold_or_build(op, left, right, ty, location)
    }

    #[inline]
    fn fold_or_build(&mut self, op: BinaryOp, left: ExprId, right: ExprId, ty: Type, location: Location) -> ExprId {
        if let Some(second) = self.unit.constant(right) {
            if second == 0
                && matches!(op, BinaryOp::Divide | BinaryOp::Remainder)
                && self.surroundings.is_evaluated()
                && self.types().is_integer(ty)
            {
                warning!(self, DIVISION_BY_ZERO, location, "division by zero");
            }
            if let Some(first) = self.unit.constant(left)
                && let Some((bits, exactness)) = constant::binary(self.types(), op, ty, first, second)
                && self.may_fold(exactness)
                && !self.is_reported_shift(op, ty, first, second)
            {
                if exactness == Exactness::Overflowed && self.surroundings.is_evaluated() {
                    self.report_overflow(ty, location);
                }
                return self.constant(bits, ty, location);
            }
        }
        self.node(ExprKind::Binary { op, left, right }, ty, location)
    }

    #[cold]
    pub(super) fn report_overflow(&mut self, ty: Type, location: Location) {
        warning!(self, OVERFLOW, location, "integer overflow in an expression of type {}", self.show(ty));
        self.operands.note_irregular();
        if self.surroundings.is_static_initializer() {
            self.extension(location, "overflow in a constant expression");
        }
    }

    /// A real operand stays real, so that infinities and signed zeros come out right (C17 G.5).
    fn complex_arithmetic(&mut self, op: BinaryOp, left: ExprId, right: ExprId, location: Location) -> ExprId {
        let ty = self.common_type(left, right);
        let part = self.types().element(ty).unwrap_or(ty);
        let [left, right] = [(left, op == BinaryOp::Divide), (right, false)].map(|(operand, must_be_complex)| {
            let is_complex = must_be_complex || self.types().is_complex(self.type_of(operand));
            self.convert(operand, if is_complex { ty } else { part })
        });
        self.node(ExprKind::Binary { op, left, right }, ty, location)
    }

    /// Whether two vectors differ in at most the signedness or the spelling of their lanes.
    pub(crate) fn have_like_lanes(&self, a: Type, b: Type) -> bool {
        let types = self.types();
        let shape = |ty| types.element(ty).map(|lane| (types.size(ty), types.size(lane), types.float_format(lane)));
        shape(a) == shape(b) && types.holds_brain_floats(a) == types.holds_brain_floats(b)
    }

    /// Gives two vectors of one type. A scalar goes to every lane.
    pub(super) fn vector_operands(
        &mut self,
        left: ExprId,
        right: ExprId,
        needs_integers: bool,
    ) -> Option<(ExprId, ExprId)> {
        let (a, b) = (self.type_of(left), self.type_of(right));
        let ty = if self.types().is_vector(a) { a } else { b };
        let lane = self.types().element(ty).filter(|&lane| self.types().is_integer(lane) || !needs_integers)?;
        if [a, b].iter().any(|&ty| self.types().holds_brain_floats(ty)) {
            return None;
        }
        let [left, right] = [left, right].map(|operand| {
            let (types, own) = (self.types(), self.type_of(operand));
            if types.is_vector(own) {
                return self.have_like_lanes(own, ty).then(|| self.reinterpret(operand, ty));
            }
            (types.is_integer(own) || types.is_float(own) && types.is_float(lane)).then(|| {
                let scalar = self.convert(operand, lane);
                self.node(ExprKind::Splat(scalar), ty, self.location_of(operand))
            })
        });
        left.zip(right)
    }

    /// Says whether arithmetic may be done on a pointer to `pointee`.
    fn check_pointee(&mut self, pointee: Type, location: Location) -> bool {
        let types = self.types();
        if types.is_complete(pointee) {
            return true;
        }
        if types.is_void(pointee) || types.is_function(pointee) {
            if !self.surroundings.is_extension() {
                warning!(self, POINTER_ARITHMETIC, location, "arithmetic on a pointer to {}", self.show(pointee));
            }
            return true;
        }
        error!(self, location, "arithmetic on a pointer to the incomplete type {}", self.show(pointee));
        false
    }

    /// The size of a type, if it is fixed and small enough to be a node's scale.
    fn small_size(&self, ty: Type) -> Option<i32> {
        i32::try_from(self.types().size(ty)).ok().filter(|_| !self.types().has_variable_size(ty))
    }

    pub(crate) fn pointer_add(&mut self, pointer: ExprId, index: ExprId, is_backward: bool, at: Location) -> ExprId {
        let ty = self.type_of(pointer);
        let Some(pointee) = self.types().pointee(ty).filter(|&pointee| self.check_pointee(pointee, at)) else {
            return self.invalid(at);
        };
        let mut index = self.convert(index, self.types().ptrdiff_type);
        let size = self.small_size(pointee).unwrap_or_else(|| {
            let size = self.signed_size(pointee, at);
            index = self.arithmetic(BinaryOp::Multiply, index, size, at);
            1
        });
        self.node(ExprKind::PointerAdd { pointer, index, scale: if is_backward { -size } else { size } }, ty, at)
    }

    fn pointer_difference(&mut self, left: ExprId, right: ExprId, pointee: Type, at: Location) -> ExprId {
        if !self.check_pointee(pointee, at) {
            return self.invalid(at);
        }
        let size = self.small_size(pointee);
        if size == Some(0) {
            return invalid!(self, at, "subtraction of pointers to {}, whose size is zero", self.show(pointee));
        }
        let kind = ExprKind::PointerDifference { left, right, scale: size.unwrap_or(1) as u32 };
        let difference = self.node(kind, self.types().ptrdiff_type, at);
        if size.is_some() {
            return difference;
        }
        let size = self.signed_size(pointee, at);
        self.arithmetic(BinaryOp::Divide, difference, size, at)
    }

    fn signed_size(&mut self, ty: Type, location: Location) -> ExprId {
        let size = self.size_of(ty, location);
        self.convert(size, self.types().ptrdiff_type)
    }
}
