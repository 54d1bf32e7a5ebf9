//! What each argument of a call is to its instruction.

use crate::legalize::Editor;
use cranelift_codegen::ir::{Value, types};
use gantry_ir::{Instruction, Modifiers};
use iced_x86::Mnemonic;
use smallvec::SmallVec;

/// `_MM_FROUND_CUR_DIRECTION`
pub(super) const CURRENT_ROUNDING: i64 = 4;

#[derive(Clone, Copy)]
pub(super) enum Given {
    Register(Value),
    Memory(Value),
    Indexed { base: Value, indices: Value, scale: u8 },
    Immediate(i64),
}

pub(super) struct Arguments {
    pub mask: Option<Value>,
    pub operands: SmallVec<[Given; 6]>,
    pub rounding: i64,
}

pub(super) fn sort(editor: &Editor, instruction: Instruction) -> Result<Arguments, String> {
    let mut values = editor.arguments();
    let mut take_constant = |what: &str| {
        let number = values.pop().and_then(|value| editor.constant(value));
        number.ok_or_else(|| format!("the {what} of '{}' must be a constant", instruction.mnemonic_name()))
    };
    let rounding = if instruction.has(Modifiers::ROUND) { take_constant("rounding")? } else { CURRENT_ROUNDING };
    let immediate = if instruction.has(Modifiers::IMM) { Some(take_constant("immediate operand")?) } else { None };
    let is_masked = instruction.has(Modifiers::MASK | Modifiers::MASKZ) && !values.is_empty();
    let mask = is_masked.then(|| values.remove(0));

    let mut operands: SmallVec<[Given; 6]> = values.iter().map(|&value| Given::Register(value)).collect();
    let pointer = values.iter().position(|&value| editor.type_of(value) == types::I64);
    let is_indexed = instruction.has(Modifiers::GATHER | Modifiers::SCATTER);
    match (pointer, immediate) {
        (Some(at), Some(scale @ (1 | 2 | 4 | 8))) if is_indexed && at + 1 < values.len() => {
            operands[at] = Given::Indexed { base: values[at], indices: values[at + 1], scale: scale as u8 };
            operands.remove(at + 1);
        }
        _ if is_indexed => return Err("the scale of a gather or a scatter must be 1, 2, 4 or 8".to_owned()),
        (Some(at), None) if instruction.has(Modifiers::LOAD | Modifiers::STORE) => {
            operands[at] = Given::Memory(values[at]);
        }
        (_, Some(number @ -128..=255)) => operands.push(Given::Immediate(number)),
        (_, Some(number)) => {
            let name = instruction.mnemonic_name();
            return Err(format!("the immediate operand of '{name}' must fit in 8 bits, but is {number}"));
        }
        (_, None) => {
            if let Some(count) = constant_shift(editor, instruction, &values) {
                operands[values.len() - 1] = Given::Immediate(count);
            }
        }
    }
    Ok(Arguments { mask, operands, rounding })
}

/// A shift takes its count from the low 64 bits of its last vector, and has a form with an immediate too.
fn constant_shift(editor: &Editor, instruction: Instruction, values: &[Value]) -> Option<i64> {
    use Mnemonic::*;
    if !matches!(instruction.mnemonic(), Psllw | Pslld | Psllq | Psrlw | Psrld | Psrlq | Psraw | Psrad | Vpsraq) {
        return None;
    }
    let bytes = editor.constant_bytes(*values.last()?)?;
    Some(u64::from_le_bytes(*bytes.first_chunk()?).min(255) as i64)
}
