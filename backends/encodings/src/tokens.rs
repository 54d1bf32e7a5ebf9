//! Splitting operands into what a form's pieces each take: a mark, a name, a list of registers or an expression.

use crate::InstructionSet;

const SHIFTS: &str = "lsl lsr asr ror msl uxtb uxth uxtw uxtx sxtb sxth sxtw sxtx";

pub fn split(set: InstructionSet, operands: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    let mut rest = operands.trim();
    while !rest.is_empty() {
        let is_mark = rest.starts_with([',', '[', ']']) || (rest.starts_with('!') && tokens.last() == Some(&"]"));
        let (token, after) = rest.split_at(if is_mark { 1 } else { operand_length(rest) });
        match set {
            InstructionSet::Aarch64 => add_with_shift_apart(token.trim_end(), &mut tokens),
            InstructionSet::Riscv64 => add_with_base_apart(token.trim_end(), &mut tokens),
        }
        rest = after.trim_start();
    }
    tokens
}

/// Up to the first mark that is outside parentheses, braces and quotes.
fn operand_length(text: &str) -> usize {
    let (mut depth, mut is_quoted, mut previous) = (0, false, 0);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            _ if previous == b'\\' || (previous == b'\'' && text.as_bytes().get(at + 1) == Some(&b'\'')) => {}
            b'"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            b'(' | b'{' => depth += 1,
            b')' | b'}' => depth -= 1,
            b',' | b'[' | b']' if depth <= 0 => return at,
            _ => {}
        }
        previous = byte;
    }
    text.len()
}

/// `lsl #3` is two tokens.
fn add_with_shift_apart<'a>(token: &'a str, tokens: &mut Vec<&'a str>) {
    let (word, amount) = token.split_at(token.find([' ', '\t', '#', '(']).unwrap_or(token.len()));
    if !amount.is_empty() && SHIFTS.split(' ').any(|shift| shift.eq_ignore_ascii_case(word)) {
        tokens.extend([word, amount.trim_start()]);
    } else {
        tokens.push(token);
    }
}

/// `8(sp)` is four tokens, and so is `(sp)`.
fn add_with_base_apart<'a>(token: &'a str, tokens: &mut Vec<&'a str>) {
    let parts = token.strip_suffix(')').and_then(|inner| inner.rsplit_once('('));
    let is_modifier = |offset: &str| offset.starts_with('%') && !offset.contains('(');
    match parts.map(|(offset, base)| (offset.trim_end(), base.trim())) {
        Some((offset, base)) if InstructionSet::Riscv64.register(base).is_some() && !is_modifier(offset) => {
            tokens.extend([if offset.is_empty() { "0" } else { offset }, "(", base, ")"]);
        }
        _ => tokens.push(token),
    }
}

/// The name in `:lo12:x` or `%lo(x)`, which is empty if there is none, and the expression.
pub fn modifier(set: InstructionSet, token: &str) -> (&str, &str) {
    let token = token.strip_prefix('#').unwrap_or(token).trim_start();
    let parts = match set {
        InstructionSet::Aarch64 => token.strip_prefix(':').and_then(|rest| rest.split_once(':')),
        InstructionSet::Riscv64 => token.strip_prefix('%').and_then(|rest| Some(rest.split_at(rest.find('(')?))),
    };
    let (name, expression) = parts.unwrap_or(("", token));
    let inner = expression.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    (name.trim(), inner.filter(|inner| !name.is_empty() && !inner.contains(['(', ')'])).unwrap_or(expression))
}

pub fn with_modifier(set: InstructionSet, modifier: &str, expression: &str) -> String {
    match set {
        _ if modifier.is_empty() => expression.to_owned(),
        InstructionSet::Aarch64 => format!(":{modifier}:{expression}"),
        InstructionSet::Riscv64 => format!("%{modifier}({expression})"),
    }
}
