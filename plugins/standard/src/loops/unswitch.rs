//! Loop unswitching: a branch that goes the same way in every iteration is made once, between two copies of the loop.

use super::simple_loop::{SimpleLoop, for_each_busy_loop};
use crate::support::branches::{edge_args, is_unlikely, keep_only};
use crate::support::values::*;
use gantry_plugin::copies::can_copy;
use gantry_plugin::*;

/// By a profile, on average.
const LEAST_TRIPS: f64 = 2.0;

pub fn pass() -> Pass {
    Pass::with_state("unswitch", "Moves invariant branches out of loops", |options| {
        let limit = options.int_option("size").max(0) as usize;
        move |f: &mut Function, _: &Module| {
            count(c"unswitched", for_each_busy_loop(f, LEAST_TRIPS, |f, this_loop| unswitch(f, &this_loop, limit)));
        }
    })
    .int_option("size", 50, "the most instructions in a loop that is copied")
    .parallel()
}

fn unswitch(f: &mut Function, this_loop: &SimpleLoop, limit: usize) -> Option<()> {
    let is_fixed_branch = |&block: &Block| {
        let branch = f.terminator(block);
        f.opcode(branch) == Opcode::Brif
            && !this_loop.contains(f.value_block(f.args(branch)[0]))
            && !f.is_cold(block)
            && !f.edges(branch).any(|edge| is_unlikely(f, edge))
    };
    let position = this_loop.blocks().iter().position(is_fixed_branch).filter(|_| this_loop.is_innermost())?;
    let branch = f.terminator(this_loop.blocks()[position]);
    if this_loop.cost(f) > limit
        || this_loop.insts(f).any(|inst| is_real_call(f, inst))
        || !this_loop.blocks().iter().all(|&block| can_copy(f, block))
    {
        f.missed(branch, "the loop is too large to copy for the sake of this branch");
        return None;
    }
    f.remark(branch, "moved an invariant branch out of a loop");
    let mut copies = Copies::of(f, this_loop.blocks());
    let (blocks, tested, args) = (copies.add(f), f.args(branch)[0], edge_args(f, this_loop.entry));
    let (choice, weights) = (this_loop.before(f), f.weights(branch).to_vec());
    f.rewrite(choice).brif(tested, (this_loop.header, &args), (blocks[0], &args));
    f.set_weights(choice, &weights);
    copies.mend(f);
    keep_only(f, f.edge(branch, 0));
    keep_only(f, f.edge(f.terminator(blocks[position]), 1));
    Some(())
}
