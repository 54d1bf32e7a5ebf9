//! After allocation: removes the copies and the constants that a register holds already.

use crate::risc::inst::{Inst, Op};
use crate::risc::listing::Listing;
use crate::risc::registers::RegSet;

pub fn remove_repeats(listing: &mut Listing) {
    let scratch = listing.processor.scratch;
    for block in listing.blocks.values_mut() {
        // The earlier instructions of the block whose registers are as they left them.
        let mut standing: Vec<Inst> = Vec::new();
        for inst in &mut block.insts {
            let is_reverse = |earlier: &Inst| {
                earlier.op == Op::Copy
                    && inst.op == Op::Copy
                    && (earlier.first(), earlier.last()) == (inst.last(), inst.first())
            };
            if standing.iter().any(|earlier| earlier.essence() == inst.essence() || is_reverse(earlier)) {
                inst.delete();
                continue;
            }
            let changed =
                inst.writes().fold(if inst.calls() { RegSet::ALL } else { inst.clobbers }, |set, reg| set | reg);
            standing.retain(|earlier| earlier.operands.iter().all(|operand| !changed.contains(operand.reg)));
            if (inst.op == Op::Copy || inst.is_invariant())
                && inst.operands.iter().all(|operand| operand.reg != scratch)
            {
                standing.push(inst.clone());
            }
        }
        block.sweep();
    }
}
