//! Atomic objects and the `__atomic` builtins.
//!
//! An object whose size the processor's instructions cover is accessed as an integer. Any other goes through
//! libatomic's functions.
//! CLIF's atomic instructions are all sequentially consistent, which serves for every weaker order.

use super::Lowering;
use super::passing::Values;
use super::place::Place;
use crate::abi::Piece;
use crate::builder::{Access, Address, Builder, POINTER};
use crate::shape::{Rvalue, Scalar, Shape, integer_holding};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{AtomicRmwOp, InstBuilder, Opcode, Value};
use gantry_syntax::tree::{AtomicOp, BinaryOp, Builtin, ExprId, ExprKind, LEGACY_ORDER};

const RELAXED: u128 = 0;
const SEQUENTIALLY_CONSISTENT: u128 = 5;
const VOLATILE: Access =
    Access { is_volatile: true, is_aligned: false, ty: gantry_ir::facts::AccessType { scalar: 0, member: 0 } };

/// As one atomic instruction, and as a plain one.
fn opcodes(op: AtomicOp) -> (AtomicRmwOp, Opcode) {
    match op {
        AtomicOp::Add => (AtomicRmwOp::Add, Opcode::Iadd),
        AtomicOp::Subtract => (AtomicRmwOp::Sub, Opcode::Isub),
        AtomicOp::And => (AtomicRmwOp::And, Opcode::Band),
        AtomicOp::Or => (AtomicRmwOp::Or, Opcode::Bor),
        AtomicOp::Xor => (AtomicRmwOp::Xor, Opcode::Bxor),
        AtomicOp::Nand => (AtomicRmwOp::Nand, Opcode::Band),
    }
}

