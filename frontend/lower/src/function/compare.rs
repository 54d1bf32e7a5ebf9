//! Comparisons. On a NaN, `<` and its kin raise the invalid exception, as `fcmp` does under the same conditions.
//! `==`, `!=` and `isless` and its kin do not.

use super::Lowering;
use super::arithmetic::HALF;
use crate::shape::Scalar;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32, F64, I32};
use cranelift_codegen::ir::{InstBuilder, Opcode, Value};
use gantry_ir::Intrinsic;
use gantry_syntax::tree::CompareOp;

impl Lowering<'_> {
    /// An `i8` that is 0 or 1.
    pub(super) fn compare(&mut self, op: CompareOp, scalar: Scalar, left: Value, right: Value) -> Value {
        match scalar {
            Scalar::X87 if op.is_equality() => self.compare_x87(Intrinsic::X87Compare, op, left, right),
            Scalar::X87 => self.compare_x87(Intrinsic::X87CompareSignaling, op, left, right),
            HALF => {
                let [left, right] = [left, right].map(|half| self.convert_scalar(half, HALF, Scalar::SINGLE));
                self.compare(op, Scalar::SINGLE, left, right)
            }
            _ => self.compare_natively(op, scalar, left, right),
        }
    }

    /// The same for an inequality between reals that must not signal.
    pub(super) fn compare_quietly(&mut self, op: CompareOp, scalar: Scalar, left: Value, right: Value) -> Value {
        match (scalar, op) {
            (Scalar::X87, _) => self.compare_x87(Intrinsic::X87Compare, op, left, right),
            (HALF, _) => {
                let [left, right] = [left, right].map(|half| self.convert_scalar(half, HALF, Scalar::SINGLE));
                self.compare_quietly(op, Scalar::SINGLE, left, right)
            }
            (_, CompareOp::Greater) => self.compare_quietly(CompareOp::Less, scalar, right, left),
            (_, CompareOp::GreaterOrEqual) => self.compare_quietly(CompareOp::LessOrEqual, scalar, right, left),
            _ => {
                // Unordered operands give way to two numbers for which the comparison fails.
                let infinity = match scalar.ir() {
                    F32 => f32::INFINITY.to_bits().into(),
                    F64 => f64::INFINITY.to_bits().into(),
                    _ => 0x7fff << 112,
                };
                let [infinity, zero] = [infinity, 0].map(|bits| self.builder.constant(scalar.ir(), bits));
                let is_unordered = self.builder.ins().fcmp(FloatCC::Unordered, left, right);
                let left = self.builder.select(is_unordered, infinity, left);
                let right = self.builder.select(is_unordered, zero, right);
                self.compare_natively(op, scalar, left, right)
            }
        }
    }

    fn compare_x87(&mut self, intrinsic: Intrinsic, op: CompareOp, left: Value, right: Value) -> Value {
        // Bit `n` is set if the comparison holds when the intrinsic gives `n`.
        let outcomes = match op {
            CompareOp::Equal => 0b0001,
            CompareOp::NotEqual => 0b1110,
            CompareOp::Less => 0b0010,
            CompareOp::LessOrEqual => 0b0011,
            CompareOp::Greater => 0b0100,
            CompareOp::GreaterOrEqual => 0b0101,
        };
        let order = self.builder.intrinsic_value(intrinsic, &[left, right], I32);
        let outcomes = self.builder.integer(I32, outcomes);
        let shifted = self.builder.binary(Opcode::Ushr, outcomes, order);
        let holds = self.builder.binary_with(Opcode::Band, shifted, 1);
        self.builder.truth(holds, true)
    }

    /// Also compares two vectors of `scalar`, giving a mask.
    pub(super) fn compare_natively(&mut self, op: CompareOp, scalar: Scalar, left: Value, right: Value) -> Value {
        let (float, signed) = match op {
            CompareOp::Equal => (FloatCC::Equal, IntCC::Equal),
            CompareOp::NotEqual => (FloatCC::NotEqual, IntCC::NotEqual),
            CompareOp::Less => (FloatCC::LessThan, IntCC::SignedLessThan),
            CompareOp::LessOrEqual => (FloatCC::LessThanOrEqual, IntCC::SignedLessThanOrEqual),
            CompareOp::Greater => (FloatCC::GreaterThan, IntCC::SignedGreaterThan),
            CompareOp::GreaterOrEqual => (FloatCC::GreaterThanOrEqual, IntCC::SignedGreaterThanOrEqual),
        };
        if scalar.is_float() {
            return self.builder.ins().fcmp(float, left, right);
        }
        self.builder.compare(if scalar.is_signed() { signed } else { signed.unsigned() }, left, right)
    }
}
