//! Moves computations out of the paths that do not need them.

use crate::support::values::*;
use gantry_plugin::*;

/// A value with more uses stays where it is.
const MOST_USES: usize = 16;

pub fn pass() -> Pass {
    Pass::function("sink", "Moves computations to where they are needed", run).parallel()
}

fn run(f: &mut Function, _: &Module) {
    f.remove_unreachable_blocks();
    let (dominators, loops) = (f.dominators(), f.loops());
    let mut sunk = 0;
    for &block in dominators.order().iter().rev() {
        sunk += sink_from(f, block, &dominators, &loops);
    }

    count(c"sunk", sunk);
}

/// Says how many instructions left the block.
fn sink_from(f: &mut Function, block: Block, dominators: &Dominators, loops: &Loops) -> usize {
    let (mut cursor, mut later_effects, mut sunk) = (f.previous_inst(f.terminator(block)), Effects::EMPTY, 0);
    while let Some(inst) = cursor {
        cursor = f.previous_inst(inst);
        let effects = f.effects(inst);
        later_effects |= effects;
        if f.results(inst).len() != 1 || !(1..=MOST_USES).contains(&f.use_count(f.result(inst))) {
            continue;
        }
        let is_load = f.opcode(inst).is_load();
        let may_move =
            if is_load { later_effects.is_removable() } else { effects - Effects::MAY_FAULT == Effects::EMPTY };
        if !may_move {
            continue;
        }
        // A call may test the exception flags, or turn a trap on.
        let raises = may_raise(f, inst);
        if raises && later_effects.contains(Effects::ORDERED) {
            continue;
        }
        let Some(to) = destination(f, inst, dominators, loops) else { continue };
        if (is_load || raises) && !follows_only(f, to, block) {
            continue;
        }
        let first = f.first_inst(to).unwrap_or_default();
        f.move_inst(inst, Place { block: to, before: first });
        if !is_literal(f.opcode(inst)) {
            f.remark(inst, format_args!("moved an instruction to {to}"));
            sunk += 1;
        }
    }
    sunk
}

fn follows_only(f: &Function, block: Block, from: Block) -> bool {
    f.predecessors(block).all(|other| other == from)
}

/// The latest block that reaches all the uses and runs no more often than the instruction's own.
fn destination(f: &Function, inst: Inst, dominators: &Dominators, loops: &Loops) -> Option<Block> {
    let (block, result) = (f.block_of(inst), f.result(inst));
    let mut to = Block::NONE;
    for user in f.users(result).map(|user| f.block_of(user)) {
        if user == block {
            return None;
        }
        to = if to == Block::NONE { user } else { dominators.common(to, user) };
    }
    while loops.loop_of(to).is_some_and(|inner| !loops.contains(inner, block)) {
        to = dominators.parent(to)?;
    }
    // Further away, the operands would be live all the way in place of the one result.
    let operands = f.args(inst).iter().filter(|&&arg| literal(f, arg).is_none()).count();
    let is_near = dominators.parent(to) == Some(block) && f.incoming_count(to) == 1;
    let leaves_loop = loops.loop_of(to) != loops.loop_of(block);
    (to != block && (operands <= 1 || is_near || leaves_loop || f.is_cold(to))).then_some(to)
}
