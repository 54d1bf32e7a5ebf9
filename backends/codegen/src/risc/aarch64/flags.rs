//! Comparisons that need not be made. The flags outlive a block only within Cranelift's code for one instruction.

use super::operands::{RD, RN, SPECIAL, part};
use crate::risc::inst::{Inst, Op, Role, Seat};
use crate::risc::listing::Block;

/// `cmp w0, #0`
const COMPARE_WITH_ZERO: u32 = 0x7100_001f;
const BRANCH_IF_NOT_LESS: u32 = 0x5400_000a;
const TEST_BIT_31: u32 = 0x36f8_0000;

fn leaves_flags(inst: &Inst) -> bool {
    let accesses_memory = inst.op == Op::Effect && inst.bits & 0x0a00_0000 == 0x0800_0000;
    inst.is_pure() || accesses_memory || matches!(inst.op, Op::Deleted | Op::Load(_) | Op::Store(_))
}

/// `cmp`, `cmn` or `tst`, whose flags depend on its operands alone.
fn only_compares(inst: &Inst) -> bool {
    let is_plain = part(inst.bits, 26, 3) == 0b100 || part(inst.bits, 25, 4) == 0b0101;
    inst.op == Op::Effect && is_plain && inst.bits & 31 == SPECIAL
}

pub fn drop_repeats(block: &mut Block) {
    let mut standing: Option<Inst> = None;
    for inst in &mut block.insts {
        if standing.as_ref().is_some_and(|earlier| earlier.essence() == inst.essence()) {
            inst.delete();
        } else if only_compares(inst) {
            standing = Some(inst.clone());
        } else {
            let is_intact = |earlier: &Inst| inst.writes().all(|written| earlier.reads().all(|read| read != written));
            standing = standing.filter(|earlier| leaves_flags(inst) && is_intact(earlier));
        }
    }
}

/// A branch on the sign, just after its comparison, can test the bit.
pub fn test_sign(block: &mut Block) {
    let [.., compare, branch] = &mut block.insts[..] else { return };
    let tests_sign = branch.op == Op::Branch && branch.bits & !1 == BRANCH_IF_NOT_LESS;
    let is_with_zero = compare.op == Op::Effect && compare.bits << 1 == COMPARE_WITH_ZERO << 1;
    if let Some(reg) = compare.field(RN).filter(|_| tests_sign && is_with_zero) {
        let bits = TEST_BIT_31 | compare.bits & 1 << 31 | (branch.bits & 1) << 24;
        branch.become_like(Inst::word(Op::Branch, bits).with(reg, Role::Use, Seat::Field(RD)));
        compare.delete();
    }
}
