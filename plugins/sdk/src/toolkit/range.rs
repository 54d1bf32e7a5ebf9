//! Intervals of integers.

use super::bits::fill_down;
use super::values::*;
use crate::*;

/// The values that a word may have, bounded both as a signed and as an unsigned number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    /// The least and the most as signed numbers.
    pub signed: (i64, i64),
    /// The least and the most as unsigned numbers.
    pub unsigned: (u64, u64),
}

/// Bounds on the mathematical result of an operation.
pub type Exact = (i128, i128);

impl Range {
    /// Every value of a type.
    #[inline]
    pub fn full(ty: Type) -> Range {
        let most = (mask(ty) >> 1) as i64;
        Range { signed: (!most, most), unsigned: (0, mask(ty)) }
    }

    /// One number, which is sign-extended from the type.
    #[inline]
    pub fn constant(ty: Type, number: i64) -> Range {
        let bits = ty.zero_extend(number);
        Range { signed: (number, number), unsigned: (bits, bits) }
    }

    /// The numbers within these bounds, wrapped into the type.
    #[inline]
    pub fn wrapping(ty: Type, (low, high): Exact) -> Range {
        let mut range = Range::full(ty);
        if high.checked_sub(low).is_some_and(|width| (0..=mask(ty).into()).contains(&width)) {
            let signed = (ty.sign_extend(low as i64), ty.sign_extend(high as i64));
            let unsigned = (ty.zero_extend(low as i64), ty.zero_extend(high as i64));
            if signed.0 <= signed.1 {
                range.signed = signed;
            }
            if unsigned.0 <= unsigned.1 {
                range.unsigned = unsigned;
            }
        }
        range
    }

    /// The least and the most as signed numbers.
    #[inline]
    pub fn as_signed(self) -> Exact {
        (self.signed.0.into(), self.signed.1.into())
    }

    /// The least and the most as unsigned numbers.
    #[inline]
    pub fn as_unsigned(self) -> Exact {
        (self.unsigned.0.into(), self.unsigned.1.into())
    }

    /// The value, if there is only one.
    #[inline]
    pub fn single(self) -> Option<i64> {
        (self.signed.0 == self.signed.1).then_some(self.signed.0)
    }

    /// Whether no value is negative.
    #[inline]
    pub fn is_non_negative(self) -> bool {
        self.signed.0 >= 0
    }

    /// Whether the value is nonzero, if that is known.
    #[inline]
    pub fn truth(self) -> Option<bool> {
        if self.unsigned.0 > 0 { Some(true) } else { (self.unsigned.1 == 0).then_some(false) }
    }

    /// The least range that holds both.
    #[inline]
    pub fn union(self, other: Range) -> Range {
        Range {
            signed: (self.signed.0.min(other.signed.0), self.signed.1.max(other.signed.1)),
            unsigned: (self.unsigned.0.min(other.unsigned.0), self.unsigned.1.max(other.unsigned.1)),
        }
    }

    /// What two ranges share. Ranges with nothing in common describe code that never runs, where `self` is as true as any.
    pub fn intersect(self, ty: Type, other: Range) -> Range {
        let meet = |a: Range, b: Range| {
            let signed = (a.signed.0.max(b.signed.0), a.signed.1.min(b.signed.1));
            let unsigned = (a.unsigned.0.max(b.unsigned.0), a.unsigned.1.min(b.unsigned.1));
            (signed.0 <= signed.1 && unsigned.0 <= unsigned.1).then_some(Range { signed, unsigned })
        };
        meet(self, other)
            .and_then(|both| meet(both, Range::wrapping(ty, both.as_signed())))
            .and_then(|both| meet(both, Range::wrapping(ty, both.as_unsigned())))
            .unwrap_or(self)
    }

    /// The least and the most, in the order that a condition uses.
    #[inline]
    pub fn bounds(self, condition: IntCC) -> Exact {
        if condition.is_signed() { self.as_signed() } else { self.as_unsigned() }
    }

