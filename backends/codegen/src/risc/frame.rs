//! The locals, `alloca`, and the stack protector.
//!
//! Cranelift addresses its spills from the stack pointer, which it takes to be fixed. To make room, a function
//! therefore moves that part of its frame down, and moves it back before it returns. Its locals must stay put, so
//! they go in the first room that is made, below the original frame, where unwinders still find the saved registers.

use super::{Processor, Routine, first_inst};
use crate::debugging::Slots;
use crate::legalize::{Editor, STACK_ALIGNMENT, SlotLayout, UNALIGNED, check_canary};
use cranelift_codegen::CompiledCode;
use cranelift_codegen::ir::{
    AbiParam, Inst, InstBuilder, InstructionData, Opcode, Signature, StackSlot, StackSlotData, StackSlotKind, Value,
    types,
};
use cranelift_codegen::isa::CallConv;
use gantry_ir::{Callee, FunctionFlags, Intrinsic};

/// Cranelift refuses a frame much larger than this, so such locals are allocated as `alloca` would.
const LARGEST_FIXED_LOCALS: u64 = 1 << 26;

pub(super) struct Frame {
    /// Whether anything reads the frame pointer.
    pub is_inspected: bool,
    locals: Locals,
    /// Each slot's offset among the locals, unless it is rounded up at run time, and its size.
    offsets: Vec<(StackSlot, i64, u32)>,
}

#[derive(Clone, Copy)]
enum Locals {
    Fixed(StackSlot),
    BelowFrame { start: Value, bytes: u64, original: Value, frame_bytes: Value },
}

pub(super) fn place_locals(editor: &mut Editor, mut slots: SlotLayout, flags: FunctionFlags) -> Frame {
    let insts: Vec<Inst> = editor.body.insts().collect();
    let canary = flags.contains(FunctionFlags::STACK_PROTECTOR).then(|| slots.append(8, 8));
    let declared = editor.body.func.sized_stack_slots.clone();
    let mut used: Vec<StackSlot> = insts.iter().filter_map(|&inst| editor.dfg().insts[inst].stack_slot()).collect();
    used.sort_unstable();
    used.dedup();
    used.iter().for_each(|&slot| _ = slots.offset(slot, &declared[slot]));
    let (below, bytes) = (slots.below as i64, (slots.below + slots.above).next_multiple_of(STACK_ALIGNMENT));

    editor.body.func.sized_stack_slots.values_mut().for_each(|slot| (slot.size, slot.align_shift) = (0, 0));
    editor.inst = first_inst(editor.body);
    // Only the intrinsics that move the stack are left by now.
    let moves = insts.iter().any(|&inst| matches!(editor.body.callee(inst), Some(Callee::Intrinsic(_))));
    let locals = if moves || bytes > LARGEST_FIXED_LOCALS {
        Locals::below_frame(editor, bytes)
    } else {
        Locals::fixed(editor, bytes)
    };
    if let Some(canary) = canary {
        let (address, guard) = (locals.address(editor, below + canary), load_guard(editor));
        editor.ins().store(UNALIGNED, guard, address, 0);
    }
    for inst in insts {
        editor.inst = inst;
        match (editor.data(), editor.body.callee(inst)) {
            (InstructionData::StackAddr { stack_slot, offset, .. }, _) => {
                let start = below + slots.offset(stack_slot, &declared[stack_slot]);
                let address =
                    locals.aligned_address(editor, start, 1 << declared[stack_slot].align_shift, offset.into());
                editor.replace(&[address]);
            }
            (_, Some(Callee::Intrinsic(intrinsic))) => locals.move_stack(editor, intrinsic, flags),
            _ if editor.opcode() == Opcode::Return => locals.leave(editor, canary.map(|canary| below + canary)),
            _ => {}
        }
    }
    used.retain(|&slot| 1 << declared[slot].align_shift <= STACK_ALIGNMENT);
    let reads_frame =
        |inst| matches!(editor.dfg().insts[inst].opcode(), Opcode::GetFramePointer | Opcode::GetReturnAddress);
    Frame {
        is_inspected: editor.body.insts().any(reads_frame),
        locals,
        offsets: used
            .into_iter()
            .map(|slot| (slot, below + slots.offset(slot, &declared[slot]), declared[slot].size))
            .collect(),
    }
}

impl Locals {
    fn fixed(editor: &mut Editor, bytes: u64) -> Locals {
        let data = StackSlotData::new(StackSlotKind::ExplicitSlot, bytes as u32, STACK_ALIGNMENT.ilog2() as u8);
        Locals::Fixed(editor.body.func.create_sized_stack_slot(data))
    }

