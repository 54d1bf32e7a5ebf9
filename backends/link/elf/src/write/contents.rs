//! Copying the sections into the image, and relocating them there.

use crate::layout::Output;
use crate::model::{EXECUTABLE, Link, OutputId, SectionId};
use anyhow::{Context, Result};
use gantry_link_core::messages::text;
use rayon::prelude::*;

/// Less than this is written sooner than another thread could start.
const SMALLEST_SHARED_WORK: usize = 1 << 20;

impl Link<'_> {
    /// `places` has the offset of each output section in the image.
    pub(super) fn write_contents(&mut self, image: &mut [u8], mut places: Vec<(u64, OutputId)>) -> Result<()> {
        let is_large = image.len() >= SMALLEST_SHARED_WORK;
        places.retain(|(_, id)| self.outputs[*id].has_contents() && self.outputs[*id].size > 0);
        places.sort();
        let mut jobs: Vec<(SectionId, &mut [u8])> = Vec::new();
        let mut rest = Remainder { bytes: image, start: 0 };
        for (offset, id) in places {
            let output = &self.outputs[id];
            let overlap = || format!("the section {} overlaps another in the file", text(output.name));
            let bytes = rest.take(offset, output.size).with_context(overlap)?;
            self.fill_gaps(output, bytes);
            let mut rest = Remainder { bytes, start: output.address };
            for &member in &output.members {
                let section = &self.sections[member];
                jobs.push((member, rest.take(section.address, section.size).with_context(overlap)?));
            }
        }
        let write = |(id, bytes): (SectionId, &mut [u8])| {
            match &self.sections[id].data[..] {
                [] => bytes.fill(0),
                data => bytes.copy_from_slice(data),
            }
            if self.options.is_partial() { Vec::new() } else { self.relocate(id, bytes) }
        };
        let faults = match is_large {
            true => jobs.into_par_iter().flat_map_iter(write).collect(),
            false => jobs.into_iter().flat_map(write).collect(),
        };
        self.report_faults(faults)
    }

    fn fill_gaps(&self, output: &Output, bytes: &mut [u8]) {
        if output.has(EXECUTABLE) {
            let mut end = output.address;
            let members = output.members.iter().map(|id| (self.sections[*id].address, self.sections[*id].size));
            for (start, size) in members.chain([(output.end(), 0)]) {
                let fill = self.options.machine.code_fill();
                let gap = &mut bytes[(end - output.address) as usize..(start - output.address) as usize];
                // Whole instructions lead up to the next section.
                let odd = gap.len() % fill.len();
                repeat(fill, &mut gap[odd..]);
                end = start + size;
            }
        }
        for patch in &output.patches {
            repeat(&patch.pattern, &mut bytes[patch.offset as usize..][..patch.size as usize]);
        }
    }
}

fn repeat(pattern: &[u8], bytes: &mut [u8]) {
    bytes.iter_mut().zip(pattern.iter().cycle()).for_each(|(byte, value)| *byte = *value);
}

/// The part of a buffer that has not been handed out, and the position of its first byte.
struct Remainder<'b> {
    bytes: &'b mut [u8],
    start: u64,
}

impl<'b> Remainder<'b> {
    fn take(&mut self, start: u64, size: u64) -> Option<&'b mut [u8]> {
        self.bytes.split_off_mut(..start.checked_sub(self.start)? as usize)?;
        self.start = start + size;
        self.bytes.split_off_mut(..size as usize)
    }
}
