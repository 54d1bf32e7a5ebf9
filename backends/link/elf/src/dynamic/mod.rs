//! The tables that the loader reads.

mod entries;
mod relocations;
mod symbols;
mod versions;

pub(crate) use relocations::LoaderRelocation;

use crate::bytes::StringTable;
use crate::made::Made;
use crate::model::{Link, SectionId, SymbolId};
use anyhow::Result;
use cranelift_entity::SecondaryMap;
use gantry_link_core::script::SymbolPattern;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(crate) struct Dynamic<'a> {
    /// What `--dynamic-list` and its kin name.
    pub listed: Vec<SymbolPattern<'a>>,
    /// The versions that the output defines.
    pub versions: Vec<Version<'a>>,
    pub needed_version_files: u32,
    /// At first all of them, and then those that are in no other list.
    pub relocations: Vec<LoaderRelocation>,
    pub has_text_relocations: bool,
    /// Those of `.rela.plt`, or in a static program of `.rela.iplt`.
    call_relocations: Vec<LoaderRelocation>,
    packed_relocations: Vec<(SectionId, u64)>,
    /// With the offsets of their names.
    symbols: Vec<(SymbolId, u32)>,
    indices: SecondaryMap<SymbolId, u32>,
    /// Tools know a version's own symbol by its having the very same string.
    version_names: FxHashMap<&'a [u8], u32>,
    /// The entries whose value is the offset of a string.
    named_entries: Vec<(i64, u64)>,
}

pub(crate) struct Version<'a> {
    pub name: &'a [u8],
    pub parents: Vec<&'a [u8]>,
}

impl Link<'_> {
    /// Makes the tables that hold no address, and gives the others their sizes.
    pub fn size_dynamic_tables(&mut self) -> Result<()> {
        self.sort_loader_relocations();
        if !self.is_dynamic() {
            return Ok(());
        }
        let mut strings = StringTable::default();
        self.name_entries(&mut strings);
        let versions = self.dynamic.versions.iter();
        self.dynamic.version_names = versions.map(|version| (version.name, strings.add(&[version.name]))).collect();
        self.choose_dynamic_symbols(&mut strings);
        self.make_version_tables(&mut strings)?;
        self.made_mut(Made::Strings).set_data(strings.bytes);
        self.made_mut(Made::Dynamic).size = self.dynamic_section().len() as u64;
        Ok(())
    }

    pub fn fill_dynamic_tables(&mut self) {
        self.fill(Made::Symbols, self.dynamic_symbol_table());
        self.fill(Made::Dynamic, self.dynamic_section());
        self.fill_loader_relocations();
    }
}

impl Dynamic<'_> {
    fn add_name(&self, name: &[u8], strings: &mut StringTable) -> u32 {
        self.version_names.get(name).copied().unwrap_or_else(|| strings.add(&[name]))
    }
}
