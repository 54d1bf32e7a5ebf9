//! Removes what was built and then turned out not to be needed.

use cranelift_codegen::dominator_tree::DominatorTree;
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::flowgraph::ControlFlowGraph;
use cranelift_codegen::ir::{Function, Inst, Value};
use gantry_ir::{Body, InstFlags};

/// The graph still has the edges from unreachable blocks.
pub(super) struct Flow {
    pub graph: ControlFlowGraph,
    pub dominators: DominatorTree,
}

pub(super) fn remove_unreachable_blocks(function: &mut Function) -> Flow {
    let graph = ControlFlowGraph::with_function(function);
    let dominators = DominatorTree::with_function(function, &graph);
    let mut next = function.layout.entry_block();
    while let Some(block) = next {
        next = function.layout.next_block(block);
        if !dominators.is_reachable(block) {
            function.layout.remove_block_and_insts(block);
        }
    }
    Flow { graph, dominators }
}

/// Also replaces each alias with the value that it stands for.
pub(super) fn remove_unused_instructions(body: &mut Body) {
    body.func.dfg.resolve_all_aliases();
    let mut uses = SecondaryMap::<Value, u32>::with_capacity(body.func.dfg.num_values());
    let mut insts = Vec::with_capacity(body.func.dfg.num_insts());
    for inst in body.insts() {
        body.func.dfg.inst_values(inst).for_each(|value| uses[value] += 1);
        insts.push(inst);
    }
    for &inst in insts.iter().rev() {
        let results = body.func.dfg.inst_results(inst);
        if !results.is_empty() && results.iter().all(|&result| uses[result] == 0) && !has_effects(body, inst) {
            body.func.dfg.inst_args(inst).iter().for_each(|&value| uses[value] -= 1);
            body.func.layout.remove_inst(inst);
        }
    }
}

fn has_effects(body: &Body, inst: Inst) -> bool {
    let opcode = body.func.dfg.insts[inst].opcode();
    opcode.is_call()
        || opcode.can_store()
        || opcode.other_side_effects()
        || body.facts.insts[inst].flags.contains(InstFlags::VOLATILE)
}
