//! Putting the file together.

mod contents;
mod headers;
mod kept_relocations;
mod symbol_table;

pub(crate) use symbol_table::SymbolEntry;

use crate::bytes::StringTable;
use crate::compression::compress;
use crate::layout::{FILE_HEADER_SIZE, PROGRAM_HEADER_SIZE, Plan};
use crate::made::Made;
use crate::model::{ALLOCATED, Link, OutputId};
use crate::notes::NOTE_HEADER_SIZE;
use crate::options::BuildId;
use anyhow::{Context, Result, ensure};
use cranelift_entity::SecondaryMap;
use object::elf;
use twox_hash::XxHash3_128;

/// More padding than this comes from a mistaken script or a damaged object, and would only fill the disk.
const MOST_PADDING: u64 = 1 << 32;
const SECTION_HEADER_SIZE: u64 = 64;

/// An entry of the table of section headers, and where its contents come from.
#[derive(Default)]
struct FileSection {
    name: Vec<u8>,
    kind: u32,
    flags: u64,
    address: u64,
    offset: u64,
    size: u64,
    link: u32,
    info: u32,
    alignment: u64,
    entry_size: u64,
    /// `None` if `bytes` holds the contents.
    output: Option<OutputId>,
    bytes: Vec<u8>,
}

impl FileSection {
    fn table(name: &[u8], kind: u32, entry_size: u64, bytes: Vec<u8>) -> FileSection {
        let (size, alignment) = (bytes.len() as u64, entry_size.clamp(1, 8));
        FileSection { name: name.to_vec(), kind, size, alignment, entry_size, bytes, ..FileSection::default() }
    }
}

