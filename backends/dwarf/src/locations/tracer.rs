//! Goes through a function's code in the order of its addresses, and notes each change in where a variable is.

use super::expression::{Machine, Writer};
use super::lists::{Entry, Lists};
use super::{Call, Expression, Place, Plan, Traced};
use crate::Location;
use cranelift_codegen::entity::{EntitySet, SecondaryMap};
use cranelift_codegen::ir::{Inst, StackSlot, Value};
use gantry_ir::bindings::{BindingId, Bindings, Cursor, Part, State, Term, TermId, VariableId};
use gantry_ir::facts::{Facts, SlotFacts};
use gantry_ir::{Position, SymbolId};
use gantry_machine::{Expr, Fragment};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::sync::Arc;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct SourceId(u32);
cranelift_codegen::entity::entity_impl!(SourceId);

/// A variable of the source, with the parts of it that the bindings know.
#[derive(Default)]
struct Source {
    name: Arc<str>,
    position: Position,
    parts: SmallVec<[VariableId; 1]>,
    /// Its slot, and the size of that.
    memory: Option<(Location, u32)>,
    /// What it is throughout, for a parameter that is never assigned.
    fixed: Option<Term>,
    /// Two variables have its name and position.
    is_ambiguous: bool,
    /// The last has no end while `is_open`.
    entries: Vec<Entry>,
    is_open: bool,
}

pub struct Tracer<'a> {
    machine: Machine<'a>,
    facts: &'a Facts,
    bindings: &'a Bindings,
    sources: cranelift_codegen::entity::PrimaryMap<SourceId, Source>,
    source_of: SecondaryMap<VariableId, SourceId>,
    /// Those that are somewhere even with no binding.
    always_known: Vec<SourceId>,
    /// Those whose expressions rest on each value.
    watchers: SecondaryMap<Value, SmallVec<[SourceId; 2]>>,
    changed: Vec<SourceId>,
    is_changed: EntitySet<SourceId>,
    cursor: Cursor,
    /// Whether the code belongs to no one point of the source.
    is_blind: bool,
    has_frame: bool,
    /// The start of the stretch of code that it is in.
    base: Expr,
    calls: Vec<Call>,
}

impl<'a> Tracer<'a> {
    /// `slots` has the place and the size of each.
    pub fn new(plan: &'a Plan, facts: &'a Facts, slots: &[(StackSlot, Location, u32)], version: u16) -> Option<Self> {
        let bindings = facts.bindings.as_deref()?;
        let mut tracer = Tracer {
            machine: Machine { plan, places: SecondaryMap::new(), slots: SecondaryMap::new(), version },
            facts,
            bindings,
            sources: Default::default(),
            source_of: SecondaryMap::with_capacity(bindings.variables.len()),
            always_known: Vec::new(),
            watchers: SecondaryMap::new(),
            changed: Vec::new(),
            is_changed: EntitySet::new(),
            cursor: Cursor::default(),
            is_blind: true,
            has_frame: true,
            base: Expr::default(),
            calls: Vec::new(),
        };
        let mut named = FxHashMap::<(&str, Position), SourceId>::default();
        for (id, variable) in &bindings.variables {
            let key = (&*variable.name, variable.position);
            tracer.source_of[id] = *named
                .entry(key)
                .or_insert_with(|| tracer.sources.push(Source::new(Arc::clone(&variable.name), variable.position)));
            let source = &mut tracer.sources[tracer.source_of[id]];
            source.parts.push(id);
            let is_whole = |&part: &VariableId| !matches!(bindings.variables[part].part, Part::Bytes { .. });
            source.is_ambiguous = source.parts.len() > 1 && source.parts.iter().any(is_whole);
        }
        for &(slot, location, size) in slots {
            tracer.machine.slots[slot] = Some(location);
            if let Some(&id) = named.get(&(&*facts.slots[slot].variable, facts.slots[slot].position)) {
                let source = &mut tracer.sources[id];
                source.is_ambiguous |= source.memory.replace((location, size)).is_some();
                tracer.always_known.push(id);
            }
        }
        for binding in bindings.all() {
            let (variable, term) = (&bindings.variables[binding.variable], plan.terms[binding.term]);
            let is_parameter = matches!(term, Term::Value(value) if plan.values[Value::from_u32(value)].is_parameter);
            let id = tracer.source_of[binding.variable];
            if variable.is_fixed && is_parameter && tracer.sources[id].fixed.replace(term).is_none() {
                tracer.always_known.push(id);
            }
        }
        Some(tracer)
    }

