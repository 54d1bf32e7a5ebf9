//! Turns assignments, which have places in the control flow, into bindings, which belong to instructions.
//!
//! The tree is built anew in a walk down the dominator tree. Each instruction gets what its old bindings said, with the
//! keys as they are there.

use super::graph::{Event, Graph, Key, Scoped};
use super::joins::Joins;
use super::{BindingId, Bindings, Cursor, Recorder, State, Term, TermId, VariableId};
use cranelift_codegen::entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

/// A term that is any deeper is taken to be unknown.
const DEEPEST_TERM: u32 = 6;

struct Settler<'a> {
    recorder: &'a mut Recorder,
    joins: &'a Joins<'a>,
    /// The variables whose terms may depend on each key.
    dependents: Vec<SmallVec<[VariableId; 2]>>,
    own_keys: SecondaryMap<VariableId, Option<u32>>,
    keys: Scoped<TermId>,
    /// What the new tree says of each variable at `binding`.
    bound: Scoped<TermId>,
    binding: BindingId,
    old: Cursor,
    /// The variables of which the new tree may be behind.
    stale: Vec<VariableId>,
}

impl Bindings {
    /// Whether it may depend on a flowing term.
    pub(super) fn flows(&self, term: TermId) -> bool {
        let mut flows = false;
        self.for_each_flowing(term, DEEPEST_TERM, &mut |_| flows = true);
        flows
    }

    /// What lies too deep counts as flowing.
    fn for_each_flowing(&self, term: TermId, depth: u32, visit: &mut impl FnMut(TermId)) {
        let term = self.resolve(term);
        match self.terms[term] {
            Term::Apply(_, [first, second]) if depth > 0 => {
                self.for_each_flowing(first, depth - 1, visit);
                if second != first {
                    self.for_each_flowing(second, depth - 1, visit);
                }
            }
            Term::Apply(..) | Term::Flowing => visit(term),
            _ => {}
        }
    }
}

impl Recorder {
    pub fn settle(&mut self, graph: &Graph) {
        let preorder = graph.preorder();
        let joins = Joins::find(graph, &self.bindings, &preorder);
        let mut settler = Settler::new(self, graph, &joins);
        let old_tree = std::mem::replace(&mut settler.recorder.bindings.tree, Bindings::default().tree);
        let old_states = std::mem::take(&mut settler.recorder.bindings.states);
        settler.recorder.bindings.states.resize(old_states.len(), State::default());
        // Where each block on the way down has left the two trees, and what it has left undone.
        let mut ends = vec![(BindingId::ROOT, BindingId::ROOT, std::mem::take(&mut settler.stale))];
        for (block, depth) in preorder {
            ends.truncate(depth + 1);
            let (old, new, stale) = &ends[depth];
            settler.keys.enter(depth);
            settler.bound.enter(depth);
            settler.old.move_to(&old_tree, *old, |_| {});
            settler.binding = *new;
            settler.stale.clone_from(stale);
            for (key, term) in joins.at(block) {
                let term = settler.recorder.add(term);
                settler.assign(key, term);
            }
            for &event in graph.events_of(block) {
                match event {
                    Event::Assign { key, term } => {
                        let term = settler.instantiate(term, DEEPEST_TERM);
                        settler.assign(key, term);
                    }
                    Event::Inst(inst) => {
                        let mut state = old_states.get(inst as usize).copied().unwrap_or_default();
                        if let Some(old) = state.binding.expand() {
                            settler.old.move_to(&old_tree, old, |variable| settler.stale.push(variable));
                            settler.catch_up();
                            state.binding = settler.binding.into();
                        }
                        settler.recorder.bindings.set_state(inst, state);
                    }
                }
            }
            settler.catch_up();
            ends.push((settler.old.place(), settler.binding, Vec::new()));
        }
    }
}

impl<'a> Settler<'a> {
    fn new(recorder: &'a mut Recorder, graph: &Graph, joins: &'a Joins) -> Settler<'a> {
        let bindings = &recorder.bindings;
        let mut dependents = vec![SmallVec::<[VariableId; 2]>::new(); graph.keys.len()];
        let (mut own_keys, mut stale) = (SecondaryMap::new(), Vec::new());
        let mut keys = vec![TermId::UNKNOWN; graph.keys.len()];
        for (index, key) in graph.keys.iter().enumerate() {
            let (Key::Variable(variable) | Key::Memory(variable)) = *key else { continue };
            own_keys[variable] = Some(index as u32);
            dependents[index].push(variable);
            if index < joins.known_keys as usize {
                keys[index] = TermId::UNBOUND;
            } else {
                stale.push(variable);
            }
        }
        for binding in bindings.all().filter(|_| !joins.keys.is_empty()) {
            bindings.for_each_flowing(binding.term, DEEPEST_TERM, &mut |term| {
                if let Some(&key) = joins.keys.get(&term)
                    && !dependents[key as usize].iter().rev().take(8).any(|&known| known == binding.variable)
                {
                    dependents[key as usize].push(binding.variable);
                }
            });
        }
        let bound = Scoped::new(vec![TermId::UNBOUND; bindings.variables.len()]);
        let (keys, binding, old) = (Scoped::new(keys), BindingId::ROOT, Cursor::default());
        Settler { recorder, joins, dependents, own_keys, keys, bound, binding, old, stale }
    }

    fn assign(&mut self, key: u32, term: TermId) {
        if key < self.joins.known_keys && self.keys.values[key as usize] != term {
            self.keys.set(key as usize, term);
            self.stale.extend(&self.dependents[key as usize]);
        }
    }

    fn catch_up(&mut self) {
        while let Some(variable) = self.stale.pop() {
            let term = match self.own_keys[variable] {
                Some(key) => self.keys.values[key as usize],
                None => self.instantiate(self.old.term(variable), DEEPEST_TERM),
            };
            let bindings = &mut self.recorder.bindings;
            let is_bytes = matches!(bindings.variables[variable].part, super::Part::Bytes { .. });
            // Only bytes of a slot are anywhere while they are unbound.
            let term = if term == TermId::UNKNOWN && !is_bytes { TermId::UNBOUND } else { term };
            if bindings.terms[self.bound.values[variable.index()]] != bindings.terms[term] {
                self.bound.set(variable.index(), term);
                self.binding = bindings.bind(self.binding, variable, term);
            }
        }
    }

    /// The term, with what each flowing term in it holds here.
    fn instantiate(&mut self, term: TermId, depth: u32) -> TermId {
        let term = self.recorder.bindings.resolve(term);
        match self.recorder.bindings.terms[term] {
            Term::Flowing => self.joins.keys.get(&term).map_or(TermId::UNKNOWN, |&key| self.keys.values[key as usize]),
            Term::Apply(..) if depth == 0 => TermId::UNKNOWN,
            Term::Apply(operation, [first, second]) => {
                let new_first = self.instantiate(first, depth - 1);
                let new_second = if second == first { new_first } else { self.instantiate(second, depth - 1) };
                match [new_first, new_second] {
                    operands if operands.contains(&TermId::UNKNOWN) => TermId::UNKNOWN,
                    operands if operands == [first, second] => term,
                    operands => self.recorder.add(Term::Apply(operation, operands)),
                }
            }
            _ => term,
        }
    }
}
