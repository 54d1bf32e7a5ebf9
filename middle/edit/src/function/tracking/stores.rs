//! Variables in stack slots. A slot is its variable's place until a store to it is removed, and again from the next
//! store on. Once a pass has removed every access, the stored values are all that is left of the variable.

use super::{Anchor, Mark};
use crate::function::Func;
use gantry_ir::bindings::{Graph, Key, Part, Recorder, Term, TermId, Variable};
use gantry_ir::numbers::symbol_id;
use gantry_ir::{self as ir, Module};
use gantry_plugin_abi::*;
use smallvec::{SmallVec, smallvec};
use std::collections::BTreeMap;

/// A slot that would be cut into more pieces than this is one.
const MOST_PIECES: usize = 48;
/// How many additions may lie between an address and its slot.
const DEEPEST_ADDRESS: u32 = 4;
/// How many addresses are searched for the slots that a pointer may lead to.
const MOST_CHOICES: usize = 12;

#[derive(Clone, Copy)]
pub(super) struct Bytes {
    slot: Slot,
    start: u32,
    end: u32,
    /// Otherwise the access is to some of them.
    is_exact: bool,
}

/// The pieces of a slot that has lost stores.
#[derive(Default)]
pub(super) struct Pieces {
    /// The start of each, and the end of the last.
    bounds: Vec<u32>,
    first_key: u32,
    is_in_memory: bool,
    /// For a slot that is gone: the key of an empty piece at its end, which tells the back end the variable's size.
    end_key: Option<u32>,
}

pub(super) type Slots = BTreeMap<Slot, Pieces>;

impl Func {
    fn integer(&self, value: Value) -> Option<i64> {
        let (op, _) = self.definition(value);
        (op.opcode == Opcode::Iconst).then_some(op.imm)
    }

    /// What an address is computed from, and its distance from that if it is constant.
    fn base_of(&self, address: Value, depth: u32) -> (Value, Option<i64>) {
        let (op, args) = self.definition(address);
        let (Opcode::Iadd, &[left, right], 1..) = (op.opcode, args, depth) else { return (address, Some(0)) };
        let is_slot = |value: Value| self.definition(value).0.slot().is_some();
        let (pointer, added) = if is_slot(right) { (right, left) } else { (left, right) };
        let (base, distance) = self.base_of(pointer, depth - 1);
        (base, distance.zip(self.integer(added)).map(|(distance, added)| distance.wrapping_add(added)))
    }

    /// The address that an instruction stores to, with the offset and the size.
    fn destination(&self, inst: Inst) -> Option<(Value, i64, Option<i64>)> {
        let (op, args) = (self.op(inst), self.args(inst));
        let size = match (op.opcode, op.intrinsic()) {
            (Opcode::Store, _) => self.ty(args[0]).bytes(),
            (Opcode::Istore8, _) => 1,
            (Opcode::Istore16, _) => 2,
            (Opcode::Istore32, _) => 4,
            (_, Some(Intrinsic::Memcpy | Intrinsic::Memmove | Intrinsic::Memset)) => {
                return Some((args[0], 0, self.integer(args[2])));
            }
            _ => return None,
        };
        Some((args[1], op.imm, Some(size.into())))
    }

    /// `None` unless they lie in a variable's slot.
    fn bytes_at(&self, address: Value, offset: i64, size: Option<i64>) -> Option<Bytes> {
        let (base, distance) = self.base_of(address, DEEPEST_ADDRESS);
        let (op, _) = self.definition(base);
        let slot = op.slot().filter(|&slot| !self.slot_variables[slot].is_empty())?;
        let whole = self.slots[slot].size;
        let exact = distance.zip(size).and_then(|(distance, size)| {
            let start = op.imm.wrapping_add(distance).wrapping_add(offset);
            let (start, end) = (u32::try_from(start).ok()?, u32::try_from(start.checked_add(size)?).ok()?);
            (start <= end && end <= whole).then_some(Bytes { slot, start, end, is_exact: true })
        });
        Some(exact.unwrap_or(Bytes { slot, start: 0, end: whole, is_exact: false }))
    }

    fn stored_bytes(&self, inst: Inst) -> Option<Bytes> {
        let (address, offset, size) = self.destination(inst)?;
        self.bytes_at(address, offset, size)
    }

