//! The loads that only the instructions of AVX can take in.

use super::Combiner;
use crate::x86_64::decode::instruction;
use crate::x86_64::inst::{MASK, Op, Operand};
use iced_x86::{Code, Mnemonic};

impl Combiner<'_> {
    /// Only the last source can be in memory.
    pub(super) fn commute_sources(&mut self, index: usize) {
        let mut inst = *self.inst(index);
        if let [_, Operand::Reg(left), Operand::Reg(right), ..] = inst.operands
            && inst.has_commuting_sources()
            && self.movable_load(left, 1).is_some()
            && self.movable_load(right, 1).is_none_or(|(load, _)| load.is_constant())
        {
            inst.operands.swap(1, 2);
            self.replace(index, inst);
        }
    }

    /// A small lane, or a half, that is loaded and then repeated.
    pub(super) fn fold_broadcast(&mut self, index: usize) -> Option<()> {
        let inst = *self.inst(index);
        let (Op::Other(form), [to, Operand::Reg(source), second, ..]) = (inst.op, inst.operands) else { return None };
        let (code, loaded, reads, size) = match form.code.mnemonic() {
            Mnemonic::Vpbroadcastb | Mnemonic::Vpbroadcastw if inst.operands[MASK] == Operand::None => {
                let moved = self.available(source).filter(|_| self.usage[source].reads == 1)?;
                let is_move = matches!(moved.op, Op::Other(form) if form.code == Code::VEX_Vmovd_xmm_rm32);
                (form.code, moved.operands[1].reg().filter(|_| is_move)?, 1, form.in_memory?.1.get())
            }
            Mnemonic::Vinserti128 | Mnemonic::Vinsertf128 if second == source.into() && inst.immediate == 1 => {
                (Code::VEX_Vbroadcastf128_ymm_m128, source, 2, 16)
            }
            _ => return None,
        };
        let (load, _) = self.movable_load(loaded, reads).filter(|&(_, own)| own == size)?;
        self.replace(index, instruction(code, &[to, Operand::Memory]).at(load.address));
        self.remove_definition(source);
        self.remove_definition(loaded);
        Some(())
    }
}
