//! Loop unswitching: a branch that goes the same way in every iteration is made once, between two copies of the loop.

use super::shape::{Shape, for_each_loop};
use crate::support::branches::{edge_args, is_unlikely, keep_only};
use crate::support::copies::{Copies, can_copy};
use crate::support::ssa::Ssa;
use crate::support::values::*;
use gantry_plugin::*;

pub fn pass() -> Pass {
    Pass::with_state("unswitch", "Moves invariant branches out of loops", |options| {
        let limit = options.int_option("size").max(0) as usize;
        move |f: &mut Function, _: &Module| {
            let mut ssa = Ssa::default();
            count(c"unswitched", for_each_loop(f, |f, shape| unswitch(f, &shape, limit, &mut ssa)));
        }
    })
    .int_option("size", 50, "the most instructions in a loop that is copied")
    .parallel()
}

fn unswitch(f: &mut Function, shape: &Shape, limit: usize, ssa: &mut Ssa) -> Option<()> {
    let is_fixed_branch = |&block: &Block| {
        let branch = f.terminator(block);
        f.opcode(branch) == Opcode::Brif
            && !shape.contains(f.value_block(f.args(branch)[0]))
            && !f.is_cold(block)
            && !f.edges(branch).any(|edge| is_unlikely(f, edge))
    };
    let position = shape.blocks().iter().position(is_fixed_branch).filter(|_| shape.is_innermost())?;
    let branch = f.terminator(shape.blocks()[position]);
    if shape.cost(f) > limit
        || shape.insts(f).any(|inst| is_real_call(f, inst))
        || !shape.blocks().iter().all(|&block| can_copy(f, block))
    {
        f.missed(branch, "the loop is too large to copy for the sake of this branch");
        return None;
    }
    f.remark(branch, "moved an invariant branch out of a loop");
    let mut copies = Copies::of(f, shape.blocks());
    let (blocks, tested, args) = (copies.add(f), f.args(branch)[0], edge_args(f, shape.entry));
    f.rewrite(shape.before(f)).brif(tested, (shape.header, &args), (blocks[0], &args));
    copies.mend(f, ssa);
    keep_only(f, f.edge(branch, 0));
    keep_only(f, f.edge(f.terminator(blocks[position]), 1));
    Some(())
}
