//! Where a token ends and what kind it is. These functions know nothing of line splices.
//!
//! Every text ends with a line break and a zero byte, so that no loop needs to test for its end.

use crate::literal::hex_value;
use crate::{Edition, Language, Options, TokenKind};

pub const TERMINATOR: &[u8] = b"\n\0";

/// What the standard and the language change in the forms of tokens.
#[derive(Clone, Copy)]
pub struct Dialect {
    word_bytes: &'static [bool; 256],
    pub line_comments: bool,
    digraphs: bool,
    hex_floats: bool,
    unicode_literals: bool,
    raw_strings: bool,
    scope_operator: bool,
    c23_literals: bool,
}

static WORD_BYTES: [bool; 256] = word_bytes(true);
/// In assembly `$` marks an immediate operand.
static ASSEMBLY_WORD_BYTES: [bool; 256] = word_bytes(false);

const fn word_bytes(dollar: bool) -> [bool; 256] {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_' || (dollar && byte == b'$');
        byte += 1;
    }
    table
}

/// What a byte tells of the token that it starts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    /// White space, or what may start a comment or a splice.
    Space,
    Word,
    /// A punctuator that no longer one starts with.
    Alone(TokenKind),
    Other,
}

pub static FIRST_BYTES: [Start; 256] = {
    let mut table = [Start::Other; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = match byte {
            ..=b' ' | b'/' | b'\\' => Start::Space,
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => Start::Word,
            b'(' => Start::Alone(TokenKind::LeftParen),
            b')' => Start::Alone(TokenKind::RightParen),
            b'[' => Start::Alone(TokenKind::LeftBracket),
            b']' => Start::Alone(TokenKind::RightBracket),
            b'{' => Start::Alone(TokenKind::LeftBrace),
            b'}' => Start::Alone(TokenKind::RightBrace),
            b',' => Start::Alone(TokenKind::Comma),
            b';' => Start::Alone(TokenKind::Semicolon),
            b'?' => Start::Alone(TokenKind::Question),
            b'~' => Start::Alone(TokenKind::Tilde),
            _ => Start::Other,
        };
        byte += 1;
    }
    table
};

impl Dialect {
    pub fn new(options: &Options) -> Dialect {
        let (standard, is_c) = (options.standard, options.language != Language::Assembly);
        let gnu99 = standard.gnu && standard.edition >= Edition::C99;
        Dialect {
            word_bytes: if is_c { &WORD_BYTES } else { &ASSEMBLY_WORD_BYTES },
            line_comments: standard.allows(Edition::C99),
            digraphs: is_c && standard.allows(Edition::C94),
            hex_floats: standard.allows(Edition::C99),
            unicode_literals: is_c && (gnu99 || standard.edition >= Edition::C11),
            raw_strings: is_c && gnu99,
            scope_operator: is_c && standard.allows(Edition::C23),
            c23_literals: is_c && standard.edition >= Edition::C23,
        }
    }

    /// The end of the identifier at `start`, if it is all ASCII, uncut, and no literal's prefix.
    #[inline(always)]
    pub fn plain_identifier_end(&self, text: &[u8], start: usize) -> Option<usize> {
        Some(self.word_end(text, start + 1)).filter(|&end| !matches!(text[end], b'"' | b'\'' | b'\\' | 0x80..))
    }

    /// The end of the run of ASCII identifier characters from `start`.
    #[inline(always)]
    fn word_end(&self, text: &[u8], start: usize) -> usize {
        let is_other = |&byte: &u8| !self.word_bytes[usize::from(byte)];
        let mut end = start;
        // A chunk of fixed length is unrolled, and needs one check of bounds.
        while let Some(chunk) = text[end..].first_chunk::<16>() {
            match chunk.iter().position(is_other) {
                Some(length) => return end + length,
                None => end += chunk.len(),
            }
        }
        end + text[end..].iter().position(is_other).unwrap_or(0)
    }

