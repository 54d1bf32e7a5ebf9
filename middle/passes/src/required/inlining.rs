//! Which calls can be inlined, and the inlining of those that must be.

use super::drop_unused_helpers;
use super::fold::fold_branches;
use crate::Error;
use crate::analysis::CallGraph;
use crate::function::Func;
use crate::function::numbers::symbol_id;
use crate::symbols::Symbols;
use crate::unit::Unit;
use gantry_ir::{self as ir, FunctionFlags as Flags};
use gantry_plugin_abi::{Block, Callee, Inst, Opcode, Purpose, Symbol};
use std::ffi::CStr;

/// What a function may grow to through `always_inline`, which doubles at each level of a careless nest.
const MAX_SIZE: u32 = 4_000_000;

/// The end of the name of a local copy of an inline definition, whose external one has the name without it.
const LOCAL_COPY: &str = ".inline";

pub fn obstacle(caller: &Func, call: Inst, callee: &Func, symbols: &Symbols) -> Option<&'static CStr> {
    let declared = symbols.get(callee.view.symbol);
    let (flags, summary) = (declared.function_flags(), callee.summary());
    let is_optional = !flags.contains(Flags::ALWAYS_INLINE);
    let features = |func: &Func| symbols.get(func.view.symbol).function().map_or(&[][..], |info| &info.features);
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
        (flags.contains(Flags::LABELS_ESCAPE), c"static data holds the addresses of its labels"),
        (summary.starts_va_list, c"it reads a variable argument list"),
        // Their padding on the stack was chosen for their places in this call.
        (
            summary.needs_call_site && extra.iter().any(|param| param.purpose == Purpose::StructArgument),
            c"it would forward arguments that are passed in memory",
        ),
        (is_optional && flags.intersects(Flags::NO_INLINE | Flags::NO_IPA), c"it is marked noinline"),
        (is_optional && can_be_replaced, c"another definition may replace it when the program is linked"),
        (is_optional && summary.allocates, c"it uses alloca or a variable-length array"),
        (is_optional && summary.inspects_frame, c"it inspects its own stack frame"),
        (
            is_optional && features(callee).iter().any(|feature| !features(caller).contains(feature)),
            c"it needs CPU features that the caller lacks",
        ),
    ];
    obstacles.into_iter().find_map(|(applies, reason)| applies.then_some(reason))
}

/// Gives the block that follows the inlined body, and the flags that the caller must take on.
pub fn inline(caller: &mut Func, call: Inst, callee: &Func, symbols: &Symbols) -> (Block, Flags) {
    let pointers = (callee.view.restrict_parameters != 0).then(|| callee.pointers(symbols));
    let rest = caller.inline(call, callee, pointers);
    (rest, symbols.get(callee.view.symbol).function_flags() & Flags::STACK_PROTECTOR)
}

pub fn inline_always(unit: &mut Unit) -> Result<(), Error> {
    let must_inline = |unit: &Unit, symbol| unit.symbol(symbol).function_flags().contains(Flags::ALWAYS_INLINE);
    if !unit.functions().into_iter().any(|symbol| must_inline(unit, symbol)) {
        return Ok(());
    }
    for symbol in CallGraph::of_calls(unit, |callee| must_inline(unit, callee)).order {
        let Some(mut func) = unit.lend(symbol) else { continue };
        // Last first, so that splitting a block at a call never moves the same instruction twice.
        let calls = func.insts.handles().rev().filter_map(|inst| match func.op(inst).callee() {
            Some(Callee::Symbol(callee)) if must_inline(unit, callee) => Some((inst, callee)),
            _ => None,
        });
        let calls: Vec<_> = calls.collect();
        for &(call, callee) in &calls {
            inline_or_call(unit, &mut func, call, callee)?;
        }
        if !calls.is_empty() {
            fold_branches(&mut func);
        }
        func.publish();
        unit.put(func);
    }
    drop_unused_helpers(unit);
    Ok(())
}

/// A call that cannot be inlined stays a call, where there is something to call.
fn inline_or_call(unit: &mut Unit, caller: &mut Func, call: Inst, symbol: Symbol) -> Result<(), Error> {
    let Some(callee) = unit.function(symbol) else { return Ok(()) };
    let name = unit.symbol(symbol).name();
    let refuse = |reason: &str| Error {
        message: format!("cannot inline '{name}', which is marked 'always_inline': {reason}"),
        location: unit.location(caller.facts[call].position),
    };
    if caller.view.size + callee.view.size > MAX_SIZE {
        return Err(refuse(&format!("the caller would have more than {MAX_SIZE} instructions")));
    }
    match obstacle(caller, call, callee, &unit.symbols()) {
        None => {
            let (_, gained) = inline(caller, call, callee, &unit.symbols());
            unit.module.symbols[symbol_id(caller.view.symbol)]
                .function_mut()
                .into_iter()
                .for_each(|info| info.flags |= gained);
        }
        Some(reason) if callee.summary().needs_call_site && unit.symbol(symbol).linkage.is_local() => {
            let external = name.strip_suffix(LOCAL_COPY).ok_or_else(|| refuse(&reason.to_string_lossy()))?;
            let mut declaration =
                ir::Symbol::new(external, ir::Linkage::External, ir::SymbolKind::Function(Default::default()));
            declaration.flags = ir::SymbolFlags::INTERPOSABLE;
            caller.insts[call].op.entity = unit.add_symbol(declaration).0;
        }
        Some(_) => {}
    }
    Ok(())
}
