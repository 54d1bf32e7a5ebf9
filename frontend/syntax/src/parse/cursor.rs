//! Moving through the tokens, and finding the way again after a syntax error.

use super::keyword::Keyword;
use crate::MAX_NESTING;
use crate::parser::{Abandoned, Parse, Parser};
use gantry_preprocess::{Token, TokenKind};
use gantry_source::{Diagnostic, Location, Name};

pub(crate) struct Cursor {
    token: Token,
    previous_location: Location,
    /// Tokens read beyond `token`, the nearest last.
    ahead: Vec<Token>,
    /// How many bytes of the current `#embed` token have been used.
    embed_position: usize,
    nesting: u32,
    /// The braces of initializers and enumerations that are open, which recovery has to close.
    open_braces: u32,
    last_syntax_error: Location,
}

impl Default for Cursor {
    fn default() -> Cursor {
        Cursor {
            token: Token::new(TokenKind::End, Location::NONE),
            previous_location: Location::NONE,
            ahead: Vec::new(),
            embed_position: 0,
            nesting: 0,
            open_braces: 0,
            last_syntax_error: Location::NONE,
        }
    }
}

impl Cursor {
    pub(super) fn enter_list(&mut self) {
        self.open_braces += 1;
    }

    pub(super) fn leave_list(&mut self) {
        self.open_braces -= 1;
    }
}

impl Parser<'_, '_> {
    #[inline]
    pub(crate) fn token(&self) -> Token {
        self.cursor.token
    }

    #[inline]
    pub(crate) fn previous_location(&self) -> Location {
        self.cursor.previous_location
    }

    pub(super) fn embed_position(&self) -> usize {
        self.cursor.embed_position
    }

    pub(super) fn skip_embedded(&mut self, count: usize) {
        self.cursor.embed_position += count;
        if self.cursor.embed_position < self.pp.embedded(self.cursor.token).len() {
            return self.push_front(Token::new(TokenKind::Comma, self.cursor.token.location));
        }
        self.cursor.embed_position = 0;
        self.advance();
    }

    /// Moves on, and gives the location of the token that was current.
    #[inline]
    pub(crate) fn advance(&mut self) -> Location {
        self.cursor.previous_location = self.cursor.token.location;
        self.cursor.token = self.cursor.ahead.pop().unwrap_or_else(|| self.fetch());
        self.cursor.previous_location
    }

    #[inline]
    fn fetch(&mut self) -> Token {
        let token = self.pp.next_token();
        if token.kind == TokenKind::Pragma { self.fetch_after_pragmas(token) } else { token }
    }

    #[cold]
    fn fetch_after_pragmas(&mut self, mut token: Token) -> Token {
        while token.kind == TokenKind::Pragma && !self.is_openmp_directive(token) {
            if !self.annotation_pragma(token) {
                self.pragma(token);
            }
            token = self.pp.next_token();
        }
        self.anchor_pragmas(token);
        token
    }

    /// The token after the current one.
    #[inline]
    pub(crate) fn peek(&mut self) -> Token {
        if let Some(&next) = self.cursor.ahead.last() {
            return next;
        }
        let next = self.fetch();
        self.cursor.ahead.push(next);
        next
    }

    pub(super) fn replace_token(&mut self, token: Token) {
        self.cursor.token = token;
    }

    /// Makes `token` the current one, and the current one the next.
    pub(super) fn push_front(&mut self, token: Token) {
        self.cursor.ahead.push(std::mem::replace(&mut self.cursor.token, token));
    }

    #[inline]
    pub(crate) fn at(&self, kind: TokenKind) -> bool {
        self.cursor.token.kind == kind
    }

    #[inline]
    pub(super) fn keyword(&self) -> Keyword {
        Keyword::of(self.cursor.token)
    }

    /// The current token's name, if it is an identifier and no keyword.
    #[inline]
    pub(super) fn at_identifier(&self) -> Option<Name> {
        (self.at(TokenKind::Identifier) && self.cursor.token.keyword == 0).then(|| self.cursor.token.name())
    }

    #[inline]
    pub(crate) fn eat(&mut self, kind: TokenKind) -> bool {
        let is_there = self.at(kind);
        if is_there {
            self.advance();
        }
        is_there
    }

    #[inline]
    pub(super) fn eat_keyword(&mut self, keyword: Keyword) -> bool {
        let is_there = self.keyword() == keyword;
        if is_there {
            self.advance();
        }
        is_there
    }

    #[inline]
    pub(crate) fn expect(&mut self, kind: TokenKind) -> Parse<Location> {
        if self.at(kind) { Ok(self.advance()) } else { self.missing(kind) }
    }

    #[cold]
    fn missing(&mut self, kind: TokenKind) -> Parse<Location> {
        let wanted = format!("'{}'", kind.text());
        let ends_line = self.cursor.token.starts_line() || self.at(TokenKind::RightBrace) || self.at(TokenKind::End);
        if kind != TokenKind::Semicolon || !ends_line {
            return Err(self.expected(&wanted));
        }
        // A forgotten semicolon leaves all that follows intact.
        self.expected_at(self.cursor.previous_location, &wanted);
        Ok(self.cursor.previous_location)
    }

