//! Strength reduction: a product of a counter, which addressing cannot do for free, becomes a counter of its own.

use super::simple_loop::{SimpleLoop, for_each_loop};
use crate::support::values::*;
use gantry_plugin::*;

/// Each new counter takes a register for the whole loop.
const MOST_NEW_COUNTERS: usize = 3;

pub fn pass() -> Pass {
    Pass::function("strength-reduce", "Replaces products of loop counters with sums", run).parallel()
}

fn run(f: &mut Function, _: &Module) {
    let mut reduced = 0;
    for_each_loop(f, |f, this_loop| {
        let [back] = this_loop.loops.back_edges(f, this_loop.id)[..] else { return None };
        if this_loop.is_innermost() && !this_loop.insts(f).any(|inst| is_real_call(f, inst)) {
            let mut every_time: Vec<Inst> = f.insts(this_loop.header).collect();
            every_time.extend(f.insts(f.edge_from(back)).filter(|&inst| f.block_of(inst) != this_loop.header));
            reduced += every_time
                .into_iter()
                .filter_map(|inst| reduce(f, &this_loop, back, inst))
                .take(MOST_NEW_COUNTERS)
                .count();
        }
        None
    });
    count(c"reduced", reduced);
}

fn reduce(f: &mut Function, this_loop: &SimpleLoop, back: Edge, product: Inst) -> Option<()> {
    let (op, &[a, b]) = (f.op(product), f.args(product)) else { return None };
    let (counted, factor) = match op.opcode {
        Opcode::Imul => [(a, b), (b, a)].into_iter().find(|&(_, factor)| this_loop.is_invariant(f, factor))?,
        Opcode::Ishl if f.int_constant(b)? > 3 => (a, b),
        _ => return None,
    };
    let (counter, distance) = this_loop.counter_behind(f, counted)?;
    // If the product only offsets an invariant address, the new counter is that address.
    let offsets = |&sum: &Inst| {
        f.opcode(sum) == Opcode::Iadd && f.use_count(f.result(product)) == 1 && this_loop.contains(f.block_of(sum))
    };
    let sum = f.users(f.result(product)).next().filter(offsets);
    let base = sum.and_then(|sum| Some((sum, *f.args(sum).iter().find(|&&arg| this_loop.is_invariant(f, arg))?)));
    if base.is_none() && op.opcode == Opcode::Ishl {
        return None;
    }
    let (at, factor, start) = (this_loop.before(f), this_loop.outside(f, factor), this_loop.start(f, counter));
    let mut build = f.before(at);
    let (first, step) = (build.binary_imm(Opcode::Iadd, start, distance), build.iconst(op.ty, counter.step));
    let (mut first, step) = (build.value(op, &[first, factor]), build.value(op, &[step, factor]));
    if let Some((_, base)) = base {
        let base = this_loop.outside(f, base);
        first = f.before(at).iadd(base, first);
    }
    let param = f.add_param(this_loop.header, op.ty);
    let next = f.before(f.edge_branch(back)).iadd(param, step);
    f.add_edge_arg(this_loop.entry, first);
    f.add_edge_arg(back, next);
    f.remark(product, "replaced a product with a counter");
    replace(f, base.map_or(product, |(sum, _)| sum), param);
    Some(())
}
