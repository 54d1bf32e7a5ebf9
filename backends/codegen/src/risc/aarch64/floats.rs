//! The one change that is made to Cranelift's words before they are lifted.

use crate::error::Fault;
use crate::risc::words::{WORD, Words};
use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::{DataFlowGraph, Inst, InstructionData, Opcode};

const RN: u32 = 0x1f << 5;
const RM: u32 = 0x1f << 16;

/// Cranelift's `fcmp` is quiet, where `<` and its kin raise the invalid exception for any NaN.
pub fn signal_in_comparisons(words: &mut Words) -> Result<(), Fault> {
    const FCMP: u32 = 0x1e20_2000;
    const PRECISION: u32 = 3 << 22;
    const SIGNALS: u32 = 1 << 4;
    let dfg = &words.body.func.dfg;
    let is_fcmp = |word| word & !(PRECISION | RN | RM) == FCMP;
    for offset in words.find_in_each(|inst| orders_scalars(dfg, inst), |_| Some(WORD), is_fcmp)? {
        words.at(offset)[0] |= SIGNALS;
    }
    Ok(())
}

/// Whether its code holds such a comparison. Cranelift repeats one in each instruction that tests it.
fn orders_scalars(dfg: &DataFlowGraph, inst: Inst) -> bool {
    let operand = |inst| dfg.value_def(dfg.inst_args(inst)[0]).inst();
    let comparison = match dfg.insts[inst].opcode() {
        Opcode::Brif | Opcode::Select | Opcode::SelectSpectreGuard | Opcode::Trapz | Opcode::Trapnz => {
            match operand(inst) {
                Some(tested) if dfg.insts[tested].opcode() == Opcode::Uextend => operand(tested),
                tested => tested,
            }
        }
        _ => Some(inst),
    };
    let Some(InstructionData::FloatCompare { cond, args, .. }) = comparison.map(|inst| dfg.insts[inst]) else {
        return false;
    };
    let orders = matches!(
        cond,
        FloatCC::LessThan | FloatCC::LessThanOrEqual | FloatCC::GreaterThan | FloatCC::GreaterThanOrEqual
    );
    orders && !dfg.value_type(args[0]).is_vector()
}
