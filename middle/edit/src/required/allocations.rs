//! Answers `__builtin_object_size` for what a function with the `alloc_size` attribute has just returned. This comes
//! before any pass, since a pass may change which parameters a function has.

use super::fold::evaluate;
use crate::function::{Func, Operands};
use crate::symbols::Symbols;
use crate::unit::Unit;
use gantry_plugin_abi::*;

/// How many additions may lie between the call and the question.
const MOST_STEPS: usize = 16;

pub fn answer_allocation_sizes(unit: &mut Unit) {
    if unit.module.symbols.iter().all(|(_, symbol)| symbol.function().is_none_or(|info| info.size_parameters == 0)) {
        return;
    }
    for symbol in unit.functions() {
        let Some(mut func) = unit.lend(symbol) else { continue };
        for query in func.insts.handles() {
            if func.op(query).intrinsic() == Some(Intrinsic::ObjectSize)
                && let Some(size) = bytes_left(&func, func.args(query)[0], &unit.symbols())
            {
                func.rewrite(query, Op::iconst(func.op(query).ty, size), &Operands::default());
                func.publish();
            }
        }
        unit.put(func);
    }
}

fn bytes_left(func: &Func, mut pointer: Value, symbols: &Symbols) -> Option<i64> {
    let mut offset = 0i64;
    for _ in 0..MOST_STEPS {
        match func.definition(pointer) {
            (op, &[base, step]) if op.opcode == Opcode::Iadd => {
                offset = offset.checked_add(evaluate(func, step)?)?;
                pointer = base;
            }
            (op, arguments) => {
                let Callee::Symbol(callee) = op.callee()? else { return None };
                let size = allocated_size(func, arguments, symbols.get(callee).function()?.size_parameters)?;
                return Some(if (0..=size).contains(&offset) { size - offset } else { 0 });
            }
        }
    }
    None
}

fn allocated_size(func: &Func, arguments: &[Value], size_parameters: u32) -> Option<i64> {
    let mut size = None;
    for index in (0..u32::BITS).filter(|index| size_parameters >> index & 1 != 0) {
        let factor = evaluate(func, *arguments.get(index as usize)?).filter(|&factor| factor >= 0)?;
        size = Some(factor.checked_mul(size.unwrap_or(1))?);
    }
    size
}
