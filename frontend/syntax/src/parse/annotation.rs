//! `annotate`, and the attributes and pragmas that plugins register. They mean nothing here, and go to the tree.

use super::attribute::AttributeSet;
use super::attribute_table::{meaning, without_underscores};
use super::keyword::Keyword;
use crate::parser::{Parse, Parser};
use crate::scope::Entity;
use crate::tree::{Annotated, Annotation, AnnotationArgument as Argument, DeclFlags};
use crate::types::{Type, TypeKind};
use gantry_preprocess::{Annotatable, Token, TokenKind, literal};
use gantry_source::{Location, Name};
use rustc_hash::FxHashMap;

const ANYWHERE: &[Annotatable] =
    &[Annotatable::Function, Annotatable::Variable, Annotatable::Member, Annotatable::Type, Annotatable::Loop];

/// Annotations are known by their index among all that have been read.
#[derive(Default)]
pub(crate) struct Annotations {
    read: Vec<Written>,
    /// The pragmas since the last token.
    loose: Vec<usize>,
    /// Pragmas, by the location of the token that follows them.
    waiting: FxHashMap<Location, Vec<usize>>,
}

struct Written {
    annotation: Annotation,
    places: Vec<Annotatable>,
    is_pragma: bool,
    is_placed: bool,
}

impl Annotations {
    fn add(&mut self, annotation: Annotation, places: &[Annotatable], is_pragma: bool) -> usize {
        self.read.push(Written { annotation, places: places.to_vec(), is_pragma, is_placed: false });
        self.read.len() - 1
    }
}

/// Whether it is `annotate`, as GCC's syntax or Clang's spells it.
pub(super) fn is_annotate(vendor: &str, name: &str) -> bool {
    without_underscores(name) == "annotate" && matches!(without_underscores(vendor), "gnu" | "clang" | "_Clang")
}

fn is_loop(token: Token) -> bool {
    matches!(Keyword::of(token), Keyword::For | Keyword::While | Keyword::Do)
}

impl Parser<'_, '_> {
    /// Reads the arguments of an attribute if it is an annotation, and says whether it is. GNU's syntax has no vendor.
    #[inline]
    pub(super) fn annotation_attribute(
        &mut self,
        set: &mut AttributeSet,
        vendor: Option<Name>,
        name: Name,
        location: Location,
    ) -> Parse<bool> {
        let (vendor, word) = (vendor.map_or("gnu", |vendor| self.text(vendor)), self.text(name));
        let is_own =
            || without_underscores(vendor) == "gnu" && meaning(self.target, without_underscores(word)).is_some();
        let registered = self.pp.registered().attribute(vendor, word).filter(|_| !is_own());
        if registered.is_none() && !is_annotate(vendor, word) {
            return Ok(false);
        }
        let mut arguments = self.annotation_arguments()?;
        let (name, places) = match (registered, arguments.first()) {
            (Some(attribute), _) => (attribute.name.clone(), &attribute.places[..]),
            (None, Some(Argument::String(name))) => (name.clone(), ANYWHERE),
            (None, _) => {
                error!(self, location, "the first argument of the 'annotate' attribute must be a string");
                return Ok(true);
            }
        };
        if registered.is_none() {
            arguments.remove(0);
        }
        let index = self.annotations.add(Annotation { name, arguments, location }, places, false);
        set.rare_mut().annotations.push(index);
        Ok(true)
    }

    fn annotation_arguments(&mut self) -> Parse<Vec<Argument>> {
        let mut arguments = Vec::new();
        if !self.eat(TokenKind::LeftParen) || self.eat(TokenKind::RightParen) {
            return Ok(arguments);
        }
        loop {
            arguments.extend(self.annotation_argument()?);
            if !self.eat(TokenKind::Comma) {
                return self.expect(TokenKind::RightParen).map(|_| arguments);
            }
        }
    }

    fn annotation_argument(&mut self) -> Parse<Option<Argument>> {
        let token = self.token();
        if token.kind == TokenKind::String {
            return self.string_text().map(|text| Some(Argument::String(text)));
        }
        if matches!(self.peek().kind, TokenKind::Comma | TokenKind::RightParen) && self.is_word(token) {
            self.advance();
            return Ok(Some(Argument::Word(self.pragma_word(token))));
        }
        let Some((number, ty)) = self.constant_expression("the argument of the attribute")? else { return Ok(None) };
        let is_negative = self.types().is_signed(ty) && i64::try_from(number as i128).is_ok();
        if u64::try_from(number).is_err() && !is_negative {
            error!(self, token.location, "the argument of the attribute does not fit in 64 bits");
        }
        Ok(Some(Argument::Number(number as i64)))
    }

    /// Whether a token is an identifier or a number, and no integer constant.
    fn is_word(&self, token: Token) -> bool {
        match token.kind {
            TokenKind::Number => literal::integer(self.pp.spelling(token)).is_err(),
            TokenKind::Identifier => match self.scopes.ordinary(token.name()).map(|binding| binding.entity) {
                Some(Entity::Enumerator(_)) => false,
                Some(Entity::Global(id)) => !self.unit[id].flags.contains(DeclFlags::CONSTEXPR),
                Some(Entity::Local(id)) => !self.unit[id].flags.contains(DeclFlags::CONSTEXPR),
                _ => true,
            },
            _ => false,
        }
    }

