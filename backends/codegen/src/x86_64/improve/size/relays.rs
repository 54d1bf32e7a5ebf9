//! A jump over more than 127 bytes takes three or four more than a short one. Where another jump to the same place is
//! near, it goes by way of that.

use super::Lengths;
use crate::x86_64::flow::Flow;
use crate::x86_64::listing::{Block, BlockId, Exit, Listing, negate};
use cranelift_codegen::entity::SecondaryMap;
use iced_x86::ConditionCode;

const SHORT: u32 = 2;
const REACH: u32 = 126;
/// Each round may add one relay to a jump's way.
const ROUNDS: usize = 2;
const MOST_RELAXATIONS: usize = 6;
const FEWEST_HANDLERS: usize = 32;

/// The jump that ends a block.
#[derive(Clone, Copy)]
struct Jump {
    block: BlockId,
    target: BlockId,
    condition: ConditionCode,
    /// Where it starts.
    position: u32,
    length: u32,
}

impl Jump {
    fn long_length(&self) -> u32 {
        if self.condition == ConditionCode::None { 5 } else { 6 }
    }

    fn can_relay(&self, other: &Jump) -> bool {
        other.length > SHORT && other.block != self.block && other.position.abs_diff(self.position) < REACH
    }

    /// What relaying the others would save. A branch has to become one around a plain jump first.
    fn gain(&self, others: &[Jump]) -> u32 {
        let saved: u32 = others.iter().filter(|other| self.can_relay(other)).map(|other| other.length - SHORT).sum();
        let opening = match self.condition {
            ConditionCode::None => 0,
            _ if self.length == SHORT => SHORT,
            _ => 1,
        };
        saved.saturating_sub(opening)
    }
}

pub fn relay(listing: &mut Listing, lengths: &Lengths) {
    separate_jumps(listing);
    let must_be_direct = ends_of_handlers(listing);
    for _ in 0..ROUNDS {
        let mut jumps = measure(listing, lengths);
        jumps.retain(|jump| !must_be_direct[jump.block]);
        jumps.sort_by_key(|jump| jump.target);
        let mut added: SecondaryMap<BlockId, Option<BlockId>> = SecondaryMap::new();
        for group in jumps.chunk_by_mut(|left, right| left.target == right.target) {
            relay_group(listing, group, &mut added);
        }
        insert(listing, &added);
    }
}

/// The blocks that jump onward within a loop around a table of jumps. In an interpreter, every step takes one of them.
fn ends_of_handlers(listing: &Listing) -> SecondaryMap<BlockId, bool> {
    let (mut dispatches, mut ends) = (SecondaryMap::<BlockId, bool>::new(), SecondaryMap::new());
    if listing.tables.values().all(|table| table.entries.len() < FEWEST_HANDLERS) {
        return ends;
    }
    let flow = Flow::new(listing);
    for &block in listing.order.iter().filter(|&&block| flow.nodes[block].successors.len() >= FEWEST_HANDLERS) {
        flow.nodes[block].header.into_iter().for_each(|header| dispatches[header] = true);
    }
    for &block in &listing.order {
        if let Exit::Jump(target) = listing.blocks[block].exit {
            let is_shared = flow.nodes[target].predecessors.len() >= FEWEST_HANDLERS / 4;
            ends[block] = is_shared && flow.nodes[target].header.is_some_and(|header| dispatches[header]);
        }
    }
    ends
}

/// Puts each added block after the one that it belongs to.
fn insert(listing: &mut Listing, added: &SecondaryMap<BlockId, Option<BlockId>>) {
    listing.order = listing.order.iter().flat_map(|&block| [Some(block), added[block]]).flatten().collect();
}

fn add_empty_block(listing: &mut Listing, model: BlockId, exit: Exit) -> BlockId {
    let model = &listing.blocks[model];
    let block = Block { exit, origin: model.origin, is_cold: model.is_cold, ..Block::default() };
    listing.blocks.push(block)
}

