//! Whether control can reach the end of a function, or a `case` from the statement before it.

use super::Linter;
use crate::tree::*;
use crate::warnings::RETURN_TYPE;
use gantry_source::Diagnostic;
use rustc_hash::FxHashSet;

impl Linter<'_> {
    pub(crate) fn check_end_of_function(&self, id: GlobalId, block: StmtId) -> Option<Diagnostic> {
        let (result, end) = (self.function.result, self.previous_location);
        let is_excused = self.types().is_void(result)
            || self.has_errors
            || self.function.flags.contains(BodyFlags::RETURNS_ZERO)
            || self.unit[id].flags.intersects(DeclFlags::NAKED | DeclFlags::NO_RETURN);
        let mut flow = Flow::new(self.unit, &[]);
        let is_reached = !is_excused
            && !flow.ends_in_return(block)
            && self.is_enabled(&RETURN_TYPE, end)
            && flow.statement(block, true);
        is_reached.then(|| Diagnostic::warning(&RETURN_TYPE, end, "control reaches the end of a non-void function"))
    }
}

pub(super) struct Flow<'a> {
    unit: &'a TranslationUnit,
    /// Empty statements that control is taken not to pass, in order.
    stops: &'a [StmtId],
    /// Each `case` or `default` whose start is reached, as its block's statements and its index among them.
    reached_cases: Vec<(List<StmtId>, usize)>,
    /// Whether a `break` of the innermost loop or `switch` is reached.
    breaks: bool,
    continues: bool,
    switch_is_reached: bool,
    /// The ends of the `__try` blocks in which a `__leave` is reached.
    leaves: FxHashSet<LabelId>,
}

impl<'a> Flow<'a> {
    fn new(unit: &'a TranslationUnit, stops: &'a [StmtId]) -> Self {
        Flow {
            unit,
            stops,
            reached_cases: Vec::new(),
            breaks: false,
            continues: false,
            switch_is_reached: false,
            leaves: FxHashSet::default(),
        }
    }

    pub fn cases_fallen_into(
        unit: &'a TranslationUnit,
        block: StmtId,
        stops: &'a [StmtId],
    ) -> Vec<(List<StmtId>, usize)> {
        let mut flow = Flow::new(unit, stops);
        flow.statement(block, true);
        flow.reached_cases
    }

    fn ends_in_return(&self, block: StmtId) -> bool {
        let StmtKind::Block { body, .. } = self.unit[block].kind else { return false };
        self.unit[body].last().is_some_and(|&last| matches!(self.unit[last].kind, StmtKind::Return(_)))
    }

    /// Whether the statement's end is reached, given whether its start is.
    fn statement(&mut self, id: StmtId, is_reached: bool) -> bool {
        let unit = self.unit;
        match unit[id].kind {
            StmtKind::Empty => is_reached && self.stops.binary_search(&id).is_err(),
            StmtKind::Declare(_) | StmtKind::Asm(_) => is_reached,
            StmtKind::Expr(expr) => self.expression(expr, is_reached),
            StmtKind::Block { body, .. } => {
                unit[body].iter().enumerate().fold(is_reached, |is_reached, (index, &id)| {
                    if is_reached
                        && matches!(unit[id].kind, StmtKind::Label(label) if unit[label].kind == LabelKind::Case)
                    {
                        self.reached_cases.push((body, index));
                    }
                    self.statement(id, is_reached)
                })
            }
            StmtKind::If { .. } => self.if_chain(id, is_reached),
            StmtKind::Loop { condition, body, .. } => {
                let (_, breaks) = self.loop_body(body, is_reached);
                breaks || (is_reached && condition.is_some_and(|condition| self.may_be(condition, false)))
            }
            StmtKind::DoWhile { body, condition } => {
                let (repeats, breaks) = self.loop_body(body, is_reached);
                breaks || (repeats && self.may_be(condition, false))
            }
            // GCC keeps only the chosen case, which is not followed here.
            StmtKind::Switch { value, .. } if unit.constant(value).is_some() => false,
            StmtKind::Switch { cases, body, .. } => {
                let outer =
                    (std::mem::take(&mut self.breaks), std::mem::replace(&mut self.switch_is_reached, is_reached));
                let ends = self.statement(body, false) | self.breaks;
                (self.breaks, self.switch_is_reached) = outer;
                ends || (is_reached && unit[cases].default.is_none())
            }
            StmtKind::Label(label) => match unit[label].kind {
                LabelKind::Named => true,
                LabelKind::Case => is_reached || self.switch_is_reached,
                LabelKind::EndOfTry => self.leaves.remove(&label) || is_reached,
            },
            StmtKind::Goto(label) => {
                self.leaves.extend((is_reached && unit[label].kind == LabelKind::EndOfTry).then_some(label));
                false
            }
            StmtKind::Break => {
                self.breaks |= is_reached;
                false
            }
            StmtKind::Continue => {
                self.continues |= is_reached;
                false
            }
            StmtKind::ComputedGoto(_) | StmtKind::Return(_) => false,
        }
    }

