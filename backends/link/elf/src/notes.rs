//! What the output says of itself: the processor's features, the stack's permissions, its identity and its loader.

use crate::bytes::{Append, u32_at};
use crate::made::Made;
use crate::model::{EXECUTABLE, LINKER, Link, Object, State};
use crate::options::{BuildId, Reaction};
use anyhow::{Context, Result, ensure};
use gantry_link_core::messages::damaged;
use gantry_targets::Architecture;
use object::elf;
use std::collections::BTreeMap;

const PACKAGE_NOTE: u32 = 0xcafe_1a7e;
/// The sizes, the type and a name of four bytes.
pub(crate) const NOTE_HEADER_SIZE: usize = 16;

#[derive(Default)]
pub(crate) struct Properties {
    /// `e_flags`.
    pub flags: u32,
    pub has_landing_pads: bool,
    /// `None` if no input says.
    pub executable_stack: Option<bool>,
}

/// How the objects' values of one property combine.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Combination {
    And,
    Or,
    /// `Or`, if every object has the property.
    OrIfAll,
}

impl Link<'_> {
    pub fn add_notes(&mut self) -> Result<()> {
        let options = self.options;
        self.properties.flags = options.machine.merge_attributes(self)?;
        self.merge_properties()?;
        self.choose_stack()?;
        let identity = options.contents.build_id.as_ref().map(|style| match style {
            BuildId::Hash(size) => vec![0; *size],
            BuildId::Given(bytes) => bytes.clone(),
        });
        if let Some(identity) = identity {
            self.made_mut(Made::BuildId).set_data(note(b"GNU\0", elf::NT_GNU_BUILD_ID, &identity));
        }
        if let Some(metadata) = &options.contents.package_metadata {
            let mut text = [metadata.as_slice(), b"\0"].concat();
            text.pad_to(4);
            self.made_mut(Made::Package).set_data(note(b"FDO\0", PACKAGE_NOTE, &text));
        }
        if options.is_program() && self.is_dynamic() && !options.loader.has_no_interpreter {
            let path = options.loader.interpreter.as_deref().unwrap_or(options.machine.interpreter().as_ref());
            self.made_mut(Made::Interpreter).set_data([path.as_encoded_bytes(), b"\0"].concat());
        }
        Ok(())
    }

    fn choose_stack(&mut self) -> Result<()> {
        let (options, objects) = (self.options, &self.objects.as_values_slice()[1..]);
        let is_stated = objects.iter().any(|object| object.executable_stack.is_some());
        let needs_it = |object: &&Object| {
            object.executable_stack.unwrap_or(is_stated && options.machine.assumes_executable_stack())
        };
        let culprit = objects.iter().find(needs_it);
        let by_objects = (is_stated || options.loader.stack_size > 0).then_some(culprit.is_some());
        self.properties.executable_stack = options.loader.executable_stack.or(by_objects);
        let is_unasked = options.loader.executable_stack.is_none() && options.reports.executable_stack != Some(false);
        if let Some(Object { origin, executable_stack, .. }) = culprit.filter(|_| is_unasked && !options.is_partial()) {
            let cause =
                if executable_stack.is_some() { "its .note.GNU-stack says so" } else { "it has no .note.GNU-stack" };
            let message =
                format!("{origin} requires executable stack pages, because {cause}; -z noexecstack overrules it");
            ensure!(!options.reports.refuses_executable_stack, message);
            self.warn(message);
        }
        match self.properties.executable_stack.filter(|_| options.is_partial()) {
            Some(true) => self.made_mut(Made::StackNote).flags = EXECUTABLE,
            Some(false) => {}
            None => self.made_mut(Made::StackNote).state = State::Unused,
        }
        Ok(())
    }

    fn merge_properties(&mut self) -> Result<()> {
        let (machine, contents) = (self.options.machine, &self.options.contents);
        let mut merged: BTreeMap<u32, (u32, usize)> = BTreeMap::new();
        let mut lacking = Vec::new();
        for (_, object) in self.objects.iter().filter(|(id, _)| *id != LINKER) {
            let own = read_properties(&object.property_notes).with_context(|| damaged(object.origin))?;
            let features = machine.feature_property().and_then(|kind| own.get(&kind)).copied().unwrap_or(0);
            let expected = if machine.0 == Architecture::X86_64 { 3 } else { 1 };
            lacking.extend((features & expected != expected).then_some(object.origin));
            for (kind, bits) in own {
                let (all, count) = merged.entry(kind).or_insert((bits, 0));
                *all = if combination(machine.0, kind) == Some(Combination::And) { *all & bits } else { *all | bits };
                *count += 1;
            }
        }
        for origin in lacking.into_iter().filter(|_| contents.missing_features != Reaction::Ignore) {
            let message = format!("{origin} is not marked as having protected branches");
            ensure!(contents.missing_features == Reaction::Warn, message);
            self.warn(message);
        }
        let holds = |kind, count| match combination(machine.0, kind) {
            Some(Combination::And | Combination::OrIfAll) => count == self.objects.len() - 1,
            other => other.is_some(),
        };
        let mut merged: BTreeMap<_, _> = merged
            .into_iter()
            .filter(|(kind, (_, count))| holds(*kind, *count))
            .map(|(kind, (bits, _))| (kind, bits))
            .collect();
        *merged.entry(elf::GNU_PROPERTY_X86_ISA_1_NEEDED).or_default() |= contents.needed_isa;
        if let Some(kind) = machine.feature_property() {
            let features = merged.entry(kind).or_default();
            *features |= contents.forced_features;
            self.properties.has_landing_pads = *features & 1 != 0 || contents.landing_pads_in_plt;
        }
        let mut list = Vec::new();
        for (kind, bits) in merged.into_iter().filter(|(_, bits)| *bits != 0) {
            [kind, 4, bits, 0].into_iter().for_each(|field| list.add_u32(field));
        }
        if !list.is_empty() {
            self.made_mut(Made::Properties).set_data(note(b"GNU\0", elf::NT_GNU_PROPERTY_TYPE_0, &list));
        }
        Ok(())
    }
}

