//! Shares the ends of blocks where that saves room, and copies short blocks where that saves a jump.

use crate::Goal;
use crate::x86_64::flow::{Flow, returns};
use crate::x86_64::inst::{Inst, Op, Operand, Special};
use crate::x86_64::listing::{Block, BlockId, Exit, Listing};
use crate::x86_64::liveness::Liveness;
use crate::x86_64::registers::RegSet;
use cranelift_codegen::entity::{EntityRef, SecondaryMap};

/// Each block's end is compared with this many others that go to the same place.
const NEIGHBOURS: usize = 24;
/// The most instructions in a dispatch through a table that each handler gets its own copy of.
const DISPATCH_LIMIT: usize = 16;
const SMALL_ROUNDS: usize = 6;
const RETURN_LIMIT: usize = 3;
/// The most instructions ahead of a branch that a hot path gets its own copy of.
const BRANCH_LIMIT: usize = 8;
/// The most edges that the copies of one dispatch may have in all.
const EDGE_LIMIT: usize = 1 << 18;

/// The same for instructions that do the same.
fn fingerprint(inst: &Inst) -> (u8, i64, i32, Option<usize>) {
    (inst.size, inst.immediate, inst.address.offset, inst.operands[0].reg().map(|reg| reg.index()))
}

fn common_length(left: &Block, right: &Block) -> usize {
    left.insts
        .iter()
        .rev()
        .zip(right.insts.iter().rev())
        .take_while(|(left, right)| left.does_the_same_as(right))
        .count()
}

pub fn merge(listing: &mut Listing, goal: Goal) {
    // Merging two blocks makes their predecessors go to the same place.
    for _ in 0..if goal == Goal::Size { SMALL_ROUNDS } else { 1 } {
        let destination = |block: &Block| match block.exit {
            Exit::End => Some((0, 0, 0)),
            Exit::Jump(target) => Some((target.index(), 0, 0)),
            Exit::Branch { condition, targets, .. } => {
                Some((targets[0].index(), targets[1].index(), condition as usize))
            }
            Exit::Table(_) => None,
        };
        let key = |block: &Block| Some((destination(block)?, block.is_frameless, fingerprint(block.insts.last()?)));
        let mut ends: Vec<_> =
            listing.order[1..].iter().filter_map(|&id| Some((key(&listing.blocks[id])?, id))).collect();
        ends.sort_unstable();
        let mut is_changed = false;
        for group in ends.chunk_by(|left, right| left.0 == right.0).filter(|group| group.len() > 1) {
            let mut kept: Vec<BlockId> = Vec::new();
            for &(_, id) in group {
                is_changed |= merge_with_best(listing, id, &mut kept, goal);
            }
        }
        if !is_changed {
            break;
        }
        listing.skip_empty_blocks();
    }
}

/// `kept` are earlier blocks with the same exit.
fn merge_with_best(listing: &mut Listing, id: BlockId, kept: &mut Vec<BlockId>, goal: Goal) -> bool {
    let block = &listing.blocks[id];
    let is_worthwhile = |&(length, other): &(usize, BlockId)| match goal {
        _ if length == block.insts.len() && length == listing.blocks[other].insts.len() => true,
        // The epilogue, or the branch, counts too.
        Goal::Size => {
            let is_tiny = |inst: &Inst| inst.operands[1].reg().is_some() && inst.memory_operand().is_none();
            let gains_little = length < block.insts.len() && block.insts.last().is_some_and(is_tiny);
            length > usize::from(gains_little && matches!(block.exit, Exit::Jump(_)))
        }
        Goal::Speed | Goal::Debugging => false,
    };
    let lengths =
        kept.iter().rev().take(NEIGHBOURS).map(|&other| (common_length(block, &listing.blocks[other]), other));
    let Some((length, other)) = lengths.filter(is_worthwhile).max() else {
        kept.push(id);
        return false;
    };
    let shared = match listing.blocks[other].insts.len() - length {
        0 => other,
        own => {
            let head = &mut listing.blocks[other];
            let tail =
                Block { insts: head.insts.split_off(own), exit: head.exit, origin: head.origin, ..Block::default() };
            let tail = listing.blocks.push(tail);
            listing.blocks[other].exit = Exit::Jump(tail);
            listing.order.push(tail);
            kept.iter_mut().rev().take(NEIGHBOURS).filter(|it| **it == other).for_each(|it| *it = tail);
            tail
        }
    };
    // The exits differ only in their chances, of which those of code that runs count.
    if listing.blocks[shared].is_cold {
        listing.blocks[shared].exit = listing.blocks[id].exit;
    }
    listing.blocks[shared].is_cold &= listing.blocks[id].is_cold;
    let block = &mut listing.blocks[id];
    block.insts.truncate(block.insts.len() - length);
    block.exit = Exit::Jump(shared);
    true
}

