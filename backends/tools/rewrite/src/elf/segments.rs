//! The segments of a linked file. They stay where they are, and shrink to the sections that are left.

use super::{File, FileHeader, SectionHeader, Segment, has_flag};
use crate::model::{Contents, DAMAGED, Section};
use anyhow::{Context, Result, ensure};
use object::read::elf::{FileHeader as _, ProgramHeader as _, SectionHeader as _};
use object::{LittleEndian as LE, elf, pod};

impl File<'_> {
    /// After this, no sum of a start and a size overflows.
    pub(super) fn check_ranges(&self) -> Result<()> {
        for segment in self.segments {
            ensure!(segment.p_filesz(LE) == 0 || segment.data(LE, self.data).is_ok(), DAMAGED);
            segment.p_vaddr(LE).checked_add(segment.p_memsz(LE)).context(DAMAGED)?;
        }
        for section in self.sections {
            section.sh_addr(LE).max(section.sh_offset(LE)).checked_add(section.sh_size(LE)).context(DAMAGED)?;
        }
        ensure!(self.segments.len() < elf::PN_XNUM.into(), "it has too many segments");
        Ok(())
    }

    /// `None` for a section that can move in the file.
    pub(super) fn load_address(&self, section: &SectionHeader) -> Option<u64> {
        let is_loaded = |segment: &&Segment| matches!(segment.p_type(LE), elf::PT_LOAD | elf::PT_TLS);
        let mut holders = self.segments.iter().filter(is_loaded).filter(|segment| holds(segment, section));
        let segment = holders.next()?;
        Some(segment.p_paddr(LE).wrapping_add(section.sh_addr(LE) - segment.p_vaddr(LE)))
    }

    fn headers_end(&self) -> u64 {
        let table_end = self.header.e_phoff(LE).saturating_add(size_of_val(self.segments) as u64);
        if self.segments.is_empty() {
            size_of::<FileHeader>() as u64
        } else {
            table_end.max(size_of::<FileHeader>() as u64)
        }
    }

    pub(super) fn shrunk_segments(&self, contents: &Contents) -> Vec<Segment> {
        self.segments.iter().map(|segment| self.shrink(segment, contents)).collect()
    }

    fn shrink(&self, old: &Segment, contents: &Contents) -> Segment {
        let sections = self.sections.iter().zip(&contents.sections);
        let members: Vec<(&SectionHeader, &Section)> =
            sections.filter(|(header, _)| header.sh_size(LE) > 0 && holds(old, header)).collect();
        let has_lost_section = members.iter().any(|(_, section)| section.is_removed);
        let has_lost_bytes = members.iter().any(|(header, section)| in_file(header) && !section.has_contents());
        if !has_lost_section && !has_lost_bytes {
            return *old;
        }
        let kept = members.iter().filter(|(_, section)| !section.is_removed);
        let holds_headers = old.p_type(LE) == elf::PT_LOAD && covers(old, self.header.e_phoff(LE), 1);
        let first_address = kept.clone().map(|(header, _)| header.sh_addr(LE)).min();
        if first_address.is_none() && !holds_headers {
            return unused_segment();
        }
        let mut segment = *old;
        let file_ends = kept.clone().filter(|(header, section)| in_file(header) && section.has_contents());
        let file_ends = file_ends.map(|(header, _)| header.sh_offset(LE) + header.sh_size(LE));
        let file_end = file_ends.fold(if holds_headers { self.headers_end() } else { 0 }, u64::max);
        // The range that becomes read-only ends with its page, and not with a section.
        if has_lost_section && old.p_type(LE) != elf::PT_GNU_RELRO {
            let start = first_address.filter(|_| !holds_headers).unwrap_or(old.p_vaddr(LE));
            for field in [&mut segment.p_offset, &mut segment.p_vaddr, &mut segment.p_paddr] {
                field.set(LE, field.get(LE).wrapping_add(start - old.p_vaddr(LE)));
            }
            let sizes = kept.map(|(header, _)| header.sh_addr(LE) + header.sh_size(LE) - start);
            let size = sizes.fold(file_end.saturating_sub(segment.p_offset(LE)), u64::max);
            segment.p_memsz.set(LE, size);
        }
        segment.p_filesz.set(LE, file_end.saturating_sub(segment.p_offset(LE)));
        if segment.p_filesz(LE) == 0 {
            segment.p_offset.set(LE, segment.p_offset(LE) % old.p_align(LE).max(1));
        }
        segment
    }

    /// The start of the output: all that the segments load, with zeros in the place of every section.
    pub(super) fn loaded_bytes(&self, segments: &[Segment], contents: &Contents) -> Vec<u8> {
        let mut bytes = vec![0; self.headers_end() as usize];
        for segment in segments.iter().filter(|segment| segment.p_type(LE) == elf::PT_LOAD) {
            write_at(&mut bytes, segment.p_offset(LE), segment.data(LE, self.data).unwrap_or_default());
        }
        for (header, _) in self.sections.iter().zip(&contents.sections).filter(|(_, section)| section.room.is_some()) {
            let (start, size) = header.file_range(LE).unwrap_or_default();
            bytes.iter_mut().skip(start as usize).take(size as usize).for_each(|byte| *byte = 0);
        }
        bytes
    }

    /// Makes a segment that is not loaded, such as RISC-V's attributes, follow its section. `offsets` are by old index.
    pub(super) fn follow_moved_sections(&self, segments: &mut [Segment], contents: &Contents, offsets: &[u64]) {
        for segment in segments.iter_mut().filter(|segment| segment.p_type(LE) != elf::PT_LOAD) {
            let is_held = |index: &usize| {
                let Some((start, size)) = self.sections[*index].file_range(LE) else { return false };
                contents.sections[*index].room.is_none() && size > 0 && covers(segment, start, size)
            };
            let held: Vec<usize> = (1..self.sections.len()).filter(is_held).collect();
            let kept = held.iter().filter(|index| contents.sections[**index].is_written());
            let start = kept.clone().map(|index| offsets[*index]).min();
            let end = kept.map(|index| offsets[*index] + contents.sections[*index].data.len() as u64).max();
            if let Some((start, end)) = start.zip(end) {
                segment.p_offset.set(LE, start);
                segment.p_filesz.set(LE, end - start);
            } else if !held.is_empty() {
                *segment = unused_segment();
            }
        }
    }
}

