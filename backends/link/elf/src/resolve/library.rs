//! Shared libraries. Only their tables are read, and a symbol is looked up through the library's own hash table, so a
//! link does no work for the thousands that it does not use.

use crate::bytes::{take_string, u32_at};
use crate::machine::Machine;
use crate::model::{Definition, EXECUTABLE, Symbol, WRITABLE};
use anyhow::{Context, Result, ensure};
use gantry_link_core::messages::{Damage, Origin};
use gantry_link_core::store::Parts;
use object::read::elf::{Dyn, FileHeader, SectionHeader};
use object::{LittleEndian as LE, ReadRef, elf};
use std::ops::Range;

pub(crate) struct Library<'a> {
    pub origin: Origin<'a>,
    /// What `DT_NEEDED` calls it.
    pub name: &'a [u8],
    pub role: Role,
    pub dependencies: Vec<&'a [u8]>,
    pub run_path: &'a [u8],
    pub audit: Option<&'a [u8]>,
    pub copies_needed: bool,
    pub has_loaded_dependencies: bool,
    pub missing_dependency: Option<String>,
    /// The name and the text of each `.gnu.warning.NAME`.
    pub warnings: Vec<(&'a [u8], &'a [u8])>,
    sections: &'a [elf::SectionHeader64<LE>],
    relro: Range<u64>,
    symbols: &'a [elf::Sym64<LE>],
    strings: &'a [u8],
    version_indices: &'a [elf::Versym<LE>],
    /// The versions that it defines or needs, by index.
    versions: Vec<Option<&'a [u8]>>,
    hash: Hash<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    Unused,
    /// Only another library needs it.
    Indirect,
    Needed,
}

/// A symbol that the library leaves undefined.
pub(crate) struct Reference<'a> {
    pub name: &'a [u8],
    pub version: Option<&'a [u8]>,
    pub is_weak: bool,
}

enum Hash<'a> {
    Gnu {
        first: u32,
        buckets: &'a [u8],
        chains: &'a [u8],
    },
    /// For a library without GNU's table: each definition's hash and index, in order.
    Sorted(Vec<(u32, u32)>),
}

impl<'a> Library<'a> {
    /// `name` is for a library without a soname.
    pub fn read(origin: Origin<'a>, name: &'a [u8], data: Parts<'a>, machine: Machine) -> Result<Library<'a>> {
        machine.check_header(data.read_bytes_at(0, 20).ok().context(Damage("it has no header"))?)?;
        let header = elf::FileHeader64::<LE>::parse(data)?;
        let sections = header.section_headers(LE, data)?;
        ensure!(!sections.is_empty(), "it has no section headers");
        let relro =
            header.program_headers(LE, data)?.iter().find(|segment| segment.p_type.get(LE) == elf::PT_GNU_RELRO);
        let relro = relro.map(|segment| (segment.p_vaddr.get(LE), segment.p_memsz.get(LE))).unwrap_or_default();
        let of_kind = |kind| sections.iter().find(|section| section.sh_type(LE) == kind);
        let contents = |index: u32| -> Result<&'a [u8]> {
            Ok(sections.get(index as usize).context(Damage("a section's index is too large"))?.data(LE, data)?)
        };
        let dynamic = of_kind(elf::SHT_DYNAMIC).context("it has no dynamic section")?;
        let mut library = Library {
            origin,
            name,
            role: Role::Unused,
            dependencies: Vec::new(),
            run_path: b"",
            audit: None,
            copies_needed: false,
            has_loaded_dependencies: false,
            missing_dependency: None,
            warnings: Vec::new(),
            sections,
            relro: relro.0..relro.0.saturating_add(relro.1),
            symbols: of_kind(elf::SHT_DYNSYM).map_or(Ok(&[][..]), |section| section.data_as_array(LE, data))?,
            strings: contents(dynamic.sh_link(LE))?,
            version_indices: of_kind(elf::SHT_GNU_VERSYM)
                .map_or(Ok(&[][..]), |section| section.data_as_array(LE, data))?,
            versions: Vec::new(),
            hash: Hash::Sorted(Vec::new()),
        };
        let has_names = library.symbols.iter().all(|symbol| (symbol.st_name.get(LE) as usize) < library.strings.len());
        ensure!(has_names && library.strings.last() == Some(&0), Damage("a symbol's name is outside its table"));
        library.read_dynamic_entries(dynamic.data_as_array(LE, data)?)?;
        library.read_versions(data)?;
        library.hash = match of_kind(elf::SHT_GNU_HASH) {
            Some(section) => gnu_hash_table(section.data(LE, data)?).context(Damage("its hash table is cut short"))?,
            None => library.sorted_hashes(),
        };
        let names = contents(header.shstrndx(LE, data)?)?;
        for section in sections {
            let name = names.get(section.sh_name(LE) as usize..).and_then(|mut rest| take_string(&mut rest));
            if let Some(symbol) = name.and_then(|name| name.strip_prefix(b".gnu.warning.")) {
                library.warnings.push((symbol, section.data(LE, data)?));
            }
        }
        Ok(library)
    }

