//! Archives as a linker sees them: an index of symbols, and members that are each taken once.

use crate::messages::{Origin, damaged, text};
use crate::store::{Parts, Store};
use anyhow::{Context, Result, ensure};
use cranelift_entity::entity_impl;
use object::ReadRef;
use object::read::archive::{ArchiveFile, ArchiveMember, ArchiveOffset};
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ArchiveId(u32);
entity_impl!(ArchiveId);

pub struct Archive<'a> {
    pub path: PathBuf,
    name: &'a str,
    store: &'a Store,
    data: Parts<'a>,
    file: ArchiveFile<'a, Parts<'a>>,
    index: Vec<Entry>,
    has_index: bool,
    /// The place in the index of each name's first entry.
    places: FxHashMap<&'a [u8], usize>,
    taken: FxHashSet<u64>,
    /// How many of the link's wanted symbols have been looked up here.
    pub(crate) wants_seen: usize,
}

struct Entry {
    member: ArchiveOffset,
    /// The place of the next entry with the same name.
    next: Option<usize>,
}

#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub origin: Origin<'a>,
    pub data: &'a [u8],
    /// Where the data starts, or for a thin archive the name.
    identity: u64,
}

impl<'a> Archive<'a> {
    pub fn open(store: &'a Store, path: &Path, data: Parts<'a>) -> Result<Archive<'a>> {
        let name = store.keep_text(&path.to_string_lossy());
        let file = ArchiveFile::parse(data).map_err(|_| damaged(name))?;
        let mut archive = Archive {
            path: path.to_owned(),
            name,
            store,
            data,
            file,
            index: Vec::new(),
            has_index: false,
            places: FxHashMap::default(),
            taken: FxHashSet::default(),
            wants_seen: 0,
        };
        archive.read_index().map_err(|_| damaged(name))?;
        ensure!(archive.is_whole(), damaged(name));
        Ok(archive)
    }

    fn read_index(&mut self) -> object::Result<()> {
        let Some(symbols) = self.file.symbols()? else { return Ok(()) };
        let mut names = Vec::new();
        for symbol in symbols {
            let symbol = symbol?;
            let name = symbol.name();
            // The default version of an ELF symbol also serves `name` and `name@version`.
            if let Some(at) = name.iter().position(|byte| *byte == b'@').filter(|at| name[*at..].starts_with(b"@@")) {
                names.push((&name[..at], symbol.offset()));
                names.push((self.store.join(&[&name[..at], &name[at + 1..]]), symbol.offset()));
            }
            names.push((name, symbol.offset()));
        }
        self.has_index = true;
        self.index = names.iter().map(|&(_, member)| Entry { member, next: None }).collect();
        self.places.reserve(names.len());
        for (place, (name, _)) in names.iter().enumerate().rev() {
            self.index[place].next = self.places.insert(name, place);
        }
        Ok(())
    }

    /// Whether the file goes on to the end of the last member that the index lists.
    fn is_whole(&self) -> bool {
        let Some(last) = self.index.iter().map(|entry| entry.member.0).max() else { return true };
        let Ok(member) = self.file.member(ArchiveOffset(last)) else { return false };
        let (start, size) = member.file_range();
        member.is_thin() || self.data.len().is_ok_and(|length| start.saturating_add(size) <= length)
    }

    pub fn check_index(&self) -> Result<()> {
        let is_empty = || self.file.members().next().is_none();
        ensure!(self.has_index || is_empty(), "'{}' has no index of symbols; `gantry ranlib` adds one", self.name);
        Ok(())
    }

    /// The place of the name's first entry from `start` on, or else of its very first.
    pub fn find(&self, name: &[u8], start: usize) -> Option<usize> {
        let first = *self.places.get(name)?;
        let mut places = std::iter::successors(Some(first), |place| self.index[*place].next);
        Some(places.find(|place| *place >= start).unwrap_or(first))
    }

    /// The member of the first symbol, which shows what the archive is for.
    pub fn sample(&self) -> Result<Option<Member<'a>>> {
        if self.index.is_empty() { Ok(None) } else { self.member_at(0).map(Some) }
    }

    /// The member that this place in the index names.
    pub fn member_at(&self, place: usize) -> Result<Member<'a>> {
        self.read(self.file.member(self.index[place].member).map_err(|_| damaged(self.name))?)
    }

    /// Marks the member as part of the link. False if it already is.
    pub fn take(&mut self, member: &Member) -> bool {
        self.taken.insert(member.identity)
    }

    /// Takes every member that is left.
    pub fn take_all(&mut self) -> Result<Vec<Member<'a>>> {
        let mut members = Vec::new();
        for member in self.file.members() {
            let member = self.read(member.map_err(|_| damaged(self.name))?)?;
            if self.take(&member) {
                members.push(member);
            }
        }
        Ok(members)
    }

    fn read(&self, member: ArchiveMember<'a>) -> Result<Member<'a>> {
        let origin = Origin { file: self.name, member: Some(member.name()) };
        if member.is_thin() {
            let path = self.path.with_file_name(&*text(member.name()));
            let data = self.store.read(&path).with_context(|| format!("in the thin archive '{}'", self.name))?;
            return Ok(Member { origin, data, identity: member.name().as_ptr() as u64 });
        }
        let data = member.data(self.data).map_err(|_| damaged(self.name))?;
        Ok(Member { origin, data, identity: member.file_range().0 })
    }
}
