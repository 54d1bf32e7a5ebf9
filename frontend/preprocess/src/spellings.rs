//! The text of tokens.

use crate::scan::extended_character;
use crate::token::flag;
use crate::{Token, TokenKind};
use gantry_source::{Location, Names};

/// The text of every literal, end to end. Unlike names they are not hashed, as nothing compares them.
pub struct Spellings {
    bytes: Vec<u8>,
    bounds: Vec<u32>,
}

impl Default for Spellings {
    fn default() -> Spellings {
        Spellings { bytes: Vec::new(), bounds: vec![0] }
    }
}

impl Spellings {
    /// Makes the token whose kind and text these are.
    #[inline(always)]
    pub fn token(&mut self, names: &mut Names, kind: TokenKind, text: &[u8], location: Location) -> Token {
        let mut token = Token::new(kind, location);
        match kind {
            TokenKind::Identifier if text.contains(&b'\\') => {
                token.data = names.intern(&without_escapes(text)).index() as u32
            }
            TokenKind::Identifier => token.data = names.intern_bytes(text).index() as u32,
            _ if has_stored_text(kind) => {
                token.data = self.bounds.len() as u32 - 1;
                self.bytes.extend_from_slice(text);
                self.bounds.push(self.bytes.len() as u32);
            }
            _ if text.len() > 1 && text.len() != kind.text().len() => token.flags = flag::DIGRAPH,
            _ => {}
        }
        token
    }

    #[inline]
    pub fn text<'a>(&'a self, names: &'a Names, token: Token) -> &'a [u8] {
        let index = token.data as usize;
        match token.kind {
            TokenKind::Identifier => names.text(token.name()).as_bytes(),
            kind if has_stored_text(kind) => &self.bytes[self.bounds[index] as usize..self.bounds[index + 1] as usize],
            kind if token.has(flag::DIGRAPH) => digraph(kind).as_bytes(),
            kind => kind.text().as_bytes(),
        }
    }
}

#[inline]
fn has_stored_text(kind: TokenKind) -> bool {
    matches!(kind, TokenKind::Number | TokenKind::Character | TokenKind::String | TokenKind::Other | TokenKind::Comment)
}

fn digraph(kind: TokenKind) -> &'static str {
    match kind {
        TokenKind::LeftBracket => "<:",
        TokenKind::RightBracket => ":>",
        TokenKind::LeftBrace => "<%",
        TokenKind::RightBrace => "%>",
        TokenKind::Hash => "%:",
        _ => "%:%:",
    }
}

/// An identifier with its universal character names as UTF-8, so that both spellings give one name.
fn without_escapes(mut text: &[u8]) -> String {
    let mut name = String::new();
    while let Some((character, length)) = extended_character(text) {
        name.push(character);
        text = &text[length..];
    }
    name
}
