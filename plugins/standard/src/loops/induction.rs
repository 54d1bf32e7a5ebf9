//! Values that change by a fixed step in each iteration, and how many iterations a loop runs.

use super::simple_loop::SimpleLoop;
use crate::support::address::{Address, Root};
use crate::support::bits::possible_bits;
use crate::support::condition::{Condition, Operand};
use crate::support::range::Range;
use crate::support::values::*;
use gantry_plugin::*;

/// A parameter of a loop's header to which each iteration adds a constant.
#[derive(Clone, Copy)]
pub struct Counter {
    pub param: Value,
    /// `param + step`
    pub next: Value,
    pub step: i64,
}

impl Counter {
    pub fn of(f: &Function, this_loop: &SimpleLoop, param: Value) -> Option<Counter> {
        let (_, index) = f.param_of(param).filter(|&(block, _)| block == this_loop.header && is_word(f.ty(param)))?;
        let mut passed =
            f.incoming(this_loop.header).filter(|&edge| edge != this_loop.entry).map(|edge| f.edge_args(edge)[index]);
        let next = passed.next().filter(|&next| passed.all(|other| other == next))?;
        let (_, step) = with_constant(f, next, Opcode::Iadd).filter(|&(from, step)| from == param && step != 0)?;
        Some(Counter { param, next, step })
    }

    /// The counter that a value is a constant distance from, and that distance.
    pub fn behind(f: &Function, this_loop: &SimpleLoop, value: Value) -> Option<(Counter, i64)> {
        let (param, distance) = with_constant(f, value, Opcode::Iadd).unwrap_or((value, 0));
        Some((Counter::of(f, this_loop, param)?, distance))
    }

    pub fn start(&self, f: &Function, this_loop: &SimpleLoop) -> Value {
        f.edge_args(this_loop.entry)[f.value_index(self.param)]
    }

    /// Builds, before `at`, the parameter's value after a 64-bit number of iterations.
    pub fn after(&self, f: &mut Function, at: Inst, start: Value, iterations: Value) -> Value {
        let iterations = resize(f, at, iterations, f.ty(self.param), Opcode::Uextend);
        let distance = f.before(at).binary_imm(Opcode::Imul, iterations, self.step);
        f.before(at).iadd(start, distance)
    }
}

/// The test at the end of a loop, which goes on while `counter + distance` stands to `bound` as `code` says.
pub struct Test {
    counter: Counter,
    distance: i64,
    code: IntCC,
    bound: Operand,
}

impl Test {
    pub fn of(f: &Function, this_loop: &SimpleLoop) -> Option<Test> {
        let (back, _) = this_loop.latch(f)?;
        let tested = Some(f.args(f.edge_branch(back))[0]).filter(|&tested| is_word(f.ty(tested)))?;
        let goes_on =
            if f.edge_index(back) == 0 { Condition::of(f, tested) } else { Condition::of(f, tested).inverse() };
        [Some(goes_on), goes_on.swapped()].into_iter().flatten().find_map(|Condition { code, left, right }| {
            let (counter, distance) = Counter::behind(f, this_loop, left)?;
            let is_fixed = !matches!(right, Operand::Value(bound) if !this_loop.is_invariant(f, bound));
            is_fixed.then_some(Test { counter, distance, code, bound: right })
        })
    }

    /// How many iterations there are, if that is a constant no greater than `most`.
    pub fn constant_count(&self, f: &Function, this_loop: &SimpleLoop, most: usize) -> Option<usize> {
        let (ty, start) = (f.ty(self.counter.param), self.counter.start(f, this_loop));
        let (start, bound) = match self.bound {
            Operand::Constant(bound) => (f.int_constant(start)?, bound),
            Operand::Value(bound) if ty == Type::I64 => {
                // Only addresses within one object are sure not to wrap between the two.
                let (start, bound) = (Address::of(f, start, 1 << 32), Address::of(f, bound, 1 << 32));
                let is_safe = self.code == IntCC::Ne || start.fixed_root().is_some();
                (is_safe && start.terms == bound.terms).then_some((start.offset, bound.offset))?
            }
            Operand::Value(_) => return None,
        };
        let tested =
            |done: usize| start.wrapping_add(self.distance).wrapping_add(self.counter.step.wrapping_mul(done as i64));
        (0..most).find(|&done| !self.code.holds(ty.sign_extend(tested(done)), bound)).map(|done| done + 1)
    }

