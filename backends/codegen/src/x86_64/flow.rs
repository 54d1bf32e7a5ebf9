//! A listing as the shared passes see it.

pub use crate::flow::Flow;

use super::inst::{Inst, Op, Operand, Role, Special};
use super::listing::{Block, BlockId, Exit, Listing};
use super::registers::Reg;
use crate::flow::chance::Profile;
use crate::flow::{Graph, Turn};
use crate::listing::{Code, Instruction};
use iced_x86::ConditionCode;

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
        self.successors(block)
    }

    fn turn(&self, block: BlockId) -> Turn<'_> {
        match self.blocks[block].exit {
            Exit::Jump(_) => Turn::Jump,
            Exit::Branch { targets, chance, .. } => Turn::Branch(targets, chance),
            Exit::Table(table) => Turn::Table(&self.tables[table].weights),
            Exit::End if returns(&self.blocks[block]) => Turn::Return,
            Exit::End => Turn::Stop,
        }
    }

    fn is_cold(&self, block: BlockId) -> bool {
        self.blocks[block].is_cold
    }

    fn calls(&self, block: BlockId) -> bool {
        self.blocks[block].insts.iter().any(|inst| inst.is(Special::Call))
    }

    fn odds(&self, block: BlockId) -> f32 {
        let Exit::Branch { condition, .. } = self.blocks[block].exit else { return 1.0 };
        let test = self.blocks[block].insts.iter().rev().find(|inst| inst.writes_flags());
        let with_zero = test.is_some_and(|test| match test.op {
            Op::Test => test.operands[0] == test.operands[1],
            _ => test.op == Op::Cmp && test.operands[1] == Operand::Immediate && test.immediate == 0,
        });
        let is_pointer = with_zero && test.is_some_and(|test| test.size == 8);
        match condition {
            ConditionCode::e if is_pointer => 0.45,
            ConditionCode::ne if is_pointer => 1.0 / 0.45,
            ConditionCode::e if !with_zero && test.is_some_and(|test| test.op == Op::Cmp) => 0.6,
            ConditionCode::ne if !with_zero && test.is_some_and(|test| test.op == Op::Cmp) => 1.0 / 0.6,
            ConditionCode::l | ConditionCode::le | ConditionCode::s if with_zero => 0.5,
            ConditionCode::g | ConditionCode::ge | ConditionCode::ns if with_zero => 2.0,
            ConditionCode::p | ConditionCode::o => 0.02,
            ConditionCode::np | ConditionCode::no => 50.0,
            _ => 1.0,
        }
    }
}

impl Code for Listing {
    type Reg = Reg;
    type Inst = Inst;

    fn reg_count(&self) -> usize {
        self.reg_count
    }

    #[inline]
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
        self.blocks[block].insts.extend(insts);
    }

    fn add_relay(&mut self, insts: Vec<Inst>, to: BlockId) -> BlockId {
        let relay = self.blocks.push(Block { insts, exit: Exit::Jump(to), ..Block::default() });
        self.order.push(relay);
        relay
    }

    fn redirect(&mut self, from: BlockId, old: BlockId, new: BlockId) {
        self.successors_mut(from).iter_mut().filter(|target| **target == old).for_each(|target| *target = new);
    }
}

impl Instruction for Inst {
    type Reg = Reg;

    #[inline]
    fn visit(&self, visit: impl FnMut(Reg, Role)) {
        Inst::visit(self, visit);
    }

    #[inline]
    fn visit_mut(&mut self, visit: impl FnMut(&mut Reg, Role)) {
        Inst::visit_mut(self, visit);
    }

    fn as_copy(&self) -> Option<(Reg, Reg)> {
        Inst::as_copy(self)
    }

    fn is_constant(&self) -> bool {
        Inst::is_constant(self)
    }

    #[inline]
    fn calls(&self) -> bool {
        self.is(Special::Call)
    }
}

pub fn returns(block: &Block) -> bool {
    block.insts.last().is_some_and(|inst| inst.is(Special::Return) || inst.is(Special::TailCall))
}
