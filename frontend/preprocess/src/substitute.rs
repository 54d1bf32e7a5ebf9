//! Builds a macro's replacement from its body and arguments, with `#`, `##` and `__VA_OPT__`.

use crate::macros::{Definition, Span};
use crate::scan::TERMINATOR;
use crate::token::flag;
use crate::{Language, Preprocessor, Token, TokenKind, limits};
use gantry_source::Location;
use smallvec::SmallVec;
use std::ops::Range;

pub struct Call {
    pub name: Token,
    pub definition: Definition,
    pub arguments: SmallVec<[Argument; 6]>,
    /// Whether `, ## __VA_ARGS__` drops its comma.
    pub omits_variadic: bool,
    /// The location of the body's first token in this expansion.
    first_location: Option<Location>,
}

/// Ranges of the preprocessor's `scratch`.
#[derive(Clone, Copy)]
pub struct Argument {
    pub written: Span,
    expanded: Option<Span>,
}

impl Argument {
    #[inline]
    pub fn new(written: Span, has_macros: bool) -> Argument {
        Argument { written, expanded: (!has_macros).then_some(written) }
    }

    fn expanded(self) -> Span {
        self.expanded.expect("arguments are expanded before they are substituted")
    }
}

impl Call {
    #[inline]
    pub fn new(name: Token, definition: Definition) -> Call {
        Call { name, definition, arguments: SmallVec::new(), omits_variadic: false, first_location: None }
    }

    fn last_parameter(&self) -> usize {
        self.definition.parameters.len() - 1
    }
}

