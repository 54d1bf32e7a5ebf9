//! Bindings for copies of code: cloned blocks, inlined calls, and a function under new numbers.

use super::{Anchor, Mark, Tracking};
use crate::function::Func;
use gantry_ir::bindings::{BindingId, Bindings, Copier, Recorder, Renumbering, Term};
use gantry_plugin_abi::*;
use smallvec::SmallVec;

/// A renumbering by two functions, each of which gives `None` for what is gone.
struct Numbers<V, S>(V, S);

impl<V: Fn(u32) -> Option<Term>, S: Fn(u32) -> Option<u32>> Renumbering for Numbers<V, S> {
    fn value(&mut self, value: u32) -> Option<Term> {
        self.0(value)
    }

    fn slot(&mut self, slot: u32) -> Option<u32> {
        self.1(slot)
    }
}

impl Tracking {
    /// `insts` has the old and the new number of each instruction.
    pub(in crate::function) fn renumbered(
        old: &Bindings,
        insts: impl Iterator<Item = (u32, u32)>,
        value: impl Fn(u32) -> Option<Term>,
        slot: impl Fn(u32) -> Option<u32>,
    ) -> Box<Tracking> {
        let (mut recorder, mut first_new_inst) = (Recorder::default(), 0);
        let mut copier = Copier::new(old, &mut recorder, BindingId::ROOT, Numbers(value, slot));
        for (from, to) in insts {
            copier.copy_state(from, to, false);
            first_new_inst = to + 1;
        }
        Box::new(Tracking { recorder, first_new_inst, ..Tracking::default() })
    }
}

/// From a callee's numbers to its caller's.
struct Inlined<'a, P> {
    caller: &'a Func,
    values: &'a [Value],
    slots: &'a [Slot],
    position: P,
}

impl<P: FnMut(Position) -> Position> Renumbering for Inlined<'_, P> {
    fn value(&mut self, value: u32) -> Option<Term> {
        Some(self.caller.term_for(self.values.get(value as usize)?.some()?))
    }

    fn slot(&mut self, slot: u32) -> Option<u32> {
        Some(self.slots.get(slot as usize)?.some()?.0)
    }

    fn position(&mut self, position: Position) -> Position {
        (self.position)(position)
    }
}

impl Func {
    pub fn bindings(&self) -> Option<&Bindings> {
        Some(&self.tracking.as_ref()?.recorder.bindings)
    }

    pub fn bindings_mut(&mut self) -> Option<&mut Bindings> {
        Some(&mut self.tracking.as_mut()?.recorder.bindings)
    }

    /// The callee's bindings grow from those at the call. `insts` has each of its instructions with the copy.
    pub(in crate::function) fn track_inlining(
        &mut self,
        call: Inst,
        callee: &Bindings,
        insts: &[(Inst, Inst)],
        (values, slots): (&[Value], &[Slot]),
        position: impl FnMut(Position) -> Position,
    ) {
        let Some(mut tracking) = self.tracking.take() else { return };
        let state = tracking.state(call);
        // The arguments may be among them.
        tracking.private.clear();
        if let Some(root) = state.binding.expand() {
            let renumbering = Inlined { caller: self, values, slots, position };
            let mut copier = Copier::new(callee, &mut tracking.recorder, root, renumbering);
            insts.iter().for_each(|(from, to)| copier.copy_state(from.0, to.0, state.is_displaced));
        }
        self.tracking = Some(tracking);
    }

    /// The copy of a block shares the bindings of the original. Those of their terms that are the block's values start
    /// to flow, and each of the two blocks says which value it means.
    pub(in crate::function) fn track_cloning(&mut self, blocks: &[Block], first_copy: Block) {
        let Some(mut tracking) = self.tracking.take() else { return };
        for (&block, copy) in blocks.iter().zip((first_copy.0..).map(Block)) {
            let results = self.block_insts(block).flat_map(|inst| self.results(inst));
            let mut marks = SmallVec::<[Mark; 2]>::new();
            for value in self.params(block).iter().copied().chain(results) {
                if !tracking.private.contains(&value)
                    && let Some(flowing) = tracking.recorder.redefine(value.0, Term::Flowing)
                {
                    marks.push(Mark::Copy { flowing, term: tracking.recorder.add(Term::Value(value.0)) });
                    tracking.private.insert(value);
                }
            }
            if !marks.is_empty() {
                tracking.marks.entry(Anchor::Start(block)).or_default().insert_many(0, marks);
            }
            self.copy_marks(&mut tracking, Anchor::Start(block), Anchor::Start(copy));
            for (inst, copy) in self.block_insts(block).zip(self.block_insts(copy)) {
                tracking.set_state(copy, tracking.state(inst));
                self.copy_marks(&mut tracking, Anchor::After(inst), Anchor::After(copy));
            }
        }
        self.tracking = Some(tracking);
    }

    fn copy_marks(&self, tracking: &mut Tracking, from: Anchor, to: Anchor) {
        let Some(mut marks) = tracking.marks.get(&from).cloned() else { return };
        for mark in &mut marks {
            let (Mark::Copy { term, .. } | Mark::Store { term, .. }) = mark;
            if let Term::Value(value) = tracking.recorder.bindings.terms[*term]
                && tracking.private.contains(&Value(value))
                && let Some(&copy) = self.copies.get(&Value(value))
            {
                *term = tracking.recorder.add(Term::Value(copy.0));
                tracking.private.insert(copy);
            }
        }
        tracking.marks.insert(to, marks);
    }
}
