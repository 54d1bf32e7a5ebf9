//! The contents of `.rsrc`: directories by type, by name and by language, then the names, and then the data.

use crate::bytes::{Put, get16, get32};
use crate::{Id, Resource};
use anyhow::{Result, bail};
use object::write::{Object, Relocation};
use object::{Architecture, BinaryFormat, Endianness, RelocationFlags, SectionKind, pe};
use std::collections::BTreeMap;

/// Marks an entry's name as text, or its target as a directory.
const HIGH_BIT: u32 = 1 << 31;

type Languages<'a> = BTreeMap<u16, &'a [u8]>;

#[derive(Default)]
pub struct Tree {
    pub bytes: Vec<u8>,
    /// The offsets of the 32-bit fields to which the tree's own relative address must be added.
    pub addresses: Vec<u32>,
}

/// A directory entry that is still to be filled in.
#[derive(Clone, Copy)]
struct Entry(usize);

impl Tree {
    pub fn new(resources: &[Resource]) -> Result<Tree> {
        let mut kinds: BTreeMap<&Id, BTreeMap<&Id, Languages>> = BTreeMap::new();
        for Resource { kind, name, language, data } in resources {
            let earlier = kinds.entry(kind).or_default().entry(name).or_default().insert(*language, data);
            if earlier.is_some_and(|earlier| earlier != data) {
                bail!("duplicate resource: type {kind}, name {name}, language {language:#06x}");
            }
        }
        let mut tree = Tree::default();
        let mut named = Vec::new();
        let mut leaves = Vec::new();
        let kind_entries = tree.directory(None, kinds.keys().map(|id| (*id).clone()), &mut named);
        for (entry, names) in kind_entries.into_iter().zip(kinds.values()) {
            let name_entries = tree.directory(Some(entry), names.keys().map(|id| (*id).clone()), &mut named);
            for (entry, languages) in name_entries.into_iter().zip(names.values()) {
                let entries = tree.directory(Some(entry), languages.keys().copied().map(Id::Number), &mut named);
                leaves.extend(entries.into_iter().zip(languages.values().copied()));
            }
        }
        tree.add_names_and_data(named, &leaves);
        Ok(tree)
    }

    fn directory(
        &mut self,
        parent: Option<Entry>,
        ids: impl Iterator<Item = Id>,
        named: &mut Vec<(Entry, Vec<u16>)>,
    ) -> Vec<Entry> {
        if let Some(Entry(parent)) = parent {
            self.point_here(parent + 4, HIGH_BIT);
        }
        let ids: Vec<Id> = ids.collect();
        let names = ids.iter().filter(|id| matches!(id, Id::Name(_))).count();
        self.bytes.put_units(&[0, 0, 0, 0, 0, 0, names as u16, (ids.len() - names) as u16]);
        let mut entries = Vec::new();
        for id in ids {
            let entry = Entry(self.bytes.len());
            self.bytes.put_units(&[if let Id::Number(number) = id { number } else { 0 }, 0, 0, 0]);
            if let Id::Name(name) = id {
                named.push((entry, name));
            }
            entries.push(entry);
        }
        entries
    }

    fn add_names_and_data(&mut self, named: Vec<(Entry, Vec<u16>)>, leaves: &[(Entry, &[u8])]) {
        for (Entry(entry), name) in named {
            self.point_here(entry, HIGH_BIT);
            self.bytes.put16(name.len() as u16);
            self.bytes.put_units(&name);
        }
        self.bytes.align(8);
        for (Entry(entry), data) in leaves {
            self.point_here(entry + 4, 0);
            self.addresses.push(self.bytes.len() as u32);
            [0, data.len() as u32, 0, 0].into_iter().for_each(|field| self.bytes.put32(field));
        }
        for (index, (_, data)) in leaves.iter().enumerate() {
            self.point_here(self.addresses[index] as usize, 0);
            self.bytes.extend(*data);
            self.bytes.align(8);
        }
    }

    fn point_here(&mut self, field: usize, flag: u32) {
        let here = self.bytes.len() as u32 | flag;
        self.bytes[field..field + 4].copy_from_slice(&here.to_le_bytes());
    }
}

/// Reads an object's tree, or returns nothing if it is damaged. `data_at` follows the relocation at an offset of the
/// tree, and gives the bytes from its target on.
pub fn read_tree<'a>(tree: &[u8], data_at: &dyn Fn(u32) -> Option<&'a [u8]>) -> Option<Vec<Resource>> {
    let mut resources = Vec::new();
    // Directories that share entries could otherwise make a small tree stand for a huge one.
    let mut entries_left = tree.len() / 8;
    let mut entries = |offset: usize| {
        let found = read_directory(tree, offset)?;
        entries_left = entries_left.checked_sub(found.len())?;
        Some(found)
    };
    for (kind, names) in entries(0)? {
        for (name, languages) in entries(names)? {
            for (language, leaf) in entries(languages)? {
                let Id::Number(language) = language else { return None };
                let start = data_at(leaf as u32)?.get(get32(tree, leaf)? as usize..)?;
                let data = start.get(..get32(tree, leaf + 4)? as usize)?.to_vec();
                resources.push(Resource { kind: kind.clone(), name: name.clone(), language, data });
            }
        }
    }
    Some(resources)
}

fn read_directory(tree: &[u8], offset: usize) -> Option<Vec<(Id, usize)>> {
    let count = usize::from(get16(tree, offset + 12)?) + usize::from(get16(tree, offset + 14)?);
    let read_entry = |index: usize| {
        let entry = offset + 16 + index * 8;
        let id = get32(tree, entry)?;
        let id = if id & HIGH_BIT == 0 {
            Id::Number(id as u16)
        } else {
            let text = (id & !HIGH_BIT) as usize;
            let units = (1..=usize::from(get16(tree, text)?)).map(|unit| get16(tree, text + 2 * unit));
            Id::Name(units.collect::<Option<_>>()?)
        };
        Some((id, (get32(tree, entry + 4)? & !HIGH_BIT) as usize))
    };
    (0..count).map(read_entry).collect()
}

/// A COFF object that holds the resources, for any linker.
pub fn write_object(resources: &[Resource]) -> Result<Vec<u8>> {
    let tree = Tree::new(resources)?;
    let mut object = Object::new(BinaryFormat::Coff, Architecture::X86_64, Endianness::Little);
    let section = object.add_section(Vec::new(), b".rsrc".to_vec(), SectionKind::ReadOnlyData);
    object.set_section_data(section, tree.bytes, 8);
    let (symbol, flags) = (object.section_symbol(section), RelocationFlags::Coff { typ: pe::IMAGE_REL_AMD64_ADDR32NB });
    for field in tree.addresses {
        object.add_relocation(section, Relocation { offset: field.into(), symbol, addend: 0, flags })?;
    }
    Ok(object.write()?)
}
