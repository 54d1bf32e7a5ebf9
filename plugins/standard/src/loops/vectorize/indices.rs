//! Copies a loop whose 32-bit indices may wrap, as unsigned ones do, for when they do not. In that copy they are 64-bit
//! counters, and its addresses move by fixed steps.

use super::LEAST_TRIPS;
use super::followers::follow_counters;
use super::strides::is_worth_copying;
use crate::loops::simple_loop::{SimpleLoop, for_each_busy_loop};
use crate::support::branches::edge_args;
use gantry_plugin::copies::can_copy;
use gantry_plugin::*;

const MOST_INDICES: usize = 12;

pub fn pass() -> Pass {
    Pass::function("wide-indices", "Copies loops for the case that their 32-bit indices do not wrap", run).parallel()
}

fn run(f: &mut Function, _: &Module) {
    count(c"copied", for_each_busy_loop(f, LEAST_TRIPS, |f, this_loop| copy(f, &this_loop)));
}

/// An extension of a number that moves by a constant step, modulo its width.
struct Index {
    extension: Inst,
    start: Sum,
    step: i64,
}

fn copy(f: &mut Function, this_loop: &SimpleLoop) -> Option<()> {
    if !is_worth_copying(f, this_loop) {
        return None;
    }
    follow_counters(f, this_loop);
    let trips = Trips::of(f, this_loop.loops, this_loop.id)?;
    let mut indices = Vec::new();
    for (pointer, ..) in this_loop.insts(f).filter_map(|inst| f.memory_operand(inst)) {
        find(f, this_loop, pointer, 6, &mut indices)?;
    }
    indices.first().filter(|_| f.vector_width(Type::I32) > 0)?;
    if indices.len() > MOST_INDICES || !this_loop.blocks().iter().all(|&block| can_copy(f, block)) {
        f.missed(this_loop.place(f), "the loop is not copied for indices that do not wrap: it has too many");
        return None;
    }
    f.remark(this_loop.place(f), "copied a loop for indices that do not wrap");
    let mut copies = Copies::of(f, this_loop.blocks());
    let (general, ahead, mut args) = (copies.add(f)[0], this_loop.before(f), edge_args(f, this_loop.entry));
    let (others, latch, (repeats, is_exact)) =
        (args.clone(), f.edge_branch(trips.back), trips.build(f, this_loop.before(f)));
    let is_short = f.before(ahead).icmp_imm(IntCC::Ule, repeats, u32::MAX.into());
    let mut never_wraps = f.before(ahead).band(is_short, is_exact);
    let iteration = f.add_param(this_loop.header, Type::I64);
    let next = f.before(latch).binary_imm(Opcode::Iadd, iteration, 1);
    f.add_edge_arg(trips.back, next);
    args.push(f.before(ahead).iconst(Type::I64, 0));
    for index in &indices {
        // Indices that differ by a constant keep that distance, so that their accesses are seen to be neighbours.
        let is_near = |other: &&Index| other.start.distance_from(&index.start).is_some_and(|by| by as i32 as i64 == by);
        let leader = indices.iter().find(is_near).unwrap_or(index);
        let (extend, lowest) =
            (f.op(leader.extension), if f.opcode(index.extension) == Opcode::Sextend { i32::MIN } else { 0 });
        let mut build = f.before(ahead);
        let start = build.sum(&leader.start);
        let start = build.ireduce(Type::I32, start);
        let start = build.value(extend, &[start]);
        let first = build.binary_imm(Opcode::Iadd, start, index.start.offset().wrapping_sub(leader.start.offset()));
        let travel = build.binary_imm(Opcode::Imul, repeats, index.step);
        for end in [first, build.iadd(first, travel)] {
            let above = build.binary_imm(Opcode::Iadd, end, -i64::from(lowest));
            let fits = build.icmp_imm(IntCC::Ule, above, u32::MAX.into());
            never_wraps = build.band(never_wraps, fits);
        }
        let moved = f.before(index.extension).binary_imm(Opcode::Imul, iteration, index.step);
        let wide = f.before(index.extension).iadd(first, moved);
        f.replace_uses(f.result(index.extension), wide);
    }
    f.rewrite(ahead).brif(never_wraps, (this_loop.header, &args), (general, &others));
    copies.mend(f);
    Some(())
}

/// Lists the extensions that keep an address from being affine. `None` if something else does too.
fn find(f: &Function, this_loop: &SimpleLoop, value: Value, depth: u32, indices: &mut Vec<Index>) -> Option<()> {
    let (loops, id) = (this_loop.loops, this_loop.id);
    if f.evolution(loops, id, value).is_some() {
        return Some(());
    }
    let def = f.def(value).filter(|_| depth > 0)?;
    match (f.opcode(def), f.args(def)) {
        (Opcode::Iadd | Opcode::Isub | Opcode::Ishl | Opcode::Imul, args) => {
            args.iter().try_for_each(|&arg| find(f, this_loop, arg, depth - 1, indices))
        }
        (Opcode::Uextend | Opcode::Sextend, &[narrow]) if f.ty(narrow) == Type::I32 && f.ty(value) == Type::I64 => {
            let sum = f.evolution(loops, id, narrow)?;
            let step = sum
                .stride(id)
                .constant()
                .map(|step| Type::I32.sign_extend(step))
                .filter(|step| step.abs() < 1 << 16)?;
            let stays_within = f.users(value).all(|user| this_loop.contains(f.block_of(user)));
            if indices.iter().all(|known| known.extension != def) {
                indices.push(Index { extension: def, start: sum.start(), step });
            }
            stays_within.then_some(())
        }
        _ => None,
    }
}
