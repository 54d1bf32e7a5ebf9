//! Operations that work on each lane by itself.

use super::machine::Input;
use crate::x86_64::disguise::Disguiser;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, InstructionData, Opcode, Type, Value};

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
            Bor | Bxor if let Some(rotated) = self.join_shifts(ty, a, self.editor.argument(1)) => return Some(rotated),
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
