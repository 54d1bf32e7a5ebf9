//! Turns a function's calls to itself into a loop, where it returns their result as it is, or after additions or
//! multiplications, which the loop then accumulates.

use super::tail::*;
use crate::support::values::*;
use gantry_plugin::*;

/// How many instructions may follow a call that is moved to the end.
const LONGEST_CHAIN: usize = 16;

pub fn pass() -> Pass {
    Pass::function("tail-recursion", "Turns recursion into loops", run).parallel()
}

struct Recursion {
    call: Inst,
    /// The operation that is applied to the result, and its other operand.
    pending: Option<(Opcode, Value)>,
}

fn run(f: &mut Function, module: &Module) {
    let mut only_reads = None;
    let chains: Vec<Chain> = f.blocks().filter_map(|block| Chain::of(f, block, &mut only_reads)).collect();
    let mut found: Vec<Recursion> = f.blocks().filter_map(|block| recursion(f, block)).collect();
    let info = module.info(f.symbol());
    // In an inline definition the function's name means the external one.
    let is_own = info.is_final() && info.linkage != Linkage::InlineOnly;
    if (found.is_empty() && chains.is_empty()) || !is_own || !can_give_up_frame(f) {
        return;
    }
    found.extend(chains.into_iter().map(|chain| chain.regroup(f)));
    let operation = found.iter().find_map(|recursion| Some(recursion.pending?.0));
    found.retain(|recursion| recursion.pending.is_none_or(|(opcode, _)| Some(opcode) == operation));
    let (header, accumulator) = add_entry(f, operation);
    for Recursion { call, pending } in &found {
        let mut args = Values::from_slice(f.args(*call));
        args.extend(accumulator.map(|so_far| match *pending {
            Some((opcode, operand)) => {
                let operand = literal(f, operand).map_or(operand, |op| f.before(*call).value(op, &[]));
                f.before(*call).value(opcode, &[so_far, operand])
            }
            None => so_far,
        }));
        f.remark(*call, "turned a recursive call into a loop");
        let jump = f.before(*call).jump(header, &args);
        remove_after(f, jump);
    }
    f.remove_unreachable_blocks();
    if let Some((opcode, so_far)) = operation.zip(accumulator) {
        for last in f
            .blocks()
            .map(|block| f.terminator(block))
            .filter(|&last| f.opcode(last) == Opcode::Return)
            .collect::<Vec<_>>()
        {
            let result = f.args(last)[0];
            let total = f.before(last).value(opcode, &[so_far, result]);
            f.set_arg(last, 0, total);
        }
    }
    count(c"calls", found.len());
}

fn recursion(f: &Function, block: Block) -> Option<Recursion> {
    let last = last_work(f, block)?;
    let (call, pending) = match (f.opcode(last), f.args(last)) {
        (opcode @ (Opcode::Iadd | Opcode::Imul), &[a, b]) if is_word(f.op(last).ty) && a != b => {
            let call = std::iter::successors(f.previous_inst(last), |&inst| f.previous_inst(inst))
                .find(|&inst| !is_idle(f, inst))?;
            let operand = [(a, b), (b, a)].into_iter().find(|&(result, _)| f.def(result) == Some(call))?.1;
            (Some(call).filter(|&call| f.results(call).len() == 1)?, Some((opcode, operand)))
        }
        _ => (last, None),
    };
    (is_own_call(f, call) && is_returned(f, last)).then_some(Recursion { call, pending })
}

fn is_own_call(f: &Function, inst: Inst) -> bool {
    f.op(inst) == Op::call(Callee::Symbol(f.symbol()), f.own_signature(), f.op(inst).ty)
}

fn is_returned(f: &Function, inst: Inst) -> bool {
    let returned = f.next_inst(inst).and_then(|next| returned_from(f, next, 3));
    returned.is_some_and(|values| values.into_iter().eq(f.results(inst)))
}

/// A recursive call that other work follows, as in `sum(left) + sum(right) + node->value`.
struct Chain {
    call: Inst,
    /// The additions, or the multiplications, that lead from its result to the function's.
    steps: Vec<Inst>,
}

impl Chain {
    fn of(f: &Function, block: Block, only_reads: &mut Option<bool>) -> Option<Chain> {
        let last = last_work(f, block).filter(|&last| matches!(f.opcode(last), Opcode::Iadd | Opcode::Imul))?;
        let earlier = || std::iter::successors(Some(last), |&inst| f.previous_inst(inst)).take(LONGEST_CHAIN);
        let call = earlier().find(|&inst| is_own_call(f, inst) && f.results(inst).len() == 1)?;
        let next_step = |&inst: &Inst| {
            let user = f.users(f.result(inst)).next().filter(|_| inst != last && f.use_count(f.result(inst)) == 1)?;
            (f.op(user) == f.op(last) && f.block_of(user) == block).then_some(user)
        };
        let steps: Vec<Inst> = std::iter::successors(Some(call), next_step).skip(1).collect();
        if steps.last() != Some(&last)
            || !is_word(f.op(last).ty)
            || !is_returned(f, last)
            || recursion(f, block).is_some()
        {
            return None;
        }
        // A load may run ahead of the call only if that changes no memory.
        let is_harmless = |inst: Inst| {
            is_own_call(f, inst)
                || f.effects(inst).is_removable()
                || f.opcode(inst).is_branch()
                || f.opcode(inst) == Opcode::Return
        };
        let mut reads_early = || *only_reads.get_or_insert_with(|| f.all_insts().into_iter().all(is_harmless));
        let mut between = earlier().take_while(|&inst| inst != call);
        between
            .all(|inst| is_speculatable(f, inst) || (f.opcode(inst).is_load() && reads_early()))
            .then_some(Chain { call, steps })
    }

    /// Combines the other operands first, and then makes the call.
    fn regroup(self, f: &mut Function) -> Recursion {
        let last = self.steps[self.steps.len() - 1];
        let (opcode, mut carried, mut others) = (f.opcode(last), f.result(self.call), Vec::new());
        for &step in &self.steps {
            others.extend(f.args(step).iter().filter(|&&arg| arg != carried));
            carried = f.result(step);
        }
        let rest = others[1..].iter().fold(others[0], |rest, &other| f.before(last).value(opcode, &[rest, other]));
        f.move_inst(self.call, Place::before(last));
        let result = f.result(self.call);
        f.rewrite(last).inst(opcode, &[rest, result]);
        self.steps.iter().filter(|&&step| step != last).for_each(|&step| f.remove_inst(step));
        Recursion { call: self.call, pending: Some((opcode, rest)) }
    }
}

/// Puts a new entry ahead of the old one, and gives the old one with its parameter for the accumulated value.
fn add_entry(f: &mut Function, operation: Option<Opcode>) -> (Block, Option<Value>) {
    let (header, entry) = (f.entry(), f.add_block());
    f.move_block(entry, Block::NONE);
    let mut args: Values =
        Values::from_slice(f.params(header)).into_iter().map(|param| f.add_param(entry, f.ty(param))).collect();
    let accumulator = operation.map(|opcode| {
        let ty = f.signature(f.own_signature()).results[0].ty;
        args.push(f.at_end(entry).iconst(ty, (opcode == Opcode::Imul).into()));
        f.add_param(header, ty)
    });
    f.at_end(entry).jump(header, &args);
    // The promise of `restrict` holds for one call, and the loop is many.
    f.set_signature(f.own_signature(), 0);
    (header, accumulator)
}
