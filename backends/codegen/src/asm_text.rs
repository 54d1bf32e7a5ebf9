//! The parts of an `asm` template that are the same on every processor.

use gantry_ir::{AsmRole, InlineAsm, Linkage, Module, SymbolId};

/// A statement's text, with holes for what the allocator or the frame decides.
pub struct Text<H> {
    pub text: String,
    /// Each goes at this offset in the text.
    holes: Vec<(usize, H)>,
}

/// What a processor writes into a template.
pub trait Expander {
    /// The mnemonic of a plain jump.
    fn jump(&self) -> &'static str;

    /// Which alternative of `{att|intel}` counts. `None` where braces are plain text.
    fn dialect(&self) -> Option<usize>;

    fn write(&mut self, text: &str);

    /// `None` if the modifier does not suit the operand.
    fn write_operand(&mut self, number: usize, modifier: Option<char>) -> Option<()>;

    /// Stores the flag outputs and, in an `asm goto`, the number of this way out of the statement.
    fn write_results(&mut self, way: usize);
}

impl<H: Copy> Text<H> {
    pub fn new() -> Self {
        Text { text: String::new(), holes: Vec::new() }
    }

    pub fn add_hole(&mut self, hole: H) {
        self.holes.push((self.text.len(), hole));
    }

    pub fn render(&self, fill: impl Fn(H) -> String) -> String {
        let (mut text, mut copied) = (String::new(), 0);
        for &(offset, hole) in &self.holes {
            text += &self.text[std::mem::replace(&mut copied, offset)..offset];
            text += &fill(hole);
        }
        text + &self.text[copied..]
    }
}

/// `serial` is different for each statement in the module.
pub fn expand(out: &mut impl Expander, asm: &InlineAsm, serial: &str) -> Result<(), String> {
    // Which alternative is being read, if any.
    let (wanted, mut dialect) = (out.dialect(), None);
    let mut rest = asm.template.as_str();
    while let Some(letter) = take_char(&mut rest) {
        match (letter, dialect) {
            ('{', None) if wanted.is_some() => dialect = Some(0),
            ('|', Some(number)) => dialect = Some(number + 1),
            ('}', Some(_)) => dialect = None,
            ('%', Some(_)) if dialect != wanted => drop(take_char(&mut rest)),
            (_, Some(_)) if dialect != wanted => {}
            ('%', _) => escape(out, asm, serial, &mut rest)?,
            _ => out.write(letter.encode_utf8(&mut [0; 4])),
        }
    }
    out.write_results(0);
    let (jump, end) = (out.jump(), label(serial, 0));
    for way in 1..=asm.labels.len() {
        out.write(&format!("\n\t{jump} {end}\n{}:", label(serial, way)));
        out.write_results(way);
    }
    if !asm.labels.is_empty() {
        out.write(&format!("\n{end}:"));
    }
    Ok(())
}

fn escape(out: &mut impl Expander, asm: &InlineAsm, serial: &str, rest: &mut &str) -> Result<(), String> {
    let modifier = if is_operand(rest) { None } else { take_char(rest) };
    match modifier {
        Some(letter @ ('%' | '{' | '|' | '}')) => out.write(letter.encode_utf8(&mut [0; 4])),
        Some('=') => out.write(serial),
        // On x86-64 these stand for what only old assemblers and MPX needed.
        Some(';' | '!') if out.dialect().is_some() => {}
        _ if !is_operand(rest) => return Err("operand number missing after '%' in asm".into()),
        _ => {
            let number = operand_number(asm, rest)?;
            let invalid = || format!("invalid use of '%{}' on operand {number} in asm", modifier.unwrap_or(' '));
            match number.checked_sub(asm.operands.len()) {
                Some(index) => out.write(&label(serial, index + 1)),
                None => out.write_operand(number, modifier).ok_or_else(invalid)?,
            }
        }
    }
    Ok(())
}

/// Number 0 is the statement's end.
fn label(serial: &str, number: usize) -> String {
    format!(".Lgoto{serial}_{number}")
}

fn take_char(text: &mut &str) -> Option<char> {
    let letter = text.chars().next()?;
    *text = &text[letter.len_utf8()..];
    Some(letter)
}

fn is_operand(text: &str) -> bool {
    text.starts_with(|letter: char| letter.is_ascii_digit() || letter == '[')
}

/// The labels are numbered after the operands.
fn operand_number(asm: &InlineAsm, rest: &mut &str) -> Result<usize, String> {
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
