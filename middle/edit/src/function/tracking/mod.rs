//! Keeps the [bindings](gantry_ir::bindings) of variables right through edits that know nothing of them.
//!
//! Most edits need only a term changed, or a state handed on. Two cannot be followed at once, since what they mean
//! shows only when the pass is done: copying blocks, and removing a store to a variable. They leave *marks* between the
//! instructions, which [`Func::settle_variables`] turns into bindings.

mod copies;
mod settle;
mod stores;

use super::Func;
use gantry_ir::bindings::{Operation, Recorder, State, Term, TermId, Variable, VariableId};
use gantry_ir::numbers::{Code, symbol_id};
use gantry_plugin_abi::*;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::sync::OnceLock;

/// How many blocks are searched for a way from an edge's old target to its new one.
const LONGEST_SHORTCUT: usize = 24;

#[derive(Clone, Default)]
pub struct Tracking {
    pub recorder: Recorder,
    marks: FxHashMap<Anchor, SmallVec<[Mark; 2]>>,
    /// The values whose terms nothing but the marks of their blocks refers to.
    private: FxHashSet<Value>,
    /// What removed stores pointed into, where that is no named slot.
    stale_addresses: Vec<TermId>,
    /// The instructions from this one on are the running pass's own.
    first_new_inst: u32,
    names: OnceLock<FxHashMap<Value, VariableId>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Anchor {
    Start(Block),
    After(Inst),
}

#[derive(Clone, Copy)]
enum Mark {
    /// From here on a flowing term is this copy of its value.
    Copy { flowing: TermId, term: TermId },
    /// A store of the term was here.
    Store { bytes: stores::Bytes, term: TermId },
}

impl Tracking {
    fn add(&mut self, term: Term) -> TermId {
        if let Term::Value(value) = term
            && !self.private.is_empty()
        {
            self.private.remove(&Value(value));
        }
        self.recorder.add(term)
    }

    fn state(&self, inst: Inst) -> State {
        self.recorder.bindings.state(inst.0)
    }

    fn set_state(&mut self, inst: Inst, state: State) {
        self.recorder.bindings.set_state(inst.0, state);
    }

    fn move_marks(&mut self, from: Anchor, to: Anchor) {
        if !self.marks.is_empty()
            && let Some(marks) = self.marks.remove(&from)
        {
            self.marks.entry(to).or_default().extend(marks);
        }
    }
}

impl Func {
    /// A variable of the source that holds the value somewhere, as of the start of the running pass.
    pub fn variable_of(&self, value: Value) -> Option<&Variable> {
        let tracking = self.tracking.as_ref()?;
        let bindings = &tracking.recorder.bindings;
        let names = tracking.names.get_or_init(|| {
            let mut names = FxHashMap::default();
            for binding in bindings.all() {
                if let Term::Value(value) = bindings.terms[bindings.resolve(binding.term)] {
                    names.entry(Value(value)).or_insert(binding.variable);
                }
            }
            names
        });
        Some(&bindings.variables[*names.get(&value)?])
    }

    pub(super) fn term_for(&self, value: Value) -> Term {
        let (op, _) = self.definition(value);
        let offset = i32::try_from(op.imm);
        match (op.opcode, offset) {
            (Opcode::Iconst, _) => Term::Constant(op.ty.zero_extend(op.imm)),
            (Opcode::F16const | Opcode::F32const | Opcode::F64const, _) => Term::Constant(op.imm as u64),
            (Opcode::StackAddr, Ok(offset)) => Term::Slot { slot: op.entity, offset },
            (Opcode::SymbolValue, Ok(offset)) => Term::Symbol { symbol: symbol_id(Symbol(op.entity)), offset },
            _ => Term::Value(value.0),
        }
    }

    fn anchor_before(&self, inst: Inst) -> Anchor {
        let InstData { previous, block, .. } = self.insts[inst];
        previous.some().map_or(Anchor::Start(block), Anchor::After)
    }

    /// A new instruction is at the same point of the source as the one whose position it takes.
    pub(super) fn track_sibling(&mut self, inst: Inst, model: Option<Inst>) {
        if let (Some(tracking), Some(model)) = (&mut self.tracking, model) {
            tracking.set_state(inst, tracking.state(model));
        }
    }

    /// It is not known which values go with another position.
    pub(super) fn track_position(&mut self, inst: Inst, position: Position) {
        if let Some(tracking) = self.tracking.as_mut().filter(|_| self.facts[inst].position != position) {
            tracking.set_state(inst, State::default());
        }
    }

    /// A copy that is anywhere else may be given other operands, and stand for another round of a loop.
    pub(super) fn track_clone(&mut self, copy: Inst, original: Inst, place: Place) {
        let Some(tracking) = &mut self.tracking else { return };
        let apart = State { is_displaced: true, ..State::default() };
        tracking.set_state(copy, if place.before == original { tracking.state(original) } else { apart });
    }

