//! Appending words to a fragment, and what each processor must be able to write.

use crate::risc::frame::Frame;
use crate::risc::inst::Inst;
use crate::unit::Unit;
use gantry_machine::{Cfi, Expr, Fragment, Item, Label, Word, compressed};

pub struct Writer<'a> {
    pub unit: &'a Unit<'a>,
    pub out: Fragment,
    /// Whether RISC-V's short forms are allowed.
    pub compresses: bool,
}

/// Registers are given by their numbers. Any of these may change the scratch register, and none changes AArch64's flags
/// unless it says so.
pub trait Encoder: Sync {
    /// A copy, a constant, an extension, an address, a call, or what ends a block and has no label.
    fn instruction(&self, out: &mut Writer, inst: &Inst);

    fn literal(&self, out: &mut Writer, inst: &Inst, label: Label, size: usize);

    /// With one instruction that writes `to`, if that is the stack pointer.
    fn add(&self, out: &mut Writer, to: u32, from: u32, offset: i64);

    /// `bits` are those of a load or a store with its data register.
    fn access(&self, out: &mut Writer, bits: u32, base: u32, offset: i64);

    fn access_symbol(&self, out: &mut Writer, bits: u32, place: Expr);

    /// `reach` is at least the distance.
    fn jump(&self, out: &mut Writer, target: Label, reach: u64);

    fn branch(&self, out: &mut Writer, bits: u32, target: Label, reach: u64);

    /// The branch with the opposite condition.
    fn negate(&self, bits: u32) -> u32;

    /// Jumps through a table of distances from its own start, each of so many bytes.
    fn table(&self, out: &mut Writer, inst: &Inst, table: Label, size: u8);

    /// The first step of the prologue, with its saves, and the last of the epilogue.
    fn save(&self, out: &mut Writer, frame: &Frame);

    fn restore(&self, out: &mut Writer, frame: &Frame);

    /// Reads the word at the stack pointer.
    fn probe(&self, out: &mut Writer);

    /// Takes the stack pointer down to the address in the scratch register, and touches each page on the way. It
    /// changes the flags and `spare`.
    fn descend(&self, out: &mut Writer, spare: u32);
}

impl Writer<'_> {
    /// In bytes.
    pub fn shortest_word(&self) -> u32 {
        if self.compresses { 2 } else { 4 }
    }

    /// In its short form, if it has one.
    pub fn word(&mut self, bits: u32) {
        let short = if self.compresses { compressed::compress(bits) } else { None };
        self.exactly(short.map_or(bits, u32::from));
    }

    pub fn exactly(&mut self, bits: u32) {
        let word = Word::plain(bits);
        if self.unit.options.symbolic {
            return self.out.push(Item::Word(word));
        }
        self.out.bytes(&bits.to_le_bytes()[..word.size(self.unit.object.architecture)]);
    }

    pub fn relocated(&mut self, bits: u32, relocation: u32, target: impl Into<Expr>) {
        self.out.push(Item::Word(Word { bits, reference: Some((relocation, target.into())) }));
    }

    pub fn rule(&mut self, rule: Cfi) {
        self.out.push(Item::Cfi(rule));
    }
}
