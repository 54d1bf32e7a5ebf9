//! Edits to blocks and their parameters.

use super::{Func, Operands, Values};
use gantry_plugin_abi::*;
use rustc_hash::FxHashMap;

impl Func {
    /// After no block means at the end.
    pub fn add_block(&mut self, after: Block) -> Block {
        let block = self.blocks.push(BlockData::default());
        self.param_room.push(0);
        self.insert_block(block, after.some().unwrap_or(self.view.last_block));
        block
    }

    /// After no block means as the entry.
    pub fn move_block(&mut self, block: Block, after: Block) {
        if block != after && self.blocks[block].previous != after {
            self.extract_block(block);
            self.insert_block(block, after);
        }
    }

    pub fn remove_block(&mut self, block: Block) {
        self.blocks[block].removed = true;
        while let Some(last) = self.blocks[block].last.some() {
            self.remove_inst(last);
        }
        for index in std::mem::take(&mut self.blocks[block].params).range() {
            self.values[self.params[index]].block = Block::NONE;
        }
        self.extract_block(block);
    }

    fn insert_block(&mut self, block: Block, previous: Block) {
        let next = std::mem::replace(self.link_after(previous), block);
        *self.link_before(next) = block;
        self.blocks[block] = BlockData { previous, next, ..self.blocks[block] };
        self.touch_flow();
    }

    fn extract_block(&mut self, block: Block) {
        let BlockData { previous, next, .. } = self.blocks[block];
        *self.link_after(previous) = next;
        *self.link_before(next) = previous;
        self.blocks[block] = BlockData { previous: Block::NONE, next: Block::NONE, ..self.blocks[block] };
        self.touch_flow();
    }

    fn link_after(&mut self, block: Block) -> &mut Block {
        if block == Block::NONE { &mut self.view.entry } else { &mut self.blocks[block].next }
    }

    fn link_before(&mut self, block: Block) -> &mut Block {
        if block == Block::NONE { &mut self.view.last_block } else { &mut self.blocks[block].previous }
    }

    pub fn set_cold(&mut self, block: Block, cold: bool) {
        if std::mem::replace(&mut self.blocks[block].cold, cold) != cold {
            self.touch();
        }
    }

    /// Moves an instruction and those after it to the end of another block.
    fn move_tail(&mut self, mut inst: Inst, to: Block) {
        while inst != Inst::NONE {
            let next = self.insts[inst].next;
            self.relink(inst, Place::end(to));
            inst = next;
        }
    }

    /// Leaves the old block without a terminator.
    pub(super) fn cut_block(&mut self, at: Inst) -> Block {
        let block = self.insts[at].block;
        let tail = self.add_block(block);
        self.blocks[tail].cold = self.blocks[block].cold;
        self.move_tail(at, tail);
        tail
    }

    pub(super) fn append_jump(&mut self, from: Block, to: Block, args: &[Value], position: Position) -> Inst {
        let jump = self.create(Place::end(from), Opcode::Jump.into(), [], Facts { position, ..Facts::default() });
        self.attach(jump, &Operands::jump(to, args));
        jump
    }

    pub fn split_block(&mut self, at: Inst) -> Block {
        let (block, tail) = (self.insts[at].block, self.cut_block(at));
        let jump = self.append_jump(block, tail, &[], self.facts[at].position);
        self.track_sibling(jump, Some(at));
        tail
    }

    pub fn split_edge(&mut self, edge: Edge) -> Block {
        let (EdgeData { branch, to, .. }, from) = (self.edges[edge], self.edge_from(edge));
        let middle = self.add_block(from);
        self.blocks[middle].cold = self.blocks[from].cold || self.blocks[to].cold;
        let jump = self.append_jump(middle, to, &Values::from(self.edge_args(edge)), self.facts[branch].position);
        self.track_sibling(jump, Some(branch));
        self.set_edge(edge, middle, &[]);
        middle
    }

    pub fn merge_block(&mut self, block: Block) {
        let edge = self.blocks[block].first_incoming;
        let from = self.edge_from(edge);
        for index in 0..self.params(block).len() {
            self.replace_uses(self.params(block)[index], self.edge_args(edge)[index]);
        }
        self.track_merge(block, self.edges[edge].branch);
        self.remove_inst(self.edges[edge].branch);
        self.move_tail(self.blocks[block].first, from);
        self.remove_block(block);
    }

