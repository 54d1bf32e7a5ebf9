//! Receiving the arguments after a variadic function's named ones.

use super::first_inst;
use super::inst::{Area, Inst, Op};
use super::operation::Operations;
use crate::legalize::{Editor, UNALIGNED};
use cranelift_codegen::ir::{AbiParam, ArgumentPurpose, InstBuilder, Signature, Type, Value, types};
use gantry_ir::{Callee, Intrinsic};

/// Of each kind, on both processors.
pub(super) const ARGUMENT_REGISTERS: u32 = 8;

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

/// Expands each `va_start`. True if the prologue must put the argument registers below the stack arguments.
pub(super) fn receive(editor: &mut Editor, operations: &mut Operations, style: Style) -> bool {
    let is_start = |&inst: &_| editor.body.callee(inst) == Some(Callee::Intrinsic(Intrinsic::VaStart));
    let starts: Vec<_> = editor.body.insts().filter(is_start).collect();
    if starts.is_empty() {
        return false;
    }
    let named = Named::new(&editor.body.func.signature, style);
    editor.inst = first_inst(editor.body);
    let mut incoming = |editor: &mut Editor, offset: i64| {
        operations.compute(editor, Inst::define(Op::FrameAddress(Area::Incoming), Operations::cell(0, false), offset))
    };
    let (members, saves_arguments) = match style {
        Style::SaveAreas => {
            let stack = incoming(editor, named.stack_bytes.into());
            let [general_top, general_offset] = save_registers(editor, types::I64, named.integers);
            let [vector_top, vector_offset] = save_registers(editor, types::I8X16, named.floats);
            (vec![stack, general_top, vector_top, general_offset, vector_offset], false)
        }
        Style::Contiguous => {
            let unnamed = i64::from(ARGUMENT_REGISTERS - named.integers);
            let first = if unnamed > 0 { -8 * unnamed } else { named.stack_bytes.into() };
            (vec![incoming(editor, first)], unnamed > 0)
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
    saves_arguments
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
