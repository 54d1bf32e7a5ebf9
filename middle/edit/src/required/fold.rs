//! Just enough constant folding to decide the branches that depend on the host's answers.

use crate::function::{Func, Operands};
use gantry_plugin_abi::*;

/// How many values one question may look at, which also ends the walk round a loop.
const BUDGET: u32 = 200;

/// The number, sign-extended, if a value is a constant integer expression.
pub fn evaluate(func: &Func, value: Value) -> Option<i64> {
    evaluate_within(func, value, &mut { BUDGET })
}

fn evaluate_within(func: &Func, value: Value, budget: &mut u32) -> Option<i64> {
    *budget = budget.checked_sub(1)?;
    let ValueData { ty, block, index, .. } = func.values[value];
    if !ty.is_int() || ty == Type::I128 {
        return None;
    }
    let mut of = |value| evaluate_within(func, value, budget);
    if block != Block::NONE {
        let mut passed = func.incoming(block).map(|edge| of(func.edge_args(edge)[index as usize]));
        let first = passed.next()??;
        return passed.all(|other| other == Some(first)).then_some(first);
    }
    let (op, args) = func.definition(value);
    let number = match (op.opcode, args) {
        (Opcode::Iconst, _) => op.imm,
        (Opcode::Select, &[condition, then, otherwise]) => {
            of(condition).and_then(|is_set| of(if is_set != 0 { then } else { otherwise }))?
        }
        (Opcode::Sextend | Opcode::Ireduce, &[a]) => of(a)?,
        (Opcode::Uextend, &[a]) => func.ty(a).zero_extend(of(a)?) as i64,
        (Opcode::Bnot, &[a]) => !of(a)?,
        (Opcode::Ineg, &[a]) => of(a)?.wrapping_neg(),
        (Opcode::Icmp, &[a, b]) => op.int_cc().holds(of(a)?, of(b)?).into(),
        (Opcode::Band | Opcode::Imul, &[a, b]) => match (of(a), of(b)) {
            (Some(0), _) | (_, Some(0)) => 0,
            (a, b) => binary(op, a?, b?)?,
        },
        (opcode, &[a, b]) if !opcode.is_call() && opcode.address_index().is_none() => binary(op, of(a)?, of(b)?)?,
        _ => return None,
    };
    Some(ty.sign_extend(number))
}

fn binary(op: Op, a: i64, b: i64) -> Option<i64> {
    let (unsigned_a, unsigned_b) = (op.ty.zero_extend(a), op.ty.zero_extend(b));
    let amount = b as u32 % op.ty.bits();
    Some(match op.opcode {
        Opcode::Iadd => a.wrapping_add(b),
        Opcode::Isub => a.wrapping_sub(b),
        Opcode::Imul => a.wrapping_mul(b),
        Opcode::Sdiv => a.checked_div(b)?,
        Opcode::Srem => a.checked_rem(b)?,
        Opcode::Udiv => unsigned_a.checked_div(unsigned_b)? as i64,
        Opcode::Urem => unsigned_a.checked_rem(unsigned_b)? as i64,
        Opcode::Band => a & b,
        Opcode::Bor => a | b,
        Opcode::Bxor => a ^ b,
        Opcode::Ishl => a << amount,
        Opcode::Sshr => a >> amount,
        Opcode::Ushr => (unsigned_a >> amount) as i64,
        _ => return None,
    })
}

/// Turns each branch on a constant into a jump, and removes what can then not be reached.
pub fn fold_branches(func: &mut Func) {
    loop {
        let edits = func.view.edits;
        for block in func.dominators().order.clone() {
            // Removing a dead block at once lets the parameters of its successors become constants in the same sweep.
            if func.blocks[block].incoming_count == 0 && block != func.view.entry {
                func.remove_block(block);
            } else {
                fold_branch(func, func.blocks[block].last);
            }
        }
        func.remove_unreachable_blocks();
        if func.view.edits == edits {
            return forward_lone_arguments(func);
        }
    }
}

fn fold_branch(func: &mut Func, branch: Inst) -> Option<()> {
    let (opcode, mut edges) = (func.op(branch).opcode, func.inst_edges(branch));
    let condition = evaluate(func, *func.args(branch).first().filter(|_| opcode.is_branch())?)?;
    let taken = match opcode {
        Opcode::Brif => edges.nth(usize::from(condition == 0)),
        _ => edges.clone().nth(condition as u32 as usize + 1).or(edges.next()),
    }?;
    func.rewrite(branch, Opcode::Jump.into(), &Operands::jump(func.edges[taken].to, func.edge_args(taken)));
    Some(())
}

/// An assembly statement's constant operand must be seen to be one, even if it came through a folded `?:`.
fn forward_lone_arguments(func: &mut Func) {
    for block in func.layout().filter(|&block| func.blocks[block].incoming_count == 1).collect::<Vec<_>>() {
        let params = func.params(block).to_vec();
        for (index, &param) in params.iter().enumerate() {
            func.replace_uses(param, func.edge_args(func.blocks[block].first_incoming)[index]);
        }
        func.remove_params(block, &params);
    }
}
