//! Instructions of every form that iced-x86 can encode for 64-bit code, with seeded operands.

use fastrand::Rng;
use iced_x86::{
    Code, Decoder, DecoderOptions, Encoder, EncodingKind, Instruction, Mnemonic, OpCodeInfo, OpCodeOperandKind as Kind,
    OpKind, Register, RoundingControl,
};

/// Each instruction is as the decoder gives it, which leaves out those that the processor refuses.
pub fn samples() -> Vec<Instruction> {
    let mut random = Rng::with_seed(1);
    let mut samples = Vec::new();
    for info in Code::values().map(Code::op_code).filter(|info| has_spelling(info)) {
        for prefers_memory in [false, true] {
            let attempts = (0..20).filter_map(|_| sample(info, prefers_memory, &mut random));
            samples.extend(attempts.filter_map(|instruction| decoded(&instruction)).take(2));
        }
    }
    samples.dedup();
    samples
}

fn has_spelling(info: &OpCodeInfo) -> bool {
    info.is_instruction()
        && info.mode64()
        && info.encoding() != EncodingKind::MVEX
        && info.mnemonic() != Mnemonic::Reservednop
        && !format!("{:?}", info.code()).contains("_KNC_")
}

pub fn encode(instruction: &Instruction) -> Option<Vec<u8>> {
    let mut encoder = Encoder::new(64);
    encoder.encode(instruction, 0).ok()?;
    Some(encoder.take_buffer())
}

pub fn decode(bytes: &[u8]) -> Instruction {
    Decoder::new(64, bytes, DecoderOptions::MPX).decode()
}

fn decoded(instruction: &Instruction) -> Option<Instruction> {
    let decoded = decode(&encode(instruction)?);
    // The decoder reads `wait` as an instruction of its own.
    if instruction.op_code().fwait() {
        Some(*instruction)
    } else {
        (decoded.code() == instruction.code()).then_some(decoded)
    }
}

fn sample(info: &OpCodeInfo, prefers_memory: bool, random: &mut Rng) -> Option<Instruction> {
    let mut instruction = Instruction::default();
    instruction.set_code(info.code());
    for (operand, &kind) in (0..).zip(info.op_kinds()) {
        let name = format!("{kind:?}");
        let register = register(&name, info.encoding() == EncodingKind::EVEX, random);
        if let Some(register) = register.filter(|_| !(prefers_memory && name.contains("_or_mem"))) {
            instruction.set_op_kind(operand, OpKind::Register);
            instruction.set_op_register(operand, register);
        } else if name.starts_with("imm") {
            set_immediate(&mut instruction, operand, kind, random);
        } else {
            set_memory(&mut instruction, operand, kind, random)?;
        }
    }
    decorate(&mut instruction, info, random);
    Some(instruction)
}

fn register(kind: &str, is_evex: bool, random: &mut Rng) -> Option<Register> {
    let vectors = if is_evex { 32 } else { 16 };
    let (first, count) = match kind.split('_').next()? {
        "r8" => (Register::AL, 20),
        "r16" => (Register::AX, 16),
        "r32" => (Register::EAX, 16),
        "r64" => (Register::RAX, 16),
        "xmm" => (Register::XMM0, vectors),
        "ymm" => (Register::YMM0, vectors),
        "zmm" => (Register::ZMM0, vectors),
        "xmmp3" => (Register::XMM4, 1),
        "zmmp3" => (Register::ZMM8, 1),
        "kp1" => (Register::K2, 1),
        "k" => (Register::K0, 8),
        "mm" => (Register::MM0, 8),
        "tmm" => (Register::TMM0, 8),
        "bnd" => (Register::BND0, 4),
        "sti" => (Register::ST1, 7),
        "cr" => (Register::CR2, 3),
        "dr" => (Register::DR0, 4),
        "seg" if kind == "seg_reg" => (Register::DS, 3),
        "st0" => (Register::ST0, 1),
        _ => (gantry_machine::parse_register(kind.as_bytes())?, 1),
    };
    Some(first + random.u32(..count))
}

