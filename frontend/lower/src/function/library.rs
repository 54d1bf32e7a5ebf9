//! Functions of the C library that become instructions or intrinsics.

use super::Lowering;
use super::call::Call;
use crate::shape::Rvalue::{self, Single};
use crate::shape::{Scalar, Shape};
use cranelift_codegen::ir::{InstBuilder, Opcode, Value};
use gantry_ir::Intrinsic;
use gantry_syntax::tree::{CompareOp, DeclFlags, GlobalId};
use gantry_syntax::types::FloatFormat;

impl<'a> Lowering<'a> {
    /// `None` where the call has to be made.
    pub(super) fn library_call(&mut self, id: GlobalId, call: Call<'a, '_>) -> Option<Rvalue> {
        let function = &self.tree[id];
        if !function.flags.contains(DeclFlags::LIBRARY) || function.is_defined() {
            return None;
        }
        let name = self.unit.symbol_name(function)?;
        Some(Single(match *call.arguments {
            [(Single(to), Shape::POINTER), (Single(source), shape), (Single(size), Shape::POINTER)]
                if call.result == Shape::POINTER =>
            {
                let intrinsic = match (name, shape) {
                    ("memcpy", Shape::POINTER) => Intrinsic::Memcpy,
                    ("memmove", Shape::POINTER) => Intrinsic::Memmove,
                    ("memset", Shape::Scalar(Scalar::INT)) => Intrinsic::Memset,
                    _ => return None,
                };
                self.builder.intrinsic(intrinsic, &[to, source, size], None);
                to
            }
            [(Single(value), shape @ Shape::Scalar(scalar))] if shape == call.result => match (name, scalar) {
                ("abs" | "labs" | "llabs" | "imaxabs", Scalar::Integer { .. }) => self.integer_abs(value),
                ("fabs" | "fabsf" | "fabsl", Scalar::Float(_)) => self.float_abs(scalar, value),
                ("sqrt" | "sqrtf", Scalar::Float(FloatFormat::Single | FloatFormat::Double)) => {
                    self.square_root(scalar, value, call)
                }
                (_, Scalar::Float(FloatFormat::Single | FloatFormat::Double)) => self.round(name, value)?,
                _ => return None,
            },
            [(Single(magnitude), shape @ Shape::Scalar(scalar @ Scalar::Float(_))), (Single(sign), other)]
                if shape == other && shape == call.result && matches!(name, "copysign" | "copysignf" | "copysignl") =>
            {
                self.copy_sign(scalar, magnitude, sign)
            }
            [(Single(left), shape), (Single(right), second), (Single(addend), third)]
                if matches!(name, "fma" | "fmaf") && [shape, second, third] == [call.result; 3] =>
            {
                self.fuse_product(shape, [left, right, addend])?
            }
            [(Rvalue::Complex(real, imaginary), Shape::Complex(part))] => match name {
                "creal" | "crealf" | "creall" if call.result == Shape::Scalar(part) => real,
                "cimag" | "cimagf" | "cimagl" if call.result == Shape::Scalar(part) => imaginary,
                "conj" | "conjf" | "conjl" if call.result == Shape::Complex(part) => {
                    return Some(Rvalue::Complex(real, self.negate(part, imaginary)));
                }
                _ => return None,
            },
            _ => return None,
        }))
    }

    fn integer_abs(&mut self, value: Value) -> Value {
        match self.builder.known_signed(value) {
            Some(known) => self.builder.integer(self.builder.type_of(value), known.abs()),
            None => self.builder.ins().iabs(value),
        }
    }

    /// The library is called only for a negative operand, to set `errno`.
    fn square_root(&mut self, scalar: Scalar, value: Value, call: Call<'a, '_>) -> Value {
        let zero = self.builder.constant(scalar.ir(), 0);
        let is_known_positive = self.builder.known_pattern(value).is_some_and(|bits| bits >> (scalar.bits() - 1) == 0);
        if self.unit.options.math_errno && !is_known_positive {
            let is_negative = self.compare_quietly(CompareOp::Less, scalar, value, zero);
            let (fails, done) = (self.builder.new_block(), self.builder.new_block());
            self.builder.branch_with_odds(is_negative, fails, done, 1);
            self.builder.join(fails);
            self.emit_call(call);
            self.builder.join(done);
        }
        self.builder.ins().sqrt(value)
    }

    fn fuse_product(&mut self, shape: Shape, [left, right, addend]: [Value; 3]) -> Option<Value> {
        let is_in_hardware = matches!(shape, Shape::Scalar(Scalar::Float(FloatFormat::Single | FloatFormat::Double)));
        let fuses = is_in_hardware && self.unit.features_of(self.function).ok()?.fuses_products();
        fuses.then(|| self.builder.ins().fma(left, right, addend))
    }

    fn round(&mut self, name: &str, value: Value) -> Option<Value> {
        let opcode = match name {
            "floor" | "floorf" => Opcode::Floor,
            "ceil" | "ceilf" => Opcode::Ceil,
            "trunc" | "truncf" => Opcode::Trunc,
            _ => return None,
        };
        let ty = self.builder.type_of(value);
        let (inst, dfg) = self.builder.ins().Unary(opcode, ty, value);
        Some(dfg.first_result(inst))
    }
}
