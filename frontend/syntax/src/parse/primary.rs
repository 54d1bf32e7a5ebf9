//! Primary expressions.

use super::keyword::{self, Keyword};
use crate::parser::{Abandoned, Parse, Parser};
use crate::scope::Entity;
use crate::tree::{DeclFlags, ExprId, ExprKind};
use crate::types::{Qualifiers, Type};
use gantry_preprocess::{Edition, TokenKind};
use gantry_source::{Location, Name};

impl Parser<'_, '_> {
    /// Those that start with neither an identifier, a number nor a parenthesis.
    pub(super) fn primary_expression(&mut self) -> Parse<ExprId> {
        let (bits, ty) = match (self.token().kind, self.keyword()) {
            (TokenKind::String, _) => return Ok(self.string_literal()),
            (TokenKind::Character, _) => return Ok(self.character_constant()),
            (TokenKind::Embed, _) => return Ok(self.embedded_byte()),
            (_, Keyword::Generic) => return self.with_any_operands(Self::generic_selection),
            (_, Keyword::FunctionName) => {
                let is_standard = self.text(self.token().name()) == "__func__";
                let location = self.advance();
                if is_standard {
                    self.since(Edition::C99, location, "'__func__'");
                }
                return Ok(self.function_name(location));
            }
            (_, Keyword::True) => (1, Type::BOOL),
            (_, Keyword::False) => (0, Type::BOOL),
            (_, Keyword::Nullptr) => (0, Type::NULLPTR),
            _ => return Err(self.expected("an expression")),
        };
        let location = self.advance();
        Ok(self.constant(bits, ty, location))
    }

    /// `__func__`, which is one array throughout a function.
    pub(crate) fn function_name(&mut self, location: Location) -> ExprId {
        if let Some(first) = self.function.name_string {
            return self.node(self.unit[first].kind, self.type_of(first), location);
        }
        let name = self.function.id.and_then(|id| self.unit[id].name);
        if name.is_none() {
            warning!(self, REQUIRED, location, "'__func__' is not defined outside a function");
        }
        let bytes = name.map_or(Vec::new(), |name| self.text(name).into());
        let string = self.string(bytes, Type::CHAR.with(Qualifiers::CONST), location);
        self.function.name_string = name.and(Some(string));
        string
    }

    /// Reads from after the `(`.
    #[inline]
    pub(super) fn parenthesized_expression(&mut self, location: Location) -> Parse<ExprId> {
        let expr =
            if self.at(TokenKind::LeftBrace) { self.statement_expression(location)? } else { self.expression()? };
        self.expect(TokenKind::RightParen)?;
        self.operands.note_parentheses(expr);
        Ok(expr)
    }

    #[inline]
    pub(super) fn identifier_expression(&mut self) -> Parse<ExprId> {
        let name = self.token().name();
        let entity = self.scopes.ordinary(name).map(|binding| binding.entity);
        if let Some(Entity::Typedef(_)) = entity {
            return Err(self.expected("an expression"));
        }
        let location = self.advance();
        Ok(match entity {
            Some(Entity::Local(id)) => {
                let local = &mut self.unit[id];
                local.flags |= DeclFlags::REFERENCED;
                local.reads = local.reads.saturating_add(1);
                let (ty, is_constexpr) = (local.ty, local.flags.contains(DeclFlags::CONSTEXPR));
                if !is_constexpr {
                    self.operands.note_irregular();
                }
                self.node(ExprKind::Local(id), ty, location)
            }
            Some(Entity::Global(id)) => {
                let is_exempt = self.unit[id].flags.intersects(DeclFlags::CONSTEXPR | DeclFlags::LIBRARY);
                if !is_exempt {
                    self.operands.note_irregular();
                }
                self.global_reference(id, location)
            }
            Some(Entity::Enumerator(index)) => {
                let enumerator = self.tags[index];
                if enumerator.is_deprecated {
                    warning!(self, DEPRECATED, location, "{} is deprecated", self.quote(name));
                }
                let constant = self.constant(enumerator.value, enumerator.ty, location);
                if self.has_optional_warnings() {
                    self.lint_notes.note_enumerator(constant, location, self.types().plain(enumerator.enumeration));
                }
                constant
            }
            Some(_) => self.invalid(location),
            None => return self.undeclared_identifier(name, location),
        })
    }

