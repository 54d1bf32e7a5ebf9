//! Choosing among the forms that fit, as GNU as does.

use super::fit::build;
use super::forms::{Flags, Form};
use super::implicit::completed;
use super::names::Reading;
use super::operand::{Decorations, Operand, Operands};
use crate::Syntax;
use crate::cursor::Result;
use crate::parser::Parser;
use gantry_machine::{Expr, Symbolic, needs_vex_prefix};
use iced_x86::{Code, EncodingKind, Mnemonic, OpCodeOperandKind as Kind};
use smallvec::SmallVec;

pub struct Request<'a> {
    pub name: &'a str,
    pub readings: &'a [Reading],
    pub operands: &'a [Operand],
    pub decorations: Decorations,
    /// From `{vex}` or `{evex}`.
    pub encoding: Option<EncodingKind>,
}

pub struct Choice {
    pub form: &'static Form,
    pub symbolic: Symbolic,
}

type Choices = SmallVec<[Choice; 4]>;

impl Parser<'_> {
    pub(super) fn select(&mut self, request: &Request) -> Result<Choice> {
        let mut choices = Choices::new();
        for reading in request.readings {
            // The readings of a name such as `stos` differ only in size, and all compete.
            let is_rival = |choice: &Choice| choice.symbolic.instruction.is_string_instruction();
            if choices.iter().all(is_rival) {
                add_choices(request, reading, &mut choices);
            }
        }
        if choices.iter().any(|choice| !choice.form.flags.contains(Flags::WORD_SIZED)) {
            choices.retain(|choice| !choice.form.flags.contains(Flags::WORD_SIZED));
        }
        self.settle_size(request, &mut choices)?;
        if choices.len() == 1 {
            return Ok(choices.remove(0));
        }
        let mut lengths =
            choices.iter().map(|choice| self.encoder.encode(&choice.symbolic.placeholder()).ok().map(<[u8]>::len));
        let ranks = choices.iter().map(|choice| rank(choice, lengths.next().flatten()));
        let best = ranks.enumerate().min_by_key(|&(_, rank)| rank).map(|(index, _)| index);
        best.map(|index| choices.swap_remove(index))
            .ok_or_else(|| format!("'{}' does not take these operands", request.name))
    }

    /// Keeps one size of memory operand, where nothing that was written gives it.
    fn settle_size(&mut self, request: &Request, choices: &mut Choices) -> Result {
        let touches_memory = |choice: &Choice| {
            choice.symbolic.instruction.is_string_instruction()
                || request.operands.iter().any(|operand| matches!(operand, Operand::Memory(_)))
        };
        let Some(first) = choices.first().filter(|first| touches_memory(first)).map(|first| first.form) else {
            return Ok(());
        };
        if choices.iter().all(|choice| choice.form.memory == first.memory) {
            return Ok(());
        }
        let default = match first.code.mnemonic() {
            Mnemonic::Lgdt | Mnemonic::Lidt | Mnemonic::Sgdt | Mnemonic::Sidt => return Ok(()),
            Mnemonic::Call | Mnemonic::Jmp => 6,
            Mnemonic::Movzx | Mnemonic::Movsx => 1,
            _ if first.flags.contains(Flags::X87) && request.name.starts_with("fi") => 2,
            _ => 4,
        };
        choices.retain(|choice| choice.form.memory == default);
        let is_usual = matches!(first.code.mnemonic(), Mnemonic::Call | Mnemonic::Jmp | Mnemonic::Nop);
        match self.syntax {
            _ if is_usual && !choices.is_empty() => Ok(()),
            Syntax::Att if !choices.is_empty() => {
                self.warn(format!(
                    "nothing gives the size of the operand of '{}'; taking {} bits",
                    request.name,
                    default * 8
                ));
                Ok(())
            }
            Syntax::Att => Err(format!("'{}' needs a suffix to give the size of its operand", request.name)),
            Syntax::Intel => Err(format!("'{}' needs a size for its operand, such as 'dword ptr'", request.name)),
        }
    }
}

fn add_choices(request: &Request, reading: &Reading, choices: &mut Choices) {
    let mut operands = Operands::from_slice(request.operands);
    operands.extend(reading.immediate.map(|value| Operand::Immediate(Expr::constant(value.into()))));
    for form in reading.forms {
        let is_allowed = match (request.encoding, form.code.encoding()) {
            (Some(wanted), encoding) => wanted == encoding,
            (None, encoding) => encoding != EncodingKind::VEX || !needs_vex_prefix(form.code.mnemonic()),
        };
        let fit = |operands: &[Operand]| build(form, reading, operands, &request.decorations);
        if is_allowed && let Some(symbolic) = fit(&operands).or_else(|| fit(&completed(form, &operands)?)) {
            choices.push(Choice { form, symbolic });
        }
    }
}

/// Lower is better, and of equals the first in iced-x86's order wins. `length` is `None` if it cannot be encoded.
fn rank(choice: &Choice, length: Option<usize>) -> impl Ord + Copy + use<> {
    let Choice { form, symbolic } = choice;
    let has_memory = symbolic.instruction.op_kinds().any(|kind| kind == iced_x86::OpKind::Memory);
    let is_second_choice = has_memory
        && matches!(
            form.code,
            Code::Movq_xmm_rm64
                | Code::Movq_rm64_xmm
                | Code::Movq_mm_rm64
                | Code::Movq_rm64_mm
                | Code::VEX_Vmovq_xmm_rm64
                | Code::VEX_Vmovq_rm64_xmm
        );
    let has_short_immediate = form.kinds().contains(&Kind::imm8sex16);
    (length.is_none(), form.code.encoding() == EncodingKind::EVEX, is_second_choice, length, !has_short_immediate)
}
