//! The values of integer constants, character constants and string literals, for `#if` and the parser alike.

use gantry_source::Charset;

/// Whether a preprocessing number is a floating constant rather than an integer one.
pub fn is_floating(spelling: &[u8]) -> bool {
    match spelling {
        [b'0', b'x' | b'X', rest @ ..] => rest.iter().any(|byte| matches!(byte, b'.' | b'p' | b'P')),
        _ => matches!(spelling.iter().find(|&&byte| !byte.is_ascii_digit() && byte != b'\''), Some(b'.' | b'e' | b'E')),
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Integer {
    pub value: u128,
    /// Whether the digits need more than 128 bits, so that `value` has only the lowest.
    pub overflowed: bool,
    pub radix: u32,
    /// The suffix `u`.
    pub unsigned: bool,
    /// How many `l`s the suffix has; Microsoft's `i64` counts as two.
    pub longs: u8,
    /// The suffix `wb`.
    pub bit_precise: bool,
    /// GNU's suffix `i` or `j`.
    pub imaginary: bool,
}

/// Reads an integer constant. The error is a message for the user.
pub fn integer(spelling: &[u8]) -> Result<Integer, String> {
    let (radix, mut rest) = match spelling {
        [b'0', b'x' | b'X', digit, ..] if digit.is_ascii_hexdigit() => (16, &spelling[2..]),
        [b'0', b'b' | b'B', b'0' | b'1', ..] => (2, &spelling[2..]),
        [b'0', ..] => (8, spelling),
        _ => (10, spelling),
    };
    let digit_of = |byte: u8| char::from(byte).to_digit(radix.max(10));
    let mut result = Integer { radix, ..Integer::default() };
    while let [byte, tail @ ..] = rest {
        if let Some(digit) = digit_of(*byte) {
            if digit >= radix {
                let base = if radix == 8 { "octal" } else { "binary" };
                return Err(format!("invalid digit \"{digit}\" in {base} constant"));
            }
            let (shifted, lost) = result.value.overflowing_mul(radix.into());
            let (value, carried) = shifted.overflowing_add(digit.into());
            (result.value, result.overflowed) = (value, result.overflowed | lost | carried);
        } else if *byte != b'\'' || tail.first().copied().and_then(digit_of).is_none() {
            break;
        }
        rest = tail;
    }
    with_suffix(result, rest)
        .ok_or_else(|| format!("invalid suffix \"{}\" on integer constant", String::from_utf8_lossy(rest)))
}

fn with_suffix(mut integer: Integer, mut suffix: &[u8]) -> Option<Integer> {
    while !suffix.is_empty() {
        let no_width = integer.longs == 0 && !integer.bit_precise;
        let length;
        match suffix {
            [b'u' | b'U', ..] if !integer.unsigned => (integer.unsigned, length) = (true, 1),
            [b'l', b'l', ..] | [b'L', b'L', ..] if no_width => (integer.longs, length) = (2, 2),
            [b'l' | b'L', ..] if no_width => (integer.longs, length) = (1, 1),
            [b'w', b'b', ..] | [b'W', b'B', ..] if no_width => (integer.bit_precise, length) = (true, 2),
            [b'i' | b'I', b'6', b'4'] if no_width => (integer.longs, length) = (2, 3),
            [b'i' | b'I' | b'j' | b'J', ..] if !integer.imaginary => (integer.imaginary, length) = (true, 1),
            _ => return None,
        }
        suffix = &suffix[length..];
    }
    Some(integer)
}

/// The prefix of a character constant or string literal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prefix {
    None,
    /// `u8`
    Utf8,
    /// `u`
    Utf16,
    /// `U`
    Utf32,
    /// `L`
    Wide,
}

impl Prefix {
    pub fn of(spelling: &[u8]) -> Prefix {
        match spelling {
            [b'u', b'8', ..] => Prefix::Utf8,
            [b'u', ..] => Prefix::Utf16,
            [b'U', ..] => Prefix::Utf32,
            [b'L', ..] => Prefix::Wide,
            _ => Prefix::None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub is_error: bool,
    pub message: String,
}

/// Appends the text of a character constant or string literal to `units`, without a terminator, as little-endian
/// code units of `unit_bytes` each: UTF-8, UTF-16 or UTF-32. Returns what is wrong with it, if anything.
pub fn decode(spelling: &[u8], unit_bytes: usize, units: &mut Vec<u8>) -> Option<Problem> {
    decode_in(Charset::Utf8, spelling, unit_bytes, units)
}

/// The same, with `charset` in the place of UTF-8.
pub fn decode_in(charset: Charset, spelling: &[u8], unit_bytes: usize, units: &mut Vec<u8>) -> Option<Problem> {
    let quote = spelling.iter().position(|byte| matches!(byte, b'"' | b'\''))?;
    let mut rest = &spelling[quote + 1..spelling.len() - 1];
    let mut decoder = Decoder { charset, unit_bytes, units, problem: None };
    if spelling[..quote].ends_with(b"R") {
        let delimiter = memchr::memchr(b'(', rest)? + 1;
        decoder.source_text(&rest[delimiter..rest.len() - delimiter]);
        return decoder.problem;
    }
    while let Some(backslash) = memchr::memchr(b'\\', rest) {
        decoder.source_text(&rest[..backslash]);
        rest = decoder.escape(&rest[backslash + 1..]);
    }
    decoder.source_text(rest);
    decoder.problem
}

struct Decoder<'a> {
    charset: Charset,
    unit_bytes: usize,
    units: &'a mut Vec<u8>,
    problem: Option<Problem>,
}

impl Decoder<'_> {
    fn source_text(&mut self, text: &[u8]) {
        if self.unit_bytes == 1 && self.charset == Charset::Utf8 {
            return self.units.extend(text);
        }
        match std::str::from_utf8(text) {
            Ok(text) => text.chars().for_each(|character| self.character(character)),
            Err(_) => self
                .complain(true, "the literal holds bytes that are not UTF-8; name the encoding with -finput-charset="),
        }
    }

    /// Reads what follows a backslash, and returns the rest.
    fn escape<'t>(&mut self, text: &'t [u8]) -> &'t [u8] {
        let Some((&first, rest)) = text.split_first() else { return text };
        let value = match first {
            b'0'..=b'7' => return self.numeric_escape(text, 8, 3),
            b'x' => return self.numeric_escape(rest, 16, usize::MAX),
            b'u' => return self.universal_name(rest, 4),
            b'U' => return self.universal_name(rest, 8),
            b'a' => 7,
            b'b' => 8,
            b'e' | b'E' => 27,
            b'f' => 12,
            b'n' => b'\n',
            b'r' => b'\r',
            b't' => b'\t',
            b'v' => 11,
            b'\\' | b'\'' | b'"' | b'?' | b'(' | b'[' | b'{' | b'%' => first,
            _ => {
                self.complain(false, format!("unknown escape sequence: '\\{}'", first.escape_ascii()));
                return text;
            }
        };
        self.unit(value.into());
        rest
    }

    fn numeric_escape<'t>(&mut self, text: &'t [u8], radix: u32, most: usize) -> &'t [u8] {
        let digits = text.iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
        let (mut value, mut count, mut too_large) = (0u64, 0, false);
        for digit in digits {
            value = value.wrapping_mul(radix.into()) | u64::from(digit);
            too_large |= value >> (8 * self.unit_bytes) != 0;
            count += 1;
        }
        if count == 0 {
            self.complain(true, "\\x used with no following hex digits");
        } else if too_large {
            self.complain(false, format!("{} escape sequence out of range", if radix == 8 { "octal" } else { "hex" }));
        }
        self.unit(value as u32);
        &text[count..]
    }

    fn universal_name<'t>(&mut self, text: &'t [u8], length: usize) -> &'t [u8] {
        let Some(value) = hex_value(text, length) else {
            self.complain(true, "incomplete universal character name");
            return text;
        };
        match char::from_u32(value) {
            Some(character) => self.character(character),
            None => self.complain(true, format!("U+{value:04X} is not a valid universal character")),
        }
        &text[length..]
    }

    fn character(&mut self, character: char) {
        if self.unit_bytes == 1 && self.charset != Charset::Utf8 {
            return match self.charset.encode(character.encode_utf8(&mut [0; 4])) {
                Some(bytes) => self.units.extend(bytes),
                None => self.complain(true, format!("{} has no character '{character}'", self.charset.name())),
            };
        }
        match self.unit_bytes {
            1 => self.units.extend(character.encode_utf8(&mut [0; 4]).bytes()),
            2 => character.encode_utf16(&mut [0; 2]).iter().for_each(|&unit| self.unit(unit.into())),
            _ => self.unit(character.into()),
        }
    }

    fn unit(&mut self, value: u32) {
        self.units.extend(&value.to_le_bytes()[..self.unit_bytes]);
    }

    fn complain(&mut self, is_error: bool, message: impl Into<String>) {
        if !self.problem.as_ref().is_some_and(|first| first.is_error || !is_error) {
            self.problem = Some(Problem { is_error, message: message.into() });
        }
    }
}

/// The value of the `length` hexadecimal digits that start `text`.
pub(crate) fn hex_value(text: &[u8], length: usize) -> Option<u32> {
    text.get(..length)?.iter().try_fold(0, |value, &byte| Some(value << 4 | char::from(byte).to_digit(16)?))
}

/// A string literal whose value is `text`.
pub(crate) fn quote(text: &[u8]) -> Vec<u8> {
    let mut literal = vec![b'"'];
    for &byte in text {
        match byte {
            b'"' | b'\\' => literal.extend([b'\\', byte]),
            ..b' ' | 0x7f => literal.extend(format!("\\{byte:03o}").bytes()),
            _ => literal.push(byte),
        }
    }
    literal.push(b'"');
    literal
}
