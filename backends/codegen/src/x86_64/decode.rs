//! From iced's instructions to ours.

use super::forms::{Shape, extended_form, kinds_of, shape_of};
use super::inst::{Address, Alu, Form, Inst, OPERAND_COUNT, Op, Operand, Place, Shift};
use super::registers::{Class, Reg};
use iced_x86::{
    Code, ConditionCode, Encoder, EncodingKind, Instruction, InstructionInfoFactory, Mnemonic, OpAccess,
    OpCodeOperandKind, OpKind, Register, RoundingControl,
};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::num::NonZeroU8;

thread_local! {
    /// By code, and by whether an operand is in memory.
    static FORMS: RefCell<FxHashMap<(Code, bool), Form>> = RefCell::default();
}

/// An address relative to `rip` comes out as its target's offset in the code, with no base.
pub fn decode(instruction: &Instruction) -> Inst {
    let mut inst = Inst::new(Op::Mov, 0, Operand::None, Operand::None);
    for index in 0..instruction.op_count().min(4) {
        inst.operands[index as usize] = match instruction.op_kind(index) {
            OpKind::Register => {
                let register = instruction.op_register(index);
                Reg::from_iced(register).map_or(Operand::X87(register.number() as u8), Operand::Reg)
            }
            OpKind::Memory => {
                inst.address = Address {
                    place: Place::Zero,
                    offset: instruction.memory_displacement32() as i32,
                    base: Reg::from_iced(instruction.memory_base()),
                    index: Reg::from_iced(instruction.memory_index()),
                    scale: instruction.memory_index_scale() as u8,
                };
                Operand::Memory
            }
            _ => {
                inst.immediate = instruction.try_immediate(index).unwrap_or(0) as i64;
                Operand::Immediate
            }
        };
    }
    inst.size = size_of(instruction, 0);
    match classify(instruction, &inst) {
        Some(op) => normalize(op, inst),
        None => Inst {
            op: Op::Other(Form { is_locked: instruction.has_lock_prefix(), is_lifted: true, ..form_of(instruction) }),
            ..inst
        },
    }
}

fn size_of(instruction: &Instruction, operand: u32) -> u8 {
    match instruction.op_kind(operand) {
        OpKind::Memory => instruction.memory_size().size() as u8,
        _ => instruction.op_register(operand).size() as u8,
    }
}

fn classify(instruction: &Instruction, inst: &Inst) -> Option<Op> {
    use Mnemonic::*;
    let last = (instruction.op_count() as usize).saturating_sub(1);
    let has_equal_sources = last > 0 && inst.operands[last] == inst.operands[last - 1];
    Some(match instruction.mnemonic() {
        _ if instruction.has_lock_prefix() => return None,
        Mov | Movaps | Movapd | Movups | Movupd | Movdqa | Movdqu => Op::Mov,
        Vmovaps | Vmovapd | Vmovups | Vmovupd | Vmovdqa | Vmovdqu => Op::Mov,
        Xor | Pxor | Xorps | Xorpd | Vpxor | Vxorps | Vxorpd if has_equal_sources => Op::Zero,
        Pcmpeqb | Pcmpeqw | Pcmpeqd | Vpcmpeqb | Vpcmpeqw | Vpcmpeqd if has_equal_sources => Op::Ones,
        Lea => Op::Lea,
        Movzx => Op::Movzx(size_of(instruction, 1)),
        Movsx | Movsxd => Op::Movsx(size_of(instruction, 1)),
        Add => Op::Alu(Alu::Add),
        Sub => Op::Alu(Alu::Sub),
        And => Op::Alu(Alu::And),
        Or => Op::Alu(Alu::Or),
        Xor => Op::Alu(Alu::Xor),
        Adc => Op::Alu(Alu::Adc),
        Sbb => Op::Alu(Alu::Sbb),
        Cmp => Op::Cmp,
        Test => Op::Test,
        Shl => Op::Shift(Shift::Shl),
        Shr => Op::Shift(Shift::Shr),
        Sar => Op::Shift(Shift::Sar),
        Rol => Op::Shift(Shift::Rol),
        Ror => Op::Shift(Shift::Ror),
        Neg => Op::Neg,
        Not => Op::Not,
        Imul if last == 1 => Op::Imul,
        Imul if last == 2 => Op::ImulImmediate,
        _ => match instruction.condition_code() {
            ConditionCode::None => return None,
            condition if last == 0 => Op::Set(condition),
            condition => Op::Cmov(condition),
        },
    })
}

