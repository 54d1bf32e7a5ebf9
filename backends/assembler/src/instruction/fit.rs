//! Fitting operands to one form.

use super::forms::{Flags, Form};
use super::implicit::fixed_register;
use super::names::Reading;
use super::operand::{Decorations, Memory, Operand, fits};
use gantry_machine::{Expr, Symbolic};
use iced_x86::{Code, Instruction, Mnemonic, OpCodeOperandKind as Kind, OpKind, Register, RoundingControl};

/// The instruction, if the form can take these operands.
pub fn build(form: &Form, reading: &Reading, operands: &[Operand], decorations: &Decorations) -> Option<Symbolic> {
    if operands.len() != form.kinds().len() || !agrees_with_name(form, reading) {
        return None;
    }
    let mut built = Symbolic { instruction: Instruction::default(), displacement: None, immediate: None };
    built.instruction.set_code(form.code);
    for (index, (&kind, operand)) in form.kinds().iter().zip(operands).enumerate() {
        let index = index as u32;
        match *operand {
            Operand::Register(register) if takes_register(kind, register) => {
                built.instruction.set_op_kind(index, OpKind::Register);
                built.instruction.set_op_register(index, register);
            }
            Operand::Immediate(value) => set_immediate(&mut built, index, kind, value, reading.is_wide)?,
            Operand::Memory(memory) if has_size(form, &memory, decorations, reading) => {
                set_memory(&mut built, index, kind, &memory, reading.is_wide)?;
            }
            Operand::Target(target) if matches!(kind, Kind::br64_1 | Kind::br64_4 | Kind::xbegin_4) => {
                built.instruction.set_op_kind(index, OpKind::NearBranch64);
                built.immediate = Some(target);
            }
            _ => return None,
        }
    }
    // These bytes are `nop`, which does not clear the top of `rax`.
    let is_nop = form.code == Code::Xchg_r32_EAX && built.instruction.op0_register() == Register::EAX;
    let has_memory = operands.iter().any(|operand| matches!(operand, Operand::Memory(_)));
    (!is_nop && decorate(&mut built.instruction, form, decorations, has_memory)).then_some(built)
}

fn is_far(form: &Form) -> bool {
    matches!(form.code.mnemonic(), Mnemonic::Call | Mnemonic::Jmp) && form.kinds() == [Kind::mem]
}

fn agrees_with_name(form: &Form, reading: &Reading) -> bool {
    let is_unsized = form.size == 0 && matches!(form.kinds(), [] | [Kind::mem] | [Kind::imm8]);
    let has_size = |size| form.size == size || (is_unsized && !form.flags.contains(Flags::X87));
    let is_wide = form.kinds().iter().any(|kind| matches!(kind, Kind::imm64 | Kind::mem_offs));
    reading.size.is_none_or(has_size)
        && reading.memory.is_none_or(|memory| form.memory == memory)
        && (is_wide || !reading.is_wide)
        && (is_far(form) || !reading.is_far)
}

/// Whether the form's memory operand is as large as the operand says that it is.
fn has_size(form: &Form, memory: &Memory, decorations: &Decorations, reading: &Reading) -> bool {
    use Mnemonic::*;
    if is_far(form) && !reading.is_far {
        return matches!(memory.size, Some(6 | 10)) && memory.size == Some(form.memory);
    }
    let expected = if decorations.broadcast.is_some() { form.broadcast.into() } else { form.memory };
    let is_any =
        matches!(form.code.mnemonic(), Prefetcht0 | Prefetcht1 | Prefetcht2 | Prefetchnta | Prefetchw | Clflush);
    memory.size.is_none_or(|size| size == expected || expected == 0 || is_any)
}

