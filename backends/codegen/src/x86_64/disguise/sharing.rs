//! Keeps Cranelift from computing a value again inside each instruction that uses it.
//!
//! It folds a sum into an address, and a mask into a test, wherever the value was defined and whoever else needs it.
//! The operands then stay live beside the result. A cast to the same type hides the definition, and costs nothing.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::{DataFlowGraph, Inst, InstBuilder, InstructionData, MemFlagsData, Opcode, Value};
use gantry_ir::Body;

#[derive(Clone, Copy, Default)]
struct Uses {
    is_folded: bool,
    is_folded_elsewhere: bool,
    needs_register: bool,
    is_block_argument: bool,
}

pub(super) fn hide_shared_values(body: &mut Body) {
    let mut uses: SecondaryMap<Inst, Uses> = SecondaryMap::with_capacity(body.func.dfg.num_insts());
    let (dfg, layout) = (&body.func.dfg, &body.func.layout);
    let mut candidates = Vec::new();
    for user in body.insts() {
        let data = &dfg.insts[user];
        if matches!(data.opcode(), Opcode::Iadd | Opcode::Band) {
            candidates.push(user);
        }
        let own = dfg.inst_args(user).len();
        for (index, value) in dfg.inst_values(user).enumerate() {
            let Some(definition) = dfg.value_def(value).inst() else { continue };
            let is_folded = match (dfg.insts[definition].opcode(), data) {
                (Opcode::Iadd, InstructionData::Store { .. }) => index == 1,
                (Opcode::Iadd, _) => matches!(data, InstructionData::Load { .. }) || data.opcode() == Opcode::Iadd,
                (Opcode::Band, _) => {
                    matches!(data.opcode(), Opcode::Icmp | Opcode::Brif | Opcode::Select) && index == 0
                }
                _ => continue,
            };
            let uses = &mut uses[definition];
            uses.is_folded |= is_folded;
            uses.is_folded_elsewhere |= is_folded && layout.inst_block(definition) != layout.inst_block(user);
            uses.needs_register |= !is_folded;
            uses.is_block_argument |= index >= own;
        }
    }
    for inst in candidates {
        if should_hide(&body.func.dfg, inst, uses[inst]) {
            let value = body.func.dfg.first_result(inst);
            let ty = body.func.dfg.value_type(value);
            let hidden = body.func.dfg.replace_result(value, ty);
            FuncCursor::new(&mut body.func).after_inst(inst).ins().with_result(value).bitcast(
                ty,
                MemFlagsData::new(),
                hidden,
            );
        }
    }
}

fn should_hide(dfg: &DataFlowGraph, inst: Inst, uses: Uses) -> bool {
    let has_operand = |wanted: Opcode| {
        let opcode = |&value: &Value| dfg.value_def(value).inst().map(|definition| dfg.insts[definition].opcode());
        dfg.inst_args(inst).iter().any(|value| opcode(value) == Some(wanted))
    };
    let ty = dfg.value_type(dfg.first_result(inst));
    match dfg.insts[inst].opcode() {
        _ if !uses.is_folded || !ty.is_int() || ty.bits() > 64 || has_operand(Opcode::StackAddr) => false,
        Opcode::Band => uses.needs_register,
        // A loop's next value should be able to take the register of the last.
        _ if has_operand(Opcode::Iconst) => uses.is_block_argument && !has_operand(Opcode::SymbolValue),
        _ => uses.needs_register || uses.is_folded_elsewhere,
    }
}
