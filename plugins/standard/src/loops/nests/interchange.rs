//! Makes an outer loop the innermost, where that turns walks down columns into walks along rows.

use super::lockstep::Lockstep;
use super::strips::Strips;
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

/// Also gives how much an iteration of the deepest loops gains.
fn plan<'l>(f: &Function, context: &'l Context, id: Loop) -> Outcome<(Strips<'l>, u64)> {
    let (lockstep, loops) = (Lockstep::of(f, context, id)?, &context.loops);
    let depth = |block: Block| loops.loop_of(block).map_or(0, |inner| loops.depth(inner));
    let deepest = lockstep.blocks.iter().map(|&block| depth(block)).max().unwrap_or(0);
    let (mut before, mut after) = (0, 0);
    for access in lockstep.graph.accesses.iter().filter(|access| depth(f.block_of(access.inst)) == deepest) {
        before += walking_cost(access, loops.loop_of(f.block_of(access.inst)).unwrap_or(id));
        after += walking_cost(access, id);
    }
    // What an inner loop carried in a register goes through a row of its own.
    let params = lockstep.blocks.iter().filter(|&&block| depth(block) == deepest).flat_map(|&block| f.params(block));
    after += params.filter(|&&param| lockstep.varies(param)).count() as u64;
    if before < LINE_COST || 2 * after > before {
        return Err("it would be no faster");
    }
    Ok((Strips::of(f, lockstep)?, before - after))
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