    /// The variables' slots among which a `select` or a block's parameter chooses.
    fn choices_of(&self, address: Value) -> SmallVec<[Bytes; 2]> {
        let mut reached: SmallVec<[Value; MOST_CHOICES]> = smallvec![address];
        let mut searched = 0;
        while let Some(&address) = reached.get(searched) {
            let (base, _) = self.base_of(address, DEEPEST_ADDRESS);
            for choice in self.alternatives(base) {
                if reached.len() < MOST_CHOICES && !reached.contains(&choice) {
                    reached.push(choice);
                }
            }
            searched += 1;
        }
        reached.into_iter().filter_map(|address| self.bytes_at(address, 0, None)).collect()
    }

    fn alternatives(&self, value: Value) -> SmallVec<[Value; 2]> {
        let ValueData { inst, block, index, .. } = self.values[value];
        match (inst.some(), block.some()) {
            (Some(inst), _) if self.op(inst).opcode == Opcode::Select => self.args(inst)[1..].into(),
            (None, Some(block)) => {
                let edges = self.incoming(block).take(MOST_CHOICES);
                edges.filter_map(|edge| self.edge_args(edge).get(index as usize).copied()).collect()
            }
            _ => SmallVec::new(),
        }
    }

    /// Notes what an instruction that is about to be removed would have stored.
    pub(super) fn mark_store(&mut self, inst: Inst) {
        let Some((address, offset, size)) = self.destination(inst) else { return };
        if self.blocks[self.insts[inst].block].removed {
            return;
        }
        if let Some(bytes) = self.bytes_at(address, offset, size) {
            return self.mark_bytes(inst, bytes);
        }
        for bytes in self.choices_of(address) {
            self.mark_bytes(inst, bytes);
        }
        let base = self.term_for(self.base_of(address, DEEPEST_ADDRESS).0);
        let Some(tracking) = &mut self.tracking else { return };
        let base = tracking.add(base);
        tracking.stale_addresses.push(base);
    }

    fn mark_bytes(&mut self, inst: Inst, bytes: Bytes) {
        let Some(tracking) = &self.tracking else { return };
        let is_plain = self.op(inst).intrinsic().is_none() && bytes.is_exact;
        let term = if is_plain { self.term_for(self.args(inst)[0]) } else { Term::Unknown };
        // What the pass has built in the store's place knows better, and so has to come after the mark.
        let is_new = |other: Inst| other.0 >= tracking.first_new_inst;
        let (mut first, mut replacements) = (inst, Vec::new());
        while let Some(previous) = self.insts[first].previous.some()
            && (is_new(previous) && !is_new(inst))
            && self.facts[previous].position == self.facts[inst].position
            && !tracking.marks.contains_key(&Anchor::After(previous))
        {
            first = previous;
            replacements.extend(self.stored_bytes(previous).filter(|other| other.slot == bytes.slot && other.is_exact));
        }
        if bytes.is_covered_by(replacements) {
            return;
        }
        let anchor = self.anchor_before(first);
        let Some(tracking) = &mut self.tracking else { return };
        let term = tracking.add(term);
        tracking.marks.entry(anchor).or_default().push(Mark::Store { bytes, term });
    }

    /// Cuts each slot that has marks wherever a store to it starts or ends, and gives each piece a key.
    pub(super) fn cut_slots(&self, marked: &[Bytes], recorder: &mut Recorder, graph: &mut Graph) -> Slots {
        let mut slots = Slots::new();
        marked.iter().for_each(|bytes| slots.entry(bytes.slot).or_default().bounds.extend([bytes.start, bytes.end]));
        for inst in self.all_insts().take_while(|_| !marked.is_empty()) {
            if let Some(pieces) = self.op(inst).slot().and_then(|slot| slots.get_mut(&slot)) {
                pieces.is_in_memory |= self.values[self.result(inst)].use_count > 0;
            } else if let Some(bytes) = self.stored_bytes(inst)
                && let Some(pieces) = slots.get_mut(&bytes.slot)
            {
                pieces.bounds.extend([bytes.start, bytes.end]);
            }
        }
        for (&slot, pieces) in &mut slots {
            pieces.bounds.sort_unstable();
            pieces.bounds.dedup();
            if pieces.bounds.len() > MOST_PIECES {
                pieces.bounds = vec![0, self.slots[slot].size];
            }
            let (name, position) = (self.slot_variables[slot].as_str().into(), self.slots[slot].position);
            let whole = Variable { name, position, part: Part::Whole, is_fixed: false };
            for (index, pair) in pieces.bounds.windows(2).enumerate() {
                let part = Part::Bytes { offset: pair[0], size: pair[1] - pair[0] };
                let variable = recorder.bindings.variables.push(Variable { part, ..whole.clone() });
                let key =
                    graph.add_key(if pieces.is_in_memory { Key::Memory(variable) } else { Key::Variable(variable) });
                pieces.first_key = key - index as u32;
            }
            let size = self.slots[slot].size;
            if !pieces.is_in_memory && pieces.bounds != [0, size] {
                let end = Variable { part: Part::Bytes { offset: size, size: 0 }, ..whole };
                pieces.end_key = Some(graph.add_key(Key::Variable(recorder.bindings.variables.push(end))));
            }
        }
        slots
    }

