//! How many iterations a loop runs, also where that is known only after a test at run time.

use super::bits::possible_bits;
use super::values::*;
use crate::*;

/// The test at the end of a loop, which compares anything that moves by a constant step with a bound.
pub struct Trips {
    /// The loop's only back edge.
    pub back: Edge,
    /// Whether the loop has no other exit. If it has, the count is only a limit.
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
    /// The test of a loop that has one way in and one back edge.
    pub fn of(f: &Function, loops: &Loops, id: Loop) -> Option<Trips> {
        let known = f.trip_count(loops, id);
        if let Some(trips @ TripCount { back, is_only_exit, constant, is_countable: true, .. }) = known {
            return Some(Trips { back, is_only_exit, constant, test: Test::Counted(trips) });
        }
        let [back] = loops.back_edges(f, id)[..] else { return None };
        let branch = f.edge_branch(back);
        let leaves = f.edges(branch).any(|edge| !loops.contains(id, f.edge_to(edge)));
        if f.opcode(branch) != Opcode::Brif || !leaves {
            return None;
        }
        let tested = Some(f.args(branch)[0]).filter(|&tested| is_word(f.ty(tested)))?;
        let goes_on =
            if f.edge_index(back) == 0 { Condition::of(f, tested) } else { Condition::of(f, tested).inverse() };
        let test =
            [Some(goes_on), goes_on.swapped()].into_iter().flatten().find_map(|it| affine_test(f, loops, id, it))?;
        let constant = known.map_or(0, |trips| trips.constant);
        Some(Trips { back, is_only_exit: loops.exits(f, id).len() == 1, constant, test })
    }

    /// Builds, ahead of the loop, how often its test holds at least, as 64 bits, and whether that is exact.
    pub fn build(&self, f: &mut Function, ahead: Inst) -> (Value, Value) {
        let (code, first, step, bound, ty) = match &self.test {
            Test::Counted(trips) => {
                let repeats = f.build_repeats(ahead, trips);
                let ends = build_ends(f, ahead, trips, repeats);
                return (repeats, ends.unwrap_or_else(|| f.before(ahead).iconst(Type::I8, 1)));
            }
            Test::Affine { code, first, step, bound, ty } => (*code, first, *step, *bound, *ty),
        };
        let bound = match bound {
            Operand::Value(bound) => outside(f, ahead, bound),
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
    loops: &Loops,
    id: Loop,
    Condition { code, left, right: bound }: Condition,
) -> Option<Test> {
    let varies = |value: Value| loops.contains(id, f.value_block(value)) && literal(f, value).is_none();
    if matches!(bound, Operand::Value(bound) if varies(bound)) {
        return None;
    }
    let (ty, sum) = (f.ty(left), f.evolution(loops, id, left)?);
    let step = ty.sign_extend(sum.stride(id).constant()?);
    let approaches = code == IntCC::Ne || (code != IntCC::Eq && code.holds(0, 1) == (step > 0));
    (approaches && (1..1 << 16).contains(&step.unsigned_abs()) && ty.bits() >= 32).then(|| Test::Affine {
        code,
        first: sum.start(),
        step,
        bound,
        ty,
    })
}

/// A value that a loop does not change, in a form that can be used before an instruction ahead of it.
fn outside(f: &mut Function, ahead: Inst, value: Value) -> Value {
    literal(f, value).map_or(value, |op| f.before(ahead).value(op, &[]))
}

/// Builds, ahead of a loop, whether its test fails after `repeats`, and does not step over its bound for ever. `None`
/// if it is sure to.
pub fn build_ends(f: &mut Function, ahead: Inst, trips: &TripCount, repeats: Value) -> Option<Value> {
    if surely_ends(f, trips) {
        return None;
    }
    let TripCount { counter, distance, code, bound, .. } = *trips;
    let ty = f.ty(counter.param);
    let repeats = resize(f, ahead, repeats, ty, Opcode::Uextend);
    let travel = f.before(ahead).binary_imm(Opcode::Imul, repeats, counter.step);
    let last = f.before(ahead).iadd(counter.start, travel);
    let tested = f.before(ahead).binary_imm(Opcode::Iadd, last, distance);
    let bound = match bound.some() {
        Some(bound) => outside(f, ahead, bound),
        None => f.before(ahead).iconst(ty, 0),
    };
    Some(f.before(ahead).icmp(code.inverse(), tested, bound))
}

/// Whether a loop's test fails in the end. Like GCC, the passes do not take that for granted of any loop.
pub fn surely_ends(f: &Function, trips: &TripCount) -> bool {
    let TripCount { counter, distance, code, bound, constant, .. } = *trips;
    let Counter { param, start, next, step } = counter;
    if constant > 0 || value_flags(f, next).intersects(InstFlags::NO_SIGNED_WRAP | InstFlags::NO_UNSIGNED_WRAP) {
        return true;
    }
    let ty = f.ty(param);
    let (bound, bound_bits) = match bound.some() {
        None => (Range::constant(ty, 0), 0),
        Some(bound) => (Range::of_value(f, bound, 3), possible_bits(f, bound)),
    };
    // In time the counter takes every value that is a multiple of this away from its start.
    let period = 1u64 << step.trailing_zeros();
    let ((least, most), (low, high)) = (Range::full(ty).bounds(code), bound.bounds(code));
    let room = match code {
        IntCC::Eq => return true,
        IntCC::Ne => {
            let bits = possible_bits(f, start) | bound_bits | distance as u64;
            return bits & (period - 1) == 0;
        }
        IntCC::Slt | IntCC::Ult => most - high + 1,
        IntCC::Sle | IntCC::Ule => most - high,
        IntCC::Sgt | IntCC::Ugt => low - least + 1,
        _ => low - least,
    };
    room >= period.into()
}
