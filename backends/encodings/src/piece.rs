//! The parts of a form's operands, each of which takes one token.

use crate::field::{Field, gather, scatter};
use crate::meaning::Meaning;
use crate::modifier::part_of;
use crate::{Bank, Encoding, InstructionSet, Reference, Register, Text, tokens};
use std::sync::Arc;

pub type Evaluate<'e> = &'e mut dyn FnMut(&str) -> Result<Option<i64>, String>;
/// Words and their numbers. A number is written with the first word that has it.
pub type Names = Arc<[(&'static str, u32)]>;

pub enum Piece {
    /// A mark or a word.
    Literal(String),
    Register(RegisterPiece),
    Name(Names, Field),
    Number(NumberPiece),
}

pub struct RegisterPiece {
    pub letter: char,
    /// Whether number 31 is the stack pointer.
    pub takes_stack_pointer: bool,
    pub highest: u8,
    /// Each gets the number.
    pub fields: Vec<Field>,
    /// What follows the dot, as in `4s`.
    pub arrangement: String,
    /// For a list in braces, its length.
    pub list: Option<u8>,
}

pub struct NumberPiece {
    pub meaning: Meaning,
    pub field: Field,
    pub style: Style,
    /// The type of relocation for each modifier, if it can be an address.
    pub relocations: Option<Names>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Hash,
    Bare,
    /// A distance from the instruction.
    Target,
}

/// An instruction whose operands are being put in.
pub struct Filling<'a> {
    pub encoding: Encoding<'a>,
    filled: u32,
}

impl Filling<'_> {
    pub fn new(bits: u32) -> Self {
        Filling { encoding: Encoding { bits, reference: None, distance: None }, filled: 0 }
    }

    /// `None` if another operand has put something else there.
    fn put(&mut self, field: &Field, contents: u32) -> Option<()> {
        let bits = scatter(&field.parts, contents);
        let agrees = (self.encoding.bits ^ bits) & field.mask() & self.filled == 0;
        self.encoding.bits |= bits;
        self.filled |= field.mask();
        agrees.then_some(())
    }
}

impl Piece {
    pub fn mask(&self) -> u32 {
        match self {
            Piece::Literal(_) => 0,
            Piece::Register(register) => register.fields.iter().fold(0, |mask, field| mask | field.mask()),
            Piece::Name(_, field) | Piece::Number(NumberPiece { field, .. }) => field.mask(),
        }
    }

    /// Some bits for its field.
    pub fn sample(&self, random: u32) -> u32 {
        match self {
            Piece::Name(names, field) => scatter(&field.parts, names[random as usize % names.len()].1),
            _ => random & self.mask(),
        }
    }

    /// Takes any token but an expression. `None` if the token is not of this piece's kind.
    pub fn take_name(&self, set: InstructionSet, token: &str, filling: &mut Filling) -> Option<()> {
        match self {
            Piece::Literal(text) => token.eq_ignore_ascii_case(text).then_some(()),
            Piece::Register(register) => register.take(set, token, filling),
            Piece::Name(names, field) => {
                let &(_, number) = names.iter().find(|(name, _)| name.eq_ignore_ascii_case(token))?;
                filling.put(field, field.contents_for(number.into(), false)?)
            }
            Piece::Number(number) if number.meaning.is_expression() => {
                let is_register = token.split('.').next().and_then(|name| set.register(name)).is_some();
                let is_mark = token.starts_with([',', '[', ']', '{']);
                let (modifier, _) = tokens::modifier(set, token);
                let takes_modifier = modifier.is_empty() || number.relocation_for(modifier).is_some();
                (!is_mark && takes_modifier && (!is_register || number.style == Style::Target)).then_some(())
            }
            Piece::Number(number) => {
                filling.put(&number.field, number.meaning.contents_for_text(tokens::modifier(set, token).1)?)
            }
        }
    }

    pub fn take_value<'a>(
        &self,
        set: InstructionSet,
        token: &'a str,
        filling: &mut Filling<'a>,
        evaluate: Evaluate,
    ) -> Result<(), String> {
        match self {
            Piece::Number(number) if number.meaning.is_expression() => number.take(set, token, filling, evaluate),
            _ => Ok(()),
        }
    }

    pub fn is_followed_by_space(&self, next: &Piece) -> bool {
        let is_mark = |piece: &Piece| matches!(piece, Piece::Literal(text) if !text.starts_with(char::is_alphanumeric));
        matches!(self, Piece::Literal(text) if text == ",") || (!is_mark(self) && !is_mark(next))
    }

    pub fn write(&self, set: InstructionSet, bits: u32, reference: Option<Reference>, text: &mut Text) -> Option<()> {
        let written = match self {
            Piece::Literal(literal) => literal.clone(),
            Piece::Register(register) => register.text(set, bits),
            Piece::Name(names, field) => {
                let contents = gather(&field.parts, bits);
                names.iter().find(|&&(_, number)| number == contents)?.0.to_owned()
            }
            Piece::Number(number) => match (number.address_text(set, reference), number.style) {
                (Some(address), _) => address,
                (None, Style::Target) => format!(".{:+}", text.distance.insert(number.field.number_in(bits, true))),
                (None, Style::Hash) => format!("#{}", number.meaning.text(&number.field, bits)?),
                (None, Style::Bare) => number.meaning.text(&number.field, bits)?,
            },
        };
        text.operands += &written;
        Some(())
    }
}

