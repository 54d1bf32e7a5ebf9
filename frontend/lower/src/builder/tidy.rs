//! Removes what was built and then turned out not to be needed.

use cranelift_codegen::entity::{EntityRef, SecondaryMap};
use cranelift_codegen::ir::{Block, Function, Inst, Value};
use gantry_ir::{Body, InstFlags};
use smallvec::SmallVec;

/// The blocks that can be reached, and which of them branch to each.
pub(super) struct Flow {
    entry: Block,
    /// Each is listed once, however many edges it has to the block.
    predecessors: SecondaryMap<Block, SmallVec<[Block; 4]>>,
}

impl Flow {
    fn new(function: &Function) -> Flow {
        let entry = function.layout.entry_block().expect("the builder starts with an entry block");
        let mut flow = Flow { entry, predecessors: SecondaryMap::new() };
        flow.predecessors.resize(function.dfg.num_blocks());
        let mut pending = vec![entry];
        while let Some(block) = pending.pop() {
            for successor in function.block_successors(block) {
                let known = &mut flow.predecessors[successor];
                if known.is_empty() {
                    pending.push(successor);
                }
                if known.last() != Some(&block) {
                    known.push(block);
                }
            }
        }
        flow
    }

    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[block]
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        block == self.entry || !self.predecessors[block].is_empty()
    }
}

pub(super) fn remove_unreachable_blocks(function: &mut Function) -> Flow {
    let flow = Flow::new(function);
    let mut next = function.layout.entry_block();
    while let Some(block) = next {
        next = function.layout.next_block(block);
        if !flow.is_reachable(block) {
            function.layout.remove_block_and_insts(block);
        }
    }
    flow
}

/// The instructions that are in the function, in the order in which they were built. That is quicker than
/// following the layout, and a value comes before its uses in it too.
pub(crate) fn placed_instructions(function: &Function) -> impl DoubleEndedIterator<Item = Inst> {
    (0..function.dfg.num_insts()).map(Inst::new).filter(|&inst| function.layout.inst_block(inst).is_some())
}

/// `passed` are the arguments of branches. There must be no aliases.
pub(super) fn remove_unused_instructions(body: &mut Body, passed: impl Iterator<Item = Value>) {
    let function = &mut body.func;
    let mut uses = vec![0u32; function.dfg.num_values()];
    let insts: Vec<Inst> = placed_instructions(function).collect();
    passed.for_each(|value| uses[value.index()] += 1);
    for &inst in &insts {
        function.dfg.inst_args(inst).iter().for_each(|value| uses[value.index()] += 1);
    }
    for &inst in insts.iter().rev() {
        let results = body.func.dfg.inst_results(inst);
        if !results.is_empty() && results.iter().all(|result| uses[result.index()] == 0) && !has_effects(body, inst) {
            body.func.dfg.inst_args(inst).iter().for_each(|value| uses[value.index()] -= 1);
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
