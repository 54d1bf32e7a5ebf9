//! What a RISC-V function keeps between its caller's stack and Cranelift's frame.
//!
//! A variadic function's argument registers go at the top, so that they join the arguments on the stack. Below them
//! goes `fs1`, which the psABI has the callee save, and which Cranelift allocates as if it had not.

use super::variadic::ARGUMENT_REGISTERS;
use super::words::{WORD, Words};
use super::{first_inst, riscv64};
use crate::error::Fault;
use crate::legalize::{Editor, STACK_ALIGNMENT};
use cranelift_codegen::ir::{AbiParam, InstBuilder, Opcode, Signature, Type, types};
use gantry_machine::{Cfi, Fragment, Item};

pub(super) const FS1_BYTES: u32 = STACK_ALIGNMENT as u32;
const ARGUMENT_BYTES: u32 = ARGUMENT_REGISTERS * 8;

#[derive(Clone, Copy, Default)]
pub(super) struct SaveArea {
    pub has_arguments: bool,
    pub has_fs1: bool,
}

impl SaveArea {
    pub fn bytes(self) -> u32 {
        self.fs1_bytes() + if self.has_arguments { ARGUMENT_BYTES } else { 0 }
    }

    fn fs1_bytes(self) -> u32 {
        if self.has_fs1 { FS1_BYTES } else { 0 }
    }

    /// Writes the code that fills the area, and turns each return into a jump to the code that frees it.
    pub fn surround(self, words: &mut Words, out: &mut Fragment) -> Result<(), Fault> {
        let bytes = self.bytes() as i32;
        out.bytes(&riscv64::add_to_stack_pointer(-bytes).to_le_bytes());
        out.push(Item::Cfi(Cfi::DefCfaOffset(bytes)));
        if self.has_fs1 {
            out.bytes(&riscv64::SAVE_FS1.to_le_bytes());
            out.push(Item::Cfi(Cfi::Offset(riscv64::FS1_IN_DWARF, -bytes)));
        }
        for index in (0..ARGUMENT_REGISTERS).filter(|_| self.has_arguments) {
            out.bytes(&riscv64::save_argument(index, self.fs1_bytes() + index * 8).to_le_bytes());
        }

        let far_exit = words.end();
        words.all.push(riscv64::FREE_FRAME_RECORD);
        let exit = words.end();
        let is_return = |inst| words.opcode(inst) == Opcode::Return;
        for offset in words.find_in_each(is_return, riscv64::next, |word| word == riscv64::RETURN)? {
            if let Some(jump) = riscv64::jump(exit - offset) {
                words.at(offset)[0] = jump;
                continue;
            }
            let start = offset - WORD;
            words.rewrite(start, riscv64::FAR_RETURN)?;
            riscv64::aim_call(words.at(start), far_exit - start);
        }
        if self.has_fs1 {
            words.all.push(riscv64::RESTORE_FS1);
        }
        words.all.extend([riscv64::add_to_stack_pointer(bytes), riscv64::RETURN]);
        Ok(())
    }
}

/// The types of the registers or stack slots that Cranelift gives a parameter.
fn parts(ty: Type) -> &'static [Type] {
    match ty.bytes() {
        16 => &[types::I64; 2],
        _ if ty.is_float() => &[types::F64],
        _ => &[types::I64],
    }
}

/// The first parameter that is on the stack, and how many of its parts are in registers.
fn first_on_stack(signature: &Signature) -> Option<(usize, usize)> {
    let (mut integers, mut floats) = (0, 0);
    for (index, parameter) in signature.params.iter().enumerate() {
        for (earlier, part) in parts(parameter.value_type).iter().enumerate() {
            let taken = if part.is_float() { &mut floats } else { &mut integers };
            if *taken == ARGUMENT_REGISTERS {
                return Some((index, earlier));
            }
            *taken += 1;
        }
    }
    None
}

/// Adds parameters that stand for the room of `fs1`, so that Cranelift looks beyond it for those on the stack.
/// False if there are none on the stack.
pub(super) fn skip_fs1_in_parameters(editor: &mut Editor) -> bool {
    let Some((index, in_registers)) = first_on_stack(&editor.body.func.signature) else { return false };
    editor.inst = first_inst(editor.body);
    let func = &mut editor.body.func;
    let entry = func.layout.entry_block().expect("the function has blocks");
    let values = func.dfg.detach_block_params(entry).as_slice(&func.dfg.value_lists).to_vec();
    let parameters = std::mem::take(&mut func.signature.params);
    let add = |editor: &mut Editor, ty| {
        editor.body.func.signature.params.push(AbiParam::new(ty));
        editor.body.func.dfg.append_block_param(entry, ty)
    };
    for (position, (parameter, value)) in parameters.into_iter().zip(values).enumerate() {
        let ty = parameter.value_type;
        let low = (position == index && in_registers > 0).then(|| add(editor, types::I64));
        if position == index {
            for _ in 0..FS1_BYTES / 8 {
                add(editor, parts(ty)[0]);
            }
        }
        let Some(low) = low else {
            editor.body.func.signature.params.push(parameter);
            editor.body.func.dfg.attach_block_param(entry, value);
            continue;
        };
        let high = add(editor, types::I64);
        let joined = editor.ins().iconcat(low, high);
        let whole = if ty == types::I128 { joined } else { editor.cast(ty, joined) };
        editor.body.func.dfg.change_to_alias(value, whole);
    }
    true
}
