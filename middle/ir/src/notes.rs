//! Notes: the source's annotations, and the facts that plugins attach. No program's meaning depends on one.

use crate::debug::Point;
use crate::source::Numbering;
use rustc_hash::FxHashMap;
use std::hash::Hash;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub name: String,
    pub arguments: Vec<Argument>,
    /// Unknown unless the source has it.
    pub at: Point,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    Number(i64),
    String(String),
    Word(String),
}

/// A list that its copies share.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Notes(Option<Arc<[Note]>>);

impl std::ops::Deref for Notes {
    type Target = [Note];

    fn deref(&self) -> &[Note] {
        self.0.as_deref().unwrap_or_default()
    }
}

impl FromIterator<Note> for Notes {
    fn from_iter<I: IntoIterator<Item = Note>>(notes: I) -> Notes {
        Notes(Some(Arc::from_iter(notes)).filter(|notes| !notes.is_empty()))
    }
}

impl Notes {
    pub fn push(&mut self, note: Note) {
        *self = self.iter().cloned().chain([note]).collect();
    }

    /// Drops those of this name, and adds the replacement.
    pub fn replace(&mut self, name: &str, replacement: Option<Note>) {
        let others = self.iter().filter(|note| note.name != name);
        *self = others.cloned().chain(replacement).collect();
    }

    /// Adds those that say something new.
    pub fn unite(&mut self, others: &[Note]) {
        for other in others {
            if !self.iter().any(|note| note.name == other.name && note.arguments == other.arguments) {
                self.push(other.clone());
            }
        }
    }

    pub fn renumber(&mut self, numbers: &impl Numbering) {
        if !self.is_empty() {
            *self = self.iter().map(|note| Note { at: numbers.point(note.at), ..note.clone() }).collect();
        }
    }
}

/// All that is attached to one instruction.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct InstNotes {
    pub own: Notes,
    /// An index into [`crate::source::SourceFacts::paths`]: what it accesses or calls, or what a copy writes.
    pub path: Option<u32>,
    /// What a copy reads.
    pub copied_path: Option<u32>,
    pub within: Option<SourceLoop>,
}

/// The innermost loop that a branch was in at first. Passes peel, unroll and inline loops into others, so a loop of the
/// IR stands for the outermost of those that its own branches name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SourceLoop {
    /// 0 outside all loops.
    pub depth: u32,
    pub notes: Notes,
}

/// Those within a function. `I` names an instruction, and `S` a slot.
#[derive(Clone, Debug)]
pub struct FunctionNotes<I, S> {
    pub insts: FxHashMap<I, InstNotes>,
    pub slots: FxHashMap<S, Notes>,
}

impl<I, S> Default for FunctionNotes<I, S> {
    fn default() -> FunctionNotes<I, S> {
        FunctionNotes { insts: FxHashMap::default(), slots: FxHashMap::default() }
    }
}

impl<I: Copy + Eq + Hash, S: Copy + Eq + Hash> FunctionNotes<I, S> {
    /// Gives a copy what its original has in another function.
    #[inline]
    pub fn adopt<J: Eq + Hash, T>(&mut self, copy: I, from: &FunctionNotes<J, T>, original: J) {
        if !from.insts.is_empty() {
            self.insts.extend(from.insts.get(&original).map(|notes| (copy, notes.clone())));
        }
    }

    #[inline]
    pub fn adopt_slot<J, T: Eq + Hash>(&mut self, copy: S, from: &FunctionNotes<J, T>, original: T) {
        if !from.slots.is_empty() {
            self.slots.extend(from.slots.get(&original).map(|notes| (copy, notes.clone())));
        }
    }

    /// Gives a copy what its original has in the same function.
    #[inline]
    pub fn duplicate(&mut self, copy: I, original: I) {
        if !self.insts.is_empty() {
            self.insts.extend(self.insts.get(&original).map(|notes| (copy, notes.clone())));
        }
    }

    pub fn source_loop(&self, branch: I) -> Option<&SourceLoop> {
        self.insts.get(&branch)?.within.as_ref()
    }

    pub fn renumber(&mut self, numbers: &impl Numbering) {
        for InstNotes { own, path, copied_path, within } in self.insts.values_mut() {
            own.renumber(numbers);
            *path = path.map(|path| numbers.path(path));
            *copied_path = copied_path.map(|path| numbers.path(path));
            within.iter_mut().for_each(|within| within.notes.renumber(numbers));
        }
        self.slots.values_mut().for_each(|notes| notes.renumber(numbers));
    }
}
