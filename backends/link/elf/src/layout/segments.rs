//! The program headers: as `PHDRS` lists them, or as GNU ld derives them from the sections' addresses.

use super::addresses::Outcome;
use super::{Output, Plan};
use crate::bytes::align_up;
use crate::made::Made;
use crate::model::{ALLOCATED, EXECUTABLE, Link, OutputId, THREAD_LOCAL, WRITABLE};
use anyhow::{Context, Result};
use gantry_link_core::script::ProgramHeader;
use object::elf;

pub(crate) const FILE_HEADER_SIZE: u64 = 64;
pub(crate) const PROGRAM_HEADER_SIZE: u64 = 56;

#[derive(Default)]
pub(crate) struct Segment {
    pub kind: u32,
    pub flags: u32,
    /// In the order of their addresses.
    pub outputs: Vec<OutputId>,
    pub has_file_header: bool,
    pub address: u64,
    pub load_address: u64,
    pub file_size: u64,
    pub memory_size: u64,
    pub alignment: u64,
    /// Known once the file is put together.
    pub offset: u64,
}

pub(super) fn headers_size(segment_count: usize) -> u64 {
    FILE_HEADER_SIZE + PROGRAM_HEADER_SIZE * segment_count as u64
}

impl Plan<'_, '_> {
    pub(super) fn segments(&self, link: &Link, outcome: &Outcome) -> Result<Vec<Segment>> {
        let in_memory: Vec<_> =
            self.outputs().filter(|id| link.outputs[*id].is_kept && link.outputs[*id].has(ALLOCATED)).collect();
        let mut segments = match &self.script.program_headers {
            Some(headers) => self.listed_segments(link, headers, outcome, &in_memory)?,
            None => derived_segments(link, outcome, &in_memory),
        };
        let table_size = headers_size(segments.len()) - FILE_HEADER_SIZE;
        let start =
            segments.iter().find(|segment| segment.has_file_header).map(|first| (first.address, first.load_address));
        for table in segments.iter_mut().filter(|segment| segment.kind == elf::PT_PHDR) {
            let (address, load_address) = start.unwrap_or_default();
            (table.address, table.load_address) =
                (address.wrapping_add(FILE_HEADER_SIZE), load_address.wrapping_add(FILE_HEADER_SIZE));
            (table.file_size, table.memory_size, table.alignment) = (table_size, table_size, 8);
        }
        Ok(segments)
    }

    /// A section that names no segment goes where the one before it does.
    fn listed_segments(
        &self,
        link: &Link,
        headers: &[ProgramHeader],
        outcome: &Outcome,
        in_memory: &[OutputId],
    ) -> Result<Vec<Segment>> {
        let named = |id: OutputId| self.recipes[id].description.filter(|description| !description.segments.is_empty());
        let mut members = vec![Vec::new(); headers.len()];
        let mut current = self.outputs().find_map(named);
        for id in self.outputs() {
            current = named(id).or(current);
            let Some(description) = current.filter(|_| in_memory.contains(&id)) else { continue };
            for name in description.segments.iter().filter(|name| **name != "NONE") {
                let index = headers.iter().position(|header| header.name == *name);
                let index = index.with_context(|| format!("{}: PHDRS has no segment {name}", description.location))?;
                if named(id).is_some() || headers[index].kind != elf::PT_INTERP {
                    members[index].push(id);
                }
            }
        }
        let mut segments = Vec::new();
        for ((header, mut outputs), &(load_address, flags)) in headers.iter().zip(members).zip(&outcome.header_values) {
            outputs.sort_by_key(|id| link.outputs[*id].address);
            let mut segment = Segment::of(link, header.kind, outputs);
            if header.kind == elf::PT_LOAD && (header.has_file_header || header.has_program_headers) {
                segment.add_headers(link, headers.len());
            }
            segment.load_address = load_address.unwrap_or(segment.load_address);
            segment.flags = flags.map_or(segment.flags, |flags| flags as u32);
            segments.push(segment);
        }
        Ok(segments)
    }
}

