//! A script's expressions, which have C's operators.

use super::scanner::{Scanner, Word};
use anyhow::Result;

pub enum Expression<'a> {
    Number(u64),
    Dot,
    Symbol(&'a str),
    SizeOfHeaders,
    MaximumPageSize,
    CommonPageSize,
    Unary(UnaryOperator, Box<Expression<'a>>),
    Binary(BinaryOperator, Box<[Expression<'a>; 2]>),
    /// The condition and the two results.
    Conditional(Box<[Expression<'a>; 3]>),
    /// The parser has checked the number of arguments.
    Call(Function, Vec<Expression<'a>>),
    Query(Query, &'a str),
    /// The segment's name, and the default.
    SegmentStart(&'a str, Box<Expression<'a>>),
    Assert(Box<Expression<'a>>, &'a str),
}

#[derive(Clone, Copy)]
pub enum UnaryOperator {
    Negate,
    Complement,
    Not,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BinaryOperator {
    Multiply,
    Divide,
    Remainder,
    Add,
    Subtract,
    ShiftLeft,
    ShiftRight,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
    And,
    Xor,
    Or,
    Both,
    Either,
    Minimum,
    Maximum,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Function {
    Absolute,
    /// Of the location counter.
    AlignDot,
    Align,
    Log2Ceiling,
    DataSegmentAlign,
    DataSegmentRelroEnd,
    DataSegmentEnd,
}

/// A function of a section's, a region's or a symbol's name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Query {
    Address,
    LoadAddress,
    Size,
    Alignment,
    Origin,
    Length,
    Defined,
}

/// With their precedence. A sign comes before any that it starts with.
const OPERATORS: &[(&str, BinaryOperator, u8)] = &[
    ("||", BinaryOperator::Either, 1),
    ("&&", BinaryOperator::Both, 2),
    ("|", BinaryOperator::Or, 3),
    ("^", BinaryOperator::Xor, 4),
    ("&", BinaryOperator::And, 5),
    ("==", BinaryOperator::Equal, 6),
    ("!=", BinaryOperator::NotEqual, 6),
    ("<<", BinaryOperator::ShiftLeft, 8),
    (">>", BinaryOperator::ShiftRight, 8),
    ("<=", BinaryOperator::LessOrEqual, 7),
    (">=", BinaryOperator::GreaterOrEqual, 7),
    ("<", BinaryOperator::Less, 7),
    (">", BinaryOperator::Greater, 7),
    ("+", BinaryOperator::Add, 9),
    ("-", BinaryOperator::Subtract, 9),
    ("*", BinaryOperator::Multiply, 10),
    ("/", BinaryOperator::Divide, 10),
    ("%", BinaryOperator::Remainder, 10),
];

impl<'a> Expression<'a> {
    pub(super) fn binary(operator: BinaryOperator, left: Expression<'a>, right: Expression<'a>) -> Expression<'a> {
        Expression::Binary(operator, Box::new([left, right]))
    }

    pub fn operands(&self) -> &[Expression<'a>] {
        use Expression::*;
        match self {
            Number(_) | Dot | Symbol(_) | SizeOfHeaders | MaximumPageSize | CommonPageSize | Query(..) => &[],
            Unary(_, operand) | SegmentStart(_, operand) | Assert(operand, _) => std::slice::from_ref(operand),
            Binary(_, operands) => &operands[..],
            Conditional(operands) => &operands[..],
            Call(_, operands) => operands,
        }
    }

    /// Visits each symbol whose value may be used, and says whether it surely is.
    pub fn visit_symbols(&self, is_sure: bool, visit: &mut impl FnMut(&'a str, bool)) {
        if let Expression::Symbol(name) = self {
            visit(name, is_sure);
        }
        let is_sure = is_sure && !matches!(self, Expression::Conditional(_));
        self.operands().iter().for_each(|operand| operand.visit_symbols(is_sure, visit));
    }
}

impl<'a> Scanner<'a> {
    pub fn expression(&mut self) -> Result<Expression<'a>> {
        let depth = self.depth;
        self.descend()?;
        let mut expression = self.binary(0)?;
        if self.eat("?") {
            let chosen = self.expression()?;
            self.expect(":")?;
            expression = Expression::Conditional(Box::new([expression, chosen, self.expression()?]));
        }
        self.depth = depth;
        Ok(expression)
    }

    /// An expression and the closing parenthesis.
    pub fn last_expression(&mut self) -> Result<Expression<'a>> {
        let expression = self.expression()?;
        self.expect(")")?;
        Ok(expression)
    }

    /// Takes `+=` or its kin.
    pub fn compound_assignment(&mut self) -> Option<BinaryOperator> {
        let &(sign, operator, _) = OPERATORS.iter().find(|(sign, ..)| self.is_at(sign))?;
        let is_assignment = self.rest[sign.len()..].starts_with('=');
        if is_assignment {
            self.advance(sign.len() + 1);
        }
        is_assignment.then_some(operator)
    }

    fn binary(&mut self, weakest: u8) -> Result<Expression<'a>> {
        let mut left = self.unary()?;
        while let Some(&(sign, operator, precedence)) = OPERATORS.iter().find(|(sign, ..)| self.is_at(sign)) {
            // A fill value may stand just before this section.
            if precedence < weakest || self.is_at("/DISCARD/") {
                break;
            }
            self.descend()?;
            self.advance(sign.len());
            left = Expression::binary(operator, left, self.binary(precedence + 1)?);
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Expression<'a>> {
        while self.eat("+") {}
        for (sign, operator) in
            [("-", UnaryOperator::Negate), ("~", UnaryOperator::Complement), ("!", UnaryOperator::Not)]
        {
            if self.eat(sign) {
                self.descend()?;
                return Ok(Expression::Unary(operator, Box::new(self.unary()?)));
            }
        }
        if self.eat("(") {
            return self.last_expression();
        }
        if self.is_at("\"") {
            return Ok(Expression::Symbol(self.word(Word::Symbol)?));
        }
        let word = self.word(Word::Symbol).map_err(|_| self.unexpected("an expression"))?;
        if word.starts_with(|letter: char| letter.is_ascii_digit()) {
            return number(word).map(Expression::Number).ok_or_else(|| self.error(format!("'{word}' is not a number")));
        }
        match word {
            "." => Ok(Expression::Dot),
            "SIZEOF_HEADERS" | "sizeof_headers" => Ok(Expression::SizeOfHeaders),
            _ => Ok(self.call(word)?.unwrap_or(Expression::Symbol(word))),
        }
    }

    /// `None` if the name is no function's.
    fn call(&mut self, name: &str) -> Result<Option<Expression<'a>>> {
        let start = *self;
        if !self.eat("(") {
            return Ok(None);
        }
        let mut query = |query| Ok::<_, anyhow::Error>(Expression::Query(query, self.last_word(Word::Name)?));
        Ok(Some(match name {
            "ADDR" => query(Query::Address)?,
            "LOADADDR" => query(Query::LoadAddress)?,
            "SIZEOF" => query(Query::Size)?,
            "ALIGNOF" => query(Query::Alignment)?,
            "ORIGIN" => query(Query::Origin)?,
            "LENGTH" => query(Query::Length)?,
            "DEFINED" => query(Query::Defined)?,
            "CONSTANT" => match self.last_word(Word::Symbol)? {
                "MAXPAGESIZE" => Expression::MaximumPageSize,
                "COMMONPAGESIZE" => Expression::CommonPageSize,
                other => return Err(self.error(format!("there is no constant {other}"))),
            },
            "SEGMENT_START" => {
                let segment = self.word(Word::Name)?;
                self.expect(",")?;
                Expression::SegmentStart(segment, Box::new(self.last_expression()?))
            }
            "ASSERT" => {
                let condition = self.expression()?;
                self.expect(",")?;
                Expression::Assert(Box::new(condition), self.last_word(Word::Path)?)
            }
            "MIN" | "MAX" => {
                let operator = if name == "MIN" { BinaryOperator::Minimum } else { BinaryOperator::Maximum };
                let left = self.expression()?;
                self.expect(",")?;
                Expression::binary(operator, left, self.last_expression()?)
            }
            "ABSOLUTE" | "ALIGN" | "BLOCK" | "NEXT" | "LOG2CEIL" => self.function(name)?,
            _ if name.starts_with("DATA_SEGMENT_") => self.function(name)?,
            _ => {
                *self = start;
                return Ok(None);
            }
        }))
    }

    fn function(&mut self, name: &str) -> Result<Expression<'a>> {
        let mut arguments = vec![self.expression()?];
        while self.eat(",") {
            arguments.push(self.expression()?);
        }
        self.expect(")")?;
        let function = match (name, arguments.len()) {
            ("ABSOLUTE", 1) => Function::Absolute,
            ("ALIGN" | "BLOCK" | "NEXT", 1) => Function::AlignDot,
            ("ALIGN", 2) => Function::Align,
            ("LOG2CEIL", 1) => Function::Log2Ceiling,
            ("DATA_SEGMENT_ALIGN", 2) => Function::DataSegmentAlign,
            ("DATA_SEGMENT_RELRO_END", 2) => Function::DataSegmentRelroEnd,
            ("DATA_SEGMENT_END", 1) => Function::DataSegmentEnd,
            (_, count) => return Err(self.error(format!("{name} does not take {count} arguments"))),
        };
        Ok(Expression::Call(function, arguments))
    }
}

fn number(word: &str) -> Option<u64> {
    let word = word.to_ascii_lowercase();
    let (word, scale) = match word.as_bytes().last()? {
        b'k' => (&word[..word.len() - 1], 1 << 10),
        b'm' => (&word[..word.len() - 1], 1 << 20),
        _ => (&word[..], 1),
    };
    let suffixed = [('h', 16), ('o', 8), ('b', 2), ('d', 10)];
    let suffixed = suffixed.into_iter().find_map(|(suffix, radix)| Some((word.strip_suffix(suffix)?, radix)));
    let plain = (word, if word.starts_with('0') { 8 } else { 10 });
    let (digits, radix) = word.strip_prefix("0x").map(|digits| (digits, 16)).or(suffixed).unwrap_or(plain);
    u64::from_str_radix(digits, radix).ok()?.checked_mul(scale)
}
