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
    let fold = |a: i64, b: i64| Some(op.fold(func.ty(args[0]), a.into(), b.into())? as i64);
    match (op.opcode, args) {
        (Opcode::Iconst, _) => Some(op.imm),
        (Opcode::Select, &[condition, then, otherwise]) => {
            let chosen = if of(condition)? != 0 { then } else { otherwise };
            of(chosen)
        }
        (opcode, _) if opcode.is_call() || opcode.address_index().is_some() => None,
        (Opcode::Band | Opcode::Imul, &[a, b]) => match (of(a), of(b)) {
            (Some(0), _) | (_, Some(0)) => Some(0),
            (a, b) => fold(a?, b?),
        },
        (_, &[a]) => fold(of(a)?, 0),
        (_, &[a, b]) => fold(of(a)?, of(b)?),
        _ => None,
    }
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
