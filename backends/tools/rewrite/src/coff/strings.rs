//! COFF's table of strings.

use anyhow::{Context, Result};

/// The names that are longer than eight bytes.
#[derive(Default)]
pub(super) struct Strings(Vec<u8>);

impl Strings {
    pub fn section_name(&mut self, name: &[u8]) -> Result<[u8; 8]> {
        if let Some(field) = short_name(name) {
            return Ok(field);
        }
        short_name(format!("/{}", self.add(name)).as_bytes()).context("the names of its sections are too long")
    }

    pub fn symbol_name(&mut self, name: &[u8]) -> [u8; 8] {
        short_name(name).unwrap_or_else(|| (u64::from(self.add(name)) << 32).to_le_bytes())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The table begins with its length, and offsets count that field too.
    fn length(&self) -> u32 {
        (self.0.len() + 4) as u32
    }

    fn add(&mut self, name: &[u8]) -> u32 {
        let offset = self.length();
        self.0.extend(name);
        self.0.push(0);
        offset
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        out.extend(self.length().to_le_bytes());
        out.extend(&self.0);
    }
}

fn short_name(name: &[u8]) -> Option<[u8; 8]> {
    let mut field = [0; 8];
    field.get_mut(..name.len())?.copy_from_slice(name);
    Some(field)
}
