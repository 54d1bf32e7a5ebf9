//! Folds constants and rewrites instructions into fewer, cheaper and more regular ones.
//!
//! One walk in reverse postorder sees each instruction after its operands. A branch on a constant becomes a jump at
//! once, so that the blocks and parameters it frees are simplified in the same walk.
//!
//! Other passes rely on the forms left here: a constant is the right operand, and is added rather than subtracted;
//! a power of two multiplies as a shift; the constant part of an address is the access's offset; and `brif` and
//! `select` test a value directly rather than compare it with zero.

mod arithmetic;
mod compare;
mod conversions;
mod effects;
mod float;
mod logic;
mod select;
mod shifts;
mod vectors;
mod wide;

use crate::support::branches::{cut_off, remove_trivial_params};
use crate::support::values::*;
use gantry_plugin::*;

pub fn pass() -> Pass {
    Pass::function("simplify", "Folds constants and applies algebraic identities", run).parallel()
}

fn run(f: &mut Function, _: &Module) {
    let dominators = f.dominators();
    let mut walk = Walk { rewrites: 0, budget: 16 * f.size() + 64, explains: wants_remark(RemarkKind::Passed) };
    let mut is_live = Map::new(f.block_count(), false);
    for &block in dominators.order() {
        let may_enter = |from: Block| {
            is_live[from]
                || (dominators.is_reachable(from)
                    && dominators.rank(from) > dominators.rank(block)
                    && !dominators.dominates(block, from))
        };
        if block != f.entry() && !f.predecessors(block).any(may_enter) {
            cut_off(f, f.terminator(block));
            continue;
        }
        is_live[block] = true;
        remove_trivial_params(f, block, |f, value| dominators.rank(f.value_block(value)) < dominators.rank(block));
        walk.block(f, block);
    }
    if walk.rewrites == walk.budget {
        f.missed(f.terminator(f.entry()), "the function is not fully simplified: its rewrites exceed the budget");
    }
    if walk.rewrites > 0 {
        f.remove_unreachable_blocks();
        count(c"rewritten", walk.rewrites);
    }
}

struct Walk {
    rewrites: usize,
    /// Ends the rewriting even if two rules should undo each other.
    budget: usize,
    explains: bool,
}

impl Walk {
    fn block(&mut self, f: &mut Function, block: Block) {
        let mut cursor = f.first_inst(block);
        while let Some(inst) = cursor.filter(|_| self.rewrites < self.budget) {
            cursor = f.next_inst(inst);
            let (op, first_new) = (f.op(inst), f.inst_count());
            if is_literal(op.opcode) {
                continue;
            }
            if is_dead(f, inst) {
                erase(f, inst);
                continue;
            }
            let name = if self.explains { f.opcode_name(inst) } else { "" };
            if !rewrite(&mut Site { f, inst, op, ty: op.ty }) {
                continue;
            }
            self.rewrites += 1;
            if self.explains {
                f.remark(inst, format_args!("simplified {name}"));
            }
            // What a rule builds stands just before the instruction, and is simplified next.
            let mut touched = (first_new..f.inst_count()).map(Inst::new).chain([inst]);
            cursor = touched.find(|&inst| f.has_inst(inst)).or(cursor);
        }
    }
}

fn rewrite(site: &mut Site) -> bool {
    let opcode = site.op.opcode;
    let simpler = if vectors::is_about_vectors(site) {
        vectors::simpler(site)
    } else if opcode.is_terminator() || opcode.is_call() || opcode.address_index().is_some() {
        return effects::rewrite(site).is_some();
    } else {
        simpler_value(site)
    };
    let Some(value) = simpler else { return false };
    replace(site.f, site.inst, value);
    true
}

