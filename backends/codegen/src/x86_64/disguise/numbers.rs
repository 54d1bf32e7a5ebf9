//! Arithmetic that Cranelift lowers badly or not at all on x86-64, given the function's CPU features.

use super::Disguiser;
use crate::legalize::{call_math_library, scalarize, shuffle_by_lanes, swizzle_through_memory};
use crate::x86_64::inst::{Address, Place};
use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::{InstBuilder, InstructionData, Opcode, Value, types};

impl Disguiser<'_> {
    pub(super) fn rewrite_numbers(&mut self) -> bool {
        use Opcode::*;
        let has = |feature| self.subject.features.has(feature);
        match self.editor.opcode() {
            Ishl | Ushr | Sshr | Rotl | Rotr if !self.editor.result_type().is_vector() => self.negate_count(),
            Ushr if self.editor.result_type() == types::I8X16 => self.shift_bytes_right(),
            F32const | F64const => self.load_constant(),
            FcvtToSint | FcvtToUint | FcvtToSintSat | FcvtToUintSat => self.convert_to_integer(),
            // Cranelift subtracts a bias, which leaves -0 for zero when rounding downward.
            FcvtFromUint if self.editor.result_type() == types::F64X2 => scalarize(&mut self.editor),
            Ceil | Floor | Trunc | Nearest if !has("sse4.1") => call_math_library(&mut self.editor),
            Fma if !has("fma") => call_math_library(&mut self.editor),
            Swizzle if !has("ssse3") => swizzle_through_memory(&mut self.editor),
            Shuffle if !has("ssse3") => self.shuffle(),
            ScalarToVector if self.editor.result_type() == types::I8X16 => self.byte_to_vector(),
            Popcnt if self.editor.result_type() == types::I8X16 => false,
            Fcmp if !matches!(
                self.editor.data().fp_cond_code(),
                Some(FloatCC::OrderedNotEqual | FloatCC::UnorderedOrEqual)
            ) =>
            {
                false
            }
            Fcmp | Popcnt | Clz | Ctz | Cls | Bitrev | Bswap | Umulhi | Smulhi
                if self.editor.result_type().is_vector() =>
            {
                scalarize(&mut self.editor)
            }
            _ => false,
        }
    }

    /// A shift takes its count modulo the width, so `width - n` is `-n`, which needs no constant.
    fn negate_count(&mut self) -> bool {
        let Some(InstructionData::Binary { opcode: Opcode::Isub, args: [width, amount] }) =
            self.editor.definition(self.editor.argument(1))
        else {
            return false;
        };
        if self.editor.constant(width) == Some(self.editor.result_type().bits().into()) {
            let count = self.editor.ins().ineg(amount);
            self.editor.body.func.dfg.inst_args_mut(self.editor.inst)[1] = count;
        }
        false
    }

    /// Cranelift would build it in a general register and move it across.
    fn load_constant(&mut self) -> bool {
        let bits = match self.editor.data() {
            InstructionData::UnaryIeee32 { imm, .. } => u64::from(imm.bits()),
            InstructionData::UnaryIeee64 { imm, .. } => imm.bits(),
            _ => 0,
        };
        if bits == 0 {
            return false;
        }
        let ty = self.editor.result_type();
        let constant = self.notes.constants.intern(&bits.to_le_bytes()[..ty.bytes() as usize]);
        let value = self.load(ty, Address::at(Place::Constant(constant), 0));
        self.editor.replace(&[value])
    }

    /// Lifting cuts a scalar `fcvt_to_sint` down to its first instruction, which gives the least integer on overflow.
    fn convert_to_integer(&mut self) -> bool {
        let (value, ty) = (self.editor.argument(0), self.editor.result_type());
        let result = match (self.editor.opcode(), ty) {
            (Opcode::FcvtToSint, types::I32X4) => self.editor.ins().x86_cvtt2dq(ty, value),
            (Opcode::FcvtToUint, types::I32X4) => self.convert_to_unsigned_lanes(value),
            (_, types::I64X2) => return scalarize(&mut self.editor),
            (Opcode::FcvtToUint, types::I32) => {
                let wide = self.editor.ins().fcvt_to_sint(types::I64, value);
                self.editor.ins().ireduce(ty, wide)
            }
            (Opcode::FcvtToUint, _) => self.convert_to_unsigned_word(value),
            _ => return false,
        };
        self.editor.replace(&[result])
    }

    /// A number from 2 to the 63rd up is lowered by that much first, which is exact, so that no step raises a flag
    /// that the conversion should not.
    fn convert_to_unsigned_word(&mut self, value: Value) -> Value {
        const TOP: u64 = 1 << 63;
        let editor = &mut self.editor;
        let (top, zero) = match editor.type_of(value) {
            types::F32 => (editor.ins().f32const(TOP as f32), editor.ins().f32const(0.0)),
            _ => (editor.ins().f64const(TOP as f64), editor.ins().f64const(0.0)),
        };
        let is_huge = editor.ins().fcmp(FloatCC::GreaterThanOrEqual, value, top);
        let excess = editor.ins().select(is_huge, top, zero);
        let lowered = editor.ins().fsub(value, excess);
        let low_bits = editor.ins().fcvt_to_sint(types::I64, lowered);
        let is_huge = editor.ins().uextend(types::I64, is_huge);
        let top_bit = editor.ins().ishl_imm_u(is_huge, 63);
        editor.ins().bxor(low_bits, top_bit)
    }

    /// The same for four lanes of 32 bits.
    fn convert_to_unsigned_lanes(&mut self, value: Value) -> Value {
        const TOP: u32 = 1 << 31;
        let editor = &mut self.editor;
        let top = editor.body.func.dfg.constants.insert((TOP as f32).to_le_bytes().repeat(4).into());
        let top = editor.ins().vconst(types::F32X4, top);
        let is_huge = editor.ins().fcmp(FloatCC::GreaterThanOrEqual, value, top);
        let mask = editor.cast(types::F32X4, is_huge);
        let excess = editor.ins().band(mask, top);
        let lowered = editor.ins().fsub(value, excess);
        let low_bits = editor.ins().x86_cvtt2dq(types::I32X4, lowered);
        let top_bits = editor.ins().ishl_imm_u(is_huge, 31);
        editor.ins().bxor(low_bits, top_bits)
    }

    fn byte_to_vector(&mut self) -> bool {
        let word = self.editor.resize(types::I32, self.editor.argument(0), false);
        let words = self.editor.ins().scalar_to_vector(types::I32X4, word);
        let bytes = self.editor.cast(types::I8X16, words);
        self.editor.replace(&[bytes])
    }

    /// For a count that varies, Cranelift reads a mask through a pointer that nothing shows to be aligned.
    fn shift_bytes_right(&mut self) -> bool {
        let editor = &mut self.editor;
        if let Some(InstructionData::UnaryImm { .. }) = editor.definition(editor.argument(1)) {
            return false;
        }
        let count = editor.resize(types::I32, editor.argument(1), false);
        let count = editor.ins().band_imm_u(count, 7);
        let words = editor.cast(types::I16X8, editor.argument(0));
        let shifted = editor.ins().ushr(words, count);
        let shifted = editor.cast(types::I8X16, shifted);
        let all_bits = editor.ins().iconst(types::I8, 0xff);
        let kept_bits = editor.ins().ushr(all_bits, count);
        let mask = editor.ins().splat(types::I8X16, kept_bits);
        let result = editor.ins().band(shifted, mask);
        editor.replace(&[result])
    }

    fn shuffle(&mut self) -> bool {
        let InstructionData::Shuffle { imm, .. } = self.editor.data() else { return false };
        let mask = self.editor.dfg().immediates[imm].clone().into_vec();
        shuffle_by_lanes(&mut self.editor, &mask)
    }
}