impl Lowering<'_> {
    /// The integer as which an object is accessed, if there is one.
    fn atomic_piece(&self, shape: Shape) -> Option<Piece> {
        let size = shape.size(self.types);
        (size.is_power_of_two() && size <= self.unit.target.processor.max_atomic_size)
            .then(|| Piece::whole(integer_holding(size)))
    }

    /// A value that travels as one piece.
    pub(super) fn pack(&mut self, value: Rvalue, shape: Shape, piece: Piece) -> Value {
        let mut values = Values::new();
        self.split(value, shape, &[piece], &mut values);
        values[0]
    }

    /// Calls a function of libatomic with the object's size, the addresses, and the strongest orders.
    fn call_libatomic(&mut self, name: &'static str, shape: Shape, addresses: &[Address], result: Shape) -> Rvalue {
        let mut arguments = vec![(self.builder.integer(POINTER, shape.size(self.types).into()), Scalar::POINTER)];
        arguments.extend(addresses.iter().map(|&address| (self.builder.pointer(address), Scalar::POINTER)));
        let order = (self.builder.integer(I32, SEQUENTIALLY_CONSISTENT as i128), Scalar::INT);
        arguments.extend(std::iter::repeat_n(order, if result == Shape::Void { 1 } else { 2 }));
        self.call_runtime(name, &arguments, result)
    }

    pub(super) fn atomic_load(&mut self, address: Address, shape: Shape) -> Rvalue {
        let Some(piece) = self.atomic_piece(shape) else {
            let result = self.temporary(shape);
            self.call_libatomic("__atomic_load", shape, &[address, result], Shape::Void);
            return self.load(result, shape, Access::default());
        };
        let pointer = self.builder.pointer(address);
        let bits = self.builder.ins().atomic_load(piece.ty, Builder::MEMORY_FLAGS, pointer);
        self.assemble(&[bits], shape, &[piece], None)
    }

    pub(super) fn atomic_store(&mut self, address: Address, shape: Shape, value: Rvalue) {
        let Some(piece) = self.atomic_piece(shape) else {
            let source = self.spill(value, shape);
            self.call_libatomic("__atomic_store", shape, &[address, source], Shape::Void);
            return;
        };
        let (bits, pointer) = (self.pack(value, shape, piece), self.builder.pointer(address));
        self.builder.ins().atomic_store(Builder::MEMORY_FLAGS, bits, pointer);
    }

    fn atomic_exchange(&mut self, address: Address, shape: Shape, value: Rvalue) -> Rvalue {
        let Some(piece) = self.atomic_piece(shape) else {
            let (source, result) = (self.spill(value, shape), self.temporary(shape));
            self.call_libatomic("__atomic_exchange", shape, &[address, source, result], Shape::Void);
            return self.load(result, shape, Access::default());
        };
        let bits = self.pack(value, shape, piece);
        let old = self.read_modify_write(AtomicRmwOp::Xchg, address, bits);
        self.assemble(&[old], shape, &[piece], None)
    }

    fn read_modify_write(&mut self, op: AtomicRmwOp, address: Address, operand: Value) -> Value {
        let (ty, pointer) = (self.builder.type_of(operand), self.builder.pointer(address));
        self.builder.ins().atomic_rmw(ty, Builder::MEMORY_FLAGS, op, pointer, operand)
    }

    /// Gives whether it succeeded. Only if not, `expected` receives what the object held.
    fn compare_exchange(&mut self, address: Address, shape: Shape, expected: Address, desired: Rvalue) -> Value {
        let Some(piece) = self.atomic_piece(shape) else {
            let addresses = [address, expected, self.spill(desired, shape)];
            return self
                .call_libatomic("__atomic_compare_exchange", shape, &addresses, Shape::Scalar(Scalar::Bool))
                .single();
        };
        let (desired, pointer) = (self.pack(desired, shape, piece), self.builder.pointer(address));
        let wanted = self.builder.load(piece.ty, expected, Access::default());
        let found = self.builder.ins().atomic_cas(Builder::MEMORY_FLAGS, pointer, wanted, desired);
        let (succeeded, done) = (self.builder.compare(IntCC::Equal, found, wanted), self.builder.new_block());
        self.builder.branch_away_if(succeeded, done);
        self.builder.store(found, expected, Access::default());
        self.builder.join(done);
        succeeded
    }

    /// What the operation makes of a value.
    pub(super) fn apply_atomic(&mut self, op: AtomicOp, old: Value, operand: Value) -> Value {
        let new = self.builder.binary(opcodes(op).1, old, operand);
        if op == AtomicOp::Nand { self.builder.complement(new) } else { new }
    }

    /// The values before and after.
    fn atomic_arithmetic(&mut self, op: AtomicOp, address: Address, operand: Value) -> (Value, Value) {
        let apply = |this: &mut Self, old| this.apply_atomic(op, old, operand);
        let shape = Shape::Scalar(Scalar::integer(self.builder.type_of(operand).bits() as u8, false));
        if self.atomic_piece(shape).is_some() {
            let old = self.read_modify_write(opcodes(op).0, address, operand);
            return (old, apply(self, old));
        }
        let (old, new) =
            self.update_until_unchanged(address, shape, |this, old| Rvalue::Single(apply(this, old.single())));
        (old.single(), new.single())
    }

    /// Repeats `update` until no other thread has come between its load and its store. Gives the values before and after.
    fn update_until_unchanged(
        &mut self,
        address: Address,
        shape: Shape,
        update: impl FnOnce(&mut Self, Rvalue) -> Rvalue,
    ) -> (Rvalue, Rvalue) {
        // The exchange compares padding too, so a first guess that differs there only costs one more round.
        let guess = self.atomic_load(address, shape);
        let expected = self.copy_to_temporary(guess, shape);
        let retry = self.builder.block_here();
        let old = self.load(expected, shape, Access::default());
        let new = update(self, old);
        let succeeded = self.compare_exchange(address, shape, expected, new);
        self.builder.branch_away_unless(succeeded, retry);
        (old, new)
    }

    pub(super) fn atomic_update(&mut self, place: Place, operand: Rvalue, value: ExprId, is_postfix: bool) -> Rvalue {
        let (address, shape) = (self.address_of(place), place.shape);
        if let Shape::Scalar(scalar @ Scalar::Integer { bits: 8 | 16 | 32 | 64, .. }) = shape
            && let Some((op, right)) = self.as_one_instruction(value)
        {
            self.update = (Rvalue::Void, operand);
            let right = self.single(right);
            let right = self.builder.resize(scalar.ir(), right, false);
            let (old, new) = self.atomic_arithmetic(op, address, right);
            return Rvalue::Single(if is_postfix { old } else { new });
        }
        let (old, new) = self.update_until_unchanged(address, shape, |this, old| {
            this.update = (old, operand);
            this.value(value)
        });
        if is_postfix { old } else { new }
    }

    /// The operator and right operand of an update that is integer arithmetic on the current value.
    fn as_one_instruction(&self, value: ExprId) -> Option<(AtomicOp, ExprId)> {
        let unconverted = |mut expr: ExprId| {
            while let ExprKind::Convert(operand) = self.tree[expr].kind {
                expr = operand;
            }
            expr
        };
        let operation = unconverted(value);
        let ExprKind::Binary { op, left, right } = self.tree[operation].kind else { return None };
        let op = match op {
            BinaryOp::Add => AtomicOp::Add,
            BinaryOp::Subtract => AtomicOp::Subtract,
            BinaryOp::And => AtomicOp::And,
            BinaryOp::Or => AtomicOp::Or,
            BinaryOp::Xor => AtomicOp::Xor,
            _ => return None,
        };
        let is_integer = self.types.is_integer(self.tree[operation].ty);
        (is_integer && self.tree[unconverted(left)].kind == ExprKind::Current).then_some((op, right))
    }

    pub(super) fn atomic_builtin(&mut self, builtin: Builtin, expr: ExprId, arguments: &[ExprId]) -> Rvalue {
        let address = self.pointee(arguments[0]);
        let values: Vec<Rvalue> = arguments[1..].iter().map(|&argument| self.value(argument)).collect();
        if let Some(result) = self.legacy_atomic(builtin, address, &values) {
            return result;
        }
        let result = match builtin {
            Builtin::AtomicLoad => self.atomic_load(address, self.shape_of(expr)),
            Builtin::AtomicStore => {
                self.ordered_store(address, self.shape_of(arguments[1]), values[0], values[1].single());
                Rvalue::Void
            }
            Builtin::AtomicExchange => self.atomic_exchange(address, self.shape_of(expr), values[0]),
            Builtin::AtomicCompareExchange => {
                let expected = self.builder.address(values[0].single());
                Rvalue::Single(self.compare_exchange(address, self.shape_of(arguments[2]), expected, values[1]))
            }
            Builtin::AtomicFetchThen(op) => Rvalue::Single(self.atomic_arithmetic(op, address, values[0].single()).0),
            Builtin::AtomicThenFetch(op) => Rvalue::Single(self.atomic_arithmetic(op, address, values[0].single()).1),
            _ => unreachable!("{builtin:?} is not atomic"),
        };
        self.complete_legacy_barrier(builtin, &values);
        result
    }

    /// Whether the processor gives this order by itself, so that only the compiler has to be held to it.
    fn is_free_order(&self, order: u128) -> bool {
        order == RELAXED || (order < SEQUENTIALLY_CONSISTENT && self.unit.target.processor.orders_memory)
    }

    fn ordered_store(&mut self, address: Address, shape: Shape, value: Rvalue, order: Value) {
        match (self.atomic_piece(shape), self.builder.known(order).map(|order| order & !LEGACY_ORDER)) {
            (Some(piece), Some(order)) if piece.size <= 8 && self.is_free_order(order) => {
                let bits = self.pack(value, shape, piece);
                if order != RELAXED {
                    self.compiler_barrier();
                }
                self.builder.store(bits, address, VOLATILE);
            }
            _ => self.atomic_store(address, shape, value),
        }
    }

    pub(super) fn thread_fence(&mut self, order: Value) {
        match self.builder.known(order) {
            Some(RELAXED) => {}
            Some(order) if self.is_free_order(order) => self.compiler_barrier(),
            _ => drop(self.builder.ins().fence()),
        }
    }
}
