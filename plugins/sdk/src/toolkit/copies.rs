//! Copying blocks, and mending the uses of their values afterwards.

use super::values::literal;
use crate::*;

/// Whether a block may be copied. An assembly statement may define a label, a label has one address, and `setjmp` has
/// one place to return to.
pub fn can_copy(f: &Function, block: Block) -> bool {
    f.insts(block).all(|inst| match f.op(inst).callee() {
        Some(Callee::Asm(statement)) => !f.asm_template(statement).contains(':'),
        Some(Callee::Intrinsic(Intrinsic::Label | Intrinsic::LabelIndex)) => false,
        _ => !f.inst_flags(inst).contains(InstFlags::RETURNS_TWICE),
    })
}

/// Makes an edge lead to another block that has the same parameters.
pub fn redirect(f: &mut Function, edge: Edge, to: Block) {
    let args = f.edge_args(edge);
    // The host copies the arguments before it edits the table that they lie in.
    let destination = gantry_plugin_abi::Destination { block: to, args: args.as_ptr(), arg_count: args.len() };
    host!(set_edge(f.raw_mut(), edge, &destination));
}

/// The copies of a set of blocks that is entered through only one of them.
pub struct Copies {
    originals: Vec<Block>,
    /// The first block of each copy. The others have the handles that follow.
    firsts: Vec<Block>,
    /// Each value that is used outside the set, and the values that stand for it at the ends of other blocks.
    escaping: Vec<(Value, Vec<(Block, Value)>)>,
}

impl Copies {
    /// Notes which values of the blocks are used elsewhere. Ask before any copy is made or any edge is moved.
    pub fn of(f: &Function, blocks: &[Block]) -> Copies {
        let mut sorted = blocks.to_vec();
        sorted.sort_unstable();
        let escapes = |&value: &Value| f.users(value).any(|user| sorted.binary_search(&f.block_of(user)).is_err());
        let defined =
            |&block: &Block| f.params(block).iter().copied().chain(f.insts(block).flat_map(|inst| f.results(inst)));
        let escaping = blocks.iter().flat_map(defined).filter(escapes).map(|value| (value, Vec::new())).collect();
        Copies { originals: blocks.to_vec(), firsts: Vec::new(), escaping }
    }

    /// The values that are used outside the set.
    pub fn escaping(&self) -> impl Iterator<Item = Value> {
        self.escaping.iter().map(|&(value, _)| value)
    }

    /// Makes one more copy, which nothing leads to yet, and gives its blocks in the order of the originals.
    pub fn add(&mut self, f: &mut Function) -> Vec<Block> {
        let blocks = f.clone_blocks(&self.originals);
        self.firsts.extend(blocks.first());
        for (value, copies) in &mut self.escaping {
            let copy = f.copy_of(*value);
            copies.push((f.value_block(copy), copy));
        }
        blocks
    }

    /// One of the blocks in one of the copies, which are numbered from 1; in copy 0, the block itself.
    pub fn block(&self, copy: usize, block: Block) -> Option<Block> {
        let index = self.originals.iter().position(|&original| original == block)?;
        if copy == 0 { Some(block) } else { Some(Block::new(self.firsts.get(copy - 1)?.index() + index)) }
    }

    /// The same for an edge that leaves one of the blocks. Neither branch may have been rewritten.
    pub fn edge(&self, f: &Function, copy: usize, edge: Edge) -> Option<Edge> {
        f.outgoing(self.block(copy, f.edge_from(edge))?).nth(f.edge_index(edge))
    }

    /// Says that a path which avoids the set has `stand_in` in place of an escaping value at the end of `block`.
    pub fn provide(&mut self, value: Value, block: Block, stand_in: Value) {
        let entry = self.escaping.iter_mut().find(|(escaping, _)| *escaping == value);
        entry.expect("only an escaping value needs a stand-in").1.push((block, stand_in));
    }

    /// Once the edges are final, makes each use outside the set use whichever copy reaches it.
    pub fn mend(mut self, f: &mut Function) {
        self.originals.sort_unstable();
        for (value, mut writes) in self.escaping {
            // A `Use` does not survive the arguments that new parameters add to its edge, but its index does.
            let outside = f.uses(value).filter(|&at| self.originals.binary_search(&f.block_of(f.user(at))).is_err());
            let uses: Vec<_> = outside.map(|at| (f.user(at), f.use_edge(at), f.use_index(at))).collect();
            let replacements = if let Some(op) = literal(f, value) {
                uses.iter().map(|&(user, ..)| f.before(user).value(op, &[])).collect()
            } else {
                writes.push((f.value_block(value), value));
                let reads: Vec<_> = uses.iter().map(|&(user, ..)| f.block_of(user)).collect();
                f.resolve_variable(f.ty(value), &writes, &reads)
            };
            for ((user, edge, index), replacement) in uses.into_iter().zip(replacements) {
                match edge {
                    Some(edge) => f.set_edge_arg(edge, index, replacement),
                    None => f.set_arg(user, index, replacement),
                }
            }
        }
    }
}
