//! Reading from files: directives are obeyed, and the other tokens handed on.

use crate::conditional::Test;
use crate::include::Inclusion;
use crate::token::flag;
use crate::{Edition, Language, Preprocessor, Token, TokenKind, literal, warnings};
use gantry_source::{Diagnostic, Warning};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Directive {
    Define,
    Undef,
    If(Test),
    Elif(Test),
    Else,
    Endif,
    Include(Inclusion),
    Embed,
    Line,
    Error,
    Warning,
    Pragma,
    Ident,
}

pub const DIRECTIVES: &[(&str, Directive)] = &[
    ("define", Directive::Define),
    ("undef", Directive::Undef),
    ("if", Directive::If(Test::Expression)),
    ("ifdef", Directive::If(Test::Defined)),
    ("ifndef", Directive::If(Test::Undefined)),
    ("elif", Directive::Elif(Test::Expression)),
    ("elifdef", Directive::Elif(Test::Defined)),
    ("elifndef", Directive::Elif(Test::Undefined)),
    ("else", Directive::Else),
    ("endif", Directive::Endif),
    ("include", Directive::Include(Inclusion::Plain)),
    ("include_next", Directive::Include(Inclusion::Next)),
    ("import", Directive::Include(Inclusion::Once)),
    ("embed", Directive::Embed),
    ("line", Directive::Line),
    ("error", Directive::Error),
    ("warning", Directive::Warning),
    ("pragma", Directive::Pragma),
    ("ident", Directive::Ident),
    ("sccs", Directive::Ident),
];

