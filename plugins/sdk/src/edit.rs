//! Editing a function. The host notices changes itself, so a pass reports none.

use crate::boundary::{c_string, host_str, items};
use crate::builder::destination;
use crate::*;
use gantry_plugin_abi::{ConstantData, Span};

/// Editing instructions.
impl Function {
    /// Changes an instruction's operation to one with the same result types, keeping its operands and facts.
    #[inline]
    pub fn set_op(&mut self, inst: Inst, op: Op) {
        host!(set_op(self.raw_mut(), inst, &op));
    }

    /// Changes an instruction's facts.
    #[inline]
    pub fn set_facts(&mut self, inst: Inst, facts: Facts) {
        host!(set_facts(self.raw_mut(), inst, &facts));
    }

    /// Changes the flags among an instruction's facts.
    #[inline]
    pub fn set_inst_flags(&mut self, inst: Inst, flags: InstFlags) {
        self.set_facts(inst, Facts { flags, ..self.facts(inst) });
    }

    /// Changes one argument of an instruction or an edge.
    #[inline]
    pub fn set_use(&mut self, at: Use, value: Value) {
        host!(set_use(self.raw_mut(), at, value));
    }

    /// Changes one argument of an instruction.
    #[inline]
    #[track_caller]
    pub fn set_arg(&mut self, inst: Inst, index: usize, value: Value) {
        self.set_use(self.arg_uses(inst).nth(index).expect("the instruction has no such argument"), value);
    }

    /// Changes each argument of an instruction and of its edges.
    pub fn map_operands(&mut self, inst: Inst, mut map: impl FnMut(Value) -> Value) {
        let mut update = |function: &mut Function, uses: Handles<Use>| {
            for at in uses {
                let value = map(function.used(at));
                if value != function.used(at) {
                    function.set_use(at, value);
                }
            }
        };
        update(self, self.arg_uses(inst));
        for edge in self.edges(inst) {
            update(self, self.edge_uses(edge));
        }
    }

    /// Makes every use of a value use another of the same type, in time proportional to their number.
    #[inline]
    pub fn replace_uses(&mut self, old: Value, replacement: Value) {
        host!(replace_uses(self.raw_mut(), old, replacement));
    }

    /// Makes every use of an instruction's result use a value instead, and removes the instruction.
    #[inline]
    pub fn replace_inst(&mut self, inst: Inst, replacement: Value) {
        self.replace_uses(self.result(inst), replacement);
        self.remove_inst(inst);
    }

    /// Removes an instruction. Any uses of its results must be gone when the pass returns.
    #[inline]
    pub fn remove_inst(&mut self, inst: Inst) {
        host!(remove_inst(self.raw_mut(), inst));
    }

    /// Moves an instruction.
    #[inline]
    pub fn move_inst(&mut self, inst: Inst, place: Place) {
        host!(move_inst(self.raw_mut(), inst, place));
    }

    /// Copies an instruction with its operands, edges and facts.
    #[inline]
    pub fn clone_inst(&mut self, inst: Inst, place: Place) -> Inst {
        host!(clone_inst(self.raw_mut(), inst, place))
    }
}

/// Editing blocks and edges.
impl Function {
    /// Adds an empty block at the end of the layout.
    pub fn add_block(&mut self) -> Block {
        self.add_block_after(Block::NONE)
    }

    /// Adds an empty block after another in the layout.
    pub fn add_block_after(&mut self, after: Block) -> Block {
        host!(add_block(self.raw_mut(), after))
    }

    /// Removes a block and its instructions. Any edges to it must be gone when the pass returns.
    pub fn remove_block(&mut self, block: Block) {
        host!(remove_block(self.raw_mut(), block));
    }

    /// Moves a block after another in the layout; after [`Block::NONE`], it becomes the entry.
    pub fn move_block(&mut self, block: Block, after: Block) {
        host!(move_block(self.raw_mut(), block, after));
    }

    /// Says whether a block rarely runs.
    pub fn set_cold(&mut self, block: Block, cold: bool) {
        host!(set_cold(self.raw_mut(), block, cold));
    }

    /// Moves an instruction and those after it to a new block, which the old one then jumps to.
    pub fn split_block(&mut self, at: Inst) -> Block {
        host!(split_block(self.raw_mut(), at))
    }

    /// Puts a new block on an edge. The edge then passes nothing, and the new block's jump passes its arguments.
    pub fn split_edge(&mut self, edge: Edge) -> Block {
        host!(split_edge(self.raw_mut(), edge))
    }

    /// Appends a block to its only predecessor, which must end in a jump to it, and removes the block.
    pub fn merge_block(&mut self, block: Block) {
        host!(merge_block(self.raw_mut(), block));
    }

    /// Removes every block that cannot be reached, and says how many there were.
    pub fn remove_unreachable_blocks(&mut self) -> usize {
        host!(remove_unreachable_blocks(self.raw_mut())) as usize
    }

