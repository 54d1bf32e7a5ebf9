//! What the tests should give, according to other compilers.
//!
//! Clang speaks first, since it has `_BitInt` and folds less before it optimizes. Both it and GCC get a few of these
//! tests wrong even at `-O0`, so GCC is asked about each that Clang cannot run, or that Gantry answers otherwise.

use crate::bench::Bench;
use crate::configuration::{EXACT_ARITHMETIC, host_has_x86_64_v3};
use crate::program::{Digest, Test};
use gantry_test_support::{Platform, tool};
use std::process::Command;
use std::slice;

/// A compiler and its options.
pub struct Reference(pub &'static str);

const FIRST: Reference = Reference("clang-19 -O0 -ftrapping-math");
const SECOND: Reference = Reference("gcc -O0");

/// Builds that stop at undefined behaviour.
pub const AUDITORS: [Reference; 2] = [
    Reference("gcc -O0 -fno-trapping-math -fsanitize=undefined,address,float-cast-overflow -fno-sanitize-recover=all"),
    Reference("clang-19 -O0 -D__NO_TRAPPING_MATH__ -fsanitize=undefined -fsanitize-trap=all"),
];

impl Reference {
    pub fn command(&self) -> Command {
        let (program, options) = self.0.split_once(' ').expect("it has a level");
        let mut compiler = tool(program, program);
        // Clang's `__builtin_setjmp` is not always position-independent.
        compiler
            .arg("-no-pie")
            .args(options.split(' '))
            .arg(EXACT_ARITHMETIC)
            .args(host_has_x86_64_v3().then_some("-mavx2"));
        compiler
    }
}

/// Writes into each test what it should give.
pub fn record(bench: &Bench, tests: &mut Vec<Test>) -> Result<(), String> {
    for outcome in bench.run(tests, Platform::Linux, FIRST.command())? {
        let test = tests.iter_mut().find(|test| test.name == outcome.test).ok_or("the harness's output is damaged")?;
        test.expected = outcome.digest.or_else(|| second_opinion(bench, test));
        if test.expected.is_none() {
            return Err(format!("{}: {}", outcome.test, outcome.verdict));
        }
    }
    // The rest need instructions that this processor lacks.
    tests.retain(|test| test.expected.is_some());
    Ok(())
}

pub fn second_opinion(bench: &Bench, test: &Test) -> Option<Digest> {
    let outcomes = bench.run(slice::from_ref(test), Platform::Linux, SECOND.command()).ok()?;
    outcomes.first()?.digest
}