impl Preprocessor<'_> {
    /// The next token of the files, or none if a directive or the end of a file came instead.
    #[inline]
    pub(crate) fn read_from_file(&mut self) -> Option<Token> {
        let token = self.lex();
        match token.kind {
            TokenKind::Hash if token.has(flag::LINE_START) => self.directive(token),
            TokenKind::End if !self.lexer.in_directive && !self.is_collecting && self.leave_file() => None,
            _ => Some(token),
        }
    }

    #[inline]
    pub(crate) fn lex(&mut self) -> Token {
        let token = self.lexer.next(self.context, &mut self.spellings);
        if self.macros.any_poisoned {
            self.check_poison(token);
        }
        token
    }

    #[cold]
    fn check_poison(&mut self, token: Token) {
        if token.kind == TokenKind::Identifier && self.macros.state(token.name()).is_poisoned {
            self.context.error(token.location, format!("attempt to use poisoned \"{}\"", self.text(token)));
        }
    }

    pub(crate) fn directive_named(&self, word: Token) -> Option<Directive> {
        let position = self.words.directives.iter().position(|&name| word.is_named(name))?;
        match DIRECTIVES[position].1 {
            Directive::Elif(Test::Defined | Test::Undefined) if !self.options.standard.allows(Edition::C23) => None,
            directive => Some(directive),
        }
    }

    /// Obeys the directive that `hash` starts, and returns the token that stands for it, if any.
    #[inline(never)]
    fn directive(&mut self, hash: Token) -> Option<Token> {
        self.lexer.in_directive = true;
        self.carried_spacing = 0;
        let word = self.lex();
        let directive = self.directive_named(word);
        if directive.is_none() && self.options.language == Language::Assembly && word.kind != TokenKind::End {
            self.lexer.in_directive = false;
            self.pending.push(word);
            return Some(hash);
        }
        match directive {
            Some(Directive::Embed | Directive::Warning | Directive::Elif(Test::Defined | Test::Undefined)) => {
                self.note_extension(Some(Edition::C23), word.location, &format!("#{}", self.text(word)));
            }
            Some(Directive::Include(Inclusion::Next | Inclusion::Once) | Directive::Ident) => {
                self.note_extension(None, word.location, &format!("#{}", self.text(word)));
            }
            _ => {}
        }
        self.obey(directive, hash, word)
    }

    fn obey(&mut self, directive: Option<Directive>, hash: Token, word: Token) -> Option<Token> {
        let mut result = None;
        match directive {
            Some(Directive::Define | Directive::Undef) if self.options.language == Language::Preprocessed => {}
            Some(Directive::Define) => self.define(),
            Some(Directive::Undef) => self.undefine(),
            Some(Directive::If(test)) => self.open_conditional(hash, word, test),
            Some(branch @ (Directive::Elif(_) | Directive::Else | Directive::Endif)) => self.end_group(word, branch),
            Some(Directive::Include(inclusion)) => return self.include(word, inclusion).and(None),
            Some(Directive::Embed) => return self.embed().and(None),
            Some(Directive::Line) => self.line(None),
            Some(Directive::Error) => self.user_message(word, None),
            Some(Directive::Warning) => self.user_message(word, Some(&warnings::CPP)),
            Some(Directive::Pragma) => result = self.pragma(hash.location),
            Some(Directive::Ident) => {}
            None if word.kind == TokenKind::Number => self.line(Some(word)),
            None if word.kind == TokenKind::End => {}
            None => self.unknown_directive(word),
        }
        self.finish_directive();
        result
    }

    /// Skips whatever is left of the directive's line.
    pub(crate) fn finish_directive(&mut self) {
        self.discard_pending();
        self.lexer.skip_line(self.context);
        self.lexer.in_directive = false;
        if self.context.diagnostics.has_stopped() {
            self.halt();
        }
    }

    pub(crate) fn expect_line_end(&mut self, directive: &str) {
        let token = self.read();
        if token.kind != TokenKind::End {
            let warning =
                if matches!(directive, "else" | "endif") { &warnings::ENDIF_LABELS } else { &Warning::REQUIRED };
            self.context.warn(warning, token.location, format!("extra tokens at end of #{directive} directive"));
        }
    }

    fn unknown_directive(&mut self, word: Token) {
        let text = self.text(word);
        let mut message = format!("invalid preprocessing directive #{text}");
        let distances = DIRECTIVES.iter().map(|(known, _)| (strsim::osa_distance(known, &text), known));
        if let Some((1.., known)) = distances.min().filter(|(distance, known)| *distance <= known.len().div_ceil(3)) {
            message += &format!("; did you mean #{known}?");
        }
        self.context.error(word.location, message);
    }

    /// The rest of the directive, with no macros expanded.
    pub(crate) fn line_tokens(&mut self) -> Vec<Token> {
        std::iter::from_fn(|| Some(self.lex()).filter(|token| token.kind != TokenKind::End)).collect()
    }

    /// The tokens' text, with one space wherever they had white space between them.
    pub(crate) fn joined_text(&self, tokens: &[Token]) -> Vec<u8> {
        let mut text = Vec::new();
        for &token in tokens {
            text.extend((token.has(flag::SPACING) && !text.is_empty()).then_some(b' '));
            text.extend(self.spelling(token));
        }
        text
    }

    fn user_message(&mut self, word: Token, warning: Option<&'static Warning>) {
        let tokens = [vec![word], self.line_tokens()].concat();
        let message = format!("#{}", String::from_utf8_lossy(&self.joined_text(&tokens)));
        self.context.report(match warning {
            Some(warning) => Diagnostic::warning(warning, word.location, message),
            None => Diagnostic::error(word.location, message),
        });
    }

    /// `#line`, or the line marker `# 12 "file" 3` that starts with `marker`.
    fn line(&mut self, marker: Option<Token>) {
        let number = marker.unwrap_or_else(|| self.read_expanded());
        let digits = self.text(number).replace('\'', "");
        let (TokenKind::Number, Ok(line)) = (number.kind, digits.parse()) else {
            return self.context.error(number.location, format!("{} is not a line number", self.describe(number)));
        };
        if marker.is_none() && !(1..=i32::MAX as u32).contains(&line) {
            self.note_extension(None, number.location, "a line number outside 1 to 2147483647");
        }
        let Some(position) = self.context.sources.position(number.location) else { return };
        let (mut path, mut is_system) = (position.path, self.file().is_system);
        let name = self.read_expanded();
        if let Some(name) = self.string_value(name) {
            path = self.context.sources.intern_path(&name);
            match marker {
                Some(_) => is_system = self.line_tokens().iter().any(|&flag| self.spelling(flag) == b"3"),
                None => self.expect_line_end("line"),
            }
        } else if name.kind != TokenKind::End {
            return self.context.error(name.location, format!("{} is not a valid file name", self.describe(name)));
        }
        self.lexer.skip_line(self.context);
        if self.context.diagnostics.has_stopped() {
            return;
        }
        self.file_mut().is_system = is_system;
        self.context.sources.mark_line(self.file().id, self.lexer.position + 1, path, line, is_system);
        self.print_line_marker(self.lexer.location().plus(1), "");
    }

    /// The value of a string literal with no prefix.
    pub(crate) fn string_value(&self, token: Token) -> Option<String> {
        let spelling = self.spelling(token);
        (token.kind == TokenKind::String && spelling[0] == b'"').then(|| {
            let mut bytes = Vec::new();
            literal::decode(spelling, 1, &mut bytes);
            String::from_utf8_lossy(&bytes).into_owned()
        })
    }
}
