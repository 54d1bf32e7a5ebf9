//! Numbers, characters and strings.

use crate::constant::float;
use crate::parser::{Parse, Parser};
use crate::tree::{ExprId, ExprKind, StringLiteral};
use crate::types::{ArrayLength, FloatKind, Integer, Type, TypeKind, Types};
use gantry_preprocess::literal::{self, Prefix};
use gantry_preprocess::{Edition, Token, TokenKind};
use gantry_source::{Charset, Location};
use smallvec::SmallVec;

impl Parser<'_, '_> {
    pub(super) fn number(&mut self) -> ExprId {
        let token = self.token();
        self.advance();
        let spelling = self.pp.spelling(token);
        if let Some(value) = small_decimal(spelling) {
            return self.node(ExprKind::Constant(value), Type::INT, token.location);
        }
        if literal::is_floating(spelling) {
            return self.floating_constant(&String::from_utf8_lossy(spelling).replace('\'', ""), token.location);
        }
        match literal::integer(spelling) {
            Ok(integer) => self.integer_literal(integer, token.location),
            Err(message) => invalid!(self, token.location, "{message}"),
        }
    }

    fn integer_literal(&mut self, mut integer: literal::Integer, location: Location) -> ExprId {
        if self.has_optional_warnings() {
            self.check_integer_spelling(integer, location);
        }
        if integer.bit_precise {
            let bits = (128 - integer.value.leading_zeros()).max(1) + u32::from(!integer.unsigned);
            if bits > 128 || integer.overflowed {
                return invalid!(self, location, "integer constant is too large for a '_BitInt' of 128 bits");
            }
            let kind = TypeKind::BitInt { bits: bits as u8, is_signed: !integer.unsigned, is_field: false };
            let ty = self.unit.types.intern(kind);
            return self.constant(integer.value, ty, location);
        }
        if integer.overflowed || integer.value > u64::MAX.into() {
            warning!(self, REQUIRED, location, "integer constant is too large for its type");
            integer.value &= u128::from(u64::MAX);
        }
        let ty = self.integer_literal_type(integer).unwrap_or_else(|| {
            warning!(self, REQUIRED, location, "integer constant is so large that it is unsigned");
            if self.edition() >= Edition::C99 { Type::INT128 } else { Type::UNSIGNED_LONG_LONG }
        });
        let value = self.constant(integer.value, ty, location);
        if integer.imaginary { self.imaginary(value) } else { value }
    }

    fn check_integer_spelling(&mut self, integer: literal::Integer, location: Location) {
        if integer.radix == 2 {
            self.since(Edition::C23, location, "binary constants");
        }
        if integer.bit_precise {
            self.since(Edition::C23, location, "the suffix 'wb'");
        }
        if integer.longs == 2 {
            self.check_long_long(location);
        }
    }

    /// C17 6.4.4.1p5.
    fn integer_literal_type(&self, integer: literal::Integer) -> Option<Type> {
        const TYPES: [Type; 6] =
            [Type::INT, Type::UNSIGNED, Type::LONG, Type::UNSIGNED_LONG, Type::LONG_LONG, Type::UNSIGNED_LONG_LONG];
        let may_be_unsigned = |ty| {
            integer.unsigned || integer.radix != 10 || (self.edition() < Edition::C99 && ty == Type::UNSIGNED_LONG)
        };
        TYPES[2 * usize::from(integer.longs)..].iter().copied().find(|&ty| {
            self.types().integer(ty).is_some_and(|candidate| {
                let is_allowed = if candidate.is_signed { !integer.unsigned } else { may_be_unsigned(ty) };
                is_allowed && candidate.holds(integer.value, Integer { bits: 64, is_signed: false })
            })
        })
    }

