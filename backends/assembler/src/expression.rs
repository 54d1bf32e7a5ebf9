//! Expressions, with GNU as's precedence: `|`, `&` and `^` bind tighter than `+`, and shifts as tight as `*`.

use crate::Syntax;
use crate::cursor::{Cursor, Result, lowercase, text};
use crate::parser::Parser;
use gantry_machine::{Anchor, Expr, Modifier, Operator, SymbolKind, parse_register};

const MAX_NESTING: u32 = 200;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precedence {
    Or,
    And,
    Comparison,
    Sum,
    Bitwise,
    Product,
    Unary,
}

impl Parser<'_> {
    pub fn expression(&mut self, cursor: &mut Cursor) -> Result<Expr> {
        self.expression_from(Precedence::Or, cursor)
    }

    /// An expression whose value is known by now.
    pub fn constant(&mut self, cursor: &mut Cursor) -> Result<i64> {
        let expr = self.expression(cursor)?;
        expr.as_constant().ok_or_else(|| match expr.anchor {
            Anchor::Symbol(symbol) => format!("'{}' is not a constant here", self.object.symbols[symbol].name),
            _ => "the expression is not a constant here".to_owned(),
        })
    }

    pub fn integer<T: TryFrom<i64>>(&mut self, cursor: &mut Cursor) -> Result<T> {
        let value = self.constant(cursor)?;
        T::try_from(value).map_err(|_| format!("{value} is out of range"))
    }

    /// Reads only the operators that bind at least as tightly as `lowest`.
    pub fn expression_from(&mut self, lowest: Precedence, cursor: &mut Cursor) -> Result<Expr> {
        let mut left = self.nested(|parser| parser.unary(cursor))?;
        loop {
            let mut ahead = *cursor;
            let Some((operator, precedence, negates)) = self.operator(&mut ahead).filter(|found| found.1 >= lowest)
            else {
                return Ok(left);
            };
            *cursor = ahead;
            let mut right = self.expression_from(precedence.tighter(), cursor)?;
            if negates {
                right = self.combine(Operator::Xor, right, Expr::constant(-1))?;
            }
            left = self.combine(operator, left, right)?;
        }
    }

    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting == MAX_NESTING {
            return Err(format!("the expression nests more than {MAX_NESTING} deep"));
        }
        self.nesting += 1;
        let result = read(self);
        self.nesting -= 1;
        result
    }

    /// The last part of the result says that the right operand is complemented, as it is by `!`.
    fn operator(&self, cursor: &mut Cursor) -> Option<(Operator, Precedence, bool)> {
        use {Operator::*, Precedence as P};
        let (length, operator, precedence) = match cursor.rest() {
            [b'<', b'<', ..] => (2, ShiftLeft, P::Product),
            [b'>', b'>', ..] => (2, ShiftRight, P::Product),
            [b'=', b'=', ..] => (2, Equal, P::Comparison),
            [b'!', b'=', ..] | [b'<', b'>', ..] => (2, NotEqual, P::Comparison),
            [b'<', b'=', ..] => (2, LessOrEqual, P::Comparison),
            [b'>', b'=', ..] => (2, GreaterOrEqual, P::Comparison),
            [b'&', b'&', ..] => (2, LogicalAnd, P::And),
            [b'|', b'|', ..] => (2, LogicalOr, P::Or),
            [b'<', ..] => (1, Less, P::Comparison),
            [b'>', ..] => (1, Greater, P::Comparison),
            [b'+', ..] => (1, Add, P::Sum),
            [b'-', ..] => (1, Subtract, P::Sum),
            [b'&', ..] => (1, And, P::Bitwise),
            [b'|' | b'!', ..] => (1, Or, P::Bitwise),
            [b'^', ..] => (1, Xor, P::Bitwise),
            // In `4*rax`, the product is the operand parser's.
            [b'*', rest @ ..] if self.syntax == Syntax::Intel && parse_register(Cursor::new(rest).word()).is_some() => {
                return None;
            }
            [b'*', ..] => (1, Multiply, P::Product),
            [b'/', ..] => (1, Divide, P::Product),
            [b'%', ..] => (1, Remainder, P::Product),
            _ if self.syntax == Syntax::Intel => return intel_operator(cursor.word()).map(|(o, p)| (o, p, false)),
            _ => return None,
        };
        Some((operator, precedence, cursor.take(length) == b"!"))
    }

    fn unary(&mut self, cursor: &mut Cursor) -> Result<Expr> {
        let (operator, left) = match cursor.peek() {
            Some(b'+') => (Operator::Add, 0),
            Some(b'-') => (Operator::Subtract, 0),
            Some(b'~') => (Operator::Xor, -1),
            Some(b'!') => (Operator::Equal, 0),
            _ if self.syntax == Syntax::Intel && cursor.eat_word("not") => {
                let operand = self.expression_from(Precedence::Unary, cursor)?;
                return self.combine(Operator::Xor, operand, Expr::constant(-1));
            }
            _ => return self.primary(cursor).and_then(|expr| self.modifier(expr, cursor)),
        };
        cursor.take(1);
        let operand = self.expression_from(Precedence::Unary, cursor)?;
        let value = self.combine(operator, Expr::constant(left), operand)?;
        // A comparison is -1 when true, but `!` gives 1.
        if operator == Operator::Equal { self.combine(Operator::And, value, Expr::constant(1)) } else { Ok(value) }
    }

    fn primary(&mut self, cursor: &mut Cursor) -> Result<Expr> {
        match cursor.peek() {
            Some(b'(') => {
                cursor.take(1);
                let inner = self.expression(cursor)?;
                cursor.expect(b')').map(|()| inner)
            }
            Some(b'\'') => cursor.character_constant().map(|character| Expr::constant(character.into())),
            Some(b'0'..=b'9') => match cursor.word() {
                [digits @ .., direction @ (b'b' | b'f')] if digits.iter().all(u8::is_ascii_digit) => {
                    self.numbered_label(digits, *direction == b'f')
                }
                word => {
                    let value = u64::try_from(number(word, self.syntax)?);
                    value
                        .map(|value| Expr::constant(value as i64))
                        .map_err(|_| format!("{} exceeds 64 bits", text(word)))
                }
            },
            _ if cursor.eat_word(".") || (self.syntax == Syntax::Intel && cursor.eat_word("$")) => Ok(self.here()),
            _ => match cursor.name() {
                Ok(name) => Ok(self.reference(&name)),
                Err(_) => Err(cursor.expected("an expression")),
            },
        }
    }

    fn modifier(&mut self, expr: Expr, cursor: &mut Cursor) -> Result<Expr> {
        if !cursor.eat(b'@') {
            return Ok(expr);
        }
        let word = cursor.word();
        let modifier = Modifier::parse(word).ok_or_else(|| format!("unknown relocation '@{}'", text(word)))?;
        if let Anchor::Symbol(symbol) = expr.anchor
            && matches!(
                modifier,
                Modifier::TlsGd | Modifier::TlsLd | Modifier::DtpOff | Modifier::GotTpOff | Modifier::TpOff
            )
        {
            self.object.symbols[symbol].kind = SymbolKind::ThreadLocal;
        }
        Ok(expr.with(modifier))
    }

    /// Works out now what can be, since conditions and the choice of encoding depend on it.
    pub fn combine(&mut self, operator: Operator, left: Expr, right: Expr) -> Result<Expr> {
        let modifier = if left.modifier == Modifier::None { right.modifier } else { left.modifier };
        let apply = |left, right| operator.apply(left, right).map(Expr::constant).ok_or("division by zero");
        let folded = match (operator, left.as_constant(), right.as_constant()) {
            (_, Some(left), Some(right)) => apply(left, right)?,
            (Operator::Add, Some(left), None) => right.plus(left),
            (Operator::Add, None, Some(right)) => left.plus(right),
            (Operator::Subtract, None, Some(right)) => left.plus(right.wrapping_neg()),
            _ => match self.labels.distance(left, right).filter(|_| is_difference(operator)) {
                Some(distance) => apply(distance, 0)?,
                None => return Ok(self.fragment.term(operator, left, right)),
            },
        };
        Ok(folded.with(modifier))
    }
}

