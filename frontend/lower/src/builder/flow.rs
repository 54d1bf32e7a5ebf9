//! Blocks and the branches between them. No branch carries arguments: values cross joins in variables.

use super::Builder;
use cranelift_codegen::ir::{Block, Inst, InstBuilder, JumpTableData, Opcode, TrapCode, Value};
use cranelift_codegen::packed_option::PackedOption;
use gantry_ir::InstFlags;

#[derive(Clone, Default)]
pub(super) struct BlockState {
    /// Even with no instructions, the block cannot be bypassed: it is the entry, or it assigns a variable.
    pub is_needed: bool,
    /// How many placed branches name the block.
    branches: u32,
    last_branch: PackedOption<Inst>,
    /// The block did nothing but jump there.
    forwards_to: PackedOption<Block>,
}

impl Builder {
    pub fn new_block(&mut self) -> Block {
        self.body.func.dfg.make_block()
    }

    pub fn is_reachable(&self) -> bool {
        self.current.is_some()
    }

    /// Falls through to `block`, which no later branch will name. It is placed only if it has to be.
    pub fn join(&mut self, block: Block) {
        if self.blocks[block].branches == 0 {
            return;
        }
        self.jump(block);
        let (state, function) = (&self.blocks[block], &mut self.body.func.stencil);
        match state.last_branch.expand() {
            Some(only) if state.branches == 1 && function.dfg.insts[only].opcode() == Opcode::Jump => {
                self.current = function.layout.inst_block(only);
                function.layout.remove_inst(only);
            }
            _ => self.place(block),
        }
    }

    /// Falls through to `block`, which later branches may name.
    pub fn enter(&mut self, block: Block) {
        self.jump(block);
        self.place(block);
    }

    /// A block that starts here, which later branches may name.
    pub fn block_here(&mut self) -> Block {
        self.current.filter(|&block| self.is_empty(block)).unwrap_or_else(|| {
            let block = self.new_block();
            self.enter(block);
            block
        })
    }

    /// The same, but never the current block.
    pub fn separate_block(&mut self) -> Block {
        self.current.into_iter().for_each(|block| self.blocks[block].is_needed = true);
        self.block_here()
    }

    pub fn is_placed(&self, block: Block) -> bool {
        self.body.func.layout.is_block_inserted(block)
    }

    fn place(&mut self, block: Block) {
        self.body.func.layout.append_block(block);
        self.current = Some(block);
    }

    fn is_empty(&self, block: Block) -> bool {
        !self.blocks[block].is_needed && self.body.func.layout.first_inst(block).is_none()
    }

    pub fn jump(&mut self, target: Block) {
        let Some(current) = self.current else { return };
        if self.is_empty(current) && self.destination(target) != current {
            self.blocks[current].forwards_to = target.into();
            self.blocks[target].branches += 1;
            self.blocks[target].last_branch = None.into();
            self.current = None;
        } else {
            let jump = self.ins().jump(target, &[]);
            self.end_with_branch(jump, &[target]);
        }
    }

    /// Branches on an integer being nonzero. `probability` is that of `then`, in percent, or 0 if unknown.
    pub fn branch_with_odds(&mut self, condition: Value, then: Block, otherwise: Block, probability: u8) {
        let condition = self.without_extension(condition);
        match self.known(condition) {
            Some(0) => self.jump(otherwise),
            Some(_) => self.jump(then),
            None if self.is_reachable() => {
                let branch = self.ins().brif(condition, then, &[], otherwise, &[]);
                self.facts(branch).probability = probability;
                self.end_with_branch(branch, &[then, otherwise]);
            }
            None => {}
        }
    }

    pub fn branch(&mut self, condition: Value, then: Block, otherwise: Block) {
        self.branch_with_odds(condition, then, otherwise, 0);
    }

    /// Goes to `target` if the condition is nonzero, and on from here if not.
    pub fn branch_away_if(&mut self, condition: Value, target: Block) {
        let next = self.new_block();
        self.branch(condition, target, next);
        self.join(next);
    }

    /// Goes to `target` if the condition is zero, and on from here if not.
    pub fn branch_away_unless(&mut self, condition: Value, target: Block) {
        let next = self.new_block();
        self.branch(condition, next, target);
        self.join(next);
    }

    /// `index` is an `i32`. With no default, it must be within the table.
    pub fn branch_table(&mut self, index: Value, targets: &[Block], default: Option<Block>) {
        let fallback = default.unwrap_or(targets[0]);
        if let Some(index) = self.known(index) {
            return self.jump(targets.get(index as usize).copied().unwrap_or(fallback));
        }
        if !self.is_reachable() {
            return;
        }
        let dfg = &mut self.body.func.dfg;
        let entries: Vec<_> = targets.iter().map(|&target| dfg.block_call(target, &[])).collect();
        let table = JumpTableData::new(dfg.block_call(fallback, &[]), &entries);
        let table = self.body.func.create_jump_table(table);
        let branch = self.ins().br_table(index, table);
        if default.is_none() {
            self.facts(branch).flags |= InstFlags::INDEX_IN_RANGE;
        }
        self.end_with_branch(branch, targets);
        self.end_with_branch(branch, &[fallback]);
    }

    fn end_with_branch(&mut self, branch: Inst, targets: &[Block]) {
        for &target in targets {
            self.blocks[target].branches += 1;
            self.blocks[target].last_branch = branch.into();
        }
        self.current = None;
    }

    pub fn return_values(&mut self, values: &[Value]) {
        self.ins().return_(values);
        self.current = None;
    }

    pub fn trap(&mut self, code: TrapCode) {
        self.ins().trap(code);
        self.current = None;
    }

    /// Where a branch to `block` ends up, past blocks that only jump.
    pub(super) fn destination(&mut self, block: Block) -> Block {
        let mut end = block;
        while let Some(next) = self.blocks[end].forwards_to.expand() {
            end = next;
        }
        let mut step = block;
        while let Some(next) = self.blocks[step].forwards_to.expand() {
            self.blocks[step].forwards_to = end.into();
            step = next;
        }
        end
    }

    pub(super) fn bypass_empty_blocks(&mut self) {
        let mut next = self.body.func.layout.entry_block();
        while let Some(block) = next {
            next = self.body.func.layout.next_block(block);
            if self.destination(block) != block {
                self.body.func.layout.remove_block(block);
            }
        }
        let function = &mut self.body.func.stencil;
        let dfg = &mut function.dfg;
        for branch in function.layout.blocks().filter_map(|block| function.layout.last_inst(block)) {
            for call in dfg.insts[branch].branch_destination_mut(&mut dfg.jump_tables, &mut dfg.exception_tables) {
                if let Some(target) = self.blocks[call.block(&dfg.value_lists)].forwards_to.expand() {
                    call.set_block(target, &mut dfg.value_lists);
                }
            }
        }
    }
}
