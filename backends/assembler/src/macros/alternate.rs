//! What `.altmacro` adds: `%expression` and `<text>` as arguments, parameters without a backslash, and `LOCAL`.

use super::Binding;
use crate::cursor::{Cursor, Result};
use crate::input::literal_length;
use crate::parser::Parser;
use gantry_machine::is_name_byte;
use std::borrow::Cow;

impl Parser<'_> {
    /// One that starts with `%`, `<` or `"`.
    pub(super) fn alternate_argument(&mut self, cursor: &mut Cursor) -> Result<Vec<u8>> {
        if cursor.eat(b'%') {
            return Ok(self.constant(cursor)?.to_string().into_bytes());
        }
        if cursor.peek() == Some(b'"') {
            let length = literal_length(cursor.rest());
            return Ok(without_escapes(cursor.take(length)));
        }
        let length = bracketed_length(cursor.rest()).ok_or("this '<' has no '>'")?;
        Ok(without_escapes(&cursor.take(length)[1..length - 1]))
    }

    /// Takes the `LOCAL` statements out of a body, and gives each name that they list a label of its own.
    pub(super) fn bind_locals<'t>(&self, body: &'t [u8], bindings: &mut Vec<Binding<'t>>) -> Cow<'t, [u8]> {
        if !self.state.has_alternate_macros {
            return body.into();
        }
        let (mut kept, mut rest) = (Vec::new(), body);
        while !rest.is_empty() {
            let (statement, later) = rest.split_at(statement_length(rest));
            rest = later;
            let mut cursor = Cursor::new(statement);
            if !cursor.eat_word("local") || !cursor.peek().is_some_and(is_name_byte) {
                kept.extend_from_slice(statement);
                continue;
            }
            while cursor.peek().is_some_and(is_name_byte) {
                let label = format!(".LL{}.{}", self.state.expansions, bindings.len());
                bindings.push((cursor.word(), label.into_bytes().into()));
                cursor.eat(b',');
            }
        }
        kept.into()
    }
}

pub(super) fn may_refer(byte: u8) -> bool {
    byte == b'&' || (is_name_byte(byte) && !byte.is_ascii_digit())
}

/// Up to and with its `;`.
fn statement_length(body: &[u8]) -> usize {
    let mut length = 0;
    while let Some(&byte) = body.get(length) {
        length += literal_length(&body[length..]);
        if byte == b';' {
            break;
        }
    }
    length
}

/// Up to and with the `>` that matches the first `<`.
fn bracketed_length(text: &[u8]) -> Option<usize> {
    let (mut length, mut depth) = (0, 0);
    loop {
        match text.get(length)? {
            b'!' => length += 1,
            b'<' => depth += 1,
            b'>' => depth -= 1,
            _ => {}
        }
        length += 1;
        if depth == 0 {
            return Some(length);
        }
    }
}

/// A `!` stands for the character after it.
fn without_escapes(text: &[u8]) -> Vec<u8> {
    let mut bytes = text.iter().copied();
    std::iter::from_fn(|| bytes.next().and_then(|byte| if byte == b'!' { bytes.next() } else { Some(byte) })).collect()
}
