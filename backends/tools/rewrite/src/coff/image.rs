//! Writing a PE program or DLL. Its sections keep their addresses, and close up in the file.

use super::{File, Strings};
use crate::Flags;
use crate::model::{Contents, DAMAGED, Section, after, pad};
use anyhow::{Context, Result, ensure};
use object::read::pe::{ImageOptionalHeader, PeFile64};
use object::{LittleEndian as LE, ReadRef, U32, pe, pod};

type Header = pe::ImageSectionHeader;

/// With less alignment than this, the loader maps the file as it is.
const PAGE_SIZE: u32 = 4096;
const MOST_FILE_ALIGNMENT: u32 = 0x10000;
const TOO_LARGE: &str = "the program would be larger than its format allows";

impl File<'_> {
    pub(super) fn write_image(
        &self,
        image: &PeFile64,
        contents: &Contents,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<u8>> {
        let old = &image.nt_headers().optional_header;
        let (file_alignment, alignment) = (old.file_alignment(), old.section_alignment());
        ensure!((1..=MOST_FILE_ALIGNMENT).contains(&file_alignment) && alignment.is_power_of_two(), DAMAGED);
        let written = contents.sections.iter().enumerate().filter(|(_, section)| section.is_written());
        let mut strings = Strings::default();
        let headers = written.clone().map(|(index, section)| self.new_header(index, section, &mut strings));
        let mut headers = headers.collect::<Result<Vec<_>>>()?;
        let sections: Vec<&Section> = written.map(|(_, section)| section).collect();

        let mut bytes = self.data.get(..self.head_size).context(DAMAGED)?.to_vec();
        bytes.extend(pod::bytes_of_slice(&headers));
        pad(&mut bytes, file_alignment as usize);
        let headers_size = bytes.len() as u32;
        let image_size = assign_addresses(&mut headers, &sections, headers_size, alignment)?;
        for (header, section) in headers.iter_mut().zip(&sections).filter(|(_, section)| !section.data.is_empty()) {
            if alignment < PAGE_SIZE {
                bytes.resize(bytes.len().max(header.virtual_address.get(LE) as usize), 0);
            }
            let start = bytes.len();
            bytes.extend_from_slice(&section.data);
            pad(&mut bytes, file_alignment as usize);
            header.pointer_to_raw_data.set(LE, start as u32);
            header.size_of_raw_data.set(LE, (bytes.len() - start) as u32);
        }
        bytes[self.head_size..][..size_of_val(&*headers)].copy_from_slice(pod::bytes_of_slice(&headers));
        move_debug_entries(&mut bytes, image, &headers);
        let table = self.write_symbols(contents, &mut strings);
        let symbols_offset = if table.count > 0 || !strings.is_empty() { bytes.len() as u32 } else { 0 };
        if symbols_offset != 0 {
            bytes.extend(&table.entries);
            strings.write(&mut bytes);
        }

        let (main, directories) = main_header(&mut bytes, image)?;
        main.file_header.number_of_sections.set(LE, u16::try_from(headers.len()).context(TOO_LARGE)?);
        main.file_header.pointer_to_symbol_table.set(LE, symbols_offset);
        main.file_header.number_of_symbols.set(LE, table.count);
        main.optional_header.size_of_headers.set(LE, headers_size);
        main.optional_header.size_of_image.set(LE, image_size);
        main.optional_header.check_sum.set(LE, 0);
        self.drop_lost_directories(directories, contents, warnings);
        note_losses(main, directories, image, contents);
        if old.check_sum() != 0 {
            let sum = checksum(&bytes);
            main_header(&mut bytes, image)?.0.optional_header.check_sum.set(LE, sum);
        }
        Ok(bytes)
    }

    /// What follows the sections, the symbols and the signature.
    pub(super) fn overlay(&self, image: &PeFile64) -> &[u8] {
        let header = &image.nt_headers().file_header;
        let strings = u64::from(header.pointer_to_symbol_table.get(LE))
            + u64::from(header.number_of_symbols.get(LE)) * pe::IMAGE_SIZEOF_SYMBOL as u64;
        let length = self.data.read_at::<U32<LE>>(strings).ok().filter(|_| strings != 0);
        let strings = length.map(|length| (strings, length.get(LE).into()));
        let signature = image.data_directory(pe::IMAGE_DIRECTORY_ENTRY_SECURITY).map(|entry| entry.address_range());
        let sections = self.sections.iter().map(|it| (it.pointer_to_raw_data.get(LE), it.size_of_raw_data.get(LE)));
        let ranges = sections.chain(signature).map(|(start, size)| (start.into(), size.into()));
        after(self.data, ranges.chain(strings))
    }

    fn drop_lost_directories(
        &self,
        directories: &mut [pe::ImageDataDirectory],
        contents: &Contents,
        warnings: &mut Vec<String>,
    ) {
        for (index, directory) in
            directories.iter_mut().enumerate().filter(|(_, directory)| directory.size.get(LE) != 0)
        {
            let address = directory.virtual_address.get(LE);
            let mut sections = self.sections.iter().zip(&contents.sections);
            let holder = sections.rfind(|(header, _)| header.virtual_address.get(LE) <= address);
            let is_signature = index == pe::IMAGE_DIRECTORY_ENTRY_SECURITY;
            if is_signature {
                warnings.push("the copy is not signed, as the original is".to_owned());
            }
            if is_signature || !holder.is_some_and(|(_, section)| section.is_written() && section.has_contents()) {
                directory.virtual_address.set(LE, 0);
                directory.size.set(LE, 0);
            }
        }
    }
}