impl Segment {
    fn of(link: &Link, kind: u32, outputs: Vec<OutputId>) -> Segment {
        let members =
            || outputs.iter().map(|id| &link.outputs[*id]).filter(|output| output.takes_room() || kind != elf::PT_LOAD);
        let (address, load_address) = members().next().map_or((0, 0), |first| (first.address, first.load_address));
        let size = |output: &Output| output.end().wrapping_sub(address);
        let flag = |of_section, of_segment| if members().any(|output| output.has(of_section)) { of_segment } else { 0 };
        let flags =
            elf::PF_R | flag(EXECUTABLE, elf::PF_X) | if kind == elf::PT_TLS { 0 } else { flag(WRITABLE, elf::PF_W) };
        let own_alignment = outputs.iter().map(|id| link.outputs[*id].alignment).max().unwrap_or(1);
        let alignment = match link.options.maximum_page_size() {
            _ if kind != elf::PT_LOAD || link.options.layout.is_unpaged => own_alignment,
            page_size if link.options.is_position_independent() => page_size.max(own_alignment),
            page_size => page_size,
        };
        let file_size = members().filter(|output| output.has_contents()).map(size).max().unwrap_or(0);
        let memory_size = members().map(size).max().unwrap_or(0);
        Segment {
            kind,
            flags,
            outputs,
            has_file_header: false,
            address,
            load_address,
            file_size,
            memory_size,
            alignment,
            offset: 0,
        }
    }

    /// Extends the segment down to the start of a page, with room for the headers if the addresses allow it.
    fn add_headers(&mut self, link: &Link, segment_count: usize) {
        let (size, page_size) = (headers_size(segment_count), link.options.maximum_page_size());
        let start = self.address.saturating_sub(size) / page_size * page_size;
        let growth = self.address - start;
        (self.address, self.load_address) = (start, self.load_address.wrapping_sub(growth));
        self.file_size = self.file_size.saturating_add(growth).max(size);
        self.memory_size = self.memory_size.saturating_add(growth).max(size);
        self.alignment = 1 << (self.alignment | start).trailing_zeros();
        self.has_file_header = true;
    }
}

fn derived_segments(link: &Link, outcome: &Outcome, in_memory: &[OutputId]) -> Vec<Segment> {
    let of_table = |kind, made| {
        let output = link.filled(made)?.output?;
        Some(Segment::of(link, kind, vec![output]))
    };
    let interpreter = in_memory.iter().find(|id| link.outputs[**id].name == b".interp");
    let interpreter = interpreter.map(|id| Segment::of(link, elf::PT_INTERP, vec![*id]));

    let mut others = Vec::from_iter(of_table(elf::PT_DYNAMIC, Made::Dynamic));
    let is_note = |id: &OutputId| link.outputs[*id].kind == elf::SHT_NOTE;
    let are_neighbours = |first: &OutputId, second: &OutputId| {
        let (before, after) = (&link.outputs[*first], &link.outputs[*second]);
        is_note(first) && is_note(second) && before.alignment == after.alignment && before.end() == after.address
    };
    let notes = in_memory.chunk_by(are_neighbours).filter(|run| is_note(&run[0]));
    others.extend(notes.map(|run| Segment::of(link, elf::PT_NOTE, run.to_vec())));
    let thread_local: Vec<_> = in_memory.iter().copied().filter(|id| link.outputs[*id].has(THREAD_LOCAL)).collect();
    others.extend((!thread_local.is_empty()).then(|| Segment::of(link, elf::PT_TLS, thread_local)));
    others.extend(
        of_table(elf::PT_GNU_PROPERTY, Made::Properties)
            .filter(|segment| segment.memory_size == link.made(Made::Properties).size),
    );
    others.extend(of_table(elf::PT_GNU_EH_FRAME, Made::FrameIndex));
    // GNU strip adds this one if it is missing, and then finds no room for it.
    let attributes = of_table(elf::PT_RISCV_ATTRIBUTES, Made::Attributes);
    others.extend(attributes.map(|segment| Segment { memory_size: 0, ..segment }));
    others.extend(link.properties.executable_stack.map(|is_executable| {
        let flags = elf::PF_R | elf::PF_W | if is_executable { elf::PF_X } else { 0 };
        Segment {
            kind: elf::PT_GNU_STACK,
            flags,
            memory_size: link.options.loader.stack_size,
            alignment: 16,
            ..Segment::default()
        }
    }));
    let mut loads = loads(link, in_memory);
    others.extend(relro(link, outcome, in_memory, &mut loads));

    let count = loads.len() + others.len() + 2 * usize::from(interpreter.is_some());
    if let Some(first) = loads.first_mut().filter(|_| !link.options.layout.is_unpaged) {
        let (size, lowest) = (headers_size(count), first.address.min(first.load_address));
        // If the room that the script leaves is too little, the next pass leaves more.
        let has_room = outcome.room_for_headers.is_some_and(|room| lowest >= room);
        if has_room || lowest % link.options.maximum_page_size() >= size || interpreter.is_some() && lowest >= size {
            first.add_headers(link, count);
        }
    }
    let has_table = interpreter.is_some() && loads.first().is_some_and(|first| first.has_file_header);
    let table = has_table.then(|| Segment { kind: elf::PT_PHDR, flags: elf::PF_R, ..Segment::default() });
    table.into_iter().chain(interpreter).chain(loads).chain(others).collect()
}

