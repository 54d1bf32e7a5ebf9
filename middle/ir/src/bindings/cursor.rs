//! What every variable is bound to at one place in the tree.

use super::{Binding, BindingId, TermId, VariableId};
use cranelift_codegen::entity::{PrimaryMap, SecondaryMap};

/// A move takes as long as the way through the tree, which between neighbouring instructions is short.
pub struct Cursor {
    terms: SecondaryMap<VariableId, TermId>,
    /// The way down from the root, with what each binding on it hides.
    path: Vec<(BindingId, TermId)>,
    descent: Vec<BindingId>,
}

impl Default for Cursor {
    fn default() -> Cursor {
        let path = vec![(BindingId::ROOT, TermId::UNBOUND)];
        Cursor { terms: SecondaryMap::with_default(TermId::UNBOUND), path, descent: Vec::new() }
    }
}

impl Cursor {
    pub fn place(&self) -> BindingId {
        self.path[self.path.len() - 1].0
    }

    pub fn term(&self, variable: VariableId) -> TermId {
        self.terms[variable]
    }

    /// Calls `passed` with each variable whose term may have changed.
    pub fn move_to(
        &mut self,
        tree: &PrimaryMap<BindingId, Binding>,
        mut target: BindingId,
        mut passed: impl FnMut(VariableId),
    ) {
        while self.path.get(tree[target].depth as usize).is_none_or(|&(known, _)| known != target) {
            self.descent.push(target);
            target = tree[target].parent;
        }
        for (left, hidden) in self.path.drain(tree[target].depth as usize + 1..).rev() {
            self.terms[tree[left].variable] = hidden;
            passed(tree[left].variable);
        }
        while let Some(entered) = self.descent.pop() {
            let Binding { variable, term, .. } = tree[entered];
            self.path.push((entered, std::mem::replace(&mut self.terms[variable], term)));
            passed(variable);
        }
    }
}
