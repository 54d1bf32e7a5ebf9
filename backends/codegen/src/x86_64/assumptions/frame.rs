//! Cranelift's prologue and epilogue, which Gantry's replace.

use super::{FIRST_DISPLACEMENT, mismatch};
use crate::error::Fault;
use crate::x86_64::registers::{RBP, Reg, RegSet};
use cranelift_codegen::isa::CallConv;
use iced_x86::{Code, Decoder, Instruction, Mnemonic, OpKind, Register};
use smallvec::SmallVec;
use std::ops::Range;

/// `push rbp; mov rbp, rsp; sub rsp, size`, and then a store of each register that is saved.
pub struct CraneliftFrame {
    size: i32,
    /// With their displacements from `rsp`, which lie above the spills.
    saved: SmallVec<[(Register, i32); 8]>,
    pub spills: Range<i32>,
}

impl CraneliftFrame {
    /// Decodes the prologue, which ends where the first block starts.
    pub fn read(decoder: &mut Decoder, end: u32, lowest_spill: i32) -> Result<CraneliftFrame, Fault> {
        const PROLOGUE: &str = "the prologue";
        let push = decoder.decode();
        require(push.code() == Code::Push_r64 && push.op0_register() == Register::RBP, PROLOGUE, &push)?;
        let link = decoder.decode();
        require(copies(&link, Register::RBP, Register::RSP), PROLOGUE, &link)?;
        let (mut size, mut saved) = (0, SmallVec::<[(Register, i32); 8]>::new());
        while decoder.position() < end as usize {
            let instruction = decoder.decode();
            match (stack_adjustment(&instruction, Mnemonic::Sub), stack_transfer(&instruction, 1)) {
                (Some(amount), _) if size == 0 && amount < FIRST_DISPLACEMENT => size = amount,
                (_, Some(save)) if (lowest_spill..size).contains(&save.1) => saved.push(save),
                _ => return Err(mismatch(PROLOGUE, &instruction)),
            }
        }
        let lowest_save = saved.iter().map(|&(_, displacement)| displacement).min();
        Ok(CraneliftFrame { size, saved, spills: lowest_spill..lowest_save.unwrap_or(size) })
    }

    /// As it must if a call in the function preserves nothing.
    pub fn saves_everything(&self, convention: CallConv) -> bool {
        let saved: RegSet = self.saved.iter().filter_map(|&(register, _)| Reg::from_iced(register)).collect();
        (RegSet::USABLE - RBP - RegSet::clobbered_by(convention) - saved).is_empty()
    }

    /// Whether the instruction touches more of the frame than the spills and the numbered addresses.
    #[inline]
    pub fn is_touched_by(&self, instruction: &Instruction) -> bool {
        let is_pointer = |register| matches!(register, Register::RSP | Register::RBP);
        let is_saved_register =
            (self.spills.end..FIRST_DISPLACEMENT).contains(&(instruction.memory_displacement32() as i32));
        match instruction.memory_base() {
            Register::RBP => true,
            Register::RSP if is_saved_register => true,
            _ => is_pointer(instruction.op0_register()) || is_pointer(instruction.op1_register()),
        }
    }

    /// Decodes an epilogue through its `ret`, given its first instruction.
    pub fn skip_epilogue(&self, first: &Instruction, decoder: &mut Decoder) -> Result<(), Fault> {
        let mut first = Some(*first);
        let mut expect = |fits: &dyn Fn(&Instruction) -> bool| {
            let instruction = first.take().unwrap_or_else(|| decoder.decode());
            require(fits(&instruction), "the epilogue", &instruction)
        };
        for &save in &self.saved {
            expect(&|restore| stack_transfer(restore, 0) == Some(save))?;
        }
        if self.size > 0 {
            expect(&|free| stack_adjustment(free, Mnemonic::Add) == Some(self.size))?;
        }
        expect(&|unlink| copies(unlink, Register::RSP, Register::RBP))?;
        expect(&|pop| pop.code() == Code::Pop_r64 && pop.op0_register() == Register::RBP)?;
        expect(&|ret| ret.code() == Code::Retnq)
    }
}

fn require(fits: bool, expected: &str, found: &Instruction) -> Result<(), Fault> {
    if fits { Ok(()) } else { Err(mismatch(expected, found)) }
}

fn copies(instruction: &Instruction, to: Register, from: Register) -> bool {
    instruction.mnemonic() == Mnemonic::Mov && (instruction.op0_register(), instruction.op1_register()) == (to, from)
}

fn stack_adjustment(instruction: &Instruction, mnemonic: Mnemonic) -> Option<i32> {
    let fits = instruction.mnemonic() == mnemonic && instruction.op0_register() == Register::RSP;
    if fits { instruction.try_immediate(1).ok()?.try_into().ok() } else { None }
}

/// The register and the displacement, if it moves the register that is this operand to or from the stack.
fn stack_transfer(instruction: &Instruction, operand: u32) -> Option<(Register, i32)> {
    let fits = matches!(instruction.mnemonic(), Mnemonic::Mov | Mnemonic::Movdqu | Mnemonic::Vmovdqu)
        && instruction.op_kind(operand) == OpKind::Register
        && (instruction.memory_base(), instruction.memory_index()) == (Register::RSP, Register::None);
    fits.then(|| (instruction.op_register(operand), instruction.memory_displacement32() as i32))
}
