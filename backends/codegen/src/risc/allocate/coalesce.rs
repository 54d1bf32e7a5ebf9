//! Makes the two ends of a copy one register, unless they hold different values at some point.

use super::liveness::{self, Partition};
use super::lives::{Lives, Segment};
use super::values;
use crate::flow::Flow;
use crate::listing::Instruction;
use crate::risc::inst::{Op, Spot};
use crate::risc::listing::Listing;
use crate::risc::registers::Reg;
use std::collections::BTreeMap;

/// Segments that do not overlap, by their ends.
type Group = BTreeMap<u32, Segment>;

pub fn coalesce(listing: &mut Listing, flow: &Flow) {
    let live_in = liveness::find(listing);
    let entering = values::number(listing, flow, &live_in);
    let lives = Lives::new(listing, flow, &live_in, &entering);
    lives.drop_dead_sightings(listing, flow);
    let mut partition = Partition::new(listing.reg_count);
    let mut groups: Vec<Option<Group>> = vec![None; listing.reg_count];
    for (to, from) in busiest_copies(listing, flow) {
        let mut pair = [partition.find(to.index()), partition.find(from.index())];
        if pair[0] == pair[1] {
            continue;
        }
        for index in pair {
            groups[index].get_or_insert_with(|| lives.0[index].iter().map(|&it| (it.end, it)).collect());
        }
        pair.sort_by_key(|&index| groups[index].as_ref().map(Group::len));
        let Ok([Some(smaller), Some(larger)]) = groups.get_disjoint_mut(pair) else { continue };
        if smaller.values().any(|segment| overlapping(larger, *segment).any(|other| other.value != segment.value)) {
            continue;
        }
        std::mem::take(smaller).into_values().for_each(|segment| insert(larger, segment));
        partition.join(pair[0], pair[1]);
        groups.swap(pair[1], partition.find(pair[0]));
    }
    let mut rename = |reg: &mut Reg| *reg = Reg::from_index(partition.find(reg.index()));
    for inst in listing.insts_mut() {
        inst.operands.iter_mut().for_each(|operand| rename(&mut operand.reg));
        for (_, spot) in &mut inst.sightings {
            if let Spot::Register(reg) = spot {
                rename(reg);
            }
        }
        if inst.op == Op::Copy && inst.first() == inst.last() {
            inst.delete();
        }
    }
    listing.sweep();
}

/// Those between virtual registers, the busiest first.
fn busiest_copies(listing: &Listing, flow: &Flow) -> Vec<(Reg, Reg)> {
    let mut blocks = flow.order.clone();
    blocks.sort_by(|&one, &other| flow.nodes[other].frequency.total_cmp(&flow.nodes[one].frequency));
    let copies = blocks.into_iter().flat_map(|block| &listing.blocks[block].insts).filter_map(Instruction::as_copy);
    copies.filter(|(to, from)| !to.is_real() && !from.is_real()).collect()
}

fn overlapping(group: &Group, segment: Segment) -> impl Iterator<Item = &Segment> {
    group.range(segment.start + 1..).map(|(_, other)| other).take_while(move |other| other.start < segment.end)
}

fn insert(group: &mut Group, mut segment: Segment) {
    loop {
        let Some(&other) = overlapping(group, segment).next() else { break };
        group.remove(&other.end);
        (segment.start, segment.end) = (segment.start.min(other.start), segment.end.max(other.end));
    }
    group.insert(segment.end, segment);
}
