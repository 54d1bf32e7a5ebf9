//! The GOT and the PLT, and what the loader must do for each entry.

use crate::bytes::{Append, write_number};
use crate::dynamic::LoaderRelocation;
use crate::machine::{LoaderTask, PltRequest, Slot};
use crate::made::Made;
use crate::model::{Link, NO_SYMBOL, Relocation, SectionId, State, SymbolId, THREAD_LOCAL};
use crate::provided::moves_with_file;
use anyhow::{Result, ensure};
use cranelift_entity::EntitySet;
use gantry_link_core::messages::text;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

#[derive(Default)]
pub(crate) struct Tables {
    /// Whether anything refers to `_GLOBAL_OFFSET_TABLE_`.
    pub uses_base: bool,
    /// Whether any code can reach any ordinary section with 32 bits.
    pub is_all_near: bool,
    /// The symbols without a definition here that live code or data refers to.
    pub used_imports: EntitySet<SymbolId>,
    pub words: Vec<Word>,
    pub copies: BTreeSet<SymbolId>,
    pub thread_block: ThreadBlock,
    slots: Vec<SlotKey>,
    /// From the end of the reserved words.
    slot_offsets: FxHashMap<SlotKey, u64>,
    slots_size: u64,
    /// The functions in the PLT.
    pub calls: Vec<SymbolId>,
    call_indices: FxHashMap<SymbolId, u64>,
}

/// An address in data that is not known until the file is loaded.
pub(crate) struct Word {
    pub section: SectionId,
    pub relocation: Relocation,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct SlotKey {
    slot: Slot,
    symbol: SymbolId,
    addend: i64,
}

/// The image of the thread-local variables.
#[derive(Clone, Copy)]
pub(crate) struct ThreadBlock {
    pub start: u64,
    pub size: u64,
    pub alignment: u64,
}

impl Default for ThreadBlock {
    fn default() -> ThreadBlock {
        ThreadBlock { start: 0, size: 0, alignment: 1 }
    }
}

impl Tables {
    pub fn add_slot(&mut self, key: SlotKey) {
        self.slot_offsets.entry(key).or_insert_with(|| {
            let offset = self.slots_size;
            self.slots.push(key);
            self.slots_size += if matches!(key.slot, Slot::Address | Slot::ThreadOffset) { 8 } else { 16 };
            offset
        });
    }

    pub fn add_call(&mut self, symbol: SymbolId) {
        if self.call_indices.insert(symbol, 0).is_none() {
            self.calls.push(symbol);
        }
    }
}

impl Link<'_> {
    pub fn slot_key(&self, slot: Slot, relocation: &Relocation) -> SlotKey {
        match slot {
            Slot::Module => SlotKey { slot, symbol: NO_SYMBOL, addend: 0 },
            _ if self.options.machine.keeps_addend_in_slot() => {
                SlotKey { slot, symbol: relocation.symbol, addend: relocation.addend }
            }
            _ => SlotKey { slot, symbol: relocation.symbol, addend: 0 },
        }
    }

    fn slot_offset(&self, key: SlotKey) -> Option<u64> {
        Some(8 * self.options.machine.reserved_words().0 + self.tables.slot_offsets.get(&key)?)
    }

    /// The entry's address, with the part of the addend that is not in the entry.
    pub fn slot_address(&self, slot: Slot, relocation: &Relocation) -> Option<u64> {
        let key = self.slot_key(slot, relocation);
        let address = self.made(Made::Got).address.wrapping_add(self.slot_offset(key)?);
        Some(address.wrapping_add_signed(relocation.addend.wrapping_sub(key.addend)))
    }

    pub fn base_table(&self) -> Made {
        if self.options.machine.reserved_words().0 > 0 { Made::Got } else { Made::GotPlt }
    }

    pub fn table_address(&self) -> u64 {
        self.made(self.base_table()).address
    }

