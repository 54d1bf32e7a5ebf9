//! Receiving the arguments after a variadic function's named ones.

use super::first_inst;
use super::save_area::{FS1_BYTES, SaveArea};
use crate::legalize::{Editor, UNALIGNED};
use cranelift_codegen::ir::{AbiParam, ArgumentPurpose, InstBuilder, Signature, Type, Value, types};
use gantry_ir::{Callee, Intrinsic};

/// Of each kind, on both processors.
pub(super) const ARGUMENT_REGISTERS: u32 = 8;
/// The saved frame pointer and return address lie between the frame pointer and the caller's stack.
const FRAME_RECORD_BYTES: u32 = 16;

#[derive(Clone, Copy)]
pub(super) enum Style {
    /// AAPCS64: the registers go to two areas anywhere, and a `va_list` has five members.
    SaveAreas,
    /// RISC-V: the integer registers go just below the stack arguments, and a `va_list` is a pointer.
    Contiguous,
}

/// What the named arguments take.
#[derive(Default)]
struct Named {
    integers: u32,
    floats: u32,
    stack_bytes: u32,
}

impl Named {
    fn new(signature: &Signature, style: Style) -> Named {
        let mut named = Named::default();
        for parameter in &signature.params {
            let ty = parameter.value_type;
            let (used, count) = match style {
                Style::SaveAreas if parameter.purpose == ArgumentPurpose::StructReturn => continue,
                Style::Contiguous if ty.bytes() == 16 => (&mut named.integers, 2),
                _ if ty.is_int() => (&mut named.integers, 1),
                _ => (&mut named.floats, 1),
            };
            let in_registers = count.min(ARGUMENT_REGISTERS - *used);
            *used += in_registers;
            let size = (ty.bytes() / count).max(8);
            if in_registers < count {
                named.stack_bytes = named.stack_bytes.next_multiple_of(size) + size * (count - in_registers);
            }
        }
        named
    }
}

/// Expands each `va_start`. Gives what the function must put below the stack arguments before it starts.
pub(super) fn receive(editor: &mut Editor, style: Style) -> SaveArea {
    let is_start = |&inst: &_| editor.body.callee(inst) == Some(Callee::Intrinsic(Intrinsic::VaStart));
    let starts: Vec<_> = editor.body.insts().filter(is_start).collect();
    if starts.is_empty() {
        return SaveArea::default();
    }
    let named = Named::new(&editor.body.func.signature, style);
    editor.inst = first_inst(editor.body);
    let frame = editor.ins().get_frame_pointer(types::I64);
    let (members, area) = match style {
        Style::SaveAreas => {
            let stack = editor.ins().iadd_imm_u(frame, i64::from(FRAME_RECORD_BYTES + named.stack_bytes));
            let [general_top, general_offset] = save_registers(editor, types::I64, named.integers);
            let [vector_top, vector_offset] = save_registers(editor, types::I8X16, named.floats);
            (vec![stack, general_top, vector_top, general_offset, vector_offset], SaveArea::default())
        }
        Style::Contiguous => {
            // With every register named there is nothing to save, and the stack arguments must stay where they are.
            let has_arguments = named.integers < ARGUMENT_REGISTERS;
            let named_bytes = if has_arguments { named.integers * 8 } else { named.stack_bytes };
            let first = editor.ins().iadd_imm_u(frame, i64::from(FRAME_RECORD_BYTES + FS1_BYTES + named_bytes));
            (vec![first], SaveArea { has_arguments, has_fs1: true })
        }
    };
    for start in starts {
        editor.inst = start;
        let (list, mut offset) = (editor.argument(0), 0);
        for &member in &members {
            editor.ins().store(UNALIGNED, member, list, offset);
            offset += editor.type_of(member).bytes() as i32;
        }
        editor.replace(&[]);
    }
    area
}

/// Takes the unnamed registers as parameters and stores them. Gives the area's end, and its start's offset from there.
fn save_registers(editor: &mut Editor, ty: Type, named: u32) -> [Value; 2] {
    let size = (ARGUMENT_REGISTERS - named) * ty.bytes();
    let area = editor.temporary(size);
    for offset in (0..size as i32).step_by(ty.bytes() as usize) {
        let func = &mut editor.body.func;
        func.signature.params.push(AbiParam::new(ty));
        let entry = func.layout.entry_block().expect("the function has blocks");
        let register = func.dfg.append_block_param(entry, ty);
        editor.ins().store(UNALIGNED, register, area, offset);
    }
    [editor.ins().iadd_imm_u(area, i64::from(size)), editor.ins().iconst(types::I32, i64::from(size.wrapping_neg()))]
}