    pub(super) fn track_replacement(&mut self, old: Value, new: Value) {
        if self.tracking.as_ref().is_some_and(|tracking| old != new && tracking.recorder.term_of(old.0).is_some()) {
            let term = self.term_for(new);
            let Some(tracking) = &mut self.tracking else { return };
            let term = tracking.add(term);
            tracking.recorder.redefine(old.0, Term::Same(term));
            tracking.private.remove(&old);
        }
    }

    /// A rewritten instruction keeps its value, which may have become a literal.
    pub(super) fn track_rewrite(&mut self, inst: Inst) {
        let Some(result) = self.result(inst).some().filter(|_| self.tracking.is_some()) else { return };
        let term = self.term_for(result);
        if let Some(tracking) = self.tracking.as_mut().filter(|_| !matches!(term, Term::Value(_))) {
            tracking.recorder.redefine(result.0, term);
        }
    }

    pub(super) fn track_move(&mut self, inst: Inst) {
        let anchor = self.anchor_before(inst);
        let Some(tracking) = &mut self.tracking else { return };
        tracking.move_marks(Anchor::After(inst), anchor);
        tracking.set_state(inst, State { is_displaced: true, ..tracking.state(inst) });
    }

    pub(super) fn track_removal(&mut self, inst: Inst) {
        if self.tracking.is_none() {
            return;
        }
        self.mark_store(inst);
        let (anchor, recipe) = (self.anchor_before(inst), self.recipe(inst));
        let result = self.result(inst).some().map(|result| (result, self.term_for(result)));
        let Some(tracking) = &mut self.tracking else { return };
        tracking.move_marks(Anchor::After(inst), anchor);
        let Some((result, literal)) = result else { return };
        // What uses it may go later in the same sweep, and will then need its term.
        if self.values[result].use_count > 0 || tracking.recorder.term_of(result.0).is_some() {
            let apply =
                |(operation, operands): (_, [Term; 2])| Term::Apply(operation, operands.map(|it| tracking.add(it)));
            let term = recipe.map_or(literal, apply);
            let id = tracking.add(Term::Value(result.0));
            tracking.recorder.bindings.terms[id] = term;
        }
    }

    /// A parameter that only ever got one value is that value.
    pub(super) fn track_param_removal(&mut self, param: Value) {
        if self.tracking.as_ref().is_none_or(|tracking| tracking.recorder.term_of(param.0).is_none()) {
            return;
        }
        let ValueData { block, index, .. } = self.values[param];
        let passed = self.incoming(block).map(|edge| self.edge_args(edge).get(index as usize).copied());
        let only = passed.filter(|&arg| arg != Some(param)).reduce(|one, other| one.filter(|_| one == other));
        if let Some(only) = only.flatten() {
            self.track_replacement(param, only);
        }
    }

    fn recipe(&self, inst: Inst) -> Option<(Operation, [Term; 2])> {
        let (op, args, result) = (self.op(inst), self.args(inst), self.result(inst).some()?);
        let (first, last) = (*args.first()?, *args.last()?);
        let condition = (op.opcode == Opcode::Icmp).then(|| op.int_cc().inner());
        let operation = Operation::new(op.opcode.inner(), condition, self.ty(first).inner(), self.ty(result).inner())?;
        Some((operation, [first, last].map(|operand| self.term_for(operand))))
    }

    /// The block's instructions are about to take the place of `jump`.
    pub(super) fn track_merge(&mut self, block: Block, jump: Inst) {
        if let Some(tracking) = &mut self.tracking {
            tracking.move_marks(Anchor::Start(block), Anchor::After(jump));
        }
    }

    /// An edge that is sent to other code than it would have come to anyway makes that code stand for two places in
    /// the source, with different bindings.
    pub(super) fn track_redirection(&mut self, edge: Edge, to: Block) {
        let Some(tracking) = &self.tracking else { return };
        let from = self.edges[edge].to;
        let is_old = |block: Block| self.block_insts(block).take(4).any(|inst| inst.0 < tracking.first_new_inst);
        if self.blocks[to].incoming_count == 0 || !is_old(from) || !is_old(to) || self.leads_to(from, to) {
            return;
        }
        let insts: Vec<Inst> = self.block_insts(to).collect();
        let Some(tracking) = &mut self.tracking else { return };
        for inst in insts {
            tracking.set_state(inst, State { binding: None.into(), ..tracking.state(inst) });
        }
    }

    fn leads_to(&self, from: Block, to: Block) -> bool {
        let mut reached: SmallVec<[Block; LONGEST_SHORTCUT]> = smallvec::smallvec![from];
        let mut searched = 0;
        while let Some(&block) = reached.get(searched) {
            for next in self.outgoing(block).map(|edge| self.edges[edge].to) {
                if next == to {
                    return true;
                }
                if reached.len() < LONGEST_SHORTCUT && !reached.contains(&next) {
                    reached.push(next);
                }
            }
            searched += 1;
        }
        false
    }
}
