//! Function definitions.

use super::declarator::{Declarator, Naming};
use super::parameters::Parameters;
use super::specifiers::Storage;
use crate::check::FunctionState;
use crate::parser::{Mark, Parse, Parser};
use crate::scope::Entity;
use crate::tree::{Body, BodyFlags, DeclFlags, Definition, GlobalId, LocalId};
use crate::types::Type;
use gantry_preprocess::{Edition, TokenKind};
use gantry_source::Location;

impl Parser<'_, '_> {
    pub(super) fn function_definition(
        &mut self,
        storage: Storage,
        mut declarator: Declarator,
        start: Mark,
    ) -> Parse<()> {
        let parameters = declarator.parameters.take().unwrap_or_default();
        let is_nested = self.function.id.is_some();
        let id = match is_nested {
            true => self.declare_nested_function(storage, &declarator),
            false => self.define_function(storage, &declarator),
        };
        if self.unit[id].flags.contains(DeclFlags::KEEPS_VECTORS) {
            error!(self, declarator.location, "defining a function with 'aarch64_vector_pcs' is not supported");
        }
        let mut own =
            FunctionState::new(Some(id), self.types().signature(declarator.ty), start.locals, self.unit.labels.len());
        own.landings = self.function.landings.for_nested_function();
        let outer = std::mem::replace(&mut self.function, own);
        let body = self.nested(|parser| parser.function_body(id, *parameters, declarator.location));
        let own = std::mem::replace(&mut self.function, outer);
        self.function.landings.note_uses_by(own.landings);
        self.function.skip_labels_to(self.unit.labels.len());
        let mut body = body?;
        if is_nested {
            self.capture_outer_locals(id, &mut body, start.exprs);
        }
        self.unit[id].definition = Definition::Function(Box::new(body));
        self.references.finish_function(id, start.references);
        Ok(())
    }

    fn function_body(&mut self, id: GlobalId, mut list: Parameters, location: Location) -> Parse<Body> {
        let start = self.start_block(self.token().location);
        self.function.depth = self.scopes.depth();
        let first_statement = self.unit.stmts.len();
        if list.has_unspecified_length {
            error!(self, location, "'[*]' is not allowed in a function definition");
        }
        for binding in &list.other_bindings {
            self.scopes.bind(binding.name, binding.entity, binding.location);
        }
        for &local in &list.locals {
            if let Some(name) = self.unit[local].name {
                self.scopes.bind(name, Entity::Local(local), self.unit[local].location);
            }
        }
        let sizes = self.sizes.mark();
        list.sizes.drain(..).for_each(|size| self.sizes.add(size));
        list.temporaries.drain(..).for_each(|local| self.blocks.add_local(local));
        let parameters = if list.has_prototype { list.locals } else { self.old_style_parameters(&list, location)? };
        self.emit_sizes(sizes);
        let passed_types = self.passed_types(id, &parameters, list.has_prototype);
        self.check_parameters(id, &parameters);
        self.block_items(false)?;
        self.finish_landings();
        let block = self.finish_block(start);
        self.check_labels();
        if self.is_main(id) && self.types().plain(self.function.result) == Type::INT {
            self.function.flags |= BodyFlags::RETURNS_ZERO;
        }
        if let Some(warning) = self.lint().check_end_of_function(id, block) {
            self.warn_if_emitted(warning);
        }
        if self.has_optional_warnings() && !self.has_errors() {
            self.lint().check_function(id, block, first_statement);
        }
        Ok(Body {
            parameters,
            passed_types,
            block,
            locals: self.function.first_local..self.unit.locals.len(),
            labels: self.function.first_label..self.unit.labels.len(),
            address_taken_labels: std::mem::take(&mut self.function.address_taken_labels),
            flags: self.function.flags,
        })
    }

    /// Reads the declarations between an identifier list and the body.
    fn old_style_parameters(&mut self, list: &Parameters, location: Location) -> Parse<Vec<LocalId>> {
        warning!(self, OLD_STYLE_DEFINITION, location, "old-style function definition");
        if self.edition() >= Edition::C23 {
            self.extension(location, "old-style function definitions since C23");
        }
        while !self.at(TokenKind::LeftBrace) {
            let specifiers = self.required_specifiers("'{'")?;
            if self.at(TokenKind::Semicolon) {
                warning!(self, REQUIRED, specifiers.location, "the declaration does not declare a parameter");
            }
            while !self.at(TokenKind::Semicolon) {
                let declarator = self.declarator(&specifiers, Naming::Optional)?;
                self.check_implicit_int(&specifiers, declarator.name, declarator.location);
                if !list.identifiers.iter().any(|&(name, _)| Some(name) == declarator.name) {
                    error!(
                        self,
                        declarator.location,
                        "{} is not in the list of parameters",
                        self.quote(declarator.name)
                    );
                }
                self.declare_parameter(specifiers.storage, &declarator);
                if !self.eat(TokenKind::Comma) {
                    break;
                }
            }
            self.expect(TokenKind::Semicolon)?;
        }
        let mut parameters = Vec::new();
        for &(name, location) in &list.identifiers {
            let local = match self.scopes.ordinary_here(name).map(|binding| binding.entity) {
                Some(Entity::Local(local)) => local,
                _ => {
                    self.report_implicit_int(Some(name), location);
                    let attributes = Default::default();
                    let declarator =
                        Declarator { name: Some(name), location, ty: Type::INT, attributes, parameters: None };
                    self.declare_parameter(Storage::None, &declarator)
                }
            };
            if parameters.contains(&local) {
                error!(self, location, "two parameters are named {}", self.quote(name));
            }
            parameters.push(local);
        }
        Ok(parameters)
    }

    /// An old-style definition gets promoted arguments, unless a prototype came before it.
    fn passed_types(&mut self, id: GlobalId, parameters: &[LocalId], has_prototype: bool) -> Vec<Type> {
        let declared: Vec<Type> = parameters.iter().map(|&local| self.unit[local].ty.unqualified()).collect();
        if has_prototype {
            return declared;
        }
        let promoted = declared.iter().map(|&ty| self.types().promoted_argument(ty)).collect();
        let prototype = self.types().signature(self.unit[id].ty).filter(|signature| signature.has_prototype);
        let Some(prototype) = prototype.map(|signature| signature.parameters.to_vec()) else { return promoted };
        if prototype.len() != parameters.len() {
            error!(self, self.unit[id].location, "the number of parameters does not match the earlier prototype");
            return promoted;
        }
        for (index, &wanted) in prototype.iter().enumerate() {
            let is_wanted = |ty| self.types().are_compatible_unqualified(ty, wanted);
            if is_wanted(promoted[index]) {
                continue;
            }
            if is_wanted(declared[index]) {
                let location = self.unit[parameters[index]].location;
                self.extension(location, "an old-style parameter that matches its prototype only before promotion");
            } else {
                let local = &self.unit[parameters[index]];
                error!(
                    self,
                    local.location,
                    "parameter {} does not match the earlier prototype",
                    self.quote(local.name)
                );
            }
        }
        prototype
    }
}