fn simpler_value(site: &mut Site) -> Option<Value> {
    if site.f.results(site.inst).len() != 1 {
        return None;
    }
    if let Some(constant) = fold::evaluate(site.f, site.inst, |value| fold::constant(site.f, value)) {
        return Some(site.constant(constant));
    }
    let opcode = site.op.opcode;
    match *site.f.args(site.inst) {
        [a, b]
            if opcode.is_commutative()
                && fold::constant(site.f, a).is_some()
                && fold::constant(site.f, b).is_none() =>
        {
            Some(site.keeping_flags([b, a]))
        }
        [condition, a, b] if opcode == Opcode::Select => select::select(site, condition, a, b),
        [a] if opcode == Opcode::Bitcast => conversions::bitcast(site, a),
        [a] if matches!(site.ty, Type::F32 | Type::F64) => float::unary_operation(site, a),
        [a, b] if matches!(site.ty, Type::F32 | Type::F64) => float::binary_operation(site, a, b),
        [a, b] if opcode == Opcode::Fcmp => float::compare(site, a, b),
        [a, b] if site.ty == Type::I128 => wide::operation(site, a, b),
        [a] if is_word(site.ty) => match opcode {
            Opcode::Uextend | Opcode::Sextend => conversions::extend(site, a),
            Opcode::Ireduce => conversions::reduce(site, a),
            Opcode::Ineg => arithmetic::negate(site, a),
            Opcode::Bnot | Opcode::Bswap => unary(site.f, a, opcode),
            _ => None,
        },
        [a, b] if is_word(site.ty) && is_word(site.f.ty(a)) && is_word(site.f.ty(b)) => match opcode {
            Opcode::Iadd => arithmetic::add(site, a, b),
            Opcode::Isub => arithmetic::subtract(site, a, b),
            Opcode::Imul => arithmetic::multiply(site, a, b),
            Opcode::Band => logic::and(site, a, b),
            Opcode::Bor => logic::or(site, a, b),
            Opcode::Bxor => logic::xor(site, a, b),
            Opcode::Ishl | Opcode::Ushr | Opcode::Sshr | Opcode::Rotl | Opcode::Rotr => shifts::shift(site, a, b),
            Opcode::Icmp => compare::compare(site, a, b),
            Opcode::Smin | Opcode::Smax | Opcode::Umin | Opcode::Umax => select::extreme(site, a, b),
            _ if opcode.is_division() => arithmetic::divide(site, a, b),
            _ => None,
        },
        _ => None,
    }
}

/// The instruction that a rule looks at. A rule that gives `None` has built nothing.
struct Site<'f> {
    f: &'f mut Function,
    inst: Inst,
    op: Op,
    ty: Type,
}

impl Site<'_> {
    fn build(&mut self) -> Builder<'_> {
        self.f.before(self.inst)
    }

    fn flags(&self) -> InstFlags {
        self.f.inst_flags(self.inst)
    }

    fn constant(&mut self, constant: i64) -> Value {
        fold::build(self.f, self.inst, self.ty, constant)
    }

    fn binary(&mut self, opcode: Opcode, a: Value, b: Value) -> Value {
        self.build().value(opcode, &[a, b])
    }

    /// An `iadd` or `isub` that takes this one's place in moving a pointer.
    fn moving(&mut self, opcode: Opcode, a: Value, b: Value) -> Value {
        let sum = self.binary(opcode, a, b);
        let flags = self.flags();
        inherit_object(self.f, sum, flags);
        sum
    }

    fn with(&mut self, opcode: Opcode, a: Value, constant: i64) -> Value {
        self.build().binary_imm(opcode, a, constant)
    }

    fn flagged(&mut self, value: Value, flags: InstFlags) -> Value {
        if let Some(def) = self.f.def(value).filter(|_| flags != InstFlags::EMPTY) {
            self.f.set_inst_flags(def, flags);
        }
        value
    }

    /// The same operation on other arguments.
    fn again<const N: usize>(&mut self, args: [Value; N]) -> Value {
        let op = self.op;
        self.build().value(op, &args)
    }

    fn keeping_flags<const N: usize>(&mut self, args: [Value; N]) -> Value {
        let value = self.again(args);
        self.flagged(value, self.flags())
    }

    /// A value as the instruction's type.
    fn resized(&mut self, value: Value, extend: Opcode) -> Value {
        resize(self.f, self.inst, value, self.ty, extend)
    }

    fn is_used_once(&self, value: Value) -> bool {
        self.f.use_count(value) == 1
    }

    /// As [`with_constant`], for a value that goes when this instruction does.
    fn sole_with_constant(&self, value: Value, opcode: Opcode) -> Option<(Value, i64)> {
        with_constant(self.f, value, opcode).filter(|_| self.is_used_once(value))
    }
}
