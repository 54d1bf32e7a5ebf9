//! Expressions that give values.

use super::place::{Location, Place};
use super::{Lowering, Origin};
use crate::builder::POINTER;
use crate::shape::{Rvalue, Scalar, Shape};
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{Opcode, Value};
use gantry_ir::InstFlags;
use gantry_syntax::tree::{BinaryOp, CompareOp, Expr, ExprId, ExprKind, StmtId};
use smallvec::SmallVec;

/// The operand through which an expression may nest without limit.
pub(super) fn chained_operand(kind: ExprKind) -> Option<ExprId> {
    match kind {
        ExprKind::Binary { left, .. } | ExprKind::Compare { left, .. } | ExprKind::Comma(left, _) => Some(left),
        ExprKind::PointerAdd { pointer, .. } => Some(pointer),
        _ => None,
    }
}

impl Lowering<'_> {
    pub(super) fn single(&mut self, expr: ExprId) -> Value {
        self.value(expr).single()
    }

    pub(super) fn discard(&mut self, expr: ExprId) {
        match self.tree[expr].kind {
            ExprKind::Constant(_) => {}
            _ if self.is_idle(expr) => {}
            ExprKind::Convert(operand) if self.types.is_void(self.tree[expr].ty) => self.discard(operand),
            _ => drop(self.value(expr)),
        }
    }

    pub(super) fn value(&mut self, id: ExprId) -> Rvalue {
        if self.is_away_from(id) {
            return self.at_expression(id, |this| this.value(id));
        }
        let value = if self.checks.are_on() { self.checked_value(id) } else { self.plain_value(id) };
        self.mark_expression(id);
        value
    }

    pub(super) fn plain_value(&mut self, id: ExprId) -> Rvalue {
        let Expr { kind, ty, .. } = self.tree[id];
        Rvalue::Single(match kind {
            ExprKind::Constant(_) | ExprKind::WideConstant(_) => {
                let bits = self.tree.constant(id).expect("it is a constant");
                self.builder.constant(Scalar::of(self.types, ty).ir(), bits)
            }
            ExprKind::Load(place) => {
                let place = self.place(place);
                return self.read(place);
            }
            ExprKind::AddressOf(place) => {
                let place = self.place(place);
                let address = self.address_of(place);
                self.builder.pointer(address)
            }
            ExprKind::LabelAddress(label) => self.label_address(label),
            ExprKind::Convert(operand) => {
                let value = self.value(operand);
                if self.is_narrowed_arithmetic(operand, id) {
                    self.builder.allow_wrapping(value.single());
                }
                return self.convert(value, self.shape_of(operand), self.shape(ty));
            }
            ExprKind::Reinterpret(operand) => {
                let value = self.value(operand);
                return self.reinterpret(value, self.shape_of(operand), self.shape(ty));
            }
            ExprKind::Splat(lane) => {
                let lane = self.single(lane);
                return self.splat(self.vector_of(id), lane);
            }
            ExprKind::MakeComplex { real, imaginary } => {
                return Rvalue::Complex(self.single(real), self.single(imaginary));
            }
            ExprKind::Negate(operand) => return self.unary(operand, true),
            ExprKind::Complement(operand) => return self.unary(operand, false),
            ExprKind::Not(operand) => {
                let operand = self.single(operand);
                let is_zero = self.builder.truth(operand, false);
                self.builder.resize(I32, is_zero, false)
            }
            ExprKind::Binary { .. } | ExprKind::Compare { .. } | ExprKind::PointerAdd { .. } | ExprKind::Comma(..) => {
                return self.chain(id);
            }
            ExprKind::PointerDifference { left, right, scale } => {
                let (left, right) = (self.single(left), self.single(right));
                let bytes = self.builder.binary(Opcode::Isub, left, right);
                let scale = self.builder.integer(POINTER, scale.max(1).into());
                self.builder.binary_flagged(Opcode::Sdiv, bytes, scale, InstFlags::EXACT)
            }
            ExprKind::And(..) | ExprKind::Or(..) if self.unit.options.marks_lines => self.marked_logical(id),
            ExprKind::And(left, right) => self.logical(true, left, right),
            ExprKind::Or(left, right) => self.logical(false, left, right),
            ExprKind::Conditional { condition, then, otherwise } => {
                return self.conditional(id, condition, [then, otherwise]);
            }
            ExprKind::Assign { place, value } => return self.assignment(place, value),
            ExprKind::Update { place, operand, value, is_postfix } => {
                return self.update(place, operand, value, is_postfix);
            }
            ExprKind::Current => return self.update.0,
            ExprKind::Operand => return self.update.1,
            ExprKind::Call { .. } => return self.call(id, None),
            ExprKind::Builtin { builtin, arguments } => return self.builtin(id, builtin, &self.tree[arguments]),
            ExprKind::Statements { block, value } => return self.statement_expression(block, value),
            ExprKind::Invalid => unreachable!("a unit with errors is not lowered"),
            // A place that is named without being read, as one of type `void` is.
            _ => {
                let place = self.place(id);
                return self.read(place);
            }
        })
    }

    /// GCC does arithmetic in the narrower type that its result is converted to, where it wraps. So `++` never
    /// overflows an unsigned type of 31 bits, though that is promoted to `int`.
    fn is_narrowed_arithmetic(&self, operand: ExprId, converted: ExprId) -> bool {
        matches!(self.tree[operand].kind, ExprKind::Binary { .. } | ExprKind::Negate(_))
            && [operand, converted].iter().all(|&expr| self.types.is_integer(self.tree[expr].ty))
            && self.scalar_of(converted).bits() < self.scalar_of(operand).bits()
    }

    fn chain(&mut self, last: ExprId) -> Rvalue {
        let mut links = SmallVec::<[(ExprId, ExprId); 4]>::new();
        let mut first = last;
        while let Some(operand) = chained_operand(self.tree[first].kind) {
            links.push((first, operand));
            first = operand;
        }
        let mut value = self.value(first);
        for (link, left) in links.into_iter().rev() {
            self.move_to(link);
            value = match self.tree[link].kind {
                ExprKind::Binary { op, right, .. } => self.binary(op, link, value, right),
                ExprKind::Compare { op, right, .. } => self.comparison(op, link, (left, value), right),
                ExprKind::PointerAdd { index, scale, .. } => {
                    Rvalue::Single(self.pointer_add(value.single(), index, scale))
                }
                ExprKind::Comma(_, right) => self.value(right),
                _ => unreachable!("nothing else has a chained operand"),
            };
            self.mark_expression(link);
        }
        value
    }

    fn unary(&mut self, operand: ExprId, is_negation: bool) -> Rvalue {
        match (self.shape_of(operand), self.value(operand)) {
            (Shape::Vector(vector), value) => self.vector_unary(vector, value, is_negation),
            (Shape::Complex(part), Rvalue::Complex(real, imaginary)) => {
                let real = if is_negation { self.negate(part, real) } else { real };
                Rvalue::Complex(real, self.negate(part, imaginary))
            }
            (_, value) if is_negation => Rvalue::Single(self.negate(self.scalar_of(operand), value.single())),
            (_, value) => Rvalue::Single(self.complement(self.scalar_of(operand), value.single())),
        }
    }

    pub(super) fn binary(&mut self, op: BinaryOp, expr: ExprId, left: Rvalue, right: ExprId) -> Rvalue {
        match self.shape_of(expr) {
            Shape::Vector(vector) => self.vector_binary(op, vector, left, right),
            Shape::Complex(part) => {
                let right = self.value(right);
                self.complex_binary(op, part, left, right)
            }
            _ => {
                let right = self.single(right);
                Rvalue::Single(self.arithmetic(op, self.scalar_of(expr), left.single(), right))
            }
        }
    }

    pub(super) fn comparison(
        &mut self,
        op: CompareOp,
        expr: ExprId,
        (operand, left): (ExprId, Rvalue),
        right: ExprId,
    ) -> Rvalue {
        let holds = match (self.shape_of(operand), self.value(right)) {
            (Shape::Vector(vector), right) => {
                return self.vector_compare(op, vector, self.vector_of(expr), left, right);
            }
            (Shape::Complex(part), right) => self.complex_compare(op, part, left, right),
            (_, right) => self.compare(op, self.scalar_of(operand), left.single(), right.single()),
        };
        Rvalue::Single(self.builder.resize(I32, holds, false))
    }

    pub(super) fn pointer_add(&mut self, pointer: Value, index: ExprId, scale: i32) -> Value {
        let flags = if self.unit.options.wrapv { InstFlags::empty() } else { InstFlags::NO_SIGNED_WRAP };
        let index = self.single(index);
        let subtracts = scale < 0 && self.builder.known(index).is_none();
        let scale = self.builder.integer(POINTER, if subtracts { -i128::from(scale) } else { scale.into() });
        let bytes = self.builder.binary_flagged(Opcode::Imul, index, scale, flags);
        let opcode = if subtracts { Opcode::Isub } else { Opcode::Iadd };
        self.builder.binary_flagged(opcode, pointer, bytes, flags | InstFlags::IN_OBJECT)
    }

    fn assignment(&mut self, place: ExprId, value: ExprId) -> Rvalue {
        if self.can_receive_call(place, value) {
            let place = self.place(place);
            self.evaluate_into(value, place);
            return self.read(place);
        }
        let value = self.value(value);
        let place = self.place(place);
        self.write(place, value)
    }

    /// Evaluates an expression into a place that it cannot see, so that a call may put its result there itself.
    pub(super) fn evaluate_into(&mut self, expr: ExprId, place: Place) {
        let value = match (self.tree[expr].kind, place.location) {
            (ExprKind::Call { .. }, Location::Memory(address)) if place.is_plain() && !self.checks.are_on() => {
                self.call(expr, Some(address))
            }
            _ => self.value(expr),
        };
        self.write(place, value);
    }

    fn update(&mut self, place: ExprId, operand: Option<ExprId>, value: ExprId, is_postfix: bool) -> Rvalue {
        let operand = operand.map_or(Rvalue::Void, |operand| self.value(operand));
        let (origin, place) = (Origin::Place(place), self.place(place));
        if place.is_atomic {
            return self.traced_operation(origin, |this| this.atomic_update(place, operand, value, is_postfix));
        }
        let old = self.read(place);
        let old = if is_postfix { self.snapshot(old, place.shape) } else { old };
        self.update = (old, operand);
        let new = self.value(value);
        let new = self.write(place, new);
        if is_postfix { old } else { new }
    }

    fn statement_expression(&mut self, block: StmtId, value: Option<ExprId>) -> Rvalue {
        let location = self.location;
        let result = self.block(block, |this| {
            let Some(value) = value else { return Rvalue::Void };
            this.locate(this.tree[value].location);
            let result = this.value(value);
            this.snapshot(result, this.shape_of(value))
        });
        self.locate(location);
        result
    }
}
