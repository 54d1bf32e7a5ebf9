//! Macro expansion.
//!
//! Tokens that wait to be read are on one stack, `pending`, with the next on top. Expanding a macro pushes a
//! `MacroEnd` and then the replacement; the macro is active, and its name is painted wherever it is met, until the
//! `MacroEnd` is popped. Arguments and replacements are built on a second stack, `scratch`, which each call leaves
//! as it found it.

use crate::macros::{Definition, Form, MacroIndex, Span};
use crate::substitute::{Argument, Call};
use crate::token::flag;
use crate::{Edition, Preprocessor, Token, TokenKind, limits};
use gantry_source::{Diagnostic, Location, Name};

impl Preprocessor<'_> {
    /// The next token, with macros expanded.
    pub(crate) fn read_expanded(&mut self) -> Token {
        loop {
            let mut token = self.read();
            if token.kind != TokenKind::Identifier {
                return token;
            }
            let state = self.macros.state(token.name());
            match state.definition {
                Some(_) if state.is_active => token.flags |= flag::PAINTED,
                Some(index) if !token.has(flag::PAINTED) && self.expand(token, index) => continue,
                _ => {}
            }
            token.keyword = state.keyword;
            return token;
        }
    }

    /// The next token as it stands.
    #[inline]
    pub(crate) fn read(&mut self) -> Token {
        let mut token = loop {
            match self.pending.pop() {
                Some(end) if end.kind == TokenKind::MacroEnd => self.end_expansion(end),
                Some(token) => break token,
                None => {
                    if let Some(token) = self.read_from_file() {
                        break token;
                    }
                }
            }
        };
        token.flags |= std::mem::take(&mut self.carried_spacing);
        token
    }

    /// What [`Self::read`] would give, if that is an ordinary token and takes no directive to reach.
    #[inline(always)]
    pub(crate) fn read_ordinary(&mut self) -> Option<Token> {
        let mut token = loop {
            match self.pending.last() {
                None if self.macros.any_poisoned => return None,
                None => break self.lexer.ordinary_token(self.context, &mut self.spellings)?,
                Some(&end) if end.kind == TokenKind::MacroEnd => self.end_expansion(end),
                Some(token) if token.kind.is_stray() || token.kind == TokenKind::End => return None,
                Some(_) => break self.pending.pop()?,
            }
            self.pending.pop();
        };
        token.flags |= std::mem::take(&mut self.carried_spacing);
        Some(token)
    }

    #[inline]
    fn end_expansion(&mut self, end: Token) {
        self.macros.state_mut(Name::from_index(end.data as usize)).is_active = false;
        self.carried_spacing |= end.flags;
    }

    /// Forgets the rest of the expansions in progress.
    pub(crate) fn discard_pending(&mut self) {
        while let Some(token) = self.pending.pop() {
            if token.kind == TokenKind::MacroEnd {
                self.end_expansion(token);
            }
        }
        self.carried_spacing = 0;
    }

    /// Replaces a macro call, and returns false if the name is to stay.
    #[inline(never)]
    fn expand(&mut self, name: Token, index: MacroIndex) -> bool {
        if self.pending.is_empty() && self.nesting == 0 {
            self.expansion_work = 0;
        }
        if self.nesting == limits::NESTING {
            self.stop(name.location, format!("macro calls are nested more than {} deep", limits::NESTING));
            return false;
        }
        self.nesting += 1;
        let expanded = match self.definition(index) {
            Some(definition) if definition.is_function => self.expand_function(name, index, definition),
            Some(definition) => self.expand_object(name, definition),
            None => match self.macros.get(index).form {
                Form::Builtin(builtin) => self.expand_builtin(name, builtin),
                _ => false,
            },
        };
        self.nesting -= 1;
        expanded
    }

    fn expand_object(&mut self, name: Token, definition: Definition) -> bool {
        if definition.has_paste {
            let start = self.scratch.len();
            self.replace(&mut Call::new(name, definition));
            self.scratch.truncate(start);
            return true;
        }
        let count = definition.body.len();
        self.begin_expansion(name, if count == 0 { name.flags } else { 0 });
        if count > 0 {
            let first = self.context.sources.add_expansion(definition.id, count, name.location);
            let body = self.macros.bodies[definition.body.range()].iter().enumerate().rev();
            let place = |index| first.map_or(name.location, |first| first.plus(index));
            self.pending.extend(body.map(|(index, &token)| Token { location: place(index), ..token }));
            self.carried_spacing = name.flags & flag::SPACING;
        }
        self.spend(count + 1, name.location);
        true
    }

    /// `trailing` is the spacing that the expansion leaves for the token after it.
    #[inline]
    pub(crate) fn begin_expansion(&mut self, name: Token, trailing: u8) {
        self.macros.state_mut(name.name()).is_active = true;
        self.pending.push(Token { kind: TokenKind::MacroEnd, flags: trailing & flag::SPACING, ..name });
    }

    fn expand_function(&mut self, name: Token, index: MacroIndex, definition: Definition) -> bool {
        if !self.is_left_paren_next() {
            return false;
        }
        self.read();
        let start = self.scratch.len();
        let mut call = Call::new(name, definition);
        let is_valid = self.collect_arguments(&mut call) && self.check_argument_count(&mut call, index);
        if is_valid {
            self.replace(&mut call);
        }
        self.scratch.truncate(start);
        is_valid
    }

    /// Looks past the ends of expansions, but not past a directive or the end of a file.
    pub(crate) fn is_left_paren_next(&mut self) -> bool {
        while let Some(end) = self.pending.pop_if(|token| token.kind == TokenKind::MacroEnd) {
            self.end_expansion(end);
        }
        match self.pending.last() {
            Some(token) => token.kind == TokenKind::LeftParen,
            None => self.lexer.is_left_paren_next(self.context),
        }
    }

    fn collect_arguments(&mut self, call: &mut Call) -> bool {
        let was_collecting = std::mem::replace(&mut self.is_collecting, true);
        let definition = call.definition;
        let last_splits = if definition.is_variadic { definition.parameters.len() - 1 } else { usize::MAX };
        let first = self.scratch.len();
        let (mut start, mut depth, mut has_macros) = (first, 0, false);
        let is_closed = loop {
            let mut token = self.read_ordinary().unwrap_or_else(|| self.read());
            match token.kind {
                TokenKind::Identifier => {
                    let state = self.macros.state(token.name());
                    has_macros |= state.definition.is_some();
                    token.flags |= if state.is_active { flag::PAINTED } else { 0 };
                }
                TokenKind::LeftParen => depth += 1,
                TokenKind::RightParen if depth > 0 => depth -= 1,
                TokenKind::Comma if depth > 0 || call.arguments.len() == last_splits => {}
                TokenKind::Comma | TokenKind::RightParen => {
                    call.arguments.push(Argument::new(Span::new(start, self.scratch.len()), has_macros));
                    if token.kind == TokenKind::RightParen {
                        break true;
                    }
                    (start, has_macros) = (self.scratch.len(), false);
                    continue;
                }
                TokenKind::Comment => continue,
                TokenKind::End => {
                    self.pending.push(token);
                    break false;
                }
                _ => {}
            }
            self.scratch.push(if token.has(flag::LINE_START) { token.with_spacing(flag::SPACE_BEFORE) } else { token });
        };
        self.is_collecting = was_collecting;
        if !is_closed {
            let message = format!("unterminated argument list invoking macro \"{}\"", self.text(call.name));
            self.context.error(call.name.location, message);
        }
        self.spend(self.scratch.len() - first, call.name.location) && is_closed
    }

    fn check_argument_count(&mut self, call: &mut Call, index: MacroIndex) -> bool {
        let (given, wanted) = (call.arguments.len(), call.definition.parameters.len());
        let is_empty = given == 1 && call.arguments[0].written.is_empty();
        if call.definition.is_variadic && given + 1 == wanted {
            call.arguments.push(Argument::new(Span::default(), false));
            call.omits_variadic = true;
            if !self.context.sources.is_in_system_header(self.macros.get(index).location) {
                self.note_extension(Some(Edition::C23), call.name.location, "giving no argument for '...'");
            }
            return true;
        } else if given == wanted || (wanted == 0 && is_empty) {
            call.omits_variadic = is_empty && self.options.standard.gnu;
            return true;
        }
        let name = self.text(call.name);
        let message = if given < wanted {
            format!("macro \"{name}\" requires {wanted} arguments, but only {given} given")
        } else {
            format!("macro \"{name}\" passed {given} arguments, but takes just {wanted}")
        };
        let note = format!("macro \"{name}\" defined here");
        self.context
            .report(Diagnostic::error(call.name.location, message).with_note(self.macros.get(index).location, note));
        false
    }

    /// Expands the tokens at `written` in `scratch` as if they were the whole input, and appends the result there.
    pub(crate) fn expand_argument(&mut self, written: Span, call: Location) -> Span {
        let start = self.scratch.len();
        self.pending.push(Token::new(TokenKind::End, call));
        self.pending.extend(self.scratch[written.range()].iter().rev());
        if let Some(first) = self.pending.last_mut() {
            *first = first.with_spacing(0);
        }
        let was_in_argument = std::mem::replace(&mut self.is_in_argument, true);
        loop {
            let token = self.read_expanded();
            if token.kind == TokenKind::End {
                // A macro that ends the argument and expands to nothing leaves its space behind.
                if token.has(flag::SPACING) && self.scratch.len() > start {
                    self.scratch.push(Token { kind: TokenKind::Placemarker, ..token });
                }
                break;
            }
            self.scratch.push(token);
        }
        self.is_in_argument = was_in_argument;
        Span::new(start, self.scratch.len())
    }

    /// A long token that an unfinished expansion hands on costs its reader as much as several short ones.
    #[inline]
    pub(crate) fn spend_on_text(&mut self, bytes: usize) {
        if let Some(next) = self.pending.last() {
            self.spend(bytes / limits::BYTES_PER_TOKEN, next.location);
        }
    }

    /// Counts tokens against the limit of one outermost call, and returns whether the preprocessor may go on.
    #[inline]
    pub(crate) fn spend(&mut self, tokens: usize, call: Location) -> bool {
        self.expansion_work += tokens;
        if self.expansion_work > limits::EXPANSION_TOKENS {
            self.stop(call, format!("macro expansion exceeds the limit of {} tokens", limits::EXPANSION_TOKENS));
        }
        self.expansion_work <= limits::EXPANSION_TOKENS
    }
}
