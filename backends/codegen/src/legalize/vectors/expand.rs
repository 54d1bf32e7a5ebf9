//! The vector operations that CLIF lacks, on 128 bits, as CLIF's own.

use super::build::Bytes;
use super::convert;
use super::lanes::assemble;
use crate::legalize::{Editor, UNALIGNED};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Opcode, Value, types};
use gantry_ir::Intrinsic;

pub(crate) fn expand_operation(editor: &mut Editor, intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    let result = match intrinsic {
        Permute if let Some(picks) = editor.constant_picks() => shuffle(editor, &picks),
        ConvertSigned | ConvertUnsigned => convert::expand(editor, intrinsic),
        NarrowWrapping | NarrowSigned | NarrowUnsigned => narrow(editor, intrinsic),
        MultiplyHalvesSigned | MultiplyHalvesUnsigned => {
            let [a, b] = [0, 1].map(|index| {
                let parts = editor.view(types::I32X4, editor.argument(index));
                let low_parts = editor.permute(parts, parts, |lane| lane % 2 * 2);
                match intrinsic {
                    MultiplyHalvesSigned => editor.ins().swiden_low(low_parts),
                    _ => editor.ins().uwiden_low(low_parts),
                }
            });
            editor.ins().imul(a, b)
        }
        DotProduct => {
            let [a, b] = [0, 1].map(|index| editor.argument(index));
            let [low_a, low_b] = [a, b].map(|vector| editor.ins().swiden_low(vector));
            let [high_a, high_b] = [a, b].map(|vector| editor.ins().swiden_high(vector));
            let (low, high) = (editor.ins().imul(low_a, low_b), editor.ins().imul(high_a, high_b));
            editor.ins().iadd_pairwise(low, high)
        }
        SumDifferences => {
            let [a, b] = [0, 1].map(|index| editor.argument(index));
            let (larger, smaller) = (editor.ins().umax(a, b), editor.ins().umin(a, b));
            let differences = editor.ins().isub(larger, smaller);
            let sums = (0..2).fold(differences, |sums, _| {
                let (low, high) = (editor.ins().uwiden_low(sums), editor.ins().uwiden_high(sums));
                editor.ins().iadd_pairwise(low, high)
            });
            let (pairs, low_bits) = (editor.view(types::I64X2, sums), editor.repeated(types::I64X2, u32::MAX.into()));
            let (low, high) = (editor.ins().band(pairs, low_bits), editor.ins().ushr_imm_u(pairs, 32));
            editor.ins().iadd(low, high)
        }
        _ => return by_lanes(editor, intrinsic),
    };
    editor.replace(&[result])
}

/// `umulhi` or `smulhi` on lanes of less than 64 bits, from the whole products.
pub(crate) fn multiply_high(editor: &mut Editor) -> bool {
    let (ty, is_signed) = (editor.result_type(), editor.opcode() == Opcode::Smulhi);
    let [low, high] = [false, true].map(|is_high| {
        let [a, b] = [0, 1].map(|index| match (editor.argument(index), is_signed, is_high) {
            (factor, true, false) => editor.ins().swiden_low(factor),
            (factor, true, true) => editor.ins().swiden_high(factor),
            (factor, false, false) => editor.ins().uwiden_low(factor),
            (factor, false, true) => editor.ins().uwiden_high(factor),
        });
        let products = editor.ins().imul(a, b);
        editor.view(ty, products)
    });
    let result = editor.permute(low, high, |lane| 2 * lane + 1);
    editor.replace(&[result])
}

fn shuffle(editor: &mut Editor, picks: &[u8]) -> Value {
    let ty = editor.result_type();
    let size = ty.lane_type().bytes() as u8;
    let bytes: Bytes = picks.iter().flat_map(|pick| pick * size..(pick + 1) * size).collect();
    let mask = editor.body.func.dfg.immediates.push(bytes[..].into());
    let [a, b] = [0, 1].map(|index| editor.view(types::I8X16, editor.argument(index)));
    let shuffled = editor.ins().shuffle(a, b, mask);
    editor.view(ty, shuffled)
}

fn narrow(editor: &mut Editor, kind: Intrinsic) -> Value {
    let (ty, [a, b]) = (editor.result_type(), [0, 1].map(|index| editor.argument(index)));
    let from = editor.type_of(a);
    let limits = match (kind, from) {
        (Intrinsic::NarrowWrapping, _) => {
            let [a, b] = [a, b].map(|vector| editor.view(ty, vector));
            return editor.permute(a, b, |lane| 2 * lane);
        }
        (Intrinsic::NarrowSigned, types::I64X2) => [i32::MIN.into(), i32::MAX.into()],
        (_, types::I64X2) => [0, u32::MAX.into()],
        (Intrinsic::NarrowSigned, _) => return editor.ins().snarrow(a, b),
        _ => return editor.ins().unarrow(a, b),
    };
    let [least, greatest] = limits.map(|limit| editor.repeated(from, limit));
    let clamped = [a, b].map(|vector| {
        let raised = editor.ins().smax(vector, least);
        editor.ins().smin(raised, greatest)
    });
    editor.operate(Intrinsic::NarrowWrapping, &clamped, ty)
}

