//! Declaration specifiers.

use super::attribute::{AttributeSet, TypeFlags};
use super::keyword::Keyword;
use super::placement::Restricted;
use crate::parser::{Parse, Parser};
use crate::scope::Entity;
use crate::tree::DeclFlags;
use crate::types::{FloatKind, Qualifiers, Type, TypeKind};
use gantry_preprocess::{Edition, Token, TokenKind};
use gantry_source::{Location, Name};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Storage {
    None,
    Typedef,
    Extern,
    Static,
    Auto,
    Register,
}

/// How the specifiers gave their type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TypeSource {
    /// They did not, so it is `int`.
    Missing,
    /// `auto` or `__auto_type`: the initializer gives it.
    Deduced,
    Keywords,
    Named,
    /// `struct`, `union` or `enum`.
    Tagged,
}

pub(super) struct Specifiers {
    pub ty: Type,
    pub source: TypeSource,
    pub storage: Storage,
    /// With `inline`, `_Noreturn`, `_Thread_local`, `constexpr` and `_Alignas`.
    pub attributes: AttributeSet,
    pub location: Location,
    /// The `deprecated` or `unavailable` typedef that gave the type.
    discouraged: Option<TypedefUse>,
}

#[derive(Clone, Copy)]
struct TypedefUse {
    name: Name,
    ty: Type,
    location: Location,
}

/// The type specifiers read so far.
#[derive(Default)]
struct Words {
    base: Option<(Type, TypeSource)>,
    shorts: u8,
    longs: u8,
    is_signed: Option<bool>,
    is_complex: bool,
    is_repeated: bool,
}

impl Words {
    fn is_empty(&self) -> bool {
        self.base.is_none() && self.shorts == 0 && self.longs == 0 && self.is_signed.is_none() && !self.is_complex
    }

    fn set_base(&mut self, ty: Type, source: TypeSource) {
        self.is_repeated |= self.base.replace((ty, source)).is_some();
    }

    /// Takes a keyword that is a whole specifier, and says whether it was one.
    #[inline]
    fn add(&mut self, keyword: Keyword) -> bool {
        match keyword {
            Keyword::Void => self.set_base(Type::VOID, TypeSource::Keywords),
            Keyword::Bool => self.set_base(Type::BOOL, TypeSource::Keywords),
            Keyword::Char => self.set_base(Type::CHAR, TypeSource::Keywords),
            Keyword::Int => self.set_base(Type::INT, TypeSource::Keywords),
            Keyword::Int128 => self.set_base(Type::INT128, TypeSource::Keywords),
            Keyword::Float(kind) => self.set_base(Type::of_float(kind), TypeSource::Keywords),
            Keyword::AutoType => self.set_base(Type::INT, TypeSource::Deduced),
            Keyword::Short => self.shorts = self.shorts.saturating_add(1),
            Keyword::Long => self.longs = self.longs.saturating_add(1),
            Keyword::Int64 => self.longs = self.longs.saturating_add(2),
            Keyword::Signed | Keyword::Unsigned => {
                self.is_repeated |= self.is_signed.replace(keyword == Keyword::Signed).is_some();
            }
            Keyword::Complex => self.is_repeated |= std::mem::replace(&mut self.is_complex, true),
            _ => return false,
        }
        true
    }
}

impl Parser<'_, '_> {
    #[inline]
    pub(super) fn starts_specifiers(&self, token: Token) -> bool {
        match Keyword::of(token) {
            Keyword::None => token.kind == TokenKind::Identifier && self.scopes.typedef(token.name()).is_some(),
            keyword => keyword.starts_type() || keyword.is_storage(),
        }
    }

    /// A storage class counts, since a compound literal may have one.
    #[inline]
    pub(crate) fn at_type_name(&self) -> bool {
        self.starts_specifiers(self.token())
    }

    #[inline]
    pub(super) fn at_declaration(&mut self) -> bool {
        self.at_type_name() || self.keyword() == Keyword::StaticAssert || self.at_unknown_type_name(false)
    }

