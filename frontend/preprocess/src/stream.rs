//! The tokens that the parser pulls. They are made in batches, each of which ends before the next directive, so that
//! the tight loop is here while diagnostics still come in the order of the source.

use crate::{Preprocessor, Token, TokenKind};

const BATCH_TOKENS: usize = 256;

#[derive(Default)]
pub struct Batch {
    tokens: Vec<Token>,
    taken: usize,
}

impl Preprocessor<'_> {
    /// The next token for the parser. After a fatal error, or too many errors, the input soon ends.
    #[inline]
    pub fn next_token(&mut self) -> Token {
        if self.batch.taken == self.batch.tokens.len() {
            self.refill();
        }
        self.batch.taken += 1;
        self.batch.tokens[self.batch.taken - 1]
    }

    #[inline(never)]
    fn refill(&mut self) {
        self.batch.tokens.clear();
        self.batch.taken = 0;
        self.add_any_token();
        while self.batch.tokens.len() < BATCH_TOKENS && self.pragma_in_macro.is_none() {
            let Some(mut token) = self.read_ordinary() else { break };
            if token.kind == TokenKind::Identifier {
                let state = self.macros.state(token.name());
                token.keyword = state.keyword;
                if state.definition.is_some() {
                    self.pending.push(token);
                    self.add_any_token();
                    continue;
                }
            }
            self.batch.tokens.push(token);
        }
        if !self.pending.is_empty() {
            let strings = self.batch.tokens.iter().filter(|token| token.kind == TokenKind::String);
            self.spend_on_text(strings.map(|&string| self.spelling(string).len()).sum());
        }
    }

    #[inline(never)]
    fn add_any_token(&mut self) {
        loop {
            let mut token = self.read_expanded();
            if self.context.diagnostics.has_stopped() {
                self.halt();
                return self.batch.tokens.push(Token::new(TokenKind::End, token.location));
            }
            if let Some(pragma) = self.pragma_in_macro {
                token.location = self.relocate_after(pragma, token);
            }
            if !token.kind.is_stray() {
                return self.batch.tokens.push(token);
            }
            self.report_stray(token);
        }
    }

    #[cold]
    fn report_stray(&mut self, token: Token) {
        let spelling = self.spelling(token);
        let message = match (spelling.iter().find(|byte| matches!(byte, b'"' | b'\'')), str::from_utf8(spelling)) {
            (Some(&quote), _) => format!("missing terminating {} character", char::from(quote)),
            (None, Ok(text)) => match text.chars().find(|character| !character.is_ascii()) {
                Some(character) => format!("stray '{text}' (U+{:04X}) in program", u32::from(character)),
                None => format!("stray '{text}' in program"),
            },
            (None, Err(_)) => format!("stray '{}' in program; the file is not UTF-8", spelling.escape_ascii()),
        };
        self.context.error(token.location, message);
    }
}
