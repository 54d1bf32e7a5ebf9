//! What a key holds where paths meet that have assigned it differently.
//!
//! This is SSA construction that may add nothing to the function. A join has a term only if every path brings the same
//! one, or if the block happens to have a parameter to which each path passes just what the key holds.

use super::graph::{Event, Graph, Key, Scoped};
use super::{Bindings, Term, TermId};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

/// The work that one event or edge may cause. The keys that it does not suffice for are unknown.
const BUDGET: usize = 200;
const MOST_SWEEPS: usize = 32;
const MOST_CANDIDATES: usize = 16;
/// See [`Joins::is_hopeless`].
const MANY_EDGES: usize = 32;

#[derive(Clone, Copy)]
enum Source {
    Unset,
    Term(TermId),
    Join(usize),
}

type Candidates = SmallVec<[Term; 2]>;

struct Join {
    block: u32,
    key: u32,
    /// The first of its sources, one for each edge into the block; `None` if they are not worth finding.
    sources: Option<usize>,
    /// The terms that it may still be equal to; `None` until a path has brought some.
    candidates: Option<Candidates>,
}

pub(super) struct Joins<'a> {
    graph: &'a Graph,
    /// The key of each flowing term.
    pub keys: FxHashMap<TermId, u32>,
    /// There was no time for the keys from this one on.
    pub known_keys: u32,
    /// Sorted by block, with those that have sources first.
    joins: Vec<Join>,
    sources: Vec<Source>,
    /// The edges into each block.
    incoming: Vec<SmallVec<[u32; 2]>>,
}