    fn undeclared_identifier(&mut self, name: Name, location: Location) -> Parse<ExprId> {
        if let Some(expr) = self.with_any_operands(|parser| parser.builtin_expression(name, location))? {
            return Ok(expr);
        }
        if self.at(TokenKind::LeftParen) && self.function.id.is_some() {
            return Ok(self.implicit_function(name, location));
        }
        if matches!(self.text(name), "__try" | "__except" | "__finally" | "__leave") {
            error!(self, location, "structured exception handling ({}) is only for Windows", self.quote(name));
            return Err(Abandoned);
        }
        let advice = self.advice_for_undeclared(name, |entity| !matches!(entity, Entity::Tag(_)));
        self.scopes.bind(name, Entity::Undeclared, location);
        Ok(invalid!(self, location, "{} undeclared{advice}", self.quote(name)))
    }

    /// Names the header that declares `name`, or else something in scope that is spelt like it.
    pub(crate) fn advice_for_undeclared(&self, name: Name, entities: impl Fn(Entity) -> bool) -> String {
        if let Some(header) = crate::builtins::header_of(self.text(name)) {
            return format!("; it is declared in <{header}>");
        }
        let bindings =
            self.scopes.all().filter(|binding| binding.entity != Entity::Undeclared && entities(binding.entity));
        self.suggestion(name, bindings.map(|binding| self.text(binding.name)).chain(keyword::spellings()))
    }

    fn generic_selection(&mut self) -> Parse<ExprId> {
        let location = self.advance();
        self.since(Edition::C11, location, "'_Generic'");
        self.expect(TokenKind::LeftParen)?;
        let controlling = self.without_evaluating(|parser| {
            let value = parser.value_expression()?;
            Ok(parser.type_of(value))
        })?;
        let (mut chosen, mut default) = (None, None);
        let mut seen = Vec::new();
        while self.eat(TokenKind::Comma) {
            let at = self.token().location;
            let is_default = self.eat_keyword(Keyword::Default);
            let matches = !is_default && {
                let ty = self.association_type(&mut seen)?;
                self.types().are_compatible(ty, controlling)
            };
            self.expect(TokenKind::Colon)?;
            let may_be_chosen = chosen.is_none() && (is_default || matches);
            let expr = self.operand_unless(!may_be_chosen, Self::assignment_expression)?;
            if is_default && default.replace(expr).is_some() {
                error!(self, at, "duplicate 'default' in '_Generic'");
            }
            if matches && chosen.is_some() && !self.types().is_invalid(controlling) && !self.has_errors() {
                error!(self, at, "{} matches more than one association of '_Generic'", self.show(controlling));
            }
            chosen = chosen.or(matches.then_some(expr));
        }
        self.expect(TokenKind::RightParen)?;
        Ok(match chosen.or(default) {
            _ if self.types().is_invalid(controlling) => self.invalid(location),
            Some(expr) => expr,
            None => invalid!(self, location, "'_Generic' has no association for the type {}", self.show(controlling)),
        })
    }

    fn association_type(&mut self, seen: &mut Vec<Type>) -> Parse<Type> {
        let location = self.token().location;
        let ty = self.unevaluated_type_name()?;
        if self.types().is_invalid(ty) {
            return Ok(ty);
        }
        if !self.types().is_complete(ty) || self.types().is_variably_modified(ty) {
            error!(
                self,
                location,
                "a '_Generic' association needs a complete type of fixed size, not {}",
                self.show(ty)
            );
        } else if seen.iter().any(|&other| self.types().are_compatible(ty, other)) {
            error!(self, location, "'_Generic' has two associations compatible with {}", self.show(ty));
        }
        seen.push(ty);
        Ok(ty)
    }
}