    /// What is left of the range once `self condition other` is known to hold.
    pub fn given(self, ty: Type, condition: IntCC, other: Range) -> Range {
        let ((least, most), (low, high)) = (self.bounds(condition), other.bounds(condition));
        let allowed = match condition {
            IntCC::Eq => return self.intersect(ty, other),
            IntCC::Ne if other.single().is_none() => return self,
            IntCC::Ne => {
                let trim = |(least, most): Exact, (hole, _): Exact| {
                    Range::wrapping(ty, (least + i128::from(least == hole), most - i128::from(most == hole)))
                };
                let signed = self.intersect(ty, trim(self.as_signed(), other.as_signed()));
                return signed.intersect(ty, trim(self.as_unsigned(), other.as_unsigned()));
            }
            IntCC::Slt | IntCC::Ult => (least, most.min(high - 1)),
            IntCC::Sle | IntCC::Ule => (least, most.min(high)),
            IntCC::Sgt | IntCC::Ugt => (least.max(low + 1), most),
            _ => (least.max(low), most),
        };
        self.intersect(ty, Range::wrapping(ty, allowed))
    }

    /// Whether `self condition other` holds, if that is known.
    pub fn compare(self, condition: IntCC, other: Range) -> Option<bool> {
        let ((least, most), (low, high)) = (self.bounds(condition), other.bounds(condition));
        match condition {
            IntCC::Eq if most < low || high < least => Some(false),
            IntCC::Eq if self.signed.1 < other.signed.0 || other.signed.1 < self.signed.0 => Some(false),
            IntCC::Eq => (self.single()? == other.single()?).then_some(true),
            IntCC::Slt | IntCC::Ult if most < low => Some(true),
            IntCC::Slt | IntCC::Ult => (least >= high).then_some(false),
            IntCC::Sgt | IntCC::Ugt => other.compare(condition.swapped(), self),
            _ => self.compare(condition.inverse(), other).map(|holds| !holds),
        }
    }

    /// The range of an instruction's first result, which is a word, given those of its arguments.
    pub fn of_result(f: &Function, inst: Inst, mut range_of: impl FnMut(Value) -> Range) -> Range {
        let (op, args) = (f.op(inst), f.args(inst));
        let (ty, full) = (op.ty, Range::full(op.ty));
        let up_to = |most: u64| Range::wrapping(ty, (0, most.into()));
        match op.opcode {
            Opcode::Iconst => return Range::constant(ty, op.imm),
            Opcode::StackAddr => return Range::wrapping(ty, (1, u64::MAX.into())),
            Opcode::SymbolValue if is_never_null(f, op) => return Range::wrapping(ty, (1, u64::MAX.into())),
            Opcode::Icmp | Opcode::Fcmp if !is_word(f.ty(args[0])) => return up_to(1),
            Opcode::Clz | Opcode::Ctz | Opcode::Popcnt => return up_to(ty.bits().into()),
            opcode if opcode.is_call() || opcode.address_index().is_some() => return full,
            _ if args.is_empty() || !args.iter().all(|&arg| is_word(f.ty(arg))) => return full,
            _ => {}
        }
        let a = range_of(args[0]);
        match op.opcode {
            Opcode::Uextend => Range::wrapping(ty, a.as_unsigned()),
            Opcode::Sextend => Range::wrapping(ty, a.as_signed()),
            Opcode::Ireduce => Range::wrapping(ty, a.as_signed()).intersect(ty, Range::wrapping(ty, a.as_unsigned())),
            Opcode::Select => match a.truth() {
                Some(truth) => range_of(args[if truth { 1 } else { 2 }]),
                None => range_of(args[1]).union(range_of(args[2])),
            },
            _ if args.len() == 2 => Range::of_binary(op, f.inst_flags(inst), a, range_of(args[1])),
            _ => full,
        }
    }

