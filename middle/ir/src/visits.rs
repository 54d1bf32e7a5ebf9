//! How often each node of a graph is visited by a random walk that starts at node 0.
//!
//! Nodes are eliminated one by one, the cheapest first, and the ways through each become edges of their own. That is
//! exact for any graph, loops with several entries included. Nothing is ever subtracted (Grassmann, Taksar and Heyman,
//! 1985), so a loop of a billion rounds loses no precision.

use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Past this many new edges for each original one, only the likeliest way out of a node is kept.
const WORK_PER_EDGE: usize = 64;
const GUESSED_VISITS: f64 = 1.0;
const MOST_VISITS: f64 = 1e30;

pub struct Walk {
    nodes: Vec<Node>,
    chances: FxHashMap<(u32, u32), f64>,
}

#[derive(Clone, Default)]
struct Node {
    /// These two still list the nodes that were eliminated.
    sources: Vec<u32>,
    targets: Vec<u32>,
    source_count: usize,
    target_count: usize,
    /// The chance that the walk ends before it gets to another node.
    ends: f64,
}

impl Walk {
    /// It is quickest if the nodes are in reverse postorder.
    pub fn new(node_count: usize) -> Walk {
        Walk { nodes: vec![Node::default(); node_count], chances: FxHashMap::default() }
    }

    /// The chances from one node add up to 1, and nothing leads to node 0.
    pub fn add_edge(&mut self, from: u32, to: u32, chance: f64) {
        if from == to || chance == 0.0 {
            return;
        }
        *self.chances.entry((from, to)).or_insert_with(|| {
            self.nodes[from as usize].targets.push(to);
            self.nodes[from as usize].target_count += 1;
            self.nodes[to as usize].sources.push(from);
            self.nodes[to as usize].source_count += 1;
            0.0
        }) += chance;
    }

    /// Says that the walk ends at a node.
    pub fn end_at(&mut self, node: u32) {
        self.nodes[node as usize].ends = 1.0;
    }

    /// `endless_rounds` is how often to go round a cycle that has no way out.
    pub fn visits(mut self, endless_rounds: f64) -> Vec<f64> {
        let is_reached = self.reached_nodes();
        let mut budget = WORK_PER_EDGE * (self.chances.len() + 64);
        let mut waiting: BinaryHeap<_> =
            (1..self.nodes.len() as u32).map(|node| (Reverse(self.cost(node)), node)).collect();
        // Each says that a node is visited so many times for each visit of a source.
        let mut equations: Vec<(u32, u32, f64)> = Vec::new();
        while let Some((Reverse(cost), node)) = waiting.pop() {
            if self.cost(node) > cost {
                waiting.push((Reverse(self.cost(node)), node));
                continue;
            }
            budget = budget.saturating_sub(cost);
            self.eliminate(node, endless_rounds, budget > 0, &mut equations);
        }
        let mut visits = vec![0.0; self.nodes.len()];
        visits[0] = 1.0;
        for (node, source, factor) in equations.into_iter().rev() {
            visits[node as usize] = (visits[node as usize] + visits[source as usize] * factor).min(MOST_VISITS);
        }
        // Past the budget, ways are dropped. That must not make a node seem impossible.
        for (visits, _) in
            visits.iter_mut().zip(is_reached).filter(|(visits, is_reached)| *is_reached && **visits == 0.0)
        {
            *visits = GUESSED_VISITS;
        }
        visits
    }

    fn reached_nodes(&self) -> Vec<bool> {
        let (mut is_reached, mut waiting) = (vec![false; self.nodes.len()], vec![0u32]);
        while let Some(node) = waiting.pop() {
            if !std::mem::replace(&mut is_reached[node as usize], true) {
                waiting.extend(&self.nodes[node as usize].targets);
            }
        }
        is_reached
    }

    fn cost(&self, node: u32) -> usize {
        let node = &self.nodes[node as usize];
        node.source_count * node.target_count
    }

    fn eliminate(&mut self, node: u32, endless_rounds: f64, is_exact: bool, equations: &mut Vec<(u32, u32, f64)>) {
        let Node { sources, targets, mut ends, .. } = std::mem::take(&mut self.nodes[node as usize]);
        let mut ways_out: Vec<(u32, f64)> =
            targets.into_iter().filter_map(|to| Some((to, self.chances.remove(&(node, to))?))).collect();
        ways_out.iter().for_each(|&(to, _)| self.nodes[to as usize].source_count -= 1);
        let goes_on: f64 = ways_out.iter().map(|&(_, chance)| chance).sum();
        if goes_on + ends < 1.0 / MOST_VISITS {
            ends = 1.0 / endless_rounds;
        }
        if !is_exact {
            let likeliest = ways_out.iter().max_by(|left, right| left.1.total_cmp(&right.1));
            ways_out = likeliest.map(|&(to, _)| (to, goes_on)).into_iter().collect();
        }
        for source in sources {
            let Some(chance) = self.chances.remove(&(source, node)) else { continue };
            let factor = chance / (goes_on + ends);
            equations.push((node, source, factor));
            self.nodes[source as usize].target_count -= 1;
            self.nodes[source as usize].ends += factor * ends;
            ways_out.iter().for_each(|&(to, onward)| self.add_edge(source, to, factor * onward));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Walk;

    fn assert_visits(edges: &[(u32, u32, f64)], expected: &[f64]) {
        let mut walk = Walk::new(expected.len());
        edges.iter().for_each(|&(from, to, chance)| walk.add_edge(from, to, chance));
        let is_end = |&node: &u32| edges.iter().all(|edge| edge.0 != node);
        (0..expected.len() as u32).filter(is_end).for_each(|node| walk.end_at(node));
        let visits = walk.visits(100.0);
        assert!(visits.iter().zip(expected).all(|(got, wanted)| (got - wanted).abs() <= wanted * 1e-9), "{visits:?}");
    }

    #[test]
    fn a_loop_with_two_entries_is_exact() {
        let edges = [(0, 1, 0.5), (0, 2, 0.5), (1, 2, 1.0), (2, 1, 0.75), (2, 3, 0.25)];
        assert_visits(&edges, &[1.0, 3.5, 4.0, 1.0]);
    }

    #[test]
    fn a_long_loop_is_left_once() {
        assert_visits(&[(0, 1, 1.0), (1, 2, 1.0 - 1e-15), (2, 1, 1.0), (1, 3, 1e-15)], &[1.0, 1e15, 1e15, 1.0]);
    }

    #[test]
    fn no_node_of_a_graph_that_exceeds_the_budget_seems_impossible() {
        const NODES: u32 = 400;
        let mut walk = Walk::new(NODES as usize);
        walk.end_at(NODES - 1);
        for from in 0..NODES - 1 {
            (1..NODES).for_each(|to| walk.add_edge(from, to, 1.0 / f64::from(NODES - 1)));
        }
        assert!(walk.visits(100.0).iter().all(|visits| visits.is_finite() && *visits > 0.0));
    }

    #[test]
    fn a_loop_without_an_exit_has_the_given_rounds() {
        assert_visits(&[(0, 1, 1.0), (1, 1, 1.0), (1, 2, 0.0)], &[1.0, 100.0, 0.0]);
    }
}
