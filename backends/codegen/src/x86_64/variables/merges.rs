//! Finds the instructions that a pass has made stand for several, as in merging the tails of blocks.
//!
//! Such an instruction keeps the origin of one, whose bindings are wrong on the other ways into it. It shows by being
//! reached from code that did not lead to it when the tags were given.

use super::Sightings;
use crate::x86_64::inst::Tag;
use crate::x86_64::listing::{BlockId, Listing};
use cranelift_codegen::entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Merges {
    /// For each of the old blocks, the first of its instructions that is shared. So are all after that.
    shared_from: SecondaryMap<BlockId, Option<Tag>>,
}

struct Finder<'a> {
    sightings: &'a Sightings,
    /// For each of the old blocks, the first of its instructions that is left.
    first: SecondaryMap<BlockId, Option<Tag>>,
    /// For an old block, those with instructions that it led to.
    followers: FxHashMap<BlockId, FxHashSet<BlockId>>,
    merges: Merges,
}

impl Merges {
    pub fn find(listing: &Listing, sightings: &Sightings) -> Merges {
        let merges = Merges { shared_from: SecondaryMap::new() };
        let mut finder = Finder { sightings, first: SecondaryMap::new(), followers: FxHashMap::default(), merges };
        let tags = |block: BlockId| listing.blocks[block].insts.iter().filter_map(|inst| inst.tag.expand());
        for tag in listing.order.iter().flat_map(|&block| tags(block)) {
            let first = &mut finder.first[sightings.tags[tag].block];
            *first = Some(first.map_or(tag, |first| first.min(tag)));
        }
        let mut seen_from = SecondaryMap::<BlockId, Option<BlockId>>::new();
        for &block in &listing.order {
            tags(block).zip(tags(block).skip(1)).for_each(|(from, to)| finder.check(from, to));
            let Some(last) = tags(block).next_back() else { continue };
            let mut pending = listing.successors(block).to_vec();
            while let Some(next) = pending.pop() {
                if seen_from[next].replace(block) != Some(block) {
                    match tags(next).next() {
                        Some(first) => finder.check(last, first),
                        None => pending.extend(listing.successors(next)),
                    }
                }
            }
        }
        finder.merges
    }

    pub fn is_shared(&self, tag: Tag, sightings: &Sightings) -> bool {
        self.shared_from[sightings.tags[tag].block].is_some_and(|first| first <= tag)
    }
}

impl Finder<'_> {
    fn check(&mut self, from: Tag, to: Tag) {
        let (source, target) = (self.sightings.tags[from].block, self.sightings.tags[to].block);
        if source == target && from <= to || self.first[target] == Some(to) && self.led_to(source, target) {
            return;
        }
        let shared = &mut self.merges.shared_from[target];
        *shared = Some(shared.map_or(to, |first| first.min(to)));
    }

    fn led_to(&mut self, source: BlockId, target: BlockId) -> bool {
        let successors = &self.sightings.successors;
        if successors[source].len() <= 2 && successors[source].contains(&target) {
            return true;
        }
        let followers = self.followers.entry(source).or_insert_with(|| {
            let (mut reached, mut pending) = (FxHashSet::default(), successors[source].to_vec());
            while let Some(next) = pending.pop() {
                if reached.insert(next) && self.first[next].is_none() {
                    pending.extend(&successors[next]);
                }
            }
            reached
        });
        followers.contains(&target)
    }
}
