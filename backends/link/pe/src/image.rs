//! The bytes of the PE file.

use crate::delay;
use crate::layout::Section;
use crate::model::{Definition, LOAD_CONFIGURATION, Linker, text};
use anyhow::{Context, Result, ensure};
use object::write::pe::{NtHeaders, Writer};
use object::{LittleEndian as LE, U16, U32, pe, pod};

const PAGE: u32 = 0x1000;
const FILE_ALIGNMENT: u32 = 0x200;
const BREAKPOINT: u8 = 0xcc;

type Name = &'static [u8];

/// COFF's string table, which starts with its own size.
struct Strings(Vec<u8>);

impl Strings {
    fn add(&mut self, name: &[u8]) -> u32 {
        let offset = self.0.len() as u32;
        self.0.extend(name.iter().chain(&[0]));
        offset
    }
}

impl<'a> Linker<'a> {
    pub fn image(&mut self) -> Result<Vec<u8>> {
        ensure!(self.image_base().is_multiple_of(0x1_0000), "the image base must be a multiple of 64 KB");
        let mut image = Vec::new();
        let mut strings = Strings(vec![0; 4]);
        let mut writer = Writer::new(true, PAGE, FILE_ALIGNMENT, &mut image);
        let sections = self.place_sections(&mut writer, &mut strings)?;
        self.set_directories(&mut writer, &sections);
        self.set_load_configuration(&mut writer)?;
        writer.write_dos_header_and_stub()?;
        writer.write_nt_headers(self.headers());
        writer.write_section_headers();
        writer.write_reloc_section();
        writer.pad_until(writer.reserved_len());
        let file_header = writer.nt_headers_offset() as usize + 4;

        sections.iter().try_for_each(|section| self.write_section(section, &sections, &mut image))?;
        self.set_thread_local_alignment(&sections, &mut image);
        self.append_symbols(&sections, strings, file_header, &mut image);
        Ok(image)
    }

