//! The atomic operations that the Large System Extensions make one instruction each.

use super::operands::{RD, RM, RN};
use crate::legalize::Editor;
use crate::risc::inst::{Inst, Op, Role, Seat};
use crate::risc::operation::Operations;
use cranelift_codegen::ir::{AtomicRmwOp, InstBuilder, InstructionData, Value, types};

// Both acquire and release, and are for one byte.
const LDADDALB: u32 = 0x38e0_0000;
const CASALB: u32 = 0x08e0_fc00;

/// True if it replaced the editor's instruction.
pub fn shorten_atomic(editor: &mut Editor, operations: &mut Operations) -> bool {
    let is_atomic = matches!(editor.data(), InstructionData::AtomicRmw { .. } | InstructionData::AtomicCas { .. });
    if !is_atomic || !editor.unit.features.has("lse") || editor.result_type() == types::I128 {
        return false;
    }
    let (ty, address) = (editor.result_type(), editor.argument(0));
    let size = ty.bytes().ilog2() << 30;
    let cell = |number| Operations::cell(number, false);
    let (inst, operand) = if let InstructionData::AtomicRmw { op, args: [_, operand], .. } = editor.data() {
        let Some((number, operand)) = update(editor, op, operand) else { return false };
        let inst = Inst::word(Op::Effect, LDADDALB | size | number << 12).with(cell(0), Role::Def, Seat::Field(RD));
        (inst.with(cell(1), Role::Use, Seat::Field(RM)), operand)
    } else {
        let (expected, desired) = (editor.argument(1), editor.argument(2));
        put(editor, operations, 0, expected);
        let inst = Inst::word(Op::Effect, CASALB | size).with(cell(0), Role::Both, Seat::Field(RM));
        (inst.with(cell(1), Role::Use, Seat::Field(RD)), desired)
    };
    put(editor, operations, 1, operand);
    put(editor, operations, 2, address);
    let old = operations.perform(editor, vec![inst.with(cell(2), Role::Use, Seat::Field(RN))], &[(0, ty)]);
    editor.replace(&old)
}

/// The instruction's number for the operation, and the operand that it needs.
fn update(editor: &mut Editor, op: AtomicRmwOp, operand: Value) -> Option<(u32, Value)> {
    Some(match op {
        AtomicRmwOp::Add => (0, operand),
        AtomicRmwOp::Sub => (0, editor.ins().ineg(operand)),
        AtomicRmwOp::And => (1, editor.ins().bnot(operand)),
        AtomicRmwOp::Xor => (2, operand),
        AtomicRmwOp::Or => (3, operand),
        AtomicRmwOp::Smax => (4, operand),
        AtomicRmwOp::Smin => (5, operand),
        AtomicRmwOp::Umax => (6, operand),
        AtomicRmwOp::Umin => (7, operand),
        AtomicRmwOp::Xchg => (8, operand),
        AtomicRmwOp::Nand => return None,
    })
}

fn put(editor: &mut Editor, operations: &mut Operations, cell: usize, value: Value) {
    let whole = if editor.type_of(value).bits() < 32 { editor.resize(types::I32, value, false) } else { value };
    operations.put(editor, cell, whole);
}
