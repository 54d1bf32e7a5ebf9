//! From our instructions to iced's.

mod vectors;

use super::forms::extended_form;
use super::inst::{Address, Alu, Inst, MASK, Op, Operand, Shift};
use super::registers::{RAX, Reg};
use iced_x86::Code::{self, *};
use iced_x86::{ConditionCode, EncodingKind, Instruction, OpKind, Register};
use vectors::{select_mask, select_vector, uses_upper_vectors};

/// A code for each of the sizes 1, 2, 4 and 8.
type Sized = [Code; 4];

struct Forms {
    to_memory: Sized,
    from_memory: Sized,
    immediate: Sized,
    /// With an immediate of one byte, whose sign is extended.
    short: Sized,
    /// With `rax` and a full immediate.
    accumulator: Sized,
}

const ADD: Forms = Forms {
    to_memory: [Add_rm8_r8, Add_rm16_r16, Add_rm32_r32, Add_rm64_r64],
    from_memory: [Add_r8_rm8, Add_r16_rm16, Add_r32_rm32, Add_r64_rm64],
    immediate: [Add_rm8_imm8, Add_rm16_imm16, Add_rm32_imm32, Add_rm64_imm32],
    short: [Add_rm8_imm8, Add_rm16_imm8, Add_rm32_imm8, Add_rm64_imm8],
    accumulator: [Add_AL_imm8, Add_AX_imm16, Add_EAX_imm32, Add_RAX_imm32],
};
const SUB: Forms = Forms {
    to_memory: [Sub_rm8_r8, Sub_rm16_r16, Sub_rm32_r32, Sub_rm64_r64],
    from_memory: [Sub_r8_rm8, Sub_r16_rm16, Sub_r32_rm32, Sub_r64_rm64],
    immediate: [Sub_rm8_imm8, Sub_rm16_imm16, Sub_rm32_imm32, Sub_rm64_imm32],
    short: [Sub_rm8_imm8, Sub_rm16_imm8, Sub_rm32_imm8, Sub_rm64_imm8],
    accumulator: [Sub_AL_imm8, Sub_AX_imm16, Sub_EAX_imm32, Sub_RAX_imm32],
};
const AND: Forms = Forms {
    to_memory: [And_rm8_r8, And_rm16_r16, And_rm32_r32, And_rm64_r64],
    from_memory: [And_r8_rm8, And_r16_rm16, And_r32_rm32, And_r64_rm64],
    immediate: [And_rm8_imm8, And_rm16_imm16, And_rm32_imm32, And_rm64_imm32],
    short: [And_rm8_imm8, And_rm16_imm8, And_rm32_imm8, And_rm64_imm8],
    accumulator: [And_AL_imm8, And_AX_imm16, And_EAX_imm32, And_RAX_imm32],
};
const OR: Forms = Forms {
    to_memory: [Or_rm8_r8, Or_rm16_r16, Or_rm32_r32, Or_rm64_r64],
    from_memory: [Or_r8_rm8, Or_r16_rm16, Or_r32_rm32, Or_r64_rm64],
    immediate: [Or_rm8_imm8, Or_rm16_imm16, Or_rm32_imm32, Or_rm64_imm32],
    short: [Or_rm8_imm8, Or_rm16_imm8, Or_rm32_imm8, Or_rm64_imm8],
    accumulator: [Or_AL_imm8, Or_AX_imm16, Or_EAX_imm32, Or_RAX_imm32],
};
const XOR: Forms = Forms {
    to_memory: [Xor_rm8_r8, Xor_rm16_r16, Xor_rm32_r32, Xor_rm64_r64],
    from_memory: [Xor_r8_rm8, Xor_r16_rm16, Xor_r32_rm32, Xor_r64_rm64],
    immediate: [Xor_rm8_imm8, Xor_rm16_imm16, Xor_rm32_imm32, Xor_rm64_imm32],
    short: [Xor_rm8_imm8, Xor_rm16_imm8, Xor_rm32_imm8, Xor_rm64_imm8],
    accumulator: [Xor_AL_imm8, Xor_AX_imm16, Xor_EAX_imm32, Xor_RAX_imm32],
};
const ADC: Forms = Forms {
    to_memory: [Adc_rm8_r8, Adc_rm16_r16, Adc_rm32_r32, Adc_rm64_r64],
    from_memory: [Adc_r8_rm8, Adc_r16_rm16, Adc_r32_rm32, Adc_r64_rm64],
    immediate: [Adc_rm8_imm8, Adc_rm16_imm16, Adc_rm32_imm32, Adc_rm64_imm32],
    short: [Adc_rm8_imm8, Adc_rm16_imm8, Adc_rm32_imm8, Adc_rm64_imm8],
    accumulator: [Adc_AL_imm8, Adc_AX_imm16, Adc_EAX_imm32, Adc_RAX_imm32],
};
const SBB: Forms = Forms {
    to_memory: [Sbb_rm8_r8, Sbb_rm16_r16, Sbb_rm32_r32, Sbb_rm64_r64],
    from_memory: [Sbb_r8_rm8, Sbb_r16_rm16, Sbb_r32_rm32, Sbb_r64_rm64],
    immediate: [Sbb_rm8_imm8, Sbb_rm16_imm16, Sbb_rm32_imm32, Sbb_rm64_imm32],
    short: [Sbb_rm8_imm8, Sbb_rm16_imm8, Sbb_rm32_imm8, Sbb_rm64_imm8],
    accumulator: [Sbb_AL_imm8, Sbb_AX_imm16, Sbb_EAX_imm32, Sbb_RAX_imm32],
};
const CMP: Forms = Forms {
    to_memory: [Cmp_rm8_r8, Cmp_rm16_r16, Cmp_rm32_r32, Cmp_rm64_r64],
    from_memory: [Cmp_r8_rm8, Cmp_r16_rm16, Cmp_r32_rm32, Cmp_r64_rm64],
    immediate: [Cmp_rm8_imm8, Cmp_rm16_imm16, Cmp_rm32_imm32, Cmp_rm64_imm32],
    short: [Cmp_rm8_imm8, Cmp_rm16_imm8, Cmp_rm32_imm8, Cmp_rm64_imm8],
    accumulator: [Cmp_AL_imm8, Cmp_AX_imm16, Cmp_EAX_imm32, Cmp_RAX_imm32],
};

