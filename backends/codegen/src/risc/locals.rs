//! The locals, `alloca`, and the stack protector.
//!
//! All the locals share one of Cranelift's slots, which the lifter can then tell from the rest of its frame.

use super::first_inst;
use super::frame::Frame;
use super::inst::{Area, Inst, Op, Role, Seat};
use super::lift;
use super::listing::FrameNeeds;
use super::operation::{CELL_BYTES, Operations};
use crate::debugging::Slots;
use crate::legalize::{Editor, STACK_ALIGNMENT, SlotLayout, UNALIGNED, check_canary};
use cranelift_codegen::ir::{self, InstBuilder, InstructionData, Opcode, StackSlot, Value, types};
use gantry_ir::{Callee, FunctionFlags, Intrinsic};

/// Cranelift refuses a frame much larger than this, so it is not told of such locals.
const LARGEST_SLOT: u64 = 1 << 26;
/// The prologue of a larger frame has a loop, which an unwinder can follow only by the frame pointer.
const LARGEST_WITHOUT_POINTER: u64 = 1 << 14;

pub(super) struct Locals {
    slot: StackSlot,
    /// Their address, if Cranelift does not know them.
    hidden: Option<Value>,
    /// Each slot's offset among the locals, unless it is rounded up at run time, and its size.
    offsets: Vec<(StackSlot, i64, u32)>,
}

pub(super) fn place(
    editor: &mut Editor,
    operations: &mut Operations,
    (mut layout, slots): (SlotLayout, lift::Slots),
    flags: FunctionFlags,
    needs: &mut FrameNeeds,
) -> Locals {
    let insts: Vec<ir::Inst> = editor.body.insts().collect();
    let canary = flags.contains(FunctionFlags::STACK_PROTECTOR).then(|| layout.append(8, 8));
    let declared = editor.body.func.sized_stack_slots.clone();
    let mut used: Vec<StackSlot> = insts.iter().filter_map(|&inst| editor.dfg().insts[inst].stack_slot()).collect();
    used.sort_unstable();
    used.dedup();
    used.retain(|&slot| slot != slots.cells);
    used.iter().for_each(|&slot| _ = layout.offset(slot, &declared[slot]));
    let (below, bytes) = (layout.below as i64, (layout.below + layout.above).next_multiple_of(STACK_ALIGNMENT));

    editor.inst = first_inst(editor.body);
    let start = Inst::define(Op::FrameAddress(Area::Locals), Operations::cell(0, false), 0);
    let hidden = (bytes > LARGEST_SLOT).then(|| operations.compute(editor, start));
    let mut locals = Locals { slot: slots.locals, hidden, offsets: Vec::new() };
    if let Some(canary) = canary {
        let (address, guard) = (locals.address(editor, below + canary), load_guard(editor));
        editor.ins().store(UNALIGNED, guard, address, 0);
    }
    for inst in insts {
        editor.inst = inst;
        match (editor.data(), editor.body.callee(inst)) {
            (InstructionData::StackAddr { stack_slot, offset, .. }, _) if stack_slot != slots.cells => {
                let start = below + layout.offset(stack_slot, &declared[stack_slot]);
                let address =
                    locals.aligned_address(editor, start, 1 << declared[stack_slot].align_shift, offset.into());
                editor.replace(&[address]);
            }
            // Only the intrinsics that move the stack are left by now.
            (_, Some(Callee::Intrinsic(intrinsic))) => {
                needs.is_dynamic = true;
                move_stack(editor, operations, intrinsic);
            }
            _ if let (Opcode::Return, Some(canary)) = (editor.opcode(), canary) => {
                let address = locals.address(editor, below + canary);
                let (stored, guard) = (editor.ins().load(types::I64, UNALIGNED, address, 0), load_guard(editor));
                check_canary(editor, stored, guard);
            }
            _ => needs.frame_pointer |= matches!(editor.opcode(), Opcode::GetFramePointer | Opcode::GetReturnAddress),
        }
    }
    let known_bytes = if hidden.is_some() { 0 } else { bytes };
    hide_stray_accesses(editor, slots.locals, known_bytes as i64);
    for (slot, data) in &mut editor.body.func.sized_stack_slots {
        match slot {
            _ if slot == slots.locals => data.size = known_bytes as u32,
            _ if slot == slots.cells => data.size = operations.cell_count() as u32 * CELL_BYTES as u32,
            _ => (data.size, data.align_shift) = (0, 0),
        }
    }
    needs.locals = bytes as i64;
    needs.frame_pointer |= needs.is_dynamic || bytes > LARGEST_WITHOUT_POINTER;
    used.retain(|&slot| 1 << declared[slot].align_shift <= STACK_ALIGNMENT);
    let place = |slot| (slot, below + layout.offset(slot, &declared[slot]), declared[slot].size);
    locals.offsets = used.into_iter().map(place).collect();
    locals
}

