//! What each variable of the source holds at each instruction of a function.
//!
//! The bindings form a tree, and each instruction points at one of them. On the way from there to the root, the nearest
//! binding of a variable says what it is at that instruction's point of the source. That travels with the instruction.
//! So nothing here is an instruction or a use, and no edit of the control flow can leave a stale value behind.
//!
//! A binding names a [`Term`], which refers to an SSA value without keeping it alive. It means the value's latest
//! computation, and the back end finds out whether that is still anywhere.

mod copy;
mod cursor;
mod graph;
mod joins;
mod recorder;
mod settle;
mod terms;

pub use copy::{Copier, Renumbering};
pub use cursor::Cursor;
pub use graph::{Graph, Key};
pub use recorder::Recorder;
pub use terms::{Operation, Term, TermId};

use crate::{Position, SymbolId};
use cranelift_codegen::entity::{PrimaryMap, entity_impl};
use cranelift_codegen::packed_option::PackedOption;
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VariableId(u32);
entity_impl!(VariableId, "variable");

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct BindingId(u32);
entity_impl!(BindingId, "binding");

#[derive(Clone, Debug)]
pub struct Bindings {
    pub variables: PrimaryMap<VariableId, Variable>,
    pub terms: PrimaryMap<TermId, Term>,
    /// Each comes after its parent.
    pub tree: PrimaryMap<BindingId, Binding>,
    /// By the number of the instruction.
    states: Vec<State>,
}

/// Like a stack slot, it is known by its name and the position of its declaration.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    pub name: Arc<str>,
    pub position: Position,
    pub part: Part,
    /// It is assigned in one place only.
    pub is_fixed: bool,
}

/// What of a variable its terms give.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Whole,
    /// Where it is in memory.
    Address,
    /// These bytes of one that was given a stack slot. While they are unbound, the slot has them.
    Bytes {
        offset: u32,
        size: u32,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Binding {
    pub parent: BindingId,
    pub variable: VariableId,
    pub term: TermId,
    depth: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct State {
    /// `None` for an instruction that belongs to no one point of the source.
    pub binding: PackedOption<BindingId>,
    /// It does not run when its statement does, so it is no place for a debugger to stop.
    pub is_displaced: bool,
}

impl BindingId {
    /// Binds nothing.
    pub const ROOT: BindingId = BindingId(0);
}

impl State {
    pub fn at(binding: BindingId) -> State {
        State { binding: binding.into(), is_displaced: false }
    }
}

impl Default for Bindings {
    fn default() -> Bindings {
        let root = Binding { parent: BindingId::ROOT, variable: VariableId(0), term: TermId::UNBOUND, depth: 0 };
        Bindings {
            variables: PrimaryMap::new(),
            terms: [Term::Unknown, Term::Unbound].into_iter().collect(),
            tree: [root].into_iter().collect(),
            states: Vec::new(),
        }
    }
}

impl Bindings {
    pub fn bind(&mut self, parent: BindingId, variable: VariableId, term: TermId) -> BindingId {
        let depth = self.tree[parent].depth + 1;
        self.tree.push(Binding { parent, variable, term, depth })
    }

    /// All but the root.
    pub fn all(&self) -> impl Iterator<Item = &Binding> {
        self.tree.values().skip(1)
    }

    pub fn state(&self, inst: u32) -> State {
        self.states.get(inst as usize).copied().unwrap_or_default()
    }

    pub fn set_state(&mut self, inst: u32, state: State) {
        if self.states.len() <= inst as usize {
            self.states.resize(inst as usize + 1, State::default());
        }
        self.states[inst as usize] = state;
    }

    /// The term that has taken this one's place.
    pub fn resolve(&self, mut term: TermId) -> TermId {
        while let Term::Same(other) = self.terms[term] {
            term = other;
        }
        term
    }

    pub fn positions_mut(&mut self) -> impl Iterator<Item = &mut Position> {
        self.variables.values_mut().map(|variable| &mut variable.position)
    }

    /// The address of a symbol that has no new number becomes unknown.
    pub fn change_symbols(&mut self, change: impl Fn(SymbolId) -> Option<SymbolId>) {
        for term in self.terms.values_mut() {
            if let Term::Symbol { symbol, offset } = *term {
                *term = change(symbol).map_or(Term::Unknown, |symbol| Term::Symbol { symbol, offset });
            }
        }
    }
}
