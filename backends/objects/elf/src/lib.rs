//! Writes ELF objects.
//!
//! cranelift-object starts the file for its target. It cannot name sections, or describe common,
//! aliased, indirect or grouped symbols, so the rest is finished through `object`.

mod relocations;
mod riscv;
mod sections;
mod symbols;

use cranelift_codegen::{isa, settings};
use cranelift_entity::SecondaryMap;
use cranelift_module::default_libcall_names;
use cranelift_object::{ObjectBuilder, ObjectModule};
use gantry_machine::{Architecture, Error, Image, Object, Place, SectionFlags, SectionId, SymbolId, SymbolKind};
use object::{FileFlags, elf, write};
use rustc_hash::FxHashMap;

pub fn write(object: Object) -> Result<Vec<u8>, Error> {
    let mut image = Image::new(object)?;
    gantry_machine::dwarf::write_frames(&mut image)?;
    let listed = image.listed_symbols();
    let mut writer = Writer::new(image)?;
    writer.add_sections();
    listed.iter().for_each(|&symbol| writer.add_symbol(symbol));
    writer.add_versions();
    writer.add_groups();
    writer.add_relocations()?;
    if writer.image.object.architecture == Architecture::Riscv64 {
        writer.describe_riscv();
    }
    let is_indirect = |&symbol: &SymbolId| writer.image.object.symbols[symbol].kind == SymbolKind::IndirectFunction;
    let retains = writer.image.object.sections.values().any(|section| section.flags.contains(SectionFlags::RETAIN));
    if retains || listed.iter().any(is_indirect) {
        let e_flags = if let FileFlags::Elf { e_flags, .. } = writer.file.flags { e_flags } else { 0 };
        writer.file.flags = FileFlags::Elf { os_abi: elf::ELFOSABI_GNU, abi_version: 0, e_flags };
    }
    let mut bytes = writer.file.write().map_err(Error::new)?;
    writer.finish_headers(&mut bytes);
    Ok(bytes)
}

struct Writer {
    image: Image,
    file: write::Object<'static>,
    sections: SecondaryMap<SectionId, Option<write::SectionId>>,
    symbols: SecondaryMap<SymbolId, Option<write::SymbolId>>,
    /// Symbols made for relocations that cannot count from the start of a section.
    anchors: FxHashMap<Place, write::SymbolId>,
    /// `sh_entsize` of each section, in the order of the file.
    entry_sizes: Vec<u32>,
}

impl Writer {
    fn new(image: Image) -> Result<Writer, Error> {
        let triple = match image.object.architecture {
            Architecture::X86_64 => "x86_64-unknown-linux-gnu",
            Architecture::Aarch64 => "aarch64-unknown-linux-gnu",
            Architecture::Riscv64 => "riscv64gc-unknown-linux-gnu",
        };
        let isa = isa::lookup_by_name(triple).map_err(Error::new)?;
        let isa = isa.finish(settings::Flags::new(settings::builder())).map_err(Error::new)?;
        let name = image.object.source_name.replace('\0', "");
        let module = ObjectModule::new(ObjectBuilder::new(isa, name, default_libcall_names()).map_err(Error::new)?);
        Ok(Writer {
            image,
            file: module.finish().object,
            sections: SecondaryMap::new(),
            symbols: SecondaryMap::new(),
            anchors: FxHashMap::default(),
            entry_sizes: Vec::new(),
        })
    }

    fn section(&self, section: SectionId) -> write::SectionId {
        self.sections[section].expect("a place is in a section that has contents")
    }
}
