//! Loops that their data end, such as a search for a character. Vectors only skip the iterations that go on, and the
//! scalar loop makes every exit:
//!
//! ```text
//! the loop, for a few iterations -> head: a whole round is left, within its pages? -> round: any exit? -> head
//!                              \<--------------------------------------------------/<----------------/
//! ```
//!
//! A round reads past the element that ends the loop, but only in the pages that the last iteration read.

use super::join::counters_after;
use super::plan::Plan;
use super::recipe::Recipe;
use super::stage::{Design, Stage, open_block};
use crate::support::values::*;
use crate::vectors::emit::Emitter;
use crate::vectors::graph::Kind;
use crate::vectors::{Outcome, size};
use gantry_plugin::*;

const PAGE: i64 = 4096;
/// Many searches end at once, and the first round needs an iteration before it.
const FIRST_ITERATIONS: i64 = 2;

pub fn check(f: &Function, plan: &Plan, recipe: &Recipe) -> Outcome<()> {
    // Other processors may guard memory in smaller units than pages.
    if !f.symbols().has_feature(f.symbol(), "sse2") || !plan.groups.is_empty() || plan.carried().next().is_some() {
        return Err("its iterations cannot be counted");
    }
    let may_raise =
        !f.flags().contains(FunctionFlags::NO_TRAPPING_MATH) || f.flags().contains(FunctionFlags::SIGNALING_NANS);
    for &node in &recipe.nodes {
        if let Kind::Load(location) = recipe.graph.kind(node) {
            let found = plan.body.locations[location];
            let is_forward = plan.stride(location) == Some(size(found.ty) as i64);
            if !is_forward || !found.is_certain {
                return Err("a load could fault in iterations that it never reaches");
            }
        }
        if may_raise && recipe.graph.ty(node).is_float() {
            return Err("iterations that it never reaches could raise exceptions");
        }
    }
    Ok(())
}

/// A bit for each lane of some masks.
pub fn bits(emitter: &mut Emitter, masks: &[Value]) -> Outcome<Value> {
    let lanes = emitter.code.ty(masks[0]).lanes() as usize;
    if lanes * masks.len() != emitter.factor || emitter.factor > 64 {
        return Err("it has too few iterations");
    }
    let code = &mut emitter.code;
    let mut all = code.op(Op::typed(Opcode::VhighBits, Type::I64), &masks[..1]);
    for (index, &mask) in masks.iter().enumerate().skip(1) {
        let own = code.op(Op::typed(Opcode::VhighBits, Type::I64), &[mask]);
        let placed = code.with_number(Opcode::Ishl, own, (index * lanes) as i64);
        all = code.op(Opcode::Bor, &[all, placed]);
    }
    Ok(all)
}

pub fn join(f: &mut Function, Design { this_loop, plan, recipe, .. }: Design, stage: &Stage) {
    let (ahead, factor) = (this_loop.before(f), stage.factor as i64);
    let (position, back) = (f.facts(stage.finish).position, this_loop.loops.back_edges(f, this_loop.id)[0]);
    let head = open_block(f, f.block_of(ahead), position);
    let found = open_block(f, f.block_of(stage.finish), position);
    let scalar = open_block(f, f.block_of(found), position);
    let [head_block, found_block, scalar_block] = [head, found, scalar].map(|end| f.block_of(end));
    let [done, skipped, allowed] = [head_block, scalar_block, scalar_block].map(|block| f.add_param(block, Type::I64));

    let end = f.before(head).binary_imm(Opcode::Iadd, done, factor);
    let round = f.before(ahead).iconst(Type::I64, factor);
    let mut tests = Vec::new();
    if let Some(trips) = &plan.trips {
        let (repeats, _) = trips.build(f, this_loop.before(f));
        tests.push((end, repeats));
    }
    for load in recipe.nodes.iter().filter(|&&node| recipe.graph.is_load(node)) {
        let location = plan.body.locations[recipe.graph.locations(*load)[0]];
        let element = size(location.ty) as i64;
        let start = f.before(ahead).sum(&plan.body.streams[location.stream].start().moved(location.offset - 1));
        let mut build = f.before(head);
        let travel = build.binary_imm(Opcode::Imul, done, element);
        let address = build.iadd(start, travel);
        tests.push((
            build.binary_imm(Opcode::Band, address, PAGE - 1),
            build.iconst(Type::I64, PAGE - 1 - factor * element),
        ));
    }
    for (value, most) in tests {
        let before = f.block_of(head);
        let rest = f.split_block(head);
        let branch = f.terminator(before);
        let fits = f.before(branch).icmp(IntCC::Ule, value, most);
        let facts = Facts { position, probability: 95, ..Facts::default() };
        f.rewrite(branch).with_facts(facts).brif(fits, (rest, &[]), (scalar_block, &[done, round]));
    }
    f.rewrite(head).jump(stage.setup, &[done, end]);
    f.rewrite(stage.finish).brif(stage.results[0], (found_block, &[]), (head_block, &[end]));
    let exact = Facts { position, flags: InstFlags::EXACT, ..Facts::default() };
    let lane = f.before(found).with_facts(exact).value(Opcode::Ctz, &stage.results);
    let last = f.before(found).iadd(done, lane);
    f.rewrite(found).jump(scalar_block, &[last, round]);

    let mut resumed = counters_after(f, this_loop, plan, scalar, skipped);
    resumed.push(allowed);
    let again = f.split_edge(back);
    let (left, latch) = (f.add_param(this_loop.header, Type::I64), f.terminator(again));
    let mut next = Values::from_slice(f.edge_args(f.edge(latch, 0)));
    let left = f.before(latch).binary_imm(Opcode::Iadd, left, -1);
    next.push(left);
    let later = f.before(scalar).iadd(skipped, allowed);
    f.rewrite(latch).brif(left, (this_loop.header, &next), (head_block, &[later]));
    f.rewrite(scalar).jump(this_loop.header, &resumed);
    let first = [0, FIRST_ITERATIONS].map(|number| f.before(ahead).iconst(Type::I64, number));
    f.rewrite(ahead).jump(scalar_block, &first);
}
