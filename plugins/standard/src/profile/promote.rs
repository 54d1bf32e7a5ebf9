//! Call promotion: `p(x)` becomes `p == f ? f(x) : p(x)` where a profile shows that it mostly calls `f`, which can then
//! be inlined.

use crate::support::values::Values;
use gantry_plugin::*;
use rustc_hash::FxHashMap;

/// A target is tested for if it has one in so many of the calls that are left, and one in so many of all.
const LEAST_SHARE: u64 = 3;
const LEAST_SHARE_OF_ALL: u64 = 10;
const MOST_TESTS: usize = 3;

pub fn pass() -> Pass {
    Pass::module("promote-calls", "Calls the usual target of an indirect call directly", run).int_option(
        "size",
        400,
        "the most instructions in a target that is worth a test",
    )
}

fn run(module: &mut Module) {
    let limit = module.int_option("size").max(0) as usize;
    let (mut callers, mut by_id) = (Vec::new(), FxHashMap::default());
    for symbol in module.functions() {
        let Some((f, counts)) = module.body(symbol).and_then(|f| Some((f, f.counts()?))) else { continue };
        let flags = f.flags();
        callers.extend((!flags.contains(FunctionFlags::UNOPTIMIZED)).then_some(symbol));
        let is_inlinable = f.size() <= limit && !flags.intersects(FunctionFlags::NO_INLINE | FunctionFlags::VARIADIC);
        // A copy of a function has its id, and comes later.
        if counts.id != 0 && is_inlinable && module.info(symbol).is_final() {
            by_id.entry(counts.id).or_insert(symbol);
        }
    }
    for symbol in callers.into_iter().filter(|_| !by_id.is_empty()) {
        module.edit(symbol, |f, module| {
            let mut calls = f.all_insts();
            calls.retain(|&inst| f.opcode(inst) == Opcode::CallIndirect && !f.call_targets(inst).is_empty());
            if !calls.is_empty() {
                let frequencies = f.frequencies();
                calls.retain(|&call| frequencies.is_hot(f.block_of(call)));
                calls.into_iter().for_each(|call| promote(f, module, call, &by_id));
            }
        });
    }
}

fn promote(f: &mut Function, module: &Module, call: Inst, by_id: &FxHashMap<u64, Symbol>) {
    let mut targets = f.call_targets(call).to_vec();
    let total = |targets: &[CallTarget]| targets.iter().fold(0u64, |sum, target| sum.saturating_add(target.count));
    let least_of_all = total(&targets).div_ceil(LEAST_SHARE_OF_ALL);
    for _ in 0..MOST_TESTS {
        let left = total(&targets);
        let least = left.div_ceil(LEAST_SHARE).max(least_of_all);
        let usual = |(index, target): (usize, &CallTarget)| {
            let callee = *by_id.get(&target.id).filter(|_| target.count >= least)?;
            fits(f, call, module.body(callee)?).then_some((index, callee))
        };
        let Some((index, callee)) = targets.iter().enumerate().find_map(usual) else { break };
        let taken = targets.remove(index).count;
        let percent = 100.0 * taken as f64 / left as f64;
        f.remark(
            call,
            format_args!("'{}' is called directly, as the target of {percent:.0}% of the calls", module.name(callee)),
        );
        // The indirect call is for whatever the training did not see, so it is never impossible.
        add_direct_call(f, call, callee, [taken, (left - taken).max(1)]);
        f.set_call_targets(call, &targets);
        count(c"promoted", 1);
    }
}

fn fits(f: &Function, call: Inst, callee: &Function) -> bool {
    let Some(passed) = f.op(call).signature().map(|signature| f.signature(signature)) else { return false };
    let expected = callee.signature(callee.own_signature());
    let is_plain = !f.inst_flags(call).intersects(InstFlags::RETURNS_TWICE | InstFlags::VARIADIC_CALL);
    is_plain
        && (passed.convention, passed.params, passed.results)
            == (expected.convention, expected.params, expected.results)
}

fn add_direct_call(f: &mut Function, call: Inst, callee: Symbol, weights: [u64; 2]) {
    let (start, args) = (f.block_of(call), Values::from_slice(f.args(call)));
    let indirect = f.split_block(call);
    let rest = f.split_block(f.next_inst(call).expect("a call does not end its block"));
    let direct = f.add_block_after(start);

    let (op, mut facts) = (f.op(call), f.facts(call));
    facts.flags -= InstFlags::SIBLING_CALL;
    f.set_facts(call, facts);
    facts.flags -= InstFlags::UNTRACKED;
    let direct_op = Op::call(Callee::Symbol(callee), op.signature().unwrap_or_default(), op.ty);
    let copy = f.at_end(direct).with_facts(facts).inst(direct_op, &args[1..]);
    let results: Values = f.results(copy).collect();
    f.at_end(direct).jump(rest, &results);
    for result in f.results(call) {
        let param = f.add_param(rest, f.ty(result));
        f.replace_uses(result, param);
        f.add_edge_arg(f.edge(f.terminator(indirect), 0), result);
    }

    let branch = f.terminator(start);
    let address = f.before(branch).symbol_addr(callee, 0);
    let is_usual = f.before(branch).icmp(IntCC::Eq, args[0], address);
    f.rewrite(branch).brif(is_usual, (direct, &[]), (indirect, &[]));
    f.set_weights(branch, &weights);
}
