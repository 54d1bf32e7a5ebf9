//! Writes COFF objects, for MinGW's and Microsoft's linkers alike.
//!
//! cranelift-object starts the file for its target. It cannot name sections, or describe unwinding, exports, or
//! common, aliased or COMDAT symbols, so the rest is finished through `object`.

mod relocations;
mod sections;
mod symbols;
mod unwind;

use cranelift_codegen::{isa, settings};
use cranelift_entity::SecondaryMap;
use cranelift_module::default_libcall_names;
use cranelift_object::{ObjectBuilder, ObjectModule};
use gantry_machine::{Error, Image, Object, SectionId, SymbolId};
use object::write;

pub fn write(object: Object) -> Result<Vec<u8>, Error> {
    let mut image = Image::new(object)?;
    sections::name_comdats(&mut image);
    unwind::write(&mut image)?;
    gantry_machine::dwarf::write_frames(&mut image)?;
    sections::add_directives(&mut image);
    let mut writer = Writer::new(image)?;
    writer.add_sections()?;
    writer.add_symbols()?;
    writer.add_comdats();
    writer.add_relocations()?;
    writer.file.write().map_err(Error::new)
}

struct Writer {
    image: Image,
    file: write::Object<'static>,
    sections: SecondaryMap<SectionId, Option<write::SectionId>>,
    symbols: SecondaryMap<SymbolId, Option<write::SymbolId>>,
}

impl Writer {
    fn new(image: Image) -> Result<Writer, Error> {
        let isa = isa::lookup_by_name("x86_64-pc-windows-gnu").map_err(Error::new)?;
        let isa = isa.finish(settings::Flags::new(settings::builder())).map_err(Error::new)?;
        let name = image.object.source_name.clone();
        let module = ObjectModule::new(ObjectBuilder::new(isa, name, default_libcall_names()).map_err(Error::new)?);
        Ok(Writer { image, file: module.finish().object, sections: SecondaryMap::new(), symbols: SecondaryMap::new() })
    }

    fn section(&self, section: SectionId) -> write::SectionId {
        self.sections[section].expect("a place is in a section that has contents")
    }
}