    /// Takes a pragma if a plugin has registered it, and says whether one has.
    pub(super) fn annotation_pragma(&mut self, pragma: Token) -> bool {
        let tokens = self.pp.pragma_tokens(pragma);
        let Some((registered, length)) = self.pp.registered_pragma(tokens) else { return false };
        let arguments = self.pragma_arguments(&tokens[length..]);
        let annotation = Annotation { name: registered.name.clone(), arguments, location: pragma.location };
        let index = self.annotations.add(annotation, &registered.places, true);
        if registered.places.contains(&Annotatable::Unit) {
            self.place_annotations(&[index], Annotated::Unit);
        } else {
            self.annotations.loose.push(index);
        }
        true
    }

    /// Each token but parentheses and commas is one, except for the sign of a number.
    fn pragma_arguments(&self, tokens: &[Token]) -> Vec<Argument> {
        let number_of = |token: &Token| {
            let integer =
                (token.kind == TokenKind::Number).then(|| literal::integer(self.pp.spelling(*token)))?.ok()?;
            u64::try_from(integer.value).ok().filter(|_| !integer.overflowed).map(|number| number as i64)
        };
        let (mut arguments, mut tokens, mut follows_operand) = (Vec::new(), tokens.iter().peekable(), false);
        while let Some(token) = tokens.next() {
            let is_sign = token.kind == TokenKind::Minus && !follows_operand;
            let negated = tokens.next_if(|next| is_sign && number_of(next).is_some()).and_then(number_of);
            follows_operand = negated.is_some() || matches!(token.kind, TokenKind::Number | TokenKind::RightParen);
            arguments.push(match (token.kind, negated.map(i64::wrapping_neg).or_else(|| number_of(token))) {
                (TokenKind::LeftParen | TokenKind::RightParen | TokenKind::Comma, _) => continue,
                (_, Some(number)) => Argument::Number(number),
                (TokenKind::String, _) => Argument::String(self.pragma_word(*token)),
                _ => Argument::Word(self.pragma_word(*token)),
            });
        }
        arguments
    }

    /// Tells the pragmas that were just read which token follows them.
    pub(super) fn anchor_pragmas(&mut self, next: Token) {
        let loose = std::mem::take(&mut self.annotations.loose);
        if is_loop(next) {
            self.place_annotations(&loose, Annotated::Loop(next.location));
        } else if !loose.is_empty() {
            self.annotations.waiting.insert(next.location, loose);
        }
    }

    /// Counts the pragmas before the current token among the attributes of what it starts.
    #[inline]
    pub(super) fn take_pragmas(&mut self, set: &mut AttributeSet) {
        if !self.annotations.waiting.is_empty()
            && let Some(pragmas) = self.annotations.waiting.remove(&self.token().location)
        {
            set.rare_mut().annotations.extend(pragmas);
        }
    }

    /// Gives annotations to the loop that starts at the current token, and says whether there were both.
    pub(super) fn annotate_loop(&mut self, set: &AttributeSet) -> bool {
        let is_annotated = is_loop(self.token()) && set.rare.as_ref().is_some_and(|rare| !rare.annotations.is_empty());
        if is_annotated {
            self.annotate(Annotated::Loop(self.token().location), set);
        }
        is_annotated
    }

    /// For a declaration of a tag alone.
    pub(super) fn annotate_tag(&mut self, ty: Type, set: &AttributeSet) {
        match self.types().kind(ty) {
            TypeKind::Record(id) => self.annotate(Annotated::Record(id), set),
            TypeKind::Enum(id) => self.annotate(Annotated::Enum(id), set),
            _ => {}
        }
    }

    #[inline]
    pub(crate) fn annotate(&mut self, subject: Annotated, set: &AttributeSet) {
        if let Some(rare) = &set.rare {
            self.place_annotations(&rare.annotations, subject);
        }
    }

    fn place_annotations(&mut self, indices: &[usize], subject: Annotated) {
        let place = match subject {
            Annotated::Unit => Annotatable::Unit,
            Annotated::Global(id) if self.types().is_function(self.unit[id].ty) => Annotatable::Function,
            Annotated::Global(_) | Annotated::Local(..) => Annotatable::Variable,
            Annotated::Member(..) => Annotatable::Member,
            Annotated::Typedef(..) | Annotated::Record(_) | Annotated::Enum(_) => Annotatable::Type,
            Annotated::Loop(_) => Annotatable::Loop,
        };
        for &index in indices {
            let Written { annotation, places, is_placed, .. } = &mut self.annotations.read[index];
            if !places.contains(&place) {
                continue;
            }
            *is_placed = true;
            // A declaration and its definition may both say it.
            let known = self.unit.annotations.entry(subject).or_default();
            if !known.iter().any(|other| other.name == annotation.name && other.arguments == annotation.arguments) {
                known.push(annotation.clone());
            }
        }
    }

    pub(super) fn report_misplaced_annotations(&mut self) {
        for Written { annotation, places, is_pragma, is_placed } in std::mem::take(&mut self.annotations.read) {
            let (Annotation { name, location, .. }, false) = (annotation, is_placed) else { continue };
            let places =
                places.iter().map(|place| format!("a {place:?}").to_lowercase()).collect::<Vec<_>>().join(" or ");
            if is_pragma {
                warning!(self, PRAGMAS, location, "ignoring '#pragma {name}', which must come before {places}");
            } else {
                warning!(self, ATTRIBUTES, location, "ignoring the attribute '{name}', which must be on {places}");
            }
        }
    }
}
