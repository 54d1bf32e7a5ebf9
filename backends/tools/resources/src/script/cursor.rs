//! Reading a script's tokens: keywords, strings, expressions and blocks.

use super::lexer::{Kind, Text, Token};
use crate::Id;
use anyhow::{Result, anyhow, ensure};

const DEEPEST_NESTING: u32 = 200;
/// Binary operators, from the loosest.
const OPERATORS: [&[u8]; 5] = [b"|", b"^", b"&", b"+-", b"*/%"];

pub(super) struct Cursor {
    tokens: Vec<Token>,
    next: usize,
    depth: u32,
    /// Whether a number with the suffix `L` has been read since this was cleared.
    pub saw_long: bool,
}

impl Cursor {
    pub fn new(mut tokens: Vec<Token>) -> Cursor {
        tokens.retain(|token| token.kind != Kind::Punctuation(b';'));
        Cursor { tokens, next: 0, depth: 0, saw_long: false }
    }

    pub fn peek(&self) -> &Kind {
        &self.tokens[self.next].kind
    }

    pub fn advance(&mut self) {
        self.next = (self.next + 1).min(self.tokens.len() - 1);
    }

    /// The file and line of the next token, or of the last one read.
    pub fn place(&self, of_last: bool) -> (&str, u32) {
        let token = &self.tokens[self.next.saturating_sub(of_last.into())];
        (&token.file, token.line)
    }

    pub fn expected(&self, what: &str) -> anyhow::Error {
        let found = match self.peek() {
            Kind::Word(word) => format!("'{word}'"),
            Kind::Number { value, .. } => value.to_string(),
            Kind::Text(_) => "a string".to_owned(),
            Kind::Punctuation(byte) => format!("'{}'", char::from(*byte)),
            Kind::End => "the end of the script".to_owned(),
        };
        Unexpected(format!("expected {what}, but found {found}")).into()
    }

    pub fn is_keyword(&self, keyword: &str) -> bool {
        matches!(self.peek(), Kind::Word(word) if word.eq_ignore_ascii_case(keyword))
    }

    pub fn keyword(&mut self, keyword: &str) -> bool {
        self.is_keyword(keyword).then(|| self.advance()).is_some()
    }

    /// The value of the table's keyword that comes next.
    pub fn one_of<T: Copy>(&mut self, table: &[(&str, T)]) -> Option<T> {
        table.iter().find(|(keyword, _)| self.keyword(keyword)).map(|(_, value)| *value)
    }

    /// Keywords of the table, with or without commas, combined.
    pub fn flags(&mut self, table: &[(&str, u16)]) -> u16 {
        let mut flags = 0;
        loop {
            self.comma();
            let Some(flag) = self.one_of(table) else { return flags };
            flags |= flag;
        }
    }

    fn punctuation(&mut self, byte: u8) -> bool {
        (*self.peek() == Kind::Punctuation(byte)).then(|| self.advance()).is_some()
    }

    pub fn comma(&mut self) -> bool {
        self.punctuation(b',')
    }

    pub fn at_block(&self) -> bool {
        self.is_keyword("BEGIN") || *self.peek() == Kind::Punctuation(b'{')
    }

    pub fn at_text(&self) -> bool {
        matches!(self.peek(), Kind::Text(_))
    }

    pub fn at_expression(&self) -> bool {
        matches!(self.peek(), Kind::Number { .. } | Kind::Punctuation(b'(' | b'-' | b'+' | b'~'))
            || self.is_keyword("NOT")
    }

