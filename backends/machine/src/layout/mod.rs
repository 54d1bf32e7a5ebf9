//! From items to bytes.
//!
//! Each fragment is encoded alone: [`scan`] writes what has a fixed size, [`relax`] sizes the rest, and [`emit`]
//! joins the two. [`image`] then puts the fragments end to end, and turns what is still unknown into relocations.

mod emit;
mod image;
mod instruction;
mod padding;
mod relax;
mod scan;
mod value;

pub use image::{Contents, Definition, Image, Relocation, Target};
pub use instruction::Encoder;

use crate::{Cfi, Error, Expr, Fragment, LineMark, Object, Origin, Reach, SectionId, Seh, SymbolId};
use value::Value;

/// A fragment as bytes. Its places count from the start of its own share of each section.
#[derive(Debug, Default)]
pub struct Encoded {
    pieces: Vec<Piece>,
    definitions: Vec<(SymbolId, Value, Origin)>,
    sizes: Vec<(SymbolId, u64)>,
    marks: Marks,
}

/// One fragment's share of one section.
#[derive(Debug)]
struct Piece {
    section: SectionId,
    /// Empty in a section of zeros.
    bytes: Vec<u8>,
    size: u64,
    alignment: u32,
    fixups: Vec<Fixup>,
}

/// A field whose value lies outside its fragment.
#[derive(Clone, Copy, Debug)]
struct Fixup {
    offset: u64,
    field: Field,
    value: Value,
    origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub section: SectionId,
    pub offset: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    /// In bytes.
    pub size: u8,
    pub kind: FieldKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldKind {
    Absolute,
    /// Absolute, and sign-extended by the processor.
    Signed,
    /// Counted from the field's own address, as the next two are too.
    Relative,
    Branch,
    /// The operand of an instruction that a linker may rewrite so as not to read the GOT.
    Relaxable {
        rex: bool,
    },
    /// Some bits of an instruction, counted from its address.
    Reach(Reach),
    /// Whatever this type of ELF relocation patches.
    Elf(u32),
}

#[derive(Debug, Default)]
pub struct Marks {
    pub cfi: Vec<Mark<Cfi>>,
    pub seh: Vec<Mark<Seh>>,
    pub lines: Vec<Mark<LineMark>>,
}

#[derive(Clone, Debug)]
pub struct Mark<T> {
    pub place: Place,
    pub origin: Origin,
    pub what: T,
}

impl Fragment {
    /// Lays the fragment out. Of `object` it reads only the tables, so many threads can do this at once.
    pub fn encode(&self, object: &Object) -> Result<Encoded, Error> {
        let mut draft = scan::scan(self, object)?;
        draft.relax()?;
        draft.emit()
    }

    /// The offset that each label has, by its number, in the fragment's share of its section.
    pub fn measure(&self, object: &Object) -> Result<Vec<Option<u64>>, Error> {
        let mut draft = scan::scan(self, object)?;
        draft.relax()?;
        Ok(draft.labels.iter().map(|&label| Some(draft.place(label?).offset)).collect())
    }

    /// The value of each expression that the fragment alone makes a number.
    pub fn numbers(&self, object: &Object, expressions: &[Expr]) -> Result<Vec<Option<i64>>, Error> {
        let mut draft = scan::scan(self, object)?;
        draft.relax()?;
        Ok(expressions.iter().map(|&expr| draft.evaluate(expr).ok()?.as_constant()).collect())
    }
}

impl Encoded {
    /// The bytes in all its sections.
    pub fn size(&self) -> u64 {
        self.pieces.iter().map(|piece| piece.size).sum()
    }
}

impl Field {
    pub fn is_relative(self) -> bool {
        matches!(self.kind, FieldKind::Relative | FieldKind::Branch | FieldKind::Relaxable { .. } | FieldKind::Reach(_))
    }

    /// Whether only the linker can fill it.
    pub fn is_opaque(self) -> bool {
        matches!(self.kind, FieldKind::Elf(_))
    }

    /// Writes `value` at `offset`, if it fits.
    fn store(self, bytes: &mut [u8], offset: u64, value: i64) -> Result<(), String> {
        if let FieldKind::Reach(reach) = self.kind {
            let bits =
                reach.bits_for(value).ok_or_else(|| format!("the instruction cannot reach {value} bytes away"))?;
            bytes[offset as usize..].iter_mut().zip(bits.to_le_bytes()).for_each(|(byte, part)| *byte |= part);
            return Ok(());
        }
        let half = 1i128 << (self.size * 8 - 1);
        let range = if self.kind == FieldKind::Absolute { 1 - 2 * half..2 * half } else { -half..half };
        if !range.contains(&value.into()) {
            let what = if self.kind == FieldKind::Branch { "the jump's distance" } else { "the value" };
            return Err(format!("{what}, {value}, does not fit in {} bits", self.size * 8));
        }
        let size = usize::from(self.size);
        bytes[offset as usize..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
        Ok(())
    }
}

impl Marks {
    fn places_mut(&mut self) -> impl Iterator<Item = &mut Place> {
        let unwind = self.cfi.iter_mut().map(|mark| &mut mark.place).chain(self.seh.iter_mut().map(|m| &mut m.place));
        unwind.chain(self.lines.iter_mut().map(|mark| &mut mark.place))
    }
}
