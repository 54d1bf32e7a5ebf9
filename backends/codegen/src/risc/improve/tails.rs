//! Shares the instructions that several blocks end with, and copies the ends that are cheaper than a jump to them.

use super::blocks;
use crate::flow::{BlockId, Flow};
use crate::risc::frame::Frame;
use crate::risc::inst::{Inst, Op};
use crate::risc::listing::{Block, Listing};
use rustc_hash::FxHashMap;

/// A block that runs more often than this, for each call of the function, keeps its own end.
const BUSY: f32 = 0.3;
/// Sharing whole blocks gives those before them equal ends.
const MOST_ROUNDS: usize = 4;
/// Of a block that ends in a computed jump.
const LONGEST_DISPATCH: usize = 3;

pub fn merge(listing: &mut Listing, for_size: bool) {
    let has_frame = Frame::new(listing).size() > 0;
    for _ in 0..MOST_ROUNDS {
        let count = listing.blocks.len();
        merge_once(listing, for_size, has_frame);
        if listing.blocks.len() == count {
            break;
        }
        blocks::tidy(listing);
    }
}

fn merge_once(listing: &mut Listing, for_size: bool, has_frame: bool) {
    let ends = group(&listing.order, |id| {
        let block = &listing.blocks[id];
        let is_shared = !matches!(block.exit().op, Op::Table | Op::JumpTo);
        is_shared.then(|| (block.exit().essence(), &block.successors[..], block.is_frameless))
    });
    let flow = (!for_size && !ends.is_empty()).then(|| Flow::new(listing));
    let frequency = |block: BlockId| flow.as_ref().map_or(0.0, |flow| flow.nodes[block].frequency);
    for mut blocks in ends {
        // The busiest can fall into what is shared.
        let busiest = blocks.iter().copied().max_by(|&one, &other| frequency(one).total_cmp(&frequency(other)));
        let least = busiest.map_or(0.0, frequency) * BUSY;
        blocks.retain(|&block| Some(block) == busiest || frequency(block) <= least.clamp(BUSY, 1.0));
        let block = &listing.blocks[blocks[0]];
        let worth = match block.exit().op {
            Op::Return | Op::TailCall(_) if has_frame && !block.is_frameless => 2,
            // Few of them could do without a jump after it.
            Op::Branch => 1,
            _ => 0,
        };
        share(listing, blocks, worth);
    }
}

/// The groups of several blocks with one key, in the order of their first members.
fn group<K: std::hash::Hash + Eq>(blocks: &[BlockId], key: impl Fn(BlockId) -> Option<K>) -> Vec<Vec<BlockId>> {
    let (mut numbers, mut groups) = (FxHashMap::default(), Vec::<Vec<BlockId>>::new());
    for (block, key) in blocks.iter().filter_map(|&block| Some((block, key(block)?))) {
        let number = *numbers.entry(key).or_insert(groups.len());
        groups.resize(groups.len().max(number + 1), Vec::new());
        groups[number].push(block);
    }
    groups.retain(|group| group.len() > 1);
    groups
}

/// The blocks have the same exit, which is worth so many instructions.
fn share(listing: &mut Listing, blocks: Vec<BlockId>, worth: usize) {
    let mut pending = vec![(blocks, 1, worth)];
    while let Some((blocks, mut length, mut worth)) = pending.pop() {
        if blocks.len() < 2 {
            continue;
        }
        let empties = blocks.iter().any(|&block| listing.blocks[block].insts.len() == length);
        let continuing = |listing: &Listing, length: usize| {
            group(&blocks, |id| {
                let inst = listing.blocks[id].insts.iter().rev().nth(length)?;
                (!matches!(inst.op, Op::Mark(_) | Op::Assembly(_))).then(|| inst.essence())
            })
        };
        let groups = continuing(listing, length);
        let goes_on = groups.first().is_some_and(|first| first.len() == blocks.len());
        if !goes_on && (worth >= 2 || (worth == 1 && empties)) {
            split_off(listing, &blocks, length);
            (length, worth) = (1, 0);
        }
        pending.extend(groups.into_iter().map(|group| (group, length + 1, worth + 1)));
    }
}

fn split_off(listing: &mut Listing, blocks: &[BlockId], length: usize) {
    let model = &listing.blocks[blocks[0]];
    let (mut insts, successors) = (model.insts[model.insts.len() - length..].to_vec(), model.successors.clone());
    for inst in &mut insts {
        inst.sightings.clear();
    }
    let (is_frameless, is_cold) = (model.is_frameless, blocks.iter().all(|&block| listing.blocks[block].is_cold));
    let chance = model.chance;
    let shared = listing.add_block(Vec::new(), &successors);
    for &id in blocks {
        let block = &mut listing.blocks[id];
        let own = block.insts.split_off(block.insts.len() - length);
        for (inst, own) in insts.iter_mut().zip(&own) {
            inst.is_shared |= own.is_shared || inst.origin != own.origin;
        }
        block.insts.push(Inst { is_shared: own[0].is_shared, ..Inst::new(Op::Jump).coming_from(own[0].origin) });
        (block.successors, block.chance) = ([shared][..].into(), Default::default());
    }
    listing.blocks[shared] = Block { insts, successors, chance, is_frameless, is_cold, ..Block::default() };
}

/// After the layout.
pub fn duplicate(listing: &mut Listing) {
    let has_frame = Frame::new(listing).size() > 0;
    for (index, id) in listing.order.clone().into_iter().enumerate() {
        let block = &listing.blocks[id];
        let Some(&target) = block.successors.first().filter(|_| block.exit().op == Op::Jump) else { continue };
        let tail = &listing.blocks[target];
        let is_short = match tail.exit().op {
            Op::Return => tail.insts.len() == 1 && (tail.is_frameless || !has_frame),
            Op::JumpTo => {
                tail.insts.len() <= LONGEST_DISPATCH && tail.insts.iter().all(|it| !matches!(it.op, Op::Assembly(_)))
            }
            _ => false,
        };
        if is_short && !tail.opens_frame && listing.order.get(index + 1) != Some(&target) {
            let (insts, successors) = (tail.insts.clone(), tail.successors.clone());
            let block = &mut listing.blocks[id];
            block.insts.pop();
            block.insts.extend(insts);
            block.successors = successors;
        }
    }
    listing.drop_unreachable();
}