    pub fn remove_unreachable_blocks(&mut self) -> usize {
        if self.cache.is_pruned {
            return 0;
        }
        let mut reached = super::Table::filled(self.blocks.count(), false);
        let mut waiting: Vec<Block> = self.view.entry.some().into_iter().collect();
        while let Some(block) = waiting.pop() {
            if !std::mem::replace(&mut reached[block], true) {
                waiting.extend(self.outgoing(block).map(|edge| self.edges[edge].to).filter(|&to| !reached[to]));
            }
        }
        let unreached: Vec<Block> = self.layout().filter(|&block| !reached[block]).collect();
        unreached.iter().for_each(|&block| self.remove_block(block));
        self.cache.is_pruned = true;
        unreached.len()
    }

    /// The copies follow the last of the originals in the layout, and have consecutive handles.
    pub fn clone_blocks(&mut self, blocks: &[Block]) -> Block {
        let first = Block::new(self.blocks.count());
        let mut values = std::mem::take(&mut self.copies);
        values.clear();
        let (mut copies, mut scopes, mut insts) = (FxHashMap::default(), FxHashMap::default(), Vec::new());
        let mut after = blocks.last().copied().unwrap_or_default();
        for &block in blocks {
            after = self.add_block(after);
            self.blocks[after].cold = self.blocks[block].cold;
            copies.insert(block, after);
            for param in Values::from(self.params(block)) {
                values.insert(param, self.add_param(after, self.ty(param)));
            }
            let mut inst = self.blocks[block].first;
            while inst != Inst::NONE {
                let mut facts = self.facts[inst];
                self.renumber_scope(&mut facts.restricted, &mut scopes);
                let copy = self.create(Place::end(after), self.op(inst), self.result_types(inst), facts);
                values.extend(self.results(inst).zip(self.results(copy)));
                self.counts.duplicate(copy, inst);
                self.notes.duplicate(copy, inst);
                insts.push((inst, copy));
                inst = self.insts[inst].next;
            }
        }
        self.copies = values;
        self.track_cloning(blocks, first);
        for (inst, copy) in insts {
            let block = |block| copies.get(&block).copied().unwrap_or(block);
            self.attach(copy, &self.mapped_operands(inst, |value| self.copy_of(value), block));
        }
        first
    }

    pub fn copy_of(&self, value: Value) -> Value {
        self.copies.get(&value).copied().unwrap_or(value)
    }

    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let mut params = self.blocks[block].params;
        if params.count == self.param_room[block] {
            let (start, room) = (self.params.len(), 2.max(2 * params.count));
            self.params.extend_from_within(params.range());
            self.params.resize(start + room as usize, Value::NONE);
            (params.start, self.param_room[block]) = (start as u32, room);
        }
        let data = ValueData { ty, inst: Inst::NONE, block, index: params.count, first_use: Use::NONE, use_count: 0 };
        let param = self.values.push(data);
        self.params[params.range().end] = param;
        self.blocks[block].params = Span { count: params.count + 1, ..params };
        self.touch();
        param
    }

    pub fn remove_params(&mut self, block: Block, doomed: &[Value]) {
        doomed.iter().for_each(|&param| self.track_param_removal(param));
        doomed.iter().for_each(|&param| self.values[param].block = Block::NONE);
        let params = Values::from(self.params(block));
        let mut edge = self.blocks[block].first_incoming;
        while edge != Edge::NONE {
            let stays = |index| params.get(index).is_none_or(|&param| self.values[param].block == block);
            let args = self.edge_args(edge).iter().enumerate().filter(|&(index, _)| stays(index));
            self.set_edge(edge, block, &args.map(|(_, &arg)| arg).collect::<Values>());
            edge = self.edges[edge].next;
        }
        let mut kept = Span { count: 0, ..self.blocks[block].params };
        for param in params {
            if self.values[param].block == block {
                self.values[param].index = kept.count;
                self.params[kept.range().end] = param;
                kept.count += 1;
            }
        }
        self.blocks[block].params = kept;
        self.touch();
    }
}
