//! Faults in the code that every call of a function runs: its statements up to the first branch or label.

use super::Linter;
use crate::tree::*;
use crate::types::{ArrayLength, TypeKind};
use crate::warnings::{ARRAY_BOUNDS, UNINITIALIZED};
use rustc_hash::FxHashSet;

impl Linter<'_> {
    pub(super) fn check_certain_faults(&mut self, block: StmtId) {
        let end = self.previous_location;
        if !self.is_enabled(&UNINITIALIZED, end) && !self.is_enabled(&ARRAY_BOUNDS, end) {
            return;
        }
        let (mut unset, mut waiting) = (FxHashSet::default(), vec![block]);
        while let Some(statement) = waiting.pop() {
            let goes_on = match self.unit[statement].kind {
                StmtKind::Empty => true,
                StmtKind::Block { body, .. } => {
                    waiting.extend(self.unit[body].iter().rev());
                    true
                }
                StmtKind::Declare(local) => self.check_declaration(local, &mut unset),
                StmtKind::Expr(expr) if self.unit.has_side_effects(expr) => self.check_evaluation(expr, &mut unset),
                StmtKind::Expr(_) => true,
                StmtKind::Return(Some(last))
                | StmtKind::If { condition: last, .. }
                | StmtKind::Loop { condition: Some(last), .. }
                | StmtKind::Switch { value: last, .. } => {
                    self.check_evaluation(last, &mut unset);
                    false
                }
                _ => false,
            };
            if !goes_on {
                return;
            }
        }
    }

    fn check_declaration(&mut self, id: LocalId, unset: &mut FxHashSet<LocalId>) -> bool {
        let Local { ty, flags, initializer, register, .. } = self.unit[id];
        let values = match initializer.map(|initializer| &self.unit[initializer]) {
            Some(&Initializer::Value(value)) => vec![value],
            Some(Initializer::Parts { parts, .. }) => parts
                .iter()
                .filter_map(|part| if let Part::Value { value, .. } = *part { Some(value) } else { None })
                .collect(),
            None => {
                let is_plain =
                    ty.qualifiers().is_empty() && !flags.contains(DeclFlags::ADDRESS_TAKEN) && register.is_none();
                if is_plain && (self.types().is_real(ty) || self.types().is_pointer(ty)) {
                    unset.insert(id);
                }
                return true;
            }
        };
        values.into_iter().all(|value| self.check_evaluation(value, unset))
    }

    /// Says whether what follows the expression is certain to run, with `unset` still right.
    fn check_evaluation(&mut self, expr: ExprId, unset: &mut FxHashSet<LocalId>) -> bool {
        // Each operand, and whether its own operands have been seen.
        let (mut waiting, mut operands, mut goes_on) = (vec![(expr, false)], Vec::new(), true);
        while let Some((expr, is_ready)) = waiting.pop() {
            match self.unit[expr].kind {
                ExprKind::Statements { .. } | ExprKind::CompoundLiteral(_) => return false,
                ExprKind::Convert(operand)
                    if self.types().is_void(self.type_of(expr)) && !self.unit.has_side_effects(operand) => {}
                ExprKind::Binary { left, right, .. } if self.may_fold_away(left, right) => {
                    return false;
                }
                ExprKind::Update { place, operand, value, .. }
                    if let ExprKind::Binary { right, .. } = self.unit[self.unit.without_conversions(value)].kind
                        && self.may_fold_away(place, operand.unwrap_or(right)) =>
                {
                    return false;
                }
                // As in `(size_t)&p->member - (size_t)p`.
                ExprKind::AddressOf(place) if matches!(self.unit[place].kind, ExprKind::Member { .. }) => return false,
                ExprKind::Conditional { then, otherwise, .. } if self.may_fold_away(then, otherwise) => return false,
                ExprKind::And(first, _) | ExprKind::Or(first, _) | ExprKind::Conditional { condition: first, .. } => {
                    (waiting, goes_on) = (vec![(first, false)], false);
                }
                _ if !is_ready => {
                    self.unit.push_operands(expr, &mut operands);
                    waiting.push((expr, true));
                    waiting.extend(operands.drain(..).rev().map(|operand| (operand, false)));
                }
                ExprKind::Load(place) | ExprKind::Update { place, .. } => self.check_access(place, true, unset),
                ExprKind::Assign { place, .. } => self.check_access(place, false, unset),
                ExprKind::Builtin { builtin, .. } if !builtin.is_pure() => return false,
                ExprKind::Call { callee, .. } => {
                    let flags = self.unit.direct_callee(callee).map(|id| self.unit[id].flags).unwrap_or_default();
                    goes_on &= !flags.intersects(DeclFlags::NO_RETURN | DeclFlags::RETURNS_TWICE);
                }
                _ => {}
            }
        }
        goes_on
    }

    /// Whether an operation may not depend on its operands' values, as `x * 0` and `x ^ x` do not.
    fn may_fold_away(&self, left: ExprId, right: ExprId) -> bool {
        let read = |expr| match self.unit[self.unit.without_conversions(expr)].kind {
            ExprKind::Load(place) => self.unit.name_of_place(place),
            _ => self.unit.name_of_place(expr),
        };
        let is_absorbing = |expr| matches!(self.unit.constant(expr), Some(0 | u128::MAX));
        let are_equal = self.unit.constant(left).is_some_and(|bits| self.unit.constant(right) == Some(bits));
        are_equal || (read(left).is_some() && read(left) == read(right)) || is_absorbing(left) || is_absorbing(right)
    }

    fn check_access(&mut self, place: ExprId, is_read: bool, unset: &mut FxHashSet<LocalId>) {
        let Expr { kind, location, .. } = self.unit[place];
        match kind {
            ExprKind::Local(id) if unset.remove(&id) && is_read => {
                warning!(self, UNINITIALIZED, location, "{} is used uninitialized", self.quote(self.unit[id].name));
            }
            // GCC gives this one only when it optimizes.
            ExprKind::Deref(address) if self.optimizes => self.check_subscript(address),
            _ => {}
        }
    }

    fn check_subscript(&mut self, address: ExprId) {
        if let Expr { kind: ExprKind::PointerAdd { pointer, index, scale: 1.. }, location, .. } = self.unit[address]
            && let (ExprKind::AddressOf(array), Some(index)) = (self.unit[pointer].kind, self.unit.constant(index))
            && let TypeKind::Array { element, length: ArrayLength::Fixed(length @ 1..) } =
                self.types().kind(self.type_of(array))
            && self.types().pointee(self.type_of(pointer)) == Some(element)
            && self.unit.name_of_place(array).is_some()
            && index >= length.into()
        {
            let (index, ty) = (index as i128, self.show(self.type_of(array)));
            warning!(self, ARRAY_BOUNDS, location, "the subscript {index} is outside the bounds of {ty}");
        }
    }
}
