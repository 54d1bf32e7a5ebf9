//! Conditions, which become branches without ever being values.

use super::Lowering;
use crate::shape::Rvalue;
use cranelift_codegen::ir::types::{I8, I32};
use cranelift_codegen::ir::{Block, Value};
use gantry_source::Location;
use gantry_syntax::tree::{Builtin, CompareOp, ExprId, ExprKind};
use smallvec::SmallVec;

/// In percent, what GCC takes `__builtin_expect` to mean.
const EXPECTED: u8 = 90;

#[derive(Clone, Copy)]
struct Fork {
    then: Block,
    otherwise: Block,
    /// Whether the program expects the condition to hold.
    expected: Option<bool>,
    /// The line that coverage gives the branch.
    at: Location,
}

impl Fork {
    fn negated(self) -> Fork {
        Fork { then: self.otherwise, otherwise: self.then, expected: self.expected.map(|expected| !expected), ..self }
    }
}

impl Lowering<'_> {
    pub(super) fn branch_on(&mut self, condition: ExprId, then: Block, otherwise: Block) {
        self.branch_at(self.location, condition, then, otherwise);
    }

    pub(super) fn branch_at(&mut self, at: Location, condition: ExprId, then: Block, otherwise: Block) {
        self.fork(condition, Fork { then, otherwise, expected: None, at });
    }

    /// Goes on from here if the condition holds.
    pub(super) fn continue_if(&mut self, condition: ExprId, otherwise: Block) {
        let then = self.builder.new_block();
        self.branch_on(condition, then, otherwise);
        self.builder.join(then);
    }

    fn fork(&mut self, condition: ExprId, fork: Fork) {
        if self.is_away_from(condition) {
            return self.at_expression(condition, |this| this.fork(condition, fork));
        }
        let is_zero = |expr| !self.scalar_of(expr).is_float() && self.tree.constant(expr) == Some(0);
        match self.tree[condition].kind {
            ExprKind::Not(operand) => self.fork(operand, fork.negated()),
            ExprKind::And(..) | ExprKind::Or(..) => self.short_circuit(condition, fork),
            ExprKind::Convert(operand) if self.keeps_truth(operand, condition) => self.fork(operand, fork),
            ExprKind::Compare { op: op @ (CompareOp::Equal | CompareOp::NotEqual), left, right }
                if is_zero(right) && !matches!(self.tree[left].kind, ExprKind::Compare { .. }) =>
            {
                self.fork(left, if op == CompareOp::Equal { fork.negated() } else { fork });
            }
            ExprKind::Comma(first, second) => {
                self.discard(first);
                self.fork(second, fork);
            }
            ExprKind::Builtin { builtin: Builtin::Expect, arguments }
                if let Some(expected) = self.tree.constant(self.tree[arguments][1]) =>
            {
                self.fork(self.tree[arguments][0], Fork { expected: Some(expected != 0), ..fork });
            }
            _ => {
                let value = self.single(condition);
                if self.unit.options.marks_lines && self.tree.constant(condition).is_none() {
                    self.mark_line(fork.at);
                }
                let probability = fork.expected.map_or(0, |expected| if expected { EXPECTED } else { 100 - EXPECTED });
                self.builder.branch_with_odds(value, fork.then, fork.otherwise, probability);
            }
        }
    }

    /// Whether a conversion gives zero for zero only, from a type that a condition may have.
    fn keeps_truth(&self, from: ExprId, to: ExprId) -> bool {
        let source = self.tree[from].ty;
        (self.types.is_integer(source) || self.types.is_pointer(source))
            && (self.types.is_bool(self.tree[to].ty) || self.scalar_of(to).bits() >= self.scalar_of(from).bits())
    }

    fn short_circuit(&mut self, mut condition: ExprId, mut fork: Fork) {
        let mut pending = SmallVec::<[(Block, ExprId, Fork); 4]>::new();
        while let kind @ (ExprKind::And(left, right) | ExprKind::Or(left, right)) = self.tree[condition].kind {
            let next = self.builder.new_block();
            pending.push((next, right, Fork { at: self.tree[condition].location, ..fork }));
            let is_and = matches!(kind, ExprKind::And(..));
            // Of an `&&` that is expected to fail, or an `||` that is expected to hold, either operand may decide.
            let expected = fork.expected.filter(|&expected| expected == is_and);
            fork =
                if is_and { Fork { then: next, expected, ..fork } } else { Fork { otherwise: next, expected, ..fork } };
            condition = left;
        }
        self.fork(condition, fork);
        for (block, operand, fork) in pending.into_iter().rev() {
            self.builder.join(block);
            self.fork(operand, fork);
        }
    }

    /// The value of `left && right`, or of `left || right`.
    pub(super) fn logical(&mut self, is_and: bool, left: ExprId, right: ExprId) -> Value {
        let (result, undecided, done) =
            (self.builder.new_variable(I8), self.builder.new_block(), self.builder.new_block());
        let decided = self.builder.integer(I8, (!is_and).into());
        self.builder.assign(result, decided);
        let fork = Fork { then: undecided, otherwise: done, expected: None, at: self.location };
        self.fork(left, if is_and { fork } else { fork.negated() });
        self.builder.join(undecided);
        let value = self.single(right);
        let truth = self.builder.truth(value, true);
        self.builder.assign(result, truth);
        self.builder.join(done);
        let result = self.builder.read(result);
        self.builder.resize(I32, result, false)
    }

    pub(super) fn conditional(&mut self, id: ExprId, condition: ExprId, arms: [ExprId; 2]) -> Rvalue {
        let shape = self.shape_of(arms[0]);
        let result = self.meeting_place(shape);
        let (otherwise, done) = (self.builder.new_block(), self.builder.new_block());
        let (at, then) = (self.line_of(id), self.builder.new_block());
        self.branch_at(at, condition, then, otherwise);
        self.builder.join(then);
        self.evaluate_into(arms[0], result);
        self.mark_line(at);
        self.builder.jump(done);
        self.builder.join(otherwise);
        self.evaluate_into(arms[1], result);
        self.mark_line(at);
        self.builder.join(done);
        self.read(result)
    }
}