    /// Starts a stretch of code in one section.
    pub fn begin(&mut self, at: Expr) {
        self.base = at;
        self.sources.keys().for_each(|id| self.touch(id));
    }

    pub fn end(&mut self, at: Expr) {
        self.sources.values_mut().for_each(|source| source.close(at));
    }

    /// Says which instruction the code that follows comes from.
    pub fn enter(&mut self, state: State) {
        if std::mem::replace(&mut self.is_blind, state.binding.is_none()) != self.is_blind {
            (0..self.always_known.len()).for_each(|index| self.touch(self.always_known[index]));
        }
        let target = state.binding.expand().unwrap_or(BindingId::ROOT);
        self.cursor.move_to(&self.bindings.tree, target, |variable| {
            let id = self.source_of[variable];
            if self.is_changed.insert(id) {
                self.changed.push(id);
            }
        });
    }

    /// Gives each variable in a slot a list, so that [`Self::set_frame`] bears on it.
    pub fn trace_all_slots(&mut self, slots: &[(StackSlot, Location, u32)]) {
        let traced: FxHashSet<_> = self.sources.values().map(|it| (Arc::clone(&it.name), it.position)).collect();
        for &(slot, location, size) in slots {
            let SlotFacts { variable, position, .. } = &self.facts.slots[slot];
            let source = Source { memory: Some((location, size)), ..Source::new(variable.as_str().into(), *position) };
            if !variable.is_empty() && !traced.contains(&(Arc::clone(&source.name), source.position)) {
                self.sources.push(source);
            }
        }
    }

    /// A debugger shows a function that has made a tail call as a frame, though its registers and slots are long gone.
    pub fn set_frame(&mut self, has_frame: bool) {
        if std::mem::replace(&mut self.has_frame, has_frame) != has_frame {
            self.sources.keys().for_each(|id| self.touch(id));
        }
    }

    pub fn set_place(&mut self, value: Value, place: Option<Place>) {
        if std::mem::replace(&mut self.machine.places[value], place) != place {
            std::mem::take(&mut self.watchers[value]).into_iter().for_each(|id| self.touch(id));
        }
    }

    /// What has been said since the last time holds from an address on. That is asked for only if it matters.
    pub fn commit(&mut self, mut address: impl FnMut() -> Expr) {
        let mut at = None;
        while let Some(id) = self.changed.pop() {
            self.is_changed.remove(id);
            let mut writer = Writer::new(&self.machine, self.sources[id].position);
            writer.has_frame = self.has_frame;
            let is_somewhere = self.describe(&self.sources[id], &mut writer);
            for &value in &writer.consulted {
                if self.watchers[value].last() != Some(&id) {
                    self.watchers[value].push(id);
                }
            }
            let (source, expression) = (&mut self.sources[id], is_somewhere.then_some(writer.out));
            if source.current() != expression.as_ref() {
                let at = *at.get_or_insert_with(&mut address);
                source.close(at);
                source.is_open = is_somewhere;
                source.entries.extend(expression.map(|expression| Entry {
                    base: self.base,
                    start: at,
                    end: at,
                    expression,
                }));
            }
        }
    }