fn normalize(op: Op, mut inst: Inst) -> Inst {
    inst.op = op;
    match (op, inst.operands) {
        (Op::Zero | Op::Ones, _) => inst.operands[1..].fill(Operand::None),
        (Op::Movzx(_), _) => inst.size = 4,
        (Op::Shift(_), [_, Operand::Reg(_), ..]) => inst.operands[1] = Operand::None,
        (Op::Mov, [Operand::Reg(_), Operand::Immediate, ..]) => inst.size = 8,
        _ if inst.size < 8 => {
            let spare = 64 - 8 * u32::from(inst.size);
            inst.immediate = (inst.immediate << spare) >> spare;
        }
        _ => {}
    }
    inst
}

fn form_of(instruction: &Instruction) -> Form {
    let has_memory = instruction.op_kinds().any(|kind| kind == OpKind::Memory);
    FORMS.with_borrow_mut(|forms| *forms.entry((instruction.code(), has_memory)).or_insert_with(|| learn(*instruction)))
}

/// Asks iced about a copy whose operands are distinct high registers, so that any low register that it uses is fixed.
fn learn(mut probe: Instruction) -> Form {
    let mut sizes = [0; OPERAND_COUNT];
    let index_size = if probe.memory_index().is_vector_register() { probe.memory_index().size() as u8 } else { 0 };
    let mut immediate_kind = OpKind::Immediate8;
    for index in 0..probe.op_count() {
        match (probe.op_kind(index), Reg::from_iced(probe.op_register(index))) {
            (OpKind::Register, Some(reg)) => {
                sizes[index as usize] = size_of(&probe, index);
                probe.set_op_register(index, probe_register(reg.class, index).to_iced(sizes[index as usize]));
            }
            (OpKind::Register, None) => {}
            (OpKind::Memory, _) => {
                probe.set_memory_base(Register::R14);
                probe.set_memory_index(if index_size > 0 { Reg::xmm(15).to_iced(index_size) } else { Register::None });
            }
            (kind, _) => immediate_kind = kind,
        }
    }
    let mut factory = InstructionInfoFactory::new();
    let info = factory.info(&probe);
    // A bit scan of zero leaves its destination alone, but Cranelift makes no use of that.
    let is_scan = matches!(probe.mnemonic(), Mnemonic::Bsf | Mnemonic::Bsr);
    let reads = |access| match access {
        OpAccess::None | OpAccess::Write => false,
        OpAccess::CondWrite => !is_scan,
        _ => true,
    };
    let writes =
        |access| !matches!(access, OpAccess::None | OpAccess::Read | OpAccess::CondRead | OpAccess::NoMemAccess);
    let operands = |test: &dyn Fn(OpAccess) -> bool| {
        (0..probe.op_count()).filter(|&index| test(info.op_access(index))).fold(0, |bits, index| bits | 1 << index)
    };
    let fixed = |test: &dyn Fn(OpAccess) -> bool| {
        let used = info.used_registers().iter().filter(|used| test(used.access()));
        used.filter_map(|used| Reg::from_iced(used.register())).fold(0, |bits, reg| match reg.index() {
            index @ 0..8 => bits | 1 << index,
            16 => bits | 0x10,
            _ => bits,
        })
    };
    Form {
        is_lifted: false,
        code: probe.code(),
        sizes,
        index_size,
        reads: operands(&reads),
        writes: operands(&writes),
        fixed_reads: fixed(&reads),
        fixed_writes: fixed(&writes),
        reads_flags: probe.rflags_read() != 0,
        writes_flags: probe.rflags_modified() != 0,
        is_locked: false,
        needs_alignment: needs_alignment(&probe),
        in_memory: memory_form(probe),
        immediate_kind,
        is_extensible: extended_form(probe.code()).is_some(),
        zeroes: false,
        rounding: RoundingControl::None,
        suppresses_exceptions: false,
    }
}

