//! Which calls can be inlined, and the inlining of those that must be.

use super::drop_unused_helpers;
use super::fold::fold_branches;
use crate::Error;
use crate::analysis::CallGraph;
use crate::function::Func;
use crate::parallel::largest_first;
use crate::symbols::{Symbols, declaration};
use crate::unit::Unit;
use crate::work::Work;
use gantry_ir::{self as ir, FunctionFlags as Flags};
use gantry_plugin_abi::{AccessType, Block, Callee, Inst, Opcode, Purpose, Symbol};
use std::ffi::CStr;

/// What a function may grow to through `always_inline`, which doubles at each level of a careless nest.
const MAX_SIZE: u32 = 2_000_000;

/// The end of the name of a local copy of an inline definition, whose external one has the name without it.
const LOCAL_COPY: &str = ".inline";

pub fn obstacle(caller: &Func, call: Inst, callee: &Func, symbols: &Symbols) -> Option<&'static CStr> {
    let declared = symbols.get(callee.view.symbol);
    let (flags, summary) = (declared.function_flags(), callee.summary());
    let is_optional = !flags.contains(Flags::ALWAYS_INLINE);
    let features = |func: &Func| symbols.get(func.view.symbol).function().map_or(&[][..], |info| &info.features);
    let caller_flags = symbols.get(caller.view.symbol).function_flags();
    let home = symbols.get(caller.view.symbol).home;
    let can_be_replaced = declared.linkage == ir::Linkage::Weak
        || declared.flags.contains(ir::SymbolFlags::INTERPOSABLE) && declared.linkage != ir::Linkage::InlineOnly;
    let Some(extra) = caller.extra_parameters(call, callee) else {
        return Some(c"the call does not match its definition");
    };
    let obstacles = [
        (caller.op(call).opcode != Opcode::Call || summary.has_tail_calls, c"a tail call is involved"),
        (flags.contains(Flags::NAKED), c"it is naked"),
        (
            flags.intersects(Flags::RETURNS_TWICE | Flags::CALLS_RETURNS_TWICE),
            c"it calls a function that returns twice",
        ),
        (flags.contains(Flags::LABELS_ESCAPE), c"the addresses of its labels are taken"),
        (summary.starts_va_list, c"it reads a variable argument list"),
        // Their padding on the stack was chosen for their places in this call.
        (
            summary.needs_call_site && extra.iter().any(|param| param.purpose == Purpose::StructArgument),
            c"it would forward arguments that are passed in memory",
        ),
        (is_optional && flags.intersects(Flags::NO_INLINE | Flags::NO_IPA), c"it is marked noinline"),
        (is_optional && can_be_replaced, c"another definition may replace it when the program is linked"),
        (
            declared.home.conventions != home.conventions && declared.home.file != 0 && home.file != 0,
            c"its file was compiled with other options",
        ),
        (
            is_optional
                && (declared.flags ^ symbols.get(caller.view.symbol).flags)
                    .contains(ir::SymbolFlags::NEEDS_ADDRESS_CHECKS),
            c"-fsanitize=address applies to only one of the two functions",
        ),
        (is_optional && summary.allocates, c"it uses alloca or a variable-length array"),
        (is_optional && summary.inspects_frame, c"it inspects its own stack frame"),
        (is_optional && needs_more(features(callee), features(caller)), c"it needs CPU features that the caller lacks"),
        (
            is_optional && flags.contains(Flags::STACK_PROTECTOR) && caller_flags.contains(Flags::NO_STACK_PROTECTOR),
            c"it would lose its stack protector",
        ),
        (
            is_optional && float_rules_for_both(caller_flags, callee, symbols) != caller_flags,
            c"it has stricter rules for floating point",
        ),
    ];
    obstacles.into_iter().find_map(|(applies, reason)| applies.then_some(reason))
}

/// Each list says how a function's features differ from the module's.
fn needs_more(callee: &[String], caller: &[String]) -> bool {
    let is_removal = |feature: &&String| feature.starts_with("no-");
    let mut added = callee.iter().filter(|feature| !is_removal(feature));
    let mut removed = caller.iter().filter(is_removal);
    added.any(|feature| !caller.contains(feature)) || removed.any(|feature| !callee.contains(feature))
}

/// A caller's flags once it also keeps the callee's rules for floating point.
fn float_rules_for_both(caller: Flags, callee: &Func, symbols: &Symbols) -> Flags {
    const LICENCES: Flags = Flags::FAST_MATH.union(Flags::NO_TRAPPING_MATH).union(Flags::FUSED_MATH);
    const DEMANDS: Flags = Flags::ROUNDING_MATH.union(Flags::SIGNALING_NANS);
    if !callee.summary().computes_with_floats {
        return caller;
    }
    let rules = symbols.get(callee.view.symbol).function_flags();
    let withheld = LICENCES - rules;
    (caller - withheld) | (rules & DEMANDS)
}

