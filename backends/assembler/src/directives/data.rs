//! Directives that emit data and padding.

use crate::cursor::{Cursor, Result, text};
use crate::expression::number;
use crate::instruction::fits;
use crate::parser::Parser;
use gantry_machine::{Alignment, Expr, Item, Modifier};
use rustc_apfloat::Float;

const MAX_ALIGNMENT: i64 = 1 << 28;

impl Parser<'_> {
    pub fn integers(&mut self, cursor: &mut Cursor, size: u8, modifier: Modifier) -> Result {
        self.list(cursor, |parser, cursor| {
            let expr = parser.expression(cursor)?;
            let Some(value) = expr.as_constant() else {
                parser.require_contents()?;
                let expr = if modifier == Modifier::None { expr } else { expr.with(modifier) };
                parser.emit(Item::Value(size, expr), Some(size.into()));
                return Ok(());
            };
            if !fits(value, size) {
                parser.warn(format!("{value} is cut down to {} bits", size * 8));
            }
            parser.bytes(&value.to_le_bytes()[..size.into()])
        })
    }

    pub(super) fn octa(&mut self, cursor: &mut Cursor) -> Result {
        let value = self.wide_constant(cursor)?;
        self.bytes(&value.to_le_bytes())
    }

    /// A number of up to 128 bits, or an expression of 64. As in GNU as, that is unsigned unless it starts with a minus.
    pub fn wide_constant(&mut self, cursor: &mut Cursor) -> Result<u128> {
        let syntax = self.syntax;
        let wide = cursor.attempt(|cursor| {
            number(cursor.word(), syntax).ok().filter(|_| matches!(cursor.peek(), None | Some(b',')))
        });
        if let Some(wide) = wide {
            return Ok(wide);
        }
        let first = cursor.rest().iter().find(|byte| !b"(+~ \t".contains(byte));
        let is_signed = first == Some(&b'-');
        let value = self.constant(cursor)?;
        Ok(if is_signed { value as u128 } else { (value as u64).into() })
    }

    pub(super) fn leb128(&mut self, cursor: &mut Cursor, signed: bool) -> Result {
        let value = self.expression(cursor)?;
        if let Some(small @ 0..0x40) = value.as_constant() {
            return self.bytes(&[small as u8]);
        }
        self.emit(Item::Leb128 { value, signed }, None);
        Ok(())
    }

    pub fn float<F: Float>(&mut self, cursor: &mut Cursor) -> Result {
        let written = cursor.take_while(|byte| byte != b',').trim_ascii();
        let digits = match written {
            [b'0', b'f' | b'F' | b'd' | b'D' | b'r' | b'R', digits @ ..] => digits,
            digits => digits,
        };
        let value = match text(digits).to_ascii_lowercase().trim_start_matches('+') {
            "inf" | "infinity" => Some(F::INFINITY),
            "-inf" | "-infinity" => Some(-F::INFINITY),
            "nan" => Some(F::NAN),
            digits => digits.parse().ok(),
        };
        let value = value.ok_or_else(|| format!("'{}' is not a floating-point number", text(written)))?;
        self.bytes(&value.to_bits().to_le_bytes()[..F::BITS / 8])
    }

    /// Each character takes `width` bytes.
    pub(super) fn strings(&mut self, cursor: &mut Cursor, width: usize, is_terminated: bool) -> Result {
        self.list(cursor, |parser, cursor| {
            let mut bytes = cursor.string()?;
            while cursor.peek() == Some(b'"') {
                bytes.extend(cursor.string()?);
            }
            bytes.extend(is_terminated.then_some(0));
            if width > 1 {
                bytes = bytes.iter().flat_map(|&byte| [byte, 0, 0, 0].into_iter().take(width)).collect();
            }
            parser.bytes(&bytes)
        })
    }

    pub(super) fn space(&mut self, cursor: &mut Cursor) -> Result {
        let count = self.expression(cursor)?;
        let pattern = self.optional(cursor)?.unwrap_or(0);
        self.repeat_pattern(count, 1, pattern as u8 as u64)
    }

    pub(super) fn nops(&mut self, cursor: &mut Cursor) -> Result {
        let count = self.expression(cursor)?;
        self.optional(cursor)?;
        self.repeat_pattern(count, 1, 0x90)
    }

    /// As in GNU as, only the low four bytes of the value count.
    pub(super) fn fill(&mut self, cursor: &mut Cursor) -> Result {
        let count = self.expression(cursor)?;
        let size = self.optional(cursor)?.unwrap_or(1).clamp(0, 8);
        let pattern = self.optional(cursor)?.unwrap_or(0);
        self.repeat_pattern(count, size as u8, pattern as u32 as u64)
    }

    fn repeat_pattern(&mut self, count: Expr, size: u8, pattern: u64) -> Result {
        let known = count.as_constant().map(|count| usize::try_from(count).map_err(|_| "the size is negative"));
        let known = known.transpose()?.map(|count| count.saturating_mul(size.into()));
        self.emit(Item::Fill { count, size, pattern }, known);
        Ok(())
    }

    pub(super) fn org(&mut self, cursor: &mut Cursor) -> Result {
        let offset = self.expression(cursor)?;
        let fill = self.optional(cursor)?.unwrap_or(0);
        self.emit(Item::Origin(offset, fill as u8), None);
        Ok(())
    }

    pub(super) fn incbin(&mut self, cursor: &mut Cursor) -> Result {
        let (path, bytes) = self.read_file(cursor)?;
        let (skip, count) = (self.optional(cursor)?.unwrap_or(0), self.optional(cursor)?);
        let rest = usize::try_from(skip).ok().and_then(|skip| bytes.get(skip..));
        let part = rest.and_then(|rest| count.map_or(Some(rest), |count| rest.get(..usize::try_from(count).ok()?)));
        self.bytes(part.ok_or_else(|| format!("'{}' has only {} bytes", path.display(), bytes.len()))?)
    }

    pub fn align(&mut self, cursor: &mut Cursor, is_exponent: bool) -> Result {
        let written = self.constant(cursor)?;
        let bytes = if is_exponent { 1 << written.clamp(0, 62) } else { written.max(1) };
        let bytes = checked_alignment(if written < 0 { written } else { bytes })?;
        let fill = self.optional(cursor)?.map(|fill| fill as u8);
        let limit = self.optional(cursor)?.and_then(|limit| u32::try_from(limit).ok()).filter(|&limit| limit != 0);
        self.emit(Item::Align(Alignment { bytes, limit: limit.unwrap_or(u32::MAX), fill }), None);
        Ok(())
    }
}

pub fn checked_alignment(bytes: i64) -> Result<u32> {
    if (1..=MAX_ALIGNMENT).contains(&bytes) && bytes.count_ones() == 1 {
        return Ok(bytes as u32);
    }
    Err(format!("an alignment must be a power of two, and at most {MAX_ALIGNMENT}"))
}
