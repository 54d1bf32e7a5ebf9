//! Instructions in GNU as's Intel syntax, which differs too much from that of iced-x86's formatters to use them.

use iced_x86::{Code, EncodingKind, Instruction, Mnemonic, OpKind, Register};

/// `None` for the few instructions whose spelling is irregular.
pub fn format(instruction: &Instruction, displacement: Option<&str>, immediate: Option<&str>) -> Option<String> {
    if is_irregular(instruction) {
        return None;
    }
    let prefix = match () {
        () if instruction.has_lock_prefix() => "lock ",
        () if instruction.has_rep_prefix() => "rep ",
        () if instruction.has_repne_prefix() => "repne ",
        () => "",
    };
    let mut text = format!("{prefix}{:?}", instruction.mnemonic()).to_ascii_lowercase();
    if instruction.is_string_instruction() {
        return Some(text);
    }
    let mut operands = Vec::new();
    let mut rounding = rounding(instruction);
    for index in 0..instruction.op_count() {
        let operand = match instruction.op_kind(index) {
            OpKind::Register => register(instruction.op_register(index)),
            OpKind::Memory => memory(instruction, displacement),
            OpKind::NearBranch64 => immediate?.to_owned(),
            _ => {
                operands.extend(rounding.take().map(str::to_owned));
                let number = instruction.try_immediate(index).ok()? as i64;
                immediate.map_or(number.to_string(), |immediate| format!("offset {immediate}"))
            }
        };
        operands.push(operand);
    }
    operands.extend(rounding.map(str::to_owned));
    if instruction.op_mask() != Register::None {
        operands[0] += &format!(
            "{{{}}}{}",
            register(instruction.op_mask()),
            if instruction.zeroing_masking() { "{z}" } else { "" }
        );
    }
    use Mnemonic::{Fcom, Fcomp, Fucom, Fucomp, Fxch};
    if operands.len() == 2 && matches!(instruction.mnemonic(), Fxch | Fcom | Fcomp | Fucom | Fucomp) {
        operands.remove(0);
    }
    if instruction.op_kinds().any(|kind| kind == OpKind::Immediate64) || is_far_address(instruction) {
        text += "abs";
    }
    if !operands.is_empty() {
        text.extend(["\t", &operands.join(", ")]);
    }
    Some(text)
}

fn is_far_address(instruction: &Instruction) -> bool {
    use Code::*;
    matches!(instruction.code(), Mov_AL_moffs8 | Mov_AX_moffs16 | Mov_EAX_moffs32 | Mov_RAX_moffs64)
        || matches!(instruction.code(), Mov_moffs8_AL | Mov_moffs16_AX | Mov_moffs32_EAX | Mov_moffs64_RAX)
}

fn is_irregular(instruction: &Instruction) -> bool {
    use Mnemonic::*;
    let is_short_string = |kind| matches!(kind, OpKind::MemorySegESI | OpKind::MemoryESEDI);
    match instruction.mnemonic() {
        _ if instruction.is_string_instruction() => {
            instruction.has_segment_prefix() || instruction.op_kinds().any(is_short_string)
        }
        Push | Pop | Call | Jmp => {
            instruction.stack_pointer_increment().abs() == 2
                || instruction.is_call_far_indirect()
                || instruction.is_jmp_far_indirect()
        }
        Enter | Leave | Ret => {
            !matches!(instruction.code(), Code::Enterq_imm16_imm8 | Code::Leaveq | Code::Retnq | Code::Retnq_imm16)
        }
        Retf | Iret | Pushf | Popf | Sysret | Sysexit | Xlatb | Maskmovq | Maskmovdqu | Vmaskmovdqu => true,
        Fldenv | Fstenv | Fnstenv | Fsave | Fnsave | Frstor | Lss | Lfs | Lgs => true,
        Fstpnce | Lldt | Ltr | Verr | Verw | Lmsw | Tpause | Umwait | Vmovw | Montmul => true,
        Aesenc256kl | Aesdec256kl | Aesencwide256kl | Aesdecwide256kl => true,
        Bextr | Lwpins | Lwpval => instruction.encoding() == EncodingKind::XOP,
        Pcmpestri64 | Pcmpestrm64 | Vpcmpestri64 | Vpcmpestrm64 => true,
        _ => false,
    }
}

fn rounding(instruction: &Instruction) -> Option<&'static str> {
    let rounding = [None, Some("{rn-sae}"), Some("{rd-sae}"), Some("{ru-sae}"), Some("{rz-sae}")];
    rounding[instruction.rounding_control() as usize].or(instruction.suppress_all_exceptions().then_some("{sae}"))
}

fn register(register: Register) -> String {
    match register {
        Register::ST0 => "st".to_owned(),
        _ if register.is_st() => format!("st({})", register.number()),
        _ if (Register::R8L..=Register::R15L).contains(&register) => format!("{:?}b", register.full_register()),
        _ => format!("{register:?}"),
    }
    .to_ascii_lowercase()
}

fn memory(instruction: &Instruction, displacement: Option<&str>) -> String {
    use Mnemonic::*;
    let size = match instruction.memory_size().size() {
        _ if matches!(
            instruction.mnemonic(),
            Sgdt | Sidt | Lgdt | Lidt | Movdir64b | Enqcmd | Enqcmds | Ldtilecfg | Sttilecfg
        ) =>
        {
            ""
        }
        1 => "byte ptr ",
        2 => "word ptr ",
        4 => "dword ptr ",
        8 => "qword ptr ",
        10 => "tbyte ptr ",
        16 => "xmmword ptr ",
        32 => "ymmword ptr ",
        64 => "zmmword ptr ",
        _ => "",
    };
    let (base, index) = (instruction.memory_base(), instruction.memory_index());
    let mut terms = Vec::from_iter((base != Register::None).then(|| register(base)));
    terms
        .extend((index != Register::None).then(|| format!("{}*{}", register(index), instruction.memory_index_scale())));
    let is_short = base.is_gpr32() || index.is_gpr32();
    let number = if is_short {
        (instruction.memory_displacement32() as i32).into()
    } else {
        instruction.memory_displacement64() as i64
    };
    let segment = match instruction.segment_prefix() {
        // Brackets alone would not make a bare number an address.
        Register::None if terms.is_empty() => "ds:".to_owned(),
        Register::None => String::new(),
        segment => register(segment) + ":",
    };
    terms.extend(displacement.map(str::to_owned).or((number != 0 || terms.is_empty()).then(|| number.to_string())));
    let broadcast = match instruction.is_broadcast() {
        true => format!("{{1to{}}}", instruction.op_code().memory_size().size() / instruction.memory_size().size()),
        false => String::new(),
    };
    format!("{size}{segment}[{}]{broadcast}", terms.join("+").replace("+-", "-"))
}
