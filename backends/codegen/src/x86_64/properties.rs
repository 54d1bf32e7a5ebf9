//! What may be done to an instruction: whether it can be removed, repeated, or given an operand in memory.

use super::inst::{Alu, Area, Fixed, Inst, Op, Operand, Place, Special};
use super::listing::Constants;
use super::registers::{Reg, RegSet};
use gantry_machine::Modifier;
use iced_x86::{Code, Mnemonic};

impl Inst {
    /// The register that it sets, taking no notice of what that held.
    pub fn result(&self) -> Option<Reg> {
        self.operands[0].reg().filter(|_| !self.role(0).reads())
    }

    /// The register and the number of bytes, if it only loads.
    pub fn as_load(&self) -> Option<(Reg, u8)> {
        let [Operand::Reg(to), Operand::Memory, ..] = self.operands else { return None };
        match self.op {
            Op::Mov => Some((to, self.size)),
            Op::Movzx(size) | Op::Movsx(size) => Some((to, size)),
            Op::Other(form) => match form.code {
                Code::Movss_xmm_xmmm32 | Code::VEX_Vmovss_xmm_m32 | Code::Movd_xmm_rm32 | Code::VEX_Vmovd_xmm_rm32 => {
                    Some((to, 4))
                }
                Code::Movsd_xmm_xmmm64 | Code::VEX_Vmovsd_xmm_m64 | Code::Movq_xmm_rm64 | Code::VEX_Vmovq_xmm_rm64 => {
                    Some((to, 8))
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// Whether it gives its register the same value wherever it runs, and changes nothing else.
    pub fn is_constant(&self) -> bool {
        match self.op {
            Op::Mov if self.operands[1] == Operand::Immediate => self.result().is_some(),
            Op::Zero | Op::Ones => self.size >= 16,
            Op::Lea => self.address.is_constant(),
            _ => {
                matches!(self.address.place, Place::Constant(_) | Place::Symbol(_, Modifier::GotPcRel))
                    && self.as_load().is_some()
            }
        }
    }

    /// Whether it does no more than set its operands and the flags.
    pub fn is_pure(&self) -> bool {
        match self.op {
            Op::Special(..) | Op::Bytes(_) => false,
            Op::Lea => true,
            _ if self.memory_operand().is_some() => self.as_load().is_some() && !self.is_pinned,
            Op::Other(form) => {
                (form.writes != 0 || form.writes_flags)
                    && self.operands[0].reg().is_some()
                    && self.fixed() == Fixed::default()
            }
            _ => true,
        }
    }

    /// Whether a load must not move past it.
    pub fn may_write_memory(&self) -> bool {
        match (self.op, self.memory_operand()) {
            (Op::Special(..) | Op::Bytes(_), _) => true,
            (_, Some(operand)) => self.role(operand).writes(),
            (Op::Other(form), None) => form.writes == 0 && form.fixed_writes == 0 && !form.writes_flags,
            _ => false,
        }
    }

    pub fn is_commutative(&self) -> bool {
        use Mnemonic::*;
        match self.op {
            Op::Alu(Alu::Add | Alu::And | Alu::Or | Alu::Xor) | Op::Imul => true,
            Op::Other(form) => match form.code.mnemonic() {
                // An intrinsic's result has the upper lanes of its first operand.
                Addss | Addsd | Mulss | Mulsd => form.is_lifted,
                Addps | Addpd | Mulps | Mulpd | Paddb | Paddw | Paddd | Paddq | Pand | Por | Pxor => true,
                _ => false,
            },
            _ => false,
        }
    }

    /// Whether it has a destination of its own, and two sources that may change places.
    pub fn has_commuting_sources(&self) -> bool {
        use Mnemonic::*;
        const COMMUTING: &[Mnemonic] = &[
            Vaddps,
            Vaddpd,
            Vmulps,
            Vmulpd,
            Vandps,
            Vorps,
            Vxorps,
            Vpaddb,
            Vpaddw,
            Vpaddd,
            Vpaddq,
            Vpand,
            Vpor,
            Vpxor,
            Vpandd,
            Vpord,
            Vpxord,
            Vpmullw,
            Vpmulld,
            Vpmullq,
            Vpmuludq,
            Vpmuldq,
            Vpmulhw,
            Vpmulhuw,
            Vpmaddwd,
            Vpsadbw,
            Vpavgb,
            Vpavgw,
            Vpaddsb,
            Vpaddsw,
            Vpaddusb,
            Vpaddusw,
            Vpminsb,
            Vpminsw,
            Vpminsd,
            Vpminub,
            Vpminuw,
            Vpminud,
            Vpmaxsb,
            Vpmaxsw,
            Vpmaxsd,
            Vpmaxub,
            Vpmaxuw,
            Vpmaxud,
            Vpcmpeqb,
            Vpcmpeqw,
            Vpcmpeqd,
            Vpcmpeqq,
            Vfmadd231ps,
            Vfmadd231pd,
            Vfnmadd231ps,
            Vfnmadd231pd,
        ];
        matches!(self.op, Op::Other(form) if COMMUTING.contains(&form.code.mnemonic()))
    }

    /// The number of bytes that the operand would have in memory, if it can be there.
    pub fn size_in_memory(&self, operand: usize) -> Option<u8> {
        let is_possible = match (self.op, operand) {
            _ if self.memory_operand().is_some() => false,
            (Op::Mov, 0) => self.operands[1] != Operand::Immediate || i32::try_from(self.immediate).is_ok(),
            (Op::Alu(_) | Op::Cmp | Op::Test, _) => true,
            (Op::Mov | Op::Movzx(_) | Op::Movsx(_) | Op::Imul | Op::ImulImmediate | Op::Cmov(_), 1) => true,
            (Op::Shift(_) | Op::Neg | Op::Not | Op::Special(Special::Call | Special::Jump, _), 0) => true,
            (Op::Other(form), _) => {
                let (index, size) = form.in_memory?;
                return (usize::from(index) == operand && !self.role(operand).writes()).then_some(size.get());
            }
            _ => false,
        };
        is_possible.then(|| self.operand_size(operand))
    }

    /// Whether 16 bytes at its address are known to be aligned.
    pub fn is_aligned(&self) -> bool {
        matches!(self.address.place, Place::Constant(_) | Place::Frame(Area::Spills)) && self.address.offset % 16 == 0
    }

    pub fn lacks_alignment(&self) -> bool {
        matches!(self.op, Op::Other(form) if form.needs_alignment)
            && self.memory_operand().is_some()
            && !self.is_aligned()
    }

    /// The integer that it reads from among the constants.
    pub fn pooled_number(&self, constants: &Constants) -> Option<i64> {
        let Place::Constant(constant) = self.address.place else { return None };
        let (bytes, mut word) = (&constants.all[constant], [0; 8]);
        if bytes.len() > word.len() || matches!(self.op, Op::Other(_) | Op::Lea) {
            return None;
        }
        word[..bytes.len()].copy_from_slice(bytes);
        Some(i64::from_le_bytes(word))
    }

    /// Whether it can run only after the prologue, in a function that need not save the `volatile` registers.
    pub fn needs_frame(&self, volatile: RegSet) -> bool {
        use Special::*;
        let (reads, changes) = self.real_registers();
        match self.op {
            _ if matches!(self.address.place, Place::Frame(_)) || !((reads | changes) - volatile).is_empty() => true,
            Op::Special(special, _) => {
                !matches!(special, Return | TailCall | Jump | Trap | Barrier | Label | ClearUpperHalves)
            }
            _ => false,
        }
    }
}