    /// Whether an undeclared identifier stands where only a type can. Where `is_declaration`, no expression can.
    #[inline]
    fn at_unknown_type_name(&mut self, is_declaration: bool) -> bool {
        let Some(name) = self.at_identifier() else { return false };
        if self.scopes.ordinary(name).is_some() && !is_declaration {
            return false;
        }
        let next = self.peek();
        match (next.kind, Keyword::of(next)) {
            (TokenKind::Identifier, keyword) => {
                matches!(keyword, Keyword::None | Keyword::Qualifier(_))
                    || keyword.starts_type() && keyword != Keyword::Attribute
            }
            (kind, _) => kind == TokenKind::Star,
        }
    }

    pub(super) fn specifiers(&mut self) -> Parse<Specifiers> {
        let specifiers = self.declaration_specifiers()?;
        self.report_discouraged_type(&specifiers, DeclFlags::empty());
        Ok(specifiers)
    }

    /// As in GCC, a declaration with these flags may use a type that is no more discouraged than it is itself.
    #[inline]
    pub(super) fn report_discouraged_type(&mut self, specifiers: &Specifiers, declared: DeclFlags) {
        let Some(TypedefUse { name, ty, location }) = specifiers.discouraged else { return };
        let Some(attributes) = self.reports.discouragement(ty) else { return };
        let is_only_deprecated = !attributes.flags.contains(DeclFlags::UNAVAILABLE);
        if declared.contains(DeclFlags::UNAVAILABLE) || is_only_deprecated && declared.contains(DeclFlags::DEPRECATED) {
            return;
        }
        let reason = attributes.rare.as_ref().and_then(|rare| rare.kept.deprecation.clone());
        self.report_discouraged(name, attributes.flags, reason, location);
    }

    /// Leaves `report_discouraged_type` to the caller, which learns from each declarator whether it applies.
    pub(super) fn declaration_specifiers(&mut self) -> Parse<Specifiers> {
        let location = self.token().location;
        let mut attributes = self.function.leading_attributes.take().unwrap_or_default();
        self.take_pragmas(&mut attributes);
        let (mut words, mut qualifiers) = (Words::default(), Qualifiers::empty());
        let (mut storage, mut has_auto) = (Storage::None, false);
        let mut discouraged = None;
        loop {
            let keyword = self.keyword();
            match keyword {
                Keyword::None if self.at(TokenKind::Identifier) && words.is_empty() => {
                    let (name, location) = (self.token().name(), self.token().location);
                    let Some(ty) = self.typedef_name(has_auto) else { break };
                    discouraged = self.reports.discouragement(ty).map(|_| TypedefUse { name, ty, location });
                    words.set_base(ty, TypeSource::Named);
                }
                Keyword::None if !self.at_standard_attribute() => break,
                Keyword::None if !words.is_empty() || storage != Storage::None || !qualifiers.is_empty() => {
                    self.attributes_of_type(&mut attributes)?;
                }
                Keyword::None | Keyword::Attribute | Keyword::Declspec | Keyword::Ignored => {
                    self.attribute_specifier(&mut attributes)?;
                }
                Keyword::Qualifier(Qualifiers::ATOMIC) if self.peek().kind == TokenKind::LeftParen => {
                    words.set_base(self.atomic_specifier()?, TypeSource::Named);
                }
                Keyword::Struct | Keyword::Union => {
                    let is_alone = words.is_empty()
                        && storage == Storage::None
                        && qualifiers.is_empty()
                        && !attributes.type_flags.contains(TypeFlags::ALIGNAS);
                    words.set_base(self.nested(|parser| parser.record_specifier(is_alone))?, TypeSource::Tagged);
                }
                Keyword::Enum => words.set_base(self.nested(Self::enum_specifier)?, TypeSource::Tagged),
                Keyword::Typeof | Keyword::TypeofUnqual => words.set_base(self.typeof_specifier()?, TypeSource::Named),
                Keyword::BitInt => words.set_base(self.bit_int_specifier()?, TypeSource::Keywords),
                Keyword::Alignas => self.alignment_specifier(&mut attributes)?,
                _ => {
                    match keyword {
                        Keyword::Qualifier(qualifier) => self.add_qualifier(&mut qualifiers, qualifier),
                        Keyword::Extended => {
                            words.set_base(Type::of_float(self.extended_float()), TypeSource::Keywords)
                        }
                        Keyword::Auto => has_auto = true,
                        _ if words.add(keyword) => {}
                        _ if keyword.is_storage() => self.add_storage(keyword, &mut storage, &mut attributes),
                        _ => break,
                    }
                    self.advance();
                }
            }
        }
        if self.has_optional_warnings() {
            self.check_iso_words(&words, location);
        }
        let (ty, mut source) = self.specified_type(&words, location);
        if source == TypeSource::Keywords
            && matches!(self.types().kind(ty), TypeKind::BitInt { bits: 1, is_signed: true, .. })
        {
            error!(self, location, "a signed '_BitInt' needs at least 2 bits");
        }
        if has_auto && source == TypeSource::Missing && self.edition() >= Edition::C23 {
            source = TypeSource::Deduced;
        } else if has_auto {
            self.add_storage(Keyword::Auto, &mut storage, &mut attributes);
        }
        let ty =
            if source == TypeSource::Deduced { ty.with(qualifiers) } else { self.qualify(ty, qualifiers, location) };
        Ok(Specifiers { ty, source, storage, attributes, location, discouraged })
    }