    pub(crate) fn identifier(&mut self) -> Parse<(Name, Location)> {
        match self.at_identifier() {
            Some(name) => Ok((name, self.advance())),
            None => Err(self.expected("an identifier")),
        }
    }

    /// Reports that `wanted` should stand where the current token does.
    #[cold]
    pub(crate) fn expected(&mut self, wanted: &str) -> Abandoned {
        let location = if self.at(TokenKind::End) { self.cursor.previous_location } else { self.cursor.token.location };
        self.expected_at(location, wanted);
        Abandoned
    }

    fn expected_at(&mut self, location: Location, wanted: &str) {
        let found = match self.cursor.token.kind {
            TokenKind::End => "at the end of the input".to_owned(),
            TokenKind::String => "before a string".to_owned(),
            TokenKind::Pragma => "before '#pragma omp'".to_owned(),
            TokenKind::Embed => "before embedded data".to_owned(),
            _ => format!("before '{}'", String::from_utf8_lossy(self.pp.spelling(self.cursor.token))),
        };
        self.syntax_error(location, format!("expected {wanted} {found}"));
    }

    /// A second syntax error on one line is most often an echo of the first.
    pub(super) fn syntax_error(&mut self, location: Location, message: String) {
        let line = |location| self.pp.context.sources.position(location).map(|at| (at.path, at.line));
        if self.cursor.last_syntax_error == Location::NONE || line(location) != line(self.cursor.last_syntax_error) {
            self.report_error(location, message);
        }
        self.cursor.last_syntax_error = location;
    }

    /// Parses one level further in.
    #[inline]
    pub(crate) fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        self.check_depth(1)?;
        self.cursor.nesting += 1;
        let result = parse(self);
        self.cursor.nesting -= 1;
        result
    }

    /// Checks that there is room for `levels` more.
    #[inline]
    pub(crate) fn check_depth(&mut self, levels: u32) -> Parse<()> {
        if self.cursor.nesting + levels > MAX_NESTING { Err(self.too_deep()) } else { Ok(()) }
    }

    #[cold]
    pub(crate) fn too_deep(&mut self) -> Abandoned {
        let message = format!("the code is nested too deeply: the limit is {MAX_NESTING} levels");
        self.pp.context.report(Diagnostic::fatal(self.cursor.token.location, message));
        Abandoned
    }

    /// Whether nothing more should be read.
    #[inline]
    pub(super) fn is_finished(&self) -> bool {
        self.at(TokenKind::End) || self.pp.context.diagnostics.has_stopped()
    }

    /// Parses a statement or declaration. After a syntax error, undoes what it left open and skips to its end.
    #[inline]
    pub(super) fn recovering<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parse<T>) -> Option<T> {
        let (depth, open_braces, derivations) = (self.scopes.depth(), self.cursor.open_braces, self.declarators.mark());
        let result = parse(self).ok();
        if result.is_none() {
            self.declarators.abandon_since(derivations);
            self.recover(depth, open_braces);
        }
        result
    }

    #[cold]
    fn recover(&mut self, depth: usize, open_braces: u32) {
        while self.scopes.depth() > depth {
            self.scopes.leave();
        }
        let mut open = std::mem::replace(&mut self.cursor.open_braces, open_braces) - open_braces;
        let was_in_list = open > 0;
        while !self.is_finished() {
            let kind = self.cursor.token.kind;
            match kind {
                TokenKind::LeftBrace => open += 1,
                TokenKind::RightBrace if open == 0 => return,
                TokenKind::RightBrace => open -= 1,
                _ => {}
            }
            self.advance();
            let ends = kind == TokenKind::Semicolon || (kind == TokenKind::RightBrace && !was_in_list);
            if ends && open == 0 && self.keyword() != Keyword::Else {
                return;
            }
        }
    }

    /// Skips a parenthesized list, from its `(`.
    pub(super) fn skip_parentheses(&mut self) -> Parse<()> {
        self.expect(TokenKind::LeftParen)?;
        let mut open = 1usize;
        while open > 0 {
            match self.cursor.token.kind {
                TokenKind::LeftParen => open += 1,
                TokenKind::RightParen => open -= 1,
                TokenKind::End => return Err(self.expected("')'")),
                _ => {}
            }
            self.advance();
        }
        Ok(())
    }

    /// Takes a `:`, which may be the first half of a `::`.
    pub(super) fn eat_colon(&mut self) -> bool {
        if self.at(TokenKind::ColonColon) {
            self.cursor.token = Token::new(TokenKind::Colon, self.cursor.token.location);
            return true;
        }
        self.eat(TokenKind::Colon)
    }

    /// Parses what follows `__extension__`, which silences `-pedantic`.
    pub(super) fn as_extension<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        self.advance();
        self.within(self.surroundings.extension(), |parser| parser.nested(parse))
    }
}
