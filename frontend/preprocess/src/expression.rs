//! The constant expressions of `#if`, in which every integer has the width of `intmax_t`.

use crate::literal::{self, Prefix};
use crate::predefined::{Integer, data_model};
use crate::{Edition, Preprocessor, Token, TokenKind, limits, warnings};
use gantry_source::Warning;

#[derive(Clone, Copy)]
pub struct Value {
    pub bits: i64,
    pub is_unsigned: bool,
}

impl From<bool> for Value {
    fn from(truth: bool) -> Value {
        Value { bits: truth.into(), is_unsigned: false }
    }
}

const COMMA: u8 = 1;
const CONDITIONAL: u8 = 2;
const UNARY: u8 = 13;

fn precedence(operator: TokenKind) -> u8 {
    use TokenKind::*;
    match operator {
        Comma => COMMA,
        Question => CONDITIONAL,
        PipePipe => 3,
        AmpAmp => 4,
        Pipe => 5,
        Caret => 6,
        Amp => 7,
        EqualEqual | BangEqual => 8,
        Less | Greater | LessEqual | GreaterEqual => 9,
        LessLess | GreaterGreater => 10,
        Plus | Minus => 11,
        Star | Slash | Percent => 12,
        _ => 0,
    }
}

impl Preprocessor<'_> {
    /// The rest of an `#if` line. A malformed one is false.
    pub(crate) fn evaluate_condition(&mut self) -> bool {
        let value = self.evaluate();
        let rest = self.read_expanded();
        if value.is_some() && rest.kind != TokenKind::End {
            self.context.error(rest.location, format!("missing binary operator before {}", self.describe(rest)));
        }
        self.discard_pending();
        rest.kind == TokenKind::End && value.is_some_and(|value| value.bits != 0)
    }

    /// Reads an expression, and leaves the token after it unread.
    pub(crate) fn evaluate(&mut self) -> Option<Value> {
        let token = self.read_expanded();
        let mut evaluator = Evaluator { preprocessor: self, token };
        let value = evaluator.expression(COMMA, true);
        let next = evaluator.token;
        self.unread(next);
        value
    }
}

/// Each method returns `None` once it has reported an error.
struct Evaluator<'p, 'a> {
    preprocessor: &'p mut Preprocessor<'a>,
    token: Token,
}

impl Evaluator<'_, '_> {
    fn advance(&mut self) -> Token {
        std::mem::replace(&mut self.token, self.preprocessor.read_expanded())
    }

    fn fail<T>(&mut self, token: Token, message: impl Into<String>) -> Option<T> {
        self.preprocessor.context.error(token.location, message);
        None
    }

    fn close(&mut self, kind: TokenKind) -> Option<()> {
        if self.token.kind != kind {
            let found = self.preprocessor.describe(self.token);
            return self.fail(self.token, format!("expected '{}' in the expression, found {found}", kind.text()));
        }
        self.advance();
        Some(())
    }

    /// The operators of at least this precedence. Where `is_live` is false the value is unused, and cannot fault.
    fn expression(&mut self, least: u8, is_live: bool) -> Option<Value> {
        if self.preprocessor.nesting >= limits::NESTING {
            return self.fail(self.token, format!("the expression is nested more than {} deep", limits::NESTING));
        }
        self.preprocessor.nesting += 1;
        let mut value = self.unary(is_live);
        while let Some(left) = value.filter(|_| precedence(self.token.kind) >= least) {
            value = self.infix(left, is_live);
        }
        self.preprocessor.nesting -= 1;
        value
    }

