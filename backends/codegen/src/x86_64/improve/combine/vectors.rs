//! The loads and stores that only vector instructions can take in.

use super::Combiner;
use crate::x86_64::decode::instruction;
use crate::x86_64::inst::{Inst, MASK, Op, Operand};
use crate::x86_64::registers::Class;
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

    /// A part of a vector that is taken out only to be stored.
    pub(super) fn fold_extraction(&mut self, index: usize) -> Option<()> {
        let store = *self.inst(index);
        let (Op::Mov, [Operand::Memory, Operand::Reg(part), ..]) = (store.op, store.operands) else { return None };
        let is_near = self.usage[part].reads == 1 && self.written_at(part).is_some() && !store.is_pinned;
        let extraction = *self.available(part).filter(|_| is_near)?;
        let (Op::Other(form), [_, Operand::Reg(vector), lane, _, Operand::None]) = (extraction.op, extraction.operands)
        else {
            return None;
        };
        let fits = form.in_memory.is_some_and(|(operand, size)| (operand, size.get()) == (0, store.size));
        if !fits || vector.class != Class::Vector || form.code.mnemonic() == Mnemonic::Vcvtps2ph {
            return None;
        }
        let operands = [Operand::Memory, vector.into(), lane];
        let folded = instruction(form.code, &operands[..2 + usize::from(lane != Operand::None)]);
        self.replace(index, Inst { immediate: extraction.immediate, ..folded.at(store.address) });
        self.remove_definition(part);
        Some(())
    }
}
