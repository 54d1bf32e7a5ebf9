//! Gives a 32-bit counter that indexes memory 64 bits, so that it is not extended in each iteration. That is right
//! only if it cannot wrap, which C promises of a signed one.

use super::simple_loop::{SimpleLoop, for_each_loop};
use crate::support::branches::incoming;
use crate::support::values::*;
use gantry_plugin::*;

/// How many operations may lie between a counter and its extension.
const DEPTH: u32 = 2;

pub fn pass() -> Pass {
    Pass::function("widen-counters", "Widens loop counters that are used as indices", run).parallel()
}

fn run(f: &mut Function, _: &Module) {
    let mut widened = 0;
    for_each_loop(f, |f, this_loop| {
        for param in Values::from_slice(f.params(this_loop.header)) {
            let Some(counter) = this_loop.counter(f, param).filter(|_| f.ty(param) == Type::I32) else {
                continue;
            };
            let kinds = [(Opcode::Sextend, InstFlags::NO_SIGNED_WRAP), (Opcode::Uextend, InstFlags::NO_UNSIGNED_WRAP)];
            let mut ways = kinds.into_iter().map(|(extend, exact)| Widener { this_loop, extend, exact });
            if let Some(way) =
                ways.find(|way| value_flags(f, counter.next).contains(way.exact) && way.is_extended(f, param, DEPTH))
            {
                way.replace_followers(f, counter);
                way.widen(f, counter);
                widened += 1;
            }
        }
        None
    });
    count(c"widened", widened);
}

struct Widener<'l> {
    this_loop: SimpleLoop<'l>,
    extend: Opcode,
    /// The flag of an operation that the extension distributes over.
    exact: InstFlags,
}

