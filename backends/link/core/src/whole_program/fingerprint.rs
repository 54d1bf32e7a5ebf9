//! A hash of what an object means to a linker, by which a module is known to be stale.
//!
//! A tool that only copies an object may reorder its tables, so the hashes of the entries are added up.

use super::SECTION;
use object::{
    BinaryFormat, File, Object, ObjectSection, ObjectSymbol, RelocationTarget, Result, Section, SectionKind, Symbol,
    SymbolKind, SymbolSection,
};
use twox_hash::XxHash3_128;

/// The sections of a slim object hold nothing, so only their names count.
pub(super) fn fingerprint(object: &[u8], is_slim: bool) -> Result<u128> {
    let file = File::parse(object)?;
    let mut total = 0u128;
    for section in file.sections() {
        let name = section.name_bytes()?;
        let is_table = section.kind() == SectionKind::Metadata;
        let is_empty = section.size() == 0 && name != b".note.GNU-stack";
        if is_table || is_empty || name == SECTION.as_bytes() {
            continue;
        }
        let mut entry = Entry::named(name);
        if !is_slim || file.format() == BinaryFormat::Elf {
            entry.add_section(&file, &section)?;
        }
        total = total.wrapping_add(entry.finish());
    }
    for symbol in file.symbols().filter(|symbol| !matches!(symbol.kind(), SymbolKind::File | SymbolKind::Section)) {
        let mut entry = Entry::named(symbol.name_bytes()?);
        entry.add_symbol(&file, &symbol)?;
        total = total.wrapping_add(entry.finish());
    }
    Ok(total)
}

struct Entry(Vec<u8>);

impl Entry {
    fn named(name: &[u8]) -> Entry {
        let mut entry = Entry(Vec::new());
        entry.add_name(name);
        entry
    }

    fn add_name(&mut self, name: &[u8]) {
        self.0.extend_from_slice(name);
        self.0.push(0);
    }

    fn add_numbers<const COUNT: usize>(&mut self, numbers: [u64; COUNT]) {
        numbers.iter().for_each(|number| self.0.extend_from_slice(&number.to_le_bytes()));
    }

    fn add_section(&mut self, file: &File, section: &Section) -> Result<()> {
        let flags = match section.flags() {
            object::SectionFlags::Elf { sh_flags } => sh_flags,
            object::SectionFlags::Coff { characteristics } => characteristics.into(),
            _ => 0,
        };
        self.add_numbers([flags, section.align().max(1), section.size()]);
        self.0.extend_from_slice(&XxHash3_128::oneshot(section.data()?).to_le_bytes());
        for (offset, relocation) in section.relocations() {
            self.add_numbers([offset, relocation.addend() as u64]);
            if let RelocationTarget::Symbol(index) = relocation.target() {
                let target = file.symbol_by_index(index)?;
                match target.kind() {
                    SymbolKind::Section => self.add_place(file, target.section())?,
                    _ => self.add_name(target.name_bytes()?),
                }
            }
        }
        Ok(())
    }

    fn add_symbol(&mut self, file: &File, symbol: &Symbol) -> Result<()> {
        let details = match symbol.flags() {
            object::SymbolFlags::Elf { st_info, st_other } => u16::from_le_bytes([st_info, st_other]),
            _ => 0,
        };
        self.add_numbers([symbol.is_global().into(), symbol.is_weak().into(), details.into(), symbol.address()]);
        self.add_place(file, symbol.section())
    }

    fn add_place(&mut self, file: &File, place: SymbolSection) -> Result<()> {
        match place {
            SymbolSection::Section(index) => self.add_name(file.section_by_index(index)?.name_bytes()?),
            SymbolSection::Absolute => self.add_numbers([1]),
            SymbolSection::Common => self.add_numbers([2]),
            _ => self.add_numbers([0]),
        }
        Ok(())
    }

    fn finish(self) -> u128 {
        XxHash3_128::oneshot(&self.0)
    }
}
