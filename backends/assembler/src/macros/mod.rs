//! `.macro`, `.rept`, `.irp` and `.irpc`, which all substitute text and read the result.

mod alternate;

use crate::cursor::{Cursor, Result, lowercase, text};
use crate::input::{FrameKind, literal_length};
use crate::parser::Parser;
use gantry_machine::{Origin, is_name_byte};
use std::borrow::Cow;
use std::sync::Arc;

pub struct Macro {
    parameters: Vec<Parameter>,
    body: Vec<u8>,
}

struct Parameter {
    name: Vec<u8>,
    default: Vec<u8>,
    is_required: bool,
    takes_the_rest: bool,
}

/// A name in a body, and the text that takes its place.
type Binding<'t> = (&'t [u8], Cow<'t, [u8]>);

/// More lines than this between two statements of a body can only come from a line marker.
const MAX_BLANK_LINES: u32 = 200;

impl Parser<'_> {
    pub fn define_macro(&mut self, cursor: &mut Cursor) -> Result {
        let name = lowercase(cursor.word()).to_vec();
        let parameters = self.parameters(cursor);
        let (body, _) = self.body(&[b".macro"], ".endm")?;
        if name.is_empty() {
            return Err("the macro has no name".to_owned());
        }
        if self.state.macros.contains_key(&name) {
            return Err(format!("the macro '{}' is already defined", text(&name)));
        }
        self.state.macros.insert(name, Arc::new(Macro { parameters: parameters?, body }));
        Ok(())
    }

    pub fn expand_macro(&mut self, definition: &Macro, cursor: &mut Cursor) -> Result {
        let mut bindings: Vec<Binding> = definition.parameters.iter().map(|p| (&p.name[..], Cow::default())).collect();
        let mut next = 0;
        while !cursor.is_at_end() {
            let named = cursor.attempt(|cursor| {
                let word = cursor.word();
                bindings.iter().position(|(name, _)| *name == word).filter(|_| cursor.eat(b'=') && !cursor.eat(b'='))
            });
            let index = named.unwrap_or(next);
            let parameter = definition.parameters.get(index).ok_or("the macro has fewer parameters than this")?;
            bindings[index].1 =
                if parameter.takes_the_rest { cursor.take_rest().into() } else { self.argument(cursor)? };
            next = index + 1;
            cursor.eat(b',');
        }
        for ((_, value), parameter) in bindings.iter_mut().zip(&definition.parameters) {
            if value.is_empty() && parameter.is_required {
                return Err(format!("the macro needs a value for '{}'", text(&parameter.name)));
            } else if value.is_empty() {
                *value = Cow::from(&parameter.default);
            }
        }
        let mut expansion = Vec::new();
        let body = self.bind_locals(&definition.body, &mut bindings);
        self.substitute(&body, &bindings, &mut expansion)?;
        self.state.expansions += 1;
        self.input.push(expansion.into(), self.origin, FrameKind::Macro { conditions: self.conditions.len() })
    }

    pub fn exit_macro(&mut self) -> Result {
        self.conditions.truncate(self.input.leave_macro().ok_or("'.exitm' is outside any macro")?);
        Ok(())
    }

    pub fn repeat(&mut self, cursor: &mut Cursor) -> Result {
        let count = self.integer::<u64>(cursor);
        let (body, start) = self.repeated_body()?;
        let Some(more) = count?.checked_sub(1) else { return Ok(()) };
        self.input.push(body.into(), start, FrameKind::Repeat { more, start })
    }

    /// `.irp`, or `.irpc` if `by_character`.
    pub fn repeat_with(&mut self, cursor: &mut Cursor, by_character: bool) -> Result {
        let name = cursor.word();
        cursor.eat(b',');
        let mut values = Vec::new();
        while !cursor.is_at_end() {
            let value = self.argument(cursor)?;
            if by_character {
                values.extend(value.iter().map(|&character| Cow::from(vec![character])));
            } else {
                values.push(value);
            }
            cursor.eat(b',');
        }
        if values.is_empty() {
            values.push(Cow::default());
        }
        let (body, _) = self.repeated_body()?;
        // All on one line, as errors in a macro are.
        let body: Vec<u8> = body.iter().map(|&byte| if byte == b'\n' { b';' } else { byte }).collect();
        let mut expansion = Vec::new();
        for value in values {
            self.substitute(&body, &[(name, value)], &mut expansion)?;
        }
        self.input.push(expansion.into(), self.origin, FrameKind::Repeat { more: 0, start: self.origin })
    }

    fn repeated_body(&mut self) -> Result<(Vec<u8>, Origin)> {
        self.body(&[b".rept", b".rep", b".irp", b".irpc"], ".endr")
    }

    /// The statements up to the matching `closer`, each on its own line as in the source, and where they start.
    fn body(&mut self, openers: &[&[u8]], closer: &str) -> Result<(Vec<u8>, Origin)> {
        let (mut body, mut statement, mut depth) = (Vec::new(), Vec::new(), 0);
        let mut line = self.origin.line;
        while let Some(origin) = self.input.next(&mut statement, self.object) {
            let mut cursor = Cursor::new(&statement);
            while cursor.attempt(|cursor| (!cursor.word().is_empty() && cursor.eat(b':')).then_some(())).is_some() {}
            let labels = statement.trim_ascii_end().len() - cursor.rest().len();
            let word = lowercase(cursor.word());
            let lines = origin.line.checked_sub(line).filter(|&lines| lines < MAX_BLANK_LINES).unwrap_or(0);
            body.extend(std::iter::repeat_n(b'\n', lines as usize));
            line = origin.line;
            if &word[..] == closer.as_bytes() && depth == 0 {
                body.extend_from_slice(&statement[..labels]);
                body.push(b';');
                return Ok((body, self.origin));
            }
            depth += i32::from(openers.contains(&&word[..])) - i32::from(&word[..] == closer.as_bytes());
            body.extend_from_slice(&statement);
            body.push(b';');
        }
        Err(format!("this has no '{closer}'"))
    }

    fn substitute(&mut self, mut body: &[u8], bindings: &[Binding], out: &mut Vec<u8>) -> Result {
        let is_alternate = self.state.has_alternate_macros;
        let may_refer = |&byte: &u8| byte == b'\\' || (is_alternate && alternate::may_refer(byte));
        while let Some(at) = body.iter().position(may_refer) {
            out.extend_from_slice(&body[..at]);
            let (length, value) = match &body[at..] {
                [b'\\', b'(', b')', ..] => (3, Cow::default()),
                [b'\\', b'@', ..] => (2, self.state.expansions.to_string().into_bytes().into()),
                rest => reference(rest, bindings, is_alternate),
            };
            self.input.check_room(out.len() + value.len())?;
            out.extend_from_slice(&value);
            body = &body[at + length..];
        }
        out.extend_from_slice(body);
        self.input.check_room(out.len())
    }

    fn argument<'t>(&mut self, cursor: &mut Cursor<'t>) -> Result<Cow<'t, [u8]>> {
        if self.state.has_alternate_macros && matches!(cursor.peek(), Some(b'%' | b'<' | b'"')) {
            return self.alternate_argument(cursor).map(Cow::from);
        }
        let parts_arguments = if self.set.is_some() { is_between_words } else { is_beside_no_operator };
        Ok(plain_argument(cursor, parts_arguments).into())
    }

    fn parameters(&mut self, cursor: &mut Cursor) -> Result<Vec<Parameter>> {
        let mut parameters = Vec::new();
        cursor.eat(b',');
        while !cursor.is_at_end() {
            let name = cursor.word().to_vec();
            if name.is_empty() {
                return Err(cursor.expected("the name of a parameter"));
            }
            let qualifier = if cursor.eat(b':') { cursor.word() } else { b"" };
            if !matches!(qualifier, b"" | b"req" | b"vararg") {
                return Err(format!("'{}' is neither 'req' nor 'vararg'", text(qualifier)));
            }
            let default = if cursor.eat(b'=') { self.argument(cursor)?.into_owned() } else { Vec::new() };
            parameters.push(Parameter {
                name,
                default,
                is_required: qualifier == b"req",
                takes_the_rest: qualifier == b"vararg",
            });
            cursor.eat(b',');
        }
        Ok(parameters)
    }
}

