//! `c - (c - x)`, which is what `31 - __builtin_clz(x)` becomes where the count is made from `bsr`.

use super::Combiner;
use crate::x86_64::inst::{Alu, Inst, Op, Operand};
use crate::x86_64::registers::Reg;

impl Combiner<'_> {
    pub(super) fn cancel_differences(&mut self, index: usize) -> Option<()> {
        let (number, inner) = self.difference(index).filter(|_| !self.flags_are_live[index])?;
        let at = self.written_at(inner)?;
        let (inner_number, source) = self.difference(at)?;
        let outer = *self.inst(index);
        let is_wide_enough = (4..=self.inst(at).size).contains(&outer.size);
        if number == inner_number && is_wide_enough && self.is_unchanged_since(source, at) {
            self.replace(index - 1, Inst::deleted());
            self.replace(index, Inst::new(Op::Mov, outer.size, outer.operands[0], source));
        }
        Some(())
    }

    /// The number and the register, if the instruction and the one before it subtract the second from the first.
    fn difference(&self, index: usize) -> Option<(i64, Reg)> {
        let (inst, start) = (self.inst(index), self.inst(index.checked_sub(1)?));
        let starts_with_number = start.op == Op::Mov && start.operands[..2] == [inst.operands[0], Operand::Immediate];
        let is_difference = inst.op == Op::Alu(Alu::Sub) && inst.operands[0].reg().is_some() && starts_with_number;
        let subtracted = inst.operands[1].reg().filter(|&reg| is_difference && inst.operands[0] != reg.into())?;
        Some((start.immediate, subtracted))
    }
}
