//! Merging what RISC-V objects say of their ABI and of the extensions that they use.

use crate::bytes::{Append, take_leb128, take_string, u32_at};
use crate::made::Made;
use crate::model::{EXECUTABLE, Link};
use anyhow::{Context, Result, ensure};
use gantry_link_core::messages::damaged;
use object::elf;
use std::collections::BTreeMap;

const FILE_TAG: u8 = 1;
const STACK_ALIGNMENT: u8 = 4;
const ARCHITECTURE: u8 = 5;
const UNALIGNED_ACCESS: u8 = 6;
const VENDOR: &[u8] = b"riscv\0";
/// The order in which a name lists extensions.
const LETTERS: &str = "iemafdqlcbkjtpvnh";

#[derive(Default)]
struct Attributes<'a> {
    stack_alignment: Option<u8>,
    has_unaligned_access: bool,
    /// The newest version of each.
    extensions: BTreeMap<&'a str, (u32, u32)>,
}

pub(in crate::machine) fn merge_attributes(link: &mut Link) -> Result<u32> {
    let mut merged = Attributes::default();
    for object in link.objects.values().filter(|object| !object.attributes.is_empty()) {
        let old_alignment = merged.stack_alignment;
        merged.read(object.attributes).with_context(|| damaged(object.origin))?;
        let agrees = old_alignment.is_none() || old_alignment == merged.stack_alignment;
        ensure!(agrees, "'{}' aligns the stack differently from the objects before it", object.origin);
    }
    if !merged.extensions.is_empty() {
        link.made_mut(Made::Attributes).set_data(merged.write());
    }
    merge_flags(link)
}

/// An object that holds only data fits any ABI.
fn merge_flags(link: &Link) -> Result<u32> {
    const ABI: u32 = elf::EF_RISCV_FLOAT_ABI | elf::EF_RISCV_RVE;
    let code = link.sections.values().filter(|section| section.has(EXECUTABLE) && section.size > 0);
    let mut objects = code.map(|section| &link.objects[section.object]);
    let Some(first) = objects.next() else {
        return Ok(link.objects.values().map(|object| object.flags).max().unwrap_or(0));
    };
    objects.try_fold(first.flags, |flags, object| {
        ensure!(
            object.flags & ABI == flags & ABI,
            "'{}' and '{}' are for different ABIs (-mabi)",
            first.origin,
            object.origin
        );
        Ok(flags | object.flags)
    })
}

impl<'a> Attributes<'a> {
    fn read(&mut self, section: &'a [u8]) -> Option<()> {
        let mut vendors = section.strip_prefix(b"A")?;
        while !vendors.is_empty() {
            let vendor = vendors.split_off(..u32_at(vendors, 0)? as usize)?.get(4..)?;
            let Some(list @ [FILE_TAG, ..]) = vendor.strip_prefix(VENDOR) else { continue };
            let mut entries = list.get(5..u32_at(list, 1)? as usize)?;
            while !entries.is_empty() {
                match u8::try_from(take_leb128(&mut entries)?).ok()? {
                    STACK_ALIGNMENT => {
                        self.stack_alignment = Some(u8::try_from(take_leb128(&mut entries)?).ok()? & 0x7f)
                    }
                    UNALIGNED_ACCESS => self.has_unaligned_access |= take_leb128(&mut entries)? != 0,
                    ARCHITECTURE => self.add_extensions(std::str::from_utf8(take_string(&mut entries)?).ok()?)?,
                    tag if tag % 2 == 0 => _ = take_leb128(&mut entries)?,
                    _ => _ = take_string(&mut entries)?,
                }
            }
        }
        Some(())
    }

    /// `rv64i2p1_m2p0_zicsr2p0`.
    fn add_extensions(&mut self, names: &'a str) -> Option<()> {
        for extension in names.strip_prefix("rv64")?.split('_').filter(|extension| !extension.is_empty()) {
            let (name, version) = split_version(extension).unwrap_or((extension, (0, 0)));
            let newest = self.extensions.entry(name).or_default();
            *newest = version.max(*newest);
        }
        Some(())
    }

    fn write(&self) -> Vec<u8> {
        let mut extensions: Vec<_> = self.extensions.iter().collect();
        extensions.sort_by_key(|(name, _)| rank(name));
        let names: Vec<_> = extensions.iter().map(|(name, (major, minor))| format!("{name}{major}p{minor}")).collect();
        let mut entries: Vec<u8> = self.stack_alignment.iter().flat_map(|bytes| [STACK_ALIGNMENT, *bytes]).collect();
        entries.push(ARCHITECTURE);
        entries.extend(format!("rv64{}\0", names.join("_")).bytes());
        if self.has_unaligned_access {
            entries.extend([UNALIGNED_ACCESS, 1]);
        }
        let list_size = 5 + entries.len() as u32;
        let mut section = b"A".to_vec();
        section.add_u32(4 + VENDOR.len() as u32 + list_size);
        section.extend(VENDOR);
        section.push(FILE_TAG);
        section.add_u32(list_size);
        section.extend(entries);
        section
    }
}

fn split_version(extension: &str) -> Option<(&str, (u32, u32))> {
    let (rest, minor) = extension.rsplit_once('p')?;
    let name = rest.trim_end_matches(|letter: char| letter.is_ascii_digit());
    Some((name, (rest[name.len()..].parse().ok()?, minor.parse().ok()?)))
}

/// Single letters come first, then `z` extensions by their second letter, then `s` and `x` ones.
fn rank(name: &str) -> (u8, Option<usize>) {
    let letter = |index| name.chars().nth(index).and_then(|letter| LETTERS.find(letter));
    match name.as_bytes() {
        [b'z', _, ..] => (1, letter(1)),
        [b's', _, ..] => (2, None),
        [b'x', _, ..] => (3, None),
        _ => (0, letter(0)),
    }
}
