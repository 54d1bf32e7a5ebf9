//! The graph whose arcs are counted (Knuth and Stevenson, 1973). What flows into a node flows out of it, so the arcs of
//! a spanning tree, which are chosen to be the busiest, need no counters.
//!
//! A call may not return, or may return twice, as `exit`, `longjmp` and `fork` do. So a node ends at it, and has an arc
//! to the exit that takes up the difference.

use super::hash::Hash;
use gantry_plugin::*;

pub const ENTRY: usize = 0;
pub const EXIT: usize = 1;

#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// Enough for the odds of each branch.
    Branches,
    /// Enough for the count of each statement.
    Lines,
}

pub struct Graph {
    /// The instructions of each node.
    pub nodes: Vec<Vec<Inst>>,
    /// In the order of their sources.
    pub arcs: Vec<Arc>,
    pub indirect_calls: Vec<Inst>,
}

pub struct Arc {
    pub from: usize,
    pub to: usize,
    pub way: Way,
    pub has_counter: bool,
    frequency: f64,
}

pub enum Way {
    Enters,
    /// Comes back from this call.
    Resumes(Inst),
    Branches(Vec<Edge>),
    Returns,
    /// Leaves the function by a call that does not come back.
    Vanishes,
}

/// The functions that have a profile, in order.
pub fn counted_functions(module: &Module) -> Vec<Symbol> {
    let is_counted = |&symbol: &Symbol| {
        let (info, usage) = (module.info(symbol), module.usage(symbol));
        let is_spent = info.function_flags.contains(FunctionFlags::ALWAYS_INLINE)
            && (info.linkage.is_local() || info.linkage == Linkage::InlineOnly)
            && usage.calls + usage.addresses == 0;
        !is_spent && !info.function_flags.intersects(FunctionFlags::NO_PROFILE | FunctionFlags::NAKED)
    };
    module.functions().into_iter().filter(is_counted).collect()
}

impl Graph {
    pub fn new(f: &Function, detail: Detail) -> Graph {
        let (dominators, frequencies) = (f.dominators(), f.frequencies());
        let blocks: Vec<Block> = f.blocks().filter(|&block| dominators.is_reachable(block)).collect();
        let mut graph = Graph { nodes: vec![Vec::new(); 2], arcs: Vec::new(), indirect_calls: Vec::new() };
        let is_absorbed = |block: Block| detail == Detail::Lines && is_plumbing(f, block);
        // The first and the last node of each block.
        let mut ends = Map::new(f.block_count(), (0, 0));
        for &block in blocks.iter().filter(|&&block| !is_absorbed(block)) {
            let first = graph.nodes.len();
            graph.add_nodes(f, block, detail, frequencies.block(block));
            ends[block] = (first, graph.nodes.len() - 1);
        }
        for &block in dominators.order().iter().filter(|&&block| is_absorbed(block)) {
            ends[block] = ends[dominators.parent(block).unwrap_or(block)];
        }
        graph.add_arc(ENTRY, ends[f.entry()].0, Way::Enters, 1.0);
        let mut edges = Vec::new();
        for &block in &blocks {
            match f.opcode(f.terminator(block)) {
                Opcode::Trap => graph.add_arc(ends[block].1, EXIT, Way::Vanishes, 0.0),
                _ if returns(f, block, detail) => graph.add_arc(ends[block].1, EXIT, Way::Returns, 0.0),
                _ => {
                    let real = f.outgoing(block).filter(|&edge| !is_absorbed(f.edge_to(edge)));
                    edges.extend(real.map(|edge| (ends[block].1, ends[f.edge_to(edge)].0, edge)));
                }
            }
        }
        edges.sort_by_key(|&(from, to, _)| (from, to));
        for parallel in edges.chunk_by(|left, right| (left.0, left.1) == (right.0, right.1)) {
            let frequency = parallel.iter().map(|&(.., edge)| frequencies.edge(edge)).sum();
            let way = Way::Branches(parallel.iter().map(|&(.., edge)| edge).collect());
            graph.add_arc(parallel[0].0, parallel[0].1, way, frequency);
        }
        graph.arcs.sort_by_key(|arc| arc.from);
        graph.choose_counters();
        graph
    }

    fn add_arc(&mut self, from: usize, to: usize, way: Way, frequency: f64) {
        self.arcs.push(Arc { from, to, way, has_counter: false, frequency });
    }

    fn add_nodes(&mut self, f: &Function, block: Block, detail: Detail, frequency: f64) {
        let is_cut = |&inst: &Inst| {
            may_not_come_back(f, inst) && f.next_inst(inst).is_some_and(|next| f.opcode(next) != Opcode::Trap)
        };
        let mut cuts: Vec<Inst> = f.insts_backward(block).filter(is_cut).collect();
        if detail == Detail::Branches {
            // A counter after a call in tail position would keep it from becoming a jump.
            cuts.truncate(usize::from(f.outgoing(block).len() > 0 && !returns(f, block, detail)));
        }
        let mut insts = Vec::new();
        for inst in f.insts(block) {
            insts.push(inst);
            self.indirect_calls.extend((f.opcode(inst) == Opcode::CallIndirect).then_some(inst));
            if cuts.pop_if(|cut| *cut == inst).is_some() {
                let node = self.nodes.len();
                self.nodes.push(std::mem::take(&mut insts));
                self.add_arc(node, node + 1, Way::Resumes(inst), frequency);
                self.add_arc(node, EXIT, Way::Vanishes, 0.0);
            }
        }
        self.nodes.push(insts);
    }

