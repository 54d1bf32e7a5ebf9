//! Gives real registers to the virtual ones, the most densely used first.

use super::ranges::{Range, Ranges};
use crate::risc::listing::Listing;
use crate::risc::registers::{Reg, RegSet};
use smallvec::SmallVec;
use std::collections::BTreeMap;

/// Keeps a very short range from outweighing all others.
const LENGTH_BIAS: f32 = 40.0;

struct Assigner<'a> {
    listing: &'a Listing,
    ranges: &'a Ranges,
    /// For each real register, the start of each stretch in which it is taken, by its end.
    taken: Vec<BTreeMap<u32, u32>>,
    homes: Vec<Option<Reg>>,
    /// What each is copied to or from, the busiest first.
    partners: Vec<SmallVec<[Reg; 2]>>,
    unusable: RegSet,
}

/// The home of each register by its index, and those that got none. `is_minimal` tells those that cannot be spilled.
pub fn assign(listing: &Listing, ranges: &Ranges, is_minimal: impl Fn(Reg) -> bool) -> (Vec<Option<Reg>>, Vec<Reg>) {
    let processor = listing.processor;
    let mut assigner = Assigner {
        listing,
        ranges,
        taken: vec![BTreeMap::new(); Reg::REAL_COUNT],
        homes: vec![None; listing.reg_count],
        partners: vec![SmallVec::new(); listing.reg_count],
        unusable: RegSet::ALL - processor.allocatable,
    };
    if listing.needs.frame_pointer {
        assigner.unusable |= processor.frame_pointer;
    }
    for &(to, from, _) in &ranges.copies {
        assigner.partners[to.index()].push(from);
        assigner.partners[from.index()].push(to);
    }
    (0..Reg::REAL_COUNT).map(Reg::from_index).for_each(|real| assigner.give(real, real));

    let is_used = |&index: &usize| !ranges.of[index].segments.is_empty();
    let weigh = |index: usize| (density(&ranges.of[index]), Reg::from_index(index));
    let mut queue: Vec<(f32, Reg)> = (Reg::REAL_COUNT..listing.reg_count).filter(is_used).map(weigh).collect();
    queue.sort_by(|one, other| other.0.total_cmp(&one.0));
    let (mut minimal, others): (Vec<Reg>, Vec<Reg>) = queue.iter().map(|it| it.1).partition(|&reg| is_minimal(reg));
    // Those with the fewest registers to choose from go first.
    minimal.sort_by_key(|reg| ranges.of[reg.index()].forbidden == RegSet::EMPTY);
    let mut homeless: Vec<Reg> = minimal.into_iter().filter(|&reg| !assigner.place(reg)).collect();
    // Arguments and results get their own registers before anything else can take them.
    for &reg in &others {
        let mut wished = assigner.partners[reg.index()].iter().copied().filter(|partner| partner.is_real());
        if let Some(real) = wished.find(|&real| assigner.is_free(reg, real)) {
            assigner.give(reg, real);
        }
    }
    homeless.extend(others.into_iter().filter(|&reg| assigner.homes[reg.index()].is_none() && !assigner.place(reg)));
    (assigner.homes, homeless)
}

fn density(range: &Range) -> f32 {
    (range.reads + range.writes) / (range.length() as f32 + LENGTH_BIAS).sqrt()
}

impl Assigner<'_> {
    fn place(&mut self, reg: Reg) -> bool {
        let wished = self.partners[reg.index()].iter().filter_map(|partner| self.homes[partner.index()]);
        // A register that must be saved would keep an early return from doing without a frame.
        let crosses_calls = self.ranges.of[reg.index()].calls > 0.0;
        let wished = wished.filter(|&real| crosses_calls || !self.listing.processor.preserved.contains(real));
        let preferred = self.listing.processor.preference[usize::from(reg.is_float())].iter();
        let mut candidates = wished.chain(preferred.map(|&number| Reg::new(number.into(), reg.is_float())));
        let found = candidates.find(|&real| self.is_free(reg, real));
        found.map(|real| self.give(reg, real)).is_some()
    }

    fn is_free(&self, reg: Reg, real: Reg) -> bool {
        let (range, taken) = (&self.ranges.of[reg.index()], &self.taken[real.index()]);
        let is_clear = |start: u32, end: u32| taken.range(start + 1..).next().is_none_or(|(_, &next)| next >= end);
        !(range.forbidden | self.unusable).contains(real)
            && range.segments.iter().all(|segment| is_clear(segment.start, segment.end))
    }

    fn give(&mut self, reg: Reg, real: Reg) {
        self.homes[reg.index()] = Some(real);
        for run in self.ranges.of[reg.index()].segments.chunk_by(|one, next| one.end == next.start) {
            self.taken[real.index()].insert(run[run.len() - 1].end, run[0].start);
        }
    }
}
