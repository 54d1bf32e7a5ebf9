//! Declarators and type names.
//!
//! A declarator is read into a list of derivations, from its name outward, and the type is then built from the
//! specifiers inward. So a parenthesized declarator is read once, with no backtracking.

use super::attribute::{AttributeSet, TypeFlags};
use super::keyword::Keyword;
use super::parameters::Parameters;
use super::placement::Subject;
use super::specifiers::{Specifiers, Storage, TypeSource};
use crate::parser::{Parse, Parser};
use crate::tree::DeclFlags;
use crate::types::{ArrayLength, Qualifiers, Signature, Type, TypeKind};
use gantry_preprocess::{Edition, TokenKind};
use gantry_source::{Location, Name};
use gantry_targets::Abi;
use smallvec::SmallVec;

pub(crate) struct Declarator {
    pub name: Option<Name>,
    pub location: Location,
    pub ty: Type,
    /// Those of the specifiers too.
    pub attributes: AttributeSet,
    /// If it declares a function, as opposed to naming a function type by a typedef.
    pub(super) parameters: Option<Box<Parameters>>,
}

/// The declarators that are being read. One lies within another as a parameter, or in an array's length.
#[derive(Default)]
pub(crate) struct Declarators {
    /// Those of the innermost come last.
    derivations: Vec<Derivation>,
    /// Whether the innermost parameter list has a `[*]`.
    has_unspecified_length: bool,
}

impl Declarators {
    pub(super) fn mark(&self) -> usize {
        self.derivations.len()
    }

    pub(super) fn swap_unspecified_length(&mut self, has_one: bool) -> bool {
        std::mem::replace(&mut self.has_unspecified_length, has_one)
    }

    pub(super) fn abandon_since(&mut self, mark: usize) {
        self.derivations.truncate(mark);
    }
}