    fn floating_constant(&mut self, text: &str, location: Location) -> ExprId {
        let (digits, suffix) = match split_floating(text) {
            Ok(parts) => parts,
            Err(message) => return invalid!(self, location, "{message}"),
        };
        let imaginary = ['i', 'I', 'j', 'J'];
        let real_suffix = suffix.strip_prefix(imaginary).or_else(|| suffix.strip_suffix(imaginary));
        let kind = match real_suffix.unwrap_or(suffix).to_ascii_lowercase().as_str() {
            "" if self.options.single_precision_constant => FloatKind::Float,
            "" | "d" => FloatKind::Double,
            "f" => FloatKind::Float,
            "l" => FloatKind::LongDouble,
            "w" => self.extended_float(),
            "f16" => FloatKind::Float16,
            "f32" => FloatKind::Float32,
            "f64" => FloatKind::Float64,
            "f128" | "q" => FloatKind::Float128,
            "f32x" => FloatKind::Float32x,
            "f64x" => FloatKind::Float64x,
            "df" | "dd" | "dl" => return invalid!(self, location, "decimal floating point is not supported"),
            _ => return invalid!(self, location, "invalid suffix \"{suffix}\" on floating constant"),
        };
        self.operands.note_irregular();
        if !matches!(real_suffix.unwrap_or(suffix), "" | "f" | "F" | "l" | "L") {
            self.extension(location, "this suffix on a floating constant");
        }
        if digits.contains(['x', 'X']) {
            self.since(Edition::C99, location, "hexadecimal floating constants");
        }
        let (ty, format) = (Type::of_float(kind), self.types().format_of(kind));
        let Some(bits) = float::parse(format, digits) else {
            return invalid!(self, location, "invalid floating constant");
        };
        if bits == float::infinity(format) {
            warning!(self, OVERFLOW, location, "floating constant exceeds the range of {}", self.show(ty));
        }
        let value = self.constant(bits, ty, location);
        if real_suffix.is_some() { self.imaginary(value) } else { value }
    }

    /// `__float80`, which is `long double` where that has its format.
    pub(crate) fn extended_float(&self) -> FloatKind {
        let is_long_double =
            self.types().format_of(FloatKind::LongDouble) == self.types().format_of(FloatKind::Float64x);
        if is_long_double { FloatKind::LongDouble } else { FloatKind::Float64x }
    }

    fn imaginary(&mut self, imaginary: ExprId) -> ExprId {
        let (part, location) = (self.type_of(imaginary), self.location_of(imaginary));
        self.extension(location, "imaginary constants");
        let real = self.constant(0, part, location);
        let ty = self.unit.types.intern(TypeKind::Complex(part));
        self.node(ExprKind::MakeComplex { real, imaginary }, ty, location)
    }

    fn unit_type(&self, prefix: Prefix) -> Type {
        match prefix {
            Prefix::Utf8 if self.edition() >= Edition::C23 => Type::UNSIGNED_CHAR,
            Prefix::None | Prefix::Utf8 => Type::CHAR,
            Prefix::Utf16 => Type::UNSIGNED_SHORT,
            Prefix::Utf32 => Type::UNSIGNED,
            Prefix::Wide => Types::standard(self.types().model.wchar_type),
        }
    }

    fn decode(&mut self, token: Token, charset: Charset, unit_size: usize, bytes: &mut Vec<u8>) {
        if self.has_optional_warnings() && names_basic_character(self.pp.spelling(token)) {
            self.since(Edition::C23, token.location, "a universal character name below U+00A0");
        }
        match literal::decode_in(charset, self.pp.spelling(token), unit_size, bytes) {
            Some(problem) if problem.is_error => self.report_error(token.location, problem.message),
            Some(problem) => warning!(self, REQUIRED, token.location, "{}", problem.message),
            None => {}
        }
    }

    pub(super) fn character_constant(&mut self) -> ExprId {
        let token = self.token();
        let location = self.advance();
        let prefix = Prefix::of(self.pp.spelling(token));
        let unit = if prefix == Prefix::Utf8 { Type::UNSIGNED_CHAR } else { self.unit_type(prefix) };
        let size = self.types().size(unit) as usize;
        let mut bytes = Vec::new();
        self.decode(token, charset_of(prefix, self.options.execution_charset), size, &mut bytes);
        let big_endian = |value: u128, &byte: &u8| value << 8 | u128::from(byte);
        match (prefix, bytes.len() / size) {
            (_, 0) => return invalid!(self, location, "empty character constant"),
            (_, 1) => {}
            (Prefix::None, count) => {
                if count > 4 {
                    warning!(self, PLAIN, location, "character constant is too long for its type");
                } else {
                    warning!(self, MULTICHAR, location, "multi-character character constant");
                }
                return self.constant(bytes.iter().fold(0, big_endian), Type::INT, location);
            }
            (Prefix::Wide, _) => warning!(self, PLAIN, location, "character constant is too long for its type"),
            _ => error!(self, location, "the character does not fit in one code unit of {}", self.show(unit)),
        }
        let last = bytes[bytes.len() - size..].iter().rev().fold(0, big_endian);
        let value = self.types().integer(unit).map_or(last, |integer| integer.wrap(last));
        self.constant(value, if prefix == Prefix::None { Type::INT } else { unit }, location)
    }