pub(super) fn write_at(bytes: &mut Vec<u8>, offset: u64, data: &[u8]) {
    if !data.is_empty() {
        let range = offset as usize..offset as usize + data.len();
        bytes.resize(bytes.len().max(range.end), 0);
        bytes[range].copy_from_slice(data);
    }
}

fn unused_segment() -> Segment {
    *pod::from_bytes(&[0; size_of::<Segment>()]).expect("any bytes are a segment").0
}

fn in_file(section: &SectionHeader) -> bool {
    section.sh_type(LE) != elf::SHT_NOBITS
}

fn covers(segment: &Segment, offset: u64, size: u64) -> bool {
    offset >= segment.p_offset(LE) && offset.saturating_add(size) <= segment.p_offset(LE) + segment.p_filesz(LE)
}

fn holds(segment: &Segment, section: &SectionHeader) -> bool {
    let (address, size) = (section.sh_addr(LE), section.sh_size(LE));
    let in_memory = address >= segment.p_vaddr(LE) && address + size <= segment.p_vaddr(LE) + segment.p_memsz(LE);
    // Thread-local zeros take no room outside their own segment, where others share their addresses.
    let is_thread_local = has_flag(section, elf::SHF_TLS);
    let is_of_its_kind =
        if segment.p_type(LE) == elf::PT_TLS { is_thread_local } else { in_file(section) || !is_thread_local };
    let has_its_bytes = !in_file(section) || size == 0 || covers(segment, section.sh_offset(LE), size);
    has_flag(section, elf::SHF_ALLOC) && in_memory && is_of_its_kind && has_its_bytes
}
