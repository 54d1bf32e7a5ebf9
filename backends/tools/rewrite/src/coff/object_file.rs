//! Writing a COFF object.

use super::{File, SYMBOL_LISTS, Strings};
use crate::model::{Contents, DAMAGED, Section, pad, text};
use anyhow::{Context, Result, ensure};
use object::{LittleEndian as LE, U16, U32, pe, pod};

const MOST_ALIGNMENT: u64 = 8192;

impl File<'_> {
    pub(super) fn write_object(&self, contents: &Contents) -> Result<Vec<u8>> {
        let written = contents.sections.iter().enumerate().filter(|(_, section)| section.is_written());
        let mut strings = Strings::default();
        let headers = written.clone().map(|(index, section)| self.new_header(index, section, &mut strings));
        let mut headers = headers.collect::<Result<Vec<_>>>()?;
        let table = self.write_symbols(contents, &mut strings);

        let mut bytes = self.data.get(..self.head_size).context(DAMAGED)?.to_vec();
        bytes.extend(pod::bytes_of_slice(&headers));
        for ((index, section), header) in written.zip(&mut headers) {
            set_alignment(header, section)?;
            write_data(&mut bytes, header, section, &table.numbers)?;
            let relocations = self.relocations.get(index).filter(|_| section.has_contents());
            write_relocations(&mut bytes, header, relocations.copied().unwrap_or_default(), &table.numbers);
        }
        let symbols_offset = bytes.len() as u32;
        bytes.extend(&table.entries);
        strings.write(&mut bytes);

        bytes[self.head_size..][..size_of_val(&*headers)].copy_from_slice(pod::bytes_of_slice(&headers));
        if self.is_big {
            let (header, _) = pod::from_bytes_mut::<pe::AnonObjectHeaderBigobj>(&mut bytes).ok().context(DAMAGED)?;
            header.number_of_sections.set(LE, headers.len() as u32);
            header.pointer_to_symbol_table.set(LE, symbols_offset);
            header.number_of_symbols.set(LE, table.count);
        } else {
            ensure!(headers.len() < pe::IMAGE_SYM_SECTION_MAX.into(), "it would have too many sections");
            let (header, _) = pod::from_bytes_mut::<pe::ImageFileHeader>(&mut bytes).ok().context(DAMAGED)?;
            header.number_of_sections.set(LE, headers.len() as u16);
            header.pointer_to_symbol_table.set(LE, symbols_offset);
            header.number_of_symbols.set(LE, table.count);
        }
        Ok(bytes)
    }
}

fn set_alignment(header: &mut pe::ImageSectionHeader, section: &Section) -> Result<()> {
    if section.alignment != header.coff_alignment() {
        let name = text(&section.name);
        ensure!(section.alignment <= MOST_ALIGNMENT, "COFF cannot align '{name}' beyond {MOST_ALIGNMENT} bytes");
        let field = (section.alignment.ilog2() + 1) * pe::IMAGE_SCN_ALIGN_1BYTES;
        header.characteristics.set(LE, header.characteristics.get(LE) & !pe::IMAGE_SCN_ALIGN_MASK | field);
    }
    Ok(())
}

fn write_data(
    bytes: &mut Vec<u8>,
    header: &mut pe::ImageSectionHeader,
    section: &Section,
    numbers: &[u32],
) -> Result<()> {
    header.size_of_raw_data.set(LE, section.size as u32);
    if section.data.is_empty() {
        return Ok(());
    }
    pad(bytes, 4);
    let start = bytes.len();
    header.pointer_to_raw_data.set(LE, start as u32);
    bytes.extend_from_slice(&section.data);
    if SYMBOL_LISTS.contains(&&*section.name) {
        for entry in bytes[start..].as_chunks_mut().0 {
            *entry = numbers.get(u32::from_le_bytes(*entry) as usize).context(DAMAGED)?.to_le_bytes();
        }
    }
    Ok(())
}

fn write_relocations(
    bytes: &mut Vec<u8>,
    header: &mut pe::ImageSectionHeader,
    old: &[pe::ImageRelocation],
    numbers: &[u32],
) {
    if old.is_empty() {
        return;
    }
    header.pointer_to_relocations.set(LE, bytes.len() as u32);
    header.number_of_relocations.set(LE, u16::try_from(old.len()).unwrap_or(u16::MAX));
    // A count that the header cannot hold is in a first entry, which counts itself.
    if old.len() >= u16::MAX.into() {
        header.characteristics.set(LE, header.characteristics.get(LE) | pe::IMAGE_SCN_LNK_NRELOC_OVFL);
        let virtual_address = U32::new(LE, old.len() as u32 + 1);
        let count = pe::ImageRelocation { virtual_address, symbol_table_index: U32::new(LE, 0), typ: U16::new(LE, 0) };
        bytes.extend(pod::bytes_of(&count));
    }
    for entry in old {
        let symbol_table_index = U32::new(LE, numbers[entry.symbol_table_index.get(LE) as usize]);
        bytes.extend(pod::bytes_of(&pe::ImageRelocation { symbol_table_index, ..*entry }));
    }
}
