//! Computes sums and trip counts at run time.

use super::is_literal;
use crate::Checked;
use crate::function::{Func, Operands};
use crate::symbols::Symbols;
use gantry_plugin_abi::*;

/// Builds before one instruction.
struct Builder<'f> {
    func: &'f mut Func,
    before: Inst,
}

impl Builder<'_> {
    fn value(&mut self, op: Op, args: &[Value]) -> Value {
        let inst = self.func.build(Place::before(self.before), op, &[op.ty], &Operands::args(args));
        self.func.result(inst)
    }

    fn binary(&mut self, opcode: Opcode, a: Value, b: Value) -> Value {
        self.value(Op::typed(opcode, self.func.ty(a)), &[a, b])
    }

    fn with_number(&mut self, opcode: Opcode, a: Value, number: i64) -> Value {
        if number == i64::from(opcode != Opcode::Iadd) {
            return a;
        }
        let number = self.value(Op::iconst(self.func.ty(a), number), &[]);
        self.binary(opcode, a, number)
    }

    fn extended(&mut self, value: Value, extend: Opcode) -> Value {
        if self.func.ty(value) == Type::I64 { value } else { self.value(Op::typed(extend, Type::I64), &[value]) }
    }

    fn factor(&mut self, Factor { kind, handle }: Factor) -> Value {
        match kind {
            FactorKind::Slot => self.value(Op { entity: handle, ..Op::typed(Opcode::StackAddr, Type::I64) }, &[]),
            FactorKind::Symbol => self.value(Op { entity: handle, ..Op::typed(Opcode::SymbolValue, Type::I64) }, &[]),
            FactorKind::Unsigned => self.extended(Value(handle), Opcode::Uextend),
            _ => self.extended(Value(handle), Opcode::Sextend),
        }
    }
}

impl Func {
    fn check_word(&self, value: Value) -> Checked {
        self.check_value(value)?;
        require!(super::is_word(self.ty(value)), "{value} is not an integer of at most 64 bits");
        Ok(())
    }

    pub fn build_sum(&mut self, before: Inst, sum: &Sum, symbols: &Symbols) -> Checked<Value> {
        require!(sum.is_invariant(), "a term has the iteration number of a loop");
        for Factor { kind, handle } in sum.terms().iter().flat_map(Term::factors) {
            match kind {
                FactorKind::Slot => require!((handle as usize) < self.slots.count(), "there is no slot {handle}"),
                FactorKind::Symbol => drop(symbols.check(Symbol(handle))?),
                _ => self.check_word(Value(handle))?,
            }
        }
        let mut terms: Vec<Term> = sum.terms().iter().copied().filter(|term| !term.is_constant()).collect();
        // The pointer goes first, as in the source's own arithmetic.
        terms.sort_by_key(|term| {
            term.times != 1 || matches!(term.first.kind, FactorKind::Signed | FactorKind::Unsigned)
        });
        let (mut build, mut total) = (Builder { func: self, before }, None);
        for term in terms {
            let factors: Vec<Value> = term.factors().map(|factor| build.factor(factor)).collect();
            let Some(product) = factors.into_iter().reduce(|a, b| build.binary(Opcode::Imul, a, b)) else { continue };
            total = Some(match total {
                None => build.with_number(Opcode::Imul, product, term.times),
                Some(total) => {
                    let size = build.with_number(Opcode::Imul, product, term.times.wrapping_abs());
                    build.binary(if term.times < 0 { Opcode::Isub } else { Opcode::Iadd }, total, size)
                }
            });
        }
        Ok(match total {
            Some(total) => build.with_number(Opcode::Iadd, total, sum.offset()),
            None => build.value(Op::iconst(Type::I64, sum.offset()), &[]),
        })
    }

    /// How often a loop's back edge is taken, as 64 bits.
    pub fn build_repeats(&mut self, before: Inst, trips: &TripCount) -> Checked<Value> {
        let (Counter { start, step, .. }, code) = (trips.counter, trips.code);
        require!(trips.is_countable && step != 0 && code.name().is_some(), "the loop is not countable");
        self.check_word(start)?;
        let ty = self.ty(start);
        if let Some(bound) = trips.bound.some() {
            self.check_value(bound).and_then(|()| self.check_type(bound, ty))?;
        }
        let mut build = Builder { func: self, before };
        if trips.constant != 0 {
            return Ok(build.value(Op::iconst(Type::I64, (trips.constant - 1) as i64), &[]));
        }
        let bound = match trips.bound.some() {
            Some(bound) if is_literal(build.func, bound) => build.value(build.func.definition(bound).0, &[]),
            Some(bound) => bound,
            None => build.value(Op::iconst(ty, 0), &[]),
        };
        let first = build.with_number(Opcode::Iadd, start, trips.distance);
        let (from, to) = if step > 0 { (first, bound) } else { (bound, first) };
        let gap = build.binary(Opcode::Isub, to, from);
        let repeats = if code == IntCC::Ne {
            build.with_number(Opcode::Udiv, gap, step.wrapping_abs())
        } else {
            let gap = build.with_number(Opcode::Iadd, gap, if code.holds(0, 0) { 0 } else { -1 });
            let further = build.with_number(Opcode::Udiv, gap, step.wrapping_abs());
            let (some, none) = (build.with_number(Opcode::Iadd, further, 1), build.value(Op::iconst(ty, 0), &[]));
            let goes_on = build.value(Op { code: code.0, ..Op::typed(Opcode::Icmp, Type::I8) }, &[first, bound]);
            build.value(Op::typed(Opcode::Select, ty), &[goes_on, some, none])
        };
        Ok(build.extended(repeats, Opcode::Uextend))
    }
}