    /// The section and the offset of the entry that calls go to.
    pub fn plt_entry(&self, symbol: SymbolId) -> Option<(SectionId, u64)> {
        let machine = self.options.machine;
        let offset = self.tables.call_indices.get(&symbol)? * machine.plt_entry_size(self.properties.has_landing_pads);
        let has_second = self.made(Made::SecondPlt).size > 0;
        Some(if has_second {
            (Made::SecondPlt.id(), offset)
        } else {
            (Made::Plt.id(), machine.plt_header_size() + offset)
        })
    }

    pub fn plt_address(&self, symbol: SymbolId) -> Option<u64> {
        self.plt_entry(symbol).map(|(section, offset)| self.sections[section].address.wrapping_add(offset))
    }

    /// A symbol and an addend whose plain address is where a call goes.
    pub fn callee_as_symbol(&mut self, symbol: SymbolId, addend: i64) -> (SymbolId, i64) {
        match self.plt_entry(symbol) {
            Some((section, offset)) => (self.section_symbol(section), addend.wrapping_add_unsigned(offset)),
            None => (symbol, addend),
        }
    }

    pub fn size_tables(&mut self) -> Result<()> {
        self.check_requirements()?;
        self.copy_variables()?;
        let plt = self.make_plt();
        self.finish_frames(plt);
        let (reserved_in_got, reserved_in_got_plt) = self.options.machine.reserved_words();
        // AArch64's and RISC-V's older loaders read the first word of any file's GOT.
        let has_base = self.tables.uses_base || self.is_dynamic() && reserved_in_got > 0;
        if !self.tables.slots.is_empty() || has_base {
            self.made_mut(Made::Got).size = 8 * reserved_in_got + self.tables.slots_size;
        }
        if plt.is_some() || has_base && self.base_table() == Made::GotPlt {
            self.made_mut(Made::GotPlt).size = 8 * (reserved_in_got_plt + self.tables.calls.len() as u64);
        }
        for key in self.tables.slots.clone() {
            self.plan_slot(key);
        }
        for Word { section, relocation: Relocation { offset, addend, symbol, .. } } in
            std::mem::take(&mut self.tables.words)
        {
            self.plan_address(LoaderRelocation { task: LoaderTask::Word, section, offset, symbol, addend });
        }
        self.size_dynamic_tables()?;
        for made in [Made::Got, Made::GotPlt, Made::Plt, Made::SecondPlt, Made::CopiedConstants, Made::CopiedVariables]
        {
            let section = self.made(made);
            ensure!(
                section.size == 0 || section.state == State::Live,
                "the script discards {}, which the output needs",
                text(section.name)
            );
        }
        Ok(())
    }

    /// Returns the symbol at the PLT's start, if it has entries.
    fn make_plt(&mut self) -> Option<SymbolId> {
        if self.tables.calls.is_empty() {
            return None;
        }
        // A loader finds a lazy entry's relocation by its position, so those come first.
        self.tables.calls.sort_by_key(|symbol| !self.symbols[*symbol].is_preemptible);
        let machine = self.options.machine;
        for (&symbol, index) in self.tables.calls.iter().zip(0..) {
            self.tables.call_indices.insert(symbol, index);
            let task = if self.symbols[symbol].is_preemptible { LoaderTask::Call } else { LoaderTask::Indirect };
            let offset = 8 * (machine.reserved_words().1 + index);
            self.dynamic.relocations.push(LoaderRelocation {
                task,
                section: Made::GotPlt.id(),
                offset,
                symbol,
                addend: 0,
            });
        }
        let (plt, got_plt) = (self.section_symbol(Made::Plt.id()), self.section_symbol(Made::GotPlt.id()));
        let has_landing_pads = self.properties.has_landing_pads;
        let (first, second) =
            machine.plt(&PltRequest { count: self.tables.calls.len(), has_landing_pads, plt, got_plt });
        first.put_in(self.made_mut(Made::Plt));
        second.put_in(self.made_mut(Made::SecondPlt));
        self.made_mut(Made::Plt).entry_size = machine.plt_entry_size(has_landing_pads);
        Some(plt)
    }