    /// A store fills the slot again. So must all that came before a call which may read it through an argument.
    pub(super) fn assign_memory(&self, inst: Inst, slots: &Slots, module: &Module, graph: &mut Graph) {
        let mut refill = |bytes: Bytes| {
            let covered = slots.get(&bytes.slot).into_iter().flat_map(|pieces| pieces.touched_by(bytes));
            covered.filter(|(_, start, end)| bytes.start <= *start && *end <= bytes.end).for_each(|(key, ..)| {
                graph.assign(key, TermId::UNBOUND);
            });
        };
        if let Some(bytes) = self.stored_bytes(inst) {
            if bytes.is_exact {
                refill(bytes);
            }
        } else if is_reading_call(self.op(inst), module) {
            self.args(inst).iter().filter_map(|&arg| self.bytes_at(arg, 0, None)).for_each(refill);
        }
    }
}

fn is_reading_call(op: Op, module: &Module) -> bool {
    match op.callee() {
        // The module lacks what the running pass has declared.
        Some(Callee::Symbol(callee)) if callee.index() < module.symbols.len() => {
            !module.symbols[symbol_id(callee)].function_flags().contains(ir::FunctionFlags::CONST)
        }
        _ => op.opcode.is_call() && op.intrinsic().is_none(),
    }
}

impl Bytes {
    fn is_covered_by(self, mut others: Vec<Bytes>) -> bool {
        others.sort_unstable_by_key(|other| other.start);
        let extend = |end: u32, other: &Bytes| if other.start <= end { end.max(other.end) } else { end };
        others.iter().fold(self.start, extend) >= self.end
    }
}

impl Pieces {
    /// The key, the start and the end of each.
    fn touched_by(&self, bytes: Bytes) -> impl Iterator<Item = (u32, u32, u32)> {
        let all = (self.first_key..).zip(self.bounds.windows(2)).map(|(key, pair)| (key, pair[0], pair[1]));
        all.filter(move |&(_, start, end)| start < bytes.end && bytes.start < end)
    }
}

/// To be called at the function's start. GDB crashes on pieces that stop short of their variable's end.
pub(super) fn assign_ends(slots: &Slots, graph: &mut Graph) {
    for key in slots.values().filter_map(|pieces| pieces.end_key) {
        graph.assign(key, TermId::UNKNOWN);
    }
}

/// What is still in memory may be changed there by any call, so only a slot that is gone is given the stored value.
pub(super) fn assign_removed(bytes: Bytes, term: TermId, slots: &Slots, recorder: &mut Recorder, graph: &mut Graph) {
    let pieces = &slots[&bytes.slot];
    for (key, start, end) in pieces.touched_by(bytes) {
        let part = match recorder.bindings.terms[recorder.bindings.resolve(term)] {
            _ if pieces.is_in_memory || start < bytes.start || end > bytes.end => TermId::UNKNOWN,
            Term::Constant(bits) if end - start < bytes.end - bytes.start && end - bytes.start <= 8 => {
                let mask = u64::MAX >> (64 - 8 * (end - start));
                recorder.add(Term::Constant(bits >> (8 * (start - bytes.start)) & mask))
            }
            _ if start == bytes.start => term,
            _ => TermId::UNKNOWN,
        };
        graph.assign(key, part);
    }
}
