//! The instructions that do not branch.

use super::{Control, Lifter};
use crate::error::Fault;
use crate::x86_64::assumptions::{address_number, mismatch, sequences};
use crate::x86_64::decode::decode;
use crate::x86_64::disguise::{float_test, signals};
use crate::x86_64::inst::{Address, Area, Bytes, Form, Inst, Op, Operand, Place, Special};
use crate::x86_64::listing::Exit;
use crate::x86_64::registers::{R11, RSP, Reg, RegSet};
use cranelift_codegen::ir::Opcode;
use gantry_ir::InstFlags;
use iced_x86::{Code, Instruction, Mnemonic, Register};

/// The largest of Cranelift's constants: its tables of masks for shifting bytes.
const LARGEST_CONSTANT: usize = 128;

impl Lifter<'_> {
    pub(super) fn lift_plain(&mut self, instruction: &Instruction) -> Result<(), Fault> {
        if self.can_keep_bytes(instruction) {
            self.keep_bytes(instruction);
            return Ok(());
        }
        let mut inst = decode(instruction);
        inst.is_pinned = self.note.is_pinned;
        if inst.address.base == Some(RSP) {
            inst = self.with_real_address(inst, instruction).ok_or_else(|| mismatch("a slot's use", instruction))?;
        } else if instruction.is_ip_rel_memory_operand() {
            let rest = &self.bytes[inst.address.offset as usize..];
            let size = if inst.op == Op::Lea { LARGEST_CONSTANT } else { instruction.memory_size().size() };
            inst.address = Address::at(Place::Constant(self.notes.constants.intern(&rest[..size.min(rest.len())])), 0);
        }
        match inst.op {
            Op::Cmov(_) if self.scans_nonzero() => {
                let scan = sequences::scan_of_zero(&self.insts, &inst);
                let scan = scan.ok_or_else(|| mismatch("a bit scan", instruction))?;
                prefer_tzcnt(&mut self.insts[scan]);
            }
            Op::Cmov(_) if self.comes_from(Opcode::BrTable) => {
                let test = sequences::table_clamp(&self.insts, &inst);
                self.remove(test.ok_or_else(|| mismatch("the clamping of an index", instruction))?);
                self.push(Inst::new(Op::Mov, 8, inst.operands[0], inst.operands[1]));
            }
            Op::Other(form) if let Some(code) = signaling_form(form.code) => {
                let signals = self.comparison_signals().ok_or_else(|| mismatch("its origin", instruction))?;
                self.push(if signals { Inst { op: Op::Other(Form { code, ..form }), ..inst } } else { inst });
            }
            _ => self.push(inst),
        }
        Ok(())
    }

    fn can_keep_bytes(&self, instruction: &Instruction) -> bool {
        let is_plain = match instruction.memory_base() {
            Register::None => true,
            Register::RSP | Register::RIP => false,
            // Its alignment has to be checked.
            _ => instruction.memory_size().size() < 16,
        };
        self.kept.is_some() && !self.note.is_edited && is_plain && signaling_form(instruction.code()).is_none()
    }

    /// Saves decoding the instruction and encoding it again.
    fn keep_bytes(&mut self, instruction: &Instruction) {
        let Some(kept) = &mut self.kept else { return };
        let start = kept.len() as u32;
        kept.extend_from_slice(&self.bytes[self.offset as usize..][..instruction.len()]);
        let continues = |last: &Inst| matches!(last.op, Op::Bytes(_)) && last.origin == self.origin.into();
        if !self.insts.last().is_some_and(continues) {
            self.push(Inst::new(Op::Bytes(Bytes { start, ..Bytes::default() }), 0, Operand::None, Operand::None));
        }
        if let Some(Inst { op: Op::Bytes(bytes), .. }) = self.insts.last_mut() {
            bytes.length += instruction.len() as u32;
            bytes.accesses_memory |=
                instruction.memory_base() != Register::None && instruction.mnemonic() != Mnemonic::Lea;
            // A register that must be saved is only ever written as the first operand, or by an exchange as the second.
            let named = [instruction.op0_register(), instruction.op1_register()];
            bytes.may_change |= named.into_iter().filter_map(Reg::from_iced).collect::<RegSet>();
        }
    }

    /// `None` unless it names a numbered address, or moves a register to or from a slot.
    fn with_real_address(&self, inst: Inst, instruction: &Instruction) -> Option<Inst> {
        let displacement = inst.address.offset - self.frame.spills.start;
        let address = match address_number(displacement) {
            _ if inst.address.index.is_some() => return None,
            _ if self.frame.spills.contains(&inst.address.offset) => Address::frame(Area::Spills, displacement),
            Some((number, distance)) => {
                let address = *self.notes.addresses.get(number)?;
                Address { offset: address.offset + distance, ..address }
            }
            None => return None,
        };
        let inst = inst.at(address);
        match inst.op {
            _ if address.place != Place::Frame(Area::Spills) => Some(inst),
            Op::Mov | Op::Movzx(_) => Some(inst),
            // An operand has a whole slot, whatever its type.
            _ if moves_scalar(instruction) => Some(Inst { op: Op::Mov, size: 16, ..inst }),
            _ => None,
        }
    }

    /// `None` if the origin has no comparison of reals in it.
    fn comparison_signals(&self) -> Option<bool> {
        if let Opcode::Fmin | Opcode::Fmax | Opcode::FcvtToSintSat | Opcode::FcvtToUintSat = self.source()?.opcode() {
            return Some(false);
        }
        let (test, condition) = float_test(&self.body.func.dfg, self.origin?)?;
        Some(signals(condition) && !self.notes.insts[test].is_quiet)
    }

    /// Whether the instruction is part of a bit scan that needs no answer for zero.
    fn scans_nonzero(&self) -> bool {
        let is_exact = |origin| {
            self.body.facts.insts[origin].flags.contains(InstFlags::EXACT)
                && self.body.func.dfg.ctrl_typevar(origin).bits() <= 64
        };
        (self.comes_from(Opcode::Ctz) || self.comes_from(Opcode::Clz)) && self.origin.is_some_and(is_exact)
    }

    pub(super) fn lift_call(&mut self, call: &Instruction) -> Result<Control, Fault> {
        let Some(operation) = self.note.operation.expand() else {
            return Err(Fault::internal("Cranelift needs a library function that Gantry does not supply"));
        };
        if call.memory_base() != Register::None {
            return Err(mismatch("a call to a name or a register", call));
        }
        let code = self.notes.code_of(operation);
        let (length, is_jump) = (code.len(), code.last().is_some_and(|last| last.is(Special::TailCall)));
        let mut pointer = Reg::from_iced(call.op0_register());
        // The registers that the operation sets, or that the epilogue restores, may include the pointer's.
        if let Some(pointer) = pointer.as_mut().filter(|_| is_jump || length > 1) {
            self.push(Inst::copy(R11, std::mem::replace(pointer, R11)));
        }
        for index in 0..length {
            let mut inst = self.notes.code_of(operation)[index];
            if let Some(pointer) = pointer.filter(|_| inst.is(Special::Call)) {
                inst.operands[0] = pointer.into();
            }
            self.push(inst);
        }
        if !is_jump {
            return Ok(Control::Continues);
        }
        // What follows only returns the results.
        Ok(self.close(Exit::End))
    }
}

/// An old processor runs `tzcnt` as `bsf`, and a new one runs it faster.
fn prefer_tzcnt(scan: &mut Inst) {
    if let Op::Other(form) = &mut scan.op
        && form.code.mnemonic() == Mnemonic::Bsf
    {
        form.code = if form.sizes[0] == 8 { Code::Tzcnt_r64_rm64 } else { Code::Tzcnt_r32_rm32 };
    }
}

fn signaling_form(quiet: Code) -> Option<Code> {
    match quiet {
        Code::Ucomiss_xmm_xmmm32 => Some(Code::Comiss_xmm_xmmm32),
        Code::Ucomisd_xmm_xmmm64 => Some(Code::Comisd_xmm_xmmm64),
        Code::VEX_Vucomiss_xmm_xmmm32 => Some(Code::VEX_Vcomiss_xmm_xmmm32),
        Code::VEX_Vucomisd_xmm_xmmm64 => Some(Code::VEX_Vcomisd_xmm_xmmm64),
        _ => None,
    }
}

fn moves_scalar(instruction: &Instruction) -> bool {
    matches!(instruction.mnemonic(), Mnemonic::Movss | Mnemonic::Movsd | Mnemonic::Vmovss | Mnemonic::Vmovsd)
}
