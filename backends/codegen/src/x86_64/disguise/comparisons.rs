//! Which floating-point comparisons signal. Cranelift compiles every scalar one as a quiet `ucomiss` or `ucomisd`,
//! and lifting makes those signal that should.

use super::Notes;
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::entity::EntityRef;
use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::{DataFlowGraph, Function, Inst, InstBuilder, InstructionData, MemFlagsData, Opcode, Value};

/// The `fcmp` that Cranelift compiles as part of this instruction, and its condition.
pub fn float_test(dfg: &DataFlowGraph, inst: Inst) -> Option<(Inst, FloatCC)> {
    let mut test = inst;
    if let Opcode::Brif | Opcode::Select | Opcode::SelectSpectreGuard | Opcode::Trapz | Opcode::Trapnz =
        dfg.insts[inst].opcode()
    {
        test = dfg.value_def(dfg.inst_args(inst)[0]).inst()?;
        if let InstructionData::Unary { opcode: Opcode::Uextend, arg } = dfg.insts[test] {
            test = dfg.value_def(arg).inst()?;
        }
    }
    Some((test, dfg.insts[test].fp_cond_code()?))
}

pub fn signals(condition: FloatCC) -> bool {
    use FloatCC::*;
    !matches!(condition, Equal | NotEqual | Ordered | Unordered | OrderedNotEqual | UnorderedOrEqual)
}

/// `isless` comes as a comparison whose operands are replaced if they are unordered. This gives each such comparison
/// its plain operands back, and notes that it must stay quiet.
pub(super) fn unguard_quiet_comparisons(func: &mut Function, notes: &mut Notes) {
    for inst in (0..func.dfg.num_insts()).map(Inst::new) {
        let Some([left, right]) = guarded_operands(&func.dfg, inst) else { continue };
        if func.layout.inst_block(inst).is_some() {
            // The cast keeps Cranelift from making a choice by this comparison a `minsd`, which signals.
            let ty = func.dfg.value_type(left);
            let left = FuncCursor::new(func).at_inst(inst).ins().bitcast(ty, MemFlagsData::new(), left);
            func.dfg.inst_args_mut(inst).copy_from_slice(&[left, right]);
            notes.insts[inst].is_quiet = true;
        }
    }
}

fn guarded_operands(dfg: &DataFlowGraph, inst: Inst) -> Option<[Value; 2]> {
    use InstructionData::{FloatCompare, Ternary, UnaryIeee32, UnaryIeee64};
    let FloatCompare { cond: FloatCC::LessThan | FloatCC::LessThanOrEqual, args, .. } = dfg.insts[inst] else {
        return None;
    };
    let definition = |value| Some(dfg.insts[dfg.value_def(value).inst()?]);
    let choice = |value| match definition(value)? {
        Ternary { opcode: Opcode::Select, args } => Some(args),
        _ => None,
    };
    let number = |value| match definition(value)? {
        UnaryIeee32 { imm, .. } => Some(f64::from(f32::from_bits(imm.bits()))),
        UnaryIeee64 { imm, .. } => Some(f64::from_bits(imm.bits())),
        _ => None,
    };
    let ([guard, left_instead, left], [other_guard, right_instead, right]) = (choice(args[0])?, choice(args[1])?);
    let FloatCompare { cond: FloatCC::Unordered, args: tested, .. } = definition(guard)? else { return None };
    let guards_both = guard == other_guard && (tested == [left, right] || tested == [right, left]);
    (guards_both && number(left_instead)? > number(right_instead)?).then_some([left, right])
}
