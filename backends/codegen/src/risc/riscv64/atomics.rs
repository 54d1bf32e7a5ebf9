//! Atomic operations on one or two bytes, which work on the word around them.
//!
//! Cranelift's exchange reserves the word again after it has compared, and so can lose another thread's store. Its updates
//! are longer than the sixteen instructions within which a loop is sure to end.

use super::{ADD, fields};
use crate::legalize::Editor;
use crate::risc::inst::{Inst, Op, Role, Seat};
use crate::risc::operation::Operations;
use cranelift_codegen::ir::{AtomicRmwOp, InstBuilder, InstructionData, Value, types};
use gantry_machine::Reach;

// The registers in the loops' words. Each also numbers the cell that takes its place.
const OLD: u32 = 5;
const NEW: u32 = 6;
const ADDRESS: u32 = 7;
const MASK: u32 = 10;
const OPERAND: u32 = 11;
const EXPECTED: u32 = 12;

const LR_W_AQRL: u32 = 0x1600_202f;
const SC_W_AQRL: u32 = 0x1e00_202f;
const SUB: u32 = 0x4000_0033;
const XOR: u32 = 0x4033;
const OR: u32 = 0x6033;
const AND: u32 = 0x7033;
const NOT: u32 = 0xfff0_4013;
const BNE: u32 = 0x1063;

/// True if it replaced the editor's instruction.
pub fn widen_atomic(editor: &mut Editor, operations: &mut Operations) -> bool {
    let (computation, inputs) = match editor.data() {
        InstructionData::AtomicRmw { op, args: [_, operand], .. } => (update(op), vec![(OPERAND, operand)]),
        InstructionData::AtomicCas { args: [_, expected, desired], .. } => {
            (Some(exchange()), vec![(OPERAND, desired), (EXPECTED, expected)])
        }
        _ => return false,
    };
    let (ty, address) = (editor.result_type(), editor.argument(0));
    let Some(computation) = computation.filter(|_| ty.bytes() < 4) else { return false };

    let aligned = editor.ins().band_imm_s(address, -4);
    let byte = editor.ins().band_imm_u(address, 3);
    let shift = editor.ins().ishl_imm_u(byte, 3);
    let ones = editor.ins().iconst(types::I64, (1 << ty.bits()) - 1);
    let mut given = vec![(ADDRESS, aligned)];
    for (register, value) in inputs.into_iter().chain([(MASK, ones)]) {
        given.push((register, in_place(editor, value, shift)));
    }

    let mut run = Inst::new(Op::Run(operations.runs.len() as u32));
    operations.runs.push(reserving_loop(computation).into());
    for register in [OLD, NEW] {
        run = with_cell(run, register, Role::Early);
    }
    for (register, value) in given {
        operations.put(editor, register as usize, value);
        run = with_cell(run, register, Role::Use);
    }
    let whole = operations.perform(editor, vec![run], &[(OLD as usize, types::I64)])[0];
    let lowered = editor.ins().ushr(whole, shift);
    let old = editor.ins().ireduce(ty, lowered);
    editor.replace(&[old])
}

fn with_cell(run: Inst, register: u32, role: Role) -> Inst {
    run.with(Operations::cell(register as usize, false), role, Seat::Named(register as u8))
}

fn in_place(editor: &mut Editor, value: Value, shift: Value) -> Value {
    let wide = editor.resize(types::I64, value, false);
    editor.ins().ishl(wide, shift)
}

/// `computation` leaves the new bytes in their place in `NEW`, whatever lies around them.
fn reserving_loop(computation: Vec<u32>) -> Vec<u32> {
    let mut words = vec![word(LR_W_AQRL, OLD, ADDRESS, 0)];
    words.extend(computation);
    words.extend([word(XOR, NEW, NEW, OLD), word(AND, NEW, NEW, MASK), word(XOR, NEW, NEW, OLD)]);
    words.push(word(SC_W_AQRL, NEW, ADDRESS, NEW));
    words.push(branch_unless_equal(NEW, 0, -(words.len() as i32)));
    words
}

/// `None` for the operations that compare, which C has not.
fn update(op: AtomicRmwOp) -> Option<Vec<u32>> {
    let with_operand = |bits| word(bits, NEW, OLD, OPERAND);
    Some(match op {
        AtomicRmwOp::Add => vec![with_operand(ADD)],
        AtomicRmwOp::Sub => vec![with_operand(SUB)],
        AtomicRmwOp::And => vec![with_operand(AND)],
        AtomicRmwOp::Or => vec![with_operand(OR)],
        AtomicRmwOp::Xor => vec![with_operand(XOR)],
        AtomicRmwOp::Nand => vec![with_operand(AND), word(NOT, NEW, NEW, 0)],
        AtomicRmwOp::Xchg => vec![word(OR, NEW, OPERAND, 0)],
        AtomicRmwOp::Smax | AtomicRmwOp::Smin | AtomicRmwOp::Umax | AtomicRmwOp::Umin => return None,
    })
}

fn exchange() -> Vec<u32> {
    /// The branch itself, the move, and the five words that end the loop.
    const WORDS_TO_END: i32 = 7;
    vec![word(AND, NEW, OLD, MASK), branch_unless_equal(NEW, EXPECTED, WORDS_TO_END), word(OR, NEW, OPERAND, 0)]
}

fn word(bits: u32, to: u32, left: u32, right: u32) -> u32 {
    bits | fields(to, left, right)
}

fn branch_unless_equal(left: u32, right: u32, words: i32) -> u32 {
    let distance = Reach::RiscvBranch.bits_for(i64::from(words) * 4);
    word(BNE, 0, left, right) | distance.expect("the loop is short")
}
