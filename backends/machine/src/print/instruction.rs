//! Instructions, through iced-x86's formatters, with expressions written in place of their numbers.

use super::Syntax;
use iced_x86::{
    CodeSize, ConditionCode, EncodingKind, Formatter, FormatterOutput, FormatterTextKind, GasFormatter, Instruction,
    IntelFormatter, MemorySizeOptions, Mnemonic, NumberBase, NumberKind, OpKind, Register,
};

#[derive(Default)]
pub struct InstructionPrinter {
    /// For each syntax, made when first needed.
    formatters: [Option<Box<dyn Formatter>>; 2],
}

/// Whether an assembler takes the mnemonic for its EVEX form unless told `{vex}`, since that form is the older.
pub fn needs_vex_prefix(mnemonic: Mnemonic) -> bool {
    use Mnemonic::{Vcvtneps2bf16, Vpdpbusd, Vpdpbusds, Vpdpwssd, Vpdpwssds, Vpmadd52huq, Vpmadd52luq};
    matches!(mnemonic, Vpdpbusd | Vpdpbusds | Vpdpwssd | Vpdpwssds | Vpmadd52huq | Vpmadd52luq | Vcvtneps2bf16)
}

pub fn jump(condition: ConditionCode) -> &'static str {
    ["jmp", "jo", "jno", "jb", "jae", "je", "jne", "jbe", "ja", "js", "jns", "jp", "jnp", "jl", "jge", "jle", "jg"]
        [condition as usize]
}

impl InstructionPrinter {
    /// `displacement` and `immediate` replace the instruction's own; a branch target counts as an immediate.
    pub fn format(
        &mut self,
        instruction: &Instruction,
        syntax: Syntax,
        displacement: Option<&str>,
        immediate: Option<&str>,
    ) -> String {
        let mut instruction = *instruction;
        instruction.set_code_size(CodeSize::Code64);
        instruction.set_next_ip(0);
        if displacement.is_some() {
            // A zero would be left out.
            instruction.set_memory_displacement64(1);
        }
        let needs_vex = instruction.encoding() == EncodingKind::VEX && needs_vex_prefix(instruction.mnemonic());
        let text = if needs_vex { "{vex} " } else { "" }.to_owned();
        let mut output = Output { text, syntax, displacement, immediate, after_mnemonic: false };
        let formatter = self.formatters[syntax as usize].get_or_insert_with(|| formatter(syntax));
        // A suffix on an instruction without a general register or memory operand is more often refused than needed.
        let sized = |operand| match instruction.op_kind(operand) {
            OpKind::Register => instruction.op_register(operand).is_gpr(),
            kind => kind == OpKind::Memory,
        };
        let wants_suffix = has_usual_suffix(instruction.mnemonic()) && (0..instruction.op_count()).any(sized);
        formatter.options_mut().set_gas_show_mnemonic_size_suffix(wants_suffix);
        formatter.format(&instruction, &mut output);
        output.text
    }
}

fn has_usual_suffix(mnemonic: Mnemonic) -> bool {
    use Mnemonic::*;
    let arithmetic = [Add, Adc, Sub, Sbb, Cmp, Test, And, Or, Xor, Not, Neg, Inc, Dec, Mul, Imul, Div, Idiv];
    arithmetic.contains(&mnemonic) || [Mov, Lea, Push, Pop, Xchg, Shl, Shr, Sar, Rol, Ror].contains(&mnemonic)
}

fn formatter(syntax: Syntax) -> Box<dyn Formatter> {
    let mut formatter: Box<dyn Formatter> = match syntax {
        Syntax::Att => Box::new(GasFormatter::new()),
        Syntax::Intel => Box::new(IntelFormatter::new()),
    };
    let options = formatter.options_mut();
    options.set_number_base(NumberBase::Decimal);
    options.set_signed_immediate_operands(true);
    options.set_space_after_operand_separator(true);
    options.set_rip_relative_addresses(true);
    options.set_show_branch_size(false);
    options.set_show_useless_prefixes(true);
    if syntax == Syntax::Intel {
        options.set_memory_size_options(MemorySizeOptions::Always);
    }
    formatter
}

struct Output<'a> {
    text: String,
    syntax: Syntax,
    displacement: Option<&'a str>,
    immediate: Option<&'a str>,
    after_mnemonic: bool,
}

impl FormatterOutput for Output<'_> {
    fn write(&mut self, text: &str, kind: FormatterTextKind) {
        let after_mnemonic = std::mem::replace(&mut self.after_mnemonic, kind == FormatterTextKind::Mnemonic);
        self.text.push_str(if after_mnemonic && text == " " { "\t" } else { text });
    }

    fn write_register(&mut self, _: &Instruction, _: u32, _: Option<u32>, text: &str, register: Register) {
        // GNU as spells the low bytes of `r8` to `r15` with a `b`.
        match text.strip_suffix('l').filter(|_| (Register::R8L..=Register::R15L).contains(&register)) {
            Some(stem) => self.text.extend([stem, "b"]),
            None => self.text.push_str(text),
        }
    }

    fn write_number(
        &mut self,
        instruction: &Instruction,
        _: u32,
        operand: Option<u32>,
        text: &str,
        _: u64,
        _: NumberKind,
        _: FormatterTextKind,
    ) {
        match operand.map(|operand| instruction.op_kind(operand)) {
            Some(OpKind::Memory) => self.text.push_str(self.displacement.unwrap_or(text)),
            Some(OpKind::NearBranch64) => self.text.push_str(self.immediate.unwrap_or(text)),
            _ => match self.immediate.take() {
                Some(immediate) if self.syntax == Syntax::Intel => self.text.extend(["offset ", immediate]),
                immediate => self.text.push_str(immediate.unwrap_or(text)),
            },
        }
    }
}
