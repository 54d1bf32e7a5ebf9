//! Which code belongs to which block and inlined call, worked out from the positions in its line marks.

use crate::{Compiled, Emitter};
use gantry_ir::Position;
use gantry_ir::debug::{Function, Point};
use gantry_ir::numbers::symbol_id;
use gantry_machine::{Fragment, Item, LineMark, Object, SymbolId};
use rustc_hash::FxHashMap;

/// One copy of a scope: that of the compiled function's own code if `site` is 0, or else of an inlined call.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Scope {
    pub site: u32,
    /// An index into [`Function::scopes`]; `None` for the function's outermost.
    pub block: Option<usize>,
}

pub struct Node {
    pub scope: Scope,
    /// An earlier node. The first is the function itself, and its own parent.
    pub parent: usize,
    depth: usize,
    pub ranges: Vec<(SymbolId, SymbolId)>,
}

/// The scopes that have code.
pub struct Tree<'a> {
    compiled: &'a Compiled,
    /// The source of each site.
    pub sources: Vec<Option<&'a Function>>,
    pub nodes: Vec<Node>,
    numbers: FxHashMap<Scope, usize>,
    /// For each function, by its symbol, the block around each of its blocks.
    outer_blocks: FxHashMap<&'a str, Vec<Option<usize>>>,
}

pub fn point_of(mark: &LineMark) -> Point {
    Point(mark.file.wrapping_sub(1), mark.line, mark.column)
}

pub fn site_of(position: Position) -> u32 {
    position.inlined_at.some().map_or(0, |site| site.0 + 1)
}

impl<'a> Emitter<'a> {
    /// A copy that a pass made is named after its original, with a dot and more.
    fn source(&self, mut symbol: &str) -> Option<&'a Function> {
        while !self.functions.contains_key(symbol) {
            symbol = symbol.rsplit_once('.')?.0;
        }
        Some(self.functions[symbol])
    }

    pub(crate) fn tree<'t>(&self, compiled: &'t Compiled) -> Tree<'t>
    where
        'a: 't,
    {
        let callees = compiled.inline_sites.iter().map(|site| self.module.symbols[symbol_id(site.callee)].name());
        let symbols = [&*self.object.symbols[compiled.symbol].name].into_iter().chain(callees);
        let sources: Vec<_> = symbols.map(|symbol| self.source(symbol)).collect();
        let mut outer_blocks = FxHashMap::default();
        for source in sources.iter().flatten() {
            outer_blocks.entry(&*source.symbol).or_insert_with(|| nest(&source.scopes));
        }
        let root = Node { scope: Scope::default(), parent: 0, depth: 0, ranges: Vec::new() };
        Tree {
            compiled,
            sources,
            nodes: vec![root],
            numbers: [(Scope::default(), 0)].into_iter().collect(),
            outer_blocks,
        }
    }
}

fn nest(blocks: &[(Point, Point)]) -> Vec<Option<usize>> {
    let mut open = Vec::<usize>::new();
    let outer = |(index, &(_, end)): (usize, &(Point, Point))| {
        while open.pop_if(|&mut outer| blocks[outer].1 < end).is_some() {}
        let outer = open.last().copied();
        open.push(index);
        outer
    };
    blocks.iter().enumerate().map(outer).collect()
}

impl Tree<'_> {
    /// The innermost scope around a point.
    pub fn scope_at(&self, site: u32, point: Point) -> Scope {
        let Some(&source) = self.sources.get(site as usize) else { return Scope::default() };
        let block = source.and_then(|source| {
            let outer = &self.outer_blocks[&*source.symbol];
            let last = source.scopes.partition_point(|&(start, _)| start <= point).checked_sub(1);
            std::iter::successors(last, |&block| outer[block]).find(|&block| point <= source.scopes[block].1)
        });
        Scope { site, block }
    }

    pub fn find(&self, scope: Scope) -> Option<usize> {
        self.numbers.get(&scope).copied()
    }

    fn outer(&self, scope: Scope) -> Scope {
        match scope.block.zip(self.sources[scope.site as usize]) {
            Some((block, source)) => Scope { block: self.outer_blocks[&*source.symbol][block], ..scope },
            None => {
                let call = self.compiled.inline_sites[scope.site as usize - 1].call;
                self.scope_at(site_of(call).min(scope.site - 1), call.into())
            }
        }
    }

    fn node(&mut self, mut scope: Scope) -> usize {
        let mut missing = Vec::new();
        while !self.numbers.contains_key(&scope) {
            missing.push(scope);
            scope = self.outer(scope);
        }
        missing.into_iter().rev().fold(self.numbers[&scope], |parent, scope| {
            self.numbers.insert(scope, self.nodes.len());
            self.nodes.push(Node { scope, parent, depth: self.nodes[parent].depth + 1, ranges: Vec::new() });
            self.nodes.len() - 1
        })
    }

    /// Ends the ranges that `from` has and `to` lacks, and starts those that `to` has and `from` lacks.
    fn cross(&mut self, mut from: usize, mut to: usize, here: SymbolId) {
        while from != to {
            if self.nodes[from].depth > self.nodes[to].depth {
                self.nodes[from].ranges.last_mut().expect("a scope is entered before it is left").1 = here;
                from = self.nodes[from].parent;
            } else {
                self.nodes[to].ranges.push((here, here));
                to = self.nodes[to].parent;
            }
        }
    }

    /// Puts a symbol wherever the function's code passes from one scope to another.
    pub fn mark_ranges(&mut self, fragment: &mut Fragment, object: &mut Object) {
        let function = self.compiled.symbol;
        let parts = [Some(function), object.find_symbol(&format!("{}.cold", object.symbols[function].name))];
        let mut boundary = |items: &mut Vec<Item>| {
            let symbol = crate::private_symbol(object);
            items.push(Item::Symbol(symbol));
            symbol
        };
        let (mut section, mut home) = (fragment.section, None);
        let (mut current, mut marked) = (0, None);
        let count = fragment.items.len();
        // With room for the symbols, and for the names of places that follow.
        for item in std::mem::replace(&mut fragment.items, Vec::with_capacity(count + count / 4)) {
            match item {
                Item::Section(entered) => section = entered,
                Item::Symbol(symbol) if parts.contains(&Some(symbol)) => {
                    home = Some(section);
                    let start = boundary(&mut fragment.items);
                    self.nodes[0].ranges.push((start, start));
                }
                _ if home != Some(section) => {}
                Item::Line(mark) => marked = Some((mark.site, point_of(&mark))),
                Item::End(symbol) if parts.contains(&Some(symbol)) => {
                    let end = boundary(&mut fragment.items);
                    self.cross(current, 0, end);
                    self.nodes[0].ranges.last_mut().expect("a part starts before it ends").1 = end;
                    (home, current) = (None, 0);
                }
                Item::Instruction(_)
                | Item::Symbolic(_)
                | Item::Jump(..)
                | Item::Word(_)
                | Item::Branch(_)
                | Item::Bytes(_) => {
                    let node = marked.take().map_or(current, |(site, point)| self.node(self.scope_at(site, point)));
                    if node != current {
                        self.cross(current, node, boundary(&mut fragment.items));
                        current = node;
                    }
                }
                _ => {}
            }
            fragment.items.push(item);
        }
    }
}
