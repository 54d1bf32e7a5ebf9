//! Expressions, from commas down to postfix operators.
//!
//! Each function gives its expression as written: a place stays a place until an operator asks for its value.

use super::keyword::Keyword;
use crate::check::Operator;
use crate::parser::{Parse, Parser};
use crate::state::Irregularities;
use crate::tree::{BinaryOp, CompareOp, ExprId, ExprKind};
use crate::types::Type;
use gantry_preprocess::{Edition, TokenKind};
use gantry_source::Location;
use smallvec::SmallVec;

/// A binary operator with its precedence, from 1 for `||`.
#[inline]
fn binary_operator(kind: TokenKind) -> Option<(Operator, u8)> {
    use Operator::{Arithmetic, Compare, Logical};
    Some(match kind {
        TokenKind::PipePipe => (Logical { is_and: false }, 1),
        TokenKind::AmpAmp => (Logical { is_and: true }, 2),
        TokenKind::Pipe => (Arithmetic(BinaryOp::Or), 3),
        TokenKind::Caret => (Arithmetic(BinaryOp::Xor), 4),
        TokenKind::Amp => (Arithmetic(BinaryOp::And), 5),
        TokenKind::EqualEqual => (Compare(CompareOp::Equal), 6),
        TokenKind::BangEqual => (Compare(CompareOp::NotEqual), 6),
        TokenKind::Less => (Compare(CompareOp::Less), 7),
        TokenKind::LessEqual => (Compare(CompareOp::LessOrEqual), 7),
        TokenKind::Greater => (Compare(CompareOp::Greater), 7),
        TokenKind::GreaterEqual => (Compare(CompareOp::GreaterOrEqual), 7),
        TokenKind::LessLess => (Arithmetic(BinaryOp::ShiftLeft), 8),
        TokenKind::GreaterGreater => (Arithmetic(BinaryOp::ShiftRight), 8),
        TokenKind::Plus => (Arithmetic(BinaryOp::Add), 9),
        TokenKind::Minus => (Arithmetic(BinaryOp::Subtract), 9),
        TokenKind::Star => (Arithmetic(BinaryOp::Multiply), 10),
        TokenKind::Slash => (Arithmetic(BinaryOp::Divide), 10),
        TokenKind::Percent => (Arithmetic(BinaryOp::Remainder), 10),
        _ => return None,
    })
}

#[inline]
fn compound_operator(kind: TokenKind) -> Option<BinaryOp> {
    Some(match kind {
        TokenKind::PlusEqual => BinaryOp::Add,
        TokenKind::MinusEqual => BinaryOp::Subtract,
        TokenKind::StarEqual => BinaryOp::Multiply,
        TokenKind::SlashEqual => BinaryOp::Divide,
        TokenKind::PercentEqual => BinaryOp::Remainder,
        TokenKind::LessLessEqual => BinaryOp::ShiftLeft,
        TokenKind::GreaterGreaterEqual => BinaryOp::ShiftRight,
        TokenKind::AmpEqual => BinaryOp::And,
        TokenKind::PipeEqual => BinaryOp::Or,
        TokenKind::CaretEqual => BinaryOp::Xor,
        _ => return None,
    })
}

/// Whether a reader may take `inner`, an operand of `outer` without parentheses, to group otherwise.
fn is_misleading(outer: TokenKind, inner: TokenKind) -> bool {
    use TokenKind::*;
    let is_comparison = |kind| matches!(binary_operator(kind), Some((Operator::Compare(_), _)));
    match outer {
        PipePipe => inner == AmpAmp,
        Pipe => matches!(inner, Amp | Caret | Plus | Minus) || is_comparison(inner),
        Caret => matches!(inner, Amp | Plus | Minus) || is_comparison(inner),
        Amp => matches!(inner, Plus | Minus) || is_comparison(inner),
        LessLess | GreaterGreater => matches!(inner, Plus | Minus),
        _ => is_comparison(outer) && is_comparison(inner),
    }
}

impl Parser<'_, '_> {
    #[inline]
    pub(crate) fn expression(&mut self) -> Parse<ExprId> {
        let mut left = self.assignment_expression()?;
        while self.at(TokenKind::Comma) {
            let location = self.advance();
            let right = self.assignment_expression()?;
            left = self.comma(left, right, location);
        }
        Ok(left)
    }

    pub(crate) fn assignment_expression(&mut self) -> Parse<ExprId> {
        self.nested(|parser| {
            let left = parser.conditional_expression()?;
            let op = compound_operator(parser.token().kind);
            if op.is_none() && !parser.at(TokenKind::Equal) {
                return Ok(left);
            }
            let location = parser.advance();
            let right = parser.assignment_expression()?;
            Ok(match op {
                Some(op) => parser.compound_assignment(op, left, right, location),
                None => parser.assignment(left, right, location),
            })
        })
    }