/// By one, by an immediate, and by `cl`.
fn shift_forms(shift: Shift) -> [Sized; 3] {
    match shift {
        Shift::Shl => [
            [Shl_rm8_1, Shl_rm16_1, Shl_rm32_1, Shl_rm64_1],
            [Shl_rm8_imm8, Shl_rm16_imm8, Shl_rm32_imm8, Shl_rm64_imm8],
            [Shl_rm8_CL, Shl_rm16_CL, Shl_rm32_CL, Shl_rm64_CL],
        ],
        Shift::Shr => [
            [Shr_rm8_1, Shr_rm16_1, Shr_rm32_1, Shr_rm64_1],
            [Shr_rm8_imm8, Shr_rm16_imm8, Shr_rm32_imm8, Shr_rm64_imm8],
            [Shr_rm8_CL, Shr_rm16_CL, Shr_rm32_CL, Shr_rm64_CL],
        ],
        Shift::Sar => [
            [Sar_rm8_1, Sar_rm16_1, Sar_rm32_1, Sar_rm64_1],
            [Sar_rm8_imm8, Sar_rm16_imm8, Sar_rm32_imm8, Sar_rm64_imm8],
            [Sar_rm8_CL, Sar_rm16_CL, Sar_rm32_CL, Sar_rm64_CL],
        ],
        Shift::Rol => [
            [Rol_rm8_1, Rol_rm16_1, Rol_rm32_1, Rol_rm64_1],
            [Rol_rm8_imm8, Rol_rm16_imm8, Rol_rm32_imm8, Rol_rm64_imm8],
            [Rol_rm8_CL, Rol_rm16_CL, Rol_rm32_CL, Rol_rm64_CL],
        ],
        Shift::Ror => [
            [Ror_rm8_1, Ror_rm16_1, Ror_rm32_1, Ror_rm64_1],
            [Ror_rm8_imm8, Ror_rm16_imm8, Ror_rm32_imm8, Ror_rm64_imm8],
            [Ror_rm8_CL, Ror_rm16_CL, Ror_rm32_CL, Ror_rm64_CL],
        ],
    }
}

