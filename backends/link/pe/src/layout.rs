//! Gathering the live chunks into output sections, in order.

use crate::model::{Chunk, ChunkId, Edge, Linker, READ_ONLY};
use crate::scripts::Neighbour;
use anyhow::{Context, Result};
use object::pe;
use rustc_hash::FxHashMap;

/// The sections that come first, in this order. `.text.hot` and the like join them.
const STANDARD: &[&[u8]] =
    &[b".text", b".data", b".rdata", b".pdata", b".xdata", b".bss", b".edata", b".idata", b".CRT", b".tls", b".rsrc"];
/// Arrays of pointers, which must have no gaps. They end `.rdata`.
const POINTER_LISTS: &[&[u8]] = &[b".ctors", b".dtors"];

const CONTENTS: u32 = pe::IMAGE_SCN_CNT_CODE | pe::IMAGE_SCN_CNT_INITIALIZED_DATA;
const IMAGE_FLAGS: u32 =
    CONTENTS | pe::IMAGE_SCN_MEM_SHARED | pe::IMAGE_SCN_MEM_EXECUTE | pe::IMAGE_SCN_MEM_READ | pe::IMAGE_SCN_MEM_WRITE;
/// Relative addresses are signed where code uses them.
const LARGEST_IMAGE: u32 = i32::MAX as u32 - 0x10_0000;

#[derive(Default)]
pub(crate) struct Section<'a> {
    pub name: &'a [u8],
    pub chunks: Vec<ChunkId>,
    pub characteristics: u32,
    pub alignment: u32,
    pub size: u32,
    /// How much of it the file holds; the rest is zeros.
    pub data_size: u32,
    pub is_debug: bool,
    pub address: u32,
    pub file_offset: u32,
}

impl<'a> Linker<'a> {
    /// Leaves each chunk's offset in its section as its address.
    pub fn gather_sections(&mut self) -> Result<Vec<Section<'a>>> {
        // Thread-local offsets count from the section's start, and the system copies from this symbol on.
        if let Some(start) = self.placed(b"_tls_start").and_then(|symbol| self.chunk_of(symbol)) {
            self[start].edge = Edge::First;
        }
        let mut sections: Vec<Section> = STANDARD.iter().map(|name| Section { name, ..Section::default() }).collect();
        let mut indices: FxHashMap<&[u8], usize> = STANDARD.iter().copied().zip(0..).collect();
        for id in self.chunk_ids().filter(|id| self[*id].is_live) {
            let name = output_name(self[id].name);
            let index = *indices.entry(name).or_insert_with(|| {
                sections.push(Section { name, is_debug: self[id].is_debug(), ..Section::default() });
                sections.len() - 1
            });
            sections[index].chunks.push(id);
        }
        self.neighbours.iter().for_each(|neighbour| place_beside(&mut sections, neighbour));
        sections.sort_by_key(|section| section.is_debug);
        let mut total: u32 = 0;
        for section in &mut sections {
            section.chunks.sort_by_cached_key(|id| (self.order(&self[*id]), self.place_of(*id)));
            let fitted = self
                .fill(section)
                .and_then(|()| total.checked_add(section.size)?.checked_add(section.alignment.max(0x1000)));
            total = fitted
                .filter(|total| *total < LARGEST_IMAGE)
                .context("the program is larger than the 2 GB that PE allows")?;
        }
        Ok(sections)
    }

    /// Within a section, pieces go by what follows `$`, and otherwise stay in the order of loading.
    fn order(&self, chunk: &Chunk<'a>) -> impl Ord + use<'a> {
        let list = pointer_list(chunk.name);
        let is_sorted = list.is_some() || chunk.name.contains(&b'$');
        let object = Some(&self[chunk.object]).filter(|_| chunk.name.starts_with(b".idata"));
        (list, chunk.edge, is_sorted.then_some(chunk.name), object.map(|object| (object.group, object.origin.member)))
    }

    fn fill(&mut self, section: &mut Section) -> Option<()> {
        for id in &section.chunks {
            let chunk = &mut self[*id];
            let (alignment, flags) = match chunk.name {
                name if pointer_list(name).is_some() => (8, READ_ONLY),
                b".idata$4" | b".idata$5" => (8, chunk.characteristics),
                b".idata$2" | b".idata$3" => (4, chunk.characteristics),
                _ if section.is_debug => (1, READ_ONLY),
                _ => (chunk.alignment, chunk.characteristics),
            };
            chunk.address = section.size.checked_next_multiple_of(alignment)?;
            section.size = chunk.address.checked_add(chunk.size)?;
            section.alignment = section.alignment.max(alignment);
            section.characteristics |= flags & IMAGE_FLAGS;
            if !chunk.data.is_empty() {
                section.data_size = section.size;
            }
        }
        if section.characteristics & CONTENTS == 0 {
            let has_data = section.data_size > 0;
            section.characteristics |= if has_data { READ_ONLY } else { pe::IMAGE_SCN_CNT_UNINITIALIZED_DATA };
        }
        if section.is_debug {
            section.characteristics |= pe::IMAGE_SCN_MEM_DISCARDABLE;
        }
        for change in self.section_changes.iter().filter(|change| change.name.as_bytes() == section.name) {
            section.characteristics = section.characteristics & !change.removed | change.added;
        }
        Some(())
    }
}

/// A section stays where it is if the image lacks the other.
fn place_beside(sections: &mut Vec<Section>, neighbour: &Neighbour) {
    let position = |name: &str| sections.iter().position(|section| section.name == name.as_bytes());
    if let (Some(own), Some(other)) = (position(neighbour.section), position(neighbour.other)) {
        let section = sections.remove(own);
        let other = if other > own { other - 1 } else { other };
        sections.insert(sections.len().min(other + usize::from(neighbour.is_after)), section);
    }
}

pub(crate) fn is_standard(chunk_name: &[u8]) -> bool {
    STANDARD.contains(&output_name(chunk_name))
}

fn pointer_list(name: &[u8]) -> Option<usize> {
    POINTER_LISTS.iter().position(|list| name.starts_with(list))
}

fn output_name(name: &[u8]) -> &[u8] {
    if pointer_list(name).is_some() || name.starts_with(b".rodata") {
        return b".rdata";
    }
    let joins = |standard: &&&[u8]| name.strip_prefix(**standard).is_some_and(|rest| rest.starts_with(b"."));
    STANDARD.iter().find(joins).copied().unwrap_or_else(|| name.split(|byte| *byte == b'$').next().unwrap_or(name))
}
