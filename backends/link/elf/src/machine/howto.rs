//! A kind of relocation, described by what it refers to, what that is measured from, and the bits that hold it.

use crate::bytes::{read_number, write_number};

pub(crate) struct Howto {
    pub name: &'static str,
    pub target: Target,
    pub base: Base,
    pub field: Field,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Target {
    Nothing,
    Address,
    /// The function, or its entry in the PLT.
    Callee,
    /// The address in this file, as one term of a difference.
    Term,
    Got(Slot),
    /// `_GLOBAL_OFFSET_TABLE_`.
    Table,
    Size,
    /// A thread-local variable's distance from the thread's pointer.
    ThreadOffset,
    /// Its offset in its module's block.
    ModuleOffset,
    /// The value of the relocation that the symbol labels.
    Partner,
}

/// What an entry of the GOT holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Slot {
    Address,
    ThreadOffset,
    /// The two words that `__tls_get_addr` takes for a variable, and for the start of this module's block.
    Variable,
    Module,
    Descriptor,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Base {
    Zero,
    /// Zero, but only the offset in a page is used, and loading does not change that.
    InPage,
    Place,
    /// The target's page, from the place's.
    Page,
    Table,
    TablePage,
}

#[derive(Clone, Copy)]
pub(crate) struct Field {
    pub encoding: Encoding,
    pub range: Range,
    /// The value is a multiple of this.
    pub alignment: u8,
}

#[derive(Clone, Copy)]
pub(crate) enum Range {
    /// Other relocations hold the bits that this one lacks.
    Any,
    Signed(u32),
    Unsigned(u32),
    /// Signed or unsigned.
    Either(u32),
}

/// `width` bits of the value from bit `from`, which go to bit `to` of the field.
#[derive(Clone, Copy)]
pub(crate) struct Bits {
    pub from: u8,
    pub width: u8,
    pub to: u8,
}

#[derive(Clone, Copy)]
pub(crate) enum Encoding {
    /// An instruction of this size, which is only marked.
    Marker(u8),
    Bytes(u8),
    /// Changes the lowest so many bits, modulo their size.
    Add(u8),
    Subtract(u8),
    Set(u8),
    /// The value of the relocation before, less this one's, in the room of the LEB128 number that is there.
    Leb128Difference,
    /// In an instruction of four bytes.
    Bits(Bits),
    /// In an instruction of this size.
    Scattered(u8, &'static [Bits]),
    /// AArch64's `movz` for a positive value, or `movn` for a negative one, with the 16 bits from this one.
    SignedMove(u8),
    /// RISC-V's upper 20 bits, rounded for a signed lower part, and that with the `jalr` after it.
    Upper,
    UpperAndLower,
}

pub(crate) enum Misfit {
    Range,
    Alignment,
}

pub(super) const fn bits(from: u8, width: u8, to: u8) -> Bits {
    Bits { from, width, to }
}

pub(super) const fn field(encoding: Encoding, range: Range) -> Field {
    Field { encoding, range, alignment: 1 }
}

pub(super) const fn marker(size: u8) -> Field {
    field(Encoding::Marker(size), Range::Any)
}

pub(super) const fn signed(size: u8) -> Field {
    field(Encoding::Bytes(size), Range::Signed(8 * size as u32))
}

pub(super) const fn either(size: u8) -> Field {
    field(Encoding::Bytes(size), Range::Either(8 * size as u32))
}

pub(super) const WORD: Field = field(Encoding::Bytes(8), Range::Any);

/// Defines `howto` from lines of `NAME: target, base, field;`.
macro_rules! howtos {
    ($($name:ident: $target:expr, $base:ident, $field:expr;)*) => {
        pub(in crate::machine) fn howto(kind: u32) -> Option<&'static crate::machine::Howto> {
            use crate::machine::{Base, Howto, Target::*};
            match kind {
                $(object::elf::$name => {
                    const NAME: &str = stringify!($name);
                    Some(&const { Howto { name: NAME, target: $target, base: Base::$base, field: $field } })
                })*
                _ => None,
            }
        }
    };
}

pub(super) use howtos;

impl Howto {
    pub fn is_thread_local(&self) -> bool {
        match self.target {
            Target::Got(slot) => slot != Slot::Address,
            target => matches!(target, Target::ThreadOffset | Target::ModuleOffset),
        }
    }