/// The instruction's registers are real, and its address's place has been added to its base or is left to the caller.
pub fn encode(inst: &Inst, has_avx: bool) -> Instruction {
    let mut inst = *inst;
    let (code, immediate_kind) = select(&mut inst, has_avx);
    let mut instruction = Instruction::default();
    instruction.set_code(code);
    for (index, operand) in (0..).zip(inst.operands).take(MASK) {
        match operand {
            Operand::None => break,
            Operand::Reg(reg) => instruction.set_op_register(index, reg.to_iced(inst.operand_size(index as usize))),
            Operand::X87(depth) => instruction.set_op_register(index, Register::ST0 + u32::from(depth)),
            Operand::Memory => {
                instruction.set_op_kind(index, OpKind::Memory);
                set_address(&mut instruction, &inst);
            }
            Operand::Immediate => {
                instruction.set_op_kind(index, immediate_kind);
                instruction.set_immediate_i64(index, inst.immediate);
            }
        }
    }
    match inst.op {
        Op::Shift(_) if inst.operands[1] == Operand::None => instruction.set_op1_register(Register::CL),
        Op::Other(form) => {
            instruction.set_has_lock_prefix(form.is_locked);
            instruction.set_op_mask(inst.operands[MASK].reg().map_or(Register::None, |mask| mask.to_iced(8)));
            instruction.set_zeroing_masking(form.zeroes);
            instruction.set_rounding_control(form.rounding);
            instruction.set_suppress_all_exceptions(form.suppresses_exceptions);
        }
        _ => {}
    }
    instruction
}

fn set_address(instruction: &mut Instruction, inst: &Inst) {
    let address: Address = inst.address;
    let full = |reg: Option<Reg>| reg.map_or(Register::None, |reg| reg.to_iced(inst.address_size(reg).max(8)));
    instruction.set_memory_base(full(address.base));
    instruction.set_memory_index(full(address.index));
    instruction.set_memory_index_scale(address.scale.into());
    instruction.set_memory_displacement64(i64::from(address.offset) as u64);
    instruction.set_memory_displ_size(match address.offset {
        _ if address.base.is_none() => 8,
        0 => 0,
        -128..128 => 1,
        // There one byte counts whole operands, and iced takes four if it must.
        _ if instruction.encoding() == EncodingKind::EVEX => 1,
        _ => 8,
    });
}

