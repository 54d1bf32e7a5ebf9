//! Copying bindings into another function, or into the same one under other numbers. Only what the copied
//! instructions can see comes along.

use super::{BindingId, Bindings, Recorder, State, Term, TermId, Variable, VariableId};
use crate::Position;
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::packed_option::PackedOption;

/// A longer chain of operations is of no use to a debugger.
const DEEPEST_TERM: u32 = 6;

/// Gives `None` for what the copy lacks.
pub trait Renumbering {
    fn value(&mut self, value: u32) -> Option<Term>;
    fn slot(&mut self, slot: u32) -> Option<u32>;

    fn position(&mut self, position: Position) -> Position {
        position
    }
}

pub struct Copier<'a, R> {
    from: &'a Bindings,
    to: &'a mut Recorder,
    renumbering: R,
    bindings: SecondaryMap<BindingId, PackedOption<BindingId>>,
    terms: SecondaryMap<TermId, PackedOption<TermId>>,
    variables: SecondaryMap<VariableId, PackedOption<VariableId>>,
    descent: Vec<BindingId>,
}

impl<'a, R: Renumbering> Copier<'a, R> {
    /// The copy of the tree grows from `root`.
    pub fn new(from: &'a Bindings, to: &'a mut Recorder, root: BindingId, renumbering: R) -> Self {
        let mut bindings = SecondaryMap::new();
        bindings.resize(from.tree.len());
        bindings[BindingId::ROOT] = root.into();
        let mut terms = SecondaryMap::new();
        terms.resize(from.terms.len());
        for shared in [TermId::UNKNOWN, TermId::UNBOUND] {
            terms[shared] = shared.into();
        }
        Copier { from, to, renumbering, bindings, terms, variables: SecondaryMap::new(), descent: Vec::new() }
    }

    pub fn copy_state(&mut self, from: u32, to: u32, displace: bool) {
        let State { binding, is_displaced } = self.from.state(from);
        let binding = binding.expand().map(|binding| self.binding(binding)).into();
        self.to.bindings.set_state(to, State { binding, is_displaced: is_displaced || displace });
    }

    fn binding(&mut self, mut old: BindingId) -> BindingId {
        while self.bindings[old].is_none() {
            self.descent.push(old);
            old = self.from.tree[old].parent;
        }
        let mut new = self.bindings[old].unwrap();
        while let Some(old) = self.descent.pop() {
            let binding = self.from.tree[old];
            let (variable, term) = (self.variable(binding.variable), self.term(binding.term, DEEPEST_TERM));
            new = self.to.bindings.bind(new, variable, term);
            self.bindings[old] = new.into();
        }
        new
    }

    fn variable(&mut self, old: VariableId) -> VariableId {
        if self.variables[old].is_none() {
            let variable = self.from.variables[old].clone();
            let position = self.renumbering.position(variable.position);
            self.variables[old] = self.to.bindings.variables.push(Variable { position, ..variable }).into();
        }
        self.variables[old].unwrap()
    }

    fn term(&mut self, old: TermId, depth: u32) -> TermId {
        let old = self.from.resolve(old);
        if let Some(known) = self.terms[old].expand() {
            return known;
        }
        let term = match self.from.terms[old] {
            Term::Value(value) => self.renumbering.value(value),
            Term::Slot { slot, offset } => self.renumbering.slot(slot).map(|slot| Term::Slot { slot, offset }),
            Term::Apply(..) if depth == 0 => return TermId::UNKNOWN,
            Term::Apply(operation, operands) => {
                let operands = operands.map(|operand| self.term(operand, depth - 1));
                (!operands.contains(&TermId::UNKNOWN)).then_some(Term::Apply(operation, operands))
            }
            Term::Flowing => None,
            term => Some(term),
        };
        let new = self.to.add(term.unwrap_or(Term::Unknown));
        self.terms[old] = new.into();
        new
    }
}
