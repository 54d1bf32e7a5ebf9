//! Numbering a function afresh, without what edits have left behind.

use super::tracking::Tracking;
use super::{Func, Table};
use gantry_plugin_abi::*;

impl Func {
    /// Does so once most handles are dead, since each pass sizes its arrays by the highest.
    pub fn compact_if_sparse(&mut self) -> bool {
        let is_sparse = self.insts.count() > 2 * self.view.size as usize + 64 && self.check_structure().is_ok();
        if is_sparse {
            *self = Compactor::new(self).run();
        }
        is_sparse
    }

    /// An operation of another function, with its signature and constant entered in this one's tables.
    pub(super) fn adopt(&mut self, mut op: Op, from: &Func) -> Op {
        if let Some(signature) = op.signature() {
            let (convention, params, results) = from.signature(signature);
            op.imm = self.add_signature(convention, params, results).0.into();
        } else if op.constant().is_some() {
            op.entity = self.add_constants(from.constants_of(op)).0;
        }
        op
    }
}

/// Holds the new handle for each old one.
struct Compactor<'f> {
    old: &'f Func,
    new: Func,
    values: Table<Value, Value>,
    blocks: Table<Block, Block>,
    slots: Table<Slot, Slot>,
    asms: Table<Asm, Asm>,
}

impl<'f> Compactor<'f> {
    fn new(old: &'f Func) -> Compactor<'f> {
        let mut new = Func::default();
        new.reserve(old.view.size as usize);
        let (convention, params, results) = old.signature(old.view.signature);
        new.view.signature = new.add_signature(convention, params, results);
        new.view.symbol = old.view.symbol;
        new.view.restrict_parameters = old.view.restrict_parameters;
        new.view.edits = old.view.edits;
        new.counts.function = old.counts.function;
        new.inline_sites = old.inline_sites.clone();
        Compactor {
            old,
            new,
            values: Table::filled(old.values.count(), Value::NONE),
            blocks: Table::filled(old.blocks.count(), Block::NONE),
            slots: Table::filled(old.slots.count(), Slot::NONE),
            asms: Table::filled(old.asms.count(), Asm::NONE),
        }
    }

    fn run(mut self) -> Func {
        let old = self.old;
        // A use may come before its definition in the layout, so operands wait until everything has its number.
        old.layout().for_each(|block| self.copy_block(block));
        for (inst, copy) in old.all_insts().zip(self.new.insts.handles()) {
            self.new.attach(copy, &old.mapped_operands(inst, |value| self.values[value], |block| self.blocks[block]));
        }
        self.new.tracking = old.bindings().map(|bindings| {
            let insts = old.all_insts().map(|inst| inst.0).zip(0..);
            let value = |value| Some(self.new.term_for(self.values[Value(value)].some()?));
            Tracking::renumbered(bindings, insts, value, |slot| Some(self.slots[Slot(slot)].some()?.0))
        });
        self.new.publish();
        self.new
    }

    fn copy_block(&mut self, block: Block) {
        let (old, copy) = (self.old, self.new.add_block(Block::NONE));
        self.blocks[block] = copy;
        self.new.blocks[copy].cold = old.blocks[block].cold && block != old.view.entry;
        for &param in old.params(block) {
            self.values[param] = self.new.add_param(copy, old.ty(param));
        }
        for inst in old.block_insts(block) {
            let op = self.op(old.op(inst));
            let types = old.results(inst).map(|result| old.ty(result));
            let created = self.new.create(Place::end(copy), op, types, old.facts[inst]);
            self.new.counts.adopt(created, &old.counts, inst);
            self.new.notes.adopt(created, &old.notes, inst);
            old.results(inst).zip(self.new.results(created)).for_each(|(result, new)| self.values[result] = new);
        }
    }

    fn op(&mut self, op: Op) -> Op {
        let mut op = self.new.adopt(op, self.old);
        if let Some(slot) = op.slot() {
            if self.slots[slot] == Slot::NONE {
                self.slots[slot] = self.new.add_slot(self.old.slots[slot], self.old.slot_variables[slot].clone());
                self.new.notes.adopt_slot(self.slots[slot], &self.old.notes, slot);
            }
            op.entity = self.slots[slot].0;
        } else if let Some(Callee::Asm(asm)) = op.callee() {
            if self.asms[asm] == Asm::NONE {
                self.asms[asm] = self.new.asms.push(self.old.asms[asm].clone());
            }
            op.entity = self.asms[asm].0;
        }
        op
    }
}
