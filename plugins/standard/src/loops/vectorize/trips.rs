//! How many iterations a loop runs, also where that is known only after a test at run time.

use crate::loops::induction::{self, Counter};
use crate::loops::simple_loop::SimpleLoop;
use crate::support::condition::{Condition, Operand};
use crate::support::values::*;
use gantry_plugin::*;

pub struct Trips {
    pub back: Edge,
    pub is_only_exit: bool,
    /// The number of iterations if that is a constant, and otherwise 0.
    pub constant: u64,
    test: Test,
}

enum Test {
    Counted(TripCount),
    /// The loop goes on while a number that starts as `first` stands to the bound as `code` says. It may step over the
    /// bound and wrap, as in `for (p = start; p < end; p += 3)`.
    Affine {
        code: IntCC,
        first: Sum,
        step: i64,
        bound: Operand,
        ty: Type,
    },
}

impl Trips {
    pub fn of(f: &Function, this_loop: &SimpleLoop) -> Option<Trips> {
        let (loops, id) = (this_loop.loops, this_loop.id);
        let known = f.trip_count(loops, id);
        if let Some(trips @ TripCount { back, is_only_exit, constant, is_countable: true, .. }) = known {
            return Some(Trips { back, is_only_exit, constant, test: Test::Counted(trips) });
        }
        let (back, _) = this_loop.latch(f)?;
        let tested = Some(f.args(f.edge_branch(back))[0]).filter(|&tested| is_word(f.ty(tested)))?;
        let goes_on =
            if f.edge_index(back) == 0 { Condition::of(f, tested) } else { Condition::of(f, tested).inverse() };
        let test =
            [Some(goes_on), goes_on.swapped()].into_iter().flatten().find_map(|it| affine_test(f, this_loop, it))?;
        let constant = known.map_or(0, |trips| trips.constant);
        Some(Trips { back, is_only_exit: loops.exits(f, id).len() == 1, constant, test })
    }

    /// Builds, ahead of the loop, how often its test holds at least, and whether that is exact.
    pub fn build(&self, f: &mut Function, this_loop: &SimpleLoop) -> (Value, Value) {
        let ahead = this_loop.before(f);
        let (code, first, step, bound, ty) = match &self.test {
            Test::Counted(trips) => {
                let repeats = f.build_repeats(ahead, trips);
                let ends = induction::Test(*trips).build_ends(f, this_loop, repeats);
                return (repeats, ends.unwrap_or_else(|| f.before(ahead).iconst(Type::I8, 1)));
            }
            Test::Affine { code, first, step, bound, ty } => (*code, first, *step, *bound, *ty),
        };
        let bound = match bound {
            Operand::Value(bound) => this_loop.outside(f, bound),
            Operand::Constant(bound) => f.before(ahead).iconst(ty, bound),
        };
        let first = f.before(ahead).sum(first);
        let first = resize(f, ahead, first, ty, Opcode::Uextend);
        let mut build = f.before(ahead);
        let gap = if step > 0 { build.isub(bound, first) } else { build.isub(first, bound) };
        let is_strict = code != IntCC::Ne && !code.holds(0, 0);
        let gap = build.binary_imm(Opcode::Iadd, gap, -i64::from(is_strict));
        let steps = build.binary_imm(Opcode::Udiv, gap, step.abs());
        let (some, none) = (build.binary_imm(Opcode::Iadd, steps, i64::from(code != IntCC::Ne)), build.iconst(ty, 0));
        let goes_on = build.icmp(code, first, bound);
        let repeats = build.select(goes_on, some, none);
        let travel = build.binary_imm(Opcode::Imul, repeats, step);
        let last = build.iadd(first, travel);
        let is_exact = build.icmp(code.inverse(), last, bound);
        (resize(f, ahead, repeats, Type::I64, Opcode::Uextend), is_exact)
    }
}

fn affine_test(
    f: &Function,
    this_loop: &SimpleLoop,
    Condition { code, left, right: bound }: Condition,
) -> Option<Test> {
    if matches!(bound, Operand::Value(bound) if !this_loop.is_invariant(f, bound)) {
        return None;
    }
    let (ty, sum) = (f.ty(left), f.evolution(this_loop.loops, this_loop.id, left)?);
    let step = ty.sign_extend(sum.stride(this_loop.id).constant()?);
    let approaches = code == IntCC::Ne || (code != IntCC::Eq && code.holds(0, 1) == (step > 0));
    (approaches && (1..1 << 16).contains(&step.unsigned_abs()) && ty.bits() >= 32).then(|| Test::Affine {
        code,
        first: sum.start(),
        step,
        bound,
        ty,
    })
}

/// Rotating `for (i = 0; i + 3 <= n; i += 3)` counts `i + 3`, and leaves `i` as what that was an iteration ago. This
/// computes such a parameter from its counter again.
pub fn follow_counters(f: &mut Function, this_loop: &SimpleLoop) {
    let Some((back, _)) = this_loop.latch(f) else { return };
    for index in (0..f.params(this_loop.header).len()).rev() {
        let (param, next) = (f.params(this_loop.header)[index], f.edge_args(back)[index]);
        let Some(counter) = Counter::of(f, this_loop, unary(f, next, Opcode::Ireduce).unwrap_or(next)) else {
            continue;
        };
        let (ty, start, ahead) = (f.ty(param), f.edge_args(this_loop.entry)[index], counter.start(f, this_loop));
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
