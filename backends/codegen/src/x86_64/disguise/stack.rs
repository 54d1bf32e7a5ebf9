//! `alloca`, variable-length arrays, and the builtins that look at the frame. The fixed part of a frame whose stack
//! pointer moves is addressed from `rbp`, so nothing in it is ever copied.

use super::Disguiser;
use super::operation::Operation;
use crate::legalize::STACK_ALIGNMENT;
use crate::x86_64::inst::{Address, Area, Fixed, Inst, Special};
use crate::x86_64::registers::{Class, RAX};
use cranelift_codegen::ir::{InstBuilder, Opcode, Value, types};

const NEWEST: Address = Address::frame(Area::Dynamic, 0);

impl Disguiser<'_> {
    fn let_stack_move(&mut self) {
        assert_eq!(self.locals_alignment, STACK_ALIGNMENT, "aligned locals are found from the stack pointer");
        (self.notes.needs.is_dynamic, self.notes.needs.frame_pointer) = (true, true);
    }

    pub(super) fn allocate(&mut self) -> bool {
        let usual = STACK_ALIGNMENT as i64;
        let alignment = self.editor.constant(self.editor.argument(1)).unwrap_or(usual).max(usual);
        let size = self.editor.argument(0);
        let padded = self.editor.ins().iadd_imm_s(size, alignment - 1);
        let rounded = self.editor.ins().band_imm_s(padded, -usual);
        self.let_stack_move();
        let mut operation = Operation::default();
        operation.operand_in(rounded, RAX);
        let fixed = Fixed { reads: RAX.into(), clobbers: RAX.into(), ..Fixed::default() };
        operation.push(Inst::special(Special::GrowStack, fixed));
        let first_aligned = operation.result(types::I64);
        operation.push(Inst::lea(first_aligned, Address { offset: (alignment - usual) as i32, ..NEWEST }));
        let pointer = self.perform(operation)[0];
        let pointer = if alignment > usual { self.editor.ins().band_imm_s(pointer, -alignment) } else { pointer };
        self.editor.replace(&[pointer])
    }

    pub(super) fn save_stack(&mut self) -> bool {
        let mark = self.stack_pointer();
        self.editor.replace(&[mark])
    }

    /// An operation keeps its place among the others, where a plain address would float.
    fn stack_pointer(&mut self) -> Value {
        let mut operation = Operation::default();
        operation.push(Inst::special(Special::SaveStack, Fixed { writes: RAX.into(), ..Fixed::default() }));
        operation.result_in(types::I64, RAX);
        self.perform(operation)[0]
    }

    pub(super) fn restore_stack(&mut self) -> bool {
        self.let_stack_move();
        let mut operation = Operation::default();
        let mut restore = Inst::special(Special::RestoreStack, Fixed::default());
        restore.operands[0] = operation.operand(self.editor.argument(0), Class::General).into();
        operation.push(restore);
        self.perform(operation);
        self.editor.replace(&[])
    }

    pub(super) fn inspect_frame(&mut self) -> bool {
        let value = match self.editor.opcode() {
            Opcode::GetStackPointer => self.stack_pointer(),
            Opcode::GetReturnAddress => self.load_incoming(types::I64, -8),
            _ => {
                self.notes.needs.frame_pointer = true;
                self.address_value(Address::frame(Area::FramePointer, 0))
            }
        };
        self.editor.replace(&[value])
    }
}