fn set_immediate(instruction: &mut Instruction, operand: u32, kind: Kind, random: &mut Rng) {
    let is_second = operand > 0 && matches!(instruction.op_kind(operand - 1), OpKind::Immediate8 | OpKind::Immediate16);
    let (kind, value) = match kind {
        Kind::imm8_const_1 => (OpKind::Immediate8, 1),
        Kind::imm4_m2z => (OpKind::Immediate8, random.i64(0..4)),
        Kind::imm8 if is_second => (OpKind::Immediate8_2nd, random.i64(0..100)),
        // The small ones are predicates, which have names.
        Kind::imm8 if random.bool() => (OpKind::Immediate8, random.i64(0..32)),
        Kind::imm8 => (OpKind::Immediate8, random.i64(32..256)),
        Kind::imm8sex16 => (OpKind::Immediate8to16, random.i8(..).into()),
        Kind::imm8sex32 => (OpKind::Immediate8to32, random.i8(..).into()),
        Kind::imm8sex64 => (OpKind::Immediate8to64, random.i8(..).into()),
        Kind::imm16 => (OpKind::Immediate16, random.i16(..).into()),
        Kind::imm32 => (OpKind::Immediate32, random.i32(..).into()),
        Kind::imm32sex64 => (OpKind::Immediate32to64, random.i32(..).into()),
        _ => (OpKind::Immediate64, random.i64(..)),
    };
    instruction.set_op_kind(operand, kind);
    instruction.set_immediate_i64(operand, value);
}

/// `None` for a branch target, which other tests cover.
fn set_memory(instruction: &mut Instruction, operand: u32, kind: Kind, random: &mut Rng) -> Option<()> {
    let strings = [
        (Kind::seg_rSI, OpKind::MemorySegRSI),
        (Kind::es_rDI, OpKind::MemoryESRDI),
        (Kind::seg_rDI, OpKind::MemorySegRDI),
    ];
    if let Some(&(_, string)) = strings.iter().find(|(known, _)| *known == kind) {
        instruction.set_op_kind(operand, string);
        return Some(());
    }
    let general = |random: &mut Rng| Register::RAX + random.u32(..16);
    let (base, index, displacement) = match kind {
        Kind::seg_rBX_al => (Register::RBX, Register::AL, 0),
        Kind::mem_offs => (Register::None, Register::None, 0x1234_5678_9abc),
        Kind::mem_vsib32x | Kind::mem_vsib64x => (general(random), Register::XMM0 + random.u32(..16), 8),
        Kind::mem_vsib32y | Kind::mem_vsib64y => (general(random), Register::YMM0 + random.u32(..16), -8),
        Kind::mem_vsib32z | Kind::mem_vsib64z => (general(random), Register::ZMM0 + random.u32(..32), 0),
        _ if !format!("{kind:?}").contains("mem") => return None,
        _ => {
            let index = if random.bool() { general(random) } else { Register::None };
            (general(random), index, random.choice([0, 1, -64, 128, 4096, -70_000])?)
        }
    };
    instruction.set_op_kind(operand, OpKind::Memory);
    instruction.set_memory_base(base);
    instruction.set_memory_index(index);
    if index.size() > 1 && kind != Kind::mem_mib {
        instruction.set_memory_index_scale(1 << random.u32(..4));
    }
    instruction.set_memory_displacement64(displacement as u64);
    instruction.set_memory_displ_size(if base == Register::None { 8 } else { u32::from(displacement != 0i64) });
    Some(())
}

fn decorate(instruction: &mut Instruction, info: &OpCodeInfo, random: &mut Rng) {
    let has_memory = instruction.op_kinds().any(|kind| kind == OpKind::Memory);
    if info.require_op_mask_register() || (info.can_use_op_mask_register() && random.bool()) {
        instruction.set_op_mask(Register::K1 + random.u32(..7));
        let is_register = instruction.op0_kind() == OpKind::Register;
        instruction.set_zeroing_masking(info.can_use_zeroing_masking() && is_register && random.bool());
    }
    instruction.set_is_broadcast(has_memory && info.can_broadcast() && random.bool());
    instruction.set_has_lock_prefix(has_memory && info.can_use_lock_prefix() && random.bool());
    instruction.set_suppress_all_exceptions(!has_memory && info.can_suppress_all_exceptions() && random.bool());
    if !has_memory && info.can_use_rounding_control() && random.bool() {
        instruction.set_rounding_control(RoundingControl::try_from(random.usize(1..5)).unwrap());
    }
}
