//! Moves a counter's update past the uses of its old value, so that the two can share a register.

use crate::support::values::*;
use gantry_plugin::*;

/// An update with more uses stays where it is.
const MOST_USES: usize = 16;
/// How many of the values that a branch passes are looked at.
const MOST_PASSED: usize = 32;

pub fn pass() -> Pass {
    Pass::function("delay-updates", "Updates counters after the last use of their old values", run).parallel()
}

fn run(f: &mut Function, _: &Module) {
    let mut delayed = 0;
    for block in f.blocks().collect::<Vec<_>>() {
        let branch = f.terminator(block);
        let passed: Values =
            f.edges(branch).take(2).flat_map(|edge| f.edge_args(edge)).copied().take(MOST_PASSED).collect();
        delayed += passed.into_iter().filter(|&value| delay(f, branch, value)).count();
    }
    count(c"delayed", delayed);
}

/// Says whether a value that a branch passes on is an update, and has moved.
fn delay(f: &mut Function, branch: Inst, value: Value) -> bool {
    let block = f.block_of(branch);
    let (Some(update), Some((old, step))) = (f.def(value), with_constant(f, value, Opcode::Iadd)) else { return false };
    if f.block_of(update) != block || f.use_count(old) == 1 || f.use_count(value) > MOST_USES {
        return false;
    }
    test_the_new_value(f, branch, old, value, step);
    let users = f.users(value).filter(|&user| f.block_of(user) == block);
    let first = users.fold(branch, |first, user| if user != first && f.precedes(user, first) { user } else { first });
    if f.next_inst(update) == Some(first) {
        return false;
    }
    f.remark(update, "delayed an update until its result is needed");
    f.move_inst(update, Place::before(first));
    true
}

/// Turns the test of `while (n--)` into one of the new value.
fn test_the_new_value(f: &mut Function, branch: Inst, old: Value, new: Value, step: i64) {
    let (Opcode::Brif, &[tested]) = (f.opcode(branch), f.args(branch)) else { return };
    if !is_word(f.ty(tested)) {
        return;
    }
    let Condition { code, left, right: Operand::Constant(bound) } = Condition::of(f, tested) else { return };
    if left == old && matches!(code, IntCC::Eq | IntCC::Ne) {
        let test = f.before(branch).icmp_imm(code, new, bound.wrapping_add(step));
        f.set_arg(branch, 0, test);
        remove_unused(f, [tested].into_iter().collect());
    }
}
