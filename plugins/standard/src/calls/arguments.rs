//! For a static function whose calls are all in sight: moves into it each argument that is the same constant in all of
//! them, and drops the parameters that it does not use.

use super::dead_symbols::has_hidden_uses;
use crate::support::values::*;
use gantry_plugin::*;

pub fn pass() -> Pass {
    Pass::module("constant-arguments", "Propagates constant arguments and removes unused parameters", run)
}

fn run(module: &mut Module) {
    let functions = module.bottom_up();
    let mut calls: Map<Symbol, Vec<(Symbol, Inst)>> = Map::new(module.all().len(), Vec::new());
    for &caller in &functions {
        let Some(f) = module.body(caller) else { continue };
        for inst in f.blocks().flat_map(|block| f.insts(block)) {
            if let Some(Callee::Symbol(callee)) = f.op(inst).callee() {
                calls[callee].push((caller, inst));
            }
        }
    }
    // Callers go first, so that a constant travels all the way down.
    for &callee in functions.iter().rev() {
        if let Some(constants) = constants(module, callee, &calls[callee]) {
            specialize(module, callee, &constants, &calls[callee]);
        }
    }
}

/// For each parameter, the constant that every call passes. `None` if the function has to stay as it is.
fn constants(module: &Module, callee: Symbol, calls: &[(Symbol, Inst)]) -> Option<Vec<Option<Op>>> {
    let (info, body) = (module.info(callee), module.body(callee)?);
    let is_fixed =
        FunctionFlags::VARIADIC | FunctionFlags::NO_IPA | FunctionFlags::NAKED | FunctionFlags::CALLS_RETURNS_TWICE;
    let signature = body.signature(body.own_signature());
    let is_plain = signature.params.iter().all(|param| param.purpose == Purpose::Normal);
    if !info.linkage.is_local()
        || has_hidden_uses(info)
        || info.function_flags.intersects(is_fixed)
        || !is_plain
        || module.usage(callee).addresses > 0
    {
        return None;
    }
    let (params, mut constants) = (body.params(body.entry()), None::<Vec<Option<Op>>>);
    // A recursion may only hand on what the other calls pass, so those come first.
    let (recursive, others): (Vec<_>, Vec<_>) = calls.iter().partition(|(caller, _)| *caller == callee);
    for &(caller, call) in others.into_iter().chain(recursive) {
        let f = module.body(caller)?;
        if f.opcode(call) != Opcode::Call || f.signature(f.op(call).signature()?) != signature {
            return None;
        }
        let portable = |&arg: &Value| portable(f, arg);
        let known = constants.get_or_insert_with(|| f.args(call).iter().map(portable).collect());
        for ((known, arg), param) in known.iter_mut().zip(f.args(call)).zip(params) {
            if (caller != callee || arg != param) && *known != portable(arg) {
                *known = None;
            }
        }
    }
    constants
}

/// A literal that means the same in any function. The other kinds name entries of the function's own tables.
pub(super) fn portable(f: &Function, value: Value) -> Option<Op> {
    literal(f, value).filter(|op| op.constant().is_none() && op.slot().is_none())
}

fn specialize(module: &mut Module, callee: Symbol, constants: &[Option<Op>], calls: &[(Symbol, Inst)]) {
    let Some(is_kept) = module.edit(callee, |f, _| drop_params(f, constants)).flatten() else { return };
    for &(caller, call) in calls {
        module.edit(caller, |f, _| {
            let (op, facts) = (f.op(call), f.facts(call));
            let (args, signature) = (kept(f.args(call), &is_kept), narrowed(f, op.signature()?, &is_kept));
            Some(f.rewrite(call).with_facts(facts).inst(Op::call(Callee::Symbol(callee), signature, op.ty), &args))
        });
    }
}

/// Says which parameters are left, unless all are.
fn drop_params(f: &mut Function, constants: &[Option<Op>]) -> Option<Vec<bool>> {
    let (entry, params) = (f.entry(), Values::from_slice(f.params(f.entry())));
    for (&param, &constant) in params.iter().zip(constants) {
        if let Some(op) = constant {
            let value = f.at_start(entry).value(op, &[]);
            f.replace_uses(param, value);
            count(c"constants", 1);
        }
    }
    let is_kept: Vec<bool> = params.iter().map(|&param| f.use_count(param) > 0).collect();
    let unused: Values = params.iter().copied().filter(|&param| f.use_count(param) == 0).collect();
    if unused.is_empty() {
        return None;
    }
    remark(
        RemarkKind::Passed,
        f.symbols().info(f.symbol()).position,
        format_args!("parameters of '{}' removed: {}", f.name(), unused.len()),
    );
    count(c"parameters", unused.len());
    let was_restrict =
        (0..params.len().min(64)).filter(|&index| is_kept[index]).map(|index| f.restrict_parameters() >> index & 1);
    let restrict = was_restrict.enumerate().map(|(index, bit)| bit << index).sum();
    let signature = narrowed(f, f.own_signature(), &is_kept);
    f.remove_params(&unused);
    f.set_signature(signature, restrict);
    Some(is_kept)
}

fn kept<T: Copy>(items: &[T], is_kept: &[bool]) -> Vec<T> {
    items.iter().zip(is_kept).filter(|(_, is_kept)| **is_kept).map(|(&item, _)| item).collect()
}

fn narrowed(f: &mut Function, signature: Signature, is_kept: &[bool]) -> Signature {
    let old = f.signature(signature);
    let (convention, params, results) = (old.convention, kept(old.params, is_kept), old.results.to_vec());
    f.add_signature(convention, &params, &results)
}
