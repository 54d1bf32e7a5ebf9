//! The relocations that are left for the loader, or for a static program's start-up code.

use crate::bytes::Append;
use crate::machine::LoaderTask;
use crate::made::Made;
use crate::model::{Link, SectionId, SymbolId};

const ENTRY_SIZE: u64 = 24;
/// How many words one bitmap of `.relr.dyn` covers.
const BITMAP_WORDS: u64 = 63;

#[derive(Clone, Copy)]
pub(crate) struct LoaderRelocation {
    pub task: LoaderTask,
    pub section: SectionId,
    pub offset: u64,
    pub symbol: SymbolId,
    pub addend: i64,
}

impl Link<'_> {
    /// Resolvers of indirect functions run last, when all that they might use is ready.
    pub(super) fn sort_loader_relocations(&mut self) {
        let call_table = self.call_relocation_table();
        let has_call_table = !self.tables.calls.is_empty() || !self.is_dynamic();
        let mut all = std::mem::take(&mut self.dynamic.relocations);
        all.sort_by_key(|relocation| relocation.task);
        for relocation in all {
            let is_aligned = self.sections[relocation.section].alignment >= 8 && relocation.offset.is_multiple_of(8);
            match relocation.task {
                LoaderTask::Relative if self.options.loader.packs_relocations && is_aligned => {
                    self.dynamic.packed_relocations.push((relocation.section, relocation.offset))
                }
                LoaderTask::Call | LoaderTask::Indirect if has_call_table => {
                    self.dynamic.call_relocations.push(relocation)
                }
                _ => self.dynamic.relocations.push(relocation),
            }
        }
        self.made_mut(Made::Relocations).size = ENTRY_SIZE * self.dynamic.relocations.len() as u64;
        self.made_mut(call_table).size = ENTRY_SIZE * self.dynamic.call_relocations.len() as u64;
        self.made_mut(Made::PackedRelocations).size = if self.dynamic.packed_relocations.is_empty() { 0 } else { 8 };
    }

    fn call_relocation_table(&self) -> Made {
        if self.is_dynamic() { Made::CallRelocations } else { Made::StaticRelocations }
    }

    /// Packs for the present addresses, and returns whether the table has grown. It never shrinks, or the layout might
    /// not settle; an empty bitmap fills what is left.
    pub fn pack_relocations(&mut self) -> bool {
        let places = self.dynamic.packed_relocations.iter();
        let mut addresses: Vec<u64> =
            places.map(|(section, offset)| self.sections[*section].address.wrapping_add(*offset)).collect();
        addresses.sort_unstable();
        let mut addresses = addresses.into_iter().peekable();
        let mut packed = Vec::new();
        while let Some(first) = addresses.next() {
            packed.add_u64(first);
            let mut start = first.wrapping_add(8);
            loop {
                let mut bitmap = 0;
                while let Some(address) = addresses.next_if(|address| address.wrapping_sub(start) < 8 * BITMAP_WORDS) {
                    bitmap |= 1 << ((address - start) / 8);
                }
                if bitmap == 0 {
                    break;
                }
                packed.add_u64(bitmap << 1 | 1);
                start = start.wrapping_add(8 * BITMAP_WORDS);
            }
        }
        let section = self.made_mut(Made::PackedRelocations);
        let old_size = section.size as usize;
        while packed.len() < old_size {
            packed.add_u64(1);
        }
        section.set_data(packed);
        section.data.len() > old_size
    }

    pub(super) fn fill_loader_relocations(&mut self) {
        let mut relocations = std::mem::take(&mut self.dynamic.relocations);
        // The loader looks a symbol up once for all the neighbours that name it.
        relocations.sort_by_key(|relocation| match relocation.task {
            LoaderTask::Relative => (0, 0, self.place_of(relocation)),
            LoaderTask::Indirect => (2, 0, 0),
            _ => (1, self.dynamic.indices[relocation.symbol], self.place_of(relocation)),
        });
        self.fill(Made::Relocations, self.encode(&relocations));
        self.fill(self.call_relocation_table(), self.encode(&self.dynamic.call_relocations));
    }

    fn place_of(&self, relocation: &LoaderRelocation) -> u64 {
        self.sections[relocation.section].address.wrapping_add(relocation.offset)
    }

    fn encode(&self, relocations: &[LoaderRelocation]) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(relocations.len() * ENTRY_SIZE as usize);
        for relocation in relocations {
            let (id, symbol) = (relocation.symbol, &self.symbols[relocation.symbol]);
            let (index, base) = match relocation.task {
                task if symbol.is_preemptible || task == LoaderTask::Copy => (self.dynamic.indices[id], 0),
                LoaderTask::Indirect => (0, self.definition_address(symbol)),
                LoaderTask::ThreadOffset | LoaderTask::Descriptor => {
                    (0, self.offset_from(id, self.tables.thread_block.start))
                }
                LoaderTask::Module => (0, 0),
                _ => (0, self.address_of(id)),
            };
            bytes.add_u64(self.place_of(relocation));
            bytes.add_u32(self.options.machine.loader_kind(relocation.task));
            bytes.add_u32(index);
            bytes.add_u64(base.wrapping_add_signed(relocation.addend));
        }
        bytes
    }
}
