//! Intrinsics that are made of others, as in `vadd_f32(a,vmul_f32(b,c))`.
//!
//! An argument is a parameter, a member of one such as `a0`, a number or a call. `&` joins vectors into a list. The bits
//! of each argument are taken as the type that its callee wants.

use super::{Intrinsic, find_any, parameter_named, split_call, split_outside_parentheses};

#[derive(Clone, Debug)]
pub enum Expression {
    Parameter(usize),
    Member(usize, usize),
    Number(u32),
    List(Vec<Expression>),
    Call(Box<Intrinsic>, Vec<Expression>),
}

impl Expression {
    pub(super) fn read(text: &str) -> Expression {
        let read_each = |items: Vec<&str>| items.into_iter().map(Expression::read).collect();
        let members = split_outside_parentheses(text, '&');
        if members.len() > 1 {
            return Expression::List(read_each(members));
        }
        if let (name, Some(arguments)) = split_call(text) {
            let callee = find_any(name).unwrap_or_else(|| unreachable!("'{name}' is not in the table"));
            return Expression::Call(Box::new(callee), read_each(arguments));
        }
        match *text.as_bytes() {
            _ if let Ok(number) = text.parse() => Expression::Number(number),
            [letter] => Expression::Parameter(parameter_named(letter)),
            [letter, digit] => Expression::Member(parameter_named(letter), usize::from(digit - b'0')),
            _ => unreachable!("'{text}' is not an argument"),
        }
    }
}
