//! The builtins that take types, or leave arguments unevaluated.

use super::table::Form;
use crate::constant::{Evaluator, Value};
use crate::parser::{Parse, Parser};
use crate::tree::{AddressBase, Builtin, ExprId};
use crate::types::{Type, TypeKind};
use gantry_preprocess::TokenKind;
use gantry_source::Location;

impl Parser<'_, '_> {
    /// Reads from `(` to `)`.
    pub(super) fn builtin_form(&mut self, form: Form, location: Location) -> Parse<ExprId> {
        self.advance();
        let result = match form {
            Form::VaArg => self.va_arg(location),
            Form::Offsetof => self.offset_of(location),
            Form::TypesCompatible => self.types_compatible(location),
            Form::Choose => self.choose_expression(location),
            Form::ConstantP => self.constant_p(location),
            Form::ClassifyType => self.classify_type(location),
            Form::HasAttribute => self.has_attribute(location),
            Form::ConvertVector => self.convert_vector(location),
        }?;
        self.expect(TokenKind::RightParen)?;
        Ok(result)
    }

    fn va_arg(&mut self, location: Location) -> Parse<ExprId> {
        let list = self.assignment_expression()?;
        self.expect(TokenKind::Comma)?;
        let sizes = self.sizes.mark();
        let ty = self.type_name()?.unqualified();
        let Some((list, _)) = self.va_list_address(list) else { return Ok(self.invalid(location)) };
        if !self.types().is_complete(ty) || self.types().is_array(ty) || self.types().has_variable_size(ty) {
            return Ok(invalid!(self, location, "'va_arg' cannot read the type {}", self.show(ty)));
        }
        let passed = self.types().promoted_argument(ty);
        if self.types().size(passed) != self.types().size(ty) {
            let (ty, passed) = (self.show(ty), self.show(passed));
            warning!(self, VARARGS, location, "{ty} is promoted to {passed} when it is passed through '...'");
        }
        let argument = self.builtin(Builtin::VaArg, &[list], passed, location);
        let argument = self.convert(argument, ty);
        Ok(self.after_sizes(sizes, argument))
    }

    /// Builds `&((T *)0)->designator`, which is constant unless a subscript is not.
    fn offset_of(&mut self, location: Location) -> Parse<ExprId> {
        let sizes = self.sizes.mark();
        let ty = self.type_name()?;
        self.expect(TokenKind::Comma)?;
        let pointer = self.pointer_type(ty);
        let null = self.constant(0, pointer, location);
        let (name, at) = self.identifier()?;
        let mut place = self.member_access(null, true, name, at);
        for count in 1.. {
            self.check_depth(count)?;
            let is_arrow = self.at(TokenKind::Arrow);
            place = if self.eat(TokenKind::Dot) || self.eat(TokenKind::Arrow) {
                let (name, at) = self.identifier()?;
                self.member_access(place, is_arrow, name, at)
            } else if self.eat(TokenKind::LeftBracket) {
                let index = self.expression()?;
                let at = self.expect(TokenKind::RightBracket)?;
                self.subscript(place, index, at)
            } else {
                break;
            };
        }
        let address = self.address_operator(place, location);
        let offset = self.convert(address, self.types().size_type);
        let offset = self.folded(offset, false).unwrap_or(offset);
        Ok(self.after_sizes(sizes, offset))
    }

    fn types_compatible(&mut self, location: Location) -> Parse<ExprId> {
        let first = self.unevaluated_type_name()?;
        self.expect(TokenKind::Comma)?;
        let second = self.unevaluated_type_name()?;
        Ok(self.truth_constant(self.types().are_compatible_unqualified(first, second), location))
    }

    fn choose_expression(&mut self, location: Location) -> Parse<ExprId> {
        let condition = self.assignment_expression()?;
        let choice = self.require_integer_constant(condition, "the first argument of '__builtin_choose_expr'");
        let choice = choice.map(|(value, _)| value != 0);
        self.expect(TokenKind::Comma)?;
        let first = self.operand_unless(choice != Some(true), Self::assignment_expression)?;
        self.expect(TokenKind::Comma)?;
        let second = self.operand_unless(choice != Some(false), Self::assignment_expression)?;
        Ok(choice.map_or_else(|| self.invalid(location), |choice| if choice { first } else { second }))
    }

    fn constant_p(&mut self, location: Location) -> Parse<ExprId> {
        let references = self.references.mark();
        let operand = self.within(self.surroundings.unevaluated(), Self::value_expression);
        let operand = operand?;
        let value = Evaluator::new(&self.unit, self.options.optimize).value(operand);
        let is_constant =
            matches!(value, Some(Value::Bits(_) | Value::Lanes(_) | Value::Address(AddressBase::String(_), 0)));
        let may_become_constant = self.options.optimize
            && self.function.id.is_some()
            && self.types().is_real(self.type_of(operand))
            && !self.unit.has_side_effects(operand);
        if !is_constant && may_become_constant {
            return Ok(self.builtin(Builtin::ConstantP, &[operand], Type::INT, location));
        }
        self.references.forget_since(references);
        Ok(self.truth_constant(is_constant, location))
    }

    /// The numbers are those of GCC's `typeclass.h`.
    fn classify_type(&mut self, location: Location) -> Parse<ExprId> {
        let operand = self.without_evaluating(Self::value_expression)?;
        let class = match self.types().kind(self.type_of(operand)) {
            TypeKind::Void | TypeKind::Invalid => 0,
            TypeKind::Int(_) | TypeKind::Enum(_) | TypeKind::BitInt { .. } => 1,
            TypeKind::Pointer(_) | TypeKind::NullPointer | TypeKind::Array { .. } | TypeKind::Function(_) => 5,
            TypeKind::Float(_) => 8,
            TypeKind::Complex(_) => 9,
            TypeKind::Record(id) => 12 + i128::from(self.types().records[id].is_union),
            TypeKind::Vector { .. } => -1,
        };
        Ok(self.constant(class as u128, Type::INT, location))
    }

    fn convert_vector(&mut self, location: Location) -> Parse<ExprId> {
        let vector = self.value_expression()?;
        self.expect(TokenKind::Comma)?;
        let ty = self.unevaluated_type_name()?.unqualified();
        let from = self.type_of(vector);
        if self.types().holds_brain_floats(from) != self.types().holds_brain_floats(ty) {
            return Ok(invalid!(self, location, "only intrinsics can convert a '__bf16' or compute with it"));
        }
        Ok(match (self.types().kind(from), self.types().kind(ty)) {
            (TypeKind::Vector { lanes, .. }, TypeKind::Vector { lanes: wanted, .. }) if lanes == wanted => {
                self.builtin(Builtin::ConvertVector, &[vector], ty, location)
            }
            (TypeKind::Invalid, _) | (_, TypeKind::Invalid) => self.invalid(location),
            _ => invalid!(self, location, "'__builtin_convertvector' needs two vectors with the same number of lanes"),
        })
    }
}