fn takes_register(kind: Kind, register: Register) -> bool {
    use Kind::*;
    match kind {
        r8_or_mem | r8_reg | r8_opcode => register.is_gpr8(),
        r16_or_mem | r16_reg | r16_reg_mem | r16_rm | r16_opcode => register.is_gpr16(),
        r32_or_mem | r32_or_mem_mpx | r32_reg | r32_reg_mem | r32_rm | r32_opcode | r32_vvvv => register.is_gpr32(),
        r64_or_mem | r64_or_mem_mpx | r64_reg | r64_reg_mem | r64_rm | r64_opcode | r64_vvvv => register.is_gpr64(),
        mm_or_mem | mm_reg | mm_rm => register.is_mm(),
        xmm_or_mem | xmm_reg | xmm_rm | xmm_vvvv | xmmp3_vvvv | xmm_is4 | xmm_is5 => register.is_xmm(),
        ymm_or_mem | ymm_reg | ymm_rm | ymm_vvvv | ymm_is4 | ymm_is5 => register.is_ymm(),
        zmm_or_mem | zmm_reg | zmm_rm | zmm_vvvv | zmmp3_vvvv => register.is_zmm(),
        k_or_mem | k_reg | kp1_reg | k_rm | k_vvvv => register.is_k(),
        tmm_reg | tmm_rm | tmm_vvvv => register.is_tmm(),
        bnd_or_mem_mpx | bnd_reg => register.is_bnd(),
        seg_reg => register.is_segment_register(),
        cr_reg => register.is_cr(),
        dr_reg => register.is_dr(),
        sti_opcode => register.is_st(),
        kind => fixed_register(kind) == Some(register),
    }
}

fn set_immediate(built: &mut Symbolic, index: u32, kind: Kind, expr: Expr, is_wide: bool) -> Option<()> {
    let value = expr.as_constant();
    let within = |size| value.is_none_or(|value| fits(value, size));
    let is_small = |size: u8| {
        let unused = 64 - 8 * u32::from(size);
        value.is_some_and(|value| fits(value, size) && i8::try_from(value << unused >> unused).is_ok())
    };
    let is_second =
        index > 0 && matches!(built.instruction.op_kind(index - 1), OpKind::Immediate8 | OpKind::Immediate16);
    let operand = match kind {
        Kind::imm8 if is_second && value.is_some() && within(1) => OpKind::Immediate8_2nd,
        Kind::imm8 if !is_second && within(1) => OpKind::Immediate8,
        Kind::imm8_const_1 if value == Some(1) => OpKind::Immediate8,
        Kind::imm4_m2z if matches!(value, Some(0..16)) => OpKind::Immediate8,
        Kind::imm8sex16 if is_small(2) => OpKind::Immediate8to16,
        Kind::imm8sex32 if is_small(4) => OpKind::Immediate8to32,
        Kind::imm8sex64 if is_small(8) => OpKind::Immediate8to64,
        Kind::imm16 if within(2) => OpKind::Immediate16,
        Kind::imm32 if within(4) => OpKind::Immediate32,
        Kind::imm32sex64 if value.is_none_or(|value| i32::try_from(value).is_ok()) => OpKind::Immediate32to64,
        Kind::imm64 if value.is_some() || is_wide => OpKind::Immediate64,
        _ => return None,
    };
    built.instruction.set_op_kind(index, operand);
    built.instruction.set_immediate_i64(index, value.unwrap_or(0));
    built.immediate = built.immediate.or(value.is_none().then_some(expr));
    Some(())
}

