//! Operations that work on each lane by itself.

use super::machine::Input;
use crate::x86_64::disguise::Disguiser;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, InstructionData, Opcode, Type, Value, types};
use gantry_ir::Intrinsic;

/// The immediate of `roundps` that keeps it from raising the inexact exception.
const QUIETLY: u8 = 8;
/// The one that makes it follow the rounding mode.
const BY_MODE: u8 = 4;

impl Disguiser<'_> {
    pub(super) fn arithmetic(&mut self, opcode: Opcode) -> Option<Value> {
        use Opcode::*;
        let (ty, a) = (self.editor.result_type(), *self.editor.arguments().first()?);
        let names = match opcode {
            Iadd => "padd?",
            Isub => "psub?",
            Iabs => return self.plain("pabs?").or_else(|| self.negate_if_negative(a)),
            Smin | Smax | Umin | Umax => return self.extreme(opcode),
            AvgRound => "pavg?",
            SaddSat => "padds?",
            UaddSat => "paddus?",
            SsubSat => "psubs?",
            UsubSat => "psubus?",
            Popcnt => "popcnt?",
            Clz => "plzcnt?",
            Fadd => "addp?",
            Fsub => "subp?",
            Fmul => "mulp?",
            Fdiv => "divp?",
            Sqrt => "sqrtp?",
            Band | Bor | Bxor => return self.logic(opcode, ty, a, self.editor.argument(1)),
            Bnot | Fneg | Fabs | Ineg => return self.with_constant(opcode, ty, a),
            Imul => return self.multiply(ty, a, self.editor.argument(1)),
            Umulhi | Smulhi => return self.multiply_high(opcode == Smulhi),
            Ishl | Ushr | Sshr => return self.shift(opcode, ty, a, self.editor.argument(1)),
            Rotl | Rotr => return self.rotate(opcode, ty, a),
            Fma => return self.fuse(ty),
            Nearest | Floor | Ceil | Trunc => {
                let mode = [BY_MODE, 1, 2, 3][[Nearest, Floor, Ceil, Trunc].iter().position(|&it| it == opcode)?];
                return self.with_immediate("roundp? rndscalep?", ty, &[a], mode | QUIETLY);
            }
            _ => return None,
        };
        self.plain(names)
    }

    fn with_constant(&mut self, opcode: Opcode, ty: Type, a: Value) -> Option<Value> {
        let sign = 1i64 << (ty.lane_bits() - 1);
        let (logic, bits) = match opcode {
            Opcode::Bnot => (Opcode::Bxor, -1),
            Opcode::Fneg => (Opcode::Bxor, sign),
            Opcode::Fabs => (Opcode::Band, !sign),
            _ => {
                let zeros = self.editor.repeated(ty, 0);
                return self.binary("psub?", ty, zeros, a);
            }
        };
        let constant = self.editor.repeated(ty, bits);
        self.logic(logic, ty, a, constant)
    }

    /// The vector whose bits these are the opposite of.
    pub(super) fn inverted(&self, vector: Value) -> Option<Value> {
        match self.editor.definition(self.editor.without_casts(vector))? {
            InstructionData::Unary { opcode: Opcode::Bnot, arg } => Some(arg),
            InstructionData::Binary { opcode: Opcode::Bxor, args: [a, b] } => {
                [(a, b), (b, a)].into_iter().find(|&(_, ones)| self.editor.is_filled_with(ones, 0xff)).map(|(it, _)| it)
            }
            _ => None,
        }
    }

    /// Integers and reals have the same logic, in different units of the processor. AVX has only that of the reals.
    pub(super) fn logic(&mut self, opcode: Opcode, ty: Type, a: Value, b: Value) -> Option<Value> {
        let inverted = [(a, b), (b, a)].into_iter().find_map(|(one, other)| Some((self.inverted(one)?, other)));
        let ((a, b), names) = match (opcode, inverted) {
            (Opcode::Band, Some(pair)) => (pair, ["pandn pandnd andnps", "andnps pandnd"]),
            (Opcode::Band, None) => ((a, b), ["pand pandd andps", "andps pandd"]),
            (Opcode::Bor, _) => ((a, b), ["por pord orps", "orps pord"]),
            _ => ((a, b), ["pxor pxord xorps", "xorps pxord"]),
        };
        self.binary(names[usize::from(ty.lane_type().is_float())], ty, a, b)
    }

    fn negate_if_negative(&mut self, a: Value) -> Option<Value> {
        let (ty, editor) = (self.editor.type_of(a), &mut self.editor);
        let zeros = (ty.lane_bits() == 64).then(|| editor.repeated(ty, 0))?;
        let signs = editor.ins().icmp(IntCC::SignedLessThan, a, zeros);
        let flipped = editor.ins().bxor(a, signs);
        Some(editor.ins().isub(flipped, signs))
    }

    fn extreme(&mut self, opcode: Opcode) -> Option<Value> {
        let (names, condition) = match opcode {
            Opcode::Smin => ("pmins?", IntCC::SignedLessThan),
            Opcode::Smax => ("pmaxs?", IntCC::SignedGreaterThan),
            Opcode::Umin => ("pminu?", IntCC::UnsignedLessThan),
            _ => ("pmaxu?", IntCC::UnsignedGreaterThan),
        };
        self.plain(names).or_else(|| {
            let ([a, b], editor) = ([0, 1].map(|index| self.editor.argument(index)), &mut self.editor);
            let is_first = (editor.result_type().lane_bits() == 64).then(|| editor.ins().icmp(condition, a, b))?;
            Some(editor.ins().bitselect(is_first, a, b))
        })
    }

    fn multiply(&mut self, ty: Type, a: Value, b: Value) -> Option<Value> {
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

    fn multiply_high(&mut self, is_signed: bool) -> Option<Value> {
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

    fn shift(&mut self, opcode: Opcode, ty: Type, a: Value, count: Value) -> Option<Value> {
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

    fn rotate(&mut self, opcode: Opcode, ty: Type, a: Value) -> Option<Value> {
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

    /// It overwrites an operand, which had better be one that is made anew each time.
    fn fuse(&mut self, ty: Type) -> Option<Value> {
        let strip = |value| match self.editor.definition(value) {
            Some(InstructionData::Unary { opcode: Opcode::Fneg, arg }) => (arg, true),
            _ => (value, false),
        };
        let [(a, negates_a), (b, negates_b), (c, subtracts)] =
            [0, 1, 2].map(|index| strip(self.editor.argument(index)));
        let stem =
            ["fmadd", "fmsub", "fnmadd", "fnmsub"][usize::from(negates_a != negates_b) * 2 + usize::from(subtracts)];
        let (order, operands) = match [c, a, b].map(|value| self.is_computed_here(value)) {
            [false, true, _] => (213, [a, b, c]),
            [false, _, true] => (213, [b, a, c]),
            _ => (231, [c, a, b]),
        };
        self.compute(&format!("{stem}{order}p?"), ty, &operands.map(Input::Value))
    }

    fn is_computed_here(&self, value: Value) -> bool {
        let block = self.editor.body.func.layout.inst_block(self.editor.inst);
        self.editor.constant_bytes(value).is_none() && self.block_of_home(value).is_none_or(|own| Some(own) == block)
    }
}
