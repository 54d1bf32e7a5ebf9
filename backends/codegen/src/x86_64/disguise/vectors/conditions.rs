//! Comparisons, and choosing by them. One of 512 bits gives a mask register; the lanes of ones that the IR has it give
//! are made from that, and are dead code if only choices use them.

use super::machine::Input;
use crate::x86_64::disguise::Disguiser;
use cranelift_codegen::ir::condcodes::{CondCode, FloatCC, IntCC};
use cranelift_codegen::ir::{InstBuilder, InstructionData, Opcode, Type, Value, types};
use gantry_ir::Intrinsic;

/// Bounds the search through logic on comparisons.
const MASK_DEPTH: u32 = 4;
/// The table of `vpternlog` that takes its second or third operand, by the first.
const CHOOSE: u8 = 0xca;

/// The immediates of `vcmpps`. Those for inequalities signal, as the IR's do.
fn float_predicate(condition: FloatCC) -> u8 {
    use FloatCC::*;
    match condition {
        Equal => 0,
        LessThan => 1,
        LessThanOrEqual => 2,
        Unordered => 3,
        NotEqual => 4,
        UnorderedOrGreaterThanOrEqual => 5,
        UnorderedOrGreaterThan => 6,
        Ordered => 7,
        UnorderedOrEqual => 8,
        UnorderedOrLessThan => 9,
        UnorderedOrLessThanOrEqual => 10,
        OrderedNotEqual => 12,
        GreaterThanOrEqual => 13,
        GreaterThan => 14,
    }
}

/// The name and the immediate of the comparison that gives a mask.
fn integer_predicate(condition: IntCC) -> (&'static str, u8) {
    let predicate = match condition.unsigned() {
        IntCC::Equal => 0,
        IntCC::UnsignedLessThan => 1,
        IntCC::UnsignedLessThanOrEqual => 2,
        IntCC::NotEqual => 4,
        IntCC::UnsignedGreaterThanOrEqual => 5,
        _ => 6,
    };
    (if condition == condition.unsigned() { "pcmpu?" } else { "pcmp?" }, predicate)
}

