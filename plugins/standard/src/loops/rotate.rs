//! Loop rotation: `while (test) body` becomes `if (test) do body while (test)`, which takes one branch in each
//! iteration and has a body that is sure to run.

use super::simple_loop::{SimpleLoop, prepare};
use crate::support::branches::redirect;
use crate::support::heat::Heat;
use crate::support::immediates::lacks_constant;
use crate::support::values::*;
use gantry_plugin::copies::can_copy;
use gantry_plugin::*;

pub fn pass() -> Pass {
    Pass::with_state("rotate", "Moves the tests of loops to their ends", |options| {
        let limit = options.int_option("size").max(0) as usize;
        move |f: &mut Function, _: &Module| run(f, limit)
    })
    .int_option("size", 16, "the most instructions in a test that is copied")
    .parallel()
}

fn run(f: &mut Function, limit: usize) {
    let (loops, heat) = (prepare(f), Heat::of(f));
    // Rotating one loop adds edges to its neighbours, so all are judged first.
    let simple_loops = loops.all().filter_map(|id| SimpleLoop::of(f, &loops, id));
    let simple_loops =
        simple_loops.filter(|this_loop| !heat.is_idle(this_loop.header) || lacks_constants(f, this_loop));
    let chosen: Vec<_> = simple_loops
        .filter_map(|this_loop| Some((this_loop.entry, this_loop.header, way_in(f, &this_loop, limit)?)))
        .collect();

    for &(entry, header, onward) in &chosen {
        if f.incoming_count(f.edge_to(onward)) > 1 {
            f.split_edge(onward);
        }
        f.remark(f.terminator(header), "rotated a loop");
        let mut copies = Copies::of(f, &[header]);
        let guard = copies.add(f)[0];
        redirect(f, entry, guard);
        copies.mend(f);
    }
    count(c"rotated", chosen.len());
}

/// Whether it must be unrolled to give an intrinsic its immediate, for which it must be rotated first.
fn lacks_constants(f: &Function, this_loop: &SimpleLoop) -> bool {
    this_loop.insts(f).any(|inst| lacks_constant(f, inst))
}

/// The edge from the header to the rest of a loop that should be rotated.
fn way_in(f: &Function, this_loop: &SimpleLoop, limit: usize) -> Option<Edge> {
    let branch = Some(f.terminator(this_loop.header)).filter(|&branch| f.opcode(branch) == Opcode::Brif)?;
    let can_leave = |block: Block| f.successors(block).any(|next| !this_loop.contains(next));
    let latches = this_loop.loops.back_edges(f, this_loop.id).into_iter().map(|edge| f.edge_from(edge));
    let is_tested_last = latches.clone().all(can_leave) || latches.clone().any(|latch| latch == this_loop.header);
    if is_tested_last || !can_leave(this_loop.header) {
        return None;
    }
    if !costs_at_most(f, this_loop.header, limit) || !can_copy(f, this_loop.header) {
        f.missed(branch, "the loop's test is too large to copy");
        return None;
    }
    f.edges(branch).find(|&edge| this_loop.contains(f.edge_to(edge)))
}
