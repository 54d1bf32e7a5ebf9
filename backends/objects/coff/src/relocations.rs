//! The relocations of PE/COFF for x86-64.

use crate::Writer;
use gantry_machine::{Error, Modifier, Relocation, Target};
use object::{RelocationFlags, pe, write};

impl Writer {
    pub(crate) fn add_relocations(&mut self) -> Result<(), Error> {
        for (section, relocation) in self.image.take_relocations() {
            let converted = self.convert(&relocation)?;
            let added = self.file.add_relocation(self.section(section), converted);
            added.map_err(|error| self.image.object.error(relocation.origin, error))?;
        }
        Ok(())
    }

    fn convert(&mut self, relocation: &Relocation) -> Result<write::Relocation, Error> {
        let typ = match (relocation.modifier, relocation.field.is_relative(), relocation.field.size) {
            (Modifier::None | Modifier::Plt, true, 4) => pe::IMAGE_REL_AMD64_REL32,
            (Modifier::None, false, 8) => pe::IMAGE_REL_AMD64_ADDR64,
            (Modifier::None, false, 4) => pe::IMAGE_REL_AMD64_ADDR32,
            (Modifier::ImageOffset, false, 4) => pe::IMAGE_REL_AMD64_ADDR32NB,
            (Modifier::SectionOffset, false, 4) => pe::IMAGE_REL_AMD64_SECREL,
            (Modifier::SectionIndex, false, 2) => pe::IMAGE_REL_AMD64_SECTION,
            _ => return Err(self.image.object.error(relocation.origin, relocation.unsupported("COFF"))),
        };
        let (symbol, offset) = match relocation.target {
            Target::Symbol(id) => (self.symbols[id].expect("a relocation's symbol is listed"), 0),
            Target::Place(place) => {
                let offset = if typ == pe::IMAGE_REL_AMD64_SECTION { 0 } else { place.offset };
                (self.file.section_symbol(self.section(place.section)), offset)
            }
        };
        let addend = relocation.addend.wrapping_add(offset as i64);
        if relocation.field.size < 8 && i32::try_from(addend.saturating_add(4)).is_err() {
            return Err(self
                .image
                .object
                .error(relocation.origin, format!("the offset {addend} does not fit in 32 bits")));
        }
        Ok(write::Relocation { offset: relocation.offset, symbol, addend, flags: RelocationFlags::Coff { typ } })
    }
}
