//! On a processor with no vectors, reduces every vector operation to moving lanes and whole vectors about.

use super::expand::select_bits;
use crate::legalize::{Editor, scalarize, shuffle_by_lanes, swizzle_through_memory};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, InstructionData, Opcode, Type, Value, types};

/// True if it replaced the editor's instruction, which has a vector among its arguments or results.
pub(super) fn expand(editor: &mut Editor) -> bool {
    use Opcode::*;
    let opcode = editor.opcode();
    let result = match opcode {
        Load | Store | Vconst | Bitcast | Extractlane | Insertlane | ScalarToVector | Select | Return
        | CallIndirect => return false,
        Band | Bor | Bxor | Bnot => return false,
        Bitselect => return select_bits(editor),
        Swizzle => return swizzle_through_memory(editor),
        Shuffle => {
            let InstructionData::Shuffle { imm, .. } = editor.data() else { return false };
            return shuffle_by_lanes(editor, &editor.dfg().immediates[imm].clone().into_vec());
        }
        VanyTrue | VallTrue | VhighBits => reduce(editor),
        Splat | SwidenLow | SwidenHigh | UwidenLow | UwidenHigh | Snarrow | Unarrow | Uunarrow | IaddPairwise
        | AvgRound | UaddSat | SaddSat | UsubSat | SsubSat | SqmulRoundSat | FvpromoteLow | Fvdemote | Uload8x8
        | Sload8x8 | Uload16x4 | Sload16x4 | Uload32x2 | Sload32x2 => {
            let ty = editor.result_type();
            let lanes: Vec<Value> = (0..ty.lane_count() as u8).map(|lane| compute_lane(editor, ty, lane)).collect();
            let first = editor.ins().scalar_to_vector(ty, lanes[0]);
            (1..).zip(&lanes[1..]).fold(first, |vector, (index, &lane)| editor.ins().insertlane(vector, lane, index))
        }
        _ => return scalarize(editor),
    };
    editor.replace(&[result])
}

/// A lane of the arguments, counted on from the first into the second.
fn lane_of(editor: &mut Editor, index: u8) -> Value {
    let count = editor.type_of(editor.argument(0)).lane_count() as u8;
    let vector = editor.argument(usize::from(index / count));
    editor.ins().extractlane(vector, index % count)
}

fn compute_lane(editor: &mut Editor, ty: Type, lane: u8) -> Value {
    use Opcode::*;
    let (opcode, count, scalar) = (editor.opcode(), ty.lane_count() as u8, ty.lane_type());
    let is_signed = matches!(opcode, SwidenLow | SwidenHigh | Snarrow | Unarrow | SaddSat | SsubSat | SqmulRoundSat);
    let widened = |editor: &mut Editor, index: u8, ty: Type| {
        let value = lane_of(editor, index);
        editor.resize(ty, value, is_signed)
    };
    match opcode {
        Splat => editor.argument(0),
        SwidenLow | UwidenLow => widened(editor, lane, scalar),
        SwidenHigh | UwidenHigh => widened(editor, lane + count, scalar),
        Snarrow | Unarrow | Uunarrow => {
            let value = widened(editor, lane, types::I128);
            clamp(editor, value, scalar, opcode == Snarrow)
        }
        IaddPairwise => {
            let [left, right] = [0, 1].map(|next| lane_of(editor, lane * 2 + next));
            editor.ins().iadd(left, right)
        }
        FvpromoteLow => {
            let single = lane_of(editor, lane);
            editor.ins().fpromote(scalar, single)
        }
        Fvdemote if lane >= 2 => editor.ins().f32const(0.0),
        Fvdemote => {
            let double = lane_of(editor, lane);
            editor.ins().fdemote(scalar, double)
        }
        AvgRound | UaddSat | SaddSat | UsubSat | SsubSat | SqmulRoundSat => {
            let [left, right] = [lane, lane + count].map(|index| widened(editor, index, types::I128));
            let (exact, dropped_bits) = match opcode {
                UsubSat | SsubSat => (editor.ins().isub(left, right), 0),
                SqmulRoundSat => (editor.ins().imul(left, right), scalar.bits() - 1),
                _ => (editor.ins().iadd(left, right), u32::from(opcode == AvgRound)),
            };
            let half = wide_constant(editor, (1 << dropped_bits) / 2);
            let rounded = editor.ins().iadd(exact, half);
            let value = editor.ins().sshr_imm_u(rounded, i64::from(dropped_bits));
            clamp(editor, value, scalar, is_signed)
        }
        _ => load_lane(editor, scalar, lane),
    }
}

fn load_lane(editor: &mut Editor, ty: Type, lane: u8) -> Value {
    let InstructionData::Load { opcode, arg, flags, offset } = editor.data() else {
        unreachable!("only loads are left")
    };
    let (narrow, flags) = (ty.half_width().expect("the load widens"), editor.dfg().mem_flags[flags]);
    let value = editor.ins().load(narrow, flags, arg, i32::from(offset) + i32::from(lane) * narrow.bytes() as i32);
    editor.resize(ty, value, matches!(opcode, Opcode::Sload8x8 | Opcode::Sload16x4 | Opcode::Sload32x2))
}

pub(super) fn wide_constant(editor: &mut Editor, value: i128) -> Value {
    let [low, high] = [value as i64, (value >> 64) as i64].map(|half| editor.ins().iconst(types::I64, half));
    editor.ins().iconcat(low, high)
}

/// The value of type `ty` that is nearest to an `i128`.
fn clamp(editor: &mut Editor, value: Value, ty: Type, is_signed: bool) -> Value {
    let least = if is_signed { -1 << (ty.bits() - 1) } else { 0 };
    let [least, greatest] = [least, least + (1 << ty.bits()) - 1].map(|limit| wide_constant(editor, limit));
    let raised = editor.ins().smax(value, least);
    let clamped = editor.ins().smin(raised, greatest);
    editor.ins().ireduce(ty, clamped)
}

fn reduce(editor: &mut Editor) -> Value {
    let (opcode, ty, vector) = (editor.opcode(), editor.result_type(), editor.argument(0));
    let integers = editor.type_of(vector).as_int();
    let vector = editor.cast(integers, vector);
    let mut result = editor.ins().iconst(ty, i64::from(opcode == Opcode::VallTrue));
    for index in 0..integers.lane_count() as u8 {
        let lane = editor.ins().extractlane(vector, index);
        let test = if opcode == Opcode::VhighBits { IntCC::SignedLessThan } else { IntCC::NotEqual };
        let is_set = editor.ins().icmp_imm_s(test, lane, 0);
        result = match opcode {
            Opcode::VallTrue => editor.ins().band(result, is_set),
            Opcode::VanyTrue => editor.ins().bor(result, is_set),
            _ => {
                let bit = editor.resize(ty, is_set, false);
                let placed = editor.ins().ishl_imm_u(bit, i64::from(index));
                editor.ins().bor(result, placed)
            }
        };
    }
    result
}
