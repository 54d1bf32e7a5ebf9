//! What an expression comes to: at most one address added, one taken away, and a number.

use super::Place;
use crate::{Modifier, Operator, SymbolId};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Value {
    pub plus: Option<Base>,
    pub minus: Option<Base>,
    pub modifier: Modifier,
    pub addend: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    Symbol(SymbolId),
    Place(Place),
}

/// How many operands one value may depend on, which also stops a symbol that is defined as itself.
pub const MAX_STEPS: u32 = 1000;
pub const TOO_COMPLEX: &str = "a symbol is defined in terms of itself, or a value depends on more than 1000 others";

impl Value {
    pub fn constant(addend: i64) -> Value {
        Value { addend, ..Value::default() }
    }

    pub fn of(base: Base) -> Value {
        Value { plus: Some(base), ..Value::default() }
    }

    pub fn offset(self, addend: i64) -> Value {
        Value { addend: self.addend.wrapping_add(addend), ..self }
    }

    pub fn as_constant(self) -> Option<i64> {
        (self.plus.is_none() && self.minus.is_none()).then_some(self.addend)
    }

    pub fn as_place(self) -> Option<Place> {
        match (self.plus, self.minus) {
            (Some(Base::Place(place)), None) => {
                Some(Place { offset: place.offset.wrapping_add_signed(self.addend), ..place })
            }
            _ => None,
        }
    }

    /// `locate` gives the place of a symbol, where it is known.
    pub fn combine(
        self,
        operator: Operator,
        right: Value,
        locate: impl Fn(SymbolId) -> Option<Place>,
    ) -> Result<Value, String> {
        let negated = Value { plus: right.minus, minus: right.plus, addend: right.addend.wrapping_neg(), ..right };
        let operands = match operator {
            Operator::Add => return self.add(right, locate),
            Operator::Subtract => return self.add(negated, locate),
            Operator::Equal
            | Operator::NotEqual
            | Operator::Less
            | Operator::LessOrEqual
            | Operator::Greater
            | Operator::GreaterOrEqual => self.add(negated, locate)?.as_constant().zip(Some(0)),
            _ => self.as_constant().zip(right.as_constant()),
        };
        let (left, right) =
            operands.ok_or_else(|| format!("'{}' cannot be applied to an address", operator.spelling()))?;
        operator.apply(left, right).map(Value::constant).ok_or_else(|| "division by zero".to_owned())
    }

    fn add(self, other: Value, locate: impl Fn(SymbolId) -> Option<Place>) -> Result<Value, String> {
        let modifier = if self.modifier == Modifier::None { other.modifier } else { self.modifier };
        let mut addend = self.addend.wrapping_add(other.addend);
        let (mut plus, mut minus) = ([self.plus, other.plus], [self.minus, other.minus]);
        let place = |base| match base {
            Base::Symbol(symbol) => locate(symbol),
            Base::Place(place) => Some(place),
        };
        let distance = |to: Base, from: Base| match place(to).zip(place(from)) {
            Some((to, from)) if to.section == from.section => Some(to.offset.wrapping_sub(from.offset) as i64),
            _ => (to == from).then_some(0),
        };
        for (to, from) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            if modifier == Modifier::None
                && let Some(distance) = plus[to].zip(minus[from]).and_then(|(to, from)| distance(to, from))
            {
                addend = addend.wrapping_add(distance);
                (plus[to], minus[from]) = (None, None);
            }
        }
        if plus.iter().all(Option::is_some) || minus.iter().all(Option::is_some) {
            return Err("two addresses cannot be added".to_owned());
        }
        Ok(Value { plus: plus[0].or(plus[1]), minus: minus[0].or(minus[1]), modifier, addend })
    }
}
