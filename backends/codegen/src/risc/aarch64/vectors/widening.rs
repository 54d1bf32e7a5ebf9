//! C's operators work on a vector of 64 bits by filling both halves of a whole one with it. Where nothing depends on the
//! high half, the register serves as it is.

use crate::legalize::Editor;
use crate::risc::operation::Operations;
use cranelift_codegen::entity::EntitySet;
use cranelift_codegen::ir::types::F64X2;
use cranelift_codegen::ir::{Inst, InstructionData, Opcode, Value};

pub(super) fn drop_duplication(editor: &mut Editor, operations: &mut Operations) {
    let insts: Vec<Inst> = editor.body.insts().collect();
    let (mut is_used, mut needs_high_half) = (EntitySet::<Value>::new(), EntitySet::<Value>::new());
    for value in insts.iter().flat_map(|&inst| editor.dfg().inst_values(inst)) {
        is_used.insert(editor.dfg().resolve_aliases(value));
    }
    let mut pending: Vec<Inst> = insts.iter().copied().filter(|&inst| !keeps_to_low_halves(editor, inst)).collect();
    while let Some(inst) = pending.pop() {
        let dfg = editor.dfg();
        for value in dfg.inst_values(inst).map(|value| dfg.resolve_aliases(value)) {
            if dfg.value_type(value).is_vector() && needs_high_half.insert(value) {
                pending.extend(dfg.value_def(value).inst());
            }
        }
    }
    for inst in insts {
        editor.inst = inst;
        if let InstructionData::Unary { opcode: Opcode::Splat, arg } = editor.data()
            && editor.result_type() == F64X2
            && is_used.contains(editor.dfg().first_result(inst))
            && !needs_high_half.contains(editor.dfg().first_result(inst))
        {
            operations.put(editor, 0, arg);
            let whole = operations.perform(editor, Vec::new(), &[(0, F64X2)]);
            editor.replace(&whole);
        }
    }
}

/// Whether the low half of its result, or all of a scalar one, follows from the low halves of its operands. Floating point
/// does not count, since it would raise exceptions on whatever the high halves hold.
fn keeps_to_low_halves(editor: &Editor, inst: Inst) -> bool {
    use Opcode::*;
    let dfg = editor.dfg();
    match dfg.insts[inst] {
        InstructionData::BinaryImm8 { opcode: Extractlane, imm: 0, .. } => true,
        data => {
            matches!(
                data.opcode(),
                Bitcast | Iadd | Isub | Imul | Ineg | Band | Bor | Bxor | Bnot | Ishl | Ushr | Sshr | Icmp
            ) && dfg.value_type(dfg.first_result(inst)).is_vector()
        }
    }
}