    /// `relocation` is what the loader must do if it is the one to choose the symbol.
    fn plan_address(&mut self, relocation: LoaderRelocation) {
        let symbol = &self.symbols[relocation.symbol];
        let task = if symbol.is_preemptible {
            relocation.task
        } else if symbol.is_own_indirect_function() && !symbol.has_canonical_entry {
            LoaderTask::Indirect
        } else if self.options.is_position_independent() && moves_with_file(symbol.definition) {
            LoaderTask::Relative
        } else {
            return;
        };
        self.dynamic.relocations.push(LoaderRelocation { task, ..relocation });
    }

    fn plan_slot(&mut self, key: SlotKey) {
        let SlotKey { slot, symbol, addend } = key;
        let offset = self.slot_offset(key).unwrap_or_default();
        let at = |task, offset, addend| LoaderRelocation { task, section: Made::Got.id(), offset, symbol, addend };
        let is_preemptible = self.symbols[symbol].is_preemptible;
        let relocations = &mut self.dynamic.relocations;
        match slot {
            Slot::Address => self.plan_address(at(LoaderTask::GotEntry, offset, addend)),
            _ if self.options.is_program() && !is_preemptible => {}
            Slot::ThreadOffset => relocations.push(at(LoaderTask::ThreadOffset, offset, addend)),
            Slot::Descriptor => relocations.push(at(LoaderTask::Descriptor, offset, addend)),
            Slot::Variable | Slot::Module => {
                relocations.push(at(LoaderTask::Module, offset, 0));
                relocations.extend(is_preemptible.then(|| at(LoaderTask::ModuleOffset, offset + 8, addend)));
            }
        }
    }

    pub fn measure_thread_block(&mut self) {
        let mut outputs = self.outputs.values().filter(|output| output.has(THREAD_LOCAL) && output.is_kept);
        let start = outputs.clone().map(|output| output.address).min().unwrap_or(0);
        let end = outputs.clone().map(|output| output.end()).max().unwrap_or(0);
        let alignment = outputs.by_ref().map(|output| output.alignment).max().unwrap_or(1);
        self.tables.thread_block = ThreadBlock { start, size: end.saturating_sub(start).min(1 << 62), alignment };
    }

    /// Writes the two tables of addresses. The loader replaces what is not known yet.
    pub fn fill_tables(&mut self) {
        const FIRST_MODULE: u64 = 1;
        let machine = self.options.machine;
        let (reserved_in_got, reserved_in_got_plt) = machine.reserved_words();
        let mut got = vec![0; 8 * reserved_in_got as usize];
        for &SlotKey { slot, symbol, addend } in &self.tables.slots {
            let is_known = !self.symbols[symbol].is_preemptible;
            let known = |value: u64| if is_known { value.wrapping_add_signed(addend) } else { 0 };
            let words: &[u64] = match slot {
                Slot::Address => &[known(self.address_of(symbol))],
                Slot::ThreadOffset => &[known(self.thread_offset(symbol))],
                Slot::Variable => &[FIRST_MODULE, known(self.module_offset(symbol))],
                Slot::Module => &[FIRST_MODULE, 0],
                Slot::Descriptor => &[0, 0],
            };
            words.iter().for_each(|word| got.add_u64(*word));
        }
        let mut got_plt = vec![0; 8 * reserved_in_got_plt as usize];
        for index in 0..self.tables.calls.len() as u64 {
            got_plt.add_u64(
                self.made(Made::Plt).address.wrapping_add(machine.lazy_offset(index, self.properties.has_landing_pads)),
            );
        }
        let base = if self.base_table() == Made::Got { &mut got } else { &mut got_plt };
        write_number(&mut base[..8], self.filled(Made::Dynamic).map_or(0, |section| section.address));
        self.fill(Made::Got, got);
        self.fill(Made::GotPlt, got_plt);
    }

    /// Gives a table the contents whose size it was laid out with.
    pub fn fill(&mut self, made: Made, contents: Vec<u8>) {
        if let Some(section) = self.filled(made) {
            assert_eq!(section.size, contents.len() as u64, "the size of {}", text(section.name));
            self.made_mut(made).set_data(contents);
        }
    }
}