    /// Joins adjacent literals, and gives their bytes without a terminator, and the type of an element.
    fn string_bytes(&mut self, narrow: Charset) -> (Vec<u8>, Type) {
        let mut tokens = SmallVec::<[Token; 4]>::new();
        let (mut prefix, mut length) = (Prefix::None, 0);
        while self.at(TokenKind::String) {
            let spelling = self.pp.spelling(self.token());
            length += spelling.len();
            match Prefix::of(spelling) {
                Prefix::None => {}
                own if prefix == Prefix::None || prefix == own => prefix = own,
                _ => error!(self, self.token().location, "strings with different prefixes cannot be joined"),
            }
            tokens.push(self.token());
            self.advance();
        }
        let element = self.unit_type(prefix);
        let mut bytes = Vec::with_capacity(length.saturating_sub(1));
        for token in tokens {
            self.decode(token, charset_of(prefix, narrow), self.types().size(element) as usize, &mut bytes);
        }
        (bytes, element)
    }

    pub(super) fn string_literal(&mut self) -> ExprId {
        let location = self.token().location;
        let (bytes, element) = self.string_bytes(self.options.execution_charset);
        self.string(bytes, element, location)
    }

    /// Adds the terminator.
    pub(crate) fn string(&mut self, mut bytes: Vec<u8>, element: Type, location: Location) -> ExprId {
        let size = self.types().size(element);
        bytes.resize(bytes.len() + size as usize, 0);
        let ty = self.unit.types.array_of(element, ArrayLength::Fixed(bytes.len() as u64 / size));
        let id = self.unit.strings.push(StringLiteral { bytes: bytes.into(), element_size: size as u8 });
        self.node(ExprKind::String(id), ty, location)
    }

    /// A string that the compiler itself reads, as in an attribute or `asm`.
    pub(super) fn string_text(&mut self) -> Parse<String> {
        if !self.at(TokenKind::String) {
            return Err(self.expected("a string"));
        }
        let location = self.token().location;
        let (bytes, element) = self.string_bytes(Charset::Utf8);
        if self.types().size(element) != 1 {
            error!(self, location, "a wide string is not allowed here");
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// The next byte of an `#embed`. If more follow, a comma comes next and then the same token again.
    pub(super) fn embedded_byte(&mut self) -> ExprId {
        let (byte, location) = (self.pp.embedded(self.token())[self.embed_position()], self.token().location);
        self.skip_embedded(1);
        self.constant(byte.into(), Type::INT, location)
    }
}

/// Only a literal without a prefix is in the execution character set.
fn charset_of(prefix: Prefix, narrow: Charset) -> Charset {
    if prefix == Prefix::None { narrow } else { Charset::Utf8 }
}

/// Whether a literal has a universal character name that C17 6.4.3p2 forbids.
fn names_basic_character(spelling: &[u8]) -> bool {
    let mut rest = spelling;
    while let Some(backslash) = rest.iter().position(|&byte| byte == b'\\') {
        rest = &rest[backslash + 1..];
        if let Some([high @ b'0'..=b'9', low, ..]) = rest.strip_prefix(b"u00").or(rest.strip_prefix(b"U000000"))
            && ![b"24", b"40", b"60"].contains(&&[*high, *low])
        {
            return true;
        }
        rest = rest.get(1..).unwrap_or_default();
    }
    false
}

/// Most numbers are a few decimal digits, which make an `int`.
#[inline]
fn small_decimal(spelling: &[u8]) -> Option<u64> {
    if spelling.len() > 9 || matches!(spelling, [b'0', _, ..]) {
        return None;
    }
    spelling.iter().try_fold(0, |value, byte| byte.is_ascii_digit().then(|| value * 10 + u64::from(byte - b'0')))
}

/// Splits a floating constant into its number and its suffix.
fn split_floating(text: &str) -> Result<(&str, &str), &'static str> {
    let is_hexadecimal = text.starts_with("0x") || text.starts_with("0X");
    let (start, radix, markers) = if is_hexadecimal { (2, 16, ['p', 'P']) } else { (0, 10, ['e', 'E']) };
    let mut rest = text[start..].trim_start_matches(|character: char| character.is_digit(radix) || character == '.');
    let mantissa = &text[start..text.len() - rest.len()];
    if mantissa.matches('.').count() > 1 {
        return Err("too many decimal points in number");
    }
    if mantissa.trim_matches('.').is_empty() {
        return Err("no digits in hexadecimal floating constant");
    }
    match rest.strip_prefix(markers) {
        Some(exponent) => {
            let digits = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
            rest = digits.trim_start_matches(|character: char| character.is_ascii_digit());
            if rest.len() == digits.len() {
                return Err("exponent has no digits");
            }
        }
        None if is_hexadecimal => return Err("hexadecimal floating constants require an exponent"),
        None => {}
    }
    Ok(text.split_at(text.len() - rest.len()))
}
