//! GNU vectors of any size. One of 128 bits is a CLIF value. The others live in memory, and are worked on 128
//! bits at a time where they can be, and otherwise lane by lane.

use super::Lowering;
use super::arithmetic::opcode;
use crate::builder::{Access, POINTER};
use crate::shape::{Rvalue, Scalar, Shape, Vector};
use cranelift_codegen::ir::instructions::InstructionFormat;
use cranelift_codegen::ir::types::{I8X16, I32};
use cranelift_codegen::ir::{self, InstBuilder, InstBuilderBase, InstructionData, Opcode, Value};
use gantry_syntax::tree::{BinaryOp, CompareOp, ExprId, ExprKind};

impl Lowering<'_> {
    pub(super) fn vector_of(&self, expr: ExprId) -> Vector {
        let Shape::Vector(vector) = self.shape_of(expr) else { unreachable!("checking makes this a vector") };
        vector
    }

    fn lane(&mut self, value: Rvalue, vector: Vector, index: u32) -> Value {
        match value {
            Rvalue::Memory(address) => {
                self.load_scalar(address.plus(u64::from(index) * vector.lane.size()), vector.lane, Access::default())
            }
            _ => match self.builder.known_pattern(value.single()) {
                Some(bits) => self.builder.constant(vector.lane.ir(), bits >> (index * vector.lane.bits())),
                None => self.builder.ins().extractlane(value.single(), index as u8),
            },
        }
    }

    fn known_lane(&self, vector: Vector, index: Value) -> Option<u32> {
        self.builder.known(index).map(|index| index as u32 % vector.lanes)
    }

    pub(super) fn lane_at(&mut self, value: Rvalue, vector: Vector, index: Value) -> Value {
        if let Some(index) = self.known_lane(vector, index) {
            return self.lane(value, vector, index);
        }
        let base = self.spill(value, Shape::Vector(vector));
        let address = self.lane_address(base, vector, index);
        self.load_scalar(address, vector.lane, Access::default())
    }

    pub(super) fn with_lane(&mut self, whole: Value, vector: Vector, index: Value, lane: Value) -> Value {
        if let Some(index) = self.known_lane(vector, index) {
            return self.builder.ins().insertlane(whole, lane, index as u8);
        }
        let copy = self.copy_to_temporary(Rvalue::Single(whole), Shape::Vector(vector));
        let address = self.lane_address(copy, vector, index);
        self.builder.store(lane, address, Access::default());
        self.builder.load(self.builder.type_of(whole), copy, Access::default())
    }

    /// A vector of the values that `lane` gives for each index.
    pub(super) fn build_lanes(&mut self, vector: Vector, mut lane: impl FnMut(&mut Self, u32) -> Value) -> Rvalue {
        let Some(ty) = Shape::Vector(vector).single_type() else {
            return self.build_in_memory(vector, vector.lane.ir(), lane);
        };
        let lanes: Vec<Value> = (0..vector.lanes).map(|index| lane(self, index)).collect();
        let known: Vec<_> = lanes.iter().map(|&lane| self.builder.known_pattern(lane)).collect();
        if known[0].is_none() && lanes.iter().all(|&lane| lane == lanes[0]) {
            return Rvalue::Single(self.builder.ins().splat(ty, lanes[0]));
        }
        let bits = known.iter().rev().fold(0, |bits, lane| bits << vector.lane.bits() | lane.unwrap_or(0));
        let mut value = self.builder.constant(ty, bits);
        for (index, &lane) in lanes.iter().enumerate().filter(|&(index, _)| known[index].is_none()) {
            value = self.builder.ins().insertlane(value, lane, index as u8);
        }
        Rvalue::Single(value)
    }

    fn build_in_memory(
        &mut self,
        vector: Vector,
        ty: ir::Type,
        mut part: impl FnMut(&mut Self, u32) -> Value,
    ) -> Rvalue {
        let result = self.temporary_bytes(vector.size(), vector.size().min(16));
        for (index, offset) in (0..).zip((0..vector.size()).step_by(ty.bytes() as usize)) {
            let value = part(self, index);
            self.builder.store(value, result.plus(offset), Access::default());
        }
        Rvalue::Memory(result)
    }

    /// Applies an operation to each 128 bits of the operands, which have the CLIF type `ty`.
    fn map_chunks<const N: usize>(
        &mut self,
        (result, ty): (Vector, ir::Type),
        operands: [Rvalue; N],
        operation: &dyn Fn(&mut Self, [Value; N]) -> Value,
    ) -> Rvalue {
        if result.size() == 16 {
            return Rvalue::Single(operation(self, operands.map(Rvalue::single)));
        }
        let addresses = operands.map(|operand| self.spill(operand, Shape::Vector(result)));
        self.build_in_memory(result, ty, |this, index| {
            let chunks =
                addresses.map(|base| this.builder.load(ty, base.plus(u64::from(index) * 16), Access::default()));
            operation(this, chunks)
        })
    }

    pub(super) fn splat(&mut self, vector: Vector, lane: Value) -> Rvalue {
        match vector.chunk_type() {
            Some(ty) if vector.size() > 16 => {
                let chunk = self.splat(Vector { lanes: ty.lane_count(), ..vector }, lane).single();
                self.build_in_memory(vector, ty, |_, _| chunk)
            }
            _ => self.build_lanes(vector, |_, _| lane),
        }
    }

    pub(super) fn vector_unary(&mut self, vector: Vector, value: Rvalue, is_negation: bool) -> Rvalue {
        let operation = |this: &mut Self, [part]: [Value; 1]| match (is_negation, vector.lane) {
            (true, Scalar::Float(_)) => this.wrapping_negate(vector.lane, part),
            (true, _) => this.builder.ins().ineg(part),
            (false, _) => this.builder.complement(part),
        };
        match vector.chunk_type() {
            Some(ty) => self.map_chunks((vector, ty), [value], &operation),
            None => self.build_lanes(vector, |this, index| {
                let lane = this.lane(value, vector, index);
                operation(this, [lane])
            }),
        }
    }

    pub(super) fn vector_binary(&mut self, op: BinaryOp, vector: Vector, left: Rvalue, right: ExprId) -> Rvalue {
        let (is_shift, opcode) = (matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight), opcode(op, vector.lane));
        if let (true, Some(ty), ExprKind::Splat(count)) = (is_shift, vector.chunk_type(), self.tree[right].kind) {
            let count = self.single(count);
            let count = self.builder.resize(I32, count, false);
            return self.map_chunks((vector, ty), [left], &|this, [chunk]| this.builder.binary(opcode, chunk, count));
        }
        let (right_vector, right) = (self.vector_of(right), self.value(right));
        let divides = matches!(opcode, Opcode::Sdiv | Opcode::Udiv | Opcode::Srem | Opcode::Urem);
        if let Some(ty) = vector.chunk_type().filter(|_| !is_shift && !divides) {
            return self.map_chunks((vector, ty), [left, right], &|this, [a, b]| this.builder.binary(opcode, a, b));
        }
        // Narrow lanes are divided as `int`, where the least value over -1 does not trap.
        let wide = if divides && vector.lane.bits() < 32 { Scalar::INT } else { vector.lane };
        self.build_lanes(vector, |this, index| {
            let lanes = [this.lane(left, vector, index), this.lane(right, right_vector, index)];
            let [a, b] = lanes.map(|lane| this.convert_scalar(lane, vector.lane, wide));
            let result = this.wrapping_arithmetic(op, wide, a, b);
            this.convert_scalar(result, wide, vector.lane)
        })
    }

    pub(super) fn vector_compare(
        &mut self,
        op: CompareOp,
        vector: Vector,
        mask: Vector,
        a: Rvalue,
        b: Rvalue,
    ) -> Rvalue {
        if let Some(ty) = vector.chunk_type() {
            return self.map_chunks((mask, ty), [a, b], &|this, [a, b]| this.compare_natively(op, vector.lane, a, b));
        }
        self.build_lanes(mask, |this, index| {
            let [a, b] = [a, b].map(|operand| this.lane(operand, vector, index));
            let holds = this.compare(op, vector.lane, a, b);
            let holds = this.builder.resize(mask.lane.ir(), holds, false);
            this.builder.ins().ineg(holds)
        })
    }

    pub(super) fn convert_vector(&mut self, operand: ExprId, to: Vector) -> Rvalue {
        let (from, value) = (self.vector_of(operand), self.value(operand));
        if let (Scalar::INT, Scalar::SINGLE, Some(source), Some(target)) =
            (from.lane, to.lane, from.chunk_type(), to.chunk_type())
        {
            return self
                .map_chunks((to, source), [value], &|this, [chunk]| this.builder.ins().fcvt_from_sint(target, chunk));
        }
        self.build_lanes(to, |this, index| {
            let lane = this.lane(value, from, index);
            this.convert_scalar(lane, from.lane, to.lane)
        })
    }

    /// `__builtin_gantry_simd`: the CLIF instruction that the first argument names, for the intrinsics headers.
    pub(super) fn named_instruction(&mut self, result: Shape, arguments: &[ExprId]) -> Rvalue {
        let name = self.string_argument(arguments[0]);
        let operands: Vec<Rvalue> = arguments[1..].iter().map(|&argument| self.value(argument)).collect();
        self.try_instruction(&name, result, &operands).map(Rvalue::Single).unwrap_or_else(|| {
            self.error(format!("'{name}' is not an instruction with these operands and this result"));
            let nothing = self.temporary(result);
            self.load(nothing, result, Access::default())
        })
    }

    fn try_instruction(&mut self, name: &str, result: Shape, operands: &[Rvalue]) -> Option<Value> {
        let (opcode, result) = (name.parse::<Opcode>().ok()?, result.single_type()?);
        let single = |operand: &Rvalue| if let Rvalue::Single(value) = *operand { Some(value) } else { None };
        let data = match operands.iter().map(single).collect::<Option<Vec<_>>>()?[..] {
            [arg] => InstructionData::Unary { opcode, arg },
            [a, b] => InstructionData::Binary { opcode, args: [a, b] },
            [a, b, c] => InstructionData::Ternary { opcode, args: [a, b, c] },
            _ => return None,
        };
        let constraints = opcode.constraints();
        if opcode.format() != InstructionFormat::from(&data) || constraints.num_fixed_results() != 1 {
            return None;
        }
        let operand = data.typevar_operand(&self.builder.body.func.dfg.value_lists);
        let controlling =
            operand.filter(|_| constraints.use_typevar_operand()).map_or(result, |value| self.builder.type_of(value));
        if constraints.ctrl_typeset().is_some_and(|allowed| !allowed.contains(controlling)) {
            return None;
        }
        let (inst, dfg) = self.builder.ins().build(data, controlling);
        Some(dfg.first_result(inst)).filter(|&value| dfg.value_type(value) == result)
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
        let mask_vector = self.vector_of(arguments[2]);
        let both = Vector { lanes: vector.lanes * 2, ..vector };
        let indices: Vec<Value> = (0..vector.lanes)
            .map(|position| {
                let index = self.lane(mask, mask_vector, position);
                let index = self.builder.resize(POINTER, index, false);
                self.builder.binary_with(Opcode::Band, index, (both.lanes - 1).into())
            })
            .collect();
        if let Some(known) = indices.iter().map(|&index| self.known_lane(both, index)).collect::<Option<Vec<_>>>() {
            return self.pick_lanes(vector, [(first, vector), (second, vector)], &known);
        }
        let table = self.temporary_bytes(both.size(), vector.size().min(16));
        self.store(first, table, Shape::Vector(vector), Access::default());
        self.store(second, table.plus(vector.size()), Shape::Vector(vector), Access::default());
        self.build_lanes(vector, |this, position| this.lane_at(Rvalue::Memory(table), both, indices[position as usize]))
    }

    /// The indices number the lanes of the first source and then those of the second.
    fn pick_lanes(&mut self, result: Vector, sources: [(Rvalue, Vector); 2], indices: &[u32]) -> Rvalue {
        let [(first, first_vector), (second, second_vector)] = sources;
        if let (Rvalue::Single(a), Rvalue::Single(b), Some(ty)) = (first, second, Shape::Vector(result).single_type()) {
            let size = result.lane.size() as u32;
            let bytes: Vec<u8> =
                indices.iter().flat_map(|index| index * size..(index + 1) * size).map(|byte| byte as u8).collect();
            let mask = self.builder.body.func.dfg.immediates.push(bytes.into());
            let [a, b] = [a, b].map(|source| self.builder.bitcast(I8X16, source));
            let shuffled = self.builder.ins().shuffle(a, b, mask);
            return Rvalue::Single(self.builder.bitcast(ty, shuffled));
        }
        self.build_lanes(result, |this, position| {
            let index = indices[position as usize];
            match index.checked_sub(first_vector.lanes) {
                None => this.lane(first, first_vector, index),
                Some(index) => this.lane(second, second_vector, index),
            }
        })
    }
}