    fn infix(&mut self, left: Value, is_live: bool) -> Option<Value> {
        let operator = self.advance();
        let (tighter, is_true) = (precedence(operator.kind) + 1, left.bits != 0);
        match operator.kind {
            TokenKind::Question => {
                let if_true = self.expression(COMMA, is_live && is_true)?;
                self.close(TokenKind::Colon)?;
                let if_false = self.expression(CONDITIONAL, is_live && !is_true)?;
                let bits = if is_true { if_true.bits } else { if_false.bits };
                Some(Value { bits, is_unsigned: if_true.is_unsigned || if_false.is_unsigned })
            }
            TokenKind::AmpAmp => Some((self.expression(tighter, is_live && is_true)?.bits != 0 && is_true).into()),
            TokenKind::PipePipe => Some((self.expression(tighter, is_live && !is_true)?.bits != 0 || is_true).into()),
            TokenKind::Comma => {
                if is_live {
                    self.preprocessor.note_extension(None, operator.location, "a comma operator in #if");
                }
                self.expression(tighter, is_live)
            }
            _ => {
                let right = self.expression(tighter, is_live)?;
                if is_live && right.bits == 0 && matches!(operator.kind, TokenKind::Slash | TokenKind::Percent) {
                    return self.fail(operator, "division by zero in #if");
                }
                let (value, overflowed) = arithmetic(operator.kind, left, right);
                if is_live && overflowed {
                    let message = "integer overflow in preprocessor expression";
                    self.preprocessor.context.warn(&Warning::REQUIRED, operator.location, message);
                }
                Some(value)
            }
        }
    }

    fn unary(&mut self, is_live: bool) -> Option<Value> {
        let token = self.token;
        let value = match token.kind {
            TokenKind::Plus | TokenKind::Minus | TokenKind::Tilde | TokenKind::Bang => {
                self.advance();
                let operand = self.expression(UNARY, is_live)?;
                return Some(match token.kind {
                    TokenKind::Minus => Value { bits: operand.bits.wrapping_neg(), ..operand },
                    TokenKind::Tilde => Value { bits: !operand.bits, ..operand },
                    TokenKind::Bang => (operand.bits == 0).into(),
                    _ => operand,
                });
            }
            TokenKind::LeftParen => {
                self.advance();
                let value = self.expression(COMMA, is_live)?;
                return self.close(TokenKind::RightParen).map(|()| value);
            }
            TokenKind::Number => self.number(token)?,
            TokenKind::Character => self.character(token)?,
            TokenKind::Identifier if token.name() == self.preprocessor.words.defined => self.defined()?,
            TokenKind::Identifier => self.identifier(token, is_live),
            _ => {
                return self.fail(
                    token,
                    format!("expected a value in the expression, found {}", self.preprocessor.describe(token)),
                );
            }
        };
        self.advance();
        Some(value)
    }

    fn defined(&mut self) -> Option<Value> {
        self.token = self.preprocessor.read();
        let has_parentheses = self.token.kind == TokenKind::LeftParen;
        if has_parentheses {
            self.token = self.preprocessor.read();
        }
        if self.token.kind != TokenKind::Identifier {
            return self.fail(self.token, "operator \"defined\" requires an identifier");
        }
        let is_defined = self.preprocessor.macros.is_defined(self.token.name());
        if has_parentheses {
            self.token = self.preprocessor.read();
            if self.token.kind != TokenKind::RightParen {
                return self.fail(self.token, "missing ')' after \"defined\"");
            }
        }
        Some(is_defined.into())
    }

    fn identifier(&mut self, token: Token, is_live: bool) -> Value {
        let preprocessor = &mut *self.preprocessor;
        let text = preprocessor.context.names.text(token.name());
        if preprocessor.options.standard.edition >= Edition::C23 && matches!(text, "true" | "false") {
            return (text == "true").into();
        }
        if is_live && preprocessor.context.is_enabled(&warnings::UNDEF, token.location) {
            let message = format!("\"{text}\" is not defined, evaluates to 0");
            preprocessor.context.warn(&warnings::UNDEF, token.location, message);
        }
        false.into()
    }

