//! Bindings that follow the edits of their function.

use super::{Bindings, Term, TermId};
use cranelift_codegen::packed_option::PackedOption;

#[derive(Clone, Default)]
pub struct Recorder {
    pub bindings: Bindings,
    /// By the value's number. Each value has at most one term, so a change to that reaches all that refers to it.
    terms: Vec<PackedOption<TermId>>,
}

impl Recorder {
    pub fn add(&mut self, term: Term) -> TermId {
        match term {
            Term::Unknown => TermId::UNKNOWN,
            Term::Unbound => TermId::UNBOUND,
            Term::Value(value) => self.term_of(value).unwrap_or_else(|| {
                let id = self.bindings.terms.push(term);
                if self.terms.len() <= value as usize {
                    self.terms.resize(value as usize + 1, None.into());
                }
                self.terms[value as usize] = id.into();
                id
            }),
            _ => self.bindings.terms.push(term),
        }
    }

    pub fn term_of(&self, value: u32) -> Option<TermId> {
        self.terms.get(value as usize)?.expand()
    }

    /// What has referred to the value so far means `term` from here on. Gives the term that changed, if there was one.
    pub fn redefine(&mut self, value: u32, term: Term) -> Option<TermId> {
        let id = self.terms.get_mut(value as usize)?.take()?;
        self.bindings.terms[id] = term;
        Some(id)
    }
}
