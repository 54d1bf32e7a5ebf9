//! Turns an extension into a copy where the upper bits are known to be clear already.

use crate::x86_64::inst::{Alu, Inst, Op, Operand, Role, Shift};
use crate::x86_64::listing::Listing;
use crate::x86_64::registers::{Class, REAL_COUNT};
use iced_x86::Mnemonic;

/// After so many sweeps the pass gives up.
const MOST_SWEEPS: usize = 6;

pub fn remove_needless(listing: &mut Listing) {
    if !listing.insts().any(|inst| bits_kept(inst).is_some()) {
        return;
    }
    // For each register, how many of its low bits may be set. It starts too hopeful, and grows until it is true.
    let mut bits = vec![0u8; listing.reg_count];
    bits[..REAL_COUNT].fill(64);
    let mut is_read = vec![false; listing.reg_count];
    if (0..MOST_SWEEPS).all(|_| sweep(listing, &mut bits, &mut is_read)) {
        return;
    }
    for inst in listing.blocks.values_mut().flat_map(|block| &mut block.insts) {
        if let (Some(kept), [Operand::Reg(to), Operand::Reg(from), ..]) = (bits_kept(inst), inst.operands)
            && bits[from.index()] <= kept
        {
            // The counts of reads and writes stay the same.
            *inst = Inst::copy(to, from).like(inst);
        }
    }
}

/// For an extension of a register, how many low bits may be set for it to change nothing.
fn bits_kept(inst: &Inst) -> Option<u8> {
    match inst.op {
        _ if inst.operands[0].reg().and(inst.operands[1].reg()).is_none() => None,
        Op::Mov if inst.size == 4 => Some(32),
        Op::Movzx(from) => Some(8 * from),
        Op::Movsx(from) => Some(8 * from - 1),
        _ => None,
    }
}

/// True if something grew after it was read.
fn sweep(listing: &Listing, bits: &mut [u8], is_read: &mut [bool]) -> bool {
    let mut is_stale = false;
    is_read.fill(false);
    for &block in &listing.order {
        let insts = &listing.blocks[block].insts;
        for (index, inst) in insts.iter().enumerate() {
            let Some(to) = inst.operands[0].reg().filter(|reg| reg.class == Class::General && inst.role(0).writes())
            else {
                inst.visit(|reg, role| bits[reg.index()] = if role.writes() { 64 } else { bits[reg.index()] });
                continue;
            };
            let modifies = |inst: &Inst| inst.operands[0] == to.into() && inst.role(0) == Role::Both;
            if inst.as_copy().is_some() && insts.get(index + 1).is_some_and(modifies) {
                continue;
            }
            let mut of = |operand: Operand| match operand {
                Operand::Reg(reg) if reg != to || !modifies(inst) => {
                    is_read[reg.index()] = true;
                    bits[reg.index()]
                }
                Operand::Immediate => 64 - inst.immediate.leading_zeros() as u8,
                _ => 64,
            };
            let copy =
                index.checked_sub(1).and_then(|previous| insts[previous].as_copy()).filter(|&(made, _)| made == to);
            let before = copy.map_or(64, |(_, source)| of(source.into()));
            let result = result_bits(inst, before, of(inst.operands[1]));
            if result > bits[to.index()] {
                bits[to.index()] = result;
                is_stale |= is_read[to.index()];
            }
            if let Some(second) = inst.operands[1].reg().filter(|_| inst.role(1).writes()) {
                bits[second.index()] = 64;
            }
        }
    }
    is_stale
}

fn result_bits(inst: &Inst, before: u8, source: u8) -> u8 {
    let size = inst.operand_size(0);
    let limit = if size == 4 { 32 } else { 64 };
    let bits = match inst.op {
        _ if size < 4 => 64,
        Op::Mov => source,
        Op::Movzx(from) => source.min(8 * from),
        Op::Movsx(from) if source < 8 * from => source,
        Op::Alu(Alu::And) => before.min(source),
        Op::Alu(Alu::Or | Alu::Xor) | Op::Cmov(_) => before.max(source),
        Op::Shift(Shift::Shr) if inst.operands[1] == Operand::Immediate => {
            before.min(limit).saturating_sub(inst.immediate as u8)
        }
        Op::Shift(Shift::Shr) => before,
        // These may leave their destination as it was.
        Op::Other(form) if matches!(form.code.mnemonic(), Mnemonic::Bsf | Mnemonic::Bsr) => return 64,
        _ => 64,
    };
    bits.min(limit)
}
