//! The natural loops, found innermost first by walking back from each back edge.

use crate::function::{Func, Table};
use gantry_plugin_abi::*;

#[derive(Clone)]
pub struct Loops {
    pub loops: Table<Loop, LoopData>,
    pub innermost: Table<Block, Loop>,
    pub blocks: Vec<Block>,
}

/// A loop in the order of discovery.
struct Found {
    header: Block,
    parent: Loop,
    /// Some loop around this one, or itself; following these finds the outermost so far.
    outer: Loop,
    own_blocks: u32,
    all_blocks: u32,
    descendants: u32,
}

impl Loops {
    pub fn new(func: &Func) -> Loops {
        let (found, mut innermost) = discover(func);
        let blank =
            LoopData { header: Block::NONE, parent: Loop::NONE, depth: 0, descendants: 0, blocks: Span::default() };
        let mut loops = Table::filled(found.count(), blank);
        let mut numbers = Table::filled(found.count(), Loop::NONE);
        // The next free loop number and block position, within each loop and outside all.
        let (mut free, mut free_outside) = (Table::filled(found.count(), (0, 0)), (0, 0));
        for old in found.handles().rev() {
            let Found { header, parent, own_blocks, all_blocks, descendants, .. } = found[old];
            let room = if parent == Loop::NONE { &mut free_outside } else { &mut free[parent] };
            let (number, start) = *room;
            *room = (number + 1 + descendants, start + all_blocks);
            free[old] = (number + 1, start + own_blocks);
            numbers[old] = Loop(number);
            let parent = parent.some().map_or(Loop::NONE, |parent| numbers[parent]);
            let depth = parent.some().map_or(1, |parent| loops[parent].depth + 1);
            loops[Loop(number)] =
                LoopData { header, parent, depth, descendants, blocks: Span { start, count: all_blocks } };
        }
        let (mut blocks, mut placed) = (vec![Block::NONE; free_outside.1 as usize], Table::filled(loops.count(), 0));
        for &block in &func.dominators().order {
            if let Some(number) = innermost[block].some().map(|old| numbers[old]) {
                innermost[block] = number;
                blocks[loops[number].blocks.start as usize + placed[number]] = block;
                placed[number] += 1;
            }
        }
        Loops { loops, innermost, blocks }
    }

    pub fn view(&self) -> LoopForest {
        LoopForest { loops: self.loops.list(), innermost: self.innermost.list(), blocks: self.blocks[..].into() }
    }
}

fn discover(func: &Func) -> (Table<Loop, Found>, Table<Block, Loop>) {
    let dominators = func.dominators();
    let (mut found, mut innermost) = (Table::default(), Table::filled(func.blocks.count(), Loop::NONE));
    let mut waiting = Vec::new();
    for &header in dominators.order.iter().rev() {
        waiting.extend(func.predecessors(header).filter(|&from| dominators.dominates(header, from)));
        if waiting.is_empty() {
            continue;
        }
        let this = Loop::new(found.count());
        found.push(Found { header, parent: Loop::NONE, outer: this, own_blocks: 1, all_blocks: 1, descendants: 0 });
        innermost[header] = this;
        while let Some(block) = waiting.pop() {
            let start = match innermost[block].some().map(|inner| outermost(&mut found, inner)) {
                Some(inner) if inner == this => continue,
                Some(inner) => {
                    (found[inner].parent, found[inner].outer) = (this, this);
                    found[this].all_blocks += found[inner].all_blocks;
                    found[this].descendants += 1 + found[inner].descendants;
                    found[inner].header
                }
                None => {
                    innermost[block] = this;
                    found[this].own_blocks += 1;
                    found[this].all_blocks += 1;
                    block
                }
            };
            waiting.extend(func.predecessors(start).filter(|&from| dominators.is_reachable(from)));
        }
    }
    (found, innermost)
}

fn outermost(found: &mut Table<Loop, Found>, mut inner: Loop) -> Loop {
    while found[inner].outer != inner {
        found[inner].outer = found[found[inner].outer].outer;
        inner = found[inner].outer;
    }
    inner
}
