//! The three clauses of a `for` that a directive governs, and the number of its iterations.

use super::building::COUNT;
use super::sharing::{Copies, Linear};
use crate::EntityRef;
use crate::parse::keyword::Keyword;
use crate::parser::{Parse, Parser};
use crate::scope::Entity;
use crate::tree::{BinaryOp, CompareOp, ExprId, ExprKind, LocalId};
use crate::types::Type;
use gantry_preprocess::TokenKind;
use gantry_source::Location;

/// One `for` of a nest.
pub(super) struct Level {
    pub counter: Linear,
    pub iterations: LocalId,
    /// The third clause, as written, unless the body is in another function.
    pub increment: Option<ExprId>,
}

impl Parser<'_, '_> {
    pub(super) fn loop_header(&mut self, copies: &mut Copies, is_simd: bool) -> Parse<Level> {
        let at = self.token().location;
        if !self.eat_keyword(Keyword::For) {
            return Err(self.expected("the 'for' loop that the OpenMP directive governs"));
        }
        self.expect(TokenKind::LeftParen)?;
        let variable = self.loop_initialization(copies, is_simd)?;
        let (labels, first_expr) = (self.unit.labels.len(), self.unit.exprs.len());
        let condition = self.value_expression()?;
        self.expect(TokenKind::Semicolon)?;
        let increment = self.value_expression()?;
        self.expect(TokenKind::RightParen)?;
        // The increment is compiled twice, which a label in it could not be.
        if !self.is_increment_of(variable, increment) || self.unit.labels.len() != labels {
            return Err(self.refuse(at, "the loop's third clause must add to its variable or subtract from it"));
        }
        let mentions = self.unit.exprs.values().skip(first_expr).filter(|expr| expr.kind == ExprKind::Local(variable));
        let is_spelled_out = matches!(self.unit[increment].kind, ExprKind::Assign { .. });
        if mentions.count() > 2 + usize::from(is_spelled_out) {
            return Err(self.refuse(at, "the loop's bound and step must not depend on its variable"));
        }
        self.count_iterations(variable, condition, increment, at)
    }

    fn is_increment_of(&self, variable: LocalId, increment: ExprId) -> bool {
        let (ExprKind::Update { place, value, .. } | ExprKind::Assign { place, value }) = self.unit[increment].kind
        else {
            return false;
        };
        let is_old_value =
            |operand| self.reads_local(operand, variable) || self.inner_kind(operand) == ExprKind::Current;
        let mut sum = value;
        let moves_by_a_step = loop {
            sum = match self.inner_kind(sum) {
                ExprKind::Binary { op: BinaryOp::Add, right, .. } if is_old_value(right) => break true,
                ExprKind::Binary { op: BinaryOp::Add | BinaryOp::Subtract, left, .. } => left,
                ExprKind::PointerAdd { pointer, .. } => pointer,
                _ => break sum != value && is_old_value(sum),
            };
        };
        moves_by_a_step && self.unit[place].kind == ExprKind::Local(variable)
    }

    /// Reads the first clause, and gives the private variable that it sets.
    fn loop_initialization(&mut self, copies: &mut Copies, is_simd: bool) -> Parse<LocalId> {
        let at = self.token().location;
        let variable = if self.at_declaration() {
            // It may hide a copy that a clause has made.
            self.scopes.enter();
            self.declaration()?;
            match self.scopes.innermost() {
                [binding] => Some(binding.entity),
                _ => None,
            }
        } else {
            let copy = self.private_counter(copies, is_simd)?;
            self.expect(TokenKind::Equal)?;
            let (place, value) = (self.local_place(copy, at), self.assignment_expression()?);
            let assignment = self.assignment(place, value, at);
            self.run(assignment);
            self.expect(TokenKind::Semicolon)?;
            Some(Entity::Local(copy))
        };
        let types = self.types();
        let can_count = |ty| types.is_pointer(ty) || (types.is_integer(ty) && types.size(ty) <= types.size(COUNT));
        match variable {
            Some(Entity::Local(local)) if can_count(self.unit[local].ty) => Ok(local),
            _ => Err(self.refuse(at, "the loop must start by setting one pointer, or one integer of at most 64 bits")),
        }
    }

    fn private_counter(&mut self, copies: &mut Copies, is_simd: bool) -> Parse<LocalId> {
        let variable = self.used_variable()?;
        if let Entity::Local(copy) = variable.entity
            && copy.index() >= copies.first_local
        {
            copies.linear.retain(|linear| linear.variable != copy);
            return Ok(copy);
        }
        let copy = self.private_copy(variable)?;
        if is_simd {
            copies.last.push((variable, copy));
        }
        Ok(copy)
    }

    fn inner_kind(&self, value: ExprId) -> ExprKind {
        self.unit[self.unit.without_conversions(value)].kind
    }

