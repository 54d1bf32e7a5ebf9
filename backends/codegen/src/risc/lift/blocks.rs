//! Finds the blocks.

use super::{Decoded, Lifter};
use crate::error::Fault;
use crate::flow::BlockId;
use crate::flow::chance::Chance;
use crate::risc::inst::{Inst, Op};
use crate::risc::listing::Block;
use crate::risc::variables::Sightings;
use cranelift_codegen::ir::{self, InstructionData};
use std::collections::BTreeSet;

impl Lifter<'_> {
    pub(super) fn form_blocks(&mut self, mut sightings: Sightings) -> Result<(), Fault> {
        let mut decoded: Vec<Option<Decoded>> = Vec::new();
        decoded.resize_with(self.origins.len() + 1, || None);
        let (mut leaders, mut pending) = (BTreeSet::from([0]), vec![0]);
        while let Some(index) = pending.pop() {
            if decoded.get(index).is_some_and(Option::is_some) {
                leaders.insert(index);
                continue;
            }
            let found = self.decode(index)?;
            leaders.extend(&found.targets);
            pending.extend(&found.targets);
            pending.extend((!found.inst.ends_block()).then_some(index + found.length));
            decoded[index] = Some(found);
        }

        let leaders: Vec<usize> = leaders.into_iter().collect();
        let block_at = |index: usize| leaders.binary_search(&index).ok().map(|rank| BlockId::from_u32(rank as u32));
        for &start in &leaders {
            let (mut insts, mut index) = (Vec::new(), start);
            let targets = loop {
                let found = decoded[index].take().expect("each instruction is in one block");
                let (mut inst, next) = (found.inst, index + found.length);
                let (origin, ends) = (inst.origin, inst.ends_block());
                inst.sightings = sightings.take(index, |location| self.frame.spot(location));
                let operation = self.take_operation(&mut inst);
                insts.push(inst);
                insts.extend(operation);
                index = next;
                if ends {
                    break found.targets;
                } else if block_at(next).is_some() {
                    insts.push(Inst::new(Op::Jump).coming_from(origin));
                    break [next][..].into();
                }
            };
            let successors: Vec<BlockId> = targets.into_iter().filter_map(block_at).collect();
            let block = self.listing.add_block(insts, &successors);
            self.listing.blocks[block].sweep();
        }
        self.listing.order.clone().into_iter().for_each(|block| self.annotate(block));
        Ok(())
    }

    /// The IR's block that the code starts or ends in.
    fn source_block<'b>(&self, mut insts: impl Iterator<Item = &'b Inst>) -> Option<ir::Block> {
        self.source.words.body.func.layout.inst_block(insts.find_map(|inst| inst.origin)?)
    }

    fn annotate(&mut self, id: BlockId) {
        let (body, block) = (self.source.words.body, &self.listing.blocks[id]);
        let is_cold = self.source_block(block.insts.iter().rev()).is_some_and(|it| body.func.layout.is_cold(it));
        let (op, chance) = (block.exit().op, self.chance(block));
        let origin = block.exit().origin;
        let block = &mut self.listing.blocks[id];
        (block.is_cold, block.chance) = (is_cold, chance.unwrap_or_default());
        let (Op::Table | Op::JumpTo, Some(origin)) = (op, origin) else { return };
        if let [_, weights @ ..] = body.facts.counts.weights(origin)
            && weights.len() == block.successors.len()
        {
            block.weights = weights.to_vec();
        }
        let labels = self.operations.dispatches.get(&origin).map_or(&[][..], Vec::as_slice);
        for (index, (&label, mut target)) in labels.iter().zip(block.successors.clone()).enumerate() {
            // A block's labels move with the edge to it, so they must all serve one jump.
            if self.listing.blocks[target].labels.first().is_some_and(|other| !labels.contains(other)) {
                target = self.listing.add_block(vec![Inst::new(Op::Jump)], &[target]);
                self.listing.blocks[id].successors[index] = target;
            }
            self.listing.blocks[target].labels.push(label);
        }
    }

    fn chance(&self, block: &Block) -> Option<Chance> {
        let (body, origin) = (self.source.words.body, block.exit().origin.filter(|_| block.exit().op == Op::Branch)?);
        let blocks = match body.func.dfg.insts[origin] {
            InstructionData::Brif { blocks, .. } => blocks.map(|call| Some(call.block(&body.func.dfg.value_lists))),
            InstructionData::BranchTable { .. } => return Some(Chance::Percent(90)),
            _ => return None,
        };
        let [taken, other] = [0, 1].map(|it| self.source_block(self.listing.blocks[block.successors[it]].insts.iter()));
        let is_reversed = taken == blocks[1] || other == blocks[0];
        if is_reversed == (taken == blocks[0] || other == blocks[1]) {
            return None;
        }
        match (body.facts.counts.weights(origin), body.facts.insts[origin].probability) {
            (&[first, second], _) if is_reversed => Chance::of_weights(second, first),
            (&[first, second], _) => Chance::of_weights(first, second),
            (_, 0) => None,
            (_, percent) => Some(Chance::Percent(if is_reversed { 100 - percent } else { percent })),
        }
    }
}
