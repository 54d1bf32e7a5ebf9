//! Which registers and flags an instruction reads and changes.

use super::{Alu, Fixed, Inst, Op, Operand, Role};
use crate::x86_64::registers::{Class, RCX, Reg, RegSet};

impl Inst {
    pub fn role(&self, operand: usize) -> Role {
        match self.op {
            Op::Other(form) => match (form.reads >> operand & 1, form.writes >> operand & 1) {
                (_, 0) => Role::Use,
                (0, _) => Role::Def,
                _ => Role::Both,
            },
            _ if operand > 0 => Role::Use,
            Op::Cmp | Op::Test | Op::Special(..) | Op::Bytes(_) | Op::Deleted => Role::Use,
            Op::Alu(_) | Op::Shift(_) | Op::Imul | Op::Cmov(_) => Role::Both,
            Op::Inc | Op::Dec | Op::Neg | Op::Not => Role::Both,
            Op::Mov | Op::Zero | Op::Ones | Op::Lea | Op::Movzx(_) | Op::Movsx(_) | Op::ImulImmediate | Op::Set(_) => {
                Role::Def
            }
        }
    }

    pub fn operand_size(&self, operand: usize) -> u8 {
        match self.op {
            Op::Other(form) => form.sizes[operand],
            Op::Movzx(from) | Op::Movsx(from) if operand == 1 => from,
            _ => self.size,
        }
    }

    /// The bytes that it reads of a register in its address.
    pub fn address_size(&self, reg: Reg) -> u8 {
        match self.op {
            Op::Lea => self.size,
            Op::Other(form) if reg.class == Class::Vector => form.index_size,
            _ => 8,
        }
    }

    /// The bytes that it reads of a register that it does not name.
    pub fn fixed_size(&self, reg: Reg) -> u8 {
        let passes_vectors = matches!(self.op, Op::Special(..)) && reg.class == Class::Vector;
        match reg.class {
            _ if passes_vectors => self.size.max(16),
            Class::General if self.fixed().narrow_reads >> reg.index() & 1 != 0 => 4,
            _ => reg.width(),
        }
    }

    /// Visits the registers that the instruction names, those that it only writes last.
    #[inline]
    pub fn visit_mut(&mut self, mut visit: impl FnMut(&mut Reg, Role)) {
        if let Some(base) = &mut self.address.base {
            visit(base, Role::Use);
        }
        if let Some(index) = &mut self.address.index {
            visit(index, Role::Use);
        }
        for operand in (0..self.operands.len()).rev() {
            if let Operand::Reg(mut reg) = self.operands[operand] {
                visit(&mut reg, self.role(operand));
                self.operands[operand] = reg.into();
            }
        }
    }

    #[inline]
    pub fn visit(&self, mut visit: impl FnMut(Reg, Role)) {
        self.address.regs().for_each(|reg| visit(reg, Role::Use));
        for operand in (0..self.operands.len()).rev() {
            if let Operand::Reg(reg) = self.operands[operand] {
                visit(reg, self.role(operand));
            }
        }
    }

    #[inline]
    pub fn fixed(&self) -> Fixed {
        let unpack = |bits: u8| RegSet::from_bits(u64::from(bits & !0x10) | u64::from(bits & 0x10) << 12);
        match self.op {
            Op::Special(_, fixed) => fixed,
            Op::Bytes(bytes) => Fixed { clobbers: bytes.may_change, ..Fixed::default() },
            Op::Shift(_) if self.operands[1] == Operand::None => {
                Fixed { reads: RCX.into(), narrow_reads: 1 << RCX.index(), ..Fixed::default() }
            }
            Op::Other(form) => {
                Fixed { reads: unpack(form.fixed_reads), writes: unpack(form.fixed_writes), ..Fixed::default() }
            }
            _ => Fixed::default(),
        }
    }

    /// The real registers that it reads, and those that it changes.
    pub fn real_registers(&self) -> (RegSet, RegSet) {
        let Fixed { mut reads, writes, clobbers, .. } = self.fixed();
        let mut changes = writes | clobbers;
        self.visit(|reg, role| {
            reads |= if role.reads() { reg.into() } else { RegSet::EMPTY };
            changes |= if role.writes() { reg.into() } else { RegSet::EMPTY };
        });
        (reads, changes)
    }

    pub fn reads_flags(&self) -> bool {
        match self.op {
            Op::Set(_) | Op::Cmov(_) | Op::Alu(Alu::Adc | Alu::Sbb) => true,
            Op::Other(form) => form.reads_flags,
            _ => false,
        }
    }

    /// Cranelift never relies on a flag that an instruction leaves alone while changing others.
    pub fn writes_flags(&self) -> bool {
        match self.op {
            Op::Mov | Op::Lea | Op::Movzx(_) | Op::Movsx(_) | Op::Not | Op::Set(_) | Op::Cmov(_) => false,
            Op::Deleted => false,
            Op::Zero => self.size < 16,
            Op::Ones => self.operands[0].reg().is_some_and(|reg| reg.class == Class::General),
            Op::Other(form) => form.writes_flags,
            _ => true,
        }
    }
}
