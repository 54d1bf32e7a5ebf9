//! Numbers of seven bits to the byte, and strings that have their length before them.

use super::MALFORMED;
use crate::numbers::Code;
use crate::{SymbolId, SymbolTable};

const MORE: u8 = 0x80;

#[derive(Default)]
pub(super) struct Writer(pub Vec<u8>);

impl Writer {
    pub fn byte(&mut self, byte: u8) {
        self.0.push(byte);
    }

    pub fn number(&mut self, number: impl Into<u64>) {
        let mut rest = number.into();
        while rest >= u64::from(MORE) {
            self.byte(rest as u8 | MORE);
            rest >>= 7;
        }
        self.byte(rest as u8);
    }

    /// The sign goes in the lowest bit.
    pub fn signed(&mut self, number: impl Into<i64>) {
        let number = number.into();
        self.number((number << 1 ^ number >> 63) as u64);
    }

    /// `number`, for a reader that knows `base`.
    pub fn relative(&mut self, number: u32, base: u32) {
        self.signed(number.wrapping_sub(base) as i32);
    }

    pub fn count(&mut self, count: usize) {
        self.number(count as u64);
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.count(bytes.len());
        self.0.extend_from_slice(bytes);
    }

    pub fn text(&mut self, text: &str) {
        self.bytes(text.as_bytes());
    }
}

pub(super) struct Reader<'a>(pub &'a [u8]);

pub(super) type Read<T> = Result<T, String>;

#[cold]
pub(super) fn malformed<T>() -> Read<T> {
    Err(MALFORMED.to_owned())
}

impl<'a> Reader<'a> {
    #[inline]
    pub fn byte(&mut self) -> Read<u8> {
        self.0.split_off_first().copied().map_or_else(malformed, Ok)
    }

    #[inline]
    pub fn number<T: TryFrom<u64>>(&mut self) -> Read<T> {
        let mut number = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let byte = self.byte()?;
            number |= u64::from(byte & !MORE) << shift;
            if byte & MORE == 0 {
                return number.try_into().or_else(|_| malformed());
            }
        }
        malformed()
    }

    #[inline]
    pub fn signed<T: TryFrom<i64>>(&mut self) -> Read<T> {
        let number: u64 = self.number()?;
        ((number >> 1) as i64 ^ -((number & 1) as i64)).try_into().or_else(|_| malformed())
    }

    #[inline]
    pub fn relative(&mut self, base: u32) -> Read<u32> {
        Ok(base.wrapping_add_signed(self.signed()?))
    }

    /// Of things that each take a byte at least.
    pub fn count(&mut self) -> Read<usize> {
        let count = self.number()?;
        if count <= self.0.len() { Ok(count) } else { malformed() }
    }

    pub fn bytes(&mut self) -> Read<&'a [u8]> {
        let length = self.count()?;
        self.0.split_off(..length).map_or_else(malformed, Ok)
    }

    pub fn text(&mut self) -> Read<&'a str> {
        str::from_utf8(self.bytes()?).or_else(|_| malformed())
    }

    /// Cranelift's word for one of the interface's one-byte codes.
    #[inline]
    pub fn code<C: Code>(&mut self, make: fn(u8) -> C) -> Read<C::Inner> {
        make(self.byte()?).checked()
    }

    pub fn symbol(&mut self, symbols: &SymbolTable) -> Read<SymbolId> {
        let number: u32 = self.number()?;
        if (number as usize) < symbols.len() { Ok(SymbolId::from_u32(number)) } else { malformed() }
    }
}
