//! Turning a variable that is set in several blocks into SSA values.
//!
//! The search goes backward from the reads and stops at the writes, so it costs as much as the variable's live range
//! and needs no dominator tree: it works in the middle of other edits to the control flow.

use super::branches::incoming;
use gantry_plugin::*;
use rustc_hash::FxHashMap;

/// Scratch space that serves one variable after another.
#[derive(Default)]
pub struct Ssa {
    /// The variable's value at the end of a block, and its node if it is live at the start. Each holds only if its
    /// number is the current `round`.
    written: Map<Block, (u32, Value)>,
    live: Map<Block, (u32, usize)>,
    round: u32,
    /// The blocks at whose start the variable is live, and what it is there.
    nodes: Vec<(Block, Source)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Value(Value),
    /// Whatever the variable is at the start of that node's block. A node that is its own source needs a parameter.
    Node(usize),
    Unset,
}

impl Ssa {
    /// The variable's value at the start of each of `reads`, given its value at the end of each of `writes`.
    /// Parameters are added where paths with different values meet. Where it was never set it is zero.
    pub fn resolve(&mut self, f: &mut Function, ty: Type, writes: &[(Block, Value)], reads: &[Block]) -> Vec<Value> {
        self.round += 1;
        self.nodes.clear();
        for &(block, value) in writes {
            self.written[block] = (self.round, value);
        }
        self.find_live_blocks(f, reads);
        let joins = self.find_joins(f);
        for &node in &joins {
            self.nodes[node].1 = Source::Value(f.add_param(self.nodes[node].0, ty));
        }
        let mut zero = None;
        let mut value_of = |f: &mut Function, source: Source| match source {
            Source::Value(value) => value,
            _ => *zero.get_or_insert_with(|| f.at_start(f.entry()).constant_bits(ty, 0)),
        };
        for node in joins {
            for edge in incoming(f, self.nodes[node].0) {
                let value = value_of(f, self.at_end(f.edge_from(edge)));
                f.add_edge_arg(edge, value);
            }
        }
        reads.iter().map(|&block| value_of(f, self.at_start(block))).collect()
    }

    fn find_live_blocks(&mut self, f: &Function, reads: &[Block]) {
        reads.iter().for_each(|&block| self.make_live(block));
        let mut next = 0;
        while let Some(&(block, _)) = self.nodes.get(next) {
            for from in f.predecessors(block) {
                if self.written[from].0 != self.round {
                    self.make_live(from);
                }
            }
            next += 1;
        }
    }

    fn make_live(&mut self, block: Block) {
        if self.live[block].0 != self.round {
            self.live[block] = (self.round, self.nodes.len());
            self.nodes.push((block, Source::Node(self.nodes.len())));
        }
    }

    /// Gives each node whose predecessors agree their source, until only the real joins are left.
    fn find_joins(&mut self, f: &Function) -> Vec<usize> {
        let (mut joins, plain): (Vec<_>, Vec<_>) =
            (0..self.nodes.len()).rev().partition(|&node| f.incoming_count(self.nodes[node].0) > 1);
        for node in plain {
            self.settle(f, node);
        }
        loop {
            let before = joins.len();
            joins.retain(|&node| !self.settle(f, node));
            if joins.len() == before {
                return joins;
            }
        }
    }

    fn settle(&mut self, f: &Function, node: usize) -> bool {
        let mut only = None;
        for from in f.predecessors(self.nodes[node].0) {
            let source = self.at_end(from);
            if source != Source::Node(node) && *only.get_or_insert(source) != source {
                return false;
            }
        }
        self.nodes[node].1 = only.unwrap_or(Source::Unset);
        true
    }

    fn at_end(&mut self, block: Block) -> Source {
        match self.written[block] {
            (round, value) if round == self.round => Source::Value(value),
            _ => self.at_start(block),
        }
    }

    /// Follows the chain of sources, and shortens it.
    fn at_start(&mut self, block: Block) -> Source {
        let mut node = self.live[block].1;
        let mut last = node;
        while let Source::Node(next) = self.nodes[last].1
            && next != last
        {
            last = next;
        }
        let source = self.nodes[last].1;
        while node != last
            && let Source::Node(next) = std::mem::replace(&mut self.nodes[node].1, source)
        {
            node = next;
        }
        source
    }

    /// Replaces the loads and stores of one variable with values. `accesses` has them all, those of a block together
    /// and in order.
    pub fn promote(&mut self, f: &mut Function, ty: Type, accesses: &[Inst]) {
        let (mut stores, mut open_loads) = (Vec::new(), Vec::new());
        for in_block in accesses.chunk_by(|&a, &b| f.block_of(a) == f.block_of(b)).collect::<Vec<_>>() {
            let mut last_store = None;
            for &inst in in_block {
                match last_store {
                    _ if f.opcode(inst) == Opcode::Store => last_store = Some(inst),
                    Some(store) => f.replace_inst(inst, f.args(store)[0]),
                    None => open_loads.push(inst),
                }
            }
            stores.extend(last_store);
        }
        if !open_loads.is_empty() {
            let writes: Vec<_> = stores.iter().map(|&store| (f.block_of(store), f.args(store)[0])).collect();
            let reads: Vec<_> = open_loads.iter().map(|&load| f.block_of(load)).collect();
            // What was stored may itself be one of these loads.
            let mut replaced = FxHashMap::default();
            for (load, mut value) in open_loads.into_iter().zip(self.resolve(f, ty, &writes, &reads)) {
                while let Some(&further) = replaced.get(&value) {
                    value = further;
                }
                replaced.insert(f.result(load), value);
                f.replace_inst(load, value);
            }
        }
        for &inst in accesses {
            if f.has_inst(inst) {
                f.remove_inst(inst);
            }
        }
    }
}
