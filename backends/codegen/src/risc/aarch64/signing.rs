//! What signing return addresses asks of the code that reads them.

use crate::legalize::Editor;
use crate::risc::inst::{Inst, Op, Role, Seat};
use crate::risc::operation::Operations;
use crate::risc::registers::Reg;
use cranelift_codegen::ir::{InstBuilder, Opcode, types};

const XPACLRI: u32 = 0xd503_20ff;

pub fn strip_return_addresses(editor: &mut Editor, operations: &mut Operations) {
    let reads = |&inst: &_| editor.dfg().insts[inst].opcode() == Opcode::GetReturnAddress;
    for inst in editor.body.insts().filter(reads).collect::<Vec<_>>() {
        editor.inst = inst;
        let signed = editor.ins().get_return_address(types::I64);
        operations.put(editor, 0, signed);
        let strip =
            Inst::word(Op::Effect, XPACLRI).with(Operations::cell(0, false), Role::Both, Seat::Fixed(Reg::general(30)));
        let plain = operations.compute(editor, strip);
        editor.replace(&[plain]);
    }
}
