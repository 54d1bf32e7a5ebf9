//! The versions that the output defines and needs, and each symbol's.

use super::Version;
use crate::bytes::{Append, StringTable};
use crate::made::Made;
use crate::model::{LibraryId, Link};
use anyhow::{Result, ensure};
use object::elf;
use std::collections::BTreeMap;

const DEFINITION_SIZE: u32 = 20;
const DEFINITION_NAME_SIZE: u32 = 8;
const NEED_SIZE: u32 = 16;

/// The versions of each library that the output needs, with their indices.
struct Needs<'a> {
    by_library: BTreeMap<LibraryId, Vec<(&'a [u8], u16)>>,
    next_index: u16,
}

impl<'a> Needs<'a> {
    fn index_of(&mut self, library: LibraryId, version: &'a [u8]) -> Result<u16> {
        let known = self.by_library.entry(library).or_default();
        if let Some(&(_, index)) = known.iter().find(|(name, _)| *name == version) {
            return Ok(index);
        }
        ensure!(self.next_index < elf::VERSYM_VERSION, "the output has too many symbol versions");
        known.push((version, self.next_index));
        self.next_index += 1;
        Ok(self.next_index - 1)
    }
}

impl Link<'_> {
    pub(super) fn make_version_tables(&mut self, strings: &mut StringTable) -> Result<()> {
        let next_index = u16::try_from(self.dynamic.versions.len() + 2).unwrap_or(u16::MAX);
        let mut needs = Needs { by_library: BTreeMap::new(), next_index };
        let mut indices = vec![0; 2];
        for &(id, _) in &self.dynamic.symbols {
            let symbol = &self.symbols[id];
            let needed = symbol
                .import
                .and_then(|import| Some((import.library, self.libraries[import.library].version_of(import.index)?)));
            indices.add_u16(
                needed.map_or(Ok(symbol.version_index), |(library, version)| needs.index_of(library, version))?,
            );
        }
        // This makes a glibc that cannot read packed relocations refuse the file.
        if !self.dynamic.packed_relocations.is_empty() {
            let mut libraries =
                needs.by_library.iter().filter(|(id, _)| self.libraries[**id].name.starts_with(b"libc.so."));
            if let Some((&glibc, _)) =
                libraries.find(|(_, versions)| versions.iter().any(|(name, _)| name.starts_with(b"GLIBC_2.")))
            {
                needs.index_of(glibc, b"GLIBC_ABI_DT_RELR")?;
            }
        }
        if needs.by_library.is_empty() && self.dynamic.versions.is_empty() {
            return Ok(());
        }
        let (definitions, needed) = (self.version_definitions(strings), self.version_needs(&needs, strings));
        self.dynamic.needed_version_files = needs.by_library.len() as u32;
        self.made_mut(Made::Versions).set_data(indices);
        self.made_mut(Made::VersionDefinitions).set_data(definitions);
        self.made_mut(Made::VersionNeeds).set_data(needed);
        Ok(())
    }

    fn version_definitions(&self, strings: &mut StringTable) -> Vec<u8> {
        let mut bytes = Vec::new();
        let versions = &self.dynamic.versions;
        if versions.is_empty() {
            return bytes;
        }
        let file = Version { name: self.own_name(), parents: Vec::new() };
        for (place, version) in std::iter::once(&file).chain(versions).enumerate() {
            let name_count = 1 + version.parents.len();
            let flags = if place == 0 { elf::VER_FLG_BASE } else { 0 };
            let next =
                if place == versions.len() { 0 } else { DEFINITION_SIZE + DEFINITION_NAME_SIZE * name_count as u32 };
            [elf::VER_DEF_CURRENT, flags, place as u16 + 1, name_count as u16]
                .into_iter()
                .for_each(|field| bytes.add_u16(field));
            [elf::hash(version.name), DEFINITION_SIZE, next].into_iter().for_each(|field| bytes.add_u32(field));
            for (place, name) in std::iter::once(&version.name).chain(&version.parents).enumerate() {
                bytes.add_u32(self.dynamic.add_name(name, strings));
                bytes.add_u32(if place + 1 == name_count { 0 } else { DEFINITION_NAME_SIZE });
            }
        }
        bytes
    }

    fn version_needs(&self, needs: &Needs, strings: &mut StringTable) -> Vec<u8> {
        let mut bytes = Vec::new();
        for (place, (library, versions)) in needs.by_library.iter().enumerate() {
            let next = if place + 1 == needs.by_library.len() { 0 } else { NEED_SIZE * (1 + versions.len() as u32) };
            bytes.add_u16(elf::VER_NEED_CURRENT);
            bytes.add_u16(versions.len() as u16);
            [self.needed_name_offset(*library), NEED_SIZE, next].into_iter().for_each(|field| bytes.add_u32(field));
            for (place, &(name, index)) in versions.iter().enumerate() {
                bytes.add_u32(elf::hash(name));
                bytes.add_u16(0);
                bytes.add_u16(index);
                bytes.add_u32(strings.add(&[name]));
                bytes.add_u32(if place + 1 == versions.len() { 0 } else { NEED_SIZE });
            }
        }
        bytes
    }
}