impl Link<'_> {
    pub fn write(&mut self, plan: &Plan) -> Result<Vec<u8>> {
        let mut outputs: Vec<_> = plan.outputs().filter(|id| self.outputs[*id].is_kept).collect();
        if !self.options.is_partial() {
            outputs.sort_by_key(|id| !self.outputs[*id].has(ALLOCATED));
        }
        let groups = self.kept_groups();
        // The headers are the null one, the groups, each output section and then its relocations, and the tables.
        let mut index = 1 + groups.len() as u32;
        for &id in &outputs {
            self.outputs[id].index = index;
            index += 1 + u32::from(self.has_kept_relocations(id));
        }
        if !self.options.is_partial() {
            ensure!(
                index < elf::SHN_LORESERVE.into() || !self.is_dynamic(),
                "a dynamic file cannot have {index} sections"
            );
            self.fill_tables();
            self.fill_dynamic_tables();
            if self.filled(Made::FrameIndex).is_some() {
                self.fill(Made::FrameIndex, self.frame_index_contents()?);
            }
        }
        let script_format =
            plan.script.output_format.map(|format| self.options.machine.is_raw_format(format)).transpose()?;
        if self.options.contents.is_raw || script_format == Some(true) {
            return self.raw_image(&outputs);
        }

        let symbols = self.symbol_table(&outputs, index)?;
        let mut sections = vec![FileSection::default()];
        sections.extend(groups.into_iter().map(|group| self.group_section(group, &symbols)));
        for id in outputs {
            sections.push(self.file_section(id, &symbols));
            sections.extend(self.has_kept_relocations(id).then(|| self.relocation_section(id, &symbols)));
        }
        sections.extend(symbols.into_sections());
        self.compress_debug_sections(&mut sections)?;
        self.elf_image(sections)
    }

    fn compress_debug_sections(&mut self, sections: &mut [FileSection]) -> Result<()> {
        let Some(format) = self.options.contents.debug_compression else { return Ok(()) };
        for section in
            sections.iter_mut().filter(|section| section.name.starts_with(b".debug_") && section.flags & ALLOCATED == 0)
        {
            let Some(output) = section.output.filter(|_| section.kind != elf::SHT_NOBITS) else { continue };
            let mut plain = self.zeros(section.size)?;
            self.write_contents(&mut plain, vec![(0, output)])?;
            let packed = compress(format, &plain, section.alignment)?;
            if packed.len() < plain.len() {
                (section.flags, section.alignment) = (section.flags | u64::from(elf::SHF_COMPRESSED), 8);
                (section.size, section.output, section.bytes) = (packed.len() as u64, None, packed);
            }
        }
        Ok(())
    }

    fn elf_image(&mut self, mut sections: Vec<FileSection>) -> Result<Vec<u8>> {
        let mut names = StringTable::default();
        let mut name_offsets: Vec<_> = sections.iter().map(|section| names.add(&[&section.name])).collect();
        name_offsets.push(names.add(&[b".shstrtab"]));
        sections.push(FileSection::table(b".shstrtab", elf::SHT_STRTAB, 0, names.bytes));

        let table_offset = self.assign_offsets(&mut sections).context(TOO_LARGE)?;
        let mut image = self.zeros(table_offset.saturating_add(SECTION_HEADER_SIZE * sections.len() as u64))?;
        let mut put = |offset: u64, bytes: &[u8]| image[offset as usize..][..bytes.len()].copy_from_slice(bytes);
        put(0, &self.file_and_program_headers(&sections, table_offset));
        put(table_offset, &headers::section_headers(&sections, &name_offsets));
        sections
            .iter()
            .filter(|section| section.output.is_none())
            .for_each(|section| put(section.offset, &section.bytes));
        let places = sections.iter().filter_map(|section| Some((section.offset, section.output?)));
        self.write_contents(&mut image, places.collect())?;

        if let Some(BuildId::Hash(size)) = self.options.contents.build_id
            && let Some(note) = self.filled(Made::BuildId)
            && let Some(output) = note.output.map(|id| &self.outputs[id]).filter(|output| output.has_contents())
        {
            let hash = XxHash3_128::oneshot(&image).to_le_bytes();
            let longer = [hash, XxHash3_128::oneshot(&hash).to_le_bytes()].concat();
            let offset = sections[output.index as usize].offset + (note.address - output.address);
            image[offset as usize + NOTE_HEADER_SIZE..][..size].copy_from_slice(&longer[..size]);
        }
        Ok(image)
    }

    /// Loaded sections come first, each segment at an offset that agrees with its address. Returns where they all end.
    fn assign_offsets(&mut self, sections: &mut [FileSection]) -> Option<u64> {
        let mut end = FILE_HEADER_SIZE + PROGRAM_HEADER_SIZE * self.segments.len() as u64;
        let mut offsets: SecondaryMap<OutputId, Option<u64>> = SecondaryMap::new();
        for segment in self.segments.iter_mut().filter(|segment| segment.kind == elf::PT_LOAD) {
            let padding = segment.address.wrapping_sub(end) % segment.alignment;
            segment.offset = match segment.file_size {
                _ if segment.has_file_header => 0,
                0 => segment.address % segment.alignment,
                _ => end.checked_add(padding)?,
            };
            for id in segment.outputs.iter().filter(|id| self.outputs[**id].takes_room()) {
                let inside = (self.outputs[*id].address - segment.address).min(segment.file_size);
                offsets[*id] = Some(segment.offset.checked_add(inside)?);
            }
            if segment.file_size > 0 {
                end = end.max(segment.offset.checked_add(segment.file_size)?);
            }
        }
        for section in &mut sections[1..] {
            let placed = section.output.and_then(|id| offsets[id]);
            section.offset = match placed {
                Some(offset) => offset,
                None if section.kind == elf::SHT_NOBITS => self.offset_near(section.address).unwrap_or(end),
                None => end.checked_next_multiple_of(section.alignment.clamp(1, 4096))?,
            };
            if placed.is_none() && section.kind != elf::SHT_NOBITS {
                end = section.offset.checked_add(section.size)?;
            }
        }
        for segment in self.segments.iter_mut().filter(|segment| segment.kind != elf::PT_LOAD) {
            let first = segment.outputs.first().map(|id| sections[self.outputs[*id].index as usize].offset);
            segment.offset = if segment.kind == elf::PT_PHDR { FILE_HEADER_SIZE } else { first.unwrap_or(0) };
        }
        end.checked_next_multiple_of(8)
    }

    /// Where an address would be in the file, for zeroed thread-local variables, which no segment loads.
    fn offset_near(&self, address: u64) -> Option<u64> {
        let loads = self.segments.iter().filter(|segment| segment.kind == elf::PT_LOAD);
        let distance = |start: u64, size: u64| {
            start.saturating_sub(address).max(address.saturating_sub(start.saturating_add(size)))
        };
        let nearest = loads.min_by_key(|segment| distance(segment.address, segment.memory_size))?;
        nearest.offset.checked_add_signed(address.wrapping_sub(nearest.address) as i64)
    }

    /// `--oformat binary`: memory as it is loaded, from the lowest section on.
    fn raw_image(&mut self, outputs: &[OutputId]) -> Result<Vec<u8>> {
        let loaded = || {
            outputs
                .iter()
                .map(|id| (*id, &self.outputs[*id]))
                .filter(|(_, output)| output.has(ALLOCATED) && output.has_contents())
        };
        let start = loaded().map(|(_, output)| output.load_address).min().unwrap_or(0);
        let size =
            loaded().map(|(_, output)| (output.load_address - start).saturating_add(output.size)).max().unwrap_or(0);
        let places = loaded().map(|(id, output)| (output.load_address - start, id)).collect();
        let mut image = self.zeros(size)?;
        self.write_contents(&mut image, places)?;
        Ok(image)
    }

    fn zeros(&self, size: u64) -> Result<Vec<u8>> {
        let contents: u64 =
            self.sections.values().map(|section| (section.data.len() + 24 * section.relocations.len()) as u64).sum();
        ensure!(size.saturating_sub(contents) < MOST_PADDING, TOO_LARGE);
        let mut bytes = Vec::new();
        bytes
            .try_reserve_exact(size as usize)
            .ok()
            .with_context(|| format!("there is no memory for an output of {size} bytes"))?;
        bytes.resize(size as usize, 0);
        Ok(bytes)
    }
}

const TOO_LARGE: &str =
    "the output would hold more than 4 GiB of padding; look for a huge section or a distant address";
