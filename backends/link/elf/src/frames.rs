//! `.eh_frame`. Its records are joined in one section, without those of dropped functions and with each common part
//! (CIE) once. `.eh_frame_hdr` lists them by address. A record's relocation says which code it describes, so no
//! encoding need be understood.

use crate::bytes::{Append, set_u32, u32_at};
use crate::machine::Code;
use crate::made::Made;
use crate::model::{Link, Relocation, Section, SectionId, State, SymbolId};
use crate::moves::{Move, Moves, Piece};
use anyhow::{Context, Result};
use gantry_link_core::messages::damaged;
use gantry_targets::Architecture;
use object::elf;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// After the length and the distance back to the CIE.
const CODE_FIELD: usize = 8;

pub(crate) struct FrameSection {
    pub id: SectionId,
    pub frames: Vec<Frame>,
}

/// The description of one function (FDE).
pub(crate) struct Frame {
    pub code: SectionId,
    own: Record,
    common: Record,
}

#[derive(Clone)]
struct Record {
    bytes: Range<usize>,
    relocations: Range<usize>,
}

#[derive(Default)]
pub(crate) struct FrameIndex {
    host: Option<SectionId>,
    /// The offset of each description, and the index of the relocation that gives its code's address.
    entries: Vec<(u64, usize)>,
}

impl Frame {
    /// They lead to the function's exception table and its personality routine.
    pub fn relocations<'s>(&self, section: &'s Section) -> impl Iterator<Item = &'s Relocation> + use<'s> {
        section.relocations[self.own.relocations.clone()]
            .iter()
            .chain(&section.relocations[self.common.relocations.clone()])
    }
}

