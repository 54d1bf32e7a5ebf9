//! `#define` and `#undef`.

use crate::macros::{Definition, Form, Macro, MacroIndex, Span};
use crate::token::flag;
use crate::{Edition, Language, Preprocessor, Token, TokenKind, limits, warnings};
use gantry_source::{Diagnostic, Location, Name, Warning};

/// Where a definition is wrong, and how.
type Malformed = (Location, String);

fn malformed<T>(token: Token, message: impl Into<String>) -> Result<T, Malformed> {
    Err((token.location, message.into()))
}

impl Preprocessor<'_> {
    pub(crate) fn define(&mut self) {
        let Some(token) = self.macro_name("define") else { return };
        let (name, location) = (token.name(), token.location);
        let form = if self.file().is_system {
            Form::Unread { lexer: self.file().lexer_index, position: self.lexer.position as u32 }
        } else {
            let Some(index) = self.read_definition(name) else { return };
            self.check_redefinition(token, self.macros.definitions[index as usize]);
            Form::Read(index)
        };
        self.macros.define(Macro { name, location, form });
        self.print_definition_in_place(token);
        self.record_definition(token.name(), token.location);
    }

    pub(crate) fn undefine(&mut self) {
        let Some(token) = self.macro_name("undef") else { return };
        if let Some(index) = self.macros.state_mut(token.name()).definition.take()
            && matches!(self.macros.get(index).form, Form::Builtin(_))
        {
            let message = format!("undefining \"{}\"", self.text(token));
            self.context.warn(&warnings::BUILTIN_MACRO_REDEFINED, token.location, message);
        }
        self.expect_line_end("undef");
        self.print_definition_in_place(token);
        self.record_definition(token.name(), token.location);
    }

    pub(crate) fn macro_name(&mut self, directive: &str) -> Option<Token> {
        let token = self.lex();
        let message = match token.kind {
            TokenKind::End => format!("no macro name given in #{directive} directive"),
            TokenKind::Identifier if token.name() != self.words.defined || directive.contains("if") => {
                return Some(token);
            }
            TokenKind::Identifier => "\"defined\" cannot be used as a macro name".to_owned(),
            _ => "macro names must be identifiers".to_owned(),
        };
        self.context.error(token.location, message);
        None
    }

    /// The macro's parameters and body, read now if they have not been. A built-in or malformed macro has none.
    #[inline]
    pub(crate) fn definition(&mut self, index: MacroIndex) -> Option<Definition> {
        match self.macros.get(index).form {
            Form::Read(definition) => Some(self.macros.definitions[definition as usize]),
            Form::Unread { lexer, position } => self.read_later(index, lexer, position),
            Form::Builtin(_) => None,
        }
    }

    #[inline(never)]
    fn read_later(&mut self, index: MacroIndex, lexer: u32, position: u32) -> Option<Definition> {
        let lexer = self.lexers[lexer as usize].resumed_in_directive(position as usize);
        let current = std::mem::replace(&mut self.lexer, lexer);
        // A name that is poisoned after a macro's definition stays usable in that macro.
        let any_poisoned = std::mem::take(&mut self.macros.any_poisoned);
        let name = self.macros.get(index).name;
        let definition = self.read_definition(name);
        (self.lexer, self.macros.any_poisoned) = (current, any_poisoned);
        self.macros.get(index).form = Form::Read(definition?);
        self.definition(index)
    }

    /// Reads what follows the macro's name, and returns its index among the definitions.
    pub(crate) fn read_definition(&mut self, name: Name) -> Option<u32> {
        match self.parse_definition(name) {
            Ok(definition) => {
                self.macros.definitions.push(definition);
                Some(self.macros.definitions.len() as u32 - 1)
            }
            Err((location, message)) => {
                self.context.error(location, message);
                None
            }
        }
    }

    fn parse_definition(&mut self, name: Name) -> Result<Definition, Malformed> {
        let first_parameter = self.macros.parameters.len();
        let mut token = self.lex();
        let is_function = token.kind == TokenKind::LeftParen && !token.has(flag::SPACE_BEFORE);
        let is_variadic = is_function && self.parameter_list(first_parameter)?;
        if is_function {
            token = self.lex();
        } else if token.kind != TokenKind::End && !token.has(flag::SPACE_BEFORE) {
            self.context.warn(&Warning::REQUIRED, token.location, "missing white space after the macro name");
        }
        let parameters = Span::new(first_parameter, self.macros.parameters.len());
        let start = self.macros.bodies.len();
        let mut body = BodyReader { parameters, is_function, is_variadic, has_paste: false };
        self.replacement_list(&mut body, token, None)?;
        let tokens = &self.macros.bodies[start..];
        let id = self.context.sources.add_macro(name, tokens.iter().map(|token| token.location));
        let (has_paste, body) = (body.has_paste, Span::new(start, self.macros.bodies.len()));
        Ok(Definition { is_function, is_variadic, has_paste, parameters, body, id })
    }

    /// Reads up to the closing parenthesis, and returns whether the macro is variadic.
    fn parameter_list(&mut self, first: usize) -> Result<bool, Malformed> {
        loop {
            let mut token = self.lex();
            let earlier = &self.macros.parameters[first..];
            let name = match token.kind {
                TokenKind::RightParen if earlier.is_empty() => return Ok(false),
                TokenKind::Ellipsis => self.words.va_args,
                TokenKind::Identifier => token.name(),
                _ => return malformed(token, format!("expected a parameter name, found {}", self.describe(token))),
            };
            if earlier.contains(&name) {
                return malformed(token, format!("duplicate macro parameter \"{}\"", self.context.names.text(name)));
            } else if earlier.len() == limits::MACRO_PARAMETERS {
                return malformed(token, format!("a macro has more than {} parameters", limits::MACRO_PARAMETERS));
            }
            self.macros.parameters.push(name);
            if token.kind == TokenKind::Identifier {
                token = self.lex();
            }
            let is_variadic = token.kind == TokenKind::Ellipsis;
            if is_variadic {
                let (since, feature) = if name == self.words.va_args {
                    (Some(Edition::C99), "a variadic macro")
                } else {
                    (None, "a named variadic parameter")
                };
                if self.context.is_enabled(&warnings::VARIADIC_MACROS, token.location) {
                    self.note_extension(since, token.location, feature);
                }
                token = self.lex();
            }
            match token.kind {
                TokenKind::RightParen => return Ok(is_variadic),
                TokenKind::Comma if !is_variadic => {}
                _ => {
                    return malformed(
                        token,
                        format!("expected ')' in the parameter list, found {}", self.describe(token)),
                    );
                }
            }
        }
    }

    /// Appends tokens to the bodies, up to the line's end or the parenthesis that closes `va_opt`.
    fn replacement_list(
        &mut self,
        body: &mut BodyReader,
        first: Token,
        va_opt: Option<Token>,
    ) -> Result<(), Malformed> {
        let mut token = first.with_spacing(0);
        // The last operand, whose flags tell of a `##` after it.
        let mut last: Option<usize> = None;
        let mut depth = 0;
        loop {
            match token.kind {
                TokenKind::End if va_opt.is_some() => return malformed(token, "unterminated __VA_OPT__"),
                TokenKind::End => break,
                TokenKind::RightParen if depth == 0 && va_opt.is_some() => break,
                TokenKind::HashHash => {
                    let Some(last) = last else { return malformed(token, PASTE_AT_EDGE) };
                    self.macros.bodies[last].flags |= flag::PASTE_AFTER;
                    body.has_paste = true;
                }
                _ => {
                    depth +=
                        i32::from(token.kind == TokenKind::LeftParen) - i32::from(token.kind == TokenKind::RightParen);
                    last = Some(self.macros.bodies.len());
                    self.operand(body, token, va_opt)?;
                }
            }
            token = self.lex();
        }
        match last.map(|last| self.macros.bodies[last]) {
            Some(last) if last.has(flag::PASTE_AFTER) => malformed(last, PASTE_AT_EDGE),
            _ => Ok(()),
        }
    }

    fn operand(&mut self, body: &mut BodyReader, mut token: Token, va_opt: Option<Token>) -> Result<(), Malformed> {
        if token.kind == TokenKind::Hash && body.is_function {
            let after_hash = self.lexer.clone();
            let operand = self.lex();
            if matches!(self.classify(body, operand).kind, TokenKind::Parameter | TokenKind::VaOpt) {
                token = Token { flags: token.flags & flag::SPACING | flag::STRINGIZED, ..operand };
            } else if self.options.language == Language::Assembly {
                self.lexer = after_hash;
            } else {
                return malformed(token, "'#' is not followed by a macro parameter");
            }
        }
        let token = self.classify(body, token);
        let index = self.macros.bodies.len();
        self.macros.bodies.push(token);
        if token.kind == TokenKind::VaOpt {
            if va_opt.is_some() {
                return malformed(token, "__VA_OPT__ may not appear in a __VA_OPT__");
            } else if self.lex().kind != TokenKind::LeftParen {
                return malformed(token, "__VA_OPT__ must be followed by an open parenthesis");
            }
            let first = self.lex();
            self.replacement_list(body, first, Some(token))?;
            self.macros.bodies[index].data = (self.macros.bodies.len() - index - 1) as u32;
        } else if token.is_named(self.words.va_args) || token.is_named(self.words.va_opt) {
            let message = format!("{} can only appear in the body of a macro declared with '...'", self.text(token));
            self.context.warn(&Warning::REQUIRED, token.location, message);
        }
        Ok(())
    }

    /// Gives a parameter or `__VA_OPT__` its own kind.
    fn classify(&self, body: &BodyReader, token: Token) -> Token {
        if token.kind != TokenKind::Identifier {
            return token;
        }
        match self.macros.parameters[body.parameters.range()].iter().position(|&name| name == token.name()) {
            Some(index) => Token { kind: TokenKind::Parameter, data: index as u32, ..token },
            None if body.is_variadic && token.name() == self.words.va_opt => Token { kind: TokenKind::VaOpt, ..token },
            None => token,
        }
    }

    fn check_redefinition(&mut self, name: Token, new: Definition) {
        let Some(index) = self.macros.state(name.name()).definition else { return };
        let old = self.definition(index);
        if old.is_some_and(|old| self.definition_text(old) == self.definition_text(new)) {
            return;
        }
        let warning = if old.is_some() { &warnings::MACRO_REDEFINED } else { &warnings::BUILTIN_MACRO_REDEFINED };
        let mut diagnostic = Diagnostic::warning(warning, name.location, format!("\"{}\" redefined", self.text(name)));
        if old.is_some() {
            diagnostic = diagnostic.with_note(self.macros.get(index).location, "this is the previous definition");
        }
        self.context.report(diagnostic);
    }

    /// What follows the macro's name in `#define`, with white space in its normal form.
    pub(crate) fn definition_text(&self, definition: Definition) -> Vec<u8> {
        let parameters = &self.macros.parameters[definition.parameters.range()];
        let mut text = Vec::new();
        if definition.is_function {
            let spelled = |&name: &Name| if name == self.words.va_args { "" } else { self.context.names.text(name) };
            let list = parameters.iter().map(spelled).collect::<Vec<_>>().join(",");
            text.extend(format!("({list}{})", if definition.is_variadic { "..." } else { "" }).bytes());
        }
        text.push(b' ');
        self.write_body(&self.macros.bodies[definition.body.range()], parameters, &mut text);
        text
    }

    fn write_body(&self, mut body: &[Token], parameters: &[Name], text: &mut Vec<u8>) {
        while let Some(&token) = body.split_off_first() {
            text.extend(token.has(flag::SPACE_BEFORE).then_some(b' '));
            text.extend(token.has(flag::STRINGIZED).then_some(b'#'));
            match token.kind {
                TokenKind::Parameter => text.extend(self.context.names.text(parameters[token.data as usize]).bytes()),
                TokenKind::VaOpt => {
                    let inner;
                    (inner, body) = body.split_at(token.data as usize);
                    text.extend(b"__VA_OPT__(");
                    self.write_body(inner, parameters, text);
                    text.push(b')');
                }
                _ => text.extend(self.spelling(token)),
            }
            if token.has(flag::PASTE_AFTER) {
                text.extend(b" ##");
            }
        }
    }
}

const PASTE_AT_EDGE: &str = "'##' cannot appear at either end of a macro's body";

struct BodyReader {
    parameters: Span,
    is_function: bool,
    is_variadic: bool,
    has_paste: bool,
}
