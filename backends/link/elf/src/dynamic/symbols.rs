//! `.dynsym`, and its two hash tables.

use crate::bytes::{Append, StringTable};
use crate::made::Made;
use crate::model::{Definition, LINKER, Link, SymbolId};
use crate::write::SymbolEntry;
use object::elf;

/// The filter's second bit comes from the hash's highest.
const FILTER_SHIFT: u32 = 26;
const SYMBOLS_IN_BUCKET: usize = 2;
const FILTER_BITS_FOR_SYMBOL: usize = 12;

impl Link<'_> {
    pub(super) fn choose_dynamic_symbols(&mut self, strings: &mut StringTable) {
        let mut chosen = self.global_ids();
        chosen.retain(|id| self.is_dynamic_symbol(*id));
        // The loader must also find a function whose address is the program's entry for it.
        let is_sought = |id: &SymbolId| self.symbols[*id].is_defined() || self.symbols[*id].has_canonical_entry;
        let (sought, mut ordered): (Vec<_>, Vec<_>) = chosen.into_iter().partition(is_sought);
        let bucket_count = (sought.len() / SYMBOLS_IN_BUCKET) as u32 | 1;
        let mut hashed: Vec<_> = sought.into_iter().map(|id| (elf::gnu_hash(self.symbols[id].name), id)).collect();
        hashed.sort_by_key(|(hash, _)| hash % bucket_count);
        let first_hashed = 1 + ordered.len() as u32;
        ordered.extend(hashed.iter().map(|(_, id)| id));

        for (&id, index) in ordered.iter().zip(1..) {
            self.dynamic.indices[id] = index;
            self.dynamic.symbols.push((id, self.dynamic.add_name(self.symbols[id].name, strings)));
        }
        self.made_mut(Made::Symbols).size = SymbolEntry::SIZE * (1 + ordered.len() as u64);
        if !self.options.loader.omits_gnu_hash {
            self.made_mut(Made::GnuHash).set_data(gnu_hash_table(&hashed, first_hashed, bucket_count));
        }
        if !self.options.loader.omits_sysv_hash {
            let hashes: Vec<_> = ordered.iter().map(|id| elf::hash(self.symbols[*id].name)).collect();
            self.made_mut(Made::Hash).set_data(sysv_hash_table(&hashes));
        }
    }

    fn is_dynamic_symbol(&self, id: SymbolId) -> bool {
        let symbol = &self.symbols[id];
        if symbol.is_defined() {
            return symbol.is_exported && !self.is_dropped(symbol);
        }
        let may_stay =
            symbol.definition == Definition::Imported || !self.options.is_program() && symbol.object != LINKER;
        let is_only_named = symbol.is_referenced && may_stay && !self.options.layout.gc_sections;
        symbol.is_preemptible && (self.tables.used_imports.contains(id) || is_only_named)
    }

    pub(super) fn dynamic_symbol_table(&self) -> Vec<u8> {
        let mut bytes = vec![0; SymbolEntry::SIZE as usize];
        for &(id, name) in &self.dynamic.symbols {
            let mut entry = self.symbol_entry(&self.symbols[id]);
            if let Some((section, offset)) = self.plt_entry(id).filter(|_| self.symbols[id].has_canonical_entry) {
                let plt = &self.sections[section];
                (entry.kind, entry.value, entry.size) = (elf::STT_FUNC, plt.address + offset, 0);
                if self.symbols[id].is_defined() {
                    entry.home = self.home_of_section(section);
                }
            }
            entry.write(name, &mut bytes);
        }
        bytes
    }
}

/// `hashed` is in the order of its buckets.
fn gnu_hash_table(hashed: &[(u32, SymbolId)], first: u32, bucket_count: u32) -> Vec<u8> {
    let filter_words = (hashed.len() * FILTER_BITS_FOR_SYMBOL / 64).next_power_of_two();
    let mut filter = vec![0u64; filter_words];
    let mut buckets = vec![0; bucket_count as usize];
    let mut chains = Vec::new();
    for (place, &(hash, _)) in hashed.iter().enumerate() {
        filter[hash as usize / 64 % filter_words] |= 1 << (hash % 64) | 1 << (hash >> FILTER_SHIFT);
        let bucket = hash % bucket_count;
        if buckets[bucket as usize] == 0 {
            buckets[bucket as usize] = first + place as u32;
        }
        let is_last = hashed.get(place + 1).is_none_or(|(next, _)| next % bucket_count != bucket);
        chains.push(hash & !1 | u32::from(is_last));
    }
    let mut bytes = Vec::new();
    [bucket_count, first, filter_words as u32, FILTER_SHIFT].into_iter().for_each(|field| bytes.add_u32(field));
    filter.into_iter().for_each(|word| bytes.add_u64(word));
    buckets.into_iter().chain(chains).for_each(|word| bytes.add_u32(word));
    bytes
}

fn sysv_hash_table(hashes: &[u32]) -> Vec<u8> {
    let bucket_count = (hashes.len() / SYMBOLS_IN_BUCKET) | 1;
    let mut buckets = vec![0; bucket_count];
    let mut chains = vec![0];
    for (hash, index) in hashes.iter().zip(1..) {
        chains.push(std::mem::replace(&mut buckets[*hash as usize % bucket_count], index));
    }
    let mut bytes = Vec::new();
    let counts = [bucket_count as u32, chains.len() as u32];
    counts.into_iter().chain(buckets).chain(chains).for_each(|word| bytes.add_u32(word));
    bytes
}
