//! Each architecture's relocations.

use crate::Writer;
use gantry_machine::{Architecture, Error, FieldKind, Modifier, Relocation, SectionFlags, Target};
use object::{RelocationFlags, elf, write};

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
        let object = &self.image.object;
        let is_table =
            matches!(relocation.target, Target::Symbol(id) if object.symbols[id].name == "_GLOBAL_OFFSET_TABLE_");
        let r_type = match (relocation.field.kind, object.architecture) {
            (FieldKind::Elf(r_type), _) => Some(r_type),
            (FieldKind::Reach(reach), _) => Some(reach.relocation()),
            (_, Architecture::Aarch64) if relocation.field.size == 8 && relocation.field.is_relative() => {
                Some(elf::R_AARCH64_PREL64)
            }
            (_, Architecture::X86_64) => x86_64_type(relocation, is_table),
            (_, Architecture::Aarch64) => {
                data_type(relocation, [elf::R_AARCH64_ABS64, elf::R_AARCH64_ABS32, elf::R_AARCH64_PREL32])
            }
            (_, Architecture::Riscv64) => {
                data_type(relocation, [elf::R_RISCV_64, elf::R_RISCV_32, elf::R_RISCV_32_PCREL])
            }
        };
        let r_type = r_type.ok_or_else(|| object.error(relocation.origin, relocation.unsupported("ELF")))?;
        let (symbol, addend) = match relocation.target {
            Target::Symbol(id) => (self.symbols[id].expect("a relocation's symbol is listed"), relocation.addend),
            Target::Place(place) => {
                // A linker finds the entry to merge from the symbol's address, and a section's takes in the addend.
                let is_merged = object.sections[place.section].flags.contains(SectionFlags::MERGE);
                let is_plain = matches!(relocation.modifier, Modifier::None | Modifier::Plt);
                if !is_plain || relocation.field.is_opaque() || (is_merged && relocation.addend != 0) {
                    (self.anchor(place), relocation.addend)
                } else {
                    let section = self.file.section_symbol(self.section(place.section));
                    (section, relocation.addend.wrapping_add(place.offset as i64))
                }
            }
        };
        Ok(write::Relocation { offset: relocation.offset, symbol, addend, flags: RelocationFlags::Elf { r_type } })
    }
}

fn data_type(relocation: &Relocation, [wide, narrow, relative]: [u32; 3]) -> Option<u32> {
    match (relocation.modifier, relocation.field.is_relative(), relocation.field.size) {
        (Modifier::None, false, 8) => Some(wide),
        (Modifier::None, false, 4) => Some(narrow),
        (Modifier::None, true, 4) => Some(relative),
        _ => None,
    }
}

fn x86_64_type(relocation: &Relocation, is_table: bool) -> Option<u32> {
    let Relocation { field, modifier, target, .. } = *relocation;
    let is_named = matches!(target, Target::Symbol(_));
    Some(match (modifier, field.is_relative(), field.size) {
        (Modifier::None, true, 4) if is_table => elf::R_X86_64_GOTPC32,
        (Modifier::None, true, 8) if is_table => elf::R_X86_64_GOTPC64,
        (Modifier::None, true, 4) if is_named && field.kind == FieldKind::Branch => elf::R_X86_64_PLT32,
        (Modifier::Plt, _, 4) if is_named => elf::R_X86_64_PLT32,
        (Modifier::None, true, 4) | (Modifier::Plt, _, 4) => elf::R_X86_64_PC32,
        (Modifier::None, true, 1) => elf::R_X86_64_PC8,
        (Modifier::None, true, 2) => elf::R_X86_64_PC16,
        (Modifier::None, true, 8) => elf::R_X86_64_PC64,
        (Modifier::None, false, 1) => elf::R_X86_64_8,
        (Modifier::None, false, 2) => elf::R_X86_64_16,
        (Modifier::None, false, 4) if field.kind == FieldKind::Signed => elf::R_X86_64_32S,
        (Modifier::None, false, 4) => elf::R_X86_64_32,
        (Modifier::None, false, 8) => elf::R_X86_64_64,
        (Modifier::GotPcRel, _, 4) => match field.kind {
            FieldKind::Relaxable { rex: true } if relocation.addend == -4 => elf::R_X86_64_REX_GOTPCRELX,
            FieldKind::Relaxable { rex: false } if relocation.addend == -4 => elf::R_X86_64_GOTPCRELX,
            _ => elf::R_X86_64_GOTPCREL,
        },
        (Modifier::GotPcRel, _, 8) => elf::R_X86_64_GOTPCREL64,
        (Modifier::Got, false, 4) => elf::R_X86_64_GOT32,
        (Modifier::Got, false, 8) => elf::R_X86_64_GOT64,
        (Modifier::GotOff, false, 8) => elf::R_X86_64_GOTOFF64,
        (Modifier::PltOff, false, 8) => elf::R_X86_64_PLTOFF64,
        (Modifier::TlsGd, _, 4) => elf::R_X86_64_TLSGD,
        (Modifier::TlsLd, _, 4) => elf::R_X86_64_TLSLD,
        (Modifier::GotTpOff, _, 4) => elf::R_X86_64_GOTTPOFF,
        (Modifier::DtpOff, false, 4) => elf::R_X86_64_DTPOFF32,
        (Modifier::DtpOff, false, 8) => elf::R_X86_64_DTPOFF64,
        (Modifier::TpOff, false, 4) => elf::R_X86_64_TPOFF32,
        (Modifier::TpOff, false, 8) => elf::R_X86_64_TPOFF64,
        (Modifier::Size, false, 4) => elf::R_X86_64_SIZE32,
        (Modifier::Size, false, 8) => elf::R_X86_64_SIZE64,
        _ => return None,
    })
}
