//! Archives and shared libraries, which supply what is wanted of them.

use super::{Library, Resolver, Role};
use crate::model::{Definition, LINKER, LibraryId, SymbolId};
use anyhow::{Context, Result, ensure};
use gantry_link_core::archive::{Archive, ArchiveId, Member};
use gantry_link_core::command_line::Modifiers;
use gantry_link_core::messages::Origin;
use gantry_link_core::resolution::{self, Need, search_archive};
use gantry_link_core::store::Parts;
use std::path::Path;

#[derive(Clone, Copy)]
pub(super) enum Supplier {
    /// With the position that its members take.
    Archive(ArchiveId, usize),
    /// A library under `--as-needed`.
    Library(LibraryId),
}

impl<'a> Resolver<'a> {
    /// The position of the next object.
    pub(super) fn position(&self) -> usize {
        self.late_position.unwrap_or(self.link.objects.len())
    }

    pub(super) fn open_archive(&mut self, path: &Path, data: Parts<'a>) -> Result<ArchiveId> {
        match self.archives.iter().find(|(_, archive)| archive.path == path) {
            Some((known, _)) => Ok(known),
            None => Ok(self.archives.push(Archive::open(self.store, path, data)?)),
        }
    }

    pub(super) fn load_archive(&mut self, archive: ArchiveId, modifiers: Modifiers) -> Result<()> {
        if modifiers.whole_archive {
            let members = self.archives[archive].take_all()?;
            return members.into_iter().try_for_each(|member| self.load_object(member.origin, member.data));
        }
        search_archive(self, archive)?;
        self.suppliers.push(Supplier::Archive(archive, self.position() - 1));
        Ok(())
    }

    pub(super) fn load_library(
        &mut self,
        origin: Origin<'a>,
        recorded: &Path,
        data: Parts<'a>,
        modifiers: Modifiers,
    ) -> Result<()> {
        ensure!(!self.options.is_partial(), "-r cannot take the shared library '{origin}'");
        ensure!(!modifiers.static_only, "a static link cannot take the shared library '{origin}'");
        let id = self.add_library(origin, recorded, data)?;
        self.link.libraries[id].copies_needed |= modifiers.copies_needed;
        if modifiers.as_needed {
            self.suppliers.push(Supplier::Library(id));
            self.offer_library(id);
        } else {
            self.need_library(id);
        }
        Ok(())
    }

    /// Two files with one soname are one library.
    pub(super) fn add_library(&mut self, origin: Origin<'a>, recorded: &Path, data: Parts<'a>) -> Result<LibraryId> {
        let recorded = self.store.join(&[recorded.as_os_str().as_encoded_bytes()]);
        let library =
            Library::read(origin, recorded, data, self.options.machine).map_err(|error| origin.explain(error))?;
        let known = self.link.libraries.iter().find(|(_, other)| other.name == library.name).map(|(id, _)| id);
        Ok(known.unwrap_or_else(|| self.link.libraries.push(library)))
    }

    /// Takes the library if it serves an object, or a library that does not name it. Returns whether it did.
    pub(super) fn offer_library(&mut self, id: LibraryId) -> bool {
        let link = &self.link;
        let library = &link.libraries[id];
        if library.is_needed() {
            return false;
        }
        let is_named = self.link.needed.iter().any(|other| link.libraries[*other].dependencies.contains(&library.name));
        let serves = self.unbound.iter().any(|&id| {
            let symbol = &link.symbols[id];
            let is_wanted = !symbol.is_weak() || symbol.is_needed_by_library && !is_named;
            match self.need(id) {
                Need::Definition => is_wanted && library.definition_for(symbol).is_some(),
                Need::Value => library.definition_for(symbol).is_some_and(|index| !library.is_zeroed(index)),
                Need::Nothing => false,
            }
        });
        if serves {
            self.need_library(id);
        }
        serves
    }

