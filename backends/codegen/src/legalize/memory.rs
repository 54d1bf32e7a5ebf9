//! `memcpy`, `memmove` and `memset`: a few loads and stores where the size is small and known, and otherwise a call.

use super::{Editor, UNALIGNED};
use crate::Goal;
use cranelift_codegen::ir::{InstBuilder, Type, Value, types};
use gantry_ir::Intrinsic;
use gantry_machine::Architecture;
use smallvec::SmallVec;

/// A `memmove` holds all its bytes in registers at once.
const MOVE_LIMIT: i64 = 64;
/// Up to so many bytes, pairs of words take no more instructions than a vector and its stores.
const CLEARED_BY_WORDS: u32 = 48;

pub(super) fn expand(editor: &mut Editor, intrinsic: Intrinsic) -> bool {
    let limit = match editor.unit.options.machine_passes {
        Some(Goal::Speed) if intrinsic != Intrinsic::Memmove => 256,
        Some(Goal::Size) => 48,
        _ => MOVE_LIMIT,
    };
    let (to, source) = (editor.argument(0), editor.argument(1));
    match (intrinsic, editor.constant(editor.argument(2)).filter(|size| (0..=limit).contains(size))) {
        (Intrinsic::Memcpy, Some(size)) => copy_inline(editor, to, source, size as u32),
        (Intrinsic::Memmove, Some(size)) => move_inline(editor, to, source, size as u32),
        (_, Some(size)) => fill_inline(editor, to, source, size as u32),
        (_, None) => drop(editor.call_helper(intrinsic.name(), &editor.arguments(), types::I64)),
    }
    editor.replace(&[])
}

/// Covers `size` bytes with the fewest accesses. The last may overlap the one before.
fn pieces(editor: &Editor, size: u32, widest: u32) -> impl Iterator<Item = (Type, i32)> + use<> {
    // Unoptimized code has often just stored a small struct by members, and a wider load would wait for them.
    let was_just_stored = editor.unit.options.machine_passes.is_none() && size <= 32;
    let widest = if was_just_stored { 8 } else { widest };
    let mut offset = 0;
    std::iter::from_fn(move || {
        let left = size.checked_sub(offset).filter(|&left| left > 0)?;
        let rounded_up = left.next_power_of_two().min(widest);
        let width = if rounded_up <= size { rounded_up } else { rounded_up / 2 };
        let start = offset.min(size - width);
        offset = start + width;
        let ty = if width >= 16 { types::I8.by(width)? } else { Type::int_with_byte_size(width as u16)? };
        Some((ty, start as i32))
    })
}

/// Whether one instruction can load or store two neighbours, and can store zeros from no register.
fn has_pairs(editor: &Editor) -> bool {
    editor.unit.object.architecture == Architecture::Aarch64
}

pub(crate) fn copy_inline(editor: &mut Editor, to: Value, from: Value, size: u32) {
    let parts: Vec<(Type, i32)> = pieces(editor, size, editor.copy_size).collect();
    parts.chunks(if has_pairs(editor) { 2 } else { 1 }).for_each(|parts| load_and_store(editor, to, from, parts));
}

fn move_inline(editor: &mut Editor, to: Value, from: Value, size: u32) {
    let parts: Vec<(Type, i32)> = pieces(editor, size, editor.copy_size).collect();
    load_and_store(editor, to, from, &parts);
}

fn load_and_store(editor: &mut Editor, to: Value, from: Value, parts: &[(Type, i32)]) {
    let load = |&(ty, offset): &(Type, i32)| (editor.ins().load(ty, UNALIGNED, from, offset), offset);
    for (piece, offset) in parts.iter().map(load).collect::<SmallVec<[_; 4]>>() {
        editor.ins().store(UNALIGNED, piece, to, offset);
    }
}

fn fill_inline(editor: &mut Editor, to: Value, byte: Value, size: u32) {
    let takes_words = has_pairs(editor) && size <= CLEARED_BY_WORDS && editor.constant(byte) == Some(0);
    let mut last: Option<Value> = None;
    for (ty, offset) in pieces(editor, size, if takes_words { 8 } else { editor.copy_size }) {
        let pattern = last.filter(|&last| editor.type_of(last) == ty).unwrap_or_else(|| repeat_byte(editor, byte, ty));
        editor.ins().store(UNALIGNED, pattern, to, offset);
        last = Some(pattern);
    }
}

fn repeat_byte(editor: &mut Editor, byte: Value, ty: Type) -> Value {
    let ones = (u64::MAX / 0xff) >> (64 - ty.bits().min(64));
    match editor.constant(byte).map(|byte| byte as u8) {
        Some(byte) if ty.is_vector() => editor.repeated(ty, byte.into()),
        Some(byte) => editor.ins().iconst(ty, (ones * u64::from(byte)) as i64),
        None => {
            let byte = editor.ins().ireduce(types::I8, byte);
            if ty.is_vector() {
                return editor.ins().splat(ty, byte);
            }
            let wide = editor.resize(ty, byte, false);
            editor.ins().imul_imm_u(wide, ones as i64)
        }
    }
}