    /// Gives each chunk its address, and returns the sections that are not empty.
    fn place_sections(&mut self, writer: &mut Writer, strings: &mut Strings) -> Result<Vec<Section<'a>>> {
        let mut gathered = self.gather_sections()?;
        let count = gathered.iter().filter(|section| section.size > 0).count();
        ensure!(count < 0xff00, "the program has too many differently named sections");
        let has_base_relocations = self.base_relocations().next().is_some();
        writer.reserve_dos_header_and_stub();
        writer.reserve_nt_headers(pe::IMAGE_NUMBEROF_DIRECTORY_ENTRIES);
        writer.reserve_section_headers(count as u16 + u16::from(has_base_relocations));
        // Debug information comes last, so that stripping it leaves no hole among the addresses.
        let debug = gathered.split_off(gathered.partition_point(|section| !section.is_debug));
        let mut sections = Vec::new();
        gathered.into_iter().try_for_each(|section| self.place_section(section, writer, strings, &mut sections))?;
        if has_base_relocations {
            let mut relocations: Vec<_> = self.base_relocations().collect();
            relocations.sort_unstable();
            relocations.into_iter().for_each(|(address, kind)| writer.add_reloc(address, kind));
            writer.reserve_reloc_section();
            sections.push(Section { name: b".reloc", ..Section::default() });
        }
        debug.into_iter().try_for_each(|section| self.place_section(section, writer, strings, &mut sections))?;
        Ok(sections)
    }

    fn place_section(
        &mut self,
        mut section: Section<'a>,
        writer: &mut Writer,
        strings: &mut Strings,
        placed: &mut Vec<Section<'a>>,
    ) -> Result<()> {
        ensure!(section.alignment <= PAGE, "'{}' is aligned to more than PE's {PAGE} bytes", text(section.name));
        section.address = writer.virtual_len();
        for id in &section.chunks {
            self[*id].address += section.address;
            self[*id].section = if section.size > 0 { placed.len() as u16 + 1 } else { 0 };
        }
        if section.size > 0 {
            let name = header_name(&section, strings);
            let range = writer.reserve_section(name, section.characteristics, section.size, section.data_size);
            placed.push(Section { file_offset: range.file_offset, ..section });
        }
        Ok(())
    }

    fn base_relocations(&self) -> impl Iterator<Item = (u32, u16)> {
        self.chunks.iter().filter(|chunk| chunk.is_live && !chunk.is_debug()).flat_map(move |chunk| {
            let relocations = chunk.relocations.iter();
            relocations
                .filter_map(|entry| Some((chunk.address.wrapping_add(entry.offset), self.base_relocation(entry)?)))
        })
    }

    fn set_directories(&self, writer: &mut Writer, sections: &[Section]) {
        let tables: [(_, Name, &[Name]); 6] = [
            (pe::IMAGE_DIRECTORY_ENTRY_EXPORT, b".edata", &[b".edata"]),
            (pe::IMAGE_DIRECTORY_ENTRY_IMPORT, b".idata", &[b".idata$2", b".idata$3"]),
            (pe::IMAGE_DIRECTORY_ENTRY_IAT, b".idata", &[b".idata$5"]),
            (pe::IMAGE_DIRECTORY_ENTRY_RESOURCE, b".rsrc", &[b".rsrc"]),
            (pe::IMAGE_DIRECTORY_ENTRY_EXCEPTION, b".pdata", &[b".pdata"]),
            (pe::IMAGE_DIRECTORY_ENTRY_DELAY_IMPORT, b".didat", &[delay::DESCRIPTORS, delay::LAST_DESCRIPTOR]),
        ];
        for (directory, section, names) in tables {
            let ids = sections.iter().filter(|found| found.name == section).flat_map(|found| &found.chunks);
            let mut pieces = ids.map(|id| &self[*id]).filter(|chunk| names.contains(&chunk.name));
            if let Some(first) = pieces.next() {
                let last = pieces.next_back().unwrap_or(first);
                writer.set_data_directory(directory, first.address, last.address + last.size - first.address);
            }
        }
        if let Some(address) = self.placed(b"_tls_used").and_then(|symbol| self.relative_address(symbol)) {
            writer.set_data_directory(
                pe::IMAGE_DIRECTORY_ENTRY_TLS,
                address,
                size_of::<pe::ImageTlsDirectory64>() as u32,
            );
        }
    }

    /// The structure grows with each Windows, and starts with its own size.
    fn set_load_configuration(&self, writer: &mut Writer) -> Result<()> {
        let Some(symbol) = self.placed(LOAD_CONFIGURATION) else { return Ok(()) };
        let Definition::At { chunk, offset } = self[symbol].definition else { return Ok(()) };
        let origin = self[self[symbol].object].origin;
        let bytes = self[chunk].data.get(offset as usize..).unwrap_or_default();
        let size = bytes.first_chunk().map(|size| u32::from_le_bytes(*size));
        let size = size.filter(|size| (4..=bytes.len()).contains(&(*size as usize)));
        let size = size.with_context(|| format!("'_load_config_used' in {origin} does not start with its size"))?;
        writer.set_data_directory(pe::IMAGE_DIRECTORY_ENTRY_LOAD_CONFIG, self[chunk].address + offset, size);
        Ok(())
    }

    fn headers(&self) -> NtHeaders {
        let header = &self.options.header;
        let kind = if self.options.is_dll { pe::IMAGE_FILE_DLL } else { 0 };
        NtHeaders {
            machine: pe::IMAGE_FILE_MACHINE_AMD64,
            time_date_stamp: header.timestamp,
            characteristics: pe::IMAGE_FILE_EXECUTABLE_IMAGE | pe::IMAGE_FILE_LARGE_ADDRESS_AWARE | kind,
            // Tools that know MinGW's conventions recognize them by GNU ld's version.
            major_linker_version: 2,
            minor_linker_version: 40,
            address_of_entry_point: self.entry.and_then(|entry| self.relative_address(entry)).unwrap_or(0),
            image_base: self.image_base(),
            major_operating_system_version: header.system_version[0],
            minor_operating_system_version: header.system_version[1],
            major_image_version: header.image_version[0],
            minor_image_version: header.image_version[1],
            major_subsystem_version: header.subsystem_version[0],
            minor_subsystem_version: header.subsystem_version[1],
            subsystem: header.subsystem.unwrap_or(pe::IMAGE_SUBSYSTEM_WINDOWS_CUI),
            dll_characteristics: header.dll_characteristics,
            size_of_stack_reserve: header.stack[0],
            size_of_stack_commit: header.stack[1],
            size_of_heap_reserve: header.heap[0],
            size_of_heap_commit: header.heap[1],
        }
    }

    fn write_section(&self, section: &Section, sections: &[Section], image: &mut [u8]) -> Result<()> {
        let bytes = &mut image[section.file_offset as usize..][..section.data_size as usize];
        if section.name == b".text" {
            bytes.fill(BREAKPOINT);
        }
        for id in section.chunks.iter().filter(|id| !self[**id].data.is_empty()) {
            let chunk = &self[*id];
            let copy = &mut bytes[(chunk.address - section.address) as usize..][..chunk.data.len()];
            copy.copy_from_slice(&chunk.data);
            self.relocate(*id, sections, copy)?;
        }
        if section.name == b".pdata" {
            // The system finds a function's entry by binary search.
            let (entries, _) = bytes.as_chunks_mut::<12>();
            entries.sort_by_key(|entry| u32::from_le_bytes([entry[0], entry[1], entry[2], entry[3]]));
        }
        Ok(())
    }

    /// The loader aligns each thread's block as the last field of the TLS directory says.
    fn set_thread_local_alignment(&self, sections: &[Section], image: &mut [u8]) -> Option<()> {
        let alignment = sections.iter().find(|section| section.name == b".tls")?.alignment;
        let directory = self.placed(b"_tls_used")?;
        let section = sections.get(usize::from(self[self.chunk_of(directory)?].section).checked_sub(1)?)?;
        let offset = self.relative_address(directory)?.checked_sub(section.address)? as usize;
        let bytes = image[section.file_offset as usize..][..section.data_size as usize].get_mut(offset..)?;
        let (directory, _) = pod::from_bytes_mut::<pe::ImageTlsDirectory64>(bytes).ok()?;
        directory.characteristics.set(LE, (alignment.trailing_zeros() + 1) * pe::IMAGE_SCN_ALIGN_1BYTES);
        Some(())
    }

    /// The table that debuggers and disassemblers name addresses by.
    fn append_symbols(&self, sections: &[Section], mut strings: Strings, file_header: usize, image: &mut Vec<u8>) {
        let start = image.len();
        for symbol in self.symbols.iter().filter(|_| !self.options.strip_symbols) {
            let Definition::At { chunk, offset } = symbol.definition else { continue };
            let chunk = &self[chunk];
            if chunk.section == 0 || symbol.is_auto_imported || matches!(symbol.name, [] | [b'.', ..]) {
                continue;
            }
            let name =
                short_name(symbol.name).unwrap_or_else(|| (u64::from(strings.add(symbol.name)) << 32).to_le_bytes());
            let section = &sections[usize::from(chunk.section) - 1];
            image.extend(pod::bytes_of(&pe::ImageSymbol {
                name,
                value: U32::new(LE, (chunk.address - section.address).wrapping_add(offset)),
                section_number: U16::new(LE, chunk.section),
                typ: U16::new(
                    LE,
                    if chunk.is_code() { pe::IMAGE_SYM_DTYPE_FUNCTION << pe::IMAGE_SYM_DTYPE_SHIFT } else { 0 },
                ),
                storage_class: if symbol.is_global { pe::IMAGE_SYM_CLASS_EXTERNAL } else { pe::IMAGE_SYM_CLASS_STATIC },
                number_of_aux_symbols: 0,
            }));
        }
        let count = (image.len() - start) / pe::IMAGE_SIZEOF_SYMBOL;
        if count == 0 && strings.0.len() == 4 {
            return;
        }
        image.extend((strings.0.len() as u32).to_le_bytes());
        image.extend(&strings.0[4..]);
        let (header, _) =
            pod::from_bytes_mut::<pe::ImageFileHeader>(&mut image[file_header..]).expect("it was written");
        header.pointer_to_symbol_table.set(LE, start as u32);
        header.number_of_symbols.set(LE, count as u32);
    }
}

fn short_name(name: &[u8]) -> Option<[u8; 8]> {
    let mut padded = [0; 8];
    padded.get_mut(..name.len())?.copy_from_slice(name);
    Some(padded)
}

/// The loader sees only eight bytes of a name, so only debug sections have longer ones.
fn header_name(section: &Section, strings: &mut Strings) -> [u8; 8] {
    let name =
        if section.is_debug { format!("/{}", strings.add(section.name)).into_bytes() } else { section.name.to_vec() };
    short_name(&name[..name.len().min(8)]).expect("it is cut to size")
}
