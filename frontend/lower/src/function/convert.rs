//! Conversions between types.

use super::Lowering;
use crate::builder::Access;
use crate::shape::{Rvalue, Scalar, Shape};
use cranelift_codegen::ir::types::{F128, I64};
use cranelift_codegen::ir::{InstBuilder, Opcode, Value};
use gantry_ir::Intrinsic;
use gantry_syntax::tree::CompareOp;
use gantry_syntax::types::FloatFormat::{self, Double, Half, Quad, Single, X87};

/// The type with all of an integer's values that hardware converts best: signed, and of 32 bits or more.
fn for_conversion(integer: Scalar) -> Scalar {
    match integer.bits() + u32::from(!integer.is_signed()) {
        ..=32 => Scalar::INT,
        33..=64 => Scalar::integer(64, true),
        _ => Scalar::integer(integer.ir().bits() as u8, integer.is_signed()),
    }
}

impl Lowering<'_> {
    pub(super) fn convert(&mut self, value: Rvalue, from: Shape, to: Shape) -> Rvalue {
        match (value, from, to) {
            (_, _, Shape::Void) => Rvalue::Void,
            (Rvalue::Single(value), Shape::Scalar(from), Shape::Scalar(to)) => {
                Rvalue::Single(self.convert_scalar(value, from, to))
            }
            (Rvalue::Single(value), Shape::Scalar(from), Shape::Complex(to)) => {
                Rvalue::Complex(self.convert_scalar(value, from, to), self.builder.constant(to.ir(), 0))
            }
            (Rvalue::Complex(real, imaginary), Shape::Complex(from), Shape::Complex(to)) => {
                Rvalue::Complex(self.convert_scalar(real, from, to), self.convert_scalar(imaginary, from, to))
            }
            (Rvalue::Complex(real, imaginary), Shape::Complex(from), Shape::Scalar(Scalar::Bool)) => {
                let [real, imaginary] = [real, imaginary].map(|part| self.convert_scalar(part, from, Scalar::Bool));
                Rvalue::Single(self.builder.binary(Opcode::Bor, real, imaginary))
            }
            (Rvalue::Complex(real, _), Shape::Complex(from), Shape::Scalar(to)) => {
                Rvalue::Single(self.convert_scalar(real, from, to))
            }
            (_, Shape::Vector(_), Shape::Vector(_)) => self.reinterpret(value, from, to),
            _ => value,
        }
    }

    /// The same bits as another shape of the same size.
    pub(super) fn reinterpret(&mut self, value: Rvalue, from: Shape, to: Shape) -> Rvalue {
        if let (Rvalue::Single(value), Some(ty)) = (value, to.single_type()) {
            return Rvalue::Single(self.builder.bitcast(ty, value));
        }
        let address = self.spill(value, from);
        self.load(address, to, Access::default())
    }

    pub(super) fn convert_scalar(&mut self, value: Value, from: Scalar, to: Scalar) -> Value {
        match (from, to) {
            _ if from == to => value,
            (Scalar::Float(_), Scalar::Bool) => {
                let zero = self.builder.constant(from.ir(), 0);
                self.compare(CompareOp::NotEqual, from, value, zero)
            }
            (_, Scalar::Bool) => self.builder.truth(value, true),
            (Scalar::Float(from), Scalar::Float(to)) => self.float_to_float(value, from, to),
            (Scalar::Float(format), _) => {
                let converted = self.float_to_integer(value, format, for_conversion(to));
                self.convert_scalar(converted, for_conversion(to), to)
            }
            (_, Scalar::Float(format)) => {
                let widened = self.convert_scalar(value, from, for_conversion(from));
                self.integer_to_float(widened, for_conversion(from), format)
            }
            _ => {
                let resized = self.builder.resize(to.ir(), value, from.is_signed());
                self.wrap(to, resized)
            }
        }
    }

    fn float_to_float(&mut self, value: Value, from: FloatFormat, to: FloatFormat) -> Value {
        let (source, target) = (Scalar::Float(from), Scalar::Float(to));
        match (from, to) {
            (Half, X87) => {
                let single = self.float_to_float(value, Half, Single);
                self.float_to_float(single, Single, X87)
            }
            (Single, X87) => self.builder.intrinsic_value(Intrinsic::X87FromF32, &[value], F128),
            (Double, X87) => self.builder.intrinsic_value(Intrinsic::X87FromF64, &[value], F128),
            (X87, Single) => self.builder.intrinsic_value(Intrinsic::X87ToF32, &[value], target.ir()),
            (X87, Double) => self.builder.intrinsic_value(Intrinsic::X87ToF64, &[value], target.ir()),
            (X87, Half) => self.convert_at_run_time("__truncxfhf2", value, source, target),
            (X87, Quad) => self.convert_at_run_time("__extendxftf2", value, source, target),
            (Quad, X87) => self.convert_at_run_time("__trunctfxf2", value, source, target),
            _ if from < to => self.builder.ins().fpromote(target.ir(), value),
            _ => self.builder.ins().fdemote(target.ir(), value),
        }
    }

    fn float_to_integer(&mut self, value: Value, from: FloatFormat, to: Scalar) -> Value {
        match from {
            Half => {
                let single = self.float_to_float(value, Half, Single);
                self.float_to_integer(single, Single, to)
            }
            X87 if to.bits() > 64 => {
                let helper = if to.is_signed() { "__fixxfti" } else { "__fixunsxfti" };
                self.convert_at_run_time(helper, value, Scalar::X87, to)
            }
            X87 if to == Scalar::INT => self.builder.intrinsic_value(Intrinsic::X87ToI32, &[value], to.ir()),
            X87 => {
                let intrinsic = if to.is_signed() { Intrinsic::X87ToI64 } else { Intrinsic::X87ToU64 };
                let wide = self.builder.intrinsic_value(intrinsic, &[value], I64);
                self.builder.resize(to.ir(), wide, false)
            }
            _ if to.is_signed() => self.builder.ins().fcvt_to_sint(to.ir(), value),
            _ => self.builder.ins().fcvt_to_uint(to.ir(), value),
        }
    }

    fn integer_to_float(&mut self, value: Value, from: Scalar, to: FloatFormat) -> Value {
        match to {
            // An integer that a `float` cannot hold exactly overflows a half anyway, so nothing rounds twice.
            Half => {
                let single = self.integer_to_float(value, from, Single);
                self.float_to_float(single, Single, Half)
            }
            X87 if from.bits() > 64 => {
                let helper = if from.is_signed() { "__floattixf" } else { "__floatuntixf" };
                self.convert_at_run_time(helper, value, from, Scalar::X87)
            }
            X87 => {
                let intrinsic = if from.is_signed() { Intrinsic::X87FromI64 } else { Intrinsic::X87FromU64 };
                let wide = self.builder.resize(I64, value, from.is_signed());
                self.builder.intrinsic_value(intrinsic, &[wide], F128)
            }
            _ if from.is_signed() => self.builder.ins().fcvt_from_sint(Scalar::Float(to).ir(), value),
            _ => self.builder.ins().fcvt_from_uint(Scalar::Float(to).ir(), value),
        }
    }

    fn convert_at_run_time(&mut self, helper: &'static str, value: Value, from: Scalar, to: Scalar) -> Value {
        self.call_runtime(helper, &[(value, from)], Shape::Scalar(to)).single()
    }
}
