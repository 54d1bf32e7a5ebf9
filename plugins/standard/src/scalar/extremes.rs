//! Shortens the recurrence of dynamic programming, `best = min(min(best, other) + cost, rival)`, and the same with `max`.
//!
//! A loop is as slow as the way from `best` to its next value. As `min(best + cost, min(other + cost, rival))` that way
//! has one choice, and not two. The sum that loses may not fit its type, so the new one is computed in 64 bits.

use crate::support::values::*;
use gantry_plugin::*;

pub fn pass() -> Pass {
    Pass::function("regroup-extremes", "Shortens loops that carry a minimum of sums, or a maximum", run).parallel()
}

struct Recurrence {
    best: Value,
    other: Value,
    cost: Value,
    rival: Value,
    /// The choice that gives the next `best`.
    last: Inst,
}

fn run(f: &mut Function, _: &Module) {
    let carried = f.blocks().filter(|&block| !f.is_cold(block)).flat_map(|block| f.params(block).iter().copied());
    let candidates: Vec<Value> = carried.filter(|&best| Recurrence::of(f, best).is_some()).collect();
    for best in candidates {
        // Two of them may share their instructions.
        if let Some(recurrence) = Recurrence::of(f, best) {
            recurrence.regroup(f);
            count(c"regrouped", 1);
        }
    }
}

/// The one instruction that uses a value, and its other operand.
fn only_use(f: &Function, value: Value) -> Option<(Inst, Value)> {
    let at = f.uses(value).next().filter(|&at| f.use_count(value) == 1 && f.use_edge(at).is_none())?;
    let user = f.user(at);
    let is_binary = f.args(user).len() == 2 && f.results(user).len() == 1;
    is_binary.then(|| (user, f.args(user)[1 - f.use_index(at)]))
}

impl Recurrence {
    fn of(f: &Function, best: Value) -> Option<Recurrence> {
        if f.ty(best) != Type::I32 {
            return None;
        }
        let (first, other) = only_use(f, best)?;
        let (sum, cost) = only_use(f, f.result(first))?;
        let (last, rival) = only_use(f, f.result(sum))?;
        let chooses = matches!(f.opcode(first), Opcode::Smin | Opcode::Smax) && f.opcode(last) == f.opcode(first);
        let adds = f.opcode(sum) == Opcode::Iadd && f.facts(sum).flags.contains(InstFlags::NO_SIGNED_WRAP);
        let header = f.value_block(best);
        let index = f.params(header).iter().position(|&param| param == best)?;
        let is_carried = f.incoming(header).any(|edge| f.edge_args(edge)[index] == f.result(last));
        (chooses && adds && is_carried).then_some(Recurrence { best, other, cost, rival, last })
    }

    fn regroup(self, f: &mut Function) {
        let Recurrence { best, other, cost, rival, last } = self;
        f.remark(last, "took a choice out of the way from one iteration to the next");
        let (header, choice, old) = (f.value_block(best), f.opcode(last), f.result(last));
        let index = f.params(header).iter().position(|&param| param == best).expect("it is a parameter");
        let wide = f.add_param(header, Type::I64);
        let [other, cost, rival] = [other, cost, rival].map(|value| widened(f, value, last));
        let mut build = f.before(last);
        let (other_sum, own_sum) = (build.iadd(other, cost), build.iadd(wide, cost));
        let outside = build.value(choice, &[other_sum, rival]);
        let next = build.value(choice, &[own_sum, outside]);
        let narrow = build.ireduce(Type::I32, next);
        for edge in f.incoming(header).collect::<Vec<_>>() {
            let (passed, branch) = (f.edge_args(edge)[index], f.terminator(f.edge_from(edge)));
            let argument = if passed == old { next } else { widened(f, passed, branch) };
            f.add_edge_arg(edge, argument);
        }
        let same = f.at_start(header).ireduce(Type::I32, wide);
        f.replace_uses(best, same);
        replace(f, last, narrow);
        f.remove_params(&[best]);
    }
}

fn widened(f: &mut Function, value: Value, before: Inst) -> Value {
    match f.int_constant(value) {
        Some(number) => f.before(before).iconst(Type::I64, number),
        None => f.before(before).sextend(Type::I64, value),
    }
}
