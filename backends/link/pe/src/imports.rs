//! Imports that come as short archive members or straight from a DLL. Each becomes the `.idata$N` pieces that a
//! long-form import library holds ready-made, so the two kinds are laid out alike.

use crate::model::{CODE, Chunk, ChunkId, Definition, Linker, Object, ObjectId, Relocation, WRITABLE, text};
use crate::resolve::IMPORT_PREFIX;
use anyhow::{Context, Result, ensure};
use gantry_link_core::messages::Origin;
use object::coff::{ImportFile, ImportName, ImportType};
use object::read::pe::{ExportTarget, PeFile64};
use object::{Architecture, LittleEndian as LE, Object as _, pe};

/// `jmp *slot(%rip)`, padded.
const THUNK: &[u8] = &[0xff, 0x25, 0, 0, 0, 0, 0x90, 0x90];

#[derive(Clone, Copy)]
pub(crate) struct Import<'a> {
    dll: &'a [u8],
    symbol: &'a [u8],
    name: ImportName<'a>,
    is_data: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct DllTables {
    descriptor: ChunkId,
    /// The owner of the entries, which sorts between the tables' starts and their ends.
    entries: ObjectId,
}

impl<'a> Linker<'a> {
    pub fn load_short_import(&mut self, data: &'a [u8]) -> Result<()> {
        let file = ImportFile::parse(data)?;
        ensure!(file.architecture() == Architecture::X86_64, "it is for another processor than x86-64");
        let is_data = file.import_type() != ImportType::Code;
        self.add_import(Import { dll: file.dll(), symbol: file.symbol(), name: file.import(), is_data });
        Ok(())
    }

    pub fn load_dll(&mut self, object: ObjectId, data: &'a [u8]) -> Result<()> {
        let file = PeFile64::parse(data)?;
        ensure!(file.architecture() == Architecture::X86_64, "it is for another processor than x86-64");
        let table = file.export_table()?.context("it exports nothing")?;
        let file_name = self[object].origin.file_name().as_bytes();
        let dll = table.name_from_pointer(table.directory().name.get(LE)).unwrap_or(file_name);
        let is_code = |address: u32| {
            let section = file.section_table().section_containing(address);
            section.is_some_and(|section| section.characteristics.get(LE) & pe::IMAGE_SCN_MEM_EXECUTE != 0)
        };
        for export in table.exports()? {
            let Some(symbol) = export.name else { continue };
            let is_data = matches!(export.target, ExportTarget::Address(address) if !is_code(address));
            let offer = (Import { dll, symbol, name: ImportName::Name(symbol), is_data }, self.searched.len());
            self.offers.entry(self.store.join(&[IMPORT_PREFIX, symbol])).or_insert(offer);
            if !is_data {
                self.offers.entry(symbol).or_insert(offer);
            }
        }
        Ok(())
    }

    pub fn add_import(&mut self, import: Import<'a>) {
        let DllTables { descriptor, entries } = self.tables_of(import.dll);
        let (entry, name) = match import.name {
            ImportName::Ordinal(ordinal) => (pe::IMAGE_ORDINAL_FLAG64 | u64::from(ordinal), None),
            ImportName::Name(name) => {
                let hint_and_name = self.add_piece(entries, b".idata$6", [&[0, 0], name, &[0]].concat());
                (0, Some(self.start_of(hint_and_name)))
            }
        };
        let [lookup, slot] = [b".idata$4", b".idata$5"].map(|table| {
            let piece = self.add_piece(entries, table, entry.to_le_bytes().to_vec());
            self[piece].relocations.extend(name.map(|name| Relocation::relative_address(0, name)));
            piece
        });
        self[slot].companions.extend([lookup, descriptor]);
        self.provide(self.store.join(&[IMPORT_PREFIX, import.symbol]), slot);
        if !import.is_data {
            let jump = Relocation { offset: 2, kind: pe::IMAGE_REL_AMD64_REL32, target: self.start_of(slot) };
            let thunk = Chunk { relocations: vec![jump], object: entries, ..Chunk::new(b".text", CODE, 8, THUNK) };
            let thunk = self.add_chunk(thunk);
            self.provide(import.symbol, thunk);
        }
    }

    /// Defines the symbol at the chunk's start, unless an object has defined it.
    fn provide(&mut self, name: &'a [u8], chunk: ChunkId) {
        let symbol = self.global(name);
        if self.lacks_definition(symbol) {
            self.define(symbol, Definition::At { chunk, offset: 0 }, self[chunk].object);
        }
    }

    fn tables_of(&mut self, dll: &'a [u8]) -> DllTables {
        let key = text(dll).to_ascii_lowercase();
        if let Some(tables) = self.dlls.get(&key) {
            return *tables;
        }
        let (file, group) = (self.store.keep_text(&text(dll)), usize::MAX / 2 + self.dlls.len());
        let [head, entries, tail] = [&b"head"[..], b"imports", b"tail"]
            .map(|part| self.add_object(Object { origin: Origin { file, member: Some(part) }, group }));
        let descriptor = self.add_piece(head, b".idata$2", vec![0; size_of::<pe::ImageImportDescriptor>()]);
        let fields =
            [(0, b".idata$4", Vec::new()), (12, b".idata$7", [dll, &[0]].concat()), (16, b".idata$5", Vec::new())];
        for (offset, section, data) in fields {
            let piece = self.add_piece(head, section, data);
            let start = self.start_of(piece);
            self[descriptor].relocations.push(Relocation::relative_address(offset, start));
        }
        let ends = [b".idata$4", b".idata$5"].map(|table| self.add_piece(tail, table, vec![0; 8]));
        self[descriptor].companions.extend(ends);
        *self.dlls.entry(key).or_insert(DllTables { descriptor, entries })
    }

    fn add_piece(&mut self, object: ObjectId, section: &'static [u8], data: Vec<u8>) -> ChunkId {
        let alignment = if section == b".idata$2" { 4 } else { 2 };
        self.add_chunk(Chunk { object, ..Chunk::new(section, WRITABLE, alignment, data) })
    }
}
