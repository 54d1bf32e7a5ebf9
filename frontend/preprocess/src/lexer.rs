//! Turns one file into tokens, and skips its white space, comments and unwanted lines.
//!
//! Tokens are scanned in place. Only one that a line splice may cut is copied, joined and scanned again.

use crate::scan::{Dialect, FIRST_BYTES, Start, TERMINATOR, is_blank, skip_splices, splice_length, splice_start};
use crate::spellings::Spellings;
use crate::token::flag;
use crate::{Token, TokenKind};
use gantry_source::{Context, Location, Text, Warning};
use std::borrow::Cow;
use std::sync::Arc;

#[derive(Clone)]
pub struct Lexer {
    text: Arc<Text>,
    pub position: usize,
    start: Location,
    /// Zero if the text is no file of its own, and all of its tokens are at `start`.
    offset_mask: usize,
    dialect: Dialect,
    /// The flags that the next token will have.
    flags: u8,
    /// Whether a line break ends the input.
    pub in_directive: bool,
    pub keep_comments: bool,
    reported_null: bool,
}

impl Lexer {
    pub fn new(text: Arc<Text>, start: Location, dialect: Dialect) -> Lexer {
        let (flags, offset_mask) = (flag::LINE_START, usize::MAX);
        let (in_directive, keep_comments, reported_null) = (false, false, false);
        Lexer { text, position: 0, start, offset_mask, dialect, flags, in_directive, keep_comments, reported_null }
    }

    /// Reads `line` as the rest of a directive at `location`.
    pub fn detached(line: &[u8], location: Location, dialect: Dialect) -> Lexer {
        let lexer = Lexer::new(Text::new([line, TERMINATOR].concat()), location, dialect);
        Lexer { offset_mask: 0, in_directive: true, flags: 0, ..lexer }
    }

    /// A lexer of the same text that reads the rest of the directive at `position`.
    pub fn resumed_in_directive(&self, position: usize) -> Lexer {
        Lexer { position, in_directive: true, flags: 0, ..self.clone() }
    }

    pub fn next(&mut self, context: &mut Context, spellings: &mut Spellings) -> Token {
        self.ordinary_token(context, spellings).unwrap_or_else(|| self.any_token(context, spellings))
    }

    /// The next token, unless it is the end, a comment, `#`, a stray character or cut by a splice. No call here
    /// returns a token, so that the compiler keeps its fields in registers.
    #[inline(always)]
    pub fn ordinary_token(&mut self, context: &mut Context, spellings: &mut Spellings) -> Option<Token> {
        let (mut text, mut start, mut flags) = (&self.text.bytes[..], self.position, self.flags);
        if text[start] == b' ' {
            (start, flags) = (start + 1, flags | flag::SPACE_BEFORE);
        }
        if FIRST_BYTES[usize::from(text[start])] == Start::Space {
            self.skip_space(context);
            (text, start, flags) = (&self.text.bytes[..], self.position, self.flags);
        }
        let location = self.start.plus(start & self.offset_mask);
        let (token, end) = match FIRST_BYTES[usize::from(text[start])] {
            Start::Alone(kind) => (Token::new(kind, location), start + 1),
            Start::Word if let Some(end) = self.dialect.plain_identifier_end(text, start) => {
                let data = context.names.intern_bytes(&text[start..end]).index() as u32;
                (Token { data, ..Token::new(TokenKind::Identifier, location) }, end)
            }
            Start::Space => return None,
            Start::Word | Start::Other => {
                let (kind, end) = self.dialect.scan(text, start);
                if kind.is_stray() || may_be_cut(text, kind, end) {
                    return None;
                }
                (spellings.token(&mut context.names, kind, &text[start..end], location), end)
            }
        };
        (self.position, self.flags) = (end, 0);
        Some(Token { flags: token.flags | flags, ..token })
    }

    #[inline(never)]
    fn any_token(&mut self, context: &mut Context, spellings: &mut Spellings) -> Token {
        match self.skip_space(context) {
            b'\n' | 0 => return Token::new(TokenKind::End, self.end_location()),
            b'/' if self.keep_comments
                && let Some(comment) = self.comment_token(context, spellings) =>
            {
                return comment;
            }
            _ => {}
        }
        let (text, start, location) = (&self.text.bytes[..], self.position, self.location());
        let (mut kind, mut end) = self.dialect.scan(text, start);
        let mut spelling = Cow::Borrowed(&text[start..end]);
        if may_be_cut(text, kind, end) {
            (kind, spelling, end) = self.scan_joined(start);
        }
        let token = spellings.token(&mut context.names, kind, &spelling, location);
        self.position = end;
        Token { flags: token.flags | std::mem::take(&mut self.flags), ..token }
    }

