//! The host functions for counts and frequencies.

use super::{array, edit, intern, read, record, serve};
use gantry_edit::require;
use gantry_plugin_abi::*;
use std::ffi::c_char;

pub extern "C" fn frequencies(function: *const Function) -> FrequencyTable {
    read("frequencies", function, |func, _| func.check_block(func.view.entry).map(|()| func.frequencies().view()))
}

pub extern "C" fn function_counts(function: *const Function) -> FunctionCounts {
    read("function_counts", function, |func, _| Ok(func.counts.function.unwrap_or_default()))
}

pub extern "C" fn set_function_counts(function: *mut Function, counts: *const FunctionCounts) {
    edit("set_function_counts", function, |func, _| {
        func.counts.function = Some(record(counts)?).filter(|counts| counts.hot != 0);
        func.touch();
        Ok(())
    });
}

pub extern "C" fn branch_weights(function: *const Function, branch: Inst) -> List<u64> {
    read("branch_weights", function, |func, _| func.check_inst(branch).map(|()| func.counts.weights(branch).into()))
}

pub extern "C" fn set_branch_weights(function: *mut Function, branch: Inst, weights: *const u64, count: usize) {
    edit("set_branch_weights", function, |func, _| {
        func.check_inst(branch)?;
        let (weights, edges) = (array(weights, count)?.to_vec(), func.inst_edges(branch).len());
        require!(count == 0 || count == edges, "{branch} has {edges} edges, and is given {count} weights");
        func.set_weights(branch, &weights);
        Ok(())
    });
}

pub extern "C" fn call_targets(function: *const Function, call: Inst) -> List<CallTarget> {
    read("call_targets", function, |func, _| func.check_inst(call).map(|()| func.counts.targets(call).into()))
}

pub extern "C" fn set_call_targets(function: *mut Function, call: Inst, targets: *const CallTarget, count: usize) {
    edit("set_call_targets", function, |func, _| {
        func.check_inst(call)?;
        require!(func.op(call).opcode == Opcode::CallIndirect, "{call} is not an indirect call");
        let mut targets: Box<[CallTarget]> = array(targets, count)?.into();
        targets.sort_by_key(|target| std::cmp::Reverse(target.count));
        if targets.is_empty() {
            func.counts.targets.remove(&call);
        } else {
            func.counts.targets.insert(call, targets);
        }
        func.touch();
        Ok(())
    });
}

pub extern "C" fn output_stem() -> *const c_char {
    serve("output_stem", |scope| Ok(intern(&scope.unit().module.output_stem).as_ptr()))
}