    fn below_frame(editor: &mut Editor, bytes: u64) -> Locals {
        let (frame, original) =
            (editor.ins().get_frame_pointer(types::I64), editor.ins().get_stack_pointer(types::I64));
        // The copying loop needs something to copy, and the frame record above does no harm.
        let top = editor.ins().iadd_imm_u(frame, STACK_ALIGNMENT as i64);
        let frame_bytes = editor.ins().isub(top, original);
        let start = editor.ins().iadd_imm_s(original, -(bytes as i64));
        let moved = editor.ins().isub(start, frame_bytes);
        move_frame(editor, moved, frame_bytes);
        Locals::BelowFrame { start, bytes, original, frame_bytes }
    }

    fn address(self, editor: &mut Editor, offset: i64) -> Value {
        match self {
            Locals::Fixed(slot) => editor.ins().stack_addr(types::I64, slot, offset as i32),
            Locals::BelowFrame { start, .. } => editor.ins().iadd_imm_s(start, offset),
        }
    }

    fn aligned_address(self, editor: &mut Editor, start: i64, alignment: i64, offset: i64) -> Value {
        if alignment <= STACK_ALIGNMENT as i64 && offset >= 0 {
            return self.address(editor, start + offset);
        }
        let padded = self.address(editor, start + (alignment - STACK_ALIGNMENT as i64).max(0));
        let aligned = editor.ins().band_imm_s(padded, -alignment);
        editor.ins().iadd_imm_s(aligned, offset)
    }

    fn move_stack(self, editor: &mut Editor, intrinsic: Intrinsic, flags: FunctionFlags) {
        let Locals::BelowFrame { frame_bytes, .. } = self else { unreachable!("such a function has a moving frame") };
        if intrinsic == Intrinsic::StackRestore {
            move_frame(editor, editor.argument(0), frame_bytes);
            editor.replace(&[]);
            return;
        }
        let mut result = editor.ins().get_stack_pointer(types::I64);
        if intrinsic == Intrinsic::Alloca {
            // A `longjmp` comes back to the copy of the frame that its `setjmp` saw, so then none is built over.
            if !flags.contains(FunctionFlags::CALLS_RETURNS_TWICE) {
                result = editor.ins().iadd(result, frame_bytes);
            }
            let alignment = editor.constant(editor.argument(1)).unwrap_or(0).max(STACK_ALIGNMENT as i64);
            let size = editor.argument(0);
            let lowered = editor.ins().isub(result, size);
            result = editor.ins().band_imm_s(lowered, -alignment);
            let moved = editor.ins().isub(result, frame_bytes);
            move_frame(editor, moved, frame_bytes);
        }
        editor.replace(&[result]);
    }

    fn leave(self, editor: &mut Editor, canary: Option<i64>) {
        if let Some(offset) = canary {
            let address = self.address(editor, offset);
            let (stored, guard) = (editor.ins().load(types::I64, UNALIGNED, address, 0), load_guard(editor));
            check_canary(editor, stored, guard);
        }
        if let Locals::BelowFrame { original, frame_bytes, .. } = self {
            move_frame(editor, original, frame_bytes);
        }
    }
}

fn move_frame(editor: &mut Editor, to: Value, bytes: Value) {
    let signature = Signature { params: vec![AbiParam::new(types::I64); 2], ..Signature::new(CallConv::SystemV) };
    let callee = Routine::MoveFrame.import(&mut editor.body.func, signature);
    editor.ins().call(callee, &[to, bytes]);
}

fn load_guard(editor: &mut Editor) -> Value {
    let guard = editor.helper("__stack_chk_guard").import(&mut editor.body.func, false);
    let address = editor.ins().symbol_value(types::I64, guard);
    editor.ins().load(types::I64, UNALIGNED, address, 0)
}

impl Frame {
    /// From the frame pointer.
    pub fn offset_of(&self, slot: StackSlot, code: &CompiledCode) -> Option<i32> {
        let &(_, offset, _) = self.offsets.iter().find(|&&(known, ..)| known == slot)?;
        self.offset_from_pointer(offset, code)
    }

    fn offset_from_pointer(&self, among_locals: i64, code: &CompiledCode) -> Option<i32> {
        let layout = code.buffer.frame_layout()?;
        let start = match self.locals {
            Locals::Fixed(slot) => i64::from(layout.stackslots[slot].offset),
            Locals::BelowFrame { bytes, .. } => -(bytes as i64),
        };
        i32::try_from(start - i64::from(layout.frame_to_fp_offset) + among_locals).ok()
    }

    pub fn locate_slots(&self, processor: &Processor, code: &CompiledCode) -> Slots {
        let locate = |&(slot, offset, size): &(StackSlot, i64, u32)| {
            let offset = self.offset_from_pointer(offset, code)?;
            Some((slot, gantry_dwarf::Location { register: processor.frame_pointer, offset, alignment: 1 }, size))
        };
        self.offsets.iter().filter_map(locate).collect()
    }
}