/// Reads a name, after a `\` or `&` if there is one. Gives the length read, and the text for its place.
fn reference<'t>(text: &'t [u8], bindings: &'t [Binding], is_alternate: bool) -> (usize, Cow<'t, [u8]>) {
    let start = usize::from(matches!(text[0], b'\\' | b'&'));
    let end = start + text[start..].iter().take_while(|&&byte| is_name_byte(byte)).count();
    let Some((_, value)) = bindings.iter().find(|(name, _)| *name == &text[start..end]) else {
        return (end, text[..end].into());
    };
    let is_joined = is_alternate && text.get(end) == Some(&b'&');
    (end + usize::from(is_joined), Cow::Borrowed(value))
}

/// An argument ends at any comma, or at a space outside brackets if `parts_arguments` says so of the byte before it and the
/// text after it. Quotes around it are dropped.
fn plain_argument<'t>(cursor: &mut Cursor<'t>, parts_arguments: fn(u8, &[u8]) -> bool) -> &'t [u8] {
    let rest = cursor.rest();
    if rest.first() == Some(&b'"') {
        let quoted = &cursor.take(literal_length(rest))[1..];
        return quoted.strip_suffix(b"\"").unwrap_or(quoted);
    }
    let (mut length, mut depth) = (0, 0);
    while let Some(&byte) = rest.get(length) {
        if byte.is_ascii_whitespace() && depth <= 0 {
            let after = rest[length..].trim_ascii_start();
            if after.starts_with(b",") || parts_arguments(rest[length - 1], after) {
                break;
            }
            length = rest.len() - after.len();
            continue;
        }
        match byte {
            b',' => break,
            b'(' | b'[' => depth += 1,
            b')' | b']' => depth -= 1,
            _ => {}
        }
        length += literal_length(&rest[length..]);
    }
    cursor.take(length)
}

/// On x86-64 an operand may start with `%`, `-` or a bracket.
fn is_beside_no_operator(before: u8, after: &[u8]) -> bool {
    let is_binary =
        matches!(after, [b'+' | b'*' | b'/' | b'&' | b'|' | b'^' | b'<' | b'>' | b'=', ..] | [b'-', b' ', ..]);
    !is_binary && !b"+-*/&|^<>=~".contains(&before)
}

/// On the other processors GNU as drops every other space, so `lsl #3` and `{ v0.8b }` are one argument each.
fn is_between_words(before: u8, after: &[u8]) -> bool {
    let is_of_word = |byte: u8| is_name_byte(byte) || matches!(byte, b'"' | b'\'' | b'\\');
    is_of_word(before) && after.first().is_none_or(|&next| is_of_word(next))
}