/// Copies a block into those that jump to it. Each handler of an interpreter gets its own indirect jump, which the
/// processor then predicts apart, and a jump to a bare return becomes the return.
pub fn duplicate(listing: &mut Listing) {
    let mut jumps: SecondaryMap<BlockId, usize> = SecondaryMap::new();
    listing.order.iter().flat_map(|&block| listing.successors(block)).for_each(|&next| jumps[next] += 1);
    let has_frame = listing.insts().any(|inst| inst.is(Special::Call));
    // The first round may make a dispatch of a block that only prepared for one.
    for _ in 0..2 {
        for (position, &id) in listing.order.iter().enumerate() {
            let Exit::Jump(target) = listing.blocks[id].exit else { continue };
            let (block, count) = (&listing.blocks[target], jumps[target]);
            let is_wanted = match block.exit {
                Exit::Table(_) => {
                    let edges = listing.successors(target).len() * count;
                    block.insts.len() <= DISPATCH_LIMIT && edges <= EDGE_LIMIT && (count > 3 || count == 1)
                }
                Exit::End if listing.order.get(position + 1) != Some(&target) => {
                    block.insts.len() <= RETURN_LIMIT && returns(block) && (block.is_frameless || !has_frame)
                }
                _ => false,
            };
            if is_wanted && !listing.blocks[id].is_cold && !block.insts.iter().any(|inst| inst.is(Special::Assembly)) {
                let (insts, exit) = (block.insts.clone(), block.exit);
                listing.blocks[id].insts.extend(insts);
                listing.blocks[id].exit = exit;
            }
        }
    }
    listing.skip_empty_blocks();
    duplicate_hot_branches(listing);
    if listing.tables.values().any(|table| !table.labels.is_empty()) {
        let liveness = Liveness::new(listing);
        for &block in &listing.order {
            let live = liveness.at_exit(listing, block).regs;
            fold_target(&mut listing.blocks[block].insts, live);
        }
    }
}

/// By a profile, a hot path that would jump to a short block and then take its branch gets a copy of the block.
fn duplicate_hot_branches(listing: &mut Listing) {
    let Some(profile) = listing.profile else { return };
    let flow = Flow::new(listing);
    let mut following: SecondaryMap<BlockId, Option<BlockId>> = SecondaryMap::new();
    listing.order.windows(2).for_each(|pair| following[pair[0]] = Some(pair[1]));
    for &id in listing.order.iter().filter(|&&id| flow.nodes[id].frequency >= profile.hot) {
        let Exit::Jump(target) = listing.blocks[id].exit else { continue };
        let (block, node) = (&listing.blocks[target], &flow.nodes[target]);
        let is_short = matches!(block.exit, Exit::Branch { .. })
            && block.insts.len() <= BRANCH_LIMIT
            && !block.insts.iter().any(|inst| matches!(inst.op, Op::Special(..)));
        let branched = node.successors.iter().filter(|edge| Some(edge.block) != following[target]);
        let is_often_taken = 4.0 * branched.map(|edge| edge.frequency).sum::<f32>() >= node.frequency;
        if following[id] != Some(target) && is_short && is_often_taken {
            let (insts, exit, origin) = (block.insts.clone(), block.exit, block.origin);
            let copy = &mut listing.blocks[id];
            copy.insts.extend(insts);
            (copy.exit, copy.origin) = (exit, origin);
        }
    }
    listing.skip_empty_blocks();
}

/// A computed `goto` that is now in the block which loads its target can read that from memory itself.
fn fold_target(insts: &mut Vec<Inst>, live_after: RegSet) {
    let Some((jump, before)) = insts.split_last_mut().filter(|(last, _)| last.is(Special::Jump)) else { return };
    let Some(target) = jump.operands[0].reg().filter(|&target| !live_after.contains(target)) else { return };
    let mut changed = RegSet::EMPTY;
    for (index, inst) in before.iter().enumerate().rev() {
        if inst.as_load() == Some((target, 8)) && !inst.is_pinned {
            if inst.address.regs().all(|reg| !changed.contains(reg)) {
                (jump.operands[0], jump.address) = (Operand::Memory, inst.address);
                insts.remove(index);
            }
            return;
        }
        let (reads, changes) = inst.real_registers();
        if (reads | changes).contains(target) || inst.may_write_memory() {
            return;
        }
        changed |= changes;
    }
}
