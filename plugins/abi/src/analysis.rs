//! What the host's analyses give.

use crate::{AccessType, Block, List, Loop, RestrictScope, Span, Value};

codes! {
    /// The kind of object that a pointer points into.
    ObjectKind: u8, "OBJECT_" {
        /// Any object at all.
        Unknown = 0,
        /// A stack slot of this function; `object` is the slot.
        Slot = 1,
        /// An object with a name; `object` is the symbol.
        Symbol = 2,
        /// The result of `alloca` or of a function like `malloc`; `object` is that value.
        Allocation = 3,
        /// What a parameter points into; `object` is the parameter.
        Parameter = 4,
        /// What a `restrict` parameter points into; `object` is the parameter.
        RestrictParameter = 5,
        /// Any object that has escaped: the pointer was loaded, or returned by a call.
        Escaped = 6,
    }

    /// Whether two accesses touch the same bytes.
    Overlap: u8, "OVERLAP_" {
        Never = 0, Maybe = 1,
        /// The same address and size.
        Exact = 2,
    }
}

records! {
    /// A block's place in the dominator tree.
    DominatorNode {
        /// Its immediate dominator; none for the entry and for a block that cannot be reached.
        parent: Block,
        /// The first block that it immediately dominates, or none.
        first_child: Block,
        /// The next block with the same parent, in reverse postorder, or none.
        next_sibling: Block,
        /// Its index in `order`; all ones if it cannot be reached.
        rank: u32,
        /// Its number in a preorder walk of the tree; all ones if it cannot be reached.
        enter: u32,
        /// The greatest such number among the blocks that it dominates; 0 if it cannot be reached.
        leave: u32,
    }

    /// The dominator tree.
    DominatorTree {
        /// The blocks that can be reached, in reverse postorder.
        order: List<Block>,
        /// Indexed by block.
        nodes: List<DominatorNode>,
    }

    /// A natural loop.
    LoopData {
        /// The block that every iteration starts in.
        header: Block,
        /// The loop around it, or none.
        parent: Loop,
        /// 1 for an outermost loop.
        depth: u32,
        /// How many loops are within it, at any depth. They are numbered right after it.
        descendants: u32,
        /// Its blocks in `blocks`, those of inner loops included. The header is first.
        blocks: Span,
    }

    /// The natural loops. A cycle with several entries is not one.
    LoopForest {
        /// Indexed by loop; an outer loop comes before those within it.
        loops: List<LoopData>,
        /// Indexed by block: the innermost loop that holds it, or none.
        innermost: List<Loop>,
        /// The loops' blocks: each loop's own in reverse postorder, then those of the loops within it.
        blocks: List<Block>,
    }

    /// Where a value points, taken as an address.
    Pointer: Default, PartialEq, Eq, Hash {
        /// The address is `base + offset`. With no base, `offset` counts from the start of the slot or symbol.
        base: Value,
        /// In bytes.
        offset: i64,
        /// The kind of object that it points into.
        kind: ObjectKind,
        /// Whether the object's address is never stored, passed to a call or otherwise lost from sight.
        is_private: bool,
        /// Which object of that kind.
        object: u32,
    }

    /// Bytes that are read or written.
    Access: Default, PartialEq, Eq, Hash {
        /// The first byte.
        pointer: Pointer,
        /// How many bytes; all ones if unknown.
        size: u64,
        /// The C type.
        ty: AccessType,
        /// The `restrict` pointer.
        restricted: RestrictScope,
    }

    /// A symbol's place in the call graph.
    Usage: Default, PartialEq, Eq {
        /// How many direct calls name it.
        calls: u32,
        /// How many instructions, initializers and aliases take its address.
        addresses: u32,
        /// Functions that can call each other directly share this number, and callees have lower ones.
        component: u32,
        /// Whether it can reach itself through direct calls.
        recursive: bool,
    }
}

impl DominatorNode {
    /// The node of a block that cannot be reached.
    pub const UNREACHABLE: DominatorNode = DominatorNode {
        parent: Block::NONE,
        first_child: Block::NONE,
        next_sibling: Block::NONE,
        rank: u32::MAX,
        enter: u32::MAX,
        leave: 0,
    };

    /// Whether every path to the other block goes through this one. False if either cannot be reached.
    #[inline]
    pub fn dominates(&self, other: &DominatorNode) -> bool {
        self.enter <= other.enter && other.enter <= self.leave
    }
}

impl Pointer {
    /// A pointer of which nothing is known.
    #[inline]
    pub fn unknown(value: Value) -> Pointer {
        Pointer { base: value, ..Pointer::default() }
    }
}

impl Access {
    /// The size of an access whose extent is not known.
    pub const UNKNOWN_SIZE: u64 = u64::MAX;
}
