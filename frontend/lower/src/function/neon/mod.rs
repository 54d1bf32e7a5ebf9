//! Calls of AArch64's intrinsics. Each is an operation that passes know, its machine instruction, or made of others.
//!
//! A vector of 64 bits is an `f64` here, and one of `float16_t` or `bfloat16_t` has lanes of `i16`.

mod instruction;
mod plain;

use super::Lowering;
use super::passing::Values;
use crate::abi::Piece;
use crate::builder::POINTER;
use crate::shape::{Rvalue, Shape, integer_holding};
use cranelift_codegen::ir::types::{F16, F32, F64, I16, I16X8, I32, INVALID};
use cranelift_codegen::ir::{self, Value};
use gantry_intrinsics::neon::{Expression, Intrinsic, Lane, Meaning, Type};
use gantry_targets::Architecture;

/// One use of an intrinsic.
#[derive(Clone, Copy)]
struct Use<'a> {
    intrinsic: &'a Intrinsic,
    /// For each parameter, one value for each of its registers.
    arguments: &'a [Values],
    /// The name of the intrinsic that the program calls.
    written: &'a str,
}

impl Use<'_> {
    fn argument(&self, index: usize) -> Value {
        self.arguments[index][0]
    }
}

impl Lowering<'_> {
    pub(super) fn neon_call(&mut self, intrinsic: &Intrinsic, arguments: &[(Rvalue, Shape)], result: Shape) -> Rvalue {
        self.check_intrinsic_features(&intrinsic.name, std::slice::from_ref(&intrinsic.features));
        let mut values = vec![Values::new(); arguments.len()];
        for ((&(argument, shape), ty), values) in arguments.iter().zip(&intrinsic.parameters).zip(&mut values) {
            self.split(argument, shape, &pieces(ty), values);
            self.check_immediate(&intrinsic.name, ty, values[0]);
        }
        let results = self.perform(Use { intrinsic, arguments: &values, written: &intrinsic.name });
        self.assemble(&results, result, &pieces(&intrinsic.result), None)
    }

    /// The type in which to copy a vector that CLIF has no type for, so that passes keep it in a vector register.
    pub(super) fn neon_register_type(&self, shape: Shape) -> Option<ir::Type> {
        match shape {
            _ if self.unit.target.architecture != Architecture::Aarch64 => None,
            Shape::Vector(vector) if vector.size() == 8 => Some(F64),
            Shape::Vector(vector) if vector.size() == 16 => Some(I16X8),
            _ => None,
        }
    }

    /// Code generation checks those that only passes make constants of.
    fn check_immediate(&mut self, name: &str, ty: &Type, value: Value) {
        if let (Type::Immediate(range), Some(number)) = (ty, self.builder.known_signed(value))
            && let Err(message) = gantry_ir::check_immediate(name, range, Some(number as i64))
        {
            self.error(message);
        }
    }

    fn perform(&mut self, site: Use) -> Values {
        let results = self.plain_neon_operation(site).unwrap_or_else(|| {
            match site.intrinsic.meaning.as_ref().expect("a plain operation that may not apply has a meaning") {
                Meaning::Instruction(instruction) => self.neon_instruction(instruction, site),
                Meaning::Composed(expression) => self.compose(expression, site),
            }
        });
        self.held_as(&site.intrinsic.result, &results)
    }

    fn compose(&mut self, expression: &Expression, site: Use) -> Values {
        match expression {
            &Expression::Parameter(index) => site.arguments[index].clone(),
            &Expression::Member(index, member) => Values::from_elem(site.arguments[index][member], 1),
            &Expression::Number(number) => Values::from_elem(self.builder.integer(I32, number.into()), 1),
            Expression::List(members) => members.iter().flat_map(|member| self.compose(member, site)).collect(),
            Expression::Call(callee, arguments) => {
                let argument = |(expression, ty)| {
                    let values = self.compose(expression, site);
                    self.held_as(ty, &values)
                };
                let arguments: Vec<Values> = arguments.iter().zip(&callee.parameters).map(argument).collect();
                self.perform(Use { intrinsic: callee, arguments: &arguments, ..site })
            }
        }
    }

    fn held_as(&mut self, ty: &Type, values: &[Value]) -> Values {
        values.iter().map(|&value| self.builder.recast(register_type(ty), value, false)).collect()
    }
}

/// That of the value in each of its registers.
fn register_type(ty: &Type) -> ir::Type {
    match *ty {
        Type::Void => INVALID,
        Type::Immediate(_) => I32,
        Type::Pointer { .. } => POINTER,
        Type::Scalar(lane) if lane.is_float() && lane.bits == 16 => F16,
        Type::Scalar(lane) => lane_type(lane),
        Type::Vector { bits: 64, .. } | Type::List { bits: 64, .. } => F64,
        Type::Vector { lane, .. } | Type::List { lane, .. } => full_vector(lane),
    }
}

fn lane_type(lane: Lane) -> ir::Type {
    match lane.bits {
        16 => I16,
        32 if lane.is_float() => F32,
        64 if lane.is_float() => F64,
        bits => integer_holding(u64::from(bits / 8)),
    }
}

fn full_vector(lane: Lane) -> ir::Type {
    lane_type(lane).by(128 / lane.bits).expect("a vector's lane has 8 to 64 bits")
}

fn pieces(ty: &Type) -> Vec<Piece> {
    let held = register_type(ty);
    (0..ty.count() as u32).map(|index| Piece { offset: index * held.bytes(), ..Piece::whole(held) }).collect()
}
