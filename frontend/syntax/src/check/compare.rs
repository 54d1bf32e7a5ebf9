//! Relational and equality operators.

use crate::constant::{self, Evaluator};
use crate::parser::Parser;
use crate::tree::{BinaryOp, Builtin, CompareOp, ExprId, ExprKind};
use crate::types::{Integer, Type, TypeKind};
use gantry_source::Location;

/// How far into an operand to look for proof that it is not negative.
const SIGN_SEARCH_DEPTH: u32 = 8;

impl Parser<'_, '_> {
    pub(crate) fn comparison(&mut self, op: CompareOp, left: ExprId, right: ExprId, location: Location) -> ExprId {
        let (types, a, b) = (self.types(), self.type_of(left), self.type_of(right));
        if types.is_vector(a) || types.is_vector(b) {
            return self.vector_comparison(op, left, right, location);
        }
        if self.has_optional_warnings() {
            self.lint().check_comparison(op, left, right, location);
        }
        let types = self.types();
        let are_numbers = types.is_real(a) && types.is_real(b)
            || (op.is_equality() && types.is_arithmetic(a) && types.is_arithmetic(b));
        let (first, second) = if are_numbers {
            let ty = self.common_type(left, right);
            if self.has_optional_warnings() && self.types().is_signed(a) != self.types().is_signed(b) {
                self.check_signs(op, left, right, ty, location);
            }
            (self.convert(left, ty), self.convert(right, ty))
        } else if let Some(operands) = self.pointer_operands(op, left, right, location) {
            operands
        } else {
            return self.invalid_operands(op.symbol(), left, right, location);
        };
        if let Some(right) = self.unit.constant(second)
            && let Some(left) = self.unit.constant(first)
            && !(self.watches_float_environment() && self.types().is_float(self.type_of(first)))
        {
            return self
                .truth_constant(constant::compare(self.types(), op, self.type_of(first), left, right), location);
        }
        self.node(ExprKind::Compare { op, left: first, right: second }, Type::INT, location)
    }

    fn vector_comparison(&mut self, op: CompareOp, left: ExprId, right: ExprId, location: Location) -> ExprId {
        if let Some((left, right)) = self.vector_operands(left, right, false)
            && let TypeKind::Vector { element, lanes } = self.types().kind(self.type_of(left))
            && let Some(element) = self.types().integer_of_size(self.types().size(element), true)
        {
            let ty = self.unit.types.intern(TypeKind::Vector { element, lanes });
            return self.node(ExprKind::Compare { op, left, right }, ty, location);
        }
        self.invalid_operands(op.symbol(), left, right, location)
    }

    fn pointer_operands(
        &mut self,
        op: CompareOp,
        left: ExprId,
        right: ExprId,
        at: Location,
    ) -> Option<(ExprId, ExprId)> {
        let (types, a, b) = (self.types(), self.type_of(left), self.type_of(right));
        let is_null =
            |expr| self.unit.is_null_pointer_constant(expr) || types.plain(self.type_of(expr)) == Type::NULLPTR;
        let ty = match (types.pointee(a), types.pointee(b)) {
            (Some(first), Some(second)) => {
                let has_void = op.is_equality() && (types.is_void(first) || types.is_void(second));
                let has_null = is_null(left) || is_null(right);
                let has_function = types.is_function(first) || types.is_function(second);
                if has_null || (has_void && !has_function) {
                    if !op.is_equality() {
                        self.extension(at, "an ordered comparison of a pointer with a null pointer");
                    }
                } else if has_void {
                    self.extension(at, "comparing a function pointer with 'void *'");
                } else if types.are_compatible_pointees(first, second) {
                    if has_function && !op.is_equality() {
                        self.extension(at, "an ordered comparison of function pointers");
                    }
                } else {
                    let (a, b) = (self.show(a), self.show(b));
                    warning!(
                        self,
                        DISTINCT_POINTER_TYPES,
                        at,
                        "comparison of distinct pointer types ({a} and {b}) lacks a cast"
                    );
                }
                return Some((left, right));
            }
            (Some(_), None) | (None, Some(_)) if is_null(if types.is_pointer(a) { right } else { left }) => {
                let pointer = if types.is_pointer(a) { a } else { b };
                if !op.is_equality() {
                    self.extension(at, "an ordered comparison of a pointer with zero");
                }
                pointer
            }
            (None, None) if op.is_equality() && is_null(left) && is_null(right) => {
                self.unit.types.pointer_to(Type::VOID)
            }
            (Some(_), None) | (None, Some(_)) if types.is_integer(a) || types.is_integer(b) => {
                let pointer = if types.is_pointer(a) { a } else { b };
                warning!(self, REQUIRED, at, "comparison between a pointer and an integer");
                pointer
            }
            _ => return None,
        };
        Some((self.convert(left, ty), self.convert(right, ty)))
    }

