//! Numbers the values that registers hold, seeing through copies (Simpson's optimistic algorithm, 1996). Two registers
//! that are live at one point and have the same number there hold the same bits.

use super::liveness::LiveIn;
use crate::flow::{BlockId, Flow};
use crate::risc::inst::{Inst, Op};
use crate::risc::listing::Listing;
use crate::risc::registers::Reg;
use cranelift_codegen::entity::SecondaryMap;
use rustc_hash::FxHashMap;

/// Deep nests of loops need more rounds than they are worth.
const MOST_ROUNDS: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Number {
    /// What the operand of this index gets from an instruction.
    Result(BlockId, u32, u8),
    /// What this register holds where the block starts.
    Merge(BlockId, Reg),
}

/// For each block, in the order of its live registers.
pub type Entering = SecondaryMap<BlockId, Vec<Number>>;

pub fn number_result(inst: &Inst, at: (BlockId, usize), operand: usize, held: impl Fn(Reg) -> Number) -> Number {
    if inst.op == Op::Copy { held(inst.last()) } else { Number::Result(at.0, at.1 as u32, operand as u8) }
}

/// Takes each register for a value of its own at each block's start.
fn all_distinct(listing: &Listing, live_in: &LiveIn) -> Entering {
    let mut entering = Entering::new();
    for &block in &listing.order {
        entering[block] = live_in[block].iter().map(|&reg| Number::Merge(block, reg)).collect();
    }
    entering
}

pub fn number(listing: &Listing, flow: &Flow, live_in: &LiveIn) -> Entering {
    let mut entering = Entering::new();
    // What each block's predecessors hand it, as far as they have been visited.
    let mut arriving: SecondaryMap<BlockId, Vec<(BlockId, Vec<Number>)>> = SecondaryMap::new();
    let mut held = vec![Number::Merge(flow.order[0], Reg::general(0)); listing.reg_count];
    for _ in 0..MOST_ROUNDS {
        let mut has_changed = false;
        for &block in &flow.order {
            entering[block] = merge(block, &live_in[block], &arriving[block]);
            for (reg, &number) in live_in[block].iter().zip(&entering[block]) {
                held[reg.index()] = number;
            }
            for (index, inst) in listing.blocks[block].insts.iter().enumerate() {
                for (position, operand) in inst.operands.iter().enumerate().filter(|(_, it)| it.role.writes()) {
                    held[operand.reg.index()] = number_result(inst, (block, index), position, |reg| held[reg.index()]);
                }
            }
            for edge in &flow.nodes[block].successors {
                let numbers: Vec<Number> = live_in[edge.block].iter().map(|reg| held[reg.index()]).collect();
                let is_backward = flow.nodes[edge.block].rank <= flow.nodes[block].rank;
                let known = &mut arriving[edge.block];
                let position = known.binary_search_by_key(&flow.nodes[block].rank, |(from, _)| flow.nodes[*from].rank);
                has_changed |= is_backward && !position.is_ok_and(|position| known[position].1 == numbers);
                match position {
                    Ok(position) => known[position].1 = numbers,
                    Err(position) => known.insert(position, (block, numbers)),
                }
            }
        }
        if !has_changed {
            return entering;
        }
    }
    all_distinct(listing, live_in)
}

/// Registers that agree on every way in agree in the block. Each class of them that is new is named after its first.
fn merge(block: BlockId, live: &[Reg], arriving: &[(BlockId, Vec<Number>)]) -> Vec<Number> {
    match arriving {
        [] => return live.iter().map(|&reg| Number::Merge(block, reg)).collect(),
        [(_, only)] => return only.clone(),
        _ => {}
    }
    let mut classes: FxHashMap<Vec<Number>, Reg> = FxHashMap::default();
    let number = |(index, &reg): (usize, &Reg)| {
        let inputs = arriving.iter().map(|(_, numbers)| numbers[index]);
        let first = arriving[0].1[index];
        if inputs.clone().all(|input| input == first) {
            return first;
        }
        Number::Merge(block, *classes.entry(inputs.collect()).or_insert(reg))
    };
    live.iter().enumerate().map(number).collect()
}