    /// The kind and end of the token at `start`, which is not white space.
    #[inline(always)]
    pub fn scan(&self, text: &[u8], start: usize) -> (TokenKind, usize) {
        match text[start] {
            b'0'..=b'9' => (TokenKind::Number, self.number_end(text, start)),
            b'.' if text[start + 1].is_ascii_digit() => (TokenKind::Number, self.number_end(text, start)),
            b'"' | b'\'' => quoted(text, start),
            b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' | b'\\' | 0x80.. => self.word(text, start),
            _ => {
                let (kind, length) = self.punctuator(&text[start..]);
                (kind, start + length)
            }
        }
    }

    #[inline(always)]
    fn punctuator(&self, text: &[u8]) -> (TokenKind, usize) {
        use TokenKind::*;
        let second = text[1];
        let or_assign = |plain, assign| if second == b'=' { (assign, 2) } else { (plain, 1) };
        match text[0] {
            b'.' if text.starts_with(b"...") => (Ellipsis, 3),
            b'.' => (Dot, 1),
            b':' if second == b':' && self.scope_operator => (ColonColon, 2),
            b':' if second == b'>' && self.digraphs => (RightBracket, 2),
            b':' => (Colon, 1),
            b'#' if second == b'#' => (HashHash, 2),
            b'#' => (Hash, 1),
            b'+' if second == b'+' => (PlusPlus, 2),
            b'+' => or_assign(Plus, PlusEqual),
            b'-' if second == b'-' => (MinusMinus, 2),
            b'-' if second == b'>' => (Arrow, 2),
            b'-' => or_assign(Minus, MinusEqual),
            b'&' if second == b'&' => (AmpAmp, 2),
            b'&' => or_assign(Amp, AmpEqual),
            b'|' if second == b'|' => (PipePipe, 2),
            b'|' => or_assign(Pipe, PipeEqual),
            b'*' => or_assign(Star, StarEqual),
            b'/' => or_assign(Slash, SlashEqual),
            b'^' => or_assign(Caret, CaretEqual),
            b'!' => or_assign(Bang, BangEqual),
            b'=' => or_assign(Equal, EqualEqual),
            b'%' if self.digraphs && text.starts_with(b"%:%:") => (HashHash, 4),
            b'%' if second == b':' && self.digraphs => (Hash, 2),
            b'%' if second == b'>' && self.digraphs => (RightBrace, 2),
            b'%' => or_assign(Percent, PercentEqual),
            b'<' if text.starts_with(b"<<=") => (LessLessEqual, 3),
            b'<' if second == b'<' => (LessLess, 2),
            b'<' if second == b':' && self.digraphs => (LeftBracket, 2),
            b'<' if second == b'%' && self.digraphs => (LeftBrace, 2),
            b'<' => or_assign(Less, LessEqual),
            b'>' if text.starts_with(b">>=") => (GreaterGreaterEqual, 3),
            b'>' if second == b'>' => (GreaterGreater, 2),
            b'>' => or_assign(Greater, GreaterEqual),
            byte if let Start::Alone(kind) = FIRST_BYTES[usize::from(byte)] => (kind, 1),
            _ => (Other, 1),
        }
    }

    fn number_end(&self, text: &[u8], start: usize) -> usize {
        let mut end = start;
        loop {
            end = self.identifier_end(text, end);
            match text[end] {
                b'.' => {}
                b'+' | b'-' if text[end - 1] | 0x20 == b'e' || (text[end - 1] | 0x20 == b'p' && self.hex_floats) => {}
                b'\'' if self.c23_literals && text[end + 1].is_ascii_alphanumeric() => {}
                _ => return end,
            }
            end += 1;
        }
    }

    #[inline]
    fn identifier_end(&self, text: &[u8], start: usize) -> usize {
        let mut end = self.word_end(text, start);
        while matches!(text[end], b'\\' | 0x80..)
            && let Some((character, length)) = extended_character(&text[end..])
            && is_identifier_character(character)
        {
            end = self.word_end(text, end + length);
        }
        end
    }

