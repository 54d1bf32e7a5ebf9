//! A section's contents, while they are rewritten or made.

use crate::model::{Relocation, Section, SymbolId};
use std::borrow::Cow;

#[derive(Default)]
pub(crate) struct Code<'a> {
    pub data: Cow<'a, [u8]>,
    pub relocations: Vec<Relocation>,
}

impl<'a> Code<'a> {
    pub(super) fn add(&mut self, bytes: &[u8]) {
        self.data.to_mut().extend_from_slice(bytes);
    }

    pub(super) fn add_words(&mut self, words: &[u32]) {
        words.iter().for_each(|word| self.add(&word.to_le_bytes()));
    }

    /// Adds a word, with a relocation that completes it.
    pub(super) fn add_relocated(&mut self, word: u32, kind: u32, symbol: SymbolId, addend: i64) {
        self.relocations.push(Relocation { offset: self.data.len() as u64, addend, symbol, kind });
        self.add_words(&[word]);
    }

    pub fn take_from(section: &mut Section<'a>) -> Code<'a> {
        Code { data: std::mem::take(&mut section.data), relocations: std::mem::take(&mut section.relocations) }
    }

    pub fn put_in(self, section: &mut Section<'a>) {
        section.set_data(self.data);
        section.relocations = self.relocations;
    }
}
