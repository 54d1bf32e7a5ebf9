//! Makes an outer loop the innermost, where that turns walks down columns into walks along rows.

use super::lockstep::Lockstep;
use super::strips::Strips;
use super::totals::Total;
use super::{Context, Outcome};
use crate::loops::simple_loop::SimpleLoop;
use gantry_plugin::*;

/// What an access costs, in elements, if each iteration needs another line of the cache.
const LINE_COST: u64 = 8;

pub fn pass() -> Pass {
    Pass::function("interchange", "Makes innermost the loop that steps through memory most closely", run).parallel()
}

fn run(f: &mut Function, _: &Module) {
    let Some(context) = Context::new(f) else { return };
    let mut chosen: Vec<(Loop, u64)> = Vec::new();
    for id in context.nests(f) {
        let Some(nest) = SimpleLoop::of(f, &context.loops, id) else { continue };
        split_totals(f, &context, &nest);
        match plan(f, &context, id) {
            // Loops come in preorder, so only the last choice can hold this one.
            Ok((_, gain)) => match chosen.last_mut().filter(|(outer, _)| context.overlap(*outer, id)) {
                Some(outer) if outer.1 > gain => {}
                Some(outer) => *outer = (id, gain),
                None => chosen.push((id, gain)),
            },
            Err(why) => f.missed(nest.place(f), format_args!("the loop is not made innermost: {why}")),
        }
    }
    let mut slots = Vec::new();
    for (id, _) in chosen {
        // Changing one nest may rename the values that the next starts from.
        let Ok((strips, _)) = plan(f, &context, id) else { continue };
        f.remark(strips.lockstep.nest.place(f), "interchanged a loop with those within it");
        strips.carry_out(f, &mut slots);
        count(c"interchanged", 1);
    }
}

fn split_totals(f: &mut Function, context: &Context, nest: &SimpleLoop) {
    let totals: Vec<Total> = f.params(nest.header).iter().filter_map(|&param| Total::of(f, nest, param)).collect();
    let would_gain = |graph: Dependences| gain(f, nest, &graph, totals.len()).is_some();
    if !totals.is_empty() && f.dependences(nest.loops, nest.id, &context.aliasing).is_ok_and(would_gain) {
        f.remark(nest.place(f), "gave each iteration of an outer loop its own share of a total");
        totals.iter().for_each(|total| total.split(f, nest));
    }
}

/// Also gives the gain.
fn plan<'l>(f: &Function, context: &'l Context, id: Loop) -> Outcome<(Strips<'l>, u64)> {
    let lockstep = Lockstep::of(f, context, id)?;
    let params = deepest_blocks(&lockstep.nest).flat_map(|block| f.params(block));
    let rows = params.filter(|&&param| lockstep.varies(param)).count();
    let gain = gain(f, &lockstep.nest, &lockstep.graph, rows).ok_or("it would be no faster")?;
    Ok((Strips::of(f, lockstep)?, gain))
}

fn deepest_blocks(nest: &SimpleLoop) -> impl Iterator<Item = Block> {
    let depth = |block: Block| nest.loops.loop_of(block).map(|inner| nest.loops.depth(inner));
    let deepest = nest.blocks().iter().filter_map(|&block| depth(block)).max();
    nest.blocks().iter().copied().filter(move |&block| depth(block) == deepest)
}

/// How much less an iteration of the deepest loops would cost, if that is at least half. What they carry in registers
/// would go through so many rows.
fn gain(f: &Function, nest: &SimpleLoop, graph: &Dependences, rows: usize) -> Option<u64> {
    let (deepest, mut before, mut after) = (deepest_blocks(nest).collect::<Vec<_>>(), 0, rows as u64);
    for access in graph.accesses.iter().filter(|access| deepest.contains(&f.block_of(access.inst))) {
        before += walking_cost(access, nest.loops.loop_of(f.block_of(access.inst))?);
        after += walking_cost(access, nest.id);
    }
    (before >= LINE_COST && 2 * after <= before).then(|| before - after)
}

/// How many elements' worth of memory an access moves over in each iteration of a loop.
fn walking_cost(access: &MemoryAccess, along: Loop) -> u64 {
    let stride = access.address.as_ref().and_then(|address| address.stride(along).constant());
    match stride.map(i64::unsigned_abs) {
        // Each iteration waits for the result of the one before.
        Some(0) if access.writes => LINE_COST / 2,
        Some(bytes) => bytes.div_ceil(access.size.into()).min(LINE_COST),
        None => LINE_COST,
    }
}
