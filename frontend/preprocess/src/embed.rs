//! `#embed` and `__has_embed`.

use crate::include::{HeaderName, read_bounded};
use crate::search::Place;
use crate::token::flag;
use crate::{Preprocessor, Token, TokenKind};
use gantry_source::Location;
use std::io;
use std::sync::Arc;

/// Fewer bytes than this are plain numbers, which are valid wherever a list of numbers is.
const FEWEST_IN_ONE_TOKEN: usize = 128;

#[derive(Default)]
struct Parameters {
    limit: Option<usize>,
    prefix: Vec<Token>,
    suffix: Vec<Token>,
    if_empty: Vec<Token>,
    unknown: Option<String>,
}

impl Preprocessor<'_> {
    pub(crate) fn embed(&mut self) -> Option<()> {
        let request = self.header_name().and_then(|name| Some((name, self.embed_parameters(TokenKind::End)?)));
        self.finish_directive();
        let (name, parameters) = request?;
        if let Some(unknown) = parameters.unknown {
            self.context.error(name.location, format!("unknown #embed parameter '{unknown}'"));
            return None;
        }
        let Some(bytes) = self.read_resource(&name, parameters.limit.unwrap_or(usize::MAX)) else {
            self.report_missing(&name);
            return None;
        };
        let bytes = bytes.map_err(|error| self.stop(name.location, format!("{}: {error}", name.text))).ok()?;
        let tokens = if bytes.is_empty() {
            parameters.if_empty
        } else {
            [parameters.prefix, self.byte_tokens(bytes, name.location), parameters.suffix].concat()
        };
        self.pending.extend(tokens.iter().rev());
        self.carried_spacing = flag::LINE_START;
        Some(())
    }

    /// The value of `__STDC_EMBED_NOT_FOUND__`, `__STDC_EMBED_FOUND__` or `__STDC_EMBED_EMPTY__`.
    pub(crate) fn has_embed(&mut self) -> Option<usize> {
        let name = self.header_name()?;
        let parameters = self.embed_parameters(TokenKind::RightParen)?;
        Some(match self.read_resource(&name, parameters.limit.unwrap_or(1).min(1)) {
            Some(Ok(bytes)) if parameters.unknown.is_none() => 1 + usize::from(bytes.is_empty()),
            _ => 0,
        })
    }

    fn read_resource(&mut self, name: &HeaderName, limit: usize) -> Option<io::Result<Vec<u8>>> {
        let Place::Disk(path) = self.find_header(name, false)?.place else { return None };
        self.add_dependency(&path, self.file().is_system);
        Some(read_bounded(&path, limit, |file, length| {
            let mut bytes = Vec::with_capacity(length);
            file.read_to_end(&mut bytes).map(|_| bytes)
        }))
    }

    fn byte_tokens(&mut self, mut bytes: Vec<u8>, location: Location) -> Vec<Token> {
        let mut number = |byte: &u8| self.make_token(TokenKind::Number, byte.to_string().as_bytes(), location);
        let items: Vec<Token> = match &bytes[..] {
            [first, .., last] if bytes.len() >= FEWEST_IN_ONE_TOKEN => {
                let (first, last) = (number(first), number(last));
                bytes.pop();
                bytes.remove(0);
                self.embeds.push(Arc::new(bytes));
                vec![
                    first,
                    Token { data: self.embeds.len() as u32 - 1, ..Token::new(TokenKind::Embed, location) },
                    last,
                ]
            }
            _ => bytes.iter().map(number).collect(),
        };
        items.into_iter().flat_map(|item| [Token::new(TokenKind::Comma, location), item]).skip(1).collect()
    }

    /// Reads parameters, and leaves the `closing` token unread.
    fn embed_parameters(&mut self, closing: TokenKind) -> Option<Parameters> {
        let (mut parameters, mut seen) = (Parameters::default(), Vec::new());
        loop {
            let word = self.read_expanded();
            self.unread(word);
            if word.kind == closing {
                return Some(parameters);
            }
            let written = self.qualified_name()?;
            let name = written.strip_prefix("__").and_then(|name| name.strip_suffix("__")).unwrap_or(&written);
            if seen.iter().any(|earlier| earlier == name) {
                self.context.error(word.location, format!("duplicate #embed parameter '{name}'"));
                return None;
            }
            match name {
                "limit" => parameters.limit = Some(self.embed_limit(word)?),
                "prefix" => parameters.prefix = self.parenthesized(word, Self::balanced_tokens)?,
                "suffix" => parameters.suffix = self.parenthesized(word, Self::balanced_tokens)?,
                "if_empty" => parameters.if_empty = self.parenthesized(word, Self::balanced_tokens)?,
                _ => {
                    if self.is_left_paren_next() {
                        self.parenthesized(word, Self::balanced_tokens)?;
                    }
                    parameters.unknown.get_or_insert(written);
                    continue;
                }
            }
            seen.push(name.to_owned());
        }
    }

    fn embed_limit(&mut self, word: Token) -> Option<usize> {
        let limit = self.parenthesized(word, Self::evaluate)?;
        if limit.bits < 0 && !limit.is_unsigned {
            self.context.error(word.location, "the limit of #embed is negative");
            return None;
        }
        Some(usize::try_from(limit.bits).unwrap_or(usize::MAX))
    }

    /// The tokens before the next unmatched `)`.
    fn balanced_tokens(&mut self) -> Option<Vec<Token>> {
        let (mut tokens, mut depth) = (Vec::new(), 0);
        loop {
            let token = self.read();
            depth += i64::from(token.kind == TokenKind::LeftParen) - i64::from(token.kind == TokenKind::RightParen);
            if depth < 0 || token.kind == TokenKind::End {
                self.unread(token);
                return Some(tokens);
            }
            tokens.push(token);
        }
    }
}
