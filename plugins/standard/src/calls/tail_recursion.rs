//! Turns a function's calls to itself into a loop, where it returns their result as it is, or after one addition or
//! multiplication, which the loop then accumulates.

use super::tail::*;
use crate::support::values::*;
use gantry_plugin::*;

pub fn pass() -> Pass {
    Pass::function("tail-recursion", "Turns recursion into loops", run).parallel()
}

struct Recursion {
    call: Inst,
    /// The operation that is applied to the result, and its other operand.
    pending: Option<(Opcode, Value)>,
}

fn run(f: &mut Function, module: &Module) {
    let mut found: Vec<Recursion> = f.blocks().filter_map(|block| recursion(f, block)).collect();
    let info = module.info(f.symbol());
    // In an inline definition the function's name means the external one.
    if found.is_empty() || !info.is_final() || info.linkage == Linkage::InlineOnly || !can_give_up_frame(f) {
        return;
    }
    let operation = found.iter().find_map(|recursion| Some(recursion.pending?.0));
    found.retain(|recursion| recursion.pending.is_none_or(|(opcode, _)| Some(opcode) == operation));
    let (header, accumulator) = add_entry(f, operation);
    for Recursion { call, pending } in &found {
        let mut args = Values::from_slice(f.args(*call));
        args.extend(accumulator.map(|so_far| match *pending {
            Some((opcode, operand)) => {
                let operand = literal(f, operand).map_or(operand, |op| f.before(*call).value(op, &[]));
                f.before(*call).value(opcode, &[so_far, operand])
            }
            None => so_far,
        }));
        f.remark(*call, "turned a recursive call into a loop");
        let jump = f.before(*call).jump(header, &args);
        remove_after(f, jump);
    }
    f.remove_unreachable_blocks();
    if let Some((opcode, so_far)) = operation.zip(accumulator) {
        for last in f
            .blocks()
            .map(|block| f.terminator(block))
            .filter(|&last| f.opcode(last) == Opcode::Return)
            .collect::<Vec<_>>()
        {
            let result = f.args(last)[0];
            let total = f.before(last).value(opcode, &[so_far, result]);
            f.set_arg(last, 0, total);
        }
    }
    count(c"calls", found.len());
}

fn recursion(f: &Function, block: Block) -> Option<Recursion> {
    let last = last_work(f, block)?;
    let (call, pending) = match (f.opcode(last), f.args(last)) {
        (opcode @ (Opcode::Iadd | Opcode::Imul), &[a, b]) if is_word(f.op(last).ty) && a != b => {
            let call = std::iter::successors(f.previous_inst(last), |&inst| f.previous_inst(inst))
                .find(|&inst| !is_idle(f, inst))?;
            let operand = [(a, b), (b, a)].into_iter().find(|&(result, _)| f.def(result) == Some(call))?.1;
            (Some(call).filter(|&call| f.results(call).len() == 1)?, Some((opcode, operand)))
        }
        _ => (last, None),
    };
    let own_call = Op::call(Callee::Symbol(f.symbol()), f.own_signature(), f.op(call).ty);
    (f.op(call) == own_call && returned_from(f, f.next_inst(last)?, 3)?.into_iter().eq(f.results(last)))
        .then_some(Recursion { call, pending })
}

/// Puts a new entry ahead of the old one, and gives the old one with its parameter for the accumulated value.
fn add_entry(f: &mut Function, operation: Option<Opcode>) -> (Block, Option<Value>) {
    let (header, entry) = (f.entry(), f.add_block());
    f.move_block(entry, Block::NONE);
    let mut args: Values =
        Values::from_slice(f.params(header)).into_iter().map(|param| f.add_param(entry, f.ty(param))).collect();
    let accumulator = operation.map(|opcode| {
        let ty = f.signature(f.own_signature()).results[0].ty;
        args.push(f.at_end(entry).iconst(ty, (opcode == Opcode::Imul).into()));
        f.add_param(header, ty)
    });
    f.at_end(entry).jump(header, &args);
    // The promise of `restrict` holds for one call, and the loop is many.
    f.set_signature(f.own_signature(), 0);
    (header, accumulator)
}
