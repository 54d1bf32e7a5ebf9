//! Marks the calls that the back end may turn into jumps, and gives each a return of its own.

use super::tail::*;
use crate::support::values::*;
use gantry_plugin::*;

pub fn pass() -> Pass {
    Pass::function("sibling-calls", "Marks calls that can become jumps", run).parallel()
}

fn run(f: &mut Function, _: &Module) {
    let calls: Vec<Inst> =
        f.blocks().filter_map(|block| last_work(f, block)).filter(|&inst| is_tail_call(f, inst)).collect();
    if calls.is_empty() || !can_give_up_frame(f) {
        return;
    }
    for &call in &calls {
        let (block, position) = (f.block_of(call), f.facts(call).position);
        let results: Values = f.results(call).take(f.signature(f.own_signature()).results.len()).collect();
        remove_after(f, call);
        f.at_end(block).with_facts(Facts { position, ..Facts::default() }).ret(&results);
        f.set_inst_flags(call, f.inst_flags(call) | InstFlags::SIBLING_CALL);
        f.remark(call, "the call can be a jump");
    }
    f.remove_unreachable_blocks();
    count(c"marked", calls.len());
}

fn is_tail_call(f: &Function, call: Inst) -> bool {
    let op = f.op(call);
    let is_function = op.opcode == Opcode::CallIndirect || (op.opcode == Opcode::Call && op.symbol().is_some());
    let Some(signature) = op.signature().filter(|&signature| is_function && has_plain_params(f, signature)) else {
        return false;
    };
    let (own, called) = (f.signature(f.own_signature()), f.signature(signature));
    let returns_alike =
        f.inst_flags(call).contains(InstFlags::X87_RESULT) == f.flags().contains(FunctionFlags::X87_RESULT);
    own.convention == called.convention
        && returns_alike
        && (own.results.is_empty() || own.results == called.results)
        && f.next_inst(call)
            .and_then(|next| returned_from(f, next, 3))
            .is_some_and(|values| values.into_iter().eq(f.results(call).take(own.results.len())))
}
