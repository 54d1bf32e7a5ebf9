//! `__builtin_has_attribute`.

use crate::parse::without_underscores;
use crate::parser::{Abandoned, Parse, Parser};
use crate::state::Holder;
use crate::tree::{DeclFlags, ExprId, ExprKind};
use crate::types::{Type, TypeKind};
use gantry_preprocess::TokenKind;
use gantry_source::Location;

impl Parser<'_, '_> {
    pub(super) fn has_attribute(&mut self, location: Location) -> Parse<ExprId> {
        let (ty, operand) = if self.at_type_name() {
            (self.unevaluated_type_name()?, None)
        } else {
            let operand = self.without_evaluating(Self::assignment_expression)?;
            (self.type_of(operand), Some(operand))
        };
        self.expect(TokenKind::Comma)?;
        let name = self.attribute_word()?;
        let word = without_underscores(self.text(name)).to_owned();
        let has_argument = self.eat(TokenKind::LeftParen) && !self.eat(TokenKind::RightParen);
        let is_written = self.is_written_with(ty, operand, &word);
        let holds = match word.as_str() {
            "aligned" if has_argument => {
                let asked = self.numeric_argument()?;
                let alignment = self.alignment_operator(ty, operand, location);
                is_written && asked == self.unit.constant(alignment)
            }
            "vector_size" if has_argument => {
                self.numeric_argument()? == Some(self.types().size(ty).into()) && self.types().is_vector(ty)
            }
            _ if has_argument => {
                error!(self, location, "'__builtin_has_attribute' cannot compare the arguments of '{word}'");
                return Err(Abandoned);
            }
            "vector_size" => self.types().is_vector(ty),
            "noreturn" => is_written || operand.is_some_and(|operand| self.never_returns(operand)),
            _ => is_written,
        };
        Ok(self.truth_constant(holds, location))
    }

    fn numeric_argument(&mut self) -> Parse<Option<u128>> {
        let number = self.attribute_number()?;
        self.expect(TokenKind::RightParen)?;
        Ok(number)
    }

    fn never_returns(&self, operand: ExprId) -> bool {
        matches!(self.unit[operand].kind, ExprKind::Global(id) if self.unit[id].flags.contains(DeclFlags::NO_RETURN))
    }

    /// By what the operand names, or by its type.
    fn is_written_with(&self, ty: Type, operand: Option<ExprId>, word: &str) -> bool {
        let types = self.types();
        let named = operand.and_then(|operand| match self.unit[operand].kind {
            ExprKind::Global(id) => Some(Holder::Global(id)),
            ExprKind::Deref(pointer) => self.unit.direct_callee(pointer).map(Holder::Global),
            ExprKind::Local(id) => Some(Holder::Declared(self.unit[id].name, self.unit[id].location)),
            ExprKind::Member { field, .. } => Some(Holder::Declared(self.unit[field].name, self.unit[field].location)),
            _ => None,
        });
        let typedef_of = |ty| types.typedef(ty).map(|id| types.typedefs[id]);
        let typedefs = std::iter::successors(typedef_of(ty), |typedef| typedef_of(typedef.ty));
        let typedefs = typedefs.map(|typedef| Holder::Declared(Some(typedef.name), typedef.location));
        let tag = match types.kind(ty) {
            TypeKind::Record(id) => Some(Holder::Record(id)),
            TypeKind::Enum(id) => Some(Holder::Enum(id)),
            _ => None,
        };
        let holders = named.into_iter().chain(typedefs).chain(tag);
        let mut names = holders.flat_map(|holder| self.written_attributes.of(holder));
        names.any(|name| without_underscores(self.text(name)) == word)
    }
}