/// Places the added sections, and returns the image's size. The loader allows no gap between two sections, so each
/// takes in the addresses of those that are removed after it.
fn assign_addresses(headers: &mut [Header], sections: &[&Section], headers_size: u32, alignment: u32) -> Result<u32> {
    let mut end = headers_size.checked_next_multiple_of(alignment).context(TOO_LARGE)?;
    for (index, section) in sections.iter().enumerate() {
        let address = if section.room.is_some() { headers[index].virtual_address.get(LE) } else { end };
        ensure!(address >= end, if index == 0 { "its header has no room for another section" } else { DAMAGED });
        if address > end && index > 0 {
            let previous = &mut headers[index - 1];
            previous.virtual_size.set(LE, address - previous.virtual_address.get(LE));
        }
        let size = u32::try_from(section.size.max(1)).context(TOO_LARGE)?;
        headers[index].virtual_address.set(LE, address);
        headers[index].virtual_size.set(LE, size);
        end = address.checked_add(size).and_then(|end| end.checked_next_multiple_of(alignment)).context(TOO_LARGE)?;
    }
    Ok(end)
}

fn main_header<'a>(
    bytes: &'a mut [u8],
    image: &PeFile64,
) -> Result<(&'a mut pe::ImageNtHeaders64, &'a mut [pe::ImageDataDirectory])> {
    let start = bytes.get_mut(image.dos_header().nt_headers_offset() as usize..).context(DAMAGED)?;
    let (header, rest) = pod::from_bytes_mut(start).ok().context(DAMAGED)?;
    let (directories, _) = pod::slice_from_bytes_mut(rest, image.data_directories().len()).ok().context(DAMAGED)?;
    Ok((header, directories))
}

/// Sets the flags that say what the program lacks.
fn note_losses(
    header: &mut pe::ImageNtHeaders64,
    directories: &[pe::ImageDataDirectory],
    old: &PeFile64,
    contents: &Contents,
) {
    let has_debug =
        contents.sections.iter().any(|section| section.is_written() && section.flags.contains(Flags::DEBUG));
    let is_gone = |index: usize| directories.get(index).is_none_or(|directory| directory.size.get(LE) == 0);
    let relocations = pe::IMAGE_DIRECTORY_ENTRY_BASERELOC;
    let has_lost_relocations = is_gone(relocations) && old.data_directory(relocations).is_some();
    let losses = [
        (header.file_header.number_of_symbols.get(LE) == 0, pe::IMAGE_FILE_LOCAL_SYMS_STRIPPED),
        (!has_debug && is_gone(pe::IMAGE_DIRECTORY_ENTRY_DEBUG), pe::IMAGE_FILE_DEBUG_STRIPPED),
        (has_lost_relocations, pe::IMAGE_FILE_RELOCS_STRIPPED),
    ];
    let flags = &mut header.file_header.characteristics;
    losses.iter().filter(|(is_lost, _)| *is_lost).for_each(|(_, bit)| flags.set(LE, flags.get(LE) | bit));
    if has_lost_relocations {
        let flags = &mut header.optional_header.dll_characteristics;
        flags.set(LE, flags.get(LE) & !pe::IMAGE_DLLCHARACTERISTICS_DYNAMIC_BASE);
    }
}

/// Each entry of the debug directory gives its data's offset in the file as well as its address.
fn move_debug_entries(bytes: &mut [u8], image: &PeFile64, headers: &[Header]) {
    let Some(directory) = image.data_directory(pe::IMAGE_DIRECTORY_ENTRY_DEBUG) else { return };
    let range_at = |address: u32| headers.iter().find_map(|header| header.pe_file_range_at(address));
    let Some((offset, available)) = range_at(directory.virtual_address.get(LE)) else { return };
    let count = directory.size.get(LE).min(available) as usize / size_of::<pe::ImageDebugDirectory>();
    let Ok((entries, _)) = pod::slice_from_bytes_mut::<pe::ImageDebugDirectory>(&mut bytes[offset as usize..], count)
    else {
        return;
    };
    for entry in entries {
        let range = range_at(entry.address_of_raw_data.get(LE));
        entry.pointer_to_raw_data.set(LE, range.map_or(0, |(offset, _)| offset));
        if range.is_none() {
            entry.size_of_data.set(LE, 0);
        }
    }
}

/// The sum of the 16-bit words with the carries added back, plus the length.
fn checksum(bytes: &[u8]) -> u32 {
    let words = bytes.chunks(2).map(|pair| u32::from(pair[0]) | u32::from(pair.get(1).copied().unwrap_or(0)) << 8);
    let sum = words.fold(0, |sum, word| ((sum + word) & 0xffff) + ((sum + word) >> 16));
    sum.wrapping_add(bytes.len() as u32)
}
