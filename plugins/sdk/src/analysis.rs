//! The host's analyses. It computes each once between edits; these are copies, which a pass may keep while it edits.

use crate::boundary::items;
use crate::*;
use gantry_plugin_abi::{DominatorNode, LoopData, LoopForest, Span};
use std::iter::successors;

/// Analyses.
impl Function {
    /// The dominator tree and the reverse postorder, as they are now.
    pub fn dominators(&self) -> Dominators {
        let tree = host!(dominators(self.raw()));
        Dominators { order: items(&tree.order).to_vec(), nodes: items(&tree.nodes).to_vec() }
    }

    /// The dominator tree of the reversed graph: `a` dominates `b` there if every path from `b` to a return or a trap
    /// goes through `a`. It may have several roots, and a block that has no such path reads as one that cannot be reached.
    pub fn post_dominators(&self) -> Dominators {
        let tree = host!(post_dominators(self.raw()));
        Dominators { order: items(&tree.order).to_vec(), nodes: items(&tree.nodes).to_vec() }
    }

    /// The natural loops, as they are now.
    pub fn loops(&self) -> Loops {
        copy_loops(&host!(loops(self.raw())))
    }

    /// Where each value points, as things are now.
    pub fn aliasing(&self) -> Aliasing {
        Aliasing { pointers: items(&host!(pointers(self.raw()))).to_vec() }
    }
}

/// The dominator tree. A block that was added since reads as one that cannot be reached.
#[derive(Clone, Debug)]
pub struct Dominators {
    order: Vec<Block>,
    nodes: Vec<DominatorNode>,
}

impl Dominators {
    #[inline]
    fn node(&self, block: Block) -> &DominatorNode {
        self.nodes.get(block.index()).unwrap_or(&DominatorNode::UNREACHABLE)
    }

    /// The blocks that can be reached, in reverse postorder.
    #[inline]
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// A block's index in [`Self::order`]; `u32::MAX` if it cannot be reached.
    #[inline]
    pub fn rank(&self, block: Block) -> u32 {
        self.node(block).rank
    }

    /// Whether there is a path from the entry to a block.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.rank(block) != u32::MAX
    }

    /// A block's immediate dominator.
    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.node(block).parent.some()
    }

    /// The blocks that a block immediately dominates, in reverse postorder.
    #[inline]
    pub fn children(&self, block: Block) -> impl Iterator<Item = Block> {
        successors(self.node(block).first_child.some(), |&child| self.node(child).next_sibling.some())
    }

    /// The blocks that can be reached, in a preorder walk of the tree.
    pub fn preorder(&self) -> Vec<Block> {
        let mut blocks = vec![Block::NONE; self.order.len()];
        self.order.iter().for_each(|&block| blocks[self.node(block).enter as usize] = block);
        blocks
    }

    /// Whether every path to `b` goes through `a`, in constant time. A block dominates itself.
    #[inline]
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        self.node(a).dominates(self.node(b))
    }

    /// Whether an instruction may use a value.
    pub fn is_available(&self, function: &Function, value: Value, at: Inst) -> bool {
        let (from, to) = (function.value_block(value), function.block_of(at));
        if from == to {
            function.def(value).is_none_or(|def| function.precedes(def, at))
        } else {
            self.dominates(from, to)
        }
    }

    /// The nearest block that dominates two that can be reached.
    pub fn common(&self, a: Block, b: Block) -> Block {
        successors(Some(a), |&block| self.parent(block)).find(|&block| self.dominates(block, b)).unwrap_or(Block::NONE)
    }
}

/// The natural loops. A block that was added since is in none.
#[derive(Clone, Debug)]
pub struct Loops {
    loops: Vec<LoopData>,
    innermost: Vec<Loop>,
    blocks: Vec<Block>,
}