impl Preprocessor<'_> {
    /// Makes the call's replacement the next tokens to be read.
    pub(crate) fn replace(&mut self, call: &mut Call) {
        let body = call.definition.body;
        if call.arguments.iter().any(|argument| argument.expanded.is_none()) {
            self.expand_arguments(call, body.range());
        }
        if !body.is_empty() {
            call.first_location =
                self.context.sources.add_expansion(call.definition.id, body.len(), call.name.location);
        }
        let start = self.scratch.len();
        self.substitute(call, body.range());
        if self.context.diagnostics.has_stopped() {
            return self.halt();
        }
        let end_marker = self.pending.len();
        self.begin_expansion(call.name, 0);
        for &token in self.scratch[start..].iter().rev() {
            if token.kind != TokenKind::Placemarker {
                self.pending.push(token);
            } else if let Some(next) = self.pending.last_mut() {
                next.flags |= token.flags & flag::SPACING;
            }
        }
        self.carried_spacing = call.name.flags & flag::SPACING;
        self.spend(self.pending.len() - end_marker, call.name.location);
    }

    /// Expands the arguments that the body uses apart from `#` and `##`, in the order of their uses.
    fn expand_arguments(&mut self, call: &mut Call, mut body: Range<usize>) {
        let mut is_pasted = false;
        while let Some(index) = body.next() {
            let token = self.macros.bodies[index];
            if token.kind == TokenKind::VaOpt {
                let inner = body.start..body.start + token.data as usize;
                body.start = inner.end;
                if !self.expanded_argument(call, call.last_parameter()).is_empty() {
                    self.expand_arguments(call, inner);
                }
            } else if token.kind == TokenKind::Parameter
                && !is_pasted
                && !token.has(flag::PASTE_AFTER | flag::STRINGIZED)
            {
                self.expanded_argument(call, token.data as usize);
            }
            is_pasted = token.has(flag::PASTE_AFTER);
        }
    }

    fn expanded_argument(&mut self, call: &mut Call, parameter: usize) -> Span {
        let argument = &mut call.arguments[parameter];
        *argument.expanded.get_or_insert_with(|| self.expand_argument(argument.written, call.name.location))
    }

    /// Appends the replacement of part of a body to `scratch`. Each empty operand leaves a placemarker.
    fn substitute(&mut self, call: &Call, mut body: Range<usize>) {
        let body_start = call.definition.body.range().start;
        let mut is_pasted = false;
        while let Some(index) = body.next() {
            let token = self.macros.bodies[index];
            let location = call.first_location.map_or(call.name.location, |first| first.plus(index - body_start));
            let start = self.scratch.len();
            match token.kind {
                TokenKind::Parameter if is_pasted && self.is_gnu_comma(call, index) => {
                    self.substitute_after_comma(call, location);
                    is_pasted = false;
                }
                TokenKind::Parameter => {
                    let argument = call.arguments[token.data as usize];
                    let is_operand = is_pasted || token.has(flag::PASTE_AFTER | flag::STRINGIZED);
                    let tokens = if is_operand { argument.written } else { argument.expanded() };
                    self.scratch.extend_from_within(tokens.range());
                    // Space that starts an expanded argument comes from a macro that expanded to nothing.
                    // In assembly a paste may fail, and then only the argument's own space parts the two.
                    let is_spaced = (is_pasted || tokens != argument.written)
                        && self.scratch.get(start).is_some_and(|first| first.has(flag::SPACING));
                    let own_flags = if is_pasted { token.flags & !flag::SPACING } else { token.flags };
                    let flags = own_flags | if is_spaced { flag::SPACE_BEFORE } else { 0 };
                    self.finish_operand(start, Token { location, flags, ..token });
                    if self.scratch.len() > limits::EXPANSION_TOKENS && !self.spend(self.scratch.len(), location) {
                        return;
                    }
                }
                TokenKind::VaOpt => {
                    let inner = body.start..body.start + token.data as usize;
                    body.start = inner.end;
                    if !call.arguments[call.last_parameter()].expanded().is_empty() {
                        self.substitute(call, inner);
                    }
                    self.finish_operand(start, Token { location, ..token });
                }
                _ => self.scratch.push(Token { location, flags: token.flags & !flag::PASTE_AFTER, ..token }),
            }
            if is_pasted {
                self.paste(start, location);
            }
            is_pasted = token.has(flag::PASTE_AFTER);
        }
    }

    /// Makes the tokens from `start` stand for `parameter`: stringized if it is, never none, and spaced like it.
    #[inline]
    fn finish_operand(&mut self, start: usize, parameter: Token) {
        if parameter.has(flag::STRINGIZED) {
            let string = self.stringize(start, parameter.location);
            self.scratch.truncate(start);
            self.scratch.push(string);
        } else if self.scratch.len() == start {
            self.scratch.push(Token::new(TokenKind::Placemarker, parameter.location));
        }
        self.scratch[start] = self.scratch[start].with_spacing(parameter.flags);
    }

    /// Whether the parameter at `index` in the bodies ends `, ## __VA_ARGS__`.
    fn is_gnu_comma(&self, call: &Call, index: usize) -> bool {
        let [before, parameter] = [self.macros.bodies[index - 1], self.macros.bodies[index]];
        let is_variadic = call.definition.is_variadic && parameter.data as usize == call.last_parameter();
        is_variadic && before.kind == TokenKind::Comma && !parameter.has(flag::STRINGIZED)
    }

    fn substitute_after_comma(&mut self, call: &Call, location: Location) {
        let written = call.arguments[call.last_parameter()].written;
        if call.omits_variadic {
            self.scratch.pop();
        }
        self.scratch.extend_from_within(written.range());
        if written.is_empty() {
            self.scratch.push(Token::new(TokenKind::Placemarker, location));
        }
    }

    fn stringize(&mut self, start: usize, location: Location) -> Token {
        let mut text = vec![b'"'];
        let mut is_spaced = false;
        for &token in &self.scratch[start..] {
            is_spaced |= token.has(flag::SPACING);
            if token.kind == TokenKind::Placemarker {
                continue;
            } else if text.len() > limits::MADE_BYTES {
                break;
            }
            text.extend((std::mem::take(&mut is_spaced) && text.len() > 1).then_some(b' '));
            let is_literal = matches!(token.kind, TokenKind::String | TokenKind::Character);
            for &byte in self.spelling(token) {
                match byte {
                    b'"' | b'\\' if is_literal => text.extend([b'\\', byte]),
                    b'\n' => text.extend(b"\\n"),
                    _ => text.push(byte),
                }
            }
        }
        // A lone backslash would escape the closing quote.
        if text.iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1 {
            text.pop();
        }
        text.push(b'"');
        self.make_token(TokenKind::String, &text, location)
    }

    /// Joins the token at `right` in `scratch` to the one before it.
    fn paste(&mut self, right: usize, location: Location) {
        let (first, second) = (self.scratch[right - 1], self.scratch[right]);
        let joined = match (first.kind, second.kind) {
            (_, TokenKind::Placemarker) => first,
            (TokenKind::Placemarker, _) => second,
            _ => {
                let Some(joined) = self.join(first, second, location) else { return };
                joined
            }
        };
        self.scratch[right - 1] = joined.with_spacing(first.flags);
        self.scratch.remove(right);
    }

    fn join(&mut self, first: Token, second: Token, location: Location) -> Option<Token> {
        let mut text = SmallVec::<[u8; 64]>::new();
        [self.spelling(first), self.spelling(second), TERMINATOR].iter().for_each(|part| text.extend_from_slice(part));
        let length = text.len() - TERMINATOR.len();
        let (kind, end) = if length == 0 { (TokenKind::Other, 1) } else { self.dialect.scan(&text, 0) };
        if end == length && kind != TokenKind::Other {
            return Some(self.make_token(kind, &text[..end], location));
        }
        if self.options.language != Language::Assembly {
            let (first, second) = (self.text(first), self.text(second));
            let message = format!("pasting \"{first}\" and \"{second}\" does not give a valid preprocessing token");
            self.context.error(location, message);
        }
        None
    }

    /// A token whose text is in no file.
    pub(crate) fn make_token(&mut self, kind: TokenKind, text: &[u8], location: Location) -> Token {
        self.made_bytes += text.len();
        if self.made_bytes > limits::MADE_BYTES {
            self.stop(location, format!("macro expansion exceeds the limit of {} bytes of text", limits::MADE_BYTES));
            return Token::new(TokenKind::Placemarker, location);
        }
        self.spellings.token(&mut self.context.names, kind, text, location)
    }
}
