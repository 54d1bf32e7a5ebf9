//! `declare reduction`. Its expressions are kept as tokens, and read again at each use.

use super::reductions::OPERATORS;
use crate::EntityRef;
use crate::parser::{Parse, Parser};
use crate::scope::Entity;
use crate::tree::{DeclFlags, ExprId, ExprKind, Initializer};
use crate::types::Type;
use gantry_preprocess::{Token, TokenKind};
use gantry_source::{Location, Name};

pub(super) struct DeclaredReduction {
    identifier: String,
    types: Vec<Type>,
    /// No program can spell this name. It is in scope where the declaration is.
    marker: Name,
    combiner: Phrase,
    initializer: Option<Phrase>,
}

#[derive(Clone)]
struct Phrase {
    tokens: Vec<Token>,
    /// What its names meant where it was written.
    meanings: Vec<(Name, Entity)>,
}

impl Parser<'_, '_> {
    pub(super) fn declare_reduction(&mut self) -> Parse<()> {
        self.expect(TokenKind::LeftParen)?;
        let identifier = self.reduction_identifier()?;
        let types = self.list(Self::type_name)?;
        self.expect(TokenKind::Colon)?;
        let combiner = self.phrase()?;
        let mut initializer = None;
        self.eat(TokenKind::Comma);
        if self.eat_word("initializer") {
            self.expect(TokenKind::LeftParen)?;
            initializer = Some(self.phrase()?);
        }
        let marker = self.intern(&format!("reduction {}", self.openmp.reductions.len()));
        self.scopes.bind(marker, Entity::Undeclared, self.previous_location());
        self.openmp.reductions.push(DeclaredReduction { identifier, types, marker, combiner, initializer });
        Ok(())
    }

    /// An operator or a name, and the colon after it.
    pub(super) fn reduction_identifier(&mut self) -> Parse<String> {
        let identifier = String::from_utf8_lossy(self.pp.spelling(self.token())).into_owned();
        if !self.at(TokenKind::Identifier) && !OPERATORS.iter().any(|&(operator, _)| operator == identifier) {
            return Err(self.expected("a name or one of + - * & | ^ && ||"));
        }
        self.advance();
        self.expect(TokenKind::Colon).map(|_| identifier)
    }

    /// Reads through the `)` that matches one already read.
    fn phrase(&mut self) -> Parse<Phrase> {
        let (mut phrase, mut depth) = (Phrase { tokens: Vec::new(), meanings: Vec::new() }, 0);
        while depth > 0 || !self.eat(TokenKind::RightParen) {
            match self.token().kind {
                TokenKind::LeftParen => depth += 1,
                TokenKind::RightParen => depth -= 1,
                TokenKind::Semicolon => return Err(self.expected("')'")),
                _ => {}
            }
            if let Some(binding) = self.at_identifier().and_then(|name| self.scopes.ordinary(name)).copied() {
                if let Entity::Global(id) = binding.entity {
                    self.unit[id].flags |= DeclFlags::MAYBE_UNUSED;
                }
                phrase.meanings.push((binding.name, binding.entity));
            }
            phrase.tokens.push(self.token());
            self.advance();
        }
        Ok(phrase)
    }

    /// The number of the innermost declaration that fits.
    pub(super) fn declared_reduction(&self, identifier: &str, ty: Type) -> Option<usize> {
        self.openmp.reductions.iter().rposition(|declared| {
            let has_type = declared.types.iter().any(|&own| self.types().are_compatible_unqualified(own, ty));
            declared.identifier == identifier && has_type && self.scopes.ordinary(declared.marker).is_some()
        })
    }

    pub(super) fn initialize_as_declared(&mut self, index: usize, total: ExprId, own: ExprId) -> Parse<()> {
        let (ty, at) = (self.type_of(own), self.location_of(own));
        let Some(initializer) = self.openmp.reductions[index].initializer.clone() else {
            let zero = self.declare_hidden(ty, at);
            self.set_initializer(zero, Initializer::Parts { zero_first: true, parts: Vec::new() });
            let zero = self.local_place(zero, at);
            self.copy_object(own, zero);
            return Ok(());
        };
        self.read_phrase(initializer, [("omp_priv", own), ("omp_orig", total)], at, |parser| {
            if !parser.at_word("omp_priv") || parser.peek().kind != TokenKind::Equal {
                return parser.run_expression();
            }
            let own = parser.identifier_expression()?;
            parser.advance();
            let initial = parser.declare_hidden(ty, at);
            parser.initialize_local(initial, None)?;
            let initial = parser.local_place(initial, at);
            parser.copy_object(own, initial);
            Ok(())
        })
    }

    pub(super) fn combine_as_declared(&mut self, index: usize, total: ExprId, own: ExprId) -> Parse<()> {
        let combiner = self.openmp.reductions[index].combiner.clone();
        self.read_phrase(combiner, [("omp_out", total), ("omp_in", own)], self.location_of(own), Self::run_expression)
    }

    fn run_expression(&mut self) -> Parse<()> {
        let expr = self.expression()?;
        let expr = self.value(expr);
        self.run(expr);
        Ok(())
    }

    /// Has `read` read the phrase, in which each of two names stands for a place.
    fn read_phrase(
        &mut self,
        phrase: Phrase,
        places: [(&str, ExprId); 2],
        at: Location,
        read: impl FnOnce(&mut Self) -> Parse<()>,
    ) -> Parse<()> {
        self.push_front(Token::new(TokenKind::Semicolon, at));
        phrase.tokens.into_iter().rev().for_each(|token| self.push_front(token));
        let block = self.block(at, |parser| {
            parser.scopes.enter();
            phrase.meanings.into_iter().for_each(|(name, entity)| parser.scopes.bind(name, entity, at));
            let stand_ins = places.map(|(name, place)| {
                let (name, ty) = (parser.intern(name), parser.type_of(place));
                let (stand_in, address) = (parser.temporary(ty, at), parser.address_as(place, ty, at));
                parser.scopes.bind(name, Entity::Local(stand_in), at);
                (ExprKind::Local(stand_in), parser.hold(address))
            });
            let first_expr = parser.unit.exprs.len();
            read(parser)?;
            parser.expect(TokenKind::Semicolon)?;
            parser.scopes.leave();
            for expr in (first_expr..parser.unit.exprs.len()).map(ExprId::new) {
                if let Some(&(_, address)) = stand_ins.iter().find(|&&(kind, _)| kind == parser.unit[expr].kind) {
                    parser.unit[expr].kind = ExprKind::Deref(parser.local_value(address, at));
                }
            }
            Ok(())
        })?;
        self.blocks.add_statement(block);
        Ok(())
    }
}