    /// An assignment expression, as a value.
    #[inline]
    pub(crate) fn value_expression(&mut self) -> Parse<ExprId> {
        let expr = self.assignment_expression()?;
        Ok(self.value(expr))
    }

    #[inline]
    pub(super) fn conditional_expression(&mut self) -> Parse<ExprId> {
        let mut expr = self.cast_expression()?;
        if binary_operator(self.token().kind).is_some() {
            expr = self.binary_expression(expr, 1)?.0;
        }
        if self.at(TokenKind::Question) { self.nested(|parser| parser.conditional_arms(expr)) } else { Ok(expr) }
    }

    fn conditional_arms(&mut self, tested: ExprId) -> Parse<ExprId> {
        let location = self.advance();
        let mut tested = self.value(tested);
        let mut then = None;
        if self.at(TokenKind::Colon) {
            self.extension(location, "omitting the middle operand of '?:'");
            tested = self.promote(tested);
            let reused = self.reusable(tested);
            (tested, then) = (reused.first, Some(reused.again));
        }
        let condition = self.condition(tested);
        let known = self.unit.constant(condition).map(|bits| bits != 0);
        let then = match then {
            Some(then) => then,
            None => self.operand_unless(known == Some(false), Self::expression)?,
        };
        let colon = self.expect(TokenKind::Colon)?;
        let otherwise = self.operand_unless(known == Some(true), Self::conditional_expression)?;
        let result = self.conditional(condition, then, otherwise, location);
        if known.is_none() {
            self.note_location(result, colon);
        }
        Ok(result)
    }

    /// Parses an operand, which is never evaluated if `is_skipped`.
    #[inline]
    pub(crate) fn operand_unless<T>(
        &mut self,
        is_skipped: bool,
        parse: impl FnOnce(&mut Self) -> Parse<T>,
    ) -> Parse<T> {
        if is_skipped { self.without_evaluating(parse) } else { parse(self) }
    }

    /// Continues from `left` with operators of at least this precedence, and also gives the last of them.
    fn binary_expression(&mut self, mut left: ExprId, minimum: u8) -> Parse<(ExprId, TokenKind)> {
        let mut left_operator = TokenKind::End;
        let mut converted_links = 0;
        while let Some((operator, precedence)) = binary_operator(self.token().kind)
            && precedence >= minimum
        {
            let kind = self.token().kind;
            let location = self.advance();
            left = self.value(left);
            let mut is_decided = false;
            if let Operator::Logical { is_and } = operator {
                left = self.condition(left);
                is_decided = self.unit.constant(left).is_some_and(|bits| (bits != 0) != is_and);
            }
            let (right, right_operator) = self.operand_unless(is_decided, |parser| parser.right_operand(precedence))?;
            if left_operator != right_operator || left_operator != TokenKind::End {
                self.check_grouping(kind, [left_operator, right_operator], location);
            }
            let right = self.value(right);
            let result = self.binary(operator, left, right, location);
            if !self.continues_chain(result, left) {
                converted_links += 1;
                self.check_depth(converted_links)?;
            }
            (left, left_operator) = (result, kind);
        }
        Ok((left, left_operator))
    }

    #[inline]
    fn right_operand(&mut self, precedence: u8) -> Parse<(ExprId, TokenKind)> {
        let right = self.cast_expression()?;
        match binary_operator(self.token().kind) {
            Some((_, next)) if next > precedence => self.binary_expression(right, precedence + 1),
            _ => Ok((right, TokenKind::End)),
        }
    }

    /// Whether the tree's users can walk from `result` to `left` with a loop, so that it adds no depth.
    #[inline]
    fn continues_chain(&self, result: ExprId, left: ExprId) -> bool {
        match self.unit[result].kind {
            ExprKind::Binary { left: operand, .. }
            | ExprKind::Compare { left: operand, .. }
            | ExprKind::PointerAdd { pointer: operand, .. }
            | ExprKind::And(operand, _)
            | ExprKind::Or(operand, _) => operand == left || self.unit.constant(left).is_some(),
            kind => matches!(kind, ExprKind::Constant(_) | ExprKind::WideConstant(_) | ExprKind::Invalid),
        }
    }

    fn check_grouping(&mut self, outer: TokenKind, operands: [TokenKind; 2], location: Location) {
        if let Some(inner) = operands.into_iter().find(|&inner| is_misleading(outer, inner)) {
            warning!(
                self,
                PARENTHESES,
                location,
                "suggest parentheses around '{}' within '{}'",
                inner.text(),
                outer.text()
            );
        }
    }

