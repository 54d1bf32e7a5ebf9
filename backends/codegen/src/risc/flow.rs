//! A listing as the shared passes see it.

use super::inst::{Inst, Op, Role};
use super::listing::Listing;
use super::registers::Reg;
use crate::flow::chance::Profile;
use crate::flow::{BlockId, Graph, Turn};
use crate::listing::{Code, Instruction};

impl Graph for Listing {
    fn order(&self) -> &[BlockId] {
        &self.order
    }

    fn block_count(&self) -> usize {
        self.blocks.len()
    }

    fn profile(&self) -> Option<Profile> {
        self.profile
    }

    fn targets(&self, block: BlockId) -> &[BlockId] {
        &self.blocks[block].successors
    }

    fn turn(&self, block: BlockId) -> Turn<'_> {
        let block = &self.blocks[block];
        match block.exit().op {
            Op::Jump => Turn::Jump,
            Op::Branch => Turn::Branch([block.successors[0], block.successors[1]], block.chance),
            Op::Table | Op::JumpTo => Turn::Table(&block.weights),
            Op::Return | Op::TailCall(_) => Turn::Return,
            _ => Turn::Stop,
        }
    }

    fn is_cold(&self, block: BlockId) -> bool {
        self.blocks[block].is_cold
    }

    fn calls(&self, block: BlockId) -> bool {
        self.blocks[block].insts.iter().any(Inst::calls)
    }

    fn odds(&self, block: BlockId) -> f32 {
        (self.processor.odds)(self.blocks[block].exit())
    }
}

impl Code for Listing {
    type Reg = Reg;
    type Inst = Inst;

    fn reg_count(&self) -> usize {
        self.reg_count
    }

    fn insts_of(&self, block: BlockId) -> &[Inst] {
        &self.blocks[block].insts
    }

    fn insts_of_mut(&mut self, block: BlockId) -> &mut Vec<Inst> {
        &mut self.blocks[block].insts
    }

    fn order_mut(&mut self) -> &mut Vec<BlockId> {
        &mut self.order
    }

    fn is_early(&self, block: BlockId) -> bool {
        self.blocks[block].is_early
    }

    fn append(&mut self, block: BlockId, insts: Vec<Inst>) {
        let own = &mut self.blocks[block].insts;
        let exit = own.len() - 1;
        // The places that they name are those from before the moves.
        let sightings = std::mem::take(&mut own[exit].sightings);
        own.splice(exit..exit, insts);
        own[exit].sightings = sightings;
    }

    fn add_relay(&mut self, mut insts: Vec<Inst>, to: BlockId) -> BlockId {
        insts.push(Inst::new(Op::Jump));
        self.add_block(insts, &[to])
    }

    fn redirect(&mut self, from: BlockId, old: BlockId, new: BlockId) {
        self.blocks[from].successors.iter_mut().filter(|target| **target == old).for_each(|target| *target = new);
        // A computed jump goes where the labels are.
        if self.blocks[from].exit().op == Op::JumpTo {
            let labels = std::mem::take(&mut self.blocks[old].labels);
            self.blocks[new].labels.extend(labels);
        }
    }
}

impl Instruction for Inst {
    type Reg = Reg;

    fn visit(&self, mut visit: impl FnMut(Reg, Role)) {
        self.operands.iter().for_each(|operand| visit(operand.reg, operand.role));
    }

    fn visit_mut(&mut self, mut visit: impl FnMut(&mut Reg, Role)) {
        self.operands.iter_mut().for_each(|operand| visit(&mut operand.reg, operand.role));
    }

    fn as_copy(&self) -> Option<(Reg, Reg)> {
        (self.op == Op::Copy).then(|| (self.first(), self.last()))
    }

    fn is_constant(&self) -> bool {
        self.is_invariant()
    }

    fn calls(&self) -> bool {
        Inst::calls(self)
    }
}