    fn need_library(&mut self, id: LibraryId) {
        if self.link.libraries[id].is_needed() {
            return;
        }
        self.link.libraries[id].role = Role::Needed;
        self.link.needed.push(id);
        let mut unbound = std::mem::take(&mut self.unbound);
        unbound.retain(|&symbol| !self.bind(symbol, id));
        self.unbound = unbound;
        // A reference with a version can be served only by the library that had the version.
        let references = self.link.libraries[id].references();
        let names: Vec<_> =
            references.filter(|found| !found.is_weak && found.version.is_none()).map(|found| found.name).collect();
        for name in names {
            let symbol = self.link.global(name);
            self.link.symbols[symbol].is_needed_by_library = true;
            self.want(symbol);
        }
    }

    pub(super) fn close_group(&mut self) -> Result<()> {
        let start = self.open_groups.pop().context("--end-group has no --start-group before it")?;
        self.ask_until_done(start)
    }

    pub(super) fn ask_suppliers_again(&mut self) -> Result<()> {
        self.late_position = Some(0);
        self.ask_until_done(0)
    }

    fn ask_until_done(&mut self, start: usize) -> Result<()> {
        let mut has_supplied = true;
        while std::mem::take(&mut has_supplied) {
            for index in start..self.suppliers.len() {
                has_supplied |= match self.suppliers[index] {
                    Supplier::Archive(archive, position) => {
                        self.late_position = self.late_position.and(Some(position));
                        search_archive(self, archive)?
                    }
                    Supplier::Library(library) => self.offer_library(library),
                };
            }
        }
        Ok(())
    }

    fn need(&self, id: SymbolId) -> Need {
        let symbol = &self.link.symbols[id];
        let is_late = self.late_position.is_some() && self.first_optimized_symbol.is_none_or(|first| id < first);
        match symbol.definition {
            _ if symbol.is_assigned_by_script => Need::Nothing,
            Definition::Undefined if !is_late || self.would_fail_for(id) => Need::Definition,
            Definition::Common { .. } if !is_late => Need::Value,
            _ => Need::Nothing,
        }
    }

    fn would_fail_for(&self, id: SymbolId) -> bool {
        let symbol = &self.link.symbols[id];
        let fails_object = !symbol.is_weak() && symbol.object != LINKER && !self.link.may_stay_undefined(symbol);
        let is_in_dependency = || self.link.loaded_libraries().any(|library| library.definition_for(symbol).is_some());
        let fails_library =
            symbol.is_needed_by_library && !self.options.libraries_may_lack_symbols() && !is_in_dependency();
        let is_entry = self.link.entry.is_some_and(|entry| entry.as_bytes() == symbol.name);
        (fails_object || fails_library || is_entry) && !self.is_provided(symbol.name)
    }
}

impl<'a> resolution::Resolver<'a> for Resolver<'a> {
    fn archive(&mut self, archive: ArchiveId) -> &mut Archive<'a> {
        &mut self.archives[archive]
    }

    fn wanted(&self, index: usize) -> Option<(&'a [u8], Need)> {
        let id = *self.wanted.get(index)?;
        let (symbol, need) = (&self.link.symbols[id], self.need(id));
        match symbol.version {
            Some(version) if need != Need::Nothing => Some((self.store.join(&[symbol.name, b"@", version]), need)),
            _ => Some((symbol.name, need)),
        }
    }

    fn gives_value(&self, member: &Member<'a>, name: &[u8]) -> bool {
        super::object::defines_variable(member.data, name)
    }

    fn load_member(&mut self, _: ArchiveId, member: Member<'a>, cause: usize) -> Result<()> {
        let cause = self.wanted[cause];
        let taken = (self.link.objects.next_key(), self.link.symbols[cause].object, cause);
        self.link.journal.members.push(taken);
        self.link.journal.has_looked_back |= self.late_position.is_some();
        self.load_object(member.origin, member.data)
    }
}
