//! Multiplying integers, which x86 does only for some sizes of lane.

use crate::x86_64::disguise::Disguiser;
use cranelift_codegen::ir::{InstBuilder, InstructionData, Opcode, Type, Value, types};
use gantry_ir::Intrinsic;

impl Disguiser<'_> {
    pub(super) fn multiply(&mut self, ty: Type, a: Value, b: Value) -> Option<Value> {
        match ty.lane_bits() {
            8 => Some(self.multiply_bytes(ty, a, b)),
            64 => self.multiply_words(ty, a, b),
            _ => self.plain("pmull?"),
        }
    }

    /// Multiplies the even and the odd bytes as pairs.
    fn multiply_bytes(&mut self, ty: Type, a: Value, b: Value) -> Value {
        let editor = &mut self.editor;
        let [a, b] = [a, b].map(|bytes| editor.view_as_lanes(types::I16, bytes));
        let [low_bytes, high_bytes] = [0xff, 0xff00].map(|bits| editor.repeated(editor.type_of(a), bits));
        let even = editor.ins().imul(a, b);
        let even = editor.ins().band(even, low_bytes);
        let (odd_a, odd_b) = (editor.ins().ushr_imm_u(a, 8), editor.ins().band(b, high_bytes));
        let odd = editor.ins().imul(odd_a, odd_b);
        let product = editor.ins().bor(even, odd);
        editor.view(ty, product)
    }

    /// A vector with the same low 32 bits in each lane, if the upper ones are known to extend those.
    fn extended_halves(&self, vector: Value, is_signed: bool) -> Option<Value> {
        let fits = |vector| {
            let fits =
                |lane: &[u8]| lane[4..].iter().all(|&byte| byte == if is_signed && lane[3] > 127 { 0xff } else { 0 });
            self.editor.constant_bytes(vector).is_some_and(|bytes| bytes.chunks(8).all(fits))
        };
        let is_low_mask = |vector| {
            let is_low = |lane: &[u8]| lane == u64::from(u32::MAX).to_le_bytes();
            self.editor.constant_bytes(vector).is_some_and(|bytes| bytes.chunks(8).all(is_low))
        };
        let shift = if is_signed { Opcode::Sshr } else { Opcode::Ushr };
        let is_extended = match (self.editor.called_for(vector), self.editor.definition(vector)?) {
            (Some((kind @ (Intrinsic::ConvertSigned | Intrinsic::ConvertUnsigned), &[source])), _) => {
                let lane = self.editor.type_of(source).lane_type();
                lane.is_int() && lane.bits() <= 32 && is_signed == (kind == Intrinsic::ConvertSigned)
            }
            (_, InstructionData::Binary { opcode: Opcode::Band, args: [a, b] }) if !is_signed => {
                match [(a, b), (b, a)].into_iter().find(|&(_, mask)| is_low_mask(mask)) {
                    Some((unmasked, _)) => return Some(unmasked),
                    None => fits(a) || fits(b),
                }
            }
            (_, InstructionData::Binary { opcode, args: [_, count] }) if opcode == shift => {
                self.editor.constant(count).is_some_and(|count| count & 63 >= 32)
            }
            _ => fits(vector),
        };
        is_extended.then_some(vector)
    }

    fn multiply_words(&mut self, ty: Type, a: Value, b: Value) -> Option<Value> {
        for (names, is_signed) in [("pmuludq", false), ("pmuldq", true)] {
            if let Some((a, b)) = self.extended_halves(a, is_signed).zip(self.extended_halves(b, is_signed))
                && let Some(product) = self.binary(names, ty, a, b)
            {
                return Some(product);
            }
        }
        if let Some(product) = self.plain("pmullq") {
            return Some(product);
        }
        let mut product = self.binary("pmuludq", ty, a, b)?;
        let mut crossed = None;
        for (one, other) in [(a, b), (b, a)] {
            if self.extended_halves(one, false).is_none() {
                let upper = self.with_immediate("psrlq", ty, &[one], 32)?;
                let term = self.binary("pmuludq", ty, upper, other)?;
                crossed = Some(crossed.map_or(Some(term), |sum| self.binary("paddq", ty, sum, term))?);
            }
        }
        if let Some(crossed) = crossed {
            let raised = self.with_immediate("psllq", ty, &[crossed], 32)?;
            product = self.binary("paddq", ty, product, raised)?;
        }
        Some(product)
    }

    pub(super) fn multiply_high(&mut self, is_signed: bool) -> Option<Value> {
        let (ty, factors) = (self.editor.result_type(), [0, 1].map(|index| self.editor.argument(index)));
        if ty.lane_bits() != 32 {
            return self.plain(if is_signed { "pmulh?" } else { "pmulhu?" });
        }
        let names = if is_signed { "pmuldq" } else { "pmuludq" };
        let even = self.binary(names, ty, factors[0], factors[1])?;
        let [a, b] = factors.map(|factor| match self.editor.constant_bytes(factor) {
            Some(bytes) if bytes.chunks(8).all(|pair| pair[..4] == pair[4..]) => Some(factor),
            _ => self.with_immediate("psrlq", ty, &[factor], 32),
        });
        let odd = self.binary(names, ty, a?, b?)?;
        Some(self.editor.permute(even, odd, |lane| if lane % 2 == 0 { lane + 1 } else { ty.lane_count() + lane }))
    }
}