impl RegisterPiece {
    fn take(&self, set: InstructionSet, token: &str, filling: &mut Filling) -> Option<()> {
        let number = match self.list {
            Some(length) => self.first_of_list(set, token, length)?,
            None => self.number_of(set, token)?,
        };
        self.fields.iter().try_for_each(|field| filling.put(field, field.contents_for(number.into(), false)?))
    }

    fn number_of(&self, set: InstructionSet, token: &str) -> Option<u8> {
        let (name, arrangement) = token.trim().split_once('.').unwrap_or((token.trim(), ""));
        let register =
            set.register(name).filter(|register| register.letter == self.letter && register.number <= self.highest)?;
        // A lane may be written with its vector's arrangement, as in `v0.4s[1]`.
        let lane = arrangement.trim_start_matches(|first: char| first.is_ascii_digit());
        let has_arrangement = [arrangement, lane].iter().any(|written| written.eq_ignore_ascii_case(&self.arrangement));
        (has_arrangement && register == self.register(register.number)).then_some(register.number)
    }

    /// Reads `{v0.4s, v1.4s}` or `{v0.4s - v1.4s}`.
    fn first_of_list(&self, set: InstructionSet, token: &str, length: u8) -> Option<u8> {
        let mut numbers = Vec::new();
        for item in token.strip_prefix('{')?.strip_suffix('}')?.split(',') {
            let (first, last) = item.split_once('-').unwrap_or((item, item));
            numbers.extend(self.number_of(set, first)?..=self.number_of(set, last)?);
        }
        let first = *numbers.first()?;
        numbers.into_iter().eq((first..first + length).map(|number| number % 32)).then_some(first)
    }

    fn register(&self, number: u8) -> Register {
        let bank = match self.letter {
            _ if self.takes_stack_pointer && number == 31 => Bank::StackPointer,
            'w' | 'x' => Bank::General,
            _ => Bank::Float,
        };
        Register { bank, letter: self.letter, number }
    }

    fn text(&self, set: InstructionSet, bits: u32) -> String {
        let first = self.fields[0].number_in(bits, false) as u8;
        let dot = if self.arrangement.is_empty() { "" } else { "." };
        let name = |number: u8| format!("{}{dot}{}", set.register_name(self.register(number % 32)), self.arrangement);
        match self.list {
            Some(length) => format!("{{{}}}", (first..first + length).map(name).collect::<Vec<_>>().join(", ")),
            None => name(first),
        }
    }
}

impl NumberPiece {
    fn take<'a>(
        &self,
        set: InstructionSet,
        token: &'a str,
        filling: &mut Filling<'a>,
        evaluate: Evaluate,
    ) -> Result<(), String> {
        let (modifier, expression) = tokens::modifier(set, token);
        let number = match (evaluate(expression)?, self.relocation_for(modifier)) {
            (Some(_), _) if self.takes_only_addresses() => return Err(format!("'{token}' is not an address")),
            (Some(number), _) if modifier.is_empty() => number,
            (Some(number), _) => part_of(modifier, number, &mut filling.encoding.bits)
                .ok_or_else(|| format!("'{token}' needs an address, not a number"))?,
            (None, Some(relocation)) => {
                filling.encoding.reference = Some(Reference { relocation, expression });
                return Ok(());
            }
            (None, None) => {
                return Err(format!("'{token}' is neither a constant nor an address that this operand takes"));
            }
        };
        if self.style == Style::Target {
            filling.encoding.distance = Some(number);
        }
        let contents = self.meaning.contents_for(number, &self.field, filling.encoding.bits);
        let stored = contents.and_then(|contents| filling.put(&self.field, contents));
        stored.ok_or_else(|| format!("the instruction cannot hold the value {number}"))
    }

    fn relocation_for(&self, modifier: &str) -> Option<u32> {
        let &(_, relocation) =
            self.relocations.as_ref()?.iter().find(|(name, _)| name.eq_ignore_ascii_case(modifier))?;
        Some(relocation)
    }

    pub fn takes_only_addresses(&self) -> bool {
        self.relocations.is_some() && self.field.parts.is_empty()
    }

    fn address_text(&self, set: InstructionSet, reference: Option<Reference>) -> Option<String> {
        let Reference { relocation, expression } = reference?;
        let (modifier, _) = self.relocations.as_ref()?.iter().find(|&&(_, known)| known == relocation)?;
        Some(tokens::with_modifier(set, modifier, expression))
    }
}
