//! The inputs that are worth varying: those on which the old function reached a block for the first time.

use super::Changes;
use crate::inputs::Tape;
use fastrand::Rng;
use gantry_edit::function::Func;
use gantry_plugin_abi::Block;

/// How many tapes go on to the search after the next pass, which they will lead about as far.
const BEQUEATHED: usize = 4;

struct Kept {
    tape: Tape,
    /// From the new block that is nearest to a change, and how much of the tape led there.
    distance: u32,
    lead: usize,
}

pub struct Tapes {
    random: Rng,
    /// To be tried as they are, from the last.
    waiting: Vec<Tape>,
    kept: Vec<Kept>,
    is_visited: Vec<bool>,
}

impl Tapes {
    pub fn new(old: &Func, seed: u64, waiting: Vec<Tape>) -> Tapes {
        Tapes { random: Rng::with_seed(seed), waiting, kept: Vec::new(), is_visited: vec![false; old.blocks.count()] }
    }

    /// For the part of a run that lies beyond its tape.
    pub fn seed(&mut self) -> u64 {
        self.random.u64(..)
    }

    /// Each visit is a block, and how much of the tape led to it.
    pub fn keep_if_novel(&mut self, tape: &Tape, visits: &[(Block, usize)], changes: &Changes) {
        let novel = visits.iter().filter(|(block, _)| !std::mem::replace(&mut self.is_visited[block.index()], true));
        let nearest = novel.map(|&(block, lead)| (changes.distance(block), std::cmp::Reverse(lead))).min();
        self.kept.extend(nearest.map(|(distance, lead)| Kept { tape: tape.clone(), distance, lead: lead.0 }));
    }

    pub fn next(&mut self) -> Tape {
        if let Some(tape) = self.waiting.pop() {
            return tape;
        }
        // The fewer paths a function has, the less there is to gain by following one.
        if self.random.u32(..=self.kept.len().min(4) as u32) == 0 {
            return Tape::new();
        }
        // Of a few, the nearest to a change, and then the latest, which is likely the deepest.
        let rivals = (0..3).map(|_| self.random.u32(..self.kept.len() as u32) as usize);
        let index = rivals.min_by_key(|&index| (self.kept[index].distance, std::cmp::Reverse(index)));
        let Kept { tape, lead, .. } = &self.kept[index.unwrap_or_default()];
        let (mut tape, lead) = (tape.clone(), *lead);
        let anywhere = self.random.u32(..tape.len() as u32) as usize;
        match self.random.u32(..6) {
            0 | 1 if lead < tape.len() => tape.truncate(lead),
            0..=2 => tape.truncate(anywhere),
            3 => tape[anywhere] = self.random.u64(..),
            4 => tape[self.random.u32(..lead as u32) as usize] = self.random.u64(..),
            _ => {
                tape.truncate(lead);
                tape[lead.saturating_sub(1 + self.random.u32(..3) as usize)] = self.random.u64(..);
            }
        }
        tape
    }

    pub fn bequeath(self) -> Vec<Tape> {
        self.kept.into_iter().rev().take(BEQUEATHED).map(|kept| kept.tape).collect()
    }
}
