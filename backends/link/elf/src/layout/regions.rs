//! The regions of `MEMORY`.

use super::Output;
use crate::model::{ALLOCATED, EXECUTABLE, WRITABLE};

pub(crate) struct Region<'a> {
    pub name: &'a str,
    pub attributes: &'a str,
    pub origin: u64,
    pub length: u64,
    /// The first address that is free.
    pub next: u64,
    /// How far the last section in it is loaded from where it runs, and the region that it is loaded in.
    pub(super) load_distance: u64,
    pub(super) load_region: Option<usize>,
}

impl Region<'_> {
    /// Whether its attributes invite a section that names no region. Those after `!` forbid.
    pub(super) fn invites(&self, output: &Output) -> bool {
        let has = |attribute: char| match attribute.to_ascii_lowercase() {
            'r' => !output.has(WRITABLE),
            'w' => output.has(WRITABLE),
            'x' => output.has(EXECUTABLE),
            'a' => output.has(ALLOCATED),
            'i' | 'l' => output.has_contents(),
            _ => false,
        };
        let lists = self.attributes.split('!');
        lists.clone().step_by(2).any(|list| list.chars().any(has))
            && !lists.skip(1).step_by(2).any(|list| list.chars().any(has))
    }

    /// Takes the addresses for a section, and says what is wrong with them.
    pub(super) fn take(&mut self, name: &str, start: u64, size: u64) -> Option<String> {
        self.next = start.wrapping_add(size);
        let Some(offset) = start.checked_sub(self.origin) else {
            return Some(format!("the section {name} at {start:#x} is not in the region {}", self.name));
        };
        let excess = offset.saturating_add(size).saturating_sub(self.length);
        (excess > 0).then(|| format!("the section {name} overflows the region {} by {excess} bytes", self.name))
    }
}