fn set_memory(built: &mut Symbolic, index: u32, kind: Kind, memory: &Memory, is_wide: bool) -> Option<()> {
    use Kind::*;
    let constant = memory.displacement.as_constant();
    let is_short = memory.base.is_gpr32() || memory.base == Register::EIP || memory.index.is_gpr32();
    let is_near = constant.is_none_or(|value| i32::try_from(value).is_ok() || (is_short && fits(value, 4)));
    let is_accepted = match kind {
        seg_rSI | es_rDI | seg_rDI | seg_rBX_al => {
            return set_string_memory(&mut built.instruction, index, kind, memory);
        }
        mem_offs => !memory.has_registers() && (is_wide || !is_near),
        mem_vsib32x | mem_vsib64x => is_near && memory.index.is_xmm(),
        mem_vsib32y | mem_vsib64y => is_near && memory.index.is_ymm(),
        mem_vsib32z | mem_vsib64z => is_near && memory.index.is_zmm(),
        mem | mem_mpx | mem_mib | sibmem | r8_or_mem | r16_or_mem | r32_or_mem | r32_or_mem_mpx | r64_or_mem
        | r64_or_mem_mpx | mm_or_mem | xmm_or_mem | ymm_or_mem | zmm_or_mem | bnd_or_mem_mpx | k_or_mem => {
            is_near && !memory.index.is_vector_register()
        }
        _ => false,
    };
    is_accepted.then_some(())?;
    let instruction = &mut built.instruction;
    instruction.set_op_kind(index, OpKind::Memory);
    instruction.set_memory_base(memory.base);
    instruction.set_memory_index(memory.index);
    instruction.set_memory_index_scale(if memory.index == Register::None { 1 } else { 1 << memory.scale_exponent });
    let value = constant.unwrap_or(0);
    instruction.set_memory_displacement64(if is_short { (value as u32).into() } else { value as u64 });
    // The encoder widens a one-byte displacement that does not fit.
    let full_width = if is_short { 4 } else { 8 };
    instruction.set_memory_displ_size(if memory.base.is_gpr() { u32::from(value != 0) } else { full_width });
    if memory.segment != instruction.memory_segment() && memory.segment != Register::None {
        instruction.set_segment_prefix(memory.segment);
    }
    built.displacement = (constant.is_none() || memory.base.is_ip()).then_some(memory.displacement);
    Some(())
}

fn set_string_memory(instruction: &mut Instruction, index: u32, kind: Kind, memory: &Memory) -> Option<()> {
    (memory.index == Register::None && memory.displacement == Expr::default()).then_some(())?;
    let operand = match (kind, memory.base) {
        (Kind::seg_rSI, Register::RSI) => OpKind::MemorySegRSI,
        (Kind::seg_rSI, Register::ESI) => OpKind::MemorySegESI,
        (Kind::es_rDI, Register::RDI) => OpKind::MemoryESRDI,
        (Kind::es_rDI, Register::EDI) => OpKind::MemoryESEDI,
        (Kind::seg_rDI, Register::RDI) => OpKind::MemorySegRDI,
        (Kind::seg_rBX_al, Register::RBX | Register::EBX) => {
            instruction.set_memory_base(memory.base);
            instruction.set_memory_index(Register::AL);
            OpKind::Memory
        }
        _ => return None,
    };
    instruction.set_op_kind(index, operand);
    match (kind, memory.segment) {
        (Kind::es_rDI, Register::None | Register::ES) => {}
        (Kind::es_rDI, _) => return None,
        (_, Register::None | Register::DS) => {}
        (_, segment) => instruction.set_segment_prefix(segment),
    }
    Some(())
}

fn decorate(instruction: &mut Instruction, form: &Form, decorations: &Decorations, has_memory: bool) -> bool {
    let Decorations { mask, is_zeroing, broadcast, rounding, suppresses_exceptions } = *decorations;
    instruction.set_op_mask(mask);
    instruction.set_zeroing_masking(is_zeroing);
    instruction.set_is_broadcast(broadcast.is_some());
    instruction.set_rounding_control(rounding);
    instruction.set_suppress_all_exceptions(suppresses_exceptions);
    let has = |flag| form.flags.contains(flag);
    let is_masked = mask != Register::None;
    let copies = form.memory.checked_div(form.broadcast.into());
    (if is_masked { has(Flags::MASK) } else { !has(Flags::NEEDS_MASK) })
        && (!is_zeroing || (is_masked && has(Flags::ZEROING) && instruction.op0_kind() != OpKind::Memory))
        && broadcast.is_none_or(|count| has_memory && copies.is_some_and(|copies| count == 0 || count == copies))
        && (rounding == RoundingControl::None || (has(Flags::ROUNDING) && !has_memory))
        && (!suppresses_exceptions || (has(Flags::SUPPRESS_EXCEPTIONS) && !has_memory))
}