    /// Kruskal's algorithm. The arcs to the exit come first, and close no cycle, since no node has two.
    fn choose_counters(&mut self) {
        let mut leaders: Vec<usize> = (0..self.nodes.len()).collect();
        leaders[ENTRY] = EXIT;
        let mut busiest: Vec<&mut Arc> = self.arcs.iter_mut().collect();
        busiest.sort_by(|a, b| (b.to == EXIT).cmp(&(a.to == EXIT)).then(b.frequency.total_cmp(&a.frequency)));
        for arc in busiest {
            let (from, to) = (leader(&mut leaders, arc.from), leader(&mut leaders, arc.to));
            arc.has_counter = from == to;
            leaders[from] = to;
        }
    }

    pub fn counted_arcs(&self) -> impl Iterator<Item = &Arc> {
        self.arcs.iter().filter(|arc| arc.has_counter)
    }

    /// Differs between two graphs whose counters mean different things.
    pub fn checksum(&self) -> u32 {
        let add = |hash: Hash, arc: &Arc| hash.with_number(arc.from).with_number(arc.to).with([arc.has_counter.into()]);
        self.arcs.iter().fold(Hash::EMPTY, add).short()
    }

    /// The count of each arc, given those of the counted ones. Counters that raced may make some negative.
    pub fn solve(&self, counters: &[u64]) -> Vec<i128> {
        /// The arcs of unknown count at a node: how many, and the sum of their indices, which names the last.
        #[derive(Clone, Copy, Default)]
        struct Node {
            unknown: usize,
            indices: usize,
            surplus: i128,
        }
        let mut nodes = vec![Node::default(); self.nodes.len()];
        let (mut counts, mut counters) = (vec![0; self.arcs.len()], counters.iter());
        for (index, arc) in self.arcs.iter().enumerate() {
            if arc.has_counter {
                counts[index] = counters.next().map_or(0, |&count| count.into());
                nodes[arc.from].surplus -= counts[index];
                nodes[arc.to].surplus += counts[index];
                continue;
            }
            for end in [arc.from, arc.to] {
                nodes[end].unknown += 1;
                nodes[end].indices += index;
            }
        }
        let mut waiting: Vec<usize> = (0..nodes.len()).collect();
        while let Some(leaf) = waiting.pop() {
            let Node { unknown, indices: index, surplus } = nodes[leaf];
            if unknown != 1 || leaf <= EXIT {
                continue;
            }
            let Arc { from, to, .. } = self.arcs[index];
            let (count, other) = if from == leaf { (surplus, to) } else { (-surplus, from) };
            counts[index] = count;
            nodes[leaf].unknown = 0;
            nodes[other].unknown -= 1;
            nodes[other].indices -= index;
            nodes[other].surplus += surplus;
            waiting.push(other);
        }
        counts
    }
}

fn leader(leaders: &mut [usize], mut node: usize) -> usize {
    while leaders[node] != node {
        leaders[node] = leaders[leaders[node]];
        node = leaders[node];
    }
    node
}

fn may_not_come_back(f: &Function, inst: Inst) -> bool {
    match f.op(inst).callee() {
        Some(Callee::Symbol(callee)) => !f.symbols().info(callee).function_flags.contains(FunctionFlags::PURE),
        _ => f.opcode(inst) == Opcode::CallIndirect || f.inst_flags(inst).contains(InstFlags::RETURNS_TWICE),
    }
}

/// Whether a block returns; where lines do not matter, also by way of a few blocks that call nothing and decide nothing.
fn returns(f: &Function, block: Block, detail: Detail) -> bool {
    const LONGEST_WAY: usize = 4;
    let is_idle =
        |block: &Block| f.insts(*block).take(3).count() < 3 && !f.insts(*block).any(|inst| may_not_come_back(f, inst));
    let next = |&block: &Block| f.successors(block).next().filter(|_| f.outgoing(block).len() == 1).filter(is_idle);
    let way = std::iter::successors(Some(block), next).take(if detail == Detail::Lines { 1 } else { LONGEST_WAY });
    way.into_iter().any(|block| f.outgoing(block).len() == 0 && f.opcode(f.terminator(block)) != Opcode::Trap)
}

/// Whether a block only goes on with its predecessor's decision, as the tests that a `switch` is made of do.
fn is_plumbing(f: &Function, block: Block) -> bool {
    let is_inert =
        |inst: Inst| f.opcode(inst) != Opcode::Nop && !f.opcode(inst).is_call() && !f.opcode(inst).is_store();
    f.incoming_count(block) == 1 && f.outgoing(block).len() > 1 && f.insts(block).all(is_inert)
}
