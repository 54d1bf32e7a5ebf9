//! `gantry.convert_signed` and `gantry.convert_unsigned`, between any two vector types.

use super::build::{half_of, is_wide};
use super::lanes::assemble;
use crate::legalize::Editor;
use cranelift_codegen::ir::{InstBuilder, Type, Value, types};
use gantry_ir::Intrinsic;

/// The operand, its type, and the result's.
fn parts(editor: &Editor) -> (Value, Type, Type) {
    (editor.argument(0), editor.type_of(editor.argument(0)), editor.result_type())
}

/// For an operand whose upper half is ignored, or a result whose upper half is zero.
pub(crate) fn drop_unused_half(editor: &mut Editor, kind: Intrinsic) -> Option<Value> {
    let (source, from, to) = parts(editor);
    if is_wide(from) && from.lane_count() > to.lane_count() {
        let low = editor.low_half(source);
        return Some(editor.operate(kind, &[low], to));
    }
    (is_wide(to) && to.lane_count() > from.lane_count()).then(|| {
        let halves = [editor.operate(kind, &[source], half_of(to)), editor.repeated(half_of(to), 0)];
        editor.concat(halves)
    })
}

pub(super) fn split(editor: &mut Editor, kind: Intrinsic) -> Value {
    if let Some(result) = drop_unused_half(editor, kind) {
        return result;
    }
    let (source, from, to) = parts(editor);
    let count = from.lane_count().min(to.lane_count());
    let sources = match is_wide(from) {
        true => editor.halves(source),
        false => [source, editor.permute(source, source, |lane| (lane + count / 2) % from.lane_count())],
    };
    if from.lane_type().is_int() && to.lane_type().is_int() && from.lane_bits() > to.lane_bits() {
        let packed_type = half_of(from).split_lanes().expect("the lanes can be narrowed");
        let packed = editor.operate(Intrinsic::NarrowWrapping, &sources, packed_type);
        return if packed_type == to { packed } else { editor.operate(kind, &[packed], to) };
    }
    if is_wide(to) {
        let halves = sources.map(|half| editor.operate(kind, &[half], half_of(to)));
        return editor.concat(halves);
    }
    let [low, high] = sources.map(|half| editor.operate(kind, &[half], to));
    editor.permute(low, high, |lane| if lane < count / 2 { lane } else { to.lane_count() + lane - count / 2 })
}

/// Between reals and integers of another size, by way of 32 bits or of the size of the reals.
pub(crate) fn convert_in_steps(editor: &mut Editor, kind: Intrinsic) -> Option<Value> {
    let (source, from, to) = parts(editor);
    let (from_lane, to_lane) = (from.lane_type(), to.lane_type());
    let (middle, first_kind, second_kind) = match (from_lane.is_int(), to_lane.is_int()) {
        (true, false) if from_lane.bits() < 32 => (types::I32, kind, Intrinsic::ConvertSigned),
        (false, true) if to_lane.bits() < 32 => (types::I32, Intrinsic::ConvertSigned, kind),
        (false, true) if to_lane.bits() > from_lane.bits() => (types::F64, kind, kind),
        _ => return None,
    };
    let count = from.lane_count().min(to.lane_count()).max(16 / middle.bytes());
    let step = editor.operate(first_kind, &[source], middle.by(count)?);
    Some(editor.operate(second_kind, &[step], to))
}

/// Both types have 128 bits.
pub(super) fn expand(editor: &mut Editor, kind: Intrinsic) -> Value {
    use types::{F32, F64, I32, I64};
    if let Some(result) = convert_in_steps(editor, kind) {
        return result;
    }
    let ((source, from, to), is_signed) = (parts(editor), kind == Intrinsic::ConvertSigned);
    let widen = |editor: &mut Editor| match is_signed {
        true => editor.ins().swiden_low(source),
        false => editor.ins().uwiden_low(source),
    };
    let step = match (from.lane_type(), to.lane_type()) {
        _ if from == to => source,
        (F32, F64) => editor.ins().fvpromote_low(source),
        (F64, F32) => editor.ins().fvdemote(source),
        (I64, F32) => assemble(editor, to, |editor, lane| {
            if lane >= 2 {
                return editor.ins().f32const(0.0);
            }
            let number = editor.ins().extractlane(source, lane);
            if is_signed { editor.ins().fcvt_from_sint(F32, number) } else { editor.ins().fcvt_from_uint(F32, number) }
        }),
        (I32, F32) | (I64, F64) if is_signed => editor.ins().fcvt_from_sint(to, source),
        (I32, F32) | (I64, F64) => editor.ins().fcvt_from_uint(to, source),
        (F64, I32) => editor.ins().fcvt_to_sint(from.as_int(), source),
        (F32 | F64, _) if is_signed => editor.ins().fcvt_to_sint(to, source),
        (F32 | F64, _) => editor.ins().fcvt_to_uint(to, source),
        (narrow, wide) if narrow.bits() < wide.bits() => widen(editor),
        _ => {
            let (zeros, packed) = (editor.repeated(from, 0), from.split_lanes().expect("the lanes can be narrowed"));
            editor.operate(Intrinsic::NarrowWrapping, &[source, zeros], packed)
        }
    };
    if editor.type_of(step) == to { step } else { editor.operate(kind, &[step], to) }
}
