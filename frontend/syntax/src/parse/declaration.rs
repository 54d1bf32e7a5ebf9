//! Declarations, at file scope and in blocks.

use super::declarator::{Declarator, Naming};
use super::keyword::Keyword;
use super::placement::{Restricted, Subject};
use super::specifiers::{Specifiers, Storage, TypeSource};
use crate::parser::{Parse, Parser, truncate};
use crate::scope::Entity;
use crate::state::SizeMark;
use crate::tree::{DeclFlags, ExprId, StmtKind, TranslationUnit};
use crate::types::Qualifiers;
use gantry_preprocess::{Edition, TokenKind};

impl Parser<'_, '_> {
    pub(crate) fn translation_unit(mut self) -> TranslationUnit {
        self.unit.types.tags_make_compatible = self.edition() >= Edition::C23;
        self.declare_predefined_types();
        self.advance();
        if self.at(TokenKind::End) {
            self.extension(self.token().location, "an empty translation unit");
        }
        while !self.is_finished() {
            self.recovering(Self::external_declaration);
            self.blocks.forget_locals();
            self.sizes.forget_all();
            if self.has_optional_warnings() {
                self.lint_notes = Default::default();
            }
        }
        self.finish_unit();
        self.report_misplaced_annotations();
        self.unit
    }

    fn external_declaration(&mut self) -> Parse<()> {
        let location = self.token().location;
        match (self.token().kind, self.keyword()) {
            (_, Keyword::Extension) => self.as_extension(Self::external_declaration),
            (_, Keyword::Asm) => {
                let text = self.simple_asm()?;
                self.check_order_of_asm(&text, location);
                self.unit.file_scope_asm.push((text, location));
                self.expect(TokenKind::Semicolon).map(drop)
            }
            (TokenKind::Semicolon, _) => {
                self.advance();
                self.extension(location, "an extra ';' outside a function");
                Ok(())
            }
            (TokenKind::Pragma, _) => self.openmp_declaration(),
            (TokenKind::RightBrace, _) => {
                self.syntax_error(location, "'}' has no matching '{'".to_owned());
                self.advance();
                Ok(())
            }
            _ => self.declaration(),
        }
    }

    /// A declaration or a function definition.
    pub(super) fn declaration(&mut self) -> Parse<()> {
        if self.keyword() == Keyword::StaticAssert {
            self.function.leading_attributes = None;
            return self.static_assertion();
        }
        let (start, sizes) = (self.mark(), self.sizes.mark());
        let specifiers = self.declaration_specifiers()?;
        if self.at(TokenKind::Semicolon) {
            self.check_empty_declaration(&specifiers);
            self.annotate_tag(specifiers.ty, &specifiers.attributes);
            self.emit_sizes(sizes);
            self.advance();
            return Ok(());
        }
        let mut declarator = self.declarator(&specifiers, Naming::Required)?;
        if declarator.parameters.is_some()
            && (self.at(TokenKind::LeftBrace) || self.at_parameter_declaration(&declarator))
        {
            self.report_discouraged_type(&specifiers, DeclFlags::empty());
            self.check_implicit_int(&specifiers, declarator.name, declarator.location);
            if specifiers.source == TypeSource::Deduced {
                error!(self, specifiers.location, "only the type of a variable can be deduced");
            }
            return self.function_definition(specifiers.storage, declarator, start);
        }
        loop {
            self.emit_sizes(sizes);
            self.init_declarator(&specifiers, declarator)?;
            if !self.eat(TokenKind::Comma) {
                break;
            }
            if specifiers.source == TypeSource::Deduced {
                error!(
                    self,
                    self.previous_location(),
                    "a declaration with a deduced type may declare only one variable"
                );
            }
            declarator = self.declarator(&specifiers, Naming::Required)?;
        }
        // Most declarations are prototypes, whose parameters nothing refers to.
        if self.scopes.depth() == 0 && self.unit.exprs.len() == start.exprs {
            truncate(&mut self.unit.locals, start.locals);
        }
        if !self.at(TokenKind::Semicolon) && !self.token().starts_line() && !self.at(TokenKind::RightBrace) {
            return Err(self.expected("',' or ';'"));
        }
        self.expect(TokenKind::Semicolon).map(drop)
    }

    fn at_parameter_declaration(&self, declarator: &Declarator) -> bool {
        declarator.parameters.as_ref().is_some_and(|list| !list.identifiers.is_empty()) && self.at_type_name()
    }

