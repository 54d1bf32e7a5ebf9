//! The edits of sections.

use crate::model::{Contents, Role, Section, filled, pad, text};
use crate::{Discard, Edits, Flags, SectionEdits, Strip};
use anyhow::{Context, Result, ensure};
use gantry_link_core::script::Pattern;
use std::borrow::Cow;

/// Relocations belong to a table that belongs to code. The limit ends a circle in a damaged file.
const MOST_ANCESTORS: usize = 8;

impl Contents<'_> {
    pub fn dump(&self, name: &str) -> Result<Vec<u8>> {
        let section = &self.sections[self.find(name)?];
        ensure!(section.has_contents(), "the section '{name}' has no contents");
        Ok(section.data.to_vec())
    }

    pub fn edit_sections(&mut self, edits: &Edits) -> Result<()> {
        self.remove_sections(edits);
        if edits.only_keep_debug {
            self.empty_loaded_sections();
        }
        self.remove_dependents();
        for (name, data) in &edits.sections.updated {
            self.update(name, data)?;
        }
        for (name, data) in &edits.sections.added {
            self.add(name, data.clone(), Flags::DATA, 1)?;
        }
        if let Some((name, file)) = &edits.sections.debug_link {
            let mut link = [name.as_slice(), &[0]].concat();
            pad(&mut link, 4);
            link.extend(crc32fast::hash(file).to_le_bytes());
            self.add(".gnu_debuglink", link, Flags::DEBUG, 4)?;
        }
        for section in self.sections.iter_mut().filter(|section| is_selectable(section) && !section.is_removed) {
            set_properties(section, &edits.sections)?;
        }
        Ok(())
    }

    fn find(&self, name: &str) -> Result<usize> {
        let is_it = |section: &Section| section.is_written() && *section.name == *name.as_bytes();
        self.sections.iter().position(is_it).with_context(|| format!("it has no section '{name}'"))
    }

    fn remove_sections(&mut self, edits: &Edits) {
        let SectionEdits { removed, only, kept, .. } = &edits.sections;
        let strips_debug = edits.strip >= Strip::Debug || edits.symbols.discard == Discard::All;
        let strips_relocations = self.is_linked && edits.strip == Strip::All;
        for section in self.sections.iter_mut().filter(|section| !kept.has(&section.name)) {
            let is_passed_over = is_selectable(section) && !only.is_empty() && !only.has(&section.name);
            let is_stripped = match section.role {
                Role::Relocations => strips_relocations,
                _ => strips_debug && section.flags.contains(Flags::DEBUG),
            };
            section.is_removed = removed.has(&section.name) || is_passed_over || is_stripped;
        }
    }

    fn empty_loaded_sections(&mut self) {
        let is_loaded = |section: &Section| section.role == Role::Ordinary && section.flags.contains(Flags::ALLOC);
        for section in self.sections.iter_mut().filter(|section| is_loaded(section)) {
            section.flags.remove(Flags::CONTENTS);
            section.data = Cow::default();
        }
    }

    fn remove_dependents(&mut self) {
        for index in 0..self.sections.len() {
            let sections = &self.sections;
            let ancestors = std::iter::successors(sections[index].parent, |parent| sections[*parent].parent);
            let is_orphan = ancestors.take(MOST_ANCESTORS).any(|ancestor| sections[ancestor].is_removed);
            let relocates_nothing = sections[index].role == Role::Relocations
                && sections[index].parent.is_some_and(|parent| !sections[parent].has_contents());
            self.sections[index].is_removed |= is_orphan || relocates_nothing;
        }
        for index in 0..self.sections.len() {
            let Role::Group { members } = &self.sections[index].role else { continue };
            let is_empty = members.iter().all(|member| self.sections[*member].is_removed);
            self.sections[index].is_removed |= is_empty;
        }
    }

    fn update(&mut self, name: &str, data: &[u8]) -> Result<()> {
        let index = self.find(name)?;
        let section = &mut self.sections[index];
        ensure!(is_selectable(section) && section.has_contents(), "the section '{name}' has no contents to replace");
        let (size, room) = (data.len() as u64, section.room.unwrap_or(u64::MAX));
        ensure!(size <= room, "the section '{name}' has room for {room} bytes in the program, and not for {size}");
        (section.data, section.size) = (data.to_vec().into(), size);
        Ok(())
    }

    fn add(&mut self, name: &str, data: Vec<u8>, flags: Flags, alignment: u64) -> Result<()> {
        ensure!(self.find(name).is_err(), "it has a section '{name}' already");
        self.sections.push(Section {
            name: name.as_bytes().to_vec().into(),
            size: data.len() as u64,
            data: data.into(),
            alignment,
            flags: flags | Flags::CONTENTS | Flags::READONLY,
            has_new_flags: true,
            ..Section::default()
        });
        Ok(())
    }
}

fn is_selectable(section: &Section) -> bool {
    matches!(section.role, Role::Ordinary | Role::Note)
}

fn set_properties(section: &mut Section, edits: &SectionEdits) -> Result<()> {
    let rename = edits.renamed.iter().find(|rename| *rename.old.as_bytes() == *section.name);
    if let Some(alignment) = last_match(&edits.alignments, &section.name) {
        let can_change = section.room.is_none() || section.load_address.is_multiple_of(alignment);
        ensure!(can_change, "the section '{}' cannot move in a linked file", text(&section.name));
        section.alignment = alignment;
    }
    if let Some(mut flags) = rename.and_then(|rename| rename.flags).or(last_match(&edits.flags, &section.name)) {
        if section.has_contents() {
            flags |= Flags::CONTENTS;
        } else if flags.intersects(Flags::CONTENTS | Flags::LOAD) {
            flags |= Flags::CONTENTS;
            section.data = filled(0, section.size)?.into();
        }
        (section.flags, section.has_new_flags) = (flags, true);
    }
    if let Some(rename) = rename {
        section.name = rename.new.clone().into_bytes().into();
    }
    let allocated_prefix = edits.allocated_prefix.as_ref().filter(|_| section.flags.contains(Flags::ALLOC));
    if let Some(prefix) = edits.prefix.as_ref().or(allocated_prefix) {
        section.name = [prefix.as_bytes(), &section.name].concat().into();
    }
    Ok(())
}

fn last_match<T: Copy>(settings: &[(String, T)], name: &[u8]) -> Option<T> {
    settings.iter().rfind(|(pattern, _)| Pattern::new(pattern).matches(name)).map(|(_, value)| *value)
}
