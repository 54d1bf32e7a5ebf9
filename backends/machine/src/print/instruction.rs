//! Instructions, through iced-x86's formatter for AT&T syntax, with expressions written in place of their numbers.

use super::{Syntax, intel};
use iced_x86::{
    CodeSize, ConditionCode, EncodingKind, Formatter, FormatterOutput, FormatterTextKind, GasFormatter, Instruction,
    Mnemonic, NumberBase, NumberKind, OpKind,
};

pub struct InstructionPrinter(GasFormatter);

/// Whether an assembler takes the mnemonic for its EVEX form unless told `{vex}`, since that form is the older.
pub fn needs_vex_prefix(mnemonic: Mnemonic) -> bool {
    use Mnemonic::{Vcvtneps2bf16, Vpdpbusd, Vpdpbusds, Vpdpwssd, Vpdpwssds, Vpmadd52huq, Vpmadd52luq};
    matches!(mnemonic, Vpdpbusd | Vpdpbusds | Vpdpwssd | Vpdpwssds | Vpmadd52huq | Vpmadd52luq | Vcvtneps2bf16)
}

pub fn jump(condition: ConditionCode) -> &'static str {
    ["jmp", "jo", "jno", "jb", "jae", "je", "jne", "jbe", "ja", "js", "jns", "jp", "jnp", "jl", "jge", "jle", "jg"]
        [condition as usize]
}

impl Default for InstructionPrinter {
    fn default() -> InstructionPrinter {
        let mut formatter = GasFormatter::new();
        let options = formatter.options_mut();
        options.set_number_base(NumberBase::Decimal);
        options.set_signed_immediate_operands(true);
        options.set_space_after_operand_separator(true);
        options.set_rip_relative_addresses(true);
        options.set_show_branch_size(false);
        options.set_show_useless_prefixes(true);
        InstructionPrinter(formatter)
    }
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
        let needs_vex = instruction.encoding() == EncodingKind::VEX && needs_vex_prefix(instruction.mnemonic());
        let prefix = if needs_vex { "{vex} " } else { "" }.to_owned();
        match syntax {
            Syntax::Att => prefix + &self.att(instruction, displacement, immediate),
            Syntax::Intel => match intel::format(&instruction, displacement, immediate) {
                Some(text) => prefix + &text,
                None => {
                    format!(".att_syntax; {}; .intel_syntax noprefix", self.att(instruction, displacement, immediate))
                }
            },
        }
    }

    fn att(&mut self, mut instruction: Instruction, displacement: Option<&str>, immediate: Option<&str>) -> String {
        if displacement.is_some() {
            // A zero would be left out.
            instruction.set_memory_displacement64(1);
        }
        let is_sized = |operand| match instruction.op_kind(operand) {
            OpKind::Register => instruction.op_register(operand).is_gpr(),
            kind => kind == OpKind::Memory,
        };
        let wants_suffix = has_usual_suffix(instruction.mnemonic()) && (0..instruction.op_count()).any(is_sized);
        let options = self.0.options_mut();
        options.set_gas_show_mnemonic_size_suffix(wants_suffix);
        // GNU as lacks some of the names of AVX-512's predicates.
        options.set_use_pseudo_ops(instruction.encoding() != EncodingKind::EVEX && immediate.is_none());
        let mut output = Output { text: String::new(), displacement, immediate, after_mnemonic: false };
        self.0.format(&instruction, &mut output);
        output.text
    }
}

/// Whether compilers write the size suffix even where the operands imply it.
fn has_usual_suffix(mnemonic: Mnemonic) -> bool {
    use Mnemonic::*;
    let arithmetic = [Add, Adc, Sub, Sbb, Cmp, Test, And, Or, Xor, Not, Neg, Inc, Dec, Mul, Imul, Div, Idiv];
    arithmetic.contains(&mnemonic) || [Mov, Lea, Push, Pop, Xchg, Shl, Shr, Sar, Rol, Ror].contains(&mnemonic)
}

struct Output<'a> {
    text: String,
    displacement: Option<&'a str>,
    immediate: Option<&'a str>,
    after_mnemonic: bool,
}

impl FormatterOutput for Output<'_> {
    fn write(&mut self, text: &str, kind: FormatterTextKind) {
        let after_mnemonic = std::mem::replace(&mut self.after_mnemonic, kind == FormatterTextKind::Mnemonic);
        self.text.push_str(if after_mnemonic && text == " " { "\t" } else { text });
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
        let replacement = match operand.map(|operand| instruction.op_kind(operand)) {
            Some(OpKind::Memory) => self.displacement,
            Some(OpKind::Immediate8_2nd) => None,
            _ => self.immediate,
        };
        self.text.push_str(replacement.unwrap_or(text));
    }
}
