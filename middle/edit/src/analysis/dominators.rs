//! The dominator tree, by the Semi-NCA algorithm, which stays near linear on any graph.

use crate::function::{Func, Table};
use gantry_plugin_abi::*;

const UNSEEN: u32 = u32::MAX;

#[derive(Clone)]
pub struct Dominators {
    /// Reverse postorder.
    pub order: Vec<Block>,
    pub nodes: Table<Block, DominatorNode>,
}

/// A block in the depth-first spanning tree. The links are preorder numbers.
#[derive(Clone, Copy)]
struct Vertex {
    block: Block,
    ancestor: u32,
    label: u32,
    semi: u32,
    dominator: u32,
}

impl Dominators {
    pub fn new(func: &Func) -> Dominators {
        // Following a branch's last edge first puts the target of its first edge first in reverse postorder.
        let successors = |block| func.outgoing(block).rev().map(|edge| func.edges[edge].to);
        Dominators::of_graph(func.blocks.count(), func.view.entry, successors, |block| func.predecessors(block))
    }

    /// The tree of the reversed graph, found from a made-up block that follows all those that have no edges.
    pub fn reversed(func: &Func) -> Dominators {
        let end = Block::new(func.blocks.count());
        let is_last = |block: Block| func.outgoing(block).len() == 0;
        let before = |block: Block| -> Vec<Block> {
            if block == end {
                func.layout().filter(|&last| is_last(last)).collect()
            } else {
                func.predecessors(block).collect()
            }
        };
        let after =
            |block: Block| func.outgoing(block).map(|edge| func.edges[edge].to).chain(is_last(block).then_some(end));
        let mut tree = Dominators::of_graph(end.index() + 1, end, |block| before(block).into_iter(), after);
        tree.order.remove(0);
        tree.nodes.0.pop();
        for &block in &tree.order {
            let node = &mut tree.nodes[block];
            (node.rank, node.enter, node.leave) = (node.rank - 1, node.enter - 1, node.leave - 1);
            if node.parent == end {
                node.parent = Block::NONE;
            }
        }
        tree
    }

    fn of_graph<S: Iterator<Item = Block>, P: Iterator<Item = Block>>(
        count: usize,
        root: Block,
        successors: impl Fn(Block) -> S,
        predecessors: impl Fn(Block) -> P,
    ) -> Dominators {
        let mut numbers = Table::filled(count, UNSEEN);
        let (mut vertices, mut order) = search(root, successors, &mut numbers);
        order.reverse();
        find_dominators(predecessors, &numbers, &mut vertices);

        let mut nodes = Table::filled(count, DominatorNode::UNREACHABLE);
        let mut sizes = Table::filled(count, 1);
        for (rank, &block) in order.iter().enumerate().rev() {
            nodes[block].rank = rank as u32;
            if rank > 0 {
                let parent = vertices[vertices[numbers[block] as usize].dominator as usize].block;
                nodes[block].parent = parent;
                nodes[block].next_sibling = std::mem::replace(&mut nodes[parent].first_child, block);
                sizes[parent] += sizes[block];
            }
        }
        for &block in &order {
            // Until all of its children are numbered, a node's `leave` is the last number given out beneath it.
            let enter = nodes[block].parent.some().map_or(0, |parent| {
                nodes[parent].leave += sizes[block];
                nodes[parent].leave + 1 - sizes[block]
            });
            (nodes[block].enter, nodes[block].leave) = (enter, enter);
        }
        Dominators { order, nodes }
    }

    pub fn dominates(&self, a: Block, b: Block) -> bool {
        self.nodes[a].dominates(&self.nodes[b])
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.nodes[block].rank != UNSEEN
    }

    pub fn view(&self) -> DominatorTree {
        DominatorTree { order: self.order[..].into(), nodes: self.nodes.list() }
    }
}

/// The spanning tree in preorder, and the blocks in postorder.
fn search<S: Iterator<Item = Block>>(
    root: Block,
    successors: impl Fn(Block) -> S,
    numbers: &mut Table<Block, u32>,
) -> (Vec<Vertex>, Vec<Block>) {
    let (mut vertices, mut postorder) = (Vec::new(), Vec::new());
    let mut path: Vec<(Block, S)> = Vec::new();
    let mut next = root.some();
    loop {
        if let Some(block) = next.filter(|&block| numbers[block] == UNSEEN) {
            let (number, parent) = (vertices.len() as u32, path.last().map_or(0, |(parent, _)| numbers[*parent]));
            numbers[block] = number;
            vertices.push(Vertex { block, ancestor: parent, label: number, semi: number, dominator: parent });
            path.push((block, successors(block)));
        }
        let Some((block, edges)) = path.last_mut() else { return (vertices, postorder) };
        next = edges.next();
        if next.is_none() {
            postorder.push(*block);
            path.pop();
        }
    }
}

fn find_dominators<P: Iterator<Item = Block>>(
    predecessors: impl Fn(Block) -> P,
    numbers: &Table<Block, u32>,
    vertices: &mut [Vertex],
) {
    let mut path = Vec::new();
    for number in (1..vertices.len()).rev() {
        let mut semi = vertices[number].ancestor;
        for from in predecessors(vertices[number].block).map(|from| numbers[from]).filter(|&from| from != UNSEEN) {
            semi = semi.min(lowest_label(vertices, from, number as u32, &mut path));
        }
        (vertices[number].semi, vertices[number].label) = (semi, semi);
    }
    for number in 1..vertices.len() {
        let mut dominator = vertices[number].dominator;
        while dominator > vertices[number].semi {
            dominator = vertices[dominator as usize].dominator;
        }
        vertices[number].dominator = dominator;
    }
}

/// The least label on the way up from `from` among the vertices after `current`, shortening that way as it goes.
fn lowest_label(vertices: &mut [Vertex], from: u32, current: u32, path: &mut Vec<u32>) -> u32 {
    let mut top = from;
    while vertices[top as usize].ancestor > current {
        path.push(top);
        top = vertices[top as usize].ancestor;
    }
    while let Some(below) = path.pop() {
        let (above, vertex) = (vertices[top as usize], &mut vertices[below as usize]);
        (vertex.label, vertex.ancestor) = (vertex.label.min(above.label), above.ancestor);
        top = below;
    }
    vertices[from as usize].label
}
