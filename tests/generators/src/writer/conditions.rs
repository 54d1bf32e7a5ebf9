//! Random tests, and what each outcome shows about the values tested.

use super::Writer;
use super::integer::Bounds;
use super::value::{Operator, Value};

pub struct Condition {
    /// In parentheses.
    pub text: String,
    /// Values with the tighter bounds that hold in that case.
    pub if_true: Vec<Value>,
    pub if_false: Vec<Value>,
}

impl Condition {
    fn showing_nothing(text: String) -> Condition {
        Condition { text, if_true: Vec::new(), if_false: Vec::new() }
    }

    fn negated(self) -> Condition {
        Condition { text: format!("(!{})", self.text), if_true: self.if_false, if_false: self.if_true }
    }
}

/// Each relation, its opposite, and itself with the operands swapped.
const RELATIONS: [[&str; 3]; 6] =
    [["<", ">=", ">"], ["<=", ">", ">="], [">", "<=", "<"], [">=", "<", "<="], ["==", "!=", "=="], ["!=", "==", "!="]];

impl Writer {
    pub fn condition(&mut self, depth: u32) -> Condition {
        match self.random.u32(..20) {
            0..4 if depth > 0 && !self.is_plain => self.junction(depth - 1),
            4 if depth > 0 => self.condition(depth - 1).negated(),
            5 if !self.is_plain => {
                let condition = self.condition(depth);
                let text = format!("((int)__builtin_expect({}, {}))", condition.text, self.random.u32(..2));
                Condition { text, ..condition }
            }
            6..9 => self.range_test(),
            9 => {
                let value = self.expression(depth);
                let mask = self.constant(value.ty.promoted());
                Condition::showing_nothing(format!("({} != 0)", value.with(Operator::And, &mask)))
            }
            _ => self.comparison(depth),
        }
    }

    /// Puts the facts last, where expressions are likeliest to pick them.
    pub fn assume(&mut self, facts: &[Value]) {
        for fact in facts.iter().filter(|fact| fact.is_stable) {
            self.scope.values.retain(|value| value.text != fact.text);
            self.scope.values.push(fact.clone());
        }
    }

    fn junction(&mut self, depth: u32) -> Condition {
        let (first, is_and) = (self.condition(depth), self.chance(60));
        let shown = if is_and { first.if_true } else { first.if_false };
        let second = self.scoped(|writer| {
            writer.assume(&shown);
            writer.condition(depth)
        });
        let text = format!("({} {} {})", first.text, if is_and { "&&" } else { "||" }, second.text);
        if is_and {
            return Condition { if_true: [shown, second.if_true].concat(), ..Condition::showing_nothing(text) };
        }
        Condition { if_false: [shown, second.if_false].concat(), ..Condition::showing_nothing(text) }
    }

    fn comparison(&mut self, depth: u32) -> Condition {
        let left = if self.chance(60) { self.leaf() } else { self.expression(depth) };
        let right =
            if self.chance(60) { self.threshold(&left) } else { self.right_operand(Operator::Add, &left, depth) };
        let [relation, opposite, _] = self.pick(&RELATIONS);
        let text = format!("({left} {relation} {right})");
        Condition { text, if_true: facts(&left, relation, &right), if_false: facts(&left, opposite, &right) }
    }

    /// A constant that is worth comparing the value with.
    pub fn threshold(&mut self, value: &Value) -> Value {
        let Bounds { low, high } = value.bounds;
        if self.chance(50) {
            return self.constant(value.ty).cast(value.ty.promoted());
        }
        let inside = self.random.i128(low..=high);
        let number = self.pick(&[low, low.saturating_add(1), high, high.saturating_sub(1), inside, 0, 0]);
        self.notable(number, value.ty.promoted())
    }

    fn range_test(&mut self) -> Condition {
        let value = self.leaf();
        let (ty, first) = (value.ty.promoted(), self.threshold(&value));
        let span = self.pick(&[0, 1, 2, 7, 9, 25, 100, 255, 256, 65535]);
        let last = self.notable(first.bounds.low.saturating_add(span).min(ty.bounds().high), ty);
        let text = if self.chance(60) {
            format!("({value} >= {first} && {value} <= {last})")
        } else {
            let span = Value::constant(last.bounds.low - first.bounds.low, ty.unsigned());
            format!("({} - {} <= {span})", value.cast(ty.unsigned()), first.cast(ty.unsigned()))
        };
        let bounds = value.bounds.intersection(first.bounds.union(last.bounds));
        Condition { if_true: vec![Value { bounds, ..value }], ..Condition::showing_nothing(text) }
    }
}

fn facts(left: &Value, relation: &str, right: &Value) -> Vec<Value> {
    let ty = left.ty.common(right.ty);
    let keeps_its_value = |value: &Value| value.ty == ty || value.bounds.fits(ty);
    if !keeps_its_value(left) || !keeps_its_value(right) {
        return Vec::new();
    }
    let [.., swapped] = RELATIONS.into_iter().find(|[name, ..]| *name == relation).expect("it is in the table");
    let mut facts = vec![bounded(right, swapped, left.bounds), bounded(left, relation, right.bounds)];
    if right.bounds.low == right.bounds.high {
        facts.remove(0);
    }
    facts
}

fn bounded(value: &Value, relation: &str, other: Bounds) -> Value {
    let Bounds { low, high } = value.bounds;
    let allowed = match relation {
        _ if other.is_open() => value.bounds,
        "<" => Bounds::new(low, other.high.saturating_sub(1)),
        "<=" => Bounds::new(low, other.high),
        ">" => Bounds::new(other.low + 1, high),
        ">=" => Bounds::new(other.low, high),
        "==" => other,
        _ if other == Bounds::new(low, low) => Bounds::new(low + 1, high),
        _ => value.bounds,
    };
    Value { bounds: value.bounds.intersection(allowed), ..value.clone() }
}
