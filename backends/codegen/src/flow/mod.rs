//! A listing's loops, and an estimate of how often each block and each edge runs (Wu and Larus, 1994).

mod chains;
pub mod chance;
mod graph;
mod measured;

pub use chains::{chain_blocks, is_hot};
pub use graph::{BlockId, Graph, Turn};

use chance::Chance;
use cranelift_codegen::entity::SecondaryMap;
use measured::share_by_weights;
use smallvec::SmallVec;

/// The chance of going where only rare things happen.
const COLD: f32 = 0.001;
/// The chance of leaving a loop on one round, shared among its exits.
const LOOP_EXIT: f32 = 0.1;
const MOST_ROUNDS: f32 = 50.0;
/// A block counts toward only so many of the loops around it, which bounds the work.
const DEEPEST_NEST: usize = 8;

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    /// The block at the other end.
    pub block: BlockId,
    pub frequency: f32,
}

#[derive(Clone, Default)]
pub struct Node {
    /// No block is listed twice.
    pub successors: SmallVec<[Edge; 2]>,
    pub predecessors: SmallVec<[Edge; 2]>,
    /// Runs for each call of the function.
    pub frequency: f32,
    /// Its place in [`Flow::order`].
    pub rank: u32,
    /// The header of the innermost loop that it is in, which may be itself.
    pub header: Option<BlockId>,
    /// For a header, that of the loop around its own.
    pub outer: Option<BlockId>,
    /// For a header, the block from which control enters the loop, if there is no other way in.
    pub preheader: Option<BlockId>,
    /// It leads only to rare things.
    pub is_cold: bool,
    has_side_entry: bool,
    /// When the first search entered it, and how many blocks that had entered when it left.
    span: (u32, u32),
}

pub struct Flow {
    /// Reverse postorder, with the likelier successor first.
    pub order: Vec<BlockId>,
    pub nodes: SecondaryMap<BlockId, Node>,
}

impl Flow {
    pub fn new(listing: &impl Graph) -> Flow {
        let mut flow = Flow { order: Vec::new(), nodes: SecondaryMap::new() };
        flow.nodes.resize(listing.block_count());
        flow.connect(listing);
        flow.search(listing.order()[0]);
        flow.find_loops();
        flow.predict(listing);
        match listing.profile() {
            Some(profile) => flow.solve(profile),
            None => flow.propagate(),
        }
        flow.weigh_edges();
        flow
    }

    /// Weighs every block and edge alike, as their sizes do.
    pub fn flatten(&mut self) {
        for node in self.nodes.values_mut() {
            node.frequency = 1.0;
            node.successors.iter_mut().chain(&mut node.predecessors).for_each(|edge| edge.frequency = 1.0);
        }
    }

    /// Adds to the weight of every block and edge, so that the size of code that hardly runs counts too.
    pub fn raise(&mut self, amount: f32) {
        for node in self.nodes.values_mut() {
            node.frequency += amount;
            node.successors.iter_mut().chain(&mut node.predecessors).for_each(|edge| edge.frequency += amount);
        }
    }

    /// The headers of the loops that the block is in, from the inside out.
    pub fn loops(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        std::iter::successors(self.nodes[block].header, |&header| self.nodes[header].outer).take(DEEPEST_NEST)
    }

    /// Until `weigh_edges`, an edge's frequency is its share of its source's.
    fn connect(&mut self, listing: &impl Graph) {
        for &block in listing.order() {
            let mut targets: SmallVec<[BlockId; 2]> = SmallVec::from_slice(listing.targets(block));
            if targets.len() > 2 {
                targets.sort_unstable();
            }
            targets.dedup();
            for &target in &targets {
                let frequency = 1.0 / targets.len() as f32;
                self.nodes[block].successors.push(Edge { block: target, frequency });
                self.nodes[target].predecessors.push(Edge { block, frequency });
            }
        }
    }

