//! What the host does whatever the pipeline, so that no program's meaning depends on a plugin.

mod allocations;
mod fold;
mod inlining;

pub use allocations::answer_allocation_sizes;
pub use inlining::{inline, inline_always, obstacle};

use crate::Error;
use crate::function::{Func, Operands, Table};
use crate::symbols::Symbols;
use crate::unit::Unit;
use fold::{evaluate, fold_branches};
use gantry_ir as ir;
use gantry_plugin_abi::*;
use rayon::prelude::*;

pub const ALWAYS_INLINE: &str = "always-inline";
pub const ANSWER_QUERIES: &str = "answer-queries";
pub const REQUIRED_STEPS: [&str; 2] = [ALWAYS_INLINE, ANSWER_QUERIES];

/// Imports only the functions that the required steps work on, which in most modules are none.
pub fn import_affected(unit: &mut Unit) -> Result<(), Error> {
    let is_always_inlined = |symbol: &ir::Symbol| symbol.function_flags().contains(ir::FunctionFlags::ALWAYS_INLINE);
    let always_inlined: Vec<bool> = unit.module.symbols.iter().map(|(_, symbol)| is_always_inlined(symbol)).collect();
    unit.import(|symbol, body| {
        use ir::Intrinsic::{ConstantP, ObjectSize, VaArgPackLen};
        let mut callees = body.func.params.user_named_funcs().values().filter_map(ir::Callee::from_external_name);
        is_always_inlined(symbol)
            || callees.any(|callee| match callee {
                ir::Callee::Symbol(callee) => always_inlined[callee.as_u32() as usize],
                callee => matches!(callee, ir::Callee::Intrinsic(ConstantP | ObjectSize | VaArgPackLen)),
            })
    })
}

/// Answers `__builtin_constant_p` and `__builtin_object_size` where no pass has.
pub fn answer_queries(unit: &mut Unit) -> Result<(), Error> {
    let mut any_answered = false;
    for symbol in unit.functions() {
        if unit.symbol(symbol).linkage == ir::Linkage::InlineOnly {
            unit.undefine(symbol);
            any_answered = true;
        } else if let Some(mut func) = unit.lend(symbol) {
            any_answered |= answer(&mut func, &unit.symbols());
            unit.put(func);
        }
    }
    if any_answered {
        drop_unused_helpers(unit);
    }
    for func in unit.functions().into_iter().filter_map(|symbol| unit.function(symbol)) {
        let declared = unit.symbol(func.view.symbol);
        if func.summary().needs_call_site {
            let name = declared.name();
            let message = format!(
                "'{name}' uses '__builtin_va_arg_pack' or its length, so every use of it must be a call that is always inlined"
            );
            return Err(Error { message, location: unit.location(declared.position) });
        }
    }
    Ok(())
}

fn answer(func: &mut Func, symbols: &Symbols) -> bool {
    let asks = |func: &Func, question| {
        func.insts.handles().filter(|&inst| func.op(inst).intrinsic() == Some(question)).collect::<Vec<_>>()
    };
    let (sizes, constants) = (asks(func, Intrinsic::ObjectSize), asks(func, Intrinsic::ConstantP));
    let give =
        |func: &mut Func, inst, answer| func.rewrite(inst, Op::iconst(func.op(inst).ty, answer), &Operands::default());
    // Sizes come first, since the C library's headers ask whether those are constant.
    let answers: Vec<i64> = sizes.iter().map(|&inst| object_size(func, inst, symbols)).collect();
    sizes.iter().zip(answers).for_each(|(&inst, size)| give(func, inst, size));
    for &inst in &constants {
        let value = func.args(inst)[0];
        let is_constant = func.definition(value).0.opcode.is_constant() || evaluate(func, value).is_some();
        give(func, inst, is_constant.into());
    }
    let answered = !(sizes.is_empty() && constants.is_empty());
    if answered {
        fold_branches(func);
    }
    answered
}

/// Kinds 0 and 1 ask for an upper bound, and 2 and 3 for a lower; the odd ones are about the closest member.
fn object_size(func: &Func, query: Inst, symbols: &Symbols) -> i64 {
    let kind = evaluate(func, func.args(query)[1]).unwrap_or(0);
    let pointer = func.pointers(symbols).table[func.args(query)[0]];
    let size = match (pointer.kind, pointer.base) {
        _ if kind == 3 => None,
        (ObjectKind::Slot, Value::NONE) => Some(func.slots[Slot(pointer.object)].size.into()),
        (ObjectKind::Symbol, Value::NONE) => {
            let defined = symbols.get(Symbol(pointer.object)).data().filter(|data| data.initializer.is_some());
            defined.map(|data| data.size as i64)
        }
        _ => None,
    };
    let unknown = if kind < 2 { -1 } else { 0 };
    size.map_or(unknown, |size: i64| if (0..=size).contains(&pointer.offset) { size - pointer.offset } else { 0 })
}

/// Drops the inline functions and the compiler's own data that nothing refers to any more. What they refer to need not
/// exist: a header may call a function that is defined nowhere, on a path that it expects to be folded away.
fn drop_unused_helpers(unit: &mut Unit) {
    let is_helper = |symbol: &ir::Symbol| {
        let is_inline = symbol.function().is_some_and(|info| {
            let is_marked = info.flags.intersects(ir::FunctionFlags::ALWAYS_INLINE | ir::FunctionFlags::INLINE_HINT);
            is_marked && info.constructor.is_none() && info.destructor.is_none()
        });
        let may_go = match symbol.linkage {
            ir::Linkage::Private => symbol.data().is_some() && symbol.section.is_none(),
            ir::Linkage::Internal => is_inline,
            linkage => linkage == ir::Linkage::InlineOnly,
        };
        may_go && !symbol.flags.intersects(ir::SymbolFlags::USED | ir::SymbolFlags::RETAIN)
    };
    let mut is_needed: Table<Symbol, bool> = Table::default();
    is_needed.0.extend(unit.all_symbols().map(|symbol| !is_helper(unit.symbol(symbol))));
    let roots: Vec<Symbol> = unit.all_symbols().filter(|&symbol| is_needed[symbol]).collect();
    let add_helpers = |mut found: Vec<Symbol>, &root: &Symbol| {
        unit.for_each_reference(root, |to, _| {
            if !is_needed[to] {
                found.push(to);
            }
        });
        found
    };
    let mut waiting: Vec<Symbol> =
        roots.par_iter().with_min_len(64).fold(Vec::new, add_helpers).flatten_iter().collect();
    while let Some(symbol) = waiting.pop() {
        if !std::mem::replace(&mut is_needed[symbol], true) {
            unit.for_each_reference(symbol, |to, _| {
                if !is_needed[to] {
                    waiting.push(to);
                }
            });
        }
    }
    unit.all_symbols().filter(|&symbol| !is_needed[symbol]).for_each(|symbol| unit.undefine(symbol));
}