/// Only for a forest that the host made or has checked.
#[doc(hidden)]
pub fn copy_loops(forest: &LoopForest) -> Loops {
    Loops {
        loops: items(&forest.loops).to_vec(),
        innermost: items(&forest.innermost).to_vec(),
        blocks: items(&forest.blocks).to_vec(),
    }
}

#[doc(hidden)]
pub fn view_loops(of: &Loops) -> LoopForest {
    LoopForest { loops: of.loops[..].into(), innermost: of.innermost[..].into(), blocks: of.blocks[..].into() }
}

impl Loops {
    /// Every loop, each before those within it. Reversed, inner loops come first.
    pub fn all(&self) -> Handles<Loop> {
        Span { start: 0, count: self.loops.len() as u32 }.handles()
    }

    /// The block that every iteration starts in.
    #[inline]
    pub fn header(&self, of: Loop) -> Block {
        self.loops[of.index()].header
    }

    /// The loop around a loop.
    #[inline]
    pub fn parent(&self, of: Loop) -> Option<Loop> {
        self.loops[of.index()].parent.some()
    }

    /// 1 for an outermost loop.
    #[inline]
    pub fn depth(&self, of: Loop) -> u32 {
        self.loops[of.index()].depth
    }

    /// Whether a loop has none within it.
    #[inline]
    pub fn is_innermost(&self, of: Loop) -> bool {
        self.loops[of.index()].descendants == 0
    }

    /// A loop's own blocks in reverse postorder, the header first, and then those of the loops within it.
    #[inline]
    pub fn blocks(&self, of: Loop) -> &[Block] {
        &self.blocks[self.loops[of.index()].blocks.range()]
    }

    /// The innermost loop that holds a block.
    #[inline]
    pub fn loop_of(&self, block: Block) -> Option<Loop> {
        self.innermost.get(block.index())?.some()
    }

    /// Whether a block is within a loop, at any depth, in constant time.
    #[inline]
    pub fn contains(&self, of: Loop, block: Block) -> bool {
        self.loop_of(block).is_some_and(|inner| inner.0.wrapping_sub(of.0) <= self.loops[of.index()].descendants)
    }

    /// The edges that enter a loop.
    pub fn entries(&self, function: &Function, of: Loop) -> Vec<Edge> {
        function.incoming(self.header(of)).filter(|&edge| !self.contains(of, function.edge_from(edge))).collect()
    }

    /// The edges that start another iteration.
    pub fn back_edges(&self, function: &Function, of: Loop) -> Vec<Edge> {
        function.incoming(self.header(of)).filter(|&edge| self.contains(of, function.edge_from(edge))).collect()
    }

    /// The edges that leave a loop.
    pub fn exits(&self, function: &Function, of: Loop) -> Vec<Edge> {
        let edges = self.blocks(of).iter().flat_map(|&block| function.outgoing(block));
        edges.filter(|&edge| !self.contains(of, function.edge_to(edge))).collect()
    }
}

/// Where each value points. Of a value that was added since, nothing is known.
#[derive(Clone, Debug)]
pub struct Aliasing {
    pub(crate) pointers: Vec<Pointer>,
}

impl Aliasing {
    /// Where a value points.
    #[inline]
    pub fn pointer(&self, value: Value) -> Pointer {
        self.pointers.get(value.index()).copied().unwrap_or(Pointer::unknown(value))
    }

    /// The bytes that a load, a store or an atomic operation touches.
    #[inline]
    pub fn access(&self, function: &Function, inst: Inst) -> Option<Access> {
        let (address, offset, size) = function.memory_operand(inst)?;
        let (pointer, facts) = (self.pointer(address), function.facts(inst));
        let pointer = Pointer { offset: pointer.offset.wrapping_add(offset), ..pointer };
        Some(Access { pointer, size: size.into(), ty: facts.access, restricted: facts.restricted })
    }

    /// Whether two accesses, made with the same values in their bases, touch the same bytes.
    #[inline]
    pub fn overlap(&self, first: &Access, second: &Access) -> Overlap {
        host!(overlap(first, second))
    }
}