    #[inline]
    pub(super) fn add_qualifier(&mut self, qualifiers: &mut Qualifiers, added: Qualifiers) {
        if qualifiers.contains(added) {
            self.since(Edition::C99, self.token().location, "a repeated qualifier");
        }
        *qualifiers |= added;
    }

    /// Reports the type specifiers that are extensions, or that the chosen standard lacks.
    fn check_iso_words(&mut self, words: &Words, location: Location) {
        if words.longs == 2 {
            self.check_long_long(location);
        }
        let base = words.base.filter(|&(_, source)| source == TypeSource::Keywords).map(|(ty, _)| ty);
        match base.map(|ty| self.types().kind(ty)) {
            _ if base == Some(Type::BOOL) => self.since(Edition::C99, location, "'_Bool'"),
            _ if base == Some(Type::INT128) => self.extension(location, "'__int128'"),
            // `_Float128` may have been spelt `__float128`, which is the implementation's to define.
            Some(TypeKind::Float(
                FloatKind::Float | FloatKind::Double | FloatKind::LongDouble | FloatKind::Float128,
            )) => {}
            Some(TypeKind::Float(_)) => self.since(Edition::C23, location, "the '_FloatN' types"),
            _ => {}
        }
        if words.is_complex && base.is_some_and(|ty| self.types().is_float(ty)) {
            self.since(Edition::C99, location, "complex types");
        } else if words.is_complex {
            self.extension(location, "'_Complex' without a floating type");
        }
    }

    pub(super) fn check_long_long(&mut self, location: Location) {
        if self.edition() < Edition::C99 && !self.surroundings.is_extension() {
            warning!(self, LONG_LONG, location, "ISO C does not allow 'long long' before C99");
        }
    }

    /// Takes the current identifier if it is, or must have been meant as, a type.
    #[inline]
    fn typedef_name(&mut self, follows_auto: bool) -> Option<Type> {
        let name = self.token().name();
        let Some(ty) = self.scopes.typedef(name) else { return self.unknown_type_name(name) };
        if follows_auto && self.edition() >= Edition::C23 && self.peek().kind == TokenKind::Equal {
            return None;
        }
        self.advance();
        self.lint_notes.note_use_of_typedef(ty);
        Some(ty)
    }

    fn unknown_type_name(&mut self, name: Name) -> Option<Type> {
        if !self.at_unknown_type_name(true) {
            return None;
        }
        self.report_unknown_type(name);
        self.advance();
        Some(Type::INVALID)
    }

