//! The encodings of each mnemonic, from the table that the build script writes.

use iced_x86::{Code, OpCodeOperandKind as Kind};

pub struct Form {
    pub code: Code,
    kinds: [Kind; 5],
    count: u8,
    /// In bytes, the size that an AT&T suffix names; 0 if the form has none.
    pub size: u8,
    /// The size of its memory operand, and that of one element if it can broadcast.
    pub memory: u16,
    pub broadcast: u8,
    pub flags: Flags,
}

bitflags::bitflags! {
    /// In the build script's order.
    #[derive(Clone, Copy)]
    pub struct Flags: u8 {
        const MASK = 1 << 0;
        const NEEDS_MASK = 1 << 1;
        const ZEROING = 1 << 2;
        const ROUNDING = 1 << 3;
        const SUPPRESS_EXCEPTIONS = 1 << 4;
        const LOCK = 1 << 5;
        const WORD_SIZED = 1 << 6;
        const X87 = 1 << 7;
    }
}

// `MNEMONICS` is sorted by name. It holds each name's start and length in `NAMES`, and its forms' in `FORMS`.
include!(concat!(env!("OUT_DIR"), "/forms.rs"));

/// Empty if iced-x86 has no such mnemonic.
pub fn forms(name: &[u8]) -> &'static [Form] {
    match MNEMONICS.binary_search_by(|&(start, length, ..)| NAMES[start.into()..][..length.into()].cmp(name)) {
        Ok(index) => &FORMS[MNEMONICS[index].2.into()..][..MNEMONICS[index].3.into()],
        Err(_) => &[],
    }
}

impl Form {
    pub fn kinds(&self) -> &[Kind] {
        &self.kinds[..self.count.into()]
    }
}
