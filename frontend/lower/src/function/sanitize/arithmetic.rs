//! Checks of overflow, shifts and division.

use super::report::{Handler, Report, handler};
use crate::function::Lowering;
use crate::shape::{Rvalue, Scalar, Shape};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Opcode, Value};
use gantry_source::Location;
use gantry_syntax::tree::{BinaryOp, CompareOp, ExprId, ExprKind, Sanitizers};
use gantry_syntax::types::Type;

const OVERFLOW: Sanitizers = Sanitizers::SIGNED_INTEGER_OVERFLOW;

/// Two operands of one type.
#[derive(Clone, Copy)]
struct Operation {
    op: BinaryOp,
    ty: Type,
    operands: [Value; 2],
    location: Location,
}

impl Lowering<'_> {
    pub(super) fn checked_binary(&mut self, id: ExprId, first: Rvalue, location: Location) -> Rvalue {
        let ExprKind::Binary { op, left, right } = self.tree[id].kind else { unreachable!("it is an operation") };
        let Shape::Scalar(scalar) = self.shape_of(id) else {
            let result = self.binary(op, id, first, right);
            self.check_lanes(id, Some(op), &[left, right], location);
            return result;
        };
        let operands = [first.single(), self.single(right)];
        let operation = Operation { op, ty: self.tree[id].ty, operands, location };
        match op {
            BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply if self.checks.wrapping.contains(&id) => {
                return Rvalue::Single(self.wrapping_arithmetic(op, scalar, operands[0], operands[1]));
            }
            BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply if self.checks_overflow_of(scalar) => {
                let is_swapped = op != BinaryOp::Subtract && self.operand_rank(left) > self.operand_rank(right);
                let operands = if is_swapped { [operands[1], operands[0]] } else { operands };
                return Rvalue::Single(self.check_overflow(Operation { operands, ..operation }));
            }
            BinaryOp::Divide | BinaryOp::Remainder => self.check_division(operation),
            BinaryOp::ShiftLeft | BinaryOp::ShiftRight => self.check_shift(operation, self.tree[right].ty),
            _ => {}
        }
        Rvalue::Single(self.arithmetic(op, scalar, operands[0], operands[1]))
    }

    /// GCC's reports have variables after other operands, and constants last.
    fn operand_rank(&self, operand: ExprId) -> u8 {
        let is_variable = self.is_variable_read(operand) || self.tree[operand].kind == ExprKind::Current;
        if self.tree.constant(operand).is_some() { 2 } else { is_variable.into() }
    }

    fn checks_overflow_of(&self, scalar: Scalar) -> bool {
        self.checks_for(OVERFLOW) && self.overflow_is_undefined(scalar)
    }

    /// Gives the result, wrapped.
    fn check_overflow(&mut self, Operation { op, ty, operands, location }: Operation) -> Value {
        let scalar = Scalar::of(self.types, ty);
        let values = operands.map(|value| (value, scalar));
        if op == BinaryOp::Subtract && self.builder.known(operands[0]) == Some(0) {
            self.check_negation(operands[1], ty, location);
            return self.wrapping_negate(scalar, operands[1]);
        }
        let (result, overflows) = self.with_overflow(op, values, scalar);
        let handler = match op {
            BinaryOp::Add => handler!("add_overflow"),
            BinaryOp::Subtract => handler!("sub_overflow"),
            _ => handler!("mul_overflow"),
        };
        self.report_operation(overflows, (OVERFLOW, handler), (ty, location), &values);
        result
    }

    pub(super) fn report_operation(
        &mut self,
        fails: Value,
        (check, handler): (Sanitizers, Handler),
        (ty, location): (Type, Location),
        values: &[(Value, Scalar)],
    ) {
        let data = vec![self.location_field(location), self.value_type_field(ty)];
        self.report_if(fails, Report { check, handler, data, values });
    }

    pub(super) fn checked_negation(&mut self, id: ExprId, operand: ExprId, location: Location) -> Rvalue {
        let Shape::Scalar(scalar) = self.shape_of(id) else {
            let result = self.plain_value(id);
            self.check_lanes(id, None, &[operand], location);
            return result;
        };
        if !self.checks_overflow_of(scalar) {
            return self.plain_value(id);
        }
        let value = self.single(operand);
        self.check_negation(value, self.tree[id].ty, location);
        Rvalue::Single(self.wrapping_negate(scalar, value))
    }

    pub(super) fn check_negation(&mut self, value: Value, ty: Type, location: Location) {
        let scalar = Scalar::of(self.types, ty);
        if self.checks_for(OVERFLOW) && !self.unit.options.wrapv {
            let is_least = self.is_least(value, scalar);
            self.report_operation(
                is_least,
                (OVERFLOW, handler!("negate_overflow")),
                (ty, location),
                &[(value, scalar)],
            );
        }
    }

    fn is_least(&mut self, value: Value, scalar: Scalar) -> Value {
        self.builder.compare_with(IntCC::Equal, value, -1 << (scalar.bits() - 1))
    }

    /// With no operator, it is a negation.
    fn check_lanes(&mut self, id: ExprId, op: Option<BinaryOp>, operands: &[ExprId], location: Location) {
        let (Shape::Vector(vector), Some(ty)) = (self.shape_of(id), self.types.element(self.tree[id].ty)) else {
            return;
        };
        let may_overflow = matches!(op, None | Some(BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply));
        if !may_overflow || !vector.lane.is_signed() || self.unit.options.wrapv || !self.checks_for(OVERFLOW) {
            return;
        }
        let values: Vec<Rvalue> = operands.iter().filter_map(|&operand| self.seen(operand)).collect();
        for index in 0..vector.lanes {
            let lanes: Vec<Value> = values.iter().map(|&value| self.lane(value, vector, index)).collect();
            match (op, &lanes[..]) {
                (Some(op), &[a, b]) => _ = self.check_overflow(Operation { op, ty, operands: [a, b], location }),
                (None, &[lane]) => self.check_negation(lane, ty, location),
                _ => {}
            }
        }
    }

    fn check_division(&mut self, Operation { ty, operands: [left, right], location, .. }: Operation) {
        let scalar = Scalar::of(self.types, ty);
        let (values, handler) = ([(left, scalar), (right, scalar)], handler!("divrem_overflow"));
        let by_zero =
            if scalar.is_float() { Sanitizers::FLOAT_DIVIDE_BY_ZERO } else { Sanitizers::INTEGER_DIVIDE_BY_ZERO };
        if self.checks_for(by_zero) {
            let zero = self.builder.constant(scalar.ir(), 0);
            let is_zero = self.compare(CompareOp::Equal, scalar, right, zero);
            self.report_operation(is_zero, (by_zero, handler), (ty, location), &values);
        }
        if scalar.is_signed() && self.checks_for(OVERFLOW) {
            let is_least = self.is_least(left, scalar);
            let is_minus_one = self.builder.compare_with(IntCC::Equal, right, -1);
            let overflows = self.builder.binary(Opcode::Band, is_least, is_minus_one);
            self.report_operation(overflows, (OVERFLOW, handler), (ty, location), &values);
        }
    }

    fn check_shift(&mut self, Operation { op, ty, operands: [value, count], location }: Operation, count_type: Type) {
        let (scalar, count_scalar) = (Scalar::of(self.types, ty), Scalar::of(self.types, count_type));
        let values = [(value, scalar), (count, count_scalar)];
        let report = |this: &mut Self, fails, check| {
            let data =
                vec![this.location_field(location), this.value_type_field(ty), this.value_type_field(count_type)];
            this.report_if(fails, Report { check, handler: handler!("shift_out_of_bounds"), data, values: &values });
        };
        let highest = i128::from(scalar.bits() - 1);
        let is_too_far = self.builder.compare_with(IntCC::UnsignedGreaterThan, count, highest);
        if self.checks_for(Sanitizers::SHIFT_EXPONENT) {
            report(self, is_too_far, Sanitizers::SHIFT_EXPONENT);
        }
        if op == BinaryOp::ShiftLeft && self.overflow_is_undefined(scalar) && self.checks_for(Sanitizers::SHIFT_BASE) {
            let count = self.convert_scalar(count, count_scalar, Scalar::INT);
            let highest = self.builder.integer(Scalar::INT.ir(), highest);
            let kept = self.builder.binary(Opcode::Isub, highest, count);
            let lost = self.builder.binary(Opcode::Ushr, value, kept);
            let (loses_bits, is_near) = (self.builder.truth(lost, true), self.builder.truth(is_too_far, false));
            let overflows = self.builder.binary(Opcode::Band, loses_bits, is_near);
            report(self, overflows, Sanitizers::SHIFT_BASE);
        }
    }
}
