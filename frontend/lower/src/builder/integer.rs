//! Integer operations, folded where their operands are constants.

use super::Builder;
use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_codegen::ir::types::{I8, I64, I128};
use cranelift_codegen::ir::{InstBuilder, InstructionData, Opcode, Type, Value};
use gantry_ir::InstFlags;
use gantry_ir::numbers::{fold_binary, fold_comparison};

fn truncate(ty: Type, bits: u128) -> u128 {
    bits & (u128::MAX >> (128 - ty.bits()))
}

fn signed(ty: Type, bits: u128) -> i128 {
    let unused = 128 - ty.bits();
    ((bits << unused) as i128) >> unused
}

impl Builder {
    /// Keeps as many low bits of `value` as the type has.
    pub fn integer(&mut self, ty: Type, value: i128) -> Value {
        if ty != I128 {
            return self.ins().iconst(ty, value as i64);
        }
        let (low, high) = (self.integer(I64, value), self.integer(I64, value >> 64));
        self.ins().iconcat(low, high)
    }

    /// The bits of an integer constant.
    pub fn known(&self, value: Value) -> Option<u128> {
        match self.definition(value)? {
            InstructionData::UnaryImm { imm, .. } => Some((imm.bits() as u64).into()),
            InstructionData::Binary { opcode: Opcode::Iconcat, args: [low, high] } => {
                Some(self.known(low)? | self.known(high)? << self.type_of(low).bits())
            }
            _ => None,
        }
    }

    pub fn known_signed(&self, value: Value) -> Option<i128> {
        Some(signed(self.type_of(value), self.known(value)?))
    }

    /// A value that is zero exactly when `value` is.
    pub(super) fn without_extension(&self, mut value: Value) -> Value {
        while let Some(InstructionData::Unary { opcode: Opcode::Uextend | Opcode::Sextend, arg }) =
            self.definition(value)
        {
            value = arg;
        }
        value
    }

    /// Truncates or extends, as a value of the given signedness.
    pub fn resize(&mut self, ty: Type, value: Value, is_signed: bool) -> Value {
        let from = self.type_of(value);
        if from == ty {
            return value;
        }
        if let Some(bits) = self.known(value) {
            return self.integer(ty, if is_signed { signed(from, bits) } else { bits as i128 });
        }
        let narrows = ty.bits() < from.bits();
        match self.definition(value) {
            Some(InstructionData::Unary { opcode: Opcode::Uextend, arg }) => self.resize(ty, arg, false),
            Some(InstructionData::Unary { opcode: Opcode::Sextend, arg }) if is_signed || narrows => {
                self.resize(ty, arg, true)
            }
            _ if narrows => self.ins().ireduce(ty, value),
            _ if is_signed => self.ins().sextend(ty, value),
            _ => self.ins().uextend(ty, value),
        }
    }

    /// Extends the low `width` bits over the rest of the value.
    pub fn extend_from_bits(&mut self, value: Value, width: u32, is_signed: bool) -> Value {
        let unused = self.type_of(value).bits() - width;
        if unused == 0 {
            value
        } else if is_signed {
            let raised = self.binary_with(Opcode::Ishl, value, unused.into());
            self.binary_with(Opcode::Sshr, raised, unused.into())
        } else {
            self.binary_with(Opcode::Band, value, (u128::MAX >> (128 - width)) as i128)
        }
    }

    pub fn binary(&mut self, opcode: Opcode, left: Value, right: Value) -> Value {
        self.binary_flagged(opcode, left, right, InstFlags::empty())
    }

    pub fn binary_with(&mut self, opcode: Opcode, left: Value, right: i128) -> Value {
        let is_shift = matches!(opcode, Opcode::Ishl | Opcode::Ushr | Opcode::Sshr);
        let ty = self.type_of(left);
        let right = self.integer(if is_shift && ty.bits() == 128 { I64 } else { ty }, right);
        self.binary(opcode, left, right)
    }