    /// Whether it is a whole address, which the loader can also supply.
    pub fn is_word(&self) -> bool {
        self.base == Base::Zero && matches!(self.field.encoding, Encoding::Bytes(8))
    }
}

impl Range {
    fn holds(self, value: u64) -> bool {
        match self {
            Range::Any => true,
            Range::Signed(bits) => matches!(value as i64 >> (bits - 1), 0 | -1),
            Range::Unsigned(bits) => value >> bits == 0,
            Range::Either(bits) => Range::Signed(bits).holds(value) || Range::Unsigned(bits).holds(value),
        }
    }
}

impl Field {
    pub(super) const fn aligned(self, alignment: u8) -> Field {
        Field { alignment, ..self }
    }

    pub fn size(&self) -> usize {
        usize::from(match self.encoding {
            Encoding::Marker(size) | Encoding::Bytes(size) | Encoding::Scattered(size, _) => size,
            Encoding::Add(bits) | Encoding::Subtract(bits) | Encoding::Set(bits) => bits.div_ceil(8),
            Encoding::Leb128Difference => 1,
            Encoding::Bits(_) | Encoding::SignedMove(_) | Encoding::Upper => 4,
            Encoding::UpperAndLower => 8,
        })
    }

    pub fn check(&self, value: u64) -> Result<(), Misfit> {
        let rounded =
            if matches!(self.encoding, Encoding::Upper | Encoding::UpperAndLower) { round_upper(value) } else { value };
        if !self.range.holds(rounded) {
            return Err(Misfit::Range);
        }
        if value & u64::from(self.alignment - 1) == 0 { Ok(()) } else { Err(Misfit::Alignment) }
    }

    /// `place` runs from the field to the end of its section.
    pub fn write(&self, place: &mut [u8], value: u64) -> Result<(), Misfit> {
        self.check(value)?;
        let size = self.size();
        let old = || read_number(&place[..size]);
        let new = match self.encoding {
            Encoding::Marker(_) => return Ok(()),
            Encoding::Leb128Difference => return overwrite_leb128(place, value),
            Encoding::Bytes(_) => value,
            Encoding::Add(width) => insert(old(), bits(0, width, 0), old().wrapping_add(value)),
            Encoding::Subtract(width) => insert(old(), bits(0, width, 0), old().wrapping_sub(value)),
            Encoding::Set(width) => insert(old(), bits(0, width, 0), value),
            Encoding::Bits(part) => insert(old(), part, value),
            Encoding::Scattered(_, parts) => parts.iter().fold(old(), |word, part| insert(word, *part, value)),
            Encoding::SignedMove(from) => {
                let (opcode, value) = if (value as i64) < 0 { (0, !value) } else { (2, value) };
                insert(insert(old(), bits(0, 2, 29), opcode), bits(from, 16, 5), value)
            }
            Encoding::Upper => insert(old(), bits(12, 20, 12), round_upper(value)),
            Encoding::UpperAndLower => {
                insert(insert(old(), bits(12, 20, 12), round_upper(value)), bits(0, 12, 52), value)
            }
        };
        write_number(&mut place[..size], new);
        Ok(())
    }
}

fn round_upper(value: u64) -> u64 {
    value.wrapping_add(0x800)
}

fn insert(word: u64, Bits { from, width, to }: Bits, value: u64) -> u64 {
    let mask = u64::MAX >> (64 - width);
    word & !(mask << to) | (value >> from & mask) << to
}

fn overwrite_leb128(place: &mut [u8], mut value: u64) -> Result<(), Misfit> {
    for byte in place {
        *byte = *byte & 0x80 | (value & 0x7f) as u8;
        value >>= 7;
        if *byte & 0x80 == 0 {
            break;
        }
    }
    if value == 0 { Ok(()) } else { Err(Misfit::Range) }
}
