//! Carries gimli's output, with its relocations, into an image.

use crate::{FieldKind, Format, Image, Modifier, Place, Relocation, Section, SectionId, Target};
use gimli::LittleEndian;
use gimli::write::{Address, EndianVec, RelocateWriter, RelocationTarget};

/// Numbers the targets of relocations, since gimli knows a symbol only as a number.
#[derive(Default)]
pub struct Addresses(Vec<Target>);

impl Addresses {
    pub fn add(&mut self, target: Target, addend: i64) -> Address {
        self.0.push(target);
        Address::Symbol { symbol: self.0.len() - 1, addend }
    }
}

#[derive(Clone)]
pub struct SectionWriter {
    pub(super) bytes: EndianVec<LittleEndian>,
    pub(super) relocations: Vec<gimli::write::Relocation>,
}

impl Default for SectionWriter {
    fn default() -> SectionWriter {
        SectionWriter { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() }
    }
}

impl RelocateWriter for SectionWriter {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: gimli::write::Relocation) {
        self.relocations.push(relocation);
    }
}

impl SectionWriter {
    /// Moves what was written to the end of a section.
    pub fn append_to(&mut self, image: &mut Image, section: SectionId, alignment: u32, addresses: &Addresses) {
        let format = image.object.format;
        let convert = |from: gimli::write::Relocation| {
            let (target, modifier) = match from.target {
                RelocationTarget::Symbol(index) => (addresses.0[index], Modifier::None),
                RelocationTarget::Section(other) => {
                    let section = image.object.section(Section::implied(format, other.name()));
                    image.contents[section].get_or_insert_default();
                    (Target::Place(Place { section, offset: 0 }), offset_modifier(format))
                }
            };
            let is_relative = from.eh_pe.is_some_and(|encoding| encoding.application() == gimli::DW_EH_PE_pcrel);
            let kind = if is_relative { FieldKind::Relative } else { FieldKind::Absolute };
            Relocation { modifier, addend: from.addend, ..Relocation::new(from.offset as u64, from.size, kind, target) }
        };
        let relocations = self.relocations.drain(..).map(convert).collect();
        image.append(section, alignment, self.bytes.take(), relocations);
    }
}

/// A writer for each section of DWARF.
pub struct Sections(pub gimli::write::Sections<SectionWriter>);

impl Default for Sections {
    fn default() -> Sections {
        Sections(gimli::write::Sections::new(SectionWriter::default()))
    }
}

impl Sections {
    /// The sections that are not empty.
    pub fn into_written(mut self) -> Vec<(gimli::SectionId, Vec<u8>, Vec<gimli::write::Relocation>)> {
        let mut written = Vec::new();
        let Ok(()) = self.0.for_each_mut(|id, writer| {
            written.push((id, writer.bytes.take(), std::mem::take(&mut writer.relocations)));
            Ok::<_, std::convert::Infallible>(())
        });
        written.retain(|(_, bytes, _)| !bytes.is_empty());
        written
    }
}

/// How one debugging section refers to another.
pub fn offset_modifier(format: Format) -> Modifier {
    match format {
        Format::Coff => Modifier::SectionOffset,
        Format::Elf => Modifier::None,
    }
}