/// Chooses the shortest code, and gives `inst` the operands that it takes.
fn select(inst: &mut Inst, has_avx: bool) -> (Code, OpKind) {
    let size = inst.size.max(1).ilog2().min(3) as usize;
    let is_short = i8::try_from(inst.immediate).is_ok();
    let full_kind = [OpKind::Immediate8, OpKind::Immediate16, OpKind::Immediate32, OpKind::Immediate32to64][size];
    let short_kind = [OpKind::Immediate8, OpKind::Immediate8to16, OpKind::Immediate8to32, OpKind::Immediate8to64][size];
    let [first, second, ..] = inst.operands;
    let arithmetic = |forms: &Forms| match second {
        Operand::Immediate if first == RAX.into() && (size == 0 || !is_short) => (forms.accumulator[size], full_kind),
        Operand::Immediate if is_short => (forms.short[size], short_kind),
        Operand::Immediate => (forms.immediate[size], full_kind),
        Operand::Memory => (forms.from_memory[size], full_kind),
        _ => (forms.to_memory[size], full_kind),
    };
    let code = match inst.op {
        Op::Other(form) if form.is_extensible && uses_upper_vectors(inst) => {
            return (extended_form(form.code).unwrap_or(form.code), form.immediate_kind);
        }
        Op::Other(form) => return (form.code, form.immediate_kind),
        Op::Alu(alu) => return arithmetic(alu_forms(alu)),
        Op::Cmp => return arithmetic(&CMP),
        Op::Mov | Op::Zero | Op::Ones if inst.names_mask() => select_mask(inst),
        Op::Mov | Op::Zero | Op::Ones if inst.size >= 16 => return (select_vector(inst, has_avx), OpKind::Immediate8),
        Op::Mov => match (first, second) {
            (Operand::Reg(_), Operand::Immediate) => return select_constant(inst),
            (_, Operand::Immediate) => [Mov_rm8_imm8, Mov_rm16_imm16, Mov_rm32_imm32, Mov_rm64_imm32][size],
            (_, Operand::Memory) => [Mov_r8_rm8, Mov_r16_rm16, Mov_r32_rm32, Mov_r64_rm64][size],
            _ => [Mov_rm8_r8, Mov_rm16_r16, Mov_rm32_r32, Mov_rm64_r64][size],
        },
        Op::Ones => {
            (inst.operands[1], inst.immediate) = (Operand::Immediate, -1);
            return (OR.short[size], short_kind);
        }
        Op::Zero => {
            (inst.size, inst.operands[1]) = (4, first);
            Xor_rm32_r32
        }
        Op::Lea => [INVALID, Lea_r16_m, Lea_r32_m, Lea_r64_m][size],
        Op::Movzx(from) => [Movzx_r32_rm8, Movzx_r32_rm16][usize::from(from / 2)],
        Op::Movsx(from) if inst.size == 8 => [Movsx_r64_rm8, Movsx_r64_rm16, Movsxd_r64_rm32][usize::from(from / 2)],
        Op::Movsx(from) => {
            inst.size = 4;
            [Movsx_r32_rm8, Movsx_r32_rm16][usize::from(from / 2)]
        }
        Op::Test if second == Operand::Immediate && first == RAX.into() => {
            [Test_AL_imm8, Test_AX_imm16, Test_EAX_imm32, Test_RAX_imm32][size]
        }
        Op::Test if second == Operand::Immediate => {
            [Test_rm8_imm8, Test_rm16_imm16, Test_rm32_imm32, Test_rm64_imm32][size]
        }
        Op::Test => {
            if second == Operand::Memory {
                inst.operands.swap(0, 1);
            }
            [Test_rm8_r8, Test_rm16_r16, Test_rm32_r32, Test_rm64_r64][size]
        }
        Op::Shift(shift) => {
            let form = if second == Operand::None { 2 } else { usize::from(inst.immediate != 1) };
            return (shift_forms(shift)[form][size], OpKind::Immediate8);
        }
        Op::Inc => [Inc_rm8, Inc_rm16, Inc_rm32, Inc_rm64][size],
        Op::Dec => [Dec_rm8, Dec_rm16, Dec_rm32, Dec_rm64][size],
        Op::Neg => [Neg_rm8, Neg_rm16, Neg_rm32, Neg_rm64][size],
        Op::Not => [Not_rm8, Not_rm16, Not_rm32, Not_rm64][size],
        Op::Imul => [INVALID, Imul_r16_rm16, Imul_r32_rm32, Imul_r64_rm64][size],
        Op::ImulImmediate if is_short => {
            return ([INVALID, Imul_r16_rm16_imm8, Imul_r32_rm32_imm8, Imul_r64_rm64_imm8][size], short_kind);
        }
        Op::ImulImmediate => [INVALID, Imul_r16_rm16_imm16, Imul_r32_rm32_imm32, Imul_r64_rm64_imm32][size],
        Op::Set(condition) => nth_code(Seto_rm8, condition, 1),
        Op::Cmov(condition) => nth_code([INVALID, Cmovo_r16_rm16, Cmovo_r32_rm32, Cmovo_r64_rm64][size], condition, 3),
        Op::Special(super::inst::Special::Call, _) => Call_rm64,
        Op::Special(..) => Jmp_rm64,
        Op::Deleted | Op::Bytes(_) => INVALID,
    };
    (code, full_kind)
}

fn alu_forms(alu: Alu) -> &'static Forms {
    match alu {
        Alu::Add => &ADD,
        Alu::Sub => &SUB,
        Alu::And => &AND,
        Alu::Or => &OR,
        Alu::Xor => &XOR,
        Alu::Adc => &ADC,
        Alu::Sbb => &SBB,
    }
}

/// iced numbers its codes in the order of their opcodes, and so of their conditions.
fn nth_code(first: Code, condition: ConditionCode, stride: usize) -> Code {
    Code::try_from(first as usize + (condition as usize - 1) * stride).expect("each condition has its code")
}

fn select_constant(inst: &mut Inst) -> (Code, OpKind) {
    if u32::try_from(inst.immediate).is_ok() {
        inst.size = 4;
        (Mov_r32_imm32, OpKind::Immediate32)
    } else if i32::try_from(inst.immediate).is_ok() {
        (Mov_rm64_imm32, OpKind::Immediate32to64)
    } else {
        (Mov_r64_imm64, OpKind::Immediate64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conditional_codes_follow_the_order_of_the_conditions() {
        for condition in ConditionCode::values().skip(1) {
            for (first, stride) in [(Seto_rm8, 1), (Cmovo_r16_rm16, 3), (Cmovo_r32_rm32, 3), (Cmovo_r64_rm64, 3)] {
                let code = nth_code(first, condition, stride);
                assert_eq!(code.condition_code(), condition);
                assert_eq!(code.op_code().op_kinds(), first.op_code().op_kinds());
            }
        }
    }
}
