//! Inlines a small recursive function into itself, so that one call does the work of several levels.

use super::base_case::BaseCase;
use crate::support::target::scale_growth;
use crate::support::values::*;
use gantry_plugin::copies::can_copy;
use gantry_plugin::*;

/// Each round doubles the function.
const MOST_ROUNDS: usize = 3;

pub fn pass() -> Pass {
    Pass::with_state("inline-recursion", "Inlines small recursive functions into themselves", |options| {
        let limit = options.int_option("size").max(0) as usize;
        move |f: &mut Function, module: &Module| run(f, module, scale_growth(f, limit))
    })
    .int_option("size", 160, "the most instructions that the function may grow to")
    .parallel()
}

fn run(f: &mut Function, module: &Module, limit: usize) {
    let info = module.info(f.symbol());
    // In an inline definition the function's name means the external one.
    if f.size() > 2 * limit
        || !info.is_final()
        || info.linkage == Linkage::InlineOnly
        || info.function_flags.intersects(FunctionFlags::COLD | FunctionFlags::NO_RETURN)
    {
        return;
    }
    if f.counts().is_some_and(|counts| counts.entry < counts.hot) {
        return;
    }
    let edits = f.edits();
    for round in 0..MOST_ROUNDS {
        let Some(call) = shallowest_call(f) else { break };
        if let Some(why) = objection(f, limit).or_else(|| f.inline_obstacle(call)) {
            if round == 0 {
                f.missed(call, format_args!("'{}' is not inlined into itself: {why}", f.name()));
            }
            break;
        }
        f.remark(call, format_args!("inlined '{}' into itself", f.name()));
        f.inline_call(call);
        count(c"inlined", 1);
    }
    if let Some(base_case) = BaseCase::of(f).filter(|_| f.edits() != edits) {
        let calls: Vec<Inst> = f.all_insts().into_iter().filter(|&inst| is_own_call(f, inst)).collect();
        count(c"guarded", calls.into_iter().filter_map(|call| base_case.guard(f, call)).count());
    }
}

/// The calls that inlining brings have higher handles than those that were there.
fn shallowest_call(f: &Function) -> Option<Inst> {
    let warm = f.blocks().filter(|&block| !f.is_cold(block)).flat_map(|block| f.insts(block));
    warm.filter(|&inst| is_own_call(f, inst)).min()
}

fn is_own_call(f: &Function, inst: Inst) -> bool {
    f.opcode(inst) == Opcode::Call && f.op(inst).symbol() == Some(f.symbol())
}

fn objection(f: &Function, limit: usize) -> Option<&'static str> {
    let insts = || f.blocks().flat_map(|block| f.insts(block));
    let calls_another = |inst: Inst| is_real_call(f, inst) && !is_own_call(f, inst);
    let (loops, recurses) = (f.loops(), |&block: &Block| f.insts(block).any(|inst| is_own_call(f, inst)));
    if insts().any(|inst| f.opcode(inst) == Opcode::StackAddr) {
        Some("a deep recursion would need much more stack")
    } else if insts().any(calls_another) {
        Some("it calls other functions too")
    } else if loops.all().any(|id| !loops.blocks(id).iter().any(recurses)) {
        Some("its time goes to a loop")
    } else {
        let doubled = 2 * insts().map(|inst| cost(f, inst)).sum::<usize>();
        (doubled > limit || !f.blocks().all(|block| can_copy(f, block))).then_some("it is too large")
    }
}