/// Works at every width.
pub(super) fn by_lanes(editor: &mut Editor, intrinsic: Intrinsic) -> bool {
    if intrinsic == Intrinsic::MaskedStore {
        let (vector, spare) = (editor.argument(1), editor.temporary(8));
        for lane in 0..editor.type_of(vector).lane_count() as u8 {
            let (value, address) = (editor.ins().extractlane(vector, lane), masked_address(editor, 2, lane, spare));
            editor.ins().store(UNALIGNED, value, address, 0);
        }
        return editor.replace(&[]);
    }
    let ty = editor.result_type();
    let result = match intrinsic {
        Intrinsic::Permute => permute_through_memory(editor),
        Intrinsic::MaskedLoad => {
            let zero = editor.ins().iconst(types::I64, 0);
            let spare = editor.spill(zero);
            assemble(editor, ty, |editor, lane| {
                let address = masked_address(editor, 1, lane, spare);
                editor.ins().load(ty.lane_type(), UNALIGNED, address, 0)
            })
        }
        Intrinsic::Gather => assemble(editor, ty, gather_lane),
        _ => assemble(editor, ty, |editor, lane| shift_lane(editor, intrinsic, lane)),
    };
    editor.replace(&[result])
}

/// A lane that the mask leaves out goes to the spare address, so that no branch is needed.
fn masked_address(editor: &mut Editor, mask: usize, lane: u8, spare: Value) -> Value {
    let (start, mask) = (editor.argument(0), editor.argument(mask));
    let bits = editor.ins().extractlane(mask, lane);
    let offset = u32::from(lane) * editor.type_of(bits).bytes();
    let is_chosen = editor.ins().icmp_imm_s(IntCC::SignedLessThan, bits, 0);
    let address = editor.ins().iadd_imm_u(start, i64::from(offset));
    editor.ins().select(is_chosen, address, spare)
}

fn gather_lane(editor: &mut Editor, lane: u8) -> Value {
    let ([base, indices, scale], ty) = ([0, 1, 2].map(|index| editor.argument(index)), editor.result_type());
    let index = editor.ins().extractlane(indices, lane);
    let index = editor.resize(types::I64, index, true);
    let scale = match editor.constant(scale) {
        Some(scale) => editor.ins().iconst(types::I64, scale),
        None => editor.resize(types::I64, scale, true),
    };
    let offset = editor.ins().imul(index, scale);
    let address = editor.ins().iadd(base, offset);
    editor.ins().load(ty.lane_type(), MemFlagsData::new(), address, 0)
}

fn shift_lane(editor: &mut Editor, kind: Intrinsic, lane: u8) -> Value {
    let [value, count] = [0, 1].map(|index| {
        let vector = editor.argument(index);
        editor.ins().extractlane(vector, lane)
    });
    let ty = editor.type_of(value);
    let (shifted, emptied) = match kind {
        Intrinsic::ShiftLanesLeft => (editor.ins().ishl(value, count), editor.ins().iconst(ty, 0)),
        Intrinsic::ShiftLanesRight => (editor.ins().ushr(value, count), editor.ins().iconst(ty, 0)),
        _ => (editor.ins().sshr(value, count), editor.ins().sshr_imm_u(value, i64::from(ty.bits() - 1))),
    };
    let is_in_range = editor.ins().icmp_imm_u(IntCC::UnsignedLessThan, count, i64::from(ty.bits()));
    editor.ins().select(is_in_range, shifted, emptied)
}

fn permute_through_memory(editor: &mut Editor) -> Value {
    let ([a, b, picks], ty) = ([0, 1, 2].map(|index| editor.argument(index)), editor.result_type());
    let table = editor.temporary(2 * ty.bytes());
    editor.ins().store(UNALIGNED, a, table, 0);
    editor.ins().store(UNALIGNED, b, table, ty.bytes() as i32);
    assemble(editor, ty, |editor, lane| {
        let pick = editor.ins().extractlane(picks, lane);
        let pick = editor.resize(types::I64, pick, false);
        let index = editor.ins().band_imm_u(pick, i64::from(2 * ty.lane_count() - 1));
        let offset = editor.ins().ishl_imm_u(index, i64::from(ty.lane_type().bytes().ilog2()));
        let address = editor.ins().iadd(table, offset);
        editor.ins().load(ty.lane_type(), UNALIGNED, address, 0)
    })
}