    /// An identifier, or a literal with a prefix.
    fn word(&self, text: &[u8], start: usize) -> (TokenKind, usize) {
        let end = self.identifier_end(text, start);
        if end == start {
            let character = extended_character(&text[start..]).filter(|_| text[start] != b'\\');
            return (TokenKind::Other, start + character.map_or(1, |(_, length)| length));
        }
        match (&text[start..end], text[end]) {
            (b"L", b'"' | b'\'') => quoted(text, end),
            (b"u" | b"U", b'"' | b'\'') | (b"u8", b'"') if self.unicode_literals => quoted(text, end),
            (b"u8", b'\'') if self.c23_literals => quoted(text, end),
            (b"R" | b"LR" | b"uR" | b"UR" | b"u8R", b'"') if self.raw_strings => raw_string(text, end),
            _ => (TokenKind::Identifier, end),
        }
    }
}

/// Follows Unicode's rule for identifiers, with the emoji that C11's wider ranges admit.
fn is_identifier_character(character: char) -> bool {
    !character.is_ascii()
        && (unicode_ident::is_xid_continue(character) || ('\u{10000}'..'\u{efffe}').contains(&character))
}

/// The character that starts `text` as UTF-8 or as a universal character name, and its length.
pub fn extended_character(text: &[u8]) -> Option<(char, usize)> {
    let digits = match text {
        [b'\\', b'u', ..] => 4,
        [b'\\', b'U', ..] => 8,
        _ => {
            let character = text[..text.len().min(4)].utf8_chunks().next()?.valid().chars().next()?;
            return Some((character, character.len_utf8()));
        }
    };
    Some((char::from_u32(hex_value(&text[2..], digits)?)?, 2 + digits))
}

/// A literal, or if it is not closed, an `Other` that ends at the line's end or at a splice.
fn quoted(text: &[u8], opening: usize) -> (TokenKind, usize) {
    let quote = text[opening];
    let mut end = opening + 1;
    loop {
        match text[end] {
            b'\n' => return (TokenKind::Other, end),
            b'\\' if text[end + 1] == b'\n' || splice_length(text, end).is_some() => return (TokenKind::Other, end),
            b'\\' if text[end + 1] == b'\\' && splice_length(text, end + 1).is_some() => end += 1,
            b'\\' => end += 2,
            byte if byte == quote => {
                return (if quote == b'"' { TokenKind::String } else { TokenKind::Character }, end + 1);
            }
            _ => end += 1,
        }
    }
}

fn raw_string(text: &[u8], opening: usize) -> (TokenKind, usize) {
    let rest = &text[opening + 1..];
    let Some(length) = rest.iter().take(17).position(|byte| b"()\\ \t\n".contains(byte)).filter(|&at| rest[at] == b'(')
    else {
        return (TokenKind::Other, opening + 1);
    };
    let closing = [b")", &rest[..length], b"\""].concat();
    match memchr::memmem::find(rest, &closing) {
        Some(at) => (TokenKind::String, opening + 1 + at + closing.len()),
        None => (TokenKind::Other, text.len() - TERMINATOR.len()),
    }
}

/// The length of the backslash and line break at `at`. As in GCC, spaces may come between them.
#[inline]
pub fn splice_length(text: &[u8], at: usize) -> Option<usize> {
    if text[at] != b'\\' {
        return None;
    }
    let line_break = at + 1 + text[at + 1..].iter().take_while(|byte| is_blank(**byte)).count();
    // The terminator's line break is never spliced away.
    (text[line_break] == b'\n' && line_break + TERMINATOR.len() < text.len()).then(|| line_break + 1 - at)
}

/// Where the backslash is, if the line break at `at` ends a splice.
#[inline]
pub fn splice_start(text: &[u8], at: usize) -> Option<usize> {
    let last = text[..at].iter().rposition(|byte| !is_blank(*byte))?;
    splice_length(text, last).map(|_| last)
}

pub fn skip_splices(text: &[u8], mut at: usize) -> usize {
    while let Some(length) = splice_length(text, at) {
        at += length;
    }
    at
}

#[inline]
pub fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | 0x0b | 0x0c)
}
