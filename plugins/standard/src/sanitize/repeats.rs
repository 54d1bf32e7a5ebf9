//! Leaves out the check of bytes that have been checked on every path, with nothing since that could poison them.

use super::accesses::{self, Access};
use gantry_plugin::*;

/// The oldest are forgotten beyond this.
const MOST_REMEMBERED: usize = 48;

/// The accesses that may fail and repeat no other. Those of one block are in its order.
pub fn first_accesses(f: &Function, may_fail: impl Fn(&Access) -> bool) -> Vec<Access> {
    let loops = f.loops();
    let poisoning_loops = loops_that_may_poison(f, &loops);
    let mut at_end: Map<Block, Option<Vec<Access>>> = Map::default();
    let mut needed = Vec::new();
    for &block in f.dominators().order() {
        let quiet_loop = loops.loop_of(block).filter(|&own| loops.header(own) == block && !poisoning_loops[own]);
        let entries = f.predecessors(block).filter(|&from| quiet_loop.is_none_or(|own| !loops.contains(own, from)));
        let mut checked = common(entries.map(|from| at_end[from].as_deref().unwrap_or_default()));
        for inst in f.insts(block) {
            for (_, access) in accesses::of(f, inst) {
                if may_fail(&access) && !checked.iter().any(|earlier| earlier.covers(&access)) {
                    if checked.len() == MOST_REMEMBERED {
                        checked.remove(0);
                    }
                    checked.push(access);
                    needed.push(access);
                }
            }
            if may_poison(f, inst) {
                checked.clear();
            }
        }
        at_end[block] = Some(checked);
    }
    needed
}

fn common<'a>(mut lists: impl Iterator<Item = &'a [Access]>) -> Vec<Access> {
    let mut kept = lists.next().unwrap_or_default().to_vec();
    lists.for_each(|list| kept.retain(|access| list.iter().any(|other| other.covers(access))));
    kept
}

fn loops_that_may_poison(f: &Function, loops: &Loops) -> Map<Loop, bool> {
    let mut found = Map::default();
    for block in f.blocks().filter(|&block| f.insts(block).any(|inst| may_poison(f, inst))) {
        std::iter::successors(loops.loop_of(block), |&inner| loops.parent(inner)).for_each(|own| found[own] = true);
    }
    found
}

fn may_poison(f: &Function, inst: Inst) -> bool {
    let op = f.op(inst);
    match op.intrinsic() {
        Some(intrinsic) => matches!(intrinsic, Intrinsic::LifetimeEnd | Intrinsic::StackRestore),
        None => op.opcode.is_call() && f.effects(inst).contains(Effects::WRITES),
    }
}