    fn read_dynamic_entries(&mut self, entries: &[elf::Dyn64<LE>]) -> Result<()> {
        for entry in entries.iter().take_while(|entry| entry.tag(LE) != elf::DT_NULL) {
            let value = entry.d_val(LE);
            let string = self.string(value).ok_or(Damage("a name is outside its table"));
            match entry.tag(LE) {
                elf::DT_SONAME => self.name = Some(string?).filter(|name| !name.is_empty()).unwrap_or(self.name),
                elf::DT_NEEDED => self.dependencies.push(string?),
                elf::DT_RUNPATH | elf::DT_RPATH => self.run_path = string?,
                elf::DT_AUDIT => self.audit = Some(string?),
                elf::DT_FLAGS_1 => ensure!(value & u64::from(elf::DF_1_PIE) == 0, "it is a program, not a library"),
                _ => {}
            }
        }
        Ok(())
    }

    fn read_versions(&mut self, data: Parts<'a>) -> Result<()> {
        let mut named = Vec::new();
        for section in self.sections {
            if let Some((mut definitions, _)) = section.gnu_verdef(LE, data)? {
                while let Some((definition, mut names)) = definitions.next()? {
                    named.extend(names.next()?.map(|name| (definition.vd_ndx.get(LE), name.vda_name.get(LE))));
                }
            }
            if let Some((mut files, _)) = section.gnu_verneed(LE, data)? {
                while let Some((_, mut needs)) = files.next()? {
                    while let Some(need) = needs.next()? {
                        named.push((need.vna_other.get(LE), need.vna_name.get(LE)));
                    }
                }
            }
        }
        for (index, name) in named.into_iter().filter(|(index, _)| *index > elf::VER_NDX_GLOBAL) {
            let index = usize::from(index & elf::VERSYM_VERSION);
            self.versions.resize(self.versions.len().max(index + 1), None);
            self.versions[index] =
                Some(self.string(name.into()).context(Damage("a version's name is outside its table"))?);
        }
        Ok(())
    }

