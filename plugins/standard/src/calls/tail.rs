//! Finding the calls after which a function only returns.

use crate::support::values::*;
use gantry_plugin::*;

/// Whether an instruction does nothing that a return would not do anyway.
pub fn is_idle(f: &Function, inst: Inst) -> bool {
    is_literal(f.opcode(inst)) || f.op(inst).intrinsic() == Some(Intrinsic::LifetimeEnd)
}

/// The values that the function returns if, from `first` on, it does nothing else.
pub fn returned_from(f: &Function, first: Inst, depth: u32) -> Option<Values> {
    let last = std::iter::successors(Some(first), |&inst| f.next_inst(inst)).find(|&inst| !is_idle(f, inst))?;
    match f.opcode(last) {
        Opcode::Return => Some(Values::from_slice(f.args(last))),
        Opcode::Jump if depth > 0 => {
            let (edge, next) = (f.edge(last, 0), f.edge_to(f.edge(last, 0)));
            let passed = |value: Value| {
                f.param_of(value)
                    .filter(|&(block, _)| block == next)
                    .map_or(value, |(_, index)| f.edge_args(edge)[index])
            };
            Some(returned_from(f, f.first_inst(next)?, depth - 1)?.into_iter().map(passed).collect())
        }
        _ => None,
    }
}

/// The last instruction of a block that is neither idle nor its terminator.
pub fn last_work(f: &Function, block: Block) -> Option<Inst> {
    f.insts_backward(block).skip(1).find(|&inst| !is_idle(f, inst))
}

/// Whether a callee can have no pointer into this function's frame, and the frame needs nothing done at its end.
pub fn can_give_up_frame(f: &Function) -> bool {
    if f.flags().contains(FunctionFlags::NO_SIBLING_CALLS) {
        return false;
    }
    let needs_frame = FunctionFlags::VARIADIC | FunctionFlags::CALLS_RETURNS_TWICE | FunctionFlags::STACK_PROTECTOR;
    if f.flags().intersects(needs_frame) || !has_plain_params(f, f.own_signature()) {
        return false;
    }
    let mut aliasing = None;
    f.blocks().flat_map(|block| f.insts(block)).all(|inst| match f.opcode(inst) {
        Opcode::StackAddr => aliasing.get_or_insert_with(|| f.aliasing()).pointer(f.result(inst)).is_private,
        Opcode::GetFramePointer | Opcode::GetStackPointer => false,
        _ => f.op(inst).intrinsic() != Some(Intrinsic::Alloca),
    })
}

pub fn has_plain_params(f: &Function, signature: Signature) -> bool {
    f.signature(signature).params.iter().all(|param| param.purpose == Purpose::Normal)
}

/// Removes the instructions that follow one in its block.
pub fn remove_after(f: &mut Function, inst: Inst) {
    while let Some(next) = f.next_inst(inst) {
        f.remove_inst(next);
    }
}