    fn check_empty_declaration(&mut self, specifiers: &Specifiers) {
        let Specifiers { ty, storage, source, location, ref attributes, .. } = *specifiers;
        let has_storage = storage != Storage::None || attributes.flags.contains(DeclFlags::THREAD_LOCAL);
        let is_bare = source == TypeSource::Missing && !has_storage && ty.qualifiers().is_empty();
        let has_function_specifier = attributes.restricted.contains(Restricted::_NORETURN);
        if has_function_specifier || attributes.flags.intersects(DeclFlags::INLINE | DeclFlags::CONSTEXPR) {
            return error!(self, location, "'inline', '_Noreturn' or 'constexpr' in a declaration of nothing");
        }
        if is_bare {
            return self.null_statement_attributes(attributes.restricted, location);
        }
        self.check_placement(attributes.restricted, Subject::Other, location);
        match source {
            _ if matches!(storage, Storage::Auto | Storage::Register) && self.scopes.depth() == 0 => {
                error!(self, location, "'auto' or 'register' in a declaration of nothing at file scope");
            }
            _ if self.types().is_invalid(ty) => {}
            TypeSource::Tagged if self.types().record(ty).is_some_and(|record| record.tag.is_none()) => {
                warning!(self, REQUIRED, location, "an unnamed struct or union that declares nothing");
            }
            TypeSource::Tagged if self.tags.latest_was_reference() && self.types().record(ty).is_some() => {
                warning!(self, REQUIRED, location, "with other specifiers, this does not declare the tag again");
            }
            TypeSource::Tagged if self.tags.latest_was_reference() => {
                self.extension(location, "declaring an 'enum' again")
            }
            TypeSource::Tagged if has_storage => {
                warning!(self, PLAIN, location, "useless storage class in a declaration of a tag alone");
            }
            TypeSource::Tagged => {}
            _ => warning!(self, REQUIRED, location, "the declaration does not declare anything"),
        }
    }

    /// Evaluates, at this point of a block, the array lengths that have been read since `first`.
    #[inline]
    pub(super) fn emit_sizes(&mut self, first: SizeMark) {
        if self.sizes.has_any_since(first) && self.function.id.is_some() {
            for size in self.sizes.take_since(first) {
                self.emit(StmtKind::Expr(size), self.location_of(size));
            }
        }
    }

    fn init_declarator(&mut self, specifiers: &Specifiers, mut declarator: Declarator) -> Parse<()> {
        self.report_discouraged_type(specifiers, declarator.attributes.flags);
        self.check_implicit_int(specifiers, declarator.name, declarator.location);
        self.drop_parameters(&mut declarator);
        let has_initializer = self.eat(TokenKind::Equal);
        let mut value = None;
        if specifiers.source == TypeSource::Deduced {
            value = self.deduce_type(specifiers, &mut declarator, has_initializer)?;
        }
        if declarator.attributes.flags.contains(DeclFlags::CONSTEXPR) {
            declarator.ty = self.unit.types.qualified(declarator.ty, Qualifiers::CONST);
        }
        match self.declare_name(specifiers.storage, &declarator, has_initializer) {
            Some(Entity::Global(id)) if has_initializer => self.initialize_global(id, value),
            Some(Entity::Local(id)) => {
                let result = if has_initializer { self.initialize_local(id, value) } else { Ok(()) };
                self.finish_local(id, &declarator);
                result
            }
            _ if has_initializer && value.is_none() => self.skip_initializer(),
            _ => Ok(()),
        }
    }

    /// Reads the initializer before its variable is declared, and gives it.
    fn deduce_type(
        &mut self,
        specifiers: &Specifiers,
        declarator: &mut Declarator,
        has_initializer: bool,
    ) -> Parse<Option<ExprId>> {
        if !has_initializer || declarator.ty != specifiers.ty {
            error!(self, declarator.location, "a deduced type needs a plain name and an initializer");
            return Ok(None);
        }
        let is_static = self.scopes.depth() == 0 || specifiers.storage == Storage::Static;
        let value = self.with_static_initializer(is_static, Self::value_expression)?;
        declarator.ty = self.qualify(self.type_of(value), specifiers.ty.qualifiers(), declarator.location);
        Ok(Some(value))
    }

    pub(super) fn static_assertion(&mut self) -> Parse<()> {
        let location = self.advance();
        self.since(Edition::C11, location, "'_Static_assert'");
        self.expect(TokenKind::LeftParen)?;
        let value = self.constant_expression("the expression of a static assertion")?;
        let message = if self.eat(TokenKind::Comma) { format!(": {}", self.string_text()?) } else { String::new() };
        if message.is_empty() {
            self.since(Edition::C23, location, "'_Static_assert' without a message");
        }
        self.expect(TokenKind::RightParen)?;
        if let Some((0, _)) = value {
            error!(self, location, "static assertion failed{message}");
        }
        self.expect(TokenKind::Semicolon).map(drop)
    }
}
