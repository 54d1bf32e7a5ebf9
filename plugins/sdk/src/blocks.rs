//! Reading a function's control flow.

use crate::boundary::items;
use crate::function::entry;
use crate::*;
use gantry_plugin_abi as abi;
use std::iter::successors;

/// Blocks and edges.
impl Function {
    /// The first block, whose parameters are the function's.
    #[inline]
    pub fn entry(&self) -> Block {
        self.0.entry
    }

    /// The blocks in layout order, those that cannot be reached included.
    #[inline]
    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        successors(self.entry().some(), |&block| self.next_block(block))
    }

    /// The next block in the layout.
    #[inline]
    pub fn next_block(&self, block: Block) -> Option<Block> {
        entry(&self.0.blocks, block).next.some()
    }

    /// The previous block in the layout.
    #[inline]
    pub fn previous_block(&self, block: Block) -> Option<Block> {
        entry(&self.0.blocks, block).previous.some()
    }

    /// Whether a block has not been removed.
    #[inline]
    pub fn has_block(&self, block: Block) -> bool {
        !entry(&self.0.blocks, block).removed
    }

    /// Whether a block rarely runs.
    #[inline]
    pub fn is_cold(&self, block: Block) -> bool {
        entry(&self.0.blocks, block).cold
    }

    /// A block's parameters.
    #[inline]
    pub fn params(&self, block: Block) -> &[Value] {
        &items(&self.0.params)[entry(&self.0.blocks, block).params.range()]
    }

    /// A block's instructions. To edit while walking, use [`Self::first_inst`] and [`Self::next_inst`].
    #[inline]
    pub fn insts(&self, block: Block) -> impl Iterator<Item = Inst> {
        successors(self.first_inst(block), |&inst| self.next_inst(inst))
    }

    /// A block's instructions, last first.
    #[inline]
    pub fn insts_backward(&self, block: Block) -> impl Iterator<Item = Inst> {
        successors(self.last_inst(block), |&inst| self.previous_inst(inst))
    }

    /// Every instruction in layout order, as a list that stays as it is during edits.
    pub fn all_insts(&self) -> Vec<Inst> {
        let mut all = Vec::with_capacity(self.size());
        self.blocks().for_each(|block| all.extend(self.insts(block)));
        all
    }

    /// `None` for an empty block.
    #[inline]
    pub fn first_inst(&self, block: Block) -> Option<Inst> {
        entry(&self.0.blocks, block).first.some()
    }

    /// `None` for an empty block.
    #[inline]
    pub fn last_inst(&self, block: Block) -> Option<Inst> {
        entry(&self.0.blocks, block).last.some()
    }

    /// The last instruction of a block that is not empty.
    #[inline]
    pub fn terminator(&self, block: Block) -> Inst {
        entry(&self.0.blocks, block).last
    }

    /// The edges that leave a block.
    #[inline]
    pub fn outgoing(&self, block: Block) -> Handles<Edge> {
        self.last_inst(block).map_or(abi::Span::default(), |last| entry(&self.0.insts, last).edges).handles()
    }

    /// The edges that lead to a block.
    #[inline]
    pub fn incoming(&self, block: Block) -> impl Iterator<Item = Edge> {
        successors(entry(&self.0.blocks, block).first_incoming.some(), |&edge| entry(&self.0.edges, edge).next.some())
    }

    /// How many edges lead to a block.
    #[inline]
    pub fn incoming_count(&self, block: Block) -> usize {
        entry(&self.0.blocks, block).incoming_count as usize
    }

    /// Where a block can go, once for each edge.
    #[inline]
    pub fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.outgoing(block).map(|edge| self.edge_to(edge))
    }

    /// Where a block can be entered from, once for each edge.
    #[inline]
    pub fn predecessors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.incoming(block).map(|edge| self.edge_from(edge))
    }

    /// Whether an edge's branch has been neither removed nor rewritten.
    #[inline]
    pub fn has_edge(&self, edge: Edge) -> bool {
        self.edge_branch(edge) != Inst::NONE
    }

    /// The branch that an edge belongs to.
    #[inline]
    pub fn edge_branch(&self, edge: Edge) -> Inst {
        entry(&self.0.edges, edge).branch
    }

    /// Which of its branch's edges this is.
    #[inline]
    pub fn edge_index(&self, edge: Edge) -> usize {
        edge.index() - entry(&self.0.insts, self.edge_branch(edge)).edges.start as usize
    }

    /// The block that an edge leaves.
    #[inline]
    pub fn edge_from(&self, edge: Edge) -> Block {
        self.block_of(self.edge_branch(edge))
    }

    /// The block that an edge leads to.
    #[inline]
    pub fn edge_to(&self, edge: Edge) -> Block {
        entry(&self.0.edges, edge).to
    }

    /// What an edge passes.
    #[inline]
    pub fn edge_args(&self, edge: Edge) -> &[Value] {
        &items(&self.0.operands)[entry(&self.0.edges, edge).args.range()]
    }

    /// The places of an edge's arguments.
    #[inline]
    pub fn edge_uses(&self, edge: Edge) -> Handles<Use> {
        entry(&self.0.edges, edge).args.handles()
    }
}
