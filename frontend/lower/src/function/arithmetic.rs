//! The arithmetic operators on integers and reals.

use super::Lowering;
use crate::shape::Scalar;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F128, I32};
use cranelift_codegen::ir::{InstBuilder, Opcode, Value};
use gantry_ir::{InstFlags, Intrinsic};
use gantry_syntax::tree::BinaryOp;
use gantry_syntax::types::FloatFormat;

pub(super) const HALF: Scalar = Scalar::Float(FloatFormat::Half);

/// The instruction for an operator on a scalar, or on a vector of it.
pub(super) fn opcode(op: BinaryOp, scalar: Scalar) -> Opcode {
    let by_sign = |signed, unsigned| if scalar.is_signed() { signed } else { unsigned };
    match op {
        BinaryOp::Add if scalar.is_float() => Opcode::Fadd,
        BinaryOp::Subtract if scalar.is_float() => Opcode::Fsub,
        BinaryOp::Multiply if scalar.is_float() => Opcode::Fmul,
        BinaryOp::Divide if scalar.is_float() => Opcode::Fdiv,
        BinaryOp::Add => Opcode::Iadd,
        BinaryOp::Subtract => Opcode::Isub,
        BinaryOp::Multiply => Opcode::Imul,
        BinaryOp::Divide => by_sign(Opcode::Sdiv, Opcode::Udiv),
        BinaryOp::Remainder => by_sign(Opcode::Srem, Opcode::Urem),
        BinaryOp::ShiftLeft => Opcode::Ishl,
        BinaryOp::ShiftRight => by_sign(Opcode::Sshr, Opcode::Ushr),
        BinaryOp::And => Opcode::Band,
        BinaryOp::Or => Opcode::Bor,
        BinaryOp::Xor => Opcode::Bxor,
    }
}

impl Lowering<'_> {
    /// Brings a value of a type with unused bits back into the type's range.
    pub(super) fn wrap(&mut self, scalar: Scalar, value: Value) -> Value {
        let Scalar::Integer { bits, is_signed, .. } = scalar else { return value };
        self.builder.extend_from_bits(value, bits.into(), is_signed)
    }

    pub(super) fn overflow_is_undefined(&self, scalar: Scalar) -> bool {
        matches!(scalar, Scalar::Integer { bits: 32 | 64 | 128, is_signed: true, .. }) && !self.unit.options.wrapv
    }

    pub(super) fn arithmetic(&mut self, op: BinaryOp, scalar: Scalar, left: Value, right: Value) -> Value {
        let can_overflow = matches!(op, BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply);
        if !can_overflow || !self.overflow_is_undefined(scalar) {
            self.wrapping_arithmetic(op, scalar, left, right)
        } else if self.unit.options.trapv {
            self.trapping_arithmetic(op, scalar, left, right)
        } else {
            self.builder.binary_flagged(opcode(op, scalar), left, right, InstFlags::NO_SIGNED_WRAP)
        }
    }

    pub(super) fn wrapping_arithmetic(&mut self, op: BinaryOp, scalar: Scalar, left: Value, mut right: Value) -> Value {
        match scalar {
            Scalar::X87 => {
                let intrinsic = match op {
                    BinaryOp::Add => Intrinsic::X87Add,
                    BinaryOp::Subtract => Intrinsic::X87Sub,
                    BinaryOp::Multiply => Intrinsic::X87Mul,
                    _ => Intrinsic::X87Div,
                };
                self.builder.intrinsic_value(intrinsic, &[left, right], F128)
            }
            HALF => {
                let [left, right] = [left, right].map(|half| self.convert_scalar(half, HALF, Scalar::SINGLE));
                let result = self.wrapping_arithmetic(op, Scalar::SINGLE, left, right);
                self.convert_scalar(result, Scalar::SINGLE, HALF)
            }
            _ => {
                if matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight) && self.builder.type_of(right).bits() > 64 {
                    right = self.builder.resize(I32, right, false);
                }
                let result = self.builder.binary(opcode(op, scalar), left, right);
                self.wrap(scalar, result)
            }
        }
    }

    pub(super) fn negate(&mut self, scalar: Scalar, value: Value) -> Value {
        if self.overflow_is_undefined(scalar) && self.unit.options.trapv {
            let zero = self.builder.integer(scalar.ir(), 0);
            self.trapping_arithmetic(BinaryOp::Subtract, scalar, zero, value)
        } else if self.overflow_is_undefined(scalar) {
            self.builder.negate(value, InstFlags::NO_SIGNED_WRAP)
        } else {
            self.wrapping_negate(scalar, value)
        }
    }

    pub(super) fn wrapping_negate(&mut self, scalar: Scalar, value: Value) -> Value {
        match scalar {
            Scalar::X87 => self.builder.intrinsic_value(Intrinsic::X87Neg, &[value], F128),
            HALF => self.with_float_bits(scalar, value, Opcode::Bxor, 1 << 15),
            Scalar::Float(_) => self.builder.ins().fneg(value),
            _ => {
                let negated = self.builder.negate(value, InstFlags::empty());
                self.wrap(scalar, negated)
            }
        }
    }

    pub(super) fn complement(&mut self, scalar: Scalar, value: Value) -> Value {
        let complement = self.builder.complement(value);
        self.wrap(scalar, complement)
    }

    fn with_float_bits(&mut self, scalar: Scalar, value: Value, opcode: Opcode, mask: i128) -> Value {
        let bits = self.builder.bitcast(scalar.ir().as_int(), value);
        let changed = self.builder.binary_with(opcode, bits, mask);
        self.builder.bitcast(scalar.ir(), changed)
    }

    pub(super) fn float_abs(&mut self, scalar: Scalar, value: Value) -> Value {
        match scalar {
            Scalar::X87 => self.builder.intrinsic_value(Intrinsic::X87Abs, &[value], F128),
            HALF => self.with_float_bits(scalar, value, Opcode::Band, 0x7fff),
            _ => self.builder.ins().fabs(value),
        }
    }

    /// An `i8` that is 1 if the sign bit is set.
    pub(super) fn sign_bit(&mut self, scalar: Scalar, value: Value) -> Value {
        let bits = self.builder.bitcast(scalar.ir().as_int(), value);
        let raised = self.builder.binary_with(Opcode::Ishl, bits, (scalar.ir().bits() - scalar.bits()).into());
        self.builder.compare_with(IntCC::SignedLessThan, raised, 0)
    }

    pub(super) fn copy_sign(&mut self, scalar: Scalar, magnitude: Value, sign: Value) -> Value {
        if let Scalar::Float(FloatFormat::Single | FloatFormat::Double) = scalar {
            return self.builder.ins().fcopysign(magnitude, sign);
        }
        let (is_negative, positive) = (self.sign_bit(scalar, sign), self.float_abs(scalar, magnitude));
        let negative = self.wrapping_negate(scalar, positive);
        self.builder.select(is_negative, negative, positive)
    }
}