    /// Depth first, taking the last successor first, so that it comes last in the order.
    fn search(&mut self, entry: BlockId) {
        self.nodes.values_mut().for_each(|node| node.span = (0, 0));
        self.order.clear();
        let mut clock = 1;
        self.nodes[entry].span.0 = clock;
        let mut stack = vec![(entry, self.nodes[entry].successors.len())];
        while let Some((block, left)) = stack.last_mut() {
            let Some(index) = left.checked_sub(1) else {
                self.nodes[*block].span.1 = clock;
                self.order.push(*block);
                stack.pop();
                continue;
            };
            *left = index;
            let next = self.nodes[*block].successors[index].block;
            if self.nodes[next].span.0 == 0 {
                clock += 1;
                self.nodes[next].span.0 = clock;
                stack.push((next, self.nodes[next].successors.len()));
            }
        }
        self.order.reverse();
        (0..).zip(&self.order).for_each(|(rank, &block)| self.nodes[block].rank = rank);
    }

    fn descends_from(&self, block: BlockId, ancestor: BlockId) -> bool {
        (self.nodes[ancestor].span.0..=self.nodes[ancestor].span.1).contains(&self.nodes[block].span.0)
    }

    /// Inner loops first. Any other way into a loop than its header is ignored.
    fn find_loops(&mut self) {
        let (mut pending, mut shortcuts) = (Vec::new(), SecondaryMap::new());
        for rank in (0..self.order.len()).rev() {
            let header = self.order[rank];
            let mut entries = self.follow_back(header, header, &mut pending);
            if pending.is_empty() {
                continue;
            }
            self.nodes[header].header = Some(header);
            while let Some(mut block) = pending.pop() {
                match self.nodes[block].header {
                    None => self.nodes[block].header = Some(header),
                    Some(inner) => {
                        block = outermost(inner, &mut shortcuts);
                        if block == header {
                            continue;
                        }
                        self.nodes[block].outer = Some(header);
                        shortcuts[block] = Some(header);
                        // Another way into the inner loop may come from anywhere.
                        entries += usize::from(self.nodes[block].has_side_entry);
                    }
                }
                entries += self.follow_back(block, header, &mut pending);
            }
            let sources = self.nodes[header].predecessors.iter().map(|edge| edge.block);
            let outside: SmallVec<[BlockId; 2]> =
                sources.filter(|&source| !self.descends_from(source, header)).collect();
            self.nodes[header].has_side_entry = entries > outside.len();
            self.nodes[header].preheader = outside.first().copied().filter(|_| entries == 1);
        }
    }

    /// Adds the block's predecessors that may be in the header's loop to `pending`, and counts the others.
    fn follow_back(&self, block: BlockId, header: BlockId, pending: &mut Vec<BlockId>) -> usize {
        let (sources, before) = (&self.nodes[block].predecessors, pending.len());
        pending.extend(sources.iter().map(|edge| edge.block).filter(|&source| self.descends_from(source, header)));
        sources.len() - (pending.len() - before)
    }

    fn leaves_loop(&self, from: BlockId, to: BlockId) -> bool {
        self.nodes[from].header.is_some_and(|own| self.loops(to).all(|header| header != own))
    }

    fn predict(&mut self, listing: &impl Graph) {
        let mut exits: SecondaryMap<BlockId, u32> = SecondaryMap::new();
        for &block in self.order.iter().rev() {
            let successors = &self.nodes[block].successors;
            let leads_to_cold = successors.iter().all(|edge| self.nodes[edge.block].is_cold);
            self.nodes[block].is_cold =
                listing.is_cold(block) || (leads_to_cold && !matches!(listing.turn(block), Turn::Return));
            let is_exit = |edge: &Edge| self.leaves_loop(block, edge.block) && !self.nodes[edge.block].is_cold;
            if let Some(header) = self.nodes[block].header.filter(|_| self.nodes[block].successors.iter().any(is_exit))
            {
                exits[header] += 1;
            }
        }
        for rank in 0..self.order.len() {
            let block = self.order[rank];
            let mut successors = std::mem::take(&mut self.nodes[block].successors);
            let is_weighed = share_by_weights(listing, block, &mut successors);
            if let (false, Turn::Branch(targets, chance), [first, second]) =
                (is_weighed, listing.turn(block), &mut successors[..])
            {
                let exits = self.nodes[block].header.map_or(1, |header| exits[header].clamp(1, 8));
                first.frequency =
                    match targets.map(|target| (self.nodes[target].is_cold, self.leaves_loop(block, target))) {
                        [(true, _), (false, _)] => COLD,
                        [(false, _), (true, _)] => 1.0 - COLD,
                        _ if let Chance::Percent(percent) = chance => f32::from(percent) / 100.0,
                        [(_, true), (_, false)] => LOOP_EXIT / exits as f32,
                        [(_, false), (_, true)] => 1.0 - LOOP_EXIT / exits as f32,
                        _ => self.guess(listing, block, targets),
                    };
                second.frequency = 1.0 - first.frequency;
            } else if successors.len() > 1 && !is_weighed {
                let weight = |edge: &Edge| if self.nodes[edge.block].is_cold { COLD } else { 1.0 };
                let total: f32 = successors.iter().map(weight).sum();
                successors.iter_mut().for_each(|edge| edge.frequency = weight(edge) / total);
            }
            successors.sort_by(|left, right| right.frequency.total_cmp(&left.frequency));
            self.nodes[block].successors = successors;
        }
    }

