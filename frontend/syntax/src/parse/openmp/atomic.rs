//! `atomic`. The statement is read as usual, and its access is then made to an `_Atomic` object, or under the
//! runtime's lock where the type has no instruction for that.

use crate::parser::{Parse, Parser};
use crate::tree::{ExprId, ExprKind};
use crate::types::Qualifiers;
use gantry_preprocess::TokenKind;
use gantry_source::Location;

const ORDERS: &str = "seq_cst acq_rel acquire release relaxed";

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Read,
    Write,
    Update,
    Capture,
}

impl Parser<'_, '_> {
    pub(super) fn atomic_construct(&mut self, at: Location) -> Parse<()> {
        if ORDERS.split(' ').any(|order| self.eat_word(order)) {
            self.eat(TokenKind::Comma);
        }
        let forms =
            [("read", Form::Read), ("write", Form::Write), ("update", Form::Update), ("capture", Form::Capture)];
        let form = forms.into_iter().find(|(word, _)| self.eat_word(word)).map_or(Form::Update, |(_, form)| form);
        self.eat(TokenKind::Comma);
        self.clauses(&[ORDERS, "hint"])?;
        let found = if form == Form::Capture && self.eat(TokenKind::LeftBrace) {
            let statements = [self.atomic_statement()?, self.atomic_statement()?];
            self.expect(TokenKind::RightBrace)?;
            self.capture_of_block(statements)
        } else {
            let statement = self.atomic_statement()?;
            self.access_of(form, statement).map(|access| (statement, access))
        };
        match found {
            Some((statement, access)) => self.run_atomically(statement, access, at),
            None => {
                error!(self, at, "the statement has none of the forms that this '#pragma omp atomic' takes");
                Ok(())
            }
        }
    }

    fn atomic_statement(&mut self) -> Parse<ExprId> {
        let expr = self.value_expression()?;
        self.expect(TokenKind::Semicolon)?;
        Ok(expr)
    }

    /// The `Load`, `Assign` or `Update` that has to be atomic.
    fn access_of(&mut self, form: Form, statement: ExprId) -> Option<ExprId> {
        match form {
            Form::Read => self.copied_place(statement).and(self.assigned_value(statement)),
            Form::Write => self.assigned_value(statement).and(Some(statement)),
            Form::Update => self.make_update(statement).and(Some(statement)),
            Form::Capture => self.assigned_value(statement).filter(|&value| self.make_update(value).is_some()),
        }
    }

    fn assigned_value(&self, statement: ExprId) -> Option<ExprId> {
        let ExprKind::Assign { value, .. } = self.unit[statement].kind else { return None };
        Some(self.unit.without_conversions(value))
    }

    /// The `x` of `v = x`.
    fn copied_place(&self, statement: ExprId) -> Option<ExprId> {
        let ExprKind::Load(place) = self.unit[self.assigned_value(statement)?].kind else { return None };
        Some(place)
    }

    /// Joins `v = x` and a change of `x`, in either order, into one assignment.
    fn capture_of_block(&mut self, [first, second]: [ExprId; 2]) -> Option<(ExprId, ExprId)> {
        let changes = |change: ExprId, read| match self.unit[change].kind {
            ExprKind::Update { place, .. } | ExprKind::Assign { place, .. } => self.are_same_expression(place, read),
            _ => false,
        };
        let mut orders = [(first, second, true), (second, first, false)].into_iter();
        let (copy, change, wants_old) =
            orders.find(|&(copy, change, _)| self.copied_place(copy).is_some_and(|read| changes(change, read)))?;
        if self.make_update(change).is_none() && wants_old {
            self.make_exchange(change);
        }
        let ExprKind::Update { place, operand, value, .. } = self.unit[change].kind else { return None };
        let read = self.assigned_value(copy)?;
        self.unit[read].kind = ExprKind::Update { place, operand, value, is_postfix: wants_old };
        Some((copy, read))
    }