    /// Whether the test fails in the end. Like GCC, the passes do not take that for granted of any loop.
    pub fn surely_fails(&self, f: &Function, this_loop: &SimpleLoop) -> bool {
        let Counter { param, next, step } = self.counter;
        if value_flags(f, next).intersects(InstFlags::NO_SIGNED_WRAP | InstFlags::NO_UNSIGNED_WRAP) {
            return true;
        }
        let ty = f.ty(param);
        let (bound, bound_bits) = match self.bound {
            Operand::Constant(bound) => (Range::constant(ty, bound), bound as u64),
            Operand::Value(bound) => (Range::of_value(f, bound, 3), possible_bits(f, bound)),
        };
        // In time the counter takes every value that is a multiple of this away from its start.
        let period = 1u64 << step.trailing_zeros();
        let ((least, most), (low, high)) = (Range::full(ty).bounds(self.code), bound.bounds(self.code));
        let room = match self.code {
            IntCC::Eq => return true,
            IntCC::Ne => {
                let bits = possible_bits(f, self.counter.start(f, this_loop)) | bound_bits | self.distance as u64;
                return bits & (period - 1) == 0;
            }
            IntCC::Slt | IntCC::Ult => most - high + 1,
            IntCC::Sle | IntCC::Ule => most - high,
            IntCC::Sgt | IntCC::Ugt => low - least + 1,
            _ => low - least,
        };
        room >= period.into()
    }

    /// Whether [`Self::build_repeats`] is right if the loop ends at all. A counter whose step is a power of two and
    /// that once steps over its bound does so each time round.
    pub fn is_countable(&self, f: &Function) -> bool {
        let (step, flags) = (self.counter.step, value_flags(f, self.counter.next));
        let approaches = match self.code {
            IntCC::Eq => false,
            IntCC::Ne => true,
            IntCC::Slt | IntCC::Sle | IntCC::Ult | IntCC::Ule => step > 0,
            _ => step < 0,
        };
        let never_wraps = self.code.is_signed() && flags.contains(InstFlags::NO_SIGNED_WRAP) && self.distance == step;
        approaches
            && step.unsigned_abs() < 1 << (f.ty(self.counter.param).bits() - 2)
            && (step.unsigned_abs().is_power_of_two() || never_wraps)
    }

    /// Builds, ahead of the loop, how often its back edge is taken, as 64 bits.
    pub fn build_repeats(&self, f: &mut Function, this_loop: &SimpleLoop) -> Value {
        let (at, ty, start) = (this_loop.before(f), f.ty(self.counter.param), self.counter.start(f, this_loop));
        let bound = match self.bound {
            Operand::Value(bound) => this_loop.outside(f, bound),
            Operand::Constant(bound) => f.before(at).iconst(ty, bound),
        };
        let (mut build, stride) = (f.before(at), self.counter.step.abs());
        let first = build.binary_imm(Opcode::Iadd, start, self.distance);
        let gap = if self.counter.step > 0 { build.isub(bound, first) } else { build.isub(first, bound) };
        let repeats = if self.code == IntCC::Ne {
            build.binary_imm(Opcode::Udiv, gap, stride)
        } else {
            let gap = build.binary_imm(Opcode::Iadd, gap, if self.code.holds(0, 0) { 0 } else { -1 });
            let further = build.binary_imm(Opcode::Udiv, gap, stride);
            let (some, none) = (build.binary_imm(Opcode::Iadd, further, 1), build.iconst(ty, 0));
            let goes_on = build.icmp(self.code, first, bound);
            build.select(goes_on, some, none)
        };
        resize(f, at, repeats, Type::I64, Opcode::Uextend)
    }
}