/// Gives the block that follows the inlined body, and the flags that the caller must have from here on.
pub fn inline(caller: &mut Func, call: Inst, callee: &Func, symbols: &Symbols) -> (Block, Flags) {
    // A scope serves the callee's loops. Without one, its start would only be in the way of the caller's.
    let needs_scope =
        callee.view.restrict_parameters != 0 && callee.summary().stores && callee.loops().loops.count() > 0;
    let pointers = needs_scope.then(|| callee.pointers(symbols));
    let first_copy = caller.insts.count();
    let rest = caller.inline(call, callee, pointers);
    let [own_file, other_file] = [caller.view.symbol, callee.view.symbol].map(|symbol| symbols.get(symbol).home.file);
    if own_file != other_file {
        // Files often see one object through types that C does not let them mix, and only the call makes that work.
        caller.facts.0[first_copy..].iter_mut().for_each(|facts| facts.access = AccessType::default());
    }
    let [own, inlined] = [caller.view.symbol, callee.view.symbol].map(|symbol| symbols.get(symbol).function_flags());
    // What was asked for a function's code holds for any function that the code moves into.
    let mut inherited = Flags::NO_LOOP_CALLS | Flags::NO_SIBLING_CALLS | Flags::KEEPS_STORES;
    inherited.set(Flags::STACK_PROTECTOR, !own.contains(Flags::NO_STACK_PROTECTOR));
    (rest, float_rules_for_both(own, callee, symbols) | (inlined & inherited))
}

pub fn inline_always(unit: &mut Unit) -> Result<(), Error> {
    if !unit.functions().into_iter().any(|symbol| must_inline(unit, symbol)) {
        return Ok(());
    }
    for wave in CallGraph::of_calls(unit, |callee| must_inline(unit, callee)).waves() {
        let mut jobs: Vec<_> =
            wave.into_iter().filter_map(|symbol| Some((Work::new(unit.lend(symbol)?), Ok(())))).collect();
        largest_first(
            &mut jobs,
            |(work, _)| work.function().view.size as usize,
            |(work, result)| *result = inline_calls(unit, work),
        );
        let first_added = unit.module.symbols.len();
        for (mut work, result) in jobs {
            result?;
            work.commit_symbols(unit, first_added);
            work.give_back(unit);
        }
    }
    drop_unused_helpers(unit);
    Ok(())
}

fn must_inline(unit: &Unit, symbol: Symbol) -> bool {
    unit.symbol(symbol).function_flags().contains(Flags::ALWAYS_INLINE)
}

fn inline_calls(unit: &Unit, work: &mut Work) -> Result<(), Error> {
    let edits = work.function().view.edits;
    // Last first, so that splitting a block at a call never moves the same instruction twice.
    for call in work.function().insts.handles().rev() {
        if let Some(Callee::Symbol(symbol)) = work.function().op(call).callee()
            && let Some(callee) = unit.function(symbol).filter(|_| must_inline(unit, symbol))
        {
            inline_or_call(unit, work, call, callee)?;
        }
    }
    let func = work.function_mut();
    if func.view.edits != edits {
        fold_branches(func);
        func.compact_if_sparse();
        func.publish();
    }
    Ok(())
}

/// A call that cannot be inlined stays a call, where there is something to call.
fn inline_or_call(unit: &Unit, work: &mut Work, call: Inst, callee: &Func) -> Result<(), Error> {
    let (declared, position) = (unit.symbol(callee.view.symbol), work.function().facts[call].position);
    let refuse = |reason: &str| Error {
        message: format!("cannot inline '{}', which is marked 'always_inline': {reason}", declared.name()),
        location: unit.location(position),
    };
    if work.function().view.size + callee.view.size > MAX_SIZE {
        return Err(refuse(&format!("the caller would have more than {MAX_SIZE} instructions")));
    }
    match obstacle(work.function(), call, callee, &unit.symbols()) {
        None => {
            let (_, flags) = work.edit_with_symbols(unit, |caller, symbols| inline(caller, call, callee, symbols));
            work.set_flags(unit, flags);
        }
        Some(reason) if callee.summary().needs_call_site && declared.linkage.is_local() => {
            let name = declared.name().strip_suffix(LOCAL_COPY).ok_or_else(|| refuse(&reason.to_string_lossy()))?;
            let external = work.add_symbol(unit, declaration(name, ir::SymbolKind::Function(Default::default())));
            work.function_mut().insts[call].op.entity = external.0;
        }
        Some(_) => {}
    }
    Ok(())
}
