//! GNU vectors of any size. One of 128 to 512 bits is a CLIF value, which code generation splits if it must. The others
//! live in memory, and are worked on 512 bits at a time where they can be, and otherwise lane by lane. On AArch64 one of
//! 64 bits is worked on as both halves of 128.

use super::Lowering;
use super::arithmetic::opcode;
use crate::builder::Access;
use crate::shape::{Rvalue, Scalar, Shape, Vector};
use cranelift_codegen::ir::types::{F64, F64X2, I32};
use cranelift_codegen::ir::{self, InstBuilder, Opcode, Value};
use gantry_ir::Intrinsic;
use gantry_syntax::tree::{BinaryOp, CompareOp, ExprId, ExprKind};

impl Lowering<'_> {
    pub(super) fn vector_of(&self, expr: ExprId) -> Vector {
        let Shape::Vector(vector) = self.shape_of(expr) else { unreachable!("checking makes this a vector") };
        vector
    }

    pub(super) fn lane(&mut self, value: Rvalue, vector: Vector, index: u32) -> Value {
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
        // A processor can only insert into the low 128 bits.
        if ty.bytes() > 16 && known.contains(&None) {
            let half = Vector { lanes: vector.lanes / 2, ..vector };
            let halves = [0, half.lanes].map(|first| self.build_lanes_from(half, &lanes[first as usize..]));
            return Rvalue::Single(self.builder.intrinsic_value(Intrinsic::Concat, &halves, ty));
        }
        let mut value = self.builder.lane_constants(ty, known.iter().map(|lane| lane.unwrap_or(0)));
        for (index, &lane) in lanes.iter().enumerate().filter(|&(index, _)| known[index].is_none()) {
            value = self.builder.ins().insertlane(value, lane, index as u8);
        }
        Rvalue::Single(value)
    }

    fn build_lanes_from(&mut self, vector: Vector, lanes: &[Value]) -> Value {
        self.build_lanes(vector, |_, index| lanes[index as usize]).single()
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

    /// The CLIF type in which to work on the vector, if there is one.
    fn working_type(&self, vector: Vector) -> Option<ir::Type> {
        match self.neon_register_type(Shape::Vector(vector)) {
            Some(F64) if vector.lanes > 1 => vector.holding_type(),
            _ => vector.chunk_type(),
        }
    }

    fn low_half_in_memory(&mut self, whole: Value, vector: Vector) -> Rvalue {
        let half = self.half_of(whole, false);
        Rvalue::Memory(self.copy_to_temporary(Rvalue::Single(half), Shape::Vector(vector)))
    }

    /// Applies an operation to each chunk of the operands, which has the CLIF type `ty`.
    fn map_chunks<const N: usize>(
        &mut self,
        (result, ty): (Vector, ir::Type),
        operands: [Rvalue; N],
        operation: &dyn Fn(&mut Self, [Value; N]) -> Value,
    ) -> Rvalue {
        if result.size() == u64::from(ty.bytes()) {
            return Rvalue::Single(operation(self, operands.map(Rvalue::single)));
        }
        let addresses = operands.map(|operand| self.spill(operand, Shape::Vector(result)));
        if result.size() < u64::from(ty.bytes()) {
            let doubled = addresses.map(|address| {
                let half = self.builder.load(F64, address, Access::default());
                let whole = self.builder.ins().splat(F64X2, half);
                self.builder.bitcast(ty, whole)
            });
            let whole = operation(self, doubled);
            return self.low_half_in_memory(whole, result);
        }
        self.build_in_memory(result, ty, |this, index| {
            let chunks = addresses
                .map(|base| this.builder.load(ty, base.plus(u64::from(index * ty.bytes())), Access::default()));
            operation(this, chunks)
        })
    }

    pub(super) fn splat(&mut self, vector: Vector, lane: Value) -> Rvalue {
        match self.working_type(vector) {
            Some(ty) if vector.size() > ty.bytes().into() => {
                let chunk = self.splat(Vector { lanes: ty.lane_count(), ..vector }, lane).single();
                self.build_in_memory(vector, ty, |_, _| chunk)
            }
            Some(ty) if vector.size() < ty.bytes().into() => {
                let whole = self.splat(Vector { lanes: ty.lane_count(), ..vector }, lane).single();
                self.low_half_in_memory(whole, vector)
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
        match self.working_type(vector) {
            Some(ty) => self.map_chunks((vector, ty), [value], &operation),
            None => self.build_lanes(vector, |this, index| {
                let lane = this.lane(value, vector, index);
                operation(this, [lane])
            }),
        }
    }

    pub(super) fn vector_binary(&mut self, op: BinaryOp, vector: Vector, left: Rvalue, right: ExprId) -> Rvalue {
        let (is_shift, opcode) = (matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight), opcode(op, vector.lane));
        if let (true, Some(ty), ExprKind::Splat(count)) = (is_shift, self.working_type(vector), self.tree[right].kind) {
            let count = self.single(count);
            let count = self.builder.resize(I32, count, false);
            return self.map_chunks((vector, ty), [left], &|this, [chunk]| this.builder.binary(opcode, chunk, count));
        }
        let (right_vector, right) = (self.vector_of(right), self.value(right));
        if let Some(ty) = self.working_type(vector).filter(|_| is_shift && right_vector.lane.ir() == vector.lane.ir()) {
            let shift = match opcode {
                Opcode::Ishl => Intrinsic::ShiftLanesLeft,
                Opcode::Ushr => Intrinsic::ShiftLanesRight,
                _ => Intrinsic::ShiftLanesRightSigned,
            };
            return self
                .map_chunks((vector, ty), [left, right], &|this, pair| this.builder.intrinsic_value(shift, &pair, ty));
        }
        let divides = matches!(opcode, Opcode::Sdiv | Opcode::Udiv | Opcode::Srem | Opcode::Urem);
        if let Some(ty) = self.working_type(vector).filter(|_| !is_shift && !divides) {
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
        if let Some(ty) = self.working_type(vector) {
            return self.map_chunks((mask, ty), [a, b], &|this, [a, b]| this.compare_natively(op, vector.lane, a, b));
        }
        self.build_lanes(mask, |this, index| {
            let [a, b] = [a, b].map(|operand| this.lane(operand, vector, index));
            let holds = this.compare(op, vector.lane, a, b);
            let holds = this.builder.resize(mask.lane.ir(), holds, false);
            this.builder.ins().ineg(holds)
        })
    }
}