    fn check_signs(&mut self, op: CompareOp, left: ExprId, right: ExprId, common: Type, location: Location) {
        let types = self.types();
        let Some(integer) = types.integer(common).filter(|integer| !integer.is_signed) else { return };
        let (signed, unsigned) = if types.is_signed(self.type_of(left)) { (left, right) } else { (right, left) };
        // Equality comes out the same either way if the unsigned operand fits the signed type.
        let fits_signed = match self.unit.constant(unsigned) {
            Some(value) => Integer { is_signed: true, ..integer }.holds(value, integer),
            None => types.size(self.type_of(unsigned)) < types.size(common),
        };
        if self.surroundings.is_evaluated()
            && !(op.is_equality() && fits_signed)
            && !self.is_non_negative(signed, SIGN_SEARCH_DEPTH)
        {
            let (a, b) = (self.type_of(left), self.type_of(right));
            warning!(
                self,
                SIGN_COMPARE,
                location,
                "comparison of integers of different signedness: {} and {}",
                self.show(a),
                self.show(b)
            );
        }
    }

    /// An expression too deep to search gets the benefit of the doubt.
    fn is_non_negative(&self, expr: ExprId, depth: u32) -> bool {
        let (types, ty) = (self.types(), self.type_of(expr));
        // GCC knows the values of `const` objects when it optimizes.
        let read = || {
            (self.options.optimize && matches!(self.unit[expr].kind, ExprKind::Load(_)))
                .then(|| Evaluator::new(&self.unit, true).bits(expr))?
        };
        if let Some(value) = self.unit.constant(expr).or_else(read) {
            return types.integer(ty).is_some_and(|integer| !integer.is_negative(value));
        }
        if depth == 0 || (types.is_integer(ty) && !types.is_signed(ty)) {
            return true;
        }
        let holds = |operand| self.is_non_negative(operand, depth - 1);
        match self.unit[expr].kind {
            ExprKind::Convert(operand) => {
                let from = self.type_of(operand);
                let is_wider = types.size(from) < types.size(ty) || self.unit.bit_field_of_value(operand).is_some();
                types.is_integer(from)
                    && (is_wider || types.is_signed(from) && types.size(from) == types.size(ty))
                    && holds(operand)
            }
            ExprKind::Binary { op: BinaryOp::And, left, right } => holds(left) || holds(right),
            ExprKind::Binary { op: BinaryOp::Remainder | BinaryOp::ShiftLeft | BinaryOp::ShiftRight, left, .. } => {
                holds(left)
            }
            ExprKind::Binary { op: BinaryOp::Subtract, .. } => false,
            ExprKind::Binary { left, right, .. } | ExprKind::Conditional { then: left, otherwise: right, .. } => {
                holds(left) && holds(right)
            }
            ExprKind::Comma(_, value) | ExprKind::Assign { value, .. } => holds(value),
            ExprKind::Builtin { builtin, .. } => builtin.is_pure() && builtin != Builtin::Expect,
            ExprKind::Call { callee, .. } => {
                let name = self.unit.direct_callee(callee).and_then(|id| self.unit[id].name);
                name.is_some_and(|name| matches!(self.text(name), "abs" | "labs" | "llabs"))
            }
            kind => matches!(kind, ExprKind::Compare { .. } | ExprKind::Not(_) | ExprKind::And(..) | ExprKind::Or(..)),
        }
    }
}
