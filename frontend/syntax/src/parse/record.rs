//! `struct` and `union` specifiers.

use super::attribute::{AttributeSet, TypeFlags};
use super::declarator::{Declarator, Naming};
use super::keyword::Keyword;
use super::placement::Subject;
use super::specifiers::{Specifiers, Storage, TypeSource};
use crate::parser::{Parse, Parser};
use crate::scope::Entity;
use crate::state::Holder;
use crate::tree::{Annotated, DeclFlags};
use crate::types::{LayoutRules, Member, Record, Type, TypeKind};
use gantry_preprocess::{Edition, TokenKind};
use gantry_source::{Location, Name};
use gantry_targets::BitFieldStyle;

impl Parser<'_, '_> {
    /// If `is_alone`, nothing came before it, so that `struct tag;` declares a new type.
    pub(super) fn record_specifier(&mut self, is_alone: bool) -> Parse<Type> {
        let is_union = self.keyword() == Keyword::Union;
        let mut location = self.advance();
        let mut attributes = self.attributes()?;
        let tag = self.at_identifier();
        if tag.is_some() {
            location = self.advance();
        } else if !self.at(TokenKind::LeftBrace) {
            return Err(self.expected("a tag or '{'"));
        }
        let is_definition = self.at(TokenKind::LeftBrace);
        let only_here = is_definition || (is_alone && self.at(TokenKind::Semicolon));
        let keyword = if is_union { "union" } else { "struct" };
        let is_right_kind = |parser: &Self, ty| parser.types().record(ty).is_some_and(|it| it.is_union == is_union);
        let earlier = self.find_tag(tag, only_here, keyword, is_right_kind, location);
        self.check_placement(attributes.restricted, if only_here { Subject::Tag } else { Subject::Other }, location);
        if !is_definition {
            self.tags.note_specifier(!only_here && earlier.is_some());
            return Ok(earlier.unwrap_or_else(|| self.declare_record(tag, is_union, true, location)));
        }
        let is_open = |ty: &Type| !self.types().is_complete(*ty) && !self.tags.is_open(*ty);
        let ty =
            earlier.filter(is_open).unwrap_or_else(|| self.declare_record(tag, is_union, earlier.is_none(), location));
        self.tags.open(ty);
        let result = self.record_body(ty, &mut attributes, location);
        self.tags.close();
        self.tags.note_specifier(false);
        result?;
        Ok(earlier.filter(|&earlier| earlier != ty).map_or(ty, |earlier| self.redefined_record(earlier, ty, location)))
    }

    /// The type that a tag names, which is reported and invalid if it is of another kind than `keyword`.
    pub(super) fn find_tag(
        &mut self,
        tag: Option<Name>,
        only_here: bool,
        keyword: &str,
        is_right_kind: impl Fn(&Self, Type) -> bool,
        location: Location,
    ) -> Option<Type> {
        let ty = self.scopes.tag(tag?, only_here)?;
        if !is_right_kind(self, ty) {
            error!(self, location, "{} is not a tag of '{keyword}': it names {}", self.quote(tag), self.show(ty));
            return Some(Type::INVALID);
        }
        Some(ty)
    }

    fn declare_record(&mut self, tag: Option<Name>, is_union: bool, binds_tag: bool, location: Location) -> Type {
        let ty = self.unit.types.add_record(Record::incomplete(tag, is_union, location));
        if let Some(tag) = tag.filter(|_| binds_tag) {
            self.bind_tag(tag, ty, location);
        }
        ty
    }

    pub(super) fn bind_tag(&mut self, tag: Name, ty: Type, location: Location) {
        if self.surroundings.is_prototype() && self.edition() < Edition::C23 {
            let shown = self.show(ty);
            warning!(
                self,
                PLAIN,
                location,
                "{shown} is declared inside a parameter list, and is not visible outside it"
            );
        }
        self.scopes.bind(tag, Entity::Tag(ty), location);
    }

    /// C23 allows a second definition that says the same.
    fn redefined_record(&mut self, earlier: Type, again: Type, location: Location) -> Type {
        if let (TypeKind::Record(first), TypeKind::Record(second)) =
            (self.types().kind(earlier), self.types().kind(again))
            && !(self.edition() >= Edition::C23 && self.types().records_match(first, second))
        {
            let message = format!("redefinition of {}", self.show(earlier));
            self.report_clash(location, message, self.types().records[first].location);
        }
        earlier
    }