enum Derivation {
    Pointer(Qualifiers),
    /// Only a parameter's outermost array may have qualifiers or `static`.
    Array {
        length: ArrayLength,
        qualifiers: Qualifiers,
        is_static: bool,
        location: Location,
    },
    Function(Box<Parameters>),
    /// Attributes within a declarator that change the type so far.
    Attributes {
        abi: Option<Abi>,
        alignment: u32,
        may_alias: bool,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Naming {
    Required,
    /// A parameter, which is also adjusted.
    Optional,
    Forbidden,
}

/// The type name of a compound literal or of a cast, which cannot be told apart until its end.
#[derive(Clone, Copy)]
pub(super) struct TypeName {
    pub ty: Type,
    pub storage: Storage,
    pub flags: DeclFlags,
    pub alignment: u32,
    pub location: Location,
}

impl Parser<'_, '_> {
    pub(crate) fn type_name(&mut self) -> Parse<Type> {
        let name = self.nested(Self::type_name_with_storage)?;
        Ok(self.plain_type_name(name))
    }

    /// A type name whose array lengths are never evaluated.
    pub(crate) fn unevaluated_type_name(&mut self) -> Parse<Type> {
        let sizes = self.sizes.mark();
        let ty = self.without_evaluating(Self::type_name);
        self.sizes.forget_since(sizes);
        ty
    }

    pub(super) fn type_name_with_storage(&mut self) -> Parse<TypeName> {
        let specifiers = self.required_specifiers("a type")?;
        let Specifiers { storage, location, .. } = specifiers;
        self.check_implicit_int(&specifiers, None, location);
        let Declarator { mut ty, attributes, .. } = self.declarator(&specifiers, Naming::Forbidden)?;
        self.check_placement(attributes.restricted, Subject::Other, location);
        let mut alignment = attributes.alignment;
        if !attributes.type_flags.contains(TypeFlags::ALIGNAS) {
            ty = self.attributed_type(
                ty,
                std::mem::take(&mut alignment),
                attributes.type_flags.contains(TypeFlags::MAY_ALIAS),
            );
        }
        Ok(TypeName { ty, storage, flags: attributes.flags, alignment, location })
    }

    pub(super) fn plain_type_name(&mut self, name: TypeName) -> Type {
        let specifiers = DeclFlags::INLINE | DeclFlags::THREAD_LOCAL | DeclFlags::CONSTEXPR;
        if name.storage != Storage::None || name.flags.intersects(specifiers) || name.alignment != 0 {
            error!(self, name.location, "a type name cannot have a storage class, 'inline' or '_Alignas'");
        }
        name.ty
    }

    /// Specifiers in a place where there must be some, and where no type can be deduced.
    pub(super) fn required_specifiers(&mut self, what: &str) -> Parse<Specifiers> {
        let is_there = self.at_type_name() || self.at_standard_attribute();
        let start = self.token().location;
        let mut specifiers = self.specifiers()?;
        if !is_there && specifiers.source == TypeSource::Missing {
            let Some(name) = self.at_identifier() else { return Err(self.expected(what)) };
            self.report_unknown_type(name);
            self.advance();
            (specifiers.ty, specifiers.source) = (Type::INVALID, TypeSource::Named);
        } else if specifiers.source == TypeSource::Deduced {
            error!(self, start, "only the type of a variable can be deduced");
        }
        Ok(specifiers)
    }

    /// Reads any asm label and attributes after it too.
    pub(super) fn declarator(&mut self, specifiers: &Specifiers, naming: Naming) -> Parse<Declarator> {
        let mut declarator = Declarator {
            name: None,
            location: self.token().location,
            ty: specifiers.ty,
            attributes: specifiers.attributes.clone(),
            parameters: None,
        };
        let first = self.declarators.derivations.len();
        self.derivation_list(&mut declarator, naming)?;
        if self.token().keyword != 0 || self.at(TokenKind::LeftBracket) {
            self.more_attributes(&mut declarator.attributes)?;
            if self.keyword() == Keyword::Asm && naming == Naming::Required {
                declarator.attributes.rare_mut().kept.asm_label = Some(self.simple_asm()?);
                self.more_attributes(&mut declarator.attributes)?;
            }
        }
        self.check_depth((self.declarators.derivations.len() - first) as u32)?;
        self.build_type(&mut declarator, first, naming == Naming::Optional);
        Ok(declarator)
    }

    fn derivation_list(&mut self, declarator: &mut Declarator, naming: Naming) -> Parse<()> {
        let mut pointers = SmallVec::<[Derivation; 2]>::new();
        loop {
            if self.eat(TokenKind::Star) {
                pointers.push(Derivation::Pointer(Qualifiers::empty()));
            } else if let Keyword::Qualifier(qualifier) = self.keyword()
                && let Some(Derivation::Pointer(qualifiers)) =
                    pointers.iter_mut().rfind(|it| matches!(it, Derivation::Pointer(_)))
            {
                self.add_qualifier(qualifiers, qualifier);
                self.advance();
            } else if self.at_attribute() {
                pointers.extend(self.inner_attributes(declarator)?);
            } else {
                break;
            }
        }
        self.direct_declarator(declarator, naming)?;
        while let Some(pointer) = pointers.pop() {
            self.declarators.derivations.push(pointer);
        }
        Ok(())
    }

    /// Attributes within a declarator. Those that are not about types belong to the declaration.
    fn inner_attributes(&mut self, declarator: &mut Declarator) -> Parse<Option<Derivation>> {
        let set = &mut declarator.attributes;
        let outer = (std::mem::take(&mut set.type_flags), std::mem::take(&mut set.alignment), set.abi.take());
        let outer_flags = set.flags;
        self.attributes_of_type(set)?;
        // Before a `*` they are about the function that is pointed to, not the one that is declared.
        if self.at(TokenKind::Star) {
            set.flags -= (DeclFlags::NO_RETURN | DeclFlags::CONST | DeclFlags::PURE | DeclFlags::MALLOC) - outer_flags;
        }
        let (abi, alignment, may_alias) = (set.abi, set.alignment, set.type_flags.contains(TypeFlags::MAY_ALIAS));
        let of_declaration = set.type_flags & (TypeFlags::PACKED | TypeFlags::UNTRACKED);
        (set.type_flags, set.alignment, set.abi) = (outer.0 | of_declaration, outer.1, outer.2);
        Ok((abi.is_some() || alignment != 0 || may_alias).then_some(Derivation::Attributes {
            abi,
            alignment,
            may_alias,
        }))
    }

    fn direct_declarator(&mut self, declarator: &mut Declarator, naming: Naming) -> Parse<()> {
        if let Some(name) = self.at_identifier().filter(|_| naming != Naming::Forbidden) {
            (declarator.name, declarator.location) = (Some(name), self.advance());
        } else if self.eat(TokenKind::LeftParen) {
            self.nested(|parser| parser.parenthesized_declarator(declarator, naming))?;
        } else if naming == Naming::Required {
            return Err(self.expected("an identifier or '('"));
        }
        let mut follows_name = declarator.name.is_some();
        loop {
            let derivation = if self.eat(TokenKind::LeftParen) {
                Derivation::Function(self.nested(|parser| parser.parameter_list(declarator.name.is_some()))?)
            } else if self.at_standard_attribute() {
                let read = if follows_name { Self::attribute_specifier } else { Self::attributes_of_type };
                read(self, &mut declarator.attributes)?;
                continue;
            } else if self.at(TokenKind::LeftBracket) {
                self.array_declarator(declarator.name)?
            } else {
                return Ok(());
            };
            self.declarators.derivations.push(derivation);
            follows_name = false;
        }
    }

    /// After a `(` where a name could be: a declarator, or the parameters of an abstract one.
    fn parenthesized_declarator(&mut self, declarator: &mut Declarator, naming: Naming) -> Parse<()> {
        let attributes = if self.at_attribute() { self.inner_attributes(declarator)? } else { None };
        let is_list = self.at_type_name() || self.at(TokenKind::RightParen) || self.at(TokenKind::Ellipsis);
        if naming != Naming::Required && is_list {
            let function = Derivation::Function(self.parameter_list(false)?);
            self.declarators.derivations.push(function);
            return Ok(());
        }
        self.derivation_list(declarator, naming)?;
        self.more_attributes(&mut declarator.attributes)?;
        self.declarators.derivations.extend(attributes);
        self.expect(TokenKind::RightParen).map(drop)
    }

    fn array_declarator(&mut self, name: Option<Name>) -> Parse<Derivation> {
        let location = self.advance();
        let (mut qualifiers, mut is_static) = (Qualifiers::empty(), false);
        // Qualifiers may come before `static` or after it, but not both.
        let mut is_closed = false;
        while !is_closed {
            match self.keyword() {
                Keyword::Qualifier(qualifier) => qualifiers |= qualifier,
                Keyword::Static if !is_static => (is_static, is_closed) = (true, !qualifiers.is_empty()),
                Keyword::Attribute => {
                    self.attributes()?;
                    continue;
                }
                _ => break,
            }
            self.advance();
        }
        if is_static || !qualifiers.is_empty() {
            self.since(Edition::C99, location, "qualifiers or 'static' in '[]'");
        }
        let length = if self.at(TokenKind::RightBracket) && !is_static {
            ArrayLength::Unknown
        } else if self.at(TokenKind::Star) && self.peek().kind == TokenKind::RightBracket && !is_static {
            self.advance();
            self.since(Edition::C99, location, "'[*]'");
            if !self.surroundings.is_prototype() {
                error!(self, location, "'[*]' is allowed only in a function prototype");
            }
            self.declarators.has_unspecified_length = true;
            ArrayLength::Unspecified
        } else {
            let before = self.operands.irregularities();
            let expr = self.value_expression()?;
            let length = self.array_length(expr, name);
            // Elsewhere the array may as well have a variable length.
            if self.function.id.is_none() && !self.surroundings.is_prototype() && !self.has_errors() {
                self.check_constant_operands(expr, before);
            }
            length
        };
        self.expect(TokenKind::RightBracket)?;
        Ok(Derivation::Array { length, qualifiers, is_static, location })
    }

    /// Applies the derivations from `first` on to the specifiers' type.
    fn build_type(&mut self, declarator: &mut Declarator, first: usize, is_parameter: bool) {
        let (name, location) = (declarator.name, declarator.location);
        let mut ty = declarator.ty;
        if let Some(rare) = declarator.attributes.rare.as_mut()
            && let Some(size) = rare.vector_size
        {
            let lane = rare.mode.take().map_or(ty, |mode| self.type_in_mode(ty, mode, location));
            ty = self.vector_type(lane, size, location);
        }
        let mut pointer_qualifiers = Qualifiers::empty();
        let mut unplaced_abi = None;
        while self.declarators.derivations.len() > first {
            let is_outermost = self.declarators.derivations.len() == first + 1;
            let Some(derivation) = self.declarators.derivations.pop() else { break };
            if !matches!(derivation, Derivation::Attributes { .. }) {
                self.drop_parameters(declarator);
            }
            ty = match derivation {
                Derivation::Pointer(qualifiers) => {
                    let pointer = self.pointer_type(ty);
                    self.qualify(pointer, qualifiers, location)
                }
                Derivation::Array { length, qualifiers, is_static, location: bracket } => {
                    if (is_static || !qualifiers.is_empty()) && !(is_parameter && is_outermost) {
                        error!(self, bracket, "only a parameter's first '[]' may hold qualifiers or 'static'");
                    }
                    pointer_qualifiers = qualifiers;
                    self.note_declared_length(length, name.filter(|_| !is_parameter).map(|_| location));
                    self.array_type(ty, length, name, location)
                }
                Derivation::Function(parameters) => {
                    let abi = unplaced_abi.take().unwrap_or(self.target.abi);
                    let function = self.function_type(ty, &parameters, abi, name, location);
                    declarator.parameters = Some(parameters);
                    function
                }
                Derivation::Attributes { abi, alignment, may_alias } => {
                    let placed = abi.and_then(|abi| self.with_abi(ty, abi));
                    unplaced_abi = abi.filter(|_| placed.is_none()).or(unplaced_abi);
                    self.attributed_type(placed.unwrap_or(ty), alignment, may_alias)
                }
            };
        }
        if is_parameter {
            self.drop_parameters(declarator);
            ty = self.adjust_parameter(ty, pointer_qualifiers, &mut declarator.attributes.flags);
        }
        declarator.ty = self.apply_type_attributes(ty, &declarator.attributes, location);
    }

    /// Takes away a parameter list that no body can follow.
    #[inline]
    pub(super) fn drop_parameters(&mut self, declarator: &mut Declarator) {
        if declarator.parameters.take().is_some_and(|list| !list.identifiers.is_empty()) {
            warning!(self, REQUIRED, declarator.location, "parameter names without types in a function declaration");
        }
    }

    /// C17 6.7.6.3p7 and p8.
    fn adjust_parameter(&mut self, ty: Type, qualifiers: Qualifiers, flags: &mut DeclFlags) -> Type {
        match self.types().kind(ty) {
            TypeKind::Array { element, .. } => {
                *flags |= DeclFlags::ARRAY_PARAMETER;
                self.unit.types.pointer_to(element).with(qualifiers)
            }
            TypeKind::Function(_) => self.unit.types.pointer_to(ty),
            _ => ty,
        }
    }

    fn defines_prototyped_function(&self, list: &Parameters, name: Option<Name>) -> bool {
        let is_definition = self.at(TokenKind::LeftBrace) || !list.identifiers.is_empty();
        let earlier = name.and_then(|name| self.scopes.linked(name));
        let signature = earlier.and_then(|id| self.types().signature(self.unit[id].ty));
        is_definition && signature.is_some_and(|signature| signature.has_prototype)
    }

    fn function_type(&mut self, result: Type, list: &Parameters, abi: Abi, name: Option<Name>, at: Location) -> Type {
        let is_array = self.types().is_array(result);
        if is_array || self.types().is_function(result) {
            let what = if is_array { "an array" } else { "a function" };
            error!(self, at, "{} is declared as a function returning {what}", self.quote(name));
            return Type::INVALID;
        }
        if !list.has_prototype && !self.defines_prototyped_function(list, name) {
            warning!(self, STRICT_PROTOTYPES, at, "the function declaration is not a prototype");
        }
        if result.is_const() || result.is_volatile() {
            warning!(self, IGNORED_QUALIFIERS, at, "qualifiers on a function's result are ignored");
        }
        let parameters = list.locals.iter().map(|&local| self.unit[local].ty.unqualified()).collect();
        let Parameters { is_variadic, has_prototype, .. } = *list;
        self.unit.types.function(Signature {
            result: result.unqualified(),
            parameters,
            is_variadic,
            has_prototype,
            abi,
            is_untracked: false,
        })
    }
}
