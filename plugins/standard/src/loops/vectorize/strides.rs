//! Copies a loop whose stride is a variable, for when that is 1, as it often is. That copy can be vectorized.

use super::LEAST_TRIPS;
use crate::loops::simple_loop::{SimpleLoop, for_each_busy_loop};
use crate::support::branches::edge_args;
use crate::support::values::*;
use gantry_plugin::copies::can_copy;
use gantry_plugin::*;

const LARGEST_LOOP: usize = 100;
const DEPTH: u32 = 5;

pub fn pass() -> Pass {
    Pass::function("unit-strides", "Copies loops for the case that a variable stride is 1", run).parallel()
}

fn run(f: &mut Function, _: &Module) {
    count(c"copied", for_each_busy_loop(f, LEAST_TRIPS, |f, this_loop| copy(f, &this_loop)));
}

/// Whether a loop is small and simple enough that a copy of it might be vectorized.
pub fn is_worth_copying(f: &Function, this_loop: &SimpleLoop) -> bool {
    let is_small = this_loop.is_innermost() && !f.is_cold(this_loop.header) && this_loop.cost(f) <= LARGEST_LOOP;
    is_small
        && !this_loop.insts(f).any(|inst| f.opcode(inst).is_call())
        && this_loop.loops.exits(f, this_loop.id).len() == 1
}

fn copy(f: &mut Function, this_loop: &SimpleLoop) -> Option<()> {
    if !is_worth_copying(f, this_loop) {
        return None;
    }
    let strides =
        variable_strides(f, this_loop).filter(|strides| !strides.is_empty() && f.vector_width(Type::I32) > 0)?;
    if strides.len() > 3 || !this_loop.blocks().iter().all(|&block| can_copy(f, block)) {
        f.missed(this_loop.place(f), "the loop is not copied for strides of 1: it has too many");
        return None;
    }
    f.remark(this_loop.place(f), "copied a loop for strides of 1");
    let mut copies = Copies::of(f, this_loop.blocks());
    let (general, ahead, args) = (copies.add(f)[0], this_loop.before(f), edge_args(f, this_loop.entry));
    let mut are_units = f.before(ahead).iconst(Type::I8, 1);
    for &stride in &strides {
        let is_unit = f.before(ahead).icmp_imm(IntCC::Eq, stride, 1);
        are_units = f.before(ahead).band(are_units, is_unit);
    }
    for inst in this_loop.insts(f).collect::<Vec<_>>() {
        for index in 0..f.args(inst).len() {
            let arg = f.args(inst)[index];
            if !this_loop.contains(f.value_block(arg))
                && let Some(known) = with_units(f, ahead, arg, &strides, DEPTH)
            {
                f.set_arg(inst, index, known);
            }
        }
    }
    f.rewrite(ahead).brif(are_units, (this_loop.header, &args), (general, &args));
    copies.mend(f);
    Some(())
}

/// The variables that make every access step one element at a time if they are 1.
fn variable_strides(f: &Function, this_loop: &SimpleLoop) -> Option<Values> {
    let (loops, id, mut strides) = (this_loop.loops, this_loop.id, Values::new());
    for (pointer, _, size) in this_loop.insts(f).filter_map(|inst| f.memory_operand(inst)) {
        let stride = f.evolution(loops, id, pointer)?.stride(id);
        if stride.constant().is_some() {
            continue;
        }
        let [term] = *stride.terms() else { return None };
        let is_value = matches!(term.first.kind, FactorKind::Value | FactorKind::Signed | FactorKind::Unsigned);
        if !is_value || term.factors().count() != 1 || term.times.unsigned_abs() != size.into() {
            return None;
        }
        // Where an outer loop steps by elements, this is the length of a row.
        let steps_within =
            |outer: Loop| f.evolution(loops, outer, pointer).and_then(|address| address.stride(outer).constant());
        if loops.parent(id).and_then(steps_within).is_some_and(|step| step != 0) {
            return None;
        }
        strides.push(Value(term.first.handle));
    }
    strides.sort_unstable();
    strides.dedup();
    Some(strides)
}

/// Builds a value again with the strides as 1, if it is computed from them.
fn with_units(f: &mut Function, at: Inst, value: Value, strides: &[Value], depth: u32) -> Option<Value> {
    let (ty, op) = (f.ty(value), f.definition(value).0);
    if strides.contains(&value) {
        return Some(f.before(at).iconst(ty, 1));
    }
    let is_arithmetic =
        matches!(op.opcode, Opcode::Sextend | Opcode::Uextend | Opcode::Ishl | Opcode::Imul | Opcode::Ineg);
    if !is_arithmetic || depth == 0 {
        return None;
    }
    let old = Values::from_slice(f.definition(value).1);
    let new: Values = old.iter().map(|&arg| with_units(f, at, arg, strides, depth - 1).unwrap_or(arg)).collect();
    (new != old).then(|| f.before(at).value(op, &new))
}
