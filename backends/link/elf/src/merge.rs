//! Strings and constants that may be shared. Each distinct one is kept once, in the first section of its kind.

use crate::layout::Plan;
use crate::model::{Link, Section, SectionId, State, WRITABLE};
use crate::moves::{Move, Moves, Piece};
use object::elf;
use rustc_hash::FxHashMap;

impl Link<'_> {
    pub fn merge_constants(&mut self, plan: &Plan) {
        let mut class_numbers = FxHashMap::default();
        let mut classes: Vec<Vec<SectionId>> = Vec::new();
        for id in self.live_sections().into_iter().filter(|id| is_mergeable(&self.sections[*id])) {
            let Section { output, flags, entry_size, alignment, .. } = self.sections[id];
            let key = (output, plan.rule_of(id), flags & !u64::from(elf::SHF_GROUP), entry_size, alignment);
            let number = *class_numbers.entry(key).or_insert(classes.len());
            classes.resize(classes.len().max(number + 1), Vec::new());
            classes[number].push(id);
        }
        let mut moves = Moves::default();
        // A compiler has already merged what is in one section.
        for class in classes.into_iter().filter(|class| class.len() > 1) {
            let merged = self.merge_class(&class, &mut moves);
            self.sections[class[0]].set_data(merged);
            class[1..].iter().for_each(|id| self.sections[*id].state = State::Unused);
        }
        self.follow_moves(&moves);
    }

    fn merge_class(&self, class: &[SectionId], moves: &mut Moves) -> Vec<u8> {
        let mut merged = Vec::new();
        let mut offsets: FxHashMap<&[u8], u64> = FxHashMap::default();
        for &id in class {
            let section = &self.sections[id];
            let mut pieces = Vec::new();
            let mut from = 0;
            while from < section.size {
                let entry = first_entry(section, &section.data[from as usize..]);
                // Code may count on whatever alignment the entry had.
                let alignment = 1 << (section.alignment | from).trailing_zeros();
                let to = offsets.entry(entry).or_insert(u64::MAX);
                if *to == u64::MAX || !to.is_multiple_of(alignment) {
                    *to = (merged.len() as u64).next_multiple_of(alignment);
                    merged.resize(*to as usize, 0);
                    merged.extend_from_slice(entry);
                }
                pieces.push(Piece { from, to: *to });
                from += entry.len() as u64;
            }
            moves.insert(id, Move { host: class[0], pieces, keeps_order: false });
        }
        merged
    }
}

fn is_mergeable(section: &Section) -> bool {
    const LARGEST_ALIGNMENT: u64 = 4096;
    let has_entries =
        !section.data.is_empty() && section.entry_size > 0 && section.size.is_multiple_of(section.entry_size);
    let is_plain = !section.has(WRITABLE) && section.relocations.is_empty() && section.alignment <= LARGEST_ALIGNMENT;
    section.has(elf::SHF_MERGE) && has_entries && is_plain
}

fn first_entry<'d>(section: &Section, data: &'d [u8]) -> &'d [u8] {
    let size = section.entry_size as usize;
    if !section.has(elf::SHF_STRINGS) {
        return &data[..size];
    }
    let letters = match size {
        1 => std::ffi::CStr::from_bytes_until_nul(data).ok().map(std::ffi::CStr::count_bytes),
        _ => data.chunks(size).position(|letter| letter.iter().all(|byte| *byte == 0)),
    };
    letters.map_or(data, |letters| &data[..(letters + 1) * size])
}
