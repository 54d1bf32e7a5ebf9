//! The tokens of one statement. Every method skips the white space before what it reads.

use gantry_machine::is_name_byte;
use smallvec::SmallVec;
use std::borrow::Cow;

/// The error is a message, to which the parser adds the line.
pub type Result<T = ()> = std::result::Result<T, String>;

#[derive(Clone, Copy)]
pub struct Cursor<'t>(&'t [u8]);

pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(bytes)
}

pub fn lowercase(word: &[u8]) -> SmallVec<[u8; 32]> {
    word.iter().map(u8::to_ascii_lowercase).collect()
}

impl<'t> Cursor<'t> {
    pub fn new(text: &'t [u8]) -> Cursor<'t> {
        Cursor(text.trim_ascii_end())
    }

    pub fn rest(&mut self) -> &'t [u8] {
        self.0 = self.0.trim_ascii_start();
        self.0
    }

    pub fn take(&mut self, length: usize) -> &'t [u8] {
        let (taken, rest) = self.rest().split_at(length);
        self.0 = rest;
        taken
    }

    pub fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'t [u8] {
        let length = self.rest().iter().take_while(|&&byte| wanted(byte)).count();
        self.take(length)
    }

    pub fn take_rest(&mut self) -> &'t [u8] {
        self.take_while(|_| true)
    }

    pub fn peek(&mut self) -> Option<u8> {
        self.rest().first().copied()
    }

    pub fn is_at_end(&mut self) -> bool {
        self.rest().is_empty()
    }

    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.0 = &self.0[usize::from(found)..];
        found
    }

    pub fn expect(&mut self, byte: u8) -> Result {
        if self.eat(byte) { Ok(()) } else { Err(self.expected(&format!("'{}'", char::from(byte)))) }
    }

    pub fn expect_end(&mut self) -> Result {
        if self.is_at_end() { Ok(()) } else { Err(self.expected("the end of the statement")) }
    }

    pub fn expected(&mut self, what: &str) -> String {
        match self.rest() {
            [] => format!("expected {what} at the end of the statement"),
            rest => format!("expected {what} before '{}'", text(&rest[..rest.len().min(24)]).escape_debug()),
        }
    }

    /// A name, keyword or number; empty if there is none.
    pub fn word(&mut self) -> &'t [u8] {
        self.take_while(is_name_byte)
    }

    /// Takes the word if it is this one, in any letter case.
    pub fn eat_word(&mut self, word: &str) -> bool {
        self.attempt(|cursor| cursor.word().eq_ignore_ascii_case(word.as_bytes()).then_some(())).is_some()
    }

    /// Moves on only if `read` finds something.
    pub fn attempt<T>(&mut self, read: impl FnOnce(&mut Cursor<'t>) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        read(&mut ahead).inspect(|_| *self = ahead)
    }

    /// A symbol's name, which may be quoted. Windows has names such as `f@8`, `@feat.00` and `?f`.
    pub fn name(&mut self) -> Result<Cow<'t, str>> {
        let rest = self.rest();
        if rest.first() == Some(&b'"') {
            return Ok(text(&self.string()?).into_owned().into());
        }
        let continues = |at: usize| match rest[at] {
            b'@' => at == 0 || rest.get(at + 1).is_some_and(u8::is_ascii_digit),
            byte => is_name_byte(byte) || byte == b'?',
        };
        match (0..rest.len()).take_while(|&at| continues(at)).count() {
            length if length == 0 || rest[0].is_ascii_digit() => Err(self.expected("a name")),
            length => Ok(text(self.take(length))),
        }
    }

    pub fn string(&mut self) -> Result<Vec<u8>> {
        if !self.eat(b'"') {
            return Err(self.expected("a string"));
        }
        let mut bytes = Vec::new();
        loop {
            match self.0 {
                [] => return Err("the string does not end on its line".to_owned()),
                [b'"', rest @ ..] => {
                    self.0 = rest;
                    return Ok(bytes);
                }
                _ => bytes.push(self.character()),
            }
        }
    }

    /// `'a`, or `'a'`.
    pub fn character_constant(&mut self) -> Result<u8> {
        self.expect(b'\'')?;
        // White space was trimmed from the end of the statement.
        let character = if self.0.is_empty() { b' ' } else { self.character() };
        self.0 = self.0.strip_prefix(b"'").unwrap_or(self.0);
        Ok(character)
    }

    fn character(&mut self) -> u8 {
        let digits = |text: &[u8], radix: u32, most: usize| {
            let digits = text.iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
            digits.fold((0u8, 0), |(value, count), digit| ((u32::from(value) * radix + digit) as u8, count + 1))
        };
        let (value, length) = match self.0 {
            [b'\\', b'0'..=b'7', ..] => Some(digits(&self.0[1..], 8, 3)).map(|(value, count)| (value, count + 1)),
            [b'\\', b'x' | b'X', rest @ ..] => {
                Some(digits(rest, 16, usize::MAX)).map(|(value, count)| (value, count + 2))
            }
            [b'\\', escaped, ..] => {
                let index = b"bfnrtv".iter().position(|letter| letter == escaped);
                Some((index.map_or(*escaped, |index| b"\x08\x0c\n\r\t\x0b"[index]), 2))
            }
            _ => None,
        }
        .unwrap_or((self.0[0], 1));
        self.0 = &self.0[length..];
        value
    }
}