/// The test of a loop that can only be left there, after a number of iterations that is known when it starts, if it is
/// left at all. It is if an access in each iteration has a nonzero [`stride`], since no object is endless.
pub fn counted(f: &Function, this_loop: &SimpleLoop) -> Option<Test> {
    Test::of(f, this_loop).filter(|test| {
        test.is_countable(f) && this_loop.is_innermost() && this_loop.loops.exits(f, this_loop.id).len() == 1
    })
}

/// The headers of the cycles among some blocks that may go round forever.
pub fn endless_cycles(
    f: &Function,
    blocks: &[Block],
    loops: &Loops,
    dominators: &Dominators,
) -> impl Iterator<Item = Block> {
    let ends = |back: Edge| {
        // This spares a header with thousands of back edges a search for each.
        if f.incoming_count(f.edge_to(back)) != 2 {
            return None;
        }
        let this_loop = SimpleLoop::of(f, loops, loops.loop_of(f.edge_to(back))?)?;
        let (latch, _) = this_loop.latch(f)?;
        Some(latch == back && Test::of(f, &this_loop)?.surely_fails(f, &this_loop))
    };
    let edges = blocks.iter().flat_map(|&block| f.outgoing(block));
    let retreating = edges.filter(|&edge| dominators.rank(f.edge_to(edge)) <= dominators.rank(f.edge_from(edge)));
    retreating.filter(move |&edge| ends(edge) != Some(true)).map(|edge| f.edge_to(edge))
}

/// How far an address moves in each iteration.
pub fn stride(f: &Function, this_loop: &SimpleLoop, address: &Address) -> Option<i64> {
    address.roots().try_fold(0i64, |stride, (root, factor)| {
        let Some(value) = root.value().filter(|&value| !this_loop.is_invariant(f, value)) else { return Some(stride) };
        let counter = Counter::of(f, this_loop, value)?;
        let is_steady = match root {
            Root::Signed(_) => value_flags(f, counter.next).contains(InstFlags::NO_SIGNED_WRAP),
            Root::Unsigned(_) => value_flags(f, counter.next).contains(InstFlags::NO_UNSIGNED_WRAP) && counter.step > 0,
            _ => true,
        };
        stride.checked_add(counter.step.checked_mul(factor.into()).filter(|_| is_steady)?)
    })
}

/// Builds, before `at`, what an address that has a [`stride`] is in the first iteration.
pub fn first_address(f: &mut Function, this_loop: &SimpleLoop, at: Inst, address: &Address) -> Value {
    let mut sum = None;
    // The pointer goes first, as in the source's own arithmetic.
    let mut roots: Vec<_> = address.roots().collect();
    roots.sort_by_key(|&(root, factor)| factor != 1 || matches!(root, Root::Signed(_) | Root::Unsigned(_)));
    for (root, factor) in roots {
        let first =
            |value: Value| Counter::of(f, this_loop, value).map_or(value, |counter| counter.start(f, this_loop));
        let term = match (root, root.value().map(first)) {
            (Root::Slot(slot), _) => f.before(at).stack_addr(slot, 0),
            (Root::Symbol(symbol), _) => f.before(at).symbol_addr(symbol, 0),
            (Root::Signed(_), Some(value)) => resize(f, at, value, Type::I64, Opcode::Sextend),
            (_, Some(value)) => resize(f, at, value, Type::I64, Opcode::Uextend),
            (_, None) => continue,
        };
        let term = if factor == 1 { term } else { f.before(at).binary_imm(Opcode::Imul, term, factor.into()) };
        sum = Some(sum.map_or(term, |sum| f.before(at).iadd(sum, term)));
    }
    match sum {
        Some(sum) => f.before(at).binary_imm(Opcode::Iadd, sum, address.offset),
        None => f.before(at).iconst(Type::I64, address.offset),
    }
}
