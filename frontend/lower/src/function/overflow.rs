//! Arithmetic that detects overflow: `__builtin_add_overflow` and its kin, and `-ftrapv`.

use super::Lowering;
use super::arithmetic::opcode;
use crate::builder::Access;
use crate::shape::Scalar;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64, I128};
use cranelift_codegen::ir::{InstBuilder, Opcode, Value};
use gantry_ir::{InstFlags, TRAP_BUILTIN};
use gantry_syntax::tree::{BinaryOp, ExprId};

type Operand = (Value, Scalar);

/// How many bits a signed type needs for every value of this one.
fn signed_bits(scalar: Scalar) -> u32 {
    scalar.bits() + u32::from(!scalar.is_signed())
}

impl Lowering<'_> {
    pub(super) fn checked_arithmetic(&mut self, op: BinaryOp, arguments: &[ExprId]) -> Value {
        let operands = [0, 1].map(|index| (self.single(arguments[index]), self.scalar_of(arguments[index])));
        let address = self.pointee(arguments[2]);
        let ty = self.types.pointee(self.tree[arguments[2]].ty).expect("checking makes this a pointer");
        let (result, overflows) = self.with_overflow(op, operands, Scalar::of(self.types, ty));
        self.builder.store(result, address, Access { is_volatile: ty.is_volatile(), ..Access::default() });
        overflows
    }

    pub(super) fn trapping_arithmetic(&mut self, op: BinaryOp, scalar: Scalar, left: Value, right: Value) -> Value {
        let (result, overflows) = self.with_overflow(op, [(left, scalar), (right, scalar)], scalar);
        let (fails, done) = (self.builder.new_block(), self.builder.new_block());
        self.builder.branch_with_odds(overflows, fails, done, 1);
        self.builder.join(fails);
        self.builder.trap(TRAP_BUILTIN);
        self.builder.join(done);
        result
    }

    /// The exact result wrapped to type `to`, and whether that changed it.
    pub(super) fn with_overflow(&mut self, op: BinaryOp, operands: [Operand; 2], to: Scalar) -> (Value, Value) {
        let fits = |&(value, from): &Operand| match self.builder.known_signed(value) {
            Some(known) if known >= 0 => 129 - known.leading_zeros() <= signed_bits(to),
            _ => (to.is_signed() || !from.is_signed()) && signed_bits(from) <= signed_bits(to),
        };
        if matches!(to.bits(), 32 | 64) && operands.iter().all(fits) {
            let [left, right] = operands.map(|(value, from)| self.convert_scalar(value, from, to));
            return self.natively_with_overflow(op, to.is_signed(), left, right);
        }
        let [left_bits, right_bits] = operands.map(|(_, scalar)| signed_bits(scalar));
        let exact_bits = if op == BinaryOp::Multiply { left_bits + right_bits } else { left_bits.max(right_bits) + 1 };
        let wide = if exact_bits.max(to.bits()) <= 64 { I64 } else { I128 };
        let [left, right] = operands.map(|(value, from)| (self.builder.resize(wide, value, from.is_signed()), from));
        let (low, is_negative, is_huge) = if exact_bits <= wide.bits() {
            let exact = self.builder.binary(opcode(op, to), left.0, right.0);
            (exact, self.builder.compare_with(IntCC::SignedLessThan, exact, 0), self.builder.integer(I8, 0))
        } else if op == BinaryOp::Multiply {
            self.widest_product(left, right)
        } else {
            self.widest_sum(op, left, right)
        };
        let narrowed = self.builder.resize(to.ir(), low, false);
        let result = self.wrap(to, narrowed);
        let extended = self.builder.resize(wide, result, to.is_signed());
        let low_differs = self.builder.compare(IntCC::NotEqual, extended, low);
        let result_is_negative = self.is_negative((result, to));
        let sign_differs = self.builder.binary(Opcode::Bxor, result_is_negative, is_negative);
        let differs = self.builder.binary(Opcode::Bor, low_differs, sign_differs);
        (result, self.builder.binary(Opcode::Bor, differs, is_huge))
    }

    fn natively_with_overflow(&mut self, op: BinaryOp, is_signed: bool, left: Value, right: Value) -> (Value, Value) {
        let ins = self.builder.ins();
        match (op, is_signed) {
            (BinaryOp::Add, true) => ins.sadd_overflow(left, right),
            (BinaryOp::Add, false) => ins.uadd_overflow(left, right),
            (BinaryOp::Subtract, true) => ins.ssub_overflow(left, right),
            (BinaryOp::Subtract, false) => ins.usub_overflow(left, right),
            (_, true) => ins.smul_overflow(left, right),
            (_, false) => ins.umul_overflow(left, right),
        }
    }

    fn is_negative(&mut self, (value, scalar): Operand) -> Value {
        self.builder.compare_with(
            if scalar.is_signed() { IntCC::SignedLessThan } else { IntCC::UnsignedLessThan },
            value,
            0,
        )
    }

    /// The low 128 bits of the exact result, whether it is negative, and whether it needs more than those 129.
    fn widest_sum(&mut self, op: BinaryOp, left: Operand, right: Operand) -> (Value, Value, Value) {
        let (low, carry) = self.natively_with_overflow(op, false, left.0, right.0);
        let [left_high, right_high] = [left, right].map(|operand| {
            let is_negative = self.is_negative(operand);
            self.builder.negate(is_negative, InstFlags::empty())
        });
        let opcode = opcode(op, Scalar::INT);
        let high = self.builder.binary(opcode, left_high, right_high);
        let high = self.builder.binary(opcode, high, carry);
        let above_minus_one = self.builder.binary_with(Opcode::Iadd, high, 1);
        let is_huge = self.builder.compare_with(IntCC::UnsignedGreaterThan, above_minus_one, 1);
        (low, self.builder.compare_with(IntCC::SignedLessThan, high, 0), is_huge)
    }

    fn product_exceeds_128_bits(&mut self, left: Value, right: Value) -> Value {
        let [(left_low, left_high), (right_low, right_high)] =
            [left, right].map(|wide| self.builder.ins().isplit(wide));
        let [left_is_wide, right_is_wide] = [left_high, right_high].map(|high| self.builder.truth(high, true));
        let mut exceeds = self.builder.binary(Opcode::Band, left_is_wide, right_is_wide);
        let mut high = self.builder.ins().umulhi(left_low, right_low);
        for (a, b) in [(left_high, right_low), (left_low, right_high)] {
            let (cross, overflows) = self.builder.ins().umul_overflow(a, b);
            let carries;
            (high, carries) = self.builder.ins().uadd_overflow(high, cross);
            exceeds =
                [overflows, carries].into_iter().fold(exceeds, |any, one| self.builder.binary(Opcode::Bor, any, one));
        }
        exceeds
    }

    /// As [`Self::widest_sum`].
    fn widest_product(&mut self, left: Operand, right: Operand) -> (Value, Value, Value) {
        let [(left_is_negative, left_size), (right_is_negative, right_size)] = [left, right].map(|operand| {
            let (is_negative, negated) =
                (self.is_negative(operand), self.builder.negate(operand.0, InstFlags::empty()));
            (is_negative, self.builder.select(is_negative, negated, operand.0))
        });
        let size = self.builder.binary(Opcode::Imul, left_size, right_size);
        let is_huge = self.product_exceeds_128_bits(left_size, right_size);
        let signs_differ = self.builder.binary(Opcode::Bxor, left_is_negative, right_is_negative);
        let is_nonzero = self.builder.truth(size, true);
        let is_negative = self.builder.binary(Opcode::Band, signs_differ, is_nonzero);
        (self.builder.binary(Opcode::Imul, left.0, right.0), is_negative, is_huge)
    }
}
