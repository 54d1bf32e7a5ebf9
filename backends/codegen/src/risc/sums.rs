//! Cranelift folds a sum into each AArch64 access that can take it, even if the sum is computed anyway. That keeps both
//! of its parts alive, and repeats any shift.

use crate::legalize::Editor;
use cranelift_codegen::entity::EntitySet;
use cranelift_codegen::ir::{Inst, InstBuilder, InstructionData, Opcode, Value};

/// Hides each such sum behind an "or" with itself, which is lifted as a copy.
pub(super) fn hide_shared(editor: &mut Editor) {
    let (mut is_computed, mut accesses) = (EntitySet::<Value>::new(), Vec::new());
    for inst in editor.body.insts() {
        let dfg = editor.dfg();
        let folded = address_position(editor, inst);
        for (_, value) in dfg.inst_values(inst).enumerate().filter(|&(position, _)| Some(position) != folded) {
            is_computed.insert(dfg.resolve_aliases(value));
        }
        accesses.extend(folded.map(|position| (inst, position)));
    }
    for (inst, position) in accesses {
        editor.inst = inst;
        let address = editor.dfg().resolve_aliases(editor.argument(position));
        if let Some(InstructionData::Binary { opcode: Opcode::Iadd, args }) = editor.definition(address)
            && is_computed.contains(address)
            && args.iter().all(|&part| editor.constant(part).is_none())
        {
            editor.body.func.dfg.inst_args_mut(inst)[position] = editor.ins().bor(address, address);
        }
    }
}

/// Which argument is the address, for an access with no offset.
fn address_position(editor: &Editor, inst: Inst) -> Option<usize> {
    match editor.dfg().insts[inst] {
        InstructionData::Load { offset, .. } if i32::from(offset) == 0 => Some(0),
        InstructionData::Store { offset, .. } if i32::from(offset) == 0 => Some(1),
        _ => None,
    }
}