impl Widener<'_> {
    fn is_extension(&self, f: &Function, inst: Inst) -> bool {
        f.op(inst) == Op::typed(self.extend, Type::I64)
    }

    /// Whether an instruction combines a value with an invariant one, in a way that works the same in 64 bits.
    fn can_widen(&self, f: &Function, inst: Inst, value: Value) -> bool {
        let op = f.op(inst);
        let works = match op.opcode {
            Opcode::Iadd | Opcode::Isub | Opcode::Imul => f.inst_flags(inst).contains(self.exact),
            Opcode::Ishl => {
                f.inst_flags(inst).contains(self.exact)
                    && shifted(f, f.result(inst), op.opcode)
                        .is_some_and(|(_, by)| f.int_constant(f.args(inst)[1]) == Some(by.into()))
            }
            // Sign extension keeps the unsigned order too.
            Opcode::Icmp => self.extend == Opcode::Sextend || !op.int_cc().is_signed(),
            _ => false,
        };
        // An invariant that is defined after the loop cannot be extended ahead of it.
        works
            && self.this_loop.contains(f.block_of(inst))
            && f.args(inst).iter().all(|&arg| arg == value || self.this_loop.is_invariant(f, arg))
    }

    fn is_extended(&self, f: &Function, value: Value, depth: u32) -> bool {
        f.users(value).any(|user| {
            (self.is_extension(f, user) && self.this_loop.contains(f.block_of(user)))
                || (depth > 0
                    && f.op(user).ty == Type::I32
                    && self.can_widen(f, user, value)
                    && self.is_extended(f, f.result(user), depth - 1))
        })
    }

    fn extend_ahead(&self, f: &mut Function, value: Value) -> Value {
        let value = self.this_loop.outside(f, value);
        resize(f, self.this_loop.before(f), value, Type::I64, self.extend)
    }

    fn widen(&self, f: &mut Function, counter: Counter) {
        let (this_loop, Some(update)) = (self.this_loop, f.def(counter.next)) else { return };
        f.remark(update, "widened a counter to 64 bits");
        let start = self.extend_ahead(f, this_loop.start(f, counter));
        let wide = f.add_param(this_loop.header, Type::I64);
        let step =
            if self.extend == Opcode::Sextend { counter.step } else { Type::I32.zero_extend(counter.step) as i64 };
        let facts = Facts { flags: self.exact | InstFlags::NO_SIGNED_WRAP, ..f.facts(update) };
        let next = f.before(update).with_facts(facts).binary_imm(Opcode::Iadd, wide, step);
        for edge in incoming(f, this_loop.header) {
            f.add_edge_arg(edge, if edge == this_loop.entry { start } else { next });
        }
        f.rewrite(update).ireduce(Type::I32, next);
        self.widen_users(f, counter.next, next, DEPTH);
        self.widen_users(f, counter.param, wide, DEPTH);
        if let Some(least) = f.int_constant(this_loop.start(f, counter)).filter(|_| self.extend == Opcode::Uextend) {
            self.widen_differences(f, counter.param, wide, least);
        }
        let is_twin = |&param: &Value| param != wide && self.follows(f, param, counter, next);
        let twins: Values = f.params(this_loop.header).iter().copied().filter(is_twin).collect();
        twins.iter().for_each(|&twin| f.replace_uses(twin, wide));
        f.remove_params(&twins);
        let narrow = f.at_start(this_loop.header).ireduce(Type::I32, wide);
        f.replace_uses(counter.param, narrow);
        f.remove_params(&[counter.param]);
        remove_unused(f, [narrow, counter.next].into_iter().collect());
    }

    /// Computes from a counter each parameter that is one iteration behind it, as rotation leaves for `i + 1 < n`.
    fn replace_followers(&self, f: &mut Function, counter: Counter) {
        let SimpleLoop { header, entry, .. } = self.this_loop;
        let Some(start) = f.int_constant(self.this_loop.start(f, counter)) else { return };
        for param in Values::from_slice(f.params(header)) {
            let passed = |edge: Edge| f.edge_args(edge)[f.value_index(param)];
            if f.int_constant(passed(entry)) == Some(start - counter.step)
                && f.incoming(header).all(|edge| edge == entry || passed(edge) == counter.param)
            {
                let behind = f.at_start(header).binary_imm(Opcode::Iadd, counter.param, -counter.step);
                f.replace_uses(param, behind);
                f.remove_params(&[param]);
            }
        }
    }

    /// An unsigned `i - 1` cannot wrap if `i` is at least 1.
    fn widen_differences(&self, f: &mut Function, narrow: Value, wide: Value, least: i64) {
        for user in f.users(narrow).collect::<Vec<_>>() {
            let difference = f.result(user).some().and_then(|result| with_constant(f, result, Opcode::Iadd));
            if self.is_extension(f, user) {
                f.replace_inst(user, wide);
            } else if let Some((_, by)) = difference.filter(|&(_, by)| by < 0 && least + by >= 0) {
                let result = f.before(user).binary_imm(Opcode::Iadd, wide, by);
                f.rewrite(user).ireduce(Type::I32, result);
                self.widen_differences(f, f.result(user), result, least + by);
            }
        }
    }

    /// Whether a parameter always holds the extended counter, as rotation leaves one where `int i` is compared with a `size_t`.
    fn follows(&self, f: &Function, param: Value, counter: Counter, next: Value) -> bool {
        let passed = |edge: Edge| f.edge_args(edge)[f.value_index(param)];
        let (start, first) = (self.this_loop.start(f, counter), passed(self.this_loop.entry));
        let is_same_number =
            f.int_constant(start).is_some_and(|number| number >= 0 && f.int_constant(first) == Some(number));
        (is_same_number || unary(f, first, self.extend) == Some(start))
            && f.incoming(self.this_loop.header).all(|edge| edge == self.this_loop.entry || passed(edge) == next)
    }

    fn widen_users(&self, f: &mut Function, narrow: Value, wide: Value, depth: u32) {
        let mut users: Vec<Inst> = f.users(narrow).collect();
        users.sort_unstable();
        users.dedup();
        for user in users {
            if self.is_extension(f, user) {
                f.replace_inst(user, wide);
                continue;
            }
            let (op, flags) = (f.op(user), f.inst_flags(user) & self.exact);
            let is_wanted =
                || op.opcode == Opcode::Icmp || (depth > 0 && self.is_extended(f, f.result(user), depth - 1));
            if !self.can_widen(f, user, narrow) || !is_wanted() {
                continue;
            }
            let args = Values::from_slice(f.args(user));
            let args: Values =
                args.into_iter().map(|arg| if arg == narrow { wide } else { self.extend_ahead(f, arg) }).collect();
            if op.opcode == Opcode::Icmp {
                f.rewrite(user).inst(op, &args);
            } else {
                let facts = Facts { flags, ..f.facts(user) };
                let result = f.before(user).with_facts(facts).value(op.opcode, &args);
                f.rewrite(user).ireduce(Type::I32, result);
                self.widen_users(f, f.result(user), result, depth - 1);
            }
        }
    }
}
