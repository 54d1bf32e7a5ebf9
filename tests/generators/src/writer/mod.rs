//! Writes one test: a few C functions that are free of undefined behaviour by construction.
//!
//! Expressions have no side effects, and carry bounds on their values. An operation is written plainly where the bounds
//! show it to be defined, so the optimizer meets the same bare signed arithmetic as in real code. The families add
//! their own variables and statements to those that are here.

mod conditions;
mod counted;
mod effects;
mod expressions;
mod functions;
pub mod integer;
mod statements;
mod switches;
pub mod value;

pub use functions::Parameter;
pub use statements::Place;

use crate::program::Test;
use fastrand::Rng;
use functions::Helper;
use integer::{BOOL, I32, I64, Integer, U32, U64, UP_TO_64_BITS};
use std::collections::BTreeSet;
use std::rc::Rc;
use value::Value;

/// Writes a statement of a family's own, with at most so many levels of statements inside it.
pub type SpecialStatement = Rc<dyn Fn(&mut Writer, u32)>;

#[derive(Clone, Default)]
pub struct Scope {
    pub values: Vec<Value>,
    pub places: Vec<Place>,
    pub special: Option<SpecialStatement>,
    /// Statements that leave from here, such as `break;`.
    pub exits: Vec<String>,
    /// How many functions are being written around this one.
    nesting: u32,
}

pub struct Writer {
    pub random: Rng,
    pub scope: Scope,
    /// The few types that this test computes in.
    pub types: Vec<Integer>,
    pub uses_arrays: bool,
    /// Whether to keep to what a vectorizer might handle.
    pub is_plain: bool,
    name: String,
    /// Decides what this test has much of, and what it has none of.
    taste: u64,
    names_used: u32,
    inputs_used: u32,
    file_scope: String,
    body: String,
    indentation: usize,
    constants: Vec<i128>,
    helpers: Vec<Helper>,
    requirements: BTreeSet<&'static str>,
}

impl Writer {
    pub fn new(name: String, mut random: Rng) -> Writer {
        let candidates = [&UP_TO_64_BITS[..], &UP_TO_64_BITS, &[I32, I32, U32, U32, I64, U64, BOOL]].concat();
        let types = (0..random.u32(1..=4)).map(|_| candidates[random.usize(..candidates.len())]).collect();
        Writer {
            taste: random.u64(..),
            random,
            scope: Scope::default(),
            types,
            uses_arrays: false,
            is_plain: false,
            name,
            names_used: 0,
            inputs_used: 0,
            file_scope: String::new(),
            body: String::new(),
            indentation: 0,
            constants: Vec::new(),
            helpers: Vec::new(),
            requirements: BTreeSet::new(),
        }
    }

    pub fn finish(self) -> Test {
        let constants: BTreeSet<u64> = self.constants.iter().map(|&number| number as u64).chain([0]).collect();
        Test {
            name: self.name,
            code: self.file_scope,
            constants: constants.into_iter().collect(),
            uses_arrays: self.uses_arrays,
            required_macros: self.requirements.into_iter().collect(),
            expected: None,
        }
    }

    /// Leaves the test out wherever this macro is not defined.
    pub fn require(&mut self, predefined_macro: &'static str) {
        self.requirements.insert(predefined_macro);
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.random.u32(..100) < percent
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.random.usize(..options.len())].clone()
    }

    /// Picks by this test's taste. Rare combinations come up far more often than if all tests drew alike.
    pub fn favour<T: Clone>(&mut self, options: &[T]) -> T {
        let mut taste = Rng::with_seed(self.taste ^ options.len() as u64);
        let mut weighted = vec![&options[taste.usize(..options.len())]];
        for option in options {
            weighted.extend(std::iter::repeat_n(option, [0, 1, 1, 5][taste.usize(..4)]));
        }
        self.pick(&weighted).clone()
    }

    pub fn any_type(&mut self) -> Integer {
        self.types[self.random.usize(..self.types.len())]
    }

    pub fn local_name(&mut self, stem: &str) -> String {
        self.names_used += 1;
        format!("{stem}{}", self.names_used)
    }

    pub fn global_name(&mut self, stem: &str) -> String {
        let local = self.local_name(stem);
        format!("{}_{local}", self.name)
    }

    /// The next of the harness's inputs, which only the arguments of [`Writer::entry`] can use.
    pub fn input(&mut self) -> String {
        self.inputs_used += 1;
        format!("in[{}]", (self.inputs_used - 1) % 16)
    }

    /// Adds a line at file scope, ahead of the function that is being written.
    pub fn declare(&mut self, text: impl AsRef<str>) {
        self.file_scope.extend([text.as_ref(), "\n"]);
    }

    pub fn line(&mut self, text: impl AsRef<str>) {
        self.body.extend([&"    ".repeat(self.indentation), text.as_ref(), "\n"]);
    }

    /// Forgets afterwards what `write` declared or learned.
    pub fn scoped<T>(&mut self, write: impl FnOnce(&mut Writer) -> T) -> T {
        let outer = self.scope.clone();
        let result = write(self);
        self.scope = outer;
        result
    }

    pub fn block(&mut self, head: impl AsRef<str>, write: impl FnOnce(&mut Writer)) {
        self.line(format!("{} {{", head.as_ref()).trim_start());
        self.indentation += 1;
        self.scoped(write);
        self.indentation -= 1;
        self.line("}");
    }

    /// `count` items, with commas between them.
    pub fn list(&mut self, count: u32, mut item: impl FnMut(&mut Writer) -> String) -> String {
        (0..count).map(|_| item(self)).collect::<Vec<_>>().join(", ")
    }
}
