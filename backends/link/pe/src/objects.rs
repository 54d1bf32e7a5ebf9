//! Turning a COFF object into chunks and symbols.

use crate::model::{Chunk, ChunkId, Definition, Linker, ObjectId, Relocation, Retention, SymbolId, text};
use crate::whole_program::Loaded;
use anyhow::{Context, Result, ensure};
use gantry_link_core::whole_program;
use object::coff::{CoffHeader, ImageSymbol, SectionTable, SymbolTable};
use object::{LittleEndian as LE, SymbolIndex, pe};

const DAMAGED: &str = "it is truncated or damaged";
const UNWIND_ENTRY_SIZE: usize = 12;

struct Reader<'a, Header: CoffHeader> {
    object: ObjectId,
    data: &'a [u8],
    sections: SectionTable<'a>,
    table: SymbolTable<'a, &'a [u8], Header>,
    /// The chunks of the sections follow this one.
    first_chunk: u32,
    /// By index in the table.
    symbols: Vec<Option<SymbolId>>,
}

impl<Header: CoffHeader> Reader<'_, Header> {
    fn chunk(&self, section_number: i32) -> Result<ChunkId> {
        ensure!((1..=self.sections.len() as i32).contains(&section_number), DAMAGED);
        Ok(ChunkId(self.first_chunk + section_number as u32 - 1))
    }

    fn symbol(&self, index: usize) -> Result<SymbolId> {
        self.symbols.get(index).copied().flatten().context(DAMAGED)
    }

    fn chunk_ids(&self) -> impl Iterator<Item = ChunkId> + use<Header> {
        (self.first_chunk..self.first_chunk + self.sections.len() as u32).map(ChunkId)
    }
}

impl<'a> Linker<'a> {
    pub fn load_object<Header: CoffHeader>(&mut self, object: ObjectId, data: &'a [u8]) -> Result<()> {
        let mut offset = 0;
        let header = Header::parse(data, &mut offset)?;
        ensure!(header.machine() == pe::IMAGE_FILE_MACHINE_AMD64, "it is for another processor than x86-64");
        let (sections, table) = (header.sections(data, offset)?, header.symbols(data)?);
        let (first_chunk, symbols) = (self.chunks.len() as u32, vec![None; table.len()]);
        let mut reader = Reader { object, data, sections, table, first_chunk, symbols };
        let module = self.read_sections(&reader)?;
        self.select_comdats(&reader)?;
        self.read_symbols(&mut reader)?;
        self.read_relocations(&reader)?;
        self.tie_import_sections(&reader);
        let notes: Vec<_> = reader.chunk_ids().filter(|chunk| self[*chunk].name == b".drectve").collect();
        let (origin, symbols) = (self[object].origin, reader.symbols.into_iter().flatten().collect());
        self.loaded.push(Loaded { object, origin, data, module, symbols });
        notes.into_iter().try_for_each(|chunk| self.follow_directives(object, &text(&self[chunk].data.clone())))
    }

