//! Checks of conversions, and what a conversion means for the checks of its operand.

use super::report::{Report, handler};
use crate::function::Lowering;
use crate::shape::{Rvalue, Scalar, Shape};
use cranelift_codegen::ir::{Opcode, Value};
use gantry_syntax::tree::{BinaryOp, CompareOp, ExprId, ExprKind, Sanitizers, Subscript};
use gantry_syntax::types::{FloatFormat, Type, TypeKind};

impl Lowering<'_> {
    pub(super) fn checked_conversion(&mut self, id: ExprId, operand: ExprId) -> Rvalue {
        // A row that decays to a pointer is not accessed, so it may be the one past the last, as under `&`.
        if let Some(subscript) = self.subscript_of(operand)
            && self.types.is_pointer(self.tree[id].ty)
        {
            return Rvalue::Single(self.checked_subscript(operand, Subscript { may_be_end: true, ..subscript }));
        }
        match (self.shape_of(operand), self.shape_of(id)) {
            (_, Shape::Void) if self.is_idle(operand) => Rvalue::Void,
            (
                Shape::Scalar(from @ Scalar::Float(_)) | Shape::Complex(from @ Scalar::Float(_)),
                Shape::Scalar(to @ Scalar::Integer { .. }),
            ) => {
                let real = match self.value(operand) {
                    Rvalue::Complex(real, _) => real,
                    value => value.single(),
                };
                if self.checks_for(Sanitizers::FLOAT_CAST_OVERFLOW) {
                    self.check_real_fits(real, operand, self.tree[id].ty);
                }
                Rvalue::Single(self.convert_scalar(real, from, to))
            }
            (Shape::Scalar(from), Shape::Scalar(to @ Scalar::Integer { .. })) if to.bits() < from.bits() => {
                self.note_narrowed(operand, to.is_signed());
                self.plain_value(id)
            }
            _ => self.plain_value(id),
        }
    }

    /// GCC computes in the narrower type that a result is converted to. It checks only a sum that stays signed.
    pub(super) fn note_narrowed(&mut self, expr: ExprId, is_signed: bool) {
        let mut pending = vec![(expr, is_signed)];
        while let Some((expr, is_signed)) = pending.pop() {
            match self.tree[expr].kind {
                ExprKind::Binary { op: BinaryOp::Add | BinaryOp::Subtract, .. } if is_signed => {}
                ExprKind::Binary { op: BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply, left, right } => {
                    self.checks.wrapping.insert(expr);
                    pending.extend([(left, false), (right, false)]);
                }
                ExprKind::Binary { op: BinaryOp::And | BinaryOp::Or | BinaryOp::Xor, left, right } => {
                    pending.extend([(left, is_signed), (right, is_signed)]);
                }
                ExprKind::Complement(operand) => pending.push((operand, is_signed)),
                _ => {}
            }
        }
    }

    /// The same holds for a compound assignment to a bit-field.
    pub(super) fn note_updated_bit_field(&mut self, place: ExprId, value: ExprId) {
        if matches!(self.tree[place].kind, ExprKind::Member { field, .. } if self.tree[field].bit_field.is_some()) {
            self.note_narrowed(self.without_conversion(value), self.scalar_of(place).is_signed());
        }
    }

    fn check_real_fits(&mut self, value: Value, operand: ExprId, ty: Type) {
        let real_type = match self.types.kind(self.tree[operand].ty) {
            TypeKind::Complex(part) => part,
            _ => self.tree[operand].ty,
        };
        let (from, to) = (Scalar::of(self.types, real_type), Scalar::of(self.types, ty));
        // A narrower type would not hold every bound.
        let wide = if from.bits() < 64 { Scalar::Float(FloatFormat::Double) } else { from };
        let real = self.convert_scalar(value, from, wide);
        let magnitude = 2f64.powi((to.bits() - u32::from(to.is_signed())) as i32);
        let [end, least, one] = [magnitude, if to.is_signed() { -magnitude } else { 0.0 }, 1.0].map(|number| {
            let double = Scalar::Float(FloatFormat::Double);
            let number = self.builder.constant(double.ir(), number.to_bits().into());
            self.convert_scalar(number, double, wide)
        });
        // What is less than 1 below the least integer is cut to that, if the type has any such number.
        let precision = match wide {
            Scalar::X87 => 64,
            Scalar::Float(FloatFormat::Quad) => 113,
            _ => f64::MANTISSA_DIGITS,
        };
        let is_above = if !to.is_signed() || to.bits() <= precision {
            let too_low = self.wrapping_arithmetic(BinaryOp::Subtract, wide, least, one);
            self.compare_quietly(CompareOp::Less, wide, too_low, real)
        } else {
            self.compare_quietly(CompareOp::LessOrEqual, wide, least, real)
        };
        let is_below = self.compare_quietly(CompareOp::Less, wide, real, end);
        let fits = self.builder.binary(Opcode::Band, is_above, is_below);
        let fails = self.builder.truth(fits, false);
        let location = self.location_field(self.conversion_location(operand));
        let data = vec![location, self.value_type_field(real_type), self.value_type_field(ty)];
        let (check, handler) = (Sanitizers::FLOAT_CAST_OVERFLOW, handler!("float_cast_overflow"));
        self.report_if(fails, Report { check, handler, data, values: &[(value, from)] });
    }
}
