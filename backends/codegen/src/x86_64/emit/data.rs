//! The tables and the constants that a function's code refers to.

use super::{Emitter, block_label};
use gantry_machine::Item;

impl Emitter<'_> {
    pub(super) fn read_only_data(&mut self) {
        let (listing, placements) = (self.listing, self.subject.unit.placements);
        // Tables in a shared section would keep a function alive that has a section of its own.
        let tables =
            if placements.symbols[self.subject.id].shares_section { placements.read_only } else { self.out.section };
        for (id, table) in listing.tables.iter().filter(|&(id, _)| self.used_tables.contains(id)) {
            let (base, targets) = (self.table_label(id), table.entries.iter().copied().map(block_label).collect());
            self.out.items.extend([Item::Section(tables), Item::align(4), Item::Label(base)]);
            self.out.push(Item::JumpTable { base, targets });
        }
        for (id, bytes) in listing.constants.all.iter().filter(|&(id, _)| self.used_constants.contains(id)) {
            let mergeable = [4, 8, 16].iter().position(|&size| size == bytes.len());
            let section = mergeable.map_or(placements.read_only, |kind| placements.constants[kind]);
            let (alignment, label) =
                (Item::align(bytes.len().next_power_of_two().min(64) as u32), self.constant_label(id));
            self.out.items.extend([Item::Section(section), alignment, Item::Label(label)]);
            self.out.bytes(bytes);
        }
    }
}