/// Makes the second target of each branch the next block.
fn separate_jumps(listing: &mut Listing) {
    let mut added: SecondaryMap<BlockId, Option<BlockId>> = SecondaryMap::new();
    for position in 0..listing.order.len() {
        let (block, next) = (listing.order[position], listing.order.get(position + 1).copied());
        let Exit::Branch { mut condition, targets: [mut taken, mut other], chance } = listing.blocks[block].exit else {
            continue;
        };
        if Some(taken) == next {
            (condition, taken, other) = (negate(condition), other, taken);
        } else if Some(other) != next {
            other = add_empty_block(listing, block, Exit::Jump(other));
            added[block] = Some(other);
        }
        listing.blocks[block].exit = Exit::Branch { condition, targets: [taken, other], chance };
    }
    insert(listing, &added);
}

/// The jumps in order, with the lengths that the assembler will give them.
fn measure(listing: &Listing, lengths: &Lengths) -> Vec<Jump> {
    let mut jumps = Vec::new();
    for (index, &block) in listing.order.iter().enumerate() {
        let (condition, target) = match listing.blocks[block].exit {
            Exit::Jump(target) if listing.order.get(index + 1) != Some(&target) => (ConditionCode::None, target),
            Exit::Branch { condition, targets: [taken, _], .. } => (condition, taken),
            _ => continue,
        };
        jumps.push(Jump { block, target, condition, position: 0, length: SHORT });
    }
    let mut starts: SecondaryMap<BlockId, u32> = SecondaryMap::new();
    for _ in 0..MOST_RELAXATIONS {
        let (mut position, mut rest) = (0, jumps.iter_mut().peekable());
        for &block in &listing.order {
            starts[block] = position;
            position += lengths.0[block];
            if let Some(jump) = rest.next_if(|jump| jump.block == block) {
                jump.position = position;
                position += jump.length;
            }
        }
        let mut has_grown = false;
        for jump in jumps.iter_mut().filter(|jump| jump.length == SHORT) {
            if i8::try_from(i64::from(starts[jump.target]) - i64::from(jump.position + SHORT)).is_err() {
                (jump.length, has_grown) = (jump.long_length(), true);
            }
        }
        if !has_grown {
            break;
        }
    }
    jumps
}

/// The jumps have one target, and are in order. Each long one that is left picks the relay that saves most.
fn relay_group(listing: &mut Listing, jumps: &mut [Jump], added: &mut SecondaryMap<BlockId, Option<BlockId>>) {
    let mut is_settled = vec![false; jumps.len()];
    for index in 0..jumps.len() {
        let first = jumps[index];
        if first.length == SHORT {
            continue;
        }
        let start = jumps.partition_point(|jump| jump.position + REACH <= first.position);
        let end = jumps.partition_point(|jump| jump.position < first.position + 2 * REACH);
        let relays = (start..end).filter(|&at| !is_settled[at] && (at == index || jumps[at].can_relay(&first)));
        let Some((1.., at)) = relays.map(|at| (jumps[at].gain(&jumps[start..end]), at)).max() else { continue };

        let relay = jumps[at];
        let station = build_station(listing, relay);
        added[relay.block] = Some(station);
        for other in start..end {
            if relay.can_relay(&jumps[other]) {
                listing.successors_mut(jumps[other].block)[0] = station;
            } else if other != at {
                continue;
            }
            (jumps[other].length, is_settled[other]) = (SHORT, true);
        }
    }
}

/// Moves a jump into a block of its own, which the old one falls into.
fn build_station(listing: &mut Listing, jump: Jump) -> BlockId {
    let station = add_empty_block(listing, jump.block, Exit::Jump(jump.target));
    match &mut listing.blocks[jump.block].exit {
        Exit::Branch { condition, targets, .. } => (*condition, *targets) = (negate(*condition), [targets[1], station]),
        exit => *exit = Exit::Jump(station),
    }
    station
}
