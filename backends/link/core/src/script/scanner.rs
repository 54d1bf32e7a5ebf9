//! Reading a script's words. What ends a word depends on where it stands, so the parser asks for each kind.

use anyhow::{Result, anyhow};
use std::fmt::{self, Display};

/// Deeper nesting than this is refused, so that no script overflows the stack.
const DEEPEST: usize = 256;

#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub name: &'a str,
    pub text: &'a str,
}

#[derive(Clone, Copy, Default)]
pub struct Location<'a> {
    file: &'a str,
    text_before: &'a str,
}

impl Display for Location<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}", self.file, 1 + self.text_before.matches('\n').count())
    }
}

#[derive(Clone, Copy)]
pub(super) enum Word {
    /// A symbol, a keyword or a number.
    Symbol,
    /// The name of an output section, a region or a segment.
    Name,
    /// A file's name or a wildcard.
    Path,
}

impl Word {
    fn has(self, letter: char) -> bool {
        let ends_path = letter.is_whitespace() || matches!(letter, '(' | ')' | '{' | '}' | ';' | ',' | '"');
        match self {
            Word::Symbol => letter.is_alphanumeric() || matches!(letter, '_' | '.' | '$'),
            Word::Name => !ends_path && !matches!(letter, ':' | '=' | '<' | '>'),
            Word::Path => !ends_path,
        }
    }
}

/// It always stands at a word, past any space and comments. A copy serves to look ahead.
#[derive(Clone, Copy)]
pub(super) struct Scanner<'a> {
    source: Source<'a>,
    pub rest: &'a str,
    pub depth: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(source: Source<'a>) -> Scanner<'a> {
        let mut scanner = Scanner { source, rest: source.text.trim_start_matches('\u{feff}'), depth: 0 };
        scanner.advance(0);
        scanner
    }

    /// Returns the next `length` bytes. A comment that never ends is left, to be reported as unexpected.
    pub fn advance(&mut self, length: usize) -> &'a str {
        let (taken, mut rest) = self.rest.split_at(length);
        loop {
            rest = rest.trim_start();
            if let Some((_, after)) = rest.strip_prefix("/*").and_then(|comment| comment.split_once("*/")) {
                rest = after;
            } else if rest.starts_with('#') {
                rest = rest.split_once('\n').map_or("", |(_, after)| after);
            } else {
                self.rest = rest;
                return taken;
            }
        }
    }

    pub fn is_at_end(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn is_at(&self, sign: &str) -> bool {
        self.rest.starts_with(sign)
    }

    pub fn eat(&mut self, sign: &str) -> bool {
        let is_found = self.is_at(sign);
        if is_found {
            self.advance(sign.len());
        }
        is_found
    }

    pub fn expect(&mut self, sign: &str) -> Result<()> {
        if self.eat(sign) { Ok(()) } else { Err(self.unexpected(&format!("'{sign}'"))) }
    }

    /// The next word without quotes, which may be empty.
    pub fn peek(&self, kind: Word) -> &'a str {
        &self.rest[..self.rest.find(|letter| !kind.has(letter)).unwrap_or(self.rest.len())]
    }

    pub fn is_at_keyword(&self, keyword: &str) -> bool {
        self.is_at(keyword) && self.peek(Word::Symbol) == keyword
    }

    pub fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.is_at_keyword(keyword) && self.eat(keyword)
    }

    /// Takes `keyword(`.
    pub fn eat_call(&mut self, keyword: &str) -> bool {
        let mut ahead = *self;
        let is_found = ahead.eat_keyword(keyword) && ahead.eat("(");
        if is_found {
            *self = ahead;
        }
        is_found
    }

    /// A word of this kind, or any text in quotes.
    pub fn word(&mut self, kind: Word) -> Result<&'a str> {
        if let Some(quoted) = self.rest.strip_prefix('"') {
            let (text, _) = quoted.split_once('"').ok_or_else(|| self.error("a quotation is never closed"))?;
            self.advance(text.len() + 2);
            return Ok(text);
        }
        match self.peek(kind).len() {
            0 => Err(self.unexpected("a name")),
            length => Ok(self.advance(length)),
        }
    }

    /// The words up to and with a closing parenthesis, which commas may divide.
    pub fn words(&mut self, kind: Word) -> Result<Vec<&'a str>> {
        let mut words = Vec::new();
        while !self.eat(")") {
            words.push(self.word(kind)?);
            self.eat(",");
        }
        Ok(words)
    }

    /// One word, and the closing parenthesis.
    pub fn last_word(&mut self, kind: Word) -> Result<&'a str> {
        let word = self.word(kind)?;
        self.expect(")")?;
        Ok(word)
    }

    pub fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > DEEPEST { Err(self.error("this is nested too deeply")) } else { Ok(()) }
    }

    pub fn location(&self) -> Location<'a> {
        let Source { name, text } = self.source;
        Location { file: name, text_before: &text[..text.len() - self.rest.len()] }
    }

    pub fn error(&self, message: impl Display) -> anyhow::Error {
        anyhow!("{}: {message}", self.location())
    }

    pub fn unexpected(&self, expected: &str) -> anyhow::Error {
        let found: String = self.rest.chars().take_while(|letter| !letter.is_whitespace()).take(40).collect();
        if found.is_empty() {
            return self.error(format!("expected {expected} before the end of the script"));
        }
        self.error(format!("expected {expected} before '{}'", found.escape_debug()))
    }
}