    /// Copies blocks, and gives the copies in the same order. Uses and edges within the set lead to the copies, and
    /// all others stay. The copies' `restrict` scopes are new ones.
    pub fn clone_blocks(&mut self, blocks: &[Block]) -> Vec<Block> {
        let first = host!(clone_blocks(self.raw_mut(), blocks.as_ptr(), blocks.len()));
        Span { start: first.0, count: blocks.len() as u32 }.handles().collect()
    }

    /// The copy that the last [`Self::clone_blocks`] made of a value; the value itself if it made none.
    pub fn copy_of(&self, value: Value) -> Value {
        host!(copy_of(self.raw(), value))
    }

    /// Adds a last parameter to a block. Each incoming edge needs an argument for it before the pass returns.
    #[inline]
    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        host!(add_param(self.raw_mut(), block, ty))
    }

    /// Removes parameters of one block, and the arguments that its incoming edges pass to them.
    pub fn remove_params(&mut self, params: &[Value]) {
        host!(remove_params(self.raw_mut(), params.as_ptr(), params.len()));
    }

    /// Adds a last argument to an edge.
    #[inline]
    pub fn add_edge_arg(&mut self, edge: Edge, value: Value) {
        host!(add_edge_arg(self.raw_mut(), edge, value));
    }

    /// Changes one argument of an edge.
    #[inline]
    #[track_caller]
    pub fn set_edge_arg(&mut self, edge: Edge, index: usize, value: Value) {
        self.set_use(self.edge_uses(edge).nth(index).expect("the edge has no such argument"), value);
    }

    /// A variable's value at the start of each of `reads`, given its value at the end of each of `writes`; zero where it
    /// was never set. Blocks where different values meet get a parameter, or if they have very many edges and parameters,
    /// a load from a new slot. It takes time in proportion to the variable's live range, and needs no analysis.
    pub fn resolve_variable(&mut self, ty: Type, writes: &[(Block, Value)], reads: &[Block]) -> Vec<Value> {
        let (blocks, values): (Vec<Block>, Vec<Value>) = writes.iter().copied().unzip();
        let found = host!(resolve_variable(
            self.raw_mut(),
            ty,
            blocks.as_ptr(),
            values.as_ptr(),
            writes.len(),
            reads.as_ptr(),
            reads.len()
        ));
        items(&found).to_vec()
    }

    /// Makes an edge lead elsewhere, or pass other arguments.
    #[inline]
    pub fn set_edge(&mut self, edge: Edge, to: Block, args: &[Value]) {
        host!(set_edge(self.raw_mut(), edge, &destination(&(to, args))));
    }
}

/// Slots, signatures and inlining.
impl Function {
    /// Adds a stack slot for the variable of this name, which is empty for a temporary.
    pub fn add_slot(&mut self, slot: SlotData, variable: &str) -> Slot {
        host!(add_slot(self.raw_mut(), &slot, c_string(variable).as_ptr()))
    }

    /// Changes a stack slot.
    pub fn set_slot(&mut self, slot: Slot, data: SlotData) {
        host!(set_slot(self.raw_mut(), slot, &data));
    }

    /// Finds or adds a 128-bit constant.
    pub fn add_constant(&mut self, bits: u128) -> Constant {
        host!(add_constant(self.raw_mut(), &ConstantData::from(bits)))
    }

    /// Finds or adds a signature.
    pub fn add_signature(&mut self, convention: CallConv, params: &[Parameter], results: &[Parameter]) -> Signature {
        host!(add_signature(self.raw_mut(), convention, params.as_ptr(), params.len(), results.as_ptr(), results.len()))
    }

    /// Changes the function's own signature. The entry's parameters, the returns and the callers must follow.
    pub fn set_signature(&mut self, signature: Signature, restrict_parameters: u64) {
        host!(set_signature(self.raw_mut(), signature, restrict_parameters));
    }

    /// Changes the function's own flags. Functions that are run later see the change.
    pub fn set_flags(&mut self, function_flags: FunctionFlags) {
        let symbols = self.symbols();
        symbols.set_info(self.symbol(), SymbolInfo { function_flags, ..symbols.info(self.symbol()) });
    }

    /// Why a call cannot be inlined, if it cannot.
    pub fn inline_obstacle(&self, call: Inst) -> Option<&'static str> {
        let reason = host!(inline_obstacle(self.raw(), call));
        (!reason.is_null()).then(|| host_str(reason))
    }

    /// Inlines a call that has no obstacle, and gives the block that holds what followed it. The new blocks and
    /// instructions have the highest handles. Facts, positions, assembly, struct arguments and `alloca` are seen to.
    pub fn inline_call(&mut self, call: Inst) -> Block {
        host!(inline_call(self.raw_mut(), call))
    }
}
