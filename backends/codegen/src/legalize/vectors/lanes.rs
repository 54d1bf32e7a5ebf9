//! Vector operations done one lane at a time, for when the processor has no instruction.

use crate::legalize::{Editor, UNALIGNED};
use cranelift_codegen::ir::{InstBuilder, Opcode, Type, Value, types};

pub(crate) fn scalarize(editor: &mut Editor) -> bool {
    let ty = editor.result_type();
    let is_comparison = matches!(editor.opcode(), Opcode::Icmp | Opcode::Fcmp);
    let result = assemble(editor, ty, |editor, lane| {
        let mut arguments = editor.arguments();
        for argument in &mut arguments {
            if editor.type_of(*argument).is_vector() {
                *argument = editor.ins().extractlane(*argument, lane);
            }
        }
        let scalar = editor.repeat(&arguments, ty.lane_type());
        if is_comparison { editor.ins().bmask(ty.lane_type(), scalar) } else { scalar }
    });
    editor.replace(&[result])
}

pub(super) fn assemble(editor: &mut Editor, ty: Type, mut make_lane: impl FnMut(&mut Editor, u8) -> Value) -> Value {
    let first = make_lane(editor, 0);
    let mut vector = editor.ins().scalar_to_vector(ty, first);
    for lane in 1..ty.lane_count() as u8 {
        let scalar = make_lane(editor, lane);
        vector = editor.ins().insertlane(vector, scalar, lane);
    }
    vector
}

/// A shuffle's mask of bytes as one of lanes of `width` bytes, if it moves them whole.
pub(crate) fn shuffle_lanes(mask: &[u8], width: u8) -> Option<Vec<u8>> {
    let is_whole = |lane: &[u8]| lane[0].is_multiple_of(width) && lane.windows(2).all(|pair| pair[1] == pair[0] + 1);
    mask.chunks(width.into()).map(|lane| is_whole(lane).then_some(lane[0] / width)).collect()
}

pub(crate) fn shuffle_by_lanes(editor: &mut Editor, mask: &[u8]) -> bool {
    let widest = [types::I64X2, types::I32X4, types::I16X8, types::I8X16]
        .into_iter()
        .find_map(|ty| Some((ty, shuffle_lanes(mask, ty.lane_type().bytes() as u8)?)));
    let (ty, lanes) = widest.expect("every shuffle moves whole bytes");
    let sources = [0, 1].map(|index| editor.cast(ty, editor.argument(index)));
    let count = ty.lane_count() as u8;
    let result = assemble(editor, ty, |editor, lane| {
        let source = lanes[usize::from(lane)];
        editor.ins().extractlane(sources[usize::from(source / count % 2)], source % count)
    });
    let result = editor.cast(types::I8X16, result);
    editor.replace(&[result])
}

/// A `swizzle`, whose indices from 16 up select zero.
pub(crate) fn swizzle_through_memory(editor: &mut Editor) -> bool {
    let (source, indices) = (editor.argument(0), editor.argument(1));
    let table = editor.temporary(17);
    let zero = editor.ins().iconst(types::I8, 0);
    editor.ins().store(UNALIGNED, source, table, 0);
    editor.ins().store(UNALIGNED, zero, table, 16);
    let limit = editor.body.func.dfg.constants.insert(vec![16u8; 16].into());
    let limit = editor.ins().vconst(types::I8X16, limit);
    let indices = editor.ins().umin(indices, limit);
    let result = assemble(editor, types::I8X16, |editor, lane| {
        let index = editor.ins().extractlane(indices, lane);
        let index = editor.ins().uextend(types::I64, index);
        let address = editor.ins().iadd(table, index);
        editor.ins().load(types::I8, UNALIGNED, address, 0)
    });
    editor.replace(&[result])
}
