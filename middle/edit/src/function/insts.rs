//! Edits to instructions and their operands.

use super::{Func, Operands, span};
use gantry_plugin_abi::*;
use smallvec::SmallVec;

/// Between the sequence numbers of instructions that are appended, and of those that are renumbered to make room.
const WIDE_STRIDE: u64 = 1 << 30;
const NARROW_STRIDE: u64 = 1 << 12;

impl Func {
    /// Adds an instruction with no operands yet.
    pub fn create(&mut self, place: Place, op: Op, results: impl IntoIterator<Item = Type>, facts: Facts) -> Inst {
        let (inst, first_result) = (Inst::new(self.insts.count()), self.values.count());
        for (ty, index) in results.into_iter().zip(0..) {
            self.values.push(ValueData { ty, inst, block: Block::NONE, index, first_use: Use::NONE, use_count: 0 });
        }
        self.insts.push(InstData {
            op,
            args: Span::default(),
            results: span(first_result, self.values.count() - first_result),
            edges: Span::default(),
            block: Block::NONE,
            previous: Inst::NONE,
            next: Inst::NONE,
        });
        self.facts.push(facts);
        self.highest_scope = self.highest_scope.max(facts.restricted.scope);
        self.sequence.push(0);
        self.insert(inst, place);
        inst
    }

    /// Adds an instruction at the source position of its neighbour.
    pub fn build(&mut self, place: Place, op: Op, results: &[Type], operands: &Operands) -> Inst {
        let neighbour = place.before.some().or_else(|| self.blocks[place.block].last.some());
        let position = neighbour.map(|inst| self.facts[inst].position).unwrap_or_default();
        let inst = self.create(place, op, results.iter().copied(), Facts { position, ..Facts::default() });
        self.track_sibling(inst, neighbour);
        self.attach(inst, operands);
        self.inherit_loop(inst);
        self.inherit_weights(inst);
        inst
    }

    pub fn rewrite(&mut self, inst: Inst, op: Op, operands: &Operands) {
        self.detach(inst);
        self.insts[inst].op = op;
        self.facts[inst] = Facts { position: self.facts[inst].position, ..Facts::default() };
        self.attach(inst, operands);
        self.track_rewrite(inst);
        self.inherit_weights(inst);
    }

    pub fn result_types(&self, inst: Inst) -> SmallVec<[Type; 8]> {
        self.results(inst).map(|result| self.ty(result)).collect()
    }

    pub fn clone_inst(&mut self, inst: Inst, place: Place) -> Inst {
        let copy = self.create(place, self.op(inst), self.result_types(inst), self.facts[inst]);
        self.attach(copy, &self.mapped_operands(inst, |value| value, |block| block));
        self.track_clone(copy, inst, place);
        self.counts.duplicate(copy, inst);
        self.notes.duplicate(copy, inst);
        copy
    }

    pub fn remove_inst(&mut self, inst: Inst) {
        self.track_removal(inst);
        self.drop_notes(inst);
        self.detach(inst);
        self.extract(inst);
        self.insts[inst].op = Op::default();
    }

    pub fn move_inst(&mut self, inst: Inst, place: Place) {
        if place.before != inst {
            self.track_move(inst);
            self.relink(inst, place);
        }
    }

    /// Moves an instruction that still runs just when it did.
    pub(super) fn relink(&mut self, inst: Inst, place: Place) {
        self.extract(inst);
        self.insert(inst, place);
    }

    /// Gives operands to an instruction that has none.
    pub fn attach(&mut self, inst: Inst, operands: &Operands) {
        self.insts[inst].args = self.add_uses(inst, Edge::NONE, &operands.args, operands.args.len());
        self.insts[inst].edges = span(self.edges.count(), operands.edges.len());
        for (to, args) in &operands.edges {
            let edge = self.edges.push(EdgeData { branch: inst, ..EdgeData::default() });
            self.edge_room.push(0);
            self.connect(edge, *to, args);
        }
        self.touch();
    }

    fn detach(&mut self, inst: Inst) {
        self.drop_counts(inst);
        self.drop_uses(self.insts[inst].args);
        for edge in self.inst_edges(inst) {
            self.disconnect(edge);
            self.edges[edge].branch = Inst::NONE;
        }
        (self.insts[inst].args, self.insts[inst].edges) = Default::default();
    }

    fn insert(&mut self, inst: Inst, place: Place) {
        let next = place.before;
        let block = next.some().map_or(place.block, |next| self.insts[next].block);
        let previous = std::mem::replace(self.backward_link(block, next), inst);
        *self.forward_link(block, previous) = inst;
        self.insts[inst] = InstData { block, previous, next, ..self.insts[inst] };
        self.number(inst);
        self.view.size += 1;
        self.moved(inst, next == Inst::NONE && previous.some().is_some_and(|last| self.insts[last].edges.count > 0));
    }

    fn extract(&mut self, inst: Inst) {
        let InstData { block, previous, next, .. } = self.insts[inst];
        *self.forward_link(block, previous) = next;
        *self.backward_link(block, next) = previous;
        self.insts[inst] = InstData { block: Block::NONE, previous: Inst::NONE, next: Inst::NONE, ..self.insts[inst] };
        self.view.size -= 1;
        self.moved(inst, next == Inst::NONE);
    }