    /// Gives the section that holds a module, if there is one.
    fn read_sections<Header: CoffHeader>(&mut self, reader: &Reader<'a, Header>) -> Result<Option<&'a [u8]>> {
        let mut module = None;
        for section in reader.sections.iter() {
            let name = section.name(reader.table.strings())?;
            let flags = section.characteristics.get(LE);
            let data = section.coff_data(reader.data).ok().context(DAMAGED)?;
            let is_module = name == whole_program::SECTION.as_bytes();
            if is_module {
                module = Some(data);
            }
            let is_note = is_module
                || flags & (pe::IMAGE_SCN_LNK_REMOVE | pe::IMAGE_SCN_LNK_INFO) != 0
                || [&b".drectve"[..], b".debug$", b".gnu.lto_", b".note.GNU"].iter().any(|note| name.starts_with(note));
            let mut chunk = Chunk::new(name, flags, section.coff_alignment() as u32, data);
            chunk.size = section.size_of_raw_data.get(LE);
            chunk.object = reader.object;
            chunk.retention = if is_note || chunk.is_debug() && self.options.strip_debug {
                Retention::Discarded
            } else if name.starts_with(b".rdata$.refptr.") || name == b".rdata$zzz" {
                Retention::OnDemand
            } else {
                Retention::Ordinary
            };
            self.add_chunk(chunk);
            // The system finds the callbacks for threads through this directory.
            if name.starts_with(b".CRT$XL") && !self.options.is_partial {
                self.want(b"_tls_used");
            }
        }
        Ok(module)
    }

    /// A COMDAT section is known by its first external symbol, and gives way to an earlier definition of that.
    fn select_comdats<Header: CoffHeader>(&mut self, reader: &Reader<'a, Header>) -> Result<()> {
        let mut awaits_leader = vec![false; reader.sections.len()];
        let mut associations = Vec::new();
        for (index, symbol) in reader.table.iter().filter(|(_, symbol)| symbol.section_number() > 0) {
            let chunk = reader.chunk(symbol.section_number())?;
            if self[chunk].characteristics & pe::IMAGE_SCN_LNK_COMDAT == 0 {
                continue;
            }
            let awaits = &mut awaits_leader[symbol.section_number() as usize - 1];
            if symbol.has_aux_section() {
                let auxiliary = reader.table.aux_section(index)?;
                let high = if Header::is_type_bigobj() { auxiliary.high_number.get(LE) } else { 0 };
                let parent = i32::from(high) << 16 | i32::from(auxiliary.number.get(LE));
                match auxiliary.selection {
                    pe::IMAGE_COMDAT_SELECT_ASSOCIATIVE => associations.push((reader.chunk(parent)?, chunk)),
                    selection => *awaits = selection != pe::IMAGE_COMDAT_SELECT_NODUPLICATES,
                }
            } else if *awaits && symbol.storage_class() == pe::IMAGE_SYM_CLASS_EXTERNAL {
                *awaits = false;
                let leader = symbol.name(reader.table.strings())?;
                self[chunk].leader = Some(leader).filter(|name| is_global_name(name));
                if self.placed(leader).is_some() {
                    self[chunk].retention = Retention::Discarded;
                }
            }
        }
        for (parent, child) in associations {
            self[parent].companions.push(child);
            let lost = [parent, child].iter().any(|chunk| self[*chunk].retention == Retention::Discarded);
            self[child].retention = if lost { Retention::Discarded } else { Retention::OnDemand };
        }
        Ok(())
    }

    fn read_symbols<Header: CoffHeader>(&mut self, reader: &mut Reader<'a, Header>) -> Result<()> {
        let mut weak = Vec::new();
        for (index, symbol) in reader.table.iter() {
            let class = symbol.storage_class();
            if class == pe::IMAGE_SYM_CLASS_FILE || symbol.section_number() == pe::IMAGE_SYM_DEBUG {
                continue;
            }
            let name = symbol.name(reader.table.strings())?;
            ensure!(name != b"__gnu_lto_slim", "it holds only GCC's intermediate code; compile it without -flto");
            let definition = match (symbol.section_number(), symbol.value()) {
                (pe::IMAGE_SYM_UNDEFINED, 0) => Definition::Undefined,
                (pe::IMAGE_SYM_UNDEFINED, size) => Definition::Common { size },
                (pe::IMAGE_SYM_ABSOLUTE, value) => Definition::Absolute(value.into()),
                (number, offset) => Definition::At { chunk: reader.chunk(number)?, offset },
            };
            let id = match class {
                pe::IMAGE_SYM_CLASS_WEAK_EXTERNAL => {
                    weak.push((index, reader.table.aux_weak_external(index)?.default_symbol()));
                    self.global(name)
                }
                // Import libraries refer to their own sections this way, in members that hold nothing of use here.
                pe::IMAGE_SYM_CLASS_SECTION => {
                    reader.chunk_ids().for_each(|chunk| self[chunk].retention = Retention::Discarded);
                    self.add_local(name, Definition::Undefined, reader.object)
                }
                pe::IMAGE_SYM_CLASS_EXTERNAL if is_global_name(name) => {
                    self.add_external(name, definition, reader.object)
                }
                _ => self.add_local(name, definition, reader.object),
            };
            reader.symbols[index.0] = Some(id);
        }
        for (SymbolIndex(index), SymbolIndex(fallback)) in weak {
            self.define(reader.symbol(index)?, Definition::Weak(reader.symbol(fallback)?), reader.object);
        }
        Ok(())
    }

    fn add_external(&mut self, name: &'a [u8], definition: Definition, object: ObjectId) -> SymbolId {
        match definition {
            Definition::Undefined => self.reference(name),
            Definition::At { chunk, .. } if self[chunk].retention == Retention::Discarded => self.want(name),
            _ => {
                let symbol = self.global(name);
                self.define(symbol, definition, object);
                symbol
            }
        }
    }

    fn read_relocations<Header: CoffHeader>(&mut self, reader: &Reader<'a, Header>) -> Result<()> {
        for (section, chunk) in reader.sections.iter().zip(reader.chunk_ids()) {
            if self[chunk].retention == Retention::Discarded {
                continue;
            }
            let raw = section.coff_relocations(reader.data)?;
            let mut relocations = Vec::with_capacity(raw.len());
            for relocation in raw {
                let target = reader.symbol(relocation.symbol_table_index.get(LE) as usize)?;
                let (offset, kind) = (relocation.virtual_address.get(LE), relocation.typ.get(LE));
                relocations.push(Relocation { offset, kind, target });
            }
            self[chunk].relocations = relocations;
            if self[chunk].name.starts_with(b".pdata") && !self.options.is_partial {
                self.split_unwind_table(reader, chunk, section.coff_data(reader.data).unwrap_or_default(), raw)?;
            }
        }
        Ok(())
    }

    /// Each entry of `.pdata` goes with its function, instead of keeping every function that the table lists.
    fn split_unwind_table<Header: CoffHeader>(
        &mut self,
        reader: &Reader<'a, Header>,
        table: ChunkId,
        data: &'a [u8],
        raw: &[pe::ImageRelocation],
    ) -> Result<()> {
        self[table].retention = Retention::Discarded;
        let first = self.chunks.len();
        let flags = self[table].characteristics;
        let entries = data.chunks_exact(UNWIND_ENTRY_SIZE);
        self.chunks
            .extend(entries.map(|entry| Chunk { object: reader.object, ..Chunk::new(b".pdata", flags, 4, entry) }));
        for (relocation, raw) in std::mem::take(&mut self[table].relocations).into_iter().zip(raw) {
            let (index, offset) = (relocation.offset as usize / UNWIND_ENTRY_SIZE, relocation.offset % 12);
            self.chunks.get_mut(first + index).context(DAMAGED)?.relocations.push(Relocation { offset, ..relocation });
            if offset == 0 {
                let start = reader.table.symbol(SymbolIndex(raw.symbol_table_index.get(LE) as usize))?;
                let own = reader.chunk(start.section_number()).ok();
                if let Some(function) = own.or_else(|| self.weak_chunk(relocation.target, reader.object)) {
                    self[function].companions.push(ChunkId((first + index) as u32));
                }
            }
        }
        Ok(())
    }

    fn weak_chunk(&self, symbol: SymbolId, object: ObjectId) -> Option<ChunkId> {
        let Definition::Weak(fallback) = self[symbol].definition else { return None };
        self.chunk_of(fallback).filter(|chunk| self[*chunk].object == object)
    }

    /// The pieces of one import make sense only together.
    fn tie_import_sections<Header: CoffHeader>(&mut self, reader: &Reader<'a, Header>) {
        let pieces: Vec<ChunkId> =
            reader.chunk_ids().filter(|chunk| self[*chunk].name.starts_with(b".idata$")).collect();
        for (piece, next) in pieces.iter().zip(pieces.iter().cycle().skip(1)) {
            self[*piece].companions.push(*next);
        }
    }
}

/// The names of weak symbols' fallbacks are not always unique, so each stays within its object.
fn is_global_name(external: &[u8]) -> bool {
    !external.starts_with(b".weak.")
}