    /// Also reads unary expressions, which differ only in what they may be assigned.
    pub(super) fn cast_expression(&mut self) -> Parse<ExprId> {
        let operand = match self.token().kind {
            TokenKind::Identifier if self.token().keyword == 0 => self.identifier_expression()?,
            TokenKind::Number => self.number(),
            TokenKind::LeftParen => {
                let location = self.advance();
                if self.at_type_name() {
                    return self.nested(|parser| parser.cast_or_compound_literal(location));
                }
                self.parenthesized_expression(location)?
            }
            _ => return self.nested(Self::unary_expression),
        };
        self.postfix_expression(operand)
    }

    fn cast_or_compound_literal(&mut self, location: Location) -> Parse<ExprId> {
        let sizes = self.sizes.mark();
        let (ty, literal) = self.parenthesized_type(location)?;
        let result = match literal {
            Some(literal) => literal,
            None => {
                let (before, first) = (self.operands.irregularities(), self.unit.exprs.len());
                let operand = self.cast_expression()?;
                let is_literal = self.unit.exprs.len() == first + 1 && self.unit.constant(operand).is_some();
                let result = self.cast(operand, ty, location);
                self.count_cast_operands(result, before, is_literal);
                result
            }
        };
        Ok(self.after_sizes(sizes, result))
    }

    /// C17 6.6p6 allows casts to integers alone, and a floating constant only directly under one.
    fn count_cast_operands(&mut self, cast: ExprId, before: Irregularities, is_of_literal: bool) {
        if !self.types().is_integer(self.type_of(cast)) {
            self.operands.note_irregular();
        } else if is_of_literal {
            self.operands.excuse_since(before);
        } else if self.operands.irregularities() != before {
            self.operands.note_irregular_cast(cast, self.location_of(cast));
        }
    }

    /// Reads from a type name to its `)`. If that starts a compound literal, reads the whole postfix expression.
    fn parenthesized_type(&mut self, location: Location) -> Parse<(Type, Option<ExprId>)> {
        let name = self.with_any_operands(Self::type_name_with_storage)?;
        self.expect(TokenKind::RightParen)?;
        if !self.at(TokenKind::LeftBrace) {
            return Ok((self.plain_type_name(name), None));
        }
        let literal = self.compound_literal(&name, location)?;
        Ok((name.ty, Some(self.postfix_expression(literal)?)))
    }

    fn unary_expression(&mut self) -> Parse<ExprId> {
        let build: fn(&mut Self, ExprId, Location) -> ExprId = match (self.token().kind, self.keyword()) {
            (TokenKind::Amp, _) => Self::address_operator,
            (TokenKind::Star, _) => Self::dereference,
            (TokenKind::Bang, _) => Self::not,
            (TokenKind::Minus, _) => Self::negate,
            (TokenKind::Tilde, _) => Self::complement,
            (TokenKind::Plus, _) => Self::plus,
            (TokenKind::PlusPlus, _) => |parser, place, at| parser.increment(BinaryOp::Add, place, false, at),
            (TokenKind::MinusMinus, _) => |parser, place, at| parser.increment(BinaryOp::Subtract, place, false, at),
            (_, Keyword::Real) => |parser, operand, at| parser.complex_part(operand, false, at),
            (_, Keyword::Imag) => |parser, operand, at| parser.complex_part(operand, true, at),
            (_, Keyword::Sizeof) => return self.sizeof_expression(),
            (_, Keyword::Alignof) => return self.alignof_expression(),
            (_, Keyword::Extension) => return self.as_extension(Self::cast_expression),
            (TokenKind::AmpAmp, _) => {
                self.advance();
                let (name, location) = self.identifier()?;
                return Ok(self.label_address(name, location));
            }
            _ => {
                let operand = self.primary_expression()?;
                return self.postfix_expression(operand);
            }
        };
        let location = self.advance();
        let operand = self.cast_expression()?;
        Ok(build(self, operand, location))
    }

    /// The operand of `sizeof` or `_Alignof`: its type, and the expression if it is one.
    fn measured_operand(&mut self, operator: &str) -> Parse<(Type, Option<ExprId>)> {
        let references = self.references.mark();
        let unevaluated = self.surroundings.unevaluated();
        let operand = self.within(unevaluated, |parser| parser.with_any_operands(Self::type_or_unary_expression));
        let (ty, expr) = operand?;
        let ty = expr.map_or(ty, |expr| self.type_of(expr));
        if !self.types().has_variable_size(ty) {
            self.references.forget_since(references);
        }
        if let Some(expr) = expr
            && self.unit.bit_field_of_place(expr).is_some()
        {
            error!(self, self.location_of(expr), "'{operator}' applied to a bit-field");
        }
        Ok((ty, expr))
    }

