//! A function's control flow, with the assignments that are still to become bindings.

use super::{Term, TermId, VariableId};
use std::ops::Range;

/// What is assigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    /// A variable that no binding names yet. Until it is assigned, any value will do for it.
    Variable(VariableId),
    /// The same for one that is in memory until it is assigned.
    Memory(VariableId),
    /// A [`Term::Flowing`].
    Term(TermId),
}

#[derive(Clone, Copy)]
pub(super) enum Event {
    Inst(u32),
    Assign { key: u32, term: TermId },
}

pub(super) struct Block {
    pub dominator: u32,
    pub params: Range<usize>,
    pub events: Range<usize>,
    pub edges: Range<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub from: u32,
    pub to: u32,
    /// The first of as many as its target has parameters.
    pub args: usize,
}

/// The reachable blocks are added in reverse postorder, and are known by their place in that.
#[derive(Default)]
pub struct Graph {
    pub(super) keys: Vec<Key>,
    pub(super) blocks: Vec<Block>,
    pub(super) params: Vec<u32>,
    pub(super) events: Vec<Event>,
    pub(super) edges: Vec<Edge>,
    pub(super) args: Vec<Term>,
}

impl Graph {
    pub fn add_key(&mut self, key: Key) -> u32 {
        self.keys.push(key);
        self.keys.len() as u32 - 1
    }

    /// What is added next belongs to this block. The entry is its own dominator.
    pub fn add_block(&mut self, dominator: u32, params: impl Iterator<Item = u32>) {
        let first = self.params.len();
        self.params.extend(params);
        let (events, edges) = (self.events.len(), self.edges.len());
        self.blocks.push(Block {
            dominator,
            params: first..self.params.len(),
            events: events..events,
            edges: edges..edges,
        });
    }

    pub fn add_inst(&mut self, inst: u32) {
        self.add_event(Event::Inst(inst));
    }

    pub fn assign(&mut self, key: u32, term: TermId) {
        self.add_event(Event::Assign { key, term });
    }

    /// An argument that is a literal must be given as one.
    pub fn add_edge(&mut self, to: u32, args: impl Iterator<Item = Term>) {
        let from = self.blocks.len() - 1;
        self.edges.push(Edge { from: from as u32, to, args: self.args.len() });
        self.args.extend(args);
        self.blocks[from].edges.end += 1;
    }

    fn add_event(&mut self, event: Event) {
        self.events.push(event);
        let last = self.blocks.len() - 1;
        self.blocks[last].events.end += 1;
    }

    pub(super) fn events_of(&self, block: u32) -> &[Event] {
        &self.events[self.blocks[block as usize].events.clone()]
    }

    /// The blocks in preorder of the dominator tree, each with its depth.
    pub(super) fn preorder(&self) -> Vec<(u32, usize)> {
        const NONE: u32 = u32::MAX;
        let (mut first_child, mut next_sibling) = (vec![NONE; self.blocks.len()], vec![NONE; self.blocks.len()]);
        for (index, block) in self.blocks.iter().enumerate().skip(1).rev() {
            next_sibling[index] = std::mem::replace(&mut first_child[block.dominator as usize], index as u32);
        }
        let (mut order, mut pending) = (Vec::with_capacity(self.blocks.len()), vec![(0, 0)]);
        while let Some((block, depth)) = pending.pop() {
            order.push((block, depth));
            let next = [(next_sibling[block as usize], depth), (first_child[block as usize], depth + 1)];
            pending.extend(next.into_iter().filter(|&(block, _)| block != NONE));
        }
        order
    }
}

/// Values that a walk down the dominator tree sets, and takes back on its way up.
pub(super) struct Scoped<T> {
    pub values: Vec<T>,
    undo: Vec<(usize, T)>,
    /// The length of `undo` when each block on the way down was entered.
    levels: Vec<usize>,
}

impl<T: Copy> Scoped<T> {
    pub fn new(values: Vec<T>) -> Scoped<T> {
        Scoped { values, undo: Vec::new(), levels: Vec::new() }
    }

    pub fn enter(&mut self, depth: usize) {
        if let Some(&length) = self.levels.get(depth) {
            self.undo.drain(length..).rev().for_each(|(index, old)| self.values[index] = old);
            self.levels.truncate(depth);
        }
        self.levels.push(self.undo.len());
    }

    pub fn set(&mut self, index: usize, value: T) {
        self.undo.push((index, std::mem::replace(&mut self.values[index], value)));
    }
}
