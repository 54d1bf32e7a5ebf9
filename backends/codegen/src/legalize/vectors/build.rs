//! Building and recognizing vector constants and the vector operations that CLIF lacks.

use crate::legalize::Editor;
use cranelift_codegen::ir::{AbiParam, InstBuilder, InstructionData, Opcode, Signature, Type, Value};
use cranelift_codegen::isa::CallConv;
use gantry_ir::{Callee, Intrinsic};
use smallvec::SmallVec;

/// A byte for each byte or lane of a vector.
pub(crate) type Bytes = SmallVec<[u8; 64]>;

pub(crate) fn is_wide(ty: Type) -> bool {
    ty.bytes() > 16
}

pub(super) fn half_of(ty: Type) -> Type {
    ty.lane_type().by(ty.lane_count() / 2).expect("a wide vector has halves")
}

impl Editor<'_> {
    /// The operation that the instruction calls, if it is one on vectors.
    pub fn vector_operation(&self) -> Option<Intrinsic> {
        let Some(Callee::Intrinsic(intrinsic)) = self.body.callee(self.inst) else { return None };
        intrinsic.is_vector().then_some(intrinsic)
    }

    /// The intrinsic that computes a value, and its arguments.
    pub fn called_for(&self, value: Value) -> Option<(Intrinsic, &[Value])> {
        let inst = self.dfg().value_def(value).inst()?;
        let Callee::Intrinsic(intrinsic) = self.body.callee(inst)? else { return None };
        Some((intrinsic, self.dfg().inst_args(inst)))
    }

    /// The size of the largest of the instruction's arguments and results.
    pub fn widest_operand(&self) -> u32 {
        let values = self.dfg().inst_args(self.inst).iter().chain(self.dfg().inst_results(self.inst));
        values.map(|&value| self.type_of(value).bytes()).max().unwrap_or(0)
    }

    pub fn operate(&mut self, intrinsic: Intrinsic, arguments: &[Value], result: Type) -> Value {
        let call = self.call_operation(intrinsic, arguments, Some(result));
        self.dfg().first_result(call)
    }

    pub(super) fn call_operation(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &[Value],
        result: Option<Type>,
    ) -> cranelift_codegen::ir::Inst {
        let params = arguments.iter().map(|&argument| AbiParam::new(self.type_of(argument))).collect();
        let returns = result.into_iter().map(AbiParam::new).collect();
        let signature = Signature { params, returns, call_conv: CallConv::SystemV };
        let callee = Callee::Intrinsic(intrinsic).import(&mut self.body.func, signature);
        self.ins().call(callee, arguments)
    }

    pub fn low_half(&mut self, vector: Value) -> Value {
        self.half(vector, 0)
    }

    pub fn halves(&mut self, vector: Value) -> [Value; 2] {
        [0, 1].map(|index| self.half(vector, index))
    }

    pub(super) fn half(&mut self, vector: Value, index: usize) -> Value {
        let ty = half_of(self.type_of(vector));
        if let Some((Intrinsic::Concat, halves)) = self.called_for(vector) {
            return halves[index];
        }
        match self.constant_bytes(vector) {
            Some(bytes) => self.vector_constant(ty, &bytes[index * bytes.len() / 2..][..bytes.len() / 2]),
            None => self.operate([Intrinsic::LowHalf, Intrinsic::HighHalf][index], &[vector], ty),
        }
    }

    pub fn concat(&mut self, halves: [Value; 2]) -> Value {
        let ty = self.type_of(halves[0]).by(2).expect("two halves make a vector");
        self.operate(Intrinsic::Concat, &halves, ty)
    }

    /// Each lane is the one of those in `a` and then `b` that `pick` gives for its index.
    pub fn permute(&mut self, a: Value, b: Value, pick: impl Fn(u32) -> u32) -> Value {
        let ty = self.type_of(a);
        let picks = self.lane_constants(ty.as_int(), |lane| pick(lane).into());
        self.operate(Intrinsic::Permute, &[a, b, picks], ty)
    }

    /// The lanes that the instruction, a permutation, takes from its two operands, if they are constant.
    pub fn constant_picks(&self) -> Option<Bytes> {
        let (ty, bytes) = (self.result_type(), self.constant_bytes(self.argument(2))?);
        let low_bytes = bytes.iter().step_by(ty.lane_type().bytes() as usize);
        Some(low_bytes.map(|pick| pick % (2 * ty.lane_count() as u8)).collect())
    }

    pub fn vector_constant(&mut self, ty: Type, bytes: &[u8]) -> Value {
        let constant = self.body.func.dfg.constants.insert(bytes.into());
        self.ins().vconst(ty, constant)
    }

    pub fn lane_constants(&mut self, ty: Type, bits: impl Fn(u32) -> i64) -> Value {
        let size = ty.lane_type().bytes() as usize;
        let bytes: Bytes =
            (0..ty.lane_count()).flat_map(|lane| bits(lane).to_le_bytes().into_iter().take(size)).collect();
        self.vector_constant(ty, &bytes)
    }

    /// A constant with these bits in every lane.
    pub fn repeated(&mut self, ty: Type, bits: i64) -> Value {
        self.lane_constants(ty, |_| bits)
    }

    /// The sign bit in every lane.
    pub fn sign_bits(&mut self, ty: Type) -> Value {
        self.repeated(ty, 1 << (ty.lane_bits() - 1))
    }

    pub fn constant_bytes(&self, vector: Value) -> Option<Bytes> {
        let vector = self.without_casts(vector);
        let ty = Some(self.type_of(vector)).filter(|ty| ty.is_vector())?;
        match self.definition(vector)? {
            InstructionData::UnaryConst { constant_handle, .. } => {
                Some(self.dfg().constants.get(constant_handle).as_slice().into())
            }
            InstructionData::Unary { opcode: Opcode::Splat, arg } => {
                let lane = self.constant(arg)?.to_le_bytes().into_iter().take(ty.lane_type().bytes() as usize);
                Some(lane.cycle().take(ty.bytes() as usize).collect())
            }
            _ => None,
        }
    }

    /// Whether it is a constant vector of just this byte.
    pub fn is_filled_with(&self, vector: Value, byte: u8) -> bool {
        self.constant_bytes(vector).is_some_and(|bytes| bytes.iter().all(|&other| other == byte))
    }

    /// The vector whose bits these are.
    pub fn without_casts(&self, mut vector: Value) -> Value {
        while let Some(InstructionData::LoadNoOffset { opcode: Opcode::Bitcast, arg, .. }) = self.definition(vector)
            && self.type_of(arg).is_vector()
        {
            vector = arg;
        }
        self.dfg().resolve_aliases(vector)
    }

    /// As [`Self::cast`], but adds nothing if the type is the same.
    pub fn view(&mut self, ty: Type, value: Value) -> Value {
        if self.type_of(value) == ty { value } else { self.cast(ty, value) }
    }

    /// The same bits with lanes of another type.
    pub fn view_as_lanes(&mut self, lane: Type, vector: Value) -> Value {
        let ty = lane.by(self.type_of(vector).bytes() / lane.bytes()).expect("the lanes fill the vector");
        self.view(ty, vector)
    }
}
