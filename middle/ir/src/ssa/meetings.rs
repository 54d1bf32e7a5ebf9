//! The blocks with several ways in at whose start a variable is live, and which of them need a parameter for it.
//!
//! Each meeting is first taken to pass on whatever reaches it first. One that then sees two different things has two
//! paths to it that share no block, and so needs a parameter in any case. That parameter is a new thing, so the guessing
//! starts again, until it holds. This finds the fewest parameters even in cycles with several entries.

use std::ops::Range;

/// After this many sweeps, every meeting simply gets a parameter.
const MOST_SWEEPS: usize = 48;

/// What a variable is at some point.
#[derive(Clone, Copy, PartialEq)]
pub enum Source<V> {
    Value(V),
    /// Whatever it is at the meeting with this index.
    Meeting(u32),
    Unset,
}

struct Meeting<V> {
    block: usize,
    inputs: Range<usize>,
    needs_parameter: bool,
    /// What the variable is here. With a parameter, that is the meeting itself.
    outcome: Option<Source<V>>,
    parameter: Option<V>,
    is_entered: bool,
    is_ordered: bool,
}

pub struct Meetings<V> {
    all: Vec<Meeting<V>>,
    /// How many of them have been given their inputs.
    opened: usize,
    inputs: Vec<Source<V>>,
    /// Each comes after those that it depends on, but for cycles.
    order: Vec<usize>,
    stack: Vec<(usize, Range<usize>)>,
}

impl<V> Default for Meetings<V> {
    fn default() -> Meetings<V> {
        Meetings { all: Vec::new(), opened: 0, inputs: Vec::new(), order: Vec::new(), stack: Vec::new() }
    }
}

impl<V: Copy + PartialEq> Meetings<V> {
    pub fn clear(&mut self) {
        self.all.clear();
        self.opened = 0;
        self.inputs.clear();
        self.order.clear();
    }

    pub fn add(&mut self, block: usize) -> Source<V> {
        self.all.push(Meeting {
            block,
            inputs: 0..0,
            needs_parameter: false,
            outcome: None,
            parameter: None,
            is_entered: false,
            is_ordered: false,
        });
        Source::Meeting(self.all.len() as u32 - 1)
    }

    /// The block of the next meeting that lacks its inputs, to which [`Self::add_input`] then adds.
    pub fn open_next(&mut self) -> Option<usize> {
        let meeting = self.all.get_mut(self.opened)?;
        meeting.inputs = self.inputs.len()..self.inputs.len();
        self.opened += 1;
        Some(meeting.block)
    }

    pub fn add_input(&mut self, source: Source<V>) {
        self.inputs.push(source);
        self.all[self.opened - 1].inputs.end += 1;
    }

    /// Decides which meetings need parameters, and what the others pass on.
    pub fn settle(&mut self) {
        let mut origins = self.inputs.iter().filter(|input| input.meeting().is_none());
        let first = origins.next().copied();
        if origins.all(|&other| Some(other) == first) {
            self.all.iter_mut().for_each(|meeting| meeting.outcome = first);
            return;
        }
        if !self.sort() {
            // Without cycles, the first guess sees all the inputs.
            self.sweep();
            return;
        }
        for _ in 0..MOST_SWEEPS {
            match self.sweep() {
                Sweep::Settled => return,
                Sweep::Progressed => {}
                Sweep::Refuted => self.forget_guesses(),
            }
        }
        self.all.iter_mut().for_each(|meeting| meeting.needs_parameter = true);
        self.forget_guesses();
    }

    /// Fills in the order, depth first, and says whether there is a cycle.
    fn sort(&mut self) -> bool {
        let mut has_cycle = false;

        for root in 0..self.all.len() {
            let mut next = Some(root);
            loop {
                if let Some(index) = next {
                    if std::mem::replace(&mut self.all[index].is_entered, true) {
                        has_cycle |= !self.all[index].is_ordered;
                    } else {
                        self.stack.push((index, self.all[index].inputs.clone()));
                    }
                }
                let Some((index, inputs)) = self.stack.last_mut() else { break };
                next = inputs.find_map(|input| self.inputs[input].meeting());
                if next.is_none() {
                    self.all[*index].is_ordered = true;
                    self.order.push(*index);
                    self.stack.pop();
                }
            }
        }
        has_cycle
    }

    /// A refuted guess stays until the sweep is over, since the guesses that rest on it would seem to differ from it.
    fn sweep(&mut self) -> Sweep {
        let mut result = Sweep::Settled;
        for &index in &self.order {
            let Meeting { outcome: guess, needs_parameter: false, ref inputs, .. } = self.all[index] else { continue };
            let mut known = self.inputs[inputs.clone()].iter().filter_map(|&input| self.outcome(input));
            let Some(first) = known.next() else { continue };
            let agrees = known.all(|other| other == first);
            let meeting = &mut self.all[index];
            meeting.needs_parameter = !agrees;
            if guess.is_none() {
                meeting.outcome = Some(if agrees { first } else { Source::Meeting(index as u32) });
                result = result.max(Sweep::Progressed);
            } else if !agrees {
                result = Sweep::Refuted;
            }
        }
        result
    }

    fn forget_guesses(&mut self) {
        for (index, meeting) in (0..).zip(&mut self.all) {
            meeting.outcome = meeting.needs_parameter.then_some(Source::Meeting(index));
        }
    }

    fn outcome(&self, source: Source<V>) -> Option<Source<V>> {
        source.meeting().map_or(Some(source), |index| self.all[index].outcome)
    }

    pub fn add_parameters(&mut self, mut add: impl FnMut(usize) -> V) {
        for meeting in self.all.iter_mut().filter(|meeting| meeting.needs_parameter) {
            meeting.parameter = Some(add(meeting.block));
        }
    }

    pub fn with_parameters(&self) -> impl Iterator<Item = usize> {
        (0..self.all.len()).filter(|&index| self.all[index].parameter.is_some())
    }

    pub fn block(&self, meeting: usize) -> usize {
        self.all[meeting].block
    }

    pub fn inputs(&self, meeting: usize) -> impl Iterator<Item = Option<V>> {
        self.inputs[self.all[meeting].inputs.clone()].iter().map(|&input| self.value(input))
    }

    /// `None` where the variable was never assigned.
    pub fn value(&self, source: Source<V>) -> Option<V> {
        match self.outcome(source)? {
            Source::Value(value) => Some(value),
            Source::Meeting(index) => self.all[index as usize].parameter,
            Source::Unset => None,
        }
    }
}

impl<V> Source<V> {
    fn meeting(self) -> Option<usize> {
        if let Source::Meeting(index) = self { Some(index as usize) } else { None }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sweep {
    Settled,
    /// Some meeting got its first guess.
    Progressed,
    /// Some guess turned out to be wrong.
    Refuted,
}
