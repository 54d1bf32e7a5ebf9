//! The parts of an `asm` template that are the same on every processor.

use gantry_ir::{AsmRole, InlineAsm, Linkage, Module, SymbolId};

pub fn take_char(text: &mut &str) -> Option<char> {
    let letter = text.chars().next()?;
    *text = &text[letter.len_utf8()..];
    Some(letter)
}

pub fn is_operand(text: &str) -> bool {
    text.starts_with(|letter: char| letter.is_ascii_digit() || letter == '[')
}

/// The labels are numbered after the operands.
pub fn operand_number(asm: &InlineAsm, rest: &mut &str) -> Result<usize, String> {
    let (operands, labels) = (&asm.operands, &asm.labels);
    if let Some((name, after)) = rest.strip_prefix('[').and_then(|inner| inner.split_once(']')) {
        *rest = after;
        let mut names = operands.iter().map(|operand| &operand.name).chain(labels);
        return names.position(|known| known == name).ok_or_else(|| format!("undefined named operand '{name}' in asm"));
    }
    let digits;
    (digits, *rest) = rest.split_at(rest.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(rest.len()));
    // GCC counts each `+` operand again, as an input after the others.
    let repeated = (0..operands.len()).filter(|&index| operands[index].role == AsmRole::InOut);
    let mut numbers = (0..operands.len()).chain(repeated).chain(operands.len()..operands.len() + labels.len());
    digits
        .parse()
        .ok()
        .and_then(|number| numbers.nth(number))
        .ok_or_else(|| "operand number out of range in asm".into())
}

/// A symbol's address, as an expression.
pub fn spell(module: &Module, id: SymbolId, offset: i64) -> String {
    let symbol = &module.symbols[id];
    let name = format!("{}{}", if symbol.linkage == Linkage::Private { ".L" } else { "" }, symbol.name());
    let name = gantry_machine::quote(&name);
    if offset == 0 { name.into_owned() } else { format!("{name}{offset:+}") }
}
