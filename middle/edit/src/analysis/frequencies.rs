//! How often each block and edge runs for one call: by the weights of branches, and by estimates where there are none.

use crate::function::{Func, Table};
use gantry_ir::counts::shares;
use gantry_ir::visits::Walk;
use gantry_plugin_abi::*;

/// The odds of going where only rare things happen.
const COLD: f64 = 0.001;
/// The odds of leaving a loop on one round, which its exits share.
const LOOP_EXIT: f64 = 1.0 / 9.0;
/// The odds of running a loop, against skipping it.
const LOOP_ENTRY: f64 = 4.0;
const MOST_EXITS: u32 = 8;

#[derive(Clone)]
pub struct Frequencies {
    pub blocks: Table<Block, f64>,
    pub edges: Table<Edge, f64>,
    pub chances: Table<Edge, f64>,
}

impl Frequencies {
    pub fn new(func: &Func) -> Frequencies {
        let order = &func.dominators().order;
        let mut ranks = Table::filled(func.blocks.count(), 0);
        (0..).zip(order).for_each(|(rank, &block)| ranks[block] = rank);
        let chances = chances(func);
        let mut walk = Walk::new(order.len());
        for &block in order {
            if func.outgoing(block).len() == 0 {
                walk.end_at(ranks[block]);
            }
            func.outgoing(block)
                .for_each(|edge| walk.add_edge(ranks[block], ranks[func.edges[edge].to], chances[edge]));
        }
        let mut blocks = Table::filled(func.blocks.count(), 0.0);
        let mut edges = Table::filled(func.edges.count(), 0.0);
        for (&block, visits) in order.iter().zip(walk.visits(func.counts.endless_rounds())) {
            blocks[block] = visits;
            func.outgoing(block).for_each(|edge| edges[edge] = visits * chances[edge]);
        }
        Frequencies { blocks, edges, chances }
    }

    pub fn view(&self) -> FrequencyTable {
        FrequencyTable { blocks: self.blocks.list(), edges: self.edges.list(), chances: self.chances.list() }
    }
}

fn chances(func: &Func) -> Table<Edge, f64> {
    let (order, loops) = (&func.dominators().order, func.loops());
    let mut exits = Table::filled(loops.loops.count(), 0u32);
    for edge in order.iter().flat_map(|&block| func.outgoing(block)).filter(|&edge| !is_rare(func, edge)) {
        left_loop(func, edge).inspect(|&left| exits[left] += 1);
    }
    let mut chances = Table::filled(func.edges.count(), 0.0);
    for &block in order {
        let edges = func.outgoing(block);
        if let Some(measured) = shares(func.counts.weights(func.blocks[block].last)) {
            edges.zip(measured).for_each(|(edge, share)| chances[edge] = share);
            continue;
        }
        edges.clone().for_each(|edge| chances[edge] = estimated_odds(func, edge, &exits));
        let total: f64 = edges.clone().map(|edge| chances[edge]).sum();
        edges.for_each(|edge| chances[edge] /= total);
    }
    chances
}

fn estimated_odds(func: &Func, edge: Edge, exits: &Table<Loop, u32>) -> f64 {
    let branch = func.edges[edge].branch;
    let Facts { probability, flags, .. } = func.facts[branch];
    let is_first = edge.0 == func.insts[branch].edges.start;
    if is_rare(func, edge) || (is_first && flags.contains(InstFlags::INDEX_IN_RANGE)) {
        COLD
    } else if probability != 0 && func.op(branch).opcode == Opcode::Brif {
        f64::from(if is_first { probability } else { 100 - probability }) / 100.0
    } else if let Some(left) = left_loop(func, edge) {
        LOOP_EXIT / f64::from(exits[left].clamp(1, MOST_EXITS))
    } else if enters_loop(func, edge) {
        LOOP_ENTRY
    } else {
        1.0
    }
}

/// Directly, or by way of a preheader.
fn enters_loop(func: &Func, edge: Edge) -> bool {
    let loops = func.loops();
    let depth = |block: Block| loops.innermost[block].some().map_or(0, |own| loops.loops[own].depth);
    let (from, to) = (func.edge_from(edge), func.edges[edge].to);
    let onward =
        func.outgoing(to).next().filter(|_| func.outgoing(to).len() == 1 && func.blocks[to].incoming_count == 1);
    depth(onward.map_or(to, |onward| func.edges[onward].to)) > depth(from)
}

fn is_rare(func: &Func, edge: Edge) -> bool {
    let to = &func.blocks[func.edges[edge].to];
    let traps = to.last.some().is_some_and(|last| func.op(last).opcode == Opcode::Trap);
    (to.cold && !func.blocks[func.edge_from(edge)].cold) || traps
}

/// The innermost loop of an edge's source, if the edge leaves it.
fn left_loop(func: &Func, edge: Edge) -> Option<Loop> {
    let loops = func.loops();
    let own = loops.innermost[func.edge_from(edge)].some()?;
    let within = own.0..=own.0 + loops.loops[own].descendants;
    Some(own).filter(|_| !within.contains(&loops.innermost[func.edges[edge].to].0))
}
