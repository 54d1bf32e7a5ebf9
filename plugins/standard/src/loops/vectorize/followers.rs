//! Parameters that lag one iteration behind a counter.

use crate::loops::simple_loop::SimpleLoop;
use crate::support::values::*;
use gantry_plugin::*;

/// Rotating `for (i = 0; i + 3 <= n; i += 3)` counts `i + 3`, and leaves `i` as what that was an iteration ago. This
/// computes such a parameter from its counter again.
pub fn follow_counters(f: &mut Function, this_loop: &SimpleLoop) {
    let Some((back, _)) = this_loop.latch(f) else { return };
    for index in (0..f.params(this_loop.header).len()).rev() {
        let (param, next) = (f.params(this_loop.header)[index], f.edge_args(back)[index]);
        let Some(counter) = this_loop.counter(f, unary(f, next, Opcode::Ireduce).unwrap_or(next)) else {
            continue;
        };
        let (ty, start, ahead) = (f.ty(param), f.edge_args(this_loop.entry)[index], this_loop.start(f, counter));
        let follows = match f.int_constant(start).zip(f.int_constant(ahead)) {
            Some((start, ahead)) => start == ty.sign_extend(ahead.wrapping_sub(counter.step)),
            None => with_constant(f, ahead, Opcode::Iadd) == Some((start, counter.step)),
        };
        if let Some(first) = f.first_inst(this_loop.header).filter(|_| follows) {
            let narrow = resize(f, first, counter.param, ty, Opcode::Uextend);
            let earlier = f.before(first).binary_imm(Opcode::Iadd, narrow, counter.step.wrapping_neg());
            f.replace_uses(param, earlier);
            f.remove_params(&[param]);
        }
    }
}