    pub(super) fn report_unknown_type(&mut self, name: Name) {
        let advice = match self.scopes.tag(name, false) {
            Some(tagged) => format!("; did you mean {}?", self.show(tagged)),
            None => self.advice_for_undeclared(name, |entity| matches!(entity, Entity::Typedef(_))),
        };
        error!(self, self.token().location, "unknown type name {}{advice}", self.quote(name));
    }

    fn add_storage(&mut self, keyword: Keyword, storage: &mut Storage, attributes: &mut AttributeSet) {
        let (flags, location) = (&mut attributes.flags, self.token().location);
        let class = match keyword {
            Keyword::Typedef => Storage::Typedef,
            Keyword::Extern => Storage::Extern,
            Keyword::Static => Storage::Static,
            Keyword::Auto => Storage::Auto,
            Keyword::Register => Storage::Register,
            Keyword::ThreadLocal | Keyword::Constexpr => {
                let flag = if keyword == Keyword::Constexpr { DeclFlags::CONSTEXPR } else { DeclFlags::THREAD_LOCAL };
                if flags.contains(flag) {
                    error!(self, location, "{} is repeated", self.quote(self.token().name()));
                } else if self.text(self.token().name()) == "_Thread_local" {
                    self.since(Edition::C11, location, "'_Thread_local'");
                }
                return *flags |= flag;
            }
            Keyword::Noreturn => {
                self.since(Edition::C11, location, "'_Noreturn'");
                attributes.restricted |= Restricted::_NORETURN;
                return *flags |= DeclFlags::NO_RETURN;
            }
            Keyword::ForceInline => {
                // A header may declare it without the keyword too, and Microsoft's compiler lets the copies merge.
                if self.target.backend.traits().has_dlls {
                    *flags |= DeclFlags::SELECT_ANY;
                }
                return *flags |= DeclFlags::INLINE | DeclFlags::ALWAYS_INLINE;
            }
            _ => return *flags |= DeclFlags::INLINE,
        };
        if std::mem::replace(storage, class) != Storage::None {
            error!(self, location, "a declaration can have only one storage class");
        }
    }

    #[inline]
    fn specified_type(&mut self, words: &Words, location: Location) -> (Type, TypeSource) {
        let is_modified = words.shorts > 0 || words.longs > 0 || words.is_signed.is_some() || words.is_complex;
        match words.base {
            Some(base) if !is_modified && !words.is_repeated => base,
            None if !is_modified => (Type::INT, TypeSource::Missing),
            Some((Type::INVALID, source)) => (Type::INVALID, source),
            _ => match self.combine(words) {
                Some(ty) => (ty, TypeSource::Keywords),
                None => {
                    let hint = if words.is_repeated { "; is a ';' missing before it?" } else { "" };
                    error!(self, location, "invalid combination of type specifiers in this declaration{hint}");
                    (Type::INVALID, TypeSource::Keywords)
                }
            },
        }
    }

    fn combine(&mut self, words: &Words) -> Option<Type> {
        let only_complex = words.shorts == 0 && words.longs == 0 && words.is_signed.is_none();
        let base = match words.base {
            _ if words.is_repeated => return None,
            None if only_complex => Type::DOUBLE,
            None => Type::INT,
            Some((ty, TypeSource::Keywords)) => ty,
            Some(_) => return None,
        };
        let sized = match (base, words.shorts, words.longs) {
            (_, 0, 0) => base,
            (Type::INT, 1, 0) => Type::SHORT,
            (Type::INT, 0, 1) => Type::LONG,
            (Type::INT, 0, 2) => Type::LONG_LONG,
            (Type::DOUBLE, 0, 1) => Type::of_float(FloatKind::LongDouble),
            _ => return None,
        };
        let types = &mut self.unit.types;
        let real = match (words.is_signed, types.kind(sized)) {
            (_, TypeKind::Void) => return None,
            _ if sized == Type::BOOL => return None,
            (None, _) => sized,
            (Some(is_signed), TypeKind::Int(_)) => types.with_sign(sized, is_signed),
            (Some(is_signed), TypeKind::BitInt { bits, .. }) => {
                types.intern(TypeKind::BitInt { bits, is_signed, is_field: false })
            }
            _ => return None,
        };
        Some(if words.is_complex { types.intern(TypeKind::Complex(real)) } else { real })
    }