    /// The kind, text and end of a token that holds splices.
    #[cold]
    fn scan_joined(&self, start: usize) -> (TokenKind, Cow<'static, [u8]>, usize) {
        let text = &self.text.bytes[..];
        // A bounded window keeps the time linear on one long line of many splices.
        let mut window = 32;
        loop {
            let after = |&at: &usize| (text[at] != b'\n').then(|| skip_splices(text, at + 1));
            let places: Vec<usize> = std::iter::successors(Some(start), after).take(window).collect();
            let mut joined: Vec<u8> = places.iter().map(|&at| text[at]).chain(TERMINATOR.iter().copied()).collect();
            let (kind, length) = self.dialect.scan(&joined, 0);
            if length + 10 < window {
                let length = length.min(places.len() - 1);
                joined.truncate(length);
                return (kind, joined.into(), places[length - 1] + 1);
            }
            window *= 2;
        }
    }

    /// Moves to the next token, and returns its first byte: a line break or zero at the end of the input.
    pub fn skip_space(&mut self, context: &mut Context) -> u8 {
        loop {
            let (text, mut at) = (&self.text.bytes[..], self.position);
            let byte = loop {
                match text[at] {
                    b' ' => {
                        at += leading_spaces(&text[at..]);
                        self.flags |= flag::SPACE_BEFORE;
                        continue;
                    }
                    b'\n' if !self.in_directive => self.flags = flag::LINE_START,
                    byte if byte > b' ' || !is_blank(byte) => break byte,
                    _ => self.flags |= flag::SPACE_BEFORE,
                }
                at += 1;
            };
            self.position = at;
            if !matches!(byte, b'/' | b'\\' | 0) || !self.skip_unusual_space(context) {
                return byte;
            }
        }
    }

    /// Skips one comment, splice or run of null characters, if there is one.
    #[inline(never)]
    fn skip_unusual_space(&mut self, context: &mut Context) -> bool {
        let (text, at) = (&self.text.bytes[..], self.position);
        let end = match text[at] {
            b'/' if self.keep_comments && !self.in_directive => None,
            b'/' => self.comment_end(context),
            b'\\' => {
                self.position += splice_length(text, at).unwrap_or(0);
                return self.position != at;
            }
            _ if at + 1 == text.len() => None,
            _ => {
                if !std::mem::replace(&mut self.reported_null, true) {
                    let message = "null characters ignored; a UTF-16 file must start with a byte order mark";
                    context.warn(&Warning::PLAIN, self.location(), message);
                }
                Some(at + 1)
            }
        };
        if let Some(end) = end {
            self.position = end;
            self.flags |= flag::SPACE_BEFORE;
        }
        end.is_some()
    }

    /// The end of the comment that starts at this `/`, if one does.
    fn comment_end(&self, context: &mut Context) -> Option<usize> {
        let text = &self.text.bytes[..];
        let second = skip_splices(text, self.position + 1);
        match text[second] {
            b'*' => Some(block_comment_end(text, second + 1).unwrap_or_else(|| {
                context.error(self.location(), "unterminated comment");
                text.len() - TERMINATOR.len()
            })),
            b'/' if self.dialect.line_comments => Some(line_end(text, second)),
            b'/' if !self.in_directive && text[second + 1] != b'*' => {
                context.error(self.location(), "'//' comments are not allowed in ISO C90");
                Some(line_end(text, second))
            }
            _ => None,
        }
    }

    /// The flags stay, so that a directive may follow the comment.
    #[cold]
    fn comment_token(&mut self, context: &mut Context, spellings: &mut Spellings) -> Option<Token> {
        let end = self.comment_end(context)?;
        let text = &self.text.bytes[self.position..end];
        let comment = spellings.token(&mut context.names, TokenKind::Comment, text, self.location());
        self.position = end;
        Some(Token { flags: self.flags, ..comment })
    }

    /// Moves to the line break that ends the directive, without making tokens.
    pub fn skip_line(&mut self, context: &mut Context) {
        let text = &self.text.bytes[..];
        let mut at = self.position;
        // Only a comment can hide a line break, and only then do the line's quotes matter.
        while let Some(found) = memchr::memchr2(b'\n', b'/', &text[at..]) {
            at += found;
            if text[at] == b'/' {
                return self.skip_tokens(context);
            } else if splice_start(text, at).is_none() {
                self.position = at;
                return;
            }
            at += 1;
        }
    }

    fn skip_tokens(&mut self, context: &mut Context) {
        while !matches!(self.skip_space(context), b'\n' | 0) {
            let text = &self.text.bytes[..];
            let (kind, end) = self.dialect.scan(text, self.position);
            self.position = if may_be_cut(text, kind, end) { self.scan_joined(self.position).2 } else { end };
        }
    }

    /// From inside a directive, moves past the `#` of the next one. Returns false at the end of the file.
    pub fn skip_to_directive(&mut self, context: &mut Context) -> bool {
        loop {
            self.skip_line(context);
            if self.position + TERMINATOR.len() >= self.text.bytes.len() {
                return false;
            }
            self.position += 1;
            if matches!(self.skip_space(context), b'#' | b'%') {
                let (kind, end) = self.dialect.scan(&self.text.bytes, self.position);
                if kind == TokenKind::Hash {
                    self.position = end;
                    return true;
                }
            }
        }
    }

