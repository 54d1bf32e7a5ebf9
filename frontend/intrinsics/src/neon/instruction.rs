//! An intrinsic's machine instruction, as the text and the operands of an `asm` statement.
//!
//! A mnemonic alone takes the result and then the parameters, each spelled as its type suggests. With `@` after it,
//! the last parameter picks a lane of the one before. With a last `+`, the first parameter and the result are one operand.
//! Otherwise a list gives the operands:
//!
//! | operand | is |
//! |---|---|
//! | `r`, `a`, `+a` | the result; a parameter; a parameter that becomes the result |
//! | `a.8b`, `a.q`, `a.w` | the same with this arrangement, or as this scalar or general register |
//! | `a[b]`, `a[0]` | one lane |
//! | `c*4`, `90` | a multiple of an immediate; a number |
//!
//! In `ushll/shll`, the second mnemonic is for the greatest value of the immediate.

use super::{Type, parameter_named, split_call};
use std::ops::RangeInclusive;

#[derive(Clone, Debug)]
pub struct Instruction {
    pub mnemonic: String,
    /// The mnemonic for when the last operand has its greatest value.
    pub at_limit: Option<String>,
    /// What follows the mnemonic.
    pub text: String,
    /// Those that are written come first.
    pub operands: Vec<Operand>,
}

#[derive(Clone, Debug)]
pub struct Operand {
    /// The parameter that it reads, and which of that one's vectors.
    pub input: Option<(usize, usize)>,
    pub is_output: bool,
    pub seat: Seat,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Seat {
    General,
    Vector,
    /// One of the first 16 vector registers.
    LowVector,
    /// The vector register after that of the operand before it.
    Next,
    /// The low half of a vector register, for which the instruction's second form takes the high half.
    Half,
    Memory,
    Immediate(RangeInclusive<u32>),
}

struct Reader<'a> {
    /// If so, the index of a lane of 16 bits takes a bit from the number of its register.
    multiplies: bool,
    result: &'a Type,
    parameters: &'a [Type],
    operands: Vec<Operand>,
}

impl Instruction {
    pub(super) fn read(text: &str, keeps_low_half: bool, result: &Type, parameters: &[Type]) -> Instruction {
        let (head, listed) = split_call(text);
        let words = match listed {
            Some(words) => words.into_iter().map(str::to_owned).collect(),
            None => usual_operands(head, keeps_low_half || head.ends_with('+'), parameters),
        };
        let multiplies = head.contains("mul") || head.contains("ml");
        let mut reader = Reader { multiplies, result, parameters, operands: Vec::new() };
        let spelled: Vec<String> = words.iter().map(|word| reader.operand(word)).collect();
        let mut mnemonics = head.trim_end_matches(['+', '@']).split('/').map(str::to_owned);
        Instruction {
            mnemonic: mnemonics.next().unwrap_or_default(),
            at_limit: mnemonics.next(),
            text: spelled.join(", "),
            operands: reader.operands,
        }
    }

    pub(super) fn allow_high_halves(&mut self, result: &Type, parameters: &[Type]) {
        for (number, operand) in self.operands.iter_mut().enumerate() {
            let ty = operand.input.map_or(result, |(parameter, _)| &parameters[parameter]);
            let Type::Vector { lane, bits: 64 } = ty else { continue };
            if self.text.contains(&format!("%{number}.{}{}", ty.lane_count(), lane.letter())) {
                operand.seat = Seat::Half;
            }
        }
    }
}

fn usual_operands(head: &str, updates_first: bool, parameters: &[Type]) -> Vec<String> {
    let mut words: Vec<String> = (b'a'..).take(parameters.len()).map(|letter| char::from(letter).into()).collect();
    if head.contains('@') {
        let index = words.pop().unwrap_or_default();
        words.last_mut().expect("an index follows its vector").push_str(&format!("[{index}]"));
    }
    if updates_first {
        words[0].insert(0, '+')
    } else {
        words.insert(0, "r".to_owned())
    }
    words
}

impl Reader<'_> {
    /// Adds the operands that a word stands for, and gives its text.
    fn operand(&mut self, word: &str) -> String {
        if word.starts_with(|letter: char| letter.is_ascii_digit()) {
            return format!("#{word}");
        }
        let (word, index) = word.split_once('[').map_or((word, None), |(word, rest)| (word, rest.strip_suffix(']')));
        let (word, spelling) = word.split_once('.').map_or((word, None), |(word, rest)| (word, Some(rest)));
        let (is_output, name) = (word == "r" || word.starts_with('+'), word.trim_start_matches('+'));
        let parameter = (name != "r").then(|| parameter_named(name.as_bytes()[0]));
        let ty = parameter.filter(|_| !is_output).map_or(self.result, |parameter| &self.parameters[parameter]);

        let first = self.operands.len();
        for member in 0..ty.count() {
            let seat = if member == 0 { seat(ty, spelling, index.is_some() && self.multiplies) } else { Seat::Next };
            self.operands.push(Operand { input: parameter.map(|parameter| (parameter, member)), is_output, seat });
        }
        let register = |number: usize| spell_register(number, ty, spelling, index.is_some());
        let text = match ty {
            Type::Immediate(_) => format!("#%{first}{}", &name[1..]),
            Type::Pointer { .. } => format!("%{first}"),
            Type::List { .. } => {
                format!("{{{}}}", (first..self.operands.len()).map(register).collect::<Vec<_>>().join(", "))
            }
            _ => register(first),
        };
        match index {
            Some(index) => format!("{text}[{}]", self.operand(index).trim_start_matches('#')),
            None => text,
        }
    }
}

fn seat(ty: &Type, spelling: Option<&str>, is_factor: bool) -> Seat {
    match ty {
        Type::Immediate(range) => Seat::Immediate(range.clone()),
        Type::Pointer { .. } => Seat::Memory,
        _ if matches!(spelling, Some("w" | "x")) => Seat::General,
        _ if is_factor && ty.lane().is_some_and(|lane| lane.bits == 16) => Seat::LowVector,
        _ => Seat::Vector,
    }
}

fn spell_register(number: usize, ty: &Type, spelling: Option<&str>, is_indexed: bool) -> String {
    let letter = ty.lane().expect("a register has lanes").letter();
    match spelling {
        Some(spelling) if is_indexed || spelling.len() > 1 => format!("%{number}.{spelling}"),
        Some(letter) => format!("%{letter}{number}"),
        None if is_indexed => format!("%{number}.{letter}"),
        None if ty.lane_count() == 1 && !matches!(ty, Type::List { .. }) => format!("%{letter}{number}"),
        None => format!("%{number}.{}{letter}", ty.lane_count()),
    }
}