    fn bit_int_specifier(&mut self) -> Parse<Type> {
        let location = self.advance();
        self.since(Edition::C23, location, "'_BitInt'");
        self.expect(TokenKind::LeftParen)?;
        let width = self.constant_expression("the width of '_BitInt'")?;
        self.expect(TokenKind::RightParen)?;
        match width {
            Some((bits @ 1..=128, _)) => {
                return Ok(self.unit.types.intern(TypeKind::BitInt {
                    bits: bits as u8,
                    is_signed: true,
                    is_field: false,
                }));
            }
            Some(_) => error!(self, location, "the width of '_BitInt' must be from 1 to 128"),
            None => {}
        }
        Ok(Type::INVALID)
    }

    fn atomic_specifier(&mut self) -> Parse<Type> {
        let location = self.advance();
        self.advance();
        let ty = self.type_name()?;
        self.expect(TokenKind::RightParen)?;
        if !ty.qualifiers().is_empty() {
            error!(self, location, "'_Atomic' applied to the qualified type {}", self.show(ty));
        }
        Ok(self.qualify(ty, Qualifiers::ATOMIC, location))
    }

    fn typeof_specifier(&mut self) -> Parse<Type> {
        let keeps_qualifiers = self.keyword() == Keyword::Typeof;
        self.advance();
        self.expect(TokenKind::LeftParen)?;
        let ty = if self.at_type_name() { self.type_name()? } else { self.typeof_expression()? };
        self.expect(TokenKind::RightParen)?;
        Ok(if keeps_qualifiers { ty } else { self.unit.types.without_qualifiers(ty) })
    }

    fn typeof_expression(&mut self) -> Parse<Type> {
        let references = self.references.mark();
        let expr = self.within(self.surroundings.unevaluated(), Self::expression);
        let expr = expr?;
        if self.unit.bit_field_of_place(expr).is_some() {
            error!(self, self.location_of(expr), "'typeof' applied to a bit-field");
        }
        if self.types().is_variably_modified(self.type_of(expr)) {
            let value = self.value(expr);
            self.sizes.add(value);
        } else {
            self.references.forget_since(references);
        }
        Ok(self.type_of(expr))
    }

    fn alignment_specifier(&mut self, attributes: &mut AttributeSet) -> Parse<()> {
        let location = self.advance();
        self.since(Edition::C11, location, "'_Alignas'");
        self.expect(TokenKind::LeftParen)?;
        let alignment = if self.at_type_name() {
            let ty = self.unevaluated_type_name()?;
            let alignment = self.alignment_operator(ty, None, location);
            self.unit.constant(alignment).unwrap_or(0) as u32
        } else {
            self.alignment_expression()?
        };
        attributes.alignment = attributes.alignment.max(alignment);
        attributes.type_flags |= TypeFlags::ALIGNAS;
        let aligned = self.intern("aligned");
        self.written_attributes.add(&mut attributes.names, aligned);
        self.expect(TokenKind::RightParen).map(drop)
    }

    /// Warns that a type was left out, where it was.
    pub(super) fn check_implicit_int(&mut self, specifiers: &Specifiers, name: Option<Name>, location: Location) {
        if specifiers.source == TypeSource::Missing {
            self.report_implicit_int(name, location);
        }
    }

    pub(super) fn report_implicit_int(&mut self, name: Option<Name>, location: Location) {
        let place =
            name.map_or_else(|| "a type name".to_owned(), |name| format!("the declaration of {}", self.quote(name)));
        if self.edition() >= Edition::C99 {
            warning!(self, IMPLICIT_INT, location, "the type defaults to 'int' in {place}");
        } else {
            warning!(self, IMPLICIT_INT_C89, location, "the type defaults to 'int' in {place}");
        }
    }
}
