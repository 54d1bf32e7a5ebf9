//! Keeps the time of Cranelift's single-pass allocator in proportion to a huge function.
//!
//! At the start of each block it goes through every value that is defined before that block in reverse postorder and
//! used after it. A small block can end up a whole function away from its only predecessor.
//! If the predecessor passes it what it needs, those values are no longer live all the way.

use cranelift_codegen::dominator_tree::DominatorTree;
use cranelift_codegen::entity::{EntitySet, SecondaryMap};
use cranelift_codegen::flowgraph::ControlFlowGraph;
use cranelift_codegen::ir::{Block, Function, Inst, Value};
use gantry_ir::{Body, Callee, Intrinsic};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

/// A function with fewer blocks is left alone.
const MANY_BLOCKS: usize = 2000;

/// So is one whose average block lies on the way to fewer distant ones.
const MANY_SPANS: usize = 30;
/// In blocks.
const FAR: usize = 100;
/// How many of the blocks that a distant one dominates use its parameters too.
const MOST_FOLLOWERS: usize = 32;

pub fn pass_values_to_distant_blocks(body: &mut Body) {
    if body.func.dfg.num_blocks() < MANY_BLOCKS {
        return;
    }
    let (graph, order) = (ControlFlowGraph::with_function(&body.func), expected_order(&body.func));
    let mut ranks = SecondaryMap::<Block, usize>::new();
    order.iter().enumerate().for_each(|(rank, &block)| ranks[block] = rank);
    let (mut distant, mut total_distance) = (Vec::new(), 0);
    for &block in &order {
        let mut sources = graph.pred_iter(block);
        let (Some(source), None) = (sources.next(), sources.next()) else { continue };
        let distance = ranks[block].saturating_sub(ranks[source.block]);
        if distance >= FAR && !is_large_table(&body.func, source.inst) && !is_computed_goto(body, source.inst) {
            distant.push((source.inst, block));
            total_distance += distance;
        }
    }
    if total_distance < MANY_SPANS * order.len() {
        return;
    }
    let dominators = DominatorTree::with_function(&body.func, &graph);
    for (branch, block) in distant {
        pass_values(body, branch, &nearest_dominated(&dominators, block));
    }
}

/// Reverse postorder, once the disguise has made Cranelift's search follow the later target of each `brif` first. A
/// wrong guess costs only time.
fn expected_order(func: &Function) -> Vec<Block> {
    let mut positions = SecondaryMap::<Block, usize>::new();
    func.layout.blocks().enumerate().for_each(|(position, block)| positions[block] = position);
    let (mut order, mut entered) = (Vec::new(), EntitySet::new());
    let mut pending: Vec<_> = func.layout.entry_block().map(|entry| (entry, false)).into_iter().collect();
    while let Some((block, is_finished)) = pending.pop() {
        if is_finished {
            order.push(block);
        } else if entered.insert(block) {
            let mut targets: Vec<Block> = func.block_successors(block).collect();
            if targets.len() == 2 {
                targets.sort_by_key(|&target| Reverse(positions[target]));
            }
            pending.push((block, true));
            pending.extend(targets.into_iter().rev().map(|target| (target, false)));
        }
    }
    order.reverse();
    order
}

/// The block comes first.
fn nearest_dominated(dominators: &DominatorTree, block: Block) -> Vec<Block> {
    let (mut region, mut next) = (vec![block], 0);
    while let Some(&parent) = region.get(next) {
        let room = MOST_FOLLOWERS + 1 - region.len();
        region.extend(dominators.children(parent).take(room));
        next += 1;
    }
    region
}

/// Going through its entries for each of its targets would take too long.
fn is_large_table(func: &Function, branch: Inst) -> bool {
    func.dfg.insts[branch].branch_destination(&func.dfg.jump_tables, &func.dfg.exception_tables).len() > FAR
}

/// It jumps straight to its labels, so it would have to copy the arguments of all of them each time.
fn is_computed_goto(body: &Body, branch: Inst) -> bool {
    let dfg = &body.func.dfg;
    let index = dfg.inst_args(branch).first().and_then(|&index| dfg.value_def(index).inst());
    index.is_some_and(|index| body.callee(index) == Some(Callee::Intrinsic(Intrinsic::LabelIndex)))
}

/// Gives the region's first block a parameter for each value from outside that the region uses.
fn pass_values(body: &mut Body, branch: Inst, region: &[Block]) {
    let insts = region.iter().flat_map(|&block| body.func.layout.block_insts(block));
    // These may need to see how their operands are computed.
    let is_special = |inst: Inst| body.callee(inst).is_some_and(|callee| !matches!(callee, Callee::Symbol(_)));
    let users: Vec<Inst> = insts.filter(|&inst| !is_special(inst)).collect();
    let func = &mut body.func;
    let mut parameters = FxHashMap::default();
    for user in users {
        let used: Vec<Value> = func.dfg.inst_values(user).collect();
        for value in used {
            if !parameters.contains_key(&value) && is_computed_outside(func, value, region) {
                parameters.insert(value, pass(func, branch, region[0], value));
            }
        }
        func.dfg.map_inst_values(user, |value| parameters.get(&value).copied().unwrap_or(value));
    }
}

/// A constant or an address is better made again where it is used.
fn is_computed_outside(func: &Function, value: Value, region: &[Block]) -> bool {
    let definition = func.dfg.value_def(value);
    let block = match definition.inst() {
        Some(inst) if func.dfg.inst_args(inst).is_empty() && !func.dfg.insts[inst].opcode().is_call() => return false,
        Some(inst) => func.layout.inst_block(inst),
        None => Some(definition.unwrap_block()),
    };
    block.is_some_and(|block| !region.contains(&block))
}

fn pass(func: &mut Function, branch: Inst, to: Block, value: Value) -> Value {
    let dfg = &mut func.stencil.dfg;
    for call in dfg.insts[branch].branch_destination_mut(&mut dfg.jump_tables, &mut dfg.exception_tables) {
        if call.block(&dfg.value_lists) == to {
            call.append_argument(value, &mut dfg.value_lists);
        }
    }
    dfg.append_block_param(to, dfg.value_type(value))
}
