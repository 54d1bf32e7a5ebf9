//! The ranges of a function's words, to be asked about in any order.

use super::range_walk::RELATIONS_SEARCHED;
use super::values::is_word;
use crate::*;
use std::iter::successors;

/// Ranges.
impl Function {
    /// What arithmetic, loops and branches say of each word, as things are now.
    pub fn ranges(&self) -> Ranges {
        let mut ranges = Ranges {
            dominators: self.dominators(),
            found: Map::new(self.value_count(), Vec::new()),
            relations: Vec::new(),
            latest: Map::new(self.block_count(), None),
        };
        let mut walk = RangeWalk::new(self);
        for block in ranges.dominators.preorder() {
            walk.enter(self, block, &ranges.dominators);
            let (narrowed, relations) = walk.learnt();
            let params = self.params(block).iter().copied().filter(|&param| is_word(self.ty(param)));
            for value in narrowed.chain(params) {
                ranges.found[value].push((block, walk.range(self, value)));
            }
            ranges.add_relations(block, relations);
            for inst in self.insts(block) {
                if let Some(range) = walk.visit(self, inst) {
                    ranges.found[self.result(inst)].push((block, range));
                }
            }
            walk.leave(self, block);
        }
        ranges
    }
}

/// What is known of words in each block. Of a value or a block that was added since, nothing is known.
pub struct Ranges {
    dominators: Dominators,
    /// A word's range in a block and in those that it dominates, in preorder.
    found: Map<Value, Vec<(Block, Range)>>,
    /// Each with the index of the one before it that also holds.
    relations: Vec<(Condition, Option<usize>)>,
    /// The last relation that holds in a block.
    latest: Map<Block, Option<usize>>,
}

impl Ranges {
    fn add_relations(&mut self, block: Block, relations: &[Condition]) {
        let mut latest = self.dominators.parent(block).and_then(|parent| self.latest[parent]);
        for &relation in relations {
            self.relations.push((relation, latest));
            latest = Some(self.relations.len() - 1);
        }
        self.latest[block] = latest;
    }

    /// The range of a word wherever a block uses it.
    pub fn at(&self, f: &Function, value: Value, block: Block) -> Range {
        if let Some(number) = f.int_constant(value) {
            return Range::constant(f.ty(value), number);
        }
        let nearest = self.found[value].iter().rfind(|&&(from, _)| self.dominators.dominates(from, block));
        nearest.map_or(Range::full(f.ty(value)), |&(_, range)| range)
    }

    /// Whether a condition holds in a block, if the ranges or the branches that lead there tell.
    pub fn decide(&self, f: &Function, asked: Condition, block: Block) -> Option<bool> {
        let right = match asked.right {
            Operand::Value(value) => self.at(f, value, block),
            Operand::Constant(number) => Range::constant(f.ty(asked.left), number),
        };
        let known = successors(self.latest[block], |&index| self.relations[index].1);
        let by_relation = || known.take(RELATIONS_SEARCHED).find_map(|index| self.relations[index].0.decides(asked));
        self.at(f, asked.left, block).compare(asked.code, right).or_else(by_relation)
    }
}
