//! The host functions that analyse.

use super::{misuse, read, record, serve};
use gantry_edit::{analysis, require};
use gantry_plugin_abi::*;
use std::cell::RefCell;

pub extern "C" fn effects(function: *const Function, inst: Inst) -> Effects {
    read("effects", function, |func, scope| {
        require!(inst.index() < func.insts.count(), "the handle {inst} is not one of this function's");
        Ok(analysis::effects(func, inst, &scope.symbols()))
    })
}

pub extern "C" fn precedes(function: *const Function, first: Inst, second: Inst) -> bool {
    read("precedes", function, |func, _| {
        func.check_inst(first).and(func.check_inst(second))?;
        require!(func.insts[first].block == func.insts[second].block, "{first} and {second} are in different blocks");
        Ok(func.precedes(first, second))
    })
}

pub extern "C" fn dominators(function: *const Function) -> DominatorTree {
    read("dominators", function, |func, _| Ok(func.dominators().view()))
}

pub extern "C" fn loops(function: *const Function) -> LoopForest {
    read("loops", function, |func, _| Ok(func.loops().view()))
}

pub extern "C" fn pointers(function: *const Function) -> List<Pointer> {
    let (table, exceeds_budget) = read("pointers", function, |func, scope| {
        let pointers = func.pointers(&scope.symbols());
        Ok((pointers.table.list(), pointers.exceeds_budget))
    });
    if exceeds_budget {
        let message = c"pointers that pass between blocks may point anywhere: following them exceeds the budget";
        super::reports::remark(RemarkKind::Missed, Position::default(), message.as_ptr());
    }
    table
}

pub extern "C" fn overlap(first: *const Access, second: *const Access) -> Overlap {
    let access = |pointer| record(pointer).unwrap_or_else(|reason| misuse("overlap", &reason));
    analysis::overlap(&access(first), &access(second))
}

pub extern "C" fn usage(symbol: Symbol) -> Usage {
    serve("usage", |scope| {
        scope.symbols().check(symbol)?;
        Ok(scope.call_graph()?.usage.get(symbol).copied().unwrap_or_default())
    })
}

pub extern "C" fn bottom_up() -> List<Symbol> {
    serve("bottom_up", |scope| Ok(scope.call_graph()?.order[..].into()))
}

pub extern "C" fn references(symbol: Symbol) -> List<Symbol> {
    thread_local!(static LAST: RefCell<Vec<Symbol>> = const { RefCell::new(Vec::new()) });
    serve("references", |scope| {
        scope.symbols().check(symbol)?;
        let unit = scope.whole_unit()?;
        LAST.with_borrow_mut(|list| {
            list.clear();
            unit.for_each_reference(symbol, |to, _| list.push(to));
            list.sort_unstable();
            list.dedup();
            Ok(list[..].into())
        })
    })
}