fn probe_register(class: Class, operand: u32) -> Reg {
    let number = operand as usize;
    match class {
        Class::General => Reg::real(8 + number),
        Class::Vector => Reg::xmm(8 + number),
        Class::Mask => Reg::mask(1 + number),
    }
}

/// Of the instructions without a VEX prefix, only moves take any 16 bytes, and those are [`Op::Mov`]. The operand of
/// `cmpxchg16b` is aligned by its type, and so is that of a move that passes the cache by.
fn needs_alignment(instruction: &Instruction) -> bool {
    use Mnemonic::{Cmpxchg16b, Movntdq, Movntdqa, Movntpd, Movntps};
    instruction.encoding() == EncodingKind::Legacy
        && instruction.memory_size().size() == 16
        && !matches!(instruction.mnemonic(), Cmpxchg16b | Movntdq | Movntdqa | Movntps | Movntpd)
}

/// Asks the encoder, since iced's descriptions of its codes take milliseconds to load.
fn memory_form(probe: Instruction) -> Option<(u8, NonZeroU8)> {
    use Mnemonic::*;
    // These do something else with an operand in memory.
    if matches!(probe.mnemonic(), Movss | Movsd | Vmovss | Vmovsd | Insertps | Vinsertps | Bt) {
        return None;
    }
    // These would need it aligned.
    if matches!(probe.mnemonic(), Vmovaps | Vmovapd | Vmovdqa | Vmovdqa32 | Vmovdqa64) {
        return None;
    }
    (0..probe.op_count()).filter(|&index| probe.op_kind(index) == OpKind::Register).find_map(|index| {
        let mut variant = probe;
        variant.set_op_kind(index, OpKind::Memory);
        variant.set_memory_base(Register::R14);
        let size = NonZeroU8::new(variant.memory_size().size() as u8)?;
        Encoder::new(64).encode(&variant, 0).is_ok().then_some((index as u8, size))
    })
}

/// Builds an instruction whose registers, real or virtual, have the sizes that its code gives them.
pub fn instruction(code: Code, operands: &[Operand]) -> Inst {
    let key = (code, operands.contains(&Operand::Memory));
    let form = FORMS.with_borrow_mut(|forms| *forms.entry(key).or_insert_with(|| learn(sample(code, operands))));
    let mut inst = Inst::new(Op::Other(form), form.sizes[0], Operand::None, Operand::None);
    inst.operands[..operands.len()].copy_from_slice(operands);
    inst
}

fn sample(code: Code, operands: &[Operand]) -> Instruction {
    let mut sample = Instruction::default();
    sample.set_code(code);
    for ((index, &operand), &kind) in (0..).zip(operands).zip(kinds_of(code)) {
        match (operand, shape_of(kind).map(|(shape, _)| shape)) {
            (Operand::Reg(reg), shape) => {
                let size = if let Some(Shape::Register(_, size)) = shape { size } else { reg.width() };
                sample.set_op_register(index, probe_register(reg.class, index).to_iced(size));
            }
            (Operand::Memory, shape) => {
                sample.set_op_kind(index, OpKind::Memory);
                if let Some(Shape::Indexed(size)) = shape {
                    sample.set_memory_index(Reg::xmm(0).to_iced(size));
                }
            }
            _ if kind == OpCodeOperandKind::imm32 => sample.set_op_kind(index, OpKind::Immediate32),
            _ => sample.set_op_kind(index, OpKind::Immediate8),
        }
    }
    sample
}

/// Builds an instruction that has no [`Op`] of its own. Its general registers have 8 bytes.
pub fn other(code: Code, operands: &[Operand]) -> Inst {
    let mut instruction = Instruction::default();
    instruction.set_code(code);
    for (index, &operand) in (0..).zip(operands) {
        match operand {
            Operand::Reg(reg) => instruction.set_op_register(index, reg.to_iced(8)),
            Operand::X87(depth) => instruction.set_op_register(index, Register::ST0 + u32::from(depth)),
            _ => instruction.set_op_kind(index, OpKind::Memory),
        }
    }
    decode(&instruction)
}
