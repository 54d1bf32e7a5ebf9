//! The table of macros, and whatever else the preprocessor knows about each name.

use crate::Token;
use crate::builtin_macros::Builtin;
use gantry_source::{Location, MacroId, Name};
use rustc_hash::FxHashMap;
use std::num::NonZeroU32;
use std::ops::Range;

/// One definition. They are never removed, so a call that is being read survives an `#undef` in its arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct MacroIndex(NonZeroU32);

#[derive(Clone, Copy)]
pub struct Macro {
    pub name: Name,
    pub location: Location,
    pub form: Form,
}

#[derive(Clone, Copy)]
pub enum Form {
    Builtin(Builtin),
    /// Most macros of system headers are never used, so their text is only read on demand: it starts at `position`
    /// in the file that [`crate::Preprocessor::lexers`] has at `lexer`.
    Unread {
        lexer: u32,
        position: u32,
    },
    Read(u32),
}

#[derive(Clone, Copy)]
pub struct Definition {
    pub is_function: bool,
    pub is_variadic: bool,
    pub has_paste: bool,
    pub parameters: Span,
    pub body: Span,
    pub id: MacroId,
}

/// A range of indices that is `Copy`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Span {
    start: u32,
    end: u32,
}

impl Span {
    #[inline]
    pub fn new(start: usize, end: usize) -> Span {
        Span { start: start as u32, end: end as u32 }
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

#[derive(Clone, Copy, Default)]
pub struct NameState {
    pub definition: Option<MacroIndex>,
    pub keyword: u16,
    /// Whether the macro is being expanded, and so does not expand again.
    pub is_active: bool,
    pub is_poisoned: bool,
}

#[derive(Default)]
pub struct Macros {
    names: Vec<NameState>,
    macros: Vec<Macro>,
    pub definitions: Vec<Definition>,
    pub bodies: Vec<Token>,
    pub parameters: Vec<Name>,
    pub any_poisoned: bool,
    pushed: FxHashMap<Name, Vec<Option<MacroIndex>>>,
}

impl Macros {
    #[inline]
    pub fn state(&self, name: Name) -> NameState {
        self.names.get(name.index()).copied().unwrap_or_default()
    }

    #[inline]
    pub fn state_mut(&mut self, name: Name) -> &mut NameState {
        if name.index() >= self.names.len() {
            self.names.resize(name.index() + 1024, NameState::default());
        }
        &mut self.names[name.index()]
    }

    #[inline]
    pub fn is_defined(&self, name: Name) -> bool {
        self.state(name).definition.is_some()
    }

    pub fn define(&mut self, new: Macro) {
        self.macros.push(new);
        self.state_mut(new.name).definition = NonZeroU32::new(self.macros.len() as u32).map(MacroIndex);
    }

    #[inline]
    pub fn get(&mut self, index: MacroIndex) -> &mut Macro {
        &mut self.macros[index.0.get() as usize - 1]
    }

    /// The macros that are defined now, in the order of their definitions.
    pub fn defined(&self) -> Vec<MacroIndex> {
        let mut defined: Vec<MacroIndex> = self.names.iter().filter_map(|state| state.definition).collect();
        defined.sort_by_key(|index| index.0);
        defined
    }

    pub fn push(&mut self, name: Name) {
        let definition = self.state(name).definition;
        self.pushed.entry(name).or_default().push(definition);
    }

    pub fn pop(&mut self, name: Name) {
        if let Some(definition) = self.pushed.get_mut(&name).and_then(Vec::pop) {
            self.state_mut(name).definition = definition;
        }
    }
}