/// What the value adds constants to, and their sum.
pub(super) fn split_offset(editor: &Editor, mut value: Value) -> (Value, i64) {
    const LONGEST_CHAIN: usize = 8;
    let mut sum = 0i64;
    for _ in 0..LONGEST_CHAIN {
        let Some(InstructionData::Binary { opcode: Opcode::Iadd, args: [left, right] }) = editor.definition(value)
        else {
            break;
        };
        let split = |(base, offset)| Some((base, editor.constant(offset)?));
        let Some((base, offset)) = [(left, right), (right, left)].into_iter().find_map(split) else { break };
        (value, sum) = (base, sum.wrapping_add(offset));
    }
    (value, sum)
}

/// An access that misses the locals can only be in code that never runs, but would be taken for one to a spill.
fn hide_stray_accesses(editor: &mut Editor, locals: StackSlot, bytes: i64) {
    for inst in editor.body.insts().collect::<Vec<_>>() {
        let data = editor.dfg().insts[inst];
        let Some(offset) = data.load_store_offset().filter(|_| data.stack_slot().is_none()) else { continue };
        editor.inst = inst;
        let last = editor.dfg().inst_args(inst).len() - 1;
        let (address, (base, added)) = (editor.argument(last), split_offset(editor, editor.argument(last)));
        if let Some(InstructionData::StackAddr { stack_slot, offset: start, .. }) = editor.definition(base)
            && stack_slot == locals
            && !(0..bytes - 15).contains(&(added.wrapping_add(i64::from(start) + i64::from(offset)) & -16))
        {
            editor.body.func.dfg.inst_args_mut(inst)[last] = editor.ins().bor(address, address);
        }
    }
}

impl Locals {
    fn address(&self, editor: &mut Editor, offset: i64) -> Value {
        match self.hidden {
            None => editor.ins().stack_addr(types::I64, self.slot, offset as i32),
            Some(start) => editor.ins().iadd_imm_s(start, offset),
        }
    }

    fn aligned_address(&self, editor: &mut Editor, start: i64, alignment: i64, offset: i64) -> Value {
        if alignment <= STACK_ALIGNMENT as i64 && (0..=LARGEST_SLOT as i64).contains(&offset) {
            return self.address(editor, start + offset);
        }
        let padded = self.address(editor, start + (alignment - STACK_ALIGNMENT as i64).max(0));
        let aligned = editor.ins().band_imm_s(padded, -alignment);
        editor.ins().iadd_imm_s(aligned, offset)
    }

    /// As a register's number in DWARF, and an offset.
    pub fn place_of(&self, slot: StackSlot, frame: &Frame) -> Option<(u16, i32)> {
        let &(_, offset, _) = self.offsets.iter().find(|&&(known, ..)| known == slot)?;
        frame.describe(Area::Locals, offset)
    }

    pub fn locate_slots(&self, frame: &Frame) -> Slots {
        let locate = |&(slot, offset, size): &(StackSlot, i64, u32)| {
            let (register, offset) = frame.describe(Area::Locals, offset)?;
            Some((slot, gantry_dwarf::Location { register, offset, alignment: 1 }, size))
        };
        self.offsets.iter().filter_map(locate).collect()
    }
}

fn move_stack(editor: &mut Editor, operations: &mut Operations, intrinsic: Intrinsic) {
    let [top, spare] = [0, 1].map(|number| Operations::cell(number, false));
    let mut bottom = match intrinsic {
        Intrinsic::StackRestore => editor.argument(0),
        _ => operations.compute(editor, Inst::define(Op::FrameAddress(Area::Dynamic), top, 0)),
    };
    if intrinsic == Intrinsic::Alloca {
        let alignment = editor.constant(editor.argument(1)).unwrap_or(0).max(STACK_ALIGNMENT as i64);
        let size = editor.argument(0);
        let lowered = editor.ins().isub(bottom, size);
        bottom = editor.ins().band_imm_s(lowered, -alignment);
    }
    if intrinsic != Intrinsic::StackSave {
        let moving = Inst::new(Op::MoveStack { probes: intrinsic == Intrinsic::Alloca });
        operations.put(editor, 0, bottom);
        let moving = moving.with(spare, Role::Early, Seat::Listed).with(top, Role::Use, Seat::Listed);
        operations.perform(editor, vec![moving], &[]);
    }
    editor.replace(&[bottom]);
}

fn load_guard(editor: &mut Editor) -> Value {
    let guard = editor.helper("__stack_chk_guard").import(&mut editor.body.func, false);
    let address = editor.ins().symbol_value(types::I64, guard);
    editor.ins().load(types::I64, UNALIGNED, address, 0)
}