    /// The items between `BEGIN` and `END`, or between braces.
    pub fn block<T>(&mut self, mut item: impl FnMut(&mut Cursor) -> Result<T>) -> Result<Vec<T>> {
        ensure!(self.at_block(), self.expected("BEGIN"));
        self.advance();
        self.nested(|cursor| {
            let mut items = Vec::new();
            while !cursor.keyword("END") && !cursor.punctuation(b'}') {
                items.push(item(cursor)?);
            }
            Ok(items)
        })
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Cursor) -> Result<T>) -> Result<T> {
        ensure!(self.depth < DEEPEST_NESTING, "this is nested more than {DEEPEST_NESTING} deep");
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    pub fn single_text(&mut self) -> Result<Text> {
        let Kind::Text(text) = self.peek().clone() else { return Err(self.expected("a string")) };
        self.advance();
        Ok(text)
    }

    /// Strings that follow one another are joined.
    pub fn text(&mut self) -> Result<Vec<u16>> {
        let mut units = self.single_text()?.units;
        while self.at_text() {
            units.extend(self.single_text()?.units);
        }
        Ok(units)
    }

    /// A path. The strings of one line are joined, since a string on the next may be the name of a resource.
    pub fn path(&mut self) -> Result<String> {
        let line = self.tokens[self.next].line;
        let mut path = String::new();
        if let Kind::Word(word) = self.peek() {
            path = word.replace("\\\\", "/");
            self.advance();
        } else {
            ensure!(self.at_text(), self.expected("a file name"));
            while self.at_text() && self.tokens[self.next].line == line {
                path += &self.single_text()?.as_path;
            }
        }
        Ok(path.replace('\\', "/"))
    }

    /// A string that another may follow as the next argument. Several are joined only if a comma comes after them.
    pub fn key(&mut self) -> Result<Vec<u16>> {
        let after = self.tokens[self.next..].iter().find(|token| !matches!(token.kind, Kind::Text(_)));
        let is_joined = after.is_some_and(|token| token.kind == Kind::Punctuation(b','));
        if is_joined { self.text() } else { Ok(self.single_text()?.units) }
    }

    /// A number, or a name, which Windows looks up in upper case.
    pub fn id(&mut self) -> Result<Id> {
        let name = match self.peek().clone() {
            Kind::Word(word) => {
                self.advance();
                word
            }
            Kind::Text(_) => String::from_utf16_lossy(&self.key()?),
            _ => return Ok(Id::Number(self.number()? as u16)),
        };
        Ok(Id::Name(name.to_ascii_uppercase().encode_utf16().collect()))
    }

    pub fn number(&mut self) -> Result<u32> {
        self.binary(0)
    }

    /// A number after a comma that may be left out.
    pub fn next_number(&mut self) -> Result<u32> {
        self.comma();
        self.number()
    }

    /// A last argument that may be absent or empty, and is then zero.
    pub fn optional_number(&mut self) -> Result<u32> {
        if self.comma() && self.at_expression() { self.number() } else { Ok(0) }
    }

    /// Adds bits to a style, and takes away those after `NOT`.
    pub fn style(&mut self, mut style: u32) -> Result<u32> {
        loop {
            if self.keyword("NOT") {
                style &= !self.binary(1)?;
            } else {
                style |= self.binary(1)?;
            }
            if !self.punctuation(b'|') {
                return Ok(style);
            }
        }
    }

    fn binary(&mut self, level: usize) -> Result<u32> {
        let Some(operators) = OPERATORS.get(level) else { return self.nested(Cursor::unary) };
        let mut left = self.binary(level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.punctuation(**operator)) {
            let right = self.binary(level + 1)?;
            left = match operator {
                b'|' => Some(left | right),
                b'^' => Some(left ^ right),
                b'&' => Some(left & right),
                b'+' => Some(left.wrapping_add(right)),
                b'-' => Some(left.wrapping_sub(right)),
                b'*' => Some(left.wrapping_mul(right)),
                b'/' => left.checked_div(right),
                _ => left.checked_rem(right),
            }
            .ok_or_else(|| anyhow!("division by zero"))?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<u32> {
        if let Kind::Number { value, is_long } = *self.peek() {
            self.saw_long |= is_long;
            self.advance();
            return Ok(value);
        }
        let operand = OPERATORS.len();
        match b"-+~(".iter().find(|byte| self.punctuation(**byte)) {
            Some(b'-') => self.binary(operand).map(u32::wrapping_neg),
            Some(b'+') => self.binary(operand),
            Some(b'~') => self.binary(operand).map(|value| !value),
            Some(_) => {
                let value = self.style(0)?;
                ensure!(self.punctuation(b')'), self.expected("')'"));
                Ok(value)
            }
            None => Err(self.expected("a number")),
        }
    }

    /// A block of numbers and strings, as bytes.
    pub fn raw_data(&mut self) -> Result<Vec<u8>> {
        let items = self.block(|cursor| {
            cursor.saw_long = false;
            let bytes = if cursor.at_text() {
                let text = cursor.single_text()?;
                if text.is_wide { text.units.iter().flat_map(|unit| unit.to_le_bytes()).collect() } else { text.bytes }
            } else {
                cursor.number()?.to_le_bytes()[..if cursor.saw_long { 4 } else { 2 }].to_vec()
            };
            cursor.comma();
            Ok(bytes)
        });
        Ok(items?.concat())
    }
}

/// An error about the next token, where the others are about what has been read.
#[derive(Debug)]
pub(super) struct Unexpected(String);

impl std::fmt::Display for Unexpected {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Unexpected {}
