//! Shrinks a module for as long as a test holds of it.
//!
//! Each kind of cut has numbered places. All of them are tried at once, then halves, quarters and so on, and a candidate
//! is kept if it is valid, smaller and still passes the test. The kinds take turns until none achieves anything.

mod bodies;
mod definitions;

use gantry_ir::{Module, text};
use rustc_hash::FxHashSet;
use std::hash::BuildHasher;
use std::ops::Range;

/// What the reduction asks of its caller.
pub trait Oracle {
    type Error;

    /// Whether a module still shows what is being looked for.
    fn holds(&mut self, text: &str) -> Result<bool, Self::Error>;

    /// Takes the smallest module so far, and the kind of cut that led to it.
    fn accept(&mut self, text: &str, cut: &str) -> Result<(), Self::Error>;
}

struct Cut {
    description: &'static str,
    count: fn(&Module) -> usize,
    /// `None` if the result is not valid.
    apply: fn(&Module, Range<usize>) -> Option<Module>,
}

/// Those that can take the most away come first.
const CUTS: [Cut; 13] = [
    definitions::FUNCTIONS,
    definitions::DATA,
    definitions::DETAILS,
    bodies::WHOLE_BODIES,
    bodies::BLOCKS,
    bodies::SECOND_EDGES,
    bodies::FIRST_EDGES,
    bodies::INSTRUCTIONS_TO_CONSTANTS,
    bodies::INSTRUCTIONS_TO_PARAMETERS,
    bodies::INSTRUCTIONS_TO_OPERANDS,
    bodies::BLOCK_PARAMETERS,
    bodies::UNUSED_PARAMETERS,
    bodies::FACTS,
];

struct Reducer<'a, O> {
    oracle: &'a mut O,
    module: Module,
    /// The weight of the code, and then the length of the text.
    size: (usize, usize),
    /// The hashes of the texts that have been tried.
    tried: FxHashSet<u64>,
}

/// The test must hold of `module`.
pub fn reduce<O: Oracle>(module: Module, oracle: &mut O) -> Result<(), O::Error> {
    let size = (bodies::weight(&module), text::write_module(&module).len());
    let mut reducer = Reducer { oracle, module, size, tried: FxHashSet::default() };
    loop {
        let before = reducer.size;
        CUTS.iter().try_for_each(|cut| reducer.exhaust(cut))?;
        if reducer.size == before {
            return Ok(());
        }
    }
}

impl<O: Oracle> Reducer<'_, O> {
    fn exhaust(&mut self, cut: &Cut) -> Result<(), O::Error> {
        let mut count = (cut.count)(&self.module);
        let mut length = count;
        while length > 0 {
            // From the end, so that a cut leaves the numbers of the places that are yet to be tried.
            let mut end = count;
            while end > 0 {
                let start = end.saturating_sub(length);
                if self.attempt(cut, start..end)? {
                    count = (cut.count)(&self.module);
                }
                end = start.min(count);
            }
            length = if length == 1 { 0 } else { length.min(count).div_ceil(2) };
        }
        Ok(())
    }

    fn attempt(&mut self, cut: &Cut, places: Range<usize>) -> Result<bool, O::Error> {
        let Some(candidate) = (cut.apply)(&self.module, places) else { return Ok(false) };
        let text = text::write_module(&candidate);
        let size = (bodies::weight(&candidate), text.len());
        if size >= self.size
            || !self.tried.insert(rustc_hash::FxBuildHasher.hash_one(&text))
            || !self.oracle.holds(&text)?
        {
            return Ok(false);
        }
        (self.module, self.size) = (candidate, size);
        self.oracle.accept(&text, cut.description)?;
        Ok(true)
    }
}
