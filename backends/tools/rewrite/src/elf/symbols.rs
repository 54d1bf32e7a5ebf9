//! ELF's symbol tables.

use super::File;
use crate::model::{Binding, Contents, DAMAGED, Kind, Place, Symbol};
use anyhow::{Context, Result};
use object::read::elf::{FileHeader, Sym};
use object::{LittleEndian as LE, elf, pod};

type Entry = elf::Sym64<LE>;

pub(super) struct Table {
    pub entries: Vec<u8>,
    pub names: Strings,
    /// The section of each symbol in 32 bits, if some symbol needs them.
    pub wide_sections: Option<Vec<u8>>,
    pub first_global: u32,
    /// The new index of each symbol.
    pub numbers: Vec<u32>,
}

pub(super) struct Strings(pub Vec<u8>);

impl Strings {
    pub fn new() -> Strings {
        Strings(vec![0])
    }

    pub fn add(&mut self, name: &[u8]) -> u32 {
        if name.is_empty() {
            return 0;
        }
        let offset = self.0.len() as u32;
        self.0.extend(name);
        self.0.push(0);
        offset
    }
}

impl<'a> File<'a> {
    pub(super) fn read_symbols(&self) -> Result<Vec<Symbol<'a>>> {
        let has_mapping_symbols = matches!(self.header.e_machine(LE), elf::EM_AARCH64 | elf::EM_RISCV);
        let mut symbols = Vec::new();
        for (index, entry) in self.symbols.enumerate() {
            let name = self.symbols.symbol_name(LE, entry)?;
            let kind = match entry.st_type() {
                _ if index.0 == 0 => Kind::Unused,
                elf::STT_FILE => Kind::File,
                elf::STT_SECTION => Kind::Section,
                elf::STT_NOTYPE if has_mapping_symbols && entry.is_local() && name.starts_with(b"$") => Kind::Marker,
                _ => Kind::Ordinary,
            };
            let place = match (self.symbols.symbol_section(LE, entry, index)?, entry.st_shndx(LE)) {
                (Some(section), _) => Place::Section(section.0),
                (None, elf::SHN_UNDEF) => Place::Undefined,
                (None, elf::SHN_ABS) => Place::Absolute,
                (None, _) => Place::Common,
            };
            let is_hidden = matches!(entry.st_visibility(), elf::STV_HIDDEN | elf::STV_INTERNAL);
            symbols.push(Symbol {
                name: name.into(),
                kind,
                binding: binding(entry),
                place,
                is_hidden,
                ..Symbol::default()
            });
        }
        Ok(symbols)
    }

    pub(super) fn write_symbols(&self, contents: &Contents, section_numbers: &[u32]) -> Table {
        let kept = (0..contents.symbols.len()).filter(|index| contents.symbols[*index].is_kept);
        let (locals, globals): (Vec<_>, Vec<_>) =
            kept.partition(|index| contents.symbols[*index].binding == Binding::Local);
        let (mut entries, mut sections, mut names) = (vec![Entry::default()], vec![0u32], Strings::new());
        let mut numbers = vec![0; contents.symbols.len()];
        for &index in locals.iter().chain(&globals) {
            let (symbol, mut entry) = (&contents.symbols[index], self.symbols.symbols()[index]);
            entry.st_name.set(LE, names.add(&symbol.name));
            if symbol.binding != binding(&entry) {
                let bind = match symbol.binding {
                    Binding::Local => elf::STB_LOCAL,
                    Binding::Global => elf::STB_GLOBAL,
                    Binding::Weak => elf::STB_WEAK,
                };
                entry.set_st_info(bind, entry.st_type());
            }
            let mut wide_section = 0;
            if let Place::Section(section) = symbol.place {
                let number = section_numbers[section];
                entry.st_shndx.set(LE, narrow_index(number).unwrap_or(elf::SHN_XINDEX));
                wide_section = if narrow_index(number).is_none() { number } else { 0 };
            }
            numbers[index] = entries.len() as u32;
            entries.push(entry);
            sections.push(wide_section);
        }
        let is_wide = sections.iter().any(|section| *section != 0);
        Table {
            entries: pod::bytes_of_slice(&entries).to_vec(),
            names,
            wide_sections: is_wide.then(|| sections.into_iter().flat_map(u32::to_le_bytes).collect()),
            first_global: locals.len() as u32 + 1,
            numbers,
        }
    }
}

/// Gives the dynamic symbols their sections' new numbers. The loader asks only whether a symbol has a section.
pub(super) fn renumber_dynamic(table: &mut [u8], section_numbers: &[u32]) -> Result<()> {
    for entry in pod::slice_from_all_bytes_mut::<Entry>(table).ok().context(DAMAGED)? {
        let old = entry.st_shndx(LE);
        if (1..elf::SHN_LORESERVE).contains(&old) {
            let new = *section_numbers.get(usize::from(old)).context(DAMAGED)?;
            entry.st_shndx.set(LE, new.max(1) as u16);
        }
    }
    Ok(())
}

/// A section's number, if the 16-bit fields can hold it.
pub(super) fn narrow_index(number: u32) -> Option<u16> {
    u16::try_from(number).ok().filter(|number| *number < elf::SHN_LORESERVE)
}

fn binding(entry: &Entry) -> Binding {
    match entry.st_bind() {
        elf::STB_LOCAL => Binding::Local,
        elf::STB_WEAK => Binding::Weak,
        _ => Binding::Global,
    }
}
