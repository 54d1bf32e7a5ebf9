//! `enum` specifiers.

use super::attribute::TypeFlags;
use super::keyword::Keyword;
use super::placement::Subject;
use crate::parser::{Parse, Parser};
use crate::scope::Entity;
use crate::state::{Enumerator, EnumeratorId, Holder};
use crate::tree::{Annotated, DeclFlags, EnumId};
use crate::types::{Enum, Integer, Type, TypeKind};
use gantry_preprocess::{Edition, TokenKind};
use gantry_source::{Location, Name};

const WIDEST: Integer = Integer { bits: 128, is_signed: true };

impl Parser<'_, '_> {
    pub(super) fn enum_specifier(&mut self) -> Parse<Type> {
        let mut location = self.advance();
        let mut attributes = self.attributes()?;
        let tag = self.at_identifier();
        if tag.is_some() {
            location = self.advance();
        }
        let fixed = self.enum_type_specifier()?;
        let is_definition = self.at(TokenKind::LeftBrace);
        if tag.is_none() && !is_definition {
            return Err(self.expected("a tag or '{'"));
        }
        if fixed.is_some() && !is_definition && !self.at(TokenKind::Semicolon) {
            error!(self, location, "an 'enum' with an underlying type needs its enumerators, unless it stands alone");
        }
        let is_declaration = is_definition || fixed.is_some();
        self.check_placement(
            attributes.restricted,
            if is_declaration { Subject::Tag } else { Subject::Other },
            location,
        );
        let is_enum = |parser: &Self, ty| matches!(parser.types().kind(ty), TypeKind::Enum(_));
        let earlier = self.find_tag(tag, is_declaration, "enum", is_enum, location);
        let ty = match earlier {
            Some(Type::INVALID) => self.declare_enum(None, fixed, location),
            Some(ty) => ty,
            None => self.declare_enum(tag, fixed, location),
        };
        let TypeKind::Enum(id) = self.types().kind(ty) else { return Ok(ty) };
        let definition = &self.types().enums[id];
        let was_fixed = definition.has_fixed_type.then_some(definition.underlying);
        if is_declaration && was_fixed != fixed.map(|fixed| self.types().plain(fixed)) {
            error!(self, location, "{} is declared again with another underlying type", self.show(ty));
        }
        self.tags.note_specifier(!is_declaration && earlier.is_some());
        if !is_definition {
            if earlier.is_none() && fixed.is_none() {
                self.extension(location, "forward references to 'enum' types");
            }
            return Ok(ty);
        }
        if !self.types().enums[id].enumerators.is_empty() {
            return self.redefined_enum(id, ty, location);
        }
        if self.tags.is_open(ty) {
            error!(self, location, "redefinition of {} within its own definition", self.show(ty));
        }
        self.tags.open(ty);
        let enumerators = self.enumerator_list(id, ty, false);
        self.tags.close();
        let enumerators = enumerators?;
        while self.keyword() == Keyword::Attribute {
            self.attribute_specifier(&mut attributes)?;
        }
        self.written_attributes.give(Holder::Enum(id), attributes.names);
        self.annotate(Annotated::Enum(id), &attributes);
        if was_fixed.is_none() {
            let is_packed = self.options.short_enums || attributes.type_flags.contains(TypeFlags::PACKED);
            let mode = attributes.rare.and_then(|rare| rare.mode);
            self.complete_enum(id, ty, &enumerators, is_packed, mode, location);
        }
        Ok(ty)
    }

    /// C23's `: type`.
    fn enum_type_specifier(&mut self) -> Parse<Option<Type>> {
        if !self.at(TokenKind::Colon) {
            return Ok(None);
        }
        let next = self.peek();
        if !self.starts_specifiers(next) {
            return Ok(None);
        }
        let location = self.advance();
        self.since(Edition::C23, location, "an 'enum' with an underlying type");
        let ty = self.required_specifiers("a type")?.ty.unqualified();
        if matches!(self.types().kind(ty), TypeKind::Int(_)) {
            return Ok(Some(ty));
        }
        if !self.types().is_invalid(ty) {
            error!(self, location, "{} cannot be the underlying type of an 'enum'", self.show(ty));
        }
        Ok(Some(Type::INT))
    }

    fn declare_enum(&mut self, tag: Option<Name>, fixed: Option<Type>, location: Location) -> Type {
        let has_fixed_type = fixed.is_some();
        let ty = self.unit.types.add_enum(Enum {
            tag,
            location,
            underlying: Type::UNSIGNED,
            is_complete: has_fixed_type,
            has_fixed_type,
            enumerators: Vec::new(),
        });
        if let (Some(fixed), TypeKind::Enum(id)) = (fixed, self.types().kind(ty)) {
            self.unit.types.set_underlying(id, ty, fixed);
        }
        if let Some(tag) = tag {
            self.bind_tag(tag, ty, location);
        }
        ty
    }

    /// C23 allows a second definition that says the same.
    fn redefined_enum(&mut self, id: EnumId, ty: Type, location: Location) -> Parse<Type> {
        let first = std::mem::take(&mut self.unit.types.enums[id].enumerators);
        self.enumerator_list(id, ty, true)?;
        let mut second = std::mem::replace(&mut self.unit.types.enums[id].enumerators, first.clone());
        let mut first = first;
        first.sort();
        second.sort();
        if self.edition() < Edition::C23 || first != second {
            self.report_clash(location, format!("redefinition of {}", self.show(ty)), self.types().enums[id].location);
        }
        Ok(ty)
    }