    /// Reads `<name>` or `"name"`, in which nothing is an escape or a comment, with its delimiters.
    pub fn header_name(&mut self, context: &mut Context) -> Option<Vec<u8>> {
        let opening = self.skip_space(context);
        let closing = match opening {
            b'<' => b'>',
            b'"' => b'"',
            _ => return None,
        };
        let (text, mut at, mut name) = (&self.text.bytes[..], self.position, vec![opening]);
        loop {
            at = skip_splices(text, at + 1);
            name.push(text[at]);
            if text[at] == closing {
                self.position = at + 1;
                return Some(name);
            } else if text[at] == b'\n' {
                return None;
            }
        }
    }

    /// Comments are dropped if `(` follows them.
    #[inline]
    pub fn is_left_paren_next(&mut self, context: &mut Context) -> bool {
        let next = self.skip_space(context);
        if next != b'/' || !self.keep_comments {
            return next == b'(';
        }
        let mut ahead = Lexer { keep_comments: false, ..self.clone() };
        let is_next = ahead.skip_space(context) == b'(';
        if is_next {
            self.position = ahead.position;
        }
        is_next
    }

    /// Whether only white space and comments are left.
    pub fn is_exhausted(&self, context: &mut Context) -> bool {
        Lexer { in_directive: false, keep_comments: false, ..self.clone() }.skip_space(context) == 0
    }

    pub fn abandon(&mut self) {
        self.position = self.text.bytes.len() - 1;
    }

    #[inline]
    pub fn location(&self) -> Location {
        self.start.plus(self.position & self.offset_mask)
    }

    /// The end of a file is shown after its last token, not on an empty line.
    fn end_location(&self) -> Location {
        if self.in_directive {
            return self.location();
        }
        let text = &self.text.bytes;
        self.start.plus(text[..text.len() - TERMINATOR.len()].trim_ascii_end().len() & self.offset_mask)
    }
}

/// Counts up to eight of the spaces that start `text`, without a branch for each.
#[inline]
fn leading_spaces(text: &[u8]) -> usize {
    let others = |bytes: &[u8; 8]| u64::from_le_bytes(*bytes) ^ u64::from_le_bytes([b' '; 8]);
    text.first_chunk().map_or(1, |bytes| others(bytes).trailing_zeros() as usize / 8)
}

/// Whether the token that ends at `end` may go on after a splice.
#[inline]
fn may_be_cut(text: &[u8], kind: TokenKind, end: usize) -> bool {
    let is_splice = |at| splice_length(text, at).is_some();
    match kind {
        TokenKind::String => false,
        TokenKind::Dot | TokenKind::Hash if matches!(text[end], b'.' | b'%') => is_splice(end + 1),
        _ => is_splice(end),
    }
}

fn block_comment_end(text: &[u8], body: usize) -> Option<usize> {
    memchr::memchr_iter(b'/', &text[body..]).map(|slash| body + slash).find_map(|slash| {
        let mut before = slash;
        while text[before - 1] == b'\n'
            && let Some(backslash) = splice_start(text, before - 1)
        {
            before = backslash;
        }
        (before > body && text[before - 1] == b'*').then_some(slash + 1)
    })
}

/// The first line break from `at` that is not part of a splice.
fn line_end(text: &[u8], at: usize) -> usize {
    let mut breaks = memchr::memchr_iter(b'\n', &text[at..]).map(|found| at + found);
    breaks.find(|&line_break| splice_start(text, line_break).is_none()).expect("the text ends with a line break")
}

/// Readies a file for the lexer: every line ends with `\n` alone, trigraphs are replaced, and it is terminated.
pub fn prepare(mut bytes: Vec<u8>, trigraphs: bool) -> Arc<Text> {
    if memchr::memchr(b'\r', &bytes).is_some() {
        bytes = replace_all(&bytes, b"\r", |rest| Some((b'\n', 1 + usize::from(rest.starts_with(b"\r\n")))));
    }
    if trigraphs {
        let replacement = |rest: &[u8]| Some((b"#[\\]^{|}~"[memchr::memchr(*rest.get(2)?, b"=(/)'<!>-")?], 3));
        bytes = replace_all(&bytes, b"??", replacement);
    }
    bytes.extend(TERMINATOR);
    Text::new(bytes)
}

/// Wherever `prefix` occurs, `replacement` may give a byte and how many bytes it replaces.
fn replace_all(mut text: &[u8], prefix: &[u8], replacement: impl Fn(&[u8]) -> Option<(u8, usize)>) -> Vec<u8> {
    let finder = memchr::memmem::Finder::new(prefix);
    let mut result = Vec::with_capacity(text.len() + TERMINATOR.len());
    while let Some(at) = finder.find(text) {
        let (byte, length) = replacement(&text[at..]).unwrap_or((text[at], 1));
        result.extend(&text[..at]);
        result.push(byte);
        text = &text[at + length..];
    }
    result.extend(text);
    result
}