    fn if_chain(&mut self, mut id: StmtId, mut is_reached: bool) -> bool {
        let mut ends = false;
        while let StmtKind::If { condition, then, otherwise } = self.unit[id].kind {
            ends |= self.statement(then, is_reached && self.may_be(condition, true));
            is_reached &= self.may_be(condition, false);
            let Some(otherwise) = otherwise else { return ends || is_reached };
            id = otherwise;
        }
        self.statement(id, is_reached) || ends
    }

    /// Whether the body goes round again, and whether it breaks.
    fn loop_body(&mut self, body: StmtId, is_reached: bool) -> (bool, bool) {
        let outer = (std::mem::take(&mut self.breaks), std::mem::take(&mut self.continues));
        let result = (self.statement(body, is_reached) | self.continues, self.breaks);
        (self.breaks, self.continues) = outer;
        result
    }

    fn may_be(&self, condition: ExprId, truth: bool) -> bool {
        let evaluate = |expr| crate::constant::Evaluator::new(self.unit, true).truth(expr);
        let (mut known, mut chain) = (evaluate(condition), condition);
        // One constant operand can decide a chain of `&&`, or of `||`.
        let is_or = matches!(self.unit[condition].kind, ExprKind::Or(..));
        while let (None, ExprKind::Or(left, right), true) | (None, ExprKind::And(left, right), false) =
            (known, self.unit[chain].kind, is_or)
        {
            (known, chain) = (evaluate(right).filter(|&truth| truth == is_or), left);
        }
        known.is_none_or(|known| known == truth)
    }

    /// Looks for a call that never returns, in the shapes that `assert` and its kin give it.
    fn expression(&mut self, mut expr: ExprId, mut is_reached: bool) -> bool {
        let unit = self.unit;
        while let ExprKind::Comma(left, right) = unit[expr].kind {
            (expr, is_reached) = (left, self.expression(right, is_reached));
        }
        match unit[expr].kind {
            ExprKind::Call { callee, .. } => match unit.direct_callee(callee) {
                Some(id) => is_reached && !unit[id].flags.contains(DeclFlags::NO_RETURN),
                // The pointer may be marked `noreturn`, which its type does not keep.
                None => is_reached && !unit.types.is_void(unit[expr].ty),
            },
            ExprKind::Builtin { builtin: Builtin::Unreachable | Builtin::Trap | Builtin::Longjmp, .. } => false,
            ExprKind::Convert(operand) => self.expression(operand, is_reached),
            ExprKind::And(left, right) | ExprKind::Or(left, right) if unit.constant(left).is_some() => {
                self.expression(right, is_reached)
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                let first = self.expression(then, is_reached && self.may_be(condition, true));
                self.expression(otherwise, is_reached && self.may_be(condition, false)) || first
            }
            ExprKind::Statements { block, value } => {
                let is_reached = self.statement(block, is_reached);
                value.map_or(is_reached, |value| self.expression(value, is_reached))
            }
            _ => is_reached,
        }
    }
}
