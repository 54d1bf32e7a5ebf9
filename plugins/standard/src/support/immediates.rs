//! Operands that are part of a machine instruction, and so must become constants.

use super::branches::edge_taken;
use super::values::*;
use gantry_plugin::*;

/// How far into a condition to look for `__builtin_constant_p`.
const MOST_DEPTH: u32 = 6;

/// Whether it is a machine instruction whose immediate is not yet a constant.
pub fn lacks_constant(f: &Function, inst: Inst) -> bool {
    if let Some(Callee::Asm(statement)) = f.op(inst).callee() {
        let is_variable = |&(_, &arg): &(usize, &Value)| f.ty(arg) == Type::I32 && literal(f, arg).is_none();
        return f.args(inst).iter().enumerate().filter(is_variable).any(|(at, _)| f.asm_needs_constant(statement, at));
    }
    let count = f.op(inst).intrinsic().map_or(0, Intrinsic::immediate_count);
    count > 0 && f.args(inst).iter().rev().take(count).any(|&arg| literal(f, arg).is_none())
}

/// Whether such an instruction would be left if the function were compiled by itself. One that
/// `__builtin_constant_p` guards would not.
pub fn needs_constant_from_caller(f: &Function) -> bool {
    let (mut waiting, mut is_seen) = (vec![f.entry()], Map::<Block, bool>::default());
    while let Some(block) = waiting.pop() {
        if std::mem::replace(&mut is_seen[block], true) {
            continue;
        }
        if f.insts(block).any(|inst| lacks_constant(f, inst)) {
            return true;
        }
        let branch = f.terminator(block);
        let condition = (f.opcode(branch) == Opcode::Brif).then(|| f.args(branch)[0]);
        match condition.and_then(|condition| truth_without_constants(f, condition, MOST_DEPTH)) {
            Some(truth) => waiting.push(f.edge_to(edge_taken(f, branch, truth.into()))),
            None => waiting.extend(f.successors(block)),
        }
    }
    false
}

/// Whether a value is other than zero, if it settles that for each `__builtin_constant_p` to fail.
fn truth_without_constants(f: &Function, value: Value, depth: u32) -> Option<bool> {
    let depth = depth.checked_sub(1)?;
    let truth = |operand| truth_without_constants(f, operand, depth);
    let (op, args) = f.definition(value);
    match (op.opcode, args) {
        (Opcode::Call, &[asked]) if op.intrinsic() == Some(Intrinsic::ConstantP) => {
            literal(f, asked).is_none().then_some(false)
        }
        (Opcode::Uextend | Opcode::Sextend, &[operand]) => truth(operand),
        (Opcode::Band, &[a, b]) => [truth(a), truth(b)].contains(&Some(false)).then_some(false),
        (Opcode::Bor, &[a, b]) => [truth(a), truth(b)].contains(&Some(true)).then_some(true),
        (Opcode::Icmp, &[operand, zero]) if f.int_constant(zero) == Some(0) => match op.int_cc() {
            IntCC::Ne => truth(operand),
            IntCC::Eq => truth(operand).map(|truth| !truth),
            _ => None,
        },
        _ => None,
    }
}