/// `None` for a property that cannot be carried to the output, since its meaning is not known.
fn combination(architecture: Architecture, kind: u32) -> Option<Combination> {
    use Architecture::{Aarch64, Riscv64, X86_64};
    match (architecture, kind) {
        (_, elf::GNU_PROPERTY_UINT32_AND_LO..=elf::GNU_PROPERTY_UINT32_AND_HI) => Some(Combination::And),
        (_, elf::GNU_PROPERTY_UINT32_OR_LO..=elf::GNU_PROPERTY_UINT32_OR_HI) => Some(Combination::Or),
        (X86_64, elf::GNU_PROPERTY_X86_UINT32_AND_LO..=elf::GNU_PROPERTY_X86_UINT32_AND_HI) => Some(Combination::And),
        (X86_64, elf::GNU_PROPERTY_X86_UINT32_OR_LO..=elf::GNU_PROPERTY_X86_UINT32_OR_HI) => Some(Combination::Or),
        (X86_64, elf::GNU_PROPERTY_X86_UINT32_OR_AND_LO..=elf::GNU_PROPERTY_X86_UINT32_OR_AND_HI) => {
            Some(Combination::OrIfAll)
        }
        (Aarch64, elf::GNU_PROPERTY_AARCH64_FEATURE_1_AND) => Some(Combination::And),
        (X86_64 | Aarch64 | Riscv64, _) => None,
    }
}

/// The properties of four bytes in one object's notes.
fn read_properties(sections: &[&[u8]]) -> Option<BTreeMap<u32, u32>> {
    let mut properties = BTreeMap::new();
    for mut notes in sections.iter().copied() {
        while !notes.is_empty() {
            let end = NOTE_HEADER_SIZE + u32_at(notes, 4)? as usize;
            let is_list = u32_at(notes, 8)? == elf::NT_GNU_PROPERTY_TYPE_0;
            let mut list = notes.get(NOTE_HEADER_SIZE..end)?;
            while is_list && !list.is_empty() {
                let size = u32_at(list, 4)? as usize;
                if size == 4 {
                    *properties.entry(u32_at(list, 0)?).or_default() |= u32_at(list, 8)?;
                }
                list = list.get(8 + size.next_multiple_of(8)..).unwrap_or_default();
            }
            notes = notes.get(end.next_multiple_of(8)..).unwrap_or_default();
        }
    }
    Some(properties)
}

fn note(owner: &[u8; 4], kind: u32, contents: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    [owner.len() as u32, contents.len() as u32, kind].into_iter().for_each(|field| bytes.add_u32(field));
    bytes.extend(owner);
    bytes.extend(contents);
    bytes.pad_to(4);
    bytes
}