impl Precedence {
    fn tighter(self) -> Precedence {
        use Precedence::*;
        [And, Comparison, Sum, Bitwise, Product, Unary, Unary][self as usize]
    }
}

/// Whether the result depends only on the difference of the operands.
fn is_difference(operator: Operator) -> bool {
    use Operator::*;
    matches!(operator, Subtract | Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual)
}

fn intel_operator(word: &[u8]) -> Option<(Operator, Precedence)> {
    Some(match &lowercase(word)[..] {
        b"mod" => (Operator::Remainder, Precedence::Product),
        b"shl" => (Operator::ShiftLeft, Precedence::Product),
        b"shr" => (Operator::ShiftRight, Precedence::Product),
        b"and" => (Operator::And, Precedence::Bitwise),
        b"or" => (Operator::Or, Precedence::Bitwise),
        b"xor" => (Operator::Xor, Precedence::Bitwise),
        b"eq" => (Operator::Equal, Precedence::Comparison),
        b"ne" => (Operator::NotEqual, Precedence::Comparison),
        b"lt" => (Operator::Less, Precedence::Comparison),
        b"le" => (Operator::LessOrEqual, Precedence::Comparison),
        b"gt" => (Operator::Greater, Precedence::Comparison),
        b"ge" => (Operator::GreaterOrEqual, Precedence::Comparison),
        _ => return None,
    })
}

/// C's suffixes are allowed, since a header's constants reach preprocessed assembly.
pub fn number(word: &[u8], syntax: Syntax) -> Result<u128> {
    let suffix = word.iter().rev().take_while(|byte| matches!(byte, b'u' | b'U' | b'l' | b'L')).count();
    let (digits, radix) = match &word[..word.len() - suffix] {
        [digits @ .., b'h' | b'H'] if syntax == Syntax::Intel => (digits, 16),
        [b'0', b'x' | b'X', digits @ ..] => (digits, 16),
        [b'0', b'b' | b'B', digits @ ..] => (digits, 2),
        [b'0', digits @ ..] if !digits.is_empty() => (digits, 8),
        digits => (digits, 10),
    };
    let add =
        |value: u128, &digit| value.checked_mul(radix.into())?.checked_add(char::from(digit).to_digit(radix)?.into());
    let value = digits.iter().try_fold(0, add).filter(|_| !digits.is_empty());
    value.ok_or_else(|| format!("'{}' is not a number", text(word)))
}
