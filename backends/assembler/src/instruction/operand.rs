//! Operands, as both syntaxes deliver them.

use crate::cursor::{Cursor, Result, lowercase, text};
use gantry_machine::{Expr, parse_register};
use iced_x86::{Register, RoundingControl};
use smallvec::SmallVec;

/// In Intel's order: the destination first.
pub type Operands = SmallVec<[Operand; 5]>;

#[derive(Clone, Copy, PartialEq)]
pub enum Operand {
    Register(Register),
    Immediate(Expr),
    Memory(Memory),
    /// Of a direct call or jump.
    Target(Expr),
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Memory {
    pub segment: Register,
    pub base: Register,
    pub index: Register,
    pub scale_exponent: u8,
    pub displacement: Expr,
    /// In bytes, where Intel syntax gives it.
    pub size: Option<u16>,
}

/// What AVX-512 writes in braces.
#[derive(Clone, Copy, Default)]
pub struct Decorations {
    pub mask: Register,
    pub is_zeroing: bool,
    /// The number of copies; 0 where `bcst` leaves it open.
    pub broadcast: Option<u16>,
    pub rounding: RoundingControl,
    pub suppresses_exceptions: bool,
}

impl Memory {
    pub fn has_registers(&self) -> bool {
        self.base != Register::None || self.index != Register::None
    }

    pub fn set_scale(&mut self, scale: i64) -> Result {
        let exponent = [1, 2, 4, 8].iter().position(|&allowed| allowed == scale);
        self.scale_exponent = exponent.ok_or("the scale must be 1, 2, 4 or 8")? as u8;
        Ok(())
    }

    pub fn check(&self) -> Result {
        let is_address = |register: Register| register == Register::None || register.is_gpr64() || register.is_gpr32();
        let is_mixed = self.base.is_gpr() && self.index.is_gpr() && self.base.size() != self.index.size();
        if !is_address(self.base) && !self.base.is_ip() {
            Err("the base of an address must be a 32-bit or 64-bit general register".to_owned())
        } else if matches!(self.index, Register::RSP | Register::ESP) {
            Err("the stack pointer cannot be an index".to_owned())
        } else if is_mixed || !(is_address(self.index) || self.index.is_vector_register()) {
            Err("the index of an address must be a general register as wide as the base".to_owned())
        } else if self.base.is_ip() && self.index != Register::None {
            Err("an address relative to the instruction pointer cannot have an index".to_owned())
        } else {
            Ok(())
        }
    }
}

impl Decorations {
    pub fn read(&mut self, cursor: &mut Cursor) -> Result {
        while cursor.eat(b'{') {
            let inner = lowercase(cursor.take_while(|byte| byte != b'}').trim_ascii());
            cursor.expect(b'}')?;
            let mask = parse_register(inner.strip_prefix(b"%").unwrap_or(&inner));
            match &inner[..] {
                b"z" => self.is_zeroing = true,
                b"sae" => self.suppresses_exceptions = true,
                b"rn-sae" => self.rounding = RoundingControl::RoundToNearest,
                b"rd-sae" => self.rounding = RoundingControl::RoundDown,
                b"ru-sae" => self.rounding = RoundingControl::RoundUp,
                b"rz-sae" => self.rounding = RoundingControl::RoundTowardZero,
                [b'1', b't', b'o', count @ ..] if let Ok(count @ 1..) = text(count).parse() => {
                    self.broadcast = Some(count)
                }
                _ if let Some(mask) = mask.filter(|mask| (Register::K1..=Register::K7).contains(mask)) => {
                    self.mask = mask
                }
                _ => return Err(format!("unknown decoration '{{{}}}'", text(&inner))),
            }
        }
        Ok(())
    }
}

/// Reads a register's name, without `%`, and the `(1)` of `st(1)`.
pub fn register(cursor: &mut Cursor) -> Option<Register> {
    let register = cursor.attempt(|cursor| parse_register(cursor.word()))?;
    let depth = |cursor: &mut Cursor| match (cursor.eat(b'('), cursor.word(), cursor.eat(b')')) {
        (true, &[digit @ b'0'..=b'7'], true) => Some(u32::from(digit - b'0')),
        _ => None,
    };
    Some(if register == Register::ST0 { register + cursor.attempt(depth).unwrap_or(0) } else { register })
}

/// Whether GNU as would store the value in this many bytes without complaint.
pub fn fits(value: i64, size: u8) -> bool {
    size >= 8 || value.unsigned_abs() >> (size * 8) == 0
}