    /// Reads from `{` to `}`, and gives the indices of the enumerators.
    fn enumerator_list(&mut self, id: EnumId, ty: Type, is_repeat: bool) -> Parse<Vec<EnumeratorId>> {
        self.advance();
        self.cursor.enter_list();
        let fixed = self.types().enums[id].has_fixed_type.then_some(ty);
        let mut indices = Vec::new();
        let (mut next, mut next_type) = (0i128, Type::INT);
        loop {
            let (name, location) = self.identifier()?;
            let attributes = self.attributes()?;
            self.check_placement(attributes.restricted, Subject::Name, location);
            let is_deprecated = attributes.flags.contains(DeclFlags::DEPRECATED);
            if self.eat(TokenKind::Equal) {
                let given = self.constant_expression("the value of an enumerator")?;
                (next, next_type) = given.map_or((next, next_type), |(value, ty)| (value as i128, ty));
            } else if fixed.is_none() && !self.holds(next_type, next) {
                self.report_enumerator_overflow(name, next_type, location);
            }
            next_type = self.enumerator_type(name, next, next_type, fixed, location);
            self.unit.types.enums[id].enumerators.push((name, next));
            if !is_repeat {
                let enumerator = Enumerator { value: next as u128, ty: next_type, is_deprecated, enumeration: ty };
                let index = self.tags.add_enumerator(enumerator);
                indices.push(index);
                self.declare(name, Entity::Enumerator(index), location);
            }
            next = next.wrapping_add(1);
            if !self.eat(TokenKind::Comma) {
                break;
            }
            if self.at(TokenKind::RightBrace) {
                self.since(Edition::C99, self.previous_location(), "a comma at the end of an enumerator list");
                break;
            }
        }
        if !self.at(TokenKind::RightBrace) {
            return Err(self.expected("',' or '}'"));
        }
        self.cursor.leave_list();
        self.tags.note_specifier(false);
        self.advance();
        Ok(indices)
    }

    /// C23 goes on to a wider type of the same signedness, while there is one.
    fn report_enumerator_overflow(&mut self, name: Name, ty: Type, location: Location) {
        if self.edition() < Edition::C23 || self.types().size(ty) >= 8 {
            warning!(self, REQUIRED, location, "the value of {} overflows {}", self.quote(name), self.show(ty));
        }
    }

    fn holds(&self, ty: Type, value: i128) -> bool {
        self.types().integer(ty).is_some_and(|integer| integer.holds(value as u128, WIDEST))
    }

    /// The type that an enumerator has until its list ends (C23 6.7.3.3).
    fn enumerator_type(&mut self, name: Name, value: i128, given: Type, fixed: Option<Type>, at: Location) -> Type {
        if let Some(fixed) = fixed {
            if !self.holds(fixed, value) {
                error!(
                    self,
                    at,
                    "the value {value} of {} is outside the range of its underlying type",
                    self.quote(name)
                );
            }
            return fixed;
        }
        if !self.holds(Type::INT, value) {
            self.since(Edition::C23, at, "an enumerator outside the range of 'int'");
        }
        let wider = self.types().integer_of_size(8, self.types().is_signed(given)).unwrap_or(given);
        let candidates = [Type::INT, self.types().promoted(given), wider, Type::UNSIGNED_LONG_LONG];
        candidates.into_iter().find(|&ty| self.holds(ty, value)).unwrap_or(Type::INT128)
    }

    fn complete_enum(
        &mut self,
        id: EnumId,
        ty: Type,
        indices: &[EnumeratorId],
        is_packed: bool,
        mode: Option<Name>,
        at: Location,
    ) {
        let values = || self.types().enums[id].enumerators.iter().map(|&(_, value)| value);
        let (lowest, highest) = (values().min().unwrap_or(0), values().max().unwrap_or(0));
        let holds_all = |ty: &Type| self.holds(*ty, lowest) && self.holds(*ty, highest);
        let sizes = [1, 2, 4, 8].into_iter().filter(|&size| is_packed || size >= 4);
        let are_all_int = holds_all(&Type::INT);
        let is_signed = lowest < 0 || (self.types().model.enums_are_signed && are_all_int && !is_packed);
        let fitting = sizes.filter_map(|size| self.types().integer_of_size(size, is_signed)).find(holds_all);
        let mut underlying = fitting.unwrap_or_else(|| {
            error!(self, at, "the values of the enumeration exceed the range of the largest integer type");
            Type::LONG_LONG
        });
        if let Some(mode) = mode {
            underlying = Some(self.type_in_mode(underlying, mode, at))
                .filter(|&ty| self.types().is_integer(ty))
                .unwrap_or(underlying);
        }
        self.unit.types.set_underlying(id, ty, underlying);
        self.unit.types.enums[id].is_complete = true;
        let retypes_all = !are_all_int && self.edition() >= Edition::C23;
        for &index in indices {
            let enumerator = &mut self.tags[index];
            if retypes_all || enumerator.ty != Type::INT {
                enumerator.ty = ty;
            }
        }
    }
}
