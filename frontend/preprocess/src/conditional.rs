//! `#if` and its relatives, and the recognition of include guards.

use crate::directive::Directive;
use crate::{Preprocessor, Token, TokenKind};
use gantry_source::{Diagnostic, Name};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Test {
    Expression,
    Defined,
    Undefined,
}

pub struct Conditional {
    /// The word of the directive that opened it.
    opening: Token,
    is_taken: bool,
    has_else: bool,
    /// The macro whose absence it tests, if it is the first thing in its file and has one group.
    guard: Option<Name>,
}

impl Preprocessor<'_> {
    pub(crate) fn open_conditional(&mut self, hash: Token, word: Token, test: Test) {
        let guard = if hash.location == self.file().first_token { self.guard_candidate(test) } else { None };
        let is_taken = self.evaluate_test(test);
        self.conditionals.push(Conditional { opening: word, is_taken, has_else: false, guard });
        if !is_taken {
            self.skip_groups();
        }
    }

    /// Looks ahead for `NAME` after `#ifndef`, or `!defined NAME` after `#if`.
    fn guard_candidate(&mut self, test: Test) -> Option<Name> {
        use TokenKind::{Bang, Identifier, LeftParen, RightParen};
        let start = self.lexer.clone();
        let tokens = self.line_tokens();
        self.lexer = start;
        let kinds: Vec<TokenKind> = tokens.iter().map(|token| token.kind).collect();
        let name = match (test, &kinds[..]) {
            (Test::Undefined, [Identifier]) => return Some(tokens[0].name()),
            (Test::Expression, [Bang, Identifier, Identifier]) => tokens[2],
            (Test::Expression, [Bang, Identifier, LeftParen, Identifier, RightParen]) => tokens[3],
            _ => return None,
        };
        tokens[1].is_named(self.words.defined).then(|| name.name())
    }

    fn evaluate_test(&mut self, test: Test) -> bool {
        let directive = match test {
            Test::Expression => return self.evaluate_condition(),
            Test::Defined => "ifdef",
            Test::Undefined => "ifndef",
        };
        let Some(token) = self.macro_name(directive) else { return false };
        self.expect_line_end(directive);
        self.macros.is_defined(token.name()) == (test == Test::Defined)
    }

    /// `#elif`, `#else` or `#endif` after a group that was kept.
    pub(crate) fn end_group(&mut self, word: Token, directive: Directive) {
        if self.conditionals.len() == self.file().outer_conditionals {
            self.context.error(word.location, format!("#{} without #if", self.text(word)));
        } else if !self.branch(word, directive) {
            self.skip_groups();
        }
    }

    /// Obeys `#elif`, `#else` or `#endif`, and returns whether the lines after it are kept.
    fn branch(&mut self, word: Token, directive: Directive) -> bool {
        let mut conditional = self.conditionals.pop().expect("the caller is inside a conditional");
        if directive == Directive::Endif {
            self.expect_line_end("endif");
            if let Some(guard) = conditional.guard.filter(|_| self.lexer.is_exhausted(self.context)) {
                self.set_guard(guard);
            }
            return true;
        }
        if conditional.has_else {
            let error = Diagnostic::error(word.location, format!("#{} after #else", self.text(word)));
            self.context.report(error.with_note(conditional.opening.location, "the conditional began here"));
        }
        let is_kept = match directive {
            Directive::Elif(test) => !conditional.is_taken && self.evaluate_test(test),
            _ => {
                self.expect_line_end("else");
                conditional.has_else = true;
                !conditional.is_taken
            }
        };
        self.conditionals.push(Conditional { is_taken: conditional.is_taken || is_kept, guard: None, ..conditional });
        is_kept
    }

    /// Skips lines, up to the end of the directive that starts a kept group or closes the conditional.
    fn skip_groups(&mut self) {
        let mut depth = 0usize;
        while self.lexer.skip_to_directive(self.context) {
            let word = self.lexer.next(self.context, &mut self.spellings);
            match self.directive_named(word) {
                Some(Directive::If(_)) => depth += 1,
                Some(Directive::Endif) if depth > 0 => depth -= 1,
                Some(directive @ (Directive::Elif(_) | Directive::Else | Directive::Endif))
                    if depth == 0 && self.branch(word, directive) =>
                {
                    return;
                }
                _ => {}
            }
        }
    }

    /// Reports the conditionals that the file leaves open.
    pub(crate) fn close_conditionals(&mut self, outer: usize) {
        for Conditional { opening, .. } in self.conditionals.split_off(outer) {
            self.context.error(opening.location, format!("unterminated #{}", self.text(opening)));
        }
    }
}