    fn record_body(&mut self, ty: Type, attributes: &mut AttributeSet, location: Location) -> Parse<()> {
        self.advance();
        let mut members = Vec::new();
        while !self.at(TokenKind::RightBrace) && !self.is_finished() {
            self.recovering(|parser| parser.member_declaration(&mut members));
        }
        // A pragma after the brace is read along with it.
        let (alignment_limit, style) = (self.pragmas.pack, self.pragmas.microsoft_bit_fields);
        self.expect(TokenKind::RightBrace)?;
        while matches!(self.keyword(), Keyword::Attribute) {
            self.attribute_specifier(attributes)?;
        }
        let flags = attributes.type_flags;
        let is_microsoft = style.unwrap_or(self.types().model.bit_fields == BitFieldStyle::Microsoft);
        let rules = LayoutRules {
            is_union: self.types().record(ty).is_some_and(|record| record.is_union),
            is_microsoft: flags.contains(TypeFlags::MICROSOFT_STRUCT)
                || is_microsoft && !flags.contains(TypeFlags::GCC_STRUCT),
            is_packed: flags.contains(TypeFlags::PACKED),
            alignment_limit,
            alignment: attributes.alignment,
        };
        self.complete_record(ty, &members, &rules, location);
        if let TypeKind::Record(id) = self.types().kind(ty) {
            self.written_attributes.give(Holder::Record(id), attributes.names);
            self.annotate(Annotated::Record(id), attributes);
        }
        if flags.contains(TypeFlags::MAY_ALIAS) {
            self.unit.types.set_may_alias(ty);
        }
        if flags.contains(TypeFlags::TRANSPARENT_UNION) {
            self.make_transparent(ty, location);
        }
        Ok(())
    }

    fn member_declaration(&mut self, members: &mut Vec<Member>) -> Parse<()> {
        match self.keyword() {
            Keyword::Extension => return self.as_extension(|parser| parser.member_declaration(members)),
            Keyword::StaticAssert => return self.static_assertion(),
            _ if self.at(TokenKind::Semicolon) => {
                let location = self.advance();
                self.extension(location, "an extra ';' among members");
                return Ok(());
            }
            _ => {}
        }
        let specifiers = self.required_specifiers("a member")?;
        let not_for_members = DeclFlags::INLINE | DeclFlags::THREAD_LOCAL | DeclFlags::CONSTEXPR;
        if specifiers.storage != Storage::None || specifiers.attributes.flags.intersects(not_for_members) {
            error!(self, specifiers.location, "a member cannot have a storage class or 'inline'");
        }
        if self.at(TokenKind::Semicolon) {
            members.extend(self.anonymous_member(&specifiers));
        } else {
            members.push(self.member_declarator(&specifiers)?);
            while self.eat(TokenKind::Comma) {
                members.push(self.member_declarator(&specifiers)?);
            }
        }
        if self.at(TokenKind::RightBrace) {
            warning!(self, REQUIRED, self.previous_location(), "no ';' after the last member");
            return Ok(());
        }
        self.expect(TokenKind::Semicolon).map(drop)
    }

    fn anonymous_member(&mut self, specifiers: &Specifiers) -> Option<Member> {
        let Specifiers { ty, location, .. } = *specifiers;
        let allows_any_record = self.options.microsoft_extensions.unwrap_or(self.target.microsoft_extensions);
        let is_member = self.types().record(ty).is_some_and(|record| {
            allows_any_record || (record.tag.is_none() && specifiers.source == TypeSource::Tagged)
        });
        if !is_member {
            warning!(self, REQUIRED, location, "the declaration does not declare a member");
            return None;
        }
        self.since(Edition::C11, location, "anonymous structures and unions");
        let attributes = specifiers.attributes.clone();
        Some(self.member(&Declarator { name: None, location, ty, attributes, parameters: None }, None))
    }

    fn member_declarator(&mut self, specifiers: &Specifiers) -> Parse<Member> {
        let naming = if self.at(TokenKind::Colon) { Naming::Forbidden } else { Naming::Required };
        let mut declarator = self.declarator(specifiers, naming)?;
        self.check_implicit_int(specifiers, declarator.name, declarator.location);
        let mut width = None;
        if self.eat(TokenKind::Colon) {
            width = Some(self.constant_expression("the width of a bit-field")?.map_or(1, |(width, _)| width));
            self.more_attributes(&mut declarator.attributes)?;
        }
        Ok(self.member(&declarator, width))
    }
}
