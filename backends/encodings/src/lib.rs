//! AArch64 and RISC-V instructions, between their text and their bits.
//!
//! One table for each processor serves both ways; `tables/README.md` has its notation. The first form that fits is
//! taken, and a text is given for some bits only if it assembles to those bits again.

pub mod compressed;
mod field;
mod meaning;
mod modifier;
mod piece;
mod reach;
mod registers;
mod table;
mod tokens;

pub use reach::Reach;
pub use registers::{Bank, Register};

use piece::{Evaluate, Piece, Style};
use std::sync::OnceLock;
use table::{Form, Table};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InstructionSet {
    Aarch64,
    /// Its 32-bit instructions; [`compressed`] has the others.
    Riscv64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding<'a> {
    pub bits: u32,
    /// An operand that is no constant. Its field is zero.
    pub reference: Option<Reference<'a>>,
    /// The distance to its target, if it has one that is a constant.
    pub distance: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reference<'a> {
    /// The type of its ELF relocation.
    pub relocation: u32,
    /// Without `:lo12:` or `%lo(...)`.
    pub expression: &'a str,
}

/// An instruction as text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Text {
    pub mnemonic: &'static str,
    pub operands: String,
    /// The distance to its target, which `operands` ends with as `.+N`.
    pub distance: Option<i64>,
    /// The extension of RISC-V that has it, if RV64GC does not.
    pub extension: Option<&'static str>,
}

impl InstructionSet {
    fn table(self) -> &'static Table {
        static TABLES: [OnceLock<Table>; 2] = [OnceLock::new(), OnceLock::new()];
        let texts: &[&str] = match self {
            InstructionSet::Aarch64 => &[
                include_str!("../tables/aarch64/integer.txt"),
                include_str!("../tables/aarch64/system.txt"),
                include_str!("../tables/aarch64/memory.txt"),
                include_str!("../tables/aarch64/float.txt"),
                include_str!("../tables/aarch64/neon.txt"),
            ],
            InstructionSet::Riscv64 => &[include_str!("../tables/riscv64.txt")],
        };
        TABLES[self as usize].get_or_init(|| Table::read(texts))
    }

    /// `mnemonic` is in lower case. `evaluate` gives an expression's value, or `None` if it is no constant.
    pub fn encode<'a>(self, mnemonic: &str, operands: &'a str, evaluate: Evaluate) -> Result<Encoding<'a>, String> {
        let mut forms = self.table().forms_of(mnemonic).peekable();
        if forms.peek().is_none() {
            return Err(format!("unknown instruction '{mnemonic}'"));
        }
        let tokens = tokens::split(self, operands);
        let mut problem = None;
        for form in forms {
            match self.fill(form, &tokens, evaluate) {
                Some(Ok(encoding)) => return Ok(encoding),
                Some(Err(message)) => problem = problem.or(Some(message)),
                None => {}
            }
        }
        Err(problem.unwrap_or_else(|| format!("no form of '{mnemonic}' takes these operands")))
    }

    /// Whether some form of the instruction ends with a distance from it.
    pub fn may_have_target(self, mnemonic: &str) -> bool {
        let is_target = |piece: &Piece| matches!(piece, Piece::Number(number) if number.style == Style::Target);
        self.table().forms_of(mnemonic).any(|form| form.pieces.last().is_some_and(is_target))
    }

    /// `None` if the operands are of other kinds, and an error if only a value does not suit.
    fn fill<'a>(self, form: &Form, tokens: &[&'a str], evaluate: Evaluate) -> Option<Result<Encoding<'a>, String>> {
        if form.pieces.len() != tokens.len() {
            return None;
        }
        let mut filling = piece::Filling::new(form.bits);
        // Expressions come last, so that only those of a form that may fit are evaluated.
        for (piece, token) in form.pieces.iter().zip(tokens) {
            piece.take_name(self, token, &mut filling)?;
        }
        // Each is evaluated even after one has failed, since the caller may know more of them later.
        let mut filled = Ok(());
        for (piece, token) in form.pieces.iter().zip(tokens) {
            filled = filled.and(piece.take_value(self, token, &mut filling, evaluate));
        }
        Some(filled.map(|()| filling.encoding))
    }

    /// `None` for bits that are no instruction, or that no text gives.
    pub fn decode(self, bits: u32, reference: Option<Reference>) -> Option<Text> {
        const SYMBOL: &str = "symbol";
        let stand_in = reference.map(|reference| Reference { expression: SYMBOL, ..reference });
        let form = self.table().forms.iter().filter(|form| bits & form.mask == form.bits).find(|form| {
            let Some(text) = self.write(form, bits, stand_in) else { return false };
            let mut evaluate = |text: &str| if text == SYMBOL { Ok(None) } else { own_number(text).map(Some) };
            let again = self.encode(text.mnemonic, &text.operands, &mut evaluate);
            again.is_ok_and(|again| again.bits == bits && again.reference == stand_in)
        })?;
        self.write(form, bits, reference)
    }

    fn write(self, form: &'static Form, bits: u32, reference: Option<Reference>) -> Option<Text> {
        let mut text =
            Text { mnemonic: &form.mnemonic, operands: String::new(), distance: None, extension: form.extension };
        let mut previous: Option<&Piece> = None;
        for piece in form.pieces.iter() {
            if previous.is_some_and(|previous| previous.is_followed_by_space(piece)) {
                text.operands.push(' ');
            }
            piece.write(self, bits, reference, &mut text)?;
            previous = Some(piece);
        }
        Some(text)
    }

    /// One text of each form that needs no address, with its fields taken from `random`, and the bits that it assembles to.
    pub fn samples(self, mut random: impl FnMut() -> u32) -> Vec<(Text, u32)> {
        const ATTEMPTS: usize = 200;
        let mut sample = |form: &'static Form| {
            // Pieces may share a field, and then the last decides it.
            let bits = form.pieces.iter().fold(form.bits, |bits, piece| bits & !piece.mask() | piece.sample(random()));
            let text = self.write(form, bits, None)?;
            let bits = self.encode(text.mnemonic, &text.operands, &mut |text| own_number(text).map(Some)).ok()?.bits;
            Some((text, bits))
        };
        let first_sample = |form: &'static Form| {
            let found = (0..ATTEMPTS).find_map(|_| sample(form));
            found.unwrap_or_else(|| panic!("no text assembles to a '{}' of {:08x}", form.mnemonic, form.bits))
        };
        let needs_address = |piece: &Piece| matches!(piece, Piece::Number(number) if number.takes_only_addresses());
        self.table().forms.iter().filter(|form| !form.pieces.iter().any(needs_address)).map(first_sample).collect()
    }
}

/// Reads a number or a distance as this crate writes it.
fn own_number(text: &str) -> Result<i64, String> {
    let number = match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).map(|bits| bits as i64),
        None => text.trim_start_matches('.').parse(),
    };
    number.map_err(|error| error.to_string())
}
