//! The words that declarations and facts are made of, each with its writer beside its reader.

use crate::debug::Point;
use crate::facts::InlineSite;
use crate::{File, Position};
use gantry_plugin_abi::describe::Flags;
use std::fmt::{self, Display, Formatter, Write};
use std::str::FromStr;

pub(super) const RESERVED_PREFIX: &str = "gantry.";

/// Bytes in double quotes. A backslash and two hexadecimal digits stand for a byte.
pub(super) struct Quoted<'a>(pub &'a [u8]);

impl Display for Quoted<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_char('"')?;
        for &byte in self.0 {
            match byte {
                b' '..=b'~' if !b"\"\\;".contains(&byte) => out.write_char(byte as char)?,
                _ => write!(out, "\\{byte:02x}")?,
            }
        }
        out.write_char('"')
    }
}

pub(super) fn quoted(text: &str) -> Quoted<'_> {
    Quoted(text.as_bytes())
}

/// A symbol's name. Quotes set it apart from the reserved names.
pub(super) struct SymbolName<'a>(pub &'a str);

impl Display for SymbolName<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let is_plain = !self.0.is_empty() && self.0.chars().all(is_word_char) && !self.0.starts_with(RESERVED_PREFIX);
        if is_plain { write!(out, "@{}", self.0) } else { write!(out, "@{}", quoted(self.0)) }
    }
}

/// `file:line:column`, and `:site` if it was inlined.
pub(super) struct PositionWord(pub Position);

impl Display for PositionWord {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let Point(file, line, column) = self.0.into();
        write!(out, "{file}:{line}:{column}")?;
        self.0.inlined_at.some().map_or(Ok(()), |site| write!(out, ":{}", site.0))
    }
}

/// Each flag's name in lower case, after a space.
pub(super) struct FlagWords<F>(pub F);

impl<F: Flags> Display for FlagWords<F> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let mut present = F::NAMED.iter().filter(|&&(_, flag)| self.0 & flag == flag);
        present.try_for_each(|(name, _)| write!(out, " {}", name.to_ascii_lowercase()))
    }
}

/// Sets the flag that `word` names, and says whether there is one.
pub(super) fn set_flag<F: Flags>(flags: &mut F, word: &str) -> bool {
    let Some(&(_, flag)) = F::NAMED.iter().find(|(name, _)| name.eq_ignore_ascii_case(word)) else { return false };
    *flags |= flag;
    true
}

fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '$')
}

/// What follows an `@`.
pub(super) enum Name<'a> {
    Symbol(String),
    Reserved(&'a str),
}

/// A cursor over one line.
pub(super) struct Words<'a>(pub &'a str);

impl<'a> Words<'a> {
    /// Whether only a comment is left.
    pub fn is_done(&mut self) -> bool {
        self.0 = self.0.trim_start();
        self.0.is_empty() || self.0.starts_with(';')
    }

    pub fn finish(&mut self) -> Result<(), String> {
        if self.is_done() { Ok(()) } else { Err(self.expected("the end of the line")) }
    }

    fn expected(&self, what: &str) -> String {
        match self.0.split_whitespace().next() {
            Some(found) => format!("expected {what}, found '{}'", found.chars().take(40).collect::<String>()),
            None => format!("expected {what} at the end of the line"),
        }
    }

    pub fn eat(&mut self, mark: char) -> bool {
        self.0.trim_start().strip_prefix(mark).map(|rest| self.0 = rest).is_some()
    }

    pub fn expect(&mut self, mark: char) -> Result<&mut Self, String> {
        if self.eat(mark) { Ok(self) } else { Err(self.expected(&format!("'{mark}'"))) }
    }

    fn take(&mut self, what: &str, accept: impl Fn(char) -> bool) -> Result<&'a str, String> {
        let text = self.0.trim_start();
        let (word, rest) = text.split_at(text.find(|c| !accept(c)).unwrap_or(text.len()));
        if word.is_empty() {
            return Err(self.expected(what));
        }
        self.0 = rest;
        Ok(word)
    }

    pub fn word(&mut self) -> Result<&'a str, String> {
        self.take("a word", |c| is_word_char(c) || c == '-')
    }

    pub fn parse<T: FromStr>(&mut self, what: &str) -> Result<T, String> {
        let before = Words(self.0);
        self.word().ok().and_then(|word| word.parse().ok()).ok_or_else(|| before.expected(what))
    }

    pub fn number<T: FromStr>(&mut self) -> Result<T, String> {
        self.parse("a number in range")
    }

    pub fn bytes(&mut self) -> Result<Vec<u8>, String> {
        let (text, rest) = self.expect('"')?.0.split_once('"').ok_or("the string has no closing quote")?;
        self.0 = rest;
        let mut pieces = text.split('\\');
        let mut bytes = Vec::from(pieces.next().unwrap_or_default());
        for piece in pieces {
            let byte = piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
            bytes.push(byte.ok_or("a backslash must be followed by two hexadecimal digits")?);
            bytes.extend(&piece.as_bytes()[2..]);
        }
        Ok(bytes)
    }

    pub fn string(&mut self) -> Result<String, String> {
        String::from_utf8(self.bytes()?).map_err(|_| "the string is not UTF-8".to_owned())
    }

    pub fn name(&mut self) -> Result<Name<'a>, String> {
        if self.expect('@')?.0.starts_with('"') {
            return self.string().map(Name::Symbol);
        }
        let word = self.take("a name", is_word_char)?;
        Ok(word.strip_prefix(RESERVED_PREFIX).map_or_else(|| Name::Symbol(word.to_owned()), Name::Reserved))
    }

    pub fn symbol_name(&mut self) -> Result<String, String> {
        match self.name()? {
            Name::Symbol(name) => Ok(name),
            Name::Reserved(name) => Err(format!("'{RESERVED_PREFIX}{name}' is a reserved name")),
        }
    }

    /// Two numbers, as in `3:7`.
    pub fn pair<A: FromStr, B: FromStr>(&mut self) -> Result<(A, B), String> {
        Ok((self.number()?, self.expect(':')?.number()?))
    }

    /// A position that refers to one of the first `files` files and `sites` inline sites.
    pub fn position(&mut self, files: usize, sites: usize) -> Result<Position, String> {
        let (file, line): (u32, u32) = self.pair()?;
        let column = self.expect(':')?.number()?;
        let site: Option<u32> = if self.eat(':') { Some(self.number()?) } else { None };
        if file as usize >= files && (file, line) != (0, 0) {
            return Err(format!("file {file} is not declared"));
        }
        if let Some(site) = site.filter(|&site| site as usize >= sites) {
            return Err(format!("site {site} is not declared"));
        }
        let file = if line == 0 { File::NONE } else { File(file) };
        Ok(Position { file, line, column, inlined_at: site.map_or(InlineSite::NONE, InlineSite) })
    }
}
