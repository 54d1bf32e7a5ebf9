//! `alloca`, variable-length arrays, and the builtins that look at the frame. The fixed part of a frame whose stack
//! pointer moves is addressed from `rbp`, so nothing in it is ever copied.

use super::Shaper;
use crate::legalize::STACK_ALIGNMENT;
use crate::x86_64::inst::{Address, Area, Fixed, Inst, Special};
use crate::x86_64::registers::{RAX, RDI, RegSet};
use cranelift_codegen::ir::{InstBuilder, Opcode, Type, Value, types};
use cranelift_codegen::isa::CallConv;

const NEWEST: Address = Address::frame(Area::Dynamic, 0);

impl Shaper<'_> {
    fn move_stack(&mut self, argument: Value, results: &[Type], expansion: &[Inst]) -> Option<Value> {
        (self.notes.needs.is_dynamic, self.notes.needs.frame_pointer) = (true, true);
        let marker = self.marker_call(CallConv::SystemV, &[argument], results, expansion);
        self.editor.dfg().inst_results(marker).first().copied()
    }

    pub(super) fn allocate(&mut self) -> bool {
        let usual = STACK_ALIGNMENT as i64;
        let alignment = self.editor.constant(self.editor.argument(1)).unwrap_or(usual).max(usual);
        let size = self.editor.argument(0);
        let padded = self.editor.ins().iadd_imm_s(size, alignment - 1);
        let rounded = self.editor.ins().band_imm_s(padded, -usual);
        let grow =
            Inst::special(Special::GrowStack, Fixed { reads: RAX.into(), writes: RegSet::EMPTY, clobbers: RAX.into() });
        let first_aligned = Address { offset: (alignment - usual) as i32, ..NEWEST };
        let expansion = [Inst::copy(RAX, RDI), grow, Inst::lea(RAX, first_aligned)];
        let pointer = self.move_stack(rounded, &[types::I64], &expansion).expect("the marker has a result");
        let pointer = if alignment > usual { self.editor.ins().band_imm_s(pointer, -alignment) } else { pointer };
        self.editor.replace(&[pointer])
    }

    pub(super) fn save_stack(&mut self) -> bool {
        let mark = self.stack_pointer();
        self.editor.replace(&[mark])
    }

    /// A marker keeps its place among the others, where a plain address would float.
    fn stack_pointer(&mut self) -> Value {
        let read = Inst::special(Special::SaveStack, Fixed { writes: RAX.into(), ..Fixed::default() });
        let marker = self.marker_call(CallConv::SystemV, &[], &[types::I64], &[read]);
        self.editor.dfg().first_result(marker)
    }

    pub(super) fn restore_stack(&mut self) -> bool {
        let mut restore = Inst::special(Special::RestoreStack, Fixed::default());
        restore.operands[0] = RDI.into();
        self.move_stack(self.editor.argument(0), &[], &[restore]);
        self.editor.replace(&[])
    }

    pub(super) fn inspect_frame(&mut self) -> bool {
        let value = match self.editor.opcode() {
            Opcode::GetStackPointer => self.stack_pointer(),
            Opcode::GetReturnAddress => self.load(types::I64, Address::frame(Area::Incoming, -8)),
            _ => {
                self.notes.needs.frame_pointer = true;
                self.address_value(Address::frame(Area::FramePointer, 0))
            }
        };
        self.editor.replace(&[value])
    }
}
