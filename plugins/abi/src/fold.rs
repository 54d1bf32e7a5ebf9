//! What integer operations give for constants. Lowering, the host and passes all fold with this.

use crate::{IntCC, Op, Opcode, Type};

impl Op {
    /// The result for constant operands, of which the first has the integer type `from`, and a unary operation ignores
    /// the second. Only the bits of an operand that its type holds count, and the result is sign-extended from its own.
    /// `None` if the result is undefined, or if this is no arithmetic on scalar integers.
    #[inline]
    pub fn fold(self, from: Type, a: i128, b: i128) -> Option<i128> {
        if !from.is_int() || !self.ty.is_int() {
            return None;
        }
        let bits = from.bits();
        let (a, b) = (signed(bits, a), signed(bits, b));
        let (unsigned_a, unsigned_b) = (unsigned(bits, a), unsigned(bits, b));
        let amount = b as u32 & (bits - 1);
        let rotate_left = |by: u32| (unsigned_a << by | unsigned_a >> ((bits - by) % bits)) as i128;
        let result = match self.opcode {
            Opcode::Iadd => a.wrapping_add(b),
            Opcode::Isub => a.wrapping_sub(b),
            Opcode::Imul => a.wrapping_mul(b),
            Opcode::Ineg => a.wrapping_neg(),
            Opcode::Iabs => a.wrapping_abs(),
            Opcode::Umulhi if bits <= 64 => ((unsigned_a * unsigned_b) >> bits) as i128,
            Opcode::Smulhi if bits <= 64 => (a * b) >> bits,
            Opcode::Udiv => unsigned_a.checked_div(unsigned_b)? as i128,
            Opcode::Urem => unsigned_a.checked_rem(unsigned_b)? as i128,
            Opcode::Sdiv => a.checked_div(b)?,
            Opcode::Srem => a.checked_rem(b)?,
            Opcode::Smin => a.min(b),
            Opcode::Smax => a.max(b),
            Opcode::Umin => unsigned_a.min(unsigned_b) as i128,
            Opcode::Umax => unsigned_a.max(unsigned_b) as i128,
            Opcode::Band => a & b,
            Opcode::Bor => a | b,
            Opcode::Bxor => a ^ b,
            Opcode::Bnot => !a,
            Opcode::Ishl => a << amount,
            Opcode::Ushr => (unsigned_a >> amount) as i128,
            Opcode::Sshr => a >> amount,
            Opcode::Rotl => rotate_left(amount),
            Opcode::Rotr => rotate_left((bits - amount) % bits),
            Opcode::Clz => (unsigned_a.leading_zeros() - (128 - bits)).into(),
            Opcode::Ctz => unsigned_a.trailing_zeros().min(bits).into(),
            Opcode::Popcnt => unsigned_a.count_ones().into(),
            Opcode::Bswap => (unsigned_a.swap_bytes() >> (128 - bits)) as i128,
            Opcode::Bmask => -i128::from(a != 0),
            Opcode::Icmp => self.int_cc().holds_for_wide(a, b).into(),
            Opcode::Ireduce | Opcode::Sextend => a,
            Opcode::Uextend => unsigned_a as i128,
            _ => return None,
        };
        Some(signed(self.ty.bits(), result))
    }
}

impl IntCC {
    /// The test on two sign-extended constants.
    #[inline]
    pub fn holds(self, a: i64, b: i64) -> bool {
        self.holds_for_wide(a.into(), b.into())
    }

    #[inline]
    fn holds_for_wide(self, a: i128, b: i128) -> bool {
        let order = if self.is_signed() { a.cmp(&b) } else { (a as u128).cmp(&(b as u128)) };
        match self {
            IntCC::Eq => order.is_eq(),
            IntCC::Ne => order.is_ne(),
            IntCC::Slt | IntCC::Ult => order.is_lt(),
            IntCC::Sge | IntCC::Uge => order.is_ge(),
            IntCC::Sgt | IntCC::Ugt => order.is_gt(),
            _ => order.is_le(),
        }
    }
}

#[inline]
fn signed(bits: u32, number: i128) -> i128 {
    (number << (128 - bits)) >> (128 - bits)
}

#[inline]
fn unsigned(bits: u32, number: i128) -> u128 {
    number as u128 & (u128::MAX >> (128 - bits))
}
