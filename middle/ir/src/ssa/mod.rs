//! Turns a variable that is assigned in several blocks into SSA values, for lowering and for passes alike.
//!
//! The search goes backward from the reads and stops at the assignments. So it costs as much as the variable's live
//! range, and needs no dominator tree: it works in the middle of other edits to the control flow.

mod meetings;

use meetings::{Meetings, Source};

/// A block with fewer incoming edges takes any number of parameters.
const MANY_EDGES: usize = 32;
/// With more, it takes as many as this many arguments allow, within these bounds.
const MOST_ARGUMENTS: usize = 1 << 14;
const PARAMETER_LIMITS: (usize, usize) = (4, 32);

/// A function, and the variable at hand. Blocks are known by their numbers.
pub trait Code {
    type Value: Copy + PartialEq;

    /// One for each incoming edge.
    fn predecessors(&self, block: usize) -> impl Iterator<Item = usize>;
    fn predecessor_count(&self, block: usize) -> usize;
    fn parameter_count(&self, block: usize) -> usize;
    fn add_parameter(&mut self, block: usize) -> Self::Value;
    /// Gives the block's newest parameter its arguments, in the order of [`Self::predecessors`].
    fn pass(&mut self, block: usize, arguments: &[Self::Value]);
    /// What the variable holds where it was never assigned.
    fn zero(&mut self) -> Self::Value;
    /// Builds a volatile load from a stack slot that is the variable's own, so that no pass promotes it again.
    fn load_at_start(&mut self, block: usize) -> Self::Value;
    fn store_at_end(&mut self, block: usize, value: Self::Value);
}

/// Scratch space that serves one variable after another.
pub struct Builder<V> {
    notes: Vec<Notes<V>>,
    /// Counts the variables. Notes from an earlier round mean nothing.
    round: u64,
    meetings: Meetings<V>,
    assignments: usize,
    is_in_memory: bool,
    path: Vec<usize>,
    predecessors: Vec<usize>,
    values: Vec<V>,
}

/// What the variable is in one block.
#[derive(Clone, Copy)]
struct Notes<V> {
    round: u64,
    assigned: Option<V>,
    at_start: Option<Source<V>>,
}

impl<V> Default for Builder<V> {
    fn default() -> Builder<V> {
        Builder {
            notes: Vec::new(),
            round: 0,
            meetings: Meetings::default(),
            assignments: 0,
            is_in_memory: false,
            path: Vec::new(),
            predecessors: Vec::new(),
            values: Vec::new(),
        }
    }
}

impl<V: Copy + PartialEq> Builder<V> {
    /// The variable's value at the start of each of `reads`, given its value at the end of each of `writes`. A block
    /// gets a parameter only if different values meet there and one of the reads needs the result.
    pub fn resolve(&mut self, code: &mut impl Code<Value = V>, writes: &[(usize, V)], reads: &[usize]) -> &[V] {
        self.round += 1;
        self.meetings.clear();
        (self.assignments, self.is_in_memory) = (writes.len(), false);
        for &(block, value) in writes {
            self.notes(block).assigned = Some(value);
        }
        self.search(code, reads);
        if self.is_in_memory {
            writes.iter().for_each(|&(block, value)| code.store_at_end(block, value));
        }
        self.meetings.settle();
        self.meetings.add_parameters(|block| code.add_parameter(block));

        let mut zero = None;
        for meeting in self.meetings.with_parameters() {
            self.values.clear();
            for input in self.meetings.inputs(meeting) {
                self.values.push(input.unwrap_or_else(|| *zero.get_or_insert_with(|| code.zero())));
            }
            code.pass(self.meetings.block(meeting), &self.values);
        }
        self.values.clear();
        for &block in reads {
            let value = self.notes[block].at_start.and_then(|source| self.meetings.value(source));
            self.values.push(value.unwrap_or_else(|| *zero.get_or_insert_with(|| code.zero())));
        }
        &self.values
    }

    #[inline]
    fn notes(&mut self, block: usize) -> &mut Notes<V> {
        let blank = Notes { round: self.round, assigned: None, at_start: None };
        if block >= self.notes.len() {
            self.notes.resize(block + 1, blank);
        }
        let notes = &mut self.notes[block];
        if notes.round != blank.round {
            *notes = blank;
        }
        notes
    }

    /// Finds the meetings that the reads depend on, and what each incoming edge brings to them.
    fn search(&mut self, code: &mut impl Code<Value = V>, reads: &[usize]) {
        for &block in reads {
            self.at_start(code, block);
        }
        let mut predecessors = std::mem::take(&mut self.predecessors);
        while let Some(block) = self.meetings.open_next() {
            predecessors.clear();
            predecessors.extend(code.predecessors(block));
            for &from in &predecessors {
                let source = match self.notes(from).assigned {
                    Some(value) => Source::Value(value),
                    None => self.at_start(code, from),
                };
                self.meetings.add_input(source);
            }
        }
        self.predecessors = predecessors;
    }

    /// Goes back along the only way into each block, as far as an assignment or a meeting.
    fn at_start(&mut self, code: &mut impl Code<Value = V>, mut block: usize) -> Source<V> {
        let source = loop {
            let notes = self.notes(block);
            if let Some(known) = notes.at_start {
                break known;
            }
            // This ends the walk round a cycle that nothing leads into.
            notes.at_start = Some(Source::Unset);
            self.path.push(block);
            if code.predecessor_count(block) > 1 {
                break self.meet(code, block);
            }
            let Some(from) = code.predecessors(block).next() else { break Source::Unset };
            if let Some(value) = self.notes(from).assigned {
                break Source::Value(value);
            }
            block = from;
        };
        for block in self.path.drain(..) {
            self.notes[block].at_start = Some(source);
        }
        source
    }

    /// Where thousands of edges would each pass hundreds of variables, as into the error label of generated code, a
    /// store at each assignment is far less code.
    fn meet(&mut self, code: &mut impl Code<Value = V>, block: usize) -> Source<V> {
        let edges = code.predecessor_count(block);
        let room = || (MOST_ARGUMENTS / edges).clamp(PARAMETER_LIMITS.0, PARAMETER_LIMITS.1);
        let is_crowded = edges >= MANY_EDGES && code.parameter_count(block) >= room();
        if is_crowded && (2..=edges / 2).contains(&self.assignments) {
            self.is_in_memory = true;
            return Source::Value(code.load_at_start(block));
        }
        self.meetings.add(block)
    }
}