    fn reads_local(&self, value: ExprId, local: LocalId) -> bool {
        matches!(self.inner_kind(value), ExprKind::Load(place) if self.unit[place].kind == ExprKind::Local(local))
    }

    /// The condition, turned so that the variable is on its left.
    fn loop_test(&self, variable: LocalId, condition: ExprId) -> Option<(CompareOp, ExprId, ExprId)> {
        let ExprKind::Compare { op, left, right } = self.unit[condition].kind else { return None };
        let turned = match op {
            CompareOp::Less => CompareOp::Greater,
            CompareOp::LessOrEqual => CompareOp::GreaterOrEqual,
            CompareOp::Greater => CompareOp::Less,
            CompareOp::GreaterOrEqual => CompareOp::LessOrEqual,
            CompareOp::NotEqual => op,
            CompareOp::Equal => return None,
        };
        let ty = self.type_of(left);
        let is_countable = self.types().is_integer(ty) || self.types().is_pointer(ty);
        let test = [(op, left, right), (turned, right, left)]
            .into_iter()
            .find(|&(_, side, _)| self.reads_local(side, variable));
        test.filter(|_| is_countable)
    }

    /// Finds the step by running the increment once, which the loop would too if it has any iteration.
    fn count_iterations(
        &mut self,
        variable: LocalId,
        condition: ExprId,
        increment: ExprId,
        at: Location,
    ) -> Parse<Level> {
        let Some((op, current, bound)) = self.loop_test(variable, condition) else {
            return Err(self.refuse(at, "the loop's condition must compare its variable with an integer or a pointer"));
        };
        let start = self.local_value(variable, at);
        let [start, current, bound] = [start, current, bound].map(|value| self.hold(value));
        let [step, iterations] = [0; 2].map(|zero| self.hold_count(zero, at));
        let runs = self.test_locals(op, current, bound, at);
        self.emit_if(runs, |parser| {
            parser.run(increment);
            let moved = parser.difference(variable, start, at);
            parser.store_in(step, moved);
            let distance = parser.difference(bound, current, at);
            let count = match op {
                CompareOp::NotEqual => parser.steps_around(parser.unit[variable].ty, distance, step, at),
                _ => parser.steps_within(op, distance, step, at),
            };
            parser.store_in(iterations, count);
            Ok(())
        })?;
        Ok(Level { counter: Linear { variable, start, step }, iterations, increment: Some(increment) })
    }

    fn difference(&mut self, left: LocalId, right: LocalId, at: Location) -> ExprId {
        let [left, right] = [left, right].map(|local| {
            let value = self.local_value(local, at);
            self.convert(value, COUNT)
        });
        self.compute(BinaryOp::Subtract, left, right)
    }

    /// How many steps make up the distance for a variable of this type, which may wrap around on the way.
    fn steps_around(&mut self, ty: Type, distance: ExprId, step: LocalId, at: Location) -> ExprId {
        // In the top bits of a count, both wrap as the variable does.
        let spare_bits = self.types().integer(ty).map_or(0, |integer| 64 - integer.bits);
        let [distance, step] = [distance, self.local_value(step, at)].map(|value| {
            let scale = self.count(1 << spare_bits, at);
            let scaled = self.compute(BinaryOp::Multiply, value, scale);
            self.hold(scaled)
        });
        let (step_value, least_negative) = (self.local_value(step, at), self.count(1 << 63, at));
        let condition = self.test(CompareOp::Less, step_value, least_negative);
        let [then, otherwise] = [1, u64::MAX].map(|sign| self.count(sign, at));
        let sign = self.node(ExprKind::Conditional { condition, then, otherwise }, COUNT, at);
        let sign = self.hold(sign);
        let [distance, step] = [distance, step].map(|value| self.compute_locals(BinaryOp::Multiply, value, sign, at));
        self.compute(BinaryOp::Divide, distance, step)
    }

    /// How often a condition holds that holds at first. Going down, `distance` and `step` are negative.
    fn steps_within(&mut self, op: CompareOp, distance: ExprId, step: LocalId, at: Location) -> ExprId {
        let mut operands = [distance, self.local_value(step, at)];
        if matches!(op, CompareOp::Greater | CompareOp::GreaterOrEqual) {
            operands = operands.map(|operand| self.node(ExprKind::Negate(operand), COUNT, at));
        }
        let excludes_bound = matches!(op, CompareOp::Less | CompareOp::Greater);
        let [excluded, one] = [excludes_bound.into(), 1].map(|number| self.count(number, at));
        let reach = self.compute(BinaryOp::Subtract, operands[0], excluded);
        let further = self.compute(BinaryOp::Divide, reach, operands[1]);
        self.compute(BinaryOp::Add, further, one)
    }
}
