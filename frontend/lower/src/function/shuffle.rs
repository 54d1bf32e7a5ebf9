//! The builtins that move the lanes of GNU vectors, or change their type.

use super::Lowering;
use crate::builder::{Access, POINTER};
use crate::shape::{Rvalue, Shape, Vector, integer_holding};
use cranelift_codegen::ir::{self, InstBuilder, Opcode, Value};
use gantry_ir::Intrinsic;
use gantry_syntax::tree::ExprId;

impl Lowering<'_> {
    /// `__builtin_convertvector`
    pub(super) fn convert_vector(&mut self, operand: ExprId, to: Vector) -> Rvalue {
        let (from, value) = (self.vector_of(operand), self.value(operand));
        if from.lane.ir() == to.lane.ir() {
            return value;
        }
        let types = from.holding_type().zip(to.holding_type());
        let Some((source, target)) = types.filter(|_| !self.builder.accesses_environment) else {
            return self.build_lanes(to, |this, index| {
                let lane = this.lane(value, from, index);
                this.convert_scalar(lane, from.lane, to.lane)
            });
        };
        let is_signed = if from.lane.is_float() { to.lane.is_signed() } else { from.lane.is_signed() };
        let conversion = if is_signed { Intrinsic::ConvertSigned } else { Intrinsic::ConvertUnsigned };
        let held = self.hold(value, from, source);
        let converted = self.builder.intrinsic_value(conversion, &[held], target);
        self.first_lanes(converted, to)
    }

    /// A value of the vector's [`Vector::holding_type`] that starts with it.
    fn hold(&mut self, value: Rvalue, vector: Vector, ty: ir::Type) -> Value {
        let Rvalue::Memory(address) = value else { return value.single() };
        let word = integer_holding(vector.size());
        let bits = self.builder.load(word, address, Access::default());
        let words = self.builder.ins().scalar_to_vector(filling_128_bits(word), bits);
        self.builder.bitcast(ty, words)
    }

    /// The reverse of [`Self::hold`], from a value that may be wider still.
    fn first_lanes(&mut self, mut held: Value, vector: Vector) -> Rvalue {
        while u64::from(self.builder.type_of(held).bytes()) > vector.size().max(16) {
            let ty = self.builder.type_of(held);
            held = self.builder.intrinsic_value(Intrinsic::LowHalf, &[held], with_lanes(ty, ty.lane_count() / 2));
        }
        if vector.size() >= 16 {
            return Rvalue::Single(held);
        }
        let words = self.builder.bitcast(filling_128_bits(integer_holding(vector.size())), held);
        let bits = self.builder.ins().extractlane(words, 0);
        Rvalue::Memory(self.copy_to_temporary(Rvalue::Single(bits), Shape::Vector(vector)))
    }

    /// `__builtin_shufflevector`
    pub(super) fn shuffle_by_list(&mut self, result: Vector, arguments: &[ExprId]) -> Rvalue {
        let sources = [0, 1].map(|index| (self.value(arguments[index]), self.vector_of(arguments[index])));
        let index = |&argument: &ExprId| self.tree.constant(argument).map_or(0, |index| (index as i32).max(0) as u32);
        let indices: Vec<u32> = arguments[2..].iter().map(index).collect();
        self.pick_lanes(result, sources, &indices)
    }

    /// `__builtin_shuffle`
    pub(super) fn shuffle_by_mask(&mut self, vector: Vector, arguments: &[ExprId]) -> Rvalue {
        let [first, second, mask] = [0, 1, 2].map(|index| self.value(arguments[index]));
        if let Some(ty) = Shape::Vector(vector).single_type() {
            let operands = [first, second, mask].map(Rvalue::single);
            return Rvalue::Single(self.builder.intrinsic_value(Intrinsic::Permute, &operands, ty));
        }
        let mask_vector = self.vector_of(arguments[2]);
        let both = Vector { lanes: vector.lanes * 2, ..vector };
        let table = self.temporary_bytes(both.size(), vector.size().min(16));
        self.store(first, table, Shape::Vector(vector), Access::default());
        self.store(second, table.plus(vector.size()), Shape::Vector(vector), Access::default());
        self.build_lanes(vector, |this, position| {
            let index = this.lane(mask, mask_vector, position);
            let index = this.builder.resize(POINTER, index, false);
            let index = this.builder.binary_with(Opcode::Band, index, (both.lanes - 1).into());
            this.lane_at(Rvalue::Memory(table), both, index)
        })
    }

    /// The indices number the lanes of the first source and then those of the second.
    fn pick_lanes(&mut self, result: Vector, sources: [(Rvalue, Vector); 2], indices: &[u32]) -> Rvalue {
        let [(first, first_vector), (second, second_vector)] = sources;
        let types: Option<Vec<_>> =
            [result, first_vector, second_vector].map(Vector::holding_type).into_iter().collect();
        let Some(ty) = types.and_then(|types| types.into_iter().max_by_key(|ty| ty.bytes())) else {
            return self.build_lanes(result, |this, position| {
                let index = indices[position as usize];
                match index.checked_sub(first_vector.lanes) {
                    None => this.lane(first, first_vector, index),
                    Some(index) => this.lane(second, second_vector, index),
                }
            });
        };
        let [first, second] = sources.map(|(value, vector)| self.hold_in(ty, value, vector));
        let pick = |&index: &u32| index.checked_sub(first_vector.lanes).map_or(index, |index| ty.lane_count() + index);
        let picks = self.builder.lane_constants(ty.as_int(), indices.iter().map(pick).map(u128::from));
        let picked = self.builder.intrinsic_value(Intrinsic::Permute, &[first, second, picks], ty);
        self.first_lanes(picked, result)
    }

    /// A value of a type that may be wider than the vector, and that starts with it.
    fn hold_in(&mut self, ty: ir::Type, value: Rvalue, vector: Vector) -> Value {
        let mut held = self.hold(value, vector, vector.holding_type().unwrap_or(ty));
        while self.builder.type_of(held) != ty {
            let lanes = self.builder.type_of(held).lane_count() * 2;
            held = self.builder.intrinsic_value(Intrinsic::Concat, &[held, held], with_lanes(ty, lanes));
        }
        held
    }
}

fn with_lanes(ty: ir::Type, lanes: u32) -> ir::Type {
    ty.lane_type().by(lanes).expect("CLIF has vectors of up to 512 bits")
}

fn filling_128_bits(lane: ir::Type) -> ir::Type {
    with_lanes(lane, 16 / lane.bytes())
}