    fn number(&mut self, token: Token) -> Option<Value> {
        let spelling = self.preprocessor.spelling(token);
        if literal::is_floating(spelling) {
            return self.fail(token, "floating constant in preprocessor expression");
        }
        let integer = match literal::integer(spelling) {
            Ok(integer) if integer.imaginary => return self.fail(token, "imaginary number in preprocessor expression"),
            Ok(integer) => integer,
            Err(message) => return self.fail(token, message),
        };
        let bits = integer.value as i64;
        let context = &mut self.preprocessor.context;
        if integer.overflowed || integer.value > u64::MAX.into() {
            context.warn(&Warning::REQUIRED, token.location, "integer constant is too large for its type");
        } else if bits < 0 && !integer.unsigned && integer.radix == 10 {
            context.warn(&Warning::REQUIRED, token.location, "integer constant is so large that it is unsigned");
        }
        Some(Value { bits, is_unsigned: integer.unsigned || bits < 0 })
    }

    fn character(&mut self, token: Token) -> Option<Value> {
        let spelling = self.preprocessor.spelling(token);
        let prefix = Prefix::of(spelling);
        let model = data_model(self.preprocessor.target, self.preprocessor.options);
        let (unit_bytes, is_signed) = match prefix {
            Prefix::None => (1, model.char_is_signed),
            Prefix::Utf8 => (1, false),
            Prefix::Utf16 => (2, false),
            Prefix::Utf32 => (4, false),
            Prefix::Wide => {
                let wide = Integer::of(model.wchar_type, &model);
                (wide.bytes, wide.is_signed)
            }
        };
        let mut units = Vec::new();
        match literal::decode(spelling, unit_bytes, &mut units) {
            Some(problem) if problem.is_error => return self.fail(token, problem.message),
            Some(problem) => self.preprocessor.context.warn(&Warning::REQUIRED, token.location, problem.message),
            None if units.is_empty() => return self.fail(token, "empty character constant"),
            None => {}
        }
        let append = |value: i64, byte: &u8| value << 8 | i64::from(*byte);
        if prefix == Prefix::None && units.len() > 1 {
            return Some(Value { bits: (units.iter().fold(0, append) as i32).into(), is_unsigned: false });
        }
        let (last, unused) = (units.iter().rev().take(unit_bytes).fold(0, append), 64 - 8 * unit_bytes);
        Some(Value { bits: if is_signed { last << unused >> unused } else { last }, is_unsigned: !is_signed })
    }
}

/// The result of a binary operator, and whether it overflowed.
fn arithmetic(operator: TokenKind, left: Value, right: Value) -> (Value, bool) {
    use TokenKind::*;
    let is_shift = matches!(operator, LessLess | GreaterGreater);
    let is_unsigned = left.is_unsigned || (right.is_unsigned && !is_shift);
    let widen = |bits: i64, is_unsigned: bool| if is_unsigned { i128::from(bits as u64) } else { i128::from(bits) };
    let (a, b) =
        (widen(left.bits, is_unsigned), widen(right.bits, if is_shift { right.is_unsigned } else { is_unsigned }));
    let exact = match operator {
        Less => return ((a < b).into(), false),
        Greater => return ((a > b).into(), false),
        LessEqual => return ((a <= b).into(), false),
        GreaterEqual => return ((a >= b).into(), false),
        EqualEqual => return ((a == b).into(), false),
        BangEqual => return ((a != b).into(), false),
        // A negative count shifts the other way, as in GCC.
        _ if is_shift && (operator == LessLess) == (b >= 0) => a << b.abs().min(64),
        _ if is_shift => a >> b.abs().min(64),
        Plus => a + b,
        Minus => a - b,
        Star => a.wrapping_mul(b),
        Slash => a.checked_div(b).unwrap_or(0),
        Percent => a.checked_rem(b).unwrap_or(0),
        Amp => a & b,
        Caret => a ^ b,
        _ => a | b,
    };
    (Value { bits: exact as i64, is_unsigned }, !is_unsigned && i64::try_from(exact).is_err())
}
