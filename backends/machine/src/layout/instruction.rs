//! Encoding one instruction, and finding the fields in it that expressions fill.

use super::{Field, FieldKind};
use crate::{Expr, Symbolic};
use iced_x86::{Code, EncodingKind, Instruction, Mnemonic, OpKind, Register};

/// Builds iced-x86's tables only when it first needs them, since finished code never does.
#[derive(Default)]
pub struct Encoder {
    encoder: Option<iced_x86::Encoder>,
    buffer: Vec<u8>,
}

/// A field at this offset within its instruction. A relative one's addend counts from the field.
pub type Hole = (usize, Field, Expr);

impl Encoder {
    pub fn encode(&mut self, instruction: &Instruction) -> Result<&[u8], String> {
        let encoder = self.encoder.get_or_insert_with(|| iced_x86::Encoder::new(64));
        self.buffer.clear();
        encoder.set_buffer(std::mem::take(&mut self.buffer));
        let result = encoder.encode(instruction, 0);
        self.buffer = encoder.take_buffer();
        result.map_err(|error| error.to_string())?;
        Ok(&self.buffer)
    }

    pub(super) fn encode_symbolic(&mut self, symbolic: &Symbolic) -> Result<(&[u8], [Option<Hole>; 2]), String> {
        if let (Code::Call_rel32_64, Some(target)) = (symbolic.instruction.code(), symbolic.immediate) {
            let field = Field { size: 4, kind: FieldKind::Branch };
            return Ok((&[0xe8, 0, 0, 0, 0], [Some((1, field, target.plus(-4))), None]));
        }
        let instruction = symbolic.placeholder();
        let length = self.encode(&instruction)?.len();
        let offsets = self.encoder.as_ref().expect("it has just encoded").get_constant_offsets();
        let hole = |offset: usize, size: usize, kind, expr: Expr| {
            let field = Field { size: size as u8, kind };
            let to_end = if field.is_relative() { (length - offset) as i64 } else { 0 };
            (size != 0).then_some((offset, field, expr.plus(-to_end))).ok_or("the instruction has no such operand")
        };
        let displacement = symbolic.displacement.map(|expr| {
            let offset = offsets.displacement_offset();
            let kind = displacement_kind(&instruction, expr, &self.buffer[..offset]);
            hole(offset, offsets.displacement_size(), kind, expr)
        });
        let immediate = symbolic
            .immediate
            .map(|expr| hole(offsets.immediate_offset(), offsets.immediate_size(), immediate_kind(&instruction), expr));
        let holes = [displacement.transpose()?, immediate.transpose()?];
        for (offset, field, _) in holes.iter().flatten() {
            self.buffer[*offset..][..usize::from(field.size)].fill(0);
        }
        Ok((&self.buffer, holes))
    }
}

impl Symbolic {
    /// The instruction, with full-width zeros where the expressions go.
    pub fn placeholder(&self) -> Instruction {
        let mut instruction = self.instruction;
        if self.displacement.is_some() {
            instruction.set_memory_displacement64(0);
            instruction.set_memory_displ_size(if has_short_address(&instruction) { 4 } else { 8 });
        }
        if self.is_branch() {
            instruction.set_near_branch64(0);
        } else if self.immediate.is_some() {
            let is_immediate = |kind| (OpKind::Immediate8..=OpKind::Immediate32to64).contains(&kind);
            if let Some(operand) = instruction.op_kinds().position(is_immediate) {
                instruction.set_immediate_u64(operand as u32, 0);
            }
        }
        instruction
    }

    pub fn is_branch(&self) -> bool {
        self.instruction.op0_kind() == OpKind::NearBranch64
    }
}

fn has_short_address(instruction: &Instruction) -> bool {
    let base = instruction.memory_base();
    base.is_gpr32() || base == Register::EIP || instruction.memory_index().is_gpr32()
}

/// `head` is the instruction's bytes before the displacement.
fn displacement_kind(instruction: &Instruction, expr: Expr, head: &[u8]) -> FieldKind {
    use Mnemonic::{Adc, Add, And, Call, Cmp, Jmp, Lea, Mov, Or, Sbb, Sub, Test, Xor};
    if !instruction.is_ip_rel_memory_operand() || expr.as_constant().is_some() {
        let is_truncated = instruction.mnemonic() == Lea && instruction.op0_register().is_gpr32();
        return if is_truncated || has_short_address(instruction) { FieldKind::Absolute } else { FieldKind::Signed };
    }
    let is_wide = |register: Register| register.is_gpr32() || register.is_gpr64();
    let is_relaxable = match instruction.mnemonic() {
        Call | Jmp => matches!(instruction.code(), Code::Call_rm64 | Code::Jmp_rm64),
        Mov | Adc | Add | And | Cmp | Or | Sbb | Sub | Xor => is_wide(instruction.op0_register()),
        Test => is_wide(instruction.op1_register()),
        _ => false,
    };
    match head {
        _ if !is_relaxable || instruction.encoding() != EncodingKind::Legacy => FieldKind::Relative,
        [.., 0x40..=0x4f, _opcode, _modrm] => FieldKind::Relaxable { rex: true },
        _ => FieldKind::Relaxable { rex: false },
    }
}

fn immediate_kind(instruction: &Instruction) -> FieldKind {
    let kind = |kind| match kind {
        OpKind::NearBranch64 => Some(FieldKind::Branch),
        OpKind::Immediate8to16 | OpKind::Immediate8to32 | OpKind::Immediate8to64 | OpKind::Immediate32to64 => {
            Some(FieldKind::Signed)
        }
        _ => None,
    };
    instruction.op_kinds().find_map(kind).unwrap_or(FieldKind::Absolute)
}