    fn type_or_unary_expression(&mut self) -> Parse<(Type, Option<ExprId>)> {
        if !self.at(TokenKind::LeftParen) {
            return Ok((Type::INVALID, Some(self.cast_expression()?)));
        }
        let location = self.advance();
        if self.at_type_name() {
            return self.parenthesized_type(location);
        }
        let inner = self.parenthesized_expression(location)?;
        Ok((Type::INVALID, Some(self.postfix_expression(inner)?)))
    }

    fn sizeof_expression(&mut self) -> Parse<ExprId> {
        let location = self.advance();
        let sizes = self.sizes.mark();
        let (ty, operand) = self.measured_operand("sizeof")?;
        let size = self.size_operator(ty, operand, location);
        self.lint_notes.note_sizeof(size, operand);
        if !self.types().has_variable_size(ty) {
            self.sizes.forget_since(sizes);
        }
        Ok(self.after_sizes(sizes, size))
    }

    fn alignof_expression(&mut self) -> Parse<ExprId> {
        let is_standard = !self.text(self.token().name()).starts_with("__");
        let location = self.advance();
        if is_standard {
            self.since(Edition::C11, location, "'_Alignof'");
        }
        let sizes = self.sizes.mark();
        let (ty, operand) = self.measured_operand("_Alignof")?;
        if is_standard && operand.is_some() {
            self.extension(location, "'_Alignof' of an expression");
        }
        self.sizes.forget_since(sizes);
        Ok(self.alignment_operator(ty, operand, location))
    }

    #[inline]
    fn postfix_expression(&mut self, operand: ExprId) -> Parse<ExprId> {
        use TokenKind::*;
        if matches!(self.token().kind, LeftBracket | LeftParen | Dot | Arrow | PlusPlus | MinusMinus) {
            return self.postfix_operators(operand);
        }
        Ok(operand)
    }

    fn postfix_operators(&mut self, mut expr: ExprId) -> Parse<ExprId> {
        for count in 1.. {
            let location = self.token().location;
            expr = match self.token().kind {
                kind @ (TokenKind::Dot | TokenKind::Arrow) => {
                    self.advance();
                    let (name, name_location) = self.identifier()?;
                    let member = self.member_access(expr, kind == TokenKind::Arrow, name, name_location);
                    self.note_location(member, location);
                    member
                }
                TokenKind::LeftParen => {
                    let mut arguments = self.argument_list()?;
                    self.call(expr, &mut arguments)
                }
                TokenKind::LeftBracket => {
                    self.advance();
                    let index = self.expression()?;
                    self.expect(TokenKind::RightBracket)?;
                    self.subscript(expr, index, location)
                }
                kind @ (TokenKind::PlusPlus | TokenKind::MinusMinus) => {
                    self.advance();
                    let op = if kind == TokenKind::PlusPlus { BinaryOp::Add } else { BinaryOp::Subtract };
                    self.increment(op, expr, true, location)
                }
                _ => break,
            };
            self.check_depth(count)?;
        }
        Ok(expr)
    }

    /// Reads from `(` to `)`.
    #[inline]
    pub(crate) fn argument_list(&mut self) -> Parse<SmallVec<[ExprId; 8]>> {
        self.expect(TokenKind::LeftParen)?;
        let mut arguments = SmallVec::new();
        if !self.at(TokenKind::RightParen) {
            arguments.push(self.assignment_expression()?);
            while self.eat(TokenKind::Comma) {
                arguments.push(self.assignment_expression()?);
            }
        }
        self.expect(TokenKind::RightParen)?;
        Ok(arguments)
    }

    /// An integer constant expression, as its value and type; `None` if it is not one, which is reported.
    pub(super) fn constant_expression(&mut self, what: &str) -> Parse<Option<(u128, Type)>> {
        let before = self.operands.irregularities();
        let expr = self.nested(Self::conditional_expression)?;
        let constant = self.require_integer_constant(expr, what);
        if constant.is_some() {
            self.check_constant_operands(expr, before);
        }
        Ok(constant)
    }

    /// `before` is the count of irregular operands at the start of `expr`, which has folded to an integer.
    pub(super) fn check_constant_operands(&mut self, expr: ExprId, before: Irregularities) {
        if self.operands.irregularities() != before {
            let feature = "objects, pointers, floating-point arithmetic or overflow in an integer constant expression";
            self.extension(self.location_of(expr), feature);
        }
    }
}
