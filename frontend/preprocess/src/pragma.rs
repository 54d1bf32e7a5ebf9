//! `#pragma` and `_Pragma`. Those that are not the preprocessor's become one token for the parser.

use crate::lexer::Lexer;
use crate::token::flag;
use crate::{Preprocessor, Token, TokenKind, warnings};
use gantry_source::{Diagnostic, Location, Severity, Warning, WarningPragma};
use gantry_targets::RecordStyle;

impl Preprocessor<'_> {
    /// Reads and obeys what follows the word `pragma`.
    pub(crate) fn pragma(&mut self, location: Location) -> Option<Token> {
        let any_poisoned = std::mem::take(&mut self.macros.any_poisoned);
        let tokens = self.line_tokens();
        self.macros.any_poisoned = any_poisoned;
        let word = |index: usize| tokens.get(index).map(|&token| self.text(token).into_owned()).unwrap_or_default();
        let is_for_compiler = match (&*word(0), &*word(1)) {
            ("GCC", "diagnostic") => self.diagnostic_pragma(&word(2), &tokens, location),
            ("message", _) => self.message_pragma(&tokens[1..], location),
            (first, second) => !self.own_pragma(first, second, &tokens, location),
        };
        is_for_compiler.then(|| {
            let tokens = self.with_macros_expanded(tokens, location);
            self.pragmas.push(tokens);
            Token {
                flags: flag::LINE_START,
                data: self.pragmas.len() as u32 - 1,
                ..Token::new(TokenKind::Pragma, location)
            }
        })
    }

    /// Only some pragmas have the macros in their operands expanded.
    fn with_macros_expanded(&mut self, tokens: Vec<Token>, location: Location) -> Vec<Token> {
        let registered = self.registered_pragma(&tokens).map(|(_, words)| words);
        let Some((name, operands)) = tokens.split_at_checked(registered.unwrap_or(1)) else { return tokens };
        let expands = match &*self.text(name[0]) {
            "redefine_extname" => true,
            "omp" => self.options.predefined.openmp,
            "pack" => self.target.data_model.records == RecordStyle::VisualC,
            "comment" | "section" | "alloc_text" | "data_seg" | "bss_seg" | "const_seg" | "code_seg" => {
                self.target.microsoft_extensions
            }
            _ => registered.is_some(),
        };
        if !expands {
            return tokens;
        }
        let mut expanded = self.expand_operands(operands, location);
        if let Some(first) = expanded.first_mut() {
            first.flags |= operands[0].flags & flag::SPACING;
        }
        for word in expanded.iter_mut().filter(|token| token.kind == TokenKind::Identifier) {
            word.keyword = self.macros.state(word.name()).keyword;
        }
        [name, &expanded].concat()
    }

    fn expand_operands(&mut self, operands: &[Token], location: Location) -> Vec<Token> {
        let start = self.scratch.len();
        self.scratch.extend(operands);
        let expanded = self.expand_argument(crate::macros::Span::new(start, self.scratch.len()), location);
        let mut tokens = self.scratch[expanded.range()].to_vec();
        tokens.retain(|token| token.kind != TokenKind::Placemarker);
        self.scratch.truncate(start);
        tokens
    }

    /// Obeys a pragma that `-E` does not pass on, and returns whether it was one.
    fn own_pragma(&mut self, first: &str, second: &str, tokens: &[Token], location: Location) -> bool {
        if first == "GCC" {
            self.follow_target_pragma(second, tokens, location);
        }
        match (first, second) {
            ("once", _) => self.include_no_more(),
            ("push_macro" | "pop_macro", _) => match self.first_string(tokens) {
                Some(name) if first == "push_macro" => self.macros.push(self.context.names.intern(&name)),
                Some(name) => self.macros.pop(self.context.names.intern(&name)),
                None => self.context.error(location, format!("#pragma {first} needs a macro's name in quotes")),
            },
            ("GCC", "poison") => tokens[2..].iter().for_each(|&token| self.poison(token)),
            ("GCC", "system_header") if self.open_files.len() > 1 => {
                self.file_mut().is_system = true;
                let here = self.context.sources.call_site(location);
                self.context.sources.mark_system_header(self.file().id, here);
                self.print_line_marker(here, "");
            }
            ("GCC", "system_header") => {
                self.context.warn(&Warning::PLAIN, location, "#pragma system_header ignored outside include file");
            }
            ("GCC", "warning" | "error") => match self.first_string(tokens) {
                Some(message) if second == "error" => self.context.error(location, message),
                Some(message) => self.context.warn(&Warning::PLAIN, location, message),
                None => self.context.error(location, format!("#pragma GCC {second} needs a string")),
            },
            ("GCC", "dependency") => {}
            _ => return false,
        }
        true
    }

    fn first_string(&self, tokens: &[Token]) -> Option<String> {
        tokens.iter().find_map(|&token| self.string_value(token))
    }

    fn poison(&mut self, token: Token) {
        if token.kind != TokenKind::Identifier {
            return self.context.error(token.location, "#pragma GCC poison takes identifiers");
        }
        let state = self.macros.state_mut(token.name());
        (state.is_poisoned, state.definition) = (true, None);
        self.macros.any_poisoned = true;
    }

    /// Returns whether the pragma is to be printed.
    fn diagnostic_pragma(&mut self, action: &str, tokens: &[Token], location: Location) -> bool {
        let option = self.first_string(tokens).unwrap_or_default();
        let pragma = match (action, option.strip_prefix("-W")) {
            ("push", _) => Some(WarningPragma::Push),
            ("pop", _) => Some(WarningPragma::Pop),
            ("ignored", Some(name)) => Some(WarningPragma::Ignored(name)),
            ("warning", Some(name)) => Some(WarningPragma::Warning(name)),
            ("error", Some(name)) => Some(WarningPragma::Error(name)),
            _ => None,
        };
        if let Some(pragma) = pragma {
            self.context.diagnostics.apply_pragma(location, pragma);
            self.pragma_in_macro = (location.is_in_macro() && self.printer.is_none()).then_some(location);
        } else {
            let message = "expected push, pop, or ignored, warning or error with a \"-W\" option";
            self.context.warn(&warnings::PRAGMAS, location, message);
        }
        self.printer.is_some()
    }

    /// Returns whether the pragma is to be printed.
    fn message_pragma(&mut self, operands: &[Token], location: Location) -> bool {
        if self.printer.is_some() {
            return true;
        }
        let expanded = self.expand_operands(operands, location);
        let text: String = expanded.into_iter().filter_map(|token| self.string_value(token)).collect();
        self.context.report(Diagnostic::new(Severity::Note, location, format!("#pragma message: {text}")));
        false
    }

    /// In a macro's argument the operator waits, to be obeyed wherever the argument is used.
    pub(crate) fn pragma_operator(&mut self, name: Token) -> bool {
        if self.is_in_argument || self.lexer.in_directive {
            return false;
        }
        let was_collecting = std::mem::replace(&mut self.is_collecting, true);
        let string = self.parenthesized(name, |this| this.expect(TokenKind::String, "a string literal"));
        self.is_collecting = was_collecting;
        if let Some(string) = string {
            let lexer = Lexer::detached(&destringize(self.spelling(string)), name.location, self.dialect);
            let outer = std::mem::replace(&mut self.lexer, lexer);
            let pragma = self.pragma(name.location);
            self.lexer = outer;
            self.pending.extend(pragma);
            self.carried_spacing = if pragma.is_some() { 0 } else { name.flags & flag::SPACING };
        }
        true
    }

    /// Diagnostic pragmas apply by location, and an argument's tokens lie after the whole of the macro's body. So
    /// after such a pragma in a body, each token is relocated to just behind that pragma.
    #[cold]
    pub(crate) fn relocate_after(&mut self, pragma: Location, token: Token) -> Location {
        let sources = &mut self.context.sources;
        let Some((name, _)) = sources.macro_call(pragma).filter(|_| !self.pending.is_empty()) else {
            self.pragma_in_macro = None;
            return token.location;
        };
        let body = sources.add_macro(name, std::iter::once(sources.spelling(token.location)));
        sources.add_expansion(body, 1, pragma).unwrap_or(token.location)
    }
}

fn destringize(string: &[u8]) -> Vec<u8> {
    let opening = memchr::memchr(b'"', string).unwrap_or(0);
    let mut bytes = string[opening + 1..string.len() - 1].iter().copied().peekable();
    std::iter::from_fn(|| {
        let byte = bytes.next()?;
        Some(bytes.next_if(|next| byte == b'\\' && matches!(next, b'"' | b'\\')).unwrap_or(byte))
    })
    .collect()
}