    /// The range of an operation on two words, given the flags among its facts.
    pub fn of_binary(op: Op, flags: InstFlags, a: Range, b: Range) -> Range {
        let (ty, full) = (op.ty, Range::full(op.ty));
        let (signed, unsigned) = (|x: i64, y: i64| (x.into(), y.into()), |x: u64, y: u64| (x.into(), y.into()));
        let amount = b.single().map(|amount| amount as u32 & (ty.bits() - 1));
        let ((a_least, a_most), (b_least, b_most)) = (a.unsigned, b.unsigned);
        let bounds: Exact = match (op.opcode, amount) {
            (Opcode::Icmp, _) => a.compare(op.int_cc(), b).map_or((0, 1), |holds| (holds.into(), holds.into())),
            (Opcode::Iadd | Opcode::Isub | Opcode::Imul, _) => return Range::of_arithmetic(op.opcode, ty, flags, a, b),
            (Opcode::Ishl, Some(amount)) if amount + 1 < ty.bits() => {
                return Range::of_arithmetic(Opcode::Imul, ty, flags, a, Range::constant(ty, 1 << amount));
            }
            (Opcode::Band | Opcode::Bor | Opcode::Bxor, _) if a_least == a_most && b_least == b_most => {
                let bits = match op.opcode {
                    Opcode::Band => a_most & b_most,
                    Opcode::Bor => a_most | b_most,
                    _ => a_most ^ b_most,
                };
                unsigned(bits, bits)
            }
            (Opcode::Band, _) => unsigned(0, a_most.min(b_most)),
            (Opcode::Bor, _) => unsigned(a_least.max(b_least), fill_down(a_most | b_most)),
            (Opcode::Bxor, _) => unsigned(0, fill_down(a_most | b_most)),
            (Opcode::Ushr, Some(amount)) => unsigned(a_least >> amount, a_most >> amount),
            (Opcode::Ushr, None) => unsigned(0, a_most),
            (Opcode::Sshr, Some(amount)) => signed(a.signed.0 >> amount, a.signed.1 >> amount),
            (Opcode::Udiv, _) => unsigned(0, a_most / b_least.max(1)),
            (Opcode::Urem, _) => unsigned(0, a_most.min(b_most.saturating_sub(1))),
            (Opcode::Sdiv, _) if b.signed.0 > 0 => {
                signed(a.signed.0.min(0) / b.signed.0, a.signed.1.max(0) / b.signed.0)
            }
            (Opcode::Srem, _) if b.signed.0 > 0 => signed(a.signed.0.clamp(1 - b.signed.1, 0), b.signed.1 - 1),
            (Opcode::Smin, _) => signed(a.signed.0.min(b.signed.0), a.signed.1.min(b.signed.1)),
            (Opcode::Smax, _) => signed(a.signed.0.max(b.signed.0), a.signed.1.max(b.signed.1)),
            (Opcode::Umin, _) => unsigned(a_least.min(b_least), a_most.min(b_most)),
            (Opcode::Umax, _) => unsigned(a_least.max(b_least), a_most.max(b_most)),
            _ => return full,
        };
        Range::wrapping(ty, bounds)
    }

    fn of_arithmetic(opcode: Opcode, ty: Type, flags: InstFlags, a: Range, b: Range) -> Range {
        let full = Range::full(ty);
        let view = |a: Exact, b: Exact, limits: Exact, flag: InstFlags| match exact_bounds(opcode, a, b) {
            (low, high) if flags.contains(flag) => Range::wrapping(ty, (low.max(limits.0), high.min(limits.1))),
            bounds => Range::wrapping(ty, bounds),
        };
        let signed = view(a.as_signed(), b.as_signed(), full.as_signed(), InstFlags::NO_SIGNED_WRAP);
        signed.intersect(ty, view(a.as_unsigned(), b.as_unsigned(), full.as_unsigned(), InstFlags::NO_UNSIGNED_WRAP))
    }

    /// What the instructions that compute a word say of it, looking back at most `depth` of them.
    pub fn of_value(f: &Function, value: Value, depth: u32) -> Range {
        match f.def(value) {
            Some(def) if depth > 0 && f.result(def) == value => {
                Range::of_result(f, def, |arg| Range::of_value(f, arg, depth - 1))
            }
            _ => Range::full(f.ty(value)),
        }
    }
}

/// Bounds on an unwrapped `iadd`, `isub` or `imul`. A product too large for them covers every value.
pub fn exact_bounds(opcode: Opcode, a: Exact, b: Exact) -> Exact {
    match opcode {
        Opcode::Iadd => (a.0 + b.0, a.1 + b.1),
        Opcode::Isub => (a.0 - b.1, a.1 - b.0),
        _ => {
            let corners = [(a.0, b.0), (a.0, b.1), (a.1, b.0), (a.1, b.1)].map(|(x, y)| x.checked_mul(y));
            let widen = |(low, high): Exact, corner: Option<i128>| corner.map(|at| (low.min(at), high.max(at)));
            corners.into_iter().try_fold((i128::MAX, i128::MIN), widen).unwrap_or((i128::MIN, i128::MAX))
        }
    }
}

fn is_never_null(f: &Function, address: Op) -> bool {
    let (symbols, info) = (f.symbols(), f.symbols().info(Symbol(address.entity)));
    matches!(info.kind, SymbolKind::Function | SymbolKind::Data)
        && info.linkage != Linkage::Weak
        && (0..=info.size as i64).contains(&address.imm)
        && !symbols.module_flags().contains(ModuleFlags::NULL_IS_VALID)
}