    fn moved(&mut self, inst: Inst, changes_last: bool) {
        if changes_last || self.insts[inst].edges.count > 0 { self.touch_flow() } else { self.touch() }
    }

    fn forward_link(&mut self, block: Block, previous: Inst) -> &mut Inst {
        if previous == Inst::NONE { &mut self.blocks[block].first } else { &mut self.insts[previous].next }
    }

    fn backward_link(&mut self, block: Block, next: Inst) -> &mut Inst {
        if next == Inst::NONE { &mut self.blocks[block].last } else { &mut self.insts[next].previous }
    }

    fn number(&mut self, inst: Inst) {
        let InstData { previous, next, .. } = self.insts[inst];
        let mut number = previous.some().map_or(0, |previous| self.sequence[previous]);
        let room = next.some().map_or(2 * WIDE_STRIDE, |next| self.sequence[next] - number);
        if room > 1 {
            self.sequence[inst] = number + room / 2;
            return;
        }
        let mut crowded = inst;
        while crowded == inst || crowded.some().is_some_and(|crowded| self.sequence[crowded] <= number) {
            number += NARROW_STRIDE;
            self.sequence[crowded] = number;
            crowded = self.insts[crowded].next;
        }
    }

    fn add_uses(&mut self, inst: Inst, edge: Edge, values: &[Value], room: usize) -> Span {
        let uses = span(self.operands.count(), values.len());
        for index in 0..room {
            self.operands.push(Value::NONE);
            let at = self.uses.push(UseData { inst, edge, ..UseData::default() });
            if let Some(&value) = values.get(index) {
                self.link(at, value);
            }
        }
        uses
    }

    fn drop_uses(&mut self, uses: Span) {
        uses.handles().for_each(|at| self.unlink(at));
    }

    fn link(&mut self, at: Use, value: Value) {
        let data = &mut self.values[value];
        let next = std::mem::replace(&mut data.first_use, at);
        data.use_count += 1;
        self.operands[at] = value;
        self.uses[at] = UseData { previous: Use::NONE, next, ..self.uses[at] };
        if next != Use::NONE {
            self.uses[next].previous = at;
        }
    }

    fn unlink(&mut self, at: Use) {
        let UseData { previous, next, .. } = self.uses[at];
        let data = &mut self.values[std::mem::take(&mut self.operands[at])];
        data.use_count -= 1;
        *(if previous == Use::NONE { &mut data.first_use } else { &mut self.uses[previous].next }) = next;
        if next != Use::NONE {
            self.uses[next].previous = previous;
        }
    }

    pub fn set_use(&mut self, at: Use, value: Value) {
        if self.operands[at] != value {
            self.unlink(at);
            self.link(at, value);
            self.touch();
        }
    }

    pub fn replace_uses(&mut self, old: Value, replacement: Value) {
        self.track_replacement(old, replacement);
        while let Some(at) = self.values[old].first_use.some().filter(|_| old != replacement) {
            self.set_use(at, replacement);
        }
    }

    fn connect(&mut self, edge: Edge, to: Block, args: &[Value]) {
        self.set_edge_args(edge, args);
        let block = &mut self.blocks[to];
        let next = std::mem::replace(&mut block.first_incoming, edge);
        block.incoming_count += 1;
        self.edges[edge] = EdgeData { to, previous: Edge::NONE, next, ..self.edges[edge] };
        if next != Edge::NONE {
            self.edges[next].previous = edge;
        }
        self.touch_flow();
    }

    fn disconnect(&mut self, edge: Edge) {
        self.set_edge_args(edge, &[]);
        let EdgeData { to, previous, next, .. } = self.edges[edge];
        let block = &mut self.blocks[to];
        block.incoming_count -= 1;
        *(if previous == Edge::NONE { &mut block.first_incoming } else { &mut self.edges[previous].next }) = next;
        if next != Edge::NONE {
            self.edges[next].previous = previous;
        }
        self.touch_flow();
    }

    pub fn set_edge(&mut self, edge: Edge, to: Block, args: &[Value]) {
        if self.edges[edge].to != to {
            self.track_redirection(edge, to);
            self.follow_redirection(edge, to);
            self.disconnect(edge);
            self.connect(edge, to, args);
        } else if self.edge_args(edge) != args {
            self.set_edge_args(edge, args);
        }
    }

    fn set_edge_args(&mut self, edge: Edge, args: &[Value]) {
        let EdgeData { branch, args: old, .. } = self.edges[edge];
        self.drop_uses(old);
        let room = self.edge_room[edge] as usize;
        if args.len() <= room {
            self.edges[edge].args.count = args.len() as u32;
            self.edges[edge].args.handles().zip(args).for_each(|(at, &value)| self.link(at, value));
        } else {
            let room = args.len().max(2 * room);
            self.edge_room[edge] = room as u32;
            self.edges[edge].args = self.add_uses(branch, edge, args, room);
        }
        self.touch();
    }

    pub fn add_edge_arg(&mut self, edge: Edge, value: Value) {
        let args = self.edges[edge].args;
        if args.count == self.edge_room[edge] {
            let args: super::Values = self.edge_args(edge).iter().copied().chain([value]).collect();
            return self.set_edge_args(edge, &args);
        }
        self.edges[edge].args.count += 1;
        self.link(Use(args.start + args.count), value);
        self.touch();
    }
}
