//! What a DLL exports: its export table, and the import library and `.def` file that describe it.

use crate::model::{Chunk, ChunkId, LINKER, Linker, READ_ONLY, Relocation, Retention, Symbol, text};
use crate::resolve::IMPORT_PREFIX;
use anyhow::{Context, Result, ensure};
pub(crate) use gantry_archive::Export;
use gantry_link_core::script::version_matcher;
use object::pe;
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;
use std::path::Path;

const NEVER_EXPORTED: &[&str] = &["DllMain", "DllMainCRTStartup", "DllEntryPoint", "impure_ptr", "_fmode", "environ"];

impl Linker<'_> {
    pub fn add_export(&mut self, export: Export) {
        if !export.is_forwarded() {
            self.require(&export.symbol, "the exports");
        }
        self.exports.push(export);
    }

    pub fn exports_all(&self) -> bool {
        self.options.export_all.unwrap_or(self.options.is_dll && self.exports.is_empty())
    }

    /// Leaves one export for each name, sorted as the name table must be.
    pub fn choose_exports(&mut self) {
        if self.exports_all() {
            let excluded: FxHashSet<&[u8]> = self.options.excluded_symbols.iter().map(String::as_bytes).collect();
            let chosen = self.symbol_ids().filter(|id| self.chunk_of(*id).is_some()).map(|id| &self[id]);
            let chosen = chosen.filter(|symbol| !excluded.contains(symbol.name) && self.is_exported_by_default(symbol));
            let scripted = version_matcher(&self.script.versions);
            let chosen = chosen.filter(|symbol| scripted.find(symbol.name) != Some(None));
            let chosen: Vec<Export> = chosen.map(|symbol| Export::new(&text(symbol.name))).collect();
            chosen.into_iter().for_each(|export| self.add_export(export));
        }
        let mut exports = std::mem::take(&mut self.exports);
        // A `.def` file's entry says more than `dllexport` does about the same name.
        exports.sort_by_cached_key(|export| {
            (export.table_name().to_owned(), export.ordinal.is_none(), !export.is_private)
        });
        exports.dedup_by(|later, first| later.table_name() == first.table_name());
        for export in &mut exports {
            let chunk = self.placed(export.symbol.as_bytes()).and_then(|symbol| self.chunk_of(symbol));
            export.is_data |= chunk.is_some_and(|chunk| !self[chunk].is_code());
        }
        self.exports = exports;
    }

    /// A DLL that marks nothing for export exports all its own globals.
    fn is_exported_by_default(&self, symbol: &Symbol) -> bool {
        let name = symbol.name;
        if !symbol.is_global || symbol.object == LINKER || NEVER_EXPORTED.iter().any(|never| never.as_bytes() == name) {
            return false;
        }
        let belongs_to_import =
            [IMPORT_PREFIX, b"_head_", b"__nm_", b"."].iter().any(|prefix| name.starts_with(prefix))
                || name.ends_with(b"_iname")
                || self.placed(&[IMPORT_PREFIX, name].concat()).is_some_and(|slot| self[slot].object != LINKER);
        let object = &self[symbol.object];
        let file = object.origin.file_name();
        let is_excluded =
            |library: &String| library == "ALL" || file.strip_suffix(".a") == Some(library) || file == library;
        let in_excluded_library =
            object.origin.member.is_some() && self.options.excluded_libraries.iter().any(is_excluded);
        !belongs_to_import && !in_excluded_library && !object.is_runtime()
    }

    /// Gives each export that has no ordinal the lowest free one, and returns the exports' indices by ordinal.
    fn assign_ordinals(&mut self) -> Result<BTreeMap<u16, usize>> {
        let mut by_ordinal = BTreeMap::new();
        for (index, export) in self.exports.iter().enumerate() {
            let Some(ordinal) = export.ordinal else { continue };
            if let Some(other) = by_ordinal.insert(ordinal, index).map(|other| &self.exports[other]) {
                ensure!(
                    other.symbol == export.symbol,
                    "'{}' and '{}' both have ordinal {ordinal}",
                    other.name,
                    export.name
                );
            }
        }
        let mut candidates = 1..=u16::MAX;
        for (index, export) in self.exports.iter_mut().enumerate().filter(|(_, export)| export.ordinal.is_none()) {
            let free = candidates.find(|ordinal| !by_ordinal.contains_key(ordinal));
            let ordinal =
                free.context("a DLL can export at most 65,535 symbols; mark the ones to export with dllexport")?;
            export.ordinal = Some(ordinal);
            by_ordinal.insert(ordinal, index);
        }
        Ok(by_ordinal)
    }

    pub fn add_export_table(&mut self) -> Result<()> {
        let by_ordinal = self.assign_ordinals()?;
        let (Some(&base), Some(&last)) = (by_ordinal.keys().next(), by_ordinal.keys().next_back()) else {
            return Ok(());
        };
        let own_start = self.start_of(ChunkId(self.chunks.len() as u32));
        let named: Vec<&Export> = self.exports.iter().filter(|export| !export.by_ordinal_only).collect();
        let count = usize::from(last - base) + 1;
        let addresses = size_of::<pe::ImageExportDirectory>();
        let names = addresses + 4 * count;
        let ordinals = names + 4 * named.len();

        let mut table = Table { bytes: vec![0; ordinals + 2 * named.len()], own_addresses: Vec::new() };
        table.set_text(12, &self.options.module_name);
        [(16, base.into()), (20, count), (24, named.len())]
            .into_iter()
            .for_each(|(field, value)| table.set(field, value));
        [(28, addresses), (32, names), (36, ordinals)].into_iter().for_each(|(field, to)| table.set_address(field, to));
        for (index, export) in named.iter().enumerate() {
            table.set_text(names + 4 * index, export.table_name());
            let ordinal = export.ordinal.expect("all are assigned") - base;
            table.bytes[ordinals + 2 * index..][..2].copy_from_slice(&ordinal.to_le_bytes());
        }
        let mut relocations = Vec::new();
        for (ordinal, index) in by_ordinal {
            let (field, export) = (addresses + 4 * usize::from(ordinal - base), &self.exports[index]);
            if export.is_forwarded() {
                table.set_text(field, &export.symbol);
            } else {
                relocations.push(Relocation::relative_address(field, self.globals[export.symbol.as_bytes()]));
            }
        }
        relocations.extend(table.own_addresses.iter().map(|field| Relocation::relative_address(*field, own_start)));
        let retention = Retention::Ordinary;
        self.add_chunk(Chunk { relocations, retention, ..Chunk::new(b".edata", READ_ONLY, 4, table.bytes) });
        Ok(())
    }

    /// The files that `--out-implib` and `--output-def` ask for.
    pub fn companion_files(&self) -> Result<Vec<(&Path, Vec<u8>)>> {
        let mut files = Vec::new();
        if let Some(path) =
            self.options.import_library.as_deref().filter(|_| self.options.is_dll || !self.exports.is_empty())
        {
            let imports: Vec<_> = self.exports.iter().filter_map(Export::import).collect();
            files.push((path, gantry_archive::write_import_library(&self.options.module_name, &imports)?));
        }
        if let Some(path) = &self.options.definition_file {
            let lines = self.exports.iter().map(|export| {
                let flags =
                    [(export.by_ordinal_only, " NONAME"), (export.is_data, " DATA"), (export.is_private, " PRIVATE")];
                let flags: String = flags.iter().filter(|(on, _)| *on).map(|(_, word)| *word).collect();
                format!("    {} @{}{flags}\n", export.table_name(), export.ordinal.unwrap_or_default())
            });
            files.push((path, format!("EXPORTS\n{}", lines.collect::<String>()).into_bytes()));
        }
        Ok(files)
    }
}

struct Table {
    bytes: Vec<u8>,
    /// The fields that hold an offset into the table, which relocation turns into an address.
    own_addresses: Vec<usize>,
}

impl Table {
    fn set(&mut self, field: usize, value: usize) {
        self.bytes[field..][..4].copy_from_slice(&(value as u32).to_le_bytes());
    }

    fn set_address(&mut self, field: usize, offset: usize) {
        self.set(field, offset);
        self.own_addresses.push(field);
    }

    fn set_text(&mut self, field: usize, text: &str) {
        self.set_address(field, self.bytes.len());
        self.bytes.extend(text.bytes().chain([0]));
    }
}
