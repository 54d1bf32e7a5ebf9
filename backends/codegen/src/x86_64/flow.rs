//! A listing as a graph of blocks.

pub use crate::flow::{Edge, Flow};

use super::inst::{Op, Operand, Special};
use super::listing::{Block, BlockId, Exit, Listing};
use crate::flow::chance::Profile;
use crate::flow::{Graph, Turn};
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

pub fn returns(block: &Block) -> bool {
    block.insts.last().is_some_and(|inst| inst.is(Special::Return) || inst.is(Special::TailCall))
}
