//! What the tests should give, according to other compilers.
//!
//! Both Clang and GCC get a few of these tests wrong even at `-O0`. One gives the expected results, and the other is
//! asked about each test that the first cannot run, or that Gantry answers otherwise.

use crate::Family;
use crate::bench::Bench;
use crate::configuration::{EXACT_ARITHMETIC, host_has_x86_64_v3};
use crate::program::{Digest, Test};
use gantry_test_support::{Platform, tool};
use std::process::Command;
use std::slice;

/// A compiler and its options.
pub struct Reference(pub &'static str);

/// Clang has `_BitInt`, and folds less before it optimizes. It loses the addresses of labels that are never reached.
fn in_order_of_trust(family: Family) -> [Reference; 2] {
    let (clang, gcc) = (Reference("clang-19 -O0 -ftrapping-math"), Reference("gcc -O0"));
    if family == Family::Control { [gcc, clang] } else { [clang, gcc] }
}

/// Builds that stop at undefined behaviour.
pub fn auditors(family: Family) -> Vec<Reference> {
    let gcc = "gcc -O0 -fno-trapping-math -fsanitize=undefined,address,float-cast-overflow -fno-sanitize-recover=all";
    let clang = "clang-19 -O0 -D__NO_TRAPPING_MATH__ -fsanitize=undefined -fsanitize-trap=all";
    if family == Family::Control { vec![Reference(gcc)] } else { vec![Reference(gcc), Reference(clang)] }
}

impl Reference {
    pub fn command(&self) -> Command {
        let (program, options) = self.0.split_once(' ').expect("it has a level");
        let mut compiler = tool(program, program);
        compiler.args(options.split(' ')).arg(EXACT_ARITHMETIC).args(host_has_x86_64_v3().then_some("-mavx2"));
        compiler
    }
}

/// Writes into each test what it should give.
pub fn record(bench: &Bench, family: Family, tests: &mut Vec<Test>) -> Result<(), String> {
    let [first, _] = in_order_of_trust(family);
    for outcome in bench.run(tests, Platform::Linux, first.command())? {
        let test = tests.iter_mut().find(|test| test.name == outcome.test).ok_or("the harness's output is damaged")?;
        test.expected = outcome.digest.or_else(|| second_opinion(bench, family, test));
        if test.expected.is_none() {
            return Err(format!("{}: {}", outcome.test, outcome.verdict));
        }
    }
    // The rest need instructions that this processor lacks.
    tests.retain(|test| test.expected.is_some());
    Ok(())
}

pub fn second_opinion(bench: &Bench, family: Family, test: &Test) -> Option<Digest> {
    let [_, second] = in_order_of_trust(family);
    let outcomes = bench.run(slice::from_ref(test), Platform::Linux, second.command()).ok()?;
    outcomes.first()?.digest
}