    fn sorted_hashes(&self) -> Hash<'a> {
        let mut hashes: Vec<_> = self.indices().map(|index| (elf::gnu_hash(self.name_of(index)), index)).collect();
        hashes.sort_unstable();
        Hash::Sorted(hashes)
    }

    pub fn is_needed(&self) -> bool {
        self.role == Role::Needed
    }

    pub fn indices(&self) -> Range<u32> {
        1..self.symbols.len() as u32
    }

    pub fn symbol(&self, index: u32) -> &'a elf::Sym64<LE> {
        &self.symbols[index as usize]
    }

    pub fn name_of(&self, index: u32) -> &'a [u8] {
        self.string(self.symbol(index).st_name.get(LE).into()).unwrap_or_default()
    }

    fn string(&self, offset: u64) -> Option<&'a [u8]> {
        take_string(&mut self.strings.get(usize::try_from(offset).ok()?..)?)
    }

    fn version_index(&self, index: u32) -> u16 {
        self.version_indices.get(index as usize).map_or(elf::VER_NDX_GLOBAL, |entry| entry.0.get(LE))
    }

    pub fn version_of(&self, index: u32) -> Option<&'a [u8]> {
        *self.versions.get(usize::from(self.version_index(index) & elf::VERSYM_VERSION))?
    }

    /// Whether a reference without a version may mean this definition.
    pub fn is_default_version(&self, index: u32) -> bool {
        self.version_index(index) & elf::VERSYM_HIDDEN == 0
    }

    pub fn is_definition(&self, index: u32) -> bool {
        let Some(symbol) = self.symbols.get(index as usize) else { return false };
        let is_visible = matches!(symbol.st_visibility(), elf::STV_DEFAULT | elf::STV_PROTECTED);
        symbol.st_shndx.get(LE) != elf::SHN_UNDEF && symbol.st_bind() != elf::STB_LOCAL && is_visible
    }

    /// The name's definitions, in all versions.
    pub fn definitions<'s>(&'s self, name: &'s [u8]) -> impl Iterator<Item = u32> + 's {
        let hash = elf::gnu_hash(name);
        let (chain, sorted) = match &self.hash {
            Hash::Gnu { first, buckets, chains } => (Some(gnu_chain(hash, *first, buckets, chains)), &[][..]),
            Hash::Sorted(all) => (None, &all[all.partition_point(|(other, _)| *other < hash)..]),
        };
        let sorted = sorted.iter().take_while(move |(other, _)| *other == hash).map(|(_, index)| *index);
        let candidates = chain.into_iter().flatten().chain(sorted);
        candidates.filter(move |index| self.is_definition(*index) && self.name_of(*index) == name)
    }

    /// The definition that serves a symbol of the link.
    pub fn definition_for(&self, symbol: &Symbol) -> Option<u32> {
        if symbol.visibility() != elf::STV_DEFAULT {
            return None;
        }
        let index = self.definitions(symbol.name).find(|index| match symbol.version {
            Some(version) => self.version_of(*index) == Some(version),
            None => self.is_default_version(*index),
        })?;
        // A common symbol gives way only to a real variable.
        let found = self.symbol(index);
        let is_variable =
            found.st_bind() != elf::STB_WEAK && !matches!(found.st_type(), elf::STT_FUNC | elf::STT_GNU_IFUNC);
        (is_variable || !matches!(symbol.definition, Definition::Common { .. })).then_some(index)
    }

    pub fn references(&self) -> impl Iterator<Item = Reference<'a>> {
        let is_reference =
            |symbol: &elf::Sym64<LE>| symbol.st_shndx.get(LE) == elf::SHN_UNDEF && symbol.st_bind() != elf::STB_LOCAL;
        self.indices().filter(move |index| is_reference(self.symbol(*index))).map(|index| Reference {
            name: self.name_of(index),
            version: self.version_of(index),
            is_weak: self.symbol(index).st_bind() == elf::STB_WEAK,
        })
    }

    fn section_of(&self, index: u32) -> Option<&'a elf::SectionHeader64<LE>> {
        self.sections.get(usize::from(self.symbol(index).st_shndx.get(LE)))
    }

    /// Assembly code often gives its functions no type.
    pub fn kind_of(&self, index: u32) -> u8 {
        let is_code = self.section_of(index).is_some_and(|section| section.sh_flags(LE) & EXECUTABLE != 0);
        match self.symbol(index).st_type() {
            elf::STT_NOTYPE if is_code => elf::STT_FUNC,
            kind => kind,
        }
    }

    pub fn is_zeroed(&self, index: u32) -> bool {
        self.section_of(index).is_some_and(|section| section.sh_type(LE) == elf::SHT_NOBITS)
    }

    pub fn is_read_only(&self, index: u32) -> bool {
        let is_constant = self.section_of(index).is_some_and(|section| section.sh_flags(LE) & WRITABLE == 0);
        is_constant || self.relro.contains(&self.symbol(index).st_value.get(LE))
    }

    /// The most that the variable can count on.
    pub fn alignment_of(&self, index: u32) -> u64 {
        let of_section = self.section_of(index).map_or(1, |section| section.sh_addralign(LE).max(1));
        1 << (of_section | self.symbol(index).st_value.get(LE)).trailing_zeros().min(30)
    }
}

fn gnu_hash_table(data: &[u8]) -> Option<Hash<'_>> {
    let (bucket_count, first, filter_words) = (u32_at(data, 0)? as usize, u32_at(data, 4)?, u32_at(data, 8)? as usize);
    let (buckets, chains) = data.get(16 + 8 * filter_words..)?.split_at_checked(4 * bucket_count)?;
    Some(Hash::Gnu { first, buckets, chains })
}

/// The symbols that have this hash. A chain holds each one's hash, whose lowest bit marks the last.
fn gnu_chain(hash: u32, first: u32, buckets: &[u8], chains: &[u8]) -> impl Iterator<Item = u32> {
    let bucket = (hash as usize).checked_rem(buckets.len() / 4);
    let start = bucket.and_then(|bucket| u32_at(buckets, 4 * bucket)).filter(|index| *index != 0);
    let entry = move |index: u32| Some((index, u32_at(chains, 4 * index.checked_sub(first)? as usize)?));
    let next = move |&(index, stored): &(u32, u32)| if stored & 1 == 0 { entry(index.checked_add(1)?) } else { None };
    let entries = std::iter::successors(start.and_then(entry), next);
    entries.filter(move |(_, stored)| stored | 1 == hash | 1).map(|(index, _)| index)
}
