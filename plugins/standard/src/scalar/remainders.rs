//! Computes a remainder from the quotient of the same operands, which saves a division.

use crate::support::values::*;
use gantry_plugin::*;

/// How many of a dividend's uses are searched for the quotient.
const MOST_USES: usize = 32;

pub fn pass() -> Pass {
    Pass::function("remainders", "Computes remainders from quotients", run).parallel()
}

fn run(f: &mut Function, _: &Module) {
    let is_remainder = |&inst: &Inst| matches!(f.opcode(inst), Opcode::Urem | Opcode::Srem);
    let remainders: Vec<Inst> = f.blocks().flat_map(|block| f.insts(block)).filter(is_remainder).collect();
    if !remainders.is_empty() {
        let dominators = f.dominators();
        count(c"derived", remainders.into_iter().filter_map(|inst| derive(f, inst, &dominators)).count());
    }
}

fn derive(f: &mut Function, remainder: Inst, dominators: &Dominators) -> Option<()> {
    let (&[dividend, divisor], block) = (f.args(remainder), f.block_of(remainder)) else { return None };
    let opcode = if f.opcode(remainder) == Opcode::Urem { Opcode::Udiv } else { Opcode::Sdiv };
    let is_quotient = |&inst: &Inst| {
        f.opcode(inst) == opcode
            && f.args(inst)[0] == dividend
            && same_value(f, f.args(inst)[1], divisor)
            && !f.inst_flags(inst).contains(InstFlags::EXACT)
            && dominators.dominates(f.block_of(inst), block)
    };
    let quotient = f.users(dividend).take(MOST_USES).find(is_quotient)?;
    if f.block_of(quotient) == block && f.precedes(remainder, quotient) {
        f.move_inst(quotient, Place::before(remainder));
        f.set_arg(quotient, 1, divisor);
    }
    f.remark(remainder, "computed a remainder from the quotient");
    let times = f.result(quotient);
    let product = f.before(remainder).imul(times, divisor);
    f.rewrite(remainder).isub(dividend, product);
    Some(())
}