fn loads(link: &Link, in_memory: &[OutputId]) -> Vec<Segment> {
    let mut sorted: Vec<_> = in_memory.iter().copied().filter(|id| link.outputs[*id].takes_room()).collect();
    sorted.sort_by_key(|id| link.outputs[*id].address);
    let mut runs: Vec<(u64, Vec<OutputId>)> = Vec::new();
    for id in sorted {
        let output = &link.outputs[id];
        match runs.last_mut() {
            Some((flags, run)) if continues(link, *flags, &link.outputs[run[run.len() - 1]], output) => {
                *flags |= output.flags;
                run.push(id);
            }
            _ => runs.push((output.flags, vec![id])),
        }
    }
    runs.into_iter().map(|(_, run)| Segment::of(link, elf::PT_LOAD, run)).collect()
}

/// Whether a section joins the segment that ends with `last`, and whose sections have these flags between them.
fn continues(link: &Link, flags: u64, last: &Output, next: &Output) -> bool {
    let (options, page_size) = (link.options, link.options.maximum_page_size());
    if next.load_address.wrapping_sub(next.address) != last.load_address.wrapping_sub(last.address) {
        return false;
    }
    // A page has one set of permissions.
    if last.end().wrapping_sub(1) / page_size == next.address / page_size {
        return true;
    }
    let skips_page = next.address.saturating_sub(align_up(last.end(), page_size)) >= page_size;
    let becomes_writable = next.has(WRITABLE) && flags & WRITABLE == 0 && !options.layout.is_unpaged;
    let changes_code = options.separates_code() && (flags ^ next.flags) & EXECUTABLE != 0;
    let follows_zeros = !last.has_contents() && next.has_contents();
    !(skips_page || becomes_writable || changes_code || follows_zeros)
}

/// The part that is read-only after start-up ends with a page, which must all be mapped.
fn relro(link: &Link, outcome: &Outcome, in_memory: &[OutputId], loads: &mut [Segment]) -> Option<Segment> {
    let range = outcome.relro.clone()?;
    let is_inside = |id: &OutputId| range.contains(&link.outputs[*id].address) && link.outputs[*id].takes_room();
    let inside: Vec<_> = in_memory.iter().copied().filter(is_inside).collect();
    let last = *inside.last()?;
    // An alignment of more than a page divides it, and the loader protects only one run of pages.
    let load = loads.iter_mut().find(|load| load.outputs.contains(&last))?;
    let mut segment =
        Segment::of(link, elf::PT_GNU_RELRO, inside.into_iter().filter(|id| load.outputs.contains(id)).collect());
    load.memory_size = load.memory_size.max(range.end - load.address);
    segment.memory_size = range.end - segment.address;
    segment.file_size =
        segment.memory_size.min(load.address.saturating_add(load.file_size).saturating_sub(segment.address));
    Some(Segment { flags: elf::PF_R, alignment: 1, ..segment })
}