    /// The chance of the first target, from the test and from what each side does.
    fn guess(&self, listing: &impl Graph, block: BlockId, targets: [BlockId; 2]) -> f32 {
        let [first, second] = targets.map(|target| {
            let is_own = self.nodes[target].predecessors.len() == 1;
            if is_own && listing.calls(target) { 0.5 } else { 1.0 }
        });
        let odds = listing.odds(block) * (first / second);
        odds / (1.0 + odds)
    }

    fn propagate(&mut self) {
        let mut bodies: SecondaryMap<BlockId, Vec<BlockId>> = SecondaryMap::new();
        for &block in &self.order {
            self.loops(block).for_each(|header| bodies[header].push(block));
        }
        let mut rounds = SecondaryMap::with_default(1.0f32);
        for rank in (0..self.order.len()).rev() {
            let header = self.order[rank];
            if !bodies[header].is_empty() {
                let again = self.spread(&bodies[header], &rounds);
                rounds[header] = 1.0 / (1.0 - again).max(1.0 / MOST_ROUNDS);
            }
        }
        let order = std::mem::take(&mut self.order);
        self.spread(&order, &rounds);
        self.order = order;
    }

    fn weigh_edges(&mut self) {
        let order = std::mem::take(&mut self.order);
        self.nodes.values_mut().for_each(|node| node.predecessors.clear());
        for &block in &order {
            for index in 0..self.nodes[block].successors.len() {
                let node = &mut self.nodes[block];
                node.successors[index].frequency *= node.frequency;
                let Edge { block: target, frequency } = node.successors[index];
                self.nodes[target].predecessors.push(Edge { block, frequency });
            }
        }
        self.search(order[0]);
    }

    /// Gives the blocks their frequencies for one run of the first, and returns how often control comes back to it.
    fn spread(&mut self, blocks: &[BlockId], rounds: &SecondaryMap<BlockId, f32>) -> f32 {
        blocks.iter().for_each(|&block| self.nodes[block].frequency = 0.0);
        self.nodes[blocks[0]].frequency = 1.0;
        let mut again = 0.0;
        for &block in blocks {
            let frequency = (self.nodes[block].frequency * rounds[block]).clamp(1e-6, 1e9);
            self.nodes[block].frequency = frequency;
            for index in 0..self.nodes[block].successors.len() {
                let edge = self.nodes[block].successors[index];
                if edge.block == blocks[0] {
                    again += frequency * edge.frequency;
                } else if self.nodes[edge.block].rank > self.nodes[block].rank {
                    self.nodes[edge.block].frequency += frequency * edge.frequency;
                }
            }
        }
        again
    }
}

/// Each header's shortcut leads to some loop around its own. Following them halves the way for the next time.
fn outermost(mut header: BlockId, shortcuts: &mut SecondaryMap<BlockId, Option<BlockId>>) -> BlockId {
    while let Some(outer) = shortcuts[header] {
        let further = shortcuts[outer].unwrap_or(outer);
        shortcuts[header] = Some(further);
        header = further;
    }
    header
}
