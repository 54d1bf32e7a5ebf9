//! Regroups a chain of one integer operation so that the operand which is ready last joins it last. A hash's round,
//! `a + mix(b) + word + constant`, then waits for one addition after `mix` rather than three.

use crate::support::values::*;
use gantry_plugin::*;
use smallvec::{SmallVec, smallvec};

const MOST_LINKS: usize = 7;
/// An address that takes no longer than this is computed well ahead, and so is its load.
const EARLY_ADDRESS: u32 = 2;
const LOAD_CYCLES: u32 = 4;

pub fn pass() -> Pass {
    Pass::function("reassociate", "Shortens chains of additions and of bitwise operations", run).parallel()
}

/// For each value, roughly how many cycles after the start of its block it is ready.
struct Clock(Map<Value, u32>);

impl Clock {
    fn ready(&self, f: &Function, value: Value, block: Block) -> u32 {
        if f.value_block(value) == block { self.0[value] } else { 0 }
    }

    fn finish(&self, f: &Function, inst: Inst) -> u32 {
        let start = f.args(inst).iter().map(|&arg| self.ready(f, arg, f.block_of(inst))).max().unwrap_or(0);
        match f.opcode(inst) {
            opcode if is_literal(opcode) || (opcode.is_load() && start <= EARLY_ADDRESS) => 0,
            opcode if opcode.is_load() => start + LOAD_CYCLES,
            Opcode::Ireduce | Opcode::Uextend => start,
            Opcode::Imul | Opcode::Umulhi | Opcode::Smulhi => start + 3,
            Opcode::Bitcast if f.op(inst).ty.is_vector() => start,
            Opcode::Call if f.op(inst).intrinsic().is_some_and(multiplies) => start + 3,
            _ => start + 1,
        }
    }
}

fn multiplies(intrinsic: Intrinsic) -> bool {
    matches!(intrinsic, Intrinsic::MultiplyHalvesSigned | Intrinsic::MultiplyHalvesUnsigned | Intrinsic::DotProduct)
}

fn run(f: &mut Function, _: &Module) {
    let (mut clock, mut regrouped) = (Clock(Map::new(f.value_count(), 0)), 0);
    for block in f.blocks().filter(|&block| !f.is_cold(block)).collect::<Vec<_>>() {
        let mut cursor = f.first_inst(block);
        while let Some(inst) = cursor {
            cursor = f.next_inst(inst);
            let Some(result) = f.results(inst).next() else { continue };
            clock.0[result] = clock.finish(f, inst);
            if let Some(chain) = Chain::ending_at(f, inst) {
                regrouped += usize::from(chain.regroup(f, &mut clock));
            }
        }
    }
    count(c"regrouped", regrouped);
}

/// A tree of one operation within a block, whose inner results serve nothing else.
struct Chain {
    /// The root comes first.
    links: SmallVec<[Inst; MOST_LINKS]>,
    operands: Values,
}

impl Chain {
    fn ending_at(f: &Function, root: Inst) -> Option<Chain> {
        let (op, result) = (f.op(root), f.result(root));
        let is_associative = matches!(op.opcode, Opcode::Iadd | Opcode::Bxor | Opcode::Bor | Opcode::Band);
        if !is_associative || !is_word(op.ty.lane()) {
            return None;
        }
        let is_alike = |&inst: &Inst| f.op(inst) == op && f.block_of(inst) == f.block_of(root);
        let link = |value: Value| f.def(value).filter(|def| f.use_count(value) == 1 && is_alike(def));
        // The shape of an address decides what an access can do for free.
        let is_address = |at: Use| f.opcode(f.user(at)).address_index() == Some(f.use_index(at));
        if f.args(root).iter().all(|&arg| link(arg).is_none())
            || (f.use_count(result) == 1 && f.users(result).all(|user| is_alike(&user)))
            || f.uses(result).any(is_address)
        {
            return None;
        }
        let mut chain = Chain { links: smallvec![root], operands: Values::new() };
        let mut pending = Values::from_slice(f.args(root));
        while let Some(value) = pending.pop() {
            match link(value).filter(|_| chain.links.len() < MOST_LINKS) {
                Some(def) => {
                    chain.links.push(def);
                    pending.extend_from_slice(f.args(def));
                }
                None => chain.operands.push(value),
            }
        }
        Some(chain)
    }

    fn regroup(mut self, f: &mut Function, clock: &mut Clock) -> bool {
        let root = self.links[0];
        let (block, result, opcode) = (f.block_of(root), f.result(root), f.opcode(root));
        let mut terms: Terms = self.operands.iter().map(|&value| (clock.ready(f, value, block), value)).collect();
        // A loop is as slow as the way from a running total to its next value, so the total goes last.
        if let Some(total) = terms.iter_mut().find(|(_, value)| becomes(f, result, *value, 2)) {
            if f.args(root).contains(&total.1) {
                return false;
            }
            total.0 = clock.0[result];
        } else if join_earliest(terms.clone(), |_, _, _| Value::NONE) >= clock.0[result] {
            return false;
        }
        f.remark(root, "regrouped a chain of operations");
        self.links.sort_by(|&a, &b| f.precedes(b, a).cmp(&f.precedes(a, b)));
        let mut last = result;
        join_earliest(terms, |a, b, ready| {
            // Staying among the old links keeps each value alive about as long as it was.
            let is_known = |value: Value, at: Inst| {
                literal(f, value).is_some()
                    || f.def(value).is_none_or(|def| f.block_of(def) != block || f.precedes(def, at))
            };
            let at = self.links.iter().copied().find(|&at| is_known(a, at) && is_known(b, at)).unwrap_or(root);
            let mut args = [a, b].map(|value| literal(f, value).map_or(value, |op| f.before(at).value(op, &[])));
            args.sort_by_key(|&value| f.int_constant(value).is_some());
            last = f.before(at).value(opcode, &args);
            clock.0[last] = ready;
            last
        });
        replace(f, root, last);
        true
    }
}

/// Values, each after the time at which it is ready.
type Terms = SmallVec<[(u32, Value); MOST_LINKS + 1]>;

/// Joins the two earliest terms until one is left, and says when that is ready.
fn join_earliest(mut terms: Terms, mut join: impl FnMut(Value, Value, u32) -> Value) -> u32 {
    loop {
        terms.sort_by_key(|&(ready, _)| ready);
        let [(_, a), (later, b), ..] = terms[..] else { return terms[0].0 };
        terms[1] = (later + 1, join(a, b, later + 1));
        terms.remove(0);
    }
}

/// Whether a value is passed to a parameter, directly or through a few others.
fn becomes(f: &Function, value: Value, param: Value, depth: u32) -> bool {
    let mut next = f.uses(value).take(8).filter_map(|at| Some(f.params(f.edge_to(f.use_edge(at)?))[f.use_index(at)]));
    f.def(param).is_none() && next.any(|next| next == param || (depth > 0 && becomes(f, next, param, depth - 1)))
}
