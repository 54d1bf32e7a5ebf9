//! Analyses of one loop and the loops within it.
//!
//! Nothing here is cached, and each question comes with the asker's own view of the loops. So a pass that edits one
//! loop after another pays for each loop's size, and not for the function's each time.

mod accesses;
mod build;
mod counters;
mod dependence;
mod domain;
mod evolution;
mod inequalities;
mod subscripts;

pub use accesses::{LoopAccess, Obstacle};
pub use counters::counter;
pub use dependence::{Dependence, Graph};

use crate::Checked;
use crate::function::Func;
use gantry_plugin_abi::*;

/// The lists of a [`LoopForest`].
#[derive(Clone, Copy)]
pub struct Forest<'a> {
    pub loops: &'a [LoopData],
    pub innermost: &'a [Loop],
    pub blocks: &'a [Block],
}

/// A loop in its function.
#[derive(Clone, Copy)]
pub struct Nest<'a> {
    func: &'a Func,
    forest: Forest<'a>,
    id: Loop,
}

impl<'a> Nest<'a> {
    /// Checks as much of the forest as the analyses read.
    pub fn new(func: &'a Func, forest: Forest<'a>, id: Loop) -> Checked<Nest<'a>> {
        let data = forest.loops.get(id.index()).ok_or_else(|| format!("{id} is not one of the forest's"))?;
        let within = forest.loops.get(id.index()..=id.index() + data.descendants as usize);
        for (inner, number) in within.ok_or("the forest is not whole")?.iter().zip(id.0..) {
            require!(forest.blocks.get(inner.blocks.range()).is_some(), "the forest is not whole");
            require!(number == id.0 || (id.0..number).contains(&inner.parent.0), "the forest is not in order");
        }
        let headers = within.into_iter().flatten().map(|inner| &inner.header);
        let mut blocks = forest.blocks[data.blocks.range()].iter().chain(headers);
        require!(blocks.all(|block| block.index() < func.blocks.count()), "the forest is not this function's");
        Ok(Nest { func, forest, id })
    }

    fn with(self, id: Loop) -> Nest<'a> {
        Nest { id, ..self }
    }

    fn data(&self) -> &'a LoopData {
        &self.forest.loops[self.id.index()]
    }

    fn header(&self) -> Block {
        self.data().header
    }

    fn blocks(&self) -> &'a [Block] {
        &self.forest.blocks[self.data().blocks.range()]
    }

    /// The innermost loop that holds a block, within the nest or not.
    fn loop_of(&self, block: Block) -> Option<Nest<'a>> {
        let id = self.forest.innermost.get(block.index()).filter(|id| id.index() < self.forest.loops.len())?;
        Some(self.with(*id))
    }

    fn contains(&self, block: Block) -> bool {
        self.loop_of(block).is_some_and(|inner| inner.id.0.wrapping_sub(self.id.0) <= self.data().descendants)
    }

    /// The loops around one of the nest's blocks, from the nest's own inward.
    fn loops_around(&self, block: Block) -> Vec<Loop> {
        let innermost = self.loop_of(block).filter(|_| self.contains(block)).map_or(self.id, |inner| inner.id);
        let outward = |&id: &Loop| (id != self.id).then(|| self.with(id).data().parent);
        let mut loops: Vec<Loop> = std::iter::successors(Some(innermost), outward).collect();
        loops.reverse();
        loops
    }

    /// The only edge that enters the loop.
    fn entry(&self) -> Option<Edge> {
        self.func.check_block(self.header()).ok()?;
        only(self.func.incoming(self.header()).filter(|&edge| !self.contains(self.func.edge_from(edge))))
    }

    fn exits(&self) -> impl Iterator<Item = Edge> {
        let edges = self.blocks().iter().flat_map(|&block| self.func.outgoing(block));
        edges.filter(|&edge| !self.contains(self.func.edges[edge].to))
    }

    fn defines(&self, value: Value) -> bool {
        self.contains(defining_block(self.func, value))
    }
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}

fn defining_block(func: &Func, value: Value) -> Block {
    let data = func.values[value];
    data.inst.some().map_or(data.block, |inst| func.insts[inst].block)
}

fn number(func: &Func, value: Value) -> Option<i64> {
    let (op, _) = func.definition(value);
    (op.opcode == Opcode::Iconst).then_some(op.imm)
}

fn is_literal(func: &Func, value: Value) -> bool {
    matches!(func.definition(value).0.opcode, Opcode::Iconst | Opcode::StackAddr | Opcode::SymbolValue)
}

fn is_word(ty: Type) -> bool {
    ty.is_int() && ty != Type::I128
}

/// `left code right`, where no value on the right stands for 0.
#[derive(Clone, Copy)]
struct Comparison {
    code: IntCC,
    left: Value,
    right: Value,
}

impl Comparison {
    /// What holds when an edge is taken.
    fn on_edge(func: &Func, edge: Edge) -> Option<Comparison> {
        let branch = func.edges[edge].branch;
        let (Opcode::Brif, &[tested]) = (func.op(branch).opcode, func.args(branch)) else { return None };
        let (code, left, right) = match func.definition(tested) {
            (op, &[left, right]) if op.opcode == Opcode::Icmp => (op.int_cc(), left, right),
            _ => (IntCC::Ne, tested, Value::NONE),
        };
        let code = if func.inst_edges(branch).next() == Some(edge) { code } else { code.inverse() };
        is_word(func.ty(left)).then_some(Comparison { code, left, right })
    }

    fn both_ways(self) -> impl Iterator<Item = Comparison> {
        let swapped = |left| Comparison { code: self.code.swapped(), left, right: self.left };
        std::iter::once(self).chain(self.right.some().map(swapped))
    }
}
