//! Shifting and rotating every lane by one count.

use super::machine::Input;
use crate::x86_64::disguise::Disguiser;
use cranelift_codegen::ir::{InstBuilder, InstructionData, Opcode, Type, Value, types};

impl Disguiser<'_> {
    pub(super) fn shift(&mut self, opcode: Opcode, ty: Type, a: Value, count: Value) -> Option<Value> {
        let (last_bit, known) = (i64::from(ty.lane_bits() - 1), self.editor.constant(count));
        let names = match opcode {
            Opcode::Ishl if known == Some(1) => return self.binary("padd?", ty, a, a),
            _ if ty.lane_bits() == 8 && opcode != Opcode::Sshr => return Some(self.shift_bytes(opcode, ty, a, count)),
            Opcode::Ishl => "psll?",
            Opcode::Ushr => "psrl?",
            _ => "psra?",
        };
        let amount = match known {
            Some(count) => Input::Immediate((count & last_bit) as u8),
            None => {
                let count = self.editor.resize(types::I32, count, false);
                let count = self.editor.ins().band_imm_u(count, last_bit);
                self.editor.ins().scalar_to_vector(types::I32X4, count).into()
            }
        };
        let shifted = self.compute(names, ty, &[a.into(), amount]);
        if shifted.is_some() || opcode != Opcode::Sshr || !matches!(ty.lane_bits(), 8 | 64) {
            return shifted;
        }
        // The sign bit, once shifted, is flipped and then subtracted, which extends it.
        let editor = &mut self.editor;
        let moved_sign = match known {
            Some(count) => editor.repeated(ty, 1 << (last_bit - (count & last_bit))),
            None => {
                let signs = editor.sign_bits(ty);
                editor.ins().ushr(signs, count)
            }
        };
        let shifted = editor.ins().ushr(a, count);
        let flipped = editor.ins().bxor(shifted, moved_sign);
        Some(editor.ins().isub(flipped, moved_sign))
    }

    /// Shifts pairs, and clears the bits that cross from one byte to the next.
    fn shift_bytes(&mut self, opcode: Opcode, ty: Type, a: Value, count: Value) -> Value {
        let editor = &mut self.editor;
        let count = editor.resize(types::I32, count, false);
        let count = editor.ins().band_imm_u(count, 7);
        let pairs = editor.view_as_lanes(types::I16, a);
        let shifted = editor.repeat(&[pairs, count], editor.type_of(pairs));
        let kept = match editor.constant(count) {
            Some(count) => editor.repeated(ty, if opcode == Opcode::Ishl { 0xff << count } else { 0xff >> count }),
            None => {
                let all_bits = editor.ins().iconst(types::I8, 0xff);
                let bits = editor.repeat(&[all_bits, count], types::I8);
                editor.ins().splat(ty, bits)
            }
        };
        let shifted = editor.view(ty, shifted);
        editor.ins().band(shifted, kept)
    }

    pub(super) fn rotate(&mut self, opcode: Opcode, ty: Type, a: Value) -> Option<Value> {
        let count = self.editor.constant(self.editor.argument(1))?;
        let left = (if opcode == Opcode::Rotl { count } else { count.wrapping_neg() }) as u32 % ty.lane_bits();
        if let Some(rotated) = self.with_immediate("prol?", ty, &[a], left as u8) {
            return Some(rotated);
        }
        let is_a_shuffle = left.is_multiple_of(32) || left.is_multiple_of(8) && self.subject.features.has("ssse3");
        let bytes = is_a_shuffle.then(|| self.editor.view_as_lanes(types::I8, a))?;
        let size = ty.lane_type().bytes();
        Some(self.editor.permute(bytes, bytes, |byte| byte / size * size + (byte + size - left / 8) % size))
    }

    /// Two shifts of one vector that make a rotation, which AVX-512 has.
    pub(super) fn join_shifts(&mut self, ty: Type, a: Value, b: Value) -> Option<Value> {
        let shift = |value: Value, wanted: Opcode| match self.editor.definition(self.editor.without_casts(value))? {
            InstructionData::Binary { opcode, args: [shifted, count] } if opcode == wanted => {
                let lanes = self.editor.type_of(shifted);
                let count = self.editor.constant(count)? as u32 % lanes.lane_bits();
                Some((self.editor.without_casts(shifted), lanes, count))
            }
            _ => None,
        };
        let pair = |(left, right)| shift(left, Opcode::Ishl).zip(shift(right, Opcode::Ushr));
        let ((vector, lanes, left), other) = [(a, b), (b, a)].into_iter().find_map(pair)?;
        let count = (other == (vector, lanes, lanes.lane_bits() - left)).then_some(Input::Immediate(left as u8))?;
        self.compute_for("prol?", lanes, ty, &[vector.into(), count])
    }
}