    /// Takes vectors and floating-point operations too, and folds neither.
    pub fn binary_flagged(&mut self, opcode: Opcode, left: Value, right: Value, flags: InstFlags) -> Value {
        use Opcode::*;
        let ty = self.type_of(left);
        match (self.known(left), self.known(right)) {
            (Some(a), Some(b)) => {
                if let Some(result) = fold_binary(opcode, ty, a, b) {
                    return self.integer(ty, result as i128);
                }
            }
            (Some(_), None) if matches!(opcode, Iadd | Imul | Band | Bor | Bxor) => {
                return self.binary_flagged(opcode, right, left, flags);
            }
            (None, Some(0)) if matches!(opcode, Iadd | Isub | Bor | Bxor | Ishl | Ushr | Sshr) => return left,
            (None, Some(0)) if matches!(opcode, Imul | Band) => return right,
            (None, Some(1)) if matches!(opcode, Imul | Udiv | Sdiv) => return left,
            (None, Some(b)) if opcode == Band && b == truncate(ty, u128::MAX) => return left,
            (None, Some(b)) if ty.is_int() && b.is_power_of_two() && signed(ty, b) > 0 => {
                if let Some(cheaper) = self.by_power_of_two(opcode, left, b, flags) {
                    return cheaper;
                }
            }
            _ => {}
        }
        let (inst, dfg) = self.ins().Binary(opcode, ty, left, right);
        let result = dfg.first_result(inst);
        self.facts(inst).flags = flags;
        result
    }

    /// Takes back the promise that the instruction which computes `value` does not overflow.
    pub fn allow_wrapping(&mut self, value: Value) {
        if let Some(inst) = self.defining_inst(value) {
            self.facts(inst).flags -= InstFlags::NO_SIGNED_WRAP;
        }
    }

    /// Division is slow enough to matter even in a build that is not optimized.
    fn by_power_of_two(&mut self, opcode: Opcode, left: Value, power: u128, flags: InstFlags) -> Option<Value> {
        let shift = match opcode {
            Opcode::Urem => return Some(self.binary_with(Opcode::Band, left, power as i128 - 1)),
            Opcode::Imul => Opcode::Ishl,
            Opcode::Udiv => Opcode::Ushr,
            Opcode::Sdiv if flags.contains(InstFlags::EXACT) => Opcode::Sshr,
            _ => return None,
        };
        let shifted = self.binary_with(shift, left, power.trailing_zeros().into());
        Some(self.flag(shifted, flags))
    }

    pub fn negate(&mut self, value: Value, flags: InstFlags) -> Value {
        if let Some(bits) = self.known(value) {
            return self.integer(self.type_of(value), bits.wrapping_neg() as i128);
        }
        let negated = self.ins().ineg(value);
        self.flag(negated, flags)
    }

    /// `clz` or `ctz` of a value that is not zero.
    pub fn count_zeros(&mut self, opcode: Opcode, value: Value) -> Value {
        let ty = self.type_of(value);
        let (inst, dfg) = self.ins().Unary(opcode, ty, value);
        let count = dfg.first_result(inst);
        self.flag(count, InstFlags::EXACT)
    }

    pub fn complement(&mut self, value: Value) -> Value {
        match self.known(value) {
            Some(bits) => self.integer(self.type_of(value), !bits as i128),
            None => self.ins().bnot(value),
        }
    }

    /// An `i8` that is 0 or 1.
    pub fn compare(&mut self, condition: IntCC, left: Value, right: Value) -> Value {
        match (self.known(left), self.known(right)) {
            (Some(a), Some(b)) if let Some(holds) = fold_comparison(condition, self.type_of(left), a, b) => {
                self.integer(I8, holds.into())
            }
            (Some(_), None) => self.compare(condition.swap_args(), right, left),
            (None, Some(0)) if condition == IntCC::UnsignedLessThan => self.integer(I8, 0),
            (None, Some(0)) if condition == IntCC::UnsignedGreaterThanOrEqual => self.integer(I8, 1),
            _ => self.ins().icmp(condition, left, right),
        }
    }

    pub fn compare_with(&mut self, condition: IntCC, left: Value, right: i128) -> Value {
        let right = self.integer(self.type_of(left), right);
        self.compare(condition, left, right)
    }

    /// An `i8` that is 1 if `value` is not zero, or if it is zero when `wanted` is false.
    pub fn truth(&mut self, value: Value, wanted: bool) -> Value {
        let value = self.without_extension(value);
        match self.definition(value) {
            Some(InstructionData::IntCompare { .. } | InstructionData::FloatCompare { .. }) if wanted => value,
            Some(InstructionData::IntCompare { cond, args: [left, right], .. }) => {
                self.compare(cond.complement(), left, right)
            }
            _ => self.compare_with(if wanted { IntCC::NotEqual } else { IntCC::Equal }, value, 0),
        }
    }

    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        match self.known(condition) {
            Some(0) => otherwise,
            Some(_) => then,
            None => self.ins().select(condition, then, otherwise),
        }
    }
}
