//! The parameter lists of function declarators.

use super::declarator::{Declarator, Naming};
use super::specifiers::Storage;
use crate::parser::{Parse, Parser};
use crate::scope::{Binding, Entity};
use crate::tree::{ExprId, Local, LocalId};
use gantry_preprocess::{Edition, TokenKind};
use gantry_source::{Location, Name};

/// What a function declarator's parentheses declared, kept in case a body follows.
#[derive(Default)]
pub(crate) struct Parameters {
    pub(super) locals: Vec<LocalId>,
    pub(super) is_variadic: bool,
    pub(super) has_prototype: bool,
    pub(super) has_unspecified_length: bool,
    /// The names of an old-style list.
    pub(super) identifiers: Vec<(Name, Location)>,
    /// The tags and enumerators.
    pub(super) other_bindings: Vec<Binding>,
    pub(super) sizes: Vec<ExprId>,
    pub(super) temporaries: Vec<LocalId>,
}

impl Parser<'_, '_> {
    /// Reads from after the `(`.
    pub(super) fn parameter_list(&mut self, allows_identifiers: bool) -> Parse<Box<Parameters>> {
        let mut parameters = Box::<Parameters>::default();
        if self.at(TokenKind::RightParen) {
            parameters.has_prototype = self.edition() >= Edition::C23;
        } else if allows_identifiers && self.at_identifier_list() {
            parameters.identifiers.push(self.identifier()?);
            while self.eat(TokenKind::Comma) {
                parameters.identifiers.push(self.identifier()?);
            }
        } else {
            let (sizes, block) = (self.sizes.mark(), self.blocks.mark());
            self.scopes.enter();
            let outer = self.declarators.swap_unspecified_length(false);
            let inside = self.surroundings.prototype();
            let result = self.within(inside, |parser| parser.parameter_type_list(&mut parameters));
            parameters.has_unspecified_length = self.declarators.swap_unspecified_length(outer);
            result?;
            let others = self.scopes.innermost().iter().filter(|binding| !matches!(binding.entity, Entity::Local(_)));
            parameters.other_bindings.extend(others);
            self.scopes.leave();
            parameters.sizes = self.sizes.take_since(sizes);
            parameters.temporaries = self.blocks.take_locals(block);
        }
        self.expect(TokenKind::RightParen)?;
        Ok(parameters)
    }

    fn at_identifier_list(&mut self) -> bool {
        self.at_identifier().is_some()
            && !self.at_type_name()
            && matches!(self.peek().kind, TokenKind::Comma | TokenKind::RightParen)
    }

    fn parameter_type_list(&mut self, parameters: &mut Parameters) -> Parse<()> {
        parameters.has_prototype = true;
        // GNU C lets a parameter be declared ahead, before a `;`, for the sake of an earlier one's array length.
        let mut ahead = Vec::new();
        self.parameter_declarations(parameters, &mut ahead)?;
        while self.at(TokenKind::Semicolon) && !parameters.is_variadic && self.starts_parameter_after_semicolon() {
            let location = self.advance();
            self.extension(location, "forward declarations of parameters");
            ahead.append(&mut parameters.locals);
            self.parameter_declarations(parameters, &mut ahead)?;
        }
        for local in ahead {
            let Local { name, location, .. } = self.unit[local];
            error!(self, location, "parameter {} has only a forward declaration", self.quote(name));
        }
        Ok(())
    }

    /// Otherwise a `)` has been forgotten.
    fn starts_parameter_after_semicolon(&mut self) -> bool {
        let next = self.peek();
        self.starts_specifiers(next)
    }

    /// Takes the parameter from those that were declared ahead, if it is one of them.
    fn add_parameter(&mut self, storage: Storage, declarator: &Declarator, ahead: &mut Vec<LocalId>) -> LocalId {
        let Some(index) =
            ahead.iter().position(|&local| declarator.name.is_some() && self.unit[local].name == declarator.name)
        else {
            return self.declare_parameter(storage, declarator);
        };
        let local = ahead.remove(index);
        if !self.types().are_compatible(self.unit[local].ty, declarator.ty) {
            let message = format!("conflicting types for {}", self.quote(declarator.name));
            self.report_clash(declarator.location, message, self.unit[local].location);
        }
        local
    }

    fn parameter_declarations(&mut self, parameters: &mut Parameters, ahead: &mut Vec<LocalId>) -> Parse<()> {
        loop {
            if self.at(TokenKind::Ellipsis) {
                let location = self.advance();
                if parameters.locals.is_empty() && self.edition() < Edition::C23 {
                    error!(self, location, "ISO C requires a named parameter before '...' until C23");
                }
                parameters.is_variadic = true;
                return Ok(());
            }
            let specifiers = self.required_specifiers("a parameter")?;
            let declarator = self.declarator(&specifiers, Naming::Optional)?;
            self.check_implicit_int(&specifiers, declarator.name, declarator.location);
            if self.types().is_void(declarator.ty) {
                let is_alone = parameters.locals.is_empty() && self.at(TokenKind::RightParen);
                let is_plain = declarator.ty.qualifiers().is_empty() && specifiers.storage == Storage::None;
                if declarator.name.is_some() {
                    error!(self, declarator.location, "parameter {} has type 'void'", self.quote(declarator.name));
                } else if !is_alone || !is_plain {
                    error!(self, specifiers.location, "'void' must be the only parameter, and unqualified");
                }
            } else {
                parameters.locals.push(self.add_parameter(specifiers.storage, &declarator, ahead));
            }
            if !self.eat(TokenKind::Comma) {
                return Ok(());
            }
        }
    }
}
