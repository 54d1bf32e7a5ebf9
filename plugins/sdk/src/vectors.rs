//! Vectors of any width: their constants, the operations that move lanes, and what the target does well.

use crate::*;
use gantry_plugin_abi::ConstantData;

const MOST_BYTES: usize = 64;

/// A byte for each byte or lane of a vector, in order. It reads as a slice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VectorBytes {
    bytes: [u8; MOST_BYTES],
    length: usize,
}

impl FromIterator<u8> for VectorBytes {
    fn from_iter<I: IntoIterator<Item = u8>>(bytes: I) -> VectorBytes {
        let mut all = VectorBytes { bytes: [0; MOST_BYTES], length: 0 };
        for byte in bytes {
            all.bytes[all.length] = byte;
            all.length += 1;
        }
        all
    }
}

impl std::ops::Deref for VectorBytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[..self.length]
    }
}

/// Vectors.
impl Function {
    /// The contents of a `vconst`.
    pub fn vector_bytes(&self, value: Value) -> Option<VectorBytes> {
        let (op, _) = self.definition(value);
        let part = |index| self.constant(Constant(op.entity + index)).to_le_bytes();
        let bytes = (0..op.constant_count()).flat_map(part).take(op.ty.bytes() as usize);
        (op.opcode == Opcode::Vconst).then(|| bytes.collect())
    }

    /// For a `gantry.permute` whose picks are constant, the lane of its two operands that each lane comes from.
    pub fn permutation(&self, inst: Inst) -> Option<VectorBytes> {
        let op = Some(self.op(inst)).filter(|op| op.intrinsic() == Some(Intrinsic::Permute))?;
        let picks = self.vector_bytes(self.args(inst)[2])?;
        let low_bytes = picks.iter().step_by(op.ty.lane().bytes() as usize);
        Some(low_bytes.map(|pick| pick % (2 * op.ty.lanes() as u8)).collect())
    }

    /// The size in bytes of the vectors of this lane type that are best here; 0 if the target has none.
    pub fn vector_width(&self, lane: Type) -> u32 {
        host!(vector_width(self.symbol(), lane))
    }

    /// About how many instructions an operation takes here; `None` if it is done one lane at a time. `operand` is the
    /// type of its first vector argument, or with none that of its result.
    pub fn vector_cost(&self, op: Op, operand: Type) -> Option<u32> {
        Some(host!(vector_cost(self.symbol(), &op, operand))).filter(|&cost| cost != u32::MAX)
    }

    pub(crate) fn add_vector_constant(&mut self, bytes: &[u8]) -> Constant {
        let part = |bytes: &[u8]| bytes.iter().rev().fold(0u128, |bits, &byte| bits << 8 | u128::from(byte));
        let parts: Vec<ConstantData> = bytes.chunks(16).map(|bytes| part(bytes).into()).collect();
        host!(add_constants(self.raw_mut(), parts.as_ptr(), parts.len()))
    }
}

/// Vectors.
impl Builder<'_> {
    /// Builds `vconst` from its bytes.
    #[track_caller]
    pub fn vector_constant(&mut self, ty: Type, bytes: &[u8]) -> Value {
        assert_eq!(bytes.len(), ty.bytes() as usize, "the bytes must fill the vector");
        let entity = self.function.add_vector_constant(bytes).0;
        self.value(Op { entity, ..Op::typed(Opcode::Vconst, ty) }, &[])
    }

    /// Builds `vconst` from the bits of each lane.
    #[track_caller]
    pub fn lane_constants(&mut self, ty: Type, lanes: &[i64]) -> Value {
        let size = ty.lane().bytes() as usize;
        let bytes: Vec<u8> = lanes.iter().flat_map(|lane| lane.to_le_bytes().into_iter().take(size)).collect();
        self.vector_constant(ty, &bytes)
    }

    /// Builds `gantry.permute`: each lane of the result is the one of those in `a` and then `b` that `picks` names.
    #[track_caller]
    pub fn permute(&mut self, a: Value, b: Value, picks: &[u8]) -> Value {
        let ty = self.ty(a);
        let picks: Vec<i64> = picks.iter().map(|&pick| pick.into()).collect();
        let picks = self.function.at(self.place).lane_constants(ty.as_int(), &picks);
        self.vector_operation(Intrinsic::Permute, &[a, b, picks], ty)
    }

    /// Builds `gantry.low_half`.
    pub fn low_half(&mut self, vector: Value) -> Value {
        self.vector_operation(Intrinsic::LowHalf, &[vector], self.ty(vector).half().unwrap_or_default())
    }

    /// Builds `gantry.high_half`.
    pub fn high_half(&mut self, vector: Value) -> Value {
        self.vector_operation(Intrinsic::HighHalf, &[vector], self.ty(vector).half().unwrap_or_default())
    }

    /// Builds `gantry.concat`.
    pub fn concat(&mut self, low: Value, high: Value) -> Value {
        self.vector_operation(Intrinsic::Concat, &[low, high], self.ty(low).double().unwrap_or_default())
    }

    /// As [`Self::intrinsic`], and gives the result.
    pub fn vector_operation(&mut self, intrinsic: Intrinsic, args: &[Value], result: Type) -> Value {
        let call = self.intrinsic(intrinsic, args, result);
        self.result(call)
    }
}
