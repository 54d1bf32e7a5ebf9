//! Finished code as instructions, so that `-S` can print it.

use super::words::WORD;
use gantry_machine::{Architecture, Fragment, Item, Word};
use object::elf::R_AARCH64_TLSDESC_CALL;

/// Joins each relocation to the word that it patches. A constant among the code may pass for an instruction, whose
/// text gives the same bytes.
pub(super) fn split_into_words(fragment: &mut Fragment, architecture: Architecture) {
    let (mut reference, mut is_code) = (None, true);
    for item in std::mem::take(&mut fragment.items) {
        match item {
            Item::Relocation(kind, target) if kind != R_AARCH64_TLSDESC_CALL => reference = Some((kind, target)),
            Item::Bytes(range) if is_code => {
                for start in range.step_by(WORD as usize) {
                    let bytes = fragment.pool[start..].first_chunk().expect("code is whole words");
                    let word = Word { bits: u32::from_le_bytes(*bytes), reference: reference.take() };
                    let is_whole = word.size(architecture) == bytes.len();
                    fragment.items.push(if is_whole {
                        Item::Word(word)
                    } else {
                        Item::Bytes(start..start + bytes.len())
                    });
                }
            }
            Item::Section(section) => {
                is_code = section == fragment.section;
                fragment.push(item);
            }
            _ => fragment.push(item),
        }
    }
}