    /// Rewrites `x = x op e` and `x = e op x` as the `Update` that `x op= e` is.
    fn make_update(&mut self, expr: ExprId) -> Option<()> {
        let (place, value) = match self.unit[expr].kind {
            ExprKind::Update { .. } => return Some(()),
            ExprKind::Assign { place, value } => (place, value),
            _ => return None,
        };
        let (left, right) = match self.unit[self.unit.without_conversions(value)].kind {
            ExprKind::Binary { left, right, .. } => (left, right),
            ExprKind::PointerAdd { pointer, index, .. } => (pointer, index),
            _ => return None,
        };
        let sides = [(left, right), (right, left)].map(|(side, other)| (self.unit.without_conversions(side), other));
        let reads_place = |side: ExprId| matches!(self.unit[side].kind, ExprKind::Load(read) if self.are_same_expression(read, place));
        let (current, other) = sides.into_iter().find(|&(side, _)| reads_place(side))?;
        self.unit[current].kind = ExprKind::Current;
        let operand = self.unit.constant(other).is_none().then(|| self.take_node(other, ExprKind::Operand));
        self.unit[expr].kind = ExprKind::Update { place, operand, value, is_postfix: false };
        Some(())
    }

    fn make_exchange(&mut self, expr: ExprId) {
        if let ExprKind::Assign { place, value } = self.unit[expr].kind {
            let operand = Some(self.take_node(value, ExprKind::Operand));
            self.unit[expr].kind = ExprKind::Update { place, operand, value, is_postfix: true };
        }
    }

    /// Moves an expression to a new node, and leaves `replacement` where it was.
    fn take_node(&mut self, expr: ExprId, replacement: ExprKind) -> ExprId {
        let moved = self.unit.exprs.push(self.unit[expr]);
        self.unit[expr].kind = replacement;
        moved
    }

    fn are_same_expression(&self, mut left: ExprId, mut right: ExprId) -> bool {
        use ExprKind::*;
        // Left operands may chain to any depth.
        loop {
            (left, right) = match (self.unit[left].kind, self.unit[right].kind) {
                (Deref(a), Deref(b)) | (Load(a), Load(b)) | (AddressOf(a), AddressOf(b)) => (a, b),
                (Convert(a), Convert(b)) | (Negate(a), Negate(b)) | (Complement(a), Complement(b)) => (a, b),
                (Member { base: a, field }, Member { base: b, field: other }) if field == other => (a, b),
                (Binary { op, left: a, right: x }, Binary { op: other, left: b, right: y })
                    if op == other && self.are_same_expression(x, y) =>
                {
                    (a, b)
                }
                (PointerAdd { pointer: a, index: x, scale }, PointerAdd { pointer: b, index: y, scale: other })
                    if scale == other && self.are_same_expression(x, y) =>
                {
                    (a, b)
                }
                (a, b) => return a == b,
            };
        }
    }

    fn run_atomically(&mut self, statement: ExprId, access: ExprId, at: Location) -> Parse<()> {
        let (place, operand) = match self.unit[access].kind {
            ExprKind::Load(place) => (place, None),
            ExprKind::Assign { place, value } => (place, Some(value)),
            ExprKind::Update { place, operand, .. } => (place, operand),
            _ => unreachable!("the access reads or writes a place"),
        };
        let (types, ty) = (self.types(), self.type_of(place));
        if !types.is_scalar(ty) {
            error!(self, at, "'#pragma omp atomic' needs a scalar, not {}", self.show(ty));
            return Ok(());
        }
        let fits_register = types.size(ty) <= types.model.pointer_bytes.into() && !types.is_complex(ty);
        if fits_register && self.unit.bit_field_of_place(place).is_none() {
            let atomic = self.unit.types.qualified(ty, Qualifiers::ATOMIC);
            let original = self.take_node(place, ExprKind::Invalid);
            let address = self.address_as(original, atomic, at);
            (self.unit[place].kind, self.unit[place].ty) = (ExprKind::Deref(address), atomic);
            self.run(statement);
            return Ok(());
        }
        // The operand may call a function that takes the lock too.
        if let Some(operand) = operand {
            let original = self.take_node(operand, ExprKind::Invalid);
            let held = self.hold(original);
            self.unit[operand].kind = ExprKind::Load(self.local_place(held, at));
        }
        self.between_calls("GOMP_atomic", at, |parser| {
            parser.run(statement);
            Ok(())
        })
    }
}