    /// The values must be where they are when the call returns. After a tail call there is no frame to look in.
    pub fn add_call(&mut self, return_address: Expr, origin: Option<Inst>, callee: Option<SymbolId>, is_tail: bool) {
        let position = origin.map(|origin| self.facts.insts[origin].position).unwrap_or_default();
        let number = |term: Term| {
            let mut writer = Writer::new(&self.machine, position);
            writer.has_frame = !is_tail;
            writer.number(term).then_some(writer.out)
        };
        let planned = origin.and_then(|origin| self.machine.plan.calls.get(&origin));
        let passed = planned.into_iter().flat_map(|call| &call.arguments);
        let arguments = passed.filter_map(|&(register, term)| Some((register, number(term)?))).collect();
        let target = planned.and_then(|call| number(call.target?));
        self.calls.push(Call { return_address, is_tail, callee, target, arguments });
    }

    /// Appends the lists to the function's fragment.
    pub fn finish(self, lists: Lists, fragment: &mut Fragment) -> Traced {
        self.finish_measured(lists, &[], fragment)
    }

    /// The same where the offsets of the labels are known for good, which saves layout much work.
    pub fn finish_measured(self, lists: Lists, offsets: &[Option<u64>], fragment: &mut Fragment) -> Traced {
        let mut traced = Traced { lists: Vec::new(), calls: self.calls, has_all_calls: true };
        lists.open(fragment);
        for source in self.sources.values() {
            traced.lists.push((
                Arc::clone(&source.name),
                source.position,
                lists.write(&source.entries, offsets, fragment),
            ));
        }
        traced
    }

    fn touch(&mut self, id: SourceId) {
        if self.is_changed.insert(id) {
            self.changed.push(id);
        }
    }

    fn describe(&self, source: &Source, writer: &mut Writer) -> bool {
        let Some(&first) = source.parts.first() else { return self.describe_pieces(source, writer) };
        let term = match (self.is_blind, source.fixed) {
            _ if source.is_ambiguous => return false,
            (true, Some(term)) => term,
            (true, None) => return false,
            (false, _) => self.machine.plan.terms[self.cursor.term(first)],
        };
        match self.bindings.variables[first].part {
            Part::Whole => writer.location(term),
            Part::Address => writer.number(term),
            Part::Bytes { .. } => self.describe_pieces(source, writer),
        }
    }

    /// Pieces overlap only where one of them is unknown, and that prevails.
    fn describe_pieces(&self, source: &Source, writer: &mut Writer) -> bool {
        let bound = |&part: &VariableId| match (self.bindings.variables[part].part, self.cursor.term(part)) {
            (Part::Bytes { offset, size }, term) if term != TermId::UNBOUND => {
                Some((offset, offset.saturating_add(size), term))
            }
            _ => None,
        };
        let mut pieces: SmallVec<[(u32, u32, TermId); 8]> = source.parts.iter().filter_map(bound).collect();
        let memory = source.memory.filter(|_| self.has_frame);
        if let (true, Some((slot, _))) = (pieces.is_empty(), memory) {
            writer.slot_address(slot, 0);
            return true;
        }
        pieces.sort_unstable();
        let size = memory.map_or(0, |(_, size)| size);
        let (mut done, mut is_somewhere) = (0, false);
        for (index, &(start, end, term)) in pieces.iter().chain([&(size, size, TermId::UNKNOWN)]).enumerate() {
            if start > done {
                memory.into_iter().for_each(|(slot, _)| writer.slot_address(slot, done.into()));
                is_somewhere |= memory.is_some();
                writer.piece(start - done);
                done = start;
            }
            if end > done {
                let is_alone = start == done && pieces.get(index + 1).is_none_or(|next| next.0 >= end);
                is_somewhere |= is_alone && writer.location(self.machine.plan.terms[term]);
                writer.piece(end - done);
                done = end;
            }
        }
        is_somewhere
    }
}

impl Source {
    fn new(name: Arc<str>, position: Position) -> Source {
        Source { name, position, ..Source::default() }
    }

    fn current(&self) -> Option<&Expression> {
        self.entries.last().filter(|_| self.is_open).map(|entry| &entry.expression)
    }

    fn close(&mut self, at: Expr) {
        if let (true, Some(entry)) = (std::mem::take(&mut self.is_open), self.entries.last_mut()) {
            entry.end = at;
        }
    }
}