impl Link<'_> {
    pub fn read_frames(&self) -> Result<Vec<FrameSection>> {
        let sections = self.live_sections().into_iter().filter(|id| self.sections[*id].name == b".eh_frame");
        let read = |id| {
            let section: &Section = &self.sections[id];
            let origin = self.objects[section.object].origin;
            let frames = self.split_frames(section).with_context(|| format!("{} (in .eh_frame)", damaged(origin)))?;
            Ok(FrameSection { id, frames })
        };
        sections.map(read).collect()
    }

    fn split_frames(&self, section: &Section) -> Option<Vec<Frame>> {
        let mut frames = Vec::new();
        let mut commons = FxHashMap::default();
        let (mut start, mut first_relocation) = (0, 0);
        while start < section.data.len() {
            let end = start + 4 + u32_at(&section.data, start)? as usize;
            let bytes = section.data.get(start..end)?;
            let later = &section.relocations[first_relocation..];
            let inside = &later[..later.iter().take_while(|relocation| relocation.offset < end as u64).count()];
            let field_end = |relocation: &Relocation| {
                relocation.offset as usize + self.options.machine.howto_of(relocation).field.size()
            };
            if inside.iter().any(|relocation| field_end(relocation) > end) {
                return None;
            }
            let record = Record { bytes: start..end, relocations: first_relocation..first_relocation + inside.len() };
            match (bytes.len(), u32_at(bytes, 4)) {
                (4, _) => {}
                (_, Some(0)) => _ = commons.insert(start, record),
                (_, distance) => {
                    let common = commons.get(&(start + 4).checked_sub(distance? as usize)?)?.clone();
                    let address = inside.first().filter(|first| first.offset as usize == start + CODE_FIELD);
                    let code = address.and_then(|address| self.symbols[address.symbol].section());
                    frames.extend(code.map(|code| Frame { code, own: record, common }));
                }
            }
            (start, first_relocation) = (end, first_relocation + inside.len());
        }
        Some(frames)
    }

    pub fn merge_frames(&mut self, sections: Vec<FrameSection>) {
        let Some(host) = sections.first().map(|first| first.id) else { return };
        let mut merged = Code::default();
        let mut commons = FxHashMap::default();
        let mut moves = Moves::default();
        for FrameSection { id, frames } in &sections {
            let section = &self.sections[*id];
            let pieces = vec![Piece { from: 0, to: merged.data.len() as u64 }];
            moves.insert(*id, Move { host, pieces, keeps_order: false });
            for frame in frames.iter().filter(|frame| self.sections[frame.code].is_live()) {
                let common = *commons
                    .entry(identity(section, &frame.common))
                    .or_insert_with(|| copy(section, &frame.common, &mut merged));
                let start = copy(section, &frame.own, &mut merged);
                set_u32(merged.data.to_mut(), start + 4, (start + 4 - common) as u32);
                if !self.describes_nothing(section, &frame.own) {
                    self.frame_index
                        .entries
                        .push((start as u64, merged.relocations.len() - frame.own.relocations.len()));
                }
            }
        }
        sections[1..].iter().for_each(|other| self.sections[other.id].state = State::Unused);
        merged.put_in(&mut self.sections[host]);
        self.frame_index.host = Some(host);
        self.follow_moves(&moves);
    }

    /// An empty function has the address of the next one, and would hide it in the index.
    fn describes_nothing(&self, section: &Section, record: &Record) -> bool {
        let relocations = &section.relocations[record.relocations.clone()];
        let size = self.options.machine.howto_of(&relocations[0]).field.size();
        let length_field = record.bytes.start + CODE_FIELD + size;
        let is_zero = section
            .data
            .get(length_field..length_field + size)
            .is_some_and(|bytes| bytes.iter().all(|byte| *byte == 0));
        is_zero && relocations.iter().all(|relocation| relocation.offset as usize != length_field)
    }

    /// Ends the records, and gives the index its size. `plt` is the symbol at the PLT's start, if there is one.
    pub fn finish_frames(&mut self, plt: Option<SymbolId>) {
        let Some(host) = self.frame_index.host else { return };
        if let Some(plt) = plt.filter(|_| !self.options.contents.omits_plt_frames) {
            match self.options.machine.0 {
                Architecture::X86_64 => self.describe_x86_64_plt(host, plt),
                // Their entries leave the stack and the return address alone.
                Architecture::Aarch64 | Architecture::Riscv64 => {}
            }
        }
        let section = &mut self.sections[host];
        section.data.to_mut().add_u32(0);
        section.size += 4;
        if self.options.contents.has_frame_index {
            self.made_mut(Made::FrameIndex).size = 12 + 8 * self.frame_index.entries.len() as u64;
        }
    }

    /// Lets a profiler or a signal's handler unwind from inside the PLT.
    fn describe_x86_64_plt(&mut self, host: SectionId, plt: SymbolId) {
        // "zR" with relative addresses; the frame is at %rsp + 8, with the return address below it.
        const COMMON: &[u8] =
            &[20, 0, 0, 0, 0, 0, 0, 0, 1, b'z', b'R', 0, 1, 0x78, 16, 1, 0x1b, 0x0c, 7, 8, 0x90, 1, 0, 0];
        // The header has one word pushed, and then two.
        const IN_HEADER: &[u8] = &[0, 0x0e, 16, 0x46, 0x0e, 24, 0x4a];
        let push_end = if self.properties.has_landing_pads { 9 } else { 11 };
        // %rsp + 8 + (((%rip & 15) >= push_end) << 3).
        let in_entries = [0x0f, 11, 0x77, 8, 0x80, 0, 0x3f, 0x1a, 0x30 + push_end, 0x2a, 0x33, 0x24, 0x22];
        let plt_size = self.made(Made::Plt).size as u32;
        let section = &mut self.sections[host];
        let data = section.data.to_mut();
        data.extend(COMMON);
        let start = data.len() as u64;
        [36, COMMON.len() as u32 + 4, 0, plt_size].into_iter().for_each(|field| data.add_u32(field));
        data.extend([IN_HEADER, &in_entries, &[0; 4]].concat());
        section.size = data.len() as u64;
        section.relocations.push(Relocation {
            offset: start + CODE_FIELD as u64,
            addend: 0,
            symbol: plt,
            kind: elf::R_X86_64_PC32,
        });
        self.frame_index.entries.push((start, section.relocations.len() - 1));
    }

    pub fn frame_index_contents(&self) -> Result<Vec<u8>> {
        // The version, and the encodings of the pointer to the records, of the count and of the table.
        const HEADER: [u8; 4] = [1, 0x1b, 0x03, 0x3b];
        let Some(host) = self.frame_index.host.map(|host| &self.sections[host]) else { return Ok(Vec::new()) };
        let base = self.made(Made::FrameIndex).address;
        let relative = |address: u64| {
            i32::try_from(address.wrapping_sub(base) as i64).ok().context("code is more than 2 GiB from .eh_frame_hdr")
        };
        let mut table = Vec::new();
        for &(offset, relocation) in &self.frame_index.entries {
            let Relocation { symbol, addend, .. } = host.relocations[relocation];
            let code = self.definition_address(&self.symbols[symbol]).wrapping_add_signed(addend);
            table.push([relative(code)?, relative(host.address + offset)?]);
        }
        table.sort_unstable();
        let mut bytes = HEADER.to_vec();
        bytes.add_u32(relative(host.address.wrapping_sub(4))? as u32);
        bytes.add_u32(table.len() as u32);
        table.into_iter().flatten().for_each(|field| bytes.add_u32(field as u32));
        Ok(bytes)
    }
}

/// What two common parts must agree on to be one.
fn identity<'s>(section: &'s Section, record: &Record) -> (&'s [u8], Vec<(u64, SymbolId, i64)>) {
    let relocations = section.relocations[record.relocations.clone()].iter();
    let references = relocations
        .map(|relocation| (relocation.offset - record.bytes.start as u64, relocation.symbol, relocation.addend));
    (&section.data[record.bytes.clone()], references.collect())
}

/// Appends the record, and returns its new offset.
fn copy(section: &Section, record: &Record, merged: &mut Code) -> usize {
    let start = merged.data.len();
    merged.data.to_mut().extend_from_slice(&section.data[record.bytes.clone()]);
    for relocation in &section.relocations[record.relocations.clone()] {
        let offset = relocation.offset - record.bytes.start as u64 + start as u64;
        merged.relocations.push(Relocation { offset, ..*relocation });
    }
    start
}
