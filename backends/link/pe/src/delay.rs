//! `--delayload`: imports that are looked up at their first call, not when the image is loaded.
//!
//! They are first resolved like any others, from import libraries of either form or from a DLL. Their `.idata` pieces
//! are then read back, and give way to an object such as a delay-import library holds.

use crate::model::{Chunk, ChunkId, Definition, Linker, Object, Retention, SymbolId, WRITABLE, text};
use crate::resolve::IMPORT_PREFIX;
use anyhow::{Context, Result};
use gantry_archive::{Import, write_delay_object};
use gantry_link_core::messages::Origin;
use object::pe;

pub(crate) const HELPER: &[u8] = b"__delayLoadHelper2";
pub(crate) const DESCRIPTORS: &[u8] = b".didat$2";
pub(crate) const LAST_DESCRIPTOR: &[u8] = b".didat$3";

/// An ordinary import.
struct Bound {
    dll: String,
    import: Import,
    /// Its `__imp_` symbol.
    slot: SymbolId,
    /// Its entries, its thunk, and the start and end of its DLL's tables.
    pieces: Vec<ChunkId>,
}

impl<'a> Linker<'a> {
    pub fn delay_imports(&mut self) -> Result<()> {
        if self.options.delayed_dlls.is_empty() {
            return Ok(());
        }
        let mut all: Vec<Bound> = self.symbol_ids().filter_map(|symbol| self.bound_import(symbol)).collect();
        for dll in self.options.delayed_dlls.clone() {
            let own: Vec<Bound> = all.extract_if(.., |bound| bound.dll.eq_ignore_ascii_case(&dll)).collect();
            if own.is_empty() {
                self.report.warnings.push(format!("nothing is imported from '{dll}', so it is not loaded late"));
            } else {
                self.replace_imports(own).with_context(|| format!("cannot delay the loading of '{dll}'"))?;
            }
        }
        Ok(())
    }

    fn replace_imports(&mut self, bound: Vec<Bound>) -> Result<()> {
        for &piece in bound.iter().flat_map(|bound| &bound.pieces) {
            self[piece].retention = Retention::Discarded;
        }
        // A program may define a function itself, and reach the DLL's through the slot.
        let mut own_functions = Vec::new();
        for Bound { import, slot, pieces, .. } in &bound {
            self[*slot].definition = Definition::Undefined;
            let Some(&function) = self.globals.get(import.name.as_bytes()) else { continue };
            if !self.chunk_of(function).is_some_and(|chunk| pieces.contains(&chunk)) {
                own_functions.push((function, self[function].definition, self[function].object));
            }
            self[function].definition = Definition::Undefined;
        }
        let file = self.store.keep_text(&bound[0].dll);
        let imports: Vec<Import> = bound.into_iter().map(|bound| bound.import).collect();
        let data = self.store.keep(write_delay_object(file, &imports)?);
        self.load_binary(Object { origin: Origin::file(file), group: 0 }, data)?;
        for (function, definition, object) in own_functions {
            (self[function].definition, self[function].object) = (definition, object);
        }
        Ok(())
    }

    /// The import whose slot the symbol names, if it does.
    fn bound_import(&self, symbol: SymbolId) -> Option<Bound> {
        const DLL_NAME_FIELD: u32 = 12;
        const HINT_SIZE: usize = 2;
        let name = self[symbol].name.strip_prefix(IMPORT_PREFIX)?;
        let slot = self.chunk_of(symbol).filter(|chunk| self[*chunk].name == b".idata$5")?;
        let mut pieces = self.import_pieces(slot);
        let descriptor = *pieces.iter().find(|piece| self[**piece].name == b".idata$2")?;
        let dll = until_zero(self.pointed_from(descriptor, DLL_NAME_FIELD)?);
        let function = self.placed(name).and_then(|function| self.chunk_of(function));
        pieces.extend(function.filter(|thunk| self[*thunk].object == self[slot].object));
        let is_data = !function.is_some_and(|function| self[function].is_code());
        let mut import = Import { name: text(name).into(), is_data, ..Import::default() };
        match self.pointed_from(slot, 0) {
            Some(hint_and_name) => import.exported_as = Some(until_zero(hint_and_name.get(HINT_SIZE..)?)),
            None => import.ordinal = Some(u16::from_le_bytes(*self[slot].data.first_chunk()?)),
        }
        Some(Bound { dll, import, slot: symbol, pieces })
    }

    fn pointed_from(&self, chunk: ChunkId, field: u32) -> Option<&[u8]> {
        let relocation = self[chunk].relocations.iter().find(|relocation| relocation.offset == field)?;
        let addend = u32::from_le_bytes(*self[chunk].data.get(field as usize..)?.first_chunk()?);
        let Definition::At { chunk, offset } = self[relocation.target].definition else { return None };
        self[chunk].data.get(offset as usize + addend as usize..)
    }

    fn import_pieces(&self, slot: ChunkId) -> Vec<ChunkId> {
        let (mut pieces, mut pending) = (Vec::new(), vec![slot]);
        while let Some(piece) = pending.pop() {
            let chunk = &self[piece];
            if chunk.name.starts_with(b".idata$") && !pieces.contains(&piece) {
                pieces.push(piece);
                pending.extend(&chunk.companions);
                pending.extend(chunk.relocations.iter().filter_map(|relocation| self.chunk_of(relocation.target)));
            }
        }
        pieces
    }

    /// Delay-import libraries bring descriptors too.
    pub fn end_delay_descriptors(&mut self) {
        if self.chunks.iter().any(|chunk| chunk.name == DESCRIPTORS) {
            let zeros = vec![0; size_of::<pe::ImageDelayloadDescriptor>()];
            self.add_chunk(Chunk { retention: Retention::Ordinary, ..Chunk::new(LAST_DESCRIPTOR, WRITABLE, 4, zeros) });
        }
    }
}

fn until_zero(bytes: &[u8]) -> String {
    text(bytes.split(|byte| *byte == 0).next().unwrap_or_default()).into()
}
