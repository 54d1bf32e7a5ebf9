//! Integer expressions without side effects, each with bounds that hold whenever it is evaluated.

use super::integer::{Bounds, I32, I64, Integer, U32, U64};
use std::fmt;

#[derive(Clone)]
pub struct Value {
    pub text: String,
    pub ty: Integer,
    pub bounds: Bounds,
    /// It is the same throughout its scope, so what a test shows of it stays true.
    pub is_stable: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    And,
    Or,
    Xor,
}

use Operator::*;

impl Operator {
    pub const ALL: [Operator; 10] = [Add, Subtract, Multiply, Divide, Remainder, ShiftLeft, ShiftRight, And, Or, Xor];

    pub fn symbol(self) -> &'static str {
        ["+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^"][self as usize]
    }

    pub fn is_shift(self) -> bool {
        matches!(self, ShiftLeft | ShiftRight)
    }

    pub fn result_type(self, left: &Value, right: &Value) -> Integer {
        if self.is_shift() { left.ty.promoted() } else { left.ty.common(right.ty) }
    }
}

impl Value {
    /// Something that may hold any value of its type, and may change.
    pub fn varying(text: impl Into<String>, ty: Integer) -> Value {
        Value { text: text.into(), ty, bounds: ty.bounds(), is_stable: false }
    }

    pub fn stable(text: impl Into<String>, ty: Integer) -> Value {
        Value { is_stable: true, ..Value::varying(text, ty) }
    }

    pub fn within(self, low: i128, high: i128) -> Value {
        Value { bounds: Bounds::new(low, high), ..self }
    }

    pub fn truth(text: impl Into<String>) -> Value {
        Value::varying(text, I32).within(0, 1)
    }

    pub fn constant(number: i128, ty: Integer) -> Value {
        let number = ty.wrap(number);
        let text = match ty {
            I32 if number >= 0 => format!("{number}"),
            I32 if number > ty.bounds().low => format!("({number})"),
            U32 => format!("{number}u"),
            U64 => format!("{number:#x}ull"),
            _ if number.unsigned_abs() <= I64.bounds().high.unsigned_abs() => format!("(({ty}){number})"),
            _ if ty.bits <= 64 => format!("(({ty}){:#x}ull)", number as u64),
            _ => format!("(({ty})((u128){:#x}ull << 64 | {:#x}ull))", (number >> 64) as u64, number as u64),
        };
        Value::stable(text, ty).within(number, number)
    }

    pub fn cast(&self, ty: Integer) -> Value {
        if ty == self.ty {
            return self.clone();
        }
        Value { text: format!("(({ty}){self})"), ty, bounds: self.bounds.converted(ty), is_stable: self.is_stable }
    }

    /// The operation as it stands, if the bounds show that it is defined.
    pub fn apply(&self, operator: Operator, other: &Value) -> Option<Value> {
        let ty = operator.result_type(self, other);
        let left = self.bounds.converted(ty);
        let right = if operator.is_shift() { other.bounds } else { other.bounds.converted(ty) };
        if !operands_are_allowed(operator, ty, left, right) {
            return None;
        }
        let may_overflow = ty.is_signed && matches!(operator, Add | Subtract | Multiply | ShiftLeft);
        let bounds = match exact_bounds(operator, left, right) {
            Some(bounds) if bounds.fits(ty) => bounds,
            _ if may_overflow => return None,
            _ => ty.bounds(),
        };
        let text = format!("({self} {} {other})", operator.symbol());
        Some(Value { text, ty, bounds, is_stable: self.is_stable && other.is_stable })
    }

    /// For an operation that the caller knows to be defined.
    #[track_caller]
    pub fn with(&self, operator: Operator, other: &Value) -> Value {
        self.apply(operator, other).expect("the operation is defined for all its operands")
    }

    pub fn masked(&self, mask: i128) -> Value {
        self.with(And, &Value::constant(mask, I32))
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.text)
    }
}

fn operands_are_allowed(operator: Operator, ty: Integer, left: Bounds, right: Bounds) -> bool {
    let is_shift_count = right.low >= 0 && right.high < ty.bits.into();
    let quotient_overflows = right.contains(-1) && left.contains(ty.bounds().low);
    match operator {
        Divide | Remainder => !right.contains(0) && !quotient_overflows,
        ShiftLeft => is_shift_count && left.low >= 0,
        ShiftRight => is_shift_count,
        _ => true,
    }
}

fn exact_bounds(operator: Operator, left: Bounds, right: Bounds) -> Option<Bounds> {
    let are_natural = left.low >= 0 && right.low >= 0;
    match operator {
        Add => left.combine(right, i128::checked_add),
        Subtract => left.combine(right, i128::checked_sub),
        Multiply => left.combine(right, i128::checked_mul),
        Divide => left.combine(right, i128::checked_div),
        ShiftLeft => left.combine(right, |number, count| number.checked_mul(2_i128.checked_pow(count as u32)?)),
        ShiftRight => left.combine(right, |number, count| Some(number >> count)),
        Remainder if are_natural && left.high < right.low => Some(left),
        Remainder if right.is_open() => None,
        Remainder => {
            let largest = right.high.max(right.low.checked_neg()?) - 1;
            Some(Bounds::new(left.low.clamp(-largest, 0), left.high.clamp(0, largest)))
        }
        And if left.low == left.high && right.low == right.high && !left.is_open() && !right.is_open() => {
            Some(Bounds::new(left.low & right.low, left.low & right.low))
        }
        And => {
            let natural = [left, right].into_iter().filter(|bounds| bounds.low >= 0);
            Some(Bounds::new(0, natural.map(|bounds| bounds.high).min()?))
        }
        Or | Xor if are_natural => {
            let all_ones = i128::MAX >> ((left.high | right.high).leading_zeros() - 1);
            let low = if operator == Or { left.low.max(right.low) } else { 0 };
            Some(Bounds::new(low, all_ones))
        }
        Or | Xor => None,
    }
}
