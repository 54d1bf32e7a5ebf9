//! What each real register holds at each point.

use super::Allocatable;
use super::assign::{PieceId, Pieces};
use super::ranges::{Point, Points, Segment};
use crate::listing::{Instruction, MOST_REAL, RegSet, Register};
use cranelift_codegen::packed_option::PackedOption;

pub struct Occupancy<R: Copy> {
    /// For each 64 points, a word for each register, with a bit for each point at which it is taken.
    taken: Vec<[u64; MOST_REAL]>,
    /// The same by points, which is quicker to read for a few.
    by_point: Vec<RegSet<R>>,
    /// For each register, once it has been assigned, who has it at each point.
    owners: [Vec<PackedOption<PieceId>>; MOST_REAL],
    end: Point,
    /// The registers from this one up are not the function's to use.
    reg_count: usize,
    /// Where each call writes.
    pub calls: Vec<Point>,
    /// The registers that some call keeps, which it does only for their first `KEPT_BYTES`.
    pub partly_kept: RegSet<R>,
}

/// The words that a segment touches, each with the mask of its bits.
fn words(segment: Segment) -> impl Iterator<Item = (usize, u64)> {
    let (first, last) = (segment.start as usize / 64, (segment.end as usize).div_ceil(64));
    (first..if segment.start < segment.end { last } else { first }).map(move |word| {
        let low = if word == first { u64::MAX << (segment.start % 64) } else { u64::MAX };
        let high = if word + 1 == last { u64::MAX >> (segment.end.wrapping_neg() % 64) } else { u64::MAX };
        (word, low & high)
    })
}

impl<R: Register> Occupancy<R> {
    pub fn new(listing: &impl Allocatable<Reg = R>, points: &Points, usable: RegSet<R>) -> Self {
        let end = points.end();
        let taken = vec![[0; MOST_REAL]; end as usize / 64 + 1];
        let mut occupancy = Self {
            taken,
            by_point: vec![RegSet::EMPTY; end as usize],
            owners: std::array::from_fn(|_| Vec::new()),
            end,
            reg_count: usable.iter().last().map_or(0, |last| last.index() + 1),
            calls: Vec::new(),
            partly_kept: RegSet::EMPTY,
        };
        for &block in listing.order().iter().rev() {
            let mut live = RegSet::<R>::EMPTY;
            for (at, inst) in points.insts(listing, block).rev() {
                let (reads, changes) = listing.real_registers(inst);
                occupancy.reserve(live | changes, at + 1);
                live = (live - changes) | reads;
                occupancy.reserve(live, at);
                if inst.calls() {
                    occupancy.calls.push(at + 1);
                    occupancy.partly_kept |= RegSet::<R>::ALL - changes;
                }
            }
        }
        occupancy.calls.reverse();
        occupancy
    }

    fn reserve(&mut self, regs: RegSet<R>, point: Point) {
        self.by_point[point as usize] = regs;
        let row = &mut self.taken[point as usize / 64];
        regs.iter().for_each(|reg| row[reg.index()] |= 1 << (point % 64));
    }

    /// Those of the registers that are free throughout the segments.
    pub fn free(&self, mut regs: RegSet<R>, segments: &[Segment]) -> RegSet<R> {
        /// The search may end after any stretch of this many points.
        const STRETCH: u32 = 2048;
        let stretches = |&Segment { start, end }: &Segment| {
            (start..end).step_by(STRETCH as usize).map(move |start| Segment { start, end: end.min(start + STRETCH) })
        };
        for stretch in segments.iter().flat_map(stretches) {
            regs = regs - self.busy(stretch);
            if regs.is_empty() {
                break;
            }
        }
        regs
    }

    /// The registers that are taken somewhere in the segment.
    pub fn busy(&self, segment: Segment) -> RegSet<R> {
        const FEW_POINTS: u32 = 512;
        if segment.len() <= FEW_POINTS {
            return self.by_point[segment.start as usize..segment.end as usize]
                .iter()
                .fold(RegSet::<R>::EMPTY, |all, &regs| all | regs);
        }
        let mut any = [0; MOST_REAL];
        for (word, mask) in words(segment) {
            any[..self.reg_count].iter_mut().zip(&self.taken[word]).for_each(|(any, bits)| *any |= bits & mask);
        }
        (0..self.reg_count).filter(|&index| any[index] != 0).map(R::real).collect()
    }

    fn first_taken(&self, reg: R, segment: Segment) -> Option<Point> {
        words(segment).find_map(|(word, mask)| {
            let bits = self.taken[word][reg.index()] & mask;
            (bits != 0).then(|| word as u32 * 64 + bits.trailing_zeros())
        })
    }

    pub fn is_free(&self, reg: R, start: Point, end: Point) -> bool {
        !self.busy(Segment { start, end }).contains(reg)
    }

    /// Who has the register within the segment, in order. `None` stands for a point that the code itself demands.
    pub fn owners(&self, reg: R, mut rest: Segment, pieces: &Pieces<R>) -> impl Iterator<Item = Option<PieceId>> {
        std::iter::from_fn(move || {
            let point = self.first_taken(reg, rest)?;
            let owner = self.owners[reg.index()].get(point as usize).and_then(|owner| owner.expand());
            let held = owner.map_or(&[][..], |owner| &pieces[owner].segments[..]);
            rest.start =
                held.get(held.partition_point(|segment| segment.end <= point)).map_or(point + 1, |segment| segment.end);
            Some(owner)
        })
    }

    /// Takes the register for `owner`, or with `None` frees it.
    pub fn set(&mut self, reg: R, segments: &[Segment], owner: Option<PieceId>) {
        let owners = &mut self.owners[reg.index()];
        if owners.is_empty() {
            *owners = vec![None.into(); self.end as usize];
        }
        for &segment in segments {
            owners[segment.start as usize..segment.end as usize].fill(owner.into());
            for regs in &mut self.by_point[segment.start as usize..segment.end as usize] {
                *regs = if owner.is_some() { *regs | reg } else { *regs - reg };
            }
            for (word, mask) in words(segment) {
                let bits = &mut self.taken[word][reg.index()];
                *bits = if owner.is_some() { *bits | mask } else { *bits & !mask };
            }
        }
    }
}