impl<'a> Joins<'a> {
    pub fn find(graph: &'a Graph, bindings: &Bindings, preorder: &[(u32, usize)]) -> Joins<'a> {
        let mut incoming = vec![SmallVec::new(); graph.blocks.len()];
        (0..).zip(&graph.edges).for_each(|(index, edge)| incoming[edge.to as usize].push(index));
        let flowing = |(index, key): (u32, &Key)| if let Key::Term(term) = *key { Some((term, index)) } else { None };
        let keys = (0..).zip(&graph.keys).filter_map(flowing).collect();
        let mut joins = Joins { graph, keys, known_keys: 0, joins: Vec::new(), sources: Vec::new(), incoming };
        joins.place();
        if !joins.joins.is_empty() {
            joins.find_sources(bindings, preorder);
            if (0..MOST_SWEEPS).all(|_| joins.sweep(bindings)) {
                joins.joins.iter_mut().for_each(|join| join.candidates = None);
            }
        }
        joins
    }

    /// The keys that meet at the start of a block, and what they then hold.
    pub fn at(&self, block: u32) -> impl Iterator<Item = (u32, Term)> {
        self.joins[self.range_of(block)].iter().map(|join| {
            let candidates = join.candidates.as_deref().unwrap_or_default();
            let best = candidates.iter().min_by_key(|term| matches!(term, Term::Value(_)));
            (join.key, best.copied().unwrap_or(Term::Unknown))
        })
    }

    fn range_of(&self, block: u32) -> std::ops::Range<usize> {
        self.joins.partition_point(|join| join.block < block)..self.joins.partition_point(|join| join.block <= block)
    }

    /// `None` if that takes more than the budget.
    fn frontiers(&self, budget: &mut usize) -> Option<Vec<SmallVec<[u32; 2]>>> {
        let mut frontiers = vec![SmallVec::<[u32; 2]>::new(); self.graph.blocks.len()];
        for (block, edges) in (0..).zip(&self.incoming).filter(|(_, edges)| edges.len() > 1) {
            let dominator = self.graph.blocks[block as usize].dominator;
            for &edge in edges {
                let mut runner = self.graph.edges[edge as usize].from;
                while runner != dominator && frontiers[runner as usize].last() != Some(&block) {
                    *budget = budget.checked_sub(1)?;
                    frontiers[runner as usize].push(block);
                    runner = self.graph.blocks[runner as usize].dominator;
                }
            }
        }
        Some(frontiers)
    }

    /// Puts a join at the iterated dominance frontier of each key's assignments.
    fn place(&mut self) {
        let graph = self.graph;
        let mut budget = BUDGET * (graph.events.len() + graph.edges.len());
        let Some(frontiers) = self.frontiers(&mut budget) else { return };
        let mut assigning = vec![SmallVec::<[u32; 4]>::new(); graph.keys.len()];
        for block in 0..graph.blocks.len() as u32 {
            for event in graph.events_of(block) {
                if let Event::Assign { key, .. } = *event
                    && assigning[key as usize].last() != Some(&block)
                {
                    assigning[key as usize].push(block);
                }
            }
        }
        let mut last_key = vec![u32::MAX; graph.blocks.len()];
        for (key, mut pending) in (0..).zip(assigning) {
            let (mut work, first, count) = (0, pending.first().copied().unwrap_or(0), pending.len());
            while let Some(assigned) = pending.pop() {
                work += frontiers[assigned as usize].len();
                for &block in &frontiers[assigned as usize] {
                    if std::mem::replace(&mut last_key[block as usize], key) != key {
                        work += self.add_join(block, key, self.is_hopeless(block, key, first, count));
                        pending.push(block);
                    }
                }
            }
            self.known_keys += 1;
            let Some(left) = budget.checked_sub(work) else { break };
            budget = left;
        }
        self.joins.sort_by_key(|join| (join.block, join.sources.is_none()));
    }

    /// Gives the number of its sources.
    fn add_join(&mut self, block: u32, key: u32, is_hopeless: bool) -> usize {
        let count = if is_hopeless { 0 } else { self.incoming[block as usize].len() };
        let sources = (!is_hopeless).then_some(self.sources.len());
        self.sources.resize(self.sources.len() + count, Source::Unset);
        self.joins.push(Join { block, key, sources, candidates: is_hopeless.then(Candidates::new) });
        count
    }

    /// Whether the key is a local of a few among many cases that meet in the block. There may be as many such keys as
    /// cases. `first` is the earliest of the `count` blocks that assign it.
    fn is_hopeless(&self, block: u32, key: u32, first: u32, count: usize) -> bool {
        let edges = self.incoming[block as usize].len();
        let is_local = first > self.graph.blocks[block as usize].dominator;
        edges > MANY_EDGES.max(2 * count) && is_local && !matches!(self.graph.keys[key as usize], Key::Memory(_))
    }

    fn find_sources(&mut self, bindings: &Bindings, preorder: &[(u32, usize)]) {
        let graph = self.graph;
        let first = |key: &Key| match key {
            Key::Memory(_) => Source::Term(TermId::UNBOUND),
            Key::Variable(_) | Key::Term(_) => Source::Unset,
        };
        let mut current = Scoped::new(graph.keys.iter().map(first).collect());
        for &(block, depth) in preorder {
            current.enter(depth);
            self.range_of(block).for_each(|index| current.set(self.joins[index].key as usize, Source::Join(index)));
            for event in graph.events_of(block) {
                if let Event::Assign { key, term } = *event {
                    let source = self.source(bindings, bindings.resolve(term), &current.values);
                    current.set(key as usize, source);
                }
            }
            for edge in graph.blocks[block as usize].edges.clone() {
                let to = graph.edges[edge].to;
                let position = self.incoming[to as usize].partition_point(|&other| (other as usize) < edge);
                for (sources, key) in self.joins[self.range_of(to)].iter().map_while(|it| Some((it.sources?, it.key))) {
                    self.sources[sources + position] = current.values[key as usize];
                }
            }
        }
    }

    fn source(&self, bindings: &Bindings, term: TermId, current: &[Source]) -> Source {
        match bindings.terms[term] {
            Term::Flowing => match self.keys.get(&term).filter(|&&key| key < self.known_keys) {
                Some(&key) if !matches!(current[key as usize], Source::Unset) => current[key as usize],
                _ => Source::Term(TermId::UNKNOWN),
            },
            Term::Apply(..) if bindings.flows(term) => Source::Term(TermId::UNKNOWN),
            _ => Source::Term(term),
        }
    }

    /// Says whether anything changed. Candidates are only ever struck out, so a loop keeps those that go round it.
    fn sweep(&mut self, bindings: &Bindings) -> bool {
        let mut is_changed = false;
        for index in 0..self.joins.len() {
            if self.joins[index].candidates.as_ref().is_some_and(|candidates| candidates.is_empty()) {
                continue;
            }
            let candidates = self.candidates(bindings, &self.joins[index]);
            is_changed |= candidates != self.joins[index].candidates;
            self.joins[index].candidates = candidates;
        }
        is_changed
    }

    fn candidates(&self, bindings: &Bindings, join: &Join) -> Option<Candidates> {
        let params = &self.graph.params[self.graph.blocks[join.block as usize].params.clone()];
        let mut found: Option<(Candidates, SmallVec<[usize; 2]>)> = None;
        let mut may_be_unset = false;
        for (&edge, source) in self.incoming[join.block as usize].iter().zip(&self.sources[join.sources?..]) {
            let brought = match *source {
                Source::Term(term) => std::slice::from_ref(&bindings.terms[term]),
                Source::Join(other) if let Some(candidates) = &self.joins[other].candidates => candidates,
                Source::Join(_) => continue,
                Source::Unset => {
                    may_be_unset = true;
                    continue;
                }
            };
            let args = &self.graph.args[self.graph.edges[edge as usize].args..];
            let is_passed = |index: usize| args.get(index).is_some_and(|arg| brought.contains(arg));
            let (common, passed) = found
                .get_or_insert_with(|| (brought.into(), (0..params.len()).filter(|&index| is_passed(index)).collect()));
            common.retain(|term| brought.contains(term));
            passed.retain(|index| is_passed(*index));
            if common.is_empty() && passed.is_empty() {
                return Some(smallvec![]);
            }
        }
        let (mut common, passed) = found?;
        // A value that some path has not computed may be computed again before the key is next assigned.
        common.retain(|term| !may_be_unset && *term != Term::Unknown);
        let own = passed.into_iter().map(|index| Term::Value(params[index]));
        Some(own.chain(common).take(MOST_CANDIDATES).collect())
    }
}