impl Disguiser<'_> {
    pub(super) fn compare_lanes(&mut self) -> Option<Value> {
        let (ty, data, [a, b]) =
            (self.editor.result_type(), self.editor.data(), [0, 1].map(|at| self.editor.argument(at)));
        let lanes = self.editor.type_of(a);
        let (names, predicate) = match (data.cond_code(), data.fp_cond_code()) {
            (Some(condition), _) if ty.bytes() < 64 => return self.compare_integers(condition, ty, a, b),
            (Some(condition), _) => integer_predicate(condition),
            (_, condition) => ("cmpp?", float_predicate(condition?)),
        };
        if ty.bytes() < 64 {
            return self.with_immediate(names, lanes, &[a, b], predicate).map(|bits| self.first_bytes(bits));
        }
        let mask = self.compute_mask(names, lanes, &[a.into(), b.into(), Input::Immediate(predicate)])?;
        self.masks.insert(self.editor.dfg().first_result(self.editor.inst), mask);
        self.compute("pmovm2?", ty, &[Input::Mask(mask)]).or_else(|| {
            let ones = self.editor.repeated(ty, -1);
            self.compute("pand?", ty, &[ones.into(), ones.into(), Input::Under(mask)])
        })
    }

    /// Before AVX-512 there are only "equal" and "signed greater".
    fn compare_integers(&mut self, condition: IntCC, ty: Type, a: Value, b: Value) -> Option<Value> {
        use IntCC::*;
        let editor = &mut self.editor;
        Some(match condition {
            Equal => return self.binary("pcmpeq?", ty, a, b),
            SignedGreaterThan => return self.binary("pcmpgt?", ty, a, b),
            SignedLessThan => return self.binary("pcmpgt?", ty, b, a),
            UnsignedGreaterThan | UnsignedLessThan if ty.lane_bits() == 64 => {
                let signs = editor.sign_bits(ty);
                let [a, b] = [a, b].map(|vector| editor.ins().bxor(vector, signs));
                editor.ins().icmp(if condition == UnsignedLessThan { SignedLessThan } else { SignedGreaterThan }, a, b)
            }
            UnsignedGreaterThanOrEqual | UnsignedLessThanOrEqual if ty.lane_bits() < 64 => {
                let least = editor.ins().umin(a, b);
                editor.ins().icmp(Equal, least, if condition == UnsignedLessThanOrEqual { a } else { b })
            }
            _ => {
                let opposite = editor.ins().icmp(condition.complement(), a, b);
                editor.ins().bnot(opposite)
            }
        })
    }

    /// The size of the lanes that are each known to be all ones or all zeros.
    fn uniform_lanes(&self, vector: Value, depth: u32) -> Option<u32> {
        let (vector, depth) = (self.editor.without_casts(vector), depth.checked_sub(1)?);
        let lane = self.editor.type_of(vector).lane_type();
        let narrowest = |operands: &[Value]| {
            let sizes: Option<Vec<u32>> = operands.iter().map(|&operand| self.uniform_lanes(operand, depth)).collect();
            sizes?.into_iter().min()
        };
        let keeps_whole_lanes = |operands: &[Value]| {
            let own = self.editor.type_of(operands[0]).lane_type();
            (own.is_int() && lane.is_int() && narrowest(operands)? >= own.bytes()).then_some(lane.bytes())
        };
        match (self.editor.called_for(vector), self.editor.definition(vector)?) {
            (Some((Intrinsic::LowHalf | Intrinsic::HighHalf | Intrinsic::Concat, operands)), _) => narrowest(operands),
            (Some((Intrinsic::ConvertSigned | Intrinsic::NarrowSigned | Intrinsic::NarrowWrapping, operands)), _) => {
                keeps_whole_lanes(operands)
            }
            (Some((Intrinsic::Permute, operands)), _) => keeps_whole_lanes(&operands[..2]),
            (_, InstructionData::IntCompare { .. } | InstructionData::FloatCompare { .. }) => Some(lane.bytes()),
            (_, InstructionData::Unary { opcode: Opcode::Splat, arg })
                if self.editor.definition(arg).is_some_and(|scalar| scalar.opcode() == Opcode::Bmask) =>
            {
                Some(8)
            }
            (_, InstructionData::Unary { opcode: Opcode::Bnot, arg }) => narrowest(&[arg]),
            (_, InstructionData::Binary { opcode: Opcode::Band | Opcode::Bor | Opcode::Bxor, args }) => {
                narrowest(&args)
            }
            (_, InstructionData::Binary { opcode: Opcode::Sshr, args: [_, count] }) => {
                (self.editor.constant(count) == Some(i64::from(lane.bits() - 1))).then_some(lane.bytes())
            }
            _ => [0, 0xff].into_iter().any(|byte| self.editor.is_filled_with(vector, byte)).then_some(8),
        }
    }

    /// The mask register that a comparison left, or logic on those, and the type whose lanes it counts.
    fn known_mask(&mut self, vector: Value, depth: u32) -> Option<(Value, Type)> {
        let (vector, depth) = (self.editor.without_casts(vector), depth.checked_sub(1)?);
        if let Some(&mask) = self.masks.get(&vector) {
            return Some((mask, self.editor.type_of(vector)));
        }
        let (stem, operands) = match self.editor.definition(vector)? {
            _ if let Some(opposite) = self.inverted(vector) => ("knot", vec![opposite]),
            InstructionData::Binary { opcode: Opcode::Band, args } => ("kand", args.to_vec()),
            InstructionData::Binary { opcode: Opcode::Bor, args } => ("kor", args.to_vec()),
            InstructionData::Binary { opcode: Opcode::Bxor, args } => ("kxor", args.to_vec()),
            _ => return None,
        };
        let masks: Vec<(Value, Type)> = operands.iter().map(|&it| self.known_mask(it, depth)).collect::<Option<_>>()?;
        let lanes = Some(masks[0].1).filter(|&lanes| masks.iter().all(|&(_, other)| other == lanes))?;
        let inputs: Vec<Input> = masks.iter().map(|&(mask, _)| Input::Mask(mask)).collect();
        let size = ['w', 'd', 'q'][lanes.lane_count() as usize / 32];
        Some((self.compute_mask(&format!("{stem}{size}"), lanes, &inputs)?, lanes))
    }

    /// A mask register with the sign of each lane.
    pub(super) fn mask_of_signs(&mut self, vector: Value) -> Option<Value> {
        let ty = self.editor.type_of(vector).as_int();
        if let Some((mask, _)) = self.known_mask(vector, MASK_DEPTH).filter(|&(_, lanes)| lanes == ty) {
            return Some(mask);
        }
        let (zeros, (names, less)) = (self.editor.repeated(ty, 0), integer_predicate(IntCC::SignedLessThan));
        self.compute_mask(names, ty, &[vector.into(), zeros.into(), Input::Immediate(less)])
    }

    pub(super) fn select_bits(&mut self) -> Option<Value> {
        let (ty, [mut mask, mut chosen, mut other]) =
            (self.editor.result_type(), [0, 1, 2].map(|at| self.editor.argument(at)));
        if let Some(opposite) = self.inverted(mask) {
            (mask, chosen, other) = (opposite, other, chosen);
        }
        if let Some(extreme) = self.extreme_of_reals(mask, chosen, other) {
            return Some(extreme);
        }
        if ty.bytes() == 64
            && let Some(blended) = self.blend_by_mask(mask, chosen, other)
        {
            return Some(blended);
        }
        if self.editor.is_filled_with(other, 0) {
            return self.logic(Opcode::Band, ty, mask, chosen);
        }
        if self.editor.is_filled_with(chosen, 0) {
            return self.binary("pandn pandnd andnps", ty, mask, other);
        }
        if let Some(result) = self.with_immediate("pternlogd", ty, &[mask, chosen, other], CHOOSE) {
            return Some(result);
        }
        let names = match self.uniform_lanes(mask, MASK_DEPTH) {
            Some(4..) if ty.lane_type().is_float() => "blendvps",
            Some(4..) => "pblendvb blendvps",
            Some(_) => "pblendvb",
            None => "",
        };
        self.compute(names, ty, &[other.into(), chosen.into(), mask.into()]).or_else(|| {
            let kept = self.logic(Opcode::Band, ty, mask, chosen)?;
            let rest = self.binary("pandn pandnd andnps", ty, mask, other)?;
            self.logic(Opcode::Bor, ty, kept, rest)
        })
    }

    /// `minps` gives its second operand unless the first is less.
    fn extreme_of_reals(&mut self, mask: Value, chosen: Value, other: Value) -> Option<Value> {
        let test = self.editor.definition(self.editor.without_casts(mask))?;
        let InstructionData::FloatCompare { cond, args, .. } = test else { return None };
        let [left, right, first, second] = [args[0], args[1], chosen, other].map(|it| self.editor.without_casts(it));
        let condition = match (first, second) {
            pair if pair == (left, right) => cond,
            pair if pair == (right, left) => cond.swap_args(),
            _ => return None,
        };
        let names = match condition {
            FloatCC::LessThan => "minp?",
            FloatCC::GreaterThan => "maxp?",
            _ => return None,
        };
        self.binary(names, self.editor.type_of(args[0]), chosen, other)
    }

    fn blend_by_mask(&mut self, mask: Value, chosen: Value, other: Value) -> Option<Value> {
        let (mask, lanes) = self.known_mask(mask, MASK_DEPTH)?;
        self.compute("pblendm?", lanes, &[other.into(), chosen.into(), Input::Choosing(mask)])
    }

    /// By a scalar condition, with no branch.
    pub(super) fn select_whole(&mut self) -> Value {
        let ([condition, chosen, other], editor) = ([0, 1, 2].map(|at| self.editor.argument(at)), &mut self.editor);
        let ty = editor.result_type();
        let bits = editor.ins().bmask(types::I32, condition);
        let mask = editor.ins().splat(types::I32.by(ty.bytes() / 4).expect("the lanes fill the vector"), bits);
        let mask = editor.view(ty, mask);
        editor.ins().bitselect(mask, chosen, other)
    }

    pub(super) fn test_lanes(&mut self, opcode: Opcode) -> Option<Value> {
        let (ty, vector) = (self.editor.result_type(), self.editor.argument(0));
        let lanes = self.editor.type_of(vector);
        if opcode != Opcode::VhighBits && self.uniform_lanes(vector, MASK_DEPTH)? < lanes.lane_type().bytes() {
            return None;
        }
        let (bits, count) = match (lanes.bytes(), lanes.lane_bits()) {
            (64, _) => (self.mask_of_signs(vector)?, lanes.lane_count()),
            (_, 16) if opcode == Opcode::VhighBits => return None,
            (_, 8 | 16) => (self.compute("pmovmskb", types::I32, &[vector.into()])?, lanes.bytes()),
            (_, 32) => (self.compute("movmskps", types::I32, &[vector.into()])?, lanes.lane_count()),
            _ => (self.compute("movmskpd", types::I32, &[vector.into()])?, lanes.lane_count()),
        };
        // Logic on a mask of eight lanes also changes the bits above them.
        let bits = if lanes.bytes() == 64 && count == 8 { self.editor.ins().band_imm_u(bits, 0xff) } else { bits };
        Some(match opcode {
            Opcode::VanyTrue => self.editor.ins().icmp_imm_u(IntCC::NotEqual, bits, 0),
            Opcode::VallTrue => self.editor.ins().icmp_imm_u(IntCC::Equal, bits, (u64::MAX >> (64 - count)) as i64),
            _ => self.editor.resize(ty, bits, false),
        })
    }
}
